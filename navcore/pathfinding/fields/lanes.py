"""Sixteen fields of a grid at once, one in each lane of a vector.

A cell takes the least of its neighbours' costs plus the arcs from them, until nothing changes. That
is done in small blocks, nearest first. Rounding keeps costs in order, so any order of the steps
ends on the same bits.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats32, Ints
from navcore.jit import by_reference, inline, kernel, wide
from navcore.jit.lanes import LANES, Lanes, first, load, store, total, where
from navcore.pathfinding.search.heap import OUTSIDE, Heap, decrease_key, new_heap, pop, slot_of
from navcore.records import aligned_zeros
from navcore.terrain.grid import COLUMN_STEPS, COLUMNS, ROW_STEPS, ROWS, GridGraph

BYTES_PER_CELL = 4 * LANES
_BLOCK = 8  # cells across
_BORDER = 2  # cells round the map that are never reached, so that no arc needs a test
_UPWARDS, _LEFTWARDS = 1, 2  # the bits of a sweep's direction


@by_reference
class Inflows(NamedTuple):
    """A grid's arcs by the cell whose cost they may lower, in the direction of one field."""

    costs: Floats32  # (cells, 8 or 16), from the neighbour in each direction
    rows: int
    columns: int
    link_firsts: Ints  # by block, and one more: the first of the links that start in it
    link_tails: Ints
    link_heads: Ints
    link_costs: Floats32

    @property
    def blocks(self) -> int:
        return len(self.link_firsts) - 1


@by_reference
class LaneFields(NamedTuple):
    """Scratch for sixteen fields."""

    values: Floats32  # (spots, LANES). A spot is a cell's place among them, border included.
    pitch: int  # spots in a row. It is odd, or a block's rows could share a set of the cache.
    waiting: Heap  # of blocks
    directions: NDArray[np.uint8]  # by block: that of its next sweep


def inflows_of(grid: GridGraph) -> Inflows:
    """All of the grid's costs must be in memory."""
    rows, columns, costs = len(grid.costs) // grid.columns, grid.columns, grid.costs
    if not grid.backwards:
        _turn_round(grid, costs := np.empty_like(costs))
    return Inflows(np.asarray(costs, np.float32), rows, columns, *links_by_block(grid, _BLOCK))


def links_by_block(grid: GridGraph, side: int) -> tuple[Ints, Ints, Ints, Floats32]:
    """Where each block's links begin, and then their tails, heads and costs in that order."""
    (tails, heads, costs, _), columns = grid.jumps, grid.columns
    down, across = -(-len(grid.costs) // columns // side), -(-columns // side)
    blocks = tails // columns // side * across + tails % columns // side
    order = np.argsort(blocks, kind="stable")
    firsts = np.searchsorted(blocks[order], np.arange(down * across + 1))
    return firsts, tails[order], heads[order], costs[order].astype(np.float32)


def new_lane_fields(inflows: Inflows) -> LaneFields:
    pitch = inflows.columns + _BORDER | 1
    spots = (inflows.rows + 2 * _BORDER) * pitch + 2 * _BORDER
    values = aligned_zeros(spots, np.dtype((np.float32, (LANES,))))
    return LaneFields(values, pitch, new_heap(inflows.blocks), np.zeros(inflows.blocks, np.uint8))


@kernel
def _turn_round(grid: GridGraph, turned: Floats32) -> None:
    for cell in range(len(turned)):
        for arc in range(turned.shape[1]):
            other = cell + ROWS[arc] * grid.columns + COLUMNS[arc]
            is_inside = 0 <= other < len(turned)
            turned[cell, arc] = grid.costs[np.uint64(other), arc ^ 4] if is_inside else math.inf


@kernel
def spread_fields(inflows: Inflows, fields: LaneFields, sources: Ints) -> None:
    """Fill each lane with the field of one source cell."""
    for spot in range(len(fields.values)):
        store(fields.values, spot, math.inf)
    count = 0
    for lane in range(len(sources)):
        fields.values[_spot_of(inflows, fields, sources[lane]), lane] = 0.0
        count = _wake_round(inflows, fields, sources[lane], 0.0, count)
    while count:
        block = wide(fields.waiting.nodes[0])
        pop(fields.waiting, count)
        count = _settle(inflows, fields, block, count - 1)
        for link in range(inflows.link_firsts[block], inflows.link_firsts[block + 1]):
            count = _cross(inflows, fields, link, count)


@kernel
def read_all(inflows: Inflows, fields: LaneFields, rows: Ints, out: Floats32) -> None:
    """Copy each lane's field to its row of `out`."""
    for row in range(inflows.rows):
        for left in range(0, inflows.columns, 64):  # So many spots stay in the nearest cache.
            cell, spot = row * inflows.columns + left, _spot_at(fields, row, left)
            for lane in range(len(rows)):
                for step in range(min(64, inflows.columns - left)):
                    value = fields.values[np.uint64(spot + step), np.uint64(lane)]
                    out[np.uint64(rows[lane]), np.uint64(cell + step)] = value


def read_cells(inflows: Inflows, fields: LaneFields, cells: Ints) -> Floats32:
    """(LANES, cells) costs."""
    row, column = np.divmod(cells, inflows.columns)
    spots: Ints = (row + _BORDER) * fields.pitch + column + _BORDER
    return fields.values[spots].T


@inline
def _spot_at(fields: LaneFields, row: int, column: int) -> int:
    return (row + _BORDER) * fields.pitch + column + _BORDER


@inline
def _spot_of(inflows: Inflows, fields: LaneFields, cell: int) -> int:
    return _spot_at(fields, cell // inflows.columns, cell % inflows.columns)


@inline
def _lesser(one: Lanes, other: Lanes) -> Lanes:
    return where(one < other, one, other)


@inline
def _through(inflows: Inflows, fields: LaneFields, cell: int, spot: int, arc: int) -> Lanes:
    other = spot + ROW_STEPS[arc] * fields.pitch + COLUMN_STEPS[arc]
    cost: float = inflows.costs[np.uint64(cell), arc]
    return load(fields.values, other) + cost


@inline
def _best_inflow(inflows: Inflows, fields: LaneFields, cell: int, spot: int) -> Lanes:
    best = _through(inflows, fields, cell, spot, 1)
    for arc in (2, 3, 5, 6, 7):
        best = _lesser(best, _through(inflows, fields, cell, spot, arc))
    for arc in range(8, inflows.costs.shape[1]):
        other = spot + ROWS[arc] * fields.pitch + COLUMNS[arc]
        best = _lesser(best, load(fields.values, other) + inflows.costs[np.uint64(cell), arc])
    # These come last, since one of them has only just been written.
    east, west = _through(inflows, fields, cell, spot, 0), _through(inflows, fields, cell, spot, 4)
    return _lesser(best, _lesser(east, west))


@inline
def _settle(inflows: Inflows, fields: LaneFields, block: int, count: int) -> int:
    """Sweep a block until it is still. Returns how many blocks wait then, where `count` did."""
    across = (inflows.columns + _BLOCK - 1) // _BLOCK
    down, along = block // across, block % across
    top, left = down * _BLOCK, along * _BLOCK
    height, width = min(_BLOCK, inflows.rows - top), min(_BLOCK, inflows.columns - left)
    direction, turn, stale = wide(fields.directions[block]), _LEFTWARDS, (1 << height) - 1
    rows = columns = 0  # a bit for each that has changed
    lowest = load(fields.values, 0)
    reach = inflows.costs.shape[1] // 8
    while stale:
        for step in range(height):
            row = height - 1 - step if direction & _UPWARDS else step
            if not stale >> row & 1:
                continue
            stale &= ~(1 << row)
            start, changed = _spot_at(fields, top + row, left), 0
            cell = (top + row) * inflows.columns + left
            for place in range(width):
                column = width - 1 - place if direction & _LEFTWARDS else place
                old = load(fields.values, start + column)
                new = _best_inflow(inflows, fields, cell + column, start + column)
                changed |= wide(first(new < old) < LANES) << column
                new = _lesser(new, old)
                store(fields.values, start + column, new)
                lowest = _lesser(lowest, new)
            if changed:
                rows, columns = rows | 1 << row, columns | changed
                stale |= ((2 << 2 * reach) - 1 << row >> reach) & (1 << height) - 1
        direction, turn = direction ^ turn, turn ^ 3
    key, near, far = _mean_reached(lowest), (1 << reach) - 1, ~0 << _BLOCK - reach
    for south in range(-1 if rows & near else 0, 2 if rows & far else 1):
        for east in range(-1 if columns & near else 0, 2 if columns & far else 1):
            if south or east:
                onward = _UPWARDS * (south < 0) + _LEFTWARDS * (east < 0)
                count = _wake(inflows, fields, down + south, along + east, key, onward, count)
    return count


@inline
def _mean_reached(costs: Lanes) -> float:
    """A block's key. By the least cost, each lane's front would pass through it separately."""
    are_reached = costs < math.inf
    count = total(where(are_reached, 1.0, 0.0))
    return total(where(are_reached, costs * (1 / LANES), 0.0)) * LANES / max(count, 1.0)


@inline
def _cross(inflows: Inflows, fields: LaneFields, link: int, count: int) -> int:
    head = inflows.link_heads[link]
    spot, tail = (
        _spot_of(inflows, fields, head),
        _spot_of(inflows, fields, inflows.link_tails[link]),
    )
    old, new = load(fields.values, spot), load(fields.values, tail) + inflows.link_costs[link]
    if first(new < old) == LANES:
        return count
    store(fields.values, spot, _lesser(new, old))
    return _wake_round(inflows, fields, head, _mean_reached(new), count)


@inline
def _wake_round(inflows: Inflows, fields: LaneFields, cell: int, key: float, count: int) -> int:
    down, along = cell // inflows.columns // _BLOCK, cell % inflows.columns // _BLOCK
    for k in range(9):
        count = _wake(inflows, fields, down + k // 3 - 1, along + k % 3 - 1, key, wide(0), count)
    return count


@inline
def _wake(
    inflows: Inflows, fields: LaneFields, down: int, along: int, key: float, onward: int, count: int
) -> int:
    """Have a block swept again, if the map has it. Its first sweep goes `onward`."""
    if not (0 <= down * _BLOCK < inflows.rows and 0 <= along * _BLOCK < inflows.columns):
        return count
    block = down * ((inflows.columns + _BLOCK - 1) // _BLOCK) + along
    slot = slot_of(fields.waiting, block)
    if slot == OUTSIDE:
        fields.directions[block] = onward
        decrease_key(fields.waiting, count, key, block)
        return count + 1
    if key < fields.waiting.keys[slot]:
        decrease_key(fields.waiting, slot, key, block)
    return count
