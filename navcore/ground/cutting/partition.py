"""Binary space partition (BSP): splits rectangles along segments until every piece is convex and
has no segment inside it. No outline is too tangled for that, as some are for a triangulation.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Points
from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, lower_corner, next_leaf, upper_corner
from navcore.ground.cutting.outlines import GATE, Outlines, Segment, Sides
from navcore.ground.cutting.room import with_room
from navcore.ground.polygons import HAIR
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import cross, dot, norm, scaled
from navcore.records import Index, Records, record_type

_ON_LINE = 1e-6  # m
_GRAZE = 1e-5  # m of a segment that may lie within a piece
_LEAST_MERIT = 1e-300
# A larger piece with a corner in it is halved first, so that pieces are small only near detail.
_LARGEST = 10.0  # m
_MOST_SEGMENTS, _SMALLEST = (
    24,
    0.5,
)  # So is one with so many segments, if it is over so many metres.


class Root:
    """A rectangle to cut: a cell of terrain, or the bounding box of a floor."""

    low: complex
    high: complex
    lowest: float  # a floor's range of z
    highest: float
    cell: Index  # NO_NODE for a floor
    floor: Index  # NO_NODE for a cell


ROOT = record_type(Root)


class Pieces(NamedTuple):
    """Convex polygons, anticlockwise."""

    corners: Points
    bounds: Ints  # by piece, and one more: its first corner
    roots: Ints


class _Stack(NamedTuple):
    """Scratch: the pieces that wait to be split, each with the segments that may cross it."""

    pieces: Ints  # (pieces, 4): the range of its corners, and of its segments
    corners: Points
    segments: Points  # (segments, 3): the start, the heading, and length + i * preference


def partition(roots: Records, floor_sides: Sides, outlines: Outlines) -> Pieces:
    def attempt(room: int) -> Pieces | None:
        pieces = Pieces(np.empty(5 * room, complex), *np.zeros((2, room + 1), np.int64))
        stack = _Stack(
            np.empty((room, 4), np.int64), np.empty(room, complex), np.empty((room, 3), complex)
        )
        count = _partition(roots, floor_sides, outlines, stack, pieces)
        if count < 0:
            return None
        return Pieces(pieces.corners, pieces.bounds[: count + 1], pieces.roots[:count])

    return with_room(
        attempt, 4 * (len(roots) + len(floor_sides.starts) + len(outlines.order)) + 256
    )


@kernel
def _partition(
    roots: Records, floor_sides: Sides, outlines: Outlines, stack: _Stack, pieces: Pieces
) -> int:
    """Returns how many pieces there are, or -1 if any array is too short."""
    count = 0
    for number in range(len(roots)):
        _begin(stack, roots[number], floor_sides, outlines)
        waiting = 1
        while waiting:
            waiting -= 1
            first, stop, first_segment, stop_segment = stack.pieces[waiting]
            needs = max(waiting + 2, 3 * stop - 2 * first + 4, 2 * stop_segment - first_segment)
            used = pieces.bounds[count]
            if max(needs, count + 2, (used + stop - first) // 4) >= len(stack.pieces):
                return -1
            if _split(stack, waiting):
                waiting += 2
                continue
            for corner in range(first, stop):
                pieces.corners[used + corner - first] = stack.corners[corner]
            pieces.bounds[count + 1], pieces.roots[count] = used + stop - first, number
            count += 1
    return count


@helper
def _begin(stack: _Stack, root: Root, floor_sides: Sides, outlines: Outlines) -> None:
    """Put a root on the stack, with the segments that concern it."""
    low, high, count = root.low, root.high, 0
    stack.corners[0], stack.corners[1] = low, complex(high.real, low.imag)
    stack.corners[2], stack.corners[3] = high, complex(low.real, high.imag)
    if root.floor != NO_NODE:
        for side in range(floor_sides.bounds[root.floor], floor_sides.bounds[root.floor + 1]):
            count = _add_segment(
                stack, count, floor_sides.starts[side], floor_sides.ends[side], 1.0
            )
    leaf = next_leaf(outlines.tree, 0, low, high, 0.0)
    while leaf != NO_LEAF:
        segment: Segment = outlines.segments[outlines.order[item_at(outlines.tree, leaf)]]
        is_level = segment.low < root.highest and root.lowest < segment.high
        if is_level if root.floor != NO_NODE else segment.on_terrain:
            # Gates come last, since by then they span their pieces and split nothing else.
            preference = 1e-6 if segment.region == GATE else 1.0
            count = _add_segment(stack, count, segment.start, segment.end, preference)
        leaf = next_leaf(outlines.tree, leaf + 1, low, high, 0.0)
    _set_piece(stack, 0, 0, 4, 0, count)


@inline
def _add_segment(stack: _Stack, count: int, start: complex, end: complex, preference: float) -> int:
    length, row = norm(end - start), stack.segments[count]
    row[0], row[1], row[2] = start, scaled(end - start, 1 / length), complex(length, preference)
    return count + 1


@inline
def _set_piece(
    stack: _Stack, place: int, first: int, stop: int, first_segment: int, stop_segment: int
) -> None:
    row = stack.pieces[place]
    row[0], row[1], row[2], row[3] = first, stop, first_segment, stop_segment


@helper
def _split(stack: _Stack, place: int) -> bool:
    """Replace a piece on the stack by its two halves, unless no segment crosses it."""
    first, stop, first_segment, stop_segment = stack.pieces[place]
    segments, kept, best, most, has_corner = stack.segments, stop_segment, -1, 0.0, False
    corners, crossing = stack.corners[first:stop], 0
    for number in range(first_segment, stop_segment):
        start, heading, size = segments[number]
        enter, leave = _chord(corners, start, heading)
        inside, merit = min(leave, size.real) - max(enter, 0.0), 0.0
        if inside < -_GRAZE:  # One that only touches the piece may yet span a sliver of it.
            continue
        if inside > _GRAZE:
            has_corner |= inside < leave - enter - _GRAZE
            # Long segments leave few pieces, and those that span the piece add no needless edge.
            merit, crossing = size.imag * inside * inside / (leave - enter), crossing + 1
        elif leave - enter < 2 * _GRAZE and _is_neck(corners, start, heading):
            merit = _LEAST_MERIT
        best, most = (kept, merit) if merit > most else (best, most)
        segments[kept, 0], segments[kept, 1], segments[kept, 2] = start, heading, size
        kept += 1
    if best < 0:
        return False
    start, heading = complex(segments[best, 0]), complex(segments[best, 1])
    low = high = stack.corners[first]
    for corner in stack.corners[first:stop]:
        low, high = lower_corner(low, corner), upper_corner(high, corner)
    extent, is_crowded = max((high - low).real, (high - low).imag), crossing > _MOST_SEGMENTS
    if has_corner and extent > (_SMALLEST if is_crowded else _LARGEST):
        start, heading = (
            scaled(low + high, 0.5),
            1.0j if extent == (high - low).real else 1.0 + 0.0j,
        )
    middle = _clip(stack.corners, first, stop, start, heading, stop)
    last = _clip(stack.corners, first, stop, start, -heading, middle)
    _set_piece(stack, place, stop, middle, stop_segment, kept)
    _set_piece(stack, place + 1, middle, last, stop_segment, kept)
    return True


@inline
def _is_neck(corners: Points, start: complex, heading: complex) -> bool:
    """Whether a polygon goes on to both sides of a line, and does not just have a corner there.

    Two sides that are all but in line leave a sliver, which would lead through a wall across it.
    """
    least = most = 0.0
    for corner in corners:
        aside = cross(heading, corner - start)
        least, most = min(least, aside), max(most, aside)
    return min(-least, most) > HAIR


@inline
def _side_of(point: complex, start: complex, heading: complex) -> float:
    """How far a point lies to the left of a line; 0 if it is on that but for rounding."""
    aside = cross(heading, point - start)
    return aside if abs(aside) > _ON_LINE else 0.0


@inline
def _chord(corners: Points, start: complex, heading: complex) -> tuple[float, float]:
    """How far along itself a line enters and leaves a polygon. One that misses leaves first."""
    enter, leave, has_left, has_right = math.inf, -math.inf, False, False
    before = corners[len(corners) - 1]
    was = _side_of(before, start, heading)
    for corner in corners:
        now = _side_of(corner, start, heading)
        has_left, has_right = has_left | (now > 0), has_right | (now < 0)
        if now == 0 or was * now < 0:
            along = dot(
                corner + scaled(before - corner, now and now / (now - was)) - start, heading
            )
            enter, leave = min(enter, along), max(leave, along)
        before, was = corner, now
    return (enter, leave) if has_left and has_right else (math.inf, -math.inf)


@inline
def _clip(
    corners: Points, first: int, stop: int, start: complex, heading: complex, used: int
) -> int:
    """Write the part of a polygon on a line's left from `used` on, and return where it ends."""
    before = corners[stop - 1]
    was = _side_of(before, start, heading)
    for number in range(first, stop):
        corner = corners[number]
        now = _side_of(corner, start, heading)
        if was * now < 0:
            corners[used], used = corner + scaled(before - corner, now / (now - was)), used + 1
        if now >= 0:
            corners[used], used = corner, used + 1
        before, was = corner, now
    return wide(used)
