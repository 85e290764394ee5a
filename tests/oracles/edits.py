"""A map's edits kept the slow way, beside the map that takes them."""

import numpy as np

from navcore import Box
from tests.oracles import routes as oracle
from tests.terrain import centres, ground_nodes


class Edited:
    def __init__(self, terrain):
        self.terrain, self.links = terrain, {}
        self.blocked, self.factors = np.zeros(terrain.shape, bool), np.ones(terrain.shape)

    @property
    def heights(self):
        return np.where(self.blocked, np.nan, self.terrain.heights)

    def open_nodes(self, random, count):
        return random.choice(np.flatnonzero(np.isfinite(self.heights)), count)

    def box(self, random, widest):
        """A box of whole cells, and its slices. It spares the first cell."""
        terrain, size = self.terrain, random.integers(1, widest + 1, 2)
        corner = np.array([random.integers(terrain.shape[0]), random.integers(1, terrain.shape[1])])
        row, column = corner + (size - 1) / 2
        centre = np.array([column, terrain.shape[0] - 1 - row]) * terrain.cell_size
        return Box(centre, size[::-1] * terrain.cell_size), tuple(map(slice, corner, corner + size))

    def edit_at_random(self, random, widest, links=True):
        terrain, (area, cells) = self.terrain, self.box(random, widest)
        match random.integers(7 if links else 5):
            case 0 | 1:
                terrain.block(area)
                self.blocked[cells] = True
            case 2:
                terrain.unblock(area)
                self.blocked[cells] = False
            case 3 | 4:
                self.factors[cells] = factor = random.choice([0.01, 0.3, 0.9, 1, 4, 1000])
                terrain.scale_cost(area, factor)
            case 5 if self.links and random.random() < 0.5:
                terrain.remove_link(self.links.popitem()[0])
            case _:
                self.link(
                    *ground_nodes(terrain, random, 2),
                    random.choice([0, 5, 80]),
                    random.random() < 0.5,
                )

    def link(self, tail, head, cost, two_way):
        if tail != head:
            link = self.terrain.add_link(
                *centres(self.terrain, [tail, head]), cost, two_way=two_way
            )
            self.links[link] = [(tail, head, cost), (head, tail, cost)][: 1 + two_way]

    def costs(self, profile, sources, backwards=False):
        heights, is_open = self.terrain.heights, np.isfinite(self.heights).ravel()
        links = [
            way for ways in self.links.values() for way in ways if is_open[list(way[:2])].all()
        ]
        return oracle.dijkstra(
            heights,
            self.terrain.cell_size,
            profile,
            sources,
            backwards,
            self.factors,
            links,
            self.blocked,
        )
