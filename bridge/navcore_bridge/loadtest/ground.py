"""Where the load test's agents start and go."""

import math

import numpy as np

from navcore.arrays import Bools, Floats
from navcore_bridge.client import Client

ERRAND, JOURNEY = 10.0, 2000.0  # the most metres to a goal, along either axis
_GROUP_SIDE, _SPACING = 10, 2.0  # a hundred agents to a group, at 0.25 a square metre


class Ground:
    """Random places on the served map."""

    def __init__(self, client: Client, seed: int) -> None:
        self._is_ground, self._size = np.isfinite(client.heights)[::-1], client.cell_size
        self._cells = np.flatnonzero(self._is_ground)
        self.random = np.random.default_rng(seed)

    def anywhere(self, count: int) -> Floats:
        north, east = divmod(self.random.choice(self._cells, count), self._is_ground.shape[1])
        return np.column_stack([east * self._size, north * self._size])

    def holds(self, points: Floats) -> Bools:
        east, north = np.floor(points / self._size + 0.5).astype(np.int64).T
        rows, columns = self._is_ground.shape
        inside = (east >= 0) & (east < columns) & (north >= 0) & (north < rows)
        return np.asarray(inside & self._is_ground[north % rows, east % columns])

    def near(self, points: Floats, reach: float) -> Floats:
        """A place near each point; the point itself if a few tries find no ground."""
        chosen, missing = points.copy(), np.arange(len(points))
        for _ in range(20):
            tries = points[missing] + self.random.uniform(-reach, reach, (len(missing), 2))
            found = self.holds(tries)
            chosen[missing[found]], missing = tries[found], missing[~found]
            if not len(missing):
                break
        return chosen


def place_groups(ground: Ground, agents: int) -> tuple[Floats, Floats]:
    """Where each agent starts, and its first goal."""
    group, member = divmod(np.arange(agents), _GROUP_SIDE**2)
    offsets = (np.column_stack(divmod(member, _GROUP_SIDE)) - (_GROUP_SIDE - 1) / 2) * _SPACING
    centres = ground.anywhere(math.ceil(agents / _GROUP_SIDE**2))
    homes, far = centres[group] + offsets, ground.near(centres, JOURNEY)[group] + offsets
    adrift = ~ground.holds(homes)
    homes[adrift] = ground.anywhere(int(adrift.sum()))
    travels = (group % 2 == 1) & ground.holds(far)
    return homes, np.where(travels[:, None], far, ground.near(homes, ERRAND))
