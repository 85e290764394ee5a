"""Links, tile by tile, each with the tree of the best ways to its start from within its tile."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Ints
from navcore.jit import helper, kernel
from navcore.pathfinding.hierarchy.sweeps import (
    TARGETS,
    Square,
    new_square,
    set_target,
    solve,
    spot_of,
)
from navcore.pathfinding.hierarchy.tiles import TREE_BYTES, Tiles, load_tile, store_trees
from navcore.terrain.grid import Costs, GridGraph
from navcore.terrain.residence import touch_tile
from navcore.terrain.tiling import corner_of, tile_at

TREES_AT_ONCE = 8


class TileLinks(NamedTuple):
    """A row for each link and direction, in order of the tiles in which they start."""

    firsts: Ints  # by tile, and one more: its first row
    tails: Ints
    heads: Ints
    costs: Floats
    tail_tiles: Ints
    head_tiles: Ints
    # These are worked out when a search first needs them, so that edits stay quick. Searches share
    # them, since all would write the same.
    trees: Bytes  # (1, rows, TREE_BYTES)
    inward: Floats  # (rows, TARGETS): from each portal of its tile to its tail
    are_grown: Bools  # by tile: whether it has those two
    outward: Floats  # (rows, TARGETS): from its head to each portal of that tile
    have_landed: Bools  # by row: whether it has that
    square: Square  # scratch
    arc_costs: Costs  # (rows, columns, arcs)
    residence: Ints  # of those


def tile_links(grid: GridGraph, tiles: Tiles) -> TileLinks:
    jumps, count = grid.jumps, len(tiles.arcs)
    owners = np.empty((2, len(jumps.tails)), np.int64)
    for cells, found in zip(jumps[:2], owners, strict=True):
        _find_tiles(cells, grid.columns, count // tiles.across, tiles.across, found)
    rows = np.argsort(owners[0], kind="stable")
    return TileLinks(
        np.bincount(owners[0] + 1, minlength=count + 1).cumsum(),
        jumps.tails[rows],
        jumps.heads[rows],
        jumps.costs[rows],
        owners[0, rows],
        owners[1, rows],
        trees=np.empty((1, len(rows), TREE_BYTES), np.uint8),
        inward=np.empty((len(rows), TARGETS)),
        are_grown=np.zeros(count, np.bool_),
        outward=np.empty((len(rows), TARGETS)),
        have_landed=np.zeros(len(rows), np.bool_),
        square=new_square(TREES_AT_ONCE),
        arc_costs=grid.costs.reshape(-1, grid.columns, grid.costs.shape[1]),
        residence=grid.residence,
    )


def keep_ways(links: TileLinks, earlier: TileLinks, are_stale: Bools) -> None:
    """Take over what searches worked out before an edit, but for the tiles that it made stale."""
    are_good = (earlier.are_grown & ~are_stale)[earlier.tail_tiles]
    rows, sources = _matches(links.tails, earlier.tails, are_good)
    links.trees[0, rows], links.inward[rows] = earlier.trees[0, sources], earlier.inward[sources]
    links.are_grown[:] = True
    links.are_grown[np.delete(links.tail_tiles, rows)] = False
    are_good = earlier.have_landed & ~are_stale[earlier.head_tiles]
    rows, sources = _matches(links.heads, earlier.heads, are_good)
    links.outward[rows], links.have_landed[rows] = earlier.outward[sources], True


def _matches(cells: Ints, others: Ints, are_good: Bools) -> tuple[Ints, Ints]:
    """The rows of the cells that are among the good others, and a row of each there."""
    good = np.flatnonzero(are_good)
    good, rows = good[np.argsort(others[good])], np.flatnonzero(np.isin(cells, others[good]))
    return rows, good[np.searchsorted(others[good], cells[rows])]


@kernel
def _find_tiles(cells: Ints, columns: int, down: int, across: int, tiles: Ints) -> None:
    for k in range(len(cells)):
        tiles[k] = tile_at(down, across, cells[k] // columns, cells[k] % columns)


@helper
def grow_trees(links: TileLinks, across: int, tile: int) -> None:
    """Work out the path trees of the links that start in a tile."""
    top, left = corner_of(across, tile)
    touch_tile(links.residence, tile)
    for first in range(links.firsts[tile], links.firsts[tile + 1], TREES_AT_ONCE):
        stop = min(first + TREES_AT_ONCE, links.firsts[tile + 1])
        load_tile(links.square, links.arc_costs, top, left)
        for link in range(first, stop):
            row, column = divmod(links.tails[link], links.arc_costs.shape[1])
            set_target(links.square, link - first, spot_of(row - top, column - left))
        solve(links.square)
        store_trees(links.square, links.trees[0][first:stop])
