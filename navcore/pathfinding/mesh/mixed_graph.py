"""The graph that `fast` searches on terrain with polygons. Its nodes are those of a `MeshGraph`.

A tile near an outline is *fine*, and is searched cell by cell, as are those of a query's ends. Any
other is crossed from portal to portal.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints, Ints32
from navcore.graph import Arcs
from navcore.jit import by_reference, helper, inline, wide
from navcore.pathfinding.hierarchy.portal_graph import PortalGraph, follow_to_portal
from navcore.pathfinding.hierarchy.portals import PER_SIDE
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import SLOT_BITS, Tiles, portal_in
from navcore.pathfinding.mesh.graph import MeshGraph, cost_on_foot
from navcore.pathfinding.search.solvers import Unidirectional
from navcore.terrain.jumps import cheapest_jump
from navcore.terrain.tiling import SPAN, TILE, tile_at

# Cells round an outline that are fine. Portals know nothing of it, so paths need room to reach one.
_LEEWAY = 6
MOST_PORTAL_ARCS = 4 * TARGETS


def fine_tiles(tiles: Tiles, columns: int, cells: Ints) -> Bools:
    """The tiles that are near any of these cells, or have a border with poor portals."""
    north, west = (tiles.losses.reshape(-1, tiles.across, 2) > 0).transpose(2, 0, 1)
    are_fine = north | west
    are_fine[:-1] |= north[1:]
    are_fine[:, :-1] |= west[:, 1:]
    row, column = np.divmod(cells, columns)
    for down in -_LEEWAY, _LEEWAY:
        for across in -_LEEWAY, _LEEWAY:
            places = (row + down) // TILE, (column + across) // TILE
            are_fine.flat[np.ravel_multi_index(places, are_fine.shape, mode="clip")] = True
    return np.asarray(are_fine.ravel())


@by_reference
class MixedGraph(NamedTuple):
    """A `Graph`."""

    mesh: MeshGraph
    portals: PortalGraph
    are_fine: Bools  # by tile
    own_tiles: Ints  # scratch: four round the start, and four round the goal; or -1
    slots: Ints  # scratch: for each portal's arc that was last listed, its tile and its head's slot

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        cells, count = len(self.mesh.grid.costs), wide(0)
        if node >= cells or _is_fine_cell(self, node):
            count = self.mesh.list_arcs(node, arcs)
        if node >= cells or not _is_by_border(self, node):
            return count
        for arc in range(count):
            if arcs.heads[arc] < cells and not _is_fine_cell(self, arcs.heads[arc]):
                arcs.costs[arc] = math.inf
        return _add_portal_arcs(self, node, arcs, count)

    def prefetch_node(self, node: int) -> None:
        pass

    def admit(self, start: int, goal: int) -> tuple[int, int]:
        _note_tiles_round(self, start, self.own_tiles[:4])
        _note_tiles_round(self, goal, self.own_tiles[4:])
        return start, goal

    def unpack(self, nodes: Ints32, path: Ints32) -> int:
        path[0], count = nodes[0], wide(1)
        for k in range(1, len(nodes)):
            tile, slot = _tile_arc_between(self, wide(nodes[k - 1]), wide(nodes[k]))
            if not count or count + SPAN**2 >= len(path):
                return 0
            if tile < 0:
                path[count], count = nodes[k], count + 1
            else:
                count = follow_to_portal(self.portals, tile, slot, path, count)
        return count


@helper
def _note_tiles_round(graph: MixedGraph, node: int, tiles: Ints) -> None:
    nodes = graph.portals.nodes
    row, column = divmod(node, nodes.columns)
    for k in range(4):
        down, across = (
            max(row + _LEEWAY * (k // 2 * 2 - 1), 0),
            max(column + _LEEWAY * (k % 2 * 2 - 1), 0),
        )
        tiles[k] = (
            tile_at(nodes.down, nodes.across, down, across)
            if node < len(graph.mesh.grid.costs)
            else -1
        )


@inline
def _is_fine(graph: MixedGraph, tile: int) -> bool:
    is_fine = bool(graph.are_fine[tile])
    for k in range(8):
        is_fine |= graph.own_tiles[k] == tile
    return is_fine


@inline
def _tiles_along(place: int, count: int) -> range:
    """The one or two tiles that hold a row, or a column."""
    return range(max(place - 1, 0) // TILE, min(place // TILE, count - 1) + 1)


@inline
def _is_by_border(graph: MixedGraph, cell: int) -> bool:
    row, column = divmod(cell, graph.portals.nodes.columns)
    return min((row + 1) % TILE, (column + 1) % TILE) <= 2


@helper
def _is_fine_cell(graph: MixedGraph, cell: int) -> bool:
    nodes = graph.portals.nodes
    row, column = divmod(cell, nodes.columns)
    for down in _tiles_along(row, nodes.down):
        for across in _tiles_along(column, nodes.across):
            if _is_fine(graph, down * nodes.across + across):
                return True
    return False


@helper
def _add_portal_arcs(graph: MixedGraph, cell: int, arcs: Arcs, count: int) -> int:
    """Add the arcs across each tile that is not fine, if the cell is one of its portals."""
    portals, nodes, first = graph.portals, graph.portals.nodes, count
    row, column = divmod(cell, nodes.columns)
    for down in _tiles_along(row, nodes.down):
        for across in _tiles_along(column, nodes.across):
            tile = down * nodes.across + across
            slot = -1 if _is_fine(graph, tile) else _slot_of(portals, tile, cell)
            for k in range(TARGETS if slot >= 0 else 0):
                cost, head = (
                    portals.costs[tile * TARGETS + slot, k],
                    portals.heads[tile * TARGETS + slot, k],
                )
                if not cost < math.inf:
                    break
                graph.slots[count - first] = tile * TARGETS + (head & SLOT_BITS)
                arcs.heads[count] = nodes.portals[portal_in(nodes.across, tile, head & SLOT_BITS)]
                arcs.costs[count], count = cost, count + 1
    return count


@inline
def _slot_of(portals: PortalGraph, tile: int, cell: int) -> int:
    for slot in range(4 * PER_SIDE):
        if portals.nodes.portals[portal_in(portals.nodes.across, tile, slot)] == cell:
            return slot
    return -1


@helper
def _tile_arc_between(graph: MixedGraph, tail: int, head: int) -> tuple[int, int]:
    """The tile and the head's slot, if the best arc between two nodes is a portal's; or else -1."""
    mesh, best = graph.mesh, wide(-1)
    if max(tail, head) >= len(mesh.grid.costs):
        return best, best
    least = min(cost_on_foot(mesh, tail, head), cheapest_jump(mesh.jumps, tail, head)[1])
    for arc in range(_add_portal_arcs(graph, tail, mesh.listed, wide(0))):
        if mesh.listed.heads[arc] == head and mesh.listed.costs[arc] < least:
            best, least = graph.slots[arc], mesh.listed.costs[arc]
    return (best // TARGETS, best % TARGETS) if best >= 0 else (best, best)


class CostCheck(NamedTuple):
    """The `BoundCheck` of a `MixedGraph`: only a route of middling cost goes unproved."""

    least: float
    most: float

    def cost_to_prove(self, solver: Unidirectional) -> float:
        cost = solver.path_cost()
        return 0.0 if self.least <= cost <= self.most else cost
