"""Outlines as arcs, each of which has one neighbour all along it."""

from typing import Any, NamedTuple

from navcore.arrays import Ints32
from navcore.jit import helper, inline
from navcore.plane import cross
from navcore.records import Byte, Index, Records, record_type

EDGE, BORDER = -1, -2  # in place of the region across an outline: none, and the next tile


class Vertex:
    point: complex
    slack: float  # cells that the outline may move outwards here
    across: Index  # the region across the stretch that starts here
    side: Index  # 4 * node + side, where it crosses the lattice; else -1
    kind: Byte
    is_kept: bool


class Arc:
    """A stretch of outline with one neighbour. It has the vertices at both of its ends."""

    start: Index
    end: Index
    region: Index
    across: Index
    ring: Index
    twin: Index  # the same stretch in the neighbour's outline, or -1
    is_closed: bool
    is_hole: bool


VERTEX, ARC = record_type(Vertex), record_type(Arc)


class Outlines(NamedTuple):
    vertices: Records
    arcs: Records  # ring by ring


@helper
def cut_into_arcs(
    ring: Records, region: int, outlines: Outlines, arc_at: Ints32, counts: Ints32
) -> None:
    """Add a ring to the outlines. `counts` is of their vertices, arcs and rings."""
    count, first, is_closed, area = len(ring), 0, True, 0.0
    for at in range(count):
        before, vertex = ring[at - 1 if at else count - 1], ring[at]
        area += cross(before.point - ring[0].point, vertex.point - ring[0].point)
        if before.across != vertex.across:
            first, is_closed = at, False
        elif is_closed and _is_better_start(vertex, ring[first]):
            first = at
    arc = outlines.arcs[counts[1]]
    for step in range(count + 1):
        vertex = ring[first + step - count * (first + step >= count)]
        is_break = step in (0, count) or vertex.across != arc.across
        if is_break and step:
            _append(vertex, outlines, arc_at, counts)
            arc.end = counts[0]
        if is_break and step < count:
            arc = outlines.arcs[counts[1]]
            arc.start, arc.region, arc.across = counts[0], region, vertex.across
            arc.ring, arc.twin, arc.is_closed, arc.is_hole = counts[2], -1, is_closed, area < 0
            counts[1] += 1
        if step < count:
            _append(vertex, outlines, arc_at, counts)
    counts[2] += 1


@inline
def _append(vertex: Any, outlines: Outlines, arc_at: Ints32, counts: Ints32) -> None:
    arc = counts[1] - 1
    outlines.vertices[counts[0]] = vertex
    counts[0] += 1
    # A crossing on the tile's border also ends the arc along that, but belongs to the other.
    if vertex.side >= 0 and (outlines.arcs[arc].across != BORDER or arc_at[vertex.side] < 0):
        arc_at[vertex.side] = arc


@inline
def _is_better_start(vertex: Any, other: Any) -> bool:
    """A ring with one neighbour starts at its furthest exact vertex, which must be a corner."""
    if vertex.slack != other.slack:
        return bool(vertex.slack < other.slack)
    return cross(1 + 0.37j, vertex.point - other.point) < 0
