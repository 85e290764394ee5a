"""Worlds of format version 1. The figures are those that the release which saved them gave."""

import io
from pathlib import Path

import numpy as np
import pytest

import navcore
from navcore import AgentState as State
from navcore import Box, Circle, InputError, World
from tests.runtime.walks import walk

FORMATS = Path(__file__).parents[1] / "formats"


def opened(world, map):
    map = navcore.load(FORMATS / map)
    return World.load(FORMATS / world, map), map


@pytest.fixture(params=["as it is", "saved again"])
def on_level(request):
    world, level = opened("level-world-v1.npz", "level-v1.nav")
    if request.param == "saved again":
        world.save(file := io.BytesIO())
        world = World.load(
            io.BytesIO(file.getvalue()), level := navcore.load(FORMATS / "level-v1.nav")
        )
    return world, level


def test_a_group_and_a_driven_agent_go_on():
    world, terrain = opened("world-v1.npz", "map-v1.nav")
    assert world.step(0).states.tolist() == [State.MOVING] * 2 + [State.DRIVEN]
    assert terrain.route((0, 10), (30, 50)).cost == pytest.approx(2)
    assert np.linalg.norm(walk(world, 200).positions[-1, :2, :2] - (60, 5), axis=1).max() < 2.5


def test_a_wide_agent_and_one_on_a_link_go_on():
    world, terrain = opened("crossing-world-v1.npz", "map-v1.nav")
    frame = world.step(0)
    assert frame.states.tolist() == [State.CROSSING, State.MOVING]
    assert frame.positions == pytest.approx(
        np.array([(23.3, 10, 7.31), (1.15, 42.29, 2.78)]), abs=0.01
    )
    assert terrain.route((45, 50), (55, 50)).cost > 3 * terrain.route((5, 60), (15, 60)).cost
    frames = walk(world, 100, 0.5)
    assert frames.states[-1].tolist() == [State.ARRIVED] * 2
    # The wide one's goal was 5 m from a hole, and now leaves room for its radius of 7.
    assert frames.positions[-1, :, :2] == pytest.approx(np.array([(65, 5), (50, 52)]), abs=0.51)


def test_unblocking_a_shape_opens_the_cells_that_it_blocked_and_no_others():
    _, terrain = opened("crossing-world-v1.npz", "map-v1.nav")
    assert terrain.raycast((20, 10), (50, 10))[1][0] == pytest.approx(25, abs=0.05)
    terrain.unblock(Box((30, 12), (3, 30)))
    for y in 0, 10, 30:
        assert terrain.raycast((20, y), (50, y))[1][0] == pytest.approx(35, abs=0.05)


def test_a_world_of_terrain_loads_on_a_later_bake():
    heights = navcore.load(FORMATS / "map-v1.nav").heights
    finer = navcore.Map.from_heights(np.kron(heights + 2, np.ones((2, 2))), 5)
    world = World.load(FORMATS / "crossing-world-v1.npz", finer)
    assert finer.raycast((20, 10), (50, 10))[1][0] == pytest.approx(25, abs=0.05)
    assert walk(world, 200, 0.5).states[-1, 0] == State.ARRIVED


def test_agents_on_a_level_keep_their_storeys_and_goals(on_level):
    world, _ = on_level
    frame = world.step(0)
    assert frame.states.tolist() == [6, 2, 0, 5, 4, 2]
    assert frame.positions[:, 2] == pytest.approx([0.6, 3, 0, 0, 0, 0], abs=0.01)
    frames = walk(world, 60)
    assert frames.states[-1].tolist() == [4, 4, 0, 5, 4, 4]
    goals = [(3.5, -2.5, 3), (-6, -3, 0), (3.5, -1, 0), (7, 0, 0), (-6.5, 2.5, 0), (-2.5, 0.5, 0)]
    assert np.linalg.norm(frames.positions[-1] - goals, axis=1).max() < 0.6


def test_a_levels_edits_keep_their_storeys_and_can_be_undone(on_level):
    world, level = on_level
    walk(world, 1)
    assert level.route((-3, 2, 0), (3, 2, 3)).links[0][0] == 9
    assert level.route((3, -1, 3), (5, -1, 3)).cost > 20 * level.route((3, -1, 0), (4, -1, 0)).cost
    for shape, ends in (
        (Box((0, 1, 1), (0.5, 6, 2)), [(-2, 1, 0), (2, 1, 0)]),
        (Circle((-5, -1, 0), 0.4), [(-7, -1, 0), (-3, -1, 0)]),
    ):
        assert not level.raycast(*ends)[0]
        level.unblock(shape)
        assert level.raycast(*ends)[0]
    assert level.raycast((3.5, 2.5, 3), (5.5, 2.5, 3))[0]
    assert not level.reachable((7, 0, 0), (3.5, 0, 0))
    level.open_door("gate")
    assert level.reachable((7, 0, 0), (3.5, 0, 0))
    assert 3 in walk(world, 30).arrived


def test_a_levels_squares_mean_nothing_on_another_bake(house_path):
    house = navcore.load(house_path)
    with pytest.raises(InputError, match="save it again"):
        World.load(FORMATS / "level-world-v1.npz", house)
    with pytest.raises(InputError, match="saved on terrain"):
        World.load(FORMATS / "world-v1.npz", house)
    assert house.revision == 0
