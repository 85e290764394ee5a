"""A model's output as a heuristic. Whatever the model returns, each estimate is finite."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Halves, Ints, Ints32
from navcore.jit import inline, kernel
from navcore.jit.vectors import OCTAVE, largest_fall, log_of_sum, prefetch
from navcore.pathfinding.search.landmarks import LandmarkHeuristic
from navcore.terrain.places import RegionFilter
from navcore.terrain.residence import touch

_TARGET, _ROW = range(2)
_DEAREST = 1e30
_LOOKAHEAD = 32
SHARPNESS = 32  # A fall that is short of the largest by one part in this counts e times less.
_SPAN = round(SHARPNESS * OCTAVE / math.log(2)) >> 16 << 16
_LOG_OF_ONE = 127 * OCTAVE
# A mix stays between half the landmarks' bound, and a quarter over it.
_LEAST_LOG, _MOST_LOG = np.float32(-_SPAN / 2), np.float32(_SPAN / 4)
_LEAST_WEIGHT, _MOST_WEIGHT = np.float32(1e-12), np.float32(1e12)


class LearnedHeuristic(NamedTuple):
    """Estimates from a row of a model's output: a cost for each cell, or landmark weights.

    The landmarks' bound is their largest fall, so a search that descends it heads for whichever
    landmark that is, however far past the goal. A weighted soft maximum of the falls follows those
    that are near the goal instead, and still has the exact detail of each.
    """

    keys: Ints  # ascending: twice a target, plus one if the search runs backward
    values: Floats32  # a row for each
    dense: bool
    backward: bool
    potentials: Halves
    residence: Ints  # of those
    quantum: float
    blend_weight: float  # the mix's share of an estimate; the rest is the bound
    aimed: Ints  # scratch: the target and its row
    logs: Halves  # scratch: one row, of that row's weights

    def aim(self, start: int, goal: int, horizon: float) -> float:
        row, end, key = 0, len(self.keys) - 1, 2 * goal + int(self.backward)
        while row < end:
            middle = (row + end) // 2
            row, end = (middle + 1, end) if self.keys[middle] < key else (row, middle)
        self.aimed[_TARGET], self.aimed[_ROW] = goal, row
        if not self.dense:
            _take_logs(self.values[row], self.logs[0])
        return math.inf

    def estimate_from(self, node: int) -> float:
        if not self.dense:
            touch(self.residence, node)
            touch(self.residence, self.aimed[_TARGET])
            largest = _largest(self, node)
            log = _log_at(self, node, _scale_for(largest))
            return float(np.float64(_mixed(self, np.float32(largest), np.int32(log))))
        guess = float(np.float64(self.values[self.aimed[_ROW], node]))
        return min(guess, _DEAREST) if guess > 0 and node != self.aimed[_TARGET] else 0.0

    def prefetch_node(self, node: int) -> None:
        for column in range(0, 0 if self.dense else self.potentials.shape[1], 32):
            prefetch(self.potentials[:, column:], node)


@inline
def _take_logs(weights: Floats32, logs: Halves) -> None:
    """Write each weight's log, less `_SPAN`, so that the largest fall's term is its weight."""
    for column in range(len(logs)):
        weight = weights[column]
        weight = min(weight, _MOST_WEIGHT) if weight > _LEAST_WEIGHT else _LEAST_WEIGHT
        logs[column] = (np.float32(weight).view(np.int32) - _SPAN) >> 16


@inline
def _ends(learned: LearnedHeuristic, node: int) -> tuple[int, int]:
    target = learned.aimed[_TARGET]
    return (target, node) if learned.backward else (node, target)


@inline
def _largest(learned: LearnedHeuristic, node: int) -> int:
    high, low = _ends(learned, node)
    return largest_fall(learned.potentials, high, learned.potentials, low)


@inline
def _scale_for(largest: int) -> int:
    return int(np.float32(_SPAN) / np.float32(max(largest, 1)))


@inline
def _log_at(learned: LearnedHeuristic, node: int, scale: int) -> int:
    high, low = _ends(learned, node)
    return log_of_sum(learned.potentials, high, learned.potentials, low, scale, learned.logs)


@inline
def _mixed(learned: LearnedHeuristic, largest: np.float32, log: np.int32) -> np.float32:
    one, steps = np.float32(1), np.float32(np.int32(log - _LOG_OF_ONE))
    over = min(max(steps, _LEAST_LOG), _MOST_LOG) * np.float32(learned.blend_weight / _SPAN)
    # Less one, for the rounding of the table.
    return max(largest - one, np.float32(0)) * np.float32(learned.quantum) * (one + over)


class FallbackHeuristic(NamedTuple):
    """A model's heuristic, but the landmarks' wherever a shortcut might serve the route.

    A model knows the map only as it was baked, unless it weighs landmarks, which are mended.
    """

    learned: LearnedHeuristic
    landmarks: LandmarkHeuristic

    def aim(self, start: int, goal: int, horizon: float) -> float:
        self.learned.aim(start, goal, horizon)
        return self.landmarks.aim(start, goal, horizon)

    def estimate_from(self, node: int) -> float:
        is_outdated = self.learned.dense and self.landmarks.bounds.shortcuts.is_mended
        if is_outdated or self.landmarks.targets.used[0] > 1:
            return self.landmarks.estimate_from(node)
        return self.learned.estimate_from(node)

    def prefetch_node(self, node: int) -> None:
        self.learned.prefetch_node(node)


@kernel
def fill_map(
    heuristic: FallbackHeuristic, goal: int, among: RegionFilter, scratch: Ints32, costs: Floats32
) -> None:
    """Write every cell's estimate, and infinity outside the regions that `among` wants.

    `among.regions` may be empty if all are wanted.
    """
    heuristic.aim(goal, goal, math.inf)
    if heuristic.learned.dense or heuristic.landmarks.targets.used[0] > 1:
        for node in range(len(costs)):
            costs[node] = heuristic.estimate_from(node)
    else:
        _fill_mixed(heuristic.learned, scratch, costs)
    for node in range(len(among.regions)):
        if not among.wanted[among.regions[node]]:
            costs[node] = math.inf


@inline
def _fill_mixed(learned: LearnedHeuristic, logs: Ints32, costs: Floats32) -> None:
    """Write every cell's soft maximum. Each step waits for the last, so three cells overlap."""
    last = len(costs) - 1
    costs[0], following = _largest(learned, 0), _largest(learned, min(1, last))
    scale = _scale_for(_largest(learned, 0))
    for node in range(len(costs)):
        learned.prefetch_node(node + _LOOKAHEAD)
        costs[min(node + 1, last)], next_scale = following, _scale_for(following)
        following = _largest(learned, min(node + 2, last))
        logs[node], scale = _log_at(learned, node, scale), next_scale
    for node in range(len(costs)):
        costs[node] = _mixed(learned, costs[node], logs[node])
