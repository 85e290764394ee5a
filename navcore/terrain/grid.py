"""The terrain as a directed graph: a node per cell, and arcs to its eight neighbours."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32
from navcore.jit import inline, kernel
from navcore.mobility import Gait, step_cost

# East first, then anticlockwise, so that arc k + 4 is the reverse of arc k.
ROW_STEPS = (0, -1, -1, -1, 0, 1, 1, 1)
COLUMN_STEPS = (1, 1, 0, -1, -1, -1, 0, 1)


class Grid(NamedTuple):
    """A `Graph` whose node is row * columns + column."""

    costs: Floats  # (cells, 8); infinite where there is no arc
    steps: tuple[int, ...]  # what each arc adds to a node
    backwards: bool

    def arc_count(self, node: int) -> int:
        return 8

    def arc_at(self, node: int, index: int) -> tuple[int, float]:
        other = node + self.steps[index]
        # Checking here is what lets a search trust costs that came from a file.
        if not 0 <= other < len(self.costs):
            return node, math.inf
        return other, self.costs[other, index ^ 4] if self.backwards else self.costs[node, index]


def grid_of(costs: Floats, backwards: bool = False) -> Grid:
    """The graph of a (rows, columns, 8) array of arc costs, or the same with every arc reversed."""
    columns = costs.shape[1]
    steps = tuple(r * columns + c for r, c in zip(ROW_STEPS, COLUMN_STEPS, strict=True))
    return Grid(costs.reshape(-1, 8), steps, backwards)


def arc_costs(heights: Floats32, cell_size: float, gait: Gait) -> Floats:
    """The (rows, columns, 8) costs of leaving each cell."""
    costs = np.empty((*heights.shape, 8))
    _fill_costs(heights, cell_size, gait, costs)
    costs.flags.writeable = False
    return costs


@inline
def _height(heights: Floats32, row: int, column: int) -> float:
    inside = 0 <= row < heights.shape[0] and 0 <= column < heights.shape[1]
    return float(np.float64(heights[row, column])) if inside else math.nan


@kernel
def _fill_costs(heights: Floats32, cell_size: float, gait: Gait, costs: Floats) -> None:
    for row in range(heights.shape[0]):
        for column in range(heights.shape[1]):
            for arc in range(8):
                to_row, to_column = row + ROW_STEPS[arc], column + COLUMN_STEPS[arc]
                rise = _height(heights, to_row, to_column) - _height(heights, row, column)
                beside = _height(heights, to_row, column) + _height(heights, row, to_column)
                run = cell_size * math.sqrt(2.0) if arc & 1 else cell_size
                is_open = not math.isnan(rise + beside)
                costs[row, column, arc] = step_cost(gait, run, rise) if is_open else math.inf
