"""Finds the links that start in a box. They are the same whichever others are found with them."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from navcore.arrays import Floats
from navcore.ground.floors import BakedLink, Floor, Floorplan
from navcore.ground.voxels.faces import NO_COVER
from navcore.ground.voxels.lattice import OFFSET, TILE
from navcore.ground.voxels.leaves import Leaf, Leaves
from navcore.ground.voxels.links import Candidates, LinkFinder, influence_of
from navcore.ground.voxels.shares import Share, reusing
from navcore.ground.voxels.solids import Solids
from navcore.ground.voxels.squares import Box, Square, leaf_over, leaves_meeting, tile_at
from navcore.ground.voxels.tiles import Voxeliser

_BLOCK = TILE // 2  # cells along the squares within which links are thinned


def relinked(
    changed: Box,
    voxeliser: Voxeliser,
    leaves: Leaves,
    shares: Mapping[Square, Share],
    stored: Floorplan | None,
) -> dict[Square, Share]:
    """The shares near a change, with their new links.

    `stored` has the floors outside the leaves, on a level whose structures stand on those.
    """
    cell = voxeliser.sizes.cell
    west, south, east, north = changed.widened(influence_of(voxeliser.settings) / cell)
    box = Box(
        *(
            math.floor(edge / _BLOCK) * _BLOCK
            for edge in (west, south, east + _BLOCK, north + _BLOCK)
        )
    )
    found: dict[Square, list[BakedLink]] = {}
    for square in leaves_meeting(leaves, box.widened(-0.5)):
        found[square] = [one for one in shares[square].links if not _holds(box, _start(one, cell))]
    for link in _links_in(box, voxeliser, leaves, shares, stored) if found else ():
        if owner := leaf_over(leaves, tile_at(*_start(link, cell))):
            found[owner].append(link)
    return {
        square: shares[square]._replace(
            links=reusing(sorted(links, key=_ends), shares[square].links)
        )
        for square, links in found.items()
    }


def _start(link: BakedLink, cell: float) -> tuple[float, float]:
    return link.way.item(0) / cell - OFFSET, link.way.item(1) / cell - OFFSET


def _ends(link: BakedLink) -> tuple[list[float], list[float]]:
    return link.way[0].tolist(), link.way[-1].tolist()


def _holds(box: Box, point: tuple[float, float]) -> bool:
    return box.west <= point[0] < box.east and box.south <= point[1] < box.north


def _links_in(
    box: Box,
    voxeliser: Voxeliser,
    leaves: Leaves,
    shares: Mapping[Square, Share],
    stored: Floorplan | None,
) -> list[BakedLink]:
    settings, cell = voxeliser.settings, voxeliser.sizes.cell
    wider = box.widened(influence_of(settings) / cell)
    near = [shares[square] for square in sorted(leaves_meeting(shares, wider))]
    floors = (
        *(floor for share in near for floor in share.floors),
        *(stored.floors if stored else ()),
    )
    if not floors:
        return []
    feet = tuple(foot for share in near for foot in share.feet)
    plan = Floorplan(settings.body, floors, feet, inset=stored.inset if stored else 0.0)
    close = [leaves[square] for square in leaves_meeting(leaves, wider)]
    solids = Solids(in_metres(_triangles(close, wider), cell), settings, wider.in_metres(cell))
    area = box.widened(voxeliser.sizes.margin).in_metres(cell)
    finder, groups = LinkFinder(plan, solids, settings, voxeliser.surface, area), []
    for group in finder.drops(settings.agility.max_drop), finder.jumps():
        starts = group.ways[:, 0, :2] / cell - OFFSET
        group = group.only(np.flatnonzero(((box[:2] <= starts) & (starts < box[2:])).all(axis=1)))
        groups.append(_from_structures(group, floors, close) if stored else group)
    groups = finder.thinned(groups, block=(OFFSET * cell, _BLOCK * cell))
    return [link for group in groups for link in finder.links(group)]


def _triangles(leaves: list[Leaf], box: Box) -> Iterable[Floats]:
    """Those of structures near a box. Some may come twice."""
    near = [one for leaf in leaves for one in leaf.selections if one.box.meets(box)]
    for source, indices, *_ in near:
        if source.is_large and source.covers[0] == NO_COVER:
            yield source.triangles.take(indices, axis=0)
    for source in dict.fromkeys(one.source for one in near):
        if not source.is_large and source.covers[0] == NO_COVER:
            yield source.triangles


def in_metres(parts: Iterable[Floats], cell: float) -> Floats:
    triangles = np.concatenate([np.empty((0, 3, 3)), *parts])
    for axis in range(2):
        triangles[..., axis] += OFFSET
        triangles[..., axis] *= cell
    return triangles


def _from_structures(
    group: Candidates, floors: tuple[Floor, ...], leaves: list[Leaf]
) -> Candidates:
    """An edge of a stored floor may be a wall, so only the links from structures can be trusted."""
    pieces = (piece for leaf in leaves for piece in leaf.content.pieces)
    built = {piece.ground.outline for piece in pieces if piece.cover == NO_COVER}
    return group.only(np.array([floors[at].outline in built for at in group.starts], np.bool_))
