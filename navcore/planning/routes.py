"""Routes for callers who wait for them."""

import numpy as np

from navcore.planning.batch import Batch, batch_length
from navcore.planning.layer import Layer
from navcore.planning.route import STATUSES, Route
from navcore.planning.shaping import drape
from navcore.search.astar import UNLIMITED
from navcore.terrain.surface import Places


def plan_routes(
    layer: Layer,
    planner: str,
    starts: Places,
    goals: Places,
    *,
    smooth: bool,
    threads: int,
    most_expanded: int = UNLIMITED,
) -> list[Route]:
    routes: dict[int, Route] = {}
    # Equal goals go together, so that no heuristic map is inferred twice.
    waiting = np.argsort(goals.nodes, kind="stable")
    while len(waiting):
        length = batch_length(layer, planner, goals.nodes[waiting])
        taken, waiting = waiting[:length], waiting[length:]
        batch = Batch(
            layer,
            planner,
            starts.take(taken),
            goals.take(taken),
            smooth=smooth,
            lanes=threads,
            threads=threads,
            most_expanded=most_expanded,
        )
        for finished in batch.finish():
            points, bounds, lengths = drape(layer.surface, finished.lines)
            for i, query in enumerate(finished.queries.tolist()):
                routes[int(taken[query])] = Route(
                    STATUSES[batch.queries.statuses[query]],
                    points[bounds[i] : bounds[i + 1]].copy(),
                    float(finished.costs[i]),
                    float(lengths[i]),
                    int(batch.queries.expanded[query]),
                )
        del batch  # Frees its heuristic maps before the next are inferred.
    return [routes[index] for index in range(len(routes))]
