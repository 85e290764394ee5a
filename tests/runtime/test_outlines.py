"""Blocks as exact outlines, and bodies of any radius among them, against shapely."""

import numpy as np
import pytest
import shapely
from scipy.sparse.csgraph import dijkstra

import navcore
from navcore import Box, Circle, Polygon
from tests.oracles.graphs import assert_planners_agree
from tests.oracles.shapes import are_joined, points_in
from tests.terrain import hills

SIDE = 40.0  # m, of the fenced yard in which the shapes lie
LEEWAY = 0.025  # m of radius, so 5 cm of width


def geometry_of(shape):
    if isinstance(shape, Circle):
        return shapely.Point(shape.centre).buffer(shape.radius, quad_segs=64)
    if isinstance(shape, Polygon):
        return shapely.Polygon(shape.points, shape.rings)
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    corners = (corners.real * shape.size[0] + 1j * corners.imag * shape.size[1]) / 2
    corners = corners * np.exp(1j * shape.angle) + complex(*shape.centre)
    return shapely.Polygon(np.column_stack([corners.real, corners.imag]))


def any_shape(random, corner):
    centre = corner + random.uniform(0, SIDE, 2)
    match random.integers(4):
        case 0:
            return Circle(centre, random.uniform(0.1, 3))
        case 1:
            bearings = np.sort(random.uniform(0, 1, 7) + np.arange(7)) * 2 * np.pi / 7
            star = random.uniform(0.5, 5, 7) * np.exp(1j * bearings)
            return Polygon(centre + np.column_stack([star.real, star.imag]))
    return Box(centre, (random.uniform(3, 25), random.uniform(0.02, 1)), random.uniform(0, 7))


def yard(seed, cell_size, relief=0.0):
    """A map with a fenced yard of shapes blocked and opened; its open ground; and its walls."""
    random, count = np.random.default_rng(seed), int((SIDE + 12) / cell_size) + 4
    heights = hills(count, count, seed=seed, relief=relief) if relief else np.zeros((count, count))
    terrain = navcore.Map.from_heights(heights, cell_size, ["length", "adult"])
    corner = random.uniform(4, 6, 2) + cell_size * random.random(2)
    inside = shapely.box(*corner, *corner + SIDE)
    for step in range(34):
        shape = any_shape(random, corner)
        if step % 7 == 6:
            terrain.unblock(shape)
            inside |= geometry_of(shape) & shapely.box(*corner, *corner + SIDE)
        else:
            terrain.block(shape)
            inside -= geometry_of(shape)
    rings = (
        shapely.box(*corner - width, *corner + SIDE + width).exterior.coords[:4]
        for width in (0.3, 0)
    )
    terrain.block(Polygon(*rings))
    return terrain, inside, random


CASES = [(seed, size) for seed, size in enumerate([0.25, 1, 1, 2.5, 7, 30, 90, 1])]


@pytest.mark.parametrize("relief", [0, 2])
@pytest.mark.parametrize(("seed", "cell_size"), [*CASES, (8, 0.25), (16, 0.25), (30, 90)])
def test_a_body_passes_just_the_gaps_that_it_fits_and_keeps_off_the_walls(seed, cell_size, relief):
    terrain, inside, random = yard(seed, cell_size, relief)
    for radius in 0.0, *random.uniform(0.1, 0.6, 2), *random.uniform(0.6, 1.8, 2):
        tight, loose = (inside.buffer(-radius - by, quad_segs=16) for by in (LEEWAY, -LEEWAY))
        starts, goals = np.split(points_in(tight, random, 120), 2)
        routes = terrain.routes(starts, goals, radius=radius)
        found = np.array([route.status == "found" for route in routes])
        assert found[are_joined(tight, starts, goals)].all()
        assert are_joined(loose if radius else inside, starts, goals)[found].all()
        lines = [shapely.linestrings(route.points[:, :2]) for route in routes if len(route.points)]
        assert shapely.covers(inside.buffer(0.01), lines).all()
        assert shapely.distance(inside.boundary, lines).min() >= radius - 0.045


@pytest.mark.parametrize(("seed", "cell_size"), CASES[1:6])
def test_smooth_routes_are_about_as_short_as_a_visibility_graphs(seed, cell_size):
    terrain, inside, random = yard(seed, cell_size)
    ends = points_in(inside.buffer(-0.1), random, 60)
    points = np.concatenate(
        [ends, shapely.get_coordinates(inside.simplify(0.02).buffer(-0.04, join_style="mitre"))]
    )
    tails, heads = np.triu_indices(len(points), 1)
    shapely.prepare(inside)
    lines = shapely.linestrings(np.stack([points[tails], points[heads]], axis=1))
    lengths = np.zeros((len(points),) * 2)
    lengths[tails, heads] = shapely.length(lines) * shapely.covers(inside, lines)
    least = dijkstra(lengths, False, np.arange(30))[np.arange(30), 30 + np.arange(30)]
    found = np.array([route.length for route in terrain.routes(ends[:30], ends[30:])])
    ratios = found[np.isfinite(least)] / least[np.isfinite(least)]
    assert 0.97 < ratios.min() <= ratios.max() < 1.12
    assert ratios.mean() < 1.015


@pytest.mark.parametrize(("seed", "cell_size"), CASES[1:5])
def test_planners_agree_among_outlines_on_hills(seed, cell_size):
    terrain, inside, random = yard(seed, cell_size, relief=2.0)
    starts, goals = np.split(points_in(inside, random, 40), 2)
    terrain.scale_cost(Circle(starts[0], 6), 0.3)
    terrain.scale_cost(Circle(starts[1], 6), 4)
    for start, goal in zip(starts[2:4], goals[4:6], strict=True):
        terrain.add_link(start, goal, 3)
    for radius in 0, 0.7:
        assert np.isfinite(assert_planners_agree(terrain, starts, goals, "adult", radius)).sum() > 4


@pytest.mark.parametrize("cell_size", [0.5, 1, 30])
@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 4, 2.0])
def test_a_door_is_as_wide_as_it_was_drawn(cell_size, angle):
    count = int(60 / cell_size) + 3
    terrain, door = (
        navcore.Map.from_heights(np.zeros((count, count)), cell_size),
        np.array([30.2, 29.9]),
    )
    terrain.block(Box(door, (0.3, 1000), angle))
    terrain.unblock(Box(door, (0.3, 1.1), angle))
    start, goal = door + np.outer([-8, 8], [np.cos(angle + 0.5), np.sin(angle + 0.5)])
    fits = [terrain.reachable(start, goal, radius=radius) for radius in (0, 0.545, 0.555, 3)]
    assert fits == [True, True, False, False]


def test_opening_an_area_leaves_the_rest_of_a_cell_shut():
    for wall in (
        Box((10, 10), (0.4, 30)),
        Box((10, 10), (1, 30)),
        np.tile(np.arange(20) == 10, (20, 1)),
    ):
        terrain = navcore.Map.from_heights(np.zeros((20, 20)), 1)
        terrain.block(wall)
        terrain.unblock(Box((13.4, 10), (6, 6)))
        assert not terrain.reachable((2, 10), (18, 10))
        terrain.unblock(Box((10, 5), (1.2, 0.7)))
        assert [terrain.reachable((2, 10), (18, 10), radius=r) for r in (0.34, 0.36)] == [
            True,
            False,
        ]
        terrain.unblock(np.ones((20, 20), bool))
        assert terrain.route((2, 10), (18, 10), radius=3).length == pytest.approx(16, abs=0.5)


@pytest.mark.parametrize("cell_size", [1, 30])
def test_snapping_never_crosses_a_wall(cell_size):
    terrain = navcore.Map.from_heights(np.zeros((40, 40)), cell_size)
    terrain.block(Box((20.3, 20), (0.1, 1e4)))
    for x, is_west in (20.2, True), (20.29, True), (20.31, False), (20.4, False):
        for radius in 0, 0.4, 2:
            assert terrain.reachable((10, 20), (x, 20), radius=radius) == is_west
            assert (terrain.nearest_walkable((x, 20), 5, radius=radius)[0] < 20.3) == is_west


def test_radii_share_the_polygons():
    terrain, inside, random = yard(1, 1)
    start, goal = points_in(inside, random, 2)
    for radius in np.linspace(0, 2, 41):
        terrain.route(start, goal, radius=radius)
    assert len(terrain._graphs._navmeshes) <= 3


@pytest.mark.slow
@pytest.mark.guards_answers
def test_fast_crosses_the_clean_tiles_of_a_large_map_by_their_portals():
    random = np.random.default_rng(0)
    terrain = navcore.Map.from_heights(hills(1100, 1100, seed=1, relief=1.0), 1)
    for centre in random.uniform(0, 1100, (30, 2)):
        terrain.block(Box(centre, (random.uniform(5, 150), 0.4), random.uniform(0, 7)))
    starts, goals = random.uniform(0, 1099, (2, 25, 2))
    ours, best = (
        terrain.routes(starts, goals, None, planner, False, radius=0.3)
        for planner in ("fast", "exact")
    )
    ratios = np.array([one.cost / other.cost for one, other in zip(ours, best, strict=True)])
    assert 1 - 1e-6 < ratios.min() <= ratios.max() < 1.045
    assert sum(one.expanded for one in ours) < sum(one.expanded for one in best) / 2


def test_a_corner_that_is_too_steep_to_round_costs_a_route_no_clearance_elsewhere():
    heights = np.zeros((80, 160))
    heights[29:38, 26:35] = 5  # a crag, 0.6 m north of the first wall's end
    terrain = navcore.Map.from_heights(heights, 0.5, ["ox_cart"])
    walls = [Box((15, 0), (0.2, 39.6)), Box((55, 40), (0.2, 60))]
    for wall in walls:
        terrain.block(wall)
    route = terrain.route((5, 10), (70, 20), radius=0.9)
    line = shapely.linestrings(route.points[:, :2])
    assert route.points[:, 2].max() < 0.1
    assert line.distance(geometry_of(walls[1])) >= 0.9 - 0.045
