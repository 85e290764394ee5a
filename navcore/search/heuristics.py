"""The `Heuristic`s other than landmarks: none, plain geometry, and a trained model."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints
from navcore.jit import kernel
from navcore.search.landmarks import Landmarks
from navcore.search.protocols import Heuristic


class Blind(NamedTuple):
    """Turns A* into Dijkstra's algorithm."""

    zero: float = 0.0

    def aim(self, start: int, goal: int, horizon: float) -> float:
        return math.inf

    def estimate_from(self, node: int) -> float:
        return self.zero

    def expect(self, node: int) -> None:
        pass


class StraightLine(NamedTuple):
    """The distance on a grid, at the least cost per metre."""

    heights: Floats32
    per_cell: float  # the least cost of crossing a cell
    per_rise: float  # the same for a metre of height; 0 for time, which a descent can save
    goal: Ints  # scratch: its row and column

    def aim(self, start: int, goal: int, horizon: float) -> float:
        self.goal[0], self.goal[1] = divmod(goal, self.heights.shape[1])
        return math.inf

    def estimate_from(self, node: int) -> float:
        row, column = divmod(node, self.heights.shape[1])
        cells_squared = (row - self.goal[0]) ** 2 + (column - self.goal[1]) ** 2
        squared = cells_squared * self.per_cell**2
        if self.per_rise:
            rise = np.float64(self.heights[row, column]) - self.heights[self.goal[0], self.goal[1]]
            squared += (rise * self.per_rise) ** 2
        return math.sqrt(squared)

    def expect(self, node: int) -> None:
        pass


class Balanced(NamedTuple):
    """For one half of a two-way search, from two heuristics that are the same in both directions.

    With a `share` of a half, the two halves' estimates cancel at every cell, which is what lets
    them stop early and yet be optimal. With none, each half is a plain A*.
    """

    ahead: Heuristic
    behind: Heuristic
    share: float

    def aim(self, start: int, goal: int, horizon: float) -> float:
        return min(self.ahead.aim(start, goal, horizon), self.behind.aim(goal, start, horizon))

    def estimate_from(self, node: int) -> float:
        behind = self.share * self.behind.estimate_from(node) if self.share else 0.0
        return (1 - self.share) * self.ahead.estimate_from(node) - behind

    def expect(self, node: int) -> None:
        pass


class Learned(NamedTuple):
    """A model's heuristic maps, held between the landmarks' bound and `ceiling` times it."""

    maps: Floats32  # (goals, cells)
    goals: Ints  # ascending
    bound: Landmarks
    ceiling: float
    row: Ints  # scratch: one value, the map in use

    def aim(self, start: int, goal: int, horizon: float) -> float:
        row, end = 0, len(self.goals) - 1
        while row < end:
            middle = (row + end) // 2
            row, end = (middle + 1, end) if self.goals[middle] < goal else (row, middle)
        self.row[0] = row
        return self.bound.aim(start, goal, horizon)

    def estimate_from(self, node: int) -> float:
        least = self.bound.estimate_from(node)
        guess = float(np.float64(self.maps[self.row[0], node]))
        return min(guess, self.ceiling * least) if guess > least else least

    def expect(self, node: int) -> None:
        self.bound.expect(node)


@kernel
def settle_map(learned: Learned, row: int) -> None:
    """Overwrite one raw map with the estimates that a search draws from it, before weighting."""
    goal = learned.goals[row]
    learned.bound.aim(goal, goal, math.inf)
    learned.row[0] = row
    for node in range(learned.maps.shape[1]):
        learned.maps[row, node] = learned.estimate_from(node)
