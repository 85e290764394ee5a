"""Follows fields downhill to their sources. `reading.wgsl` takes the same steps on a GPU."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints, Ints32
from navcore.jit import inline, kernel, wide
from navcore.pathfinding.fields.inflows import Inflows, Links
from navcore.pathfinding.fields.lanes import LaneFields, spot_of
from navcore.pathfinding.search.protocols import SearchStatus
from navcore.terrain.grid import COLUMNS, ROWS

# A step is level if it saves less than this share of the cost. Rounding could hide a better one.
LEVEL_SHARE, MOST_LEVEL_STEPS = 2.0**-16, 64


class Paths(NamedTuple):
    """The nodes from each of some leaves to the source of its field.

    A path has none if its cost is infinite. Nor has one that single precision cannot follow, as
    behind a cliff that costs millions of steps, or round links that cost nothing.
    """

    nodes: Ints32
    firsts: Ints
    lengths: Ints
    costs: Floats32

    def ending_at(self, roots: Ints) -> "Paths":
        """Without the nodes of those that stop short, at a link to the root that costs nothing."""
        lasts = np.append(self.nodes, -1)[self.firsts + self.lengths - 1]
        return self._replace(lengths=self.lengths * (lasts == roots))


class Traced(NamedTuple):
    """A `Solver` that looks its paths up."""

    keys: Ints  # of their starts and goals, in ascending order
    paths: Paths
    chosen: Ints  # the one path that was last asked for

    def begin(self, start: int, goal: int) -> None:
        self.chosen[0] = np.searchsorted(self.keys, start << 32 | goal)

    def advance(self, budget: int) -> tuple[SearchStatus, int]:
        return SearchStatus.FOUND, 0

    def path_cost(self) -> float:
        return float(np.float64(self.paths.costs[self.chosen[0]]))

    def write_path(self, path: Ints32) -> int:
        first, length = self.paths.firsts[self.chosen[0]], self.paths.lengths[self.chosen[0]]
        for place in range(length):
            path[place] = self.paths.nodes[first + place]
        return wide(length)


def traced(starts: Ints, goals: Ints, paths: Paths) -> Traced:
    order = np.argsort(keys := starts << 32 | goals)
    in_order = Paths(paths.nodes, paths.firsts[order], paths.lengths[order], paths.costs[order])
    return Traced(keys[order], in_order, np.zeros(1, np.int64))


def no_paths(count: int) -> Paths:
    firsts, lengths = np.zeros((2, count), np.int64)
    return Paths(np.zeros(0, np.int32), firsts, lengths, np.full(count, np.inf, np.float32))


def with_room(lengths: Ints, costs: Floats32) -> Paths:
    """Paths of these lengths, whose nodes have yet to be written."""
    return Paths(np.empty(lengths.sum(), np.int32), lengths.cumsum() - lengths, lengths, costs)


def joined(parts: list[tuple[Ints, Paths]], count: int) -> Paths:
    """One set of so many paths, from parts that each have the given rows of it."""
    whole, used = no_paths(count), 0
    for rows, (nodes, firsts, lengths, costs) in parts:
        whole.firsts[rows], whole.lengths[rows], whole.costs[rows] = used + firsts, lengths, costs
        used += len(nodes)
    return whole._replace(nodes=np.concatenate([whole.nodes, *(one.nodes for _, one in parts)]))


@kernel
def trace(
    inflows: Inflows, links: Links, fields: LaneFields, lanes: Ints, leaves: Ints, paths: Paths
) -> None:
    """Measure the paths, or write their nodes if they have room. `links` are by their heads."""
    is_writing = len(paths.nodes) > 0
    for path in range(len(leaves)):
        if is_writing and not paths.lengths[path]:
            continue
        lane, node, length, level_steps = lanes[path], leaves[path], 0, 0
        cost = paths.costs[path] = fields.values[spot_of(inflows, fields, node), lane]
        while cost < math.inf and level_steps <= MOST_LEVEL_STEPS:
            if is_writing:
                paths.nodes[paths.firsts[path] + length] = node
            length += 1
            if cost == 0:
                break
            node, lower = _step_back(inflows, links, fields, lane, node, cost)
            level_steps += cost - lower < cost * LEVEL_SHARE
            cost = lower
        paths.lengths[path] = length if cost == 0 else 0


@inline
def _step_back(
    inflows: Inflows, links: Links, fields: LaneFields, lane: int, node: int, cost: np.float32
) -> tuple[int, np.float32]:
    """Of the nodes that give this one its cost, the first of the cheapest, with its own cost."""
    best, least, spot = node, np.float32(math.inf), spot_of(inflows, fields, node)
    for arc in range(inflows.costs.shape[1]):
        before = fields.values[np.uint64(spot + ROWS[arc] * fields.pitch + COLUMNS[arc]), lane]
        if (before + inflows.costs[np.uint64(node), arc] == cost) & (before < least):
            best, least = node + ROWS[arc] * inflows.columns + COLUMNS[arc], before
    link = wide(np.searchsorted(links.heads, node))
    while link < len(links.heads) and links.heads[link] == node:
        before = fields.values[spot_of(inflows, fields, links.tails[link]), lane]
        if (before + links.costs[link] == cost) & (before < least):
            best, least = links.tails[link], before
        link += 1
    return best, least
