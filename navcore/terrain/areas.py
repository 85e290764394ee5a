"""The cells that a shape covers: all that it overlaps, so that a thin wall leaves no gap."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints, Points
from navcore.errors import InputError
from navcore.jit import kernel
from navcore.shapes import Outline, outline
from navcore.terrain.surface import Surface, heights_at
from navcore.terrain.window import Window

# A shape that ends on the line between two cells reaches this far over it only by rounding.
_HALF = 0.5 - 1e-9
FLUSH = 1e-3  # m; a box whose top stands no higher above the ground is in nobody's way


class Patch(NamedTuple):
    """Some cells of a map: those that are set in `cells`, which covers a window."""

    window: Window
    cells: Bools  # in the window's shape


def patch_of_mask(mask: Bools, shape: tuple[int, ...]) -> Patch:
    """The cells of a caller's mask, which must have this shape: the map's, or its nodes'."""
    if mask.dtype != np.bool_ or mask.shape != shape:
        raise InputError(
            f"an array for an area must be of booleans with the shape {shape}, "
            f"not of {mask.dtype} with {mask.shape}"
        )
    mask = np.atleast_2d(mask)
    rows, columns = (np.flatnonzero(mask.any(axis)).tolist() or [0] for axis in (1, 0))
    window = Window(rows[0], rows[-1] + 1, columns[0], columns[-1] + 1)
    return Patch(window, np.array(mask[window.slices], order="C"))


def patch_of_cells(cells: Ints, columns: int) -> Patch:
    """The smallest patch of these cells, on a map so many columns wide."""
    row, column = np.divmod(cells, columns)
    window = Window(int(row.min()), int(row.max()) + 1, int(column.min()), int(column.max()) + 1)
    marks = np.zeros(window.shape, np.bool_)
    marks[row - window.top, column - window.left] = True
    return Patch(window, marks)


def grown(patch: Patch, shape: tuple[int, ...]) -> Patch:
    """A patch with the eight neighbours of each of its cells, on a map of this shape."""
    padded = np.pad(patch.cells, 2)
    rows = padded[:-2] | padded[1:-1] | padded[2:]
    cells, window = rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:], patch.window.widened(1, shape)
    return Patch(
        window, cells[window.moved(1 - patch.window.top, 1 - patch.window.left).slices].copy()
    )


def patch_of(surface: Surface, shape: object) -> Patch:
    if isinstance(shape, np.ndarray):
        return patch_of_mask(shape, surface.heights.shape)
    edges = outline(shape)
    corners, reach = edges.placed, edges.reach
    (rows, columns), reach = surface.heights.shape, reach / surface.cell_size
    across, down = corners.real / surface.cell_size, rows - 1 - corners.imag / surface.cell_size
    window = Window(
        max(math.ceil(down.min() - reach - 0.5), 0),
        min(math.floor(down.max() + reach + 0.5) + 1, rows),
        max(math.ceil(across.min() - reach - 0.5), 0),
        min(math.floor(across.max() + reach + 0.5) + 1, columns),
    )
    if min(window.shape) > 0:
        ends = across - window.left + 1j * (down - window.top)
        cells = _disc(window, ends[0, 0], reach) if reach else _polygon(window, ends)
        if cells.any():
            return Patch(window, cells)
    raise InputError(
        f"the area lies off the map. Local x runs from 0 to {(columns - 1) * surface.cell_size:g} "
        f"m, and y to {(rows - 1) * surface.cell_size:g} m"
    )


def touched_by(surface: Surface, patch: Patch, box: Outline, low: float, high: float) -> Patch:
    """The cells under a box that have ground there between two heights."""
    cells = np.flatnonzero(patch.cells)
    rows, columns = np.divmod(cells, patch.window.shape[1])
    norths = len(surface.heights) - 1 - patch.window.top - rows
    centres, half = patch.window.left + columns + 1j * norths, box.edges.ravel()
    half_width, half_depth = half.real.max() + box.reach, half.imag.max() + box.reach
    lowest, highest = np.full((2, len(cells)), np.nan)
    # A cell's ground is highest and lowest at its centre, its corners or the middles of its sides.
    for east, north in itertools.product((-0.5, 0, 0.5), repeat=2):
        spots = ((centres + complex(east, north)) * surface.cell_size - box.origin) / box.turn
        x, y = spots.real.clip(-half_width, half_width), spots.imag.clip(-half_depth, half_depth)
        ground = heights_at(surface, box.origin + box.turn * (x + 1j * y))
        lowest, highest = np.fmin(lowest, ground), np.fmax(highest, ground)
    touched = np.zeros_like(patch.cells)
    touched.flat[cells] = (lowest < high) & (low < highest)
    return Patch(patch.window, touched)


def _disc(window: Window, centre: complex, radius: float) -> Bools:
    down = np.maximum(np.abs(np.arange(window.shape[0]) - centre.imag) - _HALF, 0)
    across = np.maximum(np.abs(np.arange(window.shape[1]) - centre.real) - _HALF, 0)
    return np.asarray(across**2 < radius**2 - down[:, None] ** 2)


def _polygon(window: Window, edges: Points) -> Bools:
    on_edge, flips = np.zeros((2, *window.shape), np.bool_)
    _trace_edges(edges, on_edge, flips)
    return np.asarray(on_edge | np.logical_xor.accumulate(flips, axis=1))


@kernel
def _trace_edges(edges: Points, on_edge: Bools, flips: Bools) -> None:
    """Mark the cells that an edge passes through, and in each row the first centre beyond it."""
    rows, columns = on_edge.shape
    for k in range(len(edges)):
        a, b = edges[k, 0], edges[k, 1]
        a, b = (a, b) if a.imag <= b.imag else (b, a)
        drop = b.imag - a.imag
        for row in range(
            max(math.ceil(a.imag - _HALF), 0), min(math.floor(b.imag + _HALF) + 1, rows)
        ):
            enter = max((row - _HALF - a.imag) / drop, 0.0) if drop else 0.0
            leave = min((row + _HALF - a.imag) / drop, 1.0) if drop else 1.0
            x0, x1 = a.real + enter * (b.real - a.real), a.real + leave * (b.real - a.real)
            first, last = math.ceil(min(x0, x1) - _HALF), math.floor(max(x0, x1) + _HALF)
            for column in range(max(first, 0), min(last + 1, columns)):
                on_edge[row, column] = True
            if a.imag <= row < b.imag:
                beyond = max(math.ceil(a.real + (row - a.imag) / drop * (b.real - a.real)), 0)
                if beyond < columns:
                    flips[row, beyond] ^= True
