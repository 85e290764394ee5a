"""Edits to a map, as the worlds on it are told of them."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely

from navcore.ground.floors import Floorplan
from navcore.terrain.areas import Patch
from navcore.terrain.window import Window

_ROOM = 256


class AreaChange(NamedTuple):
    """Cells that were blocked, opened or given another cost."""

    profiles: tuple[str, ...]
    patch: Patch  # only the cells that did change
    cheaper: bool  # or opened; otherwise dearer, or blocked
    reshaped: bool  # blocked or opened, or given another height


class OutlineChange(NamedTuple):
    """A box in which barriers, floors or their costs have changed."""

    profiles: tuple[str, ...]
    low: complex  # its south-west corner
    high: complex
    opens: bool  # There may be new or cheaper ways through it.
    closes: bool  # A way through it may be gone.
    costs_more: bool = False


def outline_changed(
    profiles: tuple[str, ...],
    area: shapely.Geometry,
    margin: float = 0.0,
    *,
    opens: bool = False,
    closes: bool = False,
    costs_more: bool = False,
) -> OutlineChange:
    west, south, east, north = area.bounds
    low, high = complex(west - margin, south - margin), complex(east + margin, north + margin)
    return OutlineChange(profiles, low, high, opens, closes, costs_more)


def floors_changed(
    profiles: tuple[str, ...], old: Floorplan, new: Floorplan
) -> list[OutlineChange]:
    """One change round all that two floorplans do not share, if there is any."""
    if old is new:
        return []
    feet = {id(foot): foot for foot in old.feet}, {id(foot): foot for foot in new.feet}
    areas = [(feet[0] | feet[1])[key] for key in feet[0].keys() ^ feet[1].keys()]
    areas += [floor.outline for floor in {*old.floors} ^ {*new.floors}]
    areas += [overhang.outline for overhang in {*old.overhangs} ^ {*new.overhangs}]
    areas += [shapely.multipoints(link.way[:, :2]) for link in {*old.links} ^ {*new.links}]
    if not areas:
        return []
    return [
        outline_changed(
            profiles, shapely.box(*shapely.total_bounds(areas)), opens=True, closes=True
        )
    ]


class LinkChange(NamedTuple):
    """A link that was added or removed."""

    profiles: tuple[str, ...]
    number: int
    added: bool


class HeightChange(NamedTuple):
    """Ground that rose or sank under bodies. `AreaChange`s say which routes that affects."""

    window: Window


Change = AreaChange | OutlineChange | LinkChange | HeightChange


class ChangeQueue:
    """The changes that one world has yet to heed. Those of a paused world are merged."""

    def __init__(self) -> None:
        self.changes: list[Change] = []
        self._room = _ROOM

    def post(self, changes: Iterable[Change]) -> None:
        self.changes += changes
        if len(self.changes) > self._room:
            self.changes = _merged(self.changes)
            self._room = _ROOM + 2 * len(self.changes)


def _merged(changes: list[Change]) -> list[Change]:
    """One patch for each kind of change, and no link that came and went unseen."""
    patches: dict[tuple[tuple[str, ...], bool, bool], list[Patch]] = {}
    links: dict[LinkChange, None] = {}
    boxes: dict[OutlineChange, list[complex]] = {}  # corners, by a change that is nowhere
    windows = []
    for change in changes:
        if isinstance(change, AreaChange):
            kind = change.profiles, change.cheaper, change.reshaped
            patches.setdefault(kind, []).append(change.patch)
        elif isinstance(change, OutlineChange):
            boxes.setdefault(change._replace(low=0j, high=0j), []).extend(change[1:3])
        elif isinstance(change, HeightChange):
            windows.append(change.window)
        elif not change.added and (added := change._replace(added=True)) in links:
            del links[added]
        else:
            links[change] = None
    areas = (AreaChange(who, _union(some), a, b) for (who, a, b), some in patches.items())
    heights = [HeightChange(_hull(windows))] if windows else []
    return [*areas, *itertools.starmap(_round, boxes.items()), *links, *heights]


def _round(change: OutlineChange, corners: list[complex]) -> OutlineChange:
    plan = np.array(corners).view(float).reshape(-1, 2)
    return change._replace(low=complex(*plan.min(axis=0)), high=complex(*plan.max(axis=0)))


def _hull(windows: Iterable[Window]) -> Window:
    tops, bottoms, lefts, rights = zip(*windows, strict=True)
    return Window(min(tops), max(bottoms), min(lefts), max(rights))


def _union(patches: list[Patch]) -> Patch:
    whole = _hull(patch.window for patch in patches)
    cells = np.zeros(whole.shape, np.bool_)
    for (top, bottom, left, right), part in patches:
        cells[top - whole.top : bottom - whole.top, left - whole.left : right - whole.left] |= part
    return Patch(whole, cells)
