"""Looks floors up by place, and tells which of them join."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from navcore.arrays import Bools, Floats, Ints
from navcore.internal.floors import Floor
from navcore.storage.manifest import BodyInfo

_INSIDE = 0.02  # m from its outline, for a point that is put on a floor
_SHARED = 1e-5  # m, within which two outlines are one border


class Borders(NamedTuple):
    """Stretches of border that a body can step across."""

    floors: Ints  # (N, 2): the one on its left, and the other
    ends: Floats  # (N, 2, 2)


class FloorIndex:
    def __init__(self, floors: Sequence[Floor], body: BodyInfo) -> None:
        self.outlines: NDArray[Any] = np.array([floor.outline for floor in floors], object)
        self._planes = np.array(
            [(floor.gradient.real, floor.gradient.imag, floor.height) for floor in floors]
        ).reshape(-1, 3)
        self._tree, self._body = shapely.STRtree(self.outlines), body

    def points_on(self, floors: Ints, places: Floats) -> Floats:
        """The (x, y, z) of each floor's plane over an (x, y)."""
        planes = self._planes[floors]
        return np.column_stack([places, np.vecdot(planes[:, :2], places) + planes[:, 2]])

    def over(self, places: Floats) -> tuple[Ints, Floats]:
        """Every floor at any of these (x, y), and its point there."""
        rows, floors = self._tree.query(shapely.points(places), "within")
        return floors, self.points_on(floors, places[rows])

    def in_box(self, low: Floats, high: Floats) -> Ints:
        """The floors that reach into a box."""
        plan = shapely.box(*low[:2], *high[:2])
        floors = self._tree.query(plan, "intersects")
        corners, rows = shapely.get_coordinates(self.outlines[floors] & plan, return_index=True)
        owners, heights = floors[rows], self.points_on(floors[rows], corners)[:, 2]
        return np.intersect1d(owners[heights >= low[2]], owners[heights <= high[2]])

    def under(self, point: Floats, reach: float, allowed: Bools) -> tuple[int, Floats]:
        """The floor on which a body that is put at a point ends up, or -1, and where on it."""
        place = shapely.Point(point[:2])
        floors = self._tree.query(place, "dwithin", reach)
        floors = floors[allowed[floors]]
        nearest = np.tile(point[:2], (len(floors), 1))
        for row in np.flatnonzero(~shapely.contains_properly(self.outlines[floors], place)):
            nearest[row] = _nearest_inside(self.outlines[floors[row]], place)
        points = self.points_on(floors, nearest)
        # It falls more readily than it shifts.
        distances = np.linalg.norm((points - point) * (1, 1, 0.25), axis=1)
        distances[points[:, 2] > point[2] + reach] = np.inf
        if not np.isfinite(distances).any():
            return -1, point
        return int(floors[distances.argmin()]), points[distances.argmin()]

    @cached_property
    def borders(self) -> Borders:
        """Each border twice: once for the floor on either side."""
        owners, edges = _edges_of(self.outlines)
        lines = shapely.linestrings(edges)
        low, high = edges.min(axis=1) - _SHARED, edges.max(axis=1) + _SHARED
        one, other = shapely.STRtree(lines).query(shapely.box(*low.T, *high.T))
        starts, moves = edges[one, 0], edges[one, 1] - edges[one, 0]
        lengths = np.linalg.norm(moves, axis=1)
        ways, offsets = moves / lengths[:, None], edges[other] - starts[:, None]
        along = np.vecdot(offsets, ways[:, None])
        aside = offsets[..., 1] * ways[:, :1] - offsets[..., 0] * ways[:, 1:]
        span = np.column_stack([along[:, 1].clip(0), np.minimum(along[:, 0], lengths)])
        shared = np.flatnonzero(
            (np.abs(aside).max(axis=1) < _SHARED) & (np.diff(span)[:, 0] > 1e-3)
        )
        floors = np.column_stack([owners[one[shared]], owners[other[shared]]])
        ends = starts[shared, None] + span[shared, :, None] * ways[shared, None]
        here, there = (self.points_on(side, ends.mean(axis=1))[:, 2] for side in floors.T)
        is_step = np.abs(here - there) < (self._body.step + self._body.height) / 2
        return Borders(floors[is_step], ends[is_step])

    def regions(self, among: Bools) -> Ints:
        """A number for each floor, which it shares with those that it joins by way of `among`."""
        pairs = self.borders.floors[among[self.borders.floors].all(axis=1)]
        graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(among),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _nearest_inside(outline: shapely.Polygon, place: shapely.Point) -> Floats:
    inner = outline.buffer(-_INSIDE, join_style="mitre")
    target = outline.representative_point() if inner.is_empty else inner
    return np.asarray(shapely.get_coordinates(shapely.shortest_line(target, place))[0])


def _edges_of(outlines: NDArray[Any]) -> tuple[Ints, Floats]:
    """The outline and the (2, 2) ends of each edge, which has its outline on its left."""
    rings, owners = shapely.get_rings(shapely.orient_polygons(outlines), return_index=True)
    corners, numbers = shapely.get_coordinates(rings, return_index=True)
    firsts = np.flatnonzero((np.diff(numbers) == 0) & np.diff(corners, axis=0).any(axis=1))
    return owners[numbers[firsts]], np.stack([corners[firsts], corners[firsts + 1]], axis=1)
