"""Nobody gets stuck: in random scenes, in passages for one, or among those who rest."""

import io

import numpy as np
import pytest

from navcore import AgentState, Box, Cause, Map, Reason, World
from tests import village
from tests.random_scenes import KINDS, random_scene
from tests.real_crowds import Floor
from tests.runtime.walks import closest_approach, walk
from tests.terrain import formation
from tests.trips import deepest_overlap, judge, play


def own_axes(floor, positions):
    return (positions[..., :2] - floor.at(0j)) @ (1, 1j) / floor.turn


def wall_with_doors(floor, width, *middles):
    """A wall along x = 0, right across the map."""
    jambs = [y + side * (width / 2 + 0.05) for y in middles for side in (-1, 1)]
    for start, end in np.reshape([-150, *jambs, 150], (-1, 2)):
        floor.wall(1j * start, 1j * end)


def send(floor, starts, goals, **parameters):
    ids = floor.world.spawn(floor.at(starts), **parameters)
    floor.world.set_goals(ids, floor.at(goals))
    return ids


def block_of(columns, rows, spacing, middle):
    return formation(columns, rows, spacing, (0, 0)) @ (1, 1j) + middle


HARD_SEEDS = 551, 560, 2182, 2757, 3222, 3433, 100_095, 100_306, 200_172, 200_591, 201_180
HARD_SEEDS += 200_613, 201_334, 201_418, 201_608, 400_217


@pytest.mark.parametrize("seed", [*range(3 * len(KINDS)), *HARD_SEEDS])
def test_every_trip_in_a_random_scene_ends_as_it_should(seed):
    scene = random_scene(seed)
    played = play(scene)
    trips = judge(scene, played)
    assert np.where(trips.are_possible, trips.have_stayed, trips.are_explained).all()
    assert deepest_overlap(scene, played) < 0.005


def test_passages_are_shared_in_the_same_way_on_any_threads():
    def run(threads):
        floor = Floor(0.4, "game")
        wall_with_doors(floor, 1.0, -12, -4, 4, 12)
        floor.world, starts = World(floor.map, threads=threads), block_of(14, 32, 0.9, 9)
        send(floor, np.append(starts, -starts), np.append(starts - 18, 18 - starts))
        return walk(floor.world, 8).positions

    assert np.array_equal(run(1), run(2))


@pytest.mark.parametrize(("angle", "length", "dt"), [(0, 3, 0.1), (0.2, 12, 0.5), (2.2, 30, 0.05)])
def test_two_groups_take_turns_in_a_passage_for_one(angle, length, dt):
    floor = Floor(angle, "game")
    for side in 1j, -1j:
        floor.wall(150 * side, 0.5 * side, length + 0.5 * side, length + 150 * side)
    west, east = block_of(1, 5, 1, -3), block_of(1, 5, 1, length + 3)
    send(floor, np.append(west, east), np.append(east + 2, west - 2))
    frames = walk(floor.world, 20 + 2 * length / 3.5, dt)
    assert sorted(frames.arrived) == list(range(10))
    assert closest_approach(frames.positions) > 0.599
    assert np.count_nonzero(np.diff(np.array(frames.arrived) < 5)) <= 2, "groups keep together"


def test_a_crowd_uses_a_second_door():
    floor, starts = Floor(0.6), block_of(10, 10, 0.9, -8)
    wall_with_doors(floor, 1.0, 0, 8)
    send(floor, starts, 1.5 * starts + 26)
    frames = walk(floor.world, 120)
    tracks = own_axes(floor, frames.positions)
    crossings = tracks[(tracks.real > 0).argmax(axis=0), np.arange(100)].imag
    assert len(frames.arrived) == 100
    assert 25 < (crossings > 4).sum() < 60


@pytest.mark.parametrize("angle", [0, 1.1])
def test_one_who_rests_in_a_door_makes_way_for_an_equal_and_goes_back(angle):
    floor = Floor(angle, "game")
    wall_with_doors(floor, 0.9, 0)
    floor.world.spawn(floor.at([0j]))
    send(floor, [-5 + 1j], [6 - 1j])
    frames = walk(floor.world, 20, stops=False)
    assert frames.arrived == [1]
    assert abs(own_axes(floor, frames.positions[-1, 0])) < 0.1
    assert frames.states[-1, 0] == AgentState.IDLE


@pytest.mark.parametrize("doors", [(0,), (0, 10)])
def test_a_higher_priority_holds_its_ground(doors):
    floor = Floor(0.3, "game")
    wall_with_doors(floor, 0.9, *doors)
    floor.world.spawn(floor.at([0j]), priority=1)
    walker = send(floor, [-5 + 1j], [6 - 1j])
    frames = walk(floor.world, 60)
    assert np.ptp(frames.positions[:, 0], axis=0).max() == 0
    assert (frames.arrived, frames.blocked) == (([1], []) if doors[1:] else ([], [1]))
    assert floor.world.reasons(walker) == [None if doors[1:] else Reason(Cause.CROWD)]


def test_the_one_in_the_middle_of_a_crowd_can_leave():
    floor = Floor()
    ids = send(floor, block_of(6, 6, 1, -20), 0j)
    middle = abs(own_axes(floor, walk(floor.world, 60).positions[-1])).argmin()
    floor.world.set_goals(ids[middle], floor.at(-20 + 0j))
    assert walk(floor.world, 60).arrived == [middle]


def test_all_reach_their_slots_in_a_tight_formation():
    floor = Floor(0.7, "game")
    slots = floor.random.permutation(block_of(9, 9, 1.0, 20))
    send(floor, block_of(9, 9, 1.0, -20), slots, radius=0.4)
    ends = own_axes(floor, walk(floor.world, 120, stops=False).positions[-1])
    assert abs(ends - slots).max() <= 0.51


@pytest.mark.parametrize(("angle", "door", "beyond"), [(0, 2, 3), (1, 1.3, 2)])
def test_a_crowd_whose_goal_is_just_past_a_door_all_goes_through(angle, door, beyond):
    floor = Floor(angle, "game")
    wall_with_doors(floor, door, 0)
    ids = send(floor, block_of(8, 8, 1, -12), complex(beyond))
    frames = walk(floor.world, 150)
    assert sorted(frames.arrived) == list(range(64))
    assert own_axes(floor, frames.positions[frames.states == AgentState.ARRIVED]).real.min() > -0.45
    assert set(floor.world.reasons(ids)) == {None, Reason(Cause.CROWD)}
    late = send(floor, [-20 + 0j], [20 + 0j])
    assert walk(floor.world, 90).arrived == late.tolist()


def test_nobody_arrives_through_a_thin_wall():
    floor = Floor(0.5, "game")
    floor.wall(-10j, 10j)
    floor.world = World(floor.map, arrival_distance=2)
    send(floor, [-0.5 + 0j], [0.5 + 0j])
    assert own_axes(floor, walk(floor.world, 30).positions[-1, 0]).real > 0


def test_each_cause_is_told_apart():
    terrain = Map.from_heights(np.zeros((60, 100)), 1.0, ["game"])
    terrain.block(Box((80, 30), (1, 70)))
    terrain.block(Box((20, 30), (12, 12)))
    world = World(terrain)
    world.add_obstacle(Box((5, 5), (1, 1)))
    gate = world.add_obstacle(Box((50, 30), (1, 70)))
    ids = world.spawn([(70, 10), (35, 30), (40, 50), (35, 10)])
    world.set_goals(ids, [(90, 10), (20, 30), (60, 50), (40, 10)])
    walk(world, 60)
    assert world.reasons(ids) == [
        *(Reason(Cause.NO_ROUTE), Reason(Cause.GOAL_BLOCKED), Reason(Cause.OBSTACLE, gate), None)
    ]


@pytest.mark.parametrize(("distance", "dt"), [(0.1, 0.1), (0.5, 1 / 60), (0.3, 0.5)])
def test_a_faster_follower_closes_to_its_distance(distance, dt):
    floor = Floor(0.9, "game")
    leader = send(floor, [-50 + 0j], [60 + 0j], speed=3)
    floor.world.follow(floor.world.spawn(floor.at([-60 + 2j]), speed=5), leader, distance)
    frames = walk(floor.world, 20, dt)
    gaps = np.linalg.norm(frames.positions[:, 0] - frames.positions[:, 1], axis=1) - 0.6
    assert frames.arrived == [1]
    assert 0 <= gaps.min() <= gaps[-1] <= distance


@pytest.mark.parametrize(("count", "radius"), [(6, 0.3), (15, 1.5)])
def test_all_followers_who_fit_come_in_reach(count, radius):
    floor = Floor(2.0, "game")
    target = floor.world.spawn(floor.at([0j]), radius=radius)
    floor.world.follow(floor.world.spawn(floor.at(block_of(count // 3, 3, 1, -15))), target, 0.3)
    ends = own_axes(floor, walk(floor.world, 40, stops=False).positions[-1])
    assert abs(ends[1:] - ends[0]).max() <= radius + 0.3 + 0.3 + 0.01


@pytest.mark.parametrize(("count", "distance", "speed"), [(6, 1, 4), (8, 1.5, 6)])
@pytest.mark.parametrize(("angle", "dt"), [(1.3, 0.1), (2.9, 0.5)])
def test_followers_fill_two_rings_round_a_target_that_moves(count, distance, speed, angle, dt):
    floor = Floor(angle, "game")
    leader = send(floor, [0j], [90 + 0j], speed=3)
    followers = floor.world.spawn(floor.at(block_of(1, count, 0.66, -12)), speed=speed)
    floor.world.follow(followers, leader, distance)
    ends = own_axes(floor, walk(floor.world, 25, dt, stops=False).positions[-1])
    assert abs(ends[1:] - ends[0]).max() <= distance + 0.6 + 0.01


def test_a_large_follower_leaves_room_for_small_ones():
    floor, radii = Floor(0.4, "game"), np.array([0.3] * 10 + [1.0])
    target = floor.world.spawn(floor.at([0j]))
    ids = floor.world.spawn(floor.at(block_of(1, 11, 2.2, -12)), radius=radii)
    floor.world.follow(ids, target, 1)
    ends = own_axes(floor, walk(floor.world, 50, stops=False).positions[-1])
    assert (abs(ends[1:] - ends[0]) - radii - 0.3).max() <= 1.01


def test_followers_who_rest_on_a_stair_let_the_others_by():
    terrain = Map.from_heights(np.zeros((64, 64)), 1.0, ["game"])
    terrain.add_structure(village.mesh_of(village.house()), (32, 32, 0.1))
    world = World(terrain)
    host = world.spawn([(31, 31, 3.1)])
    world.follow(world.spawn([(29.5 + 0.8 * k, 30.5, 0.1) for k in range(5)]), host, 5)
    assert sorted(walk(world, 60, stops=False).arrived) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(("angle", "dt"), [(1.8, 0.1), (3.6, 1 / 30), (5, 0.25)])
def test_opposed_groups_take_places_on_their_goals_sides_of_a_door(angle, dt):
    floor = Floor(angle, "game")
    wall_with_doors(floor, 1.4, 0)
    for side in -1, 1:
        ids = floor.world.spawn(floor.at(block_of(4, 4, 1.2, 7 * side)), radius=0.45)
        floor.world.set_goals(ids, floor.at(-2.7 * side + 0j), together=True)
    frames = walk(floor.world, 200, dt)
    assert len(frames.arrived) == 32
    assert (own_axes(floor, frames.positions[-1]).real * np.repeat([1, -1], 16)).min() > -0.3


@pytest.mark.parametrize("is_saved", [False, True])
def test_one_who_waits_at_a_links_end_goes_on_after_an_edit_or_a_save(is_saved):
    floor = Floor(0, "game")
    floor.wall(-150j, 150j)
    floor.map.add_link(floor.at(-2 + 0j), floor.at(4 + 0j), 1)
    floor.world.spawn(floor.at([4 + 0j]))
    send(floor, [-5 + 0j], [20 + 0j])
    while own_axes(floor, floor.world.step(0.1).positions[1]).real < 3.99:
        pass
    floor.world.save(io.BytesIO()) if is_saved else floor.wall(30j - 30, 31j - 30)
    assert walk(floor.world, 20).arrived == [1]


def test_nobody_blames_a_crowd_that_is_not_there():
    floor = Floor(0, "game")
    ids = send(floor, [0j, 20j], [5 + 0j, 5 + 20j])
    walk(floor.world, 10)
    floor.world.place(ids[0], floor.at(-9 + 0j))
    crate = floor.world.add_obstacle(Box(floor.at(5 + 20j), (4, 4)))
    walk(floor.world, 10, stops=False)
    assert floor.world.reasons(ids) == [None, Reason(Cause.OBSTACLE, crate)]


def test_one_large_member_does_not_spread_its_group():
    floor, radii = Floor(0, "game"), [0.4] * 49 + [2]
    ids = floor.world.spawn(floor.at(np.append(block_of(7, 7, 1.2, -40), -40 - 8j)), radius=radii)
    floor.world.set_goals(ids, floor.at(20 + 0j), together=True)
    frames = walk(floor.world, 60)
    assert len(frames.arrived) == 50
    assert abs(own_axes(floor, frames.positions[-1]) - 20).max() < 7


def test_a_group_does_not_crawl_for_one_who_is_cut_off():
    floor = Floor(0, "game")
    ids = floor.world.spawn(floor.at(block_of(2, 3, 2, -40)))
    floor.world.set_goals(ids, floor.at(40 + 0j), together=True)
    last = floor.world.step(0.1).positions[0, :2]
    for offset, size in zip(
        [(-0.7, 0), (0.7, 0), (0, -0.7), (0, 0.7)], [(0.2, 1.6)] * 2 + [(1.6, 0.2)] * 2, strict=True
    ):
        floor.world.add_obstacle(Box(last + offset, size))
    assert len(walk(floor.world, 1.3 * 80 / 3.5 + 3).arrived) == 5


def test_nobody_leaves_a_link_on_top_of_another():
    floor, starts = Floor(0.2, "game"), block_of(6, 6, 1, -8)
    floor.wall(-150j, 150j)
    floor.map.add_link(floor.at(-2 + 0j), floor.at(4 + 0j), 3, two_way=False)
    send(floor, starts, 2 * starts + 35)
    frames = walk(floor.world, 90)
    assert len(frames.arrived) == 36
    for points, states in zip(frames.positions, frames.states, strict=True):
        if len(on_foot := points[states != AgentState.CROSSING]) > 1:
            assert closest_approach(on_foot[None]) > 0.599


@pytest.mark.parametrize("together", [False, True])
def test_a_crowd_pushes_nobody_over_the_lip_of_a_gully(together):
    north, east = np.mgrid[99:-1:-1, 0:100]
    heights = -6 * ((7 - abs(east - 50)) / 3).clip(0, 1) * ((north - 10) / 30).clip(0, 1)
    world = World(Map.from_heights(heights, 1.0, ["game"]))
    world.set_goals(world.spawn(formation(7, 7, 1.2, (37, 80))), (80, 85), together=together)
    assert len(walk(world, 150).arrived) == 49


@pytest.mark.parametrize("angle", [0, 0.7])
def test_the_game_profile_has_one_speed_up_to_45_degrees(angle):
    north, east = np.mgrid[59:-1:-1, 0:60]
    uphill = east * np.cos(angle) + north * np.sin(angle)
    gentle, steep = (
        Map.from_heights(uphill * np.tan(np.radians(tilt)), 1.0, ["game"]) for tilt in (44, 46)
    )
    for goal in (50, 30), (30, 50), (10, 12):
        assert gentle.route((30, 30), goal).time == pytest.approx(
            np.hypot(*np.subtract(goal, 30)) / 3.5, rel=0.01
        )
        assert steep.route((30, 30), goal).status != "found"
