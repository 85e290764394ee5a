"""The ground and the links that a profile can use, in a form to draw."""

import math

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.ground.polygons import Ground
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.space import MeshSpace
from navcore.terrain.places import Places, centres_of
from navcore.terrain.surface import Surface

_MOST_SQUARES = 512**2  # Past this, one stands for a block of cells.
_SQUARE = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 - 1j, 1 + 1j, -1 + 1j]) / 2  # as two triangles


def walkable_triangles(graph: ProfileGraph) -> Floats:
    """(N, 3) corners, in threes that are anticlockwise from above."""
    space, components = graph.space, graph.reach.components
    # A cell that is too steep to leave is a component of its own.
    are_open = (components >= 0) & (np.bincount(components + 1)[components + 1] > 1)
    parts = [_squares(space.surface, are_open)] if space.surface.heights.size else []
    if isinstance(space, MeshSpace):
        parts.append(space.rows_of(_fans(space.ground, are_open)))
    return np.concatenate(parts)


def link_ends(graph: ProfileGraph) -> Floats:
    """(N, 3) points: the start and then the end of each link, in each of its directions."""
    points = np.column_stack([graph.crossings.starts, graph.crossings.ends]).ravel()
    nodes = np.column_stack(graph.jumps[:2]).ravel()
    return np.column_stack([points.real, points.imag, graph.points_of(nodes)[:, 2]])


def _squares(surface: Surface, are_open: Bools) -> Floats:
    heights, size = surface.heights, surface.cell_size
    (rows, columns), stride = heights.shape, math.ceil(math.sqrt(heights.size / _MOST_SQUARES))
    cells = (np.arange(0, rows, stride)[:, None] * columns + np.arange(0, columns, stride)).ravel()
    cells = cells[are_open[cells]]
    corners: Points = centres_of(surface, cells)[:, None] + _SQUARE * stride * size
    x, y = corners.real.clip(0, (columns - 1) * size), corners.imag.clip(0, (rows - 1) * size)
    # A corner has the mean of the cells round it, or beside a hole the height of its own cell.
    around = [
        heights[rows - 1 - north(y / size).astype(int), east(x / size).astype(int)]
        for north in (np.floor, np.ceil)
        for east in (np.floor, np.ceil)
    ]
    z = np.mean(around, axis=0)
    z = np.where(np.isnan(z), heights.ravel()[cells, None], z)
    return np.dstack([x, y, z]).reshape(-1, 3)


def _fans(ground: Ground, are_open: Bools) -> Places:
    first = ground.surface.heights.size
    numbers = np.flatnonzero(are_open[first : first + len(ground.polygons)])
    fans, owners = fans_of(ground, numbers)
    return Places(fans.ravel(), first + owners.repeat(3))


def fans_of(ground: Ground, numbers: Ints) -> tuple[Points, Ints]:
    """Some polygons as (N, 3) triangles round their centres, and the polygon of each."""
    polygons = ground.polygons[numbers]
    counts = (polygons["stop_edge"] - polygons["first_edge"]).astype(np.int64)
    places = np.arange(len(polygons)).repeat(counts)
    rows = np.arange(len(places)) + (polygons["first_edge"] - (counts.cumsum() - counts))[places]
    edges = ground.edges[rows]
    return np.column_stack([polygons["centre"][places], edges["start"], edges["end"]]), numbers[
        places
    ]
