"""One field for all the agents that share a goal, where that is less work than a search each."""

import math
from collections import OrderedDict

import numpy as np

from navcore import limits
from navcore.arrays import Bools, Ints
from navcore.planning.layer import Layer
from navcore.planning.planners import Method
from navcore.planning.scratch import Scratch
from navcore.search.flood import new_flood
from navcore.search.solvers import Downhill, new_task
from navcore.terrain.grid import room_for_arcs

_BYTES_PER_CELL = 36
_MOST_FIELDS = 256
WORK_PER_JOB = 5_000  # that of gathering agents into a batch, which each field needs its own of
# In the unit of work: a field's expansion, and setting up one of its cells.
_WORK_PER_CELL, _WORK_TO_CLEAR = 0.7, 0.02


class GoalField:
    """A batch's `Source`, for a single lane."""

    effort = 1

    def __init__(self, layer: Layer) -> None:
        graph = layer.backward
        flood = new_flood(layer.cells, layer.field_width, len(graph.jumps.tails))
        self.downhill = Downhill(graph, flood, room_for_arcs(graph), new_task())

    def solver(self, scratch: Scratch) -> Downhill:
        return self.downhill


class GoalFields:
    """Those that one world used last, within its limit on their bytes."""

    def __init__(self, cells: int) -> None:
        self._room = min(limits.FIELD_BYTES.value // (_BYTES_PER_CELL * cells), _MOST_FIELDS)
        self._fields = OrderedDict[tuple[Layer, int], GoalField]()

    def __contains__(self, key: tuple[Layer, int]) -> bool:
        return key in self._fields

    def clear(self) -> None:
        self._fields.clear()

    def get(self, layer: Layer, goal: int) -> GoalField:
        if (layer, goal) not in self._fields:
            if len(self._fields) == self._room:
                self._fields.popitem(last=False)
            self._fields[layer, goal] = GoalField(layer)
        self._fields.move_to_end((layer, goal))
        return self._fields[layer, goal]

    def would_serve(
        self, layer: Layer, method: Method, starts: Ints, goals: Ints, fellows: Ints
    ) -> Bools:
        """Which routes to take from a field. `fellows` counts all who are bound for each goal."""
        if not self._room or method.planner == "learned":  # It has a heuristic map for each goal.
            return np.zeros(len(starts), np.bool_)
        ends = np.divmod([starts, goals], layer.shape[1])
        apart = np.hypot(*(axis[0] - axis[1] for axis in ends))
        trial = layer.info.trials.get(method.planner)
        # The trials' random pairs are about half the map's width apart.
        search = (trial.work if trial else layer.cells) * apart / (0.5 * math.sqrt(layer.cells))
        field = (
            _WORK_PER_CELL * np.minimum(4 * apart**2, layer.cells) + _WORK_TO_CLEAR * layer.cells
        )
        serves: Bools = (fellows > 1) & (fellows * search > field + WORK_PER_JOB)
        for (its_layer, goal), kept in self._fields.items():
            if its_layer is layer:
                serves |= (goals == goal) & (kept.downhill.flood.costs[starts] < math.inf)
        return serves & (np.minimum(starts, goals) >= 0)
