"""The off-mesh links that callers add, such as bridges, ferries and teleporters."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from navcore.pathfinding.mesh.links import LinkRows


class Link(NamedTuple):
    """A link as `Map.add_link` was given it, with its ends snapped to the ground."""

    start: complex
    end: complex
    cost: float
    two_way: bool
    profiles: tuple[str, ...]
    start_z: float | None = None  # None on terrain, whose heights may change under it
    end_z: float | None = None
    capacity: int | None = None
    manual: bool = False


def directions_of(links: Mapping[int, Link], profile: str) -> LinkRows:
    """A row for each direction in which the profile may take each link. All widths fit."""
    numbers, rows = [], []
    for number, link in sorted(links.items()):
        start = link.start.real, link.start.imag, link.start_z
        end = link.end.real, link.end.imag, link.end_z
        for way in [start + end, end + start][: (profile in link.profiles) * (1 + link.two_way)]:
            numbers.append(number)
            rows.append((*way, link.cost))
    table = np.array(rows, float).reshape(-1, 7)
    widths = np.full(len(rows), math.inf)
    return LinkRows(
        np.array(numbers, np.int64), table[:, :3], table[:, 3:6], table[:, 6].copy(), widths
    )
