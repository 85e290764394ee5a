"""Structures on terrain and on levels: feet, seams, links, and edits against a fresh build."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import navcore
from navcore.ground.structures import Placement, Site
from navcore.ground.voxels.levels import find_floors
from navcore.ground.voxels.settings import Agility
from navcore.ground.voxels.tiles import Voxeliser
from navcore.storage.manifest import BodyInfo
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window
from tests.oracles.floors import NOTHING, TERRAIN, Reading, content_of
from tests.village import (
    BODY,
    DOWNSTAIRS,
    OUTSIDE,
    SETTINGS,
    UPSTAIRS,
    box,
    bridge,
    clutter,
    house,
    mesh_of,
    placed,
    plane,
    pose,
    stairs,
    village,
    wall,
)

MIDDLE = 30.0, 30.0, 0.0
JUMPING = replace(SETTINGS, agility=Agility(max_jump=0.8))


def terrain(height=lambda x, y: 0 * x, cell=1.0, cells=64):
    y, x = np.mgrid[cells - 1 : -1 : -1, :cells] * cell
    heights = height(x, y).astype(np.float32)
    return Surface(heights, cell, bool(np.isnan(heights).any()))


def built(surface, *parts, at=MIDDLE, angle=0.0, settings=SETTINGS):
    site = Site(settings, surface).with_structure(1, mesh_of(*parts), at, angle)
    return Reading(site.floorplan, surface)


@pytest.mark.parametrize(("cell", "cells", "x"), [(0.25, 256, 30), (1, 64, 30), (90, 4500, 4e5)])
@pytest.mark.parametrize("seed", range(3))
def test_a_hillside_leads_through_a_door_and_upstairs(cell, cells, x, seed):
    heights = np.tile(0.03 * (np.arange(cells) * cell - x), (min(cells, 256), 1))
    surface, at, angle = Surface(np.float32(heights), cell, False), (x, 30, 0.1), pose(seed)[1]
    found = built(surface, house(), at=at, angle=angle)
    assert found.joins(*placed([OUTSIDE, DOWNSTAIRS, UPSTAIRS], at, angle))
    assert found.clearance(placed((0, -2.9, 0.1), at, angle)) == pytest.approx(0.595, abs=0.01)
    assert sum(foot.area for foot in found.plan.feet) == pytest.approx(48.15, abs=0.15)


def test_terrain_stays_under_a_bridge_and_in_a_house_with_no_floor():
    found = built(terrain(), bridge(), placed(house(floor=False), (0, 12, 0)), angle=0.4)
    under, over, low, inside, in_wall, end = placed(
        [(0, 0, 0), (0, 0, 3), (10, 0, 0), (0, 11, 0), (3.9, 12, 0), (15, 0, 0)], MIDDLE, 0.4
    )
    assert found.at([under, inside, low, in_wall]).tolist() == [TERRAIN, TERRAIN, NOTHING, NOTHING]
    assert found.joins(over, end)
    assert not built(terrain(), box((-2, -2, 2), (2, 2, 3))).plan.feet


def test_a_floor_gives_way_where_it_is_buried():
    found = built(terrain(lambda x, y: 0.05 * (x - 30)), plane(5), angle=0.2)
    assert found.at([(28, 30, 0), (32, 30, 0.1)], 0.01).clip(max=0).tolist() == [0, TERRAIN]
    assert not len(found.walls)


@pytest.mark.parametrize(("z", "is_floor", "is_terrain"), [(-1, 0, 1), (0.2, 1, 0), (3, 1, 1)])
def test_a_vast_plane_over_terrain_needs_no_voxels(z, is_floor, is_terrain, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_VOXEL_COLUMNS", "8000000")  # enough for its rim
    found = built(terrain(cell=30, cells=100), plane(300), at=(1500, 1500, z), angle=0.2)
    assert sum(floor.outline.area for floor in found.plan.floors) == pytest.approx(
        is_floor * 600**2, abs=30
    )
    assert (found.at((1510, 1490, 0), 0.01) == TERRAIN) == is_terrain


@pytest.mark.parametrize("seed", range(4))
def test_steep_terrain_has_no_walls_but_those_of_structures(seed):
    surface, angle = (
        terrain(lambda x, y: (1 + 2 * seed) * np.sin(x / 2) * np.cos(y / 3)),
        pose(seed)[1],
    )
    found = built(surface, wall(14, 0.4, 20, footing=20), angle=angle)
    assert sum(foot.area for foot in found.plan.feet) == pytest.approx(14 * 0.412, abs=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_any_heap_of_triangles_gives_valid_outlines(seed):
    random = np.random.default_rng(seed)
    heap = (
        random.normal(size=(200, 3, 3))
        * random.choice([0.05, 1, 5], (200, 1, 1))
        * (1, 1, seed % 3 / 4)
    )
    heap += random.uniform(-8, 8, (200, 1, 3)) * (1, 1, 0.2)
    heap = heap.round(1) + (0.0382, 0.0382, 0) if seed % 2 else heap  # on the lattice's points
    surface = terrain(lambda x, y: np.where(random.random(x.shape) < 0.1, np.nan, np.sin(x * y)))
    plan = built(surface, heap, settings=replace(JUMPING, keep_hidden=True)).plan
    outlines = [floor.outline for floor in plan.floors] + list(plan.feet)
    assert plan.floors
    assert all(one.geom_type == "Polygon" and one.is_valid and one.area for one in outlines)


def test_spans_that_abut_cross_a_hole():
    surface = terrain(lambda x, y: np.where(abs(x - 30) < 7.5, np.nan, 0))
    site, span = Site(SETTINGS, surface), mesh_of(bridge(height=0.1, ramp=0))
    for side in -1, 1:
        site = site.with_structure(side, span, placed((5 * side, 0, 0), MIDDLE, 0.3), 0.3)
    found = Reading(site.floorplan, surface)
    for x in np.linspace(-11, 11, 45):
        assert found.clearance(placed((x, 0, 0.1), MIDDLE, 0.3)) > 1.37
    assert found.joins((*MIDDLE[:2], 0.1), (10, 10, 0))


@pytest.mark.parametrize("seed", range(16))
def test_seams_have_no_cracks(seed):
    (triangles, solid), angle = clutter(seed), pose(seed)[1]
    surface = terrain(lambda x, y: 0.08 + 0.08 * np.sin(x / 1.3 + seed) * np.cos(y / 1.7))
    found = built(surface, triangles, angle=angle, settings=replace(SETTINGS, least_island=0.0))
    walls = placed(found.walls - MIDDLE, angle=-angle)
    free = shapely.box(-20, -20, 20, 20).difference(solid)
    reached = free.buffer(-BODY.radius).buffer(BODY.radius - 0.07)
    assert not reached.contains(shapely.points(walls[walls[:, 2] < 1, :2])).any()
    feet = shapely.union_all(found.plan.feet).buffer(0.003)
    assert feet.contains(
        shapely.points(
            placed(np.pad(shapely.get_coordinates(solid), [(0, 0), (0, 1)]), MIDDLE, angle)
        )
    ).all()


def test_an_overhang_bars_only_the_tall():
    settings = replace(SETTINGS, profiles=(BODY, BodyInfo(0.3, 2.6, 0.4, 1)))
    plan = built(terrain(), box((-2, -1, 2.2), (2, 1, 2.4)), angle=1, settings=settings).plan
    assert not plan.feet
    assert {one.fits for one in plan.overhangs} == {(True, False)}
    assert sum(one.outline.area for one in plan.overhangs) == pytest.approx(8.3, abs=0.5)


@pytest.mark.parametrize(("height", "has_drops"), [(0.3, False), (1.5, True), (2.2, False)])
def test_drops_leave_a_ledge_a_metre_or_two_apart(height, has_drops):
    found = built(terrain(), box((-4, -2, 0), (4, 2, height)), angle=0.7)
    assert (12 <= len(found.plan.links) <= 26) if has_drops else not found.plan.links
    for link in found.plan.links:
        assert found.at(link.way[[0, -1]], 0.01).clip(max=0).tolist() == [0, TERRAIN]
        assert found.clearance(link.way[-1]) > BODY.radius - 0.015


def test_a_drop_through_a_doorway_has_its_room():
    rails = [
        placed(
            wall(6, 0.1, 4, 1.4 * (side == 0), 3.7),
            placed((0, 2.95, 0), angle=side * np.pi / 2),
            side * np.pi / 2,
        )
        for side in range(4)
    ]
    (link,) = built(terrain(), box((-3, -3, 0), (3, 3, 1.5)), *rails, angle=2).plan.links
    assert (link.radius, link.height) == pytest.approx((0.7, 2.2), abs=0.02)


@pytest.mark.parametrize(("gap", "has_jumps"), [(1.5, True), (4.5, False)])
def test_jumps_cross_a_gap_that_is_in_reach(gap, has_jumps):
    mesh = mesh_of(box((-6, -2, -1), (0, 2, 0)), box((gap, -2, -1), (gap + 6, 2, 0)))
    links = Site(JUMPING, baked=[Placement(mesh)]).floorplan.links
    assert {np.sign(link.way[-1, 0] - link.way[0, 0]) for link in links} == (
        {-1, 1} if has_jumps else set()
    )
    assert len(links) <= 10
    assert all(link.way[:, 2].max() == pytest.approx(0.8) for link in links)


def test_a_jump_leads_from_terrain_onto_a_crate():
    links = built(terrain(), box((-1, -1, 0), (1, 1, 0.7)), settings=JUMPING).plan.links
    assert any(link.kind == "jump" and link.way[-1, 2] > link.way[0, 2] + 0.6 for link in links)


def edit_at_random(random, site, surface, standing):
    """One edit. Returns the new site and surface, and keeps `standing` up to date."""
    choice = random.random()
    if choice < 0.25 and standing:
        gone = random.choice(list(standing)).item()
        del standing[gone]
        return site.without_structure(gone), surface
    if choice < 0.45 and surface:
        top, left = random.integers(15, 45, 2).tolist()
        window, heights = Window(top, top + 6, left, left + 5), surface.heights.copy()
        heights[window.slices] = random.choice([np.nan, -1.5, 0.3, 1])
        surface = Surface(heights, 1.0, True)
        return site.with_heights(surface, window), surface
    shapes = house(), bridge(), wall(30), stairs(), box((-8, -8, -1), (8, 8, 3)), plane(20, 1.5)
    at, id = (*random.uniform(12, 50, 2), random.uniform(-0.2, 0.3)), max(standing, default=0) + 1
    standing[id] = Placement(mesh_of(shapes[random.integers(6)]), at, random.uniform(0, 7))
    return site.with_structure(id, *standing[id]), surface


@pytest.mark.parametrize("seed", range(8))
def test_any_edits_give_what_a_fresh_build_does(seed):
    random, settings, standing = np.random.default_rng(seed), JUMPING if seed == 5 else SETTINGS, {}
    surface = terrain(lambda x, y: 0.3 * np.sin(x / 5) * np.cos(y / 7)) if seed % 2 else None
    baked = [Placement(mesh_of(village(2, seed, False), *[plane(200)] * (not surface)), MIDDLE)]
    site = Site(settings, surface, baked)
    if seed % 4 < 2:
        site = Site(settings, surface, baked, site.floorplan)
    for edit in range(9):
        before, was = site, content_of(site.floorplan)
        site, surface = edit_at_random(random, site, surface, standing)
        assert content_of(before.floorplan) == was
        if edit % 3 == 2:
            fresh = Site(settings, surface, [*reversed(standing.values()), *baked])
            assert content_of(site.floorplan) == content_of(fresh.floorplan)


def test_an_edit_voxelises_only_what_is_near_and_keeps_the_rest(monkeypatch):
    surface, baked = (
        terrain(cells=200),
        [Placement(mesh_of(village(25, ground=False)), (100, 100, 0))],
    )
    stored, tiles, content_of_tile = (
        Site(SETTINGS, surface, baked).floorplan,
        [],
        Voxeliser.content_of,
    )
    monkeypatch.setattr(
        Voxeliser, "content_of", lambda *given: tiles.append(given[1]) or content_of_tile(*given)
    )
    site = Site(SETTINGS, surface, baked, stored)
    assert site.floorplan is stored
    assert not tiles
    plan = site.with_structure(1, mesh_of(wall(2)), (108, 108, 0)).floorplan
    assert 1 <= len(set(tiles)) <= 12  # of 64; a roof that reaches in is judged whole
    for kind in "floors", "feet", "links":
        assert len(set(map(id, getattr(stored, kind))) - set(map(id, getattr(plan, kind)))) <= 3


@pytest.mark.parametrize("seed", range(4))
def test_a_structure_stands_on_floors_that_already_allow_for_the_body(seed):
    hull, angle = replace(SETTINGS, is_hull=True), pose(seed)[1]
    stored = find_floors(mesh_of(box((-15, -15, 0), (15, 15, 9))[:, ::-1]), hull).floorplan
    site = Site(hull, stored=stored).with_structure(1, mesh_of(house()), (0, 0, 0), angle)
    found = Reading(site.floorplan)
    assert found.plan.inset == BODY.radius
    assert found.joins((-14, -14, 0), (14, 14, 0), *placed([DOWNSTAIRS, UPSTAIRS], angle=angle))
    assert found.clearance(placed((0, -2.9, 0.1), angle=angle)) == pytest.approx(0.3, abs=0.025)
    assert found.clearance(placed((6, 0, 0), angle=angle)) == pytest.approx(1.7, abs=0.025)
    assert site.without_structure(1).floorplan.floors == stored.floors


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda site, mesh: site.with_structure(1, mesh, MIDDLE), "already"),
        (lambda site, mesh: site.with_structure(2, mesh, (1, 2)), r"\(x, y, z\)"),
        (lambda site, mesh: site.with_structure(2, mesh, (1, 2, np.nan)), "finite"),
        (lambda site, mesh: site.with_structure(2, mesh, MIDDLE, np.inf), "finite"),
        (lambda site, mesh: site.with_structure(2, mesh, (1e11, 0, 0)), "too far"),
        (lambda site, mesh: site.with_structure(2, wall(), MIDDLE), "navcore.Mesh"),
        (lambda site, mesh: site.without_structure(2), "no structure 2"),
    ],
)
def test_a_bad_edit_changes_nothing(edit, message):
    mesh = mesh_of(wall())
    site = Site(SETTINGS, terrain()).with_structure(1, mesh, MIDDLE)
    with pytest.raises(navcore.InputError, match=message):
        edit(site, mesh)
    assert not site.without_structure(1).floorplan.feet
