"""Under many height edits and links, the landmarks' bounds stay true and the planners quick."""

import io

import numpy as np
import pytest

import navcore
from navcore import Map, World
from navcore.pathfinding.building import sizes
from navcore.pathfinding.graphs import fast, guidance, potentials
from tests.earthworks import WORKS, add_links, dig, hole
from tests.oracles.edits import Edited
from tests.terrain import centres, ground_nodes, hills


@pytest.fixture
def as_if_large(monkeypatch):
    """Maps get as few landmarks as a large one, and long routes may go unproved."""
    monkeypatch.setattr(sizes, "landmark_count", lambda _: 16)
    monkeypatch.setattr(fast, "_PROVABLE_CELLS", 0)


def islands(seed, side=100):
    heights = hills(side, side + 10, seed, relief=14, smoothness=3)
    heights[hills(side, side + 10, seed + 9, smoothness=4) > 52] = np.nan
    heights[0, 0] = 50
    return heights


def assert_bounded(terrain, random, starts=3):
    """Checks the bounds to all cells, and some routes, against fields, which use no landmarks."""
    for start in ground_nodes(terrain, random, starts):
        field = terrain.cost_field(centres(terrain, start), snap=0).ravel()
        if not len(cells := np.flatnonzero(np.isfinite(field))):
            continue
        cells = random.choice(cells, 1500)
        least = terrain._graph(None).lower_bounds(np.full_like(cells, start), cells)
        assert (least <= field[cells] * (1 + 1e-6)).all()
        ends = centres(terrain, start), centres(terrain, cells[:25])
        for planner, most in ("exact", 1 + 1e-6), ("fast", 1.05):
            costs = np.array([one.cost for one in terrain.routes(*ends, None, planner, False)])
            assert (field[cells[:25]] * (1 - 1e-6) <= costs).all()
            assert (costs <= field[cells[:25]] * most).all()


@pytest.mark.parametrize("seed", range(6))
def test_bounds_hold_through_any_sequence_of_edits(as_if_large, seed):
    random, links = np.random.default_rng(seed), []
    terrain = Map.from_heights(islands(seed), 10, ["adult", "tobler", "herzog"][seed % 3])
    edited = Edited(terrain)
    for _ in range(30):
        match random.integers(5):
            case 0:
                links += add_links(terrain, random.integers(1, 20), 12, random.random(), random)
            case 1:
                for _ in range(len(links) // 3):
                    terrain.remove_link(links.pop(random.integers(len(links))))
            case 2:
                edited.edit_at_random(random, 25)
            case _:
                dig(terrain, random.choice([*WORKS, hole]), random.integers(3, 40), random)
        assert_bounded(terrain, random)


@pytest.mark.parametrize(("count", "most_kept_apart"), [(40, 2560), (400, 2560), (400, 100)])
@pytest.mark.parametrize("share", [0, 0.5])
def test_bounds_hold_among_long_links(as_if_large, monkeypatch, count, most_kept_apart, share):
    monkeypatch.setattr(guidance, "_MOST_LINKS", most_kept_apart)
    terrain, random = Map.from_heights(islands(1, 200), 10), np.random.default_rng(count)
    add_links(terrain, count, 120, share, random)
    assert len(terrain._graph(None).bounds.shortcuts.costs) > 8
    assert_bounded(terrain, random, 6)


def expansions(terrain, planner="fast"):
    ends = centres(terrain, ground_nodes(terrain, np.random.default_rng(0), (2, 60)))
    return sum(route.expanded for route in terrain.routes(*ends, None, planner, False))


@pytest.mark.parametrize(("span", "share"), [(3, 0.3), (25, 0.3), (200, 0), (200, 0.4)])
def test_a_thousand_links_leave_exact_as_quick(tujunga300_path, span, share):
    terrain, random = navcore.load(tujunga300_path), np.random.default_rng(0)
    before = expansions(terrain, "exact")
    add_links(terrain, 1000, span, share, random)
    assert expansions(terrain, "exact") < 2 * before
    assert_bounded(terrain, random)


@pytest.mark.parametrize("edits", [20, 150])
def test_long_routes_over_earthworks_and_ladders_need_no_proof(as_if_large, edits):
    heights, random = hills(400, 400, seed=1, relief=15, smoothness=6), np.random.default_rng(0)
    terrain = Map.from_heights(heights, 10, "tobler")
    for number in range(edits):
        dig(terrain, WORKS[number % len(WORKS)], 12, random)
    add_links(terrain, 60, 3, 0.3, random)
    ends = [(0, y) for y in range(0, 3990, 100)], [(3990, y) for y in range(3900, -1, -100)]
    audited, proved = (
        sum(route.expanded for route in terrain.routes(*ends, planner="fast", max_excess=most))
        for most in (None, 0.045)
    )
    assert audited < proved / 2
    assert_bounded(terrain, random, 8)


def test_fast_takes_a_new_pass_and_a_causeway_without_a_proof(as_if_large):
    heights = np.zeros((400, 400), np.float32)
    heights[20:, 130:134], heights[:, 260:264] = 100, np.nan
    terrain, ends = Map.from_heights(heights, 10), ((0, 500), (3990, 500))
    terrain.route((0, 0), (2000, 0))
    terrain.set_heights(np.zeros((5, 4)), 348, 260)
    assert terrain.route(*ends).length > 7000
    terrain.set_heights(np.zeros((5, 4)), 348, 130)
    assert terrain.route(*ends).length < 4050
    assert terrain.route(*ends).expanded < 1000


def test_a_crater_is_mended_near_by_and_not_surveyed_anew(monkeypatch):
    terrain = Map.from_heights(hills(300, 300, seed=2, relief=5, smoothness=8), 10)
    monkeypatch.setattr(potentials, "survey_landmarks", None)
    graph = terrain._graph(None)
    baked = graph.potentials
    dig(terrain, WORKS[0], 10, np.random.default_rng(0))
    assert 0 < (graph.potentials.whole() != baked.whole()).mean() < 0.005
    terrain.reset()
    assert graph.potentials is baked


@pytest.mark.parametrize("cells", [8, 40])
def test_a_settled_map_searches_alike_whatever_the_order_of_the_edits(as_if_large, cells):
    """That is what lets a saved world go on with the same bits."""
    terrain = Map.from_heights(hills(200, 200, seed=3, relief=8), 10)
    random = np.random.default_rng(0)
    ends = centres(terrain, ground_nodes(terrain, random, (2, 30)))
    for number in range(25):
        dig(terrain, WORKS[number % len(WORKS)], cells, random)
        terrain.remove_link(add_links(terrain, 3, 10, 0.2, random)[0])
        terrain.route(*ends[:, 0])

    def searches(one):
        return [(route.cost, route.expanded) for route in one.routes(*ends)]

    assert searches(terrain) != searches(terrain.copy())
    for edits_before_a_search in 0, 0, 1:
        terrain._graphs.settle()
        maps = terrain, terrain.copy()
        for one in maps * edits_before_a_search:
            dig(one, WORKS[2], 20, np.random.default_rng(1))
        assert searches(maps[0]) == searches(maps[1])


def test_a_world_that_was_saved_amid_edits_goes_on_with_the_same_bits():
    terrain = Map.from_heights(hills(120, 120, seed=3, relief=8), 10)
    unedited, random = terrain.copy(), np.random.default_rng(0)
    world, places = World(terrain, search_budget=3000), terrain.random_points((0, 0), 90)
    world.set_goals(ids := world.spawn(places[:30]), places[30:60])
    for number in range(15):
        dig(terrain, WORKS[number % len(WORKS)], 8, random)
        terrain.remove_link(add_links(terrain, 3, 10, 0.2, random)[0])
        world.step(0.1)
    world.save(saved := io.BytesIO()), saved.seek(0)
    worlds = world, World.load(saved, unedited)
    for one in worlds:
        one.set_goals(ids, places[60:])
    for _ in range(40):
        np.testing.assert_array_equal(*(one.step(0.5).positions for one in worlds))
