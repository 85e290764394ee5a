"""Which cells of terrain outlines cut or cover, and the walls that holes make of cells' sides."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints, Ints32
from navcore.graph import NO_NODE
from navcore.ground.cutting.outlines import (
    FOOT,
    NEVER_ON,
    PARTLY_ON,
    Outlines,
    Region,
    Segment,
)
from navcore.ground.cutting.room import with_room
from navcore.ground.polygons import BESIDE, BUILT_ON, CUT, PLAIN, WALL, Marks, Wall, older
from navcore.ground.walls import has_cell_wall, is_open_cell
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import left_of, scaled
from navcore.records import Records
from navcore.terrain.surface import Surface, height_at
from navcore.terrain.window import Window

_MARGIN = 0.01  # m. A cell that an outline comes so near is cut, so that no whole one has a wall.


class Raster(NamedTuple):
    """The marks of a window's cells. A point's `place` is in cells, with rows running down."""

    marks: Ints32
    corner: complex  # the centre of the north-west cell
    cell_size: float


def window_round(surface: Surface, low: complex, high: complex, cells: int) -> Window:
    """The cells of a box, and so many more on each side. It is empty if they are off the map."""
    (rows, columns), size = surface.heights.shape, surface.cell_size
    west, south = (math.floor(part / size + 0.5) - cells for part in (low.real, low.imag))
    east, north = (math.floor(part / size + 0.5) + cells + 1 for part in (high.real, high.imag))
    top, bottom = (min(max(rows - row, 0), rows) for row in (north, south))
    return Window(top, bottom, min(max(west, 0), columns), min(max(east, 0), columns))


def mark_cells(
    surface: Surface, window: Window, outlines: Outlines, longest_step: int
) -> tuple[Ints, Ints32]:
    """The cells of a window that are not PLAIN, in order, and their marks."""
    (rows, columns), size = surface.heights.shape, surface.cell_size
    corner = complex(window.left, rows - 1 - window.top) * size
    raster = Raster(np.zeros(window.shape, np.int32), corner, size)
    _mark(raster, outlines, longest_step, np.zeros(window.shape, np.bool_))
    row, column = np.nonzero(raster.marks)
    return (row + window.top) * columns + column + window.left, raster.marks[row, column]


@kernel
def _mark(raster: Raster, outlines: Outlines, longest_step: int, flips: Bools) -> None:
    for number in range(len(outlines.regions)):
        if outlines.regions[number].terrain != NEVER_ON:
            _fill_region(raster, outlines.regions[number], outlines.segments, flips)
    for number in range(len(outlines.segments)):
        if outlines.segments[number].on_terrain:
            _trace(raster, outlines.segments[number])
    marks, (rows, columns) = raster.marks, raster.marks.shape
    for row in range(rows):
        for column in range(columns):
            if marks[row, column] != CUT:
                continue
            for r in range(max(row - longest_step, 0), min(row + longest_step + 1, rows)):
                for c in range(
                    max(column - longest_step, 0), min(column + longest_step + 1, columns)
                ):
                    marks[r, c] = BESIDE if marks[r, c] == PLAIN else marks[r, c]


@inline
def _ends_of(raster: Raster, segment: Segment) -> tuple[complex, complex]:
    """A segment's ends as places, the one in the earlier row first."""
    a = scaled((segment.start - raster.corner).conjugate(), 1 / raster.cell_size)
    b = scaled((segment.end - raster.corner).conjugate(), 1 / raster.cell_size)
    return (a, b) if a.imag <= b.imag else (b, a)


@inline
def _between(low: float, high: float, count: int) -> range:
    """The whole numbers from one bound to another, among the first `count`."""
    first = math.ceil(min(max(low, 0.0), count))
    return range(first, math.floor(min(max(high, -1.0), count - 1)) + 1)


@helper
def _fill_region(raster: Raster, region: Region, segments: Records, flips: Bools) -> None:
    """Mark the cells whose centres a region holds. `flips` is all False, and is left so."""
    (rows, columns), marks = raster.marks.shape, raster.marks
    top, bottom, left, right = rows, 0, columns, 0
    for number in range(region.first, region.stop):
        a, b = _ends_of(raster, segments[number])
        for row in _between(a.imag, b.imag, rows):
            if row < b.imag:
                x = a.real + (row - a.imag) / (b.imag - a.imag) * (b.real - a.real)
                beyond = math.ceil(min(max(x, 0.0), columns))
                top, bottom = min(top, row), max(bottom, row + 1)
                left, right = min(left, beyond), max(right, min(beyond + 1, columns))
                if beyond < columns:
                    flips[row, beyond] ^= True
    for row in range(top, bottom):
        is_inside = False
        for column in range(left, right):
            is_inside ^= flips[row, column]
            flips[row, column] = False
            if is_inside:
                marks[row, column] = _covered(wide(marks[row, column]), region)


@inline
def _covered(mark: int, region: Region) -> int:
    if mark == CUT or region.terrain == PARTLY_ON:
        return CUT
    return BUILT_ON if mark == BUILT_ON or region.rank == FOOT else older(mark, wide(region.rank))


@helper
def _trace(raster: Raster, segment: Segment) -> None:
    (rows, columns), (a, b) = raster.marks.shape, _ends_of(raster, segment)
    half, drop = 0.5 + _MARGIN / raster.cell_size, b.imag - a.imag
    for row in _between(a.imag - half, b.imag + half, rows):
        enter = max((row - half - a.imag) / drop, 0.0) if drop else 0.0
        leave = min((row + half - a.imag) / drop, 1.0) if drop else 1.0
        x0, x1 = a.real + enter * (b.real - a.real), a.real + leave * (b.real - a.real)
        for column in _between(min(x0, x1) - half, max(x0, x1) + half, columns):
            raster.marks[row, column] = CUT


def cell_walls(surface: Surface, marks: Marks, window: Window) -> Records:
    """The sides where a window's whole, open cells meet holes, closed cells or the map's edge."""

    def attempt(room: int) -> Records | None:
        walls = np.empty(room, WALL)
        count = _list_cell_walls(surface, marks, window, walls)
        return walls[:count] if count <= room else None

    return with_room(attempt, 4 * sum(window.shape) + 4)


@kernel
def _list_cell_walls(surface: Surface, marks: Marks, window: Window, walls: Records) -> int:
    count, rows, half = 0, len(surface.heights), surface.cell_size / 2
    for north in range(rows - window.bottom - 1, rows - window.top + 1):
        for east in range(window.left - 1, window.right + 1):
            if is_open_cell(surface, east, north):
                continue
            for side in (1.0 + 0.0j, 1.0j, -1.0 + 0.0j, -1.0j):
                if not has_cell_wall(surface, marks, east, north, side):
                    continue
                count += 1
                if count > len(walls):
                    continue
                wall: Wall = walls[count - 1]
                middle, way = scaled(complex(2 * east, 2 * north) + side, half), -left_of(side)
                wall.start, wall.end = middle - scaled(way, half), middle + scaled(way, half)
                wall.start_z = wall.end_z = height_at(surface, middle + scaled(side, half))
                is_corner = is_open_cell(surface, east + int(way.real), north + int(way.imag))
                wall.pivot, wall.on_terrain = wall.end, True
                wall.pivot_node = 0 if is_corner else NO_NODE
    return count
