"""The tiles of HPA* as they are stored, and how any of them is built from the arc costs.

A tile is a square of 33 cells that shares its outer rows and columns with its neighbours. It owns
the portals on its north and west borders, and so has 32 slots: north, west, south and east.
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
    SPAN,
    TARGETS,
    TILE,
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
from navcore.terrain.grid import Costs
from navcore.terrain.window import Window, whole
from navcore.threads import spread

OWN = 2 * PER_SIDE
TREE_BYTES = (SPAN**2 + 1) // 2
SLOT_BITS = TARGETS - 1
_DEAREST = 1e35  # A dearer arc would not fit in single precision, and counts as none.
_TILES_PER_TASK = 64


class Tiles(NamedTuple):
    """The abstract graph of HPA* as a map stores it. `across` counts the tiles in a row."""

    portals: Ints32  # (tiles and a row more, OWN): cells, or NO_PORTAL
    # (tiles, slots, slots): a slot's arcs, then infinity. The low bits name the slot at the head.
    arcs: Floats32
    trees: Bytes  # (tiles, slots, TREE_BYTES): four bits for each cell's arc towards the slot
    losses: Floats32  # (tiles, 2): what the portals of the north and west borders may cost a route
    across: int


def tile_counts(shape: tuple[int, ...]) -> tuple[int, int]:
    """How many tiles a map of this shape has, down and across."""
    return max(-((1 - shape[0]) // TILE), 1), max(-((1 - shape[1]) // TILE), 1)


def tile_shapes(shape: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    """The shapes of the arrays in `Tiles`, for a map of this shape."""
    down, across = tile_counts(shape)
    count = down * across
    slots = count, TARGETS
    return (count + across, OWN), (*slots, TARGETS), (*slots, TREE_BYTES), (count, 2)


def build_tiles(costs: Costs, threads: int) -> Tiles:
    portals, arcs, trees, losses = tile_shapes(costs.shape)
    tiles = Tiles(
        np.full(portals, NO_PORTAL, np.int32),
        np.empty(arcs, np.float32),
        np.empty(trees, np.uint8),
        np.zeros(losses, np.float32),
        tile_counts(costs.shape)[1],
    )
    repair_tiles(tiles, costs, [whole(costs.shape)], threads)
    return tiles


def repair_tiles(tiles: Tiles, costs: Costs, changed: Iterable[Window], threads: int) -> int:
    """Rebuild what depends on the arcs of the cells in these windows. Returns how many tiles."""
    stale, sides = set[int](), set[int]()
    for window in changed:
        stale |= overlapping(window, costs.shape)
        norths = overlapping(window, costs.shape, HALF, 0)
        wests = overlapping(window, costs.shape, 0, HALF)
        sides |= {2 * tile for tile in norths if tile >= tiles.across}
        sides |= {2 * tile + 1 for tile in wests if tile % tiles.across}

    def place(part: Ints) -> Ints:
        moved = np.zeros(len(part), np.bool_)
        _place_portals(tiles, costs, part, new_border(), new_choice(), new_journeys(), moved)
        return part[moved]

    def connect(part: Ints) -> None:
        square, table = new_square(TARGETS), np.empty((TARGETS, TARGETS), np.int32)
        _connect(tiles, costs, part, square, table, tiles.arcs.view(np.int32))

    parts = _in_parts(sides)
    for moved in spread(lambda i: place(parts[i]), len(parts), threads):
        beyond = moved // 2 - np.where(moved % 2, 1, tiles.across)
        stale.update((moved // 2).tolist(), beyond.tolist())
    parts = _in_parts(stale)
    spread(lambda i: connect(parts[i]), len(parts), threads)
    return len(stale)


def overlapping(window: Window, shape: tuple[int, ...], up: int = 0, back: int = 0) -> set[int]:
    """The tiles that overlap a window when they are moved so many cells north and west."""
    down, across = tile_counts(shape)
    rows = _tiles_along(window.top + up, window.bottom + up, down)
    columns = _tiles_along(window.left + back, window.right + back, across)
    return {row * across + column for row in rows for column in columns}


def _tiles_along(first: int, stop: int, count: int) -> range:
    return range(max((first - 1) // TILE, 0), min((stop - 1) // TILE + 1, count))


def _in_parts(numbers: set[int]) -> list[Ints]:
    ordered = np.array(sorted(numbers), np.int64)
    return [ordered[i : i + _TILES_PER_TASK] for i in range(0, len(ordered), _TILES_PER_TASK)]


@inline
def corner_of(across: int, tile: int) -> tuple[int, int]:
    row = tile // across
    return row * TILE, (tile - row * across) * TILE


@inline
def tile_at(down: int, across: int, row: int, column: int) -> int:
    """The tile of a cell. A cell on a border counts as in the tile to its south or east."""
    return min(row // TILE, down - 1) * across + min(column // TILE, across - 1)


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


@kernel
def is_sound(tiles: Tiles, bits: Ints32, rows: int, columns: int) -> bool:
    """Whether each portal lies on its border, and each arc leads to one."""
    for portal in range(tiles.portals.size):
        (top, left), cell = corner_of(tiles.across, portal // OWN), _portal_cell(tiles, portal)
        row, column = divmod(cell, columns)
        on_north = 0 < top == row and left <= column <= left + TILE
        on_west = 0 < left == column and top <= row <= top + TILE
        is_placed = (on_north if portal % OWN < PER_SIDE else on_west) and row < rows
        if cell != NO_PORTAL and not (is_placed and portal // OWN < len(tiles.arcs)):
            return False
    for tile in range(len(tiles.arcs)):
        missing, used = 0, 0
        for slot in range(TARGETS):
            missing |= (
                int(_portal_cell(tiles, portal_in(tiles.across, tile, slot)) == NO_PORTAL) << slot
            )
            for k in range(bits.shape[2]):
                head = wide(bits[tile, slot, k] & SLOT_BITS)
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
        top, left = corner_of(tiles.across, tile)
        quantum = load_tile(square, costs, top, left)
        for slot in range(TARGETS):
            row, column = _place_of(tiles, costs, tile, slot)
            if row >= 0:
                set_target(square, slot, spot_of(row, column))
        solve(square)
        for slot in range(TARGETS):
            row, column = _place_of(tiles, costs, tile, slot)
            for other in range(TARGETS):
                table[slot, other] = quanta_of(
                    square.values[spot_of(row, column), other] if row >= 0 else NEVER
                )
        _store_arcs(table, quantum, tiles.arcs[tile], bits[tile])
        store_trees(square, tiles.trees[tile])


@inline
def load_tile(square: Square, costs: Costs, top: int, left: int) -> float:
    """Begin a square on the tile with this corner. Returns the quantum."""
    quantum = begin(square, costs, top, left)
    load(square, costs, Window(top, top + SPAN, left, left + SPAN), spot_of(0, 0), quantum, False)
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
