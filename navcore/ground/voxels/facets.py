"""Groups a tile's nodes into facets: linked nodes on one plane that suit the same profiles."""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Ints32
from navcore.ground.voxels.columns import TERRAIN, Nodes
from navcore.ground.voxels.lattice import Grid, Sizes, is_within
from navcore.ground.voxels.linking import break_between
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import dot
from navcore.records import Index, Records, record_type

COPLANAR = 0.002  # m
_PARALLEL = 0.02  # the difference in slope within which two faces are
_RISER = 0.03  # m, from which a break between two nodes is a step
_DEEPEST_TREAD = 0.6  # of the body's height


class Facet:
    start: Index  # of its nodes in `Facets.members`. The first gives its plane.
    end: Index
    region: Index
    next: Index  # in its region, or -1
    tried: Index  # the last region that it was offered to
    is_tread: bool


FACET = record_type(Facet)


class Facets(NamedTuple):
    rows: Records
    members: Ints32


def find_facets(nodes: Nodes, grid: Grid, sizes: Sizes) -> Facets:
    facets = Facets(np.empty(len(nodes.rows), FACET), np.empty(len(nodes.rows), np.int32))
    count = _flood(nodes, grid, sizes, facets)
    if _bar_stumbles(nodes, facets, count):
        count = _flood(nodes, grid, sizes, facets)
    return Facets(facets.rows[:count], facets.members)


@kernel
def _flood(nodes: Nodes, grid: Grid, sizes: Sizes, facets: Facets) -> int:
    count = listed = 0
    for number in range(len(nodes.rows)):
        seed = nodes.rows[number]
        if seed.facet < 0 and not seed.is_dead and is_within(grid, seed.x, seed.y):
            facet = facets.rows[count]
            facet.start = listed
            facet.region = facet.next = facet.tried = -1
            facets.members[listed], seed.facet = number, count
            _spread(nodes, grid, sizes, facets.members, facet)
            listed = wide(facet.end)
            count += 1
    return count


@helper
def _spread(nodes: Nodes, grid: Grid, sizes: Sizes, members: Ints32, facet: Any) -> None:
    at = wide(facet.start)
    seed, end, beyond, steps = nodes.rows[members[at]], at + 1, 0, 0
    while at < end:
        number = members[at]
        at += 1
        for side in range(4):
            other = nodes.links[number, side]
            if other < 0 or nodes.rows[other].facet == seed.facet:
                continue
            beside = nodes.rows[other]
            if not _is_alike(seed, beside, sizes.cell):
                steps += abs(break_between(nodes.rows[number], beside, side)) > _RISER
            elif not is_within(grid, beside.x, beside.y):
                beyond += 1
            elif beside.facet < 0:
                members[end], beside.facet = other, seed.facet
                end += 1
    facet.end = end
    # A broad floor of which the tile has only a strip must not pass for a tread.
    area = end - facet.start + beyond * sizes.height / 2 / sizes.cell
    is_shallow = 2 * area * sizes.cell <= _DEEPEST_TREAD * sizes.height * steps
    facet.is_tread = is_shallow and seed.face != TERRAIN


@inline
def is_same_class(node: Any, other: Any) -> bool:
    is_alike = node.barred == other.barred and node.cover == other.cover
    return bool(is_alike and (node.face == TERRAIN) == (other.face == TERRAIN))


@inline
def _is_alike(seed: Any, node: Any, cell: float) -> bool:
    if not is_same_class(seed, node):
        return False
    if seed.face == TERRAIN:
        return True
    tilt = node.gradient - seed.gradient
    off = node.z - seed.z - dot(seed.gradient, complex(node.x - seed.x, node.y - seed.y))
    return bool(abs(off) <= COPLANAR and dot(tilt, tilt) <= (_PARALLEL * cell) ** 2)


@kernel
def _bar_stumbles(nodes: Nodes, facets: Facets, count: int) -> bool:
    """Bar the steps that are too high, and whole treads, so that stairs can still be one ramp.

    Returns whether there were any. The nodes then have no facets.
    """
    has_any = False
    for number in range(len(nodes.rows)):
        has_any |= nodes.rows[number].stumbles != 0
    for number in range(count if has_any else 0):
        facet, on_tread = facets.rows[number], 0
        for at in range(facet.start, facet.end if facet.is_tread else 0):
            on_tread |= nodes.rows[facets.members[at]].stumbles
        for at in range(facet.start, facet.end):
            node = nodes.rows[facets.members[at]]
            node.barred |= node.stumbles | on_tread
            node.facet = -1
    return has_any
