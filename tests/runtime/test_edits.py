"""Blocks, costs and links at run time, against a plain Dijkstra on the edited terrain."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore import Box, Circle, InputError, LimitError, Polygon
from navcore.pathfinding.graphs import terrain_graph as terrain_graph
from navcore.pathfinding.hierarchy.tiles import build_tiles
from navcore.pathfinding.planners import EFFORTS
from navcore.terrain import regions
from tests.oracles import routes as oracle
from tests.oracles.edits import Edited
from tests.oracles.shapes import signed_distance
from tests.terrain import centres, costs_of, densely, ground_nodes, hills, nodes_at, random_terrain

OPTIMAL = "astar", "bidirectional", "exact"


def assert_agrees(edited, profile, random, planners=OPTIMAL):
    terrain, (start, *goals) = edited.terrain, edited.open_nodes(random, 12)
    field, ends = edited.costs(profile, [start]), (centres(terrain, start), centres(terrain, goals))
    np.testing.assert_allclose(terrain.cost_field(ends[0], profile).ravel(), field, rtol=1e-9)
    assert terrain.reachable(*ends, profile).tolist() == np.isfinite(field[goals]).tolist()
    for planner in planners:
        routes = terrain.routes(*ends, profile, planner, smooth=False)
        np.testing.assert_allclose([route.cost for route in routes], field[goals], rtol=1e-9)
    for smooth in (False, True):
        routes = terrain.routes(*ends, profile, "fast", smooth, max_excess=0.02)
        for route, least in zip(routes, field[goals], strict=True):
            # A named function's field is of chords, and its smooth routes pay for the ground.
            assert route.cost <= least * 1.02 + 1e-9 or (smooth and profile != "adult")
            assert smooth or route.cost >= least * (1 - 1e-9)
            for stretch in np.split(route.points, [at + 1 for _, at in route.links]):
                assert not edited.blocked.ravel()[nodes_at(terrain, densely(stretch, 20))].any()
    return start


@given(random_terrain())
def test_small_maps_stay_exact_through_any_edits(make_map, case):
    heights, random = case
    edited = Edited(make_map(heights, ("adult", "length")))
    for _ in range(8):
        edited.edit_at_random(random, 6)
        for profile in edited.terrain.profiles:
            goal = assert_agrees(edited, profile, random)
            field = edited.terrain.cost_field(centres(edited.terrain, goal), profile, "to")
            np.testing.assert_allclose(
                field.ravel(), edited.costs(profile, [goal], True), rtol=1e-9
            )


@pytest.fixture(scope="module")
def rugged_path(bake):
    heights = hills(130, 150, seed=2, relief=16, smoothness=3)
    heights[hills(130, 150, seed=3, smoothness=2) > 64] = np.nan
    heights[0, 0] = 50
    return bake(heights)


@settings(max_examples=8)
@given(st.integers(0, 2**31))
@pytest.mark.guards_answers
@pytest.mark.slow
def test_a_map_of_many_tiles_stays_exact_and_its_tiles_equal_new_ones(rugged_path, seed):
    edited, random = Edited(navcore.load(rugged_path)), np.random.default_rng(seed)
    for _ in range(4):
        for _ in range(5):
            edited.edit_at_random(random, random.choice([5, 60]))
        assert_agrees(edited, "adult", random)
    graph = edited.terrain._graph(None)
    np.testing.assert_equal(tuple(graph.tiles), tuple(build_tiles(costs_of(graph), 1)))


def test_exact_stays_exact_with_more_shortcuts_than_it_keeps_apart(tujunga300_path):
    edited, random = Edited(navcore.load(tujunga300_path)), np.random.default_rng(0)
    for ends in ground_nodes(edited.terrain, random, (300, 2)):
        edited.link(*ends, random.uniform(0, 3000), random.random() < 0.5)
    for _ in range(150):
        area, cells = edited.box(random, 4)
        edited.terrain.scale_cost(area, 0.2)
        edited.factors[cells] = 0.2
    for _ in range(2):
        assert_agrees(edited, "tobler", random, ["exact"])


@pytest.mark.parametrize("planner", ["auto", *EFFORTS])
def test_every_planner_takes_a_longer_road_that_costs_less(road_path, planner):
    terrain = navcore.load(road_path)
    across = terrain.route((100, 100), (1100, 100), planner=planner).cost
    for centre, size in ((100, 200), (10, 210)), ((600, 300), (1010, 10)), ((1100, 200), (10, 210)):
        terrain.scale_cost(Box(centre, size), 0.1)
    for smooth in (False, True):
        route = terrain.route((100, 100), (1100, 100), planner=planner, smooth=smooth)
        assert route.points[:, 1].max() == 300
        assert route.cost == pytest.approx(0.14 * across, rel=0.02)


@pytest.fixture(scope="module")
def road_path(bake):
    return bake(np.zeros((41, 121)), learn="auto")


@pytest.mark.parametrize("planner", ["auto", *EFFORTS])
def test_a_free_one_way_link_behind_the_start_is_used_and_only_forwards(road_path, planner):
    terrain = navcore.load(road_path)
    link = terrain.add_link((80, 200), (1090, 200), 0, two_way=False)
    there = terrain.route((100, 200), (1100, 200), planner=planner)
    assert there.cost == pytest.approx(30 / 1.42)
    assert there.points[:, 0].tolist() == [100, 80, 1090, 1100]
    assert there.links == ((link, 1),)
    back = terrain.route((1100, 200), (100, 200), planner=planner)
    assert (back.cost, back.links) == (pytest.approx(1000 / 1.42), ())


@pytest.mark.parametrize("planner", EFFORTS)
def test_undoing_edits_brings_back_the_first_route_exactly(tujunga300_path, planner):
    terrain = navcore.load(tujunga300_path)
    ends = (300, 450), (8400, 8100)
    first = terrain.route(*ends, planner=planner)
    gate = Circle(first.points[len(first.points) // 2], 200)
    for edit, undo in [
        (lambda: terrain.block(gate), lambda _: terrain.unblock(gate)),
        (lambda: terrain.scale_cost(gate, 0.3), lambda _: terrain.scale_cost(gate, 1)),
        (lambda: terrain.add_link(gate.centre, ends[1], 1), terrain.remove_link),
    ]:
        made = edit()
        assert terrain.route(*ends, planner=planner).cost != first.cost
        undo(made)
        again = terrain.route(*ends, planner=planner)
        assert (again.cost, again.points.tolist()) == (first.cost, first.points.tolist())
    assert terrain.revision == 6


def test_a_bridge_joins_an_island_at_its_very_ends(hilly_path):
    terrain = navcore.load(hilly_path)
    link = terrain.add_link((388, 421), (483, 418), 60, profiles="tobler")
    route = terrain.route((300, 400), (510, 420), "tobler")
    ((taken, at),) = route.links
    assert (taken, route.points[at : at + 2, :2].tolist()) == (link, [[388, 421], [483, 418]])
    on_foot = sum(oracle.polyline_cost(part, "tobler") for part in np.split(route.points, [at + 1]))
    assert route.cost == pytest.approx(on_foot + 60)
    assert terrain.reachable((510, 420), (300, 400), "tobler")
    assert not terrain.reachable((300, 400), (510, 420), "adult")
    terrain.block(Circle((483, 418), 1))
    assert terrain.route((300, 400), (510, 420), "tobler").status == "unreachable"


def test_a_shortcut_far_from_a_route_costs_its_search_nothing(tujunga300_path):
    terrain = navcore.load(tujunga300_path)
    before = terrain.route((300, 300), (3000, 600), planner="exact").expanded
    terrain.add_link((8000, 8000), (500, 8500), 0)
    terrain.scale_cost(Box((8000, 4000), (500, 500)), 0.01)
    assert terrain.route((300, 300), (3000, 600), planner="exact").expanded <= before


def test_many_slight_links_leave_fast_quick_and_near_the_best(tujunga300_path):
    terrain, random = navcore.load(tujunga300_path), np.random.default_rng(0)
    for start in random.uniform(100, 8800, (300, 2)).round(-1):
        terrain.add_link(start, start + (90, 0), 30)
    ends = centres(terrain, ground_nodes(terrain, random, (2, 40)))
    fast, exact = (terrain.routes(*ends, planner=name, smooth=False) for name in ("fast", "exact"))
    assert sum(route.cost for route in fast) < 1.02 * sum(route.cost for route in exact)
    # On a map this small, that includes the proof of each route's bound.
    assert sum(route.expanded for route in fast) < 0.6 * sum(route.expanded for route in exact)


def test_a_block_beside_a_long_wall_looks_no_further_than_in_the_open(field, monkeypatch):
    field.block(Box((500, 450), (10, 920)))
    sizes, pieces = [], regions._pieces
    monkeypatch.setattr(
        regions, "_pieces", lambda *args: sizes.append(args[1].shape) or pieces(*args)
    )
    field.block(Box((500, 200), (50, 50)))
    assert np.max(sizes) < 45


def test_an_edit_repairs_only_the_tiles_round_it(tujunga300_path, monkeypatch):
    terrain, repaired, repair = navcore.load(tujunga300_path), [], terrain_graph.repair_tiles
    monkeypatch.setattr(
        terrain_graph,
        "repair_tiles",
        lambda *args: repaired.append(len(tiles := repair(*args))) or tiles,
    )
    for centre in centres(terrain, ground_nodes(terrain, np.random.default_rng(0), 20)):
        terrain.block(Box(centre, (150, 150)))
    assert len(repaired) == 40
    assert 1 <= min(repaired) <= np.mean(repaired) < 5


@given(st.integers(0, 2**31))
def test_a_block_closes_just_what_is_inside_its_outline(flat_path, seed):
    terrain, random = navcore.load(flat_path), np.random.default_rng(seed)
    centre = random.uniform(0, 200, 2)
    shape = [
        Circle(centre, random.uniform(0.1, 60)),
        Box(centre, random.uniform(0.1, 90, 2)),
        Polygon(centre + random.uniform(-70, 70, (6, 2)) * [[0], [1], [1], [1], [1], [1]]),
    ][seed % 3]
    terrain.block(shape)
    points = random.uniform(0, 290, (4000, 2))
    blocked = np.isnan(terrain.nearest_walkable(points, 0, radius=0)[:, 0])
    apart = signed_distance(shape, points)
    assert blocked[apart < -3e-3].all()
    assert not blocked[apart > 0.011].any()


@pytest.mark.parametrize(
    "corners", [[(500, -9), (500.01, -9), (500, 1009)], [(-9, -9), (-9, -8.99), (1009, 1009)]]
)
def test_a_sliver_of_a_wall_leaves_no_gap(field, corners):
    field.block(Polygon(corners))
    assert not field.reachable((100, 800), (900, 200))
    assert field.route((100, 800), (900, 200)).expanded == 0


def test_a_blocked_end_is_an_outcome_and_no_error(field):
    field.block(Box((500, 500), (50, 50)))
    assert field.route((0, 0), (500, 500)).status == "unreachable"
    assert field.route((500, 500), (0, 0)).status == "unreachable"
    assert field.route((0, 500), (480, 500)).points[-1, 0] == pytest.approx(475, abs=0.01)
    assert np.isinf(field.cost_field((500, 500))).all()
    assert field.height_at((500, 500)) == 100


def test_edits_stay_with_the_one_loaded_map(field, flat_path):
    stored = flat_path.read_bytes()
    field.block(Box((500, 500), (10, 2000)))
    assert navcore.load(flat_path).reachable((0, 0), (1000, 0))
    assert flat_path.read_bytes() == stored


def test_threads_see_an_edit_whole_or_not_at_all(field):
    wall, costs, done = Box((500, 400), (10, 810)), set(), threading.Event()

    def ask():
        while not done.is_set():
            costs.add(round(field.route((0, 0), (1000, 0), planner="exact", smooth=False).cost, 6))

    askers = [threading.Thread(target=ask) for _ in range(2)]
    for thread in askers:
        thread.start()
    for _ in range(30):
        field.block(wall)
        field.unblock(wall)
    done.set()
    for thread in askers:
        thread.join()
    assert costs <= {round(metres / 1.42, 6) for metres in (1000, 20 + 2 * (320 + 490 * 2**0.5))}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.block((1, 2)), "Box, Circle or Polygon"),
        (lambda m: m.block(Circle((-500, 0), 20)), "off the map"),
        (lambda m: m.scale_cost(Circle((0, 0), 5), 0), "factor must be from"),
        (lambda m: m.scale_cost(Circle((0, 0), 5), np.nan), "factor must be finite"),
        (lambda m: m.scale_cost(Circle((0, 0), 5), 2, profiles=["adult", "ox"]), "profile 'ox'"),
        (lambda m: m.add_link((0, 0), (50, 50), -1), "cost must be at least 0"),
        (lambda m: m.add_link((0, 0), (5000, 50), 1), "link's end at"),
        (lambda m: m.add_link((1, 1), (1, 1), 1), "two different points"),
        (lambda m: m.add_link((0, 0), (50, 0), 1, capacity=0), "capacity"),
        (lambda m: m.remove_link(0), "no link 0"),
    ],
)
def test_a_refused_edit_is_explained_and_changes_nothing(field, call, message):
    with pytest.raises(InputError, match=message):
        call(field)
    assert field.revision == 0


def test_one_link_more_than_the_limit_is_refused(field, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_LINKS", "1")
    field.add_link((0, 0), (50, 50), 1)
    with pytest.raises(LimitError, match="NAVCORE_MAX_LINKS"):
        field.add_link((0, 0), (90, 50), 1)
