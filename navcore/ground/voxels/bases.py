"""Stored floors as the ground for structures, on a level whose own triangles cannot serve.

They are voxelised again, as faces, in the tiles that a structure touches. The level's walls are
not known, so a structure's own floors are not cut by them.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import shapely

from navcore.arrays import Floats
from navcore.ground.floors import BakedLink, Floor, Floorplan
from navcore.ground.voxels.lattice import Sizes, on_lattice
from navcore.ground.voxels.polygons import LEAST_AREA
from navcore.ground.voxels.settings import Cover
from navcore.ground.voxels.solids import Solids
from navcore.ground.voxels.sources import Source
from navcore.ground.voxels.squares import Square


class Base:
    def __init__(self, plan: Floorplan, sizes: Sizes) -> None:
        self.plan, self._cell = plan, sizes.cell
        self.covers = [Cover(floor.slowing, floor.weight) for floor in plan.floors]
        self._outlines = shapely.STRtree([floor.outline for floor in plan.floors])
        triangles, owners = self._triangles()
        self.source = Source(on_lattice(triangles, sizes.cell), sizes, (), owners)
        self._remains: dict[int, tuple[list[Square], list[Floor]]] = {}  # as last asked for

    def _triangles(self) -> tuple[Floats, np.ndarray]:
        fans = shapely.constrained_delaunay_triangles(self._outlines.geometries)
        parts, owners = shapely.get_parts(fans, return_index=True)
        corners = shapely.get_coordinates(shapely.orient_polygons(parts)).reshape(-1, 4, 2)[:, :3]
        planes = [(one.gradient.real, one.gradient.imag, one.height) for one in self.plan.floors]
        own = np.array(planes)[owners, None]
        return np.dstack([corners, np.vecdot(corners, own[..., :2]) + own[..., 2]]), owners

    def floors_outside(self, tiles: Collection[Square]) -> tuple[Floor, ...]:
        order = sorted(tiles)
        boxes = np.array([shapely.box(*tile.box.in_metres(self._cell)) for tile in order], object)
        covering: dict[int, list[int]] = {}
        for tile, floor in self._outlines.query(boxes).T.tolist():
            covering.setdefault(floor, []).append(tile)
        floors: list[Floor] = []
        for number, floor in enumerate(self.plan.floors):
            if number not in covering:
                floors.append(floor)
                continue
            key, known = [order[tile] for tile in covering[number]], self._remains.get(number)
            if known is None or known[0] != key:
                known = self._remains[number] = key, list(_cut(floor, boxes[covering[number]]))
            floors += known[1]
        return tuple(floors)

    def blocked_by(self, source: Source, solids: Solids) -> frozenset[BakedLink]:
        """The stored links that a structure stands in the way of."""
        west, south, east, north = source.box.widened(self.plan.body.radius / self._cell).in_metres(
            self._cell
        )
        blocked = []
        for link in self.plan.links:
            xs, ys, _ = link.way.T.tolist()
            if min(xs) <= east and max(xs) >= west and min(ys) <= north and max(ys) >= south:
                ways = link.way[[[0, 0], [-1, -1]]] if link.kind == "teleporter" else link.way[None]
                blocked += [link] * (not solids.are_clear(ways).all())
        return frozenset(blocked)


def _cut(floor: Floor, boxes: np.ndarray) -> Iterator[Floor]:
    rest = floor.outline.difference(shapely.union_all(boxes))
    if abs(rest.area - floor.outline.area) < LEAST_AREA:
        yield floor
    else:
        yield from (
            replace(floor, outline=one) for one in shapely.get_parts(rest) if one.area > LEAST_AREA
        )
