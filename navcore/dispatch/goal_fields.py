"""One field for all the agents that share a goal, where that is less work than a search each."""

import math
from collections import OrderedDict

import numpy as np

from navcore import limits
from navcore.arrays import Bools, Floats, Ints
from navcore.dispatch.work import field_work, search_work
from navcore.planning.layer import Layer
from navcore.planning.planners import Method
from navcore.planning.scratch import Scratch
from navcore.search.solvers import Downhill, new_task
from navcore.terrain.grid import flood_for, room_for_arcs

_BYTES_PER_CELL = 36
_MOST_FIELDS = 256


class GoalField:
    """A batch's `Source`, for a single lane."""

    effort = 1

    def __init__(self, layer: Layer) -> None:
        graph = layer.backward
        flood = flood_for(graph, layer.field_width)
        self.downhill = Downhill(graph, flood, room_for_arcs(graph), new_task())

    def solver(self, scratch: Scratch) -> Downhill:
        return self.downhill


class GoalFields:
    """Those that one world used last, within its limit on their bytes."""

    def __init__(self, cells: int) -> None:
        self._room = min(limits.FIELD_BYTES.value // (_BYTES_PER_CELL * cells), _MOST_FIELDS)
        self._fields = OrderedDict[tuple[Layer, int], GoalField]()
        self._allowance = math.inf

    def __contains__(self, key: tuple[Layer, int]) -> bool:
        return key in self._fields

    def clear(self) -> None:
        """After an edit. Another may come as soon, so only small fields are begun for a while."""
        self._fields.clear()
        self._allowance = 0.0

    def allow(self, work: int) -> None:
        self._allowance += work / 2

    def get(self, layer: Layer, goal: int) -> GoalField:
        if (layer, goal) not in self._fields:
            if len(self._fields) == self._room:
                self._fields.popitem(last=False)
            self._fields[layer, goal] = GoalField(layer)
        self._fields.move_to_end((layer, goal))
        return self._fields[layer, goal]

    def would_serve(
        self, layer: Layer, method: Method, starts: Ints, goals: Ints, apart: Floats, fellows: Ints
    ) -> Bools:
        """Which routes to take from a field. `fellows` counts all who are bound for each goal."""
        if not self._room:
            return np.zeros(len(starts), np.bool_)
        field, searches = field_work(layer, apart), fellows * search_work(layer, method, apart)
        serves: Bools = (fellows > 1) & (field < searches) & (field < self._allowance)
        kept = [goal for its_layer, goal in self._fields if its_layer is layer]
        for goal in np.intersect1d(goals, kept).tolist() if kept else ():
            rows = np.flatnonzero(goals == goal)
            serves[rows] |= self._fields[layer, goal].downhill.flood.costs[starts[rows]] < math.inf
        return serves & (np.minimum(starts, goals) >= 0)
