"""Nothing slips between two cells of a wall, a ditch or a dear strip, or climbs a cliff."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore import AgentState, World
from navcore.profiles import AGENTS
from tests.oracles import routes as oracle
from tests.runtime.walks import start, walk
from tests.terrain import densely, formation, ground_points, hills

SIDE = 33
ANGLES = 0, 15, 27, 45, 63, 100, 135, 161


def strip(degrees, gate=None):
    """The thinnest line of cells right across the map, through its middle."""
    cells, steps = np.zeros((SIDE, SIDE), bool), np.arange(SIDE)
    way = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])
    east, north = np.rint(16 + np.outer(way / np.abs(way).max(), steps - 16)).astype(int)
    kept = np.ones(SIDE, bool) if gate is None else ~np.isin(steps, gate)
    cells[SIDE - 1 - north[kept], east[kept]] = True
    return cells


def either_side(degrees, size, count=12):
    """Pairs of points that the strip parts."""
    random, way = np.random.default_rng(degrees), np.exp(1j * math.radians(degrees))
    along, away = random.uniform(-7, 7, (2, count)), random.uniform(3, 9, (2, count))
    points = (16 + 16j + way * (along + 1j * away * [[1], [-1]])) * size
    return np.stack([points.real, points.imag], axis=-1)


@pytest.mark.parametrize("neighbours", [8, 16])
@pytest.mark.parametrize("degrees", ANGLES)
def test_nothing_passes_a_wall_or_a_ditch(make_map, degrees, neighbours):
    size, height = [(1, 10), (0.25, -2), (30, 45), (2, -3)][ANGLES.index(degrees) % 4]
    terrain = make_map(height * strip(degrees).astype(float), size=size, neighbours=neighbours)
    starts, goals = either_side(degrees, size)
    assert not terrain.reachable(starts, goals).any()
    assert not terrain.raycast(starts, goals)[0].any()
    assert {route.status for route in terrain.routes(starts, goals, smooth=False)} == {
        "unreachable"
    }
    field = terrain.cost_field(starts[0])
    assert 0.4 < np.isfinite(field).mean() < 0.5


@pytest.mark.parametrize("neighbours", [8, 16])
@pytest.mark.parametrize("degrees", ANGLES)
def test_a_published_function_takes_the_gate_once_it_is_smooth(make_map, degrees, neighbours):
    heights = 4.0 * strip(degrees, gate=range(27, 31))
    terrain = make_map(heights, ["tobler"], size=1, neighbours=neighbours)
    starts, goals = either_side(degrees, 1)
    chords = terrain.cost_field(starts[0])
    for planner in "exact", "fast":
        for route in terrain.routes(starts, goals, planner=planner):
            assert route.climb < 0.3
            assert route.time == pytest.approx(
                oracle.walked(heights, 1, route.points, "tobler")[0], 0.01
            )
            assert route.time < 60
    np.testing.assert_array_equal(terrain.cost_field(starts[0]), chords)
    frames = walk(start(terrain, starts[:1], goals[:1]), 200)
    assert frames.arrived == [0]
    assert frames.positions[..., 2].max() < 1


@pytest.mark.parametrize("height", [2, 3])
def test_a_published_function_climbs_a_cliff_where_that_is_really_cheapest(
    make_map, tmp_path, height
):
    """A chord makes a block's corner look like a ramp. A copy under another name has no chords."""
    (tmp_path / "twin.toml").write_text('base = "tobler"')
    rows, columns = np.mgrid[:SIDE, :SIDE]
    heights = height * ((rows % 14 < 6) & (columns % 14 < 6)).astype(float)
    terrain = make_map(heights, ("tobler", str(tmp_path / "twin.toml")), size=1)
    ends = np.random.default_rng(height).integers(1, SIDE - 1, (2, 200, 2))
    smooth = np.array([route.cost for route in terrain.routes(*ends, "tobler")])
    least = np.array([route.cost for route in terrain.routes(*ends, "twin", "exact", smooth=False)])
    assert least.max() > 100  # Some must climb.
    assert (smooth <= 1.02 * least).all()


def test_both_graphs_of_a_published_function_follow_edits(make_map):
    terrain = make_map(4.0 * strip(45, gate=range(27, 31)), ["tobler"], size=1)
    ends, gate = ((10, 16), (16, 10)), np.zeros((SIDE, SIDE), bool)
    gate[:9, 24:] = True
    terrain.block(gate)  # before the second graph is made
    over = terrain.route(*ends)
    terrain.unblock(gate)
    round_it = terrain.route(*ends)
    terrain.block(gate)
    assert over.climb >= 2 > round_it.climb
    assert terrain.route(*ends).cost == over.cost
    assert terrain.route(*ends, smooth=False).climb == 0


@pytest.mark.parametrize("neighbours", [8, 16])
@pytest.mark.parametrize("degrees", ANGLES)
def test_a_dear_strip_is_paid_for(make_map, degrees, neighbours):
    terrain = make_map(np.zeros((SIDE, SIDE)), ["adult", "length"], size=1, neighbours=neighbours)
    terrain.scale_cost(strip(degrees), 1000)
    for profile, per_metre in ("adult", 1 / 1.42), ("length", 1):
        for smooth in False, True:
            routes = terrain.routes(*either_side(degrees, 1), profile, smooth=smooth)
            # The bilinear factor is thinnest between two corners: 999 / 3 over a diagonal.
            assert min(route.cost for route in routes) > 470 * per_metre


@pytest.mark.parametrize("degrees", ANGLES)
def test_a_crowd_finds_the_gate_and_keeps_off_the_wall(make_map, degrees):
    size, gate = [(1, [20]), (0.5, range(20, 25)), (1, range(19, 23))][ANGLES.index(degrees) % 3]
    gate = gate if degrees % 90 == 0 else range(19, 25)
    terrain = make_map(10.0 * strip(degrees, gate), size=size)
    starts, goals = either_side(degrees, size)
    frames = walk(start(terrain, starts, goals, speed=1 + degrees % 4), 150)
    assert len(frames.arrived) == len(starts)
    assert frames.positions[..., 2].max() <= 0.26


def test_a_shoved_crowd_stays_on_its_side_of_a_thin_wall(make_map):
    terrain = make_map(3.0 * strip(45), size=0.25)
    starts = formation(3, 3, 0.9, (2, 6))
    world = start(terrain, starts, (3.8, 4.6), radius=0.4, speed=6)
    x, y, z = walk(world, 20, dt=0.125, stops=False).positions.T
    assert (y > x).all()
    assert z.max() <= 0.26


@settings(max_examples=12)
@given(st.integers(0, 2**31), st.sampled_from([1, 3, 6]), st.sampled_from([8, 16]))
def test_a_smooth_route_has_the_time_and_climb_of_the_ground(make_map, seed, relief, neighbours):
    heights = hills(14, 14, seed, relief, smoothness=0.8)
    terrain = make_map(heights, ("tobler", "langmuir", "adult"), neighbours=neighbours)
    ends = ground_points(terrain, np.random.default_rng(seed), 6).reshape(2, -1, 2)
    for profile in terrain.profiles:
        for route in terrain.routes(*ends, profile):
            if route.status == "found" and len(route.points) > 1:
                time, climb = oracle.walked(heights, 10, route.points, profile)
                assert (route.time, route.cost) == pytest.approx((time, time), 0.01)
                assert route.climb == pytest.approx(climb, abs=0.01)


def test_an_unsmoothed_route_of_an_agent_counts_what_its_steps_pass_over(make_map):
    heights = 0.5 * strip(135)
    route = make_map(heights, size=1).route((13, 13), (19, 20), smooth=False)
    time, climb = oracle.walked(heights, 1, route.points, "adult")
    assert (route.cost, route.time, route.climb) == pytest.approx((time, time, climb), 0.01)
    assert climb > 0.24


def incline(degrees, bearing):
    north, east = np.mgrid[20:-1:-1, :21] * 2.0
    way = math.cos(math.radians(bearing)) * east + math.sin(math.radians(bearing)) * north
    return math.tan(math.radians(degrees)) * way


@pytest.mark.parametrize("bearing", [0, 20, 45, 110])
def test_no_agent_zigzags_up_a_cliff(make_map, bearing, tmp_path):
    (tmp_path / "own.toml").write_text('max_slope_up = "40 degrees"')
    (tmp_path / "goat.toml").write_text('base = "adult"\nsteepest_floor = "60 degrees"')
    profiles = (*AGENTS, str(tmp_path / "own.toml"), str(tmp_path / "goat.toml"))
    terrain = make_map(incline(52, bearing), profiles, size=2, neighbours=16)
    reached = {
        name: np.isfinite(terrain.cost_field((20, 20), name)).sum() for name in terrain.profiles
    }
    assert reached.pop("goat") > 400
    assert set(reached.values()) == {1}
    assert not terrain.raycast((21, 21), formation(3, 3, 4, (20, 20)))[0].any()


def test_a_hillside_within_the_limit_on_the_ground_is_climbed_by_turns(make_map):
    terrain = make_map(incline(38, 0), ["elder"], size=2)
    assert terrain.route((4, 20), (36, 20)).length > 32 * 2**0.5


@pytest.mark.parametrize("seed", range(3))
def test_routes_and_agents_keep_to_ground_within_the_limit(make_map, seed):
    heights = hills(40, 40, seed, relief=3.5, smoothness=2)
    terrain, random = make_map(heights, size=2), np.random.default_rng(seed)
    starts, goals = ground_points(terrain, random, 80).reshape(2, -1, 2).clip(0, 78)
    assert (oracle.gradients(heights, 2, starts) > 1).mean() > 0.08
    routes = terrain.routes(starts, goals)
    for route in routes:
        if len(route.points) > 1:
            assert oracle.gradients(heights, 2, densely(route.points, 9)).max() < 1.001
    frames = walk(start(terrain, starts, goals, radius=0.05, speed=8), 900, dt=0.125)
    steps = np.diff(frames.positions, axis=0)
    assert (np.abs(steps[..., 2]) <= np.hypot(*steps.T[:2]).T + 0.05).all()
    found = [agent for agent, route in enumerate(routes) if route.status == "found"]
    assert len(found) > 20
    assert set(frames.arrived) >= set(found)


@pytest.mark.parametrize("size", [1, 10])
def test_an_agent_begins_and_ends_where_its_route_does(make_map, size):
    heights = np.zeros((9, 20))
    heights[:, 10:] = 3 * size
    terrain = make_map(heights, size=size)
    flat, cliff = np.array([[5, 4], [9.49, 4]]) * size
    for ends in (flat, cliff), (cliff, flat):
        frames, route = walk(start(terrain, *ends), 100), terrain.route(*ends)
        assert frames.arrived == [0]
        assert frames.positions[..., 2].max() == route.points[:, 2].max() == 0
        assert frames.seconds == pytest.approx(route.time, abs=0.6)


def test_a_follower_does_not_climb_after_one_on_a_cliff(make_map):
    heights = np.zeros((9, 20))
    heights[:, 10:] = 30
    world = World(make_map(heights))
    follower, climber = world.spawn([(70, 40), (80, 40)])
    world.drive(climber, to=(94.5, 40))
    world.step(1)
    world.follow(follower, climber, 0.1)
    frames = walk(world, 200, stops=False)
    assert frames.positions[:, 0, 2].max() == 0
    assert frames.states[-1, 0] == AgentState.BLOCKED
