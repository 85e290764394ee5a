"""The floors of a whole level at once, for a bake that adds links of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Floats, Ints
from navcore.ground.floors import Floor, Floorplan
from navcore.ground.voxels.columns import BRIDGED, NODE, Nodes, build_columns
from navcore.ground.voxels.faces import FACE
from navcore.ground.voxels.hidden import Judge
from navcore.ground.voxels.lattice import OFFSET, TILE, Grid, sizes_of
from navcore.ground.voxels.leaves import Division
from navcore.ground.voxels.settings import Cover, VoxelSettings
from navcore.ground.voxels.sources import Placement, Sources, source_of
from navcore.ground.voxels.tiles import Piece, Voxeliser
from navcore.mesh import Mesh
from navcore.records import Records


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
    voxeliser = Voxeliser(settings, sizes_of(settings), None, covers, classify)
    leaves = Division(voxeliser, Sources((source_of(Placement(mesh), voxeliser.sizes),))).whole()
    judge = Judge(voxeliser, leaves)
    pieces = list[Piece]()
    for square in sorted(leaves):
        hidden = judge.hidden_in(square)
        content = leaves[square].content_but(hidden, voxeliser)
        pieces += [piece for piece in content.pieces if piece.part not in hidden]
    inset = settings.body.radius if settings.is_hull else 0.0
    return _found(pieces, settings, inset, judge.hidden_area())


def _found(pieces: list[Piece], settings: VoxelSettings, inset: float, hidden_area: float) -> Found:
    floors = tuple(piece.ground for piece in pieces if isinstance(piece.ground, Floor))
    covers = np.array([max(piece.cover, 0) for piece in pieces], np.int64)
    return Found(Floorplan(settings.body, floors, inset=inset), covers, hidden_area)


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
    settings = replace(settings, least_island=0.0)
    sizes = sizes_of(settings)._replace(gap=0, core=0)
    voxeliser, pieces = Voxeliser(settings, sizes, None, covers), list[Piece]()
    cells = cells + 2  # or the first row and column would reach into tiles of their own
    rows = _squares_as_nodes(cells, heights, sides, classes, sizes.steepest)
    numbers = np.full(len(cells) + 1, -1, np.int32)
    for grid, members in _tiles_of(cells):
        numbers[members] = np.arange(len(members))
        links = numbers[sides[members]]
        numbers[members] = -1
        nodes = Nodes(
            np.full(grid.size, -1, np.int32), rows[members], links, np.full(links.shape, np.inf)
        )
        pieces += voxeliser.outlined(
            build_columns(np.empty(0, FACE), grid, sizes, None), nodes
        ).pieces
    shift = np.subtract(origin, (OFFSET + 2) * sizes.cell)
    pieces = [piece._replace(ground=_moved(piece, shift)) for piece in pieces]
    return _found(pieces, settings, settings.body.radius, 0.0)


def _squares_as_nodes(
    cells: Ints, heights: Floats, sides: Ints, classes: Ints, steepest: float
) -> Records:
    rows = np.zeros(len(cells), NODE)
    rows["x"], rows["y"], rows["z"], rows["cover"] = *cells.T, heights, classes
    rows["face"], rows["facet"] = BRIDGED, -1
    # Of the rises before and after a square, the lesser is the slope and the other may be a step.
    rises = np.where(sides >= 0, heights[sides] - heights[:, None], np.inf) * (1, 1, -1, -1)
    slopes = np.where(np.abs(rises[:, :2]) < np.abs(rises[:, 2:]), rises[:, :2], rises[:, 2:])
    rows["gradient"] = np.where(np.abs(slopes) <= steepest, slopes, 0) @ np.array([1, 1j])
    return rows


def _tiles_of(cells: Ints) -> Iterator[tuple[Grid, Ints]]:
    """Each tile, with the squares that are in it or next to it."""
    reaches = [(east, north) for east in (-2, 1) for north in (-2, 1)]
    keys = np.concatenate([((cells + reach) // TILE + 1) @ (1 << 32, 1) for reach in reaches])
    order = np.argsort(keys, kind="stable")
    tiles, starts = np.unique(keys[order], return_index=True)
    for key, members in zip(tiles.tolist(), np.split(order % len(cells), starts[1:]), strict=False):
        west, south = (TILE * (number - 1) for number in divmod(key, 1 << 32))
        yield Grid(west, west + TILE, south, south + TILE, 2), np.unique(members)


def _moved(piece: Piece, shift: Floats) -> Floor:
    floor = piece.ground
    assert isinstance(floor, Floor)
    height = floor.height - floor.gradient.real * shift[0] - floor.gradient.imag * shift[1]
    outline = shapely.transform(floor.outline, lambda points: points + shift)
    return replace(floor, outline=outline, height=float(height))
