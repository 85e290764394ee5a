"""Mends a table of potentials where arcs have become cheaper, so that its bounds hold again.

Each column is the cost to or from a landmark. A cheaper arc lowers that at one of its ends, and a
search spreads the gain from there for as far as it is one.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Halves, Ints, Ints32
from navcore.graph import NO_NODE, Arcs, Labels, cost_at, new_arcs, relax
from navcore.jit import inline, kernel, wide
from navcore.pathfinding.search.bucket_queue import BucketQueue
from navcore.pathfinding.search.heuristics import ZeroHeuristic
from navcore.pathfinding.search.landmarks import MOST_QUANTA, TABLE_ERROR
from navcore.pathfinding.search.protocols import UNLIMITED
from navcore.storage.memory import slabs
from navcore.terrain.grid import GridGraph, reversed_grid
from navcore.terrain.paging import Paged
from navcore.terrain.residence import touch, touch_round
from navcore.threads import available, spread

_PARTS = 8  # of the columns, between which the work may be cancelled
_MOST_THREADS = 4  # Each needs about 25 bytes a cell.
_SURVEYED = 1 << 31  # what a cell with landmarks adds to its territory's size. Others add one.
_LEAST_ROOM = 1 << 16  # so that a queue seldom has to grow

# Lends a queue with a node more than the cells, and room for so many arcs from one node.
QueueSource = Callable[[int], AbstractContextManager[BucketQueue]]


class ArcList(NamedTuple):
    """Arcs between cells."""

    tails: Ints
    heads: Ints
    costs: Floats


class Mending(NamedTuple):
    """The `RelaxableGraph` over which one column's gains spread. It writes them as it goes.

    One node more than the cells is the source, from which they begin.
    """

    grid: GridGraph  # reversed, for a column of costs to a landmark
    cheaper: ArcList  # the same way round as the grid
    table: Halves
    residence: Ints  # of the table
    column: int
    quantum: float

    def relax_from(self, node: int, labels: Labels, lowered: Ints32, count: int) -> int:
        if node == len(self.table):
            return _begin_gains(self, labels, lowered, count)
        quanta, known = cost_at(labels, node) / self.quantum, _quanta_at(self, node)
        if not quanta < known + TABLE_ERROR:
            return count
        if quanta < known:
            touch_round(self.residence, node)
            self.table[node, self.column] = _flipped(self, int(quanta))
        return self.grid.relax_from(node, labels, lowered, count)

    def prefetch_relaxation(self, node: int, labels: Labels) -> None:
        self.grid.prefetch_relaxation(node, labels)


@inline
def _flipped(mending: Mending, value: int) -> int:
    """A potential as quanta to or from the landmark, or the other way."""
    return MOST_QUANTA - value if mending.column % 2 else value


@inline
def _quanta_at(mending: Mending, cell: int) -> int:
    touch(mending.residence, cell)
    return _flipped(mending, wide(mending.table[cell, mending.column]))


@inline
def _begin_gains(mending: Mending, labels: Labels, lowered: Ints32, count: int) -> int:
    (tails, heads, steps), quantum = mending.cheaper, mending.quantum
    for arc in range(len(tails)):
        cost = _quanta_at(mending, tails[arc]) * quantum + steps[arc]
        if cost < min(_quanta_at(mending, heads[arc]) + TABLE_ERROR, MOST_QUANTA) * quantum:
            count = relax(labels, heads[arc], cost, lowered, count)
    return count


@kernel
def mend(way: Mending, columns: Ints, queue: BucketQueue, arcs: Arcs) -> None:
    """Mend columns of one kind. The queue must have room for the source, and for all its arcs."""
    for column in columns:
        queue.restart(len(way.table), 0.0)
        mending = Mending(way.grid, way.cheaper, way.table, way.residence, column, way.quantum)
        queue.resume(mending, arcs, ZeroHeuristic(0.0), NO_NODE, UNLIMITED)


def mend_table(
    table: Paged[np.uint16],
    quantum: float,
    grid: GridGraph,
    cheaper: ArcList,
    queue_for: QueueSource,
) -> None:
    """Mend all the columns."""
    turned = ArcList(cheaper.heads, cheaper.tails, cheaper.costs)
    ways = (
        Mending(reversed_grid(grid), turned, table.rows, table.residence, 0, quantum),
        Mending(grid, cheaper, table.rows, table.residence, 1, quantum),
    )
    room = max(1 << (len(cheaper.tails) + len(grid.jumps.tails)).bit_length(), _LEAST_ROOM)

    def mend_part(part: int) -> None:
        with queue_for(room) as queue:
            mend(ways[part % 2], np.arange(part, table.shape[1], _PARTS), queue, new_arcs(0))

    spread(mend_part, _PARTS, min(available(), _MOST_THREADS))


def unreached(columns: int) -> Halves:
    """The potentials of a node that no path joins to any landmark."""
    return np.resize(np.array([MOST_QUANTA, 0], np.uint16), columns)


class Territories:
    """The sets of cells that share landmarks. No arc joins two of them."""

    def __init__(self, regions: Ints32) -> None:
        self.labels = regions  # by cell, or -1
        self._sizes: Ints | None = None
        self.mergers = 0  # how often one of several cells has given way

    def join(self, arcs: ArcList) -> Ints:
        """Merge those that new arcs join. Returns the cells whose landmarks have given way."""
        labels = self.labels
        across = (labels[arcs.tails] != labels[arcs.heads]) | (labels[arcs.tails] < 0)
        ends = np.stack([arcs.tails[across], arcs.heads[across]])
        if not ends.size:
            return ends.ravel()
        if self._sizes is None:
            count = max(int(part.max()) for part in slabs(labels)) + 1
            counts = (np.bincount(part + 1, minlength=count + 1) for part in slabs(labels))
            self._sizes = _SURVEYED * sum(counts, np.zeros(count + 1, np.int64))[1:]
        new = np.unique(ends[labels[ends] < 0])
        labels[new] = len(self._sizes) + np.arange(len(new))
        self._sizes = np.append(self._sizes, np.ones_like(new))
        are_single, heirs = np.isin(self._sizes, (1, _SURVEYED)), np.arange(len(self._sizes))
        _unite(labels[ends], self._sizes, heirs)
        have_lost = np.append(heirs != np.arange(len(heirs)), False)
        if are_single[have_lost[:-1]].all():  # Then there is no need to look over the whole map.
            cells = np.unique(ends[have_lost[labels[ends]]])
        else:
            cells = np.flatnonzero(have_lost[labels])
            self.mergers += 1
        labels[cells] = heirs[labels[cells]]
        return cells


@kernel
def _unite(pairs: Ints32, sizes: Ints, heirs: Ints) -> None:
    """Union-find, in which the larger set keeps its label."""
    for pair in range(pairs.shape[1]):
        one, other = _heir_of(heirs, wide(pairs[0, pair])), _heir_of(heirs, wide(pairs[1, pair]))
        if one != other:
            one, other = (one, other) if sizes[one] >= sizes[other] else (other, one)
            heirs[other] = one
            sizes[one] += sizes[other]
    for label in range(len(heirs)):
        heirs[label] = _heir_of(heirs, label)


@inline
def _heir_of(heirs: Ints, label: int) -> int:
    while heirs[label] != label:
        heirs[label] = heirs[heirs[label]]
        label = heirs[label]
    return label
