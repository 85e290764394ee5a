"""One flow field for all the agents that share a goal, where that is less work than searches."""

import math
from collections import OrderedDict

import numpy as np

from navcore import limits
from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.planning.work import field_work
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.scratch import Scratch
from navcore.pathfinding.search.solvers import FlowField, new_solver_state

_BYTES_PER_CELL = 36
_MOST_FIELDS = 256


class GoalField:
    """One goal's flow field, as the `SolverSource` of a batch with a single lane."""

    effort = 1

    def __init__(self, graph: ProfileGraph) -> None:
        self.flow_field = FlowField(*graph.flow_field_parts(), new_solver_state())

    def solver(self, scratch: Scratch) -> FlowField:
        return self.flow_field


class GoalFields:
    """The flow fields that a world used last, within its limit on their bytes."""

    def __init__(self, cells: int) -> None:
        """A level has no `cells`, and so gets no fields: its searches are quicker."""
        self._room = cells and min(
            limits.FIELD_BYTES.value // (_BYTES_PER_CELL * cells), _MOST_FIELDS
        )
        self._fields = OrderedDict[tuple[ProfileGraph, int], GoalField]()
        self.allowance = math.inf  # the most work of any field that may be begun

    def __contains__(self, key: tuple[ProfileGraph, int]) -> bool:
        return key in self._fields

    def clear(self) -> None:
        """Drop all fields after an edit. More may follow, so at first only small ones begin."""
        self._fields.clear()
        self.allowance = 0.0

    def keep_only(self, graphs: list[ProfileGraph]) -> None:
        self._fields = OrderedDict(item for item in self._fields.items() if item[0][0] in graphs)

    def allow(self, work: int) -> None:
        """Raise the size of field that may be begun, as a step's `work` passes without an edit."""
        self.allowance += work / 2

    def get(self, graph: ProfileGraph, goal: int) -> GoalField:
        if (graph, goal) not in self._fields:
            if len(self._fields) == self._room:
                self._fields.popitem(last=False)
            self._fields[graph, goal] = GoalField(graph)
        self._fields.move_to_end((graph, goal))
        return self._fields[graph, goal]

    def goals_on(self, graph: ProfileGraph) -> list[int]:
        return [goal for its_graph, goal in self._fields if its_graph is graph]

    def would_serve(
        self, graph: ProfileGraph, starts: Ints, goals: Ints, apart: Floats, searches: Floats
    ) -> Bools:
        """Which routes to take from a field. `searches` is the work that each field would spare."""
        if not self._room:
            return np.zeros(len(starts), np.bool_)
        field = field_work(graph, apart)
        serves: Bools = (field < searches) & (field < self.allowance)
        kept = self.goals_on(graph)
        for goal in np.intersect1d(goals, kept).tolist() if kept else ():
            rows = np.flatnonzero(goals == goal)
            serves[rows] |= self._fields[graph, goal].flow_field.queue.labels[starts[rows]] > 0
        return serves & (np.minimum(starts, goals) >= 0)
