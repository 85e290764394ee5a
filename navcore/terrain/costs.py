"""What each arc of the grid costs a profile."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools
from navcore.jit import helper, inline, kernel
from navcore.mobility import CostParameters, Profile, step_cost
from navcore.plane import norm, scaled
from navcore.terrain.factors import mean_factor
from navcore.terrain.grid import COLUMNS, ROWS, Costs
from navcore.terrain.lines import ROOMY, avoids_holes, cost_in_cells
from navcore.terrain.surface import Surface, is_open
from navcore.terrain.window import Window
from navcore.threads import available, spread

# Only a cliff costs more, and it must stay finite in single precision.
_DEAREST_SINGLE = 1e30
# In cells' widths. A wall or ditch this deep can make a chord cost under half of the walk.
_LEAST_BARRIER = 0.3
# The same goes for a cliff's corner, where the sums of the two diagonals differ by this much.
_LEAST_CORNER = 1.75
_ROWS_PER_TASK = 64


class ArcRule(IntEnum):
    """How an arc is costed: over the ground itself, or by the rise between its ends (a chord)."""

    SURFACE = 0  # An arc costs what the walk over the ground does.
    CHORDS = 1  # As in GRASS, an arc has the rise between its ends, whatever lies between.
    SEALED_CHORDS = 2  # A chord, unless a wall, a ditch or a cliff's corner lies between.


def baked_rule(profile: Profile, has_layers: bool) -> ArcRule:
    """Chords for a published function on bare terrain, so that answers equal GRASS's."""
    return ArcRule.CHORDS if profile.is_cost_function and not has_layers else ArcRule.SURFACE


def reach_of_heights(params: CostParameters, neighbours: int) -> int:
    """From how many cells away a height can change the cost of leaving a cell.

    The slope across an arc is measured to either side of it, and so beyond its own squares.
    """
    return neighbours // 8 + (params.max_across < math.inf)


class CostRule(NamedTuple):
    """All that a profile's arcs are worked out from."""

    surface: Surface
    params: CostParameters
    rule: int  # an `ArcRule`
    neighbours: int

    def fill(self, window: Window, costs: Costs) -> None:
        """Write the costs of leaving a window's cells into an array for the whole map."""
        _fill_costs(self.surface, self.params, self.rule, window, 0, 0, costs)

    def within(self, window: Window) -> Costs:
        """The same, as a (rows, columns, arcs) array of the window alone."""
        costs = np.empty((*window.shape, self.neighbours), np.float32)

        def fill(task: int) -> None:
            top = window.top + task * _ROWS_PER_TASK
            band = window._replace(top=top, bottom=min(top + _ROWS_PER_TASK, window.bottom))
            _fill_costs(self.surface, self.params, self.rule, band, window.top, window.left, costs)

        spread(fill, -(-len(costs) // _ROWS_PER_TASK), available())
        return costs


@kernel
def _fill_costs(
    surface: Surface,
    params: CostParameters,
    rule: int,
    window: Window,
    top: int,
    left: int,
    costs: Costs,
) -> None:
    dearest = _DEAREST_SINGLE if costs.itemsize == 4 else math.inf
    for row in range(window.top, window.bottom):
        for column in range(window.left, window.right):
            for arc in range(costs.shape[2]):
                cost = cost_of_arc(surface, params, rule, row, column, arc)
                costs[row - top, column - left, arc] = (
                    min(cost, dearest) if cost < math.inf else cost
                )


@inline
def cost_of_arc(
    surface: Surface, params: CostParameters, rule: int, row: int, column: int, arc: int
) -> float:
    down, across = ROWS[arc], COLUMNS[arc]
    to_row, to_column, size = row + down, column + across, surface.cell_size
    rise = _height(surface, to_row, to_column) - _height(surface, row, column)
    if math.isnan(rise + _height(surface, to_row, column) + _height(surface, row, to_column)):
        return math.inf
    start, way = complex(column, len(surface.heights) - 1 - row), complex(across, -down)
    end, is_leap = start + way, down * down + across * across > 2
    if is_leap and not avoids_holes(surface, scaled(start, size), scaled(end, size), ROOMY):
        return math.inf
    if rule == ArcRule.SURFACE:
        return cost_in_cells(surface, params, start, end, False, math.inf)
    cost = step_cost(params, size * norm(way), rise) * arc_factor(surface, start, end)
    if rule == ArcRule.SEALED_CHORDS and _hides_barrier(surface, row, column, down, across):
        # Never less than the chord, for which the landmarks were made.
        return max(cost, cost_in_cells(surface, params, start, end, False, math.inf))
    return cost


@inline
def arc_factor(surface: Surface, start: complex, end: complex) -> float:
    """The mean cost factor between two centres, given in cells."""
    if norm(end - start) < 2:
        return mean_factor(surface, start, end)
    middle = scaled(start + end, 0.5)
    return (mean_factor(surface, start, middle) + mean_factor(surface, middle, end)) / 2


@inline
def _height(surface: Surface, row: int, column: int) -> float:
    inside = 0 <= row < surface.heights.shape[0] and 0 <= column < surface.heights.shape[1]
    is_there = inside and is_open(surface, row, column)
    return float(np.float64(surface.heights[row, column])) if is_there else math.nan


@helper
def _hides_barrier(surface: Surface, row: int, column: int, down: int, across: int) -> bool:
    """Whether an arc, which stays on the map, crosses a wall, a ditch or a cliff's corner."""
    heights, (to_row, to_column) = surface.heights, (row + down, column + across)
    for r in range(min(row, to_row), max(row, to_row)):
        for c in range(min(column, to_column), max(column, to_column)):
            if _holds_barrier(surface, r, c):
                return True
    if down * down + across * across <= 2:
        return False
    ends = heights[row, column], heights[to_row, to_column]
    passed = (
        heights[row + down // 2, column + across // 2],
        heights[to_row - down // 2, to_column - across // 2],
    )
    return _stand_apart(surface, ends, passed)


@inline
def _holds_barrier(surface: Surface, top: int, left: int) -> bool:
    heights = surface.heights
    falling = heights[top, left], heights[top + 1, left + 1]
    rising = heights[top + 1, left], heights[top, left + 1]
    twist = abs(falling[0] + falling[1] - rising[0] - rising[1])
    return twist > _LEAST_CORNER * surface.cell_size or _stand_apart(surface, falling, rising)


@inline
def _stand_apart(surface: Surface, one: tuple[float, float], other: tuple[float, float]) -> bool:
    """Whether both heights of one pair are a barrier's depth above both of the other."""
    depth = max(min(one) - max(other), min(other) - max(one))
    return depth > _LEAST_BARRIER * surface.cell_size


@kernel
def mark_barriers(surface: Surface, neighbours: int, block: int, marks: Bools) -> None:
    """Mark each square of `block` cells that is within a step of a chord that hides a barrier."""
    rows, columns = surface.heights.shape
    for row in range(rows - 1):
        for column in range(columns):
            is_found = column + 1 < columns and _holds_barrier(surface, row, column)
            for arc in range(12, neighbours):  # The others are these, the other way.
                if row + ROWS[arc] < rows and 0 <= column + COLUMNS[arc] < columns:
                    is_found |= _hides_barrier(surface, row, column, ROWS[arc], COLUMNS[arc])
            if is_found:
                marks[row // block, column // block] = True
