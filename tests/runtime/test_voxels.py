"""Floors found from triangles, against shapely's geometry of the same shapes."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

import navcore
from navcore.ground.floors import SET_BACK
from navcore.ground.structures import Placement, Site
from navcore.ground.voxels.levels import find_floors
from navcore.ground.voxels.reduction import triangles_of
from navcore.ground.voxels.settings import Cover
from navcore.storage.manifest import BodyInfo
from tests.oracles.floors import NOTHING, Reading
from tests.village import (
    BODY,
    DOWNSTAIRS,
    OUTSIDE,
    SETTINGS,
    UPSTAIRS,
    box,
    clutter,
    house,
    mesh_of,
    placed,
    plane,
    pose,
    quad,
    stairs,
    subdivided,
    wall,
)


def level(*parts, at=(0, 0, 0), angle=0.0, **changes):
    site = Site(replace(SETTINGS, **changes), baked=[Placement(mesh_of(*parts), at, angle)])
    return Reading(site.floorplan)


def area_of(reading):
    return sum(floor.outline.area for floor in reading.plan.floors)


@pytest.mark.parametrize("thickness", [0, 0.03, 0.2, 1.0])
@pytest.mark.parametrize("cell_size", [0.1, 0.15])
def test_a_door_is_as_wide_as_it_was_drawn(thickness, cell_size):
    for seed in range(8):
        (at, angle), width = pose(seed), 0.65 + 0.17 * seed
        found = level(
            plane(4), wall(8, thickness, door=width), at=at, angle=angle, cell_size=cell_size
        )
        assert found.joins(*placed([(0, -2, 0), (0, 2, 0)], at, angle))
        x, y, z = placed(found.walls - at, angle=-angle).T
        is_jamb = (np.abs(y) < 0.6) & (np.abs(z) < 0.1)
        assert width - 0.03 < x[is_jamb & (x > 0)].min() - x[is_jamb & (x < 0)].max() <= width


@pytest.mark.parametrize("seed", range(8))
def test_a_wall_of_no_thickness_parts_floors_and_is_one_edge(seed):
    at, angle = pose(seed)
    found = level(plane(4), wall(8, 0), at=at, angle=angle)
    south, north = (placed([(x, y, 0) for x in (-3.9, 0, 3.9)], at, angle) for y in (-0.02, 0.02))
    assert found.joins(*south)
    assert found.joins(*north)
    assert not found.joins(south[0], north[0])
    halves = shapely.get_parts(shapely.union_all([one.outline for one in found.plan.floors]))
    assert halves[0].distance(halves[1]) >= SET_BACK
    assert [len(half.simplify(0.001).exterior.coords) - 1 for half in halves] <= [6, 6]
    assert area_of(found) == pytest.approx(64 - 8 * 2.4 * SET_BACK, abs=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_thin_poles_block(seed):
    spots = np.random.default_rng(seed).uniform(-3, 3, (12, 3)) * (1, 1, 0)
    found = level(
        plane(4), *(placed(box((-0.004,) * 3, (0.004, 0.004, 2)), spot, 1) for spot in spots)
    )
    assert (found.at(spots) == NOTHING).all()
    assert area_of(found) > 64 - 12 * 0.006


@pytest.mark.parametrize("seed", range(24))
def test_open_floor_has_no_cracks_and_walls_are_where_solids_are(seed):
    (at, angle), (triangles, solid) = pose(seed), clutter(seed)
    found = level(plane(9), triangles, at=at, angle=angle, least_island=0.0)
    assert all(floor.outline.is_valid for floor in found.plan.floors)
    free = shapely.box(-9, -9, 9, 9).difference(solid)
    walls = placed(found.walls - at, angle=-angle)
    walls = shapely.points(walls[walls[:, 2] < 1, :2])
    assert free.buffer(0.003).contains(walls).all()
    # Where a body's edge can come, outlines are exact. In a narrow nook they are within a cell.
    reached = free.buffer(-BODY.radius).buffer(BODY.radius - 0.07)
    assert not reached.contains(walls).any()
    assert np.quantile(free.boundary.distance(walls), 0.97) < 0.02
    points = np.random.default_rng(seed).uniform(-9, 9, (3000, 3)) * (1, 1, 0)
    points = placed(points[reached.contains(shapely.points(points))], at, angle)
    asked, floors = found.pairs(points)
    is_low = found.heights(floors, points[asked]) < at[2] + 1
    assert (np.bincount(asked[is_low], minlength=len(points)) == 1).all()


@pytest.mark.parametrize("seed", range(6))
def test_stairs_are_ramps_and_flat_floors_are_exact(seed):
    at, angle = pose(seed)
    found = level(plane(7), house(), at=at, angle=angle)
    assert found.joins(*placed([OUTSIDE, DOWNSTAIRS, UPSTAIRS], at, angle))
    flats = [(x, y, z) for x in (-3.5, 0.3, 3.5) for y in (-2.5, 1) for z in (0.1, 2.9)]
    assert (found.at(placed(flats, at, angle), 1e-9) >= 0).all()
    treads = [(-1.46 + 0.28 * n, 2.2, 0.3 + 0.2 * n) for n in range(14)]
    floors = found.at(placed(treads, at, angle), BODY.step / 2)
    assert (floors >= 0).all()
    slopes = [abs(found.plan.floors[floor].gradient) for floor in floors]
    assert np.median(slopes) == pytest.approx(0.2 / 0.28, abs=0.1)


def test_a_smooth_hill_is_followed_to_a_few_centimetres():
    def height(x, y):
        return np.sin(x / 2.5) * np.cos(y / 3)

    hill = subdivided(plane(8), 5)
    hill[..., 2] = height(hill[..., 0], hill[..., 1])
    found, (x, y) = level(hill), np.random.default_rng(0).uniform(-7.9, 7.9, (2, 4000))
    assert (found.at(np.column_stack([x, y, height(x, y)]), 0.09) >= 0).all()
    assert np.abs(found.walls[:, :2]).max(axis=1).min() > 7.9
    assert len(found.plan.floors) < 120


@pytest.mark.parametrize(("rise", "joins"), [(0.39, True), (0.4, True), (0.42, False), (1, False)])
def test_floors_join_up_to_a_step(rise, joins):
    found = level(plane(4), box((-1, -1, 0), (1, 1, rise)), angle=0.3)
    assert found.joins((0, 0, rise), (3, 0, 0)) == joins


@pytest.mark.parametrize(("gap", "joins"), [(0.03, True), (0.12, True), (0.26, True), (0.6, False)])
@pytest.mark.parametrize("seed", range(5))
def test_gaps_that_a_body_steps_over_are_floor(gap, joins, seed):
    (at, angle), end = pose(seed), 8 * (0.25 + gap) + gap
    planks = [box((x, -1, -0.05), (x + 0.25, 1, 0)) for x in gap + np.arange(8) * (0.25 + gap)]
    banks = box((-3, -1, -1), (0, 1, 0)), box((end, -1, -1), (end + 3, 1, 0))
    found = level(*planks, *banks, at=at, angle=angle)
    assert found.joins(*placed([(-1, 0, 0), (end + 1, 0, 0)], at, angle)) == joins
    if joins:
        x, y, _ = placed(found.walls - at, angle=-angle).T
        assert np.abs(y[(x > -2) & (x < end + 2)]).min() > 0.94 - gap


def test_a_grate_is_floor():
    bars = [box((x, -2, -0.05), (x + 0.06, 2, 0)) for x in np.arange(-2, 2, 0.2)]
    found = level(*bars, *placed(bars, angle=math.pi / 2), angle=0.4)
    assert found.clearance((0, 0, 0)) > 1.6


@pytest.mark.parametrize("half", [2, 20])
def test_floor_inside_a_solid_is_hidden(half):
    parts = plane(half + 3), box((-half, -half, 0), (half, half, 3))
    assert level(*parts).at([(0, 0, 0), (0, 0, 3)]).clip(max=0).tolist() == [NOTHING, 0]
    assert (level(*parts, keep_hidden=True).at([(0, 0, 0), (0, 0, 3)]) >= 0).all()
    assert find_floors(mesh_of(*parts), SETTINGS).hidden_area == pytest.approx(
        (2 * half - 0.6) ** 2, rel=0.1
    )


def test_the_back_of_a_ceiling_is_hidden_but_floor_wound_wrongly_is_not():
    room = level(box((-9, -9, 0), (9, 9, 3))[:, ::-1])
    assert room.at([(0, 0, 0), (0, 0, 3)]).clip(max=0).tolist() == [0, NOTHING]
    assert area_of(level(plane(4)[:, ::-1])) == pytest.approx(64, abs=0.01)
    # Most of this deck faces down, but it is joined to what does not.
    deck = plane(20, 3)[:, ::-1], placed(plane(20, 3), (40, 0, 0))
    assert level(plane(30), *deck).joins((-15, 0, 3), (45, 0, 3))


def test_tiny_islands_and_the_tops_of_walls_are_left_out():
    found = level(plane(20), wall(36), box((0, 3, 0), (1.2, 4.2, 1)), box((4, 3, 0), (6, 5, 1)))
    assert found.at([(0, 0, 2.5), (0.6, 3.6, 1), (5, 4, 1)]).clip(max=0).tolist() == [
        NOTHING,
        NOTHING,
        0,
    ]


def test_each_profile_is_barred_only_where_it_does_not_fit():
    others = BodyInfo(0.3, 2.5, 0.4, 1), BodyInfo(0.3, 1.8, 0.1, 1), BodyInfo(0.3, 1.8, 0.4, 0.3)
    found = level(
        plane(12),
        placed(wall(4, 0, 3, door=2), (0, -6, 0)),
        placed(stairs(), (0, 2, 0)),
        box((0, 6, -0.3), (4, 8, 0), rise=2),
        placed(wall(4, 0, 0.25), (0, -9, 0)),
        profiles=(BODY, *others),
    )
    points = [(8, 0, 0), (0, -6, 0), (1.5, 2.6, 1.2), (0, -9, 0), (1, 7, 0.5)]
    floors = [found.plan.floors[floor] for floor in found.at(points)]
    barred = [np.flatnonzero(np.isnan(floor.slowing)).tolist() for floor in floors]
    assert barred == [[], [1], [2], [2], [3]]
    assert abs(floors[2].gradient) > 0.5


@pytest.mark.parametrize("ground", [plane(1000), box((-1000, -1000, -1), (1000, 1000, 0))])
def test_a_vast_ground_plane_needs_no_voxels(ground, monkeypatch):
    monkeypatch.setenv("NAVCORE_MAX_VOXEL_COLUMNS", "200000")
    plan = level(placed(ground, angle=0.3), house()).plan
    on_ground = [floor.outline for floor in plan.floors if abs(floor.height) < 1e-6]
    assert sum(shapely.area(on_ground)) == pytest.approx(4e6 - 48, abs=1.5)
    assert len(shapely.get_parts(shapely.union_all(on_ground))) == 1
    assert len(plan.floors) < 150


def test_a_level_in_centimetres_is_refused_quickly():
    with pytest.raises(navcore.LimitError, match="NAVCORE_MAX_VOXEL_COLUMNS"):
        level(house() * 1000)


@pytest.mark.parametrize("seed", range(3))
def test_a_fine_mesh_is_reduced_once_and_keeps_its_floors(seed):
    fine, (at, angle) = mesh_of(subdivided(house(), 4)), pose(seed)
    assert triangles_of(fine, 0.1) is triangles_of(fine, 0.1)
    assert len(triangles_of(fine, 0.1)) < len(fine.triangles) / 5
    walls = [
        Reading(Site(SETTINGS, baked=[Placement(mesh, at, angle)]).floorplan).walls
        for mesh in (fine, mesh_of(house()))
    ]
    for one, other in walls, walls[::-1]:
        assert np.quantile(KDTree(one * (1, 1, 0.05)).query(other * (1, 1, 0.05))[0], 0.99) < 0.025


def test_classes_part_floors_and_leave_some_out():
    covers = [Cover((1.0,)), Cover((1.5,), 8.0)]

    def classify(points):
        return np.where(points[:, 0] > 2, -1, points[:, 1] > 0)

    found = find_floors(mesh_of(plane(4)), SETTINGS, covers, classify)
    reading = Reading(found.floorplan)
    dry, wet, none = reading.at([(0, -1, 0), (0, 1, 0), (3, 0, 0)])
    assert (found.covers[dry], found.covers[wet], none) == (0, 1, NOTHING)
    assert found.floorplan.floors[wet].weight == 8
    assert reading.joins((0, -1, 0), (0, 1, 0))


def test_a_hull_is_walked_up_steps_and_under_the_lowest_lintel():
    room = box((-6, -3, 0), (6, 3, 4))[:, ::-1]
    solids = (
        box((-3, -3, 0.1), (-2, 3, 4)),
        box((0, -3, -1), (6, 3, 0.35)),
        box((3, -3, 0), (4, 3, 4)),
    )
    hull = replace(SETTINGS, is_hull=True, cell_size=0.25)
    found = Reading(
        find_floors(mesh_of(placed(np.concatenate([room, *solids]), angle=0.5)), hull).floorplan
    )
    west, middle, east = placed([(-5, 0, 0), (2, 0, 0.35), (5, 0, 0.35)], angle=0.5)
    assert found.plan.inset == BODY.radius
    assert found.joins(west, middle)
    assert not found.joins(middle, east)


@pytest.mark.parametrize(
    ("vertices", "triangles", "message"),
    [
        ([(0, 0, math.nan)] * 3, [(0, 1, 2)], "vertices must be finite"),
        ([(0, 0, 1e9)] * 3, [(0, 1, 2)], "vertices must be from"),
        ([(0, 0)] * 3, [(0, 1, 2)], r"vertices must be \(N, 3\)"),
        (np.eye(3), [(0, 1, 3)], "from 0 to 2, not 3"),
        (np.eye(3), [(0, 1, -1)], "from 0 to 2, not -1"),
        (np.eye(3), [(0, 1, 1.5)], "whole numbers"),
        (np.eye(3), [(0, 1, math.nan)], "whole numbers"),
        (np.eye(3), [(0, 1, 2), (0, 1)], "whole numbers"),
        (np.eye(3), [(0, 1, 2, 0)], r"triangles must be \(M, 3\)"),
        (np.eye(3), [], "at least one"),
    ],
)
def test_a_bad_mesh_is_refused(vertices, triangles, message):
    with pytest.raises(navcore.InputError, match=message):
        navcore.Mesh(vertices, triangles)


def test_a_mesh_is_a_value_within_a_limit(monkeypatch):
    vertices = np.eye(3)
    mesh = navcore.Mesh(vertices, [(0, 1, 2)])
    vertices[0, 0] = 5
    assert mesh == navcore.Mesh(np.eye(3, dtype=int), np.array([(0.0, 1, 2)]))
    assert mesh != navcore.Mesh(vertices, [(0, 1, 2)])
    assert not mesh.vertices.flags.writeable
    monkeypatch.setenv("NAVCORE_MAX_LEVEL_TRIANGLES", "1")
    with pytest.raises(navcore.LimitError):
        navcore.Mesh(vertices, [(0, 1, 2)] * 2)


def test_triangles_of_no_area_are_ignored():
    assert not level(
        quad(*[(0, 0, 0)] * 4), quad((0, 0, 0), (40, 0, 0), (50, 0, 0), (9, 0, 0))
    ).plan.floors
