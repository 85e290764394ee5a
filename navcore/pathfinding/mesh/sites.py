"""A level's landmarks. A map stores only their sites, since its polygons are cut as it loads."""

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.pathfinding.building.landmarks import Field
from navcore.pathfinding.search.landmarks import MOST_QUANTA

LANDMARKS = 32  # A node's row is then one line of the cache.


def choose_sites(field: Field, core: Ints, least_cost: float) -> tuple[Ints, float]:
    """Nodes that lie far apart, and the cost of one step in their potentials.

    They are among the `core`, in which each leads to all: one that nobody can leave or reach would
    bound nothing.
    """
    chosen, distances, widest = [int(core[0])], np.full(len(core), np.inf), least_cost
    for _ in range(LANDMARKS):
        costs = field(np.array(chosen[-1:]), False)
        widest = max(widest, costs[np.isfinite(costs)].max())
        distances = np.minimum(distances, costs[core]) if len(chosen) > 2 else costs[core]
        chosen.append(int(core[distances.argmax()]))
    return np.array(chosen[1:]), 1.5 * float(widest) / MOST_QUANTA


def nodes_near(sites: Floats, points: Floats, regions: Ints) -> list[Ints]:
    """For each site, the row of the nearest point of each region. One field then serves all."""
    order = np.argsort(regions, kind="stable")
    firsts = np.flatnonzero(np.diff(regions[order], prepend=-1))
    counts, points, chosen = np.diff(firsts, append=len(order)), points[order], []
    for site in sites:
        distances = ((points - site) ** 2) @ np.ones(3)
        nearest = np.flatnonzero(distances == np.minimum.reduceat(distances, firsts).repeat(counts))
        chosen.append(order[nearest[np.searchsorted(nearest, firsts)]])
    return chosen
