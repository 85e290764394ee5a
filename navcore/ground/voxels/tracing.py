"""Traces each region's outline by marching squares.

An outline is followed with its region on the left, from one side of a node to the next. Between
two such sides it crosses one square of the lattice. The nodes that are linked round that square
are its fan. If they do not close, a wall runs through the square, round whatever stands in it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Ints32, Points
from navcore.ground.voxels.arcs import ARC, BORDER, EDGE, VERTEX, Outlines, cut_into_arcs
from navcore.ground.voxels.columns import Columns, Nodes
from navcore.ground.voxels.crossings import TIGHT, WALL, Crossing, edge_crossing, join_crossing
from navcore.ground.voxels.facets import Facets
from navcore.ground.voxels.lattice import heading_of, is_within, offset_of
from navcore.ground.voxels.obstacles import BULGE, find_spots
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import cross, nearest_on, norm, scaled
from navcore.records import Records

_LONGEST_WALL = 16  # corners within one square


class _Trace(NamedTuple):
    columns: Columns
    nodes: Nodes
    facets: Records
    ring: Records
    wall: Points  # through the present square
    arc_at: Ints32  # by 4 * node + side: the arc that crosses there, or -1. Only rims have one.
    counts: Ints32  # of vertices, arcs and rings


def trace_outlines(columns: Columns, nodes: Nodes, facets: Facets) -> Outlines:
    rims = facets.rims[: facets.rows[-1]["rim_end"]]
    room, arc_at = 8 * len(rims) + 256, np.empty(nodes.links.size, np.int32)
    while True:
        outlines = Outlines(np.empty(room, VERTEX), np.empty(room, ARC))
        wall, counts = np.empty(_LONGEST_WALL, np.complex128), np.zeros(3, np.int32)
        trace = _Trace(columns, nodes, facets.rows, np.empty(room, VERTEX), wall, arc_at, counts)
        if _trace_all(trace, rims, outlines):
            return Outlines(outlines.vertices[: counts[0]], outlines.arcs[: counts[1]])
        room *= 4


@kernel
def _trace_all(trace: _Trace, rims: Ints32, outlines: Outlines) -> bool:
    """Returns whether there was room."""
    for number in rims:
        for side in range(4):
            trace.arc_at[4 * number + side] = -1
    for number in rims:
        region = _region_of(trace, number)
        for side in range(4 if region >= 0 else 0):
            if trace.arc_at[4 * number + side] < 0 and _across(trace, number, side) != region:
                count = _trace_ring(trace, wide(number), side)
                if count < 0 or trace.counts[0] + 2 * count > len(outlines.vertices):
                    return False
                cut_into_arcs(trace.ring[:count], region, outlines, trace.arc_at, trace.counts)
    for number in range(trace.counts[1]):
        arc = outlines.arcs[number]
        for at in range(arc.start, arc.end - 1 if arc.across >= 0 else 0):
            place = outlines.vertices[at].side
            if place < 0:
                place = outlines.vertices[at + 1].side
            if place >= 0:
                other = trace.nodes.links[place // 4, place % 4]
                arc.twin = trace.arc_at[4 * other + (place % 4 ^ 2)]
                break
    return True


@inline
def _region_of(trace: _Trace, number: int) -> int:
    facet = trace.nodes.rows[number].facet
    return wide(trace.facets[facet].region if facet >= 0 else BORDER)


@inline
def _across(trace: _Trace, number: int, side: int) -> int:
    other = trace.nodes.links[number, side]
    if other >= 0:
        return _region_of(trace, other)
    node, (east, north) = trace.nodes.rows[number], offset_of(side)
    return wide(EDGE if is_within(trace.columns.grid, node.x + east, node.y + north) else BORDER)


@helper
def _crossing(trace: _Trace, number: int, side: int, across: int) -> Crossing:
    if across == BORDER:
        return complex(trace.nodes.rows[number].x, trace.nodes.rows[number].y), WALL, 1e-6
    if across == EDGE:
        return edge_crossing(trace.columns, trace.nodes, number, side)
    return join_crossing(trace.columns, trace.nodes, trace.facets, number, side)


@inline
def _add(trace: _Trace, count: int, crossing: Crossing, across: int, side: int) -> int:
    vertex = trace.ring[count]
    vertex.point, vertex.kind, vertex.slack = crossing
    vertex.across, vertex.side = across, side
    return count + 1


@inline
def _add_corner(trace: _Trace, count: int, point: complex, across: int) -> int:
    return _add(trace, count, (point, WALL, TIGHT / trace.columns.sizes.cell), across, -1)


@helper
def _trace_ring(trace: _Trace, number: int, side: int) -> int:
    """Returns the number of vertices, or -1 if there is no room for them."""
    first, count, region = 4 * number + side, 0, _region_of(trace, number)
    across = _across(trace, number, side)
    crossing = _crossing(trace, number, side, across)
    while count + _LONGEST_WALL + 4 < len(trace.ring):
        after, turned = number, (side + 1) & 3
        beyond = _across(trace, after, turned)
        while beyond == region:
            after, turned = wide(trace.nodes.links[after, turned]), (turned + 3) & 3
            beyond = _across(trace, after, turned)
        following = _crossing(trace, after, turned, beyond)
        count = _add(
            trace, count, crossing, BORDER if beyond == BORDER else across, 4 * number + side
        )
        if across != BORDER and beyond != BORDER:
            count = _cross_square(trace, count, number, side, following[0], beyond)
        number, side, across, crossing = after, turned, beyond, following
        if 4 * number + side == first:
            return count
    return -1


@inline
def _cross_square(
    trace: _Trace, count: int, number: int, side: int, there: complex, beyond: int
) -> int:
    """Add the vertices that lie between the last crossing and the next, which is `there`."""
    here, across, links = (
        trace.ring[count - 1].point,
        trace.ring[count - 1].across,
        trace.nodes.links,
    )
    first, entry, members = number, side, 0
    while members < 4 and links[first, entry] >= 0:
        first, entry, members = wide(links[first, entry]), (entry + 1) & 3, members + 1
    if members == 4:
        if _is_junction(trace, number, side):  # A stretch of no length ends all the arcs here.
            middle = _middle_of_joins(trace, number, side)
            count = _add_corner(trace, _add_corner(trace, count, middle, EDGE), middle, beyond)
        return count
    start = here if across == EDGE else _crossing(trace, first, entry, wide(EDGE))[0]
    corners = _find_wall(trace, first, entry, start, there, beyond == EDGE)
    joins, leaves = 0, corners - 2
    if across != EDGE:
        joins, here = _nearest_on_wall(trace.wall, corners, here)
        count = _add_corner(trace, count, here, EDGE)
    if beyond != EDGE:
        leaves, there = _nearest_on_wall(trace.wall, corners, there)
    for corner in range(joins + 1, leaves + 1):
        count = _add_corner(trace, count, trace.wall[corner], EDGE)
    return count if beyond == EDGE else _add_corner(trace, count, there, beyond)


@inline
def _is_junction(trace: _Trace, number: int, side: int) -> bool:
    """Whether more than two joins enter a closed fan's square."""
    joins = 0
    for turn in range(4):
        other = wide(trace.nodes.links[number, (side + turn) & 3])
        joins += _region_of(trace, other) != _region_of(trace, number)
        number = other
    return joins > 2


@helper
def _middle_of_joins(trace: _Trace, number: int, side: int) -> complex:
    while side:  # The sum must not depend on who asks.
        number, side = wide(trace.nodes.links[number, side]), (side + 1) & 3
    joins, total = 0, 0j
    for side in range(4):
        other = wide(trace.nodes.links[number, side])
        if _region_of(trace, other) != _region_of(trace, number):
            joins += 1
            total += join_crossing(trace.columns, trace.nodes, trace.facets, number, side)[0]
        number = other
    return scaled(total, 1 / joins)


@inline
def _find_wall(
    trace: _Trace, first: int, entry: int, start: complex, end: complex, is_end: bool
) -> int:
    """The convex line from where an open fan starts to where it ends. Returns its corners."""
    columns, nodes = trace.columns, trace.nodes
    top: Any = nodes.rows[first]
    last, leaving, ceiling, is_crowded = first, (entry + 1) & 3, math.inf, False
    for member in range(4):
        node = nodes.rows[last]
        top = node if node.z > top.z else top
        ceiling = min(
            ceiling, node.z + (node.headroom if columns.sizes.is_hull else columns.sizes.height)
        )
        is_crowded |= node.is_crowded
        if member == 3 or nodes.links[last, leaving] < 0:
            break
        last, leaving = wide(nodes.links[last, leaving]), (leaving + 3) & 3
    end = end if is_end else _crossing(trace, last, leaving, wide(EDGE))[0]
    inwards, node = heading_of(entry) * (1 + 1j), nodes.rows[first]
    corner = complex(node.x + min(inwards.real, 0), node.y + min(inwards.imag, 0))
    spots = find_spots(columns, top, ceiling - top.z, corner, start, end) if is_crowded else 0
    trace.wall[0] = start
    corners = _wrap(columns.spots, spots, corner, end, trace.wall) if spots else 1
    trace.wall[corners] = end
    return corners + 1


@inline
def _wrap(spots: Points, count: int, corner: complex, end: complex, wall: Points) -> int:
    """Gift-wrap the spots that lie left of the line from `wall[0]` to `end`."""
    here, goal, kept = wall[0] - corner, end - corner, 0
    least = BULGE * norm(goal - here)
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
