"""Guesses at how much work planning will be, in expansions of `exact`."""

import math

import numpy as np

from navcore.arrays import Floats, Points
from navcore.planning.batch import WORK_PER_PATH_NODE, WORK_PER_QUERY
from navcore.planning.layer import Layer
from navcore.planning.planners import Method

WORK_PER_JOB = 5_000  # of gathering agents into a batch
_WORK_PER_CELL, _WORK_TO_CLEAR = 0.7, 0.02  # of a field: to expand a cell, and to set it up


def cells_apart(layer: Layer, starts: Points, goals: Points) -> Floats:
    return np.asarray(np.abs(goals - starts) / layer.surface.cell_size)


def search_work(layer: Layer, method: Method, apart: Floats) -> Floats:
    trial = layer.info.trials.get(method.planner)
    # The trials' random pairs are about half the map's width apart.
    return (trial.work if trial else layer.cells) / (0.5 * math.sqrt(layer.cells)) * apart


def route_work(layer: Layer, method: Method, apart: Floats) -> Floats:
    return search_work(layer, method, apart) + WORK_PER_PATH_NODE * apart + WORK_PER_QUERY


def field_work(layer: Layer, apart: Floats) -> Floats:
    """For a field that spreads that far, with the job of its own that it needs."""
    reached = np.minimum(4 * apart**2, layer.cells)
    return np.asarray(_WORK_PER_CELL * reached + _WORK_TO_CLEAR * layer.cells + WORK_PER_JOB)
