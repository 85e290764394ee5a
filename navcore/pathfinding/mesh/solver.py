"""Lets any solver search between two exact points in polygons, and not between their centres."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Halves, Ints, Ints32
from navcore.graph import NO_NODE
from navcore.ground.polygons import Ground, cell_count, polygon_at
from navcore.jit import inline, wide
from navcore.mobility import CostParameters
from navcore.pathfinding.mesh.graph import GOAL, START, End, MeshGraph, node_of_end, waypoint_at
from navcore.pathfinding.mesh.waypoints import price
from navcore.pathfinding.search.landmarks import MOST_QUANTA, CellSets
from navcore.pathfinding.search.protocols import SearchStatus
from navcore.pathfinding.search.solvers import Solver
from navcore.terrain.residence import touch


class EndPotentials(NamedTuple):
    """What the potentials of a query's ends are made from, and the two rows that they go to."""

    cells: CellSets
    residence: Ints  # of those
    waypoints: CellSets
    quantum: float
    ends: Halves
    regions: Ints32


class MeshSolver(NamedTuple):
    """A `Solver`. The points of `graph.ends` are set before each search."""

    inner: Solver
    graph: MeshGraph
    ground: Ground
    cost_params: CostParameters
    potentials: EndPotentials
    radius: float

    def begin(self, start: int, goal: int) -> None:
        first, last = self.graph.ends[START], self.graph.ends[GOAL]
        first.direct = last.direct = math.inf
        first.radius = last.radius = self.radius
        if start == goal >= cell_count(self.ground):
            direct = price(self.ground, self.cost_params, start, first.point, last.point, False)
            first.direct = last.direct = direct
        self.inner.begin(_admit(self, wide(START), start), _admit(self, wide(GOAL), goal))

    def advance(self, budget: int) -> tuple[SearchStatus, int]:
        return self.inner.advance(budget)

    def path_cost(self) -> float:
        return self.inner.path_cost()

    def write_path(self, path: Ints32) -> int:
        kept, first_end = 0, node_of_end(self.graph, START)
        for place in range(self.inner.write_path(path)):
            node = path[place]
            path[kept] = node if node < first_end else self.graph.ends[node - first_end].polygon
            kept += not kept or path[kept] != path[kept - 1]
        return kept


@inline
def _admit(solver: MeshSolver, which: int, node: int) -> int:
    """Join an end to the graph, and give it potentials. Returns its node."""
    graph, (cells, residence, waypoints, _, rows, regions) = solver.graph, solver.potentials
    end: End = graph.ends[which]
    if node < cell_count(solver.ground):
        touch(residence, node)
        end.polygon, regions[which] = NO_NODE, cells.regions[node]
        for column in range(rows.shape[1]):
            rows[which, column] = cells.lows[node, column]
        return node
    end.polygon, regions[which] = node, waypoints.regions[node - cell_count(solver.ground)]
    for column in range(rows.shape[1]):
        rows[which, column] = MOST_QUANTA if which == START else 0
    centre = waypoint_at(graph, node)
    for slot in range(centre.stop_arc - centre.first_arc + 1):
        member = wide(graph.heads[centre.first_arc + slot - 1]) if slot else node
        _join(solver, which, node, slot, member)
    return node_of_end(graph, which)


@inline
def _join(solver: MeshSolver, which: int, node: int, slot: int, member: int) -> None:
    """Price the line between an end and a node of its polygon, and allow for it in the potentials.

    The step to the centre is never too steep, so an end reaches all that its polygon does.
    """
    graph, ground = solver.graph, solver.ground
    _, _, waypoints, quantum, rows, _ = solver.potentials
    polygon, here, there = (
        polygon_at(ground, node),
        graph.ends[which].point,
        waypoint_at(graph, member).point,
    )
    here, there = (here, there) if which == START else (there, here)
    cost = price(ground, solver.cost_params, node, here, there, slot == 0)
    is_needless = slot == 0 and polygon.cell == NO_NODE and polygon.gradient == 0
    graph.end_costs[which, slot] = math.inf if is_needless else cost
    quanta = np.int32(min(cost / quantum, MOST_QUANTA))
    row, theirs = rows[which], waypoints.lows[member - cell_count(ground)]
    if which == START:
        for column in range(len(row)):
            row[column] = min(np.int32(row[column]), np.int32(wide(theirs[column]) + quanta))
    else:
        for column in range(len(row)):
            offer = min(np.int32(wide(theirs[column]) + 1 - quanta), np.int32(MOST_QUANTA))
            row[column] = max(np.int32(row[column]), offer)
