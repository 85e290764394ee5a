"""The ground under a body that has a heading: its slope along and across that, and its cover.

Routes are costed in the same pieces, so an agent takes the time that its route predicts.
"""

import math

from navcore.jit import helper, inline
from navcore.plane import left_of, scaled
from navcore.terrain.surface import Surface, corner_height, factor_at, height_at, node_at


@inline
def _to_next_line(position: float, direction: float) -> float:
    """Along a direction, the distance in cells to the next row or column of centres."""
    if abs(direction) < 1e-9:
        return 2.0
    ahead = math.floor(position) + (1.0 if direction > 0 else 0.0)
    return (ahead - position) / direction


@inline
def _piece_at(surface: Surface, point: complex, heading: complex) -> tuple[float, float]:
    """The cells ahead and behind to the sides of the square of centres that the point is in."""
    inside = scaled(point, 1 / surface.cell_size) + scaled(heading, 1e-6)
    x, y = inside.real, inside.imag
    ahead = min(_to_next_line(x, heading.real), _to_next_line(y, heading.imag)) + 1e-6
    return ahead, min(_to_next_line(x, -heading.real), _to_next_line(y, -heading.imag)) - 1e-6


@inline
def slope_at(surface: Surface, point: complex, heading: complex) -> float:
    """Rise over run along a unit heading, across the square of centres that the point is in."""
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
    ahead, behind = _piece_at(surface, point, heading)
    for _ in range(2):
        front = height_at(surface, point + scaled(heading, ahead * surface.cell_size))
        back = height_at(surface, point - scaled(heading, behind * surface.cell_size))
        if ahead + behind > 1e-7 and not math.isnan(front - back):
            return (front - back) / ((ahead + behind) * surface.cell_size)
        ahead, behind = 0.01, 0.0  # The piece ends off the ground: take the slope underfoot.
    return 0.0


@helper
def factor_along(surface: Surface, point: complex, heading: complex) -> float:
    """The mean of the factors at the two ends of the piece that the point is on."""
    (ahead, behind), size = _piece_at(surface, point, heading), surface.cell_size
    front, back = point + scaled(heading, ahead * size), point - scaled(heading, behind * size)
    return (factor_at(surface, front) + factor_at(surface, back)) / 2


@helper
def tilt_at(surface: Surface, point: complex, heading: complex) -> float:
    """The slope across a unit heading, over half a cell on each side that has ground."""
    (rows, columns), size = surface.heights.shape, surface.cell_size
    middle, rise, run = height_at(surface, point), 0.0, 0.0
    for side in (0.5, -0.5):
        spot = point + scaled(left_of(heading), side * size)
        is_inside = 0 <= spot.real <= (columns - 1) * size and 0 <= spot.imag <= (rows - 1) * size
        if is_inside and node_at(surface, spot) >= 0:
            rise, run = rise + 2 * side * (height_at(surface, spot) - middle), run + size / 2
    return abs(rise) / run if run else 0.0
