"""The narrowest passage on a route, and the queue for it."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import Agent, is_walking, reaction_time
from navcore.crowd.crowd import Crowd
from navcore.crowd.obstacles import closest_pass
from navcore.crowd.rooms import open_length
from navcore.crowd.routes import RouteArrays
from navcore.crowd.scene import Scene
from navcore.jit import inline, kernel
from navcore.plane import cross, left_of, norm, scaled, unit
from navcore.records import Records
from navcore.shapes import Outline

# Lengths are in radii.
_RAYS, _RAY = 16, 16.0  # on each side of a route, and how long
_STRIDE, _AT_HAND, _BY_CORNER = 2.0, 60.0, 6.0  # It looks this often: at hand, and by corners.
_MOST_LOOKS = 100
_NARROWER = 0.85  # the share of its width under which a later passage counts as narrower
_HORIZON = 30.0  # seconds from a passage, within which a walker counts as in its queue
# A lane is so many radii wide, and takes a body in so many reaction times.
_LANE, _HEADWAY = 2.6, 1.6
_PEOPLE = 1.2  # a second through each metre, at the peak of Weidmann's curve
_OPPOSED = 2.0  # times as long for each who comes the other way, so doors tend to become one-way
_THICKNESS = 0.05  # m, of the barrier that closes a passage


class Passage(NamedTuple):
    """A line from wall to wall, or across the start of a link."""

    left: complex
    right: complex
    z: float
    on_floor: bool

    def outline(self, height: float) -> Outline:
        """A barrier across it, for bodies of this height."""
        half = abs(self.left - self.right) / 2 + _THICKNESS
        corners = half * np.array([-1, 1, 1, -1]) + 1j * _THICKNESS * np.array([-1, -1, 1, 1])
        edges, turn = np.column_stack([corners, np.roll(corners, -1)]), unit(self.left - self.right)
        return Outline(edges, (self.left + self.right) / 2, turn, 0.0, self.z, self.z + height)


class Queue(NamedTuple):
    """Those whose routes lead through a passage, in order of arrival. Times are in seconds."""

    rows: Ints
    arrivals: Floats  # if each were alone
    waits: Floats
    length: float  # that one more would wait from now, who has the passage's `left` on its left


def narrowest_passage(crowd: Crowd, row: int, corners: Points, is_link: bool) -> Passage | None:
    """The narrowest that an agent would pass on these corners, which may end at a link."""
    scout = crowd.agents[[row]]
    scene, hits = crowd.scene_of(scout["profile"][0]), np.empty((2, _RAYS), np.complex128)
    passage = Passage(*_find_narrowest(scout, corners, is_link, scene, hits))
    return None if passage.left == passage.right else passage


def queue_for(crowd: Crowd, passage: Passage) -> Queue:
    count = len(crowd.agents)
    arrivals, headways = np.full(count, np.inf), np.zeros(count)
    _time_walkers(crowd.agents, crowd.routes, passage, arrivals, headways)
    rows = np.flatnonzero(arrivals < np.inf)
    rows = rows[np.argsort(arrivals[rows], kind="stable")]
    arrivals, headways = arrivals[rows], headways[rows]
    waits = np.empty(len(rows))
    for side in -1, 1:
        served = _time_taken(headways * side).cumsum()
        own = headways * side > 0
        waits[own] = (served + np.maximum.accumulate(arrivals - served) - arrivals)[own]
    return Queue(rows, arrivals, waits, float(_time_taken(headways).sum()))


def _time_taken(headways: Floats) -> Floats:
    return np.where(headways > 0, headways, -_OPPOSED * headways)


@inline
def headway_of(agent: Agent, passage: Passage) -> float:
    """The seconds for which an agent takes up a passage."""
    width = max(norm(passage.left - passage.right), _LANE * agent.radius)
    packed = _HEADWAY * reaction_time(agent) * _LANE * agent.radius
    return max(packed, agent.crowding / _PEOPLE) / width


@kernel
def _find_narrowest(
    scout: Records, corners: Points, is_link: bool, scene: Scene, hits: Points
) -> tuple[complex, complex, float, bool]:
    agent: Agent = scout[0]
    best, least = (0.0j, 0.0j, 0.0, False), math.inf
    stride, walked, looks, heading = _STRIDE * agent.radius, 0.0, 0, agent.course
    for corner in corners[: len(corners) * scene.ground_query.holds(agent)]:
        start, heading = agent.position, unit(corner - agent.position)
        length = norm(corner - start)
        for step in range(1, math.ceil(length / stride) + 1):
            along = min(step * stride, length)
            is_by_corner = min(along, length - along) < _BY_CORNER * agent.radius
            if not (is_by_corner or walked + along < _AT_HAND * agent.radius):
                continue
            spot, looks = start + scaled(heading, along), looks + 1
            if looks > _MOST_LOOKS or not scene.ground_query.is_open_to(agent, spot):
                return best
            agent.ground_z = scene.ground_query.step_to(agent, spot)
            left, right = _nearest_walls(agent, heading, scene, hits)
            if 0 < norm(left - right) < _NARROWER * least:
                best, least = (left, right, agent.ground_z, agent.on_floor), norm(left - right)
        walked += length
    aside = scaled(left_of(heading), _LANE * agent.radius / 2)
    if is_link and 2 * norm(aside) < _NARROWER * least:
        return agent.position + aside, agent.position - aside, agent.ground_z, agent.on_floor
    return best


@inline
def _nearest_walls(
    agent: Agent, heading: complex, scene: Scene, hits: Points
) -> tuple[complex, complex]:
    """The points of the walls to an agent's left and right that are nearest to each other, or 0."""
    here, reach = agent.position, _RAY * agent.radius
    for ray in range(2 * _RAYS):
        bearing = heading * cmath.rect(1.0, math.pi * (ray + 0.5) / _RAYS)
        length = open_length(agent, scene, here, here + scaled(bearing, reach))
        is_open = length > reach - 1e-6
        hits[ray // _RAYS, ray % _RAYS] = math.nan if is_open else here + scaled(bearing, length)
    best, least = (0.0j, 0.0j), math.inf
    for left in hits[0]:
        for right in hits[1]:
            is_across = closest_pass(here - reach * heading, here + reach * heading, left, right)
            is_here = abs(is_across[1] - reach) < _STRIDE * agent.radius
            if 1.9 * agent.radius < norm(left - right) < least and is_here:
                best, least = (left, right), norm(left - right)
    return best


@kernel
def _time_walkers(
    agents: Records, routes: RouteArrays, passage: Passage, arrivals: Floats, headways: Floats
) -> None:
    """When each walker would get to a passage, and its headway, whose sign tells the direction."""
    left, right = passage.left, passage.right
    for row in range(len(agents)):
        agent: Agent = agents[row]
        here, walked, furthest = agent.position, 0.0, _HORIZON * agent.speed
        if agent.leg < 0 or not is_walking(agent.state) or norm(here - left) > furthest:
            continue
        for corner in routes.corners[agent.leg + 1 : agent.last_corner + 1]:
            gap, along = closest_pass(here, corner, left, right)
            if gap < _THICKNESS and abs(agent.ground_z - passage.z) < agent.height + walked + along:
                arrivals[row] = (walked + along) / agent.speed
                side = cross(right - left, corner - here)
                headways[row] = math.copysign(headway_of(agent, passage), side)
            here, walked = corner, walked + norm(corner - here)
            if walked > furthest or headways[row]:
                break
