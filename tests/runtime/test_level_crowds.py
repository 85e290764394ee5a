import numpy as np
import pytest

import navcore
from navcore import AgentState
from tests import levels
from tests.terrain import formation

UNDER, OVER = (17, 6, 0), (17, 6, 3)


@pytest.fixture
def world(house_path):
    return navcore.World(navcore.load(house_path))


def run(world, seconds):
    """Every tenth of a second's positions, and when each arrived."""
    frames = [world.step(0.1) for _ in range(10 * seconds)]
    times = {int(one): (k + 1) / 10 for k, frame in enumerate(frames) for one in frame.arrived}
    return np.array([frame.positions for frame in frames]), times


def at(z, points):
    return np.column_stack([points, np.full(len(points), z)])


def test_an_agent_climbs_to_the_goal_above_it_in_the_predicted_time(world):
    world.set_goals(world.spawn(UNDER, "adult"), OVER)
    track, times = run(world, 30)
    assert times[0] == pytest.approx(world._map.route(UNDER, OVER, "adult").time, 0.06)
    np.testing.assert_allclose(track[-1, 0], OVER, atol=0.5)
    assert np.abs(np.diff(track[:, 0, 2])).max() <= 0.4


def test_agents_and_obstacles_on_other_storeys_are_ignored(world):
    ids = world.spawn([(13, 6, 0), (19, 6, 3), (16, 6, 3), (14, 6, 3)])
    world.set_goals(ids[0], (19, 6, 0))
    world.drive(ids[3], velocity=(0.1, 0))
    world.add_obstacle(navcore.Circle((17.5, 6, 3), 0.5))
    track, times = run(world, 6)
    np.testing.assert_allclose(track[:, 0, 1], 6)
    assert (track[:, 1:, 2] == 3).all()
    assert times[0] == pytest.approx(5.5 / 1.42, abs=0.5)
    world.set_goals(ids[1], (13, 6, 3))
    track, times = run(world, 12)
    assert 1 in times
    assert np.hypot(*(track[:, 1, :2] - (17.5, 6)).T).min() >= 0.79


def test_those_pushed_back_up_a_narrow_stair_find_their_way_again(bake, tmp_path):
    stair = [
        levels.box((2 + 0.28 * i, 0, 0), (2.28 + 0.28 * i, 1.5, 3 * (i + 1) / 16))
        for i in range(16)
    ]
    deck = levels.box((6.48, 0, 2.8), (14, 10, 3)), levels.box((0, 2, 2.8), (6.48, 10, 3))
    source = levels.write_obj(
        tmp_path / "house.obj", np.vstack([levels.ground(14, 10), *stair, *deck])
    )
    world = navcore.World(navcore.load(bake(source)))
    places = [(8 + 1.5 * (i % 4), 4 + 2 * (i // 4)) for i in range(12)]
    ids = world.spawn(np.vstack([at(0, places), at(3, places)]))
    world.set_goals(ids, np.vstack([at(3, places), at(0, places)]))
    assert len(run(world, 120)[1]) == 24


def test_two_crowds_swap_storeys_without_overlap_or_a_fall(world, tmp_path):
    places = formation(4, 4, 1.6, (16, 6))
    ids = world.spawn(np.vstack([at(0, places), at(3, places)]))
    world.set_goals(ids[:16], OVER, together=True)
    world.set_goals(ids[16:], at(0, places))
    world.step(5)
    world.save(tmp_path / "world.npz")
    restored = navcore.World.load(tmp_path / "world.npz", world._map)
    track, times = run(world, 120)
    np.testing.assert_array_equal(run(restored, 2)[0], track[:20])
    assert len(times) == 32
    assert track[-1, :, 2].tolist() == [3] * 16 + [0] * 16
    assert np.abs(np.diff(track[..., 2], axis=0)).max() <= 0.4
    apart = np.abs(track[:, :, None] - track[:, None])
    overlaps = (np.hypot(apart[..., 0], apart[..., 1]) < 0.57) & (apart[..., 2] < 1.5)
    assert overlaps.sum() == 32 * len(track)
    np.testing.assert_array_equal(world._map.height_at(track.reshape(-1, 3)), track[..., 2].ravel())


def test_a_follower_goes_upstairs_and_a_fugitive_ignores_a_threat_there(world):
    follower, quarry, fugitive = world.spawn([UNDER, OVER, (17, 8, 0)])
    world.follow(follower, quarry)
    world.flee(fugitive, quarry, 2.5)
    track, _ = run(world, 30)
    assert np.linalg.norm(track[-1, 0] - OVER) < 1.7
    np.testing.assert_allclose(track[-1, 2], (17, 8, 0), atol=0.1)


def test_a_detour_is_sought_on_the_agents_own_storey(house_path):
    world = navcore.World(navcore.load(house_path), avoidance="orca")
    world.add_obstacle(navcore.Box((15, 5.5, 1), (0.4, 5, 2)))
    world.set_goals(world.spawn((18, 6, 0)), OVER)
    track, times = run(world, 60)
    assert (world.searches, 0 in times, track[-1, 0, 2]) == (2, True, 3)


def test_an_edit_sends_an_agent_the_other_way(world):
    ids = world.spawn((2, 3))
    world.set_goals(ids, OVER)
    world.step(1)
    assert world.routes(ids)[0][-1] == pytest.approx(OVER)
    world._map.block(navcore.Box((10, 1, 2), (0.2, 4, 2)))
    track, times = run(world, 40)
    assert (0 in times, track[:, 0, 1].max() > 10) == (True, True)


def test_placing_and_a_new_goal_heed_the_storey(world):
    ids = world.spawn((13, 6, 0))
    world.set_goals(ids, UNDER)
    world.step(0.5)
    world.set_goals(ids, OVER)
    world.step(0.1)
    assert world.remaining(ids) > 10
    world.place(ids, (13, 6, 3))
    assert run(world, 5)[0][-1, 0] == pytest.approx(OVER, abs=0.5)


def test_a_driven_agent_changes_storey_by_its_z(world):
    ids = world.spawn(UNDER)
    for to, z in ((17.1, 6), 0), ((17.2, 6, 3.7), 3), ((17.3, 6), 3), ((17.4, 6, 0.2), 0):
        world.drive(ids, to=to)
        assert world.step(0.1).positions[0, 2] == z


def test_agents_drop_off_a_ledge_and_climb_a_spiral(bake, tmp_path):
    ledge = navcore.load(bake(levels.write_obj(tmp_path / "ledge.obj", levels.ledge())))
    world = navcore.World(ledge)
    world.set_goals(world.spawn([(2, 3), (10, 3)]), [(10, 2), (2, 2)])
    frames = [world.step(0.1) for _ in range(100)]
    ((_, link),) = np.concatenate([frame.entered for frame in frames])
    assert ledge.links[link][0] == "drop"
    for track in np.array([f.positions[0] for f in frames]), ledge.route((2, 3), (10, 2)).points:
        assert track[track[:, 2] < 1.49, 0].min() >= 6.3  # It clears the ledge before it falls.
        assert track[track[:, 2] == 1.5, 0].max() > 6.2
    assert frames[-1].states.tolist() == [AgentState.ARRIVED, AgentState.BLOCKED]
    world = navcore.World(navcore.load(bake(levels.write_obj(tmp_path / "s.obj", levels.spiral()))))
    world.set_goals(world.spawn([(1, 1), (9, 1), (1, 2)]), (6.5, 3.7, 5.7))
    track, times = run(world, 60)
    assert (len(times), track[-1, :, 2].min() > 5) == (3, True)
