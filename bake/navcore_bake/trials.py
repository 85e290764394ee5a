"""The trials stage: try each planner on sample queries, and settle what `auto` means."""

import math

import msgspec
import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.internal.maps import Places
from navcore.internal.search import (
    DEFAULT_RATIO,
    EFFORTS,
    Method,
    Model,
    ProfileGraph,
    RouteSettings,
    heuristic_maps,
    is_large,
    plan_routes,
)
from navcore.storage.manifest import ProfileInfo, Trial, model_member
from navcore.threads import available
from navcore_bake.learning import MIX

MOST_EXCESS = 0.01
_BLEND_WEIGHTS = 0.7, 0.4, 0.0  # The last needs no model, so some tuning is always accurate.
_WEIGHTS = 1.0, 1.01, 1.02, 1.035, 1.05, 1.065, 1.08, 1.1, 1.12, 1.15, 1.2
# A tuning's mean excess, with this many standard errors, must stay well under the limit, so that
# a user's few dozen routes do too.
_TUNED_EXCESS, _MARGIN = 0.008, 2
_MOST_TUNING_QUERIES, _TUNING_CELLS = 1024, 100_000_000
_MOST_TEST_GOALS, _TEST_CELLS = 32, 10_000_000


class TrialQueries:
    """Random queries and their optimal costs, against which planners are tried."""

    def __init__(self, graph: ProfileGraph, count: int) -> None:
        components = graph.reach.components[: graph.space.node_count]
        self._graph, self._ends = graph, sample_pairs(components, count)
        self.optimal, self.exact_expanded = self._plan(Method("exact"))

    def trial(self, method: Method, inference: float = 0.0) -> tuple[Trial, float]:
        """How a method does on the queries, and the standard error of its mean excess."""
        costs, expanded = self._plan(method)
        excesses = (costs - self.optimal) / np.maximum(self.optimal, 1e-12)
        excess, work = float(excesses.mean()), expanded * EFFORTS[method.planner] + inference
        standard_error = float(excesses.std()) / math.sqrt(len(excesses))
        return Trial(expanded, work, excess if excess > 1e-6 else 0.0), standard_error

    def tuning(self, model: Model) -> tuple[float, bool]:
        """A model's mean expansions at its present weights, and whether it is accurate enough."""
        trial, standard_error = self.trial(Method("learned", model=model))
        return trial.expanded, trial.excess + _MARGIN * standard_error <= _TUNED_EXCESS

    def _plan(self, method: Method) -> tuple[Floats, float]:
        settings = RouteSettings(self._graph, method, smooth=False, threads=available())
        routes = plan_routes(settings, *map(self._graph.space.centres, self._ends))
        costs = np.array([route.cost for route in routes])
        return costs, float(np.mean([route.expanded for route in routes]))


def bake_trials(graph: ProfileGraph) -> ProfileInfo:
    count = 24 if is_large(graph.space.surface) else 64
    queries, models = TrialQueries(graph, count), dict(graph.info.models)
    exact = Trial(queries.exact_expanded, queries.exact_expanded, 0.0)
    trials = {"exact": exact, "fast": queries.trial(Method("fast"))[0]}
    # On a large map `astar` would take longer than the rest of the bake, and lose.
    if not is_large(graph.space.surface):
        trials["astar"] = queries.trial(Method("astar"))[0]
    # The paper's models are not tried: one of their maps is more work than any search.
    if MIX in models:
        model = graph.model(MIX)
        many = min(_TUNING_CELLS // graph.node_count, _MOST_TUNING_QUERIES, graph.node_count)
        _tune(model, TrialQueries(graph, many) if many > count else queries)
        inference = sum(run.work for run in model.runs(2))
        # As `auto` would run it, with its proofs.
        trials["learned"] = queries.trial(Method("learned", DEFAULT_RATIO, model), inference)[0]
        models[MIX] = msgspec.structs.replace(model.info, error=_unseen_error(graph, model))
    accurate = [planner for planner, trial in trials.items() if trial.excess <= MOST_EXCESS]
    auto = min(accurate, key=lambda planner: trials[planner].work)
    return msgspec.structs.replace(graph.info, models=models, trials=trials, auto=auto)


def _tune(model: Model, queries: TrialQueries) -> None:
    """Give a model the blend weight and weight that expand least within the limit on excess."""
    best, least = msgspec.structs.replace(model.info, blend_weight=0.0, weight=1.0), math.inf
    for blend_weight in _BLEND_WEIGHTS:
        low, high = 0, len(_WEIGHTS)
        while low < high:
            middle = (low + high) // 2
            model.info = msgspec.structs.replace(
                best, blend_weight=blend_weight, weight=_WEIGHTS[middle]
            )
            expanded, is_accurate = queries.tuning(model)
            if is_accurate and expanded < least:
                best, least = model.info, expanded
            # A lower weight would only expand more.
            is_hopeless = not is_accurate and expanded >= least
            low, high = (middle + 1, high) if is_accurate else (low, low if is_hopeless else middle)
    model.info = best


def _unseen_error(graph: ProfileGraph, model: Model) -> float:
    """The `heuristic_error` of `landmark-mix`, for goals that it was not trained on."""
    member = model_member(graph.profile.name, MIX, "seen.npy")
    is_fresh = graph.reach.components >= 0
    is_fresh[graph.shared.members.array(member, np.int64, (model.info.seen,))] = False
    count = min(max(_TEST_CELLS // graph.node_count, 1), _MOST_TEST_GOALS)
    goals = np.random.default_rng(1).choice(np.flatnonzero(is_fresh), (count, 1))
    return heuristic_error(graph, model, goals)


def heuristic_error(graph: ProfileGraph, model: Model, goals: Ints) -> float:
    """The mean relative error of a model's estimates from all nodes to each of (N, 1) goals."""
    total, nodes = 0.0, 0
    for goal in goals:
        true = graph.field(goal, backwards=True)
        # A field also prices the waypoints of gaps that the body reaches, but cannot pass.
        known = np.isfinite(true) & (true > 0) & (graph.reach.components >= 0)
        total += np.abs(heuristic_maps(graph, model, goal, 1)[0, known] / true[known] - 1).sum()
        nodes += int(known.sum())
    return float(total) / max(nodes, 1)


def sample_pairs(regions: Ints32, count: int) -> tuple[Ints, Ints]:
    """Random starts, each with a random goal in its own patch."""
    random = np.random.default_rng(0)
    starts = random.choice(np.flatnonzero(regions >= 0), count)
    goals = np.empty_like(starts)
    for region in np.unique(regions[starts]):
        rows = regions[starts] == region
        goals[rows] = random.choice(np.flatnonzero(regions == region), rows.sum())
    return starts, goals


def cell_places(nodes: Ints) -> Places:
    """Nodes as the ends of unsmoothed routes."""
    return Places(np.zeros(len(nodes), np.complex128), nodes)  # Unsmoothed routes need no points.
