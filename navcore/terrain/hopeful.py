"""Arc costs for finding what leads where, on a map that may be damaged."""

import contextlib
import math

import numpy as np

from navcore.arrays import Bools, Floats32
from navcore.errors import MapError
from navcore.terrain.grid import COLUMN_STEPS, ROW_STEPS
from navcore.terrain.paging import Paged
from navcore.terrain.surface import Surface, open_cells
from navcore.terrain.tiling import tile_counts, tile_window
from navcore.terrain.window import whole


def hopeful_costs(costs: Paged[np.float32], surface: Surface) -> tuple[Floats32, Bools]:
    """All the costs and the open cells, as if nothing barred the way through a damaged tile.

    So no goal is called unreachable for the damage. The search for it names the tile instead.
    """
    shape = rows, columns = surface.heights.shape
    are_open, are_lost = open_cells(surface, whole(shape)), np.zeros(shape, np.bool_)
    with contextlib.suppress(MapError):
        costs.load_all()
        return costs.array, are_open
    for tile in costs.load_sound(range(math.prod(tile_counts(shape)))):
        are_lost[tile_window(tile, shape).slices] = True
    hopeful, are_open = np.array(costs.array), are_open | are_lost
    padded = np.pad([are_open, are_lost], ((0, 0), (2, 2), (2, 2)))
    for arc in range(hopeful.shape[2]):
        top, left = 2 + ROW_STEPS[arc], 2 + COLUMN_STEPS[arc]
        to_open, to_lost = padded[:, top : top + rows, left : left + columns]
        np.copyto(
            hopeful[..., arc], np.where(are_open & to_open, 1, np.inf), where=are_lost | to_lost
        )
    return hopeful, are_open
