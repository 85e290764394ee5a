"""Many searches of one kind, dealt out to lanes and sliced by a budget of work.

A lane runs its queries in order and has scratch of its own. What it finishes in a slice thus
depends on the budget alone, whichever thread runs it.
"""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Ints, Ints32, Points
from navcore.cancellation import check_cancelled
from navcore.errors import MapError
from navcore.jit import kernel
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.scratch import Scratch
from navcore.pathfinding.mesh.graph import GOAL, START
from navcore.pathfinding.planners import SolverSource
from navcore.pathfinding.route import STATUSES, RouteStatus
from navcore.pathfinding.search.protocols import UNLIMITED, SearchStatus
from navcore.pathfinding.search.solvers import Solver
from navcore.pathfinding.smoothing.lines import Polylines
from navcore.pathfinding.smoothing.paths import shape_paths
from navcore.records import Records
from navcore.storage.memory import zeros_by_node
from navcore.terrain.places import Places
from navcore.threads import spread

Result = TypeVar("Result")

FOUND = STATUSES.index(RouteStatus.FOUND)
UNREACHABLE = STATUSES.index(RouteStatus.UNREACHABLE)
BUDGET_SPENT = STATUSES.index(RouteStatus.BUDGET_SPENT)

# Paths are handed over for smoothing once they hold this many nodes between them.
_PATH_NODES = 1 << 16
# Starting a search and smoothing each node of its path are worth about this much work.
WORK_PER_QUERY, WORK_PER_PATH_NODE = 20, 4
_WORK_BETWEEN_SIGNALS = 4_000_000
_WORK_BETWEEN_CHECKS = 200_000  # of whether the batch is cancelled

_NEXT, _UNDER_WAY, _SPENT = range(3)


class Queries(NamedTuple):
    """A batch's searches and their outcomes, with an entry for each in every array."""

    starts: Ints
    goals: Ints
    start_points: Points
    goal_points: Points
    wanted: Bools  # False if the goal is out of reach, or the query was withdrawn
    statuses: Bytes
    expanded: Ints
    costs: Floats  # of the paths, before smoothing
    most_expanded: int  # by any one search
    effort: int  # the work of one expansion


class Lane(NamedTuple):
    """The share of a batch's queries that one thread runs at a time, with its own scratch."""

    queries: Ints
    progress: Ints
    solver: Solver
    paths: Ints32
    scratch: Scratch


class Finished(NamedTuple):
    """Queries that ended together. One that found no route has an empty line."""

    queries: Ints
    lines: Polylines


class Batch(Generic[Result]):
    """Searches for many pairs with one planner.

    `package` turns the queries that have finished into a result, on their lane's own thread.
    """

    def __init__(
        self,
        graph: ProfileGraph,
        source: SolverSource,
        starts: Places,
        goals: Places,
        package: Callable[[Queries, Finished], Result],
        smooth: bool,
        lanes: int,
        most_expanded: int = UNLIMITED,
    ) -> None:
        count = len(starts.nodes)
        self.queries = Queries(
            starts.nodes,
            goals.nodes,
            np.ascontiguousarray(starts.points),
            np.ascontiguousarray(goals.points),
            graph.reach.joined(starts.nodes, goals.nodes),
            np.empty(count, np.uint8),
            np.zeros(count, np.int64),
            np.zeros(count),
            most_expanded,
            source.effort,
        )
        self._graph, self._smooth = graph, smooth
        self._package = package
        self.errors: list[MapError] = []  # of searches that met damage, and so found no route
        # Taken now, since an edit may replace the links before the last path is found.
        self._smoother = graph.smoother
        self._lanes = [
            self._open_lane(source, np.arange(lane, count, lanes))
            for lane in range(min(lanes, count))
        ]

    @property
    def done(self) -> bool:
        return not self._lanes

    def unstarted(self) -> Ints:
        """The queries on which no work has been spent."""
        rests = [
            lane.queries[lane.progress[_NEXT] + lane.progress[_UNDER_WAY] :] for lane in self._lanes
        ]
        return np.concatenate([self.queries.starts[:0], *rests])

    def solve_with(self, source: SolverSource) -> None:
        """Replace the lanes' solvers, before any has begun."""
        self._lanes = [lane._replace(solver=source.solver(lane.scratch)) for lane in self._lanes]

    def finish(self, threads: int) -> Iterator[Result]:
        """Run to the end, in slices short enough for Ctrl-C to be heard between them."""
        while not self.done:
            yield from self.advance(_WORK_BETWEEN_SIGNALS * len(self._lanes), threads)[0]
            if self.errors:
                raise self.errors[0]

    def has_work(self, ready: int) -> bool:
        """Whether any of the first `ready` queries has yet to end."""
        return any(lane.queries[lane.progress[_NEXT]] < ready for lane in self._lanes)

    def advance(
        self, budget: int, threads: int, ready: int = UNLIMITED
    ) -> tuple[list[Result], int]:
        """Share `budget` work among the first `ready` queries. Returns what ended, and its work."""
        lanes, share = self._lanes, -(-budget // len(self._lanes))
        by_lane = spread(lambda i: self._run(lanes[i], share, ready), len(lanes), threads)
        self._lanes, spent = [], 0
        for lane in lanes:
            spent += int(lane.progress[_SPENT])
            if lane.progress[_NEXT] < len(lane.queries):
                self._lanes.append(lane)
            else:
                self._graph.shared.scratches.give_back(lane.scratch)
        return [result for results in by_lane for result in results], spent

    def abandon(self) -> None:
        while self._lanes:
            self._graph.shared.scratches.give_back(self._lanes.pop().scratch)

    def _open_lane(self, source: SolverSource, queries: Ints) -> Lane:
        scratch = self._graph.shared.scratches.take()
        # The halves of a two-way path may overlap. Edits seldom change this round size.
        nodes = self._graph.node_count
        room = 2 * ((nodes | 0xFFFFF) + _PATH_NODES)
        paths = scratch.get("paths", room, lambda: zeros_by_node((room,), np.int32, nodes))
        return Lane(queries, np.zeros(3, np.int64), source.solver(scratch), paths, scratch)

    def _run(self, lane: Lane, budget: int, ready: int) -> list[Result]:
        results, progress = [], lane.progress
        progress[_SPENT] = 0
        queries = lane.queries if ready == UNLIMITED else lane.queries[lane.queries < ready]
        while progress[_NEXT] < len(queries) and progress[_SPENT] < budget:
            check_cancelled()
            waiting = queries[progress[_NEXT] :]
            bounds = np.zeros(len(waiting) + 1, np.int64)
            until = min(budget, int(progress[_SPENT]) + _WORK_BETWEEN_CHECKS)
            if count := self._search(lane, waiting, until, bounds):
                ended, bounds = waiting[:count], bounds[: count + 1]
                points = self.queries.start_points[ended], self.queries.goal_points[ended]
                lines = shape_paths(
                    self._smoother, lane.paths[: bounds[-1]], bounds, *points, self._smooth
                )
                results.append(self._package(self.queries, Finished(ended, lines)))
        return results

    def _search(self, lane: Lane, waiting: Ints, budget: int, bounds: Ints) -> int:
        """`_find_paths`, which is cut short if a tile fails to load."""
        progress, first = lane.progress, int(lane.progress[_NEXT])
        arguments = lane.scratch.ends, self.queries, waiting, progress, budget, lane.paths, bounds
        try:
            if (count := _find_paths(lane.solver, *arguments)) < 0:
                raise MapError("the map is damaged: its tiles lead nowhere; bake it again")
        except MapError as error:
            self.errors.append(error)
            count = int(progress[_NEXT]) - first + 1
            self.queries.statuses[waiting[count - 1]], bounds[count] = (
                UNREACHABLE,
                bounds[count - 1],
            )
            progress[_NEXT], progress[_UNDER_WAY] = first + count, 0
        except BaseException:
            progress[_UNDER_WAY] = 0
            raise
        return count


@kernel
def _find_paths(
    solver: Solver,
    ends: Records,
    queries: Queries,
    waiting: Ints,
    progress: Ints,
    budget: int,
    paths: Ints32,
    bounds: Ints,
) -> int:
    """Run a lane until its queries, its budget or `paths` run out. Returns how many ended."""
    count = 0
    while count < len(waiting) and bounds[count] <= _PATH_NODES and progress[_SPENT] < budget:
        query, nodes = waiting[count], 0
        queries.statuses[query] = UNREACHABLE
        if queries.wanted[query]:
            if not progress[_UNDER_WAY]:
                ends[START].point = queries.start_points[query]
                ends[GOAL].point = queries.goal_points[query]
                solver.begin(queries.starts[query], queries.goals[query])
                progress[_UNDER_WAY] = 1
            affordable = -((progress[_SPENT] - budget) // queries.effort)
            outcome, expanded = solver.advance(
                min(affordable, queries.most_expanded - queries.expanded[query])
            )
            progress[_SPENT] += expanded * queries.effort
            queries.expanded[query] += expanded
            if outcome == SearchStatus.FOUND:
                queries.statuses[query], queries.costs[query] = FOUND, solver.path_cost()
                nodes = solver.write_path(paths[bounds[count] :])
                if not nodes:
                    return -1
            elif outcome == SearchStatus.PAUSED:
                if queries.expanded[query] < queries.most_expanded:
                    break
                queries.statuses[query] = BUDGET_SPENT
            progress[_SPENT] += WORK_PER_QUERY + WORK_PER_PATH_NODE * nodes
        bounds[count + 1] = bounds[count] + nodes
        count += 1
        progress[_NEXT] += 1
        progress[_UNDER_WAY] = 0
    return count
