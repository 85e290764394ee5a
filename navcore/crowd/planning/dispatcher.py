"""Finds routes for the agents that wait for one, within a budget of work for each step."""

import weakref
from functools import partial

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd import orders
from navcore.crowd.agents import NO_ROUTE, Agent, AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.footings import footings_of
from navcore.crowd.planning import edits
from navcore.crowd.planning.delivery import give_routes, ways_of
from navcore.crowd.planning.detours import Detours
from navcore.crowd.planning.diversions import Diversions
from navcore.crowd.planning.goal_batches import GoalBatch, best_batch, may_gain, servable
from navcore.crowd.planning.goal_fields import GoalFields
from navcore.crowd.planning.job import Job
from navcore.crowd.planning.new_buildings import clear_buildings
from navcore.crowd.planning.new_ground import follow_ground
from navcore.crowd.planning.standing import StandingObstacles
from navcore.crowd.planning.waves import (
    LANES,
    Wave,
    plain_wave,
    wave_among_obstacles,
    wave_length,
    work_spared,
)
from navcore.crowd.planning.work import WORK_PER_JOB, cells_apart, search_work
from navcore.jit import kernel
from navcore.jit.vectors import prefetch
from navcore.pathfinding.batch import WORK_PER_QUERY, Batch, Finished
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.changes import Change
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.inference.batches import Inference, InferenceCache
from navcore.pathfinding.planners import (
    LEARNED,
    Planner,
    PlannerChoice,
    SolverSource,
    batch_length,
    method_for,
)
from navcore.pathfinding.solver_factories import Method
from navcore.records import Records

_MOST_JOBS = 3  # Each holds scratch for all its lanes.
# `fast` cannot go on over repaired tiles. After this many restarts, an agent gets `exact`.
_MOST_RESTARTS = 2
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
        self._graphs, self._choice = graphs, choice
        self._is_learned = choice.planner in LEARNED or choice.model is not None
        # The map's cache would let other callers change the step at which a route comes.
        self._cache = InferenceCache()
        self._budget, self._threads = 0, threads
        self.bodies: list[tuple[str, float]] = []  # profiles and radii, for `Agent.graph`
        self.profile_graphs: list[ProfileGraph] = []  # by body. Many may share one.
        self._generation = self._footings_generation = graphs.generation
        self._structures = graphs.shared.scenery.structures  # that agents have been put out of
        self._fields = GoalFields(graphs.shared.ground.heights.size)
        self._standing = StandingObstacles(crowd, graphs)
        # A cycle would keep a closed world in memory until the collector came.
        graph_of = partial(Dispatcher._graph_of, weakref.proxy(self))
        self._diversions = Diversions(crowd, self._standing, graph_of)
        self._jobs: list[Job] = []  # The last is the one at work.

    @property
    def searches(self) -> int:
        return self._searches + self.detours.searches + self._diversions.searches

    @property
    def free_threads(self) -> int:
        """How many of the world's threads no background inference is using."""
        busy = sum(job.inference is not None and job.inference.is_running for job in self._jobs)
        return max(self._threads - busy, 1)

    def graph_numbers(self, profile: str, radii: Floats) -> Ints:
        """For agents of these radii, the indices in `profile_graphs` of the graphs to plan on."""
        sizes, which = np.unique(np.ceil(radii * 100 - 1e-6) / 100, return_inverse=True)
        bodies = [(profile, size) for size in sizes.tolist()]
        new = [body for body in bodies if body not in self.bodies]
        self.profile_graphs += [self._graph_for(*body) for body in new]
        self.bodies += new
        return np.array([self.bodies.index(body) for body in bodies], np.int64)[which]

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
        self._cache = InferenceCache()
        self._fields = GoalFields(self._graphs.shared.ground.heights.size)
        self._crowd.is_waiting = True
        self._graphs.settle()
        self._apply_edits()  # Nodes are found afresh, as they are on loading.

    def restore(self, searches: int, changes: list[Change]) -> None:
        """Take up a loaded crowd, once its edits are made. `changes` are those to the bake."""
        agents, self._searches, self._change_queue.changes = self._crowd.agents, searches, changes
        for profile in np.unique(agents["profile"]).tolist():
            own, name = agents["profile"] == profile, self._graphs.profiles[profile]
            agents["graph"][own] = self.graph_numbers(name, agents["radius"][own])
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
        self._fields.allow(budget)
        if not (self._crowd.is_waiting or self._jobs):
            return
        agents = self._crowd.agents
        rows = np.empty(len(agents), np.int64)
        rows = rows[: _list_requests(agents, rows)]
        waiting = rows[self._are_waiting(rows)]
        stuck = np.setdiff1d(rows, waiting, assume_unique=True)
        share = self._budget // 2 + 1 if len(waiting) else self._budget
        spent = self.detours.serve(stuck, self.profile_graphs, share)
        self._serve(self._line_up(waiting), self._budget - min(spent, share - 1))

    def _graph_for(self, profile: str, radius: float) -> ProfileGraph:
        return self._graphs.get(profile, radius, walking=True)

    def _graph_of(self, row: int) -> tuple[tuple[str, float], ProfileGraph]:
        number = self._crowd.agents["graph"][row]
        return self.bodies[number], self.profile_graphs[number]

    def _plan_on(self, graph: ProfileGraph, rows: Ints | slice) -> Bools:
        """Whether each of these agents plans on a graph."""
        is_it = np.array([one is graph for one in self.profile_graphs])
        return np.asarray(is_it[self._crowd.agents["graph"][rows]])

    def _serve(self, queue: Ints, budget: int) -> None:
        """Begin and advance jobs for the rows in `queue`, until they or the budget run out."""
        most = self._budget // WORK_PER_QUERY + LANES
        while budget > 0 and (len(queue) or self._jobs):
            to_beat = self._jobs[-1].lowest if self._jobs else -np.inf
            front = queue[:most][self._crowd.agents["urgency"][queue[:most]] > to_beat]
            if len(front):
                taken = self._begin_batch(queue)
                among = queue if len(taken) else queue[:most]
                is_taken = np.isin(among, taken if len(taken) else self._begin_job(front))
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
        self._crowd.agents["restarts"][lost] = _MOST_RESTARTS
        return spent, [lost]

    def _are_waiting(self, rows: Ints | slice) -> Bools:
        """Whether each of these agents waits for a route."""
        agents = self._crowd.agents
        return np.asarray((agents["state"][rows] == AgentState.PLANNING) | agents["outdated"][rows])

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

    def _begin_batch(self, queue: Ints) -> Ints:
        """Start a job with a batch of fields, if `queue[0]` would gain. Returns its rows."""
        agents, first = self._crowd.agents, queue[0]
        plain = self.profile_graphs[agents["graph"][first]]
        method = method_for(plain, self._choice)
        if self._is_learned or not may_gain(agents, queue, plain, method):
            return queue[:0]
        # One who walks on meanwhile would be far from its start when the route came.
        fits = (agents["state"][queue] == AgentState.PLANNING) & self._plan_on(plain, queue)
        fits &= agents["urgency"][queue] == agents["urgency"][first]
        fits &= agents["restarts"][queue] < _MOST_RESTARTS
        fits &= ~np.isin(agents["destination_cell"][queue], self._fields.goals_on(plain))
        if not fits[0] or any(job.fields for job in self._jobs):
            return queue[:0]
        rows, work = best_batch(agents, queue[fits], plain, method, self._budget)
        if not len(rows) or work > self._fields.allowance:
            return queue[:0]
        wave = servable(self._wave_of(rows, plain), is_at_once := work <= self._budget)
        if not len(wave.rows):
            return wave.rows
        self._searches += len(np.unique(wave.goals.nodes))
        fields = GoalBatch(wave, work if is_at_once else 0, self._threads)
        return self._add_job(wave, fields, LANES, fields=fields)

    def _begin_job(self, front: Ints) -> Ints:
        """Start a job for `front[0]` and any that can join it. Returns their rows."""
        wave, method = self._next_wave(front)
        graph, goal = wave.graph, int(wave.goals.nodes[0])
        by_field = self._served_by_fields(wave, method)
        if by_field[0]:
            wave = wave.take(np.flatnonzero(by_field & (wave.goals.nodes == goal)))
            self._searches += (graph, goal) not in self._fields
            return self._add_job(wave, self._fields.get(graph, goal), lanes=1)
        wave = wave.take(np.flatnonzero(~by_field))
        wave = wave.take(
            np.arange(batch_length(graph, method, wave.starts.nodes, wave.goals.nodes))
        )
        source = Planner(graph, method, wave.starts.nodes, wave.goals.nodes, self._cache)
        if source.inference is not None:
            wave = wave.take(np.argsort(source.inference.turns, kind="stable"))
        return self._add_job(wave, source, LANES, method.planner, source.inference)

    def _add_job(
        self,
        wave: Wave,
        source: SolverSource,
        lanes: int,
        planner: str | None = None,
        inference: Inference | None = None,
        fields: GoalBatch | None = None,
    ) -> Ints:
        if len(self._jobs) == _MOST_JOBS:
            self._abandon(self._jobs[0])
        agents, graph = self._crowd.agents, wave.graph
        turns = wave.rows[:0] if inference is None else np.sort(inference.turns)
        rows, ends = wave.rows, (wave.starts, wave.goals)
        batch = Batch(graph, source, *ends, lambda _, ended: ended, smooth=True, lanes=lanes)
        agents["queued"][rows] = batch.queries.wanted
        orders.halt(self._crowd, rows[~batch.queries.wanted], AgentState.BLOCKED)
        ids, urgencies = self._crowd.ids[rows], agents["urgency"][rows]
        obstacles = self._standing.revision, wave.are_covered, wave.is_cut_off
        job = Job(batch, graph, planner, inference, turns, ids, urgencies, [], *obstacles, fields)
        self._jobs.append(job)
        return rows

    def _next_wave(self, front: Ints) -> tuple[Wave, Method]:
        """About a step's work from `front`: its first, and those who plan as that one does."""
        agents = self._crowd.agents
        plain = self.profile_graphs[agents["graph"][front[0]]]
        needs_exact = agents["restarts"][front] >= _MOST_RESTARTS
        method = method_for(plain, PlannerChoice("exact") if needs_exact[0] else self._choice)
        if not self._is_learned:
            front = front[: wave_length(agents, front, plain, method, self._budget)]
        rows = front[self._plan_on(plain, front) & (needs_exact[: len(front)] == needs_exact[0])]
        return self._wave_of(rows, plain), method

    def _wave_of(self, rows: Ints, plain: ProfileGraph) -> Wave:
        """The first of some agents who plan on one graph, and those who meet the same obstacles."""
        crowd, agents, standing = self._crowd, self._crowd.agents, self._standing
        standing.look_ahead(rows)
        if standing.may_refresh:
            self._refresh_obstacles()
        body = self.bodies[agents["graph"][rows[0]]]
        graph, are_alike = standing.overlay_with().graph_for(agents, rows, body)
        if graph is None:
            return plain_wave(crowd, rows[are_alike], plain)
        return wave_among_obstacles(crowd, rows[are_alike], graph, plain)

    def _served_by_fields(self, wave: Wave, method: Method) -> Bools:
        """Whether each of these agents is better served by a flow field than by a search."""
        # A field serves one job at a time.
        if self._is_learned or any(job.planner is None for job in self._jobs):
            return np.zeros(len(wave.rows), np.bool_)
        agents, graph, rows = self._crowd.agents, wave.graph, wave.rows

        def bound() -> Bools:
            is_bound = (agents["route_end"] != NO_ROUTE) | self._are_waiting(slice(None))
            plain = self.profile_graphs[agents["graph"][rows[0]]]
            return np.asarray(is_bound & self._plan_on(plain, slice(None)))

        apart = cells_apart(graph, agents["position"][rows], agents["destination"][rows])
        spared = work_spared(agents, wave, search_work(graph, method, apart), self._budget, bound)
        return self._fields.would_serve(graph, wave.starts.nodes, wave.goals.nodes, apart, spared)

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
        waiting = self._are_waiting(rows)  # One with an outdated route may have arrived meanwhile.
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
        self.profile_graphs = [self._graph_for(*body) for body in self.bodies]
        follow_ground(self._crowd, changes)
        before, self._structures = self._structures, self._graphs.shared.scenery.structures
        new = [one for number, one in self._structures.items() if before.get(number) is not one]
        clear_buildings(self._crowd, self.profile_graphs, new)
        if not changes:
            return
        self._drop_unwanted()
        self._fields.clear()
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
            self._fields.keep_only(self.profile_graphs)
        if len(cut):
            orders.outdate(self._crowd, cut)
        if opened:
            for job in self._jobs:
                job.missed.extend(opened)
            self._replan(np.arange(len(self._crowd.ids)), [*opened])

    def _replan(self, rows: Ints, changes: list[Change]) -> None:
        for graph in dict.fromkeys(self.profile_graphs):
            edits.replan(self._crowd, graph, rows[self._plan_on(graph, rows)], changes)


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
