"""Where callers' points lie: on bare terrain, or on ground with polygons.

Points are (N, 2) or (N, 3), and a z may be NaN where none was given.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from navcore import checks
from navcore.arrays import Bools, Floats, Ints, Points
from navcore.errors import InputError
from navcore.graph import NO_NODE
from navcore.ground import queries, snapping
from navcore.ground.polygons import Ground, zs_at
from navcore.mobility import CostParameters
from navcore.plane import as_points, as_rows
from navcore.storage.manifest import BodyInfo
from navcore.terrain import places as on_terrain
from navcore.terrain.places import ANYWHERE, Places, RegionFilter
from navcore.terrain.rays import cast_rays
from navcore.terrain.surface import Surface, as_baked, heights_at, nodes_at


class Space(ABC):
    """Spatial queries on the ground that is open to some body."""

    surface: Surface  # with no cells on a level

    @property
    @abstractmethod
    def bare(self) -> Space:
        """The same ground with nothing closed or barred."""

    @abstractmethod
    def nearest(
        self, rows: Floats, reach: float, among: RegionFilter = ANYWHERE, at_centres: bool = False
    ) -> Places:
        """The nearest open ground within `reach` metres. A point with none stays where it is."""

    @abstractmethod
    def under(self, rows: Floats) -> Places:
        """The ground at each point, open or not."""

    @abstractmethod
    def locate(self, points: Points, zs: Floats) -> Places:
        """The nodes at points whose z is known to within half a storey."""

    @abstractmethod
    def centres(self, nodes: Ints) -> Places: ...

    @abstractmethod
    def rows_of(self, spots: Places) -> Floats:
        """Places as (N, 3) rows, with the ground's z."""

    @abstractmethod
    def cast_rays(
        self, params: CostParameters, radius: float, starts: Floats, ends: Floats
    ) -> tuple[Bools, Floats]:
        """Whether each line from a point on the ground can be walked, and how far as (N, 3)."""

    @property
    def node_count(self) -> int:
        return self.surface.heights.size

    def floor_centres(self) -> Floats:
        """The (N, 3) centres of the polygons that are floors."""
        return np.zeros((0, 3))

    def are_floors(self, nodes: Ints) -> Bools:
        return np.zeros(len(nodes), np.bool_)

    def snap_distance(self, given: float | None) -> float:
        return self.surface.cell_size if given is None else checks.distance(given, "snap")

    def snap(self, rows: Floats, reach: float | None, name: str) -> Places:
        """`nearest` for a caller's points, which an error calls by `name`.

        Ground that is merely closed may open again, so only having none at all is an error.
        """
        reach = self.snap_distance(reach)
        spots = self.nearest(rows, reach)
        if len(rows) and spots.nodes.min() < 0:
            shut = np.flatnonzero(spots.nodes < 0)
            spots.points[shut], nodes = self.bare.nearest(rows[shut], reach)
            if self.surface.heights.size:  # Terrain that is built on is merely closed too.
                nodes = np.maximum(nodes, nodes_at(as_baked(self.surface), as_points(rows[shut])))
            for lost in shut[nodes < 0][:1]:
                which = f"{name} {lost}" if len(rows) > 1 else f"the {name}"
                raise InputError(f"{which} {self._off_the_map(rows[lost], reach)}")
        return spots

    def snap_pairs(
        self, starts: Floats, goals: Floats, reach: float | None
    ) -> tuple[Places, Places]:
        """`snap` for starts and goals in one call, since a short route takes little longer."""
        if starts.shape == goals.shape:
            both = self.nearest(np.concatenate([starts, goals]), self.snap_distance(reach))
            if both.nodes.min(initial=0) >= 0:
                return both.take(slice(len(starts))), both.take(slice(len(starts), None))
        return self.snap(starts, reach, "start"), self.snap(goals, reach, "goal")

    def _off_the_map(self, row: Floats, reach: float) -> str:
        north, east = (np.array(self.surface.heights.shape) - 1) * self.surface.cell_size
        return (
            f"at {_shown(row[:2])} is off the map: there is no ground within {reach:g} m. "
            f"Local x runs from 0 to {east:g} m, and y to {north:g} m"
        )


class TerrainSpace(Space):
    """Terrain with no polygons, which ignores z."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface

    @property
    def bare(self) -> Space:
        return TerrainSpace(as_baked(self.surface))

    def nearest(
        self, rows: Floats, reach: float, among: RegionFilter = ANYWHERE, at_centres: bool = False
    ) -> Places:
        points, nodes = as_points(rows), np.empty(len(rows), np.int64)
        on_terrain.move_to_ground(self.surface, points, reach, *among, at_centres, nodes)
        return Places(points, nodes)

    def snap_pairs(
        self, starts: Floats, goals: Floats, reach: float | None
    ) -> tuple[Places, Places]:
        count, distance = len(starts), self.snap_distance(reach)
        both = np.concatenate((starts[:, :2], goals[:, :2])).ravel().view(np.complex128)
        nodes = np.empty(2 * count, np.int64)
        if on_terrain.move_to_ground(self.surface, both, distance, *ANYWHERE, False, nodes):
            return Places(both[:count], nodes[:count]), Places(both[count:], nodes[count:])
        return self.snap(starts, reach, "start"), self.snap(goals, reach, "goal")

    def under(self, rows: Floats) -> Places:
        points = as_points(rows)
        return Places(points, nodes_at(self.surface, points))

    def locate(self, points: Points, zs: Floats) -> Places:
        return Places(points, nodes_at(self.surface, np.ascontiguousarray(points)))

    def centres(self, nodes: Ints) -> Places:
        return Places(on_terrain.centres_of(self.surface, nodes), nodes)

    def rows_of(self, spots: Places) -> Floats:
        return as_rows(spots.points, heights_at(self.surface, spots.points))

    def cast_rays(
        self, params: CostParameters, radius: float, starts: Floats, ends: Floats
    ) -> tuple[Bools, Floats]:
        clear, reached = cast_rays(self.surface, params, as_points(starts), as_points(ends))
        return clear, as_rows(reached, heights_at(self.surface, reached))


class MeshSpace(Space):
    """Ground with polygons: a level, or terrain with structures or barriers."""

    def __init__(self, ground: Ground, body: BodyInfo, bare: Callable[[], Space]) -> None:
        self.ground, self.surface, self._body, self._bare = ground, ground.surface, body, bare
        self._cells = ground.surface.heights.size

    @property
    def bare(self) -> Space:
        return self._bare()

    @property
    def node_count(self) -> int:
        return self._cells + len(self.ground.polygons)

    def nearest(
        self, rows: Floats, reach: float, among: RegionFilter = ANYWHERE, at_centres: bool = False
    ) -> Places:
        points, nodes = as_points(rows), np.empty(len(rows), np.int64)
        snap = snapping.Snap(reach, self._body.step, among)
        snapping.move_to_ground(self.ground, snap, points, zs_given(rows), nodes)
        if at_centres:
            in_cells = (nodes >= 0) & (nodes < self._cells)
            points[in_cells] = self.centres(nodes[in_cells]).points
        return self._unambiguous(rows, Places(points, nodes))

    def under(self, rows: Floats) -> Places:
        points, nodes = as_points(rows), np.empty(len(rows), np.int64)
        margin = self._body.radius + 2 * self.surface.cell_size
        snapping.find_ground(self.ground, points, zs_given(rows), self._body.step, margin, nodes)
        return self._unambiguous(rows, Places(points, nodes))

    def locate(self, points: Points, zs: Floats) -> Places:
        points, nodes = np.array(points), np.empty(len(points), np.int64)
        snapping.locate(self.ground, points, np.array(zs), nodes)
        return Places(points, nodes)

    def are_closed(self, rows: Floats) -> Bools:
        """Whether there is ground at each point, but a barrier on it."""
        closed = np.empty(len(rows), np.bool_)
        snapping.find_closed(
            self.ground,
            self.under(rows).nodes
            if self._cells
            else self.locate(as_points(rows), rows[:, 2]).nodes,
            closed,
        )
        return closed

    def with_room(self, spots: Places, radius: float | Floats, rim: int, squeezes: bool) -> Places:
        """Places moved until they are `radius` from all walls, or NO_NODE. See `find_room`."""
        points, nodes = spots.points.copy(), spots.nodes.astype(np.int64)
        snapping.make_room(self.ground, np.full(len(nodes), radius), rim, squeezes, points, nodes)
        return Places(points, nodes)

    def are_standing(self, spots: Places, radius: float) -> Bools:
        """Whether each place lies in its node, and is `radius` from all walls."""
        queries.find_standing(
            self.ground, radius, *spots, found := np.empty(len(spots.nodes), np.bool_)
        )
        return found

    def walked_out(self, spots: Places, radius: float, limit: float) -> Places:
        """Places on closed ground moved to where a body can walk off it, or else NO_NODE."""
        points, nodes = spots.points.copy(), spots.nodes.astype(np.int64)
        snapping.walk_out(self.ground, radius, float(limit), points, nodes)
        return Places(points, nodes)

    def floor_centres(self) -> Floats:
        return self.rows_of(
            self.centres(self._cells + np.flatnonzero(self.ground.polygons["cell"] < 0))
        )

    def centres(self, nodes: Ints) -> Places:
        points, in_cells = np.empty(len(nodes), complex), nodes < self._cells
        points[~in_cells] = self.ground.polygons["centre"][nodes[~in_cells] - self._cells]
        if in_cells.any():
            points[in_cells] = on_terrain.centres_of(self.surface, nodes[in_cells])
        return Places(points, nodes)

    def rows_of(self, spots: Places) -> Floats:
        return as_rows(spots.points, zs_at(self.ground, *spots))

    def are_floors(self, nodes: Ints) -> Bools:
        are_floors: Bools = nodes >= self._cells
        are_floors[are_floors] = self.ground.polygons["cell"][nodes[are_floors] - self._cells] < 0
        return are_floors

    def cast_rays(
        self, params: CostParameters, radius: float, starts: Floats, ends: Floats
    ) -> tuple[Bools, Floats]:
        here, points = self.locate(as_points(starts), starts[:, 2]), as_points(ends)
        clear, nodes = np.empty(len(points), np.bool_), here.nodes
        queries.cast_rays(self.ground, params, radius, here.points, points, nodes, clear)
        reached = np.where(nodes[:, None] == NO_NODE, starts, self.rows_of(Places(points, nodes)))
        if not self._cells:
            return clear & ~(np.abs(zs_given(ends) - reached[:, 2]) > self._body.height), reached
        storeys = self.rows_of(self.under(ends))[:, 2]
        is_elsewhere = np.abs(storeys - reached[:, 2]) > self._body.height / 2
        return clear & ~(is_elsewhere & ~np.isnan(zs_given(ends))), reached

    def snap_distance(self, given: float | None) -> float:
        if given is not None or not self._cells:
            return self._body.height if given is None else checks.distance(given, "snap")
        return self.surface.cell_size

    def _off_the_map(self, row: Floats, reach: float) -> str:
        if self._cells:
            return super()._off_the_map(row, reach)
        return (
            f"at {_shown(row)} is off the map: there is no floor within {reach:g} m. "
            "Points are local metres, with z up"
        )

    def _unambiguous(self, rows: Floats, spots: Places) -> Places:
        """Refuse a point of a level that has no z, and more than one floor."""
        if self._cells or (rows.shape[1] == 3 and not math.isnan(rows[:, 2].sum())):
            return spots
        lacking = np.flatnonzero(np.isnan(zs_given(rows)) & (spots.nodes >= 0))
        zs = np.empty((len(lacking), 8))
        snapping.list_storeys(self.ground, spots.points[lacking], zs)
        for row in np.flatnonzero(np.isfinite(zs[:, 1]))[:1]:
            heights = ", ".join(f"{z:.4g}" for z in np.sort(zs[row][np.isfinite(zs[row])]).round(3))
            raise InputError(
                f"there are floors at z = {heights} at {_shown(rows[lacking[row]])}; "
                "give the point a z"
            )
        return spots


def zs_given(rows: Floats) -> Floats:
    """Each point's z, or NaN if it has none."""
    return np.array(rows[:, 2]) if rows.shape[1] == 3 else np.full(len(rows), np.nan)


def _shown(row: Floats) -> str:
    return f"({', '.join(f'{value:.10g}' for value in row[np.isfinite(row)])})"
