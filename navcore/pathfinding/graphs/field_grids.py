"""A profile's graph as the plain grid that a batch spreads over, if it can be put that way.

Waypoints become the cells of further rows, which have no arcs of the grid, but only links.
"""

from typing import Any

import numpy as np

from navcore import limits
from navcore.arrays import Floats32, Ints
from navcore.ground.polygons import Marks, marked_cells
from navcore.jit import kernel
from navcore.pathfinding.fields.lanes import BYTES_PER_CELL
from navcore.pathfinding.fields.residence import FieldGrid
from navcore.pathfinding.graphs.navmesh_graph import NavmeshGraph
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.mesh.graph import is_cut_across, new_ends
from navcore.terrain.grid import GridGraph
from navcore.terrain.jumps import jumps_of

_MOST_LINKS_PER_CELL = 4  # With many more, single searches are as quick.


def has_grid(graph: ProfileGraph) -> bool:
    """Whether its fields are spread in batches. That depends on no device."""
    if BYTES_PER_CELL * graph.node_count > limits.BATCH_BYTES.value:
        return False
    # A single search reads only the tiles that it reaches, so it may get round damaged ones.
    if graph.shared.pager.damage.sectors or graph.shared.is_level:
        return False
    if isinstance(graph, NavmeshGraph):
        return len(graph.navmesh.assembly.mesh.heads) < _MOST_LINKS_PER_CELL * graph.navmesh.cells
    return True


def grid_for(graph: ProfileGraph, backwards: bool) -> FieldGrid:
    if isinstance(graph, NavmeshGraph):
        return _with_waypoints(graph, backwards)
    assert isinstance(graph, TerrainGraph)
    graph.costs.load_all()
    return FieldGrid(graph.backward if backwards else graph.forward, graph)


def _with_waypoints(graph: NavmeshGraph, backwards: bool) -> FieldGrid:
    mesh, terrain = graph.navmesh.graph(backwards, new_ends(graph.radius)), graph.navmesh.terrain
    assert terrain is not None
    terrain.costs.load_all()
    columns, own = mesh.grid.columns, mesh.grid.costs
    costs = np.empty((-(-graph.node_count // columns) * columns, own.shape[1]), np.float32)
    costs[: len(own)], costs[len(own) :] = own, np.inf
    _cut_arcs(mesh.marks, columns, cut := marked_cells(mesh.marks), costs)
    counts = mesh.waypoints["stop_arc"] - mesh.waypoints["first_arc"]
    tails = np.repeat(len(own) + np.arange(len(counts)), counts)
    arcs = np.repeat(mesh.waypoints["stop_arc"] - counts.cumsum(), counts) + np.arange(len(tails))
    has_room = np.repeat(mesh.waypoints["width"] >= 2 * graph.radius - 1e-6, counts)
    tails, arcs = tails[has_room], arcs[has_room]
    parts: tuple[Any, ...] = (
        (tails, mesh.heads[arcs], mesh.costs[arcs]),
        mesh.seams[:3],
        mesh.jumps[:3],
    )
    links = jumps_of(*map(np.concatenate, zip(*parts, strict=True)))
    return FieldGrid(GridGraph(costs, columns, backwards, links), terrain, cut)


@kernel
def _cut_arcs(marks: Marks, columns: int, cells: Ints, costs: Floats32) -> None:
    for cell in cells:
        for arc in range(costs.shape[1]):
            if costs[cell, arc] < np.inf and is_cut_across(marks, columns, cell, arc):
                costs[cell, arc] = np.inf
