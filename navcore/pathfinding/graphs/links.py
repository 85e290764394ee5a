"""The off-mesh links that callers add, such as bridges, ferries and teleporters."""

from typing import NamedTuple

import numpy as np

from navcore.terrain.jumps import LinkEnds


class Link(NamedTuple):
    """A link as `Map.add_link` was given it, with its ends snapped to the ground."""

    start: complex
    end: complex
    cost: float
    two_way: bool
    profiles: tuple[str, ...]
    nodes: tuple[int, int]  # under its ends


def directions_of(links: dict[int, Link], profile: str) -> LinkEnds:
    """A row for each direction in which the profile may take each link."""
    rows = [
        (number, *(link.start, link.end)[::way], link.cost, *link.nodes[::way])
        for number, link in sorted(links.items())
        if profile in link.profiles
        for way in (1, -1)[: 1 + link.two_way]
    ]
    kinds = np.int64, np.complex128, np.complex128, np.float64, np.int64, np.int64
    return LinkEnds._make(np.array([row[k] for row in rows], kind) for k, kind in enumerate(kinds))
