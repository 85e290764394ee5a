"""Taking back a caller's changes to a crowd, between two steps."""

import copy
from collections.abc import Callable

import numpy as np

from navcore.crowd.crowd import Crowd


def remember(crowd: Crowd) -> Callable[[], None]:
    """Copy a crowd's agents and obstacles, and return a function that puts them back."""
    agents = crowd.agents.view(np.uint8).copy()  # numpy copies records a field at a time.
    solids, edges = crowd.obstacle_bvh.solids.copy(), crowd.obstacle_bvh.edges
    obstacle_bvh = copy.copy(crowd.obstacle_bvh)
    counters = crowd.next_id, crowd.roster, crowd.is_waiting

    def restore() -> None:
        crowd.remove(np.arange(len(crowd.ids)))
        crowd.add(agents.view(crowd.agents.dtype))
        crowd.next_id, crowd.roster, crowd.is_waiting = counters
        obstacle_bvh.restore(solids, edges)
        crowd.obstacle_bvh = obstacle_bvh
        crowd.stand_on(crowd.footings)

    return restore
