"""The questions other than a plain route, against slow answers."""

import numpy as np
import pytest
from hypothesis import given
from scipy import stats

import navcore
from navcore import Box, InputError, LimitError
from tests.oracles import routes as oracle
from tests.terrain import (
    centres,
    densely,
    ground_nodes,
    ground_points,
    is_on_ground,
    nodes_at,
    random_terrain,
)


def test_heights_are_bilinear_and_nan_off_the_ground(tujunga300, hilly):
    points = ground_points(tujunga300, np.random.default_rng(0), 200)
    expected = oracle.bilinear_heights(tujunga300.heights, 30, points)
    np.testing.assert_allclose(tujunga300.height_at(points), expected)
    assert np.isnan(hilly.height_at([(420, 420), (-6, 0)])).all()
    assert hilly.height_at((0, 0)) == hilly.heights[-1, 0]


@given(random_terrain())
def test_the_nearest_walkable_point_is_the_nearest(make_map, case):
    heights, random = case
    terrain, points = make_map(heights), random.uniform(-80, 260, (30, 2))
    cells = centres(terrain, np.flatnonzero(np.isfinite(heights)))
    gaps = np.maximum(np.abs(points[:, None] - cells) - 5, 0)
    least = np.sqrt((gaps**2).sum(axis=2)).min(axis=1)
    for distance in (0, 25, np.inf):
        found = terrain.nearest_walkable(points, distance)
        is_near = least <= distance
        assert np.isfinite(found).all(axis=1).tolist() == is_near.tolist()
        assert is_on_ground(terrain, found[is_near]).all()
        np.testing.assert_allclose(
            np.hypot(*(found[:, :2] - points).T)[is_near], least[is_near], atol=0.01
        )


@given(random_terrain())
def test_a_ray_stops_where_the_ground_does(make_map, case):
    heights, random = case
    terrain = make_map(heights, ("tobler",))
    starts, ends = ground_points(terrain, random, 20), random.uniform(-30, 200, (20, 2))
    for start, end, clear, point in zip(starts, ends, *terrain.raycast(starts, ends), strict=True):
        assert is_on_ground(terrain, densely(np.array([start, point[:2]]))).all()
        assert point[2] == pytest.approx(terrain.height_at(point))
        if clear:
            assert point[:2].tolist() == end.tolist()
        else:
            onward = (end - start) / np.hypot(*(end - start)) * 0.01
            beyond = np.clip(densely(np.array([point[:2], point[:2] + onward])), -9, None)
            assert np.isnan(terrain.height_at(beyond)).any()


def test_a_ray_stops_at_a_slope_past_the_limit_and_at_a_block(make_map):
    cliff = make_map(np.tile([0.0, 0, 0, 0, 0, 11, 11], (3, 1)), ("adult", "tobler"))
    clear, point = cliff.raycast((0, 10), (60, 10))
    assert (clear, point.tolist()) == (False, [40, 10, 0])
    assert cliff.raycast((0, 10), (60, 10), "tobler")[0]
    cliff.block(Box((20, 10), (1, 1)))
    assert cliff.raycast((0, 10), (1e9, 10))[1][0] == pytest.approx(19.5, abs=0.01)


@given(random_terrain())
def test_a_partial_route_ends_at_the_nearest_cell_in_reach(make_map, case):
    heights, random = case
    terrain = make_map(heights)
    start, goals = ground_nodes(terrain, random, 1), random.uniform(-50, 220, (10, 2))
    costs = oracle.dijkstra(heights, 10, "adult", start)
    in_reach = centres(terrain, np.flatnonzero(np.isfinite(costs)))
    routes = terrain.routes(centres(terrain, start), goals, smooth=False, partial=True, snap=0)
    for route, goal, is_ground in zip(
        routes, goals, np.isfinite(terrain.height_at(goals)), strict=True
    ):
        is_found = is_ground and np.isfinite(costs[nodes_at(terrain, goal)])
        assert route.status == ("found" if is_found else "partial")
        assert np.hypot(*(route.points[-1, :2] - goal)) == pytest.approx(
            np.hypot(*(in_reach - goal).T).min()
        )
        assert route.cost == pytest.approx(costs[nodes_at(terrain, route.points[-1])])


@given(random_terrain())
def test_the_nearest_goal_is_the_one_of_least_cost(make_map, case):
    heights, random = case
    terrain = make_map(heights)
    start, *goals = ground_nodes(terrain, random, 6)
    costs = oracle.dijkstra(heights, 10, "adult", [start])[goals]
    index, route = terrain.route_to_nearest(
        centres(terrain, start), centres(terrain, goals), smooth=False
    )
    assert route.cost == pytest.approx(costs.min())
    assert (index is None) == (route.status == "unreachable") == np.isinf(costs.min())
    assert index is None or costs[index] == pytest.approx(costs.min())


def test_the_nearest_of_many_goals_takes_few_searches(tujunga300):
    start, *goals = centres(tujunga300, ground_nodes(tujunga300, np.random.default_rng(0), 201))
    index, route = tujunga300.route_to_nearest(start, goals, planner="exact")
    routes = tujunga300.routes(start, goals, planner="exact", smooth=False)
    assert index == np.argmin([each.cost for each in routes])
    assert route.expanded < sum(each.expanded for each in routes) / 100
    assert tujunga300.route_to_nearest(start, [])[0] is None


def test_waypoints_are_passed_in_order(hilly_path):
    terrain, stops = navcore.load(hilly_path), [(3, 4), (700, 100), (100, 700), (900, 750)]
    link = terrain.add_link((110, 700), (880, 740), 1)
    route, legs = (
        terrain.route(stops[0], stops[-1], via=stops[1:-1]),
        terrain.routes(stops[:-1], stops[1:]),
    )
    assert (route.cost, route.length) == pytest.approx(
        np.sum([(leg.cost, leg.length) for leg in legs], 0)
    )
    places = [route.points[:, :2].tolist().index(list(stop)) for stop in stops]
    assert places == sorted(places)
    assert [(taken, *route.points[at, :2]) for taken, at in route.links][-1] == (link, 110, 700)
    assert terrain.route((0, 0), (90, 90), via=(500, 420)).status == "unreachable"
    assert terrain.route((0, 0), (90, 90), via=(440, 420), partial=True).status == "partial"
    short = terrain.route((0, 0), (90, 90), via=(500, 420), partial=True)
    assert short.status == "partial"
    assert np.hypot(*(short.points[-1, :2] - (500, 420))) == 80


def test_random_points_are_seeded_even_and_in_reach(hilly):
    points = hilly.random_points((0, 0), 20_000, 5, "tobler")
    assert points.tolist() == hilly.random_points((0, 0), 20_000, 5, "tobler").tolist()
    assert points.tolist() != hilly.random_points((0, 0), 20_000, 6, "tobler").tolist()
    in_reach = np.isfinite(oracle.dijkstra(hilly.heights, 10, "tobler", [0]))
    counts = np.bincount(nodes_at(hilly, points), minlength=len(in_reach))
    assert not counts[~in_reach].any()
    assert stats.chisquare(counts[in_reach]).pvalue > 0.001
    np.testing.assert_allclose(points[:, 2], hilly.height_at(points))


def test_random_points_on_a_small_island_and_within_a_distance(hilly):
    island = hilly.random_points((500, 420), 500)
    assert len(np.unique(island, axis=0)) == 500
    assert len(np.unique(nodes_at(hilly, island))) == 12
    near = hilly.random_points((200, 200), 500, within=3)
    assert 2.9 < np.hypot(*(near[:, :2] - 200).T).max() <= 3
    assert hilly.random_points((0, 0), 0).shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.height_at((np.nan, 0)), "must be finite"),
        (lambda m: m.nearest_walkable((0, 0), -1), "distance must be at least 0"),
        (lambda m: m.raycast((-900, 0), (0, 0)), "the start at"),
        (lambda m: m.raycast([(0, 0)] * 2, [(0, 0)] * 3), "expected 1 or 2 ends"),
        (lambda m: m.reachable((0, 0), (0, 9000)), "the goal at"),
        (lambda m: m.random_points((0, 0), 1.5), "count must be a whole number"),
        (lambda m: m.route((0, 0), (9, 9), via=[(1, 2, 3, 4)]), "via must be"),
        (lambda m: m.route((0, 0), (9, 9), via=[(5, 5), (-900, 0)]), "waypoint 1 at"),
        (lambda m: m.route((0, 0), (9, 9), max_excess=-0.1), "max_excess must be at least 0"),
        (lambda m: m.route((0, 0), (9, 9), radius=-1), "radius must be from"),
    ],
)
def test_a_bad_question_is_explained(flat, call, message):
    with pytest.raises(InputError, match=message):
        call(flat)


def test_too_many_points_or_too_wide_a_body_is_refused(flat):
    with pytest.raises(LimitError, match="NAVCORE_MAX_POINTS"):
        flat.random_points((0, 0), 10**10)
    with pytest.raises(LimitError, match="NAVCORE_MAX_CLEARANCE"):
        flat.route((0, 0), (9, 9), radius=900)
