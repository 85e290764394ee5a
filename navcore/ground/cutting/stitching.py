"""Finds what lies beyond each edge of the polygons, and which of those edges are walls."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf, tree_over
from navcore.ground.cutting.room import with_room
from navcore.ground.polygons import (
    EDGE,
    HAIR,
    WALL,
    Edge,
    Ground,
    Polygon,
    Wall,
    cell_count,
    closed_since,
    node_near,
    z_on,
)
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import cross, dot, left_of, nearest_on, norm, scaled, unit
from navcore.records import Records
from navcore.terrain.surface import node_at

_SHARED = 2e-5  # m between two edges that are one
_STOREY = 0.75  # of a body's height, within which polygons that share an edge join
_STRAIGHT = 1e-5  # the sine of a turn that makes no corner


class _Matches(NamedTuple):
    """Scratch: the stretches of one side that other polygons share."""

    spans: Floats  # (matches, 3): metres along the side to its start and end, and the gap
    nodes: Ints


def stitched(ground: Ground, corners: Points) -> Ground:
    """Give ground its edges and walls. Its polygons' ranges are still those of their `corners`."""
    count = len(ground.polygons)

    def attempt(room: int) -> Ground | None:
        edges, firsts = np.empty(room, EDGE), np.zeros(count + 1, np.int64)
        matches = _Matches(np.empty((2 * count, 3)), np.empty(2 * count, np.int64))
        if not _stitch(ground, corners, matches, edges, firsts):
            return None
        ground.polygons["first_edge"], ground.polygons["stop_edge"] = firsts[:-1], firsts[1:]
        return ground._replace(edges=edges[: firsts[-1]])

    ground = with_room(attempt, 8 * count + 16)
    walls = np.empty(len(ground.edges), WALL)
    walls = walls[: _list_walls(ground, walls)]
    ground = ground._replace(walls=walls, wall_tree=tree_over(walls["start"], walls["end"]))
    _find_corners(ground)
    return ground


@kernel
def _stitch(
    ground: Ground, corners: Points, matches: _Matches, edges: Records, firsts: Ints
) -> bool:
    used = 0
    for number in range(len(ground.polygons)):
        polygon: Polygon = ground.polygons[number]
        start = corners[polygon.stop_edge - 1]
        for end in corners[polygon.first_edge : polygon.stop_edge]:
            count = _match(ground, corners, number, start, end, matches)
            if used + 2 * count + 1 > len(edges):
                return False
            outside = _cell_beyond(ground, polygon, start, end)
            used, start = _divide(start, end, matches, count, outside, edges, used), end
        firsts[number + 1] = used
    return True


@inline
def _match(
    ground: Ground, corners: Points, own: int, start: complex, end: complex, matches: _Matches
) -> int:
    """List the sides of other polygons that run back along this one, and return how many."""
    tree, heading, length, count = ground.polygon_tree, unit(end - start), norm(end - start), 0
    leaf = next_leaf(tree, 0, start, end, _SHARED)
    while leaf != NO_LEAF:
        number, leaf = item_at(tree, leaf), next_leaf(tree, leaf + 1, start, end, _SHARED)
        other: Polygon = ground.polygons[number]
        after = corners[other.stop_edge - 1]
        for side in range(other.first_edge, other.stop_edge if number != own else 0):
            before, after = after, corners[side]
            low, high = max(dot(after - start, heading), 0.0), dot(before - start, heading)
            high = min(high, length)
            if high - low < 1e-7:
                continue
            here, there = start + scaled(heading, low), start + scaled(heading, high)
            gap = norm(nearest_on(before, after, here) - here)
            gap = max(gap, norm(nearest_on(before, after, there) - there) if gap < _SHARED else 1.0)
            if gap < _SHARED and count < len(matches.nodes):
                matches.spans[count, 0], matches.spans[count, 1] = low, high
                matches.spans[count, 2], matches.nodes[count] = gap, cell_count(ground) + number
                count += _are_level(ground, ground.polygons[own], other, scaled(here + there, 0.5))
    return count


@inline
def _are_level(ground: Ground, one: Polygon, other: Polygon, point: complex) -> bool:
    if one.cell != NO_NODE and other.cell != NO_NODE:
        return True
    rise = z_on(ground.surface, one, point) - z_on(ground.surface, other, point)
    return abs(rise) < _STOREY * ground.body_height


@inline
def _cell_beyond(ground: Ground, polygon: Polygon, start: complex, end: complex) -> int:
    """The uncut cell across a polygon's side, or NO_NODE."""
    if polygon.cell == NO_NODE:
        return NO_NODE
    cell = node_at(
        ground.surface, scaled(start + end, 0.5) - scaled(left_of(unit(end - start)), HAIR)
    )
    return cell if cell >= 0 and closed_since(ground, cell) >= 0 else NO_NODE


@inline
def _divide(
    start: complex,
    end: complex,
    matches: _Matches,
    count: int,
    outside: int,
    edges: Records,
    used: int,
) -> int:
    """Write a side as edges: one for each neighbour, and one for each stretch that has none."""
    spans, length, here, done = matches.spans, norm(end - start), start, 0.0
    while True:
        best, next_start = -1, length
        for k in range(count):
            if spans[k, 1] > done + 1e-7:
                next_start = min(next_start, spans[k, 0])
        is_shared = next_start < done + HAIR
        for k in range(count if is_shared else 0):
            is_next = spans[k, 1] > done + 1e-7 and spans[k, 0] <= max(next_start, done) + 1e-7
            best = k if is_next and (best < 0 or spans[k, 2] < spans[best, 2]) else best
        done = next_start if best < 0 else spans[best, 1]
        is_last = done > length - HAIR
        edge: Edge = edges[used]
        edge.start, edge.end = here, end if is_last else start + scaled(end - start, done / length)
        edge.width, edge.beyond = math.inf, outside if best < 0 else matches.nodes[best]
        here, used = edge.end, used + 1
        if is_last:
            return used


@kernel
def _list_walls(ground: Ground, walls: Records) -> int:
    count = 0
    for number in range(len(ground.polygons)):
        polygon: Polygon = ground.polygons[number]
        for side in range(polygon.first_edge, 0 if polygon.closed else polygon.stop_edge):
            edge: Edge = ground.edges[side]
            is_open = edge.beyond != NO_NODE and closed_since(ground, wide(edge.beyond)) == 0
            if is_open or norm(edge.end - edge.start) < HAIR:
                continue
            wall: Wall = walls[count]
            wall.start, wall.end, wall.on_terrain = edge.start, edge.end, polygon.cell != NO_NODE
            wall.start_z = _z_within(ground, polygon, edge.start)
            wall.end_z = _z_within(ground, polygon, edge.end)
            wall.pivot, wall.pivot_node, count = edge.end, cell_count(ground) + number, count + 1
    return count


@inline
def _z_within(ground: Ground, polygon: Polygon, point: complex) -> float:
    """The z at a point on a polygon's border, where terrain beside a hole may have none."""
    return z_on(ground.surface, polygon, point + scaled(polygon.centre - point, 1e-6))


@kernel
def _find_corners(ground: Ground) -> None:
    """Keep the pivots of the walls that end at corners, and move them just clear of those."""
    for number in range(len(ground.walls)):
        wall: Wall = ground.walls[number]
        outwards = _out_of_corner(ground, number)
        if outwards == 0:
            wall.pivot_node = NO_NODE
            continue
        pivot = wall.end + scaled(outwards, HAIR)
        node = node_near(ground, pivot, wall.end_z, ground.body_height / 2)
        if node != NO_NODE and closed_since(ground, node) == 0:
            wall.pivot, wall.pivot_node = pivot, node


@helper
def _out_of_corner(ground: Ground, number: int) -> complex:
    """The direction away from the corner at a wall's end, or 0 if the next goes on or turns in."""
    wall: Wall = ground.walls[number]
    tree, heading = ground.wall_tree, unit(wall.end - wall.start)
    outwards, leaf = left_of(heading), next_leaf(tree, 0, wall.end, wall.end, 2 * HAIR)
    while leaf != NO_LEAF:
        other: Wall = ground.walls[item_at(tree, leaf)]
        is_next = item_at(tree, leaf) != number and norm(other.start - wall.end) < 2 * HAIR
        if is_next and abs(other.start_z - wall.end_z) < _STOREY * ground.body_height:
            onward = unit(other.end - other.start)
            if cross(heading, onward) < -_STRAIGHT:
                return unit(heading - onward)
            outwards = 0.0j
        leaf = next_leaf(tree, leaf + 1, wall.end, wall.end, 2 * HAIR)
    return outwards
