"""Reads a cost field at points that lie between its waypoints."""

import math

import numpy as np

from navcore.arrays import Floats
from navcore.graph import NO_NODE
from navcore.ground.polygons import Ground, cell_count
from navcore.jit import kernel, wide
from navcore.mobility import CostParameters
from navcore.pathfinding.mesh.waypoints import Mesh, Waypoint, price
from navcore.plane import norm
from navcore.terrain.places import Places


def costs_at(
    ground: Ground,
    params: CostParameters,
    mesh: Mesh,
    field: Floats,
    spots: Places,
    backwards: bool,
    radius: float,
) -> Floats:
    costs = np.empty(len(spots.nodes))
    _fill(ground, params, mesh, field, spots, backwards, 2 * radius - 1e-6, costs)
    return costs


@kernel
def _fill(
    ground: Ground,
    params: CostParameters,
    mesh: Mesh,
    field: Floats,
    spots: Places,
    backwards: bool,
    width: float,
    costs: Floats,
) -> None:
    cells = cell_count(ground)
    for i in range(len(costs)):
        point, node = complex(spots.points[i]), spots.nodes[i]
        costs[i] = math.inf if node == NO_NODE else field[node]
        if node < cells or norm(mesh.waypoints[node - cells].point - point) < 1e-9:
            continue
        centre, costs[i] = mesh.waypoints[node - cells], math.inf
        for arc in range(centre.first_arc - 1, centre.stop_arc):
            member = node if arc < centre.first_arc else wide(mesh.heads[arc])
            waypoint: Waypoint = mesh.waypoints[member - cells]
            start, end = (point, waypoint.point) if backwards else (waypoint.point, point)
            if waypoint.width >= width:
                step = price(ground, params, node, start, end, member == node)
                costs[i] = min(costs[i], field[member] + step)
