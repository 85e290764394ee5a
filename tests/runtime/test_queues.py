"""Links with a capacity, and crossings that the caller finishes."""

import cmath
import io

import numpy as np
import pytest

import navcore
from navcore import AgentState, Box, InputError, World
from tests.runtime.test_itineraries import MIDDLE, arrivals, run, xy
from tests.runtime.walks import closest_approach


def walled(cell=1.0, angle=0.0, **link):
    """A wall right across the map, with one link over it. Also the turn from its frame."""
    side, turn = round(120 / cell) + 1, cmath.rect(1, angle)
    terrain = navcore.Map.from_heights(np.zeros((side, side)), cell)
    terrain.block(Box((60, 60), (1, 400), angle=angle))
    return terrain, terrain.add_link(*xy(MIDDLE - 2 * turn, MIDDLE + 2 * turn), 2.0, **link), turn


def send(world, turn, count, **parameters):
    gap = 3 * parameters.get("radius", 0.3)
    places = np.array([complex(8 + gap * (k // 5), gap * (k % 5 - 2)) for k in range(count)])
    ids = world.spawn(xy(*MIDDLE - places * turn), **parameters)
    world.set_goals(ids, xy(*MIDDLE + (36 - places.conjugate()) * turn))
    return ids


def on_links(frames):
    return [int((frame.states == AgentState.CROSSING).sum()) for frame in frames]


@pytest.mark.parametrize(
    ("cell", "angle", "capacity", "speed", "radius"),
    [(1, 0, 1, 4, 0.3), (30, 0.7, 1, 1.4, 0.3), (2, 2.5, 2, 9, 0.4), (1, 4, 1, 3, 0.7)],
)
def test_a_queue_is_orderly_and_nobody_gives_up(cell, angle, capacity, speed, radius):
    terrain, _, turn = walled(cell, angle, capacity=capacity)
    world = World(terrain)
    ids = send(world, turn, 25, speed=speed, radius=radius)
    frames = run(world, 130)
    assert max(on_links(frames)) == capacity
    assert sorted(arrivals(frames)) == ids.tolist()
    assert not any(len(frame.blocked) for frame in frames)
    entries = [(k, one) for k, frame in enumerate(frames) for one in frame.entered[:, 0]]
    assert np.diff([k for k, _ in entries]).max() < 45  # Nobody holds it up.
    # The last to go stood well back, and still, while the first crossed.
    waiting = frames[entries[3][0] + 10]
    assert abs(complex(*waiting.positions[entries[-1][1], :2]) - MIDDLE) > 7
    assert np.median(np.linalg.norm(waiting.velocities, axis=1)) < 0.3 * speed
    on_foot = [frame.positions[frame.states != AgentState.CROSSING] for frame in frames[::5]]
    assert min(closest_approach(one[None]) for one in on_foot) > 2 * radius - 1e-3


@pytest.mark.parametrize("avoidance", ["hybrid", "orca", "none"])
def test_both_ends_share_one_ladder(avoidance):
    terrain, _, turn = walled(angle=0.3, capacity=1)
    world = World(terrain, avoidance=avoidance)
    ids = [*send(world, turn, 10, speed=3), *send(world, -turn, 10, speed=3)]
    frames = run(world, 110)
    assert max(on_links(frames)) == 1
    assert sorted(arrivals(frames)) == ids


def test_a_latecomer_goes_behind_and_a_removed_link_frees_its_queue():
    terrain, link, turn = walled(capacity=1)
    world = World(terrain)
    early = send(world, turn, 5, speed=3)
    frames = run(world, 4)
    late = world.spawn((57, 65), speed=6)
    world.set_goals(late, (80, 70))
    frames += run(world, 25)
    assert np.concatenate([frame.entered[:, 0] for frame in frames]).tolist()[5:] == [*late]
    world.remove([*early, *late])
    ids = send(world, turn, 10, speed=3)
    frames = run(world, 5)
    terrain.remove_link(link)
    terrain.unblock(Box((60, 60), (3, 30)))
    assert sorted(arrivals(frames + run(world, 20))) == ids.tolist()


@pytest.mark.parametrize("seed", range(4))
def test_those_who_start_round_a_link_go_nearest_first(seed):
    terrain, _, _ = walled(4.0, capacity=1)
    world, random = World(terrain), np.random.default_rng(seed)
    ring = 57.9 + 60j + np.exp(1j * np.linspace(1.3, 5, 4)) * random.uniform(1.2, 2, 4)
    ids = world.spawn(xy(*ring), radius=0.6, speed=3)
    world.set_goals(ids, (80, 60), together=True)
    assert sorted(arrivals(run(world, 40))) == ids.tolist()


@pytest.mark.parametrize("seed", range(6))
def test_a_group_of_mixed_sizes_along_the_wall_all_cross(seed):
    terrain, _, _ = walled(4.0, capacity=1)
    world, random = World(terrain), np.random.default_rng(seed)
    starts = np.column_stack([random.uniform(55, 58.7, 12), 61 + 1.3 * np.arange(12)])
    ids = world.spawn(starts, radius=random.choice([0.3, 0.6], 12), speed=random.uniform(3, 5, 12))
    world.set_goals(ids, (80, 60), together=True)
    assert sorted(arrivals(run(world, 90, dt=0.5))) == ids.tolist()


def test_a_queue_for_a_link_that_a_guard_holds_is_blocked_in_the_end():
    terrain, _, turn = walled(capacity=1)
    world = World(terrain)
    ids = send(world, turn, 3, speed=3)
    world.spawn((58, 60), priority=5, radius=0.6)
    assert {one for frame in run(world, 150) for one in frame.blocked} == {*ids}


def test_a_manual_crossing_waits_for_the_caller_and_survives_a_save():
    terrain, link, turn = walled(capacity=2, manual=True)
    world = World(terrain)
    ids = send(world, turn, 5, speed=3)
    frames = run(world, 40)
    entered = np.concatenate([frame.entered for frame in frames])
    assert entered[:, 1].tolist() == [link] * 2
    assert (frames[-1].positions[:, 0] < 59).all()
    assert not np.any(frames[-1].velocities)
    with pytest.raises(InputError, match="is on no link"):
        world.finish_links(ids)
    assert on_links(run(world, 1)) == [2] * 10
    world.save(file := io.BytesIO())
    ends = []
    for one in world, World.load(io.BytesIO(file.getvalue()), terrain.copy()):
        frame = frames[-1]
        for _ in range(40):
            one.finish_links(frame.ids[frame.states == AgentState.CROSSING])
            frame = one.step(1.0)
        ends.append(frame.positions)
        assert (frame.states == AgentState.ARRIVED).all()
    np.testing.assert_array_equal(*ends)


@pytest.mark.parametrize("manual", [False, True])
def test_placing_an_agent_at_its_links_end_finishes_the_crossing(manual):
    terrain, _, turn = walled(manual=manual)
    world = World(terrain)
    ids = send(world, turn, 1, speed=4)
    while not len(world.step(0.1).entered):
        pass
    world.place(ids, (62, 60))
    frames = run(world, 10)
    assert max(on_links(frames)) == 0
    assert arrivals(frames) == [0]
    assert world.searches == 1
