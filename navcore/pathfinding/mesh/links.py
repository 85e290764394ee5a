"""The off-mesh links of ground with polygons: those that were found in it, and those added."""

import zlib
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.ground.barriers import Barrier
from navcore.ground.floors import BakedLink, Floorplan
from navcore.jit import by_reference, inline, wide
from navcore.mobility import Profile, seconds_per_cost, step_cost

_EFFORT = 1.1  # So that nobody jumps only to save what a path of waypoints loses by its angles.
_FIRST_UNLISTED = 1 << 32  # The ids of structures' drops lie above any that `add_link` gives.


class LinkRows(NamedTuple):
    """A row for each link and direction."""

    links: Ints  # ids
    starts: Floats  # (links, 3). A z is NaN on terrain.
    ends: Floats
    costs: Floats
    widths: Floats  # of the widest body that can take it

    def take(self, rows: Ints | Bools) -> "LinkRows":
        return LinkRows._make(column[rows] for column in self)


@by_reference
class LinkWays(NamedTuple):
    """The corners of the baked links' ways between their ends."""

    links: Ints  # their ids, ascending
    firsts: Ints  # by link, and one more
    corners: Floats  # (corners, 3)


@inline
def corners_of(ways: LinkWays, link: int) -> tuple[int, int]:
    """The range of a link's corners. A link that was added at run time has none."""
    row, stop = 0, len(ways.links)
    while row < stop:
        middle = (row + stop) // 2
        row, stop = (middle + 1, stop) if ways.links[middle] < link else (row, middle)
    if row == len(ways.links) or ways.links[row] != link:
        return 0, 0
    return wide(ways.firsts[row]), wide(ways.firsts[row + 1])


class BakedLinks:
    """The links of a floorplan, as arrays."""

    def __init__(self, plan: Floorplan, listed: Sequence[BakedLink], taken: Set[int]) -> None:
        """The `listed` links are the map's own, and are known by their places in that list.

        Added links have `taken` some of those ids if they were saved on a bake that had fewer.
        """
        self.taken, by_id = taken, {}
        free = [(number, link) for number, link in enumerate(listed) if number not in taken]
        numbers = {id(link): number for number, link in free}
        by_ends = {_ends_of(link): number for number, link in free}  # An edit may find one again.
        for link in plan.links:
            by_id[numbers.get(id(link), by_ends.get(_ends_of(link), _unlisted_id(link)))] = link
        self.plan, self._links = plan, [by_id[number] for number in sorted(by_id)]
        corners = [link.way[1:-1] for link in self._links]
        self.ways = LinkWays(
            np.array(sorted(by_id), np.int64),
            np.cumsum([0, *map(len, corners)], dtype=np.int64),
            np.concatenate([np.zeros((0, 3)), *corners]),
        )
        self._ends = np.array([link.way[:: len(link.way) - 1] for link in self._links]).reshape(
            -1, 2, 3
        )
        self._kinds = np.array([link.kind for link in self._links], str)
        sizes = [(link.seconds, link.radius, link.height) for link in self._links]
        self._seconds, self._radii, self._heights = np.reshape(sizes, (-1, 3)).T

    def rows_for(self, profile: Profile, barriers: Iterable[Barrier], voxel: float) -> LinkRows:
        """The links that a profile can take, with their costs.

        A link costs what a flat walk of its time does; a drop or a jump, at least a walk of its
        length.
        """
        params, (starts, ends) = profile.cost_params.on_floors, self._ends.transpose(1, 0, 2)
        walked = np.linalg.norm(ends - starts, axis=1) * step_cost(params, 1.0, 0.0)
        timed = self._seconds / seconds_per_cost(params)
        if profile.minimise == "distance":
            timed = np.where(self._kinds == "teleporter", np.minimum(timed, voxel), walked)
        is_athletic = np.isin(self._kinds, ("drop", "jump"))
        costs = np.where(is_athletic, np.maximum(timed, _EFFORT * walked), timed)
        is_agile = profile.step is None or profile.step >= self.plan.body.step
        fits = (self._heights + 1e-6 >= profile.size[1]) & (~is_athletic | is_agile)
        for barrier in barriers:
            fits &= ~self._pass_through(barrier) if barrier.door is not None else True
        widths = 2 * (self._radii - self.plan.inset)
        return LinkRows(self.ways.links, starts, ends, costs, widths).take(fits)

    def _pass_through(self, door: Barrier) -> Bools:
        """Whether each link's way enters the box round a door's leaf."""
        west, south, east, north = door.area.bounds
        low, high = np.array([(west, south, door.storeys.low), (east, north, door.storeys.high)])
        owners, starts, moves = self._legs
        one, other = (low + 1e-4 - starts) / moves, (high - 1e-4 - starts) / moves
        enters, leaves = np.minimum(one, other).max(axis=1), np.maximum(one, other).min(axis=1)
        passes = np.zeros(len(self._links), np.bool_)
        passes[owners[np.maximum(enters, 0) < np.minimum(leaves, 1)]] = True
        return np.asarray(passes & (self._kinds != "teleporter"))

    @cached_property
    def _legs(self) -> tuple[Ints, Floats, Floats]:
        """For each straight part of any way: its link, its start and its extent, which is not 0."""
        ways = [link.way for link in self._links]
        owners = np.repeat(np.arange(len(ways)), [len(way) - 1 for way in ways])
        starts = np.concatenate([np.zeros((0, 3)), *(way[:-1] for way in ways)])
        moves = np.concatenate([np.zeros((0, 3)), *(way[1:] for way in ways)]) - starts
        return owners, starts, np.where(moves == 0, 1e-12, moves)


def _ends_of(link: BakedLink) -> tuple[str, bytes, bytes]:
    return link.kind, link.way[0].tobytes(), link.way[-1].tobytes()


def _unlisted_id(link: BakedLink) -> int:
    return _FIRST_UNLISTED + zlib.crc32(np.ascontiguousarray(link.way).data)
