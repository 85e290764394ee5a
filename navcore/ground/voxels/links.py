"""The drops and jumps that a body could make from the edges of its floors."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, frozen
from navcore.ground.floors import BakedLink, Floorplan
from navcore.ground.voxels import ledges
from navcore.ground.voxels.grounds import grounds_of
from navcore.ground.voxels.settings import VoxelSettings
from navcore.ground.voxels.solids import SPARE, Solids
from navcore.ground.voxels.thinning import widest_detour, worthwhile
from navcore.records import Records
from navcore.storage.manifest import LinkKind
from navcore.terrain.surface import Surface

_EVERYWHERE = -math.inf, -math.inf, math.inf, math.inf


class Candidates(NamedTuple):
    """Off-mesh links of one kind, with a row for each."""

    kind: LinkKind
    starts: Ints  # indices of floors; -1 for the terrain
    ends: Ints
    seconds: Floats
    ways: Floats  # (links, corners, 3) of the feet. A drop's: start, start, over the end, end

    def only(self, kept: Bools | Ints) -> "Candidates":
        arrays = self.starts[kept], self.ends[kept], self.seconds[kept], self.ways[kept]
        return Candidates(self.kind, *arrays)

    def backwards(self) -> "Candidates":
        return Candidates(self.kind, self.ends, self.starts, self.seconds, self.ways[:, ::-1])


def flat_lengths(ways: Floats) -> Floats:
    """The level distance between the ends of each way."""
    return np.asarray(np.hypot(*(ways[:, -1, :2] - ways[:, 0, :2]).T))


def influence_of(settings: VoxelSettings) -> float:
    """Metres from a link's start, beyond which nothing bears on it."""
    agility, radius = settings.agility, settings.body.radius + ledges.MARGIN
    jump = 3 * agility.speed * math.sqrt(2 * agility.max_jump / agility.gravity)
    length = 2 * radius + max(jump, ledges.BATTER + 0.125)
    return max(widest_detour(length), length + SPARE) + radius


class LinkFinder:
    def __init__(
        self,
        plan: Floorplan,
        solids: Solids,
        settings: VoxelSettings,
        surface: Surface | None = None,
        area: tuple[float, ...] | None = None,
    ) -> None:
        """With an `area` (west, south, east, north), only the ledges within it are tried."""
        self._solids, self._agility, self._floors = solids, settings.agility, len(plan.floors)
        self._area = tuple(map(float, area or _EVERYWHERE))
        keep_off = max(settings.body.radius - plan.inset, 0.0) + ledges.MARGIN
        wider = area and np.add(area, np.array([-1, -1, 1, 1]) * influence_of(settings)).tolist()
        grounds = grounds_of(plan, surface, wider)
        self._scene = ledges.Scene(grounds, solids.space, keep_off, 0.75 * settings.body.height)

    @cached_property
    def _ledges(self) -> Records:
        found = np.empty(1024, ledges.LEDGE)
        with_feet = bool(self._agility.max_jump)
        while (count := ledges.find_ledges(self._scene, self._area, with_feet, found)) >= len(
            found
        ):
            found = np.empty(count + 1, ledges.LEDGE)
        return found[:count]

    def drops(self, depth: float, onto: Bools | None = None) -> Candidates:
        """Drops of up to `depth` metres, roomiest first. `onto` is by floor."""
        onto = np.ones(self._floors + 1, np.bool_) if onto is None else np.append(onto, False)
        places = self._ledges[: None if depth else 0]
        tried = _room_for(len(places), 4)
        count = ledges.try_drops(self._scene, places, float(depth), onto, tried)
        starts, ends, ways, room = tried.first(count)
        falls = ways[:, 2, 2] - ways[:, 3, 2]
        seconds = flat_lengths(ways) / self._agility.speed + np.sqrt(
            2 * falls / self._agility.gravity
        )
        return _sorted(Candidates("drop", starts, ends, seconds, ways), -room.round(2))

    def jumps(self) -> Candidates:
        """Jumps from one edge of floor to another, each as high as the body can jump."""
        agility, tried, count = (
            tuple(map(float, self._agility)),
            _room_for(0, ledges.ARC_CORNERS),
            0,
        )
        while self._agility.max_jump:
            tried = _room_for(3 * max(len(tried.starts), len(self._ledges)), ledges.ARC_CORNERS)
            if (count := ledges.try_jumps(self._scene, self._ledges, agility, tried)) >= 0:
                break
        starts, ends, ways, seconds = tried.first(count)
        return _sorted(Candidates("jump", starts, ends, seconds, ways), seconds)

    def thinned(
        self,
        groups: Sequence[Candidates],
        tolls: Floats | None = None,
        block: tuple[float, float] | None = None,
    ) -> list[Candidates]:
        """Those that save a real detour. Earlier groups come first, and in each the shortest.

        `tolls` is by floor: what a metre there counts as. `block` is the offset and the side of a
        grid of squares, if links are to give way only to those that start in their own.
        """
        if not any(len(group.ways) for group in groups):
            return list(groups)
        groups = [
            one.only(np.argsort(flat_lengths(one.ways).round(3), kind="stable")) for one in groups
        ]
        ends = np.ascontiguousarray(np.concatenate([group.ways[:, [0, -1]] for group in groups]))
        blocks = np.zeros(len(ends), np.int64)
        if block is not None:
            blocks = np.floor((ends[:, 0, :2] - block[0]) / block[1]).astype(np.int64) @ (
                1 << 32,
                1,
            )
        tolls = np.append(np.ones(self._floors) if tolls is None else tolls, 1.0)
        kept = worthwhile(self._scene, ends, blocks, tolls)
        parts = np.split(kept, np.cumsum([len(group.ways) for group in groups]))
        return [group.only(part) for group, part in zip(groups, parts, strict=False)]

    def links(self, group: Candidates) -> list[BakedLink]:
        """The candidates as links, each with its room."""
        if not len(group.ways):
            return []
        is_corner = np.ones(group.ways.shape[:2], np.bool_)
        is_corner[:, 1:] = np.diff(group.ways, axis=1).any(axis=2)
        rows = group.ways, is_corner, group.seconds.tolist(), self._solids.room(group.ways).tolist()
        return [
            BakedLink(group.kind, frozen(way[corners]), seconds, *room)
            for way, corners, seconds, room in zip(*rows, strict=True)
        ]


def _room_for(count: int, corners: int) -> ledges.Tried:
    starts, ends = np.empty((2, count), np.int64)
    return ledges.Tried(starts, ends, np.empty((count, corners, 3)), np.empty(count))


def _sorted(found: Candidates, keys: Floats) -> Candidates:
    """Ties go by place, so that the order does not depend on which floors were looked at."""
    return found.only(np.lexsort((*found.ways[:, -1].T, *found.ways[:, 0].T, keys)))
