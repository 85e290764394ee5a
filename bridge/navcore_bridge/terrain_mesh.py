"""Triangulates a window of terrain as it is now, so that a client can draw its edits."""

import math
from typing import NamedTuple

import numpy as np

from navcore import InputError
from navcore.arrays import Bools, Floats, Floats32, Ints

Window = tuple[slice, slice]  # rows and columns

_MOST_VERTICES = 1_500_000  # over a whole map, where it has no edits
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])  # anticlockwise, as rows and columns


class Triangles(NamedTuple):
    """A mesh in local metres, whose triangles are anticlockwise from the front."""

    vertices: Floats
    faces: Ints
    normals: Floats | None = None


def checked_window(window: Ints | None, shape: tuple[int, int]) -> Window:
    """A request's first row and column and their counts, as slices. None is the whole map."""
    if window is None:
        return slice(0, shape[0]), slice(0, shape[1])
    if len(window) != 4:
        raise InputError("a window is four numbers: its first row and column, and how many of each")
    row, column, rows, columns = window.tolist()
    if not (0 <= row < row + rows <= shape[0] and 0 <= column < column + columns <= shape[1]):
        raise InputError(
            f"a window of {rows} x {columns} cells from row {row} and column {column} is not "
            f"within the map's {shape[0]} x {shape[1]}"
        )
    return slice(row, row + rows), slice(column, column + columns)


def triangulate(heights: Floats32, baked: Floats32, window: Window, cell_size: float) -> Triangles:
    """The ground between a window's outermost cell centres. Windows that share a line meet on it.

    A large map keeps only every few rows and columns, and all those near an edit.
    """
    now, before = heights[window], baked[window]
    is_edited = _grown((now != before) & ~(np.isnan(now) & np.isnan(before)))
    stride = math.ceil(math.sqrt(heights.size / _MOST_VERTICES))
    sparse = [np.union1d(np.arange(0, count, stride), count - 1) for count in now.shape]
    rows, columns = (
        np.union1d(lines, np.flatnonzero(is_edited.any(axis=1 - axis)))
        for axis, lines in enumerate(sparse)
    )
    # Beyond the edit, its lines lie on the sparse surface, or a neighbour would show cracks.
    coarse = _between(before[np.ix_(*sparse)], sparse[0], rows)
    coarse = _between(coarse.T, sparse[1], columns).T
    kept = np.ix_(rows, columns)
    z = np.where(is_edited[kept] | np.isnan(coarse), now[kept], coarse)
    rows, columns = rows + window[0].start, columns + window[1].start
    x, y = np.meshgrid(columns * cell_size, (len(heights) - 1 - rows) * cell_size)
    north, east = _rises(heights, rows, columns), -_rises(heights.T, columns, rows).T
    return _covering(np.dstack([x, y, z, -east, -north, np.full_like(x, cell_size)]))


def _grown(marked: Bools) -> Bools:
    """The marked cells and their eight neighbours."""
    padded = np.pad(marked, 1)
    across = padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:]
    return across[:-2] | across[1:-1] | across[2:]


def _between(samples: Floats32 | Floats, known: Ints, wanted: Ints) -> Floats:
    """The `wanted` rows, interpolated between samples of the `known` ones."""
    places = np.interp(wanted, known, np.arange(len(known)))
    first, last = samples[np.floor(places).astype(int)], samples[np.ceil(places).astype(int)]
    return np.asarray(first + (last - first) * (places % 1)[:, None])


def _rises(heights: Floats32, rows: Ints, columns: Ints) -> Floats:
    """The metres that the ground rises in one cell towards row 0. Beside a hole it is 0."""
    before, after = (rows - 1).clip(0), (rows + 1).clip(max=len(heights) - 1)
    rises = heights[np.ix_(before, columns)] - heights[np.ix_(after, columns)]
    return np.asarray(np.nan_to_num(rises) / (after - before).clip(1)[:, None])


def _covering(samples: Floats) -> Triangles:
    """Triangles over a grid of positions and normals. A hole ends halfway to the next sample."""
    numbers = np.arange(samples[..., 0].size).reshape(samples.shape[:2])
    squares = numbers[:-1, :-1].reshape(-1, 1) + _CORNERS @ (samples.shape[1], 1)
    samples = samples.reshape(-1, 6)
    is_ground = np.isfinite(samples[squares, 2])
    is_whole = is_ground.all(axis=1)
    # Each corner that is ground, in a square with a hole, gets a quarter of the square.
    square, corner = np.nonzero(is_ground & ~is_whole[:, None])
    round_from = samples[squares[square[:, None], (corner[:, None] + np.arange(4)) % 4]]
    spans = [0], [0, 1], [0, 1, 2, 3], [0, 3]
    quarters = np.stack([np.nanmean(round_from[:, span], axis=1) for span in spans], axis=1)
    quads = np.vstack([squares[is_whole], len(samples) + np.arange(4 * len(square)).reshape(-1, 4)])
    used, faces = np.unique(quads[:, [0, 1, 2, 0, 2, 3]], return_inverse=True)
    vertices, normals = np.hsplit(np.vstack([samples, quarters.reshape(-1, 6)])[used], 2)
    return Triangles(
        vertices, faces.reshape(-1, 3), normals / np.linalg.norm(normals, axis=1, keepdims=True)
    )
