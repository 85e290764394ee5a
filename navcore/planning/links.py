"""Bridges, ferries and teleporters: as callers added them, and as one layer sees them."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.terrain.jumps import Crossings


class Link(NamedTuple):
    start: complex
    end: complex
    cost: float
    two_way: bool
    profiles: tuple[str, ...]


def directions_of(links: dict[int, Link], profile: str) -> Crossings:
    """A row for each way in which the profile may take a link."""
    rows = [
        (number, start, end, link.cost)
        for number, link in links.items()
        if profile in link.profiles
        for start, end in [(link.start, link.end), (link.end, link.start)][: 1 + link.two_way]
    ]
    kinds = np.int64, np.complex128, np.complex128, np.float64
    return Crossings._make(np.array([row[k] for row in rows], kind) for k, kind in enumerate(kinds))


class Reach:
    """Which regions lead to which, by way of links."""

    def __init__(self, tails: Ints, heads: Ints, regions: Ints32) -> None:
        self._next = defaultdict[int, set[int]](set)
        for here, there in zip(regions[tails].tolist(), regions[heads].tolist(), strict=True):
            self._next[here].add(there)

    def beyond(self, region: int) -> list[int]:
        """All the regions that can be reached from this one, itself included."""
        found, waiting = {region}, [region]
        while waiting:
            new = self._next.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return list(found)
