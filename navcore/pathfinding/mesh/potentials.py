"""Extends the landmarks' potentials from the cells to a district's waypoints."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Floats32, Halves, Ints, Ints32
from navcore.jit import inline, kernel, wide
from navcore.pathfinding.mesh.waypoints import Mesh
from navcore.pathfinding.search.landmarks import MOST_QUANTA, TABLE_ERROR
from navcore.terrain.paging import Paged


class ArcList(NamedTuple):
    tails: Ints
    heads: Ints
    costs: Floats

    def take(self, rows: Ints | Bools) -> "ArcList":
        return ArcList._make(column[rows] for column in self)


class _Queue(NamedTuple):
    ring: Ints32
    is_queued: Bools


def seams_of(mesh: Mesh, cells: int) -> tuple[ArcList, ArcList]:
    """The arcs from whole cells to waypoints, and those back. A seam's is its waypoint's last."""
    waypoints = mesh.waypoints
    rows = np.flatnonzero((waypoints["other"] >= 0) & (waypoints["other"] < cells))
    arcs, beyond = waypoints["stop_arc"][rows] - 1, waypoints["other"][rows].astype(np.int64)
    inward = ArcList(beyond, cells + rows, mesh.back_costs[arcs])
    return inward, ArcList(cells + rows, beyond, mesh.costs[arcs])


def extended(
    table: Paged[np.uint16], quantum: float, mesh: Mesh, links: ArcList
) -> tuple[Halves, ArcList]:
    """The waypoints' potentials, and the arcs from cells along which they fall by too much.

    Each is the highest that the arcs which leave its waypoint allow. So only an arc that enters
    the district can beat them, as onto a bridge, and those are shortcuts.
    """
    cells, count = table.shape[0], len(mesh.waypoints)
    inward, outward = seams_of(mesh, cells)
    others = ArcList._make(map(np.append, outward, links.take(links.tails >= cells)))
    others = among_sound(table, others)
    rows = np.full((count, table.shape[1]), MOST_QUANTA, np.float32)
    queue = _Queue(np.empty(count, np.int32), np.zeros(count, bool))
    _relax_all(cells, _rows_of(table, rows, others.heads), 1 / quantum, mesh, others, queue, rows)
    entries = ArcList._make(map(np.append, inward, links.take(links.tails < cells)))
    entries = among_sound(table, entries)
    falls = (table[entries.tails] - _rows_of(table, rows, entries.heads)).max(axis=1, initial=0)
    return rows.astype(np.uint16), entries.take((falls - TABLE_ERROR) * quantum > entries.costs)


def among_sound(table: Paged[np.uint16], arcs: ArcList) -> ArcList:
    """Without the arcs at cells that are damaged, which no route can take."""
    ends = np.array([arcs.tails, arcs.heads])
    are_sound = ends >= table.shape[0]
    are_sound[~are_sound] = table.are_sound(ends[~are_sound])
    return arcs.take(are_sound[0] & are_sound[1])


def _rows_of(table: Paged[np.uint16], waypoints: Floats32, nodes: Ints) -> Floats32:
    rows, are_cells = np.empty((len(nodes), table.shape[1]), np.float32), nodes < table.shape[0]
    rows[are_cells] = table[nodes[are_cells]]
    rows[~are_cells] = waypoints[nodes[~are_cells] - table.shape[0]]
    return rows


@inline
def _lower(row: Floats32, onward: Floats32, quanta: float) -> bool:
    step, has_fallen = np.float32(min(quanta, 1e9)), False
    for column in range(len(row)):
        offer = np.float32(onward[column]) + step
        has_fallen |= offer < row[column] - np.float32(0.01)
        row[column] = min(row[column], offer)
    return has_fallen


@kernel
def _relax_all(
    cells: int,
    beyond: Floats32,
    per_cost: float,
    mesh: Mesh,
    others: ArcList,
    queue: _Queue,
    rows: Floats32,
) -> None:
    """Bellman and Ford's method, for all the potentials at once. `beyond` is by other arc."""
    first, waiting = 0, 0
    while True:
        for arc in range(len(others.tails)):
            tail, head = others.tails[arc] - cells, others.heads[arc]
            quanta = others.costs[arc] * per_cost
            if head < cells:
                has_fallen = _lower(rows[tail], beyond[arc], quanta)
            else:
                has_fallen = _lower(rows[tail], rows[head - cells], quanta)
            waiting = _add(queue, first, waiting, tail) if has_fallen else waiting
        if not waiting:
            return
        while waiting:
            head = wide(queue.ring[first])
            first, waiting, queue.is_queued[head] = (first + 1) % len(rows), waiting - 1, False
            for arc in range(mesh.waypoints[head].first_arc, mesh.waypoints[head].stop_arc):
                tail = wide(mesh.heads[arc]) - cells
                if tail >= 0 and _lower(rows[tail], rows[head], mesh.back_costs[arc] * per_cost):
                    waiting = _add(queue, first, waiting, tail)


@inline
def _add(queue: _Queue, first: int, waiting: int, node: int) -> int:
    if queue.is_queued[node]:
        return waiting
    queue.ring[(first + waiting) % len(queue.ring)], queue.is_queued[node] = node, True
    return waiting + 1
