"""Collision queries against obstacles, through a bounding volume hierarchy (BVH)."""

import math
from enum import IntEnum
from typing import NamedTuple

from navcore.arrays import Points
from navcore.crowd.agents import Agent
from navcore.jit import helper, inline, wide
from navcore.plane import cross, nearest_on, norm, scaled
from navcore.records import Bits, Byte, Index, Records, record_type
from navcore.terrain.areas import FLUSH

NO_LEAF = -1
END = 2**31 - 1  # the node after the last
# Which obstacles `first_hit` tests. For AHEAD it is all, but a body may brush past those that
# routes go round, as it does past walls.
ALL, AHEAD, STILL, MOVING = range(4)
SMALL = 8.0  # radii across, up to which an obstacle that stands alone is left to avoidance

# Tests for contact use this share of a radius, so that a body at rest against a wall is free.
SLIM = 0.999
_CORE = 0.1  # the share of a radius that no body can brush past
FORESIGHT = 6.0  # seconds for which a quick obstacle is trusted to keep its velocity


class Planning(IntEnum):
    """What the planner makes of an obstacle."""

    IGNORED = 0
    IN_GRAPHS = 1
    WANTED = 2  # It is in a route's way, and the graphs have yet to take it up.
    ON_TRIAL = 3  # only while its cluster is being measured


class Solid:
    """The record of an obstacle, or of an agent that others must treat as one."""

    origin: complex
    velocity: complex
    turn: complex = 1.0  # the rotation of its edges about the origin
    reach: float  # how far it extends beyond its edges, which for a circle is the radius
    underside: float = -math.inf  # the z of its bottom
    top: float = math.inf
    lowest_ground: float  # the range of the terrain's z under it
    highest_ground: float
    layers: Bits = 1
    first_edge: Index  # its range in `Obstacles.edges`
    stop_edge: Index
    on_terrain: bool  # it stops all who are on terrain, whatever their z
    mobile: bool  # it has been moved, and has not stood for long since
    planning: Byte  # a Planning
    glides: bool  # it goes straight to its destination in the next step
    destination: complex
    drive_velocity: complex  # what it keeps when it does not glide
    rested: float  # seconds for which a mobile one has stood
    id: int


class BvhNode:
    """A bounding box in the tree, which `radix_tree` keeps up."""

    west: float
    south: float
    east: float
    north: float
    speed: float  # of the fastest obstacle inside
    child: Index  # a fork's first, whose `skip` is the second
    skip: Index  # the next node that is not its descendant; 0 for a leaf that is out of the tree
    solid: Index  # NO_LEAF unless it is a leaf
    parent: Index
    bit: Index  # of the key and serial, by which a fork divides its leaves; -1 for a leaf
    key: int
    serial: int  # tells apart the leaves that have one key


SOLID, NODE = record_type(Solid), record_type(BvhNode)


class Obstacles(NamedTuple):
    """All obstacles, in a tree of two halves: first those that stand, and then the mobile."""

    nodes: Records
    solids: Records
    edges: Points  # (edges, 2); a circle has one of no length
    first_mobile: int  # the root of the second half, or END if that is empty


class BodyFilter(NamedTuple):
    """What decides whether a body meets an obstacle."""

    radius: float
    mask: int
    head: float  # z, as is `feet`
    feet: float
    on_floor: bool = False


class Hit(NamedTuple):
    """The obstacle's edge that a moving body meets first. `solid` is NO_LEAF if there is none."""

    distance: float  # roughly how far along the way; infinite if there is none
    start: complex  # the edge, where it is now
    end: complex
    solid: int


@inline
def filter_of(agent: Agent, scale: float = 1.0) -> BodyFilter:
    """An agent's body for collision queries, with its radius times `scale`."""
    feet, head = agent.ground_z, agent.ground_z + agent.height
    return BodyFilter(agent.radius * scale, wide(agent.mask), head, feet, bool(agent.on_floor))


@inline
def next_near(
    obstacles: Obstacles, node: int, a: complex, b: complex, margin: float, seconds: float
) -> int:
    """The first leaf from `node` on that may near the box of `a` and `b` within `seconds`."""
    west, east = min(a.real, b.real), max(a.real, b.real)
    south, north = min(a.imag, b.imag), max(a.imag, b.imag)
    while node < len(obstacles.nodes):
        box: BvhNode = obstacles.nodes[node]
        gap = max(box.west - east, west - box.east, box.south - north, south - box.north)
        if gap > margin + box.speed * seconds:
            node = wide(box.skip)
        elif box.solid == NO_LEAF:
            node = wide(box.child)
        else:
            return node
    return NO_LEAF


@inline
def after(obstacles: Obstacles, leaf: int) -> int:
    return wide(obstacles.nodes[leaf].skip)


@inline
def solid_at(obstacles: Obstacles, leaf: int) -> Solid:
    solid: Solid = obstacles.solids[obstacles.nodes[leaf].solid]
    return solid


@inline
def edges_for(solid: Solid, body: BodyFilter) -> range:
    """The indices of a solid's edges, or none if the body ignores it or passes under or over."""
    # By the time that a body gets there, it stands on the ground that is there.
    feet = min(max(body.feet, solid.lowest_ground), solid.highest_ground)
    feet = body.feet if body.on_floor else feet
    is_level = solid.underside < feet + (body.head - body.feet) and feet < solid.top - FLUSH
    is_level |= solid.on_terrain and not body.on_floor
    concerns = (solid.layers & body.mask) != 0 and is_level
    return range(solid.first_edge, solid.stop_edge if concerns else solid.first_edge)


@inline
def ends_of(obstacles: Obstacles, solid: Solid, edge: int) -> tuple[complex, complex]:
    """The two ends of an edge, where its solid is now."""
    start, end = complex(obstacles.edges[edge, 0]), complex(obstacles.edges[edge, 1])
    return solid.origin + solid.turn * start, solid.origin + solid.turn * end


@helper
def _signed_distance(obstacles: Obstacles, solid: Solid, point: complex, body: BodyFilter) -> float:
    distance, inside = math.inf, False
    for edge in edges_for(solid, body):
        start, end = ends_of(obstacles, solid, edge)
        distance = min(distance, norm(point - nearest_on(start, end, point)) - solid.reach)
        rising = end.imag > point.imag
        if rising != (start.imag > point.imag):
            inside ^= rising == (cross(end - start, point - start) > 0)
    return -distance if inside else distance


@helper
def clearance(
    obstacles: Obstacles,
    point: complex,
    body: BodyFilter,
    limit: float,
    fastest: float,
    seconds: float,
) -> float:
    """The distance, up to `limit`, to the nearest obstacle that goes no faster than `fastest`.

    Obstacles are taken where they will be in `seconds`. Inside one, the result is minus the depth.
    """
    least, leaf = limit, next_near(obstacles, 0, point, point, limit, seconds)
    while leaf != NO_LEAF:
        solid = solid_at(obstacles, leaf)
        if norm(solid.velocity) <= fastest:
            spot = point - scaled(solid.velocity, seconds)
            least = min(least, _signed_distance(obstacles, solid, spot, body))
        leaf = next_near(obstacles, after(obstacles, leaf), point, point, max(least, 0.0), seconds)
    return least


@helper
def first_hit(
    obstacles: Obstacles, a: complex, b: complex, seconds: float, body: BodyFilter, kinds: int
) -> Hit:
    """The first edge that a body meets if it goes straight from `a` to `b` in `seconds`.

    If `a` equals `b`, the hit's distance is a share of that time.
    """
    hit, length = Hit(math.inf, a, a, NO_LEAF), norm(b - a) or 1.0
    leaf = obstacles.first_mobile if kinds == MOVING else 0
    leaf = next_near(obstacles, leaf, a, b, body.radius, seconds)
    while leaf != NO_LEAF:
        solid = solid_at(obstacles, leaf)
        way, share = b - a - scaled(solid.velocity, seconds), 1.0
        if seconds > FORESIGHT and 2 * norm(solid.velocity) * seconds > length:
            share = FORESIGHT / seconds
        if kinds <= AHEAD or (kinds == STILL) == (solid.velocity == 0):
            is_wall = kinds == AHEAD and solid.planning == Planning.IN_GRAPHS
            reach = solid.reach + body.radius * (_CORE if is_wall else SLIM)
            rate = length / max(norm(way), 1e-12)
            for edge in edges_for(solid, body):
                start, end = ends_of(obstacles, solid, edge)
                gap, along = closest_pass(a, a + scaled(way, share), start, end)
                if gap < reach:
                    along = (along - math.sqrt(reach * reach - gap * gap)) * rate
                    if along < hit.distance:
                        hit = Hit(along, start, end, wide(obstacles.nodes[leaf].solid))
        leaf = next_near(obstacles, after(obstacles, leaf), a, b, body.radius, seconds)
    return hit


@inline
def is_clear(obstacles: Obstacles, a: complex, b: complex, body: BodyFilter) -> bool:
    """Whether a body can go straight from `a` to `b` and touch no obstacle that stands still."""
    return not len(obstacles.nodes) or first_hit(obstacles, a, b, 0.0, body, STILL).solid == NO_LEAF


@helper
def is_walled_off(obstacles: Obstacles, a: complex, b: complex, body: BodyFilter) -> bool:
    """Whether a line crosses an obstacle that stands, and is large or is in the graphs."""
    core = _CORE * body.radius
    leaf = next_near(obstacles, 0, a, b, core, 0.0)
    while leaf != NO_LEAF:
        solid, box = solid_at(obstacles, leaf), obstacles.nodes[leaf]
        is_large = max(box.east - box.west, box.north - box.south) > SMALL * body.radius
        if not solid.mobile and (is_large or solid.planning == Planning.IN_GRAPHS):
            for edge in edges_for(solid, body):
                start, end = ends_of(obstacles, solid, edge)
                if closest_pass(a, b, start, end)[0] < solid.reach + core:
                    return True
        leaf = next_near(obstacles, after(obstacles, leaf), a, b, core, 0.0)
    return False


@helper
def enters_another(obstacles: Obstacles, a: complex, b: complex, body: BodyFilter) -> bool:
    """Whether the line from `a` to `b` enters an obstacle that `a` is not in."""
    leaf = next_near(obstacles, 0, a, b, 0.0, 0.0)
    while leaf != NO_LEAF:
        solid = solid_at(obstacles, leaf)
        if _signed_distance(obstacles, solid, a, body) > 0:
            for edge in edges_for(solid, body):
                start, end = ends_of(obstacles, solid, edge)
                if closest_pass(a, b, start, end)[0] <= solid.reach + 1e-9:
                    return True
        leaf = next_near(obstacles, after(obstacles, leaf), a, b, 0.0, 0.0)
    return False


@helper
def closest_pass(a: complex, b: complex, start: complex, end: complex) -> tuple[float, float]:
    """The least distance between a way and an edge, and how far along the way that is."""
    before, after = cross(end - start, a - start), cross(end - start, b - start)
    if before * after < 0 and cross(b - a, start - a) * cross(b - a, end - a) < 0:
        return 0.0, norm(b - a) * before / (before - after)
    gap, where = math.inf, a
    for spot in (a, nearest_on(a, b, start), nearest_on(a, b, end), b):
        distance = norm(spot - nearest_on(start, end, spot))
        if distance < gap:
            gap, where = distance, spot
    return gap, norm(where - a)
