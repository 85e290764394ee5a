"""Carries a cost field from the graph's nodes to any point of a polygon."""

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.ground.polygons import Ground
from navcore.jit import kernel, wide
from navcore.mobility import CostParameters
from navcore.pathfinding.mesh.graph import MeshGraph, waypoint_at
from navcore.pathfinding.mesh.waypoints import price
from navcore.terrain.places import Places


def costs_at(
    ground: Ground, params: CostParameters, graph: MeshGraph, field: Floats, places: Places
) -> tuple[Floats, Ints]:
    """The costs of places in polygons, and the node by which each is best reached.

    `graph` is the one that the `field` was spread over.
    """
    costs, through = np.full(len(places.nodes), np.inf), places.nodes.copy()
    _fill_costs(ground, params, graph, field, places, costs, through)
    return costs, through


@kernel
def _fill_costs(
    ground: Ground,
    params: CostParameters,
    graph: MeshGraph,
    field: Floats,
    places: Places,
    costs: Floats,
    through: Ints,
) -> None:
    for row in range(len(costs)):
        point, polygon = places.points[row], places.nodes[row]
        centre = waypoint_at(graph, polygon)
        for arc in range(centre.first_arc - 1, centre.stop_arc):
            node = polygon if arc < centre.first_arc else wide(graph.heads[arc])
            waypoint = waypoint_at(graph, node)
            ends = (point, waypoint.point) if graph.grid.backwards else (waypoint.point, point)
            cost = field[node] + price(ground, params, polygon, ends[0], ends[1], False)
            if cost < costs[row] and waypoint.width >= 2 * graph.ends[0].radius - 1e-6:
                costs[row], through[row] = cost, node
