"""The ground as a continuous surface.

Ground is the union of the squares of the cells that have a height. Between cell centres the
height is bilinear, over those of the four surrounding centres that are ground.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Ints, Ints32, Points
from navcore.jit import helper, inline, kernel
from navcore.plane import scaled


class Surface(NamedTuple):
    heights: Floats32  # north-up; NaN where there is no ground
    cell_size: float
    has_holes: bool
    # Edits. Each is empty until it is needed, and then has the shape of the heights.
    closed: Ints32 = np.zeros(
        (0, 0), np.int32
    )  # 0 if it may be walked; else higher, the later it closed
    surcharges: Floats = np.zeros((0, 0))  # the factor on a cell's cost, less 1


def as_baked(surface: Surface) -> Surface:
    return Surface(surface.heights, surface.cell_size, surface.has_holes)


@inline
def is_open(surface: Surface, row: int, column: int) -> bool:
    """Whether a cell is ground that may be walked."""
    is_closed = surface.closed.size > 0 and surface.closed[row, column] != 0
    return not is_closed and not math.isnan(surface.heights[row, column])


@inline
def corner_height(surface: Surface, east: int, north: int) -> float:
    """The height of the cell that is `east` and `north` cells from the origin."""
    row = np.uint32(surface.heights.shape[0] - 1 - north)
    return float(np.float64(surface.heights[row, np.uint32(east)]))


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


@inline
def open_node_at(surface: Surface, point: complex) -> int:
    """The same, but also -1 if the cell is closed."""
    node, columns = node_at(surface, point), surface.heights.shape[1]
    is_closed = node >= 0 and surface.closed.size > 0 and surface.closed[divmod(node, columns)] != 0
    return -1 if is_closed else node


@inline
def height_at(surface: Surface, point: complex) -> float:
    rows, columns = surface.heights.shape
    x = min(max(0.0, point.real / surface.cell_size), columns - 1.0)
    y = min(max(0.0, point.imag / surface.cell_size), rows - 1.0)
    west, south = int(x), int(y)
    east, north = min(west + 1, columns - 1), min(south + 1, rows - 1)
    low, high = corner_height(surface, west, south), corner_height(surface, west, north)
    low += (x - west) * (corner_height(surface, east, south) - low)
    high += (x - west) * (corner_height(surface, east, north) - high)
    height = low + (y - south) * (high - low)
    return _height_by_hole(surface.heights, x, y) if math.isnan(height) else height


@helper
def _height_by_hole(heights: Floats32, x: float, y: float) -> float:
    (rows, columns), west, south = heights.shape, int(x), int(y)
    total, weights, level = 0.0, 0.0, math.nan
    for corner in range(4):
        east, north = corner & 1, corner >> 1
        weight = (x - west if east else west + 1 - x) * (y - south if north else south + 1 - y)
        height = float(
            np.float64(heights[max(rows - 1 - south - north, 0), min(west + east, columns - 1)])
        )
        if not math.isnan(height):
            level = height if math.isnan(level) else level  # so that flat ground stays exact
            total += weight * (height - level)
            weights += weight
    return level + total / weights if weights > 0 else math.nan


@inline
def factor_at(surface: Surface, point: complex) -> float:
    """What edits multiply cost by. Like the height, it is bilinear between cell centres."""
    if not surface.surcharges.size:
        return 1.0
    extra, (rows, columns) = surface.surcharges, surface.heights.shape
    x = min(max(0.0, point.real / surface.cell_size), columns - 1.0)
    y = rows - 1 - min(max(0.0, point.imag / surface.cell_size), rows - 1.0)
    left, top = int(x), int(y)
    right, bottom = min(left + 1, columns - 1), min(top + 1, rows - 1)
    upper = extra[top, left] + (x - left) * (extra[top, right] - extra[top, left])
    lower = extra[bottom, left] + (x - left) * (extra[bottom, right] - extra[bottom, left])
    return float(1 + upper + (y - top) * (lower - upper))


def nodes_at(surface: Surface, points: Points) -> Ints:
    nodes = np.empty(len(points), np.int64)
    _fill_nodes(surface, points, nodes)
    return nodes


@kernel
def _fill_nodes(surface: Surface, points: Points, nodes: Ints) -> None:
    for i in range(len(points)):
        nodes[i] = node_at(surface, points[i])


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


@inline
def slope_at(surface: Surface, point: complex, heading: complex) -> float:
    """Rise over run along a unit heading, across the square of centres that the point is in.

    Routes are costed in the same pieces, so an agent takes the time that its route predicts.
    """
    (rows, columns), per_metre = surface.heights.shape, 1 / surface.cell_size
    inside = scaled(point, per_metre) + scaled(heading, 1e-6)
    if not (0 <= inside.real < columns - 1 and 0 <= inside.imag < rows - 1):
        return _slope_by_edge(surface, point, heading)
    west, south = int(inside.real), int(inside.imag)
    low, high = corner_height(surface, west, south), corner_height(surface, west, south + 1)
    rise = corner_height(surface, west + 1, south) - low
    twist = corner_height(surface, west + 1, south + 1) - high - rise
    slope = rise * heading.real + (high - low) * heading.imag
    if math.isnan(twist):
        return _slope_by_edge(surface, point, heading)
    if twist:  # A piece's slope is that at its middle.
        x, y = inside.real - west, inside.imag - south
        per_x, per_y = 1 / (heading.real or 1e-30), 1 / (heading.imag or 1e-30)
        across, up = (-x * per_x, (1 - x) * per_x), (-y * per_y, (1 - y) * per_y)
        shift = (max(min(across), min(up)) + min(max(across), max(up))) / 2
        slope += twist * (y * heading.real + (x + 2 * shift * heading.real) * heading.imag)
    return slope * per_metre


@helper
def _slope_by_edge(surface: Surface, point: complex, heading: complex) -> float:
    """Where the square lacks a corner."""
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
