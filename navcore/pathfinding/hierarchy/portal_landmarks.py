"""The heuristic of `fast`: landmarks for the portals alone, which can afford more of them."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Halves, Ints32
from navcore.jit import helper, inline, wide
from navcore.jit.vectors import largest_fall, prefetch
from navcore.pathfinding.hierarchy.highways import NO_HIGHWAYS
from navcore.pathfinding.hierarchy.portal_graph import PortalNodes, cell_of, tile_of
from navcore.pathfinding.hierarchy.portals import NO_PORTAL, PER_SIDE
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import portal_in
from navcore.pathfinding.search.landmarks import NO_RIMS, LandmarkHeuristic
from navcore.terrain.residence import touch

PORTAL_POTENTIALS = 64


class PortalLandmarks(NamedTuple):
    """Potentials over the arcs between the portals: as baked, or mended and with the landings."""

    cells: Ints32  # by row
    table: Halves  # (rows, PORTAL_POTENTIALS)
    losses: Floats32  # The table overestimates by these, even once an edit has mended the borders.
    quantum: float = 1.0
    # The junctions' rows again, side by side, so that long routes read few pages of a large file.
    junction_numbers: Ints32 = NO_HIGHWAYS.numbers
    junction_table: Halves = NO_RIMS


class PortalHeuristic(NamedTuple):
    """The heuristic for the nodes of a `PortalGraph`.

    Near the goal, and wherever a shortcut matters, it leaves the estimate to the cells' landmarks.
    """

    nodes: PortalNodes
    landmarks: LandmarkHeuristic
    portal_landmarks: PortalLandmarks
    goal: Halves  # scratch: one row

    def aim(self, start: int, goal: int, horizon: float) -> float:
        _aim_at_tile(self, goal)
        return self.landmarks.aim(start, goal, horizon)

    def estimate_from(self, node: int) -> float:
        cell, baked = cell_of(self.nodes, node), self.portal_landmarks.cells
        if node >= len(baked) or self.landmarks.targets.used[0] > 1:
            return self.landmarks.estimate_from(cell)
        if baked[np.uint64(node)] == cell:
            return _estimate(self, node)
        is_portal = node < len(self.nodes.portals)
        return (
            _estimate_moved(self, node, cell) if is_portal else self.landmarks.estimate_from(cell)
        )

    def prefetch_node(self, node: int) -> None:
        prefetch(self.portal_landmarks.table[:, : PORTAL_POTENTIALS // 2], node)
        prefetch(self.portal_landmarks.table[:, PORTAL_POTENTIALS // 2 :], node)


@inline
def _estimate(heuristic: PortalHeuristic, portal: int) -> float:
    landmarks = heuristic.portal_landmarks
    numbers = landmarks.junction_numbers
    number = wide(numbers[np.uint64(portal)]) if len(numbers) else -1
    if number >= 0:
        return largest_fall(landmarks.junction_table, number, heuristic.goal, 0) * landmarks.quantum
    return largest_fall(landmarks.table, portal, heuristic.goal, 0) * landmarks.quantum


@helper
def _estimate_moved(heuristic: PortalHeuristic, portal: int, cell: int) -> float:
    """Estimate from a portal that an edit has moved, by way of its border's first as baked."""
    first = portal // PER_SIDE * PER_SIDE
    baked = wide(heuristic.portal_landmarks.cells[first])
    plain = heuristic.landmarks.estimate_from(cell)
    if baked == NO_PORTAL:
        return plain
    return plain + max(_estimate(heuristic, first) - heuristic.landmarks.estimate_from(baked), 0.0)


@helper
def _aim_at_tile(heuristic: PortalHeuristic, goal: int) -> None:
    """Take each potential's highest at the portals of the goal's tile, by which routes end."""
    cells = heuristic.landmarks.bounds.cells
    table = heuristic.portal_landmarks.table
    tile = tile_of(heuristic.nodes, goal)
    is_first = True
    touch(heuristic.landmarks.bounds.residence, goal)
    for column in range(table.shape[1]):
        heuristic.goal[0, column] = 2**16 - 1
    for slot in range(TARGETS):
        portal = portal_in(heuristic.nodes.across, tile, slot)
        cell = wide(heuristic.portal_landmarks.cells[portal])
        if cell == NO_PORTAL or 0 <= cells.regions[cell] != cells.regions[goal]:
            continue
        rest = largest_fall(cells.lows, cell, cells.highs, goal)
        for column in range(table.shape[1]):
            highest = 0 if is_first else wide(heuristic.goal[0, column])
            heuristic.goal[0, column] = max(highest, wide(table[portal, column]) - rest)
        is_first = False
