"""The planners that may trade cost for speed, and the published grid benchmarks."""

import numpy as np
import pytest
import rasterio

import navcore
from navcore.pathfinding.building import sizes
from tests.oracles import routes as oracle
from tests.terrain import centres, ground_nodes, hills, nodes_at


def sample(terrain, profile=None, starts=8, goals=60):
    """Pairs of cell centres that are joined, and their least costs."""
    random = np.random.default_rng(0)
    firsts, lasts = (
        ground_nodes(terrain, random, starts),
        ground_nodes(terrain, random, (starts, goals)),
    )
    fields = (terrain.cost_field(centres(terrain, first), profile).ravel() for first in firsts)
    least = np.concatenate([field[row] for field, row in zip(fields, lasts, strict=True)])
    kept = np.isfinite(least) & (least > 0)
    return (
        centres(terrain, firsts.repeat(goals)[kept]),
        centres(terrain, lasts.ravel()[kept]),
        least[kept],
    )


def excess(routes, least):
    return np.array([route.cost for route in routes]) / least - 1


@pytest.mark.parametrize("profile", ["tobler", "adult", "langmuir", "length"])
@pytest.mark.guards_answers
@pytest.mark.slow
def test_fast_returns_real_paths_near_the_best_for_far_less_work(tujunga_path, profile):
    terrain = navcore.load(tujunga_path)
    *ends, least = sample(terrain, profile)
    routes = terrain.routes(*ends, profile, "fast", smooth=False)
    over = excess(routes, least)
    assert over.min() > -1e-9
    assert over.mean() < 0.01
    assert over.max() < 0.05
    grid = terrain.heights.tolist()
    for route, *pair in list(zip(routes, *ends, strict=True))[::20]:
        np.testing.assert_array_equal(route.points[[0, -1], :2], pair)
        assert (np.abs(np.diff(route.points[:, :2], axis=0)).max(axis=1) == 30).all()
        nodes = nodes_at(terrain, route.points)
        assert oracle.path_cost(grid, 30, profile, nodes) == pytest.approx(route.cost)
    exact = terrain.routes(*ends, profile, "exact", smooth=False)
    assert sum(route.expanded for route in routes) < sum(route.expanded for route in exact) / 4
    assert terrain._graph(profile).info.auto == "fast"


@pytest.mark.guards_answers
@pytest.mark.slow
def test_a_large_map_is_small_and_keeps_its_promises_among_cliffs(bake, data, monkeypatch):
    monkeypatch.setattr(sizes, "LARGE_CELLS", 100_000)
    with rasterio.open(data / "dem/exploradores_aster30.tif") as source:
        heights = source.read(1, masked=True).astype("f4").filled(np.nan)[:513, :513]
    path = bake(heights, ("tobler",), size=30)
    terrain = navcore.load(path)
    assert path.stat().st_size < 32 * heights.size
    *ends, least = sample(terrain)
    # A large map's fields add up arcs of single precision.
    assert np.abs(excess(terrain.routes(*ends, planner="exact", smooth=False), least)).max() < 1e-7
    over = excess(terrain.routes(*ends, planner="fast", smooth=False), least)
    assert over.mean() < 0.01
    assert over.max() < 0.05
    expected = oracle.dijkstra(heights, 30, "tobler", [nodes_at(terrain, ends[0][0])])
    np.testing.assert_allclose(terrain.cost_field(ends[0][0]).ravel(), expected, rtol=1e-6)


@pytest.mark.parametrize("planner", ["auto", "fast", "learned", "bidirectional-first"])
@pytest.mark.parametrize("bound", [0, 0.004, 0.02])
def test_a_stated_bound_holds(tujunga300, planner, bound):
    *ends, least = sample(tujunga300, goals=15)
    free, bounded = (
        excess(tujunga300.routes(*ends, planner=planner, smooth=False, max_excess=most), least)
        for most in (None, bound)
    )
    assert bounded.max() <= bound + 1e-9
    assert free.max() > 0.004


def test_two_searches_do_less_than_one_and_the_first_meeting_is_a_real_path(tujunga300):
    *ends, least = sample(tujunga300, goals=5)
    plain, both, first = (
        tujunga300.routes(*ends, planner=planner, smooth=False)
        for planner in ("astar", "bidirectional", "bidirectional-first")
    )
    assert np.abs(excess(both, least)).max() < 1e-9
    assert sum(route.expanded for route in both) < sum(route.expanded for route in plain)
    assert -1e-9 < excess(first, least).min() <= np.median(excess(first, least)) < 0.05
    for route in first:
        assert oracle.polyline_cost(route.points, "tobler") == pytest.approx(route.cost)


def test_fast_finds_a_way_that_no_portal_covers(make_map):
    heights = np.zeros((33, 200))
    heights[1::2] = np.nan  # Seventeen corridors cross each border, which has eight portals.
    terrain = make_map(heights, ("length",))
    ends = [[(x, y) for y in range(0, 330, 20)] for x in (0, 1990)]
    assert [route.cost for route in terrain.routes(*ends, planner="fast")] == pytest.approx(
        [1990] * 17
    )


def test_fields_and_routes_over_costs_of_every_magnitude(make_map):
    heights = hills(70, 70, seed=5, relief=60, smoothness=0.6)
    terrain, random = make_map(heights, ("tobler",)), np.random.default_rng(0)
    for count in (1, 3000):
        sources = ground_nodes(terrain, random, count)
        expected = oracle.dijkstra(heights, 10, "tobler", sources)
        np.testing.assert_allclose(terrain.cost_field(centres(terrain, sources)).ravel(), expected)
    assert expected.max() > 1e12
    *ends, least = sample(terrain)
    assert np.abs(excess(terrain.routes(*ends, planner="exact", smooth=False), least)).max() < 1e-9
    assert excess(terrain.routes(*ends, planner="fast", smooth=False), least).max() < 0.05


def test_threads_change_no_route(tujunga300):
    *ends, _ = sample(tujunga300, goals=10)
    for planner in ("exact", "fast"):
        one, two = (tujunga300.routes(*ends, planner=planner, threads=count) for count in (1, 2))
        assert [route.points.tobytes() for route in one] == [
            route.points.tobytes() for route in two
        ]


@pytest.mark.parametrize(
    "name",
    [
        "Berlin_0_256",
        "random-32-32-10",
        "room-32-32-4",
        "warehouse-10-20-10-2-1",
        "maze512-8-0",
        "32room_000",
    ],
)
def test_every_moving_ai_scenario_has_its_published_length(make_map, data, name):
    (source,), (scenarios,) = (data.glob(f"movingai/*/{name}{end}") for end in (".map", "*.scen"))
    terrain = make_map(source, ("length",))
    *columns, published = np.loadtxt(scenarios, skiprows=1, usecols=range(4, 9), unpack=True)
    ends = [np.column_stack([x, terrain.shape[0] - 1 - y]) for x, y in (columns[:2], columns[2:])]
    routes = terrain.routes(*ends, planner="exact", smooth=False)
    # The files round to six digits or more.
    np.testing.assert_allclose([route.cost for route in routes], published, rtol=1e-5)
    np.testing.assert_allclose([route.length for route in routes], published, rtol=1e-5)
    over = excess(terrain.routes(*ends, planner="fast", smooth=False), np.maximum(published, 1))
    assert over.mean() < 0.01
    assert over.max() < 0.05


def test_two_searches_do_not_meet_over_a_cliff(make_map):
    heights = np.zeros((40, 40))
    heights[:30, 20] = 60  # a wall, which tobler may climb at a vast cost
    terrain = make_map(heights, ("tobler",))
    for goal in (210, 300), (220, 350), (300, 200):
        first, best = (
            terrain.route((190, 300), goal, planner=name, smooth=False).cost
            for name in ("bidirectional-first", "exact")
        )
        assert best * (1 - 1e-12) <= first < 1.25 * best
