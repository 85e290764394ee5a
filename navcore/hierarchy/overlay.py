"""The graph that `fast` searches: the portals, and every cell of a few tiles that are opened.

The tiles that hold the start, the goal or the end of a link are the open ones. Their cells are
numbered after the portals, a page to a tile.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes, Floats32, Ints, Ints32
from navcore.hierarchy.portals import NO_PORTAL, PER_SIDE
from navcore.hierarchy.sweeps import TARGETS, TILE
from navcore.hierarchy.tiles import OWN, SLOT_BITS, SPAN, Tiles, arc_towards, corner_of, portal_in
from navcore.jit import helper, inline, wide
from navcore.jit.vectors import prefetch
from navcore.search.protocols import NO_NODE, Arcs
from navcore.terrain.grid import COLUMN_STEPS, COLUMNS, ROW_STEPS, ROWS, Grid
from navcore.terrain.jumps import add_jumps

_PAGE = SPAN**2
_CLOSED = -1
_START, _GOAL = range(2)  # pages; those of the links follow
_TILE, _CORNER, _SOURCE = range(3)


class Nodes(NamedTuple):
    """Which cell each node stands for."""

    portals: Ints32  # by portal
    # Scratch. By page: its tile and the cell at its corner; for the start's, also the source.
    pages: Ints
    columns: int  # of cells
    down: int  # tiles
    across: int


class Overlay(NamedTuple):
    """A `Graph`."""

    nodes: Nodes
    grid: Grid
    costs: Floats32  # (tiles * TARGETS, TARGETS): the tiles' arcs
    heads: Ints32  # the bits of the same
    trees: Bytes
    link_pages: Ints32  # by tile

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        if node < len(self.nodes.portals):
            own, other, slot = _tiles_of(self.nodes, node)
            count = _arcs_of_portal(self, own, slot, arcs, 0)
            return _arcs_of_portal(self, other, slot + OWN, arcs, count)
        if node == self.nodes.pages[_START, _SOURCE]:
            return _arcs_of_source(self, node, arcs)
        return _arcs_of_cell(self, node, arcs)

    def expect(self, node: int) -> None:
        if node < len(self.nodes.portals):
            own, other, slot = _tiles_of(self.nodes, node)
            for row in (own * TARGETS + slot, other * TARGETS + slot + OWN):
                prefetch(self.heads, row)
                prefetch(self.heads[:, TARGETS // 2 :], row)

    def admit(self, start: int, goal: int) -> tuple[int, int]:
        nodes, pages = self.nodes, self.nodes.pages
        for page, cell in ((_START, start), (_GOAL, goal)):
            top, left = corner_of(nodes.across, tile_of(nodes, cell))
            pages[page, _TILE], pages[page, _CORNER] = (
                tile_of(nodes, cell),
                top * nodes.columns + left,
            )
        source = _node_of(self, pages[_START, _TILE], start)
        # A tile with nothing else in it is left by its trees, with no search among its cells.
        pages[_START, _SOURCE] = (
            source if _page_of(self, pages[_START, _TILE]) == _START else NO_NODE
        )
        return source, _node_of(self, pages[_GOAL, _TILE], goal)

    def unpack(self, nodes: Ints32, path: Ints32) -> int:
        count, portals = 0, len(self.nodes.portals)
        for k in range(len(nodes)):
            tail, head = wide(nodes[max(k - 1, 0)]), wide(nodes[k])
            if count + _PAGE > len(path) or (k and not count):
                return 0
            if head < portals and (tail < portals or tail == self.nodes.pages[_START, _SOURCE]):
                tile, slot = _tree_between(self, tail, head)
                count = _follow_tree(self, tile, slot, path, count)
            else:
                count = _append(path, count, cell_of(self.nodes, head))
        return count


def overlay_of(grid: Grid, tiles: Tiles) -> Overlay:
    """One whose scratch is its own."""
    down, across, jumps = len(tiles.arcs) // tiles.across, tiles.across, grid.jumps
    rows, columns = np.divmod(np.concatenate([jumps.tails, jumps.heads]), grid.columns)
    linked = np.unique(
        np.minimum(rows // TILE, down - 1) * across + np.minimum(columns // TILE, across - 1)
    )
    link_pages = np.full(len(tiles.arcs), _CLOSED, np.int32)
    link_pages[linked] = 2 + np.arange(len(linked))
    pages = np.zeros((2 + len(linked), 3), np.int64)
    pages[2:, _TILE], pages[2:, _CORNER] = (
        linked,
        TILE * (linked // across * grid.columns + linked % across),
    )
    nodes, costs = (
        Nodes(tiles.portals.ravel(), pages, grid.columns, down, across),
        tiles.arcs.reshape(-1, TARGETS),
    )
    return Overlay(nodes, grid, costs, costs.view(np.int32), tiles.trees, link_pages)


def node_count(nodes: Nodes) -> int:
    return len(nodes.portals) + len(nodes.pages) * _PAGE


@inline
def cell_of(nodes: Nodes, node: int) -> int:
    if node < len(nodes.portals):
        return wide(nodes.portals[np.uint64(node)])
    page, row, column = _place_of(nodes, node)
    return int(nodes.pages[page, _CORNER] + row * nodes.columns + column)


@inline
def tile_of(nodes: Nodes, cell: int) -> int:
    row, column = divmod(cell, nodes.columns)
    return min(row // TILE, nodes.down - 1) * nodes.across + min(column // TILE, nodes.across - 1)


@inline
def _place_of(nodes: Nodes, node: int) -> tuple[int, int, int]:
    """A cell's page, and its row and column there."""
    rest = np.uint32(node - len(nodes.portals))
    page, place = rest // np.uint32(_PAGE), rest % np.uint32(_PAGE)
    return wide(page), wide(place // np.uint32(SPAN)), wide(place % np.uint32(SPAN))


@inline
def _tiles_of(nodes: Nodes, portal: int) -> tuple[int, int, int]:
    """The tile that owns a portal, the one north or west of it, and its slot in the first."""
    own, slot = divmod(portal, OWN)
    return own, own - (nodes.across if slot < PER_SIDE else 1), slot


@inline
def _page_of(overlay: Overlay, tile: int) -> int:
    pages = overlay.nodes.pages
    if len(pages) > 2 and overlay.link_pages[tile] != _CLOSED:
        return wide(overlay.link_pages[tile])
    return (
        _GOAL
        if tile == pages[_GOAL, _TILE]
        else _START
        if tile == pages[_START, _TILE]
        else _CLOSED
    )


@inline
def _node_of(overlay: Overlay, tile: int, cell: int) -> int:
    """The node of a cell in an open tile."""
    nodes = overlay.nodes
    (top, left), (row, column) = corner_of(nodes.across, tile), divmod(cell, nodes.columns)
    return len(nodes.portals) + _page_of(overlay, tile) * _PAGE + (row - top) * SPAN + column - left


@inline
def _arcs_of_portal(overlay: Overlay, tile: int, slot: int, arcs: Arcs, count: int) -> int:
    nodes, row = overlay.nodes, np.uint64(tile * TARGETS + slot)
    for k in range(TARGETS):
        if not overlay.costs[row, k] < math.inf:
            break
        arcs.heads[np.uint64(count)] = portal_in(
            nodes.across, tile, overlay.heads[row, k] & SLOT_BITS
        )
        arcs.costs[np.uint64(count)] = overlay.costs[row, k]
        count += 1
    if _page_of(overlay, tile) > _START:
        cell = cell_of(nodes, portal_in(nodes.across, tile, slot))
        arcs.heads[count], arcs.costs[count] = _node_of(overlay, tile, cell), 0.0
        count += 1
    return count


@inline
def _arcs_of_cell(overlay: Overlay, node: int, arcs: Arcs) -> int:
    nodes, grid, (page, row, column) = overlay.nodes, overlay.grid, _place_of(overlay.nodes, node)
    cell, count = cell_of(nodes, node), 8
    for arc in range(8):
        arcs.heads[arc] = node + ROW_STEPS[arc] * SPAN + COLUMN_STEPS[arc]
        arcs.costs[arc] = grid.costs[np.uint64(cell), arc]
    if not (0 < row < TILE and 0 < column < TILE):
        for arc in range(8):
            if not _is_in_tile(row + ROW_STEPS[arc], column + COLUMN_STEPS[arc]):
                arcs.heads[arc], arcs.costs[arc] = node, math.inf
        for slot in range(TARGETS):
            portal = portal_in(nodes.across, nodes.pages[page, _TILE], slot)
            if nodes.portals[portal] == cell:
                arcs.heads[count], arcs.costs[count] = portal, 0.0
                count += 1
    stop = add_jumps(grid.jumps, cell, arcs, count)
    for arc in range(count, stop):
        arcs.heads[arc] = _node_of(overlay, tile_of(nodes, arcs.heads[arc]), arcs.heads[arc])
    return stop


@inline
def _is_in_tile(row: int, column: int) -> bool:
    return 0 <= row <= TILE and 0 <= column <= TILE


@helper
def _arcs_of_source(overlay: Overlay, node: int, arcs: Arcs) -> int:
    """Straight to its tile's portals, at the costs along their trees."""
    nodes, tile, count = overlay.nodes, overlay.nodes.pages[_START, _TILE], 0
    for slot in range(TARGETS):
        portal, cell, cost = portal_in(nodes.across, tile, slot), cell_of(nodes, node), 0.0
        _, row, column = _place_of(nodes, node)
        for _ in range(_PAGE if nodes.portals[portal] != NO_PORTAL else 0):
            if cell == nodes.portals[portal]:
                arcs.heads[count], arcs.costs[count] = portal, cost
                count += 1
                break
            arc = arc_towards(overlay.trees, tile, slot, row, column)
            cost += overlay.grid.costs[cell, arc]
            row, column = row + ROWS[arc], column + COLUMNS[arc]
            cell += ROWS[arc] * nodes.columns + COLUMNS[arc]
            if not (cost < math.inf and _is_in_tile(row, column)):
                break
    return count


@helper
def _tree_between(overlay: Overlay, tail: int, head: int) -> tuple[int, int]:
    """The tile and slot of the cheapest arc to a portal, from another or from the source."""
    nodes, least, tile, target = overlay.nodes, math.inf, overlay.nodes.pages[_START, _TILE], 0
    if tail >= len(nodes.portals):
        own, _, slot = _tiles_of(nodes, head)
        return tile, slot if own == tile else slot + OWN
    own, other, slot = _tiles_of(nodes, tail)
    for side, row in ((own, own * TARGETS + slot), (other, other * TARGETS + slot + OWN)):
        for k in range(TARGETS):
            cost, end = overlay.costs[row, k], overlay.heads[row, k] & SLOT_BITS
            if cost < least and portal_in(nodes.across, side, end) == head:
                least, tile, target = cost, side, end
    return tile, target


@helper
def _follow_tree(overlay: Overlay, tile: int, slot: int, path: Ints32, count: int) -> int:
    """Extend a path to the portal in a slot. Returns its new length, or 0 if the tree is wrong."""
    nodes, cell = overlay.nodes, wide(path[count - 1])
    (top, left), goal = (
        corner_of(nodes.across, tile),
        nodes.portals[portal_in(nodes.across, tile, slot)],
    )
    row, column = cell // nodes.columns - top, cell % nodes.columns - left
    for _ in range(_PAGE):
        if cell == goal:
            return count
        arc = arc_towards(overlay.trees, tile, slot, row, column)
        row, column = row + ROWS[arc], column + COLUMNS[arc]
        cell = (top + row) * nodes.columns + left + column
        if not (_is_in_tile(row, column) and cell < len(overlay.grid.costs)):
            break
        count = _append(path, count, cell)
    return 0


@inline
def _append(path: Ints32, count: int, cell: int) -> int:
    """Add a cell, unless the path is there already or has just come from it."""
    if count and path[count - 1] == cell:
        return count
    if count > 1 and path[count - 2] == cell:
        return count - 1
    path[count] = cell
    return count + 1
