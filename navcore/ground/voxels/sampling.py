"""Finds the nodes of floor in each column: the surfaces on which the body has room to stand."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.ground.voxels.columns import (
    TERRAIN,
    Columns,
    Nodes,
    add_node,
    face_of,
    new_nodes,
    terrain_gradient,
)
from navcore.ground.voxels.faces import height_over
from navcore.ground.voxels.lattice import SLACK, column_at
from navcore.ground.voxels.linking import link_nodes
from navcore.ground.voxels.obstacles import measure_reach
from navcore.jit import inline, kernel

_TIE = 0.001  # m within which two surfaces are one


class _Hits(NamedTuple):
    """The surfaces that a column passes through, from the lowest up."""

    heights: Floats
    faces: Ints32


def find_nodes(columns: Columns) -> Nodes:
    """The nodes of a tile and its margin."""
    most, room = len(columns.spots), 3 * columns.grid.size
    hits = _Hits(np.empty(most), np.empty(most, np.int32))
    while True:
        nodes = new_nodes(columns.grid, room)
        count = _sample(columns, hits, nodes)
        if count >= 0:
            count = link_nodes(columns, nodes, count)
        if count >= 0:
            return nodes.first(count)
        room *= 3


@kernel
def _sample(columns: Columns, hits: _Hits, nodes: Nodes) -> int:
    """Returns the number of nodes, or -1 if there is no room for them."""
    grid, count = columns.grid, 0
    for y in range(grid.south - grid.margin, grid.north + grid.margin + 1):
        for x in range(grid.west - grid.margin, grid.east + grid.margin + 1):
            column = column_at(grid, x, y)
            if columns.firsts[column] == columns.firsts[column + 1] and math.isnan(
                columns.ground[column]
            ):
                continue
            found = _find_hits(columns, column, complex(x, y), hits)
            if count + found > len(nodes.rows):
                return -1
            for hit in range(found):
                if _is_stood_on(columns, hits, found, hit):
                    face = hits.faces[hit]
                    if face == TERRAIN:
                        gradient = terrain_gradient(columns, column)
                    else:
                        gradient = columns.faces[face].gradient
                    add_node(nodes, count, column, x, y, hits.heights[hit], gradient, face)
                    _look_round(columns, hits, found, hit, nodes, count)
                    measure_reach(columns, nodes, count)
                    if nodes.rows[count].is_dead:
                        nodes.heads[column] = nodes.rows[count].next
                    else:
                        count += 1
    return count


@inline
def _find_hits(columns: Columns, column: int, point: complex, hits: _Hits) -> int:
    ground, found = columns.ground[column], 0
    if not math.isnan(ground):
        hits.heights[0], hits.faces[0], found = ground, TERRAIN, 1
    for patch in range(columns.firsts[column], columns.firsts[column + 1]):
        height = height_over(face_of(columns, patch), point)
        if math.isnan(height) or height <= ground:
            continue
        slot = found
        while slot and hits.heights[slot - 1] > height:
            hits.heights[slot], hits.faces[slot] = hits.heights[slot - 1], hits.faces[slot - 1]
            slot -= 1
        hits.heights[slot], hits.faces[slot] = height, columns.patches[patch]
        found += 1
    return found


@inline
def _is_stood_on(columns: Columns, hits: _Hits, found: int, hit: int) -> bool:
    """Whether a surface is floor, with no other floor within a step above it, and headroom."""
    sizes, face = columns.sizes, hits.faces[hit]
    if face != TERRAIN and not columns.faces[face].is_floor:
        return False
    for other in range(hit + 1, found):
        above = hits.heights[other] - hits.heights[hit]
        if above > sizes.step + SLACK:
            return bool(sizes.is_hull or above >= sizes.height - SLACK)
        if columns.faces[hits.faces[other]].is_floor:
            return False
        if sizes.is_hull and _TIE < above < 3 * SLACK:
            return False
    return True


@inline
def _look_round(
    columns: Columns, hits: _Hits, found: int, hit: int, nodes: Nodes, number: int
) -> None:
    """Note what lies above and below a node, which tells whether it is inside a solid."""
    node = nodes.rows[number]
    if node.face != TERRAIN:
        node.cover = columns.faces[node.face].cover
        node.is_on_back = True
        for other in range(hit, -1, -1):
            is_terrain = hits.faces[other] == TERRAIN
            # The underside of a slab is not a room below it.
            if is_terrain or hits.heights[other] < node.z - columns.sizes.height:
                node.is_over_something = True
                break
            if hits.heights[other] >= node.z - _TIE:
                node.is_on_back &= columns.faces[hits.faces[other]].upwards < 0
    winding = 0
    for other in range(hit + 1, found):
        height = hits.heights[other]
        if height < node.z + (_TIE if columns.sizes.is_hull else columns.sizes.step + SLACK):
            continue
        node.headroom = min(node.headroom, height - node.z)
        winding += 1 if columns.faces[hits.faces[other]].upwards > 0 else -1
        # Faces that lie back to back, as where one crate is on another, say nothing.
        if winding and (other + 1 == found or hits.heights[other + 1] > height + _TIE):
            break
    node.is_under_back = winding > 0
