"""Ways to find the path between two cells. Each can stop at any expansion and go on later."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.graph import NO_NODE, Arcs, Graph, RelaxableGraph
from navcore.jit import inline, interface, wide
from navcore.pathfinding.search.astar import OPEN, BestFirst, expand_one
from navcore.pathfinding.search.bucket_queue import BucketQueue, settle_for
from navcore.pathfinding.search.heap import OUTSIDE, slot_of
from navcore.pathfinding.search.heuristics import ZeroHeuristic
from navcore.pathfinding.search.protocols import Frontier, Heuristic, SearchStatus

_START, _GOAL, _SOURCE, _NODE, _TURN = range(5)
_QUICK, _EXACT = range(2)


@interface
class Solver(Protocol):
    """Finds the path between two cells, a slice of expansions at a time."""

    def begin(self, start: int, goal: int) -> None: ...

    def advance(self, budget: int) -> tuple[SearchStatus, int]:
        """Expand up to `budget` more nodes, and return how many it took."""

    def path_cost(self) -> float: ...

    def write_path(self, path: Ints32) -> int:
        """Write the cells of the path that was found, and return their number."""


class SolverState(NamedTuple):
    """A solver's scratch."""

    ends: Ints  # the start's and the goal's cells, the start's node, one more node, and a turn
    cost: Floats  # one value


def new_solver_state() -> SolverState:
    return SolverState(np.full(5, NO_NODE, np.int64), np.zeros(1))


@inline
def _trace_back(frontier: Frontier, node: int, path: Ints32) -> int:
    """Write the nodes from this one to the source, and return their number."""
    count = 0
    while node != NO_NODE:
        path[count] = node
        count, node = count + 1, frontier.parent_of(node)
    return count


@inline
def _trace(frontier: Frontier, node: int, path: Ints32) -> int:
    count = _trace_back(frontier, node, path)
    for place in range(count // 2):
        path[place], path[count - 1 - place] = path[count - 1 - place], path[place]
    return count


class Unidirectional(NamedTuple):
    """A* from the start. If its heuristic left out shortcuts that might do better, it reruns."""

    graph: Graph
    heuristic: Heuristic
    frontier: Frontier
    arcs: Arcs
    nodes: Ints32  # room for a path
    task: SolverState  # the goal's node, and the cost above which a shortcut was overlooked

    def begin(self, start: int, goal: int) -> None:
        self.task.ends[_START], self.task.ends[_GOAL] = start, goal
        _set_out(self, 0.0)

    def advance(self, budget: int) -> tuple[SearchStatus, int]:
        spent, goal = 0, self.task.ends[_NODE]
        while True:
            outcome, expanded = self.frontier.resume(
                self.graph, self.arcs, self.heuristic, goal, budget - spent
            )
            spent += expanded
            if outcome != SearchStatus.FOUND or self.path_cost() <= self.task.cost[0]:
                return outcome, spent
            _set_out(self, self.path_cost())

    def path_cost(self) -> float:
        return self.frontier.cost_to(self.task.ends[_NODE])

    def write_path(self, path: Ints32) -> int:
        return self.graph.unpack(self.nodes[: trace_nodes(self)], path)


@inline
def trace_nodes(solver: Unidirectional) -> int:
    """Write the nodes of the path that was found into `solver.nodes`, and return their number."""
    return _trace(solver.frontier, solver.task.ends[_NODE], solver.nodes)


@inline
def _set_out(solver: Unidirectional, horizon: float) -> None:
    task, start, goal = solver.task, solver.task.ends[_START], solver.task.ends[_GOAL]
    source, task.ends[_NODE] = solver.graph.admit(start, goal)
    task.ends[_SOURCE] = source
    task.cost[0] = solver.heuristic.aim(start, goal, horizon)
    solver.frontier.restart(source, solver.heuristic.estimate_from(source))


class SearchSide(NamedTuple):
    """The forward or the backward half of a bidirectional search."""

    graph: Graph
    heuristic: Heuristic
    search: BestFirst


# When a two-way search takes the best meeting so far: at once; when either half expects no better;
# or when the two prove that there is none, which needs `BalancedHeuristic`s.
AT_FIRST_MEETING, WHEN_LIKELY_BEST, WHEN_PROVEN_BEST = range(3)
# A half may have reached a node only over a cliff. That is no meeting, and its key shows it.
_SOUND_KEY = 1.25


class Bidirectional(NamedTuple):
    """A* from both ends, by turns."""

    forward: SearchSide
    backward: SearchSide
    stop: int
    arcs: Arcs
    task: SolverState  # the best meeting so far, and its cost

    def begin(self, start: int, goal: int) -> None:
        self.task.cost[0], self.task.ends[_TURN] = math.inf, 0
        for half, source, target in ((self.forward, start, goal), (self.backward, goal, start)):
            half.heuristic.aim(source, target, math.inf)
            half.search.restart(source, half.heuristic.estimate_from(source))

    def advance(self, budget: int) -> tuple[SearchStatus, int]:
        ahead, behind, task = self.forward, self.backward, self.task
        expanded = 0
        while ahead.search.counters[OPEN] and behind.search.counters[OPEN]:
            # Each side has its own branch, since choosing between them would copy all they hold.
            if task.ends[_TURN]:
                is_over = _take_turn(self, behind, ahead.search, expanded < budget)
            else:
                is_over = _take_turn(self, ahead, behind.search, expanded < budget)
            if is_over:
                break
            if expanded == budget:
                return SearchStatus.PAUSED, expanded
            task.ends[_TURN] ^= 1
            expanded += 1
        return SearchStatus.FOUND if task.cost[0] < math.inf else SearchStatus.EXHAUSTED, expanded

    def path_cost(self) -> float:
        return float(self.task.cost[0])

    def write_path(self, path: Ints32) -> int:
        joint = _trace(self.forward.search, self.task.ends[_NODE], path) - 1
        return joint + _trace_back(self.backward.search, self.task.ends[_NODE], path[joint:])


@inline
def _take_turn(solver: Bidirectional, half: SearchSide, other: BestFirst, expands: bool) -> bool:
    """Note a meeting at one half's best node, and expand that unless the search is over."""
    own, best, node = half.search, solver.task.cost, wide(half.search.heap.nodes[0])
    if own.cost_to(node) + other.cost_to(node) < best[0]:
        best[0], solver.task.ends[_NODE] = own.cost_to(node) + other.cost_to(node), node
    keys = own.heap.keys[0], other.heap.keys[0]
    enough = max(keys) if solver.stop == WHEN_LIKELY_BEST else keys[0] + keys[1]
    has_met = solver.stop == AT_FIRST_MEETING and _has_soundly_reached(other, node)
    is_over = best[0] < math.inf and (best[0] <= enough or has_met)
    if expands and not is_over:
        expand_one(own, half.graph, solver.arcs, half.heuristic)
    return bool(is_over)


@inline
def _has_soundly_reached(search: BestFirst, node: int) -> bool:
    if search.cost_to(node) == math.inf:
        return False
    slot = slot_of(search.heap, node)
    return slot == OUTSIDE or bool(search.heap.keys[slot] <= _SOUND_KEY * search.heap.keys[0])


@interface
class BoundCheck(Protocol):
    """Decides whether a quick solver's route needs a proof that it is within the bound."""

    def cost_to_prove(self, solver: Unidirectional) -> float:
        """The most that the solver's route can cost, or 0 if that route needs no proof."""


class GridBoundCheck(NamedTuple):
    """The `BoundCheck` of a search over the grid, which knows only its route's cost."""

    one: float = 1.0  # numba needs a field

    def cost_to_prove(self, solver: Unidirectional) -> float:
        return self.one * solver.path_cost()


class BoundedSuboptimal(NamedTuple):
    """Bounded-suboptimal search: a quick solver, and an exact one that checks or replaces it.

    To hold the bound, the exact solver need only show that no path is much cheaper than the quick
    one's. That often takes no expansion at all.
    """

    quick: Unidirectional
    exact: Unidirectional  # with a `BucketQueue`
    check: BoundCheck
    most_ratio: float  # of a route's cost to the optimum
    exact_below: float  # a route whose lower bound is less goes straight to the exact solver
    stage: Ints  # scratch: one value

    def begin(self, start: int, goal: int) -> None:
        self.exact.task.ends[_START], self.exact.task.ends[_GOAL] = start, goal
        self.exact.frontier.restart(start, 0.0)  # Aiming it can be slow, and may not be needed.
        self.quick.begin(start, goal)
        self.stage[0] = _QUICK
        if self.quick.heuristic.estimate_from(self.quick.task.ends[_SOURCE]) < self.exact_below:
            self.stage[0] = _EXACT
            _set_out(self.exact, 0.0)

    def advance(self, budget: int) -> tuple[SearchStatus, int]:
        spent, goal, queue = 0, self.exact.task.ends[_GOAL], self.exact.frontier
        if self.stage[0] == _QUICK:
            outcome, spent = self.quick.advance(budget)
            if outcome == SearchStatus.PAUSED:
                return outcome, spent
            cost = (
                self.check.cost_to_prove(self.quick) if outcome == SearchStatus.FOUND else math.inf
            )
            if cost == 0:
                return outcome, spent
            self.stage[0] = _EXACT
            _set_out(self.exact, cost / self.most_ratio if cost < math.inf else 0.0)
            if cost < math.inf:
                settle_for(queue, goal, cost / self.most_ratio)  # type: ignore[arg-type]
        outcome, expanded = self.exact.advance(budget - spent)
        is_proven = outcome == SearchStatus.FOUND and queue.parent_of(goal) == NO_NODE
        if is_proven and goal != self.exact.task.ends[_START]:
            self.stage[0] = _QUICK
        return outcome, spent + expanded

    def path_cost(self) -> float:
        return self.quick.path_cost() if self.stage[0] == _QUICK else self.exact.path_cost()

    def write_path(self, path: Ints32) -> int:
        if self.stage[0] == _QUICK:
            return self.quick.write_path(path)
        return self.exact.write_path(path)


class FlowField(NamedTuple):
    """Follows one goal's flow field, which spreads backwards only as far as its users need."""

    backward: RelaxableGraph
    queue: BucketQueue
    arcs: Arcs
    task: SolverState  # its goal is NO_NODE until the field is begun

    def begin(self, start: int, goal: int) -> None:
        if self.task.ends[_GOAL] != goal:
            self.queue.restart(goal, 0.0)
        self.task.ends[_START], self.task.ends[_GOAL] = start, goal

    def advance(self, budget: int) -> tuple[SearchStatus, int]:
        start = self.task.ends[_START]
        return self.queue.resume(self.backward, self.arcs, ZeroHeuristic(0.0), start, budget)

    def path_cost(self) -> float:
        return self.queue.cost_to(self.task.ends[_START])

    def write_path(self, path: Ints32) -> int:
        return _trace_back(self.queue, self.task.ends[_START], path)
