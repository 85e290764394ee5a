"""How much room there is round a point. The sides of holes and of closed cells are walls too."""

import cmath
import math
from typing import NamedTuple

from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf
from navcore.ground.polygons import (
    Ground,
    Marks,
    Wall,
    is_terrain,
    is_whole_cell,
    z_at,
)
from navcore.ground.walks import walk
from navcore.jit import helper, inline, wide
from navcore.plane import dot, left_of, nearest_on, norm, scaled, unit
from navcore.terrain.surface import Surface, is_open, is_whole

_PUSHES, _RINGS, _BEARINGS = 8, 12, 24
_FARTHEST = 4.0  # radii by which a point is moved to find room
_DRIFT = 0.35  # how much a storey's height may change for each metre


class Spot(NamedTuple):
    """A point on the ground, with what tells its storey."""

    point: complex
    z: float
    on_terrain: bool


class Contact(NamedTuple):
    """The distance from the nearest wall, and the direction that leads away from that."""

    distance: float
    away: complex


NO_CONTACT = Contact(math.inf, 0.0j)


@inline
def spot_on(ground: Ground, node: int, point: complex) -> Spot:
    return Spot(point, z_at(ground, node, point), is_terrain(ground, node))


@inline
def spot_of_wall(wall: Wall, point: complex) -> Spot:
    """The point of a wall that is nearest to another."""
    span = wall.end - wall.start
    share = min(max(dot(point - wall.start, span) / dot(span, span), 0.0), 1.0)
    z = wall.start_z + share * (wall.end_z - wall.start_z)
    return Spot(wall.start + scaled(span, share), z, wall.on_terrain)


@inline
def share_storey(one: Spot, other: Spot, body_height: float) -> bool:
    if one.on_terrain and other.on_terrain:
        return True
    return abs(one.z - other.z) < body_height / 2 + _DRIFT * norm(one.point - other.point)


@inline
def is_open_cell(surface: Surface, east: int, north: int) -> bool:
    rows, columns = surface.heights.shape
    return 0 <= east < columns and 0 <= north < rows and is_open(surface, rows - 1 - north, east)


@inline
def has_cell_wall(surface: Surface, marks: Marks, east: int, north: int, side: complex) -> bool:
    """Whether a cell that is not open faces a whole, open one on this side.

    Beside a cut cell the polygons have their own walls, or else lead on to a bridge.
    """
    (rows, columns), x, y = surface.heights.shape, east + int(side.real), north + int(side.imag)
    return is_open_cell(surface, x, y) and is_whole_cell(marks, (rows - 1 - y) * columns + x)


@inline
def cells_within(surface: Surface, low: float, high: float, axis: int, rim: int) -> range:
    """The cells along an axis that reach between two coordinates, with `rim` more off the map."""
    count, per_metre = surface.heights.shape[1 - axis], 1 / surface.cell_size
    first = min(max(low * per_metre + 0.5, -rim), count + rim)
    return range(math.floor(first), math.floor(min(max(high * per_metre + 1.5, -rim), count + rim)))


@inline
def may_have_cell_walls(surface: Surface, a: complex, b: complex, margin: float, rim: int) -> bool:
    """False only if no cell's wall is near a line. With a `rim` of 1 the map's edge is a wall."""
    (rows, columns), size = surface.heights.shape, surface.cell_size
    if not is_whole(surface):
        return True
    least = min(min(a.real, b.real), min(a.imag, b.imag)) + size / 2
    east, north = (columns - 0.5) * size, (rows - 0.5) * size
    return rim > 0 and min(least, east - max(a.real, b.real), north - max(a.imag, b.imag)) < margin


@inline
def nearest_wall(ground: Ground, spot: Spot, limit: float, rim: int) -> Contact:
    """The nearest wall on a spot's storey. The distance is `limit` if none is nearer."""
    return next_wall(ground, spot, limit, rim, (NO_CONTACT, NO_CONTACT))


@inline
def _is_hidden(start: complex, end: complex, known: tuple[Contact, Contact]) -> bool:
    """Whether a wall, whose ends are relative to a spot, lies behind a known contact's tangent."""
    for contact in known:
        if max(dot(start, contact.away), dot(end, contact.away)) < 1e-4 - contact.distance:
            return True
    return False


@helper
def next_wall(
    ground: Ground, spot: Spot, limit: float, rim: int, known: tuple[Contact, Contact]
) -> Contact:
    """The nearest wall that a body which keeps off the `known` ones might still meet."""
    tree, point, contact = ground.wall_tree, spot.point, Contact(limit, 0.0j)
    leaf = next_leaf(tree, 0, point, point, limit)
    while leaf != NO_LEAF:
        wall: Wall = ground.walls[item_at(tree, leaf)]
        foot = spot_of_wall(wall, point)
        distance = norm(point - foot.point)
        is_new = distance < contact.distance and not _is_hidden(
            wall.start - point, wall.end - point, known
        )
        if is_new and share_storey(spot, foot, ground.body_height):
            away = point - foot.point if distance > 1e-5 else left_of(wall.end - wall.start)
            contact = Contact(distance, unit(away))
        leaf = next_leaf(tree, leaf + 1, point, point, contact.distance)
    if spot.on_terrain and may_have_cell_walls(ground.surface, point, point, limit, rim):
        return _nearest_cell_wall(ground.surface, ground.marks, point, contact, rim, known)
    return contact


@helper
def _nearest_cell_wall(
    surface: Surface,
    marks: Marks,
    point: complex,
    contact: Contact,
    rim: int,
    known: tuple[Contact, Contact],
) -> Contact:
    reach, half = contact.distance, surface.cell_size / 2
    for north in cells_within(surface, point.imag - reach, point.imag + reach, 1, rim):
        for east in cells_within(surface, point.real - reach, point.real + reach, 0, rim):
            if is_open_cell(surface, east, north):
                continue
            for side in (1.0 + 0.0j, 1.0j, -1.0 + 0.0j, -1.0j):
                middle = scaled(complex(2 * east, 2 * north) + side, half)
                span = scaled(left_of(side), half)
                away = point - nearest_on(middle - span, middle + span, point)
                is_new = norm(away) < contact.distance and not _is_hidden(
                    middle - span - point, middle + span - point, known
                )
                if is_new and has_cell_wall(surface, marks, east, north, side):
                    contact = Contact(norm(away), unit(away) if norm(away) > 1e-5 else side)
    return contact


@helper
def find_room(
    ground: Ground, node: int, point: complex, radius: float, rim: int, squeezes: bool
) -> tuple[complex, int]:
    """A point near by that is `radius` from all walls, and its node; or else NO_NODE.

    A straight walk leads there, and passes no gap that is too narrow unless the body `squeezes`.
    """
    here, passing, limit = point, 0.0 if squeezes else radius, _FARTHEST * radius
    there_node = node
    for _ in range(_PUSHES):
        contact = nearest_wall(ground, spot_on(ground, there_node, here), radius, rim)
        if contact.distance >= radius - 1e-9:
            return here, there_node
        here += scaled(contact.away, radius - contact.distance + 1e-7)
        there_node, _, has_arrived = walk(ground, node, point, here, passing)
        if not has_arrived or norm(here - point) > limit:
            break
    return _search_for_room(ground, node, point, radius, rim, passing)


@helper
def _search_for_room(
    ground: Ground, node: int, point: complex, radius: float, rim: int, passing: float
) -> tuple[complex, int]:
    """Try rings round a point in a nook, from which a push off one wall leads into another."""
    for ring in range(1, _RINGS + 1):
        for bearing in range(_BEARINGS):
            distance = _FARTHEST * radius * (ring / _RINGS) ** 1.5
            here = point + cmath.rect(distance, 2 * math.pi * bearing / _BEARINGS)
            there_node, _, has_arrived = walk(ground, node, point, here, passing)
            if has_arrived:
                room = nearest_wall(ground, spot_on(ground, there_node, here), radius, rim).distance
                if room >= radius:
                    return here, there_node
    return point, wide(NO_NODE)


@inline
def rim_for(ground: Ground, radius: float) -> int:
    """1 if the map's edge is a wall to a route. Any path of cells keeps half a cell from that."""
    return int(2 * radius > ground.surface.cell_size)
