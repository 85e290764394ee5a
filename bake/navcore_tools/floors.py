"""The floors of a level or of a terrain's structures, as triangles to draw or to export."""

from typing import NamedTuple

import numpy as np

from navcore import Map
from navcore.arrays import Floats, Ints
from navcore.internal.maps import Ground, as_rows, graphs_of, zs_at
from navcore.internal.search import NavmeshGraph, ProfileGraph


class Floors(NamedTuple):
    """A fan of triangles round the centre of each polygon."""

    corners: Floats  # (N, 3, 3) in local metres, anticlockwise from above and the centre first
    nodes: Ints  # (N,): the polygon of each

    @property
    def centres(self) -> Floats:
        return self.corners[:, 0]

    @property
    def areas(self) -> Floats:
        (ax, bx), (ay, by), _ = (self.corners[:, 1:] - self.corners[:, :1]).T
        return np.asarray((ax * by - ay * bx) / 2)


def floors_of(ground: Ground) -> Floors:
    numbers = np.flatnonzero(ground.polygons["cell"] < 0)
    polygons = ground.polygons[numbers]
    sides = polygons["stop_edge"] - polygons["first_edge"]
    shifts = polygons["stop_edge"] - sides.cumsum()
    edges = ground.edges[np.arange(sides.sum()) + shifts.repeat(sides)]
    points = np.column_stack([polygons["centre"].repeat(sides), edges["start"], edges["end"]])
    nodes = ground.surface.heights.size + numbers.repeat(sides)
    zs = zs_at(ground, points.ravel(), nodes.repeat(3))
    return Floors(as_rows(points.ravel(), zs).reshape(-1, 3, 3), nodes)


def floors_by_region(graph: ProfileGraph) -> tuple[Floors, Ints]:
    """The floors on which a profile fits, and each triangle's region, from 0 for the largest."""
    assert isinstance(graph, NavmeshGraph)
    floors = floors_of(graph.space.ground)
    _, regions = np.unique(graph.reach.regions()[floors.nodes], return_inverse=True)
    ranks = np.argsort(-np.bincount(regions, floors.areas), kind="stable").argsort()
    return floors, ranks[regions]


def bare_floors(level: Map) -> Floors:
    """All of a map's floors, whoever fits on them."""
    return floors_of(graphs_of(level).shared.bare_ground())


def extent_of(level: Map) -> Floats:
    """The floors' least and greatest x, y and z, as (2, 3)."""
    corners = bare_floors(level).corners
    return np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])
