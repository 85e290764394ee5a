"""The heuristics for a `MeshGraph`, whose nodes are cells, waypoints and a query's two ends."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Halves, Ints32, Points
from navcore.jit import by_reference, inline, wide
from navcore.jit.vectors import largest_fall, prefetch
from navcore.pathfinding.mesh.graph import GOAL, START
from navcore.pathfinding.search.landmarks import LandmarkHeuristic
from navcore.pathfinding.search.protocols import Heuristic
from navcore.plane import norm
from navcore.records import Records
from navcore.terrain.surface import Surface, centre_of


@by_reference
class MeshLandmarks(NamedTuple):
    """The ALT heuristic on terrain. Its three parts differ only in their tables of potentials."""

    on_cells: LandmarkHeuristic
    on_waypoints: LandmarkHeuristic
    at_ends: LandmarkHeuristic  # whose table is scratch, which `MeshSolver` fills

    def aim(self, start: int, goal: int, horizon: float) -> float:
        return self.at_ends.aim(wide(START), wide(GOAL), horizon)

    def estimate_from(self, node: int) -> float:
        cells = len(self.on_cells.bounds.cells.lows)
        if node < cells:
            return self.on_cells.estimate_from(node)
        end = node - cells - len(self.on_waypoints.bounds.cells.lows)
        if end < 0:
            return self.on_waypoints.estimate_from(node - cells)
        return self.at_ends.estimate_from(end) if end == START else 0.0

    def prefetch_node(self, node: int) -> None:
        if node < len(self.on_cells.bounds.cells.lows):
            self.on_cells.prefetch_node(node)


class LevelLandmarks(NamedTuple):
    """The ALT heuristic on a level, whose potentials are found anew after an edit."""

    table: Halves
    ends: Halves  # scratch, which `MeshSolver` fills
    quantum: float

    def aim(self, start: int, goal: int, horizon: float) -> float:
        return math.inf

    def estimate_from(self, node: int) -> float:
        if node >= len(self.table):
            return 0.0
        return max(largest_fall(self.table, node, self.ends, GOAL) - 1, 0) * self.quantum

    def prefetch_node(self, node: int) -> None:
        prefetch(self.table, node)


class MeshLine(NamedTuple):
    """The straight-line distance to the goal, times the least cost of a metre."""

    surface: Surface
    waypoints: Records
    ends: Records
    per_metre: float
    goal: Points  # scratch: one value

    def aim(self, start: int, goal: int, horizon: float) -> float:
        self.goal[0] = _point_of(self, goal)
        return math.inf

    def estimate_from(self, node: int) -> float:
        return norm(_point_of(self, node) - self.goal[0]) * self.per_metre

    def prefetch_node(self, node: int) -> None:
        pass


@inline
def _point_of(line: MeshLine, node: int) -> complex:
    number = node - line.surface.heights.size
    if number < 0:
        return centre_of(line.surface, node)
    if number < len(line.waypoints):
        return complex(line.waypoints[number].point)
    return complex(line.ends[number - len(line.waypoints)].point)


class ByProxy(NamedTuple):
    """A model's heuristic, which knows the map only as baked, and each node by one near it."""

    baked: Heuristic
    cells: int
    proxies: Ints32  # by waypoint
    ends: Records

    def aim(self, start: int, goal: int, horizon: float) -> float:
        return self.baked.aim(_proxy_of(self, start), _proxy_of(self, goal), horizon)

    def estimate_from(self, node: int) -> float:
        return self.baked.estimate_from(_proxy_of(self, node))

    def prefetch_node(self, node: int) -> None:
        pass


@inline
def _proxy_of(heuristic: ByProxy, node: int) -> int:
    end = node - heuristic.cells - len(heuristic.proxies)
    node = wide(heuristic.ends[end].polygon) if end >= 0 else node
    if node < heuristic.cells:
        return node
    return wide(heuristic.proxies[np.uint64(node - heuristic.cells)])
