"""Finds the routes that standing obstacles cut, and which of those are worth planning round."""

import math
from typing import NamedTuple

from navcore.arrays import Bools, Ints, Points
from navcore.crowd.agents import ON_TERRAIN, Agent
from navcore.crowd.obstacles import (
    NO_LEAF,
    SMALL,
    BodyFilter,
    BvhNode,
    Obstacles,
    Planning,
    Solid,
    after,
    closest_pass,
    edges_for,
    ends_of,
    next_near,
    solid_at,
)
from navcore.crowd.planning.spoilt_routes import meets_box
from navcore.crowd.radix_tree import leaf_of
from navcore.crowd.routes import Legs
from navcore.graph import NO_NODE
from navcore.ground.bvh import lower_corner, upper_corner
from navcore.ground.polygons import Ground, node_near
from navcore.ground.walks import walk
from navcore.ground.walls import Spot, nearest_wall, spot_on
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import norm, scaled, unit
from navcore.records import Records
from navcore.terrain.jumps import NO_LINK
from navcore.terrain.surface import height_at

_GRAZE = 0.9  # the share of its radius that a route must keep from an obstacle
_SWING = 0.25  # the share of an obstacle's size by which one who avoids it needs more room
_MOST_MEMBERS = 1024  # of a cluster, that are taken up at once


class Ways(NamedTuple):
    """Routes, each from its `starts` on the leg that begins at its `firsts` among the `legs`."""

    legs: Legs
    starts: Points
    firsts: Ints
    stops: Ints

    def take(self, some: Ints | Bools) -> "Ways":
        return Ways(self.legs, self.starts[some], self.firsts[some], self.stops[some])


class Survey(NamedTuple):
    """What to look for, and what has been found."""

    low: complex  # Only the legs that meet this box are tried.
    high: complex
    trusts: bool  # The routes were planned round all the obstacles that are in the graphs.
    wanted: Ints  # the rows of the solids that the graphs should take up, with room for all
    used: Ints  # one value: how many of those there are


@kernel
def find_cuts(
    obstacles: Obstacles,
    ground: Ground,
    agents: Records,
    rows: Ints,
    ways: Ways,
    survey: Survey,
    are_cut: Bools,
) -> None:
    """Set `are_cut` for each agent whose way an obstacle cuts, unless avoidance will do."""
    corners, links, _, zs = ways.legs
    for i in range(len(rows)):
        agent: Agent = agents[rows[i]]
        for k in range(ways.firsts[i], ways.stops[i] - 1):
            start = Spot(complex(corners[k]), zs[k], zs[k] == ON_TERRAIN)
            here = complex(ways.starts[i]) if k == ways.firsts[i] else start.point
            end = complex(corners[k + 1])
            is_near = meets_box(here, end, survey.low, survey.high, agent.radius)
            if is_near and links[k + 1] == NO_LINK:
                are_cut[i] |= _is_cut(obstacles, ground, agent, start, here, end, survey)


@helper
def _is_cut(
    obstacles: Obstacles,
    ground: Ground,
    agent: Agent,
    start: Spot,
    here: complex,
    end: complex,
    survey: Survey,
) -> bool:
    """Try the part of a leg from `here` on, in pieces whose boxes hold few obstacles."""
    heading, length, is_cut = unit(end - here), norm(end - here), False
    pieces = min(math.ceil(length / (100 * agent.radius)), 256)
    for piece in range(pieces):
        a = here + scaled(heading, length * piece / pieces)
        b = here + scaled(heading, length * (piece + 1) / pieces)
        leaf = next_near(obstacles, 0, a, b, agent.radius, 0.0)
        while leaf != NO_LEAF:
            solid = solid_at(obstacles, leaf)
            is_trusted = survey.trusts and solid.planning == Planning.IN_GRAPHS
            if not (solid.mobile or is_trusted) and solid.layers & wide(agent.mask):
                is_cut |= _stops(obstacles, ground, agent, start, a, b, leaf, survey)
            leaf = next_near(obstacles, after(obstacles, leaf), a, b, agent.radius, 0.0)
    return is_cut


@inline
def _stops(
    obstacles: Obstacles,
    ground: Ground,
    agent: Agent,
    start: Spot,
    a: complex,
    b: complex,
    leaf: int,
    survey: Survey,
) -> bool:
    """Whether a solid is in the way from `a` to `b`, on the leg's storey, and counts."""
    solid = solid_at(obstacles, leaf)
    for edge in range(solid.first_edge, solid.stop_edge):
        one, other = ends_of(obstacles, solid, edge)
        gap, along = closest_pass(a, b, one, other)
        if gap < solid.reach + _GRAZE * agent.radius:
            spot = _walked_to(ground, start, a + scaled(unit(b - a), along))
            head = spot.z + agent.height
            body = BodyFilter(agent.radius, wide(agent.mask), head, spot.z, not spot.on_terrain)
            if len(edges_for(solid, body)):
                is_known = solid.planning != Planning.IGNORED
                return is_known or _take_up(obstacles, ground, leaf, body, survey)
    return False


@inline
def _walked_to(ground: Ground, start: Spot, point: complex) -> Spot:
    if not len(ground.polygons):
        return Spot(point, height_at(ground.surface, point), True)
    z = height_at(ground.surface, start.point) if start.on_terrain else start.z
    node = node_near(ground, start.point, z, ground.body_height / 2)
    if node == NO_NODE:
        return Spot(point, z, start.on_terrain)
    return spot_on(ground, walk(ground, node, start.point, point, 0.0).node, point)


@helper
def _take_up(
    obstacles: Obstacles, ground: Ground, leaf: int, body: BodyFilter, survey: Survey
) -> bool:
    """Want a solid, with all that gaps too tight to swing through join to it, if they count.

    They do unless they are small even together, and there is room to pass all round them.
    """
    first = place = wide(survey.used[0])
    low, high = _corners_of(obstacles.nodes[leaf])
    _want(obstacles, leaf, survey)
    counts, width = False, 2 * body.radius
    while place < min(survey.used[0], first + _MOST_MEMBERS):
        a, b = _corners_of(obstacles.nodes[leaf_of(survey.wanted[place])])
        low, high, place = lower_corner(low, a), upper_corner(high, b), place + 1
        gap = width + _SWING * norm(b - a)
        leaf = next_near(obstacles, 0, a, b, gap, 0.0)
        while leaf != NO_LEAF:
            solid = solid_at(obstacles, leaf)
            if not solid.mobile and len(edges_for(solid, body)):
                counts |= solid.planning in (Planning.WANTED.value, Planning.IN_GRAPHS.value)
                _want(obstacles, leaf, survey)
            leaf = next_near(obstacles, after(obstacles, leaf), a, b, gap, 0.0)
    size, middle = high - low, Spot(scaled(low + high, 0.5), body.feet, not body.on_floor)
    counts |= max(size.real, size.imag) > SMALL * body.radius
    room = norm(size) / 2 + width
    counts = counts or nearest_wall(ground, middle, room, wide(0)).distance < room
    for row in survey.wanted[first : survey.used[0]]:
        obstacles.solids[row].planning = Planning.WANTED.value if counts else Planning.IGNORED.value
    survey.used[0] = survey.used[0] if counts else first
    return counts


@inline
def _want(obstacles: Obstacles, leaf: int, survey: Survey) -> None:
    solid: Solid = solid_at(obstacles, leaf)
    if solid.planning == Planning.IGNORED:
        solid.planning = Planning.ON_TRIAL.value
        survey.wanted[survey.used[0]] = obstacles.nodes[leaf].solid
        survey.used[0] += 1


@inline
def _corners_of(box: BvhNode) -> tuple[complex, complex]:
    return complex(box.west, box.south), complex(box.east, box.north)
