"""The level of the hierarchy above the tiles, by which a long route crosses ground that is absent.

A sector is to its tiles as a tile is to its cells. A few of the portals on its borders are
*junctions*, and the best way from one to another is a *highway*, stored step by step. Highways are
never repaired: a sector that they no longer describe is *fine*, and is searched tile by tile.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Floats32, Ints, Ints32
from navcore.graph import Arcs
from navcore.jit import by_reference, helper, inline, wide
from navcore.pathfinding.hierarchy.portals import NO_PORTAL
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import OWN, SLOT_BITS, portal_in
from navcore.terrain.grid import COLUMNS, ROWS
from navcore.terrain.tiling import SECTOR

RUN_BITS = 3  # A byte of steps has an arc in these bits, and above them how often it is repeated.
_LEAST_APART = 3 * SECTOR  # cells between the ends of a route that takes highways
_LEEWAY = 40  # cells round an end that are fine, so that a route has room to reach a junction


@by_reference
class Highways(NamedTuple):
    """Junctions and their slots are numbered as portals are, with sectors in place of tiles."""

    junctions: Ints32  # portals, or NO_PORTAL
    numbers: Ints32  # by portal: its junction, or -1
    costs: Floats32  # (sectors * TARGETS, TARGETS), as the tiles' arcs are
    heads: Ints32
    starts: Ints32  # the same shape: where an arc's steps begin among its sector's
    firsts: Ints  # by sector: where its steps begin
    steps: Bytes
    sectors: Ints32  # by tile
    across: int  # sectors
    are_fine: Bools  # by sector. It is empty if the map has no highways.
    are_coarse: Bools  # scratch: by sector, for the present route; and whether any is


def _none(dtype: type, dimensions: int = 1) -> np.ndarray:
    return np.zeros((0,) * dimensions, dtype)


NO_HIGHWAYS = Highways(
    junctions=_none(np.int32),
    numbers=_none(np.int32),
    costs=_none(np.float32, 2),
    heads=_none(np.int32, 2),
    starts=_none(np.int32, 2),
    firsts=_none(np.int64),
    steps=_none(np.uint8),
    sectors=_none(np.int32),
    across=0,
    are_fine=_none(np.bool_),
    are_coarse=np.zeros(1, np.bool_),
)


@helper
def choose_sectors(highways: Highways, columns: int, start: int, goal: int) -> None:
    """Decide which sectors the route between two cells may cross by highways."""
    (row, column), (other_row, other_column) = divmod(start, columns), divmod(goal, columns)
    count, across = len(highways.are_fine), highways.across
    is_long = count > 0 and max(abs(row - other_row), abs(column - other_column)) >= _LEAST_APART
    highways.are_coarse[count] = is_long
    for sector in range(count if is_long else 0):
        highways.are_coarse[sector] = not highways.are_fine[sector]
    for corner in range(8 if is_long else 0):
        down = (row if corner & 4 else other_row) + (_LEEWAY if corner & 2 else -_LEEWAY)
        along = (column if corner & 4 else other_column) + (_LEEWAY if corner & 1 else -_LEEWAY)
        sector = min(max(down, 0) // SECTOR, count // across - 1) * across
        highways.are_coarse[sector + min(max(along, 0) // SECTOR, across - 1)] = False


@inline
def is_coarse(highways: Highways, tile: int) -> bool:
    are_coarse = highways.are_coarse
    return bool(are_coarse[len(are_coarse) - 1] and are_coarse[np.uint64(highways.sectors[tile])])


@inline
def _row_of(highways: Highways, portal: int, sector: int) -> int:
    """The row of a portal's highways across one of its sectors, or -1 if it is no junction."""
    number = wide(highways.numbers[np.uint64(portal)])
    return -1 if number < 0 else sector * TARGETS + number % OWN + OWN * (number // OWN != sector)


@inline
def add_highways(highways: Highways, portal: int, tile: int, arcs: Arcs, count: int) -> int:
    """Add a portal's highways across the sector of one of its two tiles."""
    sector = wide(highways.sectors[np.uint64(tile)])
    row = _row_of(highways, portal, sector)
    for k in range(TARGETS if row >= 0 else 0):
        cost = highways.costs[np.uint64(row), k]
        if not cost < math.inf:
            break
        slot = highways.heads[np.uint64(row), k] & SLOT_BITS
        head = highways.junctions[np.uint64(portal_in(highways.across, sector, slot))]
        arcs.heads[np.uint64(count)], arcs.costs[np.uint64(count)] = head, cost
        count += head != NO_PORTAL
    return count


@helper
def highway_between(highways: Highways, tail: int, head: int, tile: int) -> tuple[float, int]:
    """The cost of the highway between two portals, or infinity; and where its steps begin."""
    sector = wide(highways.sectors[tile])
    row = _row_of(highways, tail, sector)
    for k in range(TARGETS if row >= 0 else 0):
        end = portal_in(highways.across, sector, highways.heads[row, k] & SLOT_BITS)
        if highways.costs[row, k] < math.inf and highways.junctions[end] == head:
            return float(highways.costs[row, k]), highways.firsts[sector] + highways.starts[row, k]
    return math.inf, wide(0)


@helper
def follow_highway(
    steps: Bytes, first: int, columns: int, cells: int, end: int, path: Ints32, count: int
) -> int:
    """Extend a path to a cell by the steps from `first` on. Returns its length, or 0."""
    cell = wide(path[count - 1])
    for place in range(max(first, 0), len(steps)):
        if cell == end:
            break
        arc, repeats = steps[place] & 7, wide(steps[place] >> RUN_BITS) + 1
        step = ROWS[arc] * columns + COLUMNS[arc]
        if not (0 <= cell + repeats * step < cells and count + repeats < len(path)):
            return 0
        for _ in range(repeats):
            cell += step
            is_back = count > 1 and path[count - 2] == cell
            path[count] = cell
            count += -1 if is_back else 1
    return count if cell == end else 0
