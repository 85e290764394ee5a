"""What a batch of fields spreads over, and where they start."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints
from navcore.jit import by_reference, kernel
from navcore.terrain.grid import COLUMNS, ROWS, GridGraph


class Links(NamedTuple):
    """A grid's other arcs, in the direction of its fields, sorted by the block of their tails."""

    firsts: Ints  # by block, and one more
    tails: Ints
    heads: Ints
    costs: Floats32


@by_reference
class Inflows(NamedTuple):
    """A grid's arcs by the cell whose cost they may lower."""

    costs: Floats32  # (cells, 8 or 16), from the neighbour in each direction
    rows: int
    columns: int
    links: Links

    @property
    def blocks(self) -> int:
        return len(self.links.firsts) - 1


class Sources(NamedTuple):
    """The cells at which fields cost nothing. A field may have several, or none."""

    field_count: int
    fields: Ints
    cells: Ints

    def of(self, fields: Ints) -> "Sources":
        """Those of some fields, which are numbered afresh."""
        numbers = np.full(self.field_count, -1)
        numbers[fields] = np.arange(len(fields))
        are_kept = numbers[self.fields] >= 0
        return Sources(len(fields), numbers[self.fields[are_kept]], self.cells[are_kept])


def one_each(cells: Ints) -> Sources:
    """A field for each cell. One that is negative reaches nothing."""
    return Sources(len(cells), np.flatnonzero(cells >= 0), cells[cells >= 0])


def inflows_of(grid: GridGraph, side: int) -> Inflows:
    """For blocks that are so many cells across. All of the grid's costs must be in memory."""
    rows, columns, costs = len(grid.costs) // grid.columns, grid.columns, grid.costs
    if not grid.backwards:
        _turn_round(grid, costs := np.empty_like(costs))
    return Inflows(np.asarray(costs, np.float32), rows, columns, links_by_block(grid, side))


def links_by_block(grid: GridGraph, side: int) -> Links:
    (tails, heads, costs, _), columns = grid.jumps, grid.columns
    down, across = -(-len(grid.costs) // columns // side), -(-columns // side)
    blocks = tails // columns // side * across + tails % columns // side
    order = np.argsort(blocks, kind="stable")
    firsts = np.searchsorted(blocks[order], np.arange(down * across + 1))
    with np.errstate(over="ignore"):  # Only cliffs cost more than single precision holds.
        return Links(firsts, tails[order], heads[order], costs[order].astype(np.float32))


def by_heads(links: Links) -> Links:
    """The same, sorted for a path that is followed back. They have no `firsts`."""
    order = np.lexsort((links.tails, links.heads))
    return Links(links.firsts[:0], links.tails[order], links.heads[order], links.costs[order])


@kernel
def _turn_round(grid: GridGraph, turned: Floats32) -> None:
    for cell in range(len(turned)):
        for arc in range(turned.shape[1]):
            other = cell + ROWS[arc] * grid.columns + COLUMNS[arc]
            is_inside = 0 <= other < len(turned)
            turned[cell, arc] = grid.costs[np.uint64(other), arc ^ 4] if is_inside else math.inf
