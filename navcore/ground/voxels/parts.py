"""Sums up each part of a tile's floor: facets between which a body can walk within the tile.

Only winding tells a crate from a room, and real files get it wrong here and there. So all the floor
that a body can walk between is judged at once, and it stays unless nearly all of it looks wrong.
"""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.ground.voxels.columns import TERRAIN, Nodes
from navcore.ground.voxels.facets import Facets
from navcore.ground.voxels.lattice import TILE, Grid, Sizes
from navcore.jit import helper, inline, kernel, wide

# A part's tally. `CORE` counts the nodes on which the body's centre can be, `BEHIND` the `EDGES`
# that end at the back of a wall, `OPEN` the nodes of terrain that goes on beyond the voxels, and
# `GROUND` those of terrain on its facets' rims.
NODES, CORE, UNDER_BACK, ON_BACK, OVER_SOMETHING, EDGES, BEHIND, OPEN, PORTS, GROUND = range(10)
_NEARLY_ALL, _MOST = 0.9, 0.5

Port = tuple[float, float, float, float]  # a node's x, y and z, and the side that faces outwards


class Rules(NamedTuple):
    least_core: float  # nodes, below which an island is left out
    evidence: float  # nodes of good core that make a part sound by itself
    keeps_hidden: bool
    is_hasty: bool = True  # Parts that look hidden get no outlines, unless they turn out not to be.


class Doubt(NamedTuple):
    tally: list[int]
    ports: list[Port]


class Parts(NamedTuple):
    """Those that go on in other tiles. The rest are judged at once."""

    ports: dict[Port, int]  # the part at the start of each run of nodes along the tile's border
    doubtful: dict[int, Doubt]  # those that are not sound by themselves
    skipped: frozenset[int] = frozenset()  # those of them that have no outlines
    hidden_core: int = 0  # nodes left out so far, but for islands


@inline
def is_misplaced(tally: Ints, rules: Rules) -> bool:
    """Whether floor is inside a solid, or on the back of a ceiling."""
    nearly_all = _NEARLY_ALL * tally[NODES]
    is_inside = tally[UNDER_BACK] > nearly_all and tally[BEHIND] > _MOST * tally[EDGES]
    is_roof = tally[ON_BACK] > nearly_all and tally[OVER_SOMETHING] > _MOST * tally[NODES]
    return bool(is_inside or is_roof) and not rules.keeps_hidden


@inline
def is_too_small(tally: Ints, rules: Rules) -> bool:
    """Any pen on terrain that holds a body stays, or a point in it would snap through its wall."""
    return bool(tally[CORE] < (1.0 if tally[GROUND] else rules.least_core))


def first_part(grid: Grid) -> int:
    """What is added to the numbers of a grid's parts, to tell them from its tile's others."""
    return (grid.south % TILE * TILE + grid.west % TILE) << 32


def find_parts(nodes: Nodes, facets: Facets, grid: Grid, sizes: Sizes, rules: Rules) -> Parts:
    """Also gives each facet its part, which has the number of its first facet."""
    tallies = np.zeros((len(facets.rows), 10), np.int64)
    ports = np.empty((2 * facets.rows[-1]["rim_end"], 5))
    queue = np.empty(len(nodes.rows), np.int32)
    count = _tally(nodes, facets, grid, sizes.core, queue, tallies, ports)
    doubts, hidden_core = _judge(facets, tallies, rules, queue)
    doubtful, first = queue[:doubts], first_part(grid)
    rows = doubtful.tolist(), tallies[doubtful].tolist(), facets.rows["part"][doubtful].tolist()
    parts = Parts(
        {(x, y, z, side): first + int(part) for x, y, z, side, part in ports[:count].tolist()},
        {first + part: Doubt(tally, []) for part, tally, _ in zip(*rows, strict=True)},
        frozenset(first + part for part, _, own in zip(*rows, strict=True) if own < 0),
        hidden_core,
    )
    for port, part in parts.ports.items():
        if part in parts.doubtful:
            parts.doubtful[part].ports.append(port)
    return parts


@kernel
def _judge(facets: Facets, tallies: Ints, rules: Rules, doubtful: Ints32) -> tuple[int, int]:
    doubts = hidden_core = 0
    for number in range(len(facets.rows)):
        facet, tally = facets.rows[number], tallies[number]
        if facet.part != number:
            facet.part = facets.rows[facet.part].part
        elif tally[OPEN]:
            continue
        elif tally[PORTS]:
            is_odd = max(tally[UNDER_BACK], tally[ON_BACK]) > _NEARLY_ALL * tally[NODES]
            doubtful[doubts] = number
            doubts += tally[CORE] < rules.evidence or (is_odd and not rules.keeps_hidden)
            if rules.is_hasty and is_misplaced(tally, rules):
                facet.part = -1
        elif is_too_small(tally, rules):
            facet.part = -1
        elif is_misplaced(tally, rules):
            facet.part = -1
            hidden_core += tally[CORE]
    return doubts, hidden_core


@kernel
def _tally(
    nodes: Nodes, facets: Facets, grid: Grid, core: int, queue: Ints32, tallies: Ints, ports: Floats
) -> int:
    _unite(nodes, facets)
    count = edges = 0
    for number in range(len(facets.rows)):
        facet = facets.rows[number]
        tally = tallies[facet.part]
        tally[NODES] += facet.end - facet.start
        tally[CORE] += facet.end - facet.start
        tally[UNDER_BACK] += facet.under_back
        tally[ON_BACK] += facet.on_back
        tally[OVER_SOMETHING] += facet.over_something
        for at in range(facet.rim_start, facet.rim_end):
            member, before = facets.rims[at], tally[EDGES]
            node = nodes.rows[member]
            tally[GROUND] += node.face == TERRAIN
            for side in range(4):
                if nodes.links[member, side] < 0:
                    tally[EDGES] += 1
                    tally[BEHIND] += node.behind >> side & 1
            if core and tally[EDGES] > before:
                node.depth, queue[edges] = 1, member
                edges += 1
            if not (grid.west < node.x < grid.east and grid.south < node.y < grid.north):
                count = _add_ports(nodes, member, grid, facet.part, tally, ports, count)
    for at in range(_deepen(nodes, core, queue, edges)):
        tallies[facets.rows[nodes.rows[queue[at]].facet].part, CORE] -= 1
    return count


@inline
def _add_ports(
    nodes: Nodes, number: int, grid: Grid, part: int, tally: Ints, ports: Floats, count: int
) -> int:
    node = nodes.rows[number]
    for side in range(4):
        line = (grid.east, grid.north, grid.west, grid.south)[side]
        if line != (node.y if side % 2 else node.x):
            continue
        before = nodes.links[number, 3 - side % 2]
        if line % TILE:
            tally[OPEN] += node.face == TERRAIN
        elif before < 0 or nodes.rows[before].facet < 0:
            ports[count, 0], ports[count, 1], ports[count, 2] = node.x, node.y, node.z
            ports[count, 3], ports[count, 4] = side, part
            tally[PORTS] += 1
            count += 1
    return count


@helper
def _unite(nodes: Nodes, facets: Facets) -> None:
    rows = facets.rows
    for number in range(len(rows)):
        rows[number].part = number
    for number in range(len(rows)):
        for at in range(rows[number].rim_start, rows[number].rim_end):
            for side in range(2):
                link = nodes.links[facets.rims[at], side]
                beside = wide(nodes.rows[link].facet) if link >= 0 else -1
                if beside >= 0 and beside != number:
                    one, other = _root(rows, number), _root(rows, beside)
                    rows[max(one, other)].part = min(one, other)
    for number in range(len(rows)):
        rows[number].part = rows[rows[number].part].part


@inline
def _root(facets: Any, number: int) -> int:
    while facets[number].part != number:
        facets[number].part = facets[facets[number].part].part
        number = wide(facets[number].part)
    return number


@helper
def _deepen(nodes: Nodes, core: int, queue: Ints32, end: int) -> int:
    """Add to a queue of nodes at an edge all those that are too near one for the body."""
    at = 0
    while at < end and nodes.rows[queue[at]].depth < core:
        for side in range(4):
            other = nodes.links[queue[at], side]
            if other >= 0 and not nodes.rows[other].depth and nodes.rows[other].facet >= 0:
                nodes.rows[other].depth, queue[end] = nodes.rows[queue[at]].depth + 1, other
                end += 1
        at += 1
    return end
