"""A field for each of many sources, by the quickest means that the graph allows."""

import threading

import numpy as np

from navcore import limits
from navcore.arrays import Floats32, Ints
from navcore.graph import NO_NODE
from navcore.jit.lanes import LANES
from navcore.pathfinding.fields import lanes
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.terrain.grid import GridGraph
from navcore.threads import spread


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
        _in_lanes(grid, sources, rows, nodes, fields, min(threads, room))
    else:

        def fill(place: int) -> None:
            field = graph.field(sources[rows[place], None], backwards)
            with np.errstate(over="ignore"):  # Only cliffs cost more than single precision holds.
                fields[rows[place]] = field if nodes is None else field[nodes]

        spread(fill, len(rows), min(threads, room + 1))
    return fields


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
