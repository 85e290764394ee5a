"""Where, between a node and the next, an outline crosses the lattice."""

import math
from typing import Any

from navcore.ground.voxels.columns import BRIDGED, TERRAIN, Columns, Nodes
from navcore.ground.voxels.faces import height_over
from navcore.ground.voxels.facets import COPLANAR
from navcore.ground.voxels.lattice import SLACK, column_at, heading_of, offset_of
from navcore.ground.voxels.linking import LEAST_REACH
from navcore.ground.voxels.obstacles import cells_to_terrain_edge, extent_of_floor
from navcore.jit import helper, inline, wide
from navcore.plane import dot, norm, scaled
from navcore.records import Records

# What a point of an outline lies on. A loose one is known only to within a cell.
WALL, LEDGE, JOIN, LOOSE = 0, 1, 2, 3
TIGHT = 0.002  # m by which a simplified outline may reach into a wall, or over a ledge
_LOOSE_REACH = 0.45  # cells
_STEP_SLACK = 0.02  # m by which the line of a step may be moved
_CREASE = 0.03  # m of height that moving the line between two slopes may cost

Crossing = tuple[complex, int, float]  # a point, what it lies on, and the cells that it may move


@inline
def edge_crossing(columns: Columns, nodes: Nodes, number: int, side: int) -> Crossing:
    """Where a node's floor ends, on a side on which it has no link."""
    node, sizes = nodes.rows[number], columns.sizes
    wall = nodes.reach[number, side]
    foot = complex(node.x, node.y) + scaled(heading_of(side), wall)
    if wall < 1 and node.face >= 0 and not math.isnan(height_over(columns.faces[node.face], foot)):
        ledge = math.inf
    else:
        ledge = _cells_to_ledge(columns, node, side, min(wall, 1.0))
        ledge = min(ledge, _cells_to_other_floor(columns, nodes, node, side))
    if min(wall, ledge) >= 1:
        reach, kind, slack = _LOOSE_REACH, LOOSE, 1.0
    else:
        reach, kind, slack = min(wall, ledge), WALL if wall <= ledge else LEDGE, TIGHT / sizes.cell
    return _along(node, side, reach), kind, slack


@inline
def _cells_to_other_floor(columns: Columns, nodes: Nodes, node: Any, side: int) -> float:
    """How far a floor may go before it meets one that stops short of it, as below a high step."""
    east, north = offset_of(side)
    column = column_at(columns.grid, node.x + east, node.y + north)
    number = wide(nodes.heads[column])
    while number >= 0:
        other, back = nodes.rows[number], nodes.reach[number, side ^ 2]
        if back < 1 and not other.is_dead and 0 < node.z - other.z < columns.sizes.height:
            return float(1 - back - columns.sizes.skin)
        number = wide(other.next)
    return math.inf


@inline
def _along(node: Any, side: int, reach: float) -> complex:
    reach = min(max(reach, LEAST_REACH), 1 - LEAST_REACH)
    return complex(node.x, node.y) + scaled(heading_of(side), reach)


@inline
def _cells_to_ledge(columns: Columns, node: Any, side: int, limit: float) -> float:
    if node.face == BRIDGED:
        return math.inf
    sizes, (east, north) = columns.sizes, offset_of(side)
    here = columns.ground[column_at(columns.grid, node.x, node.y)] - node.z
    there = columns.ground[column_at(columns.grid, node.x + east, node.y + north)] - node.z
    if abs(there) <= sizes.step + SLACK or (node.face == TERRAIN and not math.isnan(there)):
        return math.inf
    reach = extent_of_floor(columns, node, side, sizes.step + SLACK, limit)
    if abs(here) <= sizes.step + SLACK and math.isnan(there):
        return max(reach, cells_to_terrain_edge(columns, node, side))
    if math.isnan(here) and there > 0:  # in a hole, against its side
        return min(reach, cells_to_terrain_edge(columns, node, side) - sizes.skin)
    return reach


@helper
def join_crossing(
    columns: Columns, nodes: Nodes, facets: Records, number: int, side: int
) -> Crossing:
    """Where a node's region gives way to that of the node linked to it. Both get the same."""
    if side >= 2:
        number, side = wide(nodes.links[number, side]), side - 2
    node, beside = nodes.rows[number], nodes.rows[nodes.links[number, side]]
    heading, cell = heading_of(side), columns.sizes.cell
    # How far the other's plane is above this one's, at each of the two.
    near = beside.z - dot(beside.gradient, heading) - node.z
    far = beside.z - dot(node.gradient, heading) - node.z
    bend = min(max(_CREASE / max(norm(beside.gradient - node.gradient), 1e-9), 0.2), 2.0)
    is_seam = (node.face == TERRAIN) != (beside.face == TERRAIN)
    one, other = facets[node.facet], facets[beside.facet]
    is_sharp = (one.is_broad and not one.is_tread) or (other.is_broad and not other.is_tread)
    is_plain = is_seam or node.barred != beside.barred or node.cover != beside.cover
    if not (is_sharp or is_plain):  # Neither side has its true height anyway.
        return _along(node, side, 0.5), LOOSE, max(bend, 1.0)
    if near * far < 0 and abs(near - far) > 1e-6:
        return _along(node, side, near / (near - far)), JOIN, min(bend, 1.0) if is_seam else bend
    if is_seam or min(abs(near), abs(far)) > _CREASE or node.cover != beside.cover:
        if near + far > 0:
            reach = 1 - _cells_on_plane(columns, beside, side + 2)
        else:
            reach = _cells_on_plane(columns, node, side)
        if 0 <= reach <= 1:
            is_step = one.is_broad and other.is_broad
            return _along(node, side, reach), JOIN, max(_STEP_SLACK / cell, 0.2) if is_step else 1.0
    return _along(node, side, 0.5), LOOSE, 1.0 if is_plain else max(bend, 1.0)


@inline
def _cells_on_plane(columns: Columns, node: Any, side: int) -> float:
    if node.face == BRIDGED:
        return math.inf
    if node.face != TERRAIN:
        return extent_of_floor(columns, node, side, COPLANAR / 2, 1.0)
    east, north = offset_of(side)
    is_hole = math.isnan(columns.ground[column_at(columns.grid, node.x + east, node.y + north)])
    return cells_to_terrain_edge(columns, node, side) if is_hole else math.inf
