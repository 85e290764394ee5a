"""What a route may lose at a link's end that lies by a border, but far from its portals."""

import math

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.jit import inline, kernel
from navcore.pathfinding.hierarchy.links import TileLinks
from navcore.pathfinding.hierarchy.portals import NO_PORTAL, PER_SIDE
from navcore.pathfinding.hierarchy.tiles import portal_in
from navcore.terrain.residence import touch_tile
from navcore.terrain.tiling import TILE, corner_of


def swerves_of(links: TileLinks, portals: Ints32, across: int) -> Floats:
    """For each link, the cost of going along the border at its tail and at its head."""
    swerves = np.empty(len(links.tails))
    _fill_swerves(links, portals, across, swerves)
    return swerves


@kernel
def _fill_swerves(links: TileLinks, portals: Ints32, across: int, swerves: Floats) -> None:
    for link in range(len(swerves)):
        at_tail = _swerve(links, portals, across, links.tail_tiles[link], links.tails[link])
        at_head = _swerve(links, portals, across, links.head_tiles[link], links.heads[link])
        swerves[link] = at_tail + at_head


@inline
def _swerve(links: TileLinks, portals: Ints32, across: int, tile: int, cell: int) -> float:
    """A portal within 45 degrees of straight across costs no more than it does any route."""
    columns, (top, left), most = links.arc_costs.shape[1], corner_of(across, tile), 0
    row, column = divmod(cell, columns)
    for side in range(4):  # north, west, south and east
        within = column - left if side % 2 else row - top
        away, along = within if side < 2 else TILE - within, 2 * TILE
        for slot in range(side * PER_SIDE, (side + 1) * PER_SIDE):
            portal = portals[portal_in(across, tile, slot)]
            offset = portal // columns - row if side % 2 else portal % columns - column
            along = along if portal == NO_PORTAL else min(along, abs(offset))
        most = max(most, along - away if along <= TILE else 0)
    if not most:
        return 0.0
    step = math.inf
    touch_tile(links.residence, tile)
    for arc in range(0, 8, 2):
        step = min(step, links.arc_costs[row, column, arc])
    return math.sqrt(2) * most * step if step < math.inf else 0.0
