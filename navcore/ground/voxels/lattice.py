"""The lattice at whose points the world is sampled, and the body's sizes in its units.

In this package's kernels x and y count cells of the lattice, and z is in metres. Every tile does
the same arithmetic on the same numbers, so neighbours agree about their border to the last bit.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Points
from navcore.ground.floors import SET_BACK
from navcore.ground.voxels.settings import VoxelSettings
from navcore.jit import inline

TILE = 128  # cells along a side
OFFSET = 0.382  # of a cell from the origin to a lattice point, so that round numbers miss those
SLACK = 0.003  # m by which heights may be out through rounding
_LEAST_STEP = 0.02  # m


class Sizes(NamedTuple):
    cell: float  # m
    step: float  # m; never less than a slope rises in one cell
    height: float  # m
    steepest: float  # m of rise in a cell
    skin: float  # cells by which obstacles are grown, so that floors on two sides lie apart
    gap: int  # cells of missing floor that a body steps over
    core: int  # cells from a wall at which the body's centre can be
    inset: float  # cells by which outlines must keep off structures
    is_hull: bool
    terrain_cell: float  # cells along one of the terrain's

    @property
    def margin(self) -> int:
        """How many cells beyond a tile bear on what it holds."""
        return self.gap + math.ceil(self.inset) + 4


def sizes_of(settings: VoxelSettings, terrain_cell: float = 1.0, inset: float = 0.0) -> Sizes:
    body, cell = settings.body, float(settings.cell_size)
    radius = 0.0 if settings.is_hull else min(body.radius / cell, TILE / 4)
    rise = min(cell * min(body.steepest_floor, 1.2), body.height / 2)
    return Sizes(
        cell=cell,
        step=float(max(body.step, rise, _LEAST_STEP)),
        height=float(body.height),
        steepest=(body.steepest_floor + 1e-4) * cell,
        skin=min(SET_BACK / cell, 0.2),
        gap=round(radius),
        core=max(math.ceil(radius - inset / cell - 0.5), 0),
        inset=inset / cell,
        is_hull=settings.is_hull,
        terrain_cell=terrain_cell / cell,
    )


class Grid(NamedTuple):
    """The lattice points of one tile, or of a part of it, and a margin round them."""

    west: int  # the first and last points, without the margin
    east: int
    south: int
    north: int
    margin: int

    @property
    def size(self) -> int:
        return width_of(self) * (self.north - self.south + 1 + 2 * self.margin)


@inline
def width_of(grid: Grid) -> int:
    return grid.east - grid.west + 1 + 2 * grid.margin


@inline
def column_at(grid: Grid, x: int, y: int) -> int:
    """The number of the column at a lattice point, or -1 beyond the margin."""
    across, up = x - grid.west + grid.margin, y - grid.south + grid.margin
    if across < 0 or across >= width_of(grid) or up < 0 or y > grid.north + grid.margin:
        return -1
    return up * width_of(grid) + across


@inline
def is_within(grid: Grid, x: int, y: int) -> bool:
    return grid.west <= x <= grid.east and grid.south <= y <= grid.north


@inline
def offset_of(side: int) -> tuple[int, int]:
    """Sides 0 to 3 are east, north, west and south."""
    return (1 - side) * (1 - side % 2), (2 - side) * (side % 2)


@inline
def heading_of(side: int) -> complex:
    east, north = offset_of(side)
    return complex(east, north)


def on_lattice(points: Floats, cell: float) -> Floats:
    """Points in metres, with x and y turned into cells."""
    return np.asarray(points / (cell, cell, 1) - (OFFSET, OFFSET, 0))


def in_metres(points: Points, cell: float) -> Floats:
    """The (N, 2) metres of points on the lattice."""
    return (points.view(np.float64).reshape(-1, 2) + OFFSET) * cell
