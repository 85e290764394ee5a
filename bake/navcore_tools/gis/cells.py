"""Answers by cell of terrain, from a graph that may have polygons as well."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Ints
from navcore.internal.maps import Places, as_points, nodes_at
from navcore.internal.search import (
    NO_NODE,
    NavmeshGraph,
    ProfileGraph,
    TerrainGraph,
    costs_at,
    new_ends,
)

_SAMPLES_A_CELL = 4


def costs_by_cell(graph: ProfileGraph, sources: Ints, backwards: bool) -> Floats:
    """A (rows, columns) cost surface. A cell that is built on has the cost at its very centre."""
    field = graph.field(sources, backwards)
    surface = _listed(graph, field)
    if isinstance(graph, NavmeshGraph):
        cells, costs, _ = _on_floors(graph, field, backwards)
        surface.flat[cells] = costs
    return surface


def labels_by_cell(graph: ProfileGraph, labels: NDArray[Any], missing: int) -> NDArray[Any]:
    """Whole numbers by node as (rows, columns). A cell whose centre is no ground is `missing`."""
    if isinstance(graph, TerrainGraph):
        return labels.reshape(graph.shape)
    found = _listed(graph, labels.astype(float))
    return np.where(np.isinf(found), missing, found).astype(labels.dtype)


def ways_onto_floors(graph: NavmeshGraph, sources: Ints, backwards: bool) -> tuple[Ints, Ints]:
    """The cells whose centres are on floors, and the last node on the best way to each."""
    cells, _, nodes = _on_floors(graph, graph.field(sources, backwards), backwards)
    return cells, nodes


def _listed(graph: ProfileGraph, values: Floats) -> Floats:
    heights = graph.space.surface.heights
    return graph.listed(values)[: heights.size].reshape(heights.shape)


def _on_floors(graph: NavmeshGraph, field: Floats, backwards: bool) -> tuple[Ints, Floats, Ints]:
    """The cells whose centres are on floors, and `costs_at` those."""
    space, nodes = graph.space, labels_by_cell(graph, np.arange(graph.node_count), NO_NODE).ravel()
    cells = np.flatnonzero(space.are_floors(nodes))
    places = Places(space.centres(cells).points, nodes[cells])
    arcs = graph.navmesh.graph(backwards, new_ends(graph.radius))
    return cells, *costs_at(space.ground, graph.cost_params, arcs, field, places)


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
