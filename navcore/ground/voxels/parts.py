"""Sums up each part of a tile's floor: regions between which a body can walk within the tile."""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.ground.voxels.columns import TERRAIN, Nodes
from navcore.ground.voxels.lattice import TILE, Grid, Sizes
from navcore.jit import helper, inline, kernel, wide

# A part's tally. `CORE` counts the nodes on which the body's centre can be, `BEHIND` the `EDGES`
# that end at the back of a wall, and `OPEN` the nodes of terrain that goes on beyond the voxels.
NODES, CORE, UNDER_BACK, ON_BACK, OVER_SOMETHING, EDGES, BEHIND, OPEN = range(8)

Port = tuple[float, float, float, float]  # a node's x, y and z, and the side that faces outwards


class Parts(NamedTuple):
    of_regions: list[int]  # A part has the number of its first region.
    tallies: Ints  # (regions, 8)
    ports: dict[Port, int]  # the part at the start of each run of nodes along the tile's border


def find_parts(nodes: Nodes, grid: Grid, sizes: Sizes, regions: int) -> Parts:
    roots, tallies = np.arange(regions), np.zeros((regions, 8), np.int64)
    ports, queue = np.empty((2 * len(nodes.rows), 5)), np.empty(len(nodes.rows), np.int32)
    count = _tally(nodes, grid, sizes, queue, roots, tallies, ports)
    found = {(x, y, z, side): int(part) for x, y, z, side, part in ports[:count].tolist()}
    return Parts(roots.tolist(), tallies, found)


@kernel
def _tally(
    nodes: Nodes, grid: Grid, sizes: Sizes, queue: Ints32, roots: Ints, tallies: Ints, ports: Floats
) -> int:
    _unite(nodes, roots)
    _measure_depths(nodes, sizes.core, queue)
    count = 0
    for number in range(len(nodes.rows)):
        node = nodes.rows[number]
        if node.region < 0:
            continue
        part = roots[node.region]
        tallies[part, NODES] += 1
        tallies[part, CORE] += node.depth == 0
        tallies[part, UNDER_BACK] += node.is_under_back
        tallies[part, ON_BACK] += node.is_on_back
        tallies[part, OVER_SOMETHING] += node.is_over_something
        for side in range(4):
            if nodes.links[number, side] < 0:
                tallies[part, EDGES] += 1
                tallies[part, BEHIND] += node.behind >> side & 1
        for side in range(0 if _is_inner(grid, node) else 4):
            line = (grid.east, grid.north, grid.west, grid.south)[side]
            if line != (node.y if side % 2 else node.x):
                continue
            before = nodes.links[number, 3 - side % 2]
            if line % TILE:
                tallies[part, OPEN] += node.face == TERRAIN
            elif before < 0 or nodes.rows[before].region < 0:
                ports[count, 0], ports[count, 1], ports[count, 2] = node.x, node.y, node.z
                ports[count, 3], ports[count, 4] = side, part
                count += 1
    return count


@inline
def _is_inner(grid: Grid, node: Any) -> bool:
    return bool(grid.west < node.x < grid.east and grid.south < node.y < grid.north)


@helper
def _unite(nodes: Nodes, roots: Ints) -> None:
    for number in range(len(nodes.rows)):
        region = wide(nodes.rows[number].region)
        for side in range(2 if region >= 0 else 0):
            link = nodes.links[number, side]
            beside = wide(nodes.rows[link].region) if link >= 0 else -1
            if beside >= 0 and beside != region:
                one, other = _root(roots, region), _root(roots, beside)
                roots[max(one, other)] = min(one, other)
    for region in range(len(roots)):
        roots[region] = roots[roots[region]]


@inline
def _root(roots: Ints, region: int) -> int:
    while roots[region] != region:
        roots[region] = roots[roots[region]]
        region = roots[region]
    return region


@helper
def _measure_depths(nodes: Nodes, core: int, queue: Ints32) -> None:
    """Give the nodes near an edge their depth, from 1. Those of the core keep 0."""
    at = end = 0
    for number in range(len(nodes.rows) if core else 0):
        links = nodes.links
        if min(links[number, 0], links[number, 1], links[number, 2], links[number, 3]) < 0:
            nodes.rows[number].depth, queue[end] = 1, number
            end += 1
    while at < end and nodes.rows[queue[at]].depth < core:
        for side in range(4):
            other = nodes.links[queue[at], side]
            if other >= 0 and not nodes.rows[other].depth:
                nodes.rows[other].depth, queue[end] = nodes.rows[queue[at]].depth + 1, other
                end += 1
        at += 1
