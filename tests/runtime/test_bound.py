"""By default no route costs 5% more than the best, on ground that is made to defeat the tiles."""

import msgspec
import numpy as np
import pytest

import navcore
from navcore.pathfinding.building import sizes
from navcore.pathfinding.graphs import fast
from navcore.pathfinding.hierarchy.tiles import build_tiles
from navcore_bake.layers.settings import LayerSource
from tests import levels
from tests.odd_ground import blobs, edited, maze, noise, priced_pairs, stripes, weave
from tests.terrain import centres, costs_of, hills, write_dem

SIDE = 385
FLAT = np.zeros((SIDE, SIDE))
ODD = {
    "dear discs": lambda side: blobs(side, 100, seed=1),
    "specks": lambda side: blobs(side, 1000, radii=(1, 4)),
    "a weaving road": lambda side: weave(side, 0.1) * 10,
    "stripes": lambda side: stripes(side, 10, 3, 0.2),
    "a maze": lambda side: maze(side, np.nan, 3),
}


def worst_excess(terrain, starts=3, goals=25, **options):
    *ends, least = priced_pairs(terrain, starts, goals)
    costs = np.array([route.cost for route in terrain.routes(*ends, smooth=False, **options)])
    assert (costs >= least * (1 - 1e-6)).all()
    return (costs / least).max() - 1


@pytest.fixture(scope="module")
def bake_large(bake):
    """Bakes a map with as few landmarks as a large one, on which long routes may go unproved."""

    def run(heights, profile="length", **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sizes, "landmark_count", lambda _: 16)
            return bake(heights, (profile,), **options)

    return run


@pytest.fixture(scope="module")
def plain_path(bake_large):
    return bake_large(FLAT)


@pytest.fixture
def unproved(monkeypatch):
    monkeypatch.setattr(fast, "_PROVABLE_CELLS", 0)


@pytest.mark.parametrize("name", ODD)
def test_every_route_on_a_small_map_is_within_the_bound(plain_path, name):
    assert worst_excess(edited(plain_path, ODD[name](SIDE)), planner="fast") <= 0.045


@pytest.mark.parametrize("name", ODD)
def test_so_is_every_route_on_a_large_map_with_odd_edits(plain_path, unproved, name):
    assert worst_excess(edited(plain_path, ODD[name](SIDE)), planner="fast") < 0.05


@pytest.mark.parametrize(
    "factors", [noise(SIDE, 2, 1), weave(SIDE, 0.1) * 10], ids=["noise", "road"]
)
def test_and_on_one_with_an_odd_cost_raster(bake_large, unproved, tmp_path, factors):
    graph = LayerSource("cost", str(write_dem(tmp_path / "cost.tif", factors)))
    terrain = navcore.load(bake_large(FLAT, layers=(graph,)))
    assert worst_excess(terrain, planner="fast") < 0.05


@pytest.mark.parametrize("side", [-1, 1])
def test_an_end_in_dear_ground_beside_a_border_leaves_it_at_once(plain_path, unproved, side):
    """The ground across the border is cheap, and the portals are far along it."""
    terrain, factors = navcore.load(plain_path), np.ones((SIDE, SIDE))
    factors[101:123, 26:33] = 8
    terrain.scale_cost(factors > 1, 8)
    ends = [centres(terrain, row * SIDE + 31) for row in range(108, 117)], (3840, 2700)
    ours, best = (
        np.array([route.cost for route in terrain.routes(*ends[::side], None, planner, False)])
        for planner in ("fast", "exact")
    )
    assert (ours < 1.05 * best).all()


@pytest.mark.parametrize(("span", "spacing"), [(80, 250), (30, 50), (40, 320)])
def test_links_that_save_little_each_are_taken_where_they_add_up(
    plain_path, unproved, span, spacing
):
    terrain = navcore.load(plain_path)
    for x in range(0, 3700, spacing):
        terrain.add_link((x, 2020), (x + span, 2020), 10)
    ends = [(0, y) for y in range(1820, 2300, 100)], (3840, 2020)
    ours, best = (
        np.array([route.cost for route in terrain.routes(*ends, None, planner, False)])
        for planner in ("fast", "exact")
    )
    assert (best < 0.95 * 3840).all()
    assert (ours < 1.05 * best).all()


def test_routes_by_many_links_are_real_and_within_the_bound(plain_path, unproved):
    terrain, random = edited(plain_path, blobs(SIDE, 30)), np.random.default_rng(0)
    for start, end in random.uniform(0, 3840, (8, 2, 2)):
        terrain.add_link(start, end, 300)
    for start in random.uniform(1000, 1600, (60, 2)):  # Some tiles get over eight.
        terrain.add_link(start, start + (60, random.uniform(-60, 60)), 20, two_way=False)
    assert worst_excess(terrain, planner="fast") < 0.05


def test_ordinary_hills_have_next_to_no_losses_and_long_routes_there_need_no_proof(
    bake_large, unproved
):
    terrain = navcore.load(bake_large(hills(SIDE, SIDE, seed=1, relief=20, smoothness=6), "tobler"))
    assert (terrain._graph(None).tiles.losses > 0).mean() < 0.02
    ends = [(0, y) for y in range(0, 3840, 100)], [(3840, y) for y in range(3800, -1, -100)]
    audited, proved = (
        sum(route.expanded for route in terrain.routes(*ends, planner="fast", max_excess=most))
        for most in (None, 0.045)
    )
    assert audited < proved / 2


def test_an_edit_measures_the_borders_as_a_bake_would(plain_path):
    terrain = edited(plain_path, weave(SIDE, 0.1))
    graph = terrain._graph(None)
    assert (graph.tiles.losses[6 * 12 : 7 * 12, 0] > 0).all()
    np.testing.assert_equal(tuple(graph.tiles), tuple(build_tiles(costs_of(graph), 1)))
    terrain.scale_cost(np.ones((SIDE, SIDE), bool), 1)
    assert not graph.tiles.losses.any()


def test_sixteen_neighbours_are_held_to_their_own_best(bake_large, unproved):
    terrain = navcore.load(bake_large(FLAT, neighbours=16))
    ends = (0, 0), [(3840, y) for y in range(1500, 2100, 100)]
    for route, best in zip(
        *(terrain.routes(*ends, None, planner, False) for planner in ("fast", "exact")), strict=True
    ):
        assert route.cost <= 1.045 * best.cost


def test_auto_holds_a_model_to_the_bound(hilly_path):
    terrain = navcore.load(hilly_path)
    model = terrain._graph(None).model()
    model.info = msgspec.structs.replace(model.info, weight=3.0)
    assert worst_excess(terrain, planner="learned") > 0.05
    assert worst_excess(terrain, model="landmark-mix") <= 0.045


def test_a_route_among_the_pillars_of_a_level_is_within_the_bound(make_map, tmp_path):
    random = np.random.default_rng(0)
    pillars = [
        levels.box((x, y, 0), (x + wide, y + deep, 3))
        for x, y, wide, deep in random.uniform((1, 1, 0.2, 0.2), (18, 18, 2, 2), (30, 4))
    ]
    source = levels.write_obj(
        tmp_path / "hall.obj", np.concatenate([levels.ground(20, 20), *pillars])
    )
    level = make_map(source, ("length",), max_drop=0)
    for centre in random.uniform(0, 20, (40, 2)):
        level.scale_cost(navcore.Circle(centre, 0.6), 3)
    ends = level.random_points((0.5, 0.5), 1000).reshape(2, 500, 3)
    ours, best = (
        np.array([route.cost for route in level.routes(*ends, None, planner, False)])
        for planner in ("fast", "exact")
    )
    assert np.isfinite(best).sum() > 200
    assert (ours <= 1.045 * best + 1e-9).all()
