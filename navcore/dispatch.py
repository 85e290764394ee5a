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
    """Serves agents in the order in which they asked, a batch at a time.

    A batch is all who wait with one profile, so `learned` infers all their goals at once.
    """

    def __init__(
        self, crowd: Crowd, layers: list[Layer], planner: str, budget: int, threads: int
    ) -> None:
        self.searches = 0
        self._crowd, self._layers, self._planner = crowd, layers, planner
        self._lane_budget, self._threads = -(-budget // LANES), threads
        self._queue = np.zeros(0, np.int64)
        self._batch: Batch | None = None
        self._batch_ids = np.zeros(0, np.int64)

    def forget(self, ids: Ints) -> None:
        """Drop the searches under way for agents that have a new goal or are gone."""
        if self._batch is not None:
            self._batch.queries.cancelled[np.isin(self._batch_ids, ids)] = True

    def plan(self) -> None:
        self._update_queue()
        budget = self._lane_budget
        while budget > 0 and (self._batch is not None or len(self._queue)):
            batch = self._batch = self._batch or self._next_batch()
            ended, spent = batch.advance(budget)
            for finished in ended:
                self._deliver(batch, finished)
            budget -= spent
            if batch.done:
                self._batch = None

    def _update_queue(self) -> None:
        agents = self._crowd.agents
        waiting = agents.ids[agents.states == AgentState.PLANNING]
        if self._batch is not None:
            served = self._batch_ids[~self._batch.queries.cancelled]
            waiting = waiting[~np.isin(waiting, served)]
        if len(waiting) or len(self._queue):
            earlier = self._queue[np.isin(self._queue, waiting)]
            self._queue = np.concatenate([earlier, waiting[~np.isin(waiting, earlier)]])

    def _next_batch(self) -> Batch:
        agents = self._crowd.agents
        rows = np.searchsorted(agents.ids, self._queue)
        layer = self._layers[agents.profiles[rows[0]]]
        taken = np.flatnonzero(agents.profiles[rows] == agents.profiles[rows[0]])
        planner = layer.resolve(self._planner)
        goals = snap(layer.surface, as_rows(agents.goals[rows[taken]], 0.0), None, "goal")
        taken = taken[: batch_length(layer, planner, goals.nodes)]
        batch = Batch(
            layer,
            planner,
            snap(layer.surface, as_rows(agents.positions[rows[taken]], 0.0), None, "agent"),
            goals.take(np.arange(len(taken))),
            smooth=True,
            lanes=LANES,
            threads=self._threads,
        )
        self._batch_ids, self._queue = self._queue[taken], np.delete(self._queue, taken)
        return batch

    def _deliver(self, batch: Batch, finished: Finished) -> None:
        wanted = ~batch.queries.cancelled[finished.queries]
        batch.queries.cancelled[finished.queries] = True  # Its agent may now ask again.
        rows = np.searchsorted(self._crowd.agents.ids, self._batch_ids[finished.queries[wanted]])
        firsts, stops = finished.lines.bounds[:-1][wanted], finished.lines.bounds[1:][wanted]
        found = stops > firsts
        self._crowd.halt(rows[~found], AgentState.BLOCKED)
        self._crowd.set_routes(rows[found], finished.lines.corners, firsts[found], stops[found])
        self.searches += len(rows)
