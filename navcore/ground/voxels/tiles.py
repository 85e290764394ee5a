"""Takes one tile from triangles to outlines."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Floats, Ints
from navcore.ground.floors import Floor, Overhang
from navcore.ground.voxels.columns import Columns, Nodes, build_columns
from navcore.ground.voxels.faces import faces_of
from navcore.ground.voxels.facets import find_facets
from navcore.ground.voxels.lattice import OFFSET, Grid, Sizes
from navcore.ground.voxels.linking import cut_off_dead, keep_off_structures, link_nodes
from navcore.ground.voxels.parts import Parts, find_parts
from navcore.ground.voxels.polygons import polygons_of
from navcore.ground.voxels.profiles import Bodies, bodies_of, mark_misfits
from navcore.ground.voxels.regions import find_regions
from navcore.ground.voxels.sampling import find_nodes
from navcore.ground.voxels.settings import Cover, VoxelSettings
from navcore.ground.voxels.simplifying import simplify
from navcore.ground.voxels.sources import Selection, gathered
from navcore.ground.voxels.squares import Box, Square, box_round
from navcore.ground.voxels.tracing import trace_outlines
from navcore.terrain.surface import Surface


class Piece(NamedTuple):
    """A floor, or a stretch of terrain that is still ground for some profile."""

    ground: Floor | Overhang
    part: int = -1  # -1 if it is certainly not hidden
    cover: int = -1


class Content(NamedTuple):
    """All that a square holds, whether or not it turns out to be hidden."""

    pieces: Sequence[Piece] = ()
    parts: Parts = Parts([], np.empty((0, 8), np.int64), {})
    claim: Box | None = None  # within which the terrain is ground only where a piece says so


@dataclass(frozen=True)
class Voxeliser:
    settings: VoxelSettings
    sizes: Sizes
    surface: Surface | None = None
    covers: Sequence[Cover] = ()
    classify: Callable[[Floats], Ints] | None = None

    @cached_property
    def bodies(self) -> Bodies:
        return bodies_of(self.settings, self.sizes)

    def content_of(self, tile: Square, selections: list[Selection]) -> Content:
        sizes = self.sizes
        box = box_round(one.box for one in selections).widened(sizes.margin - 2)
        box = Box(*map(math.floor, box[:2]), *map(math.ceil, box[2:])).within(tile.box)
        if box.west >= box.east or box.south >= box.north:
            return Content()
        grid = Grid(int(box.west), int(box.east), int(box.south), int(box.north), sizes.margin)
        columns = build_columns(faces_of(*gathered(selections), sizes), grid, sizes, self.surface)
        nodes = find_nodes(columns)
        link_nodes(columns, nodes)
        if sizes.inset:
            keep_off_structures(columns, nodes, np.full(len(nodes.rows), math.inf))
            cut_off_dead(nodes)
        if len(self.bodies.sizes):
            mark_misfits(columns, nodes, self.bodies.sizes)
        if self.classify and len(nodes.rows):
            self._classify(nodes, self.classify)
        has_terrain = self.surface is not None and not np.isnan(columns.ground).all()
        return self.outlined(columns, nodes)._replace(claim=box if has_terrain else None)

    def outlined(self, columns: Columns, nodes: Nodes) -> Content:
        sizes, grid = self.sizes, columns.grid
        regions = find_regions(nodes, find_facets(nodes, grid, sizes), sizes)
        if not len(regions):
            return Content()
        outlines = trace_outlines(columns, nodes)
        simplify(outlines, len(regions), sizes, grid)
        parts = find_parts(nodes, grid, sizes, len(regions))
        pieces = self._pieces(*polygons_of(outlines, sizes.cell), regions.tolist(), parts)
        return Content(list(pieces), parts)

    def floor(
        self,
        outline: shapely.Polygon,
        plane: tuple[complex, float, complex],
        barred: int,
        cover: int,
    ) -> Floor:
        """`plane` is a point on the lattice, the height there, and the rise in a cell."""
        origin, z, gradient = plane
        height = z - (gradient.conjugate() * (origin + complex(OFFSET, OFFSET))).real
        fits = self.bodies.fit(barred)
        slowing, weight = self.covers[cover] if cover >= 0 else Cover((1.0,) * len(fits))
        if barred:
            slowing = tuple(
                one if fit else math.nan for one, fit in zip(slowing, fits, strict=True)
            )
        return Floor(outline, height, gradient / self.sizes.cell, slowing, weight)

    def _pieces(
        self,
        outlines: list[shapely.Polygon],
        owners: list[int],
        regions: list[tuple[complex, float, complex, int, int, bool]],
        parts: Parts,
    ) -> Iterator[Piece]:
        for outline, owner in zip(outlines, owners, strict=True):
            origin, z, gradient, barred, cover, is_terrain = regions[owner]
            if is_terrain:
                yield Piece(Overhang(outline, self.bodies.fit(barred)), parts.of_regions[owner])
            else:
                floor = self.floor(outline, (origin, z, gradient), barred, cover)
                yield Piece(floor, parts.of_regions[owner], cover)

    def _classify(self, nodes: Nodes, classify: Callable[[Floats], Ints]) -> None:
        rows, cell = nodes.rows, self.sizes.cell
        points = np.column_stack(
            [(rows["x"] + OFFSET) * cell, (rows["y"] + OFFSET) * cell, rows["z"]]
        )
        rows["cover"] = classify(points)
        rows["is_dead"] |= rows["cover"] < 0
        cut_off_dead(nodes)
