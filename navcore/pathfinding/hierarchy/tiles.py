"""The tiles of HPA* as they are stored, and how any of them is built from the arc costs.

A tile owns the portals on its north and west borders, and so has 32 slots: north, west, south and
east.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Floats32, Ints, Ints32
from navcore.jit import helper, inline, kernel, wide
from navcore.pathfinding.hierarchy.borders import HALF, Border, new_border, survey_border
from navcore.pathfinding.hierarchy.losses import BorderPaths, measure_loss, new_journeys
from navcore.pathfinding.hierarchy.portals import (
    NO_PORTAL,
    PER_SIDE,
    PortalChoice,
    choose_portals,
    new_choice,
)
from navcore.pathfinding.hierarchy.sweeps import (
    NEVER,
    TARGETS,
    THERE,
    Square,
    arc_of,
    begin,
    load,
    new_square,
    quanta_of,
    set_target,
    solve,
    spot_of,
)
from navcore.storage.memory import slabs
from navcore.terrain.grid import Costs
from navcore.terrain.paging import Paged
from navcore.terrain.tiling import SPAN, TILE, corner_of, overlapping, tile_counts
from navcore.terrain.window import Window, whole
from navcore.threads import spread

OWN = 2 * PER_SIDE
TREE_BYTES = (SPAN**2 + 1) // 2  # A tree has four bits for each cell's arc towards its root.
SLOT_BITS = TARGETS - 1
_DEAREST = 1e35  # A dearer arc would not fit in single precision, and counts as none.
_TILES_PER_TASK = 64


class Tiles(NamedTuple):
    """The abstract graph of HPA* as a map stores it. `across` counts the tiles in a row."""

    portals: Ints32  # (tiles and a row more, OWN): cells, or NO_PORTAL
    # (tiles, slots, slots): a slot's arcs, then infinity. The low bits name the slot at the head.
    arcs: Floats32
    losses: Floats32  # (tiles, 2): what the portals of the north and west borders may cost a route
    across: int


def new_tiles(shape: tuple[int, ...]) -> Tiles:
    down, across = tile_counts(shape)
    return Tiles(
        np.full(((down + 1) * across, OWN), NO_PORTAL, np.int32),
        np.empty((down * across, TARGETS, TARGETS), np.float32),
        np.zeros((down * across, 2), np.float32),
        across,
    )


def build_tiles(costs: Costs, threads: int, window: Window | None = None) -> Tiles:
    """The tiles that overlap a window, or by default all. The arcs of the others are left unset."""
    tiles, window = new_tiles(costs.shape), window or whole(costs.shape)
    _place(tiles, costs, _borders_near(window, costs.shape), threads)
    _connect_all(tiles, costs, overlapping(window, costs.shape), threads)
    return tiles


def repair_tiles(tiles: Tiles, costs: Paged[np.float32], changed: Iterable[Window]) -> set[int]:
    """Rebuild what depends on the arcs of the cells in these windows. Returns those tiles."""
    stale, borders, shape = set[int](), set[int](), costs.array.shape
    for window in changed:
        stale |= overlapping(window, shape)
        borders |= _borders_near(window, shape)
    costs.load(stale)
    for tile, is_west in (divmod(border, 2) for border in borders):
        top, left = corner_of(tiles.across, tile)
        # A survey also reads the way back from the cells just past a border's ends.
        rows = (top - 1, top + SPAN + 1) if is_west else (top - HALF, top + HALF + 1)
        columns = (left - HALF, left + HALF + 1) if is_west else (left - 1, left + SPAN + 1)
        costs.within(Window(*rows, *columns).widened(0, shape))
    stale |= _tiles_beside(_place(tiles, costs.array, borders, 1), tiles.across)
    _connect_all(tiles, costs.array, stale, 1)
    return stale


def grow_portal_trees(tiles: Tiles, costs: Costs, tile: int, trees: Bytes) -> None:
    """Write a tile's (slots, TREE_BYTES) trees of the best ways to each of its portals."""
    _grow_portal_trees(tiles, costs, tile, new_square(TARGETS), trees)


def _borders_near(window: Window, shape: tuple[int, ...]) -> set[int]:
    """Those whose portals depend on a window: twice a tile, plus one for its west side."""
    across = tile_counts(shape)[1]
    norths = {2 * tile for tile in overlapping(window, shape, HALF, 0) if tile >= across}
    return norths | {2 * tile + 1 for tile in overlapping(window, shape, 0, HALF) if tile % across}


def _tiles_beside(borders: set[int], across: int) -> set[int]:
    return {one // 2 - back for one in borders for back in (0, 1 if one % 2 else across)}


def _place(tiles: Tiles, costs: Costs, borders: set[int], threads: int) -> set[int]:
    """Choose the borders' portals, and return the borders on which any has moved."""
    parts = _in_parts(borders)

    def place(part: int) -> list[int]:
        moved, scratch = np.zeros(len(parts[part]), np.bool_), (new_border(), new_choice())
        _place_portals(tiles, costs, parts[part], *scratch, new_journeys(), moved)
        return list(parts[part][moved].tolist())

    return {border for moved in spread(place, len(parts), threads) for border in moved}


def _connect_all(tiles: Tiles, costs: Costs, chosen: set[int], threads: int) -> None:
    parts = _in_parts(chosen)

    def connect(part: int) -> None:
        square, table = new_square(TARGETS), np.empty((TARGETS, TARGETS), np.int32)
        _connect(tiles, costs, parts[part], square, table, tiles.arcs.view(np.int32))

    spread(connect, len(parts), threads)


def _in_parts(numbers: set[int]) -> list[Ints]:
    ordered = np.array(sorted(numbers), np.int64)
    return [ordered[i : i + _TILES_PER_TASK] for i in range(0, len(ordered), _TILES_PER_TASK)]


@inline
def portal_in(across: int, tile: int, slot: int) -> int:
    """The number of the portal in a tile's slot: its place in the flattened `portals`."""
    if slot < OWN:
        return tile * OWN + slot
    return (tile + (across if slot < OWN + PER_SIDE else 1)) * OWN + slot - OWN


@inline
def _portal_cell(tiles: Tiles, portal: int) -> int:
    return wide(tiles.portals[np.uint32(portal) // OWN, np.uint32(portal) % OWN])


@inline
def arc_towards(trees: Bytes, tile: int, slot: int, row: int, column: int) -> int:
    place = row * SPAN + column
    return wide(trees[tile, slot, place >> 1]) >> (place & 1) * 4 & 7


def is_sound(tiles: Tiles, shape: tuple[int, ...]) -> bool:
    """Whether each portal lies on its border, and each arc leads to one."""
    holds, first = _are_placed(tiles, *shape), 0
    for slab in slabs(tiles.arcs):
        holds, first = holds and _are_joined(tiles, slab.view(np.int32), first), first + len(slab)
    return holds


@kernel
def _are_placed(tiles: Tiles, rows: int, columns: int) -> bool:
    for portal in range(tiles.portals.size):
        (top, left), cell = corner_of(tiles.across, portal // OWN), _portal_cell(tiles, portal)
        row, column = divmod(cell, columns)
        on_north = 0 < top == row and left <= column <= left + TILE
        on_west = 0 < left == column and top <= row <= top + TILE
        is_placed = (on_north if portal % OWN < PER_SIDE else on_west) and row < rows
        if cell != NO_PORTAL and not (is_placed and portal // OWN < len(tiles.arcs)):
            return False
    return True


@kernel
def _are_joined(tiles: Tiles, bits: Ints32, first: int) -> bool:
    for tile in range(first, first + len(bits)):
        missing, used = 0, 0
        for slot in range(TARGETS):
            missing |= (
                int(_portal_cell(tiles, portal_in(tiles.across, tile, slot)) == NO_PORTAL) << slot
            )
            for k in range(bits.shape[2]):
                head = wide(bits[tile - first, slot, k] & SLOT_BITS)
                used |= int(tiles.arcs[tile, slot, k] < math.inf) << head
        if missing & used:
            return False
    return True


@kernel
def _place_portals(
    tiles: Tiles,
    costs: Costs,
    sides: Ints,
    border: Border,
    choice: PortalChoice,
    journeys: BorderPaths,
    moved: Bools,
) -> None:
    rows, columns = costs.shape[:2]
    for i in range(len(sides)):
        tile, upright = divmod(sides[i], 2)
        top, left = corner_of(tiles.across, tile)
        quantum = survey_border(border, costs, top, left, upright == 1)
        choose_portals(border, min(SPAN, rows - top if upright else columns - left), choice)
        tiles.losses[tile, upright] = quantum * measure_loss(border, choice.chosen, journeys)
        for k, along in enumerate(choice.chosen):
            cell = top * columns + left + along * (columns if upright else 1)
            cell = NO_PORTAL if along == NO_PORTAL else cell
            moved[i] |= tiles.portals[tile, upright * PER_SIDE + k] != cell
            tiles.portals[tile, upright * PER_SIDE + k] = cell


@kernel
def _connect(
    tiles: Tiles, costs: Costs, chosen: Ints, square: Square, table: Ints32, bits: Ints32
) -> None:
    for tile in chosen:
        quantum = _solve_tile(tiles, costs, tile, square)
        for slot in range(TARGETS):
            row, column = _place_of(tiles, costs, tile, slot)
            for other in range(TARGETS):
                table[slot, other] = quanta_of(
                    square.values[spot_of(row, column), other] if row >= 0 else NEVER
                )
        _store_arcs(table, quantum, tiles.arcs[tile], bits[tile])


@kernel
def _grow_portal_trees(tiles: Tiles, costs: Costs, tile: int, square: Square, trees: Bytes) -> None:
    _solve_tile(tiles, costs, tile, square)
    store_trees(square, trees)


@helper
def _solve_tile(tiles: Tiles, costs: Costs, tile: int, square: Square) -> float:
    """Find the costs from each of a tile's cells to each of its portals. Returns the quantum."""
    top, left = corner_of(tiles.across, tile)
    quantum = load_tile(square, costs, top, left)
    for slot in range(TARGETS):
        row, column = _place_of(tiles, costs, tile, slot)
        if row >= 0:
            set_target(square, slot, spot_of(row, column))
    solve(square)
    return quantum


@inline
def load_tile(square: Square, costs: Costs, top: int, left: int) -> float:
    """Begin a square on the tile with this corner. Returns the quantum."""
    quantum = begin(square, costs, top, left)
    load(
        square,
        costs,
        Window(top, top + SPAN, left, left + SPAN),
        spot_of(0, 0),
        quantum,
        wide(THERE),
    )
    return quantum


@inline
def _place_of(tiles: Tiles, costs: Costs, tile: int, slot: int) -> tuple[int, int]:
    """The row and column within the tile of a slot's portal, or -1s."""
    top, left = corner_of(tiles.across, tile)
    cell = _portal_cell(tiles, portal_in(tiles.across, tile, slot))
    row, column = divmod(cell, costs.shape[1])
    return (-1, -1) if cell == NO_PORTAL else (row - top, column - left)


@helper
def _store_arcs(table: Ints32, quantum: float, arcs: Floats32, bits: Ints32) -> None:
    """Keep each arc unless two shorter ones, by way of another portal, are as good."""
    for slot in range(TARGETS):
        count = 0
        for head in range(TARGETS):
            direct = table[slot, head]
            is_needed = head != slot and direct < min(quanta_of(NEVER), _DEAREST / quantum)
            for middle in range(TARGETS):
                first, second = table[slot, middle], table[middle, head]
                is_needed &= (max(first, second) >= direct) | (first + second > direct)
            if is_needed:
                arcs[slot, count] = direct * quantum
                bits[slot, count] = bits[slot, count] & ~SLOT_BITS | head
                count += 1
        for rest in range(count, TARGETS):
            arcs[slot, rest] = math.inf


@helper
def store_trees(square: Square, trees: Bytes) -> None:
    """Write the path tree of each of a solved square's first targets."""
    for pair in range(TREE_BYTES):
        first, second = divmod(2 * pair, SPAN), divmod(min(2 * pair + 1, SPAN**2 - 1), SPAN)
        low, high = spot_of(first[0], first[1]), spot_of(second[0], second[1])
        for slot in range(len(trees)):
            trees[slot, pair] = (
                arc_of(square.values[low, slot]) | arc_of(square.values[high, slot]) << 4
            )
