"""The floors of a whole level at once, for a bake that adds links of its own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from navcore.arrays import Floats, Ints
from navcore.ground.floors import Floorplan
from navcore.ground.voxels.settings import Cover, VoxelSettings
from navcore.mesh import Mesh


class Found(NamedTuple):
    floorplan: Floorplan  # without links; a hull's `inset` is the body's radius
    covers: Ints  # by floor: its index into the covers
    hidden_area: float  # m² left out inside solids and on the backs of ceilings


def find_floors(
    mesh: Mesh,
    settings: VoxelSettings,
    covers: Sequence[Cover] = (),
    classify: Callable[[Floats], Ints] | None = None,
) -> Found:
    """`classify` takes (N, 3) points of floor, a tile at a time, and gives each one's index into
    `covers`, or -1 to leave it out. A mesh level with neither is better built as a `Site`.
    """
    raise NotImplementedError


def floors_of_squares(
    settings: VoxelSettings,
    origin: tuple[float, float],
    cells: Ints,
    heights: Floats,
    sides: Ints,
    classes: Ints,
    covers: Sequence[Cover],
) -> Found:
    """Outline a layered grid of squares that already keep the body's radius from walls.

    `cells` is the (N, 2) column and row of each square, northwards from that centred on `origin`.
    `sides` is the (N, 4) square that it joins to the east, north, west and south, or -1.
    `classes` is its index into `covers`, whose slowing is NaN for a profile that does not fit.
    """
    raise NotImplementedError
