"""Arrays of booleans as areas, such as what some observers see."""

from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings

import navcore
from navcore import InputError, World
from tests.oracles.edits import Edited
from tests.runtime.test_edits import assert_agrees
from tests.terrain import centres, densely, ground_nodes, hills, nodes_at, random_terrain

POST, START, GOAL = (550, 450), (30, 430), (1060, 470)


@pytest.fixture(scope="module")
def valleys_path(bake):
    return bake(hills(90, 110, seed=4, relief=6))


@pytest.fixture
def valleys(valleys_path):
    return navcore.load(valleys_path)


def share_in(mask, terrain, points):
    """Of the length of a line."""
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1)
    inside = mask.ravel()[nodes_at(terrain, densely(points, 50))].reshape(50, -1)
    return np.average(inside.mean(axis=0), weights=lengths)


@settings(max_examples=12)
@given(random_terrain())
def test_small_maps_stay_exact_through_any_masks(make_map, case):
    heights, random = case
    edited = Edited(terrain := make_map(heights))
    for factor in 10, 0.2, 1:
        dear, shut, opened = random.random((3, *heights.shape)) < [[[0.5]], [[0.2]], [[0.4]]]
        shut[0, 0] = False
        terrain.scale_cost(dear, factor), terrain.block(shut), terrain.unblock(opened.T.copy().T)
        edited.factors[dear], edited.blocked = factor, (edited.blocked | shut) & ~opened
        assert_agrees(edited, "adult", random)


@pytest.mark.parametrize("factor", [0.25, 10, 1000])
def test_exact_stays_exact_and_fast_near_it_among_viewsheds(valleys, factor):
    edited, random = Edited(valleys), np.random.default_rng(0)
    seen = valleys.viewshed([POST, START]) > 0
    valleys.scale_cost(seen, factor)
    edited.factors[seen] = factor
    assert_agrees(edited, "adult", random, ["exact"])
    starts, goals = centres(valleys, ground_nodes(valleys, random, (2, 40)))
    least, fast = (
        np.array([one.cost for one in valleys.routes(starts, goals, None, planner, False)])
        for planner in ("exact", "fast")
    )
    assert np.mean(fast / least) < 1.01


def test_a_dearer_view_gives_a_route_that_is_seen_less_until_it_is_undone(valleys):
    seen, shares, usual = valleys.viewshed(POST) > 0, [], valleys.route(START, GOAL)
    for factor in 1, 3, 100:
        valleys.scale_cost(seen, factor)
        shares.append(share_in(seen, valleys, valleys.route(START, GOAL).points))
    assert shares[0] > 0.25 > shares[1] >= shares[2]
    assert shares[2] < 0.01
    valleys.scale_cost(seen, 1)
    np.testing.assert_array_equal(valleys.route(START, GOAL).points, usual.points)


def test_agents_replan_out_of_view_and_a_saved_world_keeps_the_mask(
    valleys, valleys_path, tmp_path
):
    world, seen = World(valleys), valleys.viewshed(POST) > 0
    world.set_goals(agent := world.spawn(START, speed=8), GOAL)
    world.step(1)
    valleys.scale_cost(seen, 100)
    assert world.step(1).replanned.tolist() == agent.tolist()
    world.save(tmp_path / "world")
    twin = World.load(tmp_path / "world", again := navcore.load(valleys_path))
    np.testing.assert_array_equal(again.cost_field(START), valleys.cost_field(START))
    frames = [world.step(2) for _ in range(150)]
    for frame in frames:
        np.testing.assert_equal(astuple(twin.step(2)), astuple(frame))
    assert any(len(frame.arrived) for frame in frames)
    assert share_in(seen, valleys, np.vstack([frame.positions for frame in frames])) < 0.02


def test_a_mask_of_a_levels_nodes_concerns_just_those(house_path):
    level = navcore.load(house_path)
    start, upstairs = level.nodes[level.nodes[:, 2].argmin()], level.nodes[:, 2] > 2
    usual = level.node_costs(start)
    assert np.isfinite(usual[upstairs]).any()
    level.block(upstairs)
    np.testing.assert_allclose(level.node_costs(start), np.where(upstairs, np.inf, usual))
    level.unblock(upstairs)
    level.scale_cost(np.ones_like(upstairs), 3)
    np.testing.assert_allclose(level.node_costs(start), 3 * usual, rtol=0.1)  # It is cut anew.
    with pytest.raises(InputError, match=rf"shape \({len(usual)},\)"):
        level.block(upstairs[1:])


def test_an_empty_mask_is_no_edit_and_a_wrong_one_an_error(valleys):
    nothing = np.zeros(valleys.shape, bool)
    valleys.block(nothing), valleys.scale_cost(nothing, 5)
    for wrong in valleys.viewshed(POST), nothing.T, nothing.ravel():
        with pytest.raises(InputError, match=r"booleans with the shape \(90, 110\)"):
            valleys.block(wrong)
    assert valleys.revision == 0
