"""The graph stage: one profile's arc costs, connected regions and landmarks."""

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.mobility import Profile
from navcore.search.astar import new_search
from navcore.search.fields import cost_field, label_regions
from navcore.storage.manifest import GraphInfo, graph_member
from navcore.terrain.grid import arc_costs, grid_of
from navcore.terrain.surface import Surface
from navcore.threads import available, spread
from navcore_bake.placement import nodes_near, on_rim
from navcore_bake.stages import Parts

_LANDMARK_BYTES = 1 << 30  # A map too large for 16 landmarks within this has 8, or 4.
_QUANTA_PER_ARC = 1024
# Costs past this many quanta are clipped. A clipped potential is still a valid one.
_MOST_QUANTA = 2**30 - 1


def bake_graph(surface: Surface, profile: Profile) -> tuple[GraphInfo, Parts]:
    costs = arc_costs(surface.heights, surface.cell_size, profile.gait)
    is_ground = np.isfinite(surface.heights)
    regions = label_regions(grid_of(costs), is_ground.ravel()).reshape(is_ground.shape)
    least_arc = min(costs[..., 0::2].min(), costs[..., 1::2].min() / np.sqrt(2))
    least_arc = float(least_arc) if np.isfinite(least_arc) else surface.cell_size
    count = next((n for n in (16, 8) if 8 * n * regions.size <= _LANDMARK_BYTES), 4)
    quantum = least_arc / _QUANTA_PER_ARC
    table = _potentials(costs, nodes_near(regions, on_rim(count)), quantum)
    info = GraphInfo(int(regions.max()) + 1, least_arc / surface.cell_size, 2 * count, quantum)
    return info, {
        graph_member(profile.name, "costs"): costs,
        graph_member(profile.name, "regions"): regions,
        graph_member(profile.name, "landmarks"): table,
    }


def _potentials(costs: Floats, landmarks: list[Ints], quantum: float) -> Ints32:
    """For each cell, the cost to each landmark and minus the cost from it, in quanta."""
    table = np.empty((*costs.shape[:2], 2 * len(landmarks)), np.int32)

    def fill(column: int) -> None:
        towards = column % 2 == 0
        graph = grid_of(costs, backwards=towards)
        field = cost_field(new_search(len(graph.costs)), graph, landmarks[column // 2])
        quanta = np.minimum(field / quantum, _MOST_QUANTA).astype(np.int32)
        table[..., column] = (quanta if towards else -quanta).reshape(costs.shape[:2])

    spread(fill, table.shape[2], available())
    return table
