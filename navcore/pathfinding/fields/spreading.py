"""Deals a batch of fields out to a GPU or to the CPU's cores, in parts that fit."""

import threading
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from navcore import limits
from navcore.arrays import Floats32, Ints
from navcore.errors import MapError
from navcore.jit.lanes import LANES
from navcore.pathfinding.fields import lanes
from navcore.pathfinding.fields.cpu import FieldsInLanes, neighbourly_groups
from navcore.pathfinding.fields.gpu import FieldsOnDevice
from navcore.pathfinding.fields.inflows import Sources, inflows_of
from navcore.pathfinding.fields.residence import FieldGrid, buffers_for
from navcore.pathfinding.fields.tracing import Paths
from navcore.pathfinding.inference.device import Device
from navcore.terrain.grid import GridGraph
from navcore.threads import spread

LEAST_BATCH = 64  # Fewer fields, from anywhere on a map, may be quicker one at a time.
_using_gpu = threading.Lock()


class Spread(Protocol):
    """Some fields that have been spread. All devices give the same bits and the same paths."""

    def read(self, rows: Ints, out: Floats32) -> None:
        """Copy each field to its row of `out`, as far as that reaches."""

    def pick(self, cells: Ints) -> Floats32:
        """(fields, cells) costs."""

    def trace(self, fields: Ints, leaves: Ints) -> Paths:
        """The path from each leaf down its field."""


UsePart = Callable[[Spread, Ints], None]  # It is told which of the batch's fields those are.


def spread_in_parts(
    ground: FieldGrid, sources: Sources, device: Device, threads: int, use: UsePart
) -> None:
    """`use` may be called on any thread, and again for fields on which a GPU has failed."""
    if len(left := _on_gpu(ground, sources, device, threads, use)):
        _in_lanes(ground.grid, sources, left, threads, use)


def _on_gpu(
    ground: FieldGrid, sources: Sources, device: Device, threads: int, use: UsePart
) -> Ints:
    """Returns the fields that are left for the CPU."""
    rows, grid = np.arange(sources.field_count), ground.grid
    adapter = device.adapter_for(len(rows) * len(grid.costs))
    if adapter is None or grid.costs.nbytes > adapter.largest_buffer:
        return rows
    room = min(adapter.largest_buffer, limits.BATCH_BYTES.value)
    most = min(max(room // (4 * len(grid.costs) + 16), 1), len(rows))
    while len(rows):
        try:
            with _using_gpu:
                _use_part(ground, adapter.device, sources, rows[:most], threads, use)
        except Exception as error:  # wgpu's errors share no narrower base.
            if not (most := most // 2):  # Until then it may only be short of memory.
                if device.give_up_adapter():
                    break
                reason = " ".join(str(error).split())[-200:]
                raise MapError(f"the fields failed on {adapter.name}: {reason}") from None
        else:
            rows = rows[most:]
    return rows


def _use_part(
    ground: FieldGrid, device: Any, sources: Sources, rows: Ints, threads: int, use: UsePart
) -> None:
    buffers = buffers_for(ground, device, len(rows))
    use(FieldsOnDevice(device, ground.grid, buffers, sources.of(rows), threads), rows)


def _in_lanes(grid: GridGraph, sources: Sources, rows: Ints, threads: int, use: UsePart) -> None:
    inflows, own = inflows_of(grid, lanes.BLOCK), threading.local()
    room = limits.BATCH_BYTES.value // (lanes.BYTES_PER_CELL * len(grid.costs))
    threads, cells = max(min(threads, room), 1), np.zeros(sources.field_count, np.int64)
    cells[sources.fields] = sources.cells
    places = np.array(np.divmod(cells[rows], grid.columns))
    groups = neighbourly_groups(places, min(-(-len(rows) // threads), LANES))

    def fill(number: int) -> None:
        if not hasattr(own, "fields"):
            own.fields = FieldsInLanes(inflows)
        own.fields.spread(sources.of(group := rows[groups[number]]))
        use(own.fields, group)

    spread(fill, len(groups), threads)
