"""A heuristic's targets side by side, so that vector instructions price sixteen of them at once.

Each sixteen have a row for each potential, and then these three. Costs are in whole quanta.
"""

import math

import numpy as np

from navcore.arrays import Floats32, Halves
from navcore.jit import helper, inline
from navcore.jit.lanes import LANES, least, load, store, where

_ONWARD, _LOWEST_REGION, _HIGHEST_REGION, _MORE_ROWS = range(4)
_MOST_ONWARD = 2**23  # Single precision holds every whole number to twice that.


def new_target_lanes(targets: int, potentials: int) -> Floats32:
    return np.empty((targets // LANES * (potentials + _MORE_ROWS), LANES), np.float32)


@helper
def put_target(
    lanes: Floats32, target: int, highs: Halves, onward: float, regions: tuple[float, float]
) -> None:
    """Add the next target: a row of `highs`, which serves the cells in a range of regions."""
    count, lane = highs.shape[1], target % LANES
    first, whole = target // LANES * (count + _MORE_ROWS), math.floor(min(onward, _MOST_ONWARD))
    for row in range(first, first if lane else first + count + _MORE_ROWS):
        store(lanes, row, math.inf)
    for column in range(count):  # One more, for the rounding of the table.
        lanes[first + column, lane] = np.float64(highs[target, column]) + 1 - whole
    lanes[first + count + _ONWARD, lane] = whole
    lanes[first + count + _LOWEST_REGION, lane] = regions[0]
    lanes[first + count + _HIGHEST_REGION, lane] = regions[1]


@inline
def least_by_targets(
    lanes: Floats32, targets: int, lows: Halves, node: int, regions: tuple[float, float]
) -> float:
    """The least, over the targets, of a node's fall to one and the cost onward from there."""
    count, low, high = lows.shape[1], np.float32(regions[0]), np.float32(regions[1])
    best = load(lanes, count + _ONWARD) + math.inf
    for block in range(-(-targets // LANES)):
        first = block * (count + _MORE_ROWS)
        even = odd = load(lanes, first + count + _ONWARD)
        for column in range(0, count, 2):  # Two at a time, so that neither waits for the other.
            one = np.float32(lows[np.uint64(node), np.uint64(column)]) - load(lanes, first + column)
            two = np.float32(lows[np.uint64(node), np.uint64(column + 1)]) - load(
                lanes, first + column + 1
            )
            even, odd = where(one > even, one, even), where(two > odd, two, odd)
        cost = where(even > odd, even, odd)
        lowest, highest = (
            load(lanes, first + count + _LOWEST_REGION),
            load(lanes, first + count + _HIGHEST_REGION),
        )
        best = where((lowest <= high) & (highest >= low) & (cost < best), cost, best)
    return least(best)
