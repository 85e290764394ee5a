"""Triangles on the lattice, and the shadows that they cast on a floor."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.ground.voxels.lattice import Sizes
from navcore.jit import inline, kernel
from navcore.plane import cross, dot, norm, scaled
from navcore.records import Index, Records, record_type

SHADOW_CORNERS = 9
NO_COVER = -1
_GRAZE = 1e-3  # cells by which a point may miss a triangle, and still be on it

Spot = tuple[complex, float]  # a point, and its z


class Face:
    south_west: complex  # of the box round it
    north_east: complex
    low: float
    high: float
    a: complex
    b: complex
    c: complex
    a_z: float
    b_z: float
    c_z: float
    gradient: complex
    outwards: complex  # the level part of its unit normal
    upwards: float  # and the rest; NaN if it has no area
    cover: Index  # of the stored floor that it stands for, or NO_COVER
    is_floor: bool


FACE = record_type(Face)


def faces_of(triangles: Floats, covers: Ints, sizes: Sizes) -> Records:
    faces = np.empty(len(triangles), FACE)
    _describe(triangles, covers, sizes, faces)
    return faces


@kernel
def _describe(triangles: Floats, covers: Ints, sizes: Sizes, faces: Records) -> None:
    for number in range(len(faces)):
        face = faces[number]
        face.a, face.a_z = spot_of(triangles, number, 0)
        face.b, face.b_z = spot_of(triangles, number, 1)
        face.c, face.c_z = spot_of(triangles, number, 2)
        face.low = min(face.a_z, face.b_z, face.c_z)
        face.high = max(face.a_z, face.b_z, face.c_z)
        face.cover = covers[number]
        one, other = face.b - face.a, face.c - face.a
        level = (scaled(one, face.c_z - face.a_z) - scaled(other, face.b_z - face.a_z)) * -1j
        up = cross(one, other)
        area = math.sqrt(dot(level, level) + (up * sizes.cell) ** 2)
        face.outwards = scaled(level, 1 / max(area, 1e-12))
        face.upwards = up * sizes.cell / area if area > 1e-12 else math.nan
        is_upright = not abs(face.upwards) > 1e-6
        face.gradient = 0j if is_upright else scaled(level, -1 / up)
        _bound(face)
        is_gentle = norm(face.gradient) <= sizes.steepest or face.cover != NO_COVER
        face.is_floor = is_gentle and not is_upright and (up > 0 or not sizes.is_hull)


@inline
def _bound(face: Any) -> None:
    xs, ys = (face.a.real, face.b.real, face.c.real), (face.a.imag, face.b.imag, face.c.imag)
    face.south_west = complex(min(xs) - _GRAZE, min(ys) - _GRAZE)
    face.north_east = complex(max(xs) + _GRAZE, max(ys) + _GRAZE)


@inline
def is_near(face: Any, low: complex, high: complex) -> bool:
    """Whether a face's box meets another. It has no branches, as those would be hard to predict."""
    is_across = (face.south_west.real <= high.real) & (low.real <= face.north_east.real)
    return bool(
        is_across & (face.south_west.imag <= high.imag) & (low.imag <= face.north_east.imag)
    )


@inline
def height_over(face: Any, point: complex) -> float:
    """The face's height at a point, or NaN if it is not there."""
    if not (is_near(face, point, point) & (abs(face.upwards) > 1e-6)):
        return math.nan
    turn = 1.0 if face.upwards > 0 else -1.0
    if (
        _is_outside(face.a, face.b, point, turn)
        or _is_outside(face.b, face.c, point, turn)
        or _is_outside(face.c, face.a, point, turn)
    ):
        return math.nan
    return float(min(max(face.a_z + dot(face.gradient, point - face.a), face.low), face.high))


@inline
def _is_outside(start: complex, end: complex, point: complex, turn: float) -> bool:
    span = end - start
    return turn * cross(span, point - start) < -_GRAZE * (abs(span.real) + abs(span.imag))


@inline
def span_of(node: Any, low: float, high: float) -> tuple[float, float]:
    """The least and greatest z, near a node, that are between two heights above its plane."""
    tilt = 1.5 * (abs(node.gradient.real) + abs(node.gradient.imag))
    return node.z + low - tilt, node.z + high + tilt


@inline
def cast_shadow(face: Any, node: Any, low: float, high: float, shadow: Points) -> int:
    """Outline, about a node, the part of a face that lies between two heights above its plane.

    Returns the number of corners. A wall's shadow has no area.
    """
    origin = complex(node.x, node.y)
    a, b, c = face.a - origin, face.b - origin, face.c - origin
    a_z = face.a_z - node.z - dot(node.gradient, a)
    b_z = face.b_z - node.z - dot(node.gradient, b)
    c_z = face.c_z - node.z - dot(node.gradient, c)
    return outline_slab((a, b, c), (a_z, b_z, c_z), low, high, shadow)


@inline
def outline_slab(
    corners: tuple[complex, ...],
    heights: tuple[float, ...],
    low: float,
    high: float,
    shadow: Points,
) -> int:
    """Outline the part of a triangle that lies between two heights, and count its corners."""
    (a, b, c), (a_z, b_z, c_z) = corners, heights
    if max(a_z, b_z, c_z) < low or min(a_z, b_z, c_z) > high:
        return 0
    count = _add_edge(a, a_z, b, b_z, low, high, shadow, 0)
    count = _add_edge(b, b_z, c, c_z, low, high, shadow, count)
    return _add_edge(c, c_z, a, a_z, low, high, shadow, count)


@inline
def _add_edge(
    start: complex,
    start_z: float,
    end: complex,
    end_z: float,
    low: float,
    high: float,
    shadow: Points,
    count: int,
) -> int:
    """Add the corners that an edge gives its triangle's shadow, and return their new count."""
    if low <= start_z <= high:
        shadow[count] = start
        count += 1
    for level in (low, high) if start_z < end_z else (high, low):
        if (start_z - level) * (end_z - level) < 0:
            shadow[count] = start + scaled(end - start, (level - start_z) / (end_z - start_z))
            count += 1
    return count


@inline
def extent_along(shadow: Points, count: int, heading: complex, half: float) -> tuple[float, float]:
    """From where to where a shadow comes within `half` of the line along a heading."""
    first, last = math.inf, -math.inf
    start = shadow[count - 1] * heading.conjugate()
    for corner in range(count):
        end = shadow[corner] * heading.conjugate()
        enters, leaves = shares_between(start.imag, end.imag, -half, half)
        if enters <= leaves:
            one = start.real + enters * (end.real - start.real)
            other = start.real + leaves * (end.real - start.real)
            first, last = min(first, one, other), max(last, one, other)
        start = end
    return first, last


@inline
def shares_between(start: float, end: float, low: float, high: float) -> tuple[float, float]:
    """The shares of the way at which a number enters and leaves a range; reversed if it misses."""
    if max(start, end) < low or min(start, end) > high:
        return 1.0, 0.0
    if start == end:
        return 0.0, 1.0
    rate = 1 / (end - start)
    one, other = (low - start) * rate, (high - start) * rate
    return max(min(one, other), 0.0), min(max(one, other), 1.0)


@inline
def extent_in_band(
    a: complex, b: complex, c: complex, south: float, north: float
) -> tuple[float, float]:
    """The least and greatest x of a triangle between two lines of y."""
    west, east = math.inf, -math.inf
    for start, end in (a, b), (b, c), (c, a):
        enters, leaves = shares_between(start.imag, end.imag, south, north)
        if enters <= leaves:
            one = start.real + enters * (end.real - start.real)
            other = start.real + leaves * (end.real - start.real)
            west, east = min(west, one, other), max(east, one, other)
    return west, east


@kernel
def select_within(
    triangles: Floats, among: Ints, box: tuple[float, ...], steepest: float, chosen: Ints
) -> tuple[int, bool, tuple[float, ...]]:
    """List the triangles that enter a box (west, south, east, north).

    Returns their number, whether all may be floor, and bounds on what they have in the box.
    """
    count, is_gentle = 0, True
    left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
    for number in among:
        (a, a_z), (b, b_z) = spot_of(triangles, number, 0), spot_of(triangles, number, 1)
        c, c_z = spot_of(triangles, number, 2)
        west, east = min(a.real, b.real, c.real), max(a.real, b.real, c.real)
        south, north = min(a.imag, b.imag, c.imag), max(a.imag, b.imag, c.imag)
        if east < box[0] or west > box[2] or north < box[1] or south > box[3]:
            continue
        if south < box[1] or north > box[3]:
            west, east = extent_in_band(a, b, c, box[1], box[3])
        if west <= box[2] and east >= box[0]:
            chosen[count] = number
            count += 1
            left, bottom, right, top = (
                min(left, west),
                min(bottom, south),
                max(right, east),
                max(top, north),
            )
            if is_gentle:
                level = scaled(b - a, c_z - a_z) - scaled(c - a, b_z - a_z)
                is_gentle = norm(level) <= steepest * abs(cross(b - a, c - a)) + 1e-12
    return (
        count,
        is_gentle,
        (max(left, box[0]), max(bottom, box[1]), min(right, box[2]), min(top, box[3])),
    )


@inline
def spot_of(rows: Floats, row: int, corner: int) -> Spot:
    """A corner of one of some triangles or ways."""
    return complex(rows[row, corner, 0], rows[row, corner, 1]), rows[row, corner, 2]
