"""Connected regions: no arc joins two of them, in either direction. Only a link can."""

import math

import numpy as np

from navcore.arrays import Bools, Ints, Ints32
from navcore.jit import helper, kernel, wide
from navcore.terrain.areas import Patch
from navcore.terrain.grid import COLUMNS, ROWS, Costs
from navcore.terrain.paging import Paged
from navcore.terrain.surface import Surface, open_cells
from navcore.terrain.window import Window, whole

NO_REGION = -1
_MIXED = -2
FIRST_MARGIN = 16


def label_regions(costs: Costs, are_open: Bools, two_way: bool = False) -> tuple[Ints32, int]:
    """The regions, numbered from 0, and how many. With `two_way`, no one-way arc joins."""
    everything = whole(are_open.shape)
    return _pieces(costs, everything, Patch(everything, are_open), two_way)


def arcs_between(costs: Costs, regions: Ints32) -> tuple[Ints, Ints]:
    """The cells at the tails and at the heads of the arcs that lead from one region to another."""
    labels, tails, heads = regions.ravel(), [], []
    for arc in range(costs.shape[2]):
        step = ROWS[arc] * costs.shape[1] + COLUMNS[arc]
        cells = np.flatnonzero(labels != np.roll(labels, -step))
        cells = cells[np.isfinite(costs.reshape(len(labels), -1)[cells, arc])]
        tails.append(cells)
        heads.append((cells + step) % len(labels))
    return np.concatenate(tails), np.concatenate(heads)


def survey(costs: Paged[np.float32], regions: Ints32, changed: Window) -> Ints32:
    """Label how the ground round some cells is connected before an edit, for `mend_regions`."""
    window = changed.widened(FIRST_MARGIN, regions.shape)
    seeds = Patch(changed, regions[changed.slices] != NO_REGION)
    return _rim_of(_pieces(costs.within(window), window, seeds)[0])


def mend_regions(
    surface: Surface,
    costs: Paged[np.float32],
    regions: Ints32,
    changed: Window,
    surveyed: Ints32,
    unused: int,
) -> int:
    """Bring `regions` up to date after the arcs of the cells in `changed` were altered.

    It looks at a margin round them, which grows until it shows what was cut off or joined. New
    regions are numbered from `unused`, and the next such number is returned.
    """
    if costs.shape[1] > 8:  # A knight's move can leave the margin without touching its rim.
        everything = whole(regions.shape)
        regions[:], count = label_regions(costs.within(everything), open_cells(surface, everything))
        return count
    margin, seeds = FIRST_MARGIN, Patch(changed, open_cells(surface, changed))
    while True:
        window = changed.widened(margin, regions.shape)
        pieces, count = _pieces(costs.within(window), window, seeds)
        names = np.full(count, NO_REGION, np.int64)
        _name_from_rim(regions, window, pieces, names)
        beyond = names[names != NO_REGION].tolist()
        is_plain = len(set(beyond)) == len(beyond)
        if _MIXED not in beyond and (
            is_plain or (margin == FIRST_MARGIN and _group_alike(surveyed, _rim_of(pieces)))
        ):
            break
        margin *= 3
    enclosed = np.flatnonzero(names == NO_REGION)
    names[enclosed] = unused + np.arange(len(enclosed))
    regions[changed.slices] = NO_REGION
    _rename(regions, window, pieces, names)
    return unused + len(enclosed)


@kernel
def share_regions(regions: Ints32, starts: Ints, goals: Ints, shared: Bools) -> None:
    """Fill `shared` with whether each start and its goal are open cells of one region."""
    for i in range(len(shared)):
        shared[i] = min(starts[i], goals[i]) >= 0 and 0 <= regions[starts[i]] == regions[goals[i]]


def _rim_of(pieces: Ints32) -> Ints32:
    return np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])


def _group_alike(before: Ints32, after: Ints32) -> bool:
    pairs = set(zip(before.tolist(), after.tolist(), strict=True))
    return len(pairs) == len(set(before.tolist())) == len(set(after.tolist()))


def _pieces(
    costs: Costs, window: Window, seeds: Patch, two_way: bool = False
) -> tuple[Ints32, int]:
    """Number the pieces of a window that hang together within it and hold one of the seeds."""
    pieces = np.full(window.shape, NO_REGION, np.int32)
    stack = np.empty(pieces.size, np.int32)
    return pieces, _label(costs, window, seeds, two_way, pieces, stack)


@kernel
def _label(
    costs: Costs, window: Window, seeds: Patch, two_way: bool, pieces: Ints32, stack: Ints32
) -> int:
    (seeded, is_seed), count = seeds, 0
    for row in range(seeded.top, seeded.bottom):
        for column in range(seeded.left, seeded.right):
            at = row - window.top, column - window.left
            if pieces[at] == NO_REGION and is_seed[row - seeded.top, column - seeded.left]:
                pieces[at], stack[0] = count, at[0] * pieces.shape[1] + at[1]
                _spread(costs, window, two_way, pieces, stack, count)
                count += 1
    return count


@helper
def _spread(
    costs: Costs, window: Window, two_way: bool, pieces: Ints32, stack: Ints32, piece: int
) -> None:
    (rows, columns), waiting = pieces.shape, 1
    while waiting:
        waiting -= 1
        row, column = divmod(wide(stack[waiting]), columns)
        for arc in range(costs.shape[2]):
            r, c = row + ROWS[arc], column + COLUMNS[arc]
            if not (0 <= r < rows and 0 <= c < columns and pieces[r, c] == NO_REGION):
                continue
            is_joined = costs[window.top + row, window.left + column, arc] < math.inf
            if is_joined == two_way:  # The way back decides.
                is_joined = costs[window.top + r, window.left + c, arc ^ 4] < math.inf
            if is_joined:
                pieces[r, c], stack[waiting] = piece, r * columns + c
                waiting += 1


@kernel
def _name_from_rim(regions: Ints32, window: Window, pieces: Ints32, names: Ints) -> None:
    """Give each piece that runs out of the window the region that it runs into, or _MIXED."""
    for row in range(window.top, window.bottom):
        is_rim = 0 < row == window.top or row + 1 == window.bottom < regions.shape[0]
        stride = 1 if is_rim else max(window.right - window.left - 1, 1)
        for column in range(window.left, window.right, stride):
            is_side = 0 < column == window.left or column + 1 == window.right < regions.shape[1]
            piece = pieces[row - window.top, column - window.left]
            if (is_rim or is_side) and piece != NO_REGION:
                agrees = names[piece] == NO_REGION or names[piece] == regions[row, column]
                names[piece] = regions[row, column] if agrees else _MIXED


@kernel
def _rename(regions: Ints32, window: Window, pieces: Ints32, names: Ints) -> None:
    for row in range(window.top, window.bottom):
        for column in range(window.left, window.right):
            piece = pieces[row - window.top, column - window.left]
            # A page of the map is copied when it is first written, so spare those that can be.
            if piece != NO_REGION and regions[row, column] != names[piece]:
                regions[row, column] = names[piece]
