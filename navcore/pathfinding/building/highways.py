"""Finds the best ways between the junctions of each sector, and writes them step by step."""

import numpy as np

from navcore.arrays import Bytes, Floats, Ints, Ints32
from navcore.jit import kernel, wide
from navcore.pathfinding.building.chunks import enclosed
from navcore.pathfinding.building.workshop import Arrays
from navcore.pathfinding.hierarchy.highways import RUN_BITS
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import SLOT_BITS
from navcore.pathfinding.search.bucket_queue import bucket_queue_for, fill_field
from navcore.terrain.grid import COLUMNS, ROWS, Costs, grid_of
from navcore.terrain.tiling import SECTOR, tile_window
from navcore.threads import spread

_AS_GOOD = (
    1 + 1e-4
)  # A way by another junction that costs so little more stands for the direct one.
_DEAREST = 1e35  # A dearer one would not fit in single precision.


def lay_highways(costs: Costs, junctions: Ints, width: float, threads: int) -> Arrays:
    """The highways of the sectors that have these costs, row by row.

    `junctions` is (sectors, slots, 2): a row and a column within the sector, or -1s.
    """

    def lay(sector: int) -> Arrays:
        own = enclosed(costs[tile_window(sector, costs.shape, SECTOR).slices].copy())
        rows, columns = junctions[sector].T
        return _lay_sector(own, np.where(rows < 0, -1, rows * own.shape[1] + columns), width)

    sectors = spread(lay, len(junctions), threads)
    laid = {part: np.stack([one[part] for one in sectors]) for part in ("costs", "starts")}
    steps = [one["steps"] for one in sectors]
    return {**laid, "steps": np.concatenate(steps), "sizes": np.array([*map(len, steps)])}


def _lay_sector(costs: Costs, cells: Ints, width: float) -> Arrays:
    grid, slots = grid_of(costs)._replace(backwards=True), np.flatnonzero(cells >= 0)
    table, onward = np.full((TARGETS, TARGETS), np.inf), {}
    for head in slots.tolist():
        queue = bucket_queue_for(grid, width)
        table[slots, head] = fill_field(queue, grid, cells[head : head + 1])[cells[slots]]
        onward[head] = queue.parents
    arcs = np.full((TARGETS, TARGETS), np.inf, np.float32)
    starts, room = np.zeros((TARGETS, TARGETS), np.int32), np.empty(len(grid.costs), np.uint8)
    steps, used = bytearray(), [0] * TARGETS
    for tail, head in np.argwhere(_are_needed(table)).tolist():
        place, used[tail] = (tail, used[tail]), used[tail] + 1
        arcs[place], starts[place] = table[tail, head], len(steps)
        arcs.view(np.int32)[place] += head - (arcs.view(np.int32)[place] & SLOT_BITS)
        steps += room[: _trace(onward[head], cells[tail], cells[head], grid.columns, room)].data
    return {"costs": arcs, "starts": starts, "steps": np.frombuffer(steps, np.uint8)}


def _are_needed(table: Floats) -> np.ndarray:
    """Each way but those for which two shorter ones, by another junction, are as good."""
    first, second, direct = table[:, :, None], table[None], table[:, None]
    is_spared = (np.maximum(first, second) < direct) & (first + second <= direct * _AS_GOOD)
    return np.asarray((table < _DEAREST) & ~is_spared.any(axis=1) & ~np.eye(TARGETS, dtype=bool))


@kernel
def _trace(parents: Ints32, cell: int, end: int, columns: int, steps: Bytes) -> int:
    count = 0
    while cell != end:
        parent, arc = wide(parents[cell]), 0
        down, across = parent // columns - cell // columns, parent % columns - cell % columns
        while arc < 7 and (ROWS[arc] != down or COLUMNS[arc] != across):
            arc += 1
        if count and steps[count - 1] & 7 == arc and steps[count - 1] < 256 - (1 << RUN_BITS):
            steps[count - 1] += 1 << RUN_BITS
        else:
            steps[count], count = arc, count + 1
        cell = parent
    return count
