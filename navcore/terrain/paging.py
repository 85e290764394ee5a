"""Arrays that are worked out tile by tile as they are touched, and leave under a budget."""

from __future__ import annotations

import contextvars
import itertools
import mmap
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from navcore import limits
from navcore.arrays import Bools, Ints
from navcore.errors import MapError
from navcore.storage.memory import discard, file_bytes, release, sparse_zeros
from navcore.terrain.damage import Damage
from navcore.terrain.residence import (
    ABSENT,
    ALL_PRESENT,
    FIRST_STATE,
    IS_WHOLE,
    PRESENT,
    SET_ASIDE,
    SURROUNDED,
    Residence,
    new_residence,
)
from navcore.terrain.tiling import TILE, overlapping, tile_counts, tile_window, tiles_of
from navcore.terrain.window import Window
from navcore.threads import available, spread

Scalar = TypeVar("Scalar", bound=np.generic)

_LOCKS = 16  # Threads that want different tiles seldom wait for each other.
_TILES_PER_TASK = 32
_REACH = 2  # cells beyond a tile, on which its values may depend
_LEAST_ROOM = 1 / 8  # of the budget, for the arrays that are worked out
_KEPT_SHARE = 3 / 4  # of that room, when it has overflowed
_MOST_FOR_FILE = 1 / 8  # of the budget, for the pages of the file that are read now and then
_PATIENCE = 0.1  # seconds for which a call waits for others to end
_OVERDRAFT = 1 / 8  # of the room: what may be loaded before one waits again

_DEPTH = contextvars.ContextVar("depth", default=0)  # of calls within calls, on helper threads too


class Cache(Protocol):
    def clear(self) -> None: ...


class Pager:
    """Holds a map and its copies to `NAVCORE_MAX_MAP_BYTES`.

    Calls run within it as a context. Memory is given back as the last of them ends, and never under
    a running kernel. No result depends on what is in memory.
    """

    def __init__(self, damage: Damage) -> None:
        self.damage, self.budget = damage, limits.MAP_BYTES.value
        self.arrays = weakref.WeakSet[Paged[Any]]()
        self.caches = weakref.WeakSet[Cache]()  # They are cleared whenever tiles leave.
        self.lock = threading.RLock()  # held while they do
        self.loaded = 0  # bytes, or more if some arrays are gone
        self._mapped = weakref.WeakValueDictionary[tuple[int, bool], NDArray[Any]]()
        self._sizes: dict[bool, dict[str, int]] = {True: {}, False: {}}  # busy or not
        self._room, self._file_bytes = float(self.budget), 0
        self._mapped_bytes, self._has_new_copy = 0, False
        self._calls = 0
        self._has_room, self._overdraft = threading.Condition(self.lock), 0.0

    @property
    def is_tight(self) -> bool:
        """Whether the pages of the file could take the map past its budget."""
        return self.loaded + self._mapped_bytes > self.budget

    def __enter__(self) -> None:
        depth = _DEPTH.get()
        with self.lock:
            if not depth:
                self._let_others_end()
            self._calls += 1
        _DEPTH.set(depth + 1)

    def __exit__(self, *_: object) -> None:
        _DEPTH.set(_DEPTH.get() - 1)
        with self.lock:
            self._calls -= 1
            if not self._calls:
                self._make_room()

    def pause(self) -> None:
        """Let memory go in the middle of a long call, whose own kernels must have stopped."""
        with self.lock:
            if self._calls <= 1:
                self._make_room()
            elif _DEPTH.get() == 1:
                self._calls -= 1
                try:
                    self._let_others_end()
                finally:
                    self._calls += 1

    def empty(self) -> None:
        """For a map that is done with, whose graphs form cycles and may be collected late."""
        with self.lock:
            if not self._calls:
                self._evict_down_to(0)

    def watch(self, name: str, array: NDArray[Any], is_busy: bool) -> None:
        """Take note of a member of the file. One that every long route reads is the last to go."""
        with self.lock:
            self._has_new_copy |= name in self._sizes[True]
            self._mapped[id(array), is_busy], self._sizes[is_busy][name] = array, array.nbytes
            busy, others = (sum(self._sizes[kind].values()) for kind in (True, False))
            self._mapped_bytes = busy + others
            spare = self.budget - busy - min(others, self.budget) * _MOST_FOR_FILE
            self._room = max(spare, self.budget * _LEAST_ROOM)

    def _let_others_end(self) -> None:
        """Calls that kept overlapping would never let memory go. A long one is not waited out."""
        is_overdrawn = self._calls and self.loaded > self._room + self._overdraft
        if is_overdrawn and not self._has_room.wait(_PATIENCE):
            self._overdraft = self.loaded - self._room * (1 - _OVERDRAFT)

    def _make_room(self) -> None:
        if self.loaded > self._room:
            self._evict_down_to(self._room * _KEPT_SHARE)
        elif not (self.is_tight and (self._has_new_copy or self._has_file_grown())):
            return
        # A copy maps the file again. If its original is now idle, those pages stay away.
        keeps_busy, self._has_new_copy = not self._has_new_copy, False
        keeps_busy &= sum(self._sizes[True].values()) <= self.budget * (1 - _LEAST_ROOM)
        for (_, is_busy), mapped in list(self._mapped.items()):
            if not (is_busy and keeps_busy):
                release(mapped)
        self._file_bytes = file_bytes()

    def _has_file_grown(self) -> bool:
        return file_bytes() - self._file_bytes > self.budget * _MOST_FOR_FILE

    def _evict_down_to(self, kept: float) -> None:
        bands = sorted(
            ((*age, band, array) for array in self.arrays for band, age in array.bands.items()),
            key=lambda row: row[0],
        )
        self.loaded = sum(row[1] for row in bands)
        for _, size, band, array in bands:
            if self.loaded > kept:
                array.evict(band)
                self.loaded -= size
        for cache in self.caches:
            cache.clear()
        self._overdraft = 0
        self._has_room.notify_all()


class Paged(Generic[Scalar]):
    """An array by cell, of which only the tiles that were touched are valid.

    Kernels get `array` and `residence`. Python indexes this by flat cells, or asks for a window.
    Tiles leave by the band, which is a row of them, since a page of memory spans many.
    """

    _turns = itertools.count()

    def __init__(
        self,
        array: NDArray[Scalar],
        pager: Pager | None = None,
        fill: Callable[[int, NDArray[Scalar]], None] = lambda tile, array: None,
        is_written: bool = False,
    ) -> None:
        """Without a `pager` the array is whole. Otherwise `fill` writes a tile, rim and all.

        If it `is_written`, the tiles round each `touch_round` keep their values when they leave.
        """
        self.array, self._pager, self._fill, self._is_written = array, pager, fill, is_written
        self._grid = pager.damage.shape if pager else array.shape
        self._down, self._across = tile_counts(self._grid)
        self.bands: dict[int, tuple[int, int]] = {}  # when each was last added to, and its bytes
        self._written: dict[int, NDArray[Scalar] | None] = {}
        self._is_held = False
        self.residence: Residence = ALL_PRESENT
        if pager is not None:
            self.residence = new_residence(self._grid, self._fault)
            self._states = np.asarray(self.residence)[FIRST_STATE:]
            self._locks = [threading.Lock() for _ in range(_LOCKS)]
            self._absent = len(self._states)
            with pager.lock:
                pager.arrays.add(self)

    @classmethod
    def by_cell(
        cls,
        pager: Pager,
        width: int,
        dtype: type[Scalar],
        fill: Callable[[int, NDArray[Scalar]], None],
        is_written: bool = False,
    ) -> Paged[Scalar]:
        return cls(sparse_zeros((*pager.damage.shape, width), dtype), pager, fill, is_written)

    @property
    def rows(self) -> NDArray[Scalar]:
        """`array`, with a row for each cell."""
        return self.array.reshape(-1, self.array.shape[-1])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows.shape

    def __getitem__(self, cells: Ints | slice) -> NDArray[Scalar]:
        if self._pager is None or isinstance(cells, slice):
            return self.whole()[cells]
        with self._pager:
            self.load(np.unique(tiles_of(cells, self._grid)).tolist())
            return self.rows[cells]

    def __setitem__(self, cells: Ints, values: NDArray[Scalar]) -> None:
        for tile in np.unique(tiles_of(cells, self._grid)).tolist() if self._pager else ():
            self._surround(tile)
        self.rows[cells] = values

    def has(self, tile: int) -> bool:
        return self._pager is None or self._states[tile] >= PRESENT

    def within(self, window: Window) -> NDArray[Scalar]:
        """`array`, of which this window is valid until the call ends."""
        if not self.residence[IS_WHOLE]:
            bottom = max(window.bottom - 1, window.top + 1)  # A shared rim needs only one tile.
            right = max(window.right - 1, window.left + 1)
            inner = Window(min(window.top + 1, bottom - 1), bottom, window.left, right)
            self.load(overlapping(inner._replace(left=min(window.left + 1, right - 1)), self._grid))
        return self.array

    def load_all(self) -> None:
        if not self.residence[IS_WHOLE]:
            self.load(np.flatnonzero(self._states < PRESENT).tolist(), available())

    def whole(self) -> NDArray[Scalar]:
        """`rows`, all valid from now on."""
        self._is_held = True
        self.load_all()
        return self.rows

    def load(self, tiles: Iterable[int], threads: int = 1) -> None:
        absent = sorted(tile for tile in tiles if not self.has(tile))

        def load_part(part: int) -> None:
            for tile in absent[part * _TILES_PER_TASK : (part + 1) * _TILES_PER_TASK]:
                self._load(tile)

        if absent:
            spread(load_part, -(-len(absent) // _TILES_PER_TASK), threads)

    def load_sound(self, tiles: Iterable[int]) -> list[int]:
        """Load all of these that damage allows, and return the others."""
        refused = []
        for tile in tiles:
            try:
                self.load([tile])
            except MapError:
                if not (self._pager and self._pager.damage.sectors):
                    raise
                refused.append(tile)
        return refused

    def are_sound(self, cells: Ints) -> Bools:
        """Whether each cell's values can be had."""
        if self._pager is None or self.residence[IS_WHOLE]:
            return np.ones(len(cells), np.bool_)
        tiles = tiles_of(cells, self._grid)
        return ~np.isin(tiles, self.load_sound(set(tiles.tolist())))

    def forget(self, tiles: Iterable[int]) -> None:
        """Have some tiles worked out anew. Only for an array whose tiles share no values."""
        for tile in filter(self.has, tiles):
            self._states[tile], self.residence[IS_WHOLE] = ABSENT, False
            self._absent += 1

    def evict(self, band: int) -> None:
        del self.bands[band]
        if self._is_held:
            return
        first, across = band * self._across, self._across
        states = self._states[first : first + across]
        self._absent, self.residence[IS_WHOLE] = self._absent + int((states > 0).sum()), False
        for tile in range(first, first + across) if self._written else ():
            if tile in self._written and self.has(tile):
                self._written[tile] = self.array[tile_window(tile, self._grid).slices].copy()
                self._states[tile] = SET_ASIDE
        np.minimum(states, ABSENT, out=states)
        near = self._states[max(first - 2 * across, 0) : first + 3 * across]
        np.minimum(near, PRESENT, out=near)
        discard(self._own_part(band))

    def _own_part(self, band: int) -> NDArray[Scalar]:
        """What a band shares with no other."""
        return self.array[band * TILE + 1 : (band + 1) * TILE]

    def _tile_bytes(self) -> int:
        return TILE * (TILE * self.array.strides[1] + mmap.PAGESIZE)

    def _fault(self, number: int) -> None:
        (self._surround if number % 2 else self._load)(number // 2)

    def _surround(self, tile: int) -> None:
        """An arc that leads off the map's side has the number of a cell at the other side."""
        (row, column), down, across = divmod(tile, self._across), self._down, self._across
        columns = {(column + step) % across for step in (-1, 0, 1)}
        columns |= {max(across - 2, 0)} if column == 0 else {0} if column >= across - 2 else set()
        for other in itertools.product(range(max(row - 1, 0), min(row + 2, down)), columns):
            self._load(other[0] * across + other[1])
            if self._is_written:
                self._written[other[0] * across + other[1]] = None
        self._states[tile] = SURROUNDED

    def _load(self, tile: int) -> None:
        pager = self._pager
        assert pager is not None
        with self._locks[tile % _LOCKS]:
            if self._states[tile] >= PRESENT:
                return
            if (kept := self._written.get(tile)) is not None:
                self.array[tile_window(tile, self._grid).slices], self._written[tile] = kept, None
            else:
                if pager.damage.sectors:
                    pager.damage.refuse(tile_window(tile, self._grid).widened(_REACH, self._grid))
                self._fill(tile, self.array)
            band = tile // self._across
            with pager.lock:
                before = self.bands.get(band, (0, 0))[1]
                size = min(before + self._tile_bytes(), self._own_part(band).nbytes)
                self.bands[band] = next(self._turns), size
                pager.loaded += size - before
                self._states[tile], self._absent = PRESENT, self._absent - 1
                self.residence[IS_WHOLE] = not (self._absent or self._is_written)


class PagedByTile(Paged[Scalar]):
    """An array whose first index is the tile."""

    def _own_part(self, band: int) -> NDArray[Scalar]:
        return self.array[band * self._across : (band + 1) * self._across]

    def _tile_bytes(self) -> int:
        return self.array.strides[0] + mmap.PAGESIZE
