"""Bodies that are wider than a cell."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore import AgentState, Box
from tests.oracles import routes as oracle
from tests.oracles.edits import Edited, room_at
from tests.runtime.walks import start, walk
from tests.terrain import centres, densely, hills


def distances_to_walls(edited, points):
    terrain = edited.terrain
    row, column = (np.argwhere(~np.pad(np.isfinite(edited.heights), 1)) - 1).T
    shut = np.column_stack([column, terrain.shape[0] - 1 - row]) * terrain.cell_size
    gaps = np.maximum(np.abs(points[:, None, :2] - shut) - terrain.cell_size / 2, 0)
    return np.sqrt((gaps**2).sum(axis=2).min(axis=1))


@pytest.fixture(scope="module")
def yard_path(bake):
    heights = hills(45, 70, seed=4, relief=0.5)
    heights[np.random.default_rng(0).random(heights.shape) < 0.008] = np.nan
    return bake(heights, size=1)


@settings(max_examples=12)
@given(st.integers(0, 2**31), st.sampled_from([1.5, 2.5]))
def test_routes_keep_their_radius_and_are_the_best_that_do(yard_path, seed, radius):
    edited, random = Edited(navcore.load(yard_path)), np.random.default_rng(seed)
    for _ in range(3):  # The first edits come before the wide layer exists, and the rest after.
        for _ in range(3):
            edited.edit_at_random(random, 8, links=False)
        terrain, is_roomy = edited.terrain, room_at(np.isfinite(edited.heights)) >= radius
        first, *goals = random.choice(np.flatnonzero(is_roomy), 7)
        heights = np.where(is_roomy, terrain.heights, np.nan)
        field, ends = (
            oracle.dijkstra(heights, 1, "adult", [first], False, edited.factors),
            (centres(terrain, first), centres(terrain, goals)),
        )
        np.testing.assert_allclose(terrain.cost_field(ends[0], radius=radius).ravel(), field)
        routes = terrain.routes(*ends, planner="exact", smooth=False, radius=radius)
        np.testing.assert_allclose([route.cost for route in routes], field[goals])
        for route in terrain.routes(*ends, planner="fast", radius=radius):
            assert (distances_to_walls(edited, densely(route.points, 5)) > radius - 1e-4).all()
        for points in (
            terrain.random_points(ends[0], 20, radius=radius),
            terrain.nearest_walkable(random.uniform(0, 40, (20, 2)), np.inf, radius=radius),
        ):
            assert distances_to_walls(edited, points).min() > radius - 1e-4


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
