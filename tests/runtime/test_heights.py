"""Height edits against a fresh bake; and maps that are made from heights, copied and reset."""

import io

import numpy as np
import pytest
from hypothesis import given, settings

import navcore
from navcore import AgentState, Box, Circle, InputError, LimitError, Map, MapError, World
from navcore.crowd.q_tables import usual_table
from navcore.internal.crowds import LearningParameters
from navcore.pathfinding.graphs.saved_edits import edits_of, set_edits
from navcore.storage import map_file
from navcore_bake.avoidance.training import score
from tests.earthworks import WORKS, crater, dig, flattened, hole
from tests.oracles.edits import Edited
from tests.terrain import centres, costs_of, ground_nodes, ground_points, hills, random_terrain


def assert_same_ground(edited, fresh, random):
    np.testing.assert_array_equal(edited.heights, fresh.heights)
    here, there = ground_points(fresh, random, 40).reshape(2, -1, 2)
    np.testing.assert_array_equal(edited.height_at(here), fresh.height_at(here))
    np.testing.assert_array_equal(edited.viewshed(here[0]), fresh.viewshed(here[0]))
    np.testing.assert_array_equal(
        edited.line_of_sight(here, there), fresh.line_of_sight(here, there)
    )
    for profile in fresh.profiles:
        assert_same_routes(edited, fresh, profile, random)


def assert_same_routes(edited, fresh, profile, random):
    start, *goals = ground_nodes(fresh, random, 20)
    ends = centres(fresh, start), centres(fresh, goals)
    field = fresh.cost_field(ends[0], profile, snap=0)
    np.testing.assert_allclose(edited.cost_field(ends[0], profile, snap=0), field, rtol=1e-9)
    least = field.ravel()[goals]
    assert edited.reachable(*ends, profile, snap=0).tolist() == np.isfinite(least).tolist()
    for planner, most in ("exact", 1), ("astar", 1), ("auto", 1.05), ("fast", 1.05):
        routes = edited.routes(*ends, profile, planner, False, snap=0)
        costs = np.array([route.cost for route in routes])
        assert (least * (1 - 1e-9) <= costs).all()
        assert (costs <= least * most * (1 + 1e-9)).all()
    for graphs in zip(*(_graphs_of(one, profile) for one in (edited, fresh)), strict=True):
        np.testing.assert_equal(*((costs_of(graph), *graph.tiles) for graph in graphs))


def _graphs_of(terrain, profile):
    return [terrain._graphs.terrain(profile, walking) for walking in (False, True)]


@pytest.mark.parametrize("rise", [-3, 3])
def test_a_cart_minds_new_ground_beside_its_steps_as_on_a_fresh_bake(rise):
    random = np.random.default_rng(0)
    heights = random.uniform(0, 0.1, (20, 20))
    edited = Map.from_heights(heights, 1, "ox_cart")
    for patch in heights[7:12, 7:12] + rise, heights[7:12, 7:12]:
        edited.set_heights(patch, 7, 7)
        assert_same_ground(edited, Map.from_heights(edited.heights, 1, "ox_cart"), random)


@settings(max_examples=25)
@given(random_terrain())
def test_small_maps_equal_a_fresh_bake_after_any_height_edits(case):
    heights, random = case
    profiles = "adult", "tobler", "herzog"
    edited = Map.from_heights(heights, 10, profiles)
    for _ in range(5):
        work, cells = random.choice([*WORKS, hole]), random.integers(1, 9)
        patch, row, column = dig(edited, work, cells, random)
        heights[row : row + len(patch), column : column + patch.shape[1]] = patch
        assert_same_ground(edited, Map.from_heights(heights, 10, profiles), random)


@pytest.mark.parametrize("seed", range(4))
def test_cliffs_and_islands_equal_a_fresh_bake_among_other_edits(bake, seed):
    heights, random = hills(90, 110, seed, relief=20, smoothness=3), np.random.default_rng(seed)
    heights[hills(90, 110, seed + 9, smoothness=3) > 56] = np.nan
    heights[0, 0] = 50
    options = {"profiles": ("adult", "tobler"), "neighbours": 16 if seed == 3 else 8}
    edited = Edited(terrain := navcore.load(bake(heights, **options)))
    for count in 1, 2, 1, 25, 1, 3:
        for _ in range(count):
            dig(terrain, random.choice([*WORKS, hole]), random.integers(3, 25), random)
            edited.edit_at_random(random, 8)
        fresh = navcore.load(bake(np.array(terrain.heights), **options))
        edits = edits_of(terrain._graphs)
        set_edits(fresh._graphs, edits._replace(heights=edits_of(fresh._graphs).heights))
        assert_same_ground(terrain, fresh, random)


def test_a_map_from_heights_equals_one_from_a_file(make_map):
    heights = hills(40, 50, seed=1)
    heights[10:14, 20:30] = np.nan
    made = Map.from_heights(np.ma.masked_invalid(heights), 10, ["elder", "tobler"])
    assert_same_ground(made, make_map(heights, made.profiles), np.random.default_rng(0))
    np.testing.assert_array_equal(made.to_source(made.to_local((30, 40))), (30, 40))
    world, saved = World(made), io.BytesIO()
    world.set_goals(world.spawn([(0, 0), (50, 0)]), (200, 100))
    world.step(5), world.save(saved), saved.seek(0)
    np.testing.assert_array_equal(
        World.load(saved, made).step(9).positions, world.step(9).positions
    )


def test_the_shipped_q_table_avoids_as_well_as_a_newly_trained_one(flat):
    rewards = LearningParameters(*vars(navcore.Learning()).values())
    trained = score(flat._q_table(), rewards)
    # Late rounds of training score from -1.5 to -2.3, and an untrained table -3.5.
    assert score(usual_table(), rewards) > trained - 0.5


def test_arrays_that_were_returned_keep_their_heights(field):
    baked = field.heights
    field.set_heights([[1.0]], 5, 6)
    row = field.heights[5]
    field.set_heights([[2.0]], 5, 6)
    assert field.heights[5, 6] == 2
    field.set_heights([[3.0]], 5, 6)
    assert (baked[5, 6], row[6], field.heights[5, 6]) == (100, 1, 3)
    assert not field.heights.flags.writeable


def test_a_link_is_out_of_use_while_its_end_is_a_hole(field):
    link, ends = field.add_link((0, 0), (500, 500), 1), ((0, 0), (520, 500))
    field.set_heights([[np.nan]], 50, 50)
    assert not field.route(*ends).links
    field.set_heights([[101]], 50, 50)
    assert field.route(*ends).links[0][0] == link


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((2, 2)), 100, 0), "not all on the map"),
        ((np.zeros((1, 102)),), "not all on the map"),
        (([[0]], -1), "row must be"),
        (([[0]], 0, 1.5), "col must be"),
        (([[0, np.inf]],), "not inf"),
        (([[-3.4e38]],), "NaN for a hole"),
        (([[1e300]],), "NaN for a hole"),
        (([0, 1],), "rows and columns"),
        ((np.zeros((0, 3)),), "rows and columns"),
        (([[0], [1, 2]],), "must be numbers"),
        (([["1"]],), "must be numbers"),
        ((np.full((101, 101), np.nan),), "no ground"),
    ],
)
def test_a_bad_patch_is_explained_and_changes_nothing(field, arguments, message):
    with pytest.raises(InputError, match=message):
        field.set_heights(*arguments)
    assert field.revision == 0
    assert (field.heights == 100).all()


def test_bad_arguments_to_from_heights_are_explained(monkeypatch):
    for arguments, message in [
        (([[np.nan, np.nan]], 1), "no ground"),
        (([[0]], 1), "two cells"),
        (([[0, 0]], 0), "cell_size"),
        (([[0, 0]], 1, ["adlut"]), "unknown profile"),
        (([[0, 0]], 1, []), "at least one"),
    ]:
        with pytest.raises(InputError, match=message):
            Map.from_heights(*arguments)
    monkeypatch.setenv("NAVCORE_MAX_CELLS", "3")
    with pytest.raises(LimitError):
        Map.from_heights([[0, 0], [0, 0]], 1)


@pytest.mark.parametrize("profile", ["adult", "tobler"])
def test_agents_go_round_a_new_wall_and_back_through_a_breach(profile):
    terrain = Map.from_heights(np.zeros((60, 60)), 1, profile)
    world = World(terrain)
    ids = world.spawn([(5, 10)])
    world.set_goals(ids, (55, 10))
    world.step(1)
    for row in range(10, 60):  # A diagonal wall, which a chord would slip through.
        terrain.set_heights([[8.0]], row, 45 - row // 2)
    world.step(0)
    (route,) = world.routes(ids)
    assert route[:, 1].max() > 49
    assert route[:, 2].max() < 2
    terrain.reset()
    world.step(0)
    assert world.routes(ids)[0][:, 1].max() < 11


def test_agents_stand_on_the_new_ground_or_beside_a_hole():
    terrain = Map.from_heights(np.zeros((40, 40)), 1)
    world = World(terrain)
    ids = world.spawn([(10, 10), (30, 30), (2, 38)])
    terrain.add_link((2, 38), (30, 28), 5, two_way=False)
    world.set_goals(ids[2], (38, 28))
    assert world.step(1).states[2] == AgentState.CROSSING
    terrain.set_heights(crater(np.zeros((11, 11)), 5, np.random.default_rng(0)), 24, 5)
    terrain.set_heights(np.full((7, 7), np.nan), 7, 27)
    positions = world.step(0).positions
    np.testing.assert_allclose(positions[:, 2], terrain.height_at(positions), atol=1e-6)
    assert positions[0, 2] < -0.2
    assert np.hypot(*(positions[1, :2] - 30)) < 4
    assert world.step(20).states[2] == AgentState.ARRIVED


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_copy_has_the_edits_so_far_and_then_its_own(hilly_path, monkeypatch, is_mapped):
    monkeypatch.setattr(map_file, "MAPPED_FROM", 0 if is_mapped else 2**40)
    first, random = navcore.load(hilly_path), np.random.default_rng(0)
    dig(first, flattened, 40, random)
    first.block(Circle((200, 200), 30))
    first.scale_cost(Box((500, 100), (200, 50)), 0.5, profiles="adult")
    link = first.add_link((0, 0), (900, 700), 3)
    second, third = first.copy(), first.copy()
    assert_same_ground(second, first, random)
    dig(second, hole, 20, random)
    second.remove_link(link)
    assert second.add_link((0, 0), (90, 0), 3) == link + 1
    assert_same_ground(third, first, random)
    first.close()
    with pytest.raises(MapError, match="closed"):
        first.copy()
    second.reset()
    assert_same_ground(second, navcore.load(hilly_path), random)
    assert third.route((0, 0), (900, 700)).links


@pytest.mark.parametrize("seed", range(3))
def test_saved_edits_replace_any_others(hilly_path, seed):
    random, maps = np.random.default_rng(seed), [navcore.load(hilly_path) for _ in range(2)]
    for terrain in maps:
        edited = Edited(terrain)
        for _ in range(12):
            dig(terrain, random.choice([*WORKS, hole]), 15, random)
            edited.edit_at_random(random, 20)
    set_edits(maps[0]._graphs, saved := edits_of(maps[1]._graphs))
    np.testing.assert_equal(edits_of(maps[0]._graphs)[:4], saved[:4])
    assert_same_ground(*maps, random)
