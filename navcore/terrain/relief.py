"""A map's heights as they are now: the baked ones, with the edits made to them."""

import weakref
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Bools, Floats32, Ints, frozen
from navcore.errors import InputError
from navcore.terrain.areas import Patch
from navcore.terrain.window import Block, Window, blocks_over, window_of

_FARTHEST = 1e7  # m from zero. Single precision has steps of a metre there.


class Relief:
    """The heights, edited in place so that all who hold `heights` see each edit."""

    def __init__(
        self, baked: Floats32, new_copy: Callable[[], Floats32], ground_cells: int
    ) -> None:
        """`new_copy` gives a writable copy of `baked`."""
        self.baked, self._new_copy = baked, new_copy
        self._writable = new_copy()
        self.heights = frozen(self._writable.view())
        self.ground_cells, self.had_holes = ground_cells, ground_cells < baked.size
        self._blocks = set[Block]()  # those that differ from the bake
        self._snapshot: _Snapshot | None = None

    @property
    def has_holes(self) -> bool:
        return self.ground_cells < self.baked.size

    @property
    def is_edited(self) -> bool:
        return bool(self._blocks)

    def is_edited_in(self, window: Window) -> bool:
        return self.is_edited and bool(self._edited_in(window).any())

    def edited_windows(self) -> list[Window]:
        """Small squares that hold all the cells that differ from the bake."""
        return [window_of(block, self.baked.shape) for block in sorted(self._blocks)]

    def edited_cells(self) -> tuple[Ints, Floats32]:
        """The cells that differ from the bake, in order, and their heights."""
        parts = [np.zeros(0, np.int64)]
        for window in self.edited_windows():
            rows, columns = np.nonzero(self._edited_in(window))
            parts.append((window.top + rows) * self.baked.shape[1] + window.left + columns)
        cells = np.sort(np.concatenate(parts))
        return cells, self.heights.ravel()[cells]

    def ground_cells_with(self, window: Window, heights: Floats32) -> int:
        """How many cells would be ground after an edit."""
        filled = np.isnan(self.heights[window.slices]).sum() - np.isnan(heights).sum()
        return self.ground_cells + int(filled)

    def changed_by(self, window: Window, heights: Floats32) -> Patch | None:
        """The smallest patch of the cells that an edit would change, if there are any."""
        cells = _differ(self.heights[window.slices], heights)
        rows, columns = (np.flatnonzero(cells.any(axis)).tolist() for axis in (1, 0))
        if not rows:
            return None
        inner = Window(rows[0], rows[-1] + 1, columns[0], columns[-1] + 1)
        return Patch(inner.moved(window.top, window.left), cells[inner.slices].copy())

    def write(self, window: Window, heights: Floats32) -> None:
        self.ground_cells = self.ground_cells_with(window, heights)
        self._writable[window.slices] = heights
        for block in blocks_over(window):
            self._blocks.discard(block)
            if self._edited_in(window_of(block, self.baked.shape)).any():
                self._blocks.add(block)
            if self._snapshot is not None:
                self._snapshot.stale.add(block)

    def snapshot(self) -> Floats32:
        """The heights as a read-only array that no later edit changes. One thread at a time."""
        if not self._blocks:
            return self.baked
        if self._snapshot is None or (self._snapshot.stale and self._snapshot.is_held):
            self._snapshot = _Snapshot(self._new_copy(), set(self._blocks))
        return self._snapshot.lend(self.heights)

    def _edited_in(self, window: Window) -> Bools:
        return _differ(self.heights[window.slices], self.baked[window.slices])


class _Snapshot:
    """A copy of the heights. Once callers have let go of it, it is patched and not made anew."""

    def __init__(self, copy: Floats32, stale: set[Block]) -> None:
        self._copy, self.stale = copy, stale
        self._lent: Callable[[], Floats32 | None] = lambda: None

    @property
    def is_held(self) -> bool:
        return self._lent() is not None

    def lend(self, heights: Floats32) -> Floats32:
        while self.stale:
            cells = window_of(self.stale.pop(), heights.shape).slices
            self._copy[cells] = heights[cells]
        if (lent := self._lent()) is None:
            # An array over a memoryview is the base of all its own views, which so keep it alive.
            lent = np.asarray(self._copy.data.toreadonly())
            self._lent = weakref.ref(lent)
        return lent


def checked_heights(values: ArrayLike, name: str) -> Floats32:
    """A caller's heights as a new (rows, columns) array. NaN, or a masked cell, is a hole."""
    try:
        given: np.ma.MaskedArray = np.ma.asarray(values)
        if given.dtype.kind not in "iuf":
            raise TypeError
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers, in rows of equal length") from None
    if given.ndim != 2 or not given.size:
        raise InputError(f"{name} must have rows and columns, but the shape is {given.shape}")
    with np.errstate(over="ignore"):
        heights: Floats32 = np.array(given.data, np.float32, order="C")
    heights[np.isnan(heights) | np.ma.getmask(given)] = np.nan
    for bad in given.data[np.abs(heights) > _FARTHEST][:1]:
        raise InputError(
            f"{name} must be metres within {_FARTHEST:g} of zero, or NaN for a hole, not {bad:g}"
        )
    return heights


def _differ(these: Floats32, those: Floats32) -> Bools:
    differ: Bools = (these != those) & ~(np.isnan(these) & np.isnan(those))
    return differ
