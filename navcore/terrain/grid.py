"""The terrain as a directed graph: a node per cell, and arcs to its 8 or 16 neighbours."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Ints, Ints32
from navcore.graph import Arcs, Labels, cost_at, new_arcs, relax
from navcore.jit import inline
from navcore.jit.vectors import prefetch
from navcore.terrain.jumps import NO_JUMPS, Jumps, add_jumps, jumps_from, jumps_of
from navcore.terrain.residence import ALL_PRESENT, touch, touch_round

Costs = NDArray[np.floating[Any]]  # in single precision, but for a small map's fields

# East first, then anticlockwise; and then the knight's moves. Arc k ^ 4 is the reverse of arc k.
ROW_STEPS = (0, -1, -1, -1, 0, 1, 1, 1, -1, -2, -2, -1, 1, 2, 2, 1)
COLUMN_STEPS = (1, 1, 0, -1, -1, -1, 0, 1, 2, 1, -1, -2, -2, -1, 1, 2)
# As arrays, for loops that are not unrolled, because numba indexes a tuple by branching.
ROWS, COLUMNS = np.array(ROW_STEPS), np.array(COLUMN_STEPS)


class GridGraph(NamedTuple):
    """The `Graph` and `RelaxableGraph` of a map's cells. A node is row * columns + column."""

    costs: Costs  # (cells, 8 or 16); infinite where there is no arc
    columns: int
    backwards: bool
    jumps: Jumps
    residence: Ints = ALL_PRESENT  # of the costs

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        _touch_arcs(self, node)
        for arc in range(8):
            arcs.heads[arc], arcs.costs[arc] = _arc_at(self, node, arc)
        for arc in range(8, self.costs.shape[1]):
            arcs.heads[arc], arcs.costs[arc] = _leap_at(self, node, arc)
        return add_jumps(self.jumps, node, arcs, self.costs.shape[1])

    def relax_from(self, node: int, labels: Labels, lowered: Ints32, count: int) -> int:
        _touch_arcs(self, node)
        here = cost_at(labels, node)
        if not self.columns < node < len(self.costs) - self.columns - 1:
            for arc in range(8):
                other, step = _arc_at(self, node, arc)
                count = relax(labels, other, here + step, lowered, count)
        elif self.backwards:
            for arc in range(8):
                other = node + step_of(self, arc)
                count = relax(
                    labels, other, here + self.costs[np.uint64(other), arc ^ 4], lowered, count
                )
        else:
            for arc in range(8):
                other = node + step_of(self, arc)
                count = relax(
                    labels, other, here + self.costs[np.uint64(node), arc], lowered, count
                )
        for arc in range(8, self.costs.shape[1]):
            other, step = _leap_at(self, node, arc)
            count = relax(labels, other, here + step, lowered, count)
        first, stop = jumps_from(self.jumps, node)
        for row in range(first, stop):
            count = relax(
                labels, self.jumps.heads[row], here + self.jumps.costs[row], lowered, count
            )
        return count

    def prefetch_node(self, node: int) -> None:
        prefetch(self.costs, node)

    def prefetch_relaxation(self, node: int, labels: Labels) -> None:
        prefetch(self.costs, node)
        for row in (-1, 0, 1):
            prefetch(labels, node + row * self.columns)
            if self.backwards:
                prefetch(self.costs, node + row * self.columns - 1)
                prefetch(self.costs, node + row * self.columns + 1)

    def admit(self, start: int, goal: int) -> tuple[int, int]:
        return start, goal

    def unpack(self, nodes: Ints32, path: Ints32) -> int:
        for place in range(len(nodes)):
            path[place] = nodes[place]
        return len(nodes)


@inline
def _touch_arcs(grid: GridGraph, node: int) -> None:
    if grid.backwards:
        touch_round(grid.residence, node)
    else:
        touch(grid.residence, node)


@inline
def step_of(grid: GridGraph, arc: int) -> int:
    """What an arc's direction adds to a node's number."""
    return ROW_STEPS[arc] * grid.columns + COLUMN_STEPS[arc]


@inline
def _arc_at(grid: GridGraph, node: int, arc: int) -> tuple[int, float]:
    return _arc_to(grid, node, arc, node + step_of(grid, arc))


@inline
def _leap_at(grid: GridGraph, node: int, arc: int) -> tuple[int, float]:
    return _arc_to(grid, node, arc, node + ROWS[arc] * grid.columns + COLUMNS[arc])


@inline
def _arc_to(grid: GridGraph, node: int, arc: int, other: int) -> tuple[int, float]:
    if not 0 <= other < len(grid.costs):
        return node, math.inf
    cost = (
        grid.costs[np.uint64(other), arc ^ 4]
        if grid.backwards
        else grid.costs[np.uint64(node), arc]
    )
    return other, float(np.float64(cost))


@inline
def arc_cost(grid: GridGraph, tail: int, head: int) -> float:
    """The cost of the step between two cells; infinite unless they are neighbours."""
    least = math.inf
    if abs(head - tail) > 2 * grid.columns + 2:
        return least
    touch(grid.residence, tail)
    for arc in range(8):  # On a map two cells wide, two arcs add the same, and one is infinite.
        least = min(
            least,
            np.float64(grid.costs[tail, arc]) if tail + step_of(grid, arc) == head else math.inf,
        )
    for arc in range(8, grid.costs.shape[1]):
        other, cost = _leap_at(grid, tail, arc)
        least = min(least, cost if other == head else math.inf)
    return least


def grid_of(costs: Costs, residence: Ints = ALL_PRESENT) -> GridGraph:
    """The graph of a (rows, columns, arcs) array of arc costs."""
    return GridGraph(costs.reshape(-1, costs.shape[2]), costs.shape[1], False, NO_JUMPS, residence)


def reversed_grid(grid: GridGraph) -> GridGraph:
    jumps = grid.jumps
    turned = jumps_of(jumps.heads, jumps.tails, jumps.costs) if len(jumps.tails) else jumps
    return grid._replace(backwards=not grid.backwards, jumps=turned)


def room_for_arcs(grid: GridGraph) -> Arcs:
    """Scratch for the arcs of any node of this grid, or of its portal graph."""
    return new_arcs(80 + len(grid.jumps.tails))


def room_for_links(grid: GridGraph) -> int:
    return len(grid.jumps.tails) | 1023  # Rounded up, so that scratch seldom has to grow.
