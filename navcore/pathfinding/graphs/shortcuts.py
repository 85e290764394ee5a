"""Sums up links and cheapened areas as the `Shortcuts` that keep the landmarks' bounds true."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Halves, Ints, frozen
from navcore.jit import kernel
from navcore.pathfinding.graphs.chains import allow_for_chains
from navcore.pathfinding.search.landmarks import (
    ANY_REGION,
    MOST_SHORTCUTS,
    CellSets,
    LandmarkBounds,
    Shortcuts,
    chain_shortcuts,
)
from navcore.terrain.areas import Patch
from navcore.terrain.jumps import Jumps
from navcore.terrain.window import Block, Window, blocks_over, window_of


def cell_set_round(patch: Patch, margin: int, heights: Floats32, potentials: Halves) -> CellSets:
    """One set of a patch's cells and all within `margin` cells of them."""
    highs, lows = np.zeros((2, 1, potentials.shape[1]), np.uint16)
    lows -= 1
    _widen_to_cover(patch, margin, heights, potentials, highs, lows)
    return CellSets(frozen(highs), frozen(lows), np.full(1, ANY_REGION, np.int32))


def cell_set_of(potentials: Halves) -> CellSets:
    """One set of the nodes that have these rows of potentials."""
    highs = potentials.max(axis=0, keepdims=True, initial=0)
    lows = potentials.min(axis=0, keepdims=True, initial=2**16 - 1)
    return CellSets(frozen(highs), frozen(lows), np.full(1, ANY_REGION, np.int32))


@kernel
def _widen_to_cover(
    patch: Patch, margin: int, heights: Floats32, table: Halves, highs: Halves, lows: Halves
) -> None:
    window, cells = patch
    (rows, columns), (height, width) = heights.shape, cells.shape
    for y in range(height):
        for x in range(width):
            if not cells[y, x]:
                continue
            is_inner = (
                0 < y < height - 1 and 0 < x < width - 1 and cells[y - 1, x] and cells[y + 1, x]
            )
            reach = 0 if is_inner and cells[y, x - 1] and cells[y, x + 1] else margin
            row, column = window.top + y, window.left + x
            for r in range(max(row - reach, 0), min(row + reach + 1, rows)):
                for c in range(max(column - reach, 0), min(column + reach + 1, columns)):
                    for k in range(0 if math.isnan(heights[r, c]) else table.shape[1]):
                        highs[0, k] = max(highs[0, k], table[r * columns + c, k])
                        lows[0, k] = min(lows[0, k], table[r * columns + c, k])


class Ways(NamedTuple):
    """Ways that are no arcs of the grid: a row for each, from one set of cells to another."""

    entries: CellSets
    exits: CellSets
    costs: Floats  # the least from entry to exit


class Discounts:
    """The cells that cost one profile less than they were baked to, block by block."""

    def __init__(self) -> None:
        self._patches: dict[Block, Patch] = {}
        self._factors: dict[Block, float] = {}
        self._spots: dict[Block, CellSets] = {}
        self._version = 0  # of the potentials that the spots sum up

    @property
    def least_factor(self) -> float:
        return min(self._factors.values(), default=1.0)

    def update(self, surcharges: Floats, changed: Window) -> None:
        for block in blocks_over(changed):
            for by_block in self._patches, self._factors, self._spots:
                by_block.pop(block, None)
            extra = surcharges[(window := window_of(block, surcharges.shape)).slices]
            if extra.min() < 0:
                self._factors[block] = 1 + float(extra.min())
                self._patches[block] = Patch(window, extra < 0)

    def spots(self, version: int, spot_for: Callable[[Patch], CellSets]) -> dict[Block, CellSets]:
        """Each block's cells as a set, in this version of the potentials."""
        known = self._spots if version == self._version else {}
        spots = {at: known.get(at) or spot_for(patch) for at, patch in self._patches.items()}
        self._spots, self._version = spots, version
        return spots


def shortcuts_of(
    plain: LandmarkBounds,
    columns: int,
    jumps: Jumps,
    least_saving: float,
    spots: dict[Block, CellSets],
    least_factor: float,
    extra: Ways | None,
) -> Shortcuts:
    """The shortcuts of some links and cheapened areas, less links that save `least_saving` or less.

    Where there are too many, neighbours are merged. That loosens the bounds and keeps them true.
    """
    cells, quantum, _ = plain
    fall = (cells.lows[jumps.tails].astype(np.int64) - cells.lows[jumps.heads]).max(axis=1)
    joins = cells.regions[jumps.tails] != cells.regions[jumps.heads]
    on_foot = (np.maximum(fall, 0) + 1) * quantum
    matters, scale = joins | (on_foot - jumps.costs > least_saving), 1.0
    if least_saving and not matters.all():
        matters, scale = allow_for_chains(cells, quantum, jumps, least_saving, matters)
    tails, heads, costs = jumps.tails[matters], jumps.heads[matters], jumps.costs[matters]
    blocks, none = sorted(spots), _rows(cells, tails[:0])
    areas = _stacked([none, *(spots[block] for block in blocks)])
    extra = extra or Ways(none, none, costs[:0])
    ends = np.column_stack([*np.divmod(tails, columns), *np.divmod(heads, columns)])
    others = np.column_stack([extra.entries.highs[:, ::4], extra.exits.highs[:, ::4]])
    kinds = ends, np.array(blocks, np.int64).reshape(-1, 2), others.astype(np.int64)
    groups = np.zeros(0, np.int64)
    for kind, places in enumerate(kinds):
        first = groups.max(initial=-1) + 1
        spared = sum(min(len(later), MOST_SHORTCUTS // 4) for later in kinds[kind + 1 :])
        groups = np.append(groups, first + _groups(places, MOST_SHORTCUTS - first - spared))
    entries = _merged(_stacked([_rows(cells, tails), areas, extra.entries]), groups)
    exits = _merged(_stacked([_rows(cells, heads), areas, extra.exits]), groups)
    least = np.full(len(entries.regions), np.inf)
    np.minimum.at(least, groups, np.concatenate([costs, np.zeros(len(blocks)), extra.costs]))
    shares = np.where(joins, 0.0, jumps.costs / on_foot)[matters]
    factor = 0.0 if len(extra.costs) else float(shares.min(initial=least_factor))
    are_areas = not len(tails) and not len(extra.costs)
    between = np.empty((len(least), len(least)))
    shortcuts = Shortcuts(entries, exits, least, between, factor, are_areas, scale)
    chain_shortcuts(shortcuts, scale * quantum)
    return shortcuts


def no_shortcuts(cells: CellSets) -> Shortcuts:
    none = CellSets._make(column[:0] for column in cells)
    return Shortcuts(none, none, np.zeros(0), np.zeros((0, 0)), 1.0, True, 1.0)


def _rows(spots: CellSets, rows: Ints) -> CellSets:
    return CellSets._make(column[rows] for column in spots)


def _stacked(parts: list[CellSets]) -> CellSets:
    return CellSets._make(np.concatenate(columns) for columns in zip(*parts, strict=True))


def _groups(places: Ints, most: int) -> Ints:
    """Number the rows in at most `most` groups, by the finest grid that allows so few."""
    groups = np.arange(len(places))
    while groups.max(initial=-1) >= most:
        places = places // 2
        groups = np.unique(places, axis=0, return_inverse=True)[1].ravel()
    return groups


def _merged(spots: CellSets, groups: Ints) -> CellSets:
    order = np.argsort(groups, kind="stable")
    highs, lows, regions = _rows(spots, order)
    firsts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    agree = np.minimum.reduceat(regions, firsts) == np.maximum.reduceat(regions, firsts)
    regions = np.where(agree, regions[firsts], np.int32(ANY_REGION))
    highs, lows = np.maximum.reduceat(highs, firsts), np.minimum.reduceat(lows, firsts)
    return CellSets(frozen(highs), frozen(lows), regions)
