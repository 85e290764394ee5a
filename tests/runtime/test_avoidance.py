"""Getting round obstacles and each other."""

import numpy as np
import pytest

from navcore import AgentState, Box, Circle, Polygon, World
from navcore.crowd.policy import TABLE_SHAPE, Action
from navcore.crowd.q_tables import save_table
from tests.oracles.shapes import signed_distance
from tests.runtime.walks import closest_approach, start, surprise, walk
from tests.scenes import jittered, play_navcore
from tests.terrain import formation, is_on_ground
from tests.trials import run_trials

MIDDLE = np.array([500.0, 500.0])
WEST, EAST = MIDDLE - (60, 0), MIDDLE + (60, 0)
CUP = [(-15, -15), (15, -15), (15, 15), (-15, 15), (-15, 13), (13, 13), (13, -13), (-15, -13)]
OBSTACLES = {
    "post": [Circle(MIDDLE, 0.05)],
    "tower": [Circle(MIDDLE, 30)],
    "thin wall": [Box((*MIDDLE, 101), (0.01, 120, 3))],
    "block": [Box(MIDDLE, (50, 70))],
    "cup": [Polygon(MIDDLE + CUP)],
    "cup from behind": [Polygon(MIDDLE - CUP)],
    "cup of boxes": [
        Box(MIDDLE + (14, 0), (2, 30)),
        *(Box(MIDDLE + (0, y), (30, 2)) for y in (-14, 14)),
    ],
    "closed room": [
        *(Box(MIDDLE + (x, 0), (1, 21)) for x in (-10, 10)),
        *(Box(MIDDLE + (0, y), (21, 1)) for y in (-10, 10)),
    ],
}


@pytest.mark.parametrize("avoidance", ["hybrid", "q", "orca"])
@pytest.mark.parametrize(("quick", "slow"), [(1.6, 1.0), (1.42, 1.2), (3.0, 0.5)])
def test_the_quick_overtake_the_slow(flat, avoidance, quick, slow):
    starts, goals = [WEST, WEST + (5, 0)], [EAST, EAST + (100, 0)]
    world = start(flat, starts, goals, speed=[quick, slow], avoidance=avoidance)
    frames = walk(world, 1.03 * 120 / quick)
    assert frames.arrived == [0]
    assert closest_approach(frames.positions) > 0.57


@pytest.mark.parametrize("avoidance", ["hybrid", "q"])
@pytest.mark.parametrize("name", OBSTACLES)
def test_an_agent_rounds_a_dropped_obstacle_and_rejoins_with_no_new_search(flat, name, avoidance):
    world = start(flat, WEST, EAST + (30, 0), avoidance=avoidance, replan=False)
    world.step(5)
    for shape in OBSTACLES[name]:
        world.add_obstacle(shape)
    frames = walk(world, 250)
    assert frames.arrived == [0]
    assert world.searches == 1
    assert min(signed_distance(shape, frames.positions).min() for shape in OBSTACLES[name]) > 0.299
    states = frames.states[:, 0]
    assert AgentState.AVOIDING in states
    assert states[-2] == AgentState.MOVING
    assert np.abs(frames.positions[states == AgentState.MOVING, 0, 1] - MIDDLE[1]).max() <= 0.31


@pytest.mark.parametrize("dt", [1 / 120, 1, 7])
@pytest.mark.parametrize(("radius", "speed"), [(0.05, 20), (2, 3)])
@pytest.mark.parametrize("begin", [start, surprise])
def test_bodies_of_any_size_and_speed_get_round_at_any_step(flat, begin, dt, radius, speed):
    world = begin(flat, WEST, EAST, OBSTACLES["thin wall"], radius=radius, speed=speed)
    frames = walk(world, 400 / speed, dt)
    assert frames.arrived == [0]
    assert frames.seconds > 165 / speed  # The way round; the way through is 120 m.


@pytest.mark.parametrize("end", [-1, 1])
def test_the_table_takes_the_shorter_way_round(flat, end):
    frames = walk(surprise(flat, WEST, EAST, [Box(MIDDLE - (0, 45 * end), (2, 100))]), 120)
    assert frames.arrived == [0]
    assert 5 < (end * (frames.positions[..., 1] - MIDDLE[1])).max() < 7


@pytest.mark.parametrize(("action", "side"), [(Action.LEFT, 1), (Action.RIGHT, -1)])
def test_it_is_the_table_that_chooses(flat, action, side):
    world = surprise(flat, WEST, EAST, OBSTACLES["tower"])
    world._crowd.table[:] = np.arange(len(Action)) == action
    assert (side * (walk(world, 200).positions[..., 1] - MIDDLE[1])).max() > 30


def test_the_side_that_leaves_the_map_is_not_taken(flat):
    frames = walk(surprise(flat, (440, 5), (560, 5), [Box((500, 20), (2, 60))]), 200)
    assert frames.arrived == [0]
    assert is_on_ground(flat, frames.positions).all()


def test_a_crowd_rounds_a_wall_on_real_terrain(tujunga300):
    starts = formation(10, 20, 2.5, (4400, 4500))
    goals = starts + (220, 0)
    points = tujunga300.route(starts.mean(0), goals.mean(0)).points
    wall = Box(points[len(points) // 2], (6, 50))
    world = surprise(tujunga300, starts, goals, [wall])
    searches, frames = world.searches, walk(world, 3000, dt=1)
    assert (len(frames.arrived), world.searches) == (200, searches)
    assert 0.299 < signed_distance(wall, frames.positions).min() < 1
    assert closest_approach(frames.positions) > 0.59


@pytest.mark.parametrize("avoidance", ["hybrid", "q", "orca", "none"])
def test_a_closed_gate_blocks_until_it_is_removed(flat, avoidance):
    world, gate = start(flat, MIDDLE - (10, 0), EAST, avoidance=avoidance), Box(MIDDLE, (1, 2000))
    obstacle = world.add_obstacle(gate)
    frames = walk(world, 60)
    assert frames.states[-1] == AgentState.BLOCKED
    assert signed_distance(gate, frames.positions).min() > 0.299
    assert world.step(30).states == AgentState.BLOCKED
    world.remove_obstacle(obstacle)
    assert walk(world, 60).arrived == [0]


@pytest.mark.parametrize("name", ["tower", "closed room"])
def test_a_goal_that_is_shut_away_is_reported_as_blocked(flat, name):
    assert walk(start(flat, WEST, MIDDLE, OBSTACLES[name]), 400).states[-1] == AgentState.BLOCKED


def test_a_goal_against_a_wall_is_reached(flat):
    assert walk(start(flat, WEST, MIDDLE + (25.05, 3), OBSTACLES["block"]), 200).arrived == [0]


def test_an_agent_walks_out_from_under_an_obstacle(flat):
    frames = walk(start(flat, MIDDLE - (20, 0), EAST, OBSTACLES["block"]), 200)
    assert frames.arrived == [0]
    assert signed_distance(OBSTACLES["block"][0], frames.positions[45:]).min() > 0.29
    assert np.linalg.norm(np.diff(frames.positions, axis=0), axis=2).max() < 0.143


@pytest.mark.parametrize("avoidance", ["hybrid", "orca"])
@pytest.mark.parametrize("count", [2, 4, 24])
def test_exactly_symmetric_meetings_resolve_without_contact(flat, avoidance, count):
    angles = np.arange(count) * 2 * np.pi / count
    ring = 15 * np.column_stack([np.cos(angles), np.sin(angles)])
    frames = walk(start(flat, MIDDLE + ring, MIDDLE - ring, avoidance=avoidance), 120)
    assert len(frames.arrived) == count
    assert closest_approach(frames.positions) > 0.6 - 1e-6


def test_without_avoidance_agents_walk_through_each_other(flat):
    frames = walk(start(flat, [WEST, EAST], [EAST, WEST], avoidance="none"), 100)
    assert closest_approach(frames.positions) < 0.15
    assert AgentState.AVOIDING not in frames.states


@pytest.mark.parametrize(
    ("name", "seconds"), [("circle", 134), ("crossing", 65), ("door", 142), ("corridor", 120)]
)
def test_the_standard_scenes_clear_with_no_contact_and_no_jitter(flat, name, seconds):
    """The times are simulated ones, and RVO2 needs as long or longer."""
    run = play_navcore(flat, jittered(name, 0))
    assert run.arrivals.max() < seconds
    assert run.overlaps == 0
    assert run.jerks < 3


def test_the_policy_gets_past_unseen_obstacles_where_orca_and_chance_do_not(make_map, tmp_path):
    plain, chance = make_map(np.zeros((61, 61)), size=100.0), tmp_path / "random.npz"
    save_table(chance, np.random.default_rng(0).random(TABLE_SHAPE))
    modes = [{"avoidance": name} for name in ("q", "hybrid", "orca")] + [{"q_table": chance}]
    outcomes = [run_trials(plain, 160, 0, **options) for options in modes]
    q, hybrid, orca, _ = (np.isfinite(one.delays).mean() for one in outcomes)
    assert min(q, hybrid) > 0.95 > orca + 0.03
    assert not any(one.searches for one in outcomes[:2])
    assert np.median(outcomes[1].delays) < 0.6 * np.median(outcomes[3].delays)


def test_a_crowd_gathers_round_a_shared_goal(flat):
    frames = walk(start(flat, formation(10, 10, 2, WEST), MIDDLE), 200)
    assert sorted(frames.arrived) == list(range(100))
    assert np.linalg.norm(frames.positions[-1, :, :2] - MIDDLE, axis=1).max() < 10
    assert closest_approach(frames.positions) > 0.599


def test_agents_spawned_on_one_spot_part(flat):
    frames = walk(start(flat, [WEST] * 20, formation(4, 5, 3, MIDDLE)), 120)
    assert len(frames.arrived) == 20
    assert closest_approach(frames.positions[100:]) > 0.599


def test_idle_agents_are_walked_round_and_never_moved(flat):
    world, standing = World(flat), formation(3, 3, 1, MIDDLE)
    world.spawn(standing)
    world.set_goals(world.spawn(WEST), EAST)
    frames = walk(world, 120)
    assert frames.arrived == [9]
    assert (frames.positions[:, :9, :2] == standing).all()
    assert closest_approach(frames.positions) > 0.599


@pytest.mark.parametrize("drift", [0, 0.01])
def test_a_goal_that_is_sent_again_and_again_is_reached(flat, drift):
    world = start(flat, MIDDLE - (20, -1), MIDDLE + (20, 0), [Box(MIDDLE, (20, 20))])
    for second in range(60):
        world.set_goals(0, MIDDLE + (20, drift * second))
        if len(world.step(1).arrived):
            break
    assert second < 45
    assert world.searches <= (3 if drift else 1)


def test_the_way_out_from_under_an_obstacle_leads_through_no_other(flat):
    obstacles = [Box(MIDDLE + (0, 1), (3000, 1)), Circle(MIDDLE - (0, 0.3), 2.5)]
    frames = walk(start(flat, MIDDLE, MIDDLE + (20, 0), obstacles), 60)
    assert frames.arrived == [0]
    assert frames.positions[..., 1].max() < MIDDLE[1] + 0.5


def test_an_agent_with_no_way_out_is_blocked(flat):
    frames = walk(start(flat, MIDDLE, EAST, [*OBSTACLES["closed room"], Circle(MIDDLE, 20)]), 60)
    assert frames.states[-1] == AgentState.BLOCKED


def test_nobody_arrives_by_touching_others_through_a_wall(flat):
    pen = [
        *(Box(MIDDLE + (x, 0), (0.1, 4.1)) for x in (-2, 2)),
        *(Box(MIDDLE + (0, y), (4.1, 0.1)) for y in (-2, 2)),
    ]
    starts = np.vstack([formation(4, 4, 1, MIDDLE), formation(3, 3, 1, MIDDLE - (8, 0))])
    assert sorted(walk(start(flat, starts, MIDDLE, pen), 400).arrived) == list(range(16))


def test_bodies_stay_apart_while_they_slide_along_holes(make_map):
    heights = np.zeros((41, 41))
    heights[:20, 20] = heights[21:, 20] = np.nan
    starts, goals = formation(6, 6, 1, (12, 20)), formation(6, 6, 2, (32, 20))
    frames = walk(start(make_map(heights, size=1.0), starts, goals), 300)
    assert len(frames.arrived) == 36
    assert closest_approach(frames.positions) > 0.599


def test_late_comers_thread_their_way_between_those_who_have_arrived(flat):
    scenes = MIDDLE + np.random.default_rng(1).uniform(-15, 15, (5, 225, 2))
    walks = [walk(start(flat, formation(15, 15, 2, WEST), goals), 300) for goals in scenes]
    # Those who rest can wall in a goal or a walker, so not quite all arrive.
    assert np.mean([len(frames.arrived) for frames in walks]) > 0.98 * 225


def test_an_agent_backs_out_of_a_gap_that_is_too_narrow(flat):
    world = World(flat)
    world.spawn([MIDDLE + (0, 0.55), MIDDLE - (0, 0.55)])
    world.set_goals(world.spawn(MIDDLE - (0.3, 0)), MIDDLE + (10, 0))
    assert walk(world, 30).arrived == [2]
