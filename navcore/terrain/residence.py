"""Says which tiles of an array are in memory, and lets a kernel ask for one that is not."""

from collections.abc import Callable
from typing import Any

import numpy as np

from navcore.arrays import Ints
from navcore.jit import inline, wide
from navcore.jit.calls import call_python
from navcore.terrain.tiling import rim_entry, tile_at, tile_counts

# A tile is absent; absent, and edited; in memory; or in memory with all its neighbours.
ABSENT, SET_ASIDE, PRESENT, SURROUNDED = 0, -1, 1, 2
IS_WHOLE, _LOADER, _ROWS, _COLUMNS, _DOWN, _ACROSS, FIRST_STATE = range(7)


class Residence(np.ndarray[Any, np.dtype[np.int64]]):
    """A header and then each tile's state, in one array so that it is cheap to pass."""

    loader: Callable[[int], None]  # takes twice a tile, plus one if it is to be surrounded


def new_residence(shape: tuple[int, ...], loader: Callable[[int], None]) -> Residence:
    down, across = tile_counts(shape)
    residence = np.zeros(FIRST_STATE + down * across, np.int64).view(Residence)
    residence.loader = loader
    residence[_LOADER:FIRST_STATE] = id(loader), *shape[:2], down, across
    return residence


ALL_PRESENT = np.ones(1, np.int64).view(Residence)


@inline
def _place_of(residence: Ints, cell: int) -> tuple[int, int]:
    row = wide(np.uint32(cell) // np.uint32(residence[_COLUMNS]))
    return row, wide(np.uint32(cell - row * residence[_COLUMNS]))


@inline
def _tile_of(residence: Ints, cell: int) -> int:
    row, column = _place_of(residence, cell)
    return tile_at(residence[_DOWN], residence[_ACROSS], row, column)


@inline
def _require(residence: Ints, tile: int, state: int) -> None:
    if residence[np.uint64(FIRST_STATE + tile)] < state:
        call_python(residence[_LOADER], 2 * tile + state - PRESENT)


@inline
def touch_tile(residence: Ints, tile: int) -> None:
    if not residence[IS_WHOLE]:
        _require(residence, tile, PRESENT)


@inline
def touch(residence: Ints, cell: int) -> None:
    """Make sure that a cell's values are in memory, before they are read."""
    if not residence[IS_WHOLE]:
        _require(residence, _tile_of(residence, cell), PRESENT)


@inline
def touch_round(residence: Ints, cell: int) -> None:
    """The same for all the cells near one, or before that one is written."""
    if not residence[IS_WHOLE]:
        _require(residence, _tile_of(residence, cell), SURROUNDED)


@inline
def touch_unless_on_rim(residence: Ints, cell: int) -> int:
    """Returns a cell's `rim_entry` if that spares loading its tile. Else it is touched, and -1."""
    if residence[IS_WHOLE]:
        return -1
    tile = _tile_of(residence, cell)
    if residence[np.uint64(FIRST_STATE + tile)] == ABSENT:
        row, column = _place_of(residence, cell)
        entry = rim_entry(residence[_ROWS], residence[_COLUMNS], residence[_ACROSS], row, column)
        if entry >= 0:
            return entry
    _require(residence, tile, PRESENT)
    return -1
