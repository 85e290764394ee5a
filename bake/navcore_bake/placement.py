"""Spreads landmarks and anchors over a map.

Each one is a set of nodes, one in every region. No path joins two regions, so a single field from
the set serves them all, and a small island is covered as well as the mainland at no extra cost.
"""

import math

import numpy as np

from navcore.arrays import Floats, Ints, Ints32, Points
from navcore.jit import kernel


def on_rim(count: int) -> Points:
    """Even places round the unit square, starting at a corner."""
    along, corners = np.arange(count) * 4 / count, np.array([0, 1, 1 + 1j, 1j, 0])
    return np.asarray(np.interp(along, np.arange(5), corners), np.complex128)


def on_lattice(count: int, aspect: float) -> Points:
    """At most `count` places that fill the unit square evenly once it is `aspect` times as wide."""
    rows = min(max(round(math.sqrt(count / aspect)), 2), count // 2)
    down, across = np.meshgrid(np.linspace(0, 1, rows), np.linspace(0, 1, count // rows))
    return np.asarray(across + 1j * down, np.complex128).ravel()


def nodes_near(regions: Ints32, places: Points) -> list[Ints]:
    """For each place in the unit square, the node of each region nearest to that place in its box.

    `regions` has the map's shape.
    """
    count = int(regions.max()) + 1
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (count, 1))
    _bound(regions, boxes)
    chosen = [np.zeros(count, np.int64) for _ in places]
    for place, nodes in zip(places, chosen, strict=True):
        spots = boxes[:, :2] + (boxes[:, 2:] - boxes[:, :2]) * (place.real, place.imag)
        _nearest(regions, spots, np.full(count, np.inf), nodes)
    return chosen


@kernel
def _bound(regions: Ints32, boxes: Floats) -> None:
    for row in range(regions.shape[0]):
        for column in range(regions.shape[1]):
            if regions[row, column] >= 0:
                box = boxes[regions[row, column]]
                box[0], box[1] = min(box[0], column), min(box[1], row)
                box[2], box[3] = max(box[2], column), max(box[3], row)


@kernel
def _nearest(regions: Ints32, spots: Floats, least: Floats, nodes: Ints) -> None:
    for row in range(regions.shape[0]):
        for column in range(regions.shape[1]):
            region = regions[row, column]
            if region >= 0:
                distance = (column - spots[region, 0]) ** 2 + (row - spots[region, 1]) ** 2
                if distance < least[region]:
                    least[region], nodes[region] = distance, row * regions.shape[1] + column
