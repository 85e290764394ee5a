"""Finds routes for the agents that wait for one, within a budget of work for each step."""

import weakref
from functools import partial

import numpy as np

from navcore.arrays import Ints
from navcore.crowd import orders
from navcore.crowd.agents import Agent, AgentState, are_waiting
from navcore.crowd.crowd import Crowd
from navcore.crowd.footings import footings_of
from navcore.crowd.planning import edits
from navcore.crowd.planning.bodies import Bodies
from navcore.crowd.planning.delivery import give_routes, ways_of
from navcore.crowd.planning.detours import Detours
from navcore.crowd.planning.diversions import Diversions
from navcore.crowd.planning.goal_batches import GoalBatch
from navcore.crowd.planning.job import Job
from navcore.crowd.planning.job_maker import MOST_RESTARTS, JobMaker
from navcore.crowd.planning.new_buildings import clear_buildings
from navcore.crowd.planning.new_ground import follow_ground
from navcore.crowd.planning.standing import StandingObstacles
from navcore.crowd.planning.waves import (
    LANES,
)
from navcore.crowd.planning.work import WORK_PER_JOB
from navcore.jit import kernel
from navcore.jit.vectors import prefetch
from navcore.pathfinding.batch import WORK_PER_QUERY, Finished
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.changes import Change
from navcore.pathfinding.planners import (
    PlannerChoice,
)
from navcore.records import Records

_MOST_JOBS = 3  # Each holds scratch for all its lanes.
_MOST_WAITS = 8  # steps, after which an agent sets off even on a route that an obstacle cuts


class Dispatcher:
    """A world's queue of path requests: by urgency, and among equals by the longest wait.

    A job is about a step's work, so that its starts stay fresh. For a learned planner it is all who
    can share one inference, which is paid for from the same budget. A job that is overtaken by a
    more urgent one is set aside with its searches intact.
    """

    def __init__(
        self, crowd: Crowd, graphs: GraphCache, choice: PlannerChoice, threads: int
    ) -> None:
        self._searches, self.detours = 0, Detours(crowd)
        self._crowd, self._change_queue = crowd, graphs.new_change_queue()
        self._graphs, self._budget, self._threads = graphs, 0, threads
        self.bodies = Bodies(crowd, graphs)
        self._generation = self._footings_generation = graphs.generation
        self._structures = graphs.shared.scenery.structures  # that agents have been put out of
        self._standing = StandingObstacles(crowd, graphs)
        # A cycle would keep a closed world in memory until the collector came.
        refresh = partial(Dispatcher._refresh_obstacles, weakref.proxy(self))
        self._maker = JobMaker(crowd, self.bodies, self._standing, refresh, choice, threads)
        self._diversions = Diversions(crowd, self._standing, self.bodies.of)
        self._jobs: list[Job] = []  # The last is the one at work.

    @property
    def searches(self) -> int:
        others = self.detours.searches + self._diversions.searches
        return self._searches + self._maker.fields_begun + others

    @property
    def free_threads(self) -> int:
        """How many of the world's threads no background inference is using."""
        busy = sum(job.inference is not None and job.inference.is_running for job in self._jobs)
        return max(self._threads - busy, 1)

    def read_ground(self) -> None:
        """Give the crowd the map's ground as it is now. The next `plan` puts the agents on it."""
        if self._footings_generation != self._graphs.generation:
            self._crowd.stand_on(footings_of(self._graphs))
            self._footings_generation = self._graphs.generation

    def settle(self) -> None:
        """Drop all that a saved world does not hold. The agents concerned ask again."""
        self._drop_unwanted()
        self._apply_edits()
        self._standing.check_newcomers()
        self._refresh_obstacles()
        self._standing.settle()
        self._diversions.settle()
        self.detours.abandon()
        while self._jobs:
            self._abandon(self._jobs[-1])
        self._maker.forget()
        self._crowd.is_waiting = True
        self._graphs.settle()
        self._apply_edits()  # Nodes are found afresh, as they are on loading.

    def restore(self, searches: int, changes: list[Change]) -> None:
        """Take up a loaded crowd, once its edits are made. `changes` are those to the bake."""
        agents, self._searches, self._change_queue.changes = self._crowd.agents, searches, changes
        for profile in np.unique(agents["profile"]).tolist():
            own, name = agents["profile"] == profile, self._graphs.profiles[profile]
            agents["graph"][own] = self.bodies.numbers_for(name, agents["radius"][own])
        self._structures, self._generation = self._graphs.shared.scenery.structures, -1
        self._standing.restore()
        self._apply_edits()

    def plan(self, budget: int, seconds: float) -> None:
        """Spend about `budget` expansions on detours and routes, or half on each if both wait."""
        self._budget = budget
        self._drop_unwanted()
        self._apply_edits()
        if is_due := self._standing.pass_time(seconds, budget):
            self._standing.check_newcomers()
        if is_due or (self._standing.is_awaited and self._standing.may_refresh):
            self._refresh_obstacles()
        self._diversions.review(seconds, budget)
        self._maker.fields.allow(budget)
        if not (self._crowd.is_waiting or self._jobs):
            return
        agents = self._crowd.agents
        rows = np.empty(len(agents), np.int64)
        rows = rows[: _list_requests(agents, rows)]
        waiting = rows[are_waiting(self._crowd.agents, rows)]
        stuck = np.setdiff1d(rows, waiting, assume_unique=True)
        share = self._budget // 2 + 1 if len(waiting) else self._budget
        spent = self.detours.serve(stuck, self.bodies.graphs, share)
        self._serve(self._line_up(waiting), self._budget - min(spent, share - 1))

    def _serve(self, queue: Ints, budget: int) -> None:
        """Begin and advance jobs for the rows in `queue`, until they or the budget run out."""
        most = self._budget // WORK_PER_QUERY + LANES
        while budget > 0 and (len(queue) or self._jobs):
            to_beat = self._jobs[-1].lowest if self._jobs else -np.inf
            front = queue[:most][self._crowd.agents["urgency"][queue[:most]] > to_beat]
            if len(front):
                taken = self._begin_job(queue, front)
                is_taken = np.isin(queue if self._jobs[-1].fields else queue[:most], taken)
                queue = np.delete(queue, np.flatnonzero(is_taken))
                budget -= min(WORK_PER_JOB, budget // 2)
            spent, again = self._advance(self._jobs[-1], budget)
            queue, budget = np.concatenate([*again, queue]) if again else queue, budget - spent
        inference = self._jobs[-1].inference if self._jobs else None
        if inference is not None and self.free_threads > 1:
            inference.work_ahead(self._budget)

    def _advance(self, job: Job, budget: int) -> tuple[int, list[Ints]]:
        """Go on with a job. Returns the work that was spent, and the rows that must ask again."""
        if job.fields is not None and not job.fields.done:
            return self._spread(job, job.fields, budget)
        if job.inference is not None and not job.batch.has_work(job.ready) and job.is_inferring:
            # Once most have left, the rest are better off in a new job. The cache keeps their rows.
            if job.batch.queries.wanted[job.ready :].mean() < 0.5:
                self._abandon(job)
                return 0, []
            spent = job.inference.advance(budget)
            return spent if job.batch.has_work(job.ready) else budget, []
        ended, spent = job.batch.advance(budget, self.free_threads, job.ready)
        again = [self._deliver(job, finished) for finished in ended]
        if job.batch.done:
            self._jobs.pop()
        if errors := job.batch.errors:  # Their agents are blocked now, so the next step goes on.
            job.batch.errors = []
            raise errors[0]
        return spent, again

    def _spread(self, job: Job, fields: GoalBatch, budget: int) -> tuple[int, list[Ints]]:
        """`_advance`, until a job's fields have given their paths."""
        if job.batch.queries.wanted.mean() < 0.5:
            rows = self._withdraw(job, np.arange(len(job.ids)))
            self._abandon(job)
            return 0, [rows]
        spent = fields.advance(budget)
        if not fields.done:
            return spent, []
        job.batch.solve_with(fields)
        lost = self._withdraw(job, np.flatnonzero(fields.paths.lengths == 0))
        self._crowd.agents["restarts"][lost] = MOST_RESTARTS
        return spent, [lost]

    def _line_up(self, waiting: Ints) -> Ints:
        """The waiting rows that no job holds, in turn. Jobs give back those that are outranked."""
        agents = self._crowd.agents
        agents["waits"][waiting] += 1
        highest = agents["urgency"][waiting[~agents["queued"][waiting]]].max(initial=-np.inf)
        for job in self._jobs:
            if highest > job.lowest and not (job.is_inferring or job.fields):
                self._withdraw(job, job.batch.unstarted())
        rows = waiting.compress(~agents["queued"][waiting])
        return rows.take(np.lexsort((-agents["waits"][rows], -agents["urgency"][rows])))

    def _begin_job(self, queue: Ints, front: Ints) -> Ints:
        """Start a job for `front[0]`, and any of the queue that can join it. Returns their rows."""
        job = self._maker.make(queue, front, self._budget, self._jobs)
        if len(self._jobs) == _MOST_JOBS:
            self._abandon(self._jobs[0])
        rows, wanted = np.searchsorted(self._crowd.ids, job.ids), job.batch.queries.wanted
        self._crowd.agents["queued"][rows] = wanted
        orders.halt(self._crowd, rows[~wanted], AgentState.BLOCKED)
        self._jobs.append(job)
        return rows

    def _withdraw(self, job: Job, queries: Ints) -> Ints:
        """Take queries out of a job, and return the rows of those that were still in it."""
        agents, wanted = self._crowd.agents, job.batch.queries.wanted
        rows = np.searchsorted(self._crowd.ids, job.ids[queries[wanted[queries]]])
        wanted[queries] = agents["queued"][rows] = False
        return rows

    def _abandon(self, job: Job) -> Ints:
        """Drop a job, and return the rows whose searches were under way."""
        self._withdraw(job, job.batch.unstarted())
        self._jobs = [other for other in self._jobs if other is not job]
        job.batch.abandon()
        if job.inference is not None:
            job.inference.abandon()
        return self._withdraw(job, np.arange(len(job.ids)))

    def _deliver(self, job: Job, finished: Finished) -> Ints:
        """Hand out the routes that have just been found. Returns the rows that must ask again."""
        crowd, standing = self._crowd, self._standing
        places = np.flatnonzero(job.batch.queries.wanted[finished.queries])
        rows = self._withdraw(job, finished.queries)
        self._searches += len(rows) if job.planner else 0
        # One with an outdated route may have arrived meanwhile.
        waiting = are_waiting(crowd.agents, rows)
        rows, places = rows[waiting], places[waiting]
        ways, are_cut = ways_of(job, finished, places), np.zeros(len(rows), np.bool_)
        if not job.is_cut_off:
            are_cut = standing.are_cut(rows, ways, trusts=job.revision == standing.revision)
        again = are_cut & (crowd.agents["waits"][rows] < _MOST_WAITS) & standing.may_refresh
        standing.replan_later(rows[are_cut & ~again])
        give_routes(crowd, job, rows[~again], finished.queries[places[~again]], ways.take(~again))
        if job.missed:
            self._replan(rows[~again], job.missed)
        return rows[again]

    def _drop_unwanted(self) -> None:
        """Drop the searches for agents that have since got a new goal or urgency, or are gone."""
        agents, ids = self._crowd.agents, self._crowd.ids
        for job in self._jobs:
            rows = np.searchsorted(ids, job.ids)
            is_wanted = rows < np.searchsorted(ids, job.ids, "right")
            is_wanted[is_wanted] = agents["queued"][rows[is_wanted]]
            job.batch.queries.wanted[~is_wanted] = False

    def _apply_edits(self) -> None:
        """Drop the work that edits of the map have spoilt, and replan the routes they affect."""
        if self._generation == self._graphs.generation:
            return
        changes, self._change_queue.changes = self._change_queue.changes, []
        agents, self._generation = self._crowd.agents, self._graphs.generation
        self.read_ground()
        self.bodies.follow_edits()
        follow_ground(self._crowd, changes)
        before, self._structures = self._structures, self._graphs.shared.scenery.structures
        new = [one for number, one in self._structures.items() if before.get(number) is not one]
        clear_buildings(self._crowd, self.bodies.graphs, new)
        if not changes:
            return
        self._drop_unwanted()
        self._maker.fields.clear()
        self.detours.abandon()
        for job in self._jobs:
            if job.planner in (None, "fast"):
                agents["restarts"][self._abandon(job)] += job.planner == "fast"
            else:
                job.missed.extend(changes)
                # A search for a goal that is now out of reach would expand all that is in reach.
                queries = job.batch.queries
                is_joined = job.graph.reach.joined(queries.starts, queries.goals)
                self._withdraw(job, np.flatnonzero(~is_joined))
        self._replan(np.arange(len(agents)), changes)

    def _refresh_obstacles(self) -> None:
        """Put the obstacles that now matter in the graphs, and replan the routes they affect."""
        revision = self._standing.revision
        cut, opened = self._standing.refresh()
        if revision != self._standing.revision:
            self._maker.fields.keep_only(self.bodies.graphs)
        if len(cut):
            orders.outdate(self._crowd, cut)
        if opened:
            for job in self._jobs:
                job.missed.extend(opened)
            self._replan(np.arange(len(self._crowd.ids)), [*opened])

    def _replan(self, rows: Ints, changes: list[Change]) -> None:
        for graph in dict.fromkeys(self.bodies.graphs):
            edits.replan(self._crowd, graph, rows[self.bodies.plan_on(graph, rows)], changes)


@kernel
def _list_requests(agents: Records, rows: Ints) -> int:
    """Fill `rows` with the agents that want a route or a detour, and return how many there are."""
    count = 0
    for row in range(len(agents)):
        prefetch(agents, row + 12)
        agent: Agent = agents[row]
        rows[count] = row
        count += agent.needs_plan | (agent.state == AgentState.PLANNING.value)
    return count
