"""Sums up links and cheapened areas as the `Shortcuts` that keep the landmarks' bounds true."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Halves, Ints, Ints32
from navcore.jit import kernel
from navcore.pathfinding.building.mending import ArcList
from navcore.pathfinding.search.chains import FAR, ChainGraph
from navcore.pathfinding.search.landmarks import (
    ANY_REGION,
    FEW_TARGETS,
    MOST_TARGETS,
    TABLE_ERROR,
    CellSets,
    LandmarkBounds,
    Shortcuts,
    fill_walks,
)
from navcore.terrain.areas import Patch
from navcore.terrain.paging import Paged
from navcore.terrain.residence import touch
from navcore.terrain.window import Block, Window, blocks_over, window_of

_MOST_AREAS = 256


def cell_set_round(
    patch: Patch, margin: int, heights: Floats32, potentials: Paged[np.uint16]
) -> CellSets:
    """One set of a patch's cells and all within `margin` cells of them."""
    highs, lows = np.zeros((2, 1, potentials.shape[1]), np.uint16)
    lows -= 1
    _widen_to_cover(patch, margin, heights, potentials.rows, potentials.residence, highs, lows)
    return CellSets(highs, lows, np.full(1, ANY_REGION, np.int32))


def sets_at(potentials: Paged[np.uint16], regions: Ints32, cells: Ints) -> CellSets:
    """A set for each of some cells."""
    rows = potentials[cells]
    return CellSets(rows, rows, regions[cells])


def cell_set_of(potentials: Halves) -> CellSets:
    """One set of the nodes that have these rows of potentials."""
    highs = potentials.max(axis=0, keepdims=True, initial=0)
    lows = potentials.min(axis=0, keepdims=True, initial=2**16 - 1)
    return CellSets(highs, lows, np.full(1, ANY_REGION, np.int32))


@kernel
def _widen_to_cover(
    patch: Patch,
    margin: int,
    heights: Floats32,
    table: Halves,
    residence: Ints,
    highs: Halves,
    lows: Halves,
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
                    touch(residence, r * columns + c)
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


def link_ways(
    bounds: LandmarkBounds, table: Paged[np.uint16], jumps: ArcList, slight: float
) -> tuple[Ways, Ints, float]:
    """The links that beat the landmarks, less the slightest, which save under `slight` in all.

    Also returns their rows in `jumps`, and the least share of its fall that any of them costs.
    """
    entries, exits = (sets_at(table, bounds.cells.regions, cells) for cells in jumps[:2])
    fall = (entries.lows.astype(np.int64) - exits.lows).max(axis=1).clip(0)
    joins = entries.regions != exits.regions
    on_foot = np.where(joins, np.inf, (fall + TABLE_ERROR) * bounds.quantum)
    savings = np.maximum(on_foot - jumps.costs, 0)
    by_saving = np.argsort(savings, kind="stable")
    rows = np.sort(by_saving[savings[by_saving].cumsum() > slight])
    ways = Ways(_rows(entries, rows), _rows(exits, rows), jumps.costs[rows])
    return ways, rows, float((jumps.costs / on_foot)[rows].min(initial=1))


def area_ways(spots: dict[Block, CellSets]) -> Ways:
    """Cheapened areas, as ways that are free."""
    blocks = sorted(spots)
    areas = _stacked([spots[block] for block in blocks])
    return thinned(Ways(areas, areas, np.zeros(len(blocks))), np.array(blocks), _MOST_AREAS)


def thinned(ways: Ways, places: Ints, most: int) -> Ways:
    """Merge neighbours until there are so few ways. That loosens the bounds and keeps them true."""
    groups = _groups(places, most)
    least = np.full(groups.max(initial=-1) + 1, np.inf)
    np.minimum.at(least, groups, ways.costs)
    return Ways(_merged(ways.entries, groups), _merged(ways.exits, groups), least)


def shortcuts_of(
    kinds: list[Ways],
    quantum: float,
    least_factor: float,
    are_areas: bool,
    earlier: list[Shortcuts],
) -> Shortcuts:
    """The shortcuts of these ways, links first. Their walks are `earlier` ones' if they can be."""
    entries = _stacked([ways.entries for ways in kinds])
    exits = _stacked([ways.exits for ways in kinds])
    costs = np.concatenate([ways.costs for ways in kinds])
    if alike := [
        one for one in earlier if _equal(entries, one.entries) and _equal(exits, one.exits)
    ]:
        walks = alike[0].graph.walks
    else:
        fill_walks(exits, entries, walks := np.empty((2, len(costs), len(costs)), np.uint16))
    tolls = np.minimum(costs / quantum, FAR).astype(np.int32)
    shortcuts = Shortcuts(entries, exits, costs, ChainGraph(tolls, walks), least_factor, are_areas)
    if (links := len(kinds[0].costs)) <= 4 * FEW_TARGETS:
        return shortcuts
    # Among many links, the chains to heed multiply as the horizon widens.
    return shortcuts._replace(first_horizon=1.1, most_targets=min(links // 2, MOST_TARGETS))


def no_shortcuts(cells: CellSets) -> Shortcuts:
    none = CellSets._make(column[:0] for column in cells)
    graph = ChainGraph(np.zeros(0, np.int32), np.zeros((2, 0, 0), np.uint16))
    return Shortcuts(none, none, np.zeros(0), graph, 1.0, True)


def _equal(these: CellSets, those: CellSets) -> bool:
    return all(np.array_equal(these[part], those[part]) for part in range(len(these)))


def _rows(spots: CellSets, rows: Ints) -> CellSets:
    return CellSets._make(column[rows] for column in spots)


def _stacked(parts: list[CellSets]) -> CellSets:
    highs, lows, regions = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    return CellSets(highs, lows, regions)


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
    return CellSets(highs, lows, regions)
