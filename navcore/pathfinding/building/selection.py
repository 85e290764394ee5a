"""Learns where a map's landmarks serve best, from sample routes between its portals.

It tries many places on the graph of the portals, where a field is cheap, and keeps those that
together leave the samples' bounds least short. A query needs nothing but the landmarks.
"""

import numpy as np

from navcore.arrays import Floats32, Ints, Ints32, Points
from navcore.pathfinding.building.placement import inside, on_rim
from navcore.pathfinding.building.portal_fields import FIELDS, portal_fields
from navcore.pathfinding.building.workshop import Arrays, Workshop

_ENDS, _PAIRS = 1024, 8192
_LEAST_GAP = 0.005  # Even the best of the candidates leaves about this share of a cost unbounded.


def candidates_for(count: int) -> Points:
    """The places to try for so many landmarks. The first few dozen are best on the map's rim."""
    return np.concatenate([on_rim(96), inside(32 if count <= 64 else 160)])


def learn_places(
    both_ways: tuple[Floats32, Floats32],
    across: int,
    landmarks: list[Ints],
    portals: Ints,
    regions: Ints32,
    count: int,
    workshop: Workshop,
) -> Points:
    """The best of the candidates in order: by turns, a place to go to and one to come from.

    `both_ways` are the tiles' arcs, and those turned round.
    `landmarks` has the portals at each candidate, and `regions` the region of each of `portals`.
    """
    random = np.random.default_rng(0)
    ends = random.choice(len(portals), min(_ENDS, len(portals)), replace=False)

    def sample(task: int) -> Arrays:
        first, way = task // 2 * FIELDS, task % 2
        costs = portal_fields(both_ways[way], across, landmarks[first : first + FIELDS])
        return {"costs": costs[portals[ends]].T}

    tasks = workshop.run("landmark trials", sample, 2 * len(landmarks) // FIELDS)
    potentials = np.empty((2 * len(landmarks), len(ends)), np.float32)
    for way, sign in enumerate((1, -1)):
        potentials[way::2] = sign * np.vstack(
            [tasks[k]["costs"] for k in range(way, len(tasks), 2)]
        )
    starts, goals = random.integers(len(ends), size=(2, _PAIRS))
    are_joined = regions[ends[starts]] == regions[ends[goals]]
    falls = (potentials[:, starts[are_joined]] - potentials[:, goals[are_joined]]).clip(0)
    gaps = 1 + _LEAST_GAP - falls / falls.max(axis=0).clip(1e-30)
    return candidates_for(count)[_greedy(gaps, count)]


def _greedy(gaps: Floats32, count: int) -> list[int]:
    """The candidates that close the (columns, pairs) gaps, one at a time.

    A search covers an ellipse, whose area goes as the square root of its bound's gap.
    """
    areas = np.sqrt(gaps)
    by_way = np.ascontiguousarray(areas[::2]), np.ascontiguousarray(areas[1::2])
    left, chosen = np.full(areas.shape[1], np.inf, np.float32), list[int]()
    for turn in range(count):
        totals = np.minimum(by_way[turn % 2], left).sum(axis=1, dtype=np.float64)
        totals[chosen[turn % 2 :: 2]] = np.inf
        chosen.append(int(totals.argmin()))
        left = np.minimum(left, by_way[turn % 2][chosen[-1]])
    return chosen
