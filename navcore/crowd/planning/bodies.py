"""The graph on which each of a world's agents plans, which goes by its profile and its radius."""

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.crowd import Crowd
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.profile_graph import ProfileGraph

Body = tuple[str, float]  # a profile and a radius


class Bodies:
    """All that there have been, as `Agent.graph` numbers them. Many may share one graph."""

    def __init__(self, crowd: Crowd, graphs: GraphCache) -> None:
        self._crowd, self._cache = crowd, graphs
        self.kinds: list[Body] = []
        self.graphs: list[ProfileGraph] = []

    def numbers_for(self, profile: str, radii: Floats) -> Ints:
        sizes, which = np.unique(np.ceil(radii * 100 - 1e-6) / 100, return_inverse=True)
        kinds = [(profile, size) for size in sizes.tolist()]
        new = [kind for kind in kinds if kind not in self.kinds]
        self.graphs += [self._cache.get(*kind, walking=True) for kind in new]
        self.kinds += new
        return np.array([self.kinds.index(kind) for kind in kinds], np.int64)[which]

    def follow_edits(self) -> None:
        self.graphs = [self._cache.get(*kind, walking=True) for kind in self.kinds]

    def of(self, row: int) -> tuple[Body, ProfileGraph]:
        number = self._crowd.agents["graph"][row]
        return self.kinds[number], self.graphs[number]

    def plan_on(self, graph: ProfileGraph, rows: Ints | slice) -> Bools:
        """Whether each of these agents plans on a graph."""
        is_it = np.array([one is graph for one in self.graphs])
        return np.asarray(is_it[self._crowd.agents["graph"][rows]])
