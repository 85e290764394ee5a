"""Where the load test's agents start and go."""

import math

import numpy as np

from navcore import InputError
from navcore.arrays import Bools, Floats
from navcore_bridge.client import Client

ERRAND, JOURNEY = 10.0, 2000.0  # the most metres to a near goal and a far one, along either axis
_GROUP_SIDE, _SPACING = 10, 2.0  # a hundred agents to a group, at 0.25 a square metre
_SCOUTS, _TRIES, _PLACES = 8, 64, 50_000


def ground_of(client: Client, seed: int) -> "TerrainSampler | LevelSampler":
    return LevelSampler(client, seed) if client.is_level else TerrainSampler(client, seed)


class TerrainSampler:
    """Random (x, y) places on the served map."""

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
        points = points[:, :2]
        chosen, missing = points.copy(), np.arange(len(points))
        for _ in range(20):
            tries = points[missing] + self.random.uniform(-reach, reach, (len(missing), 2))
            found = self.holds(tries)
            chosen[missing[found]], missing = tries[found], missing[~found]
            if not len(missing):
                break
        return chosen

    def place(self, agents: int) -> tuple[Floats, Floats]:
        """Where each agent starts, and its first goal."""
        group, member = divmod(np.arange(agents), _GROUP_SIDE**2)
        offsets = (np.column_stack(divmod(member, _GROUP_SIDE)) - (_GROUP_SIDE - 1) / 2) * _SPACING
        centres = self.anywhere(math.ceil(agents / _GROUP_SIDE**2))
        homes, far = centres[group] + offsets, self.near(centres, JOURNEY)[group] + offsets
        adrift = ~self.holds(homes)
        homes[adrift] = self.anywhere(int(adrift.sum()))
        travels = (group % 2 == 1) & self.holds(far)
        return homes, np.where(travels[:, None], far, self.near(homes, ERRAND))


class LevelSampler:
    """Random (x, y, z) places on a level, from each of which a way leads to every other."""

    def __init__(self, client: Client, seed: int) -> None:
        self.random, nodes = np.random.default_rng(seed), client.nodes
        # Otherwise many would start on roofs, or drop into pits, and only stand there.
        scouts = self.random.choice(nodes, _SCOUTS)
        cores = [
            np.isfinite(client.node_costs(scout) + client.node_costs(scout, direction="to")).sum()
            for scout in scouts
        ]
        if not max(cores):
            raise InputError("this level has next to no floor with room for its first profile")
        # Nodes would not do as places, since a hall may be one polygon.
        places = client.random_points(scout := scouts[np.argmax(cores)], _PLACES, seed)
        self._places = np.vstack([scout, places[client.reachable(places, scout)]])

    def anywhere(self, count: int) -> Floats:
        return self.random.choice(self._places, count, replace=count > len(self._places))

    def near(self, points: Floats, reach: float) -> Floats:
        """For each point, the first of some tries that is within reach, or else the nearest."""
        tries = self.random.choice(self._places, (len(points), _TRIES))
        gaps = np.abs(tries - points[:, None]).max(axis=2).clip(reach)
        return np.asarray(tries[np.arange(len(points)), gaps.argmin(axis=1)])

    def place(self, agents: int) -> tuple[Floats, Floats]:
        """Each agent's start and first goal. Rooms are too small for groups, so they scatter."""
        homes, travels = self.anywhere(agents), np.arange(agents)[:, None] % 2 == 1
        return homes, np.where(travels, self.near(homes, JOURNEY), self.near(homes, ERRAND))
