"""The planners that a caller can choose, and what makes one ready for some queries."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from navcore import checks
from navcore.arrays import Ints
from navcore.errors import InputError
from navcore.graph import NO_NODE
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.scratch import Scratch
from navcore.pathfinding.inference.batches import Inference, InferenceCache
from navcore.pathfinding.inference.device import has_runtime
from navcore.pathfinding.search.solvers import Solver
from navcore.pathfinding.solver_factories import DEFAULT_RATIO, Method, is_two_way, solver_for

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


class PlannerChoice(NamedTuple):
    """The `planner`, `max_excess` and `model` arguments as a caller gave them, unchecked."""

    planner: str
    max_excess: float | None = None
    model: str | None = None
    on_cpu: bool = False  # whether the model must run there


def method_for(graph: ProfileGraph, choice: PlannerChoice) -> Method:
    """Check a caller's choice against this graph, and resolve `auto`."""
    planner, max_excess, model, on_cpu = choice
    checks.choice(planner, PLANNERS, "planner")
    ratio = math.inf
    if planner == "auto":
        best = "fast" if graph.info.auto == "learned" and not has_runtime() else graph.info.auto
        planner = best if model is None else "learned"
        ratio = DEFAULT_RATIO if planner == "learned" else ratio  # The others hold it themselves.
    if model is not None and planner not in LEARNED:
        raise InputError(f"the planner {planner} takes no model; {' and '.join(LEARNED)} do")
    if max_excess is not None:
        ratio = 1 + checks.number(max_excess, "max_excess", 0)
        planner = "bidirectional" if planner == "bidirectional-first" else planner
    if planner not in LEARNED:
        return Method(planner, ratio, None)
    return Method(planner, ratio, graph.model(model).on_cpu if on_cpu else graph.model(model))


def keys_for(graph: ProfileGraph, method: Method, starts: Ints, goals: Ints) -> Ints:
    """(queries, 1 or 2): the keys of the rows that the model must infer for each query."""
    assert method.model is not None
    ends = (goals, starts) if is_two_way(graph, method) else (goals,)
    return np.column_stack(
        [method.model.keys(graph.proxies_of(nodes), bool(k)) for k, nodes in enumerate(ends)]
    )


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
        self.effort = EFFORTS[method.planner]
        self._graph, self._method = graph, method
        self.inference = None
        if method.model is not None:
            keys = keys_for(graph, method, starts, goals)
            keys[~graph.reach.joined(starts, goals)] = NO_NODE
            self.inference = Inference(method.model, keys, cache, graph.shared.revision)

    def solver(self, scratch: Scratch) -> Solver:
        graph, method = self._graph, self._method
        if self.inference is not None:
            return solver_for(graph, scratch, method, self.inference)
        key = graph, graph.version, method
        return scratch.get(method.planner, key, lambda: solver_for(graph, scratch, method, None))
