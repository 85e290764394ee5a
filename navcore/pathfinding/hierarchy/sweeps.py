"""Costs from every cell of a small square to some 32 targets at once.

Sweeping to and fro until nothing changes does more steps than Dijkstra's algorithm would, but
they are the same for all targets, so vector instructions make it some ten times faster.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints32
from navcore.jit import helper, inline
from navcore.terrain.grid import COLUMN_STEPS, COLUMNS, ROW_STEPS, ROWS, Costs
from navcore.terrain.tiling import SPAN, TILE
from navcore.terrain.window import Window

TARGETS = 32

# A value is a cost in whole quanta, above three bits that name the first arc on the way.
NEVER = 2**30 - 8
_ARC_BITS = 7
QUANTA_PER_ARC = 256  # the square's cheapest
MOST_ARCS = (NEVER >> 3) // QUANTA_PER_ARC  # A way that costs more of those counts as none.
_PITCH = TILE + 3  # with a border that is never reached
# What a step costs: as much as going there, as coming back, or the mean of the two.
THERE, BACK, BOTH_WAYS = range(3)


class Square(NamedTuple):
    """Scratch for one square of cells. A spot is a cell's index in it, border included."""

    steps: Ints32  # (spots, 8)
    values: Ints32  # (spots, targets)
    stale: Bools
    fresh: Ints32  # (targets,)


def new_square(targets: int) -> Square:
    spots = _PITCH**2
    return Square(
        np.empty((spots, 8), np.int32),
        np.empty((spots, targets), np.int32),
        np.empty(spots, np.bool_),
        np.empty(targets, np.int32),
    )


@inline
def spot_of(row: int, column: int) -> int:
    return (row + 1) * _PITCH + column + 1


@inline
def quanta_of(value: int) -> int:
    return value >> 3


@inline
def arc_of(value: int) -> int:
    return value & _ARC_BITS


@helper
def begin(square: Square, costs: Costs, top: int, left: int) -> float:
    """Empty the square, and return the quantum for the cells that have this corner."""
    for spot in range(_PITCH**2):
        square.stale[spot] = False
        for target in range(square.values.shape[1]):
            square.values[spot, target] = NEVER
        for arc in range(8):
            square.steps[spot, arc] = NEVER
    least = math.inf
    for row in range(max(top, 0), min(top + SPAN, costs.shape[0])):
        for column in range(max(left, 0), min(left + SPAN, costs.shape[1])):
            cell = costs[row, column]
            east_and_north = min(min(cell[0], cell[1]), min(cell[2], cell[3]))
            west_and_south = min(min(cell[4], cell[5]), min(cell[6], cell[7]))
            least = min(least, min(east_and_north, west_and_south))
    return least / QUANTA_PER_ARC if least < math.inf else 1.0


@helper
def load(
    square: Square, costs: Costs, cells: Window, corner: int, quantum: float, way: int
) -> None:
    """Put a window, which may overhang the map, into the square with its corner at that spot."""
    rows, columns, per_cost = costs.shape[0], costs.shape[1], 1 / quantum
    for row in range(max(cells.top, 0), min(cells.bottom, rows)):
        for column in range(max(cells.left, 0), min(cells.right, columns)):
            spot = np.uint32(corner + (row - cells.top) * _PITCH + column - cells.left)
            for arc in range(8):
                cost = np.float64(costs[np.uint32(row), np.uint32(column), arc])
                r, c = row + ROWS[arc], column + COLUMNS[arc]
                if way != THERE and 0 <= r < rows and 0 <= c < columns:
                    back = np.float64(costs[np.uint32(r), np.uint32(c), arc ^ 4])
                    cost = back if way == BACK else (cost + back) / 2
                quanta = int(min(max(cost * per_cost + 0.5, 1.0), NEVER >> 3))
                square.steps[spot, arc] = quanta << 3 | arc


@inline
def set_target(square: Square, target: int, spot: int, quanta: int = 0) -> None:
    square.values[spot, target] = quanta << 3
    _disturb(square, spot)


@inline
def _disturb(square: Square, spot: int) -> None:
    for arc in range(8):
        square.stale[np.uint32(spot + ROW_STEPS[arc] * _PITCH + COLUMN_STEPS[arc])] = True


@helper
def solve(square: Square) -> None:
    turn, changed = 0, True
    while changed:
        changed = False
        downwards, rightwards = turn % 2 == 0, turn % 4 in (0, 3)
        for r in range(TILE + 1):
            for c in range(TILE + 1):
                spot = spot_of(r if downwards else TILE - r, c if rightwards else TILE - c)
                if square.stale[spot]:
                    square.stale[spot] = False
                    if _relax(square, spot):
                        _disturb(square, spot)
                        changed = True
        turn += 1


@inline
def _through(square: Square, spot: int, arc: int, step: int, target: int) -> np.int32:
    neighbour = np.uint32(spot + ROW_STEPS[arc] * _PITCH + COLUMN_STEPS[arc])
    return np.int32(np.int32(square.values[neighbour, target] & ~_ARC_BITS) + step)


@inline
def _relax(square: Square, spot: int) -> bool:
    values, fresh, here = square.values, square.fresh, np.uint32(spot)
    s0 = square.steps[here, 0]
    s1 = square.steps[here, 1]
    s2 = square.steps[here, 2]
    s3 = square.steps[here, 3]
    s4 = square.steps[here, 4]
    s5 = square.steps[here, 5]
    s6 = square.steps[here, 6]
    s7 = square.steps[here, 7]
    for target in range(len(fresh)):
        fresh[target] = min(
            _through(square, spot, 0, s0, target),
            _through(square, spot, 1, s1, target),
            _through(square, spot, 2, s2, target),
            _through(square, spot, 3, s3, target),
            _through(square, spot, 4, s4, target),
            _through(square, spot, 5, s5, target),
            _through(square, spot, 6, s6, target),
            _through(square, spot, 7, s7, target),
        )
    moved = np.int32(0)
    for target in range(len(fresh)):
        old = values[here, target]
        values[here, target] = min(old, fresh[target])
        moved = np.int32(moved | (old ^ min(old, fresh[target])))
    return bool(moved > _ARC_BITS)
