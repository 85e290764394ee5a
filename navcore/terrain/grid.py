"""The terrain as a directed graph: a node per cell, and arcs to its eight neighbours."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Ints32
from navcore.jit import inline, kernel
from navcore.jit.vectors import prefetch
from navcore.mobility import Gait, step_cost
from navcore.search.flood import lower
from navcore.search.protocols import Arcs, new_arcs
from navcore.terrain.jumps import NO_JUMPS, Jumps, add_jumps, jumps_from, jumps_of
from navcore.terrain.surface import Surface, is_open
from navcore.terrain.window import Window

Costs = NDArray[np.floating[Any]]  # single precision on a large map, and double otherwise

# East first, then anticlockwise, so that arc k + 4 is the reverse of arc k.
ROW_STEPS = (0, -1, -1, -1, 0, 1, 1, 1)
COLUMN_STEPS = (1, 1, 0, -1, -1, -1, 0, 1)

# Only a cliff costs more, and it must stay finite in single precision.
_DEAREST_SINGLE = 1e30


class Grid(NamedTuple):
    """A `Graph`, and `Floodable`. Its node is row * columns + column."""

    costs: Costs  # (cells, 8); infinite where there is no arc
    columns: int
    backwards: bool
    jumps: Jumps

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        for arc in range(8):
            arcs.heads[arc], arcs.costs[arc] = _arc_at(self, node, arc)
        return add_jumps(self.jumps, node, arcs, 8)

    def lower_from(self, node: int, costs: Floats, lowered: Ints32, count: int) -> int:
        here = costs[np.uint32(node)]
        if not self.columns < node < len(self.costs) - self.columns - 1:
            for arc in range(8):
                other, step = _arc_at(self, node, arc)
                count = lower(costs, other, here + step, lowered, count)
        elif self.backwards:
            for arc in range(8):
                other = node + step_of(self, arc)
                count = lower(
                    costs, other, here + self.costs[np.uint64(other), arc ^ 4], lowered, count
                )
        else:
            for arc in range(8):
                other = node + step_of(self, arc)
                count = lower(costs, other, here + self.costs[np.uint64(node), arc], lowered, count)
        first, stop = jumps_from(self.jumps, node)
        for row in range(first, stop):
            count = lower(
                costs, self.jumps.heads[row], here + self.jumps.costs[row], lowered, count
            )
        return count

    def expect(self, node: int) -> None:
        prefetch(self.costs, node)

    def expect_lowering(self, node: int, costs: Floats) -> None:
        prefetch(self.costs, node)
        for row in (-1, 0, 1):
            prefetch(costs, node + row * self.columns)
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
def step_of(grid: Grid, arc: int) -> int:
    """What an arc adds to a node."""
    return ROW_STEPS[arc] * grid.columns + COLUMN_STEPS[arc]


@inline
def _arc_at(grid: Grid, node: int, arc: int) -> tuple[int, float]:
    other = node + step_of(grid, arc)
    # Checking here is what lets a search trust costs that came from a file.
    if not 0 <= other < len(grid.costs):
        return node, math.inf
    cost = (
        grid.costs[np.uint64(other), arc ^ 4]
        if grid.backwards
        else grid.costs[np.uint64(node), arc]
    )
    return other, float(np.float64(cost))


@inline
def arc_cost(grid: Grid, tail: int, head: int) -> float:
    """The cost of the step between two cells; infinite unless they are neighbours."""
    least = math.inf
    for arc in range(8):  # On a map two cells wide, two arcs add the same, and one is infinite.
        least = min(
            least,
            np.float64(grid.costs[tail, arc]) if step_of(grid, arc) == head - tail else math.inf,
        )
    return least


def grid_of(costs: Costs) -> Grid:
    """The graph of a (rows, columns, 8) array of arc costs."""
    return Grid(costs.reshape(-1, 8), costs.shape[1], False, NO_JUMPS)


def reversed_grid(grid: Grid) -> Grid:
    jumps = grid.jumps
    turned = jumps_of(jumps.heads, jumps.tails, jumps.costs) if len(jumps.tails) else jumps
    return grid._replace(backwards=not grid.backwards, jumps=turned)


def room_for_arcs(grid: Grid) -> Arcs:
    """Enough for any node of this grid, or of the overlay on it."""
    return new_arcs(80 + len(grid.jumps.tails))


@inline
def _height(surface: Surface, row: int, column: int) -> float:
    inside = 0 <= row < surface.heights.shape[0] and 0 <= column < surface.heights.shape[1]
    is_there = inside and is_open(surface, row, column)
    return float(np.float64(surface.heights[row, column])) if is_there else math.nan


@kernel
def fill_costs(surface: Surface, gait: Gait, window: Window, costs: Costs) -> None:
    """Work out the (rows, columns, 8) costs of leaving the cells in a window."""
    dearest, extra = _DEAREST_SINGLE if costs.itemsize == 4 else math.inf, surface.surcharges
    for row in range(window.top, window.bottom):
        for column in range(window.left, window.right):
            for arc in range(8):
                to_row, to_column = row + ROW_STEPS[arc], column + COLUMN_STEPS[arc]
                rise = _height(surface, to_row, to_column) - _height(surface, row, column)
                beside = _height(surface, to_row, column) + _height(surface, row, to_column)
                run = surface.cell_size * math.sqrt(2.0) if arc & 1 else surface.cell_size
                cost = math.inf if math.isnan(rise + beside) else step_cost(gait, run, rise)
                if cost < math.inf and extra.size:
                    cost *= 1 + (extra[row, column] + extra[to_row, to_column]) / 2
                costs[row, column, arc] = min(cost, dearest) if cost < math.inf else cost
