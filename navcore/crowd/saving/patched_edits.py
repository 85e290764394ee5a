"""Carries saved edits over to a later bake of their map. Each keeps its place on the ground."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import ON_TERRAIN
from navcore.crowd.footings import floor_zs
from navcore.crowd.saving.bakes import Relocation
from navcore.crowd.saving.header import SavedMap
from navcore.crowd.saving.outlines import Outline, mended
from navcore.ground.barriers import Barrier, Storeys, union_of_cells
from navcore.ground.structures import Placement
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.editing import door_barriers
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.saved_edits import ALL, NO_EDITS, Edits, by_value, in_parts
from navcore.plane import as_points


def carried_over(edits: Edits, old: SavedMap, moves: Relocation, graphs: GraphCache) -> Edits:
    edits, grids = _for_profiles(edits, old.profiles, graphs.profiles), _Grids(old, moves, graphs)
    barriers = {name: [*own] for name, own in edits.barriers.items()}
    blocked = dict(NO_EDITS.blocked)
    for name, cells in edits.blocked.items():
        if grids.are_aligned:
            blocked[name] = np.column_stack(grids.resampled(*cells.T))
            continue
        outlined = barriers_of_cells(cells, old)  # On larger cells a thin wall would vanish.
        for profile in graphs.profiles if name == ALL else (name,):
            barriers[profile] = sorted([*barriers[profile], *outlined], key=lambda one: one.rank)
    cells, heights = grids.resampled(edits.heights[0], edits.heights[1].astype(float), True)
    return Edits(
        blocked,
        {name: grids.resampled(*scaled) for name, scaled in edits.scaled.items()},
        {number: _moved_link(link, moves) for number, link in edits.links.items()},
        (cells, moves.zs(heights).astype(np.float32)),
        {number: _moved_structure(one, moves) for number, one in edits.structures.items()},
        {name: tuple(_moved_barriers(own, name, moves, graphs)) for name, own in barriers.items()},
        {name: tuple(_moved(one, moves) for one in own) for name, own in edits.areas.items()},
    )


def on_new_ground(link: Link, graphs: GraphCache) -> Link:
    """A link with its ends snapped as `Map.add_link` would. One with no ground near stays put."""
    space = graphs.shared.bare_space()
    given = (link.start, link.start_z), (link.end, link.end_z)
    rows = np.array([(end.real, end.imag, z) for end, z in given])
    ends = space.nearest(rows.astype(float), space.snap_distance(None))
    if (ends.nodes < 0).any():
        return link
    zs = [None if z == ON_TERRAIN else z for z in floor_zs(space, ends).tolist()]
    return link._replace(start=ends.points[0], end=ends.points[1], start_z=zs[0], end_z=zs[1])


def barriers_of_cells(blocked: Ints, grid: SavedMap) -> list[Barrier]:
    """A barrier for each rank among (cells, 2) of a cell and its rank."""
    return [
        Barrier(area_of_cells(_corners(cells, grid.shape), -0.5, grid.cell_size), Storeys(), rank)
        for rank, cells in by_value(*blocked.T)
    ]


def area_of_cells(cells: Ints, corner: Any, size: float) -> shapely.Geometry:
    """Squares that are (N, 2) east and north of one whose corner is at `corner` times `size`."""
    return shapely.transform(union_of_cells(cells), lambda corners: (corners + corner) * size)


def _corners(cells: Ints, shape: tuple[int, ...]) -> Ints:
    return np.column_stack([cells % shape[1], shape[0] - 1 - cells // shape[1]])


def _for_profiles(edits: Edits, old: list[str], new: tuple[str, ...]) -> Edits:
    """A profile that is new gets the edits that all the saved ones had."""
    blocked, scaled = {ALL: edits.blocked[ALL]}, {}
    barriers, areas = {}, {}
    for name in new:
        models = [name] if name in old else old
        if all(one in edits.blocked for one in models) and models:
            tables = [tuple(edits.blocked[one].T) for one in models]
            blocked[name] = np.column_stack(_common_cells(tables, same_values=False))
        if all(one in edits.scaled for one in models) and models:
            scaled[name] = _common_cells([edits.scaled[one] for one in models], same_values=True)
        barriers[name] = _common_outlines(edits.barriers, models)
        areas[name] = _common_outlines(edits.areas, models)
    links = {
        number: link._replace(
            profiles=tuple(
                name for name in new if name in link.profiles or {*old} == {*link.profiles}
            )
        )
        for number, link in edits.links.items()
    }
    return edits._replace(
        blocked=blocked, scaled=scaled, links=links, barriers=barriers, areas=areas
    )


def _common_cells(tables: list[Any], same_values: bool) -> tuple[Ints, NDArray[Any]]:
    cells, values = tables[0]
    for other_cells, other_values in tables[1:]:
        _, ours, theirs = np.intersect1d(cells, other_cells, True, return_indices=True)
        ours = ours[values[ours] == other_values[theirs]] if same_values else ours
        cells, values = cells[ours], values[ours]
    return cells, values


def _common_outlines(
    by_profile: Mapping[str, tuple[Outline, ...]], profiles: list[str]
) -> tuple[Outline, ...]:
    """Outlines count as the same whatever their storeys, which depend on a body's height."""
    first, *others = [by_profile.get(name, ()) for name in profiles] or [()]
    shapes = [{one.area.wkb for one in own} for own in others]
    return tuple(one for one in first if all(one.area.wkb in own for own in shapes))


def _moved(outline: Outline, moves: Relocation) -> Outline:
    def carry(corners: Floats) -> Floats:
        return moves.points(as_points(corners)).view(float).reshape(-1, 2)

    (area,), (low, high, has_terrain) = (
        mended(shapely.transform([outline.area], carry)),
        outline.storeys,
    )
    return replace(outline, area=area, storeys=Storeys(moves.zs(low), moves.zs(high), has_terrain))


def _moved_barriers(
    barriers: list[Barrier], profile: str, moves: Relocation, graphs: GraphCache
) -> Iterator[Barrier]:
    """A shut door is shut wherever it is now, and one that has gone blocks nothing."""
    level, inset = graphs.manifest.level, graphs.shared.scenery.site.floorplan.inset
    doors = {*level.doors} if level else set()
    for barrier in barriers:
        if barrier.door is None:
            moved = replace(_moved(barrier, moves), margin=inset if barrier.margin else 0.0)
            yield from [moved] * (not moved.area.is_empty)
        elif barrier.door in doors:
            doors.remove(barrier.door)
            yield from door_barriers(graphs, barrier.door, profile, barrier.rank)


def _moved_link(link: Link, moves: Relocation) -> Link:
    start, end = moves.points(np.array(link[:2]))
    start_z, end_z = (None if z is None else moves.zs(z) for z in (link.start_z, link.end_z))
    return link._replace(start=start, end=end, start_z=start_z, end_z=end_z)


def _moved_structure(placed: Placement, moves: Relocation) -> Placement:
    x, y, z = moves.rows(np.array([placed.at]))[0].tolist()
    return Placement(placed.mesh, (x, y, z), placed.angle + moves.angle)


class _Grids:
    """The saved map's grid of cells, and the present one."""

    def __init__(self, old: SavedMap, moves: Relocation, graphs: GraphCache) -> None:
        self._old, self._moves, ground = old, moves, graphs.shared.ground
        self._shape, self._size = ground.heights.shape, ground.cell_size
        steps = self._in_old_cells(np.array([0, 1, complex(*self._shape[::-1])]))
        shifts = steps - (0, 1, complex(*self._shape[::-1]))
        self.are_aligned = bool((shifts == np.round(shifts[0])).all())

    def resampled(
        self, cells: Ints, values: NDArray[Any], is_smooth: bool = False
    ) -> tuple[Ints, NDArray[Any]]:
        """The present cells whose centres lie in some saved ones, and their values."""
        if not len(cells):
            return cells, values
        found = [self._cells_over(part) for part in in_parts(cells, self._old.shape[1])]
        new = np.unique(np.concatenate(found))
        spots = self._in_old_cells(as_points(_corners(new, self._shape).astype(float)))
        rows = self._rows_among(cells, np.floor(spots.real + 0.5), np.floor(spots.imag + 0.5))
        new, spots, nearest = new[rows >= 0], spots[rows >= 0], values[rows[rows >= 0]]
        return new, self._interpolated(cells, values, spots, nearest) if is_smooth else nearest

    def _interpolated(self, cells: Ints, values: Floats, spots: Points, nearest: Floats) -> Floats:
        """Bilinear, over those of the four cells round each spot that have a number."""
        total, weights = np.zeros((2, len(spots)))
        for east, north in itertools.product((0, 1), repeat=2):
            x, y = np.floor(spots.real) + east, np.floor(spots.imag) + north
            rows = self._rows_among(cells, x, y)
            weight = (1 - np.abs(spots.real - x)) * (1 - np.abs(spots.imag - y))
            weight *= (rows >= 0) & ~np.isnan(values[rows])
            total += weight * np.nan_to_num(values[rows] - nearest)
            weights += weight
        return np.asarray(nearest + total / weights.clip(1e-9))

    def _in_old_cells(self, spots: Points) -> Points:
        """Rounded, so that grids that coincide do so exactly."""
        return np.round(self._moves.back(spots * self._size) / self._old.cell_size, 5)

    def _rows_among(self, cells: Ints, east: Floats, north: Floats) -> Ints:
        rows, columns = self._old.shape
        is_inside = (east >= 0) & (east < columns) & (north >= 0) & (north < rows)
        wanted = np.where(is_inside, (rows - 1 - north) * columns + east, -1).astype(np.int64)
        places = np.searchsorted(cells, wanted).clip(0, len(cells) - 1)
        return np.where(cells[places] == wanted, places, -1)

    def _cells_over(self, old_cells: Ints) -> Ints:
        """The present cells in the box round some saved ones."""
        corners, (rows, columns) = _corners(old_cells, self._old.shape), self._shape
        box = itertools.product(*zip(corners.min(axis=0) - 1, corners.max(axis=0) + 1, strict=True))
        spots = self._moves.points(np.array([*box]) @ (1, 1j) * self._old.cell_size) / self._size
        easts, norths = (
            np.arange(*np.clip([np.ceil(axis.min()), axis.max() + 1], 0, stop).astype(np.int64))
            for axis, stop in ((spots.real, columns), (spots.imag, rows))
        )
        return np.asarray((rows - 1 - norths[:, None]) * columns + easts).ravel()
