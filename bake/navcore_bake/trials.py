"""The trials stage: try each planner on sample queries, and settle what `auto` means."""

import msgspec
import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.planning.layer import Layer
from navcore.planning.routes import plan_routes
from navcore.storage.manifest import LayerInfo, Trial
from navcore.terrain.surface import Places
from navcore.threads import available

MOST_EXCESS = 0.01
_TUNINGS = ((1.02, 1.0), (1.02, 1.02), (1.02, 1.05), (1.1, 1.02), (1.1, 1.05))  # ceiling, weight
# The sample is small, so a tuning must stay well under the limit to be trusted.
_TUNED_EXCESS = 0.007
# One goal's inference is bound by memory, and reads about this many values in one expansion's time.
_VALUES_PER_EXPANSION = 500


def bake_trials(layer: Layer) -> LayerInfo:
    count = 64 if len(layer.regions) < 2_000_000 else 16
    starts, goals = (_places(nodes) for nodes in sample_pairs(layer.regions, count))

    def run(planner: str) -> tuple[Floats, float]:
        routes = plan_routes(layer, planner, starts, goals, smooth=False, threads=available())
        costs = np.array([route.cost for route in routes])
        return costs, float(np.mean([route.expanded for route in routes]))

    optimal, exact = run("exact")
    plain = run("astar")[1]
    trials = {"exact": Trial(exact, exact, 0.0), "astar": Trial(plain, plain, 0.0)}
    models = dict(layer.info.models)
    for name, model in models.items():
        inference = model.anchors * len(layer.regions) / _VALUES_PER_EXPANSION
        results = []
        for ceiling, weight in _TUNINGS:
            layer.model(name).info = msgspec.structs.replace(model, ceiling=ceiling, weight=weight)
            costs, expanded = run("learned")
            excess = max(float(np.mean((costs - optimal) / np.maximum(optimal, 1e-12))), 0.0)
            results.append((Trial(expanded, expanded + inference, excess), layer.model(name).info))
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
