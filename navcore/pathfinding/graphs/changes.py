"""Edits to a map, as the worlds on it are told of them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from navcore.terrain.areas import Patch
from navcore.terrain.window import Window

_ROOM = 256


class AreaChange(NamedTuple):
    """Cells that were blocked, opened or given another cost."""

    profiles: tuple[str, ...]
    patch: Patch  # only the cells that did change
    cheaper: bool  # or opened; otherwise dearer, or blocked
    reshaped: bool  # blocked or opened, or given another height


class LinkChange(NamedTuple):
    """A link that was added or removed."""

    profiles: tuple[str, ...]
    number: int
    added: bool


class HeightChange(NamedTuple):
    """Ground that rose or sank under bodies. `AreaChange`s say which routes that affects."""

    window: Window


Change = AreaChange | LinkChange | HeightChange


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
    windows = []
    for change in changes:
        if isinstance(change, AreaChange):
            kind = change.profiles, change.cheaper, change.reshaped
            patches.setdefault(kind, []).append(change.patch)
        elif isinstance(change, HeightChange):
            windows.append(change.window)
        elif not change.added and (added := change._replace(added=True)) in links:
            del links[added]
        else:
            links[change] = None
    areas = (AreaChange(who, _union(some), a, b) for (who, a, b), some in patches.items())
    heights = [HeightChange(_hull(windows))] if windows else []
    return [*areas, *links, *heights]


def _hull(windows: Iterable[Window]) -> Window:
    tops, bottoms, lefts, rights = zip(*windows, strict=True)
    return Window(min(tops), max(bottoms), min(lefts), max(rights))


def _union(patches: list[Patch]) -> Patch:
    whole = _hull(patch.window for patch in patches)
    cells = np.zeros(whole.shape, np.bool_)
    for (top, bottom, left, right), part in patches:
        cells[top - whole.top : bottom - whole.top, left - whole.left : right - whole.left] |= part
    return Patch(whole, cells)
