"""What a game tells its agents: traits, corrections, pursuit and groups."""

import numpy as np
import pytest

from navcore import AgentState, Box, InputError, World
from tests.runtime.walks import closest_approach, start, walk
from tests.terrain import formation, is_on_ground

MIDDLE = np.array([500.0, 500.0])
WEST, EAST = MIDDLE - (20, 0), MIDDLE + (20, 0)


def gaps(frames, first=0, second=1):
    return np.linalg.norm(frames.positions[:, first] - frames.positions[:, second], axis=1) - 0.6


def test_an_agent_keeps_to_its_acceleration(flat):
    world = World(flat)
    world.set_goals(world.spawn(WEST, speed=3, acceleration=0.5), EAST)
    frames = walk(world, 60)
    speeds = frames.velocities[:, 0, 0]
    assert speeds[[19, 39, 79]] == pytest.approx([1, 2, 3])
    assert np.abs(np.diff(speeds[:-1])).max() < 0.05 + 1e-9
    assert speeds[-2] < 0.3


def test_traits_change_on_the_way(flat):
    world = start(flat, WEST, EAST)
    world.step(2)
    world.configure(0, speed=3)
    assert world.step(2).velocities[0, 0] == pytest.approx(3)
    world.configure(0, radius=1.5)
    world.spawn(MIDDLE)
    assert gaps(walk(world, 30)).min() + 0.6 > 1.799


@pytest.mark.parametrize("lord", [0, 1])
def test_the_lower_priority_makes_way(flat, lord):
    world = start(flat, [WEST, EAST], [EAST, WEST])
    world.configure(lord, priority=1)
    frames = walk(world, 60)
    swings = np.ptp(frames.positions[..., 1], axis=0)
    assert swings[lord] < 0.05 < 0.55 < swings[1 - lord]
    assert gaps(frames).min() > 0


def test_idle_agents_let_a_higher_priority_through(flat):
    world = World(flat)
    world.set_goals(world.spawn(WEST, priority=1), EAST)
    world.spawn(formation(4, 21, 0.9, MIDDLE))
    frames = walk(world, 90)
    assert frames.arrived == [0]
    assert np.ptp(frames.positions[:, 0, 1]) < 2
    assert closest_approach(frames.positions) > 0.599


@pytest.mark.parametrize(
    ("masks", "swerves"), [((1, 2), [0, 0]), ((2, 2), [1, 0]), ((3, 3), [1, 1])]
)
def test_agents_avoid_only_the_layers_of_their_masks(flat, masks, swerves):
    world = World(flat)
    world.set_goals(world.spawn([WEST, EAST], layers=[1, 2], mask=masks), [EAST, WEST])
    frames = walk(world, 60)
    assert (np.ptp(frames.positions[..., 1], axis=0) > 0.05).tolist() == swerves
    assert (gaps(frames).min() > -0.001) == any(swerves)


def test_a_slight_correction_keeps_the_route_and_a_teleport_plans_again(flat):
    world = start(flat, WEST, EAST)
    for _ in range(20):
        world.place(0, world.step(0.1).positions + (0, 0.05, 0))
    assert world.searches == 1
    world.place(0, (100, 100))
    frame = world.step(0)
    assert (frame.positions.tolist(), frame.replanned.tolist()) == ([[100, 100, 100]], [0])
    assert walk(world, 500, 1).arrived == [0]


def test_a_driven_agent_keeps_its_velocity_until_it_gets_other_orders(flat):
    world = start(flat, WEST, EAST)
    world.drive(0, velocity=(0, 2))
    assert world.step(3).positions[0, :2] == pytest.approx(WEST + (0, 6))
    world.drive(0, to=(-500, 500))
    world.step(1)
    world.set_goals(0, (10, 500))
    frames = walk(world, 30)
    assert frames.arrived == [0]
    assert is_on_ground(flat, frames.positions).all()


def test_a_stopped_agent_stands_idle(flat):
    world = start(flat, WEST, EAST)
    before = world.step(3).positions
    world.stop(0)
    frame = world.step(5)
    assert frame.states == AgentState.IDLE
    assert (frame.positions == before).all()


def test_a_follower_catches_up_and_keeps_its_distance_smoothly(flat):
    world = start(flat, MIDDLE, MIDDLE + (60, 60), speed=1)
    world.follow(world.spawn(WEST, speed=2), 0, distance=2)
    frames = walk(world, 120)
    assert frames.arrived == [1, 0]
    assert gaps(frames)[300:] == pytest.approx(2, abs=0.5)
    assert np.linalg.norm(frames.velocities[300:800, 1], axis=1) == pytest.approx(1, abs=0.15)
    assert world.searches <= 2
    world.set_goals(0, MIDDLE)
    assert gaps(walk(world, 200))[-1] < 2.5


def test_a_follower_goes_round_what_lies_between(make_map):
    heights = np.zeros((41, 41))
    heights[8:, 20] = np.nan
    world = start(make_map(heights, size=2.0), (50, 5), (75, 20), speed=0.3)
    world.follow(world.spawn((30, 5), speed=2), 0)
    world.add_obstacle(Box((50, 40), (20, 1)))
    assert gaps(walk(world, 200))[-1] < 1.5


def test_a_pack_gathers_round_what_it_follows_and_is_idle_once_that_is_gone(flat):
    world = start(flat, MIDDLE, EAST, speed=0.7)
    world.follow(world.spawn(formation(4, 5, 1.5, WEST)), 0)
    frames = walk(world, 120)
    assert (frames.states[-1] == AgentState.ARRIVED).all()
    assert np.linalg.norm(frames.positions[-1, :, :2] - EAST, axis=1).max() < 6
    assert closest_approach(frames.positions) > 0.599
    world.remove(0)
    assert (world.step(0.1).states == AgentState.IDLE).all()


def test_a_fugitive_runs_only_while_the_threat_is_near(flat):
    world = World(flat)
    threat, fugitive = world.spawn([WEST, MIDDLE], speed=[1, 2])
    world.flee(fugitive, threat, distance=10)
    assert not world.step(5).velocities.any()
    world.follow(threat, fugitive)
    frames = walk(world, 100, stops=False)
    assert gaps(frames).min() > 9
    assert gaps(frames)[-1] < 13
    assert frames.positions[-1, 1, 0] > MIDDLE[0] + 60


def test_a_fugitive_runs_along_a_wall_and_is_blocked_in_a_corner(flat):
    world = World(flat)
    threat, fugitive = world.spawn([(6, 30), (2, 25)], speed=[1, 2])
    world.flee(fugitive, threat, distance=100)
    frames = walk(world, 60)
    assert frames.blocked == [fugitive]
    assert frames.positions[-1, 1, :2].max() < 0
    assert is_on_ground(flat, frames.positions).all()


def test_a_group_keeps_together_and_spreads_round_its_goal(flat):
    def spread_of(together):
        world, speeds = World(flat), np.random.default_rng(0).uniform(1, 2.5, 30)
        ids = world.spawn(formation(5, 6, 1.5, (300, 500)), speed=speeds)
        world.set_goals(ids, MIDDLE, together=together)
        world.add_obstacle(Box((400, 500), (4, 30)))
        frames = walk(world, 400, 0.5)
        assert sorted(frames.arrived) == list(range(30))
        return np.ptp(frames.positions[..., 0], axis=1).max(), frames.positions[-1:, :, :2]

    (ours, ends), (loose, _) = spread_of(True), spread_of(False)
    assert ours < 20 < 80 < loose
    assert np.linalg.norm(ends.mean(axis=1) - MIDDLE) < 1
    assert np.linalg.norm(ends - MIDDLE, axis=2).max() < 4.5


def test_a_group_takes_one_side_of_a_lake_and_no_place_in_it(make_map):
    heights = np.zeros((41, 41))
    heights[10:31, 15:26] = np.nan
    world = World(terrain := make_map(heights, size=2.0))
    world.set_goals(world.spawn(formation(3, 6, 1.5, (10, 40))), (52, 40), together=True)
    frames = walk(world, 200)
    assert len(frames.arrived) == 18
    sides = np.abs(frames.positions[..., 1] - 40).argmax(axis=0)
    assert len(set(frames.positions[sides, range(18), 1] > 40)) == 1
    assert is_on_ground(terrain, frames.positions).all()


def test_entering_a_link_is_an_event(field):
    link = field.add_link((100, 100), (900, 900), cost=5)
    world = start(field, (90, 100), (910, 900))
    entered = np.vstack([world.step(1).entered for _ in range(30)])
    assert entered.tolist() == [[0, link]]


def test_a_tick_passes_over_idle_agents_who_are_out_of_sight(flat):
    world = World(flat)
    world.spawn(formation(100, 50, 9, MIDDLE))
    starts = formation(10, 5, 2, MIDDLE + 1)
    world.set_goals(world.spawn(starts), starts + 100)
    world.step(1)
    grid = world._crowd._snapshot.grid[0]
    assert grid.awake == 50
    assert grid.count < 100


POCKET = [Box(MIDDLE + (5, 0), (1, 20)), *(Box(MIDDLE + (0, y), (10, 1)) for y in (-10, 10))]


@pytest.mark.parametrize("order", ["follow", "set_goals"])
def test_a_restless_goal_behind_a_pocket_is_reached(flat, order):
    world = start(flat, WEST, EAST, POCKET)
    target, arrived = world.spawn(EAST, layers=0), []
    for step in range(600):
        spot = EAST - (8, 0) + (np.cos(step / 10), np.sin(step / 10))
        world.drive(target, to=spot)
        world.follow(0, target) if order == "follow" else world.set_goals(0, spot)
        arrived += world.step(0.1).arrived.tolist()
    assert 0 in arrived


def test_a_follower_of_what_is_penned_in_says_so_once(flat):
    world = start(flat, WEST, EAST, [*POCKET, Box(MIDDLE - (5, 0), (1, 20))])
    target, blocked = world.spawn(MIDDLE), []
    world.follow(0, target)
    for second in range(400):
        world.drive(target, to=MIDDLE + 2 * np.array([np.cos(second / 2), np.sin(second / 2)]))
        blocked += (frame := world.step(1)).blocked.tolist()
    assert (blocked, frame.states[0]) == ([0], AgentState.BLOCKED)


def test_a_follower_that_is_cut_off_says_so_once(field):
    field.block(Box(MIDDLE, (10, 2000)))
    world = start(field, EAST, EAST + (100, 0))
    world.follow(world.spawn(WEST), 0)
    assert walk(world, 100, 1).blocked == [1]


def test_a_herd_gets_clear_and_each_arrives_once(flat):
    world = World(flat)
    herd, threat = world.spawn(formation(8, 8, 1, MIDDLE)), world.spawn(MIDDLE - (6, 0))
    world.flee(herd, threat)
    frames = walk(world, 90)
    assert sorted(frames.arrived) == herd.tolist()
    assert np.linalg.norm(frames.positions[-1, :-1] - frames.positions[-1, -1], axis=1).min() > 20


def test_a_fugitive_that_is_hemmed_in_stands_blocked(flat):
    world, angles = World(flat), np.arange(16) * np.pi / 8
    world.flee(*world.spawn([MIDDLE, MIDDLE - (6, 0)]))
    world.spawn(MIDDLE + 1.7 * np.column_stack([np.cos(angles), np.sin(angles)]), priority=1)
    frames = walk(world, 120, 1, stops=False)
    assert frames.blocked == [0]
    assert not frames.velocities[-60:].any()


def test_a_sluggish_agent_turns_in_time(flat):
    world = World(flat)
    world.set_goals(world.spawn((300, 500), speed=8, acceleration=2), (700, 500))
    world.add_obstacle(Box(MIDDLE, (6, 12)))
    frames = walk(world, 100)
    assert frames.arrived == [0]
    assert np.linalg.norm(np.diff(frames.velocities[:-1], axis=0), axis=2).max() < 0.21


def test_one_who_grows_beside_a_wall_steps_out_of_it(flat):
    world = World(flat)
    world.add_obstacle(Box(MIDDLE, (2, 20)))
    world.spawn(MIDDLE + (1.4, 0))
    world.step(1)
    world.configure(0, radius=1, mask=~2)
    assert world.step(3).positions[0, 0] > MIDDLE[0] + 1.999


def test_what_is_left_of_a_route(field):
    field.add_link((100, 100), (900, 900), cost=5)
    world = start(field, [(70, 100), (10, 10)], [(940, 900), (10, 10)])
    assert (world.remaining([0, 1]).tolist(), len(world.routes(0)[0])) == ([np.inf] * 2, 0)
    for seconds in 0, 10, 13, 10:
        here, (route,) = world.step(seconds).positions[0], world.routes(0)
        assert route[[0, -1], :2].tolist() == [here[:2].tolist(), [940, 900]]
        length = np.linalg.norm(np.diff(route, axis=0), axis=1).sum()
        assert world.remaining(0) == pytest.approx(length, abs=0.2)
    assert world.remaining(1) == 0


def test_a_batch_that_raises_is_undone(hilly):
    def begun():
        starts = formation(6, 6, 2, (100, 100))
        world = start(hilly, starts, 700 - starts, [Box((110, 110), (2, 5))], search_budget=3000)
        world.step(0.1)
        return world

    def misbehave():
        with world.batch():
            world.follow(world.spawn(formation(9, 9, 1, (90, 90)), radius=6), 3)
            world.remove([0, 5])
            world.set_goals([7, 30, 31], (50, 50), together=True)
            world.drive(8, velocity=(1, 1))
            world.move_obstacles(world.add_obstacle(Box((99, 99), (3, 3))), velocity=(1, 0))
            world.remove_obstacle(0)
            world.stop(5)

    world, twin = begun(), begun()
    with pytest.raises(InputError, match="no agent 5"):
        misbehave()
    assert world.spawn((0, 0)) == twin.spawn((0, 0))
    assert walk(world, 30).positions.tobytes() == walk(twin, 30).positions.tobytes()
