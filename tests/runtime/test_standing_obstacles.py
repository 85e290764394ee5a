"""Routes go round the obstacles that stand, and leave the rest to local avoidance."""

import io
import time

import numpy as np
import pytest

from navcore import AgentState, Box, Circle, InputError, Map, World
from tests.oracles.shapes import signed_distance
from tests.runtime.walks import start, walk
from tests.terrain import densely, formation

MIDDLE = np.array([64.0, 64.0])
WEST, EAST = MIDDLE - (40, 0), MIDDLE + (40, 0)
WALL = Box(MIDDLE, (1, 30))


@pytest.fixture(scope="module")
def plain():
    return Map.from_heights(np.zeros((128, 128)), 1.0)


def room(world, agent, *shapes):
    """The least distance from what is left of an agent's route to any of the shapes."""
    line = densely(world.routes(agent)[0])
    return min(signed_distance(shape, line).min() for shape in shapes)


def maze(seed, width):
    """The walls of 8 by 8 rooms about the middle, at some angle; and two opposite rooms."""
    random, doors, trail, seen = np.random.default_rng(seed), set(), [0j], {0j}
    rooms = {complex(x, y) for x in range(8) for y in range(8)}
    while trail:
        if ways := [trail[-1] + 1j**k for k in range(4) if trail[-1] + 1j**k in rooms - seen]:
            trail.append(ways[random.integers(len(ways))])
            seen.add(trail[-1])
            doors.add((trail[-1] + trail[-2]) / 2)
        else:
            trail.pop()
    angle = random.uniform(0, np.pi) * (seed > 0)

    def placed(spot):
        spot = (spot - 3.5 - 3.5j) * width * np.exp(1j * angle)
        return MIDDLE + (spot.real, spot.imag)

    sides = {one + 1j**k / 2 for one in rooms for k in range(4)} - doors
    walls = [
        Box(placed(side), (width + 0.4, 0.4), angle + np.pi / 2 * (side.real % 1 > 0))
        for side in sorted(sides, key=lambda side: (side.real, side.imag))
    ]
    return walls, placed(0j), placed(7 + 7j)


@pytest.mark.parametrize(
    ("seed", "radius", "speed", "options"),
    [
        (0, 0.3, 4, {}),
        (1, 0.15, 2, {"replan": False}),
        (2, 0.7, 6, {"avoidance": "orca"}),
        (3, 0.3, 3, {"avoidance": "none"}),
        (4, 0.4, 8, {"avoidance": "q"}),
    ],
)
def test_a_maze_of_obstacles_is_walked_as_one_of_blocks_is(plain, seed, radius, speed, options):
    (walls, first, last), walled = maze(seed, 4 + 4 * radius), plain.copy()
    for wall in walls:
        walled.block(wall)
    starts, body = formation(3, 3, 2.5 * radius, first), {"radius": radius, "speed": speed}
    by_blocks = walk(start(walled, starts, last, **body, **options), 600)
    world = start(plain, starts, last, walls, **body, **options)
    world.step(0)
    assert room(world, 0, *walls) > 0.96 * radius
    frames = walk(world, 1.1 * by_blocks.seconds + 2)
    assert sorted(frames.arrived) == list(range(9))
    assert min(signed_distance(wall, frames.positions).min() for wall in walls) > 0.998 * radius


def test_a_follower_goes_round_what_stands_between_it_and_its_target(plain):
    (walls, first, last), world = maze(5, 3), World(plain)
    for wall in walls:
        world.add_obstacle(wall)
    follower, leader = world.spawn([first, last], speed=4)
    world.follow(follower, leader)
    world.step(0.1), world.step(0)
    assert room(world, follower, *walls) > 0.28
    assert walk(world, 1.15 * world.remaining(follower)[0] / 4).arrived == [follower]


def test_each_plans_round_the_layers_of_its_mask(plain):
    world, walls = World(plain), [Box(MIDDLE + (x, 0), (1, 20)) for x in (-20, 0, 20)]
    for bit, wall in enumerate(walls):
        world.add_obstacle(wall, layers=2 << bit)
    masks = [1, 2, 5, 9, 10]
    world.set_goals(world.spawn([WEST] * 5, mask=masks), EAST)
    world.step(0)
    for agent, mask in enumerate(masks):
        own = [wall for bit, wall in enumerate(walls) if mask & 2 << bit]
        blocked = plain.copy()
        for wall in own:
            blocked.block(wall)
        best = blocked.route(WEST, EAST, radius=0.3).length
        assert world.remaining(agent)[0] == pytest.approx(best, 0.005)


def test_small_obstacles_count_only_where_a_body_cannot_pass_between_them(plain):
    for spacing, counts in (0.9, True), (1.5, False):
        posts = [Circle(spot, 0.2) for spot in formation(1, 21, spacing, MIDDLE)]
        world = start(plain, WEST, EAST, posts)
        world.step(0)
        assert (room(world, 0, *posts) > 0.28) == counts
        assert walk(world, 90).arrived == [0]


def test_a_small_obstacle_in_a_doorway_counts(plain):
    walled, crate = plain.copy(), Box(MIDDLE, (0.6, 0.6))
    for y in -10.7, 10.7:
        walled.block(Box(MIDDLE + (0, y), (0.5, 20)))
    world = start(walled, WEST, EAST, [crate])
    world.step(0)
    assert room(world, 0, crate) > 15


@pytest.mark.parametrize("replan", [True, False])
def test_only_those_whom_a_new_obstacle_stops_plan_again(plain, replan):
    starts = np.array([WEST, WEST + (0, 25), MIDDLE + (1, 5)])
    world = start(plain, starts, starts + (55, 0), replan=replan)
    world.step(1)
    world.add_obstacle(WALL)
    assert not walk(world, 1.5).replanned
    assert walk(world, 1.5).replanned == [0] * replan
    assert (room(world, 0, WALL) > 0.28) == replan


def test_those_who_gain_by_a_removal_plan_again(plain):
    starts = np.array([WEST, WEST + (0, 40)])
    world = start(plain, starts, starts + (80, 0), [WALL])
    world.step(1)
    world.remove_obstacle(0)
    assert walk(world, 3).replanned == [0]
    assert world.remaining(0)[0] < 76


def test_an_obstacle_counts_again_once_it_has_stood_for_a_while(plain):
    world, there = World(plain), Box(MIDDLE + (5, 0), WALL.size)
    wall, agent = world.add_obstacle(WALL), world.spawn(WEST)
    for seconds, counts in (1, False), (2, True):
        for _ in range(10 * seconds):  # as an engine does, whether it has moved or not
            world.move_obstacles(wall, to=there.centre, angle=0)
            world.step(0.1)
        world.set_goals(agent, EAST)
        world.step(0)
        assert (room(world, agent, there) > 0.28) == counts
        world.stop(agent)


def test_a_goal_under_an_obstacle_is_approached_by_the_way_round_the_others(plain):
    walls, first, last = maze(6, 5)
    world = start(plain, first, last, [*walls, Circle(last, 1.5)], speed=4)
    frames = walk(world, 200)
    assert frames.blocked == [0]
    assert np.linalg.norm(frames.positions[-1, 0, :2] - last) < 2
    world.remove_obstacle(len(walls))
    assert walk(world, 10, stops=False).arrived == [0]


def test_those_who_are_cut_off_take_a_gate_that_opens_far_away(plain):
    fence = [Box(MIDDLE + (0, y), (1, length)) for y, length in ((0, 80), (-99, 120), (99, 120))]
    world = start(plain, WEST, EAST, fence, speed=4, avoidance="none")
    frames = walk(world, 200)
    assert frames.blocked == [0]
    assert signed_distance(fence[0], frames.positions[-1]) < 1
    world.remove_obstacle(1)
    assert walk(world, 50, stops=False).arrived == [0]


def churn(world, random, standing):
    """Add, move and remove obstacles, send agents elsewhere, and step."""
    spot = random.uniform(20, 108, 2)
    standing.append(world.add_obstacle(Box(spot, random.uniform(0.3, 9, 2), random.uniform(0, 3))))
    if random.random() < 0.3:
        world.move_obstacles(standing[random.integers(len(standing))], to=spot + 9)
    if random.random() < 0.6:
        world.remove_obstacle(standing.pop(random.integers(len(standing))))
    world.set_goals(random.integers(40), random.uniform(5, 120, 2))
    return world.step(0.25).positions


def test_neither_threads_nor_a_save_nor_an_undone_batch_changes_the_future(plain):
    random, world, standing = np.random.default_rng(0), World(plain, threads=1), []
    world.set_goals(world.spawn(formation(2, 20, 4, WEST), speed=4), EAST)
    for _ in range(60):
        churn(world, random, standing)
    world.save(file := io.BytesIO())
    restored = World.load(io.BytesIO(file.getvalue()), plain.copy(), threads=3)
    with pytest.raises(InputError), world.batch():  # noqa: PT012
        world.move_obstacles(standing[:9], velocity=(1, 0))
        for obstacle in [*standing[5:], world.add_obstacle(WALL), standing[-1]]:
            world.remove_obstacle(obstacle)
    futures = []
    for one in world, restored:
        random, own = np.random.default_rng(1), list(standing)
        futures.append([churn(one, random, own) for _ in range(60)])
    np.testing.assert_array_equal(*futures)


def test_adding_and_removing_take_no_longer_among_many(flat):
    def seconds(count):
        world, spots = World(flat, threads=1), np.random.default_rng(0).uniform(0, 999, (count, 2))
        ids = [world.add_obstacle(Circle(spot, 2)) for spot in spots]
        world.step(0.1)
        began = time.process_time()
        for obstacle, spot in zip(ids[:200], spots, strict=False):
            with world.batch():
                world.remove_obstacle(obstacle)
                world.add_obstacle(Circle(spot[::-1], 2))
            world.step(0.1)
        return time.process_time() - began

    assert seconds(10_000) < 2 * min(seconds(200), seconds(200))


def test_an_agent_that_waits_for_an_obstacle_to_go_says_so_once(plain):
    world = start(plain, MIDDLE - (5, 0), EAST, [Box(MIDDLE, (1, 300))])
    assert walk(world, 60).blocked == [0]
    other = world.add_obstacle(Box(MIDDLE + (20, 0), (1, 9)))
    assert not walk(world, 5, stops=False).blocked
    world.remove_obstacle(other)
    assert (walk(world, 9, stops=False).states == AgentState.BLOCKED).all()
