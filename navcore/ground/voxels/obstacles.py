"""Exactly where the faces near a node get in the way of a body that stands on it."""

import math
from typing import Any

from navcore.ground.voxels.columns import FREE, Columns, Nodes, face_of
from navcore.ground.voxels.faces import (
    NO_COVER,
    cast_shadow,
    extent_along,
    is_near,
    shares_between,
    span_of,
)
from navcore.ground.voxels.lattice import OFFSET, SLACK, column_at, heading_of
from navcore.jit import helper, inline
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
    (bottom, top), here = span_of(node, low, high), complex(node.x, node.y)
    for patch in range(columns.firsts[column], columns.firsts[column + 1]):
        face = face_of(columns, patch)
        if (face.high < bottom) | (face.low > top) | (min(face.cover, node.cover) != NO_COVER):
            continue
        in_row = is_near(
            face, here - complex(west + skin + _TIE, skin), here + complex(east + skin + _TIE, skin)
        )
        in_column = is_near(
            face,
            here - complex(skin, south + skin + _TIE),
            here + complex(skin, north + skin + _TIE),
        )
        if not (in_row | in_column):
            node.is_crowded = True
            continue
        count = cast_shadow(face, node, low, high, columns.shadow)
        node.is_crowded |= count > 0
        if count and in_row:
            first, last = extent_along(columns.shadow, count, 1 + 0j, skin)
            if first - skin <= 0 <= last + skin:
                return 0.0, 0.0, 0.0, 0.0
            east = _nearer(node, face, 0, first - skin, east)
            west = _nearer(node, face, 2, -last - skin, west)
        if count and in_column:
            first, last = extent_along(columns.shadow, count, 1j, skin)
            if first - skin <= 0 <= last + skin:
                return 0.0, 0.0, 0.0, 0.0
            north = _nearer(node, face, 1, first - skin, north)
            south = _nearer(node, face, 3, -last - skin, south)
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


@helper
def extent_of_floor(columns: Columns, node: Any, side: int, within: float, limit: float) -> float:
    """Cells to the end of the floors that start before `limit`, `within` m of a node's plane."""
    (bottom, top), heading, end = span_of(node, -within, within), heading_of(side), 0.0
    column, here = column_at(columns.grid, node.x, node.y), complex(node.x, node.y)
    low = here + complex(min(heading.real, 0.0), min(heading.imag, 0.0))
    high = here + complex(max(heading.real, 0.0), max(heading.imag, 0.0))
    for patch in range(columns.firsts[column], columns.firsts[column + 1]):
        face = face_of(columns, patch)
        if not (
            face.is_floor & (face.high >= bottom) & (face.low <= top) & is_near(face, low, high)
        ):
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
    (bottom, ceiling), skin = span_of(top, low, high), complex(sizes.skin, sizes.skin)
    least = BULGE * norm(chord) - sizes.skin * (abs(chord.real) + abs(chord.imag))
    for patch in range(columns.firsts[column], columns.firsts[column + 1]):
        face = face_of(columns, patch)
        a, b, c = face.a - start, face.b - start, face.c - start
        is_left = (
            (cross(chord, a) >= least) | (cross(chord, b) >= least) | (cross(chord, c) >= least)
        )
        is_level = (
            (face.high >= bottom) & (face.low <= ceiling) & (min(face.cover, top.cover) == NO_COVER)
        )
        if is_left & is_level & is_near(face, corner - skin, corner + skin + (1 + 1j)):
            count = cast_shadow(face, top, low, high, columns.shadow)
            found = _add_spots(
                columns, count, shift, chord, least + cross(chord, start - corner), found
            )
    return found


@inline
def _add_spots(
    columns: Columns, count: int, shift: complex, chord: complex, least: float, found: int
) -> int:
    """Cut the shadow's edges to the square, and box each end that is far enough left."""
    skin, end = columns.sizes.skin, columns.shadow[max(count - 1, 0)] + shift
    for corner in range(count):
        start, end = end, columns.shadow[corner] + shift
        if max(cross(chord, start), cross(chord, end)) < least:
            continue
        enters, leaves = shares_between(start.real, end.real, -skin, 1 + skin)
        rises, falls = shares_between(start.imag, end.imag, -skin, 1 + skin)
        enters, leaves = max(enters, rises), min(leaves, falls)
        for is_last in range((enters <= leaves) * (1 + (leaves < 1))):
            point = start + scaled(end - start, leaves if is_last else enters)
            for way in range(4 * (cross(chord, point) >= least)):
                x, y = (
                    point.real + (skin if way & 1 else -skin),
                    point.imag + (skin if way & 2 else -skin),
                )
                columns.spots[found] = complex(
                    min(max(x, _RIM), 1 - _RIM), min(max(y, _RIM), 1 - _RIM)
                )
                found += 1
    return found


@inline
def cells_to_terrain_edge(columns: Columns, node: Any, side: int) -> float:
    """How far it is from a node to the next line between two of the terrain's cells."""
    width = columns.sizes.terrain_cell
    place = ((node.y if side % 2 else node.x) + OFFSET) / width + 0.5
    past = place - math.floor(place)
    return float(width * (1 - past if side < 2 else past))
