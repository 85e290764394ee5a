"""The terms of `set_goals`: `partial`, `within`, `via` and `loop`."""

import cmath
import io

import numpy as np
import pytest
import shapely

import navcore
from navcore import AgentState, Box, Cause, Circle, InputError, Reason, World

MIDDLE = 60 + 60j


@pytest.fixture(params=[1.0, 12.0])
def plain(request):
    side = round(120 / request.param) + 1
    return navcore.Map.from_heights(np.zeros((side, side)), request.param)


def xy(*points):
    return np.array(points, complex).view(float).reshape(-1, 2)


def run(world, seconds, dt=0.1):
    return [world.step(dt) for _ in range(round(seconds / dt))]


def track(frames, row=0):
    return np.array([complex(*frame.positions[row, :2]) for frame in frames])


def arrivals(frames):
    return [one for frame in frames for one in frame.arrived.tolist()]


@pytest.mark.parametrize("angle", [0.0, 0.5, 2.0, 4.1])
@pytest.mark.parametrize("is_obstacle", [False, True])
def test_one_sent_onto_a_building_stops_at_the_wall_on_its_side(plain, angle, is_obstacle):
    house, world = Box((60, 60), (10, 10), angle=angle), World(plain)
    number = world.add_obstacle(house) if is_obstacle else plain.block(house)
    ids = world.spawn(xy(MIDDLE + cmath.rect(30, angle)), speed=4)
    world.set_goals(ids, (60, 60), partial=True)
    frames = run(world, 9)
    local = (track(frames)[-1] - MIDDLE) * cmath.rect(1, -angle)
    assert 5.29 < local.real < 6
    assert abs(local.imag) < 0.5
    assert arrivals(frames) == [0]
    why = Reason(Cause.OBSTACLE, number) if is_obstacle else Reason(Cause.GOAL_BLOCKED)
    assert world.reasons(ids) == [why]


def test_a_crowd_sent_across_a_lake_or_into_it_goes_as_near_as_it_can():
    heights = np.zeros((61, 61))
    heights[:, 28:33] = np.nan
    world = World(navcore.Map.from_heights(heights, 2.0))
    ids = world.spawn([(10, 20 + 4 * k) for k in range(9)], speed=4)
    world.set_goals(ids, [(100, 30), (58, 80), (64, 60)] * 3, partial=True)
    frames = run(world, 30)
    assert sorted(arrivals(frames)) == ids.tolist()
    nearest = np.array([(55, 30), (55, 80), (55, 60)] * 3)
    assert np.linalg.norm(frames[-1].positions[:, :2] - nearest, axis=1).max() < 2.5
    causes = [Cause.NO_ROUTE, Cause.GOAL_BLOCKED, Cause.GOAL_BLOCKED] * 3
    assert [one.cause for one in world.reasons(ids)] == causes


def test_partial_follows_a_gate_that_shuts_and_opens(plain):
    world, wall = World(plain), Box((60, 60), (1, 200))
    ids = world.spawn((10, 60), speed=4)
    world.set_goals(ids, (100, 60), partial=True)
    run(world, 2)
    plain.block(wall)
    for _ in range(20):  # as an engine's node may
        world.set_goals(ids, (100, 60), partial=True)
        assert world.step(0.1).states[0] == AgentState.MOVING
    assert world.searches == 2
    assert world.routes(ids)[0][-1, 0] == pytest.approx(59.2, abs=0.1)
    plain.unblock(wall)
    assert abs(track(run(world, 25))[-1] - (100 + 60j)) <= 0.5
    assert world.reasons(ids) == [None]


@pytest.mark.parametrize("radius", [0.3, 0.6])
def test_nobody_is_led_down_a_cliff_in_a_cell_that_a_block_cuts(radius):
    heights = np.zeros((31, 31))
    heights[6:10, 6:10] = 40
    mesa = navcore.Map.from_heights(heights, 4.0)
    mesa.block(Box((36.2, 85), (4.2, 5.9), angle=2.94))
    world = World(mesa)
    world.set_goals(world.spawn((30, 92), radius=radius, speed=4), (38.8, 55.5), partial=True)
    end = run(world, 10)[-1]
    assert (end.states[0], end.positions[0, 2]) == (AgentState.ARRIVED, pytest.approx(40, abs=0.3))
    assert end.positions[0, 1] < 85.5
    assert mesa.route((30, 92), (33.2, 82.3)).points[:, 2].min() > 39.7


@pytest.mark.parametrize("outside", [0.02, 0.2, 0.5])
def test_a_goal_with_no_room_beside_an_obstacle_is_approached(plain, outside):
    world = World(plain)
    world.add_obstacle(Box((60, 60), (8, 8)))
    world.set_goals(world.spawn((30, 60), radius=0.6, speed=4), (56 - outside, 60), partial=True)
    frames = run(world, 10)
    assert arrivals(frames) == [0]
    assert 54.8 < track(frames)[-1].real < 55.41


def test_within_does_not_reach_open_ground_through_a_wall(plain):
    plain.block(Box((60, 60), (1, 200)))
    world = World(plain)
    for row, partial in enumerate([False, True]):
        world.set_goals(world.spawn((40, 50 + 9 * row), speed=4), (63, 55), 6, partial)
    assert run(world, 9)[-1].states.tolist() == [AgentState.BLOCKED, AgentState.ARRIVED]
    assert world.reasons([0, 1]) == [Reason(Cause.NO_ROUTE)] * 2


def test_snap_moves_waypoints_and_a_hopeless_patrol_seldom_searches(plain):
    plain.block(Box((60, 60), (30, 30)))
    world = World(plain)
    world.set_goals(world.spawn((20, 60), speed=4), (20, 90), via=(59, 60), snap=20)
    assert arrivals(run(world, 20)) == [0]
    plain.block(Box((85, 60), (1, 200)))
    world.set_goals(0, (110, 100), partial=True, via=(100, 100), loop=True)
    run(world, 20)
    before = world.searches
    assert not arrivals(run(world, 30))
    assert world.searches - before < 30


def test_partial_on_a_level(house_path):
    house = navcore.load(house_path)
    world, nodes = World(house), house.nodes
    start, goal = nodes[nodes[:, 2].argmin()], nodes[nodes[:, 2].argmax()]
    house.block(Box((*goal[:2], goal[2] + 0.5), (1.5, 1.5, 1)))
    world.set_goals(ids := world.spawn(start), goal, partial=True)
    end = run(world, 60)[-1]
    best = house.route(start, goal, partial=True).points[-1]
    assert end.states[0] == AgentState.ARRIVED
    assert np.linalg.norm(end.positions[0] - goal) < np.linalg.norm(best - goal) + 1
    assert world.reasons(ids)[0] is not None


def test_each_order_has_its_own_stopping_distance(plain):
    world, goals = World(plain), xy(90 + 20j, 90 + 50j, 90 + 80j)
    ids = world.spawn(goals - (40, 0), speed=4)
    world.set_goals(ids, goals, within=[0.05, 3, 20])
    left = 90 - run(world, 12)[-1].positions[:, 0]
    assert (left <= [0.05, 3, 20]).all()
    assert (left >= [0, 2.8, 19.5]).all()
    assert world.reasons(ids) == [None] * 3
    world.set_goals(ids, goals - (60, 0))
    np.testing.assert_allclose(run(world, 18)[-1].positions[:, 0], 30.45, atol=0.06)


def test_within_reaches_a_building_only_from_near_enough(plain):
    plain.block(Circle((60, 60), 5))
    world = World(plain)
    ids = world.spawn([(20, 60), (100, 60)], speed=4)
    world.set_goals(ids, (60, 60), within=[9, 3])
    end = run(world, 10)[-1]
    assert end.states.tolist() == [AgentState.ARRIVED, AgentState.BLOCKED]
    assert 8.5 < 60 - end.positions[0, 0] <= 9
    assert world.reasons(ids) == [None, Reason(Cause.GOAL_BLOCKED)]


@pytest.mark.parametrize(("speed", "dt"), [(1.4, 0.02), (1.4, 0.1), (7.0, 0.1), (4.0, 0.125)])
def test_waypoints_are_passed_in_order_without_a_stop(plain, speed, dt):
    plain.block(Box((45, 35), (3, 6), angle=0.3))
    via, goal, world = [40 + 20j, 50 + 50j, 30 + 60j], 20 + 45j, World(plain)
    ids = world.spawn((20, 20), speed=speed)
    world.set_goals(ids, xy(goal), via=xy(*via))
    world.step(0)
    assert world.remaining(ids)[0] == pytest.approx(20 + np.abs(np.diff([*via, goal])).sum())
    frames = run(world, 100 / speed + 1, dt)
    misses = np.abs(track(frames)[:, None] - via)
    assert (misses.min(axis=0) < 0.6 + speed * dt).all()
    assert (np.diff(misses.argmin(axis=0)) > 0).all()
    assert arrivals(frames) == [0]
    under_way = frames[round(1 / dt) : misses[:, -1].argmin() + round(1 / dt)]
    assert min(np.linalg.norm(frame.velocities[0]) for frame in under_way) > 0.5 * speed
    assert {frame.states[0] for frame in under_way} == {AgentState.MOVING}
    assert abs(track(frames)[-1] - goal) <= 0.5


def test_one_long_step_goes_as_far_as_many_short_ones(plain):
    ends = []
    for dt in 0.125, 40:
        world = World(plain)
        world.set_goals(world.spawn((20, 20), speed=2), (20, 50), via=[(40, 20), (40, 50)])
        ends.append(track(run(world, 40, dt))[-1])
    assert np.abs(np.subtract(ends, 20 + 50j)).max() <= 0.5


@pytest.mark.parametrize("together", [False, True])
def test_a_crowd_patrols_until_it_is_stopped(plain, together):
    corners, world = np.array([30 + 30j, 60 + 30j, 60 + 60j, 30 + 60j]), World(plain)
    ids = world.spawn([(20 + k % 5, 20 + k // 5) for k in range(20)], speed=4)
    world.spawn(xy(corners[1]), priority=1)  # It holds a corner.
    world.set_goals(ids, xy(corners[-1]), via=xy(*corners[:-1]), loop=True, together=together)
    frames = run(world, 100)
    assert not arrivals(frames)
    for row in range(20):
        turns = np.unwrap(np.angle(track(frames, row) - corners.mean()))
        assert turns[-1] - turns[0] > (2.2 if together else 2.5) * 2 * np.pi
        assert not shapely.contains_xy(shapely.box(36, 36, 54, 54), xy(*track(frames, row))).any()
    world.stop(ids)
    assert (run(world, 3)[-1].states == AgentState.IDLE).all()


def test_a_waypoint_out_of_reach_blocks_all_but_the_partial(plain):
    plain.block(Box((60, 60), (30, 30)))
    world = World(plain)
    for row, partial in enumerate([False, True]):
        ids = world.spawn((20, 55 + 5 * row), speed=4)
        world.set_goals(ids, (20, 90), via=(59, 60), partial=partial)
    frames = run(world, 20)
    assert frames[-1].states.tolist() == [AgentState.BLOCKED, AgentState.ARRIVED]
    assert track(frames, 1).real.max() > 43.5
    assert world.reasons([0, 1]) == [Reason(Cause.GOAL_BLOCKED), None]


def test_orders_are_saved_and_old_waypoints_are_dropped(plain):
    plain.block(Circle((60, 60), 5))
    world, random = World(plain), np.random.default_rng(0)
    ids = world.spawn(random.uniform(5, 40, (12, 2)), speed=4)
    for number in np.tile(ids, 30):
        via = random.uniform(30, 80, (4, 2))
        world.set_goals(number, (60, 60), 1 + number % 3, True, via, loop=number % 2 == 1)
    run(world, 10)
    assert len(world._crowd.waypoints.points) == 4 * len(ids)
    world.save(file := io.BytesIO())
    twin = World.load(io.BytesIO(file.getvalue()), plain.copy())
    for ours, theirs in zip(run(world, 40), run(twin, 40), strict=True):
        np.testing.assert_array_equal(ours.positions, theirs.positions)
    assert (ours.states[::2] == AgentState.ARRIVED).all()


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"within": 0}, "within"),
        ({"within": [1, 2, 3]}, "within"),
        ({"via": [(5, 5), (-500, 5)]}, "waypoint 1"),
        ({"via": [(np.nan, 5)]}, "via"),
        ({"via": (-500, 5), "partial": True}, "off the map"),
        ({"partial": [True, False]}, "True or False"),
        ({"loop": True}, "loop needs"),
    ],
)
def test_bad_terms_change_nothing(plain, terms, message):
    world = World(plain)
    ids = world.spawn([(20, 20), (30, 20)])
    before = world._crowd.agents.tobytes()
    with pytest.raises(InputError, match=message):
        world.set_goals(ids, (50, 50), **terms)
    assert world._crowd.agents.tobytes() == before
