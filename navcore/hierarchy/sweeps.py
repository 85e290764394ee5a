"""Costs from every cell of a small square to 32 targets at once.

Sweeping to and fro until nothing changes does more steps than Dijkstra's algorithm would, but
they are the same for all targets, so vector instructions make it some ten times faster.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints32
from navcore.jit import helper, inline
from navcore.terrain.grid import COLUMN_STEPS, ROW_STEPS, Costs

TILE = 32  # steps across a square, which has one more cell than that
TARGETS = 32

# A value is a cost in whole quanta, above three bits that name the first arc on the way.
NEVER = 2**30 - 8
_ARC_BITS = 7
QUANTA_PER_ARC = 256  # the square's cheapest. A way 500,000 times as dear counts as none.
_PITCH = TILE + 3  # with a border that is never reached


class Square(NamedTuple):
    steps: Ints32  # (spots, 8)
    values: Ints32  # (spots, TARGETS)
    stale: Bools
    fresh: Ints32  # (TARGETS,)


def new_square() -> Square:
    spots = _PITCH**2
    return Square(
        np.empty((spots, 8), np.int32),
        np.empty((spots, TARGETS), np.int32),
        np.empty(spots, np.bool_),
        np.empty(TARGETS, np.int32),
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
def load(square: Square, costs: Costs, top: int, left: int, both_ways: bool) -> float:
    """Begin on the square with this corner, which may overhang the map. Returns the quantum.

    With `both_ways`, a step costs the mean of going there and coming back.
    """
    rows = range(max(top, 0), min(top + TILE + 1, costs.shape[0]))
    columns = range(max(left, 0), min(left + TILE + 1, costs.shape[1]))
    least = math.inf
    for row in rows:
        for column in columns:
            for arc in range(0, 8, 2):
                least = min(least, costs[row, column, arc])
    quantum = least / QUANTA_PER_ARC if least < math.inf else 1.0
    for spot in range(_PITCH**2):
        square.stale[spot] = False
        for target in range(square.values.shape[1]):
            square.values[spot, target] = NEVER
        for arc in range(8):
            square.steps[spot, arc] = NEVER
    for row in rows:
        for column in columns:
            for arc in range(8):
                cost, r, c = (
                    np.float64(costs[row, column, arc]),
                    row + ROW_STEPS[arc],
                    column + COLUMN_STEPS[arc],
                )
                if both_ways and 0 <= r < costs.shape[0] and 0 <= c < costs.shape[1]:
                    cost = (cost + costs[r, c, arc ^ 4]) / 2
                quanta = int(min(max(cost / quantum + 0.5, 1.0), NEVER >> 3))
                square.steps[spot_of(row - top, column - left), arc] = quanta << 3 | arc
    return quantum


@inline
def set_target(square: Square, target: int, row: int, column: int) -> None:
    square.values[spot_of(row, column), target] = 0
    _disturb(square, spot_of(row, column))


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
    s0, s1, s2, s3 = (
        square.steps[here, 0],
        square.steps[here, 1],
        square.steps[here, 2],
        square.steps[here, 3],
    )
    s4, s5, s6, s7 = (
        square.steps[here, 4],
        square.steps[here, 5],
        square.steps[here, 6],
        square.steps[here, 7],
    )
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
