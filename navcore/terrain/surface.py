"""The ground as a continuous surface.

Ground is the union of the squares of the cells that have a height. Between cell centres the
height is bilinear, over those of the four surrounding centres that are ground.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore import checks
from navcore.arrays import Floats, Floats32, Ints, Points
from navcore.errors import InputError
from navcore.jit import helper, inline, kernel
from navcore.plane import as_points, norm, scaled

# A snapped point lies this far (in cells) inside its square, clear of any rounding at the edge.
_INSET = 1e-4


class Surface(NamedTuple):
    heights: Floats32  # north-up; NaN where there is no ground
    cell_size: float
    has_holes: bool


@inline
def corner_height(surface: Surface, east: int, north: int) -> float:
    """The height of the cell that is `east` and `north` cells from the origin."""
    return float(np.float64(surface.heights[surface.heights.shape[0] - 1 - north, east]))


@inline
def centre_of(surface: Surface, node: int) -> complex:
    rows, columns = surface.heights.shape
    row = node // columns
    return scaled(complex(node - row * columns, rows - 1 - row), surface.cell_size)


@inline
def node_at(surface: Surface, point: complex) -> int:
    """The cell under a point, as row * columns + column; -1 if there is no ground."""
    rows, columns = surface.heights.shape
    x, y = point.real / surface.cell_size + 0.5, point.imag / surface.cell_size + 0.5
    if not (0 <= x < columns and 0 <= y < rows):
        return -1
    if math.isnan(corner_height(surface, int(x), int(y))):
        return -1
    return int((rows - 1 - int(y)) * columns + int(x))


@helper
def height_at(surface: Surface, point: complex) -> float:
    rows, columns = surface.heights.shape
    x = min(max(0.0, point.real / surface.cell_size), columns - 1.0)
    y = min(max(0.0, point.imag / surface.cell_size), rows - 1.0)
    west, south = int(x), int(y)
    total, weights, level = 0.0, 0.0, math.nan
    for corner in range(4):
        east, north = corner & 1, corner >> 1
        weight = (x - west if east else west + 1 - x) * (y - south if north else south + 1 - y)
        height = corner_height(surface, min(west + east, columns - 1), min(south + north, rows - 1))
        if not math.isnan(height):
            level = height if math.isnan(level) else level  # so that flat ground stays exact
            total += weight * (height - level)
            weights += weight
    return level + total / weights if weights > 0 else math.nan


def heights_at(surface: Surface, points: Points) -> Floats:
    heights = np.empty(len(points))
    _fill_heights(surface, points, heights)
    return heights


@kernel
def _fill_heights(surface: Surface, points: Points, heights: Floats) -> None:
    for i in range(len(points)):
        heights[i] = height_at(surface, points[i])


@inline
def _to_next_line(position: float, direction: float) -> float:
    """Along a direction, the distance in cells to the next row or column of centres."""
    if abs(direction) < 1e-9:
        return 2.0
    ahead = math.floor(position) + (1.0 if direction > 0 else 0.0)
    return (ahead - position) / direction


@helper
def slope_at(surface: Surface, point: complex, heading: complex) -> float:
    """Rise over run along a unit heading, across the square of centres that the point is in.

    Routes are costed in the same pieces, so an agent takes the time that its route predicts.
    """
    inside = scaled(point, 1 / surface.cell_size) + scaled(heading, 1e-6)
    x, y = inside.real, inside.imag
    ahead = min(_to_next_line(x, heading.real), _to_next_line(y, heading.imag)) + 1e-6
    behind = min(_to_next_line(x, -heading.real), _to_next_line(y, -heading.imag)) - 1e-6
    for _ in range(2):
        front = height_at(surface, point + scaled(heading, ahead * surface.cell_size))
        back = height_at(surface, point - scaled(heading, behind * surface.cell_size))
        if ahead + behind > 1e-7 and not math.isnan(front - back):
            return (front - back) / ((ahead + behind) * surface.cell_size)
        ahead, behind = 0.01, 0.0  # The piece ends off the ground: take the slope underfoot.
    return 0.0


@helper
def _nearest_ground(surface: Surface, point: complex, reach: float) -> complex:
    """The nearest ground within `reach` metres, or NaN."""
    rows, columns = surface.heights.shape
    at, cells = scaled(point, 1 / surface.cell_size), reach / surface.cell_size
    west, east = max(at.real - cells - 0.5, 0.0), min(at.real + cells + 0.5, columns - 1.0)
    south, north = max(at.imag - cells - 0.5, 0.0), min(at.imag + cells + 0.5, rows - 1.0)
    best, least, half = complex(math.nan, 0), cells + 2 * _INSET, 0.5 - _INSET
    for y in range(int(south), int(north) + 1):
        for x in range(int(west), int(east) + 1):
            if not math.isnan(corner_height(surface, x, y)):
                spot = complex(
                    min(max(at.real, x - half), x + half), min(max(at.imag, y - half), y + half)
                )
                if norm(spot - at) < least:
                    best, least = spot, norm(spot - at)
    return scaled(best, surface.cell_size)


@inline
def _is_inland(surface: Surface, point: complex) -> bool:
    inset = _INSET * surface.cell_size / 2
    for corner in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j):
        if node_at(surface, point + scaled(corner, inset)) < 0:
            return False
    return True


@kernel
def _snap(surface: Surface, points: Points, reach: float, nodes: Ints) -> int:
    """Move points onto the ground and note their cells. Returns the first too far off, or -1."""
    for i in range(len(points)):
        if not _is_inland(surface, points[i]):
            points[i] = _nearest_ground(surface, points[i], reach)
        nodes[i] = node_at(surface, points[i])
        if nodes[i] < 0:
            return i
    return -1


class Places(NamedTuple):
    """Points on the ground, and the cells that they are in."""

    points: Points
    nodes: Ints

    def take(self, which: Ints) -> "Places":
        return Places(self.points[which], self.nodes[which])


def snap(surface: Surface, rows: Floats, reach: float | None, name: str) -> Places:
    """Put (N, 2) or (N, 3) points on the nearest ground within `reach`, by default one cell."""
    reach = surface.cell_size if reach is None else checks.number(reach, "snap", 0)
    places = Places(as_points(rows), np.empty(len(rows), np.int64))
    lost = _snap(surface, places.points, reach, places.nodes)
    if lost >= 0:
        north, east = (np.array(surface.heights.shape) - 1) * surface.cell_size
        which = f"{name} {lost}" if len(rows) > 1 else f"the {name}"
        raise InputError(
            f"{which} at ({rows[lost, 0]:.10g}, {rows[lost, 1]:.10g}) is off the map: there is no "
            f"ground within {reach:g} m. Local x runs from 0 to {east:g} m, and y to {north:g} m"
        )
    return places
