"""Estimates of how much work planning will be, in node expansions of `exact`."""

import math

import numpy as np

from navcore.arrays import Floats, Points
from navcore.pathfinding.batch import WORK_PER_PATH_NODE, WORK_PER_QUERY
from navcore.pathfinding.fields.lanes import BLOCK
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.solver_factories import Method

WORK_PER_JOB = 5_000  # to gather agents into a batch
WORK_PER_VISIT, WORK_PER_TRACED_NODE = 27, 1  # for a batch of fields: a block, and a path's node
_WORK_PER_CELL, _WORK_TO_CLEAR = 0.7, 0.02  # to expand a flow field's cell, and to set one up
_LEVEL_SPACING = 2.0  # m between waypoints
_WORK_TO_REBUILD, _WORK_PER_OBSTACLE = 50_000, 500  # a graph that has obstacles
_MOST_ALLOWANCE = 4_000_000
_SHARE_OF_BUDGET = 1 / 8  # by which each step raises an allowance


def _node_spacing(graph: ProfileGraph) -> float:
    return _LEVEL_SPACING if graph.shared.is_level else graph.shared.ground.cell_size


def cells_apart(graph: ProfileGraph, starts: Points, goals: Points) -> Floats:
    return np.asarray(np.abs(goals - starts) / _node_spacing(graph))


def search_work(graph: ProfileGraph, method: Method, apart: Floats) -> Floats:
    """The work of searches whose ends are so many cells `apart`, going by the bake's trials."""
    trial = graph.info.trials.get(method.planner)
    # The trials' random pairs are about half the map's width apart.
    return (trial.work if trial else graph.node_count) / (0.5 * math.sqrt(graph.node_count)) * apart


def route_work(graph: ProfileGraph, method: Method, apart: Floats) -> Floats:
    """The work of such searches, with that of setting them up and smoothing their paths."""
    return search_work(graph, method, apart) + WORK_PER_PATH_NODE * apart + WORK_PER_QUERY


def field_work(graph: ProfileGraph, apart: Floats) -> Floats:
    """The work of a flow field that spreads so many cells, with the job that it needs."""
    reached = np.minimum(4 * apart**2, graph.node_count)
    return np.asarray(_WORK_PER_CELL * reached + _WORK_TO_CLEAR * graph.node_count + WORK_PER_JOB)


def group_work(graph: ProfileGraph, across: float) -> int:
    """The work of sixteen fields in lanes, whose goals are within so many cells of each other."""
    visits = 2.5 + 22 * min(across / math.sqrt(graph.node_count), 1)
    return int(WORK_PER_VISIT * visits * graph.node_count / BLOCK**2)


class Allowance:
    """Work that is saved up from each step's budget, for what cannot be cut into slices."""

    def __init__(self) -> None:
        self._left = float(_MOST_ALLOWANCE)

    def __bool__(self) -> bool:
        return self._left > 0

    def earn(self, budget: int) -> None:
        self._left = min(self._left + _SHARE_OF_BUDGET * budget, _MOST_ALLOWANCE)

    def spend(self, work: float) -> None:
        self._left -= work

    def spend_on_graph(self, obstacles: int) -> None:
        self.spend(_WORK_TO_REBUILD + _WORK_PER_OBSTACLE * obstacles)
