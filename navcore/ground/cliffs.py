"""Keeps the ends of routes off cliffs in cells that outlines have cut."""

import numpy as np
import shapely

from navcore.arrays import Bools, Points
from navcore.ground.polygons import HAIR, Ground
from navcore.mobility import CostParameters
from navcore.plane import within
from navcore.terrain.lines import line_costs
from navcore.terrain.places import Places, centres_of
from navcore.terrain.surface import Surface, as_baked


def off_cliff_faces(ground: Ground, params: CostParameters, places: Places) -> Points:
    """Move each point of such a cell from which no step is allowed towards the cell's centre.

    It stays in its polygon, and so crosses no wall.
    """
    surface, points = as_baked(ground.surface), places.points.copy()
    rows = np.flatnonzero(places.nodes >= surface.heights.size)
    polygons = places.nodes[rows] - surface.heights.size
    are_cut = ground.polygons["cell"][polygons] >= 0
    if not are_cut.any():
        return points
    are_cut[are_cut] = _are_on_faces(surface, params, points[rows[are_cut]])
    for row, polygon in zip(rows[are_cut], ground.polygons[polygons[are_cut]], strict=True):
        corners = ground.edges["start"][polygon["first_edge"] : polygon["stop_edge"]]
        (centre,) = centres_of(surface, np.array([polygon["cell"]], np.int64))
        outline = shapely.Polygon(np.column_stack([corners.real, corners.imag]))
        line = shapely.shortest_line(outline, shapely.Point(centre.real, centre.imag))
        nearest = complex(*line.coords[0])
        nearest += within(complex(polygon["centre"]) - nearest, HAIR)
        if not _are_on_faces(surface, params, np.array([nearest]))[0]:
            points[row] = nearest
    return points


def _are_on_faces(surface: Surface, params: CostParameters, points: Points) -> Bools:
    steps = (line_costs(surface, params, points, points + HAIR * way) for way in (1, 1j, -1, -1j))
    return np.asarray(np.isinf([*steps]).all(axis=0))
