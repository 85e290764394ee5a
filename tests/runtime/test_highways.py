"""Long routes on a large map cross whole sectors by their highways."""

import numpy as np
import pytest

import navcore
from navcore import Box
from navcore.pathfinding.graphs import fast
from navcore.pathfinding.hierarchy.highways import follow_highway
from navcore.pathfinding.hierarchy.tiles import SLOT_BITS, portal_in
from tests import odd_ground
from tests.large import as_large
from tests.oracles import routes as oracle
from tests.terrain import centres, ground_nodes, hills, nodes_at

WEST, EAST = (100, 1500), (10_900, 1300)


def long_pairs(terrain, seed, count=40):
    """From one cell in the west to many in the east, with the least costs."""
    random, columns = np.random.default_rng(seed), terrain.shape[1]
    nodes = ground_nodes(terrain, random, 4000)
    for start in centres(terrain, nodes[nodes % columns < 100]):
        field, goals = terrain.cost_field(start).ravel(), nodes[nodes % columns > 900]
        if len(goals := goals[np.isfinite(field[goals])][:count]):
            return start, centres(terrain, goals), field[goals]
    raise AssertionError("no route crosses the map")


def excesses(terrain, seed):
    start, goals, least = long_pairs(terrain, seed)
    routes = terrain.routes(start, goals, planner="fast", smooth=False)
    return np.array([route.cost for route in routes]) / least - 1


def test_each_highway_is_a_best_way_within_its_sector(valley_path):
    terrain = navcore.load(valley_path)
    graph, sector = terrain._graph(None), 1
    highways, cells, columns = graph.stored.highways, graph.tiles.portals.ravel(), terrain.shape[1]
    ends = [highways.junctions[portal_in(highways.across, sector, slot)] for slot in range(32)]
    walled = np.full(terrain.shape, np.nan)
    walled[:257, 256:513] = terrain.heights[:257, 256:513]
    slot = next(slot for slot in range(8, 16) if ends[slot] >= 0)
    least, row = oracle.dijkstra(walled, 10, "adult", [cells[ends[slot]]]), 32 * sector + slot
    count = np.isfinite(highways.costs[row]).sum()
    assert count > 3
    for k in range(count):
        path, end = (
            np.full(9999, cells[ends[slot]]),
            cells[ends[highways.heads[row, k] & SLOT_BITS]],
        )
        first = highways.firsts[sector] + highways.starts[row, k]
        length = follow_highway(highways.steps, first, columns, len(least), end, path, 1)
        walked = oracle.path_cost(terrain.heights, 10, "adult", path[:length])
        assert walked == pytest.approx(highways.costs[row, k], 1e-5)
        assert walked == pytest.approx(least[end], 1e-3)


def test_long_routes_are_near_the_best_and_cost_what_they_say(valley_path):
    terrain = navcore.load(valley_path)
    over = np.concatenate([excesses(terrain, seed) for seed in range(3)])
    assert -1e-6 < over.min() <= over.mean() < 0.012
    assert over.max() < 0.03
    route = terrain.route(WEST, EAST, smooth=False, snap=500)
    nodes = nodes_at(terrain, route.points)
    walked = oracle.path_cost(terrain.heights.astype(float), 10, "adult", nodes)
    assert walked == pytest.approx(route.cost, 1e-9)


def test_highways_spare_most_of_the_search(valley_path, monkeypatch):
    terrain, without = navcore.load(valley_path), navcore.load(valley_path)
    without._graph(None).stored.highways.are_fine[:] = True
    start, goals, _ = long_pairs(terrain, 0)
    counts = [sum(one.expanded for one in each.routes(start, goals)) for each in (terrain, without)]
    assert counts[0] < 0.7 * counts[1]


@pytest.mark.parametrize("kind", ["block", "dig", "scale", "link"])
def test_an_edit_on_a_highway_is_heeded_until_it_is_undone(valley_path, kind):
    terrain = navcore.load(valley_path)
    before = terrain.route(WEST, EAST, smooth=False, snap=500)
    x, y, _ = before.points[len(before.points) // 2]
    area, (row, column) = (
        Box((x, y), (30, 390)),
        divmod(nodes_at(terrain, (x, y)), terrain.shape[1]),
    )
    match kind:
        case "block":
            terrain.block(area)
        case "dig":
            terrain.set_heights(np.full((20, 3), np.nan), int(row) - 10, int(column) - 1)
        case "scale":
            terrain.scale_cost(area, 500)
        case "link":
            terrain.add_link((x, y), before.points[len(before.points) // 2 + 100], 1)
    after = terrain.route(WEST, EAST, smooth=False, snap=500)
    least = terrain.route(WEST, EAST, planner="exact", smooth=False, snap=500).cost
    assert least * (1 - 1e-6) < after.cost < 1.03 * least
    assert after.links if kind == "link" else not (after.points[:, :2] == (x, y)).all(axis=1).any()
    terrain.reset()
    again = terrain.route(WEST, EAST, smooth=False, snap=500)
    assert (again.cost, again.expanded) == (before.cost, before.expanded)


@pytest.mark.guards_answers
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["flat", "maze", "rooms", "stripes", "blobs"])
def test_ground_that_junctions_serve_badly_keeps_the_bound(kind, seed):
    side, heights = 1100, hills(530, 1100, seed, relief=3 * (kind != "flat"))
    holes = {
        "flat": lambda: np.ones((side, side)),
        "maze": lambda: odd_ground.maze(side, np.nan, 10, seed),
        "rooms": lambda: odd_ground.maze(side, np.nan, 22 + 28 * seed, seed),
        "stripes": lambda: odd_ground.stripes(side, np.nan, 9, 0.3 - 0.4 * seed),
        "blobs": lambda: odd_ground.blobs(side, np.nan, seed),
    }[kind]()
    holes[:, :20] = holes[:, -20:] = holes[:6] = holes[524:] = 1
    with as_large(chunk=512):
        terrain = navcore.Map.from_heights(heights * holes[:530], 10, "tobler")
    assert not fast._must_prove_all(terrain._graph(None))
    over = np.concatenate([excesses(terrain, one) for one in range(3)])
    assert -1e-6 < over.min() <= over.max() < 0.05
