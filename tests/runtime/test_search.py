"""Planners and fields against a plain Dijkstra, GRASS, and published values."""

import numpy as np
import pytest
import rasterio
from hypothesis import given

import navcore
from navcore.pathfinding.batch import Batch
from navcore.pathfinding.inference.batches import InferenceCache
from navcore.pathfinding.planners import EFFORTS, Planner, PlannerChoice, method_for
from navcore.pathfinding.search.astar import STAMP
from tests.oracles import routes as oracle
from tests.terrain import ALL_PROFILES, centres, ground_nodes, ground_points, random_terrain


def assert_optimal(terrain, profile, start, goals, expected):
    for planner in ("astar", "bidirectional", "exact"):
        ends = centres(terrain, start), centres(terrain, goals)
        routes = terrain.routes(*ends, profile, planner, smooth=False)
        np.testing.assert_allclose([route.cost for route in routes], expected, rtol=1e-9)
        for route, goal, cost in zip(routes, ends[1], expected, strict=True):
            if np.isinf(cost):
                assert (route.status, route.expanded) == ("unreachable", 0)
                assert route.points.shape == (0, 3)
                continue
            assert route.status == "found"
            np.testing.assert_allclose(route.points[[0, -1], :2], [ends[0], goal])
            steps = np.abs(np.diff(route.points[:, :2], axis=0)).max(axis=1)
            np.testing.assert_allclose(steps, terrain.cell_size)
            if profile == "adult":  # Its steps pay for the ground between the points.
                assert route.time == pytest.approx(cost, rel=1e-9)
            else:
                assert oracle.polyline_cost(route.points, profile) == pytest.approx(cost, rel=1e-9)


@given(random_terrain())
def test_planners_equal_dijkstra_on_random_terrain(make_map, case):
    heights, random = case
    terrain = make_map(heights, ALL_PROFILES)
    start, *goals = ground_nodes(terrain, random, 9)
    for profile in ALL_PROFILES:
        expected = oracle.dijkstra(heights, 10, profile, [start])[goals]
        assert_optimal(terrain, profile, start, goals, expected)


@given(random_terrain())
def test_fields_equal_dijkstra_on_random_terrain(make_map, case):
    heights, random = case
    terrain = make_map(heights, ("adult", "langmuir"))
    sources = ground_nodes(terrain, random, random.integers(1, 4))
    for profile in terrain.profiles:
        for direction in ("from", "to"):
            field = terrain.cost_field(centres(terrain, sources), profile, direction)
            expected = oracle.dijkstra(heights, 10, profile, sources, direction == "to")
            np.testing.assert_allclose(field, expected.reshape(heights.shape), rtol=1e-9)


@pytest.mark.parametrize("profile", ALL_PROFILES)
@pytest.mark.guards_answers
@pytest.mark.slow
def test_planners_equal_dijkstra_on_tujunga(tujunga_path, data, profile):
    terrain = navcore.load(tujunga_path)
    with rasterio.open(data / "dem/bigtujunga_srtm30_utm.tif") as source:
        heights = source.read(1).astype(float)
    start, *goals = ground_nodes(terrain, np.random.default_rng(ALL_PROFILES.index(profile)), 25)
    assert_optimal(
        terrain, profile, start, goals, oracle.dijkstra(heights, 30, profile, [start])[goals]
    )


def test_langmuir_field_matches_grass(tujunga300, data):
    with rasterio.open(data / "oracle/tujunga300_rwalk8.tif") as grass:
        expected, source = grass.read(1), tujunga300.to_local(grass.xy(150, 150))
    assert np.abs(tujunga300.cost_field(source, "langmuir") - expected).max() < 1e-4


def test_uphill_differs_from_downhill(make_map):
    ramp = make_map(np.tile(np.arange(101.0), (5, 1)), ("langmuir",))
    foot, top = (0, 20), (1000, 20)
    assert ramp.route(foot, top).cost == pytest.approx(1320)
    assert ramp.route(top, foot).cost == pytest.approx(520.02)
    assert ramp.cost_field(top, direction="to")[2, 0] == pytest.approx(1320)
    assert ramp.cost_field(top, direction="from")[2, 0] == pytest.approx(520.02)


def test_a_spent_budget_is_not_an_unreachable_goal(hilly):
    spent, island = hilly.route((0, 0), (990, 790), budget=5), hilly.route((0, 0), (500, 420))
    assert (spent.status, spent.expanded) == ("budget_spent", 5)
    assert (island.status, island.expanded) == ("unreachable", 0)
    needed = hilly.route((0, 0), (990, 790)).expanded
    assert hilly.route((0, 0), (990, 790), budget=needed).status == "found"


@pytest.mark.parametrize("planner", EFFORTS)
@pytest.mark.parametrize("budget", [1, 37])
def test_a_search_in_slices_equals_one_in_a_piece(hilly, planner, budget):
    starts, goals = ground_points(hilly, np.random.default_rng(0), 6).reshape(2, 3, 2)
    graph, costs, slices = hilly._graph(None), np.zeros(3), 0
    ends = [graph.space.snap(points, None, "point") for points in (starts, goals)]
    source = Planner(
        graph,
        method_for(graph, PlannerChoice(planner)),
        ends[0].nodes,
        ends[1].nodes,
        InferenceCache(),
    )
    if source.inference:
        source.inference.finish(1)
    batch = Batch(graph, source, *ends, lambda _, ended: ended, smooth=True, lanes=1)
    while not batch.done:
        slices += 1
        for ended, lines in batch.advance(budget, 1)[0]:
            costs[ended] = [sum(legs) for legs in np.split(lines.costs, lines.bounds[1:])[:-1]]
    whole = hilly.routes(starts, goals, planner=planner)
    assert costs.tolist() == [route.cost for route in whole]
    assert batch.queries.expanded.tolist() == [route.expanded for route in whole]
    assert slices >= batch.queries.expanded.sum() / budget > 1


def test_scratch_survives_its_stamp_wrapping_round(hilly_path):
    terrain = navcore.load(hilly_path)
    first, graph = terrain.route((0, 0), (990, 790), planner="astar"), terrain._graph(None)
    (scratch,) = graph.shared.scratches._spare
    scratch.get("terrain search", graph.cells, None).counters[STAMP] = 2**31 - 1
    assert terrain.route((0, 0), (990, 790), planner="astar").cost == first.cost


def test_landmarks_cut_the_work_tenfold(tujunga300):
    starts, goals = ground_points(tujunga300, np.random.default_rng(0), 200).reshape(2, -1, 2)
    plain, exact = (
        sum(route.expanded for route in tujunga300.routes(starts, goals, planner=planner))
        for planner in ("astar", "exact")
    )
    assert exact < plain / 10
