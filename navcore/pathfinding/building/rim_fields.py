"""A landmark's costs at the tiles' rims, found chunk by chunk so that one is in memory at a time.

A chunk is searched again whenever a neighbour has lowered a cost in their overlap. That search
stops at each rim that it does not improve, so it does little of the work twice.
"""

from collections.abc import Sequence

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.graph import IMPROVEMENT, as_labels
from navcore.pathfinding.building.chunks import Chunks
from navcore.pathfinding.building.workshop import Arrays
from navcore.pathfinding.search.bucket_queue import bucket_queue_for, fill_field
from navcore.terrain.grid import grid_of
from navcore.terrain.tiling import rim_cells, rim_shape

_USUAL_FRONTS = 4  # for which a queue's buckets have room


def rim_field(
    chunks: Chunks, surveys: Sequence[Arrays], entries: Ints, backwards: bool, width: float
) -> Floats:
    """By rim cell, the least cost from any of those `entries`, or `backwards` to one."""
    costs = np.full(rim_shape(chunks.shape), np.inf)
    lowered = np.zeros(costs.shape, np.int32)  # the number of the search that last did so
    costs.flat[entries], lowered.flat[entries] = 0.0, 1
    searched, turn = np.zeros(chunks.total, np.int32), 1

    def least_news(chunk: int) -> float:
        part = chunks.rims_of(chunk)
        return float(costs[part].min(initial=np.inf, where=lowered[part] > searched[chunk]))

    waiting = np.array([least_news(chunk) for chunk in range(chunks.total)])
    while waiting.min() < np.inf:
        chunk, turn = int(waiting.argmin()), turn + 1
        part, arcs = chunks.rims_of(chunk), surveys[chunk]["costs"]
        cells, known = rim_cells(arcs.shape), costs[part]
        grid, is_cell = grid_of(arcs)._replace(backwards=backwards), cells >= 0
        queue = bucket_queue_for(grid, width, _USUAL_FRONTS, paths=False)
        np.maximum.at(queue.labels, cells[is_cell], as_labels(known[is_cell]))
        found = fill_field(queue, grid, cells[is_cell & (lowered[part] > searched[chunk])])[cells]
        is_lower = is_cell & (found < known * IMPROVEMENT)
        known[is_lower], lowered[part][is_lower], searched[chunk] = found[is_lower], turn, turn
        for other in chunks.neighbours(chunk):
            waiting[other] = least_news(other)
    return costs
