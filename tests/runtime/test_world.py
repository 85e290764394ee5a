"""Agents on their routes, and the calls of `World`."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import navcore
from navcore import AgentState, Box, Circle, LimitError, Polygon, World
from tests.oracles import routes as oracle
from tests.runtime.walks import start, walk
from tests.terrain import formation, ground_points, is_on_ground, random_terrain

NAN = float("nan")


@pytest.mark.parametrize("slope", [0, 0.15, -0.15, -0.05])
@pytest.mark.parametrize(("profile", "speed"), [("adult", None), ("adult", 3), ("langmuir", None)])
def test_speed_depends_on_slope(make_map, slope, profile, speed):
    ramp = make_map(np.tile(np.arange(21) * 10 * slope, (3, 1)), (profile,))
    frames = walk(start(ramp, (0, 10), (200, 10), speed=speed), 15)
    expected = (speed / 1.42 if speed else 1) / oracle.step_cost(profile, 1, slope)
    assert np.ptp(frames.positions[-101:, 0, 0]) == pytest.approx(10 * expected, rel=1e-5)
    assert frames.velocities[-1, 0] == pytest.approx((expected, 0, expected * slope), abs=1e-5)


def test_agents_walk_on_real_terrain_in_the_time_that_their_routes_predict(tujunga300):
    random = np.random.default_rng(0)
    starts = formation(5, 4, 1500, (4500, 4500)) + random.uniform(-15, 15, (20, 2))
    goals = starts + random.uniform(-400, 400, (20, 2))
    frames = walk(start(tujunga300, starts, goals), 5000, dt=1)
    assert sorted(frames.arrived) == list(range(20))
    assert (np.linalg.norm(frames.positions[-1, :, :2] - goals, axis=1) <= 0.5).all()
    points = frames.positions.reshape(-1, 3)
    np.testing.assert_allclose(
        points[:, 2], oracle.bilinear_heights(tujunga300.heights, 30, points)
    )
    predicted = [route.cost for route in tujunga300.routes(starts, goals)]
    np.testing.assert_allclose((frames.states != AgentState.ARRIVED).sum(0), predicted, 0.02, 3)


@given(random_terrain(), st.sampled_from([1 / 30, 0.1, 1.0]), st.sampled_from([1.0, 10.0]))
def test_a_lone_agent_stays_on_the_ground_and_arrives_if_it_can(make_map, case, dt, size):
    heights, random = case
    terrain = make_map(heights * size / 30, size=size)
    ends = ground_points(terrain, random, 2)
    route = terrain.route(*ends)
    world = start(terrain, *ends, speed=1.42 * size)
    frames = walk(world, 10 + 2 * min(route.cost, 1000) / size, dt)
    assert is_on_ground(terrain, frames.positions).all()
    assert frames.states[-1] == (
        AgentState.ARRIVED if route.status == "found" else AgentState.BLOCKED
    )


def test_a_crowd_finds_its_way_through_narrow_passages(make_map):
    heights = np.zeros((40, 40))
    heights[:34, 12] = heights[6:, 26] = np.nan
    terrain = make_map(heights, size=1.0)
    starts, goals = formation(4, 8, 1.5, (5, 30)), formation(4, 8, 2, (33, 10))
    frames = walk(start(terrain, starts, goals), 300)
    assert len(frames.arrived) == 32
    assert is_on_ground(terrain, frames.positions).all()


def test_states_follow_an_agent_through_its_life(flat):
    world = World(flat)
    (agent,) = world.spawn((100, 100))
    assert world.step(0.1).states == AgentState.IDLE
    for goal in (110, 100), (110, 100), (100, 100):
        world.set_goals(agent, goal)
        frames = walk(world, 20)
        assert frames.arrived == [agent]
        assert set(frames.states[:-1, 0]) <= {AgentState.MOVING}
        rest = world.step(0.1)
        assert (rest.states, len(rest.arrived)) == (AgentState.ARRIVED, 0)
        assert not rest.velocities.any()


def test_a_step_of_zero_plans_but_moves_nobody(flat):
    frame = start(flat, (100, 100), (200, 100)).step(0)
    assert frame.states == AgentState.MOVING
    assert frame.positions.tolist() == [[100, 100, 100]]


def test_rows_keep_their_order_and_ids_are_not_reused(flat):
    world = World(flat)
    first = world.spawn([(0, 0), (10, 0), (20, 0)])
    kept = world.step(0.1)
    world.remove(first[1:2])
    (late,) = world.spawn((30, 0))
    world.set_goals(first[0], (0, 50))
    frame = world.step(1)
    assert frame.ids.tolist() == [first[0], first[2], late]
    assert late not in first
    assert frame.positions[:, 0].tolist() == [0, 20, 30]
    assert kept.positions[:, :2].tolist() == [[0, 0], [10, 0], [20, 0]]


def test_profiles_mix_in_one_world(hilly):
    world = World(hilly)
    for profile, y in ("tobler", 50), ("adult", 100), ("tobler", 150):
        world.set_goals(world.spawn((50, y), profile), (150, y))
    assert sorted(walk(world, 600, dt=1).arrived) == [0, 1, 2]


def test_planning_is_spread_over_steps_and_follows_changes(hilly):
    starts = formation(6, 6, 4, (50, 50))
    world = start(hilly, starts, starts + 700, search_budget=400, avoidance="none")
    assert (world.step(0.1).states == AgentState.PLANNING).sum() > 30
    world.remove(np.arange(0, 36, 3))
    ids = world.step(0.1).ids
    world.set_goals(ids, starts[ids] + (30, 0))
    frames = walk(world, 200)
    assert sorted(frames.arrived) == ids.tolist()
    assert np.abs(frames.positions[-1, :, :2] - starts[ids] - (30, 0)).max() <= 0.5


@pytest.mark.parametrize("planner", ["exact", "learned"])
def test_the_same_seed_gives_the_same_bits_on_any_number_of_threads(hilly, planner):
    def run(seed, threads):
        starts = formation(40, 40, 1.5, (200, 200))
        options = {"seed": seed, "threads": threads, "planner": planner, "search_budget": 20_000}
        world = start(hilly, starts, 400 - starts, [Circle((200, 200), 5)], **options)
        return walk(world, 6).positions.tobytes()

    assert run(1, 1) == run(1, 2) != run(2, 2)


def test_a_step_runs_no_python_per_agent(flat):
    def lines_run(side):
        starts, lines = formation(side, side, 2, (500, 500)), []
        world = start(flat, starts, starts + 5, threads=1, search_budget=200_000)

        def trace(frame, event, argument):
            lines.append(event)
            return trace

        previous = sys.gettrace()
        sys.settrace(trace)
        world.step(0.1)
        sys.settrace(previous)
        assert world.searches == side * side
        return len(lines)

    lines_run(4)  # This one may compile.
    assert lines_run(50) < lines_run(4) + 100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.spawn([(1, 1), (NAN, 1)]), "positions must be finite"),
        (lambda w: w.spawn([(1, 1), (-500, 1)]), "position 1 at"),
        (lambda w: w.spawn((1, 1), "ghost"), "unknown profile"),
        (lambda w: w.spawn((1, 1), radius=0), "radius must be from"),
        (lambda w: w.spawn((1, 1), speed=[1, 2]), "values of speed"),
        (lambda w: w.set_goals([0, 1], [(5, 5), (5, 9000)]), "goal 1 at"),
        (lambda w: w.set_goals([0, 7], (5, 5)), "no agent 7"),
        (lambda w: w.set_goals([0.5], (5, 5)), "ids must be"),
        (lambda w: w.set_goals([True, False], (5, 5)), "ids must be"),
        (lambda w: w.remove([1, -1]), "no agent -1"),
        (lambda w: w.remove_obstacle(3), "no obstacle 3"),
        (lambda w: w.add_obstacle((1, 2, 3)), "Box, Circle or Polygon"),
        (lambda w: w.add_obstacle(Box((1, 1), (2, -2))), "size must be at least"),
        (lambda w: w.add_obstacle(Circle((1, NAN), 1)), "centre must be finite"),
        (lambda w: w.add_obstacle(Polygon([(0, 0), (1, 1), (2, 2)])), "not in one line"),
        (lambda w: w.set_goals([0, 1], [(5, 5), (6, 6)], together=True), "one goal"),
        (lambda w: w.configure([0, 1], speed=2, height=-1), "height must be from"),
        (lambda w: w.configure(0, mask=0.5), "mask must be a whole number"),
        (lambda w: w.configure(0, acceleration=0), "acceleration must be"),
        (lambda w: w.follow([0, 1], 1), "cannot follow itself"),
        (lambda w: w.flee(0, 5), "no agent 5"),
        (lambda w: w.follow(0, 1, NAN), "distance must be"),
        (lambda w: w.drive(0, velocity=(NAN, 0)), "velocity must be"),
        (lambda w: w.drive([0, 1], to=[(1, 1)] * 3), "points"),
        (lambda w: w.place(0, (5, 9000)), "position"),
        (lambda w: w.stop(2), "no agent 2"),
        (lambda w: w.move_obstacles(0, to=(1, 1)), "no obstacle 0"),
        (lambda w: w.add_obstacle(Circle((1, 1), 1), layers=2**32), "layers must be"),
        (lambda w: w.save(5), "path or a binary stream"),
        (lambda w: w.step(-1), "dt must be at least 0"),
        (lambda w: w.step(NAN), "dt must be finite"),
    ],
)
def test_a_refused_call_is_explained_and_changes_nothing(flat, call, message):
    world, twin = (start(flat, [(0, 0), (3, 0)], (50, 50)) for _ in range(2))
    with pytest.raises(navcore.NavError, match=message):
        call(world)
    np.testing.assert_array_equal(world.step(1).positions, twin.step(1).positions)


@pytest.mark.parametrize(
    "options", [{"avoidance": "rvo"}, {"seed": -1}, {"threads": 1.5}, {"learning": 1}]
)
def test_bad_settings_are_refused(flat, options):
    with pytest.raises(navcore.NavError, match=next(iter(options))):
        World(flat, **options)


def test_one_more_than_a_limit_is_refused(flat, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_OBSTACLES", "1")
    monkeypatch.setenv("NAVCORE_MAX_AGENTS", "1")
    world = start(flat, (0, 0), (20, 0), [Circle((50, 50), 1)])
    with pytest.raises(LimitError, match="NAVCORE_MAX_OBSTACLES"):
        world.add_obstacle(Circle((20, 0), 5))
    with pytest.raises(LimitError, match="NAVCORE_MAX_AGENTS"):
        world.spawn((9, 9))
    with pytest.raises(LimitError, match="NAVCORE_MAX_STEP_SECONDS"):
        world.step(1e9)
    assert walk(world, 20).arrived == [0]


def test_agents_whose_goals_keep_changing_are_served_in_turn(flat):
    starts, moved = formation(20, 20, 3, (500, 500)), np.zeros(400, bool)
    world = start(flat, starts, starts + 50, search_budget=4000)
    for step in range(40):
        world.set_goals(np.arange(400), starts + (50 if step % 2 else -50))
        walking = world.step(0.1).velocities.any(axis=1)
        moved |= walking
        assert walking.sum() < 100
    assert moved.all()
