"""Blocks, shut doors and standing obstacles as exact outlines, and areas of floor with a cost."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Floats, Ints
from navcore.shapes import Outline
from navcore.terrain.areas import Patch
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window

_ROUNDING = 0.01  # m, by which a circle's polygon may reach past it
_MOST_SIDES = 2048
_LEAST_AREA = 1e-9  # m²


class Storeys(NamedTuple):
    """Where a shape is in a body's way: on ground whose z is between two bounds."""

    low: float = -math.inf
    high: float = math.inf
    has_terrain: bool = True  # It is in the way on terrain, whatever the z there.


@dataclass(frozen=True, eq=False)
class Barrier:
    """An area that is closed. Of two, the one of lower `rank` was closed first."""

    area: shapely.Geometry
    storeys: Storeys
    rank: int
    door: str | None = None  # A door also stops the links that pass through it.
    margin: float = 0.0  # by which the floors already keep off walls, and so must keep off this
    # If it is made of squares this wide, each opens whole once an opening comes within `spread`.
    grain: float = 0.0
    spread: float = 0.0

    @cached_property
    def footprint(self) -> shapely.Geometry:
        return self.area.buffer(self.margin, quad_segs=3) if self.margin else self.area

    @property
    def key(self) -> Hashable:
        """The same for all barriers that are alike."""
        return (
            self.area.wkb,
            self.storeys,
            self.rank,
            self.door,
            self.margin,
            self.grain,
            self.spread,
        )


@dataclass(frozen=True, eq=False)
class CostArea:
    """An area in which floors cost a multiple of their own. Of two, the later holds."""

    area: shapely.Geometry
    storeys: Storeys
    factor: float

    @property
    def key(self) -> Hashable:
        return self.area.wkb, self.storeys, self.factor


def area_of(outline: Outline) -> shapely.Geometry:
    """The ground that an outline encloses. A circle becomes a polygon that just holds it."""
    if outline.reach:
        angle = math.acos(outline.reach / (outline.reach + _ROUNDING))
        sides = min(max(4 * math.ceil(math.pi / angle / 4), 8), _MOST_SIDES)
        turns = np.exp(2j * math.pi * (np.arange(sides) + 0.5) / sides)
        ring = outline.origin + turns * outline.reach / math.cos(math.pi / sides)
        return shapely.polygons(ring.view(float).reshape(-1, 2))
    edges = np.ascontiguousarray(outline.placed).view(float).reshape(-1, 2, 2)
    is_one_ring = np.array_equal(edges[:, 1], np.roll(edges[:, 0], -1, axis=0))
    if is_one_ring and shapely.is_valid(simple := shapely.polygons(edges[:, 0])):
        return simple
    faces = shapely.get_parts(shapely.polygonize([shapely.node(shapely.multilinestrings(edges))]))
    points = shapely.get_coordinates(shapely.point_on_surface(faces))
    are_inside = [_crossings(edges, point) % 2 == 1 for point in points]
    return shapely.union_all(faces[np.array(are_inside, np.bool_)])


def _crossings(edges: Floats, point: Floats) -> int:
    """How many edges cross the line that runs east from a point."""
    (x0, y0), (x1, y1) = (edges - point).transpose(1, 2, 0)
    return int((((y0 > 0) != (y1 > 0)) & ((y1 > 0) == (x0 * y1 > x1 * y0))).sum())


def squares_of(surface: Surface, patch: Patch) -> shapely.Geometry:
    """The ground that a patch's cells cover."""
    rows, columns = np.nonzero(np.diff(patch.cells, axis=1, prepend=False, append=False))
    norths = len(surface.heights) - 0.5 - patch.window.top - rows[::2]
    wests, easts = (patch.window.left - 0.5 + columns).reshape(-1, 2).T
    runs = shapely.union_all(shapely.box(wests, norths - 1, easts, norths))
    return shapely.transform(runs.simplify(0), lambda corners: corners * surface.cell_size)


def closed_cells(surface: Surface, window: Window) -> list[Barrier]:
    """A window's closed cells, as a barrier for each rank."""
    ranks = surface.closed[window.slices]
    return [
        Barrier(squares_of(surface, Patch(window, ranks == rank)), Storeys(), rank)
        for rank in np.unique(ranks[ranks > 0]).tolist()
    ]


def without(
    barriers: Iterable[Barrier], area: shapely.Geometry, storeys: Storeys
) -> tuple[Barrier, ...]:
    """What is left of barriers once an area is opened. Those it misses stay the same objects."""
    barriers = tuple(barriers)
    areas, spreads = [one.area for one in barriers], [one.spread for one in barriers]
    are_near = shapely.dwithin(area, areas, spreads).tolist()
    return tuple(
        part
        for barrier, is_near in zip(barriers, are_near, strict=True)
        for part in (_remains(barrier, area, storeys) if is_near else [barrier])
    )


def _remains(barrier: Barrier, area: shapely.Geometry, opened: Storeys) -> Iterator[Barrier]:
    area = _whole_squares(barrier, area) if barrier.grain else area
    own, inside = barrier.storeys, solid_part(shapely.intersection(barrier.area, area))
    meets = opened.low < own.high and own.low < opened.high
    if inside.is_empty or not (meets or (own.has_terrain and opened.has_terrain)):
        yield barrier
        return
    if not (outside := solid_part(shapely.difference(barrier.area, area))).is_empty:
        yield replace(barrier, area=outside)
    below = Storeys(own.low, min(own.high, opened.low), False)
    above = Storeys(max(own.low, opened.high), own.high, False)
    for rest in below, above:
        if rest.low < rest.high:
            yield replace(barrier, area=inside, storeys=rest)


def _whole_squares(barrier: Barrier, opened: shapely.Geometry) -> shapely.Geometry:
    """The squares of a barrier's grid that an opening reaches."""
    size, (origin, far_corner) = barrier.grain, np.reshape(barrier.area.bounds, (2, 2))
    bounds = np.reshape(opened.bounds, (2, 2)) + np.array([[-1], [1]]) * barrier.spread
    low, high = (bounds.clip(origin, far_corner) - origin) / size
    cells = np.mgrid[tuple(map(slice, low.astype(int), np.ceil(high).astype(int)))].reshape(2, -1).T
    inner = shapely.box(
        *(origin + (cells + 1e-6) * size).T, *(origin + (cells + 1 - 1e-6) * size).T
    )
    cells = cells[shapely.dwithin(opened, inner, barrier.spread)]
    return shapely.transform(union_of_cells(cells), lambda corners: origin + corners * size)


def union_of_cells(cells: Ints) -> shapely.Geometry:
    """The unit squares that have these (N, 2) south-west corners. The result is exact."""
    cells = cells[np.lexsort(cells.T)]
    firsts = np.flatnonzero((np.diff(cells, axis=0, prepend=cells[:1]) != (1, 0)).any(axis=1))
    lasts = np.append(firsts, len(cells))[1:] - 1
    return shapely.union_all(shapely.box(*cells[firsts].T, *cells[lasts].T + 1)).simplify(0)


def solid_part(area: shapely.Geometry) -> shapely.Geometry:
    """An overlay's result, less its points, its lines and the slivers that rounding leaves."""
    parts = shapely.get_parts(area)
    return shapely.multipolygons(
        parts[shapely.area(parts) > _LEAST_AREA + 1e-7 * shapely.length(parts)]
    )
