"""Whether a body can follow a line through the air. It passes over what is lower than a step."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Points
from navcore.ground.voxels.buckets import Buckets, buckets_of, meets, place_of
from navcore.ground.voxels.faces import SHADOW_CORNERS, Spot, outline_slab, spot_of
from navcore.ground.voxels.lattice import SLACK
from navcore.ground.voxels.settings import VoxelSettings
from navcore.jit import helper, inline, kernel
from navcore.plane import cross, dot, nearest_on, norm, scaled

SPARE = 2.0  # m beside a body and above it, beyond which there is taken to be room for anyone
_HAIR = 1e-4  # m: the radius and height of a body in a hull
_LIFT = 0.02  # m by which feet in a hull keep off the floor
_RISE = 0.2  # m, at most, in each of the level pieces that stand for a sloping leg


class Space(NamedTuple):
    triangles: Floats
    buckets: Buckets
    shadow: Points  # scratch
    radius: float
    height: float
    step: float
    is_hull: bool


class Solids:
    def __init__(
        self, triangles: Floats, settings: VoxelSettings, area: tuple[float, ...] | None = None
    ) -> None:
        """`triangles` is (N, 3, 3) corners. Ways outside the `area` are slow to test."""
        triangles, body = np.array(triangles, np.float64, order="C"), settings.body
        a, b, c = triangles[:, 0, :2], triangles[:, 1, :2], triangles[:, 2, :2]
        boxes = np.hstack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)])
        sizes = (_HAIR, _HAIR) if settings.is_hull else (body.radius, body.height)
        shadow = np.empty(SHADOW_CORNERS, np.complex128)
        self._built_in = np.subtract((body.radius, body.height), sizes)
        radius, height, step = map(float, (*sizes, body.step))
        buckets = buckets_of(boxes, area)
        self.space = Space(triangles, buckets, shadow, radius, height, step, bool(settings.is_hull))

    def are_clear(self, ways: Floats) -> Bools:
        """Whether the body's feet can follow each of these (ways, corners, 3) lines."""
        clear = np.empty(len(ways), np.bool_)
        _follow(self.space, np.array(ways, np.float64, order="C"), clear)
        return clear

    def room(self, ways: Floats) -> Floats:
        """The (ways, 2) radius and height of the largest body that can; inf if any can."""
        room = np.empty((len(ways), 2))
        _measure(self.space, np.array(ways, np.float64, order="C"), room)
        return np.asarray(room + self._built_in)


@kernel
def _follow(space: Space, ways: Floats, clear: Bools) -> None:
    for way in range(len(ways)):
        clear[way] = is_clear(space, ways, way, space.height)


@kernel
def _measure(space: Space, ways: Floats, room: Floats) -> None:
    for way in range(len(ways)):
        radius = widest_body(space, ways, way, space.radius + SPARE)
        room[way, 0] = radius if radius < space.radius + SPARE else math.inf
        low, high = space.height, space.height + SPARE
        if is_clear(space, ways, way, high):
            low = math.inf
        while high - low > 0.01:
            middle = (low + high) / 2
            low, high = (middle, high) if is_clear(space, ways, way, middle) else (low, middle)
        room[way, 1] = low


@helper
def is_clear(space: Space, ways: Floats, way: int, height: float) -> bool:
    for corner in range(1, ways.shape[1]):
        if not passes(space, spot_of(ways, way, corner - 1), spot_of(ways, way, corner), height):
            return False
    return True


@helper
def passes(space: Space, start: Spot, end: Spot, height: float) -> bool:
    return _gap_along(space, start, end, height, space.radius, True) >= space.radius


@helper
def widest_body(space: Space, ways: Floats, way: int, widest: float) -> float:
    # A wider body falls further out, so the ledge that it leaves is not in its way.
    level = max(ways[way, 0, 2], ways[way, ways.shape[1] - 1, 2])
    for corner in range(1, ways.shape[1]):
        (start, start_z), (end, end_z) = spot_of(ways, way, corner - 1), spot_of(ways, way, corner)
        if start != end:
            one, other = (start, max(start_z, level)), (end, max(end_z, level))
            widest = _gap_along(space, one, other, space.height, widest, False)
    return max(widest, space.radius)


@helper
def _gap_along(
    space: Space, start: Spot, end: Spot, height: float, most: float, is_test: bool
) -> float:
    """Metres from the body's axis to the nearest solid, up to `most`. A test stops at any."""
    span, rise = end[0] - start[0], end[1] - start[1]
    is_upright = norm(span) < 1e-6
    if space.is_hull:
        slope = 0j if is_upright else scaled(span, rise / dot(span, span))
        low = start[1] + min(rise, 0.0) * is_upright
        high = start[1] + max(rise, 0.0) * is_upright + height
        gap = 0.0
        # Stairs stand out of their ramp by half a step, and a ceiling may be lower than that.
        for lift in _LIFT, space.step / 2 + _LIFT:
            if gap < most:
                slab = low + lift, high + lift
                gap = max(gap, _gap(space, start[0], end[0], slope, slab, most, is_test))
        return gap
    parts, gap = 1 if is_upright else int(abs(rise) / _RISE) + 1, most
    for part in range(parts):
        one, other = (
            start[0] + scaled(span, part / parts),
            start[0] + scaled(span, (part + 1) / parts),
        )
        z = start[1] + rise * part / parts
        low = z + min(rise / parts, 0.0) + space.step + SLACK
        slab = low, z + max(rise / parts, 0.0) + height - SLACK
        gap = _gap(space, one, other, 0j, slab, gap, is_test)
        if is_test and gap < most:
            break
    return gap


@helper
def _gap(
    space: Space,
    start: complex,
    end: complex,
    slope: complex,
    slab: tuple[float, float],
    most: float,
    is_test: bool,
) -> float:
    buckets, gap = space.buckets, most
    low = complex(min(start.real, end.real) - most, min(start.imag, end.imag) - most)
    high = complex(max(start.real, end.real) + most, max(start.imag, end.imag) + most)
    (west, south), (east, north) = place_of(buckets, low), place_of(buckets, high)
    for row in range(south, north + 1):
        for column in range(west, east + 1):
            bucket = row * buckets.columns + column
            for slot in range(buckets.firsts[bucket], buckets.firsts[bucket + 1]):
                number = buckets.members[slot]
                if not meets(buckets, number, low, high):
                    continue
                left, bottom = place_of(
                    buckets, complex(buckets.boxes[number, 0], buckets.boxes[number, 1])
                )
                if column == max(left, west) and row == max(bottom, south):  # only once
                    count = _shadow(space, number, start, slope, slab)
                    if count:
                        gap = min(gap, _distance(space.shadow, count, end - start))
                        if is_test and gap < most:
                            return gap
    return gap


@inline
def _shadow(
    space: Space, number: int, origin: complex, slope: complex, slab: tuple[float, float]
) -> int:
    low, high = slab
    a, a_z = spot_of(space.triangles, number, 0)
    b, b_z = spot_of(space.triangles, number, 1)
    c, c_z = spot_of(space.triangles, number, 2)
    a, b, c = a - origin, b - origin, c - origin
    a_z, b_z, c_z = a_z - dot(slope, a), b_z - dot(slope, b), c_z - dot(slope, c)
    return outline_slab((a, b, c), (a_z, b_z, c_z), low, high, space.shadow)


@inline
def _distance(shadow: Points, count: int, end: complex) -> float:
    """From a convex polygon to the segment between the origin and `end`."""
    least, winding, before = math.inf, 0, shadow[count - 1]
    for corner in range(count):
        after = shadow[corner]
        turn = cross(before, after)
        if (
            cross(end, before) * cross(end, after) < 0
            and turn * cross(before - end, after - end) < 0
        ):
            return 0.0
        if (before.imag > 0) != (after.imag > 0) and (turn > 0) == (after.imag > 0):
            winding += 1
        one, other = nearest_on(before, after, 0j), nearest_on(before, after, end) - end
        third = nearest_on(0j, end, after) - after
        least = min(least, dot(one, one), dot(other, other), dot(third, third))
        before = after
    return 0.0 if winding % 2 else math.sqrt(least)
