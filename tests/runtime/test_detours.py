"""When local avoidance cannot get through, an agent finds another way or says that it cannot."""

import numpy as np
import pytest

from navcore import AgentState, Box, Circle, World
from tests.oracles.shapes import signed_distance
from tests.runtime.walks import closest_approach, planned, start, surprise, walk
from tests.terrain import formation

MIDDLE = np.array([500.0, 500.0])


@pytest.fixture(scope="module")
def passes(make_map):
    """A ridge of holes at x = 40, with passes 4 m wide at y = 11 and y = 69."""
    heights = np.zeros((41, 41))
    heights[:, 20] = np.nan
    heights[[5, 6, 34, 35], 20] = 0
    return make_map(heights, size=2.0)


def plug(world, how, y):
    """Close a pass, once the routes are planned."""
    planned(world)
    if how == "agents":
        world.spawn(formation(2, 6, 0.65, (40, y)), priority=1)
    else:
        world.add_obstacle(Box((40, y), (1, 5)))


@pytest.mark.parametrize("avoidance", ["hybrid", "q", "orca"])
@pytest.mark.parametrize("how", ["agents", "box"])
def test_movers_take_the_far_pass_when_the_near_one_is_plugged(passes, how, avoidance):
    starts = formation(2, 4, 2, (25, 11))
    world = start(passes, starts, starts + (30, 0), avoidance=avoidance)
    plug(world, how, 11)
    frames = walk(world, 400)
    assert sorted(frames.arrived) == sorted(set(frames.replanned)) == list(range(8))
    assert (frames.positions[:, :8, 1].max(axis=0) > 66).all()
    assert not np.ptp(frames.positions[:, 8:], axis=0).any()
    assert avoidance == "q" or closest_approach(frames.positions) > 0.599


@pytest.mark.parametrize("how", ["agents", "box"])
@pytest.mark.parametrize("replan", [True, False])
def test_with_no_way_left_they_report_it_once_and_stand_still(passes, how, replan):
    starts = formation(2, 4, 2, (25, 11))
    world = start(passes, starts, starts + (30, 0), replan=replan)
    for y in (11, 69) if replan else (11,):
        plug(world, how, y)
    frames = walk(world, 600, 1, stops=False)
    assert sorted(set(frames.blocked)) == list(range(8))
    assert (frames.states[-300:, :8] == AgentState.BLOCKED).all()
    assert not np.ptp(frames.positions[-300:], axis=0).any()


def test_they_go_on_when_the_plug_walks_away(passes):
    world = start(passes, (25, 11), (55, 11))
    plug(world, "agents", 11), plug(world, "agents", 69)
    assert walk(world, 200).blocked == [0]
    world.set_goals(np.arange(1, 13), formation(3, 4, 2, (55, 30)))
    assert 0 in walk(world, 200, stops=False).arrived


def test_an_agent_finds_its_way_out_of_a_spiral(flat):
    corner, walls = complex(*MIDDLE) - 1.5 - 1.5j, []
    for turn in range(11):
        stride = 3 * (turn // 2 + 1) * 1j**turn
        centre, corner = corner + stride / 2, corner + stride
        walls.append(Box((centre.real, centre.imag), (abs(stride) + 0.2, 0.2), turn * np.pi / 2))
    frames = walk(start(flat, MIDDLE, MIDDLE + (60, 0), walls), 600)
    assert frames.arrived == [0]
    assert min(signed_distance(wall, frames.positions).min() for wall in walls) > 0.299


@pytest.mark.parametrize("seed", range(3))
def test_everyone_gets_through_a_thicket_of_walls(flat, seed):
    random, starts = np.random.default_rng(seed), formation(1, 20, 3, MIDDLE - (50, 0))
    spots = MIDDLE + random.uniform(-35, 35, (90, 2))
    walls = [Box(spot, (random.uniform(4, 14), 0.3), random.uniform(0, 4)) for spot in spots]
    frames = walk(start(flat, starts, starts + (100, 0), walls), 900, 1)
    assert sorted(frames.arrived) == list(range(20))


def test_a_detour_keeps_to_the_budget(passes):
    def seconds_standing(budget):
        world = World(passes, search_budget=budget)
        world.set_goals(world.spawn((25, 11)), (55, 11))
        plug(world, "agents", 11)
        frames = walk(world, 400)
        assert frames.arrived == [0]
        return 0.1 * (~frames.velocities.any(axis=(1, 2))).sum()

    assert seconds_standing(300) > seconds_standing(None) + 2


@pytest.fixture(scope="module")
def cliff(make_map):
    """Flat up to y = 60, and then too steep to climb."""
    return make_map(np.tile(3 * np.arange(40, -62, -2.0).clip(0)[:, None], (1, 51)), size=2.0)


@pytest.mark.parametrize("begin", [start, surprise])
def test_the_side_of_a_wall_that_ends_at_a_cliff_is_not_taken(cliff, begin):
    world = begin(cliff, (30, 56), (70, 56), [Box((50, 50), (1, 22))])
    frames = walk(world, 100)
    assert frames.arrived == [0]
    assert frames.positions[..., 2].max() < 1


def test_nobody_is_pushed_past_its_slope_limit(cliff):
    world = World(cliff)
    world.spawn([(20, 59), (70, 59)])
    world.add_obstacle(Circle((20, 58), 3))
    world.move_obstacles(world.add_obstacle(Box((70, 50), (30, 2))), velocity=(0, 0.5))
    steps = np.diff(walk(world, 40, stops=False).positions, axis=0)
    assert (steps[..., 2] <= 1.001 * np.linalg.norm(steps[..., :2], axis=2)).all()
    assert steps[:, 1, 1].cumsum().max() > 0.9


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("replan", [True, False])
def test_walkers_who_meet_in_single_file_take_turns(flat, ranks, replan):
    walls = [Box(MIDDLE + (0, y), (3, 2000)) for y in (-1000.55, 1000.55)]
    starts = np.vstack([formation(ranks, 1, 1.5, MIDDLE + (x, 0)) for x in (-10, 10)])
    frames = walk(start(flat, starts, np.roll(starts, ranks, axis=0), walls, replan=replan), 150)
    assert len(frames.arrived) == 2 * ranks
    assert closest_approach(frames.positions) > 0.599
