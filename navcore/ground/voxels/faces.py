"""Triangles on the lattice, and the shadows that they cast on a floor."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.ground.voxels.lattice import Sizes
from navcore.jit import helper, inline, kernel
from navcore.plane import cross, dot, norm, scaled
from navcore.records import Index, Records, record_type

SHADOW_CORNERS = 9
NO_COVER = -1
_GRAZE = 1e-3  # cells by which a point may miss a triangle, and still be on it


class Face:
    a: complex
    b: complex
    c: complex
    a_z: float
    b_z: float
    c_z: float
    low: float
    high: float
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
        face.a = complex(triangles[number, 0, 0], triangles[number, 0, 1])
        face.b = complex(triangles[number, 1, 0], triangles[number, 1, 1])
        face.c = complex(triangles[number, 2, 0], triangles[number, 2, 1])
        face.a_z = triangles[number, 0, 2]
        face.b_z = triangles[number, 1, 2]
        face.c_z = triangles[number, 2, 2]
        face.low = min(face.a_z, face.b_z, face.c_z)
        face.high = max(face.a_z, face.b_z, face.c_z)
        face.cover = covers[number]
        one, other = face.b - face.a, face.c - face.a
        level = (scaled(one, face.c_z - face.a_z) - scaled(other, face.b_z - face.a_z)) * -1j
        up = cross(one, other)
        area = math.hypot(norm(level), up * sizes.cell)
        face.outwards = scaled(level, 1 / max(area, 1e-12))
        face.upwards = up * sizes.cell / area if area > 1e-12 else math.nan
        is_upright = not abs(face.upwards) > 1e-6
        face.gradient = 0j if is_upright else scaled(level, -1 / up)
        is_gentle = norm(face.gradient) <= sizes.steepest or face.cover != NO_COVER
        face.is_floor = is_gentle and not is_upright and (up > 0 or not sizes.is_hull)


@inline
def height_over(face: Any, point: complex) -> float:
    """The face's height at a point, or NaN if it is not there."""
    if not abs(face.upwards) > 1e-6:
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
def cast_shadow(face: Any, node: Any, low: float, high: float, shadow: Points) -> int:
    """Outline, about a node, the part of a face that lies between two heights above its plane.

    Returns the number of corners. A wall's shadow has no area.
    """
    tilt = 1.5 * (abs(node.gradient.real) + abs(node.gradient.imag))
    if face.high < node.z + low - tilt or face.low > node.z + high + tilt:
        return 0
    return _cut_to_slab(face, node, low, high, shadow)


@helper
def _cut_to_slab(face: Any, node: Any, low: float, high: float, shadow: Points) -> int:
    origin = complex(node.x, node.y)
    a, b, c = face.a - origin, face.b - origin, face.c - origin
    a_z = face.a_z - node.z - dot(node.gradient, a)
    b_z = face.b_z - node.z - dot(node.gradient, b)
    c_z = face.c_z - node.z - dot(node.gradient, c)
    if max(a_z, b_z, c_z) < low or min(a_z, b_z, c_z) > high:
        return 0
    count = add_edge(a, a_z, b, b_z, low, high, shadow, 0)
    count = add_edge(b, b_z, c, c_z, low, high, shadow, count)
    return add_edge(c, c_z, a, a_z, low, high, shadow, count)


@inline
def add_edge(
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
    one, other = (low - start) / (end - start), (high - start) / (end - start)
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
def select_within(triangles: Floats, among: Ints, box: Floats, chosen: Ints, bounds: Floats) -> int:
    """List the triangles that enter a box (west, south, east, north), and bound what is inside."""
    count = 0
    for number in among:
        a = complex(triangles[number, 0, 0], triangles[number, 0, 1])
        b = complex(triangles[number, 1, 0], triangles[number, 1, 1])
        c = complex(triangles[number, 2, 0], triangles[number, 2, 1])
        if max(a.real, b.real, c.real) < box[0] or min(a.real, b.real, c.real) > box[2]:
            continue
        west, east = extent_in_band(a, b, c, box[1], box[3])
        if west <= box[2] and east >= box[0]:
            chosen[count] = number
            count += 1
            bounds[0], bounds[2] = min(bounds[0], west), max(bounds[2], east)
            bounds[1] = min(bounds[1], a.imag, b.imag, c.imag)
            bounds[3] = max(bounds[3], a.imag, b.imag, c.imag)
    return count
