"""A district's part of the search graph.

Its nodes are the polygons' centres, and then waypoints: on the edges between polygons, on the seams
with whole cells, and at the ends of links. Within a polygon every node is joined to every other.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf
from navcore.ground.polygons import (
    HAIR,
    Edge,
    Ground,
    Polygon,
    Wall,
    cell_count,
    closed_since,
    is_terrain,
    polygon_at,
    z_at,
)
from navcore.ground.walks import floor_rate
from navcore.jit import helper, inline, kernel, wide
from navcore.mobility import CostParameters, cost_rate, eased
from navcore.plane import dot, norm, scaled, unit, within
from navcore.records import Index, Records, record_type
from navcore.terrain.lines import cost_in_cells
from navcore.terrain.pieces import piece_at
from navcore.terrain.places import Places
from navcore.terrain.surface import centre_of, in_cells

# A path of cells can cost this much more than a line. Polygons on terrain are priced so too, or
# each would be a way that the landmarks do not know.
CROOKED = 1.1
_SAME = 2e-5  # m between two points that are one
_SPACING, _MOST_ON_EDGE = 4.0, 3  # m between the waypoints of an edge


class Waypoint:
    """A node of the graph that is no cell."""

    first_arc: Index
    first_needed: Index  # The arcs before it lead to the centres of flat floors, and no further.
    stop_arc: Index
    one: Index  # the polygon that it is in
    other: Index  # the polygon or cell across its edge, or NO_NODE
    left_pivot: Index  # the node under `left` if that is just outside a wall's corner, or NO_NODE
    right_pivot: Index
    width: float
    point: complex
    left: complex  # the ends of its edge, on the way from `one` to `other`
    right: complex


WAYPOINT = record_type(Waypoint)


class Mesh(NamedTuple):
    """Waypoints and their arcs, each of which has a reverse. Seams lead in from whole cells."""

    waypoints: Records  # node less the number of cells
    heads: Ints32
    costs: Floats
    back_costs: Floats  # from the head


def mesh_of(ground: Ground, params: CostParameters, stops: Places, widths: Floats) -> Mesh:
    """The graph of some ground. Its last waypoints are the `stops`, where links end."""
    cells, count = ground.surface.heights.size, len(ground.polygons)
    waypoints = np.zeros(count + _MOST_ON_EDGE * len(ground.edges) + len(widths), WAYPOINT)
    used = _place(ground, params.has_limits, waypoints)
    waypoints = waypoints[: used + len(widths)].copy()
    ends = waypoints[used:]
    ends["point"], ends["one"], ends["other"], ends["width"] = *stops, NO_NODE, widths
    sides = np.concatenate([waypoints["one"], waypoints["other"]]).astype(np.int64)
    members = np.argsort(sides, kind="stable")
    firsts = np.searchsorted(sides[members], cells + np.arange(count + 1))
    degrees = np.where(sides >= cells, np.diff(firsts)[(sides - cells).clip(0)] - 1, sides >= 0)
    degrees = degrees.reshape(2, -1).sum(axis=0)
    waypoints["first_arc"] = waypoints["stop_arc"] = degrees.cumsum() - degrees
    mesh = Mesh(waypoints, np.empty(degrees.sum(), np.int32), *np.empty((2, degrees.sum())))
    _join(ground, params, members % max(len(waypoints), 1), firsts, mesh)
    return mesh


@kernel
def _place(ground: Ground, has_limits: bool, waypoints: Records) -> int:
    count = len(ground.polygons)
    for number in range(len(ground.polygons)):
        polygon: Polygon = ground.polygons[number]
        node, centre = cell_count(ground) + number, waypoints[number]
        centre.point, centre.one, centre.other = polygon.centre, node, NO_NODE
        centre.width = math.inf
        for side in range(polygon.first_edge, 0 if polygon.closed else polygon.stop_edge):
            edge: Edge = ground.edges[side]
            is_way = edge.beyond != NO_NODE and closed_since(ground, wide(edge.beyond)) == 0
            if is_way and edge.beyond < node and norm(edge.end - edge.start) >= HAIR:
                count = _place_on_edge(ground, has_limits, node, edge, waypoints, count)
    return count


@helper
def _place_on_edge(
    ground: Ground, has_limits: bool, node: int, edge: Edge, waypoints: Records, count: int
) -> int:
    first: Waypoint = waypoints[count]
    first.one, first.other, first.width = node, edge.beyond, edge.width
    first.left, first.left_pivot = _post(ground, node, edge.end, edge.start)
    first.right, first.right_pivot = _post(ground, node, edge.start, edge.end)
    span, on_terrain = edge.end - edge.start, is_terrain(ground, node)
    number = min(math.ceil(norm(span) / _SPACING), _MOST_ON_EDGE) | on_terrain
    for k in range(number):
        waypoints[count + k] = waypoints[count]
        waypoints[count + k].point = edge.start + scaled(span, (k + 0.5) / number)
    if has_limits and on_terrain:
        middle = waypoints[count + number // 2]
        middle.point = _on_line_of_centres(ground, node, edge, middle.point)
    return count + number


@inline
def _on_line_of_centres(ground: Ground, node: int, edge: Edge, usual: complex) -> complex:
    """Where an edge crosses a row or column of centres. Beside a cliff only those are level."""
    centre, span = (
        centre_of(ground.surface, wide(polygon_at(ground, node).cell)),
        edge.end - edge.start,
    )
    axis = 1.0 + 0.0j if abs(span.real) > abs(span.imag) else 1.0j
    share = dot(centre - edge.start, axis) / dot(span, axis)
    return edge.start + scaled(span, share) if 0.02 < share < 0.98 else usual


@helper
def _post(ground: Ground, node: int, end: complex, other_end: complex) -> tuple[complex, int]:
    """Where a path would bend round an edge's end; and the node there, if that is a pivot."""
    tree = ground.wall_tree
    z = z_at(ground, node, end + scaled(polygon_at(ground, node).centre - end, 1e-6))
    leaf = next_leaf(tree, 0, end, end, _SAME)
    while leaf != NO_LEAF:
        wall: Wall = ground.walls[item_at(tree, leaf)]
        leaf = next_leaf(tree, leaf + 1, end, end, _SAME)
        is_level = min(wall.start_z, wall.end_z) - ground.body_height / 2 < z
        is_level &= z < max(wall.start_z, wall.end_z) + ground.body_height / 2
        if is_level and wall.pivot_node != NO_NODE and norm(wall.end - end) < _SAME:
            return wall.pivot, wide(wall.pivot_node)
    # The very end may lie on a wall, or in line with one.
    return end + within(scaled(other_end - end, 0.5), 20 * HAIR), wide(NO_NODE)


@kernel
def _join(ground: Ground, params: CostParameters, members: Ints, firsts: Ints, mesh: Mesh) -> None:
    """Write the arcs. Each polygon's `members` start with its own centre."""
    cells, waypoints = cell_count(ground), mesh.waypoints
    for is_needed in (False, True):
        for number in range(len(ground.polygons)):
            polygon: Polygon = ground.polygons[number]
            first, stop = firsts[number], firsts[number + 1]
            spare = int(polygon.cell == NO_NODE and polygon.gradient == 0)
            for i in range(first + spare, stop) if is_needed else range(first, first + spare):
                for j in range(i + 1, stop):
                    _add_pair(ground, params, cells + number, members[i], members[j], mesh)
        for number in range(0 if is_needed else len(waypoints)):
            is_centre = number < len(ground.polygons)
            own = waypoints[number]
            own.first_needed = own.first_arc if is_centre else own.stop_arc
    for number in range(len(waypoints)):
        cell, point = wide(waypoints[number].other), waypoints[number].point
        if 0 <= cell < cells:
            centre = centre_of(ground.surface, cell)
            there = price(ground, params, cell, point, centre, False)
            _add_arc(mesh, number, cell, there, price(ground, params, cell, centre, point, False))


@inline
def _add_pair(
    ground: Ground, params: CostParameters, polygon: int, one: int, other: int, mesh: Mesh
) -> None:
    a, b = mesh.waypoints[one].point, mesh.waypoints[other].point
    there = price(ground, params, polygon, a, b, False)
    back = price(ground, params, polygon, b, a, False)
    _add_arc(mesh, one, cell_count(ground) + other, there, back)
    _add_arc(mesh, other, cell_count(ground) + one, back, there)


@inline
def _add_arc(mesh: Mesh, waypoint: int, head: int, cost: float, back_cost: float) -> None:
    arc = mesh.waypoints[waypoint].stop_arc
    mesh.heads[arc], mesh.costs[arc], mesh.back_costs[arc] = head, cost, back_cost
    mesh.waypoints[waypoint].stop_arc += 1


@inline
def price(
    ground: Ground, params: CostParameters, node: int, start: complex, end: complex, forced: bool
) -> float:
    """The graph's cost for a line within one node. It is never 0, which could tie a loop."""
    if is_terrain(ground, node):
        return _price_on_terrain(ground, params, start, end, forced) + 1e-9
    length = norm(end - start)
    heading = scaled(end - start, 1 / (length + 1e-300))
    rate = floor_rate(params, polygon_at(ground, node), heading, cost_rate(params, 0.0))
    return rate * length * (CROOKED if cell_count(ground) else 1.0) + 1e-9


@helper
def _price_on_terrain(
    ground: Ground, params: CostParameters, start: complex, end: complex, forced: bool
) -> float:
    """A line's cost, raised to at least that of a path of cells over the same slope."""
    surface, heading = ground.surface, unit(end - start)
    a, b = in_cells(surface, start), in_cells(surface, end)
    cost = cost_in_cells(surface, params, a, b, forced, math.inf)
    gradient = piece_at(surface, scaled(a + b, 0.5), heading, max(norm(b - a), 1e-6)).gradient
    if not dot(gradient, gradient) > 1e-6:
        return CROOKED * cost
    east, north = abs(heading.real), abs(heading.imag)
    slant = complex(math.copysign(0.5**0.5, heading.real), math.copysign(0.5**0.5, heading.imag))
    axis = unit(complex(slant.real, 0.0) if east > north else complex(0.0, slant.imag))
    by_cells = abs(east - north) * cost_rate(params, eased(params, dot(gradient, axis)))
    by_cells += 2**0.5 * min(east, north) * cost_rate(params, eased(params, dot(gradient, slant)))
    direct = cost_rate(params, eased(params, dot(gradient, heading)))
    return cost * max(1.02 * by_cells / direct, CROOKED)
