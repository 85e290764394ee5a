"""The trials stage: try each planner on sample queries, and settle what `auto` means."""

import math

import msgspec
import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.planning.layer import Layer
from navcore.planning.planners import EFFORTS, Method
from navcore.planning.routes import Order, plan_routes
from navcore.storage.manifest import LayerInfo, Trial
from navcore.terrain.places import Places
from navcore.threads import available
from navcore_bake.sizes import is_large

MOST_EXCESS = 0.01
_TUNINGS = ((1.02, 1.0), (1.02, 1.02), (1.02, 1.05), (1.1, 1.02), (1.1, 1.05))  # ceiling, weight
# The sample is small, so a tuning must stay well under the limit to be trusted.
_TUNED_EXCESS = 0.007
# One goal's inference is bound by memory, and reads about this many values in one expansion's time.
_VALUES_PER_EXPANSION = 250


def bake_trials(layer: Layer) -> LayerInfo:
    count = 24 if is_large(layer.surface) else 64
    starts, goals = (_places(nodes) for nodes in sample_pairs(layer.regions, count))

    def run(planner: str) -> tuple[Floats, float]:
        order = Order(layer, Method(planner, math.inf), smooth=False, threads=available())
        routes = plan_routes(order, starts, goals)
        costs = np.array([route.cost for route in routes])
        return costs, float(np.mean([route.expanded for route in routes]))

    def trial(planner: str, inference: float = 0.0) -> Trial:
        costs, expanded = run(planner)
        excess = float(np.mean((costs - optimal) / np.maximum(optimal, 1e-12)))
        return Trial(
            expanded, expanded * EFFORTS[planner] + inference, excess if excess > 1e-6 else 0.0
        )

    optimal, exact = run("exact")
    trials = {"exact": Trial(exact, exact, 0.0), "fast": trial("fast")}
    # On a large map `astar` would take longer than the rest of the bake, and lose.
    if not is_large(layer.surface):
        trials["astar"] = trial("astar")
    models = dict(layer.info.models)
    for name, model in models.items():
        inference = model.anchors * len(layer.regions) / _VALUES_PER_EXPANSION
        results = []
        for ceiling, weight in _TUNINGS:
            layer.model(name).info = msgspec.structs.replace(model, ceiling=ceiling, weight=weight)
            results.append((trial("learned", inference), layer.model(name).info))
        trials["learned"], models[name] = min(
            results, key=lambda result: (max(result[0].excess, _TUNED_EXCESS), result[0].work)
        )
    accurate = [planner for planner, trial in trials.items() if trial.excess <= MOST_EXCESS]
    auto = min(accurate, key=lambda planner: trials[planner].work)
    return msgspec.structs.replace(layer.info, models=models, trials=trials, auto=auto)


def sample_pairs(regions: Ints32, count: int) -> tuple[Ints, Ints]:
    """Random starts, each with a random goal in its own region."""
    random = np.random.default_rng(0)
    starts = random.choice(np.flatnonzero(regions >= 0), count)
    goals = [random.choice(np.flatnonzero(regions == regions[start])) for start in starts]
    return starts, np.array(goals)


def _places(nodes: Ints) -> Places:
    return Places(np.zeros(len(nodes), np.complex128), nodes)  # Unsmoothed routes need no points.
