"""Who takes part: the caller's planners and models, and the rivals that every comparison shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.planning.layer import Layer
from navcore.planning.planners import LEARNED, Choice, Method, is_two_way, method_for
from navcore.planning.routes import Order, plan_routes
from navcore.threads import available
from navcore_bake.trials import cell_places

REFERENCE = "astar"
_HEAVIEST, _HALVINGS, _MATCHING_QUERIES = 5.0, 12, 1000


class Contender(NamedTuple):
    name: str
    method: Method


def chosen_contenders(
    layer: Layer, planners: Sequence[str], models: Sequence[str]
) -> list[Contender]:
    """The reference comes first. Without `planners`, each model runs in each way that differs."""
    contenders = {REFERENCE: Method("astar"), "landmarks": Method("exact")}
    for planner in planners or ("fast", *(LEARNED if models else ())):
        names: Sequence[str | None] = models if models and planner in LEARNED else (None,)
        for model in names:
            method = method_for(layer, Choice(planner, model=model))
            is_repeat = planner == LEARNED[1] and is_two_way(
                layer, method._replace(planner="learned")
            )
            if planner != "exact" and (planners or not is_repeat):
                contenders[planner if model is None else f"{planner} {model}"] = method
    return [Contender(*item) for item in contenders.items()]


def weighted_rivals(layer: Layer, queries: Ints, optimal: Floats, excess: float) -> list[Contender]:
    """A* and landmarks, each at the least weight that gives this mean excess on these queries."""
    sample = (
        cell_places(queries[:_MATCHING_QUERIES, 0]),
        cell_places(queries[:_MATCHING_QUERIES, 1]),
    )

    def matched(planner: str) -> Method:
        low, high = 1.0, _HEAVIEST
        for _ in range(_HALVINGS):
            method = Method(planner, weight=(low * high) ** 0.5)
            routes = plan_routes(Order(layer, method, smooth=False, threads=available()), *sample)
            ratio = np.mean([route.cost for route in routes] / optimal[:_MATCHING_QUERIES])
            low, high = (method.weight, high) if ratio - 1 < excess else (low, method.weight)
        return Method(planner, weight=high)

    return [
        Contender("weighted astar", matched("astar")),
        Contender("weighted landmarks", matched("exact")),
    ]


def bytes_of(layer: Layer, method: Method) -> int:
    """What it reads beside the heights and the arcs' costs."""
    if method.model is not None:
        return method.model.size + (0 if method.model.info.dense else layer.potentials.nbytes)
    if method.planner == "fast":
        tiles = layer.tiles
        parts = layer.potentials, layer.bearings.table, tiles.portals, tiles.arcs, tiles.trees
        return sum(part.nbytes for part in parts)
    return layer.potentials.nbytes if method.planner == "exact" else 0
