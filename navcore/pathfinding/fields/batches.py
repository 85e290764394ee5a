"""A field for each of many sources, by the quickest means that the graph allows."""

import threading
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from navcore import limits
from navcore.arrays import Floats32, Ints
from navcore.errors import MapError
from navcore.graph import NO_NODE
from navcore.jit.lanes import LANES
from navcore.pathfinding.fields import lanes
from navcore.pathfinding.fields.gpu import GridOnDevice
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.terrain.grid import GridGraph
from navcore.terrain.tiling import tile_window
from navcore.threads import spread

_copies = WeakKeyDictionary[TerrainGraph, tuple[GridOnDevice, int]]()  # with their versions
_using_gpu = threading.Lock()


def fields_of(
    graph: ProfileGraph, sources: Ints, backwards: bool, threads: int, nodes: Ints | None = None
) -> Floats32:
    """(sources, nodes) least costs, for all nodes or only those given. NO_NODE reaches none."""
    fields = np.empty((len(sources), graph.node_count if nodes is None else len(nodes)), np.float32)
    fields[sources == NO_NODE] = np.inf
    rows = np.flatnonzero(sources != NO_NODE)
    room = limits.BATCH_BYTES.value // (lanes.BYTES_PER_CELL * graph.node_count)
    # A single search reads only the tiles that it reaches, so it may get round damaged ones.
    if isinstance(graph, TerrainGraph) and room and not graph.shared.pager.damage.sectors:
        graph.costs.load_all()
        grid = graph.backward if backwards else graph.forward
        if len(rows := _on_gpu(graph, grid, sources, rows, nodes, fields)):
            _in_lanes(grid, sources, rows, nodes, fields, min(threads, room))
        return fields

    def fill(place: int) -> None:
        field = graph.field(sources[rows[place], None], backwards)
        with np.errstate(over="ignore"):  # Only cliffs cost more than single precision holds.
            fields[rows[place]] = field if nodes is None else field[nodes]

    spread(fill, len(rows), min(threads, room + 1))
    return fields


def _on_gpu(
    graph: TerrainGraph,
    grid: GridGraph,
    sources: Ints,
    rows: Ints,
    cells: Ints | None,
    out: Floats32,
) -> Ints:
    """Fill these rows of `out` there, if there is one to use. Returns those that are left."""
    adapter, most = graph.shared.device.adapter_for(len(rows) * graph.cells), len(rows)
    if adapter is None or not GridOnDevice.fits(adapter.device, grid):
        return rows
    while len(rows):
        try:
            with _using_gpu:
                copy = copy_on_device(graph, adapter.device)
                some = rows[: (most := min(most, copy.most_fields))]
                found = copy.read(copy.spread(grid, sources[some]))
        except Exception as error:  # wgpu's errors share no narrower base.
            if not (most := most // 2):  # Until then it may only be short of memory.
                if graph.shared.device.give_up_adapter():
                    break
                reason = " ".join(str(error).split())[-200:]
                raise MapError(f"the fields failed on {adapter.name}: {reason}") from None
        else:
            out[some], rows = found if cells is None else found[:, cells], rows[len(some) :]
    return rows


def copy_on_device(graph: TerrainGraph, device: Any) -> GridOnDevice:
    """It stays there while the graph lives, and gets only the tiles that edits have changed."""
    copy, version = _copies.get(graph) or (GridOnDevice(device, graph.forward), graph.version)
    tiles = (tile for tile, last in graph.repaired.items() if last > version)
    copy.send(graph.forward, (tile_window(tile, graph.shape) for tile in tiles))
    _copies[graph] = copy, graph.version
    return copy


def _in_lanes(
    grid: GridGraph, sources: Ints, rows: Ints, cells: Ints | None, out: Floats32, threads: int
) -> None:
    inflows, own = lanes.inflows_of(grid), threading.local()
    groups = neighbourly_groups(np.array(np.divmod(sources, grid.columns)), rows, LANES)

    def fill(number: int) -> None:
        if not hasattr(own, "scratch"):
            own.scratch = lanes.new_lane_fields(inflows)
        group = groups[number]
        lanes.spread_fields(inflows, own.scratch, sources[group])
        if cells is None:
            lanes.read_all(inflows, own.scratch, group, out)
        else:
            out[group] = lanes.read_cells(inflows, own.scratch, cells)[: len(group)]

    spread(fill, len(groups), threads)


def neighbourly_groups(places: Ints, rows: Ints, size: int) -> list[Ints]:
    """Split some of (2, N) places into compact groups. Fields from those spread alike."""
    if len(rows) <= size:
        return [rows] if len(rows) else []
    longer = np.ptp(places[:, rows], axis=1).argmax()
    rows, half = rows[np.argsort(places[longer, rows], kind="stable")], -(-len(rows) // size) // 2
    parts = rows[: half * size], rows[half * size :]
    return [group for part in parts for group in neighbourly_groups(places, part, size)]
