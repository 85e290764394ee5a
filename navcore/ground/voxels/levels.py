"""The floors of a whole level at once, for a bake that adds links of its own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.ground.floors import Floor, Floorplan
from navcore.ground.voxels.hidden import Judge
from navcore.ground.voxels.lattice import sizes_of
from navcore.ground.voxels.leaves import Division
from navcore.ground.voxels.settings import Cover, VoxelSettings
from navcore.ground.voxels.sources import Placement, Sources, source_of
from navcore.ground.voxels.tiles import Piece, Voxeliser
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
