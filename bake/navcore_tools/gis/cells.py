"""Answers by cell of terrain, from a graph that may have polygons as well."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Ints
from navcore.internal.maps import as_points, nodes_at
from navcore.internal.search import NO_NODE, NavmeshGraph, ProfileGraph, TerrainGraph

_SAMPLES_A_CELL = 4


def costs_by_cell(graph: ProfileGraph, costs: Floats) -> Floats:
    """Costs by node as a (rows, columns) array, as `Map.cost_field` has them."""
    heights = graph.space.surface.heights
    return graph.listed(costs)[: heights.size].reshape(heights.shape)


def labels_by_cell(graph: ProfileGraph, labels: NDArray[Any], missing: int) -> NDArray[Any]:
    """`costs_by_cell` for whole numbers. A cell with no ground at its centre is `missing`."""
    if isinstance(graph, TerrainGraph):
        return labels.reshape(graph.shape)
    found = costs_by_cell(graph, labels.astype(float))
    return np.where(np.isinf(found), missing, found).astype(labels.dtype)


def least_by_cell(graph: ProfileGraph, through: Floats) -> Floats:
    """From the cost of the best route through each node, that through each cell, on any storey."""
    surface = graph.space.surface
    least = through[: surface.heights.size]
    if isinstance(graph, NavmeshGraph):
        waypoints, heads, *_ = graph.navmesh.assembly.mesh
        tails = len(least) + np.arange(len(waypoints))
        tails = tails.repeat(waypoints["stop_arc"] - waypoints["first_arc"])
        arcs, cells = cells_under(graph, tails, heads.astype(np.int64))
        least = least.copy()
        np.minimum.at(least, cells, np.maximum(through[tails], through[heads])[arcs])
    return least.reshape(surface.heights.shape)


def cells_under(graph: ProfileGraph, tails: Ints, heads: Ints) -> tuple[Ints, Ints]:
    """Samples along the straight lines between nodes: the number of the line, and the cell."""
    surface = graph.space.surface
    starts, ends = (as_points(graph.points_of(nodes)) for nodes in (tails, heads))
    samples = 1 + (np.abs(ends - starts) * _SAMPLES_A_CELL / surface.cell_size).astype(np.int64)
    lines = np.arange(len(samples)).repeat(samples)
    shares = (np.arange(len(lines)) - (samples.cumsum() - samples)[lines] + 0.5) / samples[lines]
    cells = nodes_at(surface, starts[lines] + shares * (ends - starts)[lines])
    return lines[cells != NO_NODE], cells[cells != NO_NODE]
