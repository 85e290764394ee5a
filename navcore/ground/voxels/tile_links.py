"""Finds the links that start in some leaves. They are the same whichever others are found too."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from navcore.arrays import Floats
from navcore.ground.floors import BakedLink, Floor, Floorplan
from navcore.ground.voxels.faces import NO_COVER
from navcore.ground.voxels.lattice import OFFSET, TILE
from navcore.ground.voxels.leaves import Leaves
from navcore.ground.voxels.links import Candidates, LinkFinder, influence_of
from navcore.ground.voxels.shares import Share
from navcore.ground.voxels.solids import Solids
from navcore.ground.voxels.sources import Source, Sources
from navcore.ground.voxels.squares import Square, box_round, leaf_over, leaves_meeting
from navcore.ground.voxels.tiles import Voxeliser


def links_from(
    squares: Sequence[Square],
    voxeliser: Voxeliser,
    sources: Sources,
    leaves: Leaves,
    shares: Mapping[Square, Share],
    stored: Floorplan | None = None,
) -> dict[Square, list[BakedLink]]:
    """`stored` has the floors outside the leaves, on a level whose structures stand on those."""
    settings, cell = voxeliser.settings, voxeliser.sizes.cell
    found: dict[Square, list[BakedLink]] = {square: [] for square in squares}
    area = box_round(square.box for square in squares).widened(voxeliser.sizes.margin)
    wider = area.widened(influence_of(settings) / cell)
    near = [shares[square] for square in leaves_meeting(shares, wider)]
    floors = [floor for share in near for floor in share.floors] + list(
        stored.floors if stored else ()
    )
    if not floors:
        return found
    feet = tuple(foot for share in near for foot in share.feet)
    plan = Floorplan(settings.body, tuple(floors), feet, inset=stored.inset if stored else 0.0)
    solids = Solids(in_metres(sources.meeting(wider), cell), settings, wider.in_metres(cell))
    finder = LinkFinder(plan, solids, settings, voxeliser.surface, area.in_metres(cell))
    groups = [finder.drops(settings.agility.max_drop), finder.jumps()]
    if stored:
        groups = [_leaving_structures(group, floors, leaves, squares) for group in groups]
    groups = [
        group.only(np.array([one in found for one in _owners(group, leaves, cell)], np.bool_))
        for group in groups
    ]
    for group in finder.thinned(groups, tile=np.array([OFFSET, TILE]) * cell):
        for square, link in zip(_owners(group, leaves, cell), finder.links(group), strict=True):
            assert square is not None
            found[square].append(link)
    return found


def in_metres(sources: Iterable[Source], cell: float) -> Floats:
    triangles = np.concatenate([np.empty((0, 3, 3)), *(source.triangles for source in sources)])
    return np.asarray((triangles + (OFFSET, OFFSET, 0)) * (cell, cell, 1))


def _owners(group: Candidates, leaves: Leaves, cell: float) -> list[Square | None]:
    """The leaf in which each candidate starts."""
    tiles = np.floor((group.ways[:, 0, :2] - OFFSET * cell) / (TILE * cell)).astype(np.int64)
    return [leaf_over(leaves, Square(0, *tile)) for tile in tiles.tolist()]


def _leaving_structures(
    group: Candidates, floors: list[Floor], leaves: Leaves, squares: Sequence[Square]
) -> Candidates:
    """An edge of a stored floor may be a wall, so only the links from structures can be trusted."""
    built = {
        piece.ground.outline.wkb
        for square in squares
        for piece in leaves[square].content.pieces
        if piece.cover == NO_COVER
    }
    return group.only(np.array([floors[at].outline.wkb in built for at in group.starts], np.bool_))
