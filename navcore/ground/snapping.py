"""Puts points on the ground: on the storey that their z names, or else on the nearest open one."""

import cmath
import math
from typing import NamedTuple

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf
from navcore.ground.polygons import (
    HAIR,
    Ground,
    Polygon,
    cell_count,
    closed_since,
    holds,
    nearest_in,
    node_near,
    terrain_node_at,
    z_on,
)
from navcore.ground.walks import walk
from navcore.ground.walls import Spot, cells_within, find_room, share_storey
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import norm, scaled, within
from navcore.terrain.places import RegionFilter
from navcore.terrain.surface import height_at, node_at

_ABOVE, _BELOW = 1.5, 0.5  # A point is more likely over its floor than under it.
_BEARINGS = 32
_INSET = 1e-4  # of a cell, clear of any rounding at its side


class Snap(NamedTuple):
    """How points may be moved."""

    reach: float  # metres
    step: float  # by which a floor may lie above a point that is on it
    among: RegionFilter


class _Nearest(NamedTuple):
    point: complex
    node: int
    score: float


@kernel
def move_to_ground(ground: Ground, snap: Snap, points: Points, zs: Floats, nodes: Ints) -> None:
    """Move each point to the nearest open ground in reach, and write its node or else NO_NODE."""
    for i in range(len(points)):
        point, z = complex(points[i]), zs[i]
        if cell_count(ground):
            points[i], nodes[i], _ = _on_terrain(ground, snap, point, z)
        else:
            points[i], nodes[i], _ = _on_level(ground, snap, point, z)


@inline
def _qualifies(ground: Ground, among: RegionFilter, node: int) -> bool:
    is_wanted = node != NO_NODE and (not len(among.wanted) or among.wanted[among.regions[node]])
    return is_wanted and closed_since(ground, node) == 0


@helper
def floor_under(ground: Ground, point: complex, top: float) -> tuple[int, float]:
    """The highest floor at a point that is not over `top`, or NO_NODE; and its z."""
    tree, best, highest = ground.polygon_tree, wide(NO_NODE), -math.inf
    leaf = next_leaf(tree, 0, point, point, 1e-6)
    while leaf != NO_LEAF:
        polygon: Polygon = ground.polygons[item_at(tree, leaf)]
        z = z_on(ground.surface, polygon, point)
        if z > highest and not z > top and holds(ground.edges, polygon, point):
            best, highest = cell_count(ground) + item_at(tree, leaf), z
        leaf = next_leaf(tree, leaf + 1, point, point, 1e-6)
    return best, highest


@helper
def storey_at(ground: Ground, point: complex, z: float) -> tuple[int, Spot]:
    """On terrain, the storey at a point that is nearest to `z`; the terrain's own if that is NaN.

    Terrain that is built on is a storey too, but with no node unless a floor takes its place.
    """
    surface, tree, node = ground.surface, ground.polygon_tree, terrain_node_at(ground, point)
    spot = Spot(point, height_at(surface, point), True)
    has_terrain = node_at(surface, point) >= 0
    if math.isnan(z) and node != NO_NODE:
        return node, spot
    aim = z if not math.isnan(z) else spot.z if has_terrain else -1e9
    least = (
        abs(spot.z - aim) + (node == NO_NODE) * ground.body_height / 2 if has_terrain else math.inf
    )
    leaf = next_leaf(tree, 0, point, point, 1e-6)
    while leaf != NO_LEAF:
        polygon: Polygon = ground.polygons[item_at(tree, leaf)]
        height = z_on(surface, polygon, point)
        is_nearer = polygon.cell == NO_NODE and abs(height - aim) < least
        if is_nearer and holds(ground.edges, polygon, point):
            node, spot = cell_count(ground) + item_at(tree, leaf), Spot(point, height, False)
            least = abs(height - aim)
        leaf = next_leaf(tree, leaf + 1, point, point, 1e-6)
    return node, spot


@helper
def _on_terrain(ground: Ground, snap: Snap, point: complex, z: float) -> _Nearest:
    node, storey = storey_at(ground, point, z)
    if _qualifies(ground, snap.among, node):
        return _Nearest(point, node, 0.0)
    best, metres = _Nearest(point, wide(NO_NODE), snap.reach + 2 * HAIR), ground.surface.cell_size
    whole = norm(point) + sum(ground.surface.heights.shape) * ground.surface.cell_size
    while True:
        metres = min(metres, best.score)
        best = _nearest_polygon(ground, snap, storey, metres, math.inf, best)
        best = _nearest_cell(ground, snap, storey, metres, best)
        if metres >= min(best.score, whole):
            return best
        metres *= 2


@helper
def _on_level(ground: Ground, snap: Snap, point: complex, z: float) -> _Nearest:
    node, height = floor_under(ground, point, z + snap.step)
    is_far = abs(z - height) > min(snap.reach, ground.body_height) + HAIR
    if not is_far and _qualifies(ground, snap.among, node):
        return _Nearest(point, node, 0.0)
    # A point in the air of one storey must not go through its ceiling to the next.
    climb = ground.body_height / 2 if z - height < 2 * ground.body_height else math.inf
    best, metres = _Nearest(point, wide(NO_NODE), math.inf), 1.0
    if not len(ground.polygon_tree):
        return best
    box = ground.polygon_tree[0]
    whole = norm(point - box.low) + norm(box.high - box.low)
    while True:
        metres = min(metres, best.score, snap.reach + 2 * HAIR)
        best = _nearest_polygon(ground, snap, Spot(point, z, False), metres, climb, best)
        if metres >= min(best.score, snap.reach, whole):
            return best
        metres *= 2


@inline
def _score(ground: Ground, snap: Snap, given: Spot, found: Spot, climb: float) -> float:
    """How far off some ground counts as being. It is infinite for ground that will not do."""
    run, rise = norm(found.point - given.point), 0.0 if math.isnan(given.z) else found.z - given.z
    if cell_count(ground):
        is_level = share_storey(given, found, ground.body_height) or math.isnan(given.z)
        return run if is_level else run + abs(rise)
    if rise > climb or norm(complex(run, rise)) > snap.reach + 2 * HAIR:
        return math.inf
    return norm(complex(run, rise * (_ABOVE if rise > 0 else _BELOW)))


@helper
def _nearest_polygon(
    ground: Ground, snap: Snap, given: Spot, metres: float, climb: float, best: _Nearest
) -> _Nearest:
    tree, point = ground.polygon_tree, given.point
    leaf = next_leaf(tree, 0, point, point, metres)
    while leaf != NO_LEAF:
        polygon: Polygon = ground.polygons[item_at(tree, leaf)]
        node, leaf = (
            cell_count(ground) + item_at(tree, leaf),
            next_leaf(tree, leaf + 1, point, point, metres),
        )
        if _qualifies(ground, snap.among, node):
            spot = nearest_in(ground.edges, polygon, point)
            spot += within(polygon.centre - spot, HAIR) if spot != point else 0.0j
            found = Spot(spot, z_on(ground.surface, polygon, spot), polygon.cell != NO_NODE)
            score = _score(ground, snap, given, found, climb)
            best = _Nearest(spot, node, score) if score < best.score else best
    return best


@helper
def _nearest_cell(
    ground: Ground, snap: Snap, given: Spot, metres: float, best: _Nearest
) -> _Nearest:
    surface, point = ground.surface, given.point
    (rows, columns), half = surface.heights.shape, (0.5 - _INSET) * surface.cell_size
    for north in cells_within(surface, point.imag - metres, point.imag + metres, 1, 0):
        for east in cells_within(surface, point.real - metres, point.real + metres, 0, 0):
            node = (rows - 1 - north) * columns + east
            centre = scaled(complex(east, north), surface.cell_size)
            x, y = (point - centre).real, (point - centre).imag
            spot = centre + complex(min(max(x, -half), half), min(max(y, -half), half))
            slack = 2 * _INSET * surface.cell_size
            if norm(spot - point) - slack < best.score and _qualifies(ground, snap.among, node):
                found = Spot(spot, height_at(surface, spot), True)
                score = _score(ground, snap, given, found, math.inf) - slack
                best = _Nearest(spot, node, score) if score < best.score else best
    return best


@kernel
def make_room(
    ground: Ground, radii: Floats, rim: int, squeezes: bool, points: Points, nodes: Ints
) -> None:
    """Move each point until it is its radius from all walls, or else set its node to NO_NODE."""
    for i in range(len(points)):
        if nodes[i] != NO_NODE:
            points[i], nodes[i] = find_room(ground, nodes[i], points[i], radii[i], rim, squeezes)


@kernel
def walk_out(ground: Ground, radius: float, limit: float, points: Points, nodes: Ints) -> None:
    """Move each point on closed ground to where it can walk off that within `limit` metres.

    Its node becomes NO_NODE if it cannot.
    """
    for i in range(len(points)):
        if nodes[i] != NO_NODE and closed_since(ground, nodes[i]):
            points[i], nodes[i] = _way_out(ground, nodes[i], complex(points[i]), radius, limit)


@helper
def _way_out(
    ground: Ground, node: int, point: complex, radius: float, limit: float
) -> tuple[complex, int]:
    distance = max(radius, 0.1)
    while distance <= limit:
        for bearing in range(_BEARINGS):
            spot = point + cmath.rect(distance, 2 * math.pi * bearing / _BEARINGS)
            last, _, has_arrived = walk(ground, node, point, spot, 0.0)
            if has_arrived and not closed_since(ground, last):
                spot, last = find_room(ground, last, spot, radius, wide(0), False)
                if last != NO_NODE:
                    return spot, last
        distance *= 1.15
    return point, wide(NO_NODE)


@kernel
def locate(ground: Ground, points: Points, zs: Floats, nodes: Ints) -> None:
    """Write the node at each point that is within half a storey of its z, open or not."""
    for i in range(len(points)):
        nodes[i] = node_near(ground, complex(points[i]), zs[i], ground.body_height / 2)


@kernel
def find_closed(ground: Ground, nodes: Ints, closed: Bools) -> None:
    for i in range(len(nodes)):
        closed[i] = nodes[i] != NO_NODE and closed_since(ground, nodes[i]) != 0


@kernel
def find_ground(
    ground: Ground, points: Points, zs: Floats, step: float, margin: float, nodes: Ints
) -> None:
    """Write the node under each point. A level's floors reach `margin` metres past their edges."""
    for i in range(len(points)):
        point, z = complex(points[i]), zs[i]
        if cell_count(ground):
            nodes[i] = storey_at(ground, point, z)[0]
            continue
        nodes[i], height = floor_under(ground, point, z + step)
        if nodes[i] == NO_NODE or z - height > ground.body_height - step:
            beside = _floor_beside(ground, point, height + ground.body_height, z + step, margin)
            nodes[i] = nodes[i] if beside == NO_NODE else beside


@helper
def _floor_beside(ground: Ground, point: complex, low: float, high: float, margin: float) -> int:
    """The nearest floor within a margin, on the highest storey that has one between two heights."""
    tree, best, least, highest = ground.polygon_tree, wide(NO_NODE), math.inf, -math.inf
    leaf = next_leaf(tree, 0, point, point, margin)
    while leaf != NO_LEAF:
        polygon: Polygon = ground.polygons[item_at(tree, leaf)]
        spot = nearest_in(ground.edges, polygon, point)
        z, run = z_on(ground.surface, polygon, spot), norm(spot - point)
        is_better = z - highest >= ground.body_height
        is_better |= z - highest > -ground.body_height and run < least
        if is_better and run <= margin and z >= low and not z > high:
            best, least, highest = item_at(tree, leaf), run, z
        leaf = next_leaf(tree, leaf + 1, point, point, margin)
    return best


@kernel
def list_storeys(ground: Ground, points: Points, zs: Floats) -> None:
    """Fill each point's row with the z of the floors there, from the top down, and then -inf."""
    for i in range(len(points)):
        top = math.inf
        for storey in range(zs.shape[1]):
            zs[i, storey] = floor_under(ground, complex(points[i]), top)[1]
            top = zs[i, storey] - ground.body_height / 2
