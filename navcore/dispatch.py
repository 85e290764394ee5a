"""Finds routes for the agents that wait for one, within a budget of work for each step."""

import numpy as np

from navcore.arrays import Ints
from navcore.crowd.agents import AgentState
from navcore.crowd.crowd import Crowd
from navcore.plane import as_rows
from navcore.planning.batch import Batch, Finished, batch_length
from navcore.planning.layer import Layer
from navcore.terrain.surface import snap

# Fixed, since results would otherwise depend on the number of threads.
LANES = 4


class Dispatcher:
    """Serves agents a batch at a time, beginning with those who have waited longest.

    A batch is all who wait with one profile, so `learned` infers all their goals at once.
    """

    def __init__(
        self, crowd: Crowd, layers: list[Layer], planner: str, budget: int, threads: int
    ) -> None:
        self.searches = 0
        self._crowd, self._layers, self._planner = crowd, layers, planner
        self._lane_budget, self._threads = -(-budget // LANES), threads
        self._batch: Batch | None = None
        self._batch_ids = np.zeros(0, np.int64)

    def forget(self, ids: Ints) -> None:
        """Drop the searches under way for agents that have a new goal or are gone."""
        if self._batch is not None:
            self._batch.queries.cancelled[np.isin(self._batch_ids, ids)] = True

    def plan(self) -> None:
        agents, budget = self._crowd.agents, self._lane_budget
        agents.waits[:] = (agents.waits + 1) * (agents.states == AgentState.PLANNING)
        while budget > 0 and (batch := self._batch or self._next_batch()):
            ended, spent = batch.advance(budget)
            for finished in ended:
                self._deliver(batch, finished)
            self._batch, budget = None if batch.done else batch, budget - spent

    def _next_batch(self) -> Batch | None:
        agents = self._crowd.agents
        rows = np.flatnonzero(agents.states == AgentState.PLANNING)
        if not len(rows):
            return None
        rows = rows[np.argsort(-agents.waits[rows], kind="stable")]
        rows = rows[agents.profiles[rows] == agents.profiles[rows[0]]]
        layer = self._layers[agents.profiles[rows[0]]]
        planner = layer.resolve(self._planner)
        starts = snap(layer.surface, as_rows(agents.positions[rows], 0.0), None, "agent")
        goals = snap(layer.surface, as_rows(agents.goals[rows], 0.0), None, "goal")
        taken = np.arange(batch_length(layer, planner, goals.nodes))
        self._batch_ids = agents.ids[rows[taken]]
        ends = starts.take(taken), goals.take(taken)
        return Batch(layer, planner, *ends, smooth=True, lanes=LANES, threads=self._threads)

    def _deliver(self, batch: Batch, finished: Finished) -> None:
        wanted = ~batch.queries.cancelled[finished.queries]
        rows = np.searchsorted(self._crowd.agents.ids, self._batch_ids[finished.queries[wanted]])
        firsts, stops = finished.lines.bounds[:-1][wanted], finished.lines.bounds[1:][wanted]
        found = stops > firsts
        self._crowd.halt(rows[~found], AgentState.BLOCKED)
        self._crowd.set_routes(rows[found], finished.lines.corners, firsts[found], stops[found])
        self._crowd.agents.waits[rows] = 0
        self.searches += len(rows)
