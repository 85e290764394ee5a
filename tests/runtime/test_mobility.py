import functools
import math

import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st

import navcore
from navcore.effort import EnergyModel, joules_per_metre
from navcore.mobility import step_cost
from navcore.profiles import AGENTS
from navcore_bake.profiles.reading import read_profile
from navcore_bake.profiles.shipped import SHIPPED
from tests.oracles import mobility as oracle
from tests.oracles.routes import polyline_cost
from tests.terrain import centres, ground_nodes, hills, random_terrain

SLOPES = -0.1, 0, 0.1
CART = 'speed = 1\nspeed_model = "wheeled"\nmax_slope_up = 0.15\nmax_slope_down = 0.4'
cart_costs = functools.partial(oracle.all_costs, cost=oracle.wheeled_seconds, up=0.15, down=0.4)


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    def write(text):
        path = tmp_path_factory.mktemp("profile") / "own.toml"
        path.write_text(text)
        return [str(path)]

    return write


def per_metre(name):
    return np.array([step_cost(read_profile(name).cost_params, 1, slope) for slope in SLOPES])


def ramp(slope, rows=9, columns=101):
    """It rises to the east."""
    return np.tile(np.arange(columns) * 10.0 * slope, (rows, 1))


@pytest.mark.parametrize(
    ("name", "measure", "published"),
    [
        ("tobler", lambda cost: 3.6 / cost, (5.0367, 5.0367, 3.5493)),
        ("tobler-off-path", lambda cost: 3.6 / cost / 0.6, (5.0367, 5.0367, 3.5493)),
        ("langmuir", lambda cost: 100 * cost, (52.002, 72, 132)),
        ("irmischer-clarke", lambda cost: 1 / cost, (1.0962, 1.0962, 0.9925)),
        ("wheeled", lambda cost: cost / cost[1], (1.6944, 1, 1.6944)),
        ("minetti", lambda cost: 1000 * cost / 70, (1.1271, 2.5, 4.8991)),
        ("herzog", lambda cost: 1000 * cost / 70, (0.6167, 1.64, 4.4309)),
        ("llobera-sluckin", lambda cost: cost, (1.3446, 2.635, 4.7758)),
    ],
)
def test_each_function_has_its_published_values(name, measure, published):
    np.testing.assert_allclose(measure(per_metre(name)), published, atol=6e-5)


def test_pandolf_has_its_published_watts_and_santees_correction_downhill(profile):
    cost_params = read_profile(*profile('base = "pandolf"\nload = 20')).cost_params
    watts = [1200 * step_cost(cost_params, 1, slope) for slope in (0, 0.1, 0.2)]
    np.testing.assert_allclose(watts, (314.09, 692.09, 1070.09), atol=0.006)
    correction = -10 * 90 * 1.2 / 3.5 - 90 * 4**2 / 70 + 25 - 1.2**2
    downhill = 1.2 * joules_per_metre(EnergyModel.PANDOLF, 70, 20, 1.2, -0.1)
    assert downhill == pytest.approx(314.09 - 378 - correction, abs=0.006)


def test_a_slope_of_15_percent_takes_two_fifths_off_the_speed():
    cost_params = read_profile("exponential").cost_params
    speeds = [1 / step_cost(cost_params, 1, slope) for slope in (0, 0.15, -0.15)]
    np.testing.assert_allclose(speeds, (1.42, 0.852, 0.852))
    assert 1 / step_cost(read_profile("adult").cost_params, 1, 0.15) == pytest.approx(
        1.42 * 0.592, 1e-3
    )


@pytest.mark.parametrize("name", SHIPPED.values())
def test_a_step_has_a_positive_cost_on_any_slope_within_the_limits(name):
    cost_params, sizes = read_profile(name).cost_params, np.geomspace(1e-6, 1e8, 400)
    for rise in (*sizes, *-sizes):
        is_allowed = -cost_params.max_down <= rise <= cost_params.max_up
        assert (0.1e-3 < step_cost(cost_params, 1, rise) < 1e100) == is_allowed


def test_a_kilometre_at_ten_percent_has_all_its_measures(make_map):
    terrain = make_map(ramp(0.1), ("langmuir", "minetti", "length"))
    for smooth in (False, True):
        up, down = terrain.routes([(0, 40), (1000, 40)], [(1000, 40), (0, 40)], smooth=smooth)
        assert (up.cost, up.time, down.time) == pytest.approx((1320, 1320, 520.02))
        assert (up.climb, down.climb, up.length) == pytest.approx((100, 0, math.hypot(1000, 100)))
        assert (up.energy, down.energy) == pytest.approx((70 * 4.8991, 70 * 1.1271), 1e-4)
        thrifty, short = (
            terrain.route((0, 40), (1000, 40), name, "exact", smooth)
            for name in terrain.profiles[1:]
        )
        assert (thrifty.cost, thrifty.energy) == pytest.approx((up.energy, up.energy))
        assert (short.cost, short.time) == pytest.approx(
            (up.length, 1000 / 1.42 * 5.0367 / 3.5493), 1e-4
        )
    both = terrain.route((0, 40), (0, 40), via=[(1000, 40)])
    assert (both.time, both.climb, both.energy) == pytest.approx(
        (1840.02, 100, up.energy + down.energy)
    )


def test_the_measures_follow_from_the_points(hilly):
    starts, goals = centres(hilly, ground_nodes(hilly, np.random.default_rng(0), (2, 30)))
    for route in hilly.routes(starts, goals):
        if route.status != "found":
            assert route.time == route.climb == route.energy == math.inf
            continue
        steps = np.diff(route.points, axis=0)
        runs, rises = np.hypot(*steps.T[:2]), steps[:, 2]
        assert route.time == pytest.approx(polyline_cost(route.points, "tobler"))
        assert route.climb == pytest.approx(rises.clip(0).sum())
        if np.abs(rises / runs).max() <= 0.45:
            assert route.energy == pytest.approx(oracle.minetti_kilojoules(runs, rises).sum())


def test_scaled_costs_change_no_time_and_links_take_that_of_an_equal_walk(make_map):
    terrain = make_map(ramp(0), ("length", "minetti"))
    terrain.scale_cost(navcore.Box((500, 40), (2000, 200)), 3)
    route = terrain.route((0, 40), (1000, 40))
    assert (route.cost, route.time, route.energy) == pytest.approx((3000, 1000 / 1.42, 175))
    terrain.add_link((0, 40), (1000, 40), 17.5)
    short, thrifty = (terrain.route((0, 40), (1000, 40), name) for name in terrain.profiles)
    assert (short.time, short.energy) == pytest.approx((17.5 / 1.42, 0))
    assert (thrifty.time, thrifty.energy) == pytest.approx((100 / 1.42, 17.5))


@settings(max_examples=24)
@given(random_terrain(), st.sampled_from([8, 16]))
def test_one_way_slopes_agree_with_dijkstra(make_map, profile, sample, neighbours):
    heights, random = sample
    terrain = make_map(heights, profile(CART), neighbours=neighbours)
    factors = np.ones(heights.shape)
    for is_edited in (False, True):
        if is_edited:
            row, column = divmod(int(ground_nodes(terrain, random, 1)[0]), heights.shape[1])
            terrain.block(navcore.Box(centres(terrain, row * heights.shape[1] + column), (10, 10)))
            factors[row, column] = np.nan
        truth = cart_costs(heights, 10, factors=[factors], neighbours=neighbours)
        ground = np.isfinite(heights + factors).ravel()
        if not ground.any():
            return
        here, there = random.choice(np.flatnonzero(ground), (2, 30))
        starts, goals = centres(terrain, here), centres(terrain, there)
        expected = truth[here, there]
        np.testing.assert_array_equal(terrain.reachable(starts, goals), np.isfinite(expected))
        for planner in ("exact", "astar", "bidirectional", "fast")[: 4 if neighbours == 8 else 3]:
            routes = terrain.routes(starts, goals, None, planner, False)
            np.testing.assert_allclose([route.cost for route in routes], expected, 1e-9)
            np.testing.assert_allclose([route.time for route in routes], expected, 1e-9)
        np.testing.assert_allclose(terrain.cost_field(starts[0]).ravel(), truth[here[0]], 1e-9)
        to_goal = terrain.cost_field(goals[0], direction="to")
        np.testing.assert_allclose(to_goal.ravel(), truth[:, there[0]], 1e-9)
        for route in terrain.routes(starts, goals, partial=True):
            steps = np.diff(route.points, axis=0)
            slopes = steps[:, 2] / np.hypot(*steps.T[:2])
            assert route.status in ("found", "partial")
            assert ((slopes > -0.4 - 1e-9) & (slopes < 0.15 + 1e-9)).all()


def test_a_slope_that_is_only_for_going_down_is_known_without_a_search(make_map, profile):
    terrain = make_map(ramp(0.3), profile(CART))
    up, down = terrain.routes([(0, 40), (1000, 40)], [(1000, 40), (0, 40)])
    assert (up.status, up.expanded, down.status) == ("unreachable", 0, "found")
    assert terrain.random_points((500, 40), 200)[:, 0].max() < 505
    assert terrain.raycast([(0, 40), (1000, 40)], (500, 40))[0].tolist() == [False, True]
    terrain.add_link((0, 0), (1000, 0), 5, two_way=False)
    assert terrain.route((200, 40), (800, 40)).links


def test_sixteen_neighbours_let_a_cart_zigzag_up_what_eight_cannot(make_map, profile):
    terrain = make_map(ramp(0.3, columns=21), profile(CART), neighbours=16)
    route = terrain.route((0, 40), (200, 40), smooth=False)
    assert route.cost == pytest.approx(20 * oracle.wheeled_seconds(10 * 5**0.5, 3))


def test_a_limit_across_makes_a_cart_take_a_hillside_straight(make_map, profile):
    cart = profile('max_slope = "40%"\nmax_slope_across = "20%"')
    hillside = make_map(ramp(0.3, 21, 21), cart)
    assert hillside.reachable((50, 0), [(200, 0), (50, 100), (60, 10)]).tolist() == [
        True,
        False,
        False,
    ]
    assert hillside.raycast((50, 100), [(150, 150), (100, 200)])[0].tolist() == [True, False]
    heights = hills(60, 60, seed=4, relief=9)
    terrain = make_map(heights, cart)
    ends = terrain.random_points((300, 300), 60)
    for route in terrain.routes(ends[:30].round(-1), ends[30:].round(-1)):
        assert oracle.cross_slopes(heights, 10, route.points).max(initial=0) <= 0.2 + 1e-6
    straight = np.linspace((0, 300), (590, 300), 60)
    assert oracle.cross_slopes(heights, 10, straight).max() > 0.25


def test_sixteen_neighbours_match_grass(make_map, data):
    terrain = make_map(data / "oracle/tujunga300_dem.tif", ["langmuir"], neighbours=16)
    with rasterio.open(data / "oracle/tujunga300_rwalk16.tif") as grass:
        expected, start = grass.read(1), centres(terrain, 150 * 300 + 150)
    np.testing.assert_allclose(terrain.cost_field(start), expected, 1e-6)
    nodes = ground_nodes(terrain, np.random.default_rng(0), 50)
    for planner, excess in ("exact", 1e-6), ("auto", 0.01), ("fast", 0.05):
        routes = terrain.routes(start, centres(terrain, nodes), None, planner, False)
        ratios = [route.cost for route in routes] / expected.ravel()[nodes]
        assert ratios.min() > 1 - 1e-6
        assert ratios.mean() < 1 + excess


def test_every_agent_takes_the_time_that_its_route_predicts(make_map):
    terrain = make_map(hills(40, 40, seed=5, relief=4), (*AGENTS, "herzog", "irmischer-clarke"))
    world, start, goal = navcore.World(terrain, avoidance="none"), (30, 40), (350, 330)
    ids = [world.spawn(start, name)[0] for name in terrain.profiles]
    world.set_goals(ids, goal)
    predicted = np.array([terrain.route(start, goal, name).time for name in terrain.profiles])
    taken = np.zeros(len(ids))
    for second in range(1, int(1.2 * predicted.max())):
        taken[world.step(1).arrived] = second
    np.testing.assert_allclose(taken, predicted, 0.015)
    assert len(set(predicted.round())) == len(ids)
