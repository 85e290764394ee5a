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
from navcore.ground.voxels.erosion import keep_off_structures
from navcore.ground.voxels.faces import faces_of
from navcore.ground.voxels.facets import find_facets
from navcore.ground.voxels.lattice import OFFSET, Grid, Sizes
from navcore.ground.voxels.linking import cut_off_dead
from navcore.ground.voxels.parts import Parts, Rules, find_parts, first_part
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

_EVIDENCE = 1.0  # m² of good floor that make a part sound


class Piece(NamedTuple):
    """A floor, or a stretch of terrain that is still ground for some profile."""

    ground: Floor | Overhang
    part: int = -1  # -1 if it is certainly not hidden
    cover: int = -1


class Content(NamedTuple):
    """All that a square holds, whether or not it turns out to be hidden."""

    pieces: Sequence[Piece] = ()
    parts: Parts = Parts({}, {})
    claims: tuple[Box, ...] = ()  # within which the terrain is ground only where a piece says so


def joined(contents: Sequence[Content]) -> Content:
    if len(contents) == 1:
        return contents[0]
    parts = Parts(
        {port: part for one in contents for port, part in one.parts.ports.items()},
        {part: tally for one in contents for part, tally in one.parts.doubtful.items()},
        frozenset[int]().union(*(one.parts.skipped for one in contents)),
        sum(one.parts.hidden_core for one in contents),
    )
    pieces = [piece for one in contents for piece in one.pieces]
    return Content(pieces, parts, tuple(claim for one in contents for claim in one.claims))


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

    @cached_property
    def rules(self) -> Rules:
        settings, area = self.settings, self.sizes.cell**2
        # A body that jumps may need a small island as a stepping stone.
        least = max(0.0 if settings.agility.max_jump else settings.least_island / area, 1.0)
        return Rules(least, max(least, _EVIDENCE / area), settings.keep_hidden or settings.is_hull)

    @cached_property
    def _plain(self) -> Cover:
        return Cover((1.0,) * len(self.settings.profiles))

    def window_round(self, selections: list[Selection]) -> Box:
        """The lattice points that some triangles bear on."""
        west, south, east, north = box_round(one.box for one in selections).widened(
            self.sizes.margin - 2
        )
        return Box(math.floor(west), math.floor(south), math.ceil(east), math.ceil(north))

    def content_of(self, tile: Square, selections: list[Selection], is_hasty: bool) -> Content:
        sizes = self.sizes
        box = self.window_round(selections).within(tile.box)
        if box.west >= box.east or box.south >= box.north:
            return Content()
        grid = Grid(int(box.west), int(box.east), int(box.south), int(box.north), sizes.margin)
        columns = build_columns(faces_of(*gathered(selections), sizes), grid, sizes, self.surface)
        nodes = find_nodes(columns)
        if sizes.inset:
            keep_off_structures(columns, nodes, np.full(len(nodes.rows), math.inf))
            cut_off_dead(nodes)
        if len(self.bodies.sizes):
            mark_misfits(columns, nodes, self.bodies.sizes)
        if self.classify and len(nodes.rows):
            self._classify(nodes, self.classify)
        has_terrain = self.surface is not None and not np.isnan(columns.ground).all()
        return self.outlined(columns, nodes, is_hasty)._replace(
            claims=(box,) if has_terrain else ()
        )

    def outlined(self, columns: Columns, nodes: Nodes, is_hasty: bool = False) -> Content:
        sizes, grid = self.sizes, columns.grid
        facets = find_facets(nodes, grid, sizes, len(self.bodies.sizes) > 0)
        if not len(facets.rows):
            return Content()
        parts = find_parts(nodes, facets, grid, sizes, self.rules._replace(is_hasty=is_hasty))
        regions = find_regions(nodes, facets, sizes)
        outlines = trace_outlines(columns, nodes, facets)
        simplify(outlines, len(regions), sizes, grid)
        return Content(
            list(
                self._pieces(*polygons_of(outlines, sizes.cell), regions.tolist(), first_part(grid))
            ),
            parts,
        )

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
        slowing, weight = self.covers[cover] if cover >= 0 else self._plain
        if barred:
            fits = self.bodies.fit(barred)
            slowing = tuple(
                one if fit else math.nan for one, fit in zip(slowing, fits, strict=True)
            )
        return Floor(outline, height, gradient / self.sizes.cell, slowing, weight)

    def _pieces(
        self,
        outlines: list[shapely.Polygon],
        owners: list[int],
        regions: list[tuple[complex, float, complex, int, int, int, bool]],
        first: int,
    ) -> Iterator[Piece]:
        for outline, owner in zip(outlines, owners, strict=True):
            origin, z, gradient, barred, cover, part, is_terrain = regions[owner]
            if is_terrain:
                yield Piece(Overhang(outline, self.bodies.fit(barred)), first + part)
            else:
                floor = self.floor(outline, (origin, z, gradient), barred, cover)
                yield Piece(floor, first + part, cover)

    def _classify(self, nodes: Nodes, classify: Callable[[Floats], Ints]) -> None:
        rows, cell = nodes.rows, self.sizes.cell
        points = np.column_stack(
            [(rows["x"] + OFFSET) * cell, (rows["y"] + OFFSET) * cell, rows["z"]]
        )
        rows["cover"] = classify(points)
        rows["is_dead"] |= rows["cover"] < 0
        cut_off_dead(nodes)
