"""The fields of landmarks on a grid that is all in memory, in batches."""

import math
from collections.abc import Callable

import numpy as np

from navcore.arrays import Floats32, Ints
from navcore.pathfinding.fields.inflows import Sources
from navcore.pathfinding.fields.residence import FieldGrid
from navcore.pathfinding.fields.spreading import LEAST_BATCH, Spread, spread_in_parts
from navcore.pathfinding.inference.device import Device
from navcore.terrain.grid import Costs, grid_of
from navcore.threads import available


def are_batched(landmarks: int) -> bool:
    return landmarks >= 2 * LEAST_BATCH


def batch_fields(
    costs: Costs,
    landmarks: list[Ints],
    cells: Ints,
    dearest: float,
    device: Device,
    use: Callable[[int, Floats32], None],
) -> None:
    """Give `use` each landmark's number and its costs at `cells`: to it if even, else from it.

    The arcs are first rounded down so far that sums up to `dearest` are exact in single precision.
    A sum that was rounded up would be no lower bound.
    """
    grain = np.float32(2.0 ** (math.ceil(math.log2(dearest)) - 24))
    with np.errstate(over="ignore"):  # A cliff is as far beyond `dearest` as infinity is.
        grid = grid_of(np.floor(costs / grain) * grain)

    def spread_way(odd: int) -> None:
        def hand_over(part: Spread, rows: Ints) -> None:
            for row, field in zip(rows.tolist(), part.pick(cells), strict=True):
                use(2 * row + odd, field)

        own = landmarks[odd::2]
        fields = np.arange(len(own)).repeat([len(one) for one in own])
        sources, way = (
            Sources(len(own), fields, np.concatenate(own)),
            grid._replace(backwards=not odd),
        )
        spread_in_parts(FieldGrid(way), sources, device, available(), hand_over)

    spread_way(0)
    spread_way(1)
