"""Many searches with one heuristic, dealt out to lanes and sliced by a budget of work.

A lane runs its queries in order and has scratch of its own. What it finishes in a slice thus
depends on the budget alone, whichever thread runs it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Ints, Ints32
from navcore.jit import kernel
from navcore.planning.layer import Layer
from navcore.planning.route import STATUSES, RouteStatus
from navcore.planning.shaping import Lines, shape_paths
from navcore.search.astar import (
    EXPANDED,
    UNLIMITED,
    Outcome,
    Search,
    add_source,
    restart,
    resume,
    trace,
)
from navcore.search.protocols import Graph, Heuristic
from navcore.terrain.surface import Places
from navcore.threads import spread

FOUND = STATUSES.index(RouteStatus.FOUND)
UNREACHABLE = STATUSES.index(RouteStatus.UNREACHABLE)
BUDGET_SPENT = STATUSES.index(RouteStatus.BUDGET_SPENT)

# Paths are handed over for smoothing once they hold this many nodes between them.
_PATH_NODES = 1 << 14
# Starting a search and smoothing each node of its path are worth about this many expansions.
_WORK_PER_QUERY, _WORK_PER_PATH_NODE = 20, 4
_WORK_BETWEEN_SIGNALS = 2_000_000

_NEXT, _UNDER_WAY, _SPENT = range(3)


class Queries(NamedTuple):
    starts: Ints
    goals: Ints
    cancelled: Bools
    statuses: Bytes
    expanded: Ints
    most_expanded: int  # by any one search
    reopen: bool


class Lane(NamedTuple):
    queries: Ints
    progress: Ints
    search: Search


class Finished(NamedTuple):
    """Queries that ended together. One that found no route has an empty line."""

    queries: Ints
    lines: Lines
    costs: Floats


def batch_length(layer: Layer, planner: str, goals: Ints) -> int:
    """How many of these goals, from the front, can share one heuristic."""
    if planner != "learned":
        return len(goals)
    firsts = np.sort(np.unique(goals, return_index=True)[1])
    fitting = layer.model().batch_size
    return int(firsts[fitting]) if len(firsts) > fitting else len(goals)


class Batch:
    def __init__(
        self,
        layer: Layer,
        planner: str,
        starts: Places,
        goals: Places,
        *,
        smooth: bool,
        lanes: int,
        threads: int,
        most_expanded: int = UNLIMITED,
    ) -> None:
        count = len(starts.nodes)
        self.queries = Queries(
            starts.nodes,
            goals.nodes,
            np.zeros(count, np.bool_),
            np.full(count, UNREACHABLE, np.uint8),
            np.zeros(count, np.int64),
            most_expanded,
            # An inconsistent model would reopen nodes over and over, for little gain.
            reopen=planner != "learned",
        )
        self._layer, self._smooth, self._threads = layer, smooth, threads
        self._ends = np.column_stack([starts.points, goals.points])
        self._heuristic = layer.heuristic(planner, goals.nodes, threads)
        self._lanes = [
            Lane(np.arange(lane, count, lanes), np.zeros(3, np.int64), layer.take_search())
            for lane in range(min(lanes, count))
        ]

    @property
    def done(self) -> bool:
        return not self._lanes

    def finish(self) -> Iterator[Finished]:
        """Run to the end, in slices short enough for Ctrl-C to be heard between them."""
        while not self.done:
            yield from self.advance(_WORK_BETWEEN_SIGNALS)[0]

    def advance(self, budget: int) -> tuple[list[Finished], int]:
        """Give each lane `budget` work. Returns what ended, and the most that any lane spent."""
        lanes = self._lanes
        by_lane = spread(lambda i: self._run(lanes[i], budget), len(lanes), self._threads)
        spent = max((int(lane.progress[_SPENT]) for lane in lanes), default=0)
        self._lanes = []
        for lane in lanes:
            if lane.progress[_NEXT] < len(lane.queries):
                self._lanes.append(lane)
            else:
                self._layer.return_search(lane.search)
        return [finished for results in by_lane for finished in results], spent

    def _run(self, lane: Lane, budget: int) -> list[Finished]:
        layer, results = self._layer, []
        paths = np.empty(len(layer.regions) + _PATH_NODES, np.int32)
        lane.progress[_SPENT] = 0
        while lane.progress[_NEXT] < len(lane.queries) and lane.progress[_SPENT] < budget:
            waiting = lane.queries[lane.progress[_NEXT] :]
            bounds = np.zeros(len(waiting) + 1, np.int64)
            count = _find_paths(
                layer.graph,
                layer.regions,
                self._heuristic,
                self.queries,
                lane,
                budget,
                paths,
                bounds,
            )
            if count:
                ended, bounds = waiting[:count], bounds[: count + 1]
                lines, costs = shape_paths(
                    layer.surface,
                    layer.gait,
                    paths[: bounds[-1]],
                    bounds,
                    self._ends[ended],
                    self._smooth,
                )
                results.append(Finished(ended, lines, costs))
        return results


@kernel
def _find_paths(
    graph: Graph,
    regions: Ints32,
    heuristic: Heuristic,
    queries: Queries,
    lane: Lane,
    budget: int,
    paths: Ints32,
    bounds: Ints,
) -> int:
    """Run a lane until its queries, its budget or `paths` run out. Returns how many ended."""
    search, progress, count = lane.search, lane.progress, 0
    while progress[_NEXT] < len(lane.queries) and bounds[count] <= _PATH_NODES:
        query, nodes = lane.queries[progress[_NEXT]], 0
        start, goal = queries.starts[query], queries.goals[query]
        if regions[start] == regions[goal] and not queries.cancelled[query]:
            if not progress[_UNDER_WAY]:
                restart(search)
                add_source(search, start)
                progress[_UNDER_WAY] = 1
            allowed = min(
                budget - progress[_SPENT], queries.most_expanded - queries.expanded[query]
            )
            outcome = resume(search, graph, heuristic.aimed_at(goal), goal, allowed, queries.reopen)
            progress[_SPENT] += search.counters[EXPANDED] - queries.expanded[query]
            queries.expanded[query] = search.counters[EXPANDED]
            if outcome == Outcome.FOUND:
                queries.statuses[query] = FOUND
                nodes = trace(search, goal, paths[bounds[count] :])
            elif outcome == Outcome.PAUSED:
                if queries.expanded[query] < queries.most_expanded:
                    break
                queries.statuses[query] = BUDGET_SPENT
        bounds[count + 1] = bounds[count] + nodes
        count += 1
        progress[_NEXT] += 1
        progress[_UNDER_WAY] = 0
        if not queries.cancelled[query]:
            progress[_SPENT] += _WORK_PER_QUERY + _WORK_PER_PATH_NODE * nodes
        if progress[_SPENT] >= budget:
            break
    return count
