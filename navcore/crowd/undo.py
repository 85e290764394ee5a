"""Taking back a caller's changes to a crowd, between two steps."""

from collections.abc import Callable

import numpy as np

from navcore.crowd.crowd import Crowd


def remember(crowd: Crowd) -> Callable[[bool], None]:
    """Note a crowd's agents and obstacles. The result ends that, and if told to, puts them back."""
    agents = crowd.agents.view(np.uint8).copy()  # numpy copies records a field at a time.
    end_obstacles = crowd.obstacle_bvh.remember()
    counters = crowd.next_id, crowd.roster, crowd.is_waiting

    def end(undoes: bool) -> None:
        if undoes:
            crowd.remove(np.arange(len(crowd.ids)))
            crowd.add(agents.view(crowd.agents.dtype))
            crowd.next_id, crowd.roster, crowd.is_waiting = counters
        end_obstacles(undoes)

    return end
