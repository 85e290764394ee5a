"""The heuristics that need no table: zero, and straight-line distance.

navcore.jit compiles their methods.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints
from navcore.pathfinding.search.protocols import Heuristic


class ZeroHeuristic(NamedTuple):
    """Turns A* into Dijkstra's algorithm."""

    zero: float = 0.0

    def aim(self, start: int, goal: int, horizon: float) -> float:
        return math.inf

    def estimate_from(self, node: int) -> float:
        return self.zero

    def prefetch_node(self, node: int) -> None:
        pass


class StraightLine(NamedTuple):
    """The straight-line distance to the goal, times the map's least cost per metre."""

    heights: Floats32
    per_cell: float  # the least cost of crossing a cell
    per_rise: float  # the least cost of a metre of height; 0 for time, which a descent can save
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

    def prefetch_node(self, node: int) -> None:
        pass


class BalancedHeuristic(NamedTuple):
    """The heuristic for one side of a bidirectional search, from two symmetric heuristics.

    With a `share` of a half, the two sides' estimates cancel at every cell, which lets the search
    stop early and yet be optimal. With a share of 0, each side is a plain A*.
    """

    ahead: Heuristic
    behind: Heuristic
    share: float

    def aim(self, start: int, goal: int, horizon: float) -> float:
        return min(self.ahead.aim(start, goal, horizon), self.behind.aim(goal, start, horizon))

    def estimate_from(self, node: int) -> float:
        behind = self.share * self.behind.estimate_from(node) if self.share else 0.0
        return (1 - self.share) * self.ahead.estimate_from(node) - behind

    def prefetch_node(self, node: int) -> None:
        pass
