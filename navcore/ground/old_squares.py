"""Merges the squares of a level of format version 1 into floors, for `migration`.

The floors cover exactly the squares and join exactly as they did, so that each link's end and each
saved agent is still on one, and no way is opened or closed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.graph import component_roots
from navcore.ground.floors import SET_BACK, Floor
from navcore.ground.voxels.settings import Cover

if TYPE_CHECKING:
    from shapely import Polygon

SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
_ROUGHNESS = 0.04  # m by which squares may be off their plane, besides the steps of a stair
_SMOOTHED = 8  # squares, over which version 1 spread a slope onto the flat floor beside it


class Squares(NamedTuple):
    size: float
    cells: Ints  # (N, 2): east and north
    points: Floats  # (N, 3): the centres
    grades: Floats  # (N, 2): the rise eastwards and northwards, with stairs as ramps
    sides: Ints  # (N, 4): the square joined to each of the `SIDES`, or -1


def merged(
    squares: Squares, classes: Ints, covers: Sequence[Cover], storey: float
) -> tuple[Floor, ...]:
    """Each square's class is an index into `covers`. Floors `storey` metres apart cannot join."""
    ledges = _ledges(squares, storey)
    pieces, planes = _pieces(squares, classes, ledges)
    kinds = classes[np.unique(pieces, return_index=True)[1]]
    return tuple(
        Floor(outline, height, complex(east, north), *covers[kind])
        for outline, (east, north, height), kind in zip(
            _outlines(squares, pieces, ledges), planes.tolist(), kinds, strict=True
        )
    )


def components(count: int, tails: Ints, heads: Ints) -> Ints:
    return np.unique(component_roots(count, tails, heads), return_inverse=True)[1]


def _ledges(squares: Squares, storey: float) -> Ints:
    """(3, N): a square, another within a storey beside it, and that side, which has no join."""
    keys, heights = squares.cells @ (1, 1 << 32), squares.points[:, 2]
    order, found = np.argsort(keys, kind="stable"), []
    for side in range(4):
        beside = keys + SIDES[side] @ (1, 1 << 32)
        first, stop = (np.searchsorted(keys[order], beside, end) for end in ("left", "right"))
        own = np.flatnonzero((first < stop) & (squares.sides[:, side] < 0))
        while len(own):
            other = order[first[own]]
            is_ledge = np.abs(heights[own] - heights[other]) < storey
            found.append(np.array([own, other, np.full(len(own), side)])[:, is_ledge])
            first[own] += 1
            own = own[first[own] < stop[own]]
    return np.hstack([np.empty((3, 0), np.int64), *found])


def _pieces(squares: Squares, classes: Ints, ledges: Ints) -> tuple[Ints, Floats]:
    """Each square's piece, and each piece's plane. A piece is halved until it can be a floor."""
    tails, ways = np.nonzero(squares.sides[:, :2] >= 0)
    heads, heights = squares.sides[tails, ways], squares.points[:, 2]
    rises, keys = np.abs(heights[heads] - heights[tails]), squares.cells @ (1, 1 << 32)
    is_flat, is_even = np.abs(squares.grades).sum(axis=1) == 0, rises < 1e-4
    for _ in range(_SMOOTHED):
        spreads = is_even & (is_flat[tails] != is_flat[heads])
        is_flat[tails[spreads]] = is_flat[heads[spreads]] = True
    by_cell, groups = np.argsort(keys, kind="stable"), 2 * classes + is_flat
    while True:
        is_within = groups[tails] == groups[heads]
        tails, heads, rises = tails[is_within], heads[is_within], rises[is_within]
        pieces = components(len(keys), tails, heads)
        planes, misses = _fitted(squares, pieces)
        steps = np.zeros(len(planes))
        np.maximum.at(steps, pieces[tails], rises)
        is_bad = np.zeros(len(planes), np.bool_)
        is_bad[pieces[misses > _ROUGHNESS + 0.6 * steps[pieces]]] = True
        is_bad[pieces[ledges[0]][pieces[ledges[0]] == pieces[ledges[1]]]] = True
        order = by_cell[np.argsort(pieces[by_cell], kind="stable")]
        is_bad[pieces[order[1:]][(np.diff(keys[order]) == 0) & (np.diff(pieces[order]) == 0)]] = (
            True
        )
        if not is_bad.any():
            return pieces, planes
        groups = np.where(is_bad[pieces], _in_far_half(squares.cells, pieces), 0)


def _fitted(squares: Squares, pieces: Ints) -> tuple[Floats, Floats]:
    """Least-squares planes, as two rises and a height at the origin; and each square's error."""
    counts = np.bincount(pieces)

    def means(values: Floats) -> Floats:
        return np.column_stack([np.bincount(pieces, column) / counts for column in values.T])

    middles = means(squares.points)
    offsets = squares.points - middles[pieces]
    moments = np.stack([means(offsets * offsets[:, axis, None]) for axis in (0, 1)], axis=1)
    # A piece that is one square wide takes the old grades across.
    trust = 1e-3 * squares.size**2
    targets = moments[..., 2] + trust * means(squares.grades)
    rises = np.linalg.solve(moments[..., :2] + trust * np.eye(2), targets[..., None])[..., 0]
    misses = np.abs(offsets[:, 2] - np.vecdot(rises[pieces], offsets[:, :2]))
    return np.column_stack([rises, middles[:, 2] - np.vecdot(rises, middles[:, :2])]), misses


def _in_far_half(cells: Ints, pieces: Ints) -> Bools:
    """Whether each square is past the middle of its piece's longer side."""
    order = np.argsort(pieces, kind="stable")
    firsts = np.flatnonzero(np.diff(pieces[order], prepend=-1))
    low, high = (end.reduceat(cells[order], firsts) for end in (np.minimum, np.maximum))
    axes = (high - low).argmax(axis=1)[pieces]
    return np.asarray(2 * cells[np.arange(len(cells)), axes] > (low + high)[pieces, axes])


def _outlines(squares: Squares, pieces: Ints, ledges: Ints) -> list[Polygon]:
    """They are made in whole cells, in which the unions are exact."""
    import shapely

    order = np.lexsort((*squares.cells.T, pieces))
    steps = np.diff(np.column_stack([squares.cells, pieces])[order], axis=0)
    firsts = np.flatnonzero(np.append(True, (steps != (1, 0, 0)).any(axis=1)))
    starts, ends = order[firsts], order[np.append(firsts[1:], len(order)) - 1]
    runs = shapely.box(*squares.cells[starts].T, *squares.cells[ends].T + 1)
    groups = np.split(runs, np.flatnonzero(np.diff(pieces[starts])) + 1)
    outlines = np.array([shapely.union_all(group) for group in groups], object)
    own, _, sides = ledges
    shifts = SIDES[sides] * (1 - min(SET_BACK / squares.size, 0.25))
    lows, highs = squares.cells[own] + shifts.clip(0), squares.cells[own] + 1 + shifts.clip(None, 0)
    strips = shapely.box(*lows.T, *highs.T)
    for piece in np.unique(pieces[own]):
        outlines[piece] -= shapely.union_all(strips[pieces[own] == piece])
    corner = squares.points[0, :2] - (squares.cells[0] + 0.5) * squares.size
    outlines = shapely.simplify(outlines, 0)
    return list(shapely.transform(outlines, lambda cells: corner + cells * squares.size))
