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
from navcore.jit.lanes import LANES, Lanes, Mask, first, load, store, total, where
from navcore.pathfinding.fields.inflows import Inflows, Sources
from navcore.pathfinding.search.heap import OUTSIDE, Heap, decrease_key, new_heap, pop, slot_of
from navcore.records import aligned_zeros
from navcore.terrain.grid import COLUMN_STEPS, COLUMNS, ROW_STEPS, ROWS

BYTES_PER_CELL = 4 * LANES
BLOCK = 8  # cells across
BORDER = 2  # cells round the map that are never reached, so that no arc needs a test
_UPWARDS, _LEFTWARDS = 1, 2  # the bits of a sweep's direction


@by_reference
class LaneFields(NamedTuple):
    """Scratch for sixteen fields."""

    values: Floats32  # (spots, LANES). A spot is a cell's place among them, border included.
    pitch: int  # spots in a row. It is odd, or a block's rows could share a set of the cache.
    waiting: Heap  # of blocks
    directions: NDArray[np.uint8]  # by block: that of its next sweep


def new_lane_fields(inflows: Inflows) -> LaneFields:
    pitch = inflows.columns + BORDER | 1
    spots = (inflows.rows + 2 * BORDER) * pitch + 2 * BORDER
    values = aligned_zeros(spots, np.dtype((np.float32, (LANES,))))
    return LaneFields(values, pitch, new_heap(inflows.blocks), np.zeros(inflows.blocks, np.uint8))


@kernel
def seed(inflows: Inflows, fields: LaneFields, sources: Sources) -> int:
    """Begin a field in each lane, which must all be infinite. Returns how many blocks wait."""
    count = 0
    for source in range(len(sources.cells)):
        cell = sources.cells[source]
        fields.values[spot_of(inflows, fields, cell), sources.fields[source]] = 0.0
        count = _wake_round(inflows, fields, cell, 0.0, count)
    return count


@kernel
def visit_blocks(inflows: Inflows, fields: LaneFields, count: int, most: int) -> tuple[int, int]:
    """Visit up to `most` blocks, where `count` wait. Returns how many wait then, and the visits."""
    visits, links = 0, inflows.links
    while count and visits < most:
        # Keys never fall, or a field that spreads against the others would do so depth first.
        block, least_key = wide(fields.waiting.nodes[0]), 1.0001 * fields.waiting.keys[0]
        pop(fields.waiting, count)
        count = _settle(inflows, fields, block, least_key, count - 1)
        for link in range(links.firsts[block], links.firsts[block + 1]):
            count = _cross(inflows, fields, link, least_key, count)
        visits += 1 + (links.firsts[block + 1] - links.firsts[block]) // 256
    return count, visits


@kernel
def read_all(inflows: Inflows, fields: LaneFields, rows: Ints, out: Floats32) -> None:
    """Copy each lane's field to its row of `out`, as far as that reaches."""
    for row in range(inflows.rows):
        width = min(inflows.columns, out.shape[1] - row * inflows.columns)
        for left in range(0, width, 64):  # So many spots stay in the nearest cache.
            cell, spot = row * inflows.columns + left, _spot_at(fields, row, left)
            for lane in range(len(rows)):
                for step in range(min(64, width - left)):
                    value = fields.values[np.uint64(spot + step), np.uint64(lane)]
                    out[np.uint64(rows[lane]), np.uint64(cell + step)] = value


@inline
def _spot_at(fields: LaneFields, row: int, column: int) -> int:
    return (row + BORDER) * fields.pitch + column + BORDER


@inline
def spot_of(inflows: Inflows, fields: LaneFields, cell: int) -> int:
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
def _settle(inflows: Inflows, fields: LaneFields, block: int, least_key: float, count: int) -> int:
    """Sweep a block until it is still. Returns how many blocks wait then, where `count` did."""
    across = (inflows.columns + BLOCK - 1) // BLOCK
    down, along = block // across, block % across
    top, left = down * BLOCK, along * BLOCK
    height, width = min(BLOCK, inflows.rows - top), min(BLOCK, inflows.columns - left)
    direction, turn, stale = wide(fields.directions[block]), _LEFTWARDS, (1 << height) - 1
    rows = columns = 0  # a bit for each that has changed
    lowest = lowered = load(fields.values, 0)
    reach = _reach(inflows)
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
                lowered = where(new < old, new, lowered)
                new = _lesser(new, old)
                store(fields.values, start + column, new)
                lowest = _lesser(lowest, new)
            if changed:
                rows, columns = rows | 1 << row, columns | changed
                stale |= ((2 << 2 * reach) - 1 << row >> reach) & (1 << height) - 1
        direction, turn = direction ^ turn, turn ^ 3
    key = _key(lowest, lowered < math.inf, least_key)
    near, far = (1 << reach) - 1, ~0 << BLOCK - reach
    for south in range(-1 if rows & near else 0, 2 if rows & far else 1):
        for east in range(-1 if columns & near else 0, 2 if columns & far else 1):
            if south or east:
                onward = _UPWARDS * (south < 0) + _LEFTWARDS * (east < 0)
                count = _wake(inflows, fields, down + south, along + east, key, onward, count)
    return count


@inline
def _key(costs: Lanes, are_lowered: Mask, least_key: float) -> float:
    """By the lowered costs alone, each lane's front would pass through a block separately."""
    return max(0.7 * _mean(costs, costs < math.inf) + 0.3 * _mean(costs, are_lowered), least_key)


@inline
def _mean(costs: Lanes, are_counted: Mask) -> float:
    count = total(where(are_counted, 1.0, 0.0))
    return total(where(are_counted, costs * (1 / LANES), 0.0)) * LANES / max(count, 1.0)


@inline
def _cross(inflows: Inflows, fields: LaneFields, link: int, least_key: float, count: int) -> int:
    tail, head = inflows.links.tails[link], inflows.links.heads[link]
    spot = spot_of(inflows, fields, head)
    old = load(fields.values, spot)
    new = load(fields.values, spot_of(inflows, fields, tail)) + inflows.links.costs[link]
    if first(new < old) == LANES:
        return count
    store(fields.values, spot, _lesser(new, old))
    return _wake_round(inflows, fields, head, _key(_lesser(new, old), new < old, least_key), count)


@inline
def _wake_round(inflows: Inflows, fields: LaneFields, cell: int, key: float, count: int) -> int:
    """Wake the blocks that a cell's arcs reach."""
    row, column, reach = cell // inflows.columns, cell % inflows.columns, _reach(inflows)
    for down in range((row - reach) // BLOCK, (row + reach) // BLOCK + 1):
        for along in range((column - reach) // BLOCK, (column + reach) // BLOCK + 1):
            count = _wake(inflows, fields, down, along, key, wide(0), count)
    return count


@inline
def _reach(inflows: Inflows) -> int:
    return wide(inflows.costs.shape[1] // 8)


@inline
def _wake(
    inflows: Inflows, fields: LaneFields, down: int, along: int, key: float, onward: int, count: int
) -> int:
    """Have a block swept again, if the map has it. Its first sweep goes `onward`."""
    if not (0 <= down * BLOCK < inflows.rows and 0 <= along * BLOCK < inflows.columns):
        return count
    block = down * ((inflows.columns + BLOCK - 1) // BLOCK) + along
    slot = slot_of(fields.waiting, block)
    if slot == OUTSIDE:
        fields.directions[block] = onward
        decrease_key(fields.waiting, count, key, block)
        return count + 1
    if key < fields.waiting.keys[slot]:
        decrease_key(fields.waiting, slot, key, block)
    return count
