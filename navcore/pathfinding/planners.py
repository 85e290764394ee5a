"""What each planner's name means: a graph, a heuristic and a way of searching, put together."""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from navcore import checks
from navcore.arrays import Ints
from navcore.errors import InputError
from navcore.graph import NO_NODE, Graph, new_arcs
from navcore.pathfinding.estimates import landmarks, learned_from, straight_line
from navcore.pathfinding.graphs.fast import audit_of, portal_heuristic
from navcore.pathfinding.graphs.level_graph import LevelGraph
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.scratch import Scratch
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.hierarchy.hubs import SPACING, HubGraph, HubHeuristic
from navcore.pathfinding.hierarchy.portal_graph import node_count, portal_graph_of
from navcore.pathfinding.inference.batches import Inference, InferenceCache
from navcore.pathfinding.inference.model import Model
from navcore.pathfinding.search.astar import BestFirst, new_search
from navcore.pathfinding.search.bucket_queue import bucket_queue_for
from navcore.pathfinding.search.heuristics import BalancedHeuristic
from navcore.pathfinding.search.learned import FallbackHeuristic
from navcore.pathfinding.search.protocols import Frontier, Heuristic
from navcore.pathfinding.search.solvers import (
    AT_FIRST_MEETING,
    WHEN_LIKELY_BEST,
    WHEN_PROVEN_BEST,
    Bidirectional,
    BoundCheck,
    BoundedSuboptimal,
    GridBoundCheck,
    SearchSide,
    Solver,
    Unidirectional,
    new_solver_state,
)
from navcore.pathfinding.smoothing.bound_check import smoothed_bound_check
from navcore.terrain.grid import room_for_arcs, room_for_links

# About how long one expansion takes, against `exact`'s. Budgets and `auto` count work in that unit.
EFFORTS = {
    "astar": 2,
    "bidirectional": 2,
    "bidirectional-first": 2,
    "exact": 1,
    "fast": 3,
    "learned": 3,
    "learned-bidirectional": 3,
}
LEARNED = ("learned", "learned-bidirectional")
PLANNERS = ("auto", *EFFORTS)

# The most that a route by `auto` or `fast` costs over the optimum, unless the caller sets a bound.
DEFAULT_RATIO = 1.045

_BUCKETS_PER_ARC = 10  # for `exact`
_FAST_WEIGHT = 1.005
# A way by the hubs is about this much longer than the landmarks say, and smoothing makes that good.
_HUBS_WEIGHT = 1.1
_SHORTCUT_WEIGHT = 1.03  # The landmarks, which stand in for a model there, can bear no more.
# One poor crossing can be a large share of a short route, so `fast` leaves the shortest to `exact`.
_EXACT_STEPS = 64  # of the median cost


class PlannerChoice(NamedTuple):
    """The `planner`, `max_excess` and `model` arguments as a caller gave them, unchecked."""

    planner: str
    max_excess: float | None = None
    model: str | None = None


class Method(NamedTuple):
    """A checked `PlannerChoice`, with `auto` resolved and the model loaded."""

    planner: str  # never `auto`
    most_ratio: float = math.inf  # of a route's cost to the optimum
    model: Model | None = None  # for the learned planners
    weight: float = 1.0  # for `astar` and `exact`, as rivals to a model


def method_for(graph: ProfileGraph, choice: PlannerChoice) -> Method:
    """Check a caller's choice against this graph, and resolve `auto`."""
    planner, max_excess, model = choice
    checks.choice(planner, PLANNERS, "planner")
    ratio = math.inf
    if planner == "auto":
        planner = graph.info.auto if model is None else "learned"
        ratio = DEFAULT_RATIO if planner == "learned" else ratio  # The others hold it themselves.
    if model is not None and planner not in LEARNED:
        raise InputError(f"the planner {planner} takes no model; {' and '.join(LEARNED)} do")
    if max_excess is not None:
        ratio = 1 + checks.number(max_excess, "max_excess", 0)
        planner = "bidirectional" if planner == "bidirectional-first" else planner
    return Method(planner, ratio, graph.model(model) if planner in LEARNED else None)


def effort_of(graph: ProfileGraph, method: Method) -> int:
    """The work of one expansion. On a level most of `fast`'s are those of its proof, by `exact`."""
    is_by_hubs = method.planner == "fast" and isinstance(graph, LevelGraph)
    return 2 if is_by_hubs else EFFORTS[method.planner]


def is_two_way(graph: ProfileGraph, method: Method) -> bool:
    """Whether a learned planner searches from both ends, which rules out bounds and shortcuts."""
    if method.model is None or method.most_ratio < math.inf or len(graph.bounds.shortcuts.costs):
        return False
    return method.planner == "learned-bidirectional" or not method.model.info.dense


def keys_for(graph: ProfileGraph, method: Method, starts: Ints, goals: Ints) -> Ints:
    """(queries, 1 or 2): the keys of the rows that the model must infer for each query."""
    assert method.model is not None
    ends = (goals, starts) if is_two_way(graph, method) else (goals,)
    return np.column_stack([method.model.keys(nodes, bool(k)) for k, nodes in enumerate(ends)])


def batch_length(graph: ProfileGraph, method: Method, starts: Ints, goals: Ints) -> int:
    """How many of these queries, from the front, one `Planner` can serve."""
    if method.model is None or 2 * len(goals) <= method.model.batch_size:
        return len(goals)
    keys, fitting = keys_for(graph, method, starts, goals), method.model.batch_size
    firsts = np.sort(np.unique(keys, return_index=True)[1]) // keys.shape[1]
    return max(int(firsts[fitting]), 1) if len(firsts) > fitting else len(goals)


class SolverSource(Protocol):
    """Supplies a batch's lanes with solvers. `effort` is the work of one expansion."""

    effort: int

    def solver(self, scratch: Scratch) -> Solver: ...


class Planner:
    """A method, made ready for some queries. Its solvers must wait for its `inference`, if any."""

    def __init__(
        self, graph: ProfileGraph, method: Method, starts: Ints, goals: Ints, cache: InferenceCache
    ) -> None:
        self.effort = effort_of(graph, method)
        self._graph, self._method = graph, method
        self.inference = None
        if method.model is not None:
            keys = keys_for(graph, method, starts, goals)
            keys[~graph.reach.joined(starts, goals)] = NO_NODE
            self.inference = Inference(method.model, keys, cache, graph.shared.revision)

    def solver(self, scratch: Scratch) -> Solver:
        graph, method, factory = self._graph, self._method, _SolverFactory(self._graph, scratch)
        if self.inference is not None:
            return factory.learned(method, self.inference)
        key = graph, graph.version, method
        return scratch.get(method.planner, key, lambda: factory.solver(method))


class _SolverFactory:
    """Builds the solvers for one graph out of one scratch."""

    def __init__(self, graph: ProfileGraph, scratch: Scratch) -> None:
        self._graph, self._scratch = graph, scratch

    def solver(self, method: Method) -> Solver:
        graph = self._graph
        match method.planner:
            case "exact" if method.weight == 1:
                return self._exact()
            case "astar" | "exact":
                search = self._search()._replace(weight=method.weight, reopen=method.weight == 1)
                heuristic = straight_line if method.planner == "astar" else landmarks
                return self._one_way(graph.forward, heuristic(graph), search)
            case "fast" if isinstance(graph, LevelGraph):
                return self._by_hubs(graph, method.most_ratio)
            case "fast" if isinstance(graph, TerrainGraph):
                return self._by_tiles(graph, method.most_ratio)
        is_first = method.planner == "bidirectional-first"
        ahead, behind = (
            BalancedHeuristic(straight_line(graph), straight_line(graph), 0.0 if is_first else 0.5)
            for _ in range(2)
        )
        return self._two_way(ahead, behind, AT_FIRST_MEETING if is_first else WHEN_PROVEN_BEST)

    def learned(self, method: Method, inference: Inference) -> Solver:
        assert method.model is not None
        graph, info = self._graph, method.model.info
        has_shortcuts = len(graph.bounds.shortcuts.costs) > 0
        weight = min(info.weight, _SHORTCUT_WEIGHT) if has_shortcuts else info.weight
        # An inconsistent model would reopen nodes over and over, for little gain.
        options: dict[str, Any] = {"reopen": False, "lean": 1 - 1 / weight}
        ahead = learned_from(graph, info, inference)
        if is_two_way(graph, method):
            behind = learned_from(graph, info, inference, backward=True)
            stop = AT_FIRST_MEETING if info.dense else WHEN_LIKELY_BEST
            return self._two_way(ahead, behind, stop, **options)
        search = self._search()._replace(**options)
        solver = self._one_way(graph.forward, FallbackHeuristic(ahead, landmarks(graph)), search)
        ratio = method.most_ratio
        return solver if ratio == math.inf else self._bounded(solver, GridBoundCheck(), ratio, 0)

    def _bounded(
        self, quick: Unidirectional, check: BoundCheck, most_ratio: float, exact_steps: int
    ) -> BoundedSuboptimal:
        """Hold a quick solver to a bound. A route of under about `exact_steps` goes to `exact`."""
        ratio = DEFAULT_RATIO if most_ratio == math.inf else most_ratio
        exact_below = exact_steps * self._graph.info.graph.typical_arc if ratio > 1 else math.inf
        stage = np.zeros(1, np.int64)
        return BoundedSuboptimal(quick, self._exact(), check, ratio, exact_below, stage)

    def _search(self, name: str = "search") -> BestFirst:
        return self._scratch.get(name, None, lambda: new_search(self._graph.cells))

    def _one_way(
        self, graph: Graph, heuristic: Heuristic, frontier: Frontier, nodes: int = 0
    ) -> Unidirectional:
        cells, arcs = self._graph.cells, room_for_arcs(self._graph.forward)
        room = self._scratch.get("nodes", None, lambda: np.empty(cells, np.int32))
        room = room if nodes <= len(room) else np.empty(nodes, np.int32)
        return Unidirectional(graph, heuristic, frontier, arcs, room, new_solver_state())

    def _exact(self) -> Unidirectional:
        graph = self._graph
        grid, size = graph.forward, room_for_links(graph.forward)
        queue = self._scratch.get("bucket queue", size, lambda: bucket_queue_for(grid, 1.0))
        width = graph.least_arc * min(1 / _BUCKETS_PER_ARC, graph.discounts.least_factor)
        buckets = queue.buckets._replace(width=width)
        return self._one_way(grid, landmarks(graph), queue._replace(buckets=buckets))

    def _by_hubs(self, graph: LevelGraph, most_ratio: float) -> BoundedSuboptimal:
        grid, count = HubGraph(graph.hubs, np.zeros(2, np.int64)), len(graph.hubs.nodes) + 2
        search = self._scratch.get("abstract search", count, lambda: new_search(count))
        search = search._replace(weight=_HUBS_WEIGHT, reopen=False)
        solver = self._one_way(grid, HubHeuristic(grid, landmarks(graph)), search, count)
        check = smoothed_bound_check(graph.smoother, graph.cells)
        return self._bounded(solver._replace(arcs=new_arcs(count)), check, most_ratio, 2 * SPACING)

    def _by_tiles(self, graph: TerrainGraph, most_ratio: float) -> BoundedSuboptimal:
        portals = portal_graph_of(graph.forward, graph.tiles)
        nodes = node_count(portals.nodes)
        search = self._scratch.get("abstract search", nodes, lambda: new_search(nodes))
        search = search._replace(weight=_FAST_WEIGHT, reopen=False)
        heuristic = portal_heuristic(graph, portals.nodes)
        solver = self._one_way(portals, heuristic, search, nodes)
        audit = audit_of(graph, heuristic, proves_all=most_ratio < math.inf)
        return self._bounded(solver, audit, most_ratio, _EXACT_STEPS)

    def _two_way(
        self, ahead: Heuristic, behind: Heuristic, stop: int, **options: Any
    ) -> Bidirectional:
        graph = self._graph
        return Bidirectional(
            SearchSide(graph.forward, ahead, self._search()._replace(**options)),
            SearchSide(graph.backward, behind, self._search("backward search")._replace(**options)),
            stop,
            room_for_arcs(graph.forward),
            new_solver_state(),
        )
