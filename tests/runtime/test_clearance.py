"""Bodies that are wider than a cell."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore import AgentState, Box
from tests.oracles.edits import Edited
from tests.oracles.graphs import assert_planners_agree
from tests.oracles.shapes import are_joined, points_in
from tests.runtime.walks import start, walk
from tests.terrain import centres, densely, hills


def open_ground(edited):
    x, y = centres(edited.terrain, np.flatnonzero(np.isfinite(edited.heights))).T
    return shapely.coverage_union_all(shapely.box(x - 0.5, y - 0.5, x + 0.5, y + 0.5)).simplify(0)


@pytest.fixture(scope="module")
def yard_path(bake):
    heights = hills(45, 70, seed=4, relief=0.5)
    heights[np.random.default_rng(0).random(heights.shape) < 0.008] = np.nan
    return bake(heights, size=1)


@settings(max_examples=12)
@given(st.integers(0, 2**31), st.sampled_from([1.5, 2.5]))
def test_routes_keep_their_radius_from_holes_and_closed_cells(yard_path, seed, radius):
    edited, random = Edited(navcore.load(yard_path)), np.random.default_rng(seed)
    for _ in range(3):
        for _ in range(3):
            edited.edit_at_random(random, 8, links=False)
        terrain, inside = edited.terrain, open_ground(edited)
        tight, loose = (inside.buffer(-radius - by, quad_segs=16) for by in (0.025, -0.025))
        starts, goals = np.split(points_in(tight, random, 16), 2)
        found = np.isfinite(assert_planners_agree(terrain, starts, goals, radius=radius))
        assert found[are_joined(tight, starts, goals)].all()
        assert are_joined(loose, starts, goals)[found].all()
        for points in (
            *(densely(route.points, 5) for route in terrain.routes(starts, goals, radius=radius)),
            terrain.random_points(starts[0], 20, radius=radius),
            terrain.nearest_walkable(random.uniform(0, 40, (20, 2)), np.inf, radius=radius),
        ):
            room = shapely.distance(inside.boundary, shapely.points(points[:, :2]))
            assert (room > radius - 0.05).all()


@pytest.fixture(scope="module")
def doors_path(bake):
    """A wall along x = 20, with a door of 1 m at y = 10 and one of 5 m at y = 30."""
    heights = np.zeros((41, 41))
    heights[:, 20] = np.nan
    heights[30, 20] = heights[8:13, 20] = 0
    return bake(heights, size=1)


@pytest.mark.parametrize(
    ("radius", "door"), [(None, 10), (0.5, 10), (0.6, 30), (2.5, 30), (2.6, None)]
)
def test_a_body_takes_the_nearest_door_that_it_fits(doors_path, radius, door):
    terrain = navcore.load(doors_path)
    route = terrain.route((10, 10), (30, 10), radius=radius)
    assert terrain.reachable((10, 10), (30, 10), radius=radius) == (door is not None)
    assert terrain.raycast((10, 10), (30, 10), radius=radius)[0] == (door == 10)
    assert (route.points[:, 1].max() if door else None) == pytest.approx(door, abs=2)


def test_ends_by_a_wall_are_joined_to_the_roomy_ground_on_their_own_side(doors_path):
    terrain = navcore.load(doors_path)
    route = terrain.route((19.2, 20), (20.8, 20), radius=1.4)
    assert route.points[[0, -1], :2].tolist() == [[19.2, 20], [20.8, 20]]
    assert route.points[:, 1].max() > 28
    assert terrain.route((19.2, 20), (19.2, 20.2), radius=1.4).length == pytest.approx(0.2)


def test_agents_choose_doors_by_their_own_radius(doors_path):
    terrain = navcore.load(doors_path)
    world = start(terrain, [(10, 10), (10, 5)], [(30, 10), (30, 5)], radius=[0.3, 1.2])
    frames = walk(world, 100)
    assert sorted(frames.arrived) == [0, 1]
    assert frames.positions[:, 0, 1].max() < 12 < 28 < frames.positions[:, 1, 1].max()
    terrain.block(Box((20, 31), (1, 3)))
    world.set_goals([0, 1], [(10, 10), (10, 5)])
    assert walk(world, 100).states[-1].tolist() == [AgentState.ARRIVED, AgentState.BLOCKED]


def test_a_wide_body_is_not_led_down_a_cliff_to_find_room(make_map):
    heights = np.zeros((40, 40))
    heights[:, :2] = 50
    assert not make_map(heights, size=1).reachable((1, 20), (30, 20), radius=2)
