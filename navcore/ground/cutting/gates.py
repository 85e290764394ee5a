"""Gates: the narrowest places between walls, each a line from a corner to the wall across from it.

A disc gets from one place to another just if a point can without crossing a gate shorter than the
disc is wide. So gates are cut in as edges, and one graph with their widths serves every radius.
They do the work of the refinements in Kallmann's local clearance triangulation.
"""

import math

import numpy as np

from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf, spatial_order, tree_over
from navcore.ground.cutting.outlines import GATE, SEGMENT, Outlines, Segment
from navcore.ground.cutting.room import with_room
from navcore.ground.polygons import HAIR, WALL, Edge, Ground, Polygon, Wall, z_on
from navcore.ground.walls import Spot, share_storey, spot_of_wall
from navcore.jit import helper, inline, kernel
from navcore.plane import cross, dot, nearest_on, norm, scaled, unit
from navcore.records import Records
from navcore.terrain.surface import Surface, height_at

NO_GATES = np.zeros(0, SEGMENT)


def find_gates(
    surface: Surface, walls: Records, others: Records, reach: float, body_height: float
) -> Records:
    """The gates under twice `reach` long, among `walls` and between those and `others`."""
    count, others = len(walls), others.take(spatial_order(others["end"]))
    walls = np.concatenate([walls, others], dtype=WALL)
    tree = tree_over(walls["start"], walls["end"])

    def attempt(room: int) -> Records | None:
        gates = np.empty(room, SEGMENT)
        found = _find(surface, walls, tree, count, 2 * reach, body_height, gates)
        return gates[:found] if found <= room else None

    return with_room(attempt, count // 4 + 16)


@kernel
def _find(
    surface: Surface,
    walls: Records,
    tree: Records,
    own: int,
    longest: float,
    body_height: float,
    gates: Records,
) -> int:
    count = 0
    for number in range(len(walls)):
        wall: Wall = walls[number]
        corner = Spot(wall.end, wall.end_z, wall.on_terrain)
        leaf = (
            NO_LEAF
            if wall.pivot_node == NO_NODE
            else next_leaf(tree, 0, wall.end, wall.end, longest)
        )
        while leaf != NO_LEAF:
            other: Wall = walls[item_at(tree, leaf)]
            foot = spot_of_wall(other, wall.end)
            is_gate = (
                min(number, item_at(tree, leaf)) < own
                and 1e-5 < norm(foot.point - wall.end) < longest - 1e-6
                and _face_each_other(wall, other, foot.point)
                and share_storey(corner, foot, body_height)
                and _is_empty_between(walls, tree, corner, foot, body_height)
            )
            if is_gate and count < len(gates):
                _write_gate(surface, corner, foot, body_height, gates[count])
            count += is_gate
            leaf = next_leaf(tree, leaf + 1, wall.end, wall.end, longest)
    return count


@inline
def _face_each_other(wall: Wall, other: Wall, foot: complex) -> bool:
    is_in_front = cross(unit(other.end - other.start), wall.end - other.start) > 1e-7
    return is_in_front and dot(unit(wall.end - wall.start), foot - wall.end) > -HAIR


@helper
def _is_empty_between(walls: Records, tree: Records, one: Spot, other: Spot, height: float) -> bool:
    """Whether no wall enters the circle that has a gate as its diameter."""
    middle = scaled(one.point + other.point, 0.5)
    radius = norm(other.point - one.point) / 2 - HAIR  # A corner's last hair is no wall.
    centre = Spot(middle, (one.z + other.z) / 2, one.on_terrain and other.on_terrain)
    leaf = next_leaf(tree, 0, middle, middle, radius)
    while leaf != NO_LEAF:
        spot = spot_of_wall(walls[item_at(tree, leaf)], middle)
        if norm(spot.point - middle) < radius and share_storey(centre, spot, height):
            return False
        leaf = next_leaf(tree, leaf + 1, middle, middle, radius)
    return True


@inline
def _write_gate(surface: Surface, one: Spot, other: Spot, height: float, gate: Segment) -> None:
    gate.start, gate.end, gate.region = one.point, other.point, GATE
    gate.low, gate.high = min(one.z, other.z) - height / 2, max(one.z, other.z) + height / 2
    gate.on_terrain = one.on_terrain or other.on_terrain
    if surface.heights.size and not gate.on_terrain:
        below = height_at(surface, scaled(one.point + other.point, 0.5))
        gate.on_terrain = gate.low < below < gate.high


@kernel
def set_widths(ground: Ground, outlines: Outlines) -> None:
    """Give each edge that lies along a gate the gate's length as its width."""
    for number in range(len(ground.polygons)):
        polygon: Polygon = ground.polygons[number]
        for side in range(polygon.first_edge, polygon.stop_edge):
            edge: Edge = ground.edges[side]
            if edge.beyond != NO_NODE:
                edge.width = _width_of(ground, outlines, polygon, edge)


@inline
def _width_of(ground: Ground, outlines: Outlines, polygon: Polygon, edge: Edge) -> float:
    tree, middle, width = outlines.tree, scaled(edge.start + edge.end, 0.5), math.inf
    leaf = next_leaf(tree, 0, middle, middle, 1e-4)
    while leaf != NO_LEAF:
        gate: Segment = outlines.segments[outlines.order[item_at(tree, leaf)]]
        leaf, span = next_leaf(tree, leaf + 1, middle, middle, 1e-4), gate.end - gate.start
        if gate.region != GATE or norm(nearest_on(gate.start, gate.end, middle) - middle) > 1e-4:
            continue
        is_level = gate.low < z_on(ground.surface, polygon, middle) < gate.high
        is_along = abs(cross(unit(span), edge.end - edge.start)) < 1e-4
        if is_along and (gate.on_terrain if polygon.cell != NO_NODE else is_level):
            width = min(width, norm(span))
    return width
