"""The planners and models to compare: the caller's, and the baselines that are always run."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from navcore import Route
from navcore.arrays import Floats, Ints
from navcore.internal.search import (
    LEARNED,
    Method,
    PlannerChoice,
    ProfileGraph,
    RouteSettings,
    TerrainGraph,
    is_portable,
    is_two_way,
    method_for,
    plan_routes,
)
from navcore.threads import available
from navcore_bake.trials import cell_places

REFERENCE = "astar"
_HEAVIEST, _HALVINGS, _MATCHING_QUERIES = 5.0, 12, 1000


class Contender(NamedTuple):
    name: str
    method: Method

    @property
    def is_learned(self) -> bool:
        return self.name.startswith(LEARNED)


def cell_routes(graph: ProfileGraph, method: Method, queries: Ints, threads: int) -> list[Route]:
    """Unsmoothed routes for (N, 2) start and goal nodes."""
    settings = RouteSettings(graph, method, smooth=False, threads=threads)
    return plan_routes(settings, *map(cell_places, queries.T.copy()))


def chosen_contenders(
    graph: ProfileGraph, planners: Sequence[str], models: Sequence[str]
) -> list[Contender]:
    """Plain A* and landmarks, and then the planners asked for.

    Without `planners`, these are `fast` and each model in each learned planner that differs.
    """
    contenders = {REFERENCE: Method("astar"), "landmarks": Method("exact")}
    for planner in planners or ("fast", *(LEARNED if models else ())):
        names: Sequence[str | None] = models if models and planner in LEARNED else (None,)
        for model in names:
            method = method_for(graph, PlannerChoice(planner, model=model))
            is_repeat = planner == LEARNED[1] and is_two_way(
                graph, method._replace(planner="learned")
            )
            if planner != "exact" and (planners or not is_repeat):
                contenders[planner if model is None else f"{planner} {model}"] = method
    return [Contender(*item) for item in contenders.items()]


def weighted_rivals(
    graph: ProfileGraph, queries: Ints, optimal: Floats, excess: float, mix: Method | None = None
) -> list[Contender]:
    """Weighted A* and landmarks, each at the least weight that gives this mean excess.

    A `mix` has a search of its own, so a third rival is that search with a blend weight of 0.
    """
    sample = queries[:_MATCHING_QUERIES]

    def matched(at_weight: Callable[[float], Method]) -> Method:
        low, high = 1.0, _HEAVIEST
        for _ in range(_HALVINGS):
            weight = (low * high) ** 0.5
            costs = [one.cost for one in cell_routes(graph, at_weight(weight), sample, available())]
            is_under = np.mean(costs / optimal[:_MATCHING_QUERIES]) - 1 < excess
            low, high = (weight, high) if is_under else (low, weight)
        return at_weight(high)

    def unblended(weight: float) -> Method:
        assert mix is not None
        assert mix.model is not None
        model = copy.copy(mix.model)
        model.info = msgspec.structs.replace(model.info, blend_weight=0.0, weight=weight)
        return mix._replace(model=model)

    rivals = {
        "weighted astar": lambda weight: Method("astar", weight=weight),
        "weighted landmarks": lambda weight: Method("exact", weight=weight),
        **({} if mix is None else {"two-way landmarks": unblended}),
    }
    return [Contender(name, matched(at_weight)) for name, at_weight in rivals.items()]


def bytes_of(graph: ProfileGraph, method: Method) -> int:
    """The bytes of precomputed data that a method reads, besides heights and arc costs."""
    if method.model is not None:
        info = method.model.info
        return method.model.size + graph.potentials.array.nbytes * (
            is_portable(info) or not info.dense
        )
    if method.planner == "fast" and isinstance(graph, TerrainGraph):
        tiles = graph.tiles
        parts = graph.stored.portal_landmarks.table, tiles.portals, tiles.arcs, graph.trees.array
        return graph.potentials.array.nbytes + sum(part.nbytes for part in parts)
    return graph.potentials.array.nbytes if method.planner in ("exact", "fast") else 0
