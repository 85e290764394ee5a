"""The squares in which a map is built, with the arc costs and the connected regions of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.graph import component_roots
from navcore.pathfinding.building.workshop import Arrays
from navcore.terrain.costs import CostRule
from navcore.terrain.grid import COLUMNS, ROWS, Costs
from navcore.terrain.regions import NO_REGION, label_regions
from navcore.terrain.surface import open_cells
from navcore.terrain.tiling import TILE, rim_cells, rim_shape, tile_counts, tile_window
from navcore.terrain.window import Window

_SAMPLE = 1 << 20  # arcs of the whole map


class Chunks(NamedTuple):
    """Each has a core of whole sectors, and a frame that is a tile wider all round."""

    shape: tuple[int, int]
    side: int

    @property
    def total(self) -> int:
        down, across = tile_counts(self.shape, self.side)
        return down * across

    def core(self, chunk: int) -> Window:
        return tile_window(chunk, self.shape, self.side)

    def frame(self, chunk: int) -> Window:
        return self.core(chunk).widened(TILE, self.shape)

    def core_in_frame(self, chunk: int) -> Window:
        frame = self.frame(chunk)
        return self.core(chunk).moved(-frame.top, -frame.left)

    def rims_of(self, chunk: int) -> tuple[slice, slice]:
        """A frame's part of an array by rim cell. `rim_cells` of its shape gives their cells."""
        top, left = self.frame(chunk).top // TILE, self.frame(chunk).left // TILE
        down, across, _ = rim_shape(self.frame(chunk).shape)
        return slice(top, top + down), slice(left, left + across)

    def neighbours(self, chunk: int) -> list[int]:
        down, across = tile_counts(self.shape, self.side)
        rows, columns = (
            range(max(place - 1, 0), min(place + 2, count))
            for place, count in zip(divmod(chunk, across), (down, across), strict=True)
        )
        return [row * across + column for row in rows for column in columns]


def squares_in(window: Window, side: int) -> tuple[slice, slice]:
    """The tiles or sectors of a window that begins at the corner of one."""
    (down, across), top, left = tile_counts(window.shape, side), window.top, window.left
    return slice(top // side, top // side + down), slice(left // side, left // side + across)


def enclosed(costs: Costs) -> Costs:
    """Close the arcs that lead out of an array of costs, in place."""
    for arc, (down, across) in enumerate(zip(ROWS[:8].tolist(), COLUMNS.tolist(), strict=False)):
        if down:
            costs[0 if down < 0 else -1, :, arc] = np.inf
        if across:
            costs[:, 0 if across < 0 else -1, arc] = np.inf
    return costs


def survey_chunk(rule: CostRule, chunks: Chunks, chunk: int) -> Arrays:
    """A frame's arc costs, some figures of them, and the pieces into which they join its cells."""
    frame = chunks.frame(chunk)
    costs, are_open = enclosed(rule.within(frame)), open_cells(rule.surface, frame)
    arcs = costs[:, :, :8].ravel()
    sample = arcs[:: len(arcs) * chunks.total // _SAMPLE | 1]
    rates = costs.min(axis=0).min(axis=0) / np.hypot(ROWS, COLUMNS)[: rule.neighbours]
    found = {"costs": costs, "least": rates.min(keepdims=True), "sample": sample[sample < np.inf]}
    found["regions"] = label_regions(costs, are_open)[0]
    if not rule.params.is_reversible:
        found["components"] = label_regions(costs, are_open, two_way=True)[0]
    return found


class Pieces:
    """Numbers the chunks' pieces over the whole map. Those that share a rim cell are one."""

    def __init__(self, chunks: Chunks, surveys: Sequence[Arrays], kind: str) -> None:
        self._chunks, self._surveys, self._kind = chunks, surveys, kind
        on_rims = np.full(rim_shape(chunks.shape), NO_REGION, np.int32)
        self._firsts, pairs = [0], []
        for chunk, survey in enumerate(surveys):
            pieces, known = survey[kind], on_rims[chunks.rims_of(chunk)]
            cells = rim_cells(pieces.shape)
            own = np.where(cells < 0, NO_REGION, pieces.ravel()[cells])
            is_open, own = own >= 0, own + self._firsts[-1]
            is_shared = is_open & (known >= 0)
            pairs.append(np.unique(known[is_shared].astype(np.int64) << 32 | own[is_shared]))
            known[is_open] = own[is_open]
            self._firsts.append(self._firsts[-1] + int(pieces.max()) + 1)
        roots = component_roots(self._firsts[-1], *np.divmod(np.concatenate(pairs), 1 << 32))
        distinct, names = np.unique(roots, return_inverse=True)
        self._names = np.append(names, NO_REGION).astype(np.int32)
        self.count, self.on_rims = len(distinct), self._names[on_rims]

    def write(self, labels: Ints32) -> None:
        """Fill an array by row and column."""
        for chunk, survey in enumerate(self._surveys):
            pieces = survey[self._kind][self._chunks.core_in_frame(chunk).slices]
            names = self._names[np.where(pieces < 0, -1, pieces + self._firsts[chunk])]
            labels[self._chunks.core(chunk).slices] = names


def largest_components(regions: Ints32, components: Ints32) -> Ints32:
    """Each cell's region if it lies in that region's largest component, and otherwise -1.

    A landmark on a peak that nobody can climb, or in a pit that nobody can leave, tells nothing.
    """
    is_open = regions >= 0
    sizes: Ints = np.bincount(components[is_open])
    owners, largest = np.full(len(sizes), -1), np.full(regions.max() + 2, -2)
    owners[components[is_open]] = regions[is_open]
    by_size = np.argsort(sizes, kind="stable")
    largest[owners[by_size]] = by_size  # The last for each region stands.
    return np.where(is_open & (components == largest[regions]), regions, np.int32(NO_REGION))
