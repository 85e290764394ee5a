"""Teleporters and jump pads as links. Touching one sets it off, so no other way may cross it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.internal.floors import BakedLink, Candidates, Solids
from navcore_bake.level.boxes import SLACK, enter_box, in_boxes, touching, widened
from navcore_bake.level.fittings import Trigger
from navcore_bake.level.floor_index import FloorIndex
from navcore_bake.level.pads import TICK, Tracer, TriggerZones, throw
from navcore_bake.level.settings import LevelSettings

_SPACING = 1.0  # m between the links into one trigger
_SET_IN = 0.02  # m from a floor's edge to a link's start
_MOST_ACROSS = 64  # places that are tried under a trigger, each way
_TELEPORT_SECONDS = 0.1
_NEAR = 2.0  # m from a destination to its floor
_SAME_LANDING = (4.0, 4.0, 1.0)  # m, within which steering gains nothing


class FloorLink(NamedTuple):
    start: int  # a floor
    end: int
    link: BakedLink


class _Entrances(NamedTuple):
    floors: Ints
    approaches: Floats  # (N, corners, 3): the way from the floor, of which the last is near the box
    entries: Floats  # where the body comes into the trigger


def zones_of(triggers: list[Trigger], settings: LevelSettings) -> TriggerZones:
    scale = settings.scale
    boxes = [touching(trigger.box * scale, settings.voxels.body) for trigger in triggers]
    pushes = [np.full(3, np.nan) if each.velocity is None else each.velocity for each in triggers]
    return TriggerZones(
        np.reshape(boxes, (-1, 2, 3)) + [[0, 0, 0], [0, 0, scale]],  # a flush one is touched
        np.reshape(pushes, (-1, 3)) * scale,
    )


class Triggers:
    def __init__(
        self,
        triggers: list[Trigger],
        index: FloorIndex,
        is_taken: Bools,
        solids: Solids,
        are_clear: Tracer,
        settings: LevelSettings,
    ) -> None:
        self._index, self._is_taken, self._solids = index, is_taken, solids
        self._are_clear = are_clear
        self._voxels, self._scale = settings.voxels, settings.scale
        self._zones, self._regions = zones_of(triggers, settings), index.regions(~is_taken)
        self._destinations = [
            (-1, np.zeros(3))
            if each.destination is None
            else index.under(each.destination * settings.scale, _NEAR, ~is_taken)
            for each in triggers
        ]

    def avoiding(self, group: Candidates) -> Candidates:
        hits = self._is_taken[group.starts] | self._is_taken[group.ends]
        for box in self._zones.boxes:
            hits |= enter_box(group.ways, *box)
        return group.only(~hits)

    def links(self, leaps: list[Candidates]) -> Iterator[FloorLink]:
        """The links through all triggers. A body may enter one in the course of the `leaps`."""
        sills, on_pads = self._sills(), []
        for box, velocity, (end, goal) in zip(*self._zones, self._destinations, strict=True):
            entrances = self._entrances(box, sills, leaps)
            if end >= 0:
                for floor, start in zip(entrances.floors, entrances.approaches[:, 0], strict=True):
                    yield FloorLink(floor, end, _teleporter(start, goal, _TELEPORT_SECONDS))
            elif not np.isnan(velocity[0]):
                on_pads.append(entrances)
        if on_pads:
            floors, approaches, entries = zip(*on_pads, strict=True)
            yield from self._pad_links(
                _Entrances(np.concatenate(floors), _stacked(approaches), np.concatenate(entries))
            )

    def _sills(self) -> tuple[Ints, Floats]:
        """Floors, and points all along their edges, from which a step leads into any trigger."""
        floors, ends = self._index.borders
        is_sill = ~self._is_taken[floors[:, 0]] & self._is_taken[floors[:, 1]]
        floors, starts, moves = floors[is_sill, 0], ends[is_sill, 0], np.diff(ends[is_sill], axis=1)
        lengths = np.linalg.norm(moves[:, 0], axis=1)
        counts = np.ceil(lengths / self._voxels.cell_size).astype(np.int64)
        rows = np.arange(len(counts)).repeat(counts)
        shares = (np.arange(len(rows)) - (counts.cumsum() - counts)[rows] + 0.5) / counts[rows]
        leftwards = moves[rows, 0, ::-1] * (-1, 1) / lengths[rows, None]
        places = starts[rows] + moves[rows, 0] * shares[:, None] + _SET_IN * leftwards
        return floors[rows], self._index.points_on(floors[rows], places)

    def _entrances(
        self, box: Floats, sills: tuple[Ints, Floats], leaps: list[Candidates]
    ) -> _Entrances:
        """Where a body walks into a box. Failing that, where it hops up, or else flies, into it."""
        step = self._voxels.body.step
        around = widened(box, 3 * self._voxels.cell_size) + [[0, 0, -step], [0, 0, step]]
        is_near = in_boxes(sills[1], around[None])
        found = self._usable(box, sills[0][is_near], sills[1][is_near, None])
        if not len(found.floors):
            found = self._usable(box, *self._hops(box))
        if not len(found.floors):
            found = self._usable(box, *_flights(box, leaps))
        return found

    def _hops(self, box: Floats) -> tuple[Ints, Floats]:
        counts = np.clip((box[1] - box[0]) / self._voxels.cell_size, 1, _MOST_ACROSS).astype(int)
        xs, ys = (np.linspace(box[0, n], box[1, n], 2 * counts[n] + 1)[1::2] for n in range(2))
        floors, starts = self._index.over(np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2))
        lowest = box[0, 2] - self._voxels.agility.max_jump
        in_reach = (lowest <= starts[:, 2]) & (starts[:, 2] <= box[1, 2])
        return floors[in_reach], starts[in_reach, None]

    def _usable(self, box: Floats, floors: Ints, approaches: Floats) -> _Entrances:
        """Those, spaced apart, that have a clear way on into the box."""
        starts, nearest = approaches[:, 0], approaches[:, -1]
        entries = np.clip(nearest, box[0] + 2 * SLACK, box[1] - 2 * SLACK)
        direct = np.stack([nearest, entries], axis=1)
        raised = direct.copy()  # over a step, or off a stair's ramp
        raised[..., 2] = np.minimum(direct[..., 2] + self._voxels.body.step, box[1, 2] - 2 * SLACK)
        is_direct, is_raised = self._are_clear(direct), self._are_clear(raised)
        entries = np.where(is_direct[:, None], entries, raised[:, 1])
        usable = np.flatnonzero((is_direct | is_raised) & ~self._is_taken[floors])
        # Each region keeps its own, since a wall may part two that are near each other.
        regions = self._regions[floors[usable]]
        cubes = np.column_stack([np.floor(starts[usable] / _SPACING), regions])
        chosen = usable[np.sort(np.unique(cubes, axis=0, return_index=True)[1])]
        return _Entrances(floors[chosen], approaches[chosen], entries[chosen])

    def _pad_links(self, entrances: _Entrances) -> Iterator[FloorLink]:
        floors, approaches, entries = entrances
        starts = approaches[:, 0]
        reached, gravity = [[start] for start in starts], self._voxels.agility.gravity
        reach = self._voxels.body.radius + 2 * self._voxels.cell_size
        for which, way, trigger in throw(
            entries, self._zones, self._are_clear, gravity, self._scale
        ):
            if trigger >= 0:
                end, goal = self._destinations[trigger]
            else:
                end, goal = self._index.under(way[-1], reach, ~self._is_taken)
            if end < 0 or any(_is_near(goal, other) for other in reached[which]):
                continue
            if trigger >= 0:
                link = _teleporter(starts[which], goal, len(way) * TICK)
            else:
                above = np.append(goal[:2], max(goal[2], way[-1, 2]))
                if not self._are_clear(np.array([[way[-1], above, goal]]))[0]:
                    continue
                link = self._flight(approaches[which], np.vstack([way, above, goal]))
            reached[which].append(goal)
            yield FloorLink(floors[which], end, link)

    def _flight(self, approach: Floats, thrown: Floats) -> BakedLink:
        way = np.vstack([approach, thrown])
        way = way[np.append(True, np.diff(way, axis=0).any(axis=1))]
        fall = max(approach[:, 2].max() - thrown[0, 2], 0)
        seconds = (len(thrown) - 1) * TICK + math.sqrt(2 * fall / self._voxels.agility.gravity)
        return BakedLink("jump_pad", way, seconds, *self._solids.room(thrown[None])[0].tolist())


def _flights(box: Floats, leaps: list[Candidates]) -> tuple[Ints, Floats]:
    """The floor of each leap through a box, and its way up to the corner nearest the middle."""
    groups = [group.only(enter_box(group.ways, *box)) for group in leaps]
    ways = _stacked([group.ways for group in groups])
    nearest = np.linalg.norm(ways - box.mean(axis=0), axis=2).argmin(axis=1)
    corners = np.minimum(np.arange(ways.shape[1]), nearest[:, None])
    floors = np.concatenate([group.starts for group in groups])
    return floors, np.take_along_axis(ways, corners[..., None], axis=1)


def _stacked(groups: Sequence[Floats]) -> Floats:
    """Groups of ways as one, in which the shorter repeat their last corner."""
    corners = np.arange(max(ways.shape[1] for ways in groups))
    return np.concatenate([ways.take(corners, axis=1, mode="clip") for ways in groups])


def _teleporter(start: Floats, goal: Floats, seconds: float) -> BakedLink:
    return BakedLink("teleporter", np.array([start, goal]), seconds, math.inf, math.inf)


def _is_near(point: Floats, other: Floats) -> bool:
    return bool(np.linalg.norm((point - other) / _SAME_LANDING) < 1)
