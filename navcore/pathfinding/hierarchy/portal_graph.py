"""The graph that `fast` searches: the portals, the landings, and the cells of the goal's tile.

Its nodes are numbered in that order. A landing is where a route finds itself inside a tile: at the
far end of a link, or at its own start. It goes on from there along the tile's trees.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes, Floats, Floats32, Ints, Ints32
from navcore.graph import Arcs
from navcore.jit import helper, inline, wide
from navcore.jit.vectors import prefetch
from navcore.pathfinding.hierarchy.highways import (
    Highways,
    add_highways,
    choose_sectors,
    follow_highway,
    highway_between,
    is_coarse,
)
from navcore.pathfinding.hierarchy.links import TREES_AT_ONCE, TileLinks, grow_trees, tile_links
from navcore.pathfinding.hierarchy.portals import NO_PORTAL, PER_SIDE
from navcore.pathfinding.hierarchy.sweeps import TARGETS, new_square
from navcore.pathfinding.hierarchy.tiles import OWN, SLOT_BITS, Tiles, arc_towards, portal_in
from navcore.terrain.grid import COLUMN_STEPS, COLUMNS, ROW_STEPS, ROWS, Costs, GridGraph
from navcore.terrain.paging import Paged
from navcore.terrain.residence import touch_tile
from navcore.terrain.tiling import SPAN, TILE, corner_of, tile_at

_CELLS = SPAN**2  # in a tile
_TILE, _CORNER = range(2)


class PortalNodes(NamedTuple):
    """The tables that give the cell for each node of a `PortalGraph`."""

    portals: Ints32  # by portal
    landings: Ints  # scratch: by link, and then the start's
    goal: Ints  # scratch: its tile, and the cell at that one's corner
    columns: int  # of cells
    down: int  # tiles
    across: int


class PortalGraph(NamedTuple):
    """The abstract `Graph` of HPA*."""

    nodes: PortalNodes
    steps: Costs  # (cells, 8 or 16): the grid's arcs
    costs: Floats32  # (tiles * TARGETS, TARGETS): the tiles' arcs
    heads: Ints32  # `costs` viewed as bits, whose lowest name the slot at each arc's head
    trees: Bytes  # (tiles, TARGETS, TREE_BYTES)
    tree_residence: Ints
    links: TileLinks
    highways: Highways
    has_damage: bool  # A search then touches each tile that it enters, so as to fail at one.

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        if node < len(self.nodes.portals):
            own, other, slot = _tiles_of(self.nodes, node)
            count = _arcs_across(self, node, own, slot, arcs, wide(0))
            return _arcs_across(self, node, other, slot + OWN, arcs, count)
        if node < _first_cell(self.nodes):
            return _arcs_of_landing(self, node, arcs)
        return _arcs_of_cell(self, node, arcs)

    def prefetch_node(self, node: int) -> None:
        if node < len(self.nodes.portals):
            own, other, slot = _tiles_of(self.nodes, node)
            for row in (own * TARGETS + slot, other * TARGETS + slot + OWN):
                prefetch(self.heads, row)
                prefetch(self.heads[:, TARGETS // 2 :], row)

    def admit(self, start: int, goal: int) -> tuple[int, int]:
        nodes, tile = self.nodes, tile_of(self.nodes, goal)
        top, left = corner_of(nodes.across, tile)
        nodes.goal[_TILE], nodes.goal[_CORNER] = tile, top * nodes.columns + left
        nodes.landings[-1] = start
        choose_sectors(self.highways, nodes.columns, start, goal)
        return _first_cell(nodes) - 1, _node_of(nodes, goal)

    def unpack(self, nodes: Ints32, path: Ints32) -> int:
        path[0], count = cell_of(self.nodes, wide(nodes[0])), wide(1)
        for k in range(1, len(nodes)):
            if not count or count + _CELLS >= len(path):
                return 0
            count = _unpack_arc(self, wide(nodes[k - 1]), wide(nodes[k]), path, count)
        return count


class _PathTree(NamedTuple):
    """The best paths from every cell of a tile to one of them, its root."""

    trees: Bytes
    group: int  # with `slot`, its index in `trees`
    slot: int
    tile: int
    root: int


def portal_graph_of(
    grid: GridGraph, tiles: Tiles, trees: Paged[np.uint8], highways: Highways, has_damage: bool
) -> PortalGraph:
    links, costs = tile_links(grid, tiles), tiles.arcs.reshape(-1, TARGETS)
    counts = grid.columns, len(tiles.arcs) // tiles.across, tiles.across
    nodes = PortalNodes(tiles.portals.ravel(), np.append(links.heads, 0), np.full(2, -1), *counts)
    arcs = grid.costs, costs, costs.view(np.int32)
    return PortalGraph(nodes, *arcs, trees.array, trees.residence, links, highways, has_damage)


def with_own_scratch(graph: PortalGraph) -> PortalGraph:
    nodes = graph.nodes._replace(landings=graph.nodes.landings.copy(), goal=np.full(2, -1))
    links = graph.links._replace(square=new_square(TREES_AT_ONCE))
    highways = graph.highways._replace(are_coarse=np.zeros(len(graph.highways.are_fine) + 1, bool))
    return graph._replace(nodes=nodes, links=links, highways=highways)


def node_count(nodes: PortalNodes) -> int:
    return _first_cell(nodes) + _CELLS


@inline
def cell_of(nodes: PortalNodes, node: int) -> int:
    if node < len(nodes.portals):
        return wide(nodes.portals[np.uint64(node)])
    if node < _first_cell(nodes):
        return wide(nodes.landings[node - len(nodes.portals)])
    row, column = _place_of(nodes, node)
    return int(nodes.goal[_CORNER] + row * nodes.columns + column)


@inline
def tile_of(nodes: PortalNodes, cell: int) -> int:
    row, column = divmod(cell, nodes.columns)
    return tile_at(nodes.down, nodes.across, row, column)


@inline
def _first_cell(nodes: PortalNodes) -> int:
    return len(nodes.portals) + len(nodes.landings)


@inline
def _place_of(nodes: PortalNodes, node: int) -> tuple[int, int]:
    """A cell's row and column in the goal's tile."""
    place = np.uint32(node - _first_cell(nodes))
    return wide(place // np.uint32(SPAN)), wide(place % np.uint32(SPAN))


@inline
def _node_of(nodes: PortalNodes, cell: int) -> int:
    """The node of a cell in the goal's tile."""
    top, left = corner_of(nodes.across, nodes.goal[_TILE])
    row, column = divmod(cell, nodes.columns)
    return _first_cell(nodes) + (row - top) * SPAN + column - left


@inline
def _tiles_of(nodes: PortalNodes, portal: int) -> tuple[int, int, int]:
    """The tile that owns a portal, the one north or west of it, and its slot in the first."""
    own, slot = divmod(portal, OWN)
    return own, own - (nodes.across if slot < PER_SIDE else 1), slot


@inline
def _is_in_tile(row: int, column: int) -> bool:
    return 0 <= row <= TILE and 0 <= column <= TILE


@inline
def _arcs_across(
    graph: PortalGraph, portal: int, tile: int, slot: int, arcs: Arcs, count: int
) -> int:
    if is_coarse(graph.highways, tile):
        return add_highways(graph.highways, portal, tile, arcs, count)
    if graph.has_damage:
        touch_tile(graph.tree_residence, tile)
    return arcs_of_portal(graph, tile, slot, arcs, count)


@inline
def arcs_of_portal(graph: PortalGraph, tile: int, slot: int, arcs: Arcs, count: int) -> int:
    """Add a portal's arcs within one of its two tiles."""
    nodes, links, row = graph.nodes, graph.links, np.uint64(tile * TARGETS + slot)
    for k in range(TARGETS):
        if not graph.costs[row, k] < math.inf:
            break
        arcs.heads[np.uint64(count)] = portal_in(
            nodes.across, tile, graph.heads[row, k] & SLOT_BITS
        )
        arcs.costs[np.uint64(count)] = graph.costs[row, k]
        count += 1
    if len(links.tails):
        for link in range(links.firsts[tile], links.firsts[tile + 1]):
            if not links.are_grown[tile]:
                _grow(graph, tile)
            arcs.heads[count] = len(nodes.portals) + link
            arcs.costs[count] = links.inward[link, slot] + links.costs[link]
            count += 1
    if tile == nodes.goal[_TILE]:
        cell = cell_of(nodes, portal_in(nodes.across, tile, slot))
        arcs.heads[count], arcs.costs[count] = _node_of(nodes, cell), 0.0
        count += 1
    return count


@helper
def _grow(graph: PortalGraph, tile: int) -> None:
    """Work out the ways from a tile's portals to the links that start in it."""
    nodes, links = graph.nodes, graph.links
    grow_trees(links, nodes.across, tile)
    for link in range(links.firsts[tile], links.firsts[tile + 1]):
        tree = _tree_of_link(graph, link)
        for slot in range(TARGETS):
            cell = cell_of(nodes, portal_in(nodes.across, tile, slot))
            links.inward[link, slot] = (
                math.inf if cell == NO_PORTAL else _cost_along(graph, tree, cell)
            )
    links.are_grown[tile] = True


@helper
def _arcs_of_landing(graph: PortalGraph, node: int, arcs: Arcs) -> int:
    """The arcs to its tile's portals, over each link that starts there, and towards the goal."""
    nodes, links, cell = graph.nodes, graph.links, cell_of(graph.nodes, node)
    tile, count = tile_of(nodes, cell), wide(TARGETS)
    _cost_to_portals(graph, node - len(nodes.portals), tile, arcs.costs)
    for slot in range(TARGETS):
        arcs.heads[slot] = portal_in(nodes.across, tile, slot)
    for link in range(links.firsts[tile], links.firsts[tile + 1]):
        if not links.are_grown[tile]:
            _grow(graph, tile)
        walk = _cost_along(graph, _tree_of_link(graph, link), cell)
        arcs.heads[count], arcs.costs[count] = len(nodes.portals) + link, walk + links.costs[link]
        count += 1
    if tile == nodes.goal[_TILE]:
        arcs.heads[count], arcs.costs[count] = _node_of(nodes, cell), 0.0
        count += 1
    return count


@inline
def _cost_to_portals(graph: PortalGraph, landing: int, tile: int, costs: Floats) -> None:
    links, is_link = graph.links, landing < len(graph.links.tails)
    if is_link and links.have_landed[landing]:
        for slot in range(TARGETS):
            costs[slot] = links.outward[landing, slot]
        return
    for slot in range(TARGETS):
        tree, cell = _tree_of_portal(graph, tile, slot), wide(graph.nodes.landings[landing])
        costs[slot] = math.inf if tree.root == NO_PORTAL else _cost_along(graph, tree, cell)
        if is_link:
            links.outward[landing, slot] = costs[slot]
    if is_link:
        links.have_landed[landing] = True


@inline
def _arcs_of_cell(graph: PortalGraph, node: int, arcs: Arcs) -> int:
    cell, (row, column) = cell_of(graph.nodes, node), _place_of(graph.nodes, node)
    touch_tile(graph.links.residence, graph.nodes.goal[_TILE])
    for arc in range(8):
        arcs.heads[arc] = node + ROW_STEPS[arc] * SPAN + COLUMN_STEPS[arc]
        arcs.costs[arc] = graph.steps[np.uint64(cell), arc]
    if not (0 < row < TILE and 0 < column < TILE):
        for arc in range(8):
            if not _is_in_tile(row + ROWS[arc], column + COLUMNS[arc]):
                arcs.heads[arc], arcs.costs[arc] = node, math.inf
    return 8


@inline
def _tree_of_portal(graph: PortalGraph, tile: int, slot: int) -> _PathTree:
    root = graph.nodes.portals[portal_in(graph.nodes.across, tile, slot)]
    touch_tile(graph.tree_residence, tile)
    return _PathTree(graph.trees, wide(tile), wide(slot), wide(tile), wide(root))


@inline
def _tree_of_link(graph: PortalGraph, link: int) -> _PathTree:
    root = wide(graph.links.tails[link])
    return _PathTree(graph.links.trees, wide(0), wide(link), tile_of(graph.nodes, root), root)


@inline
def _cost_along(graph: PortalGraph, tree: _PathTree, cell: int) -> float:
    """The cost from a cell to a tree's root, or infinity if the tree does not lead there."""
    columns, (top, left) = graph.nodes.columns, corner_of(graph.nodes.across, tree.tile)
    row, column, cost = cell // columns - top, cell % columns - left, 0.0
    touch_tile(graph.links.residence, tree.tile)
    for _ in range(_CELLS):
        if cell == tree.root:
            return cost
        arc = arc_towards(tree.trees, tree.group, tree.slot, row, column)
        cost += graph.steps[cell, arc]
        row, column = row + ROWS[arc], column + COLUMNS[arc]
        cell += ROWS[arc] * columns + COLUMNS[arc]
        if not (cost < math.inf and _is_in_tile(row, column)):
            break
    return math.inf


@inline
def _unpack_arc(graph: PortalGraph, tail: int, head: int, path: Ints32, count: int) -> int:
    """Extend a path to the head. Returns its new length, or 0 if a tree is wrong."""
    nodes, link = graph.nodes, head - len(graph.nodes.portals)
    if max(tail, head) < len(nodes.portals):
        return _unpack_portals(graph, tail, head, path, count)
    if link < 0:
        (own, _, slot), tile = _tiles_of(nodes, head), tile_of(nodes, cell_of(nodes, tail))
        count = follow_to_portal(graph, tile, slot if own == tile else slot + OWN, path, count)
    elif head < _first_cell(nodes):
        count = _follow(graph, _tree_of_link(graph, link), path, count)
    return _append(path, count, cell_of(nodes, head)) if count else 0


@inline
def _unpack_portals(graph: PortalGraph, tail: int, head: int, path: Ints32, count: int) -> int:
    """The same by the cheapest arc or highway from one portal to another."""
    nodes, highways, (own, other, slot) = graph.nodes, graph.highways, _tiles_of(graph.nodes, tail)
    least, tile, way = math.inf, own, wide(0)
    for side, row in ((own, own * TARGETS + slot), (other, other * TARGETS + slot + OWN)):
        if is_coarse(highways, side):
            cost, first = highway_between(highways, tail, head, side)
            least, tile, way = (cost, side, first) if cost < least else (least, tile, way)
            continue
        for k in range(TARGETS):
            cost, end = graph.costs[row, k], wide(graph.heads[row, k] & SLOT_BITS)
            if not cost < math.inf:
                break
            if cost < least and portal_in(nodes.across, side, end) == head:
                least, tile, way = cost, side, end
    if not is_coarse(highways, tile):
        return follow_to_portal(graph, tile, way, path, count)
    sizes = nodes.columns, len(graph.steps), cell_of(nodes, head)
    return follow_highway(highways.steps, way, *sizes, path, count)


@inline
def follow_to_portal(graph: PortalGraph, tile: int, slot: int, path: Ints32, count: int) -> int:
    return _follow(graph, _tree_of_portal(graph, tile, slot), path, count)


@inline
def _follow(graph: PortalGraph, tree: _PathTree, path: Ints32, count: int) -> int:
    """Extend a path to the root. Returns its new length, or 0 if the tree is wrong."""
    columns, (top, left) = graph.nodes.columns, corner_of(graph.nodes.across, tree.tile)
    cell = wide(path[count - 1])
    row, column = cell // columns - top, cell % columns - left
    for _ in range(_CELLS):
        if cell == tree.root:
            return count
        arc = arc_towards(tree.trees, tree.group, tree.slot, row, column)
        row, column = row + ROWS[arc], column + COLUMNS[arc]
        cell = (top + row) * columns + left + column
        if not (_is_in_tile(row, column) and cell < len(graph.steps)):
            break
        count = _append(path, count, cell)
    return 0


@inline
def _append(path: Ints32, count: int, cell: int) -> int:
    """Add a cell, unless the path is there already or has just come from it."""
    if path[count - 1] == cell:
        return count
    if count > 1 and path[count - 2] == cell:
        return count - 1
    path[count] = cell
    return count + 1
