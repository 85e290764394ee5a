"""Works out the landmarks' potentials within a tile, from those on its rim.

A landmark lies on a rim, so every best way to or from it leaves a tile by that tile's own rim.
"""

import numpy as np

from navcore.arrays import Halves
from navcore.jit import inline, kernel, wide
from navcore.pathfinding.hierarchy.sweeps import (
    BACK,
    THERE,
    Square,
    begin,
    load,
    new_square,
    quanta_of,
    set_target,
    solve,
    spot_of,
)
from navcore.pathfinding.search.landmarks import MOST_QUANTA
from navcore.terrain.grid import Costs
from navcore.terrain.tiling import SPAN, rim_entry, tile_counts
from navcore.terrain.window import Window

_FINE_BITS = 10  # A sweep rounds each step to so small a part of a quantum.


def fill_from_rims(rims: Halves, quantum: float, costs: Costs, tile: Window, table: Halves) -> None:
    """Write a tile of the (rows, columns, potentials) table. `costs` are of that tile alone."""
    square, across = new_square(rims.shape[1] // 2), tile_counts(table.shape)[1]
    _fill(rims, quantum / 2**_FINE_BITS, costs, tile, across, square, table)


@kernel
def _fill(
    rims: Halves,
    unit: float,
    costs: Costs,
    tile: Window,
    across: int,
    square: Square,
    table: Halves,
) -> None:
    (rows, columns, count), (height, width, _) = table.shape, costs.shape
    for odd in range(2):
        begin(square, costs, wide(0), wide(0))
        load(square, costs, Window(0, SPAN, 0, SPAN), spot_of(0, 0), unit, BACK if odd else THERE)
        for row in range(height):
            for column in range(width):
                entry = rim_entry(rows, columns, across, tile.top + row, tile.left + column)
                for lane in range(count // 2 if entry >= 0 else 0):
                    quanta = _flipped(wide(rims[entry, 2 * lane + odd]), odd)
                    set_target(square, lane, spot_of(row, column), quanta << _FINE_BITS)
        solve(square)
        for row in range(height):
            for column in range(width):
                entry = rim_entry(rows, columns, across, tile.top + row, tile.left + column)
                cell = table[tile.top + row, tile.left + column]
                found = square.values[np.uint32(spot_of(row, column))]
                for lane in range(count // 2):
                    value = _flipped(min(quanta_of(found[lane]) >> _FINE_BITS, MOST_QUANTA), odd)
                    cell[2 * lane + odd] = value if entry < 0 else rims[entry, 2 * lane + odd]


@inline
def _flipped(value: int, odd: int) -> int:
    """A potential as quanta to or from its landmark, or the other way."""
    return MOST_QUANTA - value if odd else value
