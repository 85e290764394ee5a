"""Exactly where the faces near a node get in the way of a body that stands on it."""

import math
from typing import Any

from navcore.ground.voxels.columns import FREE, Columns, Nodes, face_of
from navcore.ground.voxels.faces import (
    NO_COVER,
    cast_shadow,
    extent_along,
    shares_between,
    span_of,
)
from navcore.ground.voxels.lattice import OFFSET, SLACK, column_at, heading_of
from navcore.jit import inline
from navcore.plane import cross, dot, norm, scaled

Reaches = tuple[float, float, float, float]
BULGE = 2e-3  # cells by which something must stand out of a wall, to count
_TIE = 1e-3  # cells within which the front of a wall hides a back
_RIM = 1e-4  # cells by which spots keep inside a square


@inline
def measure_reach(columns: Columns, nodes: Nodes, number: int) -> None:
    """Find how far a node's body can go on each side. A node that has no room at all dies."""
    node, sizes = nodes.rows[number], columns.sizes
    if sizes.is_hull:
        # A step blocks only the lower level, and a lintel only the upper. A wall blocks both.
        knee = min(sizes.step + SLACK, node.headroom - SLACK)
        reach = reach_between(columns, node, knee, knee + SLACK / 4)
        if min(reach) < 1:
            low = reach_between(columns, node, SLACK, 1.25 * SLACK)
            for side in range(4):
                nodes.reach[number, side] = max(reach[side], low[side])
    else:
        reach = reach_between(columns, node, sizes.step + SLACK, sizes.height - SLACK)
        for side in range(4):
            nodes.reach[number, side] = reach[side]
    node.is_dead = nodes.reach[number, 0] <= 0


@inline
def reach_between(columns: Columns, node: Any, low: float, high: float) -> Reaches:
    """Cells from a node to the first face on each side that is between two heights above it."""
    column, skin = column_at(columns.grid, node.x, node.y), columns.sizes.skin
    east = north = west = south = FREE
    bottom, top = span_of(node, low, high)
    for patch in range(columns.firsts[column], columns.firsts[column + 1]):
        face = face_of(columns, patch)
        if face.high < bottom or face.low > top:
            continue
        count = cast_shadow(face, node, low, high, columns.shadow)
        if not count or (face.cover != NO_COVER and node.cover != NO_COVER):
            continue
        node.is_crowded = True
        left, right = extent_along(columns.shadow, count, 1 + 0j, skin)
        near, far = extent_along(columns.shadow, count, 1j, skin)
        if left - skin <= 0 <= right + skin or near - skin <= 0 <= far + skin:
            return 0.0, 0.0, 0.0, 0.0
        east = _nearer(node, face, 0, left - skin, east)
        north = _nearer(node, face, 1, near - skin, north)
        west = _nearer(node, face, 2, -right - skin, west)
        south = _nearer(node, face, 3, -far - skin, south)
    return east, north, west, south


@inline
def _nearer(node: Any, face: Any, side: int, distance: float, nearest: float) -> float:
    if not 0 < distance < min(nearest + _TIE, 1.0):
        return nearest
    is_back = dot(face.outwards, heading_of(side)) > 0
    if not is_back:
        node.behind &= 15 - (1 << side)
    elif distance < nearest - _TIE:
        node.behind |= 1 << side
    return min(distance, nearest)


@inline
def extent_of_floor(columns: Columns, node: Any, side: int, within: float, limit: float) -> float:
    """Cells to the end of the floors that start before `limit`, `within` m of a node's plane."""
    bottom, top = span_of(node, -within, within)
    column, heading, end = column_at(columns.grid, node.x, node.y), heading_of(side), 0.0
    for patch in range(columns.firsts[column], columns.firsts[column + 1]):
        face = face_of(columns, patch)
        if not face.is_floor or face.high < bottom or face.low > top:
            continue
        count = cast_shadow(face, node, -within, within, columns.shadow)
        if count:
            first, last = extent_along(columns.shadow, count, heading, 1e-4)
            if first < limit:
                end = max(end, last)
            if end >= limit:
                break
    return end


@inline
def find_spots(
    columns: Columns, top: Any, headroom: float, corner: complex, start: complex, end: complex
) -> int:
    """List in `columns.spots` the corners of what is in the way within one square of the lattice.

    Spots are measured from the square's south-west `corner`. `top` is the highest of its nodes,
    and `headroom` is what all of them have above that one. Faces that are wholly to the right of
    the line from `start` to `end`, if that has a length, are passed over.
    """
    sizes, column = columns.sizes, column_at(columns.grid, top.x, top.y)
    low, high = sizes.step + SLACK, headroom - SLACK
    if sizes.is_hull:
        low = min(low, high)
        high = low + SLACK / 4
    shift, chord, found = complex(top.x, top.y) - corner, end - start, 0
    bottom, ceiling = span_of(top, low, high)
    least = BULGE * norm(chord) - sizes.skin * (abs(chord.real) + abs(chord.imag))
    for patch in range(columns.firsts[column], columns.firsts[column + 1]):
        face = face_of(columns, patch)
        if face.high < bottom or face.low > ceiling or min(face.cover, top.cover) != NO_COVER:
            continue
        a, b, c = face.a - start, face.b - start, face.c - start
        if max(cross(chord, a), cross(chord, b), cross(chord, c)) < least:
            continue
        if not _is_near(face.a - corner, face.b - corner, face.c - corner, sizes.skin):
            continue
        count = cast_shadow(face, top, low, high, columns.shadow)
        for corner_at in range(count):
            before = columns.shadow[corner_at - 1 if corner_at else count - 1]
            found = _add_spots(columns, before + shift, columns.shadow[corner_at] + shift, found)
    return found


@inline
def _is_near(a: complex, b: complex, c: complex, skin: float) -> bool:
    """Whether the box round a triangle comes within `skin` of the unit square."""
    is_across = max(a.real, b.real, c.real) >= -skin and min(a.real, b.real, c.real) <= 1 + skin
    return (
        is_across
        and max(a.imag, b.imag, c.imag) >= -skin
        and min(a.imag, b.imag, c.imag) <= 1 + skin
    )


@inline
def _add_spots(columns: Columns, start: complex, end: complex, found: int) -> int:
    skin = columns.sizes.skin
    enters, leaves = shares_between(start.real, end.real, -skin, 1 + skin)
    rises, falls = shares_between(start.imag, end.imag, -skin, 1 + skin)
    enters, leaves = max(enters, rises), min(leaves, falls)
    if enters > leaves:
        return found
    for share in enters, leaves:
        point = start + scaled(end - start, share)
        for east in -skin, skin:
            for north in -skin, skin:
                x = min(max(point.real + east, _RIM), 1 - _RIM)
                columns.spots[found] = complex(x, min(max(point.imag + north, _RIM), 1 - _RIM))
                found += 1
    return found


@inline
def cells_to_terrain_edge(columns: Columns, node: Any, side: int) -> float:
    """How far it is from a node to the next line between two of the terrain's cells."""
    width = columns.sizes.terrain_cell
    place = ((node.y if side % 2 else node.x) + OFFSET) / width + 0.5
    past = place - math.floor(place)
    return float(width * (1 - past if side < 2 else past))
