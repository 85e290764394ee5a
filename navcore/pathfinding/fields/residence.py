"""Keeps a terrain's arc costs on a GPU while the graph lives, and sends only what edits change."""

import math
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from navcore import limits
from navcore.arrays import Ints
from navcore.pathfinding.fields.gpu import STORAGE, Buffers
from navcore.terrain.grid import GridGraph
from navcore.terrain.paging import Paged
from navcore.terrain.tiling import tile_window, tiles_of


class EditedCosts(Protocol):
    """A terrain's graph, as far as a copy of its costs is concerned."""

    costs: Paged[np.float32]
    shape: tuple[int, int]
    version: int
    repaired: dict[int, int]  # by tile, the last version that changed it


class FieldGrid(NamedTuple):
    """A grid, with what a device needs to keep its copy of the costs up to date."""

    grid: GridGraph
    terrain: EditedCosts | None = None  # whose costs it has
    cut: Ints = np.zeros(0, np.int64)  # except at these cells

    def load(self) -> None:
        """Bring back any costs that have left memory since an earlier call of the map."""
        if self.terrain:
            self.terrain.costs.load_all()


class _Copy(NamedTuple):
    buffer: Any
    version: int  # of the terrain's graph
    cuts: set[tuple[int, int]]  # each tile in which outlines cut arcs, with a hash of its costs


_copies = WeakKeyDictionary[EditedCosts, _Copy]()
_rooms = WeakKeyDictionary[EditedCosts, Any]()


def buffers_for(ground: FieldGrid, device: Any, fields: int) -> Buffers:
    """The room for fields is kept too, since making it takes as long as filling it."""
    size, terrain = 4 * fields * len(ground.grid.costs), ground.terrain
    values = _rooms.pop(terrain, None) if terrain else None
    if values is None or values.size < size:
        del values  # The device may not have room for both.
        values = device.create_buffer(size=size, usage=STORAGE)
    buffers = Buffers(_costs_on_device(ground, device), values)
    if terrain and 2 * size <= limits.BATCH_BYTES.value:
        _rooms[terrain] = values
    return buffers


def _costs_on_device(ground: FieldGrid, device: Any) -> Any:
    """A buffer with the costs of the grid's own cells."""
    grid, terrain = ground.grid, ground.terrain
    if terrain is None:
        return device.create_buffer_with_data(data=grid.costs, usage=STORAGE)
    shape, costs = terrain.shape, grid.costs[: math.prod(terrain.shape)]
    by_place = costs.reshape(*shape, -1)
    cuts = {
        (tile, hash(by_place[tile_window(tile, shape).slices].tobytes()))
        for tile in set(tiles_of(ground.cut, shape).tolist())
    }
    if (copy := _copies.pop(terrain, None)) is None:
        buffer = device.create_buffer_with_data(data=costs, usage=STORAGE)
    else:
        buffer, tiles = copy.buffer, {tile for tile, _ in cuts ^ copy.cuts}
        tiles.update(tile for tile, last in terrain.repaired.items() if last > copy.version)
        for window in (tile_window(tile, shape) for tile in tiles):
            for first in np.arange(window.top, window.bottom) * grid.columns + window.left:
                row = costs[first : first + window.shape[1]]
                device.queue.write_buffer(buffer, int(first) * costs.strides[0], row)
    _copies[terrain] = _Copy(buffer, terrain.version, cuts)
    return buffer
