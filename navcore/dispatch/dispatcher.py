"""Finds routes for the agents that wait for one, within a budget of work for each step."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.agents import NO_ROUTE, AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.routes import Legs
from navcore.dispatch import edits
from navcore.dispatch.goal_fields import WORK_PER_JOB, GoalFields
from navcore.planning.batch import Batch, Finished
from navcore.planning.layer import Layer
from navcore.planning.network import AreaChange, Change, Network
from navcore.planning.planners import Method, Planner, Source, batch_length, method_for
from navcore.search.protocols import NO_NODE
from navcore.terrain.places import Places

# Fixed, since results would otherwise depend on the number of threads.
LANES = 4


class Job(NamedTuple):
    """A batch, and for each of its queries the agent."""

    batch: Batch[Finished]
    layer: Layer
    ids: Ints
    priorities: Floats
    is_search: bool  # and not a walk down a field

    @property
    def lowest(self) -> float:
        """Priority, of those who still wait."""
        return float(self.priorities[self.batch.queries.wanted].min(initial=np.inf))


class Dispatcher:
    """Serves the highest priority first, and among equals those who have waited longest.

    A job is all who can share one batch, so `learned` infers all their goals at once. One that
    is overtaken is set aside with its searches intact.
    """

    def __init__(
        self,
        crowd: Crowd,
        network: Network,
        planner: str,
        max_excess: float | None,
        budget: int,
        threads: int,
    ) -> None:
        self.searches = 0
        self._crowd, self._inbox = crowd, network.new_inbox()
        self._planner, self._max_excess, self._budget, self._threads = (
            planner,
            max_excess,
            budget,
            threads,
        )
        self._layers: list[Layer] = []
        self._fields = GoalFields(network.shared.ground.heights.size)
        self._jobs: list[Job] = []
        self._setbacks = 0  # steps in a row in which an edit undid searches before any had ended

    def number_of(self, layer: Layer) -> int:
        """What agents on this layer hold in their `layers` column."""
        if layer not in self._layers:
            self._layers.append(layer)
        return self._layers.index(layer)

    def forget(self, ids: Ints) -> None:
        """Drop the searches under way for agents that have a new goal or priority, or are gone."""
        for job in self._jobs:
            self._withdraw(job, np.flatnonzero(np.isin(job.ids, ids)))

    def plan(self) -> None:
        self._heed_edits()
        agents = self._crowd.agents
        agents.waits[:] = (agents.waits + 1) * self._waiting()
        # Doubling makes sure that a long search ends even if the map is edited at every step.
        budget = self._budget << min(max(self._setbacks - 2, 0), 20)
        while budget > 0:
            newcomers = self._newcomers()
            if len(newcomers):
                self._jobs.append(self._job_for(newcomers))
                budget -= min(WORK_PER_JOB + len(newcomers), budget // 2)
            if not self._jobs:
                break
            ended, spent = self._jobs[-1].batch.advance(budget)
            for finished in ended:
                self._deliver(self._jobs[-1], finished)
            if self._jobs[-1].batch.done:
                self._jobs.pop()
            budget -= spent

    def _waiting(self) -> Bools:
        agents = self._crowd.agents
        return np.asarray((agents.states == AgentState.PLANNING) | agents.outdated)

    def _newcomers(self) -> Ints:
        """Those who wait outside any job, if they are to go ahead of all the jobs."""
        agents = self._crowd.agents
        rows = np.flatnonzero(self._waiting() & ~agents.queued)
        if not len(rows) or not self._jobs:
            return rows
        job = self._jobs[-1]
        if agents.priorities[rows].max() <= job.lowest:
            return rows[:0]
        self._withdraw(job, job.batch.unstarted())
        rows = np.flatnonzero(self._waiting() & ~agents.queued)
        return rows[agents.priorities[rows] > job.lowest]

    def _job_for(self, rows: Ints) -> Job:
        """For the first of these agents in turn, and all who can go along without jumping it."""
        agents = self._crowd.agents
        rows = rows[np.lexsort((-agents.waits[rows], -agents.priorities[rows]))]
        number = agents.layers[rows[0]]
        rows = rows[_ahead_of_the_rest(agents.layers[rows] == number, agents.priorities[rows])]
        layer = self._layers[number]
        method = method_for(layer, self._planner, self._max_excess)
        starts, goals = edits.ends_of(layer, agents, rows)
        shared = np.where(
            self._take_from_fields(layer, method, rows, starts, goals), goals, NO_NODE
        )
        taken = _ahead_of_the_rest(shared == shared[0], agents.priorities[rows])
        source: Source
        if is_search := shared[0] == NO_NODE:
            taken = taken[: batch_length(layer, method, goals[taken])]
            source = Planner(layer, method, goals[taken], self._threads)
        else:
            self.searches += (layer, int(goals[0])) not in self._fields
            source = self._fields.get(layer, int(goals[0]))
        rows = rows[taken]
        ends = (
            Places(agents.positions[rows], starts[taken]),
            Places(agents.destinations[rows], goals[taken]),
        )
        lanes = LANES if is_search else 1
        batch = Batch(
            layer,
            source,
            *ends,
            lambda _, ended: ended,
            smooth=True,
            lanes=lanes,
            threads=self._threads,
        )
        agents.queued[rows] = batch.queries.wanted
        self._crowd.halt(rows[~batch.queries.wanted], AgentState.BLOCKED)
        return Job(batch, layer, agents.ids[rows], agents.priorities[rows], bool(is_search))

    def _take_from_fields(
        self, layer: Layer, method: Method, rows: Ints, starts: Ints, goals: Ints
    ) -> Bools:
        # A field serves one job at a time, and is lost at each edit.
        if self._setbacks or not all(job.is_search for job in self._jobs):
            return np.zeros(len(rows), np.bool_)
        agents = self._crowd.agents
        is_bound = (agents.route_ends != NO_ROUTE) | self._waiting()
        cells = np.sort(
            agents.destination_cells[is_bound & (agents.layers == agents.layers[rows[0]])]
        )
        wanted = agents.destination_cells[rows]
        fellows = np.searchsorted(cells, wanted, "right") - np.searchsorted(cells, wanted)
        return self._fields.would_serve(layer, method, starts, goals, fellows)

    def _withdraw(self, job: Job, queries: Ints) -> Ints:
        """Take queries out of a job, and return the rows of those that were still in it."""
        agents, wanted = self._crowd.agents, job.batch.queries.wanted
        rows = np.searchsorted(agents.ids, job.ids[queries[wanted[queries]]])
        wanted[queries] = agents.queued[rows] = False
        return rows

    def _deliver(self, job: Job, finished: Finished) -> None:
        agents, queries, lines = self._crowd.agents, job.batch.queries, finished.lines
        places = np.flatnonzero(queries.wanted[finished.queries])
        rows = self._withdraw(job, finished.queries)
        self.searches += len(rows) * job.is_search
        self._setbacks *= not len(rows)
        waiting = self._waiting()[rows]  # One with an outdated route may have arrived meanwhile.
        rows, places = rows[waiting], places[waiting]
        firsts, stops, ended = (
            lines.bounds[places],
            lines.bounds[places + 1],
            finished.queries[places],
        )
        found = stops > firsts
        agents.origins[rows], agents.route_costs[rows], agents.waits[rows] = (
            queries.starts[ended],
            queries.costs[ended],
            0,
        )
        profile = job.layer.profile
        seconds = lines.costs / profile.speed if profile.minimise == "length" else lines.costs
        self._crowd.halt(rows[~found], AgentState.BLOCKED)
        self._crowd.set_routes(
            rows[found], Legs(lines.corners, lines.links, seconds), firsts[found], stops[found]
        )

    def _heed_edits(self) -> None:
        changes, self._inbox.changes = self._inbox.changes, []
        if not changes:
            return
        self._fields.clear()
        self._setbacks = self._setbacks + 1 if self._jobs else 0
        while self._jobs:
            job = self._jobs.pop()
            self._withdraw(job, np.arange(len(job.ids)))
            job.batch.abandon()
        for number, layer in enumerate(self._layers):
            rows = np.flatnonzero(self._crowd.agents.layers == number)
            self._replan(
                layer, rows, [change for change in changes if layer.profile.name in change.profiles]
            )

    def _replan(self, layer: Layer, rows: Ints, changes: list[Change]) -> None:
        crowd, agents = self._crowd, self._crowd.agents
        for change in changes:
            if not edits.spoils(change):
                crowd.outdate(edits.might_gain(change, layer, agents, rows[~agents.outdated[rows]]))
            elif isinstance(change, AreaChange) and not change.reshaped:
                crowd.outdate(edits.spoilt(change, layer, agents, crowd.routes, rows))
            else:
                crowd.halt(
                    edits.spoilt(change, layer, agents, crowd.routes, rows), AgentState.PLANNING
                )
        if not all(map(edits.spoils, changes)):
            crowd.halt(edits.no_longer_cut_off(layer, agents, rows), AgentState.PLANNING)


def _ahead_of_the_rest(alike: Bools, priorities: Floats) -> Ints:
    """The places of those who are alike, as far as nobody else has a higher priority."""
    return np.flatnonzero(alike & (priorities >= priorities[~alike].max(initial=-np.inf)))
