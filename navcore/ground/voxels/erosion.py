"""Keeps floors off structures, on a level whose stored floors already keep off its own walls."""

import math
from typing import Any

from navcore.arrays import Floats
from navcore.ground.voxels.columns import Columns, Nodes, is_ground
from navcore.ground.voxels.lattice import column_at, heading_of, offset_of
from navcore.jit import helper, kernel, wide
from navcore.plane import norm, scaled


@kernel
def keep_off_structures(columns: Columns, nodes: Nodes, distances: Floats) -> None:
    """Erode floors by the inset from structures' walls and ledges. `distances` is scratch."""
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
