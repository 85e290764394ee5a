"""Groups a tile's nodes into facets: linked nodes on one plane that suit the same profiles."""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Ints32
from navcore.ground.voxels.columns import TERRAIN, Nodes
from navcore.ground.voxels.lattice import Grid, Sizes, heading_of, is_within
from navcore.jit import inline, kernel, wide
from navcore.plane import dot
from navcore.records import Index, Records, record_type

COPLANAR = 0.002  # m
_BROAD = 1.0  # m², from which a facet is no mere bump
_PARALLEL = 0.02  # the difference in slope within which two faces are
_RISER = 0.35  # of a cell: how far a node must be off the plane of the last, to make a step
_DEEPEST_TREAD = 0.6  # of the body's height


class Facet:
    start: Index  # of its nodes in `Facets.members`. The first gives its plane.
    end: Index
    rim_start: Index  # of those in `Facets.rims`
    rim_end: Index
    under_back: Index  # how many of its nodes are
    on_back: Index
    over_something: Index
    part: Index  # -1 if it is hidden
    region: Index
    next: Index  # in its region, or -1
    tried: Index  # the last region that it was offered to
    is_tread: bool
    is_broad: bool


FACET = record_type(Facet)


class Facets(NamedTuple):
    rows: Records
    members: Ints32
    rims: Ints32  # the members that have a side on which their facet ends


def find_facets(nodes: Nodes, grid: Grid, sizes: Sizes, may_stumble: bool) -> Facets:
    facets = Facets(np.empty(len(nodes.rows), FACET), *np.empty((2, len(nodes.rows)), np.int32))
    count = _flood(nodes, grid, sizes, facets)
    if may_stumble and _bar_stumbles(nodes, facets, count):
        count = _flood(nodes, grid, sizes, facets)
    return facets._replace(rows=facets.rows[:count])


@kernel
def _flood(nodes: Nodes, grid: Grid, sizes: Sizes, facets: Facets) -> int:
    count = members = rims = 0
    for number in range(len(nodes.rows)):
        seed = nodes.rows[number]
        if seed.facet < 0 and not seed.is_dead and is_within(grid, seed.x, seed.y):
            facet = facets.rows[count]
            facet.start, facet.rim_start, facet.rim_end = members, rims, rims
            facet.under_back = facet.on_back = facet.over_something = 0
            facet.region = facet.next = facet.tried = -1
            facets.members[members], seed.facet = number, count
            _spread(nodes, grid, sizes, facets, facet)
            members, rims = wide(facet.end), wide(facet.rim_end)
            count += 1
    return count


@inline
def _spread(nodes: Nodes, grid: Grid, sizes: Sizes, facets: Facets, facet: Any) -> None:
    at, members = wide(facet.start), facets.members
    seed, end, beyond, steps = nodes.rows[members[at]], at + 1, 0, 0
    while at < end:
        number = np.uint32(members[np.uint32(at)])
        node, is_rim = nodes.rows[number], False
        at += 1
        facet.under_back += node.is_under_back
        facet.on_back += node.is_on_back
        facet.over_something += node.is_over_something
        for side in range(4):
            other = nodes.links[number, side]
            if other < 0:
                is_rim = True
                continue
            beside = nodes.rows[np.uint32(other)]
            if beside.facet == seed.facet:
                continue
            if not _is_alike(seed, beside, sizes.cell):
                rise = beside.z - node.z - dot(node.gradient, heading_of(side))
                steps += abs(rise) > _RISER * sizes.cell
            elif not is_within(grid, beside.x, beside.y):
                beyond += 1
            elif beside.facet < 0:
                members[np.uint32(end)], beside.facet = other, seed.facet
                end += 1
                continue
            is_rim = True
        if is_rim:
            facets.rims[facet.rim_end] = number
            facet.rim_end += 1
    facet.end = end
    # A broad floor of which the tile has only a strip must not pass for a tread.
    area = end - facet.start + beyond * sizes.height / 2 / sizes.cell
    is_shallow = 2 * area * sizes.cell <= _DEEPEST_TREAD * sizes.height * steps
    facet.is_tread = is_shallow and seed.face != TERRAIN
    facet.is_broad = area * sizes.cell**2 >= _BROAD or seed.face == TERRAIN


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
