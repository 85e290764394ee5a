"""A tile's voxels: the faces near each lattice point, and the nodes of floor over it."""

import math
from typing import Any, NamedTuple

import numpy as np

from navcore import limits
from navcore.arrays import Floats, Ints32, Points
from navcore.ground.voxels.faces import SHADOW_CORNERS, extent_in_band
from navcore.ground.voxels.lattice import OFFSET, Grid, Sizes, column_at, width_of
from navcore.jit import inline, kernel
from navcore.plane import scaled
from navcore.records import Bits, Byte, Index, Records, Single, record_type
from navcore.terrain.surface import Surface, height_at, node_at

TERRAIN, BRIDGED = -1, -2  # in place of a node's face
FREE = 2.0  # the reach of a side on which nothing is in the way
_SUNK = 0.002  # m by which the terrain is lowered, so that a floor laid on it takes its place


class Node:
    """A point of floor. It is linked to those beside it that a body can step to."""

    z: float
    gradient: complex
    headroom: Single
    barred: Bits  # a bit for each distinct body that does not fit here
    stumbles: Bits  # and for each that finds a step here too high
    x: Index
    y: Index
    face: Index
    next: Index  # in its column, or -1
    cover: Index
    facet: Index  # -1 in the margin
    depth: Byte  # its links from the edge of its floor, from 1 up to the body's radius; else 0
    behind: Byte  # a bit for each side on which it meets the back of a wall
    is_dead: bool
    is_crowded: bool  # something within a cell is in the body's way
    is_under_back: bool
    is_on_back: bool
    is_over_something: bool


NODE = record_type(Node)


class Columns(NamedTuple):
    sizes: Sizes
    grid: Grid
    faces: Records
    firsts: Ints32  # by column: where its patches start; and then their number
    patches: Ints32  # the faces that come within a cell of each column
    ground: Floats  # by column: the terrain's height, or NaN
    shadow: Points  # scratch
    spots: Points  # scratch


class Nodes(NamedTuple):
    heads: Ints32  # by column: its first node, or -1
    rows: Records
    links: Ints32  # (nodes, 4): the node on each side, or -1
    reach: Floats  # (nodes, 4): cells to an obstacle on each side, or FREE

    def first(self, count: int) -> "Nodes":
        return Nodes(self.heads, self.rows[:count], self.links[:count], self.reach[:count])


def new_nodes(grid: Grid, room: int) -> Nodes:
    heads = np.full(grid.size, -1, np.int32)
    return Nodes(heads, np.empty(room, NODE), np.empty((room, 4), np.int32), np.empty((room, 4)))


def build_columns(faces: Records, grid: Grid, sizes: Sizes, surface: Surface | None) -> Columns:
    tall = faces["north_east"].imag - faces["south_west"].imag
    rows = int(np.minimum(tall, grid.size // width_of(grid)).sum()) + 4 * len(faces)
    limits.LEVEL_PATCHES.check(rows // 4)
    firsts, runs = np.zeros(grid.size + 1, np.int32), np.empty((rows, 3), np.int32)
    count, total, most = _rasterise(faces, grid, sizes, runs, firsts)
    limits.LEVEL_PATCHES.check(total)
    patches = np.empty(total, np.int32)
    _fill_patches(runs[:count], firsts, patches)
    ground = np.full(grid.size, math.nan)
    if surface is not None:
        _sample_terrain(surface, grid, sizes.cell, ground)
    shadow = np.empty(SHADOW_CORNERS, np.complex128)
    spots = np.empty(8 * SHADOW_CORNERS * most + 2, np.complex128)
    return Columns(sizes, grid, faces, firsts, patches, ground, shadow, spots)


@kernel
def _rasterise(
    faces: Records, grid: Grid, sizes: Sizes, runs: Ints32, firsts: Ints32
) -> tuple[int, int, int]:
    """List each face's runs of columns, as (face, start, end), and find where each column ends.

    Returns the number of runs, of all patches, and of those in the fullest column.
    """
    near, count = 1 + sizes.skin, 0
    for number in range(len(faces) - 1, -1, -1):
        face = faces[number]
        if math.isnan(face.upwards):
            continue
        low, high = face.south_west, face.north_east
        south = max(low.imag - near, grid.south - grid.margin)
        north = min(high.imag + near, grid.north + grid.margin)
        is_slim = min(high.real - low.real, high.imag - low.imag) < 1.5
        for y in range(math.ceil(south), math.floor(north) + 1):
            west, east = low.real, high.real
            if not is_slim:
                west, east = extent_in_band(face.a, face.b, face.c, y - near, y + near)
            west = max(west - near, grid.west - grid.margin)
            east = min(east + near, grid.east + grid.margin)
            if west > east:
                continue
            row = column_at(grid, grid.west, y) - grid.west
            start, end = row + math.ceil(west), row + math.floor(east) + 1
            runs[count, 0], runs[count, 1], runs[count, 2] = number, start, end
            firsts[np.uint32(start)] += 1
            firsts[np.uint32(end)] -= 1
            count += 1
    total = most = patches = 0
    for column in range(len(firsts)):
        patches += firsts[column]
        most = max(most, patches)
        total += patches
        firsts[column] = min(total, 2**31 - 1)
    return count, total, most


@kernel
def _fill_patches(runs: Ints32, firsts: Ints32, patches: Ints32) -> None:
    """Fill each column from its end, which leaves `firsts` at its start."""
    for run in range(len(runs)):
        face = runs[run, 0]
        for column in range(runs[run, 1], runs[run, 2]):
            slot = firsts[np.uint32(column)] - 1
            firsts[np.uint32(column)], patches[np.uint32(slot)] = slot, face


@kernel
def _sample_terrain(surface: Surface, grid: Grid, cell: float, ground: Floats) -> None:
    for y in range(grid.south - grid.margin, grid.north + grid.margin + 1):
        for x in range(grid.west - grid.margin, grid.east + grid.margin + 1):
            point = scaled(complex(x + OFFSET, y + OFFSET), cell)
            if node_at(surface, point) >= 0:
                ground[column_at(grid, x, y)] = height_at(surface, point) - _SUNK


@inline
def face_of(columns: Columns, patch: int) -> Any:
    # Unsigned indices spare the test for one that counts from the end.
    return columns.faces[np.uint32(columns.patches[np.uint32(patch)])]


@inline
def terrain_gradient(columns: Columns, column: int) -> complex:
    ground, width = columns.ground, width_of(columns.grid)
    if not width <= column < len(ground) - width:
        return 0j
    return complex(_rise(ground, column, 1), _rise(ground, column, width))


@inline
def _rise(ground: Floats, column: int, stride: int) -> float:
    before, after = (
        ground[column] - ground[column - stride],
        ground[column + stride] - ground[column],
    )
    if math.isnan(before):
        return 0.0 if math.isnan(after) else float(after)
    return float(before if math.isnan(after) else (before + after) / 2)


@inline
def add_node(
    nodes: Nodes, number: int, column: int, x: int, y: int, z: float, gradient: complex, face: int
) -> None:
    node = nodes.rows[number]
    node.x, node.y, node.z = x, y, z
    node.gradient = gradient
    node.face = face
    node.headroom = math.inf
    node.barred = node.stumbles = node.depth = node.behind = 0
    node.cover = node.facet = -1
    node.is_dead = node.is_crowded = False
    node.is_under_back = node.is_on_back = node.is_over_something = False
    node.next = nodes.heads[column]
    nodes.heads[column] = number
    for side in range(4):
        nodes.links[number, side] = -1
        nodes.reach[number, side] = FREE


@inline
def is_ground(node: Node) -> bool:
    """Whether a node is on what was there before any structure: terrain, or a stored floor."""
    return node.face == TERRAIN or (node.face >= 0 and node.cover >= 0)


@inline
def unlink(nodes: Nodes, number: int, side: int) -> None:
    other = nodes.links[number, side]
    if other >= 0:
        nodes.links[number, side] = nodes.links[other, side ^ 2] = -1


@inline
def kill(nodes: Nodes, number: int) -> None:
    nodes.rows[number].is_dead = True
    for side in range(4):
        unlink(nodes, number, side)
