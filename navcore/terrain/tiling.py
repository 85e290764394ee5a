"""How terrain is divided: into tiles, and those into sectors.

A tile is a square of 33 cells that shares its outer rows and columns, its rim, with its neighbours.
Tiles are numbered row by row. A sector is a square of tiles.
"""

import numpy as np

from navcore.arrays import Ints
from navcore.jit import inline
from navcore.terrain.window import Window

TILE = 32  # steps across a tile, which has one more cell than that
SPAN = TILE + 1
SECTOR_TILES = 8
SECTOR = SECTOR_TILES * TILE
RIM = 2 * TILE  # the cells that a tile has of its rim: those to the north, and then to the west


def tile_counts(shape: tuple[int, ...], side: int = TILE) -> tuple[int, int]:
    """How many tiles, or squares of another side, a map of this shape has down and across."""
    return max(-((1 - shape[0]) // side), 1), max(-((1 - shape[1]) // side), 1)


def tile_window(tile: int, shape: tuple[int, ...], side: int = TILE) -> Window:
    row, column = divmod(tile, tile_counts(shape, side)[1])
    top, left = row * side, column * side
    return Window(top, min(top + side + 1, shape[0]), left, min(left + side + 1, shape[1]))


def overlapping(window: Window, shape: tuple[int, ...], up: int = 0, back: int = 0) -> set[int]:
    """The tiles that overlap a window when they are moved so many cells north and west."""
    down, across = tile_counts(shape)
    rows = _tiles_along(window.top + up, window.bottom + up, down)
    columns = _tiles_along(window.left + back, window.right + back, across)
    return {row * across + column for row in rows for column in columns}


def _tiles_along(first: int, stop: int, count: int) -> range:
    return range(max((first - 1) // TILE, 0), min((stop - 1) // TILE + 1, count))


def tiles_of(cells: Ints, shape: tuple[int, ...]) -> Ints:
    """`tile_at` for many cells."""
    (down, across), (rows, columns) = tile_counts(shape), np.divmod(cells, shape[1])
    firsts = np.minimum(rows // TILE, down - 1) * across
    return np.asarray(firsts + np.minimum(columns // TILE, across - 1))


def sectors_of(tiles: Ints, across: int) -> Ints:
    rows, columns = np.divmod(tiles, across)
    return np.asarray(rows // SECTOR_TILES * -(-across // SECTOR_TILES) + columns // SECTOR_TILES)


def rim_shape(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """That of an array by rim cell. One more row and column have the south and east edges."""
    down, across = tile_counts(shape)
    return down + 1, across + 1, RIM


def rim_cells(shape: tuple[int, ...]) -> Ints:
    """The cell for each entry of such an array, or -1. One where two rims cross has two entries."""
    down, across, _ = rim_shape(shape)
    cells, (height, width) = np.full((down, across, RIM), -1), shape[:2]
    rows = np.minimum(TILE * np.arange(down), height - 1)[:, None, None]
    columns = np.minimum(TILE * np.arange(across), width - 1)[:, None]
    onward = TILE * np.arange(across)[:, None] + np.arange(TILE)
    cells[..., :TILE] = np.where(onward < width, rows * width + onward, -1)
    onward = TILE * np.arange(down)[:, None, None] + np.arange(TILE)
    cells[..., TILE:] = np.where(onward < height, onward * width + columns, -1)
    return cells


@inline
def rim_entry(rows: int, columns: int, across: int, row: int, column: int) -> int:
    """A cell's place in a flattened array by rim cell, or -1. The map is `across` tiles wide."""
    if row % TILE == 0 or row == rows - 1:
        return ((row + TILE - 1) // TILE * (across + 1) + column // TILE) * RIM + column % TILE
    if column % TILE == 0 or column == columns - 1:
        return (row // TILE * (across + 1) + (column + TILE - 1) // TILE) * RIM + TILE + row % TILE
    return -1


@inline
def corner_of(across: int, tile: int) -> tuple[int, int]:
    row = tile // across
    return row * TILE, (tile - row * across) * TILE


@inline
def tile_at(down: int, across: int, row: int, column: int) -> int:
    """The tile of a cell. A cell on a border counts as in the tile to its south or east."""
    return min(row // TILE, down - 1) * across + min(column // TILE, across - 1)
