"""Links each node to those beside it that a body can step to."""

import math
from typing import Any

from navcore.arrays import Floats
from navcore.ground.voxels.columns import TERRAIN, Columns, Nodes, is_ground
from navcore.ground.voxels.lattice import SLACK, column_at, heading_of, offset_of
from navcore.ground.voxels.obstacles import find_spots
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import dot, norm, scaled

LEAST_REACH = 1e-3  # cells


@kernel
def link_nodes(columns: Columns, nodes: Nodes) -> None:
    for number in range(len(nodes.rows)):
        if not nodes.rows[number].is_dead:
            _link(columns, nodes, number, 0)
            _link(columns, nodes, number, 1)
    if columns.sizes.is_hull:
        return
    for number in range(len(nodes.rows)):
        if nodes.rows[number].is_crowded:
            _find_pole(columns, nodes, number)
    for number in range(len(nodes.rows)):
        for side in range(2):
            if nodes.reach[number, side] < 1:
                _unlink(nodes, number, side)


@inline
def _link(columns: Columns, nodes: Nodes, number: int, side: int) -> None:
    node, (east, north) = nodes.rows[number], offset_of(side)
    column = column_at(columns.grid, node.x + east, node.y + north)
    other = wide(nodes.heads[column]) if column >= 0 else -1
    while other >= 0:
        beside = nodes.rows[other]
        if not beside.is_dead and nodes.links[other, side + 2] < 0:
            is_step = abs(beside.z - node.z) <= columns.sizes.step + SLACK
            is_terrain = node.face == TERRAIN and beside.face == TERRAIN
            if is_step or is_terrain or abs(break_between(node, beside, side)) <= SLACK:
                break
        other = wide(beside.next)
    if other < 0:
        return
    there, back = nodes.reach[number, side], nodes.reach[other, side + 2]
    if there >= 1 and back >= 1:
        nodes.links[number, side], nodes.links[other, side + 2] = other, number
    elif there + back > 1 - columns.sizes.skin:
        # What only one of them cannot step over parts both.
        rest = max(1 - min(there, back) - 2 * columns.sizes.skin, LEAST_REACH)
        if there < back:
            nodes.reach[other, side + 2] = rest
        else:
            nodes.reach[number, side] = rest


@inline
def break_between(node: Any, beside: Any, side: int) -> float:
    """How much higher the node on a side is than the slopes of the two account for."""
    one, other = dot(node.gradient, heading_of(side)), dot(beside.gradient, heading_of(side))
    rise = beside.z - node.z
    return float(rise - min(max(rise, min(one, other)), max(one, other)))


@inline
def _unlink(nodes: Nodes, number: int, side: int) -> None:
    other = nodes.links[number, side]
    if other >= 0:
        nodes.links[number, side] = nodes.links[other, side ^ 2] = -1


@helper
def _find_pole(columns: Columns, nodes: Nodes, first: int) -> None:
    """If something stands between four linked nodes, let it block the link nearest to it."""
    number, top = first, nodes.rows[first]
    lowest = top.z
    for side in range(4):
        number = wide(nodes.links[number, side])
        if number < 0:
            return
        top = nodes.rows[number] if nodes.rows[number].z > top.z else top
        lowest = min(lowest, nodes.rows[number].z)
    corner = complex(nodes.rows[first].x, nodes.rows[first].y)
    count = find_spots(columns, top, top.z - lowest, math.inf, corner)
    if number != first or not count:
        return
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


@kernel
def cut_off_dead(nodes: Nodes) -> None:
    for number in range(len(nodes.rows)):
        if nodes.rows[number].is_dead:
            for side in range(4):
                _unlink(nodes, number, side)


@kernel
def keep_off_structures(columns: Columns, nodes: Nodes, distances: Floats) -> None:
    """Erode floors by the inset from structures' walls and ledges, as stored floors already are."""
    inset = columns.sizes.inset
    for number in range(len(nodes.rows)):
        node = nodes.rows[number]
        for side in range(0 if node.is_dead else 4):
            east, north = offset_of(side)
            is_edge = nodes.links[number, side] < 0
            is_edge &= column_at(columns.grid, node.x + east, node.y + north) >= 0
            reach = nodes.reach[number, side]
            if is_edge and (reach < 1 or not is_ground(node)):
                edge = scaled(heading_of(side), reach if reach < 1 else 0.5)
                _measure_from(columns, nodes, node, edge, distances)
    for number in range(len(nodes.rows)):
        here = distances[number]
        nodes.rows[number].is_dead |= here <= inset
        for side in range(4):
            other = nodes.links[number, side]
            if other >= 0 and distances[other] <= inset < here:
                nodes.reach[number, side] = (here - inset) / (here - distances[other])


@helper
def _measure_from(
    columns: Columns, nodes: Nodes, node: Any, edge: complex, distances: Floats
) -> None:
    sizes = columns.sizes
    cells = math.ceil(sizes.inset) + 2
    for north in range(-cells, cells + 1):
        for east in range(-cells, cells + 1):
            column = column_at(columns.grid, node.x + east, node.y + north)
            number = wide(nodes.heads[column]) if column >= 0 else -1
            while number >= 0:
                if abs(nodes.rows[number].z - node.z) < sizes.height / 2:
                    distances[number] = min(distances[number], norm(complex(east, north) - edge))
                number = wide(nodes.rows[number].next)
