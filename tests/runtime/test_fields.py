"""Batches of fields, against scipy's Dijkstra and against single fields."""

import numpy as np
import pytest
from hypothesis import given, settings

import navcore
from navcore.pathfinding.building.landmark_fields import are_batched
from navcore.pathfinding.fields import lanes
from navcore.pathfinding.fields.cpu import FieldsInLanes
from navcore.pathfinding.fields.inflows import inflows_of, one_each
from navcore.pathfinding.graphs.field_grids import grid_for, has_grid
from tests.grids import assert_best_paths, grids_with_fields
from tests.terrain import centres, ground_points, hills


@settings(max_examples=150)
@given(grids_with_fields())
def test_lanes_agree_with_dijkstra(case):
    grid, sources, expected = case
    fields, found = FieldsInLanes(inflows_of(grid, lanes.BLOCK)), np.empty(expected.shape, "f4")
    fields.spread(one_each(sources))
    fields.read(np.arange(len(sources)), found)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-30)
    rows, leaves = np.random.default_rng(0).integers(expected.shape, size=(40, 2)).T.copy()
    np.testing.assert_array_equal(fields.pick(leaves), found[:, leaves])
    paths = fields.trace(rows, leaves).ending_at(sources[rows])
    assert_best_paths(grid, paths, sources[rows], leaves, expected[rows, leaves])


def test_scattered_sources_take_no_more_visits_than_one_at_a_time(tujunga300):
    """In a poor order, each small gain would spread over the whole map."""
    graph = tujunga300._graph(None)
    inflows = inflows_of(grid_for(graph, True).grid, lanes.BLOCK)
    fields, visits = FieldsInLanes(inflows), 0
    fields.begin(one_each(np.random.default_rng(0).integers(graph.cells, size=16)))
    while not fields.done:
        visits += fields.advance(100)
    assert visits < 16 * 2.5 * inflows.blocks


def assert_as_single_fields(terrain, points, direction, **options):
    fields = terrain.cost_fields(points, direction=direction, smooth=False, **options)
    expected = [terrain.cost_field(point, direction=direction, **options) for point in points]
    assert fields.dtype == np.float32
    np.testing.assert_allclose(fields, expected, rtol=1e-5)


@pytest.mark.parametrize("direction", ["from", "to"])
@pytest.mark.parametrize("profile", ["tobler", "adult"])
def test_a_batch_follows_edits(hilly_path, direction, profile):
    terrain, random = navcore.load(hilly_path), np.random.default_rng(0)
    wall = np.zeros(terrain.shape, bool)
    wall[10:, 70] = True
    edits = (
        lambda: None,
        lambda: terrain.add_link((20, 20), (500, 420), 5.0),
        lambda: terrain.set_heights(hills(20, 20, seed=3), row=50, col=10),
        lambda: terrain.block(wall),
        lambda: terrain.block(navcore.Box((300, 600), (200, 7), angle=0.4)),
    )
    for edit in edits:
        edit()
        assert has_grid(terrain._graph(profile))
        points = ground_points(terrain, random, 19)
        assert_as_single_fields(terrain, points, direction, profile=profile, snap=30)
    assert_as_single_fields(terrain, points[:3], direction, profile=profile, radius=8, snap=30)


def test_a_batch_on_real_mountains(tujunga300):
    points = ground_points(tujunga300, np.random.default_rng(1), 20)
    assert_as_single_fields(tujunga300, points, "to")


def test_a_field_has_the_same_bits_in_any_batch_and_on_any_threads(hilly):
    points = ground_points(hilly, np.random.default_rng(2), 40)
    together = hilly.cost_fields(points, threads=2)
    np.testing.assert_array_equal(together, hilly.cost_fields(points[::-1], threads=1)[::-1])
    np.testing.assert_array_equal(together[7], hilly.cost_fields(points[7])[0])


def test_a_map_too_large_for_lanes_still_gets_its_fields(hilly, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_BATCH_BYTES", "1000")
    monkeypatch.delattr(lanes, "new_lane_fields")
    assert_as_single_fields(hilly, centres(hilly, np.array([3, 7000])), "from")


def test_exact_heuristic_maps_need_no_model_and_heed_edits(field):
    goals = [(990, 990), (0, 500)]
    field.add_link((10, 10), (980, 980), 3.0)
    expected = [field.cost_field(goal, direction="to") for goal in goals]
    np.testing.assert_allclose(field.heuristic_maps(goals, model="exact"), expected, rtol=1e-5)


def test_exact_heuristics_on_a_level(house_path):
    house = navcore.load(house_path)
    goals = house.nodes[[0, len(house.nodes) // 2, -1]]
    expected = [house.node_costs(goal, direction="to") for goal in goals]
    np.testing.assert_allclose(house.node_heuristics(goals, model="exact"), expected, rtol=1e-5)
    with pytest.raises(navcore.MapError, match="node_costs"):
        house.cost_fields(goals)


def test_bad_batches_are_refused(flat, monkeypatch):
    assert flat.cost_fields([]).shape == (0, 101, 101)
    with pytest.raises(navcore.InputError, match="direction"):
        flat.cost_fields([(0, 0)], direction="up")
    with pytest.raises(navcore.InputError, match="smooth"):
        flat.cost_fields([(0, 0)], smooth=True)
    monkeypatch.setenv("NAVCORE_MAX_RESULT_BYTES", "50000")
    with pytest.raises(navcore.LimitError, match="RESULT_BYTES"):
        flat.cost_fields([(0, 0), (5, 5)])


@pytest.mark.parametrize("neighbours", [8, 16])
def test_batched_landmarks_are_tight_and_never_overestimate(make_map, neighbours):
    """Flat ground is the worst case, since every step rounds the same way."""
    terrain = make_map(np.zeros((40, 1500)), ("length",), size=0.7, neighbours=neighbours)
    graph, random = terrain._graph(None), np.random.default_rng(0)
    assert are_batched(graph.info.graph.potentials)
    for goal in random.integers(graph.cells, size=4):
        true, starts = graph.field(goal[None], True), np.arange(graph.cells)
        bounds = graph.lower_bounds(starts, np.full(graph.cells, goal))
        assert (bounds <= true + 1e-9).all()
        assert bounds.sum() > 0.995 * true.sum()
