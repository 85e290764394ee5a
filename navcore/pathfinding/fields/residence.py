"""Keeps a terrain's arc costs on a GPU while the graph lives, and sends only what edits change."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from navcore.pathfinding.fields.gpu import STORAGE
from navcore.pathfinding.fields.grids import FieldGrid
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.terrain.tiling import tile_window, tiles_of


class _Copy(NamedTuple):
    buffer: Any
    version: int  # of the terrain's graph
    cuts: set[tuple[int, int]]  # each tile in which outlines cut arcs, with a hash of its costs


_copies = WeakKeyDictionary[TerrainGraph, _Copy]()


def costs_on_device(ground: FieldGrid, device: Any) -> Any:
    """A buffer with the costs of the grid's own cells."""
    grid, terrain = ground.grid, ground.terrain
    if terrain is None:
        return device.create_buffer_with_data(data=grid.costs, usage=STORAGE)
    shape, costs = terrain.shape, grid.costs[: terrain.cells]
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
