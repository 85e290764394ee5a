"""Traces each region's outline by marching squares, and cuts it into arcs where its neighbour changes.

An outline is followed with its region on the left, from one side of a node to the next. Between
two such sides it crosses one square of the lattice. The nodes that are linked round that square
are its fan. If they do not close, a wall runs through the square, round whatever stands in it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Ints32, Points
from navcore.ground.voxels.columns import Columns, Nodes
from navcore.ground.voxels.crossings import TIGHT, WALL, Crossing, edge_crossing, join_crossing
from navcore.ground.voxels.lattice import heading_of, is_within, offset_of
from navcore.ground.voxels.obstacles import find_spots
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import cross, nearest_on, norm, scaled
from navcore.records import Byte, Index, Records, record_type

EDGE, BORDER = -1, -2  # in place of the region across an outline: none, and the next tile
_LONGEST_WALL = 16  # corners within one square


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


class _Trace(NamedTuple):
    ring: Records
    wall: Points  # through the present square
    arc_at: Ints32  # by 4 * node + side: the arc that crosses there, or -1
    counts: Ints32  # of vertices, arcs and rings


def trace_outlines(columns: Columns, nodes: Nodes) -> Outlines:
    room = len(nodes.rows) // 2 + 1024
    while True:
        outlines = Outlines(np.empty(room, VERTEX), np.empty(room, ARC))
        wall, counts = np.empty(_LONGEST_WALL, np.complex128), np.zeros(3, np.int32)
        trace = _Trace(
            np.empty(room, VERTEX), wall, np.full(nodes.links.size, -1, np.int32), counts
        )
        if _trace_all(columns, nodes, trace, outlines):
            return Outlines(outlines.vertices[: counts[0]], outlines.arcs[: counts[1]])
        room *= 4


@kernel
def _trace_all(columns: Columns, nodes: Nodes, trace: _Trace, outlines: Outlines) -> bool:
    """Returns whether there was room."""
    for number in range(len(nodes.rows)):
        region = wide(nodes.rows[number].region)
        for side in range(4 if region >= 0 else 0):
            other = nodes.links[number, side]
            if other >= 0 and nodes.rows[other].region == region:
                continue
            if trace.arc_at[4 * number + side] < 0:
                count = _trace_ring(columns, nodes, trace, number, side)
                if count < 0 or trace.counts[0] + 2 * count > len(outlines.vertices):
                    return False
                _cut_into_arcs(trace, count, region, outlines)
    for number in range(trace.counts[1]):
        arc = outlines.arcs[number]
        for at in range(arc.start, arc.end if arc.across >= 0 else 0):
            place = outlines.vertices[at].side
            if place >= 0 and outlines.vertices[at].across == arc.across:
                other = nodes.links[place // 4, place % 4]
                arc.twin = trace.arc_at[4 * other + (place % 4 ^ 2)]
    return True


@inline
def _across(columns: Columns, nodes: Nodes, number: int, side: int) -> int:
    node, (east, north) = nodes.rows[number], offset_of(side)
    if not is_within(columns.grid, node.x + east, node.y + north):
        return BORDER
    other = nodes.links[number, side]
    return EDGE if other < 0 else wide(nodes.rows[other].region)


@inline
def _crossing(columns: Columns, nodes: Nodes, number: int, side: int, across: int) -> Crossing:
    if across == BORDER:
        return complex(nodes.rows[number].x, nodes.rows[number].y), WALL, 1e-6
    if across == EDGE:
        return edge_crossing(columns, nodes, number, side)
    return join_crossing(columns, nodes, number, side)


@inline
def _add(trace: _Trace, count: int, crossing: Crossing, across: int, side: int) -> int:
    vertex = trace.ring[count]
    vertex.point, vertex.kind, vertex.slack = crossing
    vertex.across, vertex.side = across, side
    return count + 1


@helper
def _trace_ring(columns: Columns, nodes: Nodes, trace: _Trace, number: int, side: int) -> int:
    """Returns the number of vertices, or -1 if there is no room for them."""
    first, count, region = 4 * number + side, 0, nodes.rows[number].region
    across = _across(columns, nodes, number, side)
    while count + _LONGEST_WALL + 4 < len(trace.ring):
        after, turned = number, (side + 1) % 4
        beyond = _across(columns, nodes, after, turned)
        while beyond == region:
            after, turned = wide(nodes.links[after, turned]), (turned + 3) % 4
            beyond = _across(columns, nodes, after, turned)
        crossing = _crossing(columns, nodes, number, side, across)
        count = _add(
            trace, count, crossing, BORDER if beyond == BORDER else across, 4 * number + side
        )
        if across != BORDER and beyond != BORDER:
            count = _cross_square(columns, nodes, trace, count, number, side, after, turned)
        number, side, across = after, turned, beyond
        if 4 * number + side == first:
            return count
    return -1


@helper
def _cross_square(
    columns: Columns,
    nodes: Nodes,
    trace: _Trace,
    count: int,
    number: int,
    side: int,
    after: int,
    turned: int,
) -> int:
    """Add the vertices that lie between one crossing and the next."""
    across, beyond = _across(columns, nodes, number, side), _across(columns, nodes, after, turned)
    here, slack = trace.ring[count - 1].point, TIGHT / columns.sizes.cell
    first, entry = number, side
    for _ in range(4):
        if nodes.links[first, entry] >= 0:
            first, entry = wide(nodes.links[first, entry]), (entry + 1) % 4
    if first == number and across != EDGE:
        joins, middle = _joins_round(columns, nodes, number, side)
        if joins > 2:  # A stretch of no length ends the arcs of all who meet here.
            count = _add(trace, count, (middle, WALL, slack), EDGE, -1)
            count = _add(trace, count, (middle, WALL, slack), beyond, -1)
        return count
    corners = _find_wall(columns, nodes, trace.wall, first, entry)
    start, end = 0, corners - 2
    if across != EDGE:
        start, point = _nearest_on_wall(trace.wall, corners, here)
        count = _add(trace, count, (point, WALL, slack), EDGE, -1)
    if beyond != EDGE:
        end, here = _nearest_on_wall(
            trace.wall, corners, join_crossing(columns, nodes, after, turned)[0]
        )
    for corner in range(start + 1, end + 1):
        count = _add(trace, count, (trace.wall[corner], WALL, slack), EDGE, -1)
    if beyond != EDGE:
        count = _add(trace, count, (here, WALL, slack), beyond, -1)
    return count


@helper
def _joins_round(columns: Columns, nodes: Nodes, number: int, side: int) -> tuple[int, complex]:
    """How many joins enter a closed fan's square, and their mean."""
    while side:  # The sum must not depend on who asks.
        number, side = wide(nodes.links[number, side]), (side + 1) % 4
    joins, total = 0, 0j
    for side in range(4):
        other = wide(nodes.links[number, side])
        if nodes.rows[other].region != nodes.rows[number].region:
            joins += 1
            total += join_crossing(columns, nodes, number, side)[0]
        number = other
    return joins, scaled(total, 1 / joins)


@helper
def _find_wall(columns: Columns, nodes: Nodes, wall: Points, first: int, entry: int) -> int:
    """The convex line from where an open fan starts to where it ends. Returns its corners."""
    top: Any = nodes.rows[first]
    last, leaving, lowest, ceiling, is_crowded = first, (entry + 1) % 4, top.z, math.inf, False
    for member in range(4):
        node = nodes.rows[last]
        top = node if node.z > top.z else top
        lowest, ceiling = min(lowest, node.z), min(ceiling, node.ceiling)
        is_crowded |= node.is_crowded
        if member == 3 or nodes.links[last, leaving] < 0:
            break
        last, leaving = wide(nodes.links[last, leaving]), (leaving + 3) % 4
    start = edge_crossing(columns, nodes, first, entry)[0]
    end = edge_crossing(columns, nodes, last, leaving)[0]
    inwards = heading_of(entry) * (1 + 1j)
    corner = complex(
        nodes.rows[first].x + min(inwards.real, 0), nodes.rows[first].y + min(inwards.imag, 0)
    )
    spots = find_spots(columns, top, top.z - lowest, ceiling, corner) if is_crowded else 0
    wall[0] = start
    corners = _wrap(columns.spots, spots, corner, end, wall)
    wall[corners] = end
    return corners + 1


@inline
def _wrap(spots: Points, count: int, corner: complex, end: complex, wall: Points) -> int:
    """Gift-wrap the spots that lie left of the line from `wall[0]` to `end`."""
    here, goal, kept = wall[0] - corner, end - corner, 0
    least = 2e-3 * norm(goal - here)
    for spot in range(count):
        if cross(goal - here, spots[spot] - here) > least:
            spots[kept] = spots[spot]
            kept += 1
    corners = 1
    while corners < _LONGEST_WALL - 1:
        best = goal
        for spot in range(kept):
            if cross(best - here, spots[spot] - here) > 1e-9:
                best = spots[spot]
        if best == goal:
            break
        wall[corners], here = best + corner, best
        corners += 1
    return corners


@inline
def _nearest_on_wall(wall: Points, corners: int, point: complex) -> tuple[int, complex]:
    best, nearest = 0, nearest_on(wall[0], wall[1], point)
    for corner in range(1, corners - 1):
        other = nearest_on(wall[corner], wall[corner + 1], point)
        if norm(other - point) < norm(nearest - point):
            best, nearest = corner, other
    return best, nearest


@helper
def _cut_into_arcs(trace: _Trace, count: int, region: int, outlines: Outlines) -> None:
    ring, counts = trace.ring, trace.counts
    first, is_closed, area = 0, True, 0.0
    for at in range(count):
        before, vertex = ring[at - 1 if at else count - 1], ring[at]
        area += cross(before.point - ring[0].point, vertex.point - ring[0].point)
        if before.across != vertex.across:
            first, is_closed = at, False
        elif is_closed and _is_better_start(vertex, ring[first]):
            first = at
    arc = outlines.arcs[counts[1]]
    for step in range(count + 1):
        vertex = ring[(first + step) % count]
        is_break = step in (0, count) or vertex.across != arc.across
        if is_break and step:
            outlines.vertices[counts[0]] = vertex
            counts[0] += 1
            arc.end = counts[0]
        if is_break and step < count:
            arc = outlines.arcs[counts[1]]
            arc.start, arc.region, arc.across, arc.ring = (
                counts[0],
                region,
                vertex.across,
                counts[2],
            )
            arc.twin, arc.is_closed, arc.is_hole = -1, is_closed, area < 0
            counts[1] += 1
        if step < count:
            outlines.vertices[counts[0]] = vertex
            counts[0] += 1
            if vertex.side >= 0:
                trace.arc_at[vertex.side] = counts[1] - 1
    counts[2] += 1


@inline
def _is_better_start(vertex: Any, other: Any) -> bool:
    """A ring with one neighbour starts at its furthest exact vertex, which must be a corner."""
    if vertex.slack != other.slack:
        return bool(vertex.slack < other.slack)
    return cross(1 + 0.37j, vertex.point - other.point) < 0
