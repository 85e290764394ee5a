"""Tiles are worked out as they are touched and leave under a budget, and no answer shows it."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import navcore
from navcore import AgentState, Box, Circle
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.search.landmarks import MOST_QUANTA, TABLE_ERROR
from navcore.terrain import paging
from navcore.terrain.tiling import rim_cells, rim_entry, tile_counts
from tests import earthworks
from tests.terrain import centres, ground_nodes, hills
from tests.village import house, mesh_of


def squeezed(path, monkeypatch):
    """A map whose tiles all leave after every call."""
    with monkeypatch.context() as patch:
        patch.setenv("NAVCORE_MAX_MAP_BYTES", "1")
        return navcore.load(path)


def present(paged):
    return int((paged.residence[-paged._states.size :] > 0).sum())


@given(st.integers(1, 100), st.integers(1, 100))
def test_each_cell_of_a_rim_has_an_entry_and_no_other_has(rows, columns):
    cells, across = rim_cells((rows, columns)).ravel(), tile_counts((rows, columns))[1]
    for row, column in np.ndindex(rows, columns):
        entry = rim_entry(rows, columns, across, row, column)
        is_rim = 0 in (row % 32, column % 32) or row == rows - 1 or column == columns - 1
        assert (cells[entry] == row * columns + column) if is_rim else entry == -1


@pytest.mark.parametrize("profile", ["tobler", "adult"])
@pytest.mark.parametrize("shape", [(65, 97), (70, 130), (20, 300)])
def test_potentials_from_the_rims_are_the_landmarks_costs(profile, shape):
    heights = hills(*shape, seed=shape[0], relief=20)
    heights[5:15, 30:50] = np.nan
    graph = navcore.Map.from_heights(heights, 10, profile)._graph(None)
    table = graph.potentials.whole().astype(float)
    table[:, 1::2] = MOST_QUANTA - table[:, 1::2]
    for column in range(0, table.shape[1], 7):
        field = graph.field(np.flatnonzero(table[:, column] == 0), backwards=column % 2 == 0)
        shortfall = np.minimum(field / graph.quantum, MOST_QUANTA) - table[:, column]
        assert -0.1 < shortfall.min() <= shortfall.max() < TABLE_ERROR - 0.5


def test_a_long_route_loads_only_the_tiles_at_its_ends(valley_path):
    terrain = navcore.load(valley_path)
    route, graph = terrain.route((100, 1500), (10_900, 1300)), terrain._graph(None)
    assert route.status == "found"
    assert len(graph.tiles.arcs) == 350
    assert max(present(graph.costs), present(graph.potentials)) <= 2
    assert present(graph.trees) < 25


def play(terrain, seed):
    """Every planner, edits of each kind, and a crowd. Gives the numbers that came of it."""
    random, numbers = np.random.default_rng(seed), []

    def ask():
        starts = centres(terrain, ground_nodes(terrain, random, 4))
        near = starts + random.uniform(-500, 500, starts.shape)
        far = centres(terrain, ground_nodes(terrain, random, 4))
        for planner, goals in ("fast", far), ("exact", near), ("bidirectional", near):
            routes = terrain.routes(starts, goals, planner=planner, snap=2000)
            numbers.extend((route.cost, route.expanded) for route in routes)

    ask()
    world = navcore.World(terrain, search_budget=300)
    world.set_goals(
        world.spawn([(3000, 1000 + 2 * k) for k in range(9)], snap=500), (3400, 900), snap=500
    )
    for edit in (
        lambda: earthworks.dig(terrain, earthworks.crater, 15, random),
        lambda: terrain.block(Box((5115, 1275), (100, 50))),
        lambda: terrain.scale_cost(Circle((7000, 2000), 150), 0.5),
        lambda: terrain.add_link((1000, 1000), (4000, 600), 50, snap=500),
        lambda: terrain.add_structure(
            mesh_of(house()), (*(at := terrain.nearest_walkable((3200, 950), 500))[:2], at[2])
        ),
    ):
        edit(), ask()
        numbers.append(tuple([world.step(2) for _ in range(4)][-1].positions.ravel()))
    return numbers


def test_no_answer_depends_on_what_is_in_memory(valley_path, monkeypatch):
    roomy, tight = navcore.load(valley_path), squeezed(valley_path, monkeypatch)
    assert play(tight, 1) == play(roomy, 1)
    graphs = [terrain._graphs.terrain("adult") for terrain in (roomy, tight)]
    assert present(graphs[0].costs) > 50
    assert present(graphs[1].costs) == 0
    np.testing.assert_array_equal(*(graph.potentials.whole() for graph in graphs))


def test_threads_may_plan_while_tiles_come_and_go(valley_path, monkeypatch):
    roomy, tight = navcore.load(valley_path), squeezed(valley_path, monkeypatch)
    ends = centres(roomy, ground_nodes(roomy, np.random.default_rng(2), (3, 2, 12)))
    found = {}

    def plan(part):
        found[part] = [tight.route(*pair).cost for pair in zip(*ends[part], strict=True)]

    threads = [threading.Thread(target=plan, args=[part]) for part in range(3)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert found == {part: [one.cost for one in roomy.routes(*ends[part])] for part in range(3)}


def test_the_budget_holds_between_calls_and_within_a_long_batch(valley_path, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_MAP_BYTES", str(budget := 8 << 20))
    terrain = navcore.load(valley_path)
    pager, peaks = terrain._graphs.shared.pager, []
    monkeypatch.setattr(
        pager, "pause", lambda pause=pager.pause: (pause(), peaks.append(pager.loaded))
    )
    terrain.routes(
        *centres(terrain, ground_nodes(terrain, np.random.default_rng(3), (2, 80))), threads=1
    )
    assert len(peaks) >= 10
    assert budget / 4 < max(peaks) <= budget


def test_calls_that_keep_overlapping_still_let_tiles_leave(valley_path, monkeypatch):
    monkeypatch.setattr(paging, "_PATIENCE", 60)
    terrain = squeezed(valley_path, monkeypatch)
    pager, has_begun, found = terrain._graphs.shared.pager, threading.Event(), []

    def call():
        has_begun.set()
        with pager:
            found.append(pager.loaded)

    with pager:
        terrain.route((100, 1500), (900, 1300), snap=500)
        assert pager.loaded
        (second := threading.Thread(target=call)).start()
        has_begun.wait(), second.join(0.2)
    second.join()
    assert found == [0]


def test_a_long_call_holds_up_no_other(valley_path, monkeypatch):
    terrain, ends = squeezed(valley_path, monkeypatch), ((100, 1500), (900, 1300))
    with ThreadPoolExecutor(1) as pool, terrain._graphs.shared.pager:
        route = terrain.route(*ends, snap=500)
        assert pool.submit(terrain.route, *ends, snap=500).result(60).cost == route.cost


def test_nothing_keeps_a_map_that_was_played_on(valley_path):
    play(terrain := navcore.load(valley_path), 0)
    pager = terrain._graphs.shared.pager
    del terrain
    gc.collect()
    assert not pager.arrays


def test_edits_leave_nothing_behind(valley_path):
    terrain, counts = navcore.load(valley_path), []
    for turn in range(8):
        terrain.block(Box((500 + 30 * turn, 1400), (10, 50)))
        terrain.route((100, 1500), (900, 1300), planner="exact", snap=500)
        gc.collect()
        counts.append(len(terrain._graphs.shared.pager.arrays))
    assert max(counts[4:]) <= max(counts[:4])


@pytest.mark.parametrize("is_closed", [True, False])
def test_tiles_go_with_the_last_copy(valley_path, is_closed):
    maps = [terrain := navcore.load(valley_path), terrain.copy()]
    pager, graph = terrain._graphs.shared.pager, terrain._graph(None)
    terrain.route((100, 1500), (900, 1300), snap=500)
    del terrain
    for place in range(2):
        assert present(graph.costs)
        maps[place].close() if is_closed else maps.pop()
    assert (present(graph.costs), pager.loaded) == (0, 0)


def test_an_interruption_while_a_tile_loads_spoils_nothing(valley_path, monkeypatch):
    fill, calls = TerrainGraph._fill_tile, []

    def interrupted(graph, tile, costs):
        calls.append(tile)
        if len(calls) == 3:
            raise KeyboardInterrupt
        fill(graph, tile, costs)

    ends = (3000, 1000), (3900, 700)
    expected = navcore.load(valley_path).route(*ends, planner="exact", snap=500)
    monkeypatch.setattr(TerrainGraph, "_fill_tile", interrupted)
    world = navcore.World(navcore.load(valley_path), planner="exact")
    world.set_goals(world.spawn(ends[0], snap=500), ends[1], snap=500)
    with pytest.raises(KeyboardInterrupt):
        world.step(0)
    while world.step(0).states[0] == AgentState.PLANNING:
        pass
    assert np.hypot(*np.diff(world.routes(0)[0][:, :2], axis=0).T).sum() == pytest.approx(
        np.hypot(*np.diff(expected.points[:, :2], axis=0).T).sum(), 0.02
    )
