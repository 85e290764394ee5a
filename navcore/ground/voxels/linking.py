"""Links each node to those beside it that a body can step to."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Ints32
from navcore.ground.voxels.columns import TERRAIN, Columns, Nodes, kill, unlink
from navcore.ground.voxels.gaps import DIP, bridge_gaps
from navcore.ground.voxels.lattice import SLACK, column_at, heading_of, offset_of
from navcore.ground.voxels.obstacles import find_spots
from navcore.jit import inline, kernel, wide
from navcore.plane import dot

LEAST_REACH = 1e-3  # cells


def link_nodes(columns: Columns, nodes: Nodes, count: int) -> int:
    """Returns the number of nodes with those that fill gaps, or -1 if there is no room for all."""
    return _link_all(columns, nodes, count, np.empty(len(nodes.rows), np.int32))


@kernel
def _link_all(columns: Columns, nodes: Nodes, sampled: int, uneven: Ints32) -> int:
    listed = 0
    for number in range(sampled):
        to_east, to_north = _link(columns, nodes, number, 0), _link(columns, nodes, number, 1)
        uneven[listed] = number
        listed += min(to_east, to_north) < -DIP or nodes.rows[number].is_crowded
    count = bridge_gaps(columns, nodes, uneven[:listed], sampled) if columns.sizes.gap else sampled
    for number in range(sampled, count):
        for side in range(0 if nodes.rows[number].is_dead else 4):
            if nodes.links[number, side] < 0:
                _link(columns, nodes, number, side)
        uneven[listed] = number
        listed += 1
    # No link is cut until all poles are found, so that the order does not matter.
    for slot in range(0 if columns.sizes.is_hull else listed):
        uneven[slot] = _find_pole(columns, nodes, wide(uneven[slot]))
    for slot in range(0 if columns.sizes.is_hull else listed):
        if uneven[slot] >= 0:
            unlink(nodes, uneven[slot] // 2, uneven[slot] % 2)
    return count


@inline
def _link(columns: Columns, nodes: Nodes, number: int, side: int) -> float:
    """Returns how far the node on that side is above this one's plane; -inf if there is none."""
    node, (east, north) = nodes.rows[number], offset_of(side)
    column = column_at(columns.grid, node.x + east, node.y + north)
    other = wide(nodes.heads[column]) if column >= 0 else -1
    while other >= 0:
        beside = nodes.rows[other]
        # Too high a step between them would have been found as an obstacle to the lower.
        is_level = (
            abs(beside.z - node.z) <= columns.sizes.step
            or (node.face == TERRAIN and beside.face == TERRAIN)
            or abs(break_between(node, beside, side)) <= columns.sizes.step + SLACK
        )
        if is_level and not beside.is_dead and nodes.links[other, side ^ 2] < 0:
            break
        other = wide(beside.next)
    if other < 0:
        return -math.inf
    there, back = nodes.reach[number, side], nodes.reach[other, side ^ 2]
    if there >= 1 and back >= 1:
        nodes.links[number, side], nodes.links[other, side ^ 2] = other, number
    elif there + back > 1 - columns.sizes.skin:
        # What only one of them cannot step over parts both.
        rest = max(1 - min(there, back) - 2 * columns.sizes.skin, LEAST_REACH)
        if there < back:
            nodes.reach[other, side ^ 2] = rest
        else:
            nodes.reach[number, side] = rest
    return float(nodes.rows[other].z - node.z - dot(node.gradient, heading_of(side)))


@inline
def break_between(node: Any, beside: Any, side: int) -> float:
    """How much higher the node on a side is than the slopes of the two account for."""
    one, other = dot(node.gradient, heading_of(side)), dot(beside.gradient, heading_of(side))
    rise = beside.z - node.z
    return float(rise - min(max(rise, min(one, other)), max(one, other)))


@inline
def _find_pole(columns: Columns, nodes: Nodes, first: int) -> int:
    """If something stands between four linked nodes, let it block the link nearest to it.

    Returns that link as 2 * node + side, or -1.
    """
    number, top = first, nodes.rows[first]
    lowest = top.z
    for side in range(4):
        number = wide(nodes.links[number, side])
        if number < 0 or not nodes.rows[number].is_crowded:
            return -1
        top = nodes.rows[number] if nodes.rows[number].z > top.z else top
        lowest = min(lowest, nodes.rows[number].z)
    corner = complex(nodes.rows[first].x, nodes.rows[first].y)
    count = find_spots(columns, top, columns.sizes.height + lowest - top.z, corner, corner, corner)
    if number != first or not count:
        return -1
    west, east, south, north = 1.0, 0.0, 1.0, 0.0
    for spot in range(count):
        x, y = columns.spots[spot].real, columns.spots[spot].imag
        west, east, south, north = min(west, x), max(east, x), min(south, y), max(north, y)
    nearest = min(south, 1 - north, west, 1 - east)
    side = 0 if nearest in (south, 1 - north) else 1
    if nearest != (west if side else south):
        number = wide(nodes.links[first, 1 - side])
    other = nodes.links[number, side]
    nodes.reach[number, side] = min(nodes.reach[number, side], south if side else west)
    nodes.reach[other, side + 2] = min(nodes.reach[other, side + 2], 1 - (north if side else east))
    return 2 * number + side


@kernel
def cut_off_dead(nodes: Nodes) -> None:
    for number in range(len(nodes.rows)):
        if nodes.rows[number].is_dead:
            kill(nodes, number)
