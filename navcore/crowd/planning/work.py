"""Estimates of how much work planning will be, in node expansions of `exact`."""

import math

import numpy as np

from navcore.arrays import Floats, Points
from navcore.pathfinding.batch import WORK_PER_PATH_NODE, WORK_PER_QUERY
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.solver_factories import Method

WORK_PER_JOB = 5_000  # to gather agents into a batch
_WORK_PER_CELL, _WORK_TO_CLEAR = 0.7, 0.02  # to expand a flow field's cell, and to set one up
_LEVEL_SPACING = 2.0  # m between waypoints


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
