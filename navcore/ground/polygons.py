"""The ground as one profile meets it: whole cells of terrain, convex polygons, and their walls.

A cell that an outline crosses is cut into polygons, as are all floors. A *node* names a part of the
ground: a whole cell by its own number, or a polygon by the number of cells plus its index. A level
is ground with no cells.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32, Points
from navcore.graph import NO_NODE
from navcore.ground.bvh import BOUNDS, NO_LEAF, item_at, next_leaf
from navcore.jit import by_reference, helper, inline, kernel, wide
from navcore.plane import cross, dot, nearest_on, norm
from navcore.records import Index, Records, record_type
from navcore.terrain.surface import Surface, height_at, is_barred, node_at

# A cell's mark. One that is over 0 says that barriers cover it, and is the rank of the oldest.
PLAIN, BESIDE, CUT, BUILT_ON = 0, -1, -2, -3  # BESIDE is whole, but an arc of it may not be
RUN_BITS = 6  # Marks are kept for runs of 64 cells.
NEVER = 2**31 - 1  # later than any barrier's rank
LEAST_RADIUS = 0.01  # m, which even a body of no size keeps from walls
HAIR = 1e-3  # m. A shorter edge is only rounding, and neither a wall nor a way.


class Polygon:
    """A convex piece of a floor, or of a cell of terrain."""

    first_edge: Index  # Its edges run anticlockwise.
    stop_edge: Index
    cell: Index  # the one that it was cut from, or NO_NODE for a floor
    closed: Index  # the rank of the oldest barrier on it, or 0
    height: float  # of a floor's plane at x = y = 0
    gradient: complex
    slowing: float  # a floor's factor on time
    factor: float  # and on cost
    centre: complex
    low: complex  # the corners of its bounding box
    high: complex


class Edge:
    """A stretch of a polygon's border, with the same thing beyond all of it."""

    start: complex
    end: complex
    width: float  # of the gap between walls that it spans; infinite unless it is a gate
    beyond: Index  # a node, or NO_NODE


class Wall:
    """An edge at which open ground ends. That ground is on its left."""

    start: complex
    end: complex
    start_z: float
    end_z: float
    pivot: complex  # just outside its end, if that is a corner that a path can bend round
    pivot_node: Index  # NO_NODE if it is not
    on_terrain: bool


POLYGON, EDGE, WALL = record_type(Polygon), record_type(Edge), record_type(Wall)


class Marks(NamedTuple):
    """The cells' marks, kept only for the runs of cells that have any."""

    runs: Ints32  # by run: its row in `values`, whose first row is all PLAIN
    values: Ints32  # (rows, 64)


@by_reference
class Ground(NamedTuple):
    """All that a body stands on and bumps into. No edit changes one: it makes another."""

    surface: Surface  # with no cells on a level
    marks: Marks
    polygons: Records
    edges: Records
    walls: Records
    polygon_tree: Records
    wall_tree: Records
    body_height: float  # Storeys are at least this far apart.


def open_ground(surface: Surface, body_height: float) -> Ground:
    """Terrain with no polygons."""
    marks = marks_of(surface.heights.size, np.zeros(0, np.int64), np.zeros(0, np.int32))
    polygons, edges, walls, tree = (np.zeros(0, kind) for kind in (POLYGON, EDGE, WALL, BOUNDS))
    return Ground(surface, marks, polygons, edges, walls, tree, tree, body_height)


def marks_of(count: int, cells: Ints, values: Ints32) -> Marks:
    """The marks of `count` cells, of which these have these values. Of repeats the last holds."""
    runs = np.zeros((count >> RUN_BITS) + 1, np.int32)
    table = np.zeros((_number_runs(cells, runs) + 1, 1 << RUN_BITS), np.int32)
    table[runs[cells >> RUN_BITS], cells & (1 << RUN_BITS) - 1] = values
    return Marks(runs, table)


@kernel
def _number_runs(cells: Ints, runs: Ints32) -> int:
    count = 0
    for cell in cells:
        if not runs[cell >> RUN_BITS]:
            count += 1
            runs[cell >> RUN_BITS] = count
    return count


def marked_cells(marks: Marks) -> Ints:
    """Those that are not PLAIN."""
    runs = np.flatnonzero(marks.runs)
    rows, places = np.nonzero(marks.values[marks.runs[runs]])
    return np.asarray((runs[rows] << RUN_BITS) + places)


def marks_at(marks: Marks, cells: Ints) -> Ints32:
    return np.asarray(marks.values[marks.runs[cells >> RUN_BITS], cells & (1 << RUN_BITS) - 1])


@inline
def mark_of(marks: Marks, cell: int) -> int:
    run = np.uint32(marks.runs[np.uint64(cell >> RUN_BITS)])
    return wide(marks.values[run, np.uint64(cell & (1 << RUN_BITS) - 1)])


@inline
def is_whole_cell(marks: Marks, cell: int) -> bool:
    return BESIDE <= mark_of(marks, cell) <= PLAIN


@inline
def cell_count(ground: Ground) -> int:
    return ground.surface.heights.size


@inline
def polygon_at(ground: Ground, node: int) -> Polygon:
    polygon: Polygon = ground.polygons[np.uint64(node - cell_count(ground))]
    return polygon


@inline
def is_terrain(ground: Ground, node: int) -> bool:
    return node < cell_count(ground) or polygon_at(ground, node).cell != NO_NODE


@inline
def z_on(surface: Surface, polygon: Polygon, point: complex) -> float:
    if polygon.cell != NO_NODE:
        return height_at(surface, point)
    return polygon.height + dot(polygon.gradient, point)


@inline
def z_at(ground: Ground, node: int, point: complex) -> float:
    if node < cell_count(ground):
        return height_at(ground.surface, point)
    return z_on(ground.surface, polygon_at(ground, node), point)


@inline
def closed_since(ground: Ground, node: int) -> int:
    """The rank of the oldest barrier on a node: 0 if none is, and -1 if it is no ground at all."""
    if node >= cell_count(ground):
        return wide(polygon_at(ground, node).closed)
    surface, mark = ground.surface, mark_of(ground.marks, node)
    if mark < BESIDE:
        return -1
    if not (surface.has_holes or surface.closed.size or surface.factors.size):
        return max(mark, 0)
    row, column = divmod(node, surface.heights.shape[1])
    if is_barred(surface, row, column):
        return -1
    return older(max(mark, 0), wide(surface.closed[row, column]) if surface.closed.size else 0)


@inline
def older(rank: int, other: int) -> int:
    return min(rank, other) if rank and other else max(rank, other)


@inline
def nearest_in(edges: Records, polygon: Polygon, point: complex) -> complex:
    """The point of a polygon that is closest to `point`, which may be that itself."""
    best, least = point, math.inf
    for number in range(polygon.first_edge, polygon.stop_edge):
        edge: Edge = edges[np.uint32(number)]
        if cross(edge.end - edge.start, point - edge.start) < 0:
            spot = nearest_on(edge.start, edge.end, point)
            if norm(spot - point) < least:
                best, least = spot, norm(spot - point)
    return best


@inline
def holds(edges: Records, polygon: Polygon, point: complex) -> bool:
    """Whether a point is in a polygon, but for rounding."""
    for number in range(polygon.first_edge, polygon.stop_edge):
        edge: Edge = edges[np.uint32(number)]
        span = edge.end - edge.start
        if cross(span, point - edge.start) < -1e-6 * (abs(span.real) + abs(span.imag)) - 1e-9:
            return False
    return True


@inline
def terrain_node_at(ground: Ground, point: complex) -> int:
    """The cell, or piece of one, under a point; NO_NODE where terrain is missing or built on."""
    cell = node_at(ground.surface, point)
    mark = BUILT_ON if cell < 0 else mark_of(ground.marks, cell)
    if mark == CUT:
        return _piece_at(ground, point)
    return NO_NODE if mark == BUILT_ON else cell


@helper
def _piece_at(ground: Ground, point: complex) -> int:
    tree = ground.polygon_tree
    leaf = next_leaf(tree, 0, point, point, 1e-6)
    while leaf != NO_LEAF:
        polygon: Polygon = ground.polygons[item_at(tree, leaf)]
        if polygon.cell != NO_NODE and holds(ground.edges, polygon, point):
            return cell_count(ground) + item_at(tree, leaf)
        leaf = next_leaf(tree, leaf + 1, point, point, 1e-6)
    return NO_NODE


@helper
def node_near(ground: Ground, point: complex, z: float, leeway: float) -> int:
    """The node at a point whose ground is nearest to `z` and within `leeway`, or NO_NODE."""
    best, least, tree = terrain_node_at(ground, point), leeway, ground.polygon_tree
    if best != NO_NODE:
        rise = abs(height_at(ground.surface, point) - z)
        best, least = (best, rise) if rise <= leeway else (wide(NO_NODE), leeway)
    leaf = next_leaf(tree, 0, point, point, 1e-6) if least > 1e-6 else NO_LEAF
    while leaf != NO_LEAF:
        polygon: Polygon = ground.polygons[item_at(tree, leaf)]
        rise = abs(polygon.height + dot(polygon.gradient, point) - z)
        if polygon.cell == NO_NODE and rise < least and holds(ground.edges, polygon, point):
            best, least = cell_count(ground) + item_at(tree, leaf), rise
        leaf = next_leaf(tree, leaf + 1, point, point, 1e-6)
    return best


def zs_at(ground: Ground, points: Points, nodes: Ints) -> Floats:
    """The z of points on their nodes, or NaN for NO_NODE."""
    zs = np.empty(len(points))
    _fill_zs(ground, np.ascontiguousarray(points), np.ascontiguousarray(nodes, np.int64), zs)
    return zs


@kernel
def _fill_zs(ground: Ground, points: Points, nodes: Ints, zs: Floats) -> None:
    for i in range(len(points)):
        zs[i] = math.nan if nodes[i] < 0 else z_at(ground, nodes[i], points[i])
