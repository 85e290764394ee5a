"""Makes the next job from a world's queue: of searches, of one flow field, or of a batch."""

from collections.abc import Callable

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.crowd.agents import NO_ROUTE, AgentState, are_waiting
from navcore.crowd.crowd import Crowd
from navcore.crowd.planning.bodies import Bodies
from navcore.crowd.planning.goal_batches import GoalBatch, best_batch, may_gain, servable
from navcore.crowd.planning.goal_fields import GoalFields
from navcore.crowd.planning.job import Job
from navcore.crowd.planning.shortfalls import fall_short, hope_again
from navcore.crowd.planning.standing import StandingObstacles
from navcore.crowd.planning.waves import (
    LANES,
    Wave,
    plain_wave,
    wave_among_obstacles,
    wave_length,
    work_spared,
)
from navcore.crowd.planning.work import cells_apart, search_work
from navcore.pathfinding.batch import Batch
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.inference.batches import InferenceCache
from navcore.pathfinding.planners import (
    LEARNED,
    Planner,
    PlannerChoice,
    SolverSource,
    batch_length,
    method_for,
)
from navcore.pathfinding.solver_factories import Method

# `fast` cannot go on over repaired tiles. After this many restarts, an agent gets `exact`.
MOST_RESTARTS = 2


class JobMaker:
    """It keeps what jobs share: the flow fields, and a model's results."""

    def __init__(
        self,
        crowd: Crowd,
        bodies: Bodies,
        standing: StandingObstacles,
        refresh_obstacles: Callable[[], None],
        choice: PlannerChoice,
        threads: int,
    ) -> None:
        self._crowd, self._bodies, self._standing = crowd, bodies, standing
        self._refresh_obstacles, self._choice, self._threads = refresh_obstacles, choice, threads
        self._is_learned = choice.planner in LEARNED or choice.model is not None
        self.fields_begun = 0
        self.forget()

    def forget(self) -> None:
        # The map's cache would let other callers change the step at which a route comes.
        self._cache = InferenceCache()
        self.fields = GoalFields(self._crowd.footings.surface.heights.size)

    def make(self, queue: Ints, front: Ints, budget: int, others: list[Job]) -> Job:
        """A job for the first in the queue, with others of its `front`, or for a batch of any."""
        has_batch = any(job.fields for job in others)
        if not (self._is_learned or has_batch) and (job := self._batch(queue, budget)):
            return job
        wave, method = self._next_wave(front, budget)
        graph, goal = wave.graph, int(wave.goals.nodes[0])
        # A field serves one job at a time.
        if not (self._is_learned or any(job.planner is None for job in others)):
            by_field = self._served_by_fields(wave, method, budget)
            if by_field[0]:
                self.fields_begun += (graph, goal) not in self.fields
                wave = wave.take(by_field & (wave.goals.nodes == goal))
                return self._job(wave, self.fields.get(graph, goal), lanes=1)
            wave = wave.take(~by_field)
        return self._searches(wave, method)

    def _searches(self, wave: Wave, method: Method) -> Job:
        length = batch_length(wave.graph, method, wave.starts.nodes, wave.goals.nodes)
        wave = wave.take(np.arange(length))
        source = Planner(wave.graph, method, wave.starts.nodes, wave.goals.nodes, self._cache)
        if (inference := source.inference) is None:
            return self._job(wave, source)._replace(planner=method.planner)
        job = self._job(wave.take(np.argsort(inference.turns, kind="stable")), source)
        turns = np.sort(inference.turns)
        return job._replace(planner=method.planner, inference=inference, turns=turns)

    def _batch(self, queue: Ints, budget: int) -> Job | None:
        agents, (_, plain) = self._crowd.agents, self._bodies.of(queue[0])
        if not may_gain(agents, queue, plain, method := method_for(plain, self._choice)):
            return None
        # One who walks on meanwhile would be far from its start when the route came.
        fits = (agents["state"][queue] == AgentState.PLANNING) & self._bodies.plan_on(plain, queue)
        fits &= agents["urgency"][queue] == agents["urgency"][queue[0]]
        fits &= agents["restarts"][queue] < MOST_RESTARTS
        fits &= ~np.isin(agents["destination_cell"][queue], self.fields.goals_on(plain))
        if not fits[0]:
            return None
        rows, work = best_batch(agents, queue[fits], plain, method, budget)
        if not len(rows) or work > self.fields.allowance:
            return None
        wave = servable(self._wave_of(rows, plain), is_at_once := work <= budget)
        if not len(wave.rows):
            return None
        self.fields_begun += len(np.unique(wave.goals.nodes))
        fields = GoalBatch(wave, work if is_at_once else 0, self._threads)
        return self._job(wave, fields)._replace(fields=fields)

    def _job(self, wave: Wave, source: SolverSource, lanes: int = LANES) -> Job:
        rows, ends = wave.rows, (wave.starts, wave.goals)
        batch = Batch(wave.graph, source, *ends, lambda _, ended: ended, smooth=True, lanes=lanes)
        ids, urgencies = self._crowd.ids[rows], self._crowd.agents["urgency"][rows]
        obstacles = self._standing.revision, wave.are_covered, wave.is_cut_off
        return Job(batch, wave.graph, None, None, rows[:0], ids, urgencies, [], *obstacles)

    def _next_wave(self, front: Ints, budget: int) -> tuple[Wave, Method]:
        """About a step's work from `front`: its first, and those who plan as that one does."""
        agents, (_, plain) = self._crowd.agents, self._bodies.of(front[0])
        needs_exact = agents["restarts"][front] >= MOST_RESTARTS
        method = method_for(plain, PlannerChoice("exact") if needs_exact[0] else self._choice)
        if not self._is_learned:
            front = front[: wave_length(agents, front, plain, method, budget)]
        are_alike = needs_exact[: len(front)] == needs_exact[0]
        return self._wave_of(front[self._bodies.plan_on(plain, front) & are_alike], plain), method

    def _wave_of(self, rows: Ints, plain: ProfileGraph) -> Wave:
        """The first of some agents who plan on one graph, and those who meet the same obstacles."""
        crowd, hopeful = self._crowd, hope_again(self._crowd, rows)
        self._standing.look_ahead(rows)
        if self._standing.may_refresh:
            self._refresh_obstacles()
        while len(hopeful):  # Those who are left out of the wave may walk on meanwhile.
            graph, are_alike = self._among_obstacles(hopeful)
            fall_short(crowd, hopeful[are_alike], graph or plain, plain)
            hopeful = hopeful[~are_alike]
        graph, are_alike = self._among_obstacles(rows)
        if graph is None:
            return plain_wave(crowd, rows[are_alike], plain)
        return wave_among_obstacles(crowd, rows[are_alike], graph, plain)

    def _among_obstacles(self, rows: Ints) -> tuple[ProfileGraph | None, Bools]:
        body, _ = self._bodies.of(rows[0])
        return self._standing.overlay_with().graph_for(self._crowd.agents, rows, body)

    def _served_by_fields(self, wave: Wave, method: Method, budget: int) -> Bools:
        """Whether each of these agents is better served by a flow field than by a search."""
        agents, graph, rows = self._crowd.agents, wave.graph, wave.rows

        def bound() -> Bools:
            is_bound = (agents["route_end"] != NO_ROUTE) | are_waiting(agents, slice(None))
            _, plain = self._bodies.of(rows[0])
            return np.asarray(is_bound & self._bodies.plan_on(plain, slice(None)))

        apart = cells_apart(graph, agents["position"][rows], agents["destination"][rows])
        spared = work_spared(agents, wave, search_work(graph, method, apart), budget, bound)
        return self.fields.would_serve(graph, wave.starts.nodes, wave.goals.nodes, apart, spared)
