"""The `Heuristic`s, from knowing nothing to a trained model."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints, Ints32
from navcore.jit import kernel


class Blind(NamedTuple):
    """Turns A* into Dijkstra's algorithm."""

    zero: float = 0.0

    def aimed_at(self, goal: int) -> "Blind":
        return self

    def estimate_from(self, node: int) -> float:
        return self.zero


class StraightLine(NamedTuple):
    """The distance on a grid, at the least cost per metre."""

    heights: Floats32
    per_cell: float  # the least cost of crossing a cell
    per_rise: float  # 1 if cost is 3D length; 0 if it is time, which a descent can save
    row: int = 0
    column: int = 0

    def aimed_at(self, goal: int) -> "StraightLine":
        row, column = divmod(goal, self.heights.shape[1])
        return StraightLine(self.heights, self.per_cell, self.per_rise, row, column)

    def estimate_from(self, node: int) -> float:
        row, column = divmod(node, self.heights.shape[1])
        cells_squared = (row - self.row) ** 2 + (column - self.column) ** 2
        rise = np.float64(self.heights[row, column]) - self.heights[self.row, self.column]
        return math.sqrt(cells_squared * self.per_cell**2 + (rise * self.per_rise) ** 2)


class Landmarks(NamedTuple):
    """A bound from the triangle inequality.

    Each column of the table is a potential: the cost to a landmark, or minus the cost from one,
    in whole `quantum`s. No path costs less than the fall in any potential along it. Whole numbers
    let the maximum be vectorised without loosening floating-point rules.
    """

    table: Ints32  # (nodes, potentials)
    quantum: float
    goal: int = 0

    def aimed_at(self, goal: int) -> "Landmarks":
        return Landmarks(self.table, self.quantum, goal)

    def estimate_from(self, node: int) -> float:
        fall = np.int32(1)
        for column in range(self.table.shape[1]):
            fall = max(fall, np.int32(self.table[node, column] - self.table[self.goal, column]))
        return float(fall - 1) * self.quantum  # Less one, for the rounding of the table.


class Learned(NamedTuple):
    """A model's heuristic maps, held between the landmarks' bound and `ceiling` times it."""

    maps: Floats32  # (goals, nodes)
    goals: Ints  # ascending
    bound: Landmarks
    ceiling: float
    weight: float
    row: int = 0

    def aimed_at(self, goal: int) -> "Learned":
        row, end = 0, len(self.goals) - 1
        while row < end:
            middle = (row + end) // 2
            row, end = (middle + 1, end) if self.goals[middle] < goal else (row, middle)
        bound = self.bound.aimed_at(goal)
        return Learned(self.maps, self.goals, bound, self.ceiling, self.weight, row)

    def estimate_from(self, node: int) -> float:
        least = self.bound.estimate_from(node)
        guess = float(np.float64(self.maps[self.row, node]))
        return self.weight * (min(guess, self.ceiling * least) if guess > least else least)


@kernel
def settle_map(learned: Learned, regions: Ints32, row: int) -> None:
    """Overwrite one raw map with the estimates that a search draws from it, before weighting."""
    goal = learned.goals[row]
    bound = learned.bound.aimed_at(goal)
    aimed = Learned(learned.maps, learned.goals, bound, learned.ceiling, 1.0, row)
    for node in range(len(regions)):
        joined = regions[node] == regions[goal]
        learned.maps[row, node] = aimed.estimate_from(node) if joined else math.inf
