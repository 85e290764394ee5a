"""What each arc of the grid costs a profile."""

import math

import numpy as np

from navcore.jit import helper, inline, kernel
from navcore.mobility import Gait, step_cost
from navcore.plane import scaled
from navcore.terrain.grid import COLUMNS, ROWS, Costs
from navcore.terrain.lines import ROOMY, avoids_holes, line_cost, tips_over
from navcore.terrain.surface import Surface, is_open
from navcore.terrain.window import Window

# Only a cliff costs more, and it must stay finite in single precision.
_DEAREST_SINGLE = 1e30


@kernel
def fill_costs(surface: Surface, gait: Gait, window: Window, costs: Costs) -> None:
    """Work out the (rows, columns, arcs) costs of leaving the cells in a window."""
    dearest = _DEAREST_SINGLE if costs.itemsize == 4 else math.inf
    for row in range(window.top, window.bottom):
        for column in range(window.left, window.right):
            for arc in range(costs.shape[2]):
                cost = _arc_cost(surface, gait, row, column, ROWS[arc], COLUMNS[arc])
                costs[row, column, arc] = min(cost, dearest) if cost < math.inf else cost


@inline
def _arc_cost(surface: Surface, gait: Gait, row: int, column: int, down: int, across: int) -> float:
    to_row, to_column, size = row + down, column + across, surface.cell_size
    rise = _height(surface, to_row, to_column) - _height(surface, row, column)
    if math.isnan(rise + _height(surface, to_row, column) + _height(surface, row, to_column)):
        return math.inf
    start = scaled(complex(column, len(surface.heights) - 1 - row), size)
    end, squared = start + scaled(complex(across, -down), size), down * down + across * across
    cost = step_cost(gait, size * math.sqrt(squared), rise)
    if cost == math.inf or tips_over(surface, gait, start, end):
        return math.inf
    factors = _factor(surface, row, column) + _factor(surface, to_row, to_column)
    if squared <= 2:
        return cost * factors / 2
    if not _may_leap(surface, gait, start, end):
        return math.inf
    # As in GRASS, a knight's move has the rise between its ends, and the cover of all four cells.
    factors += _factor(surface, row + down // 2, column + across // 2)
    return cost * (factors + _factor(surface, to_row - down // 2, to_column - across // 2)) / 4


@helper
def _may_leap(surface: Surface, gait: Gait, start: complex, end: complex) -> bool:
    """It must not hide a hole or a cliff."""
    if not avoids_holes(surface, start, end, ROOMY):
        return False
    has_limits = min(gait.max_up, gait.max_down, gait.max_across) < math.inf
    return not has_limits or line_cost(surface, gait, start, end, False) < math.inf


@inline
def _height(surface: Surface, row: int, column: int) -> float:
    inside = 0 <= row < surface.heights.shape[0] and 0 <= column < surface.heights.shape[1]
    is_there = inside and is_open(surface, row, column)
    return float(np.float64(surface.heights[row, column])) if is_there else math.nan


@inline
def _factor(surface: Surface, row: int, column: int) -> float:
    baked = np.float64(surface.factors[row, column]) if surface.factors.size else 1.0
    return float(baked * (1 + surface.surcharges[row, column] if surface.surcharges.size else 1.0))
