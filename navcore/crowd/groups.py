"""Agents that travel together, and the places that they take round their goal."""

import math

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import NO_ROUTE, ON_TERRAIN, Agent, AgentState
from navcore.crowd.ground_query import is_walkable
from navcore.crowd.obstacles import clearance, enters_another, filter_of
from navcore.crowd.routes import RouteArrays
from navcore.crowd.scene import Scene
from navcore.jit import inline, kernel
from navcore.plane import unit
from navcore.records import Records

_SPACING = 3.2  # radii between places, which leaves a little room to shuffle
_CRAWL = 0.15  # the least share of its pace at which a member who is far ahead goes on
_SPARE_PLACES = 6  # places tried for each member, since most may have no room
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def places_round(scout: Records, members: Records, scene: Scene) -> tuple[Points, Floats]:
    """Each member's place round one goal, with its floor's z. Those in front go furthest.

    The `scout` is a copy of the widest member, which stands on the goal.
    """
    count, goal = len(members), complex(scout["position"][0])
    order = np.arange(_SPARE_PLACES * count)
    spiral = np.sqrt(order + 0.5 * (order > 0)) * np.exp(1j * _GOLDEN_ANGLE * order)
    # Any that find no place share the goal itself.
    spots = np.full(count, goal)
    zs = np.full(count, scout["ground_z"][0] if scout["on_floor"][0] else ON_TERRAIN)
    _take_free(scout, spiral * 0.56 * _SPACING * scout["radius"], scene, spots, zs)
    forward = unit(complex(goal - members["position"].mean())).conjugate()
    placed = np.empty(count, np.int64)
    placed[_in_ranks(members["position"] * forward)] = _in_ranks(spots * forward)
    return spots[placed], zs[placed]


def _in_ranks(points: Points) -> Ints:
    """The indices that order points in ranks along x, and within each rank along y."""
    ranks = np.argsort(np.argsort(points.real, kind="stable")) // math.isqrt(len(points))
    return np.lexsort((points.imag, ranks))


@kernel
def _take_free(scout: Records, offers: Points, scene: Scene, spots: Points, zs: Floats) -> None:
    """Fill `spots` with the first `offers`, as offsets from the scout, that it can walk to."""
    agent: Agent = scout[0]
    body, taken = filter_of(agent), 0
    for offer in offers[: len(offers) * scene.ground_query.holds(agent)]:
        spot = agent.position + offer
        if (
            taken < len(spots)
            and is_walkable(agent, scene.ground_query, spot)
            and clearance(scene.obstacles, spot, body, body.radius, 0.0, 0.0) >= body.radius
            and not enters_another(scene.obstacles, agent.position, spot, body)
        ):
            spots[taken], zs[taken] = spot, scene.ground_query.floor_z_at(agent, spot)
            taken += 1


@kernel
def keep_together(agents: Records, rows: Ints, bounds: Ints, routes: RouteArrays) -> None:
    """Slow the members who are ahead of their group. Each group is the rows between two bounds."""
    for group in range(len(bounds) - 1):
        members = rows[bounds[group] : bounds[group + 1]]
        rear, slowest, widest, is_gathering = 0.0, math.inf, 0.0, False
        for row in members:
            agent: Agent = agents[row]
            is_gathering |= agent.state == AgentState.PLANNING
            if agent.route_end != NO_ROUTE and agent.state != AgentState.BLOCKED:
                rear, slowest = max(rear, _to_go(agent, routes)), min(slowest, agent.speed)
                widest = max(widest, agent.radius)
        slack = _SPACING * widest * (math.sqrt(len(members)) + 1)
        for row in members:
            agent = agents[row]
            if agent.route_end != NO_ROUTE and slack:
                lead = (rear - _to_go(agent, routes)) / slack
                even = min(slowest / agent.speed, 1.0)
                hurry = even + (1 - even) * min(max(1 - 4 * lead, 0.0), 1.0) * (lead > 0)
                ease = min(max(2 - lead, _CRAWL), 1.0)
                agent.throttle = _CRAWL if is_gathering else hurry * ease


@inline
def _to_go(agent: Agent, routes: RouteArrays) -> float:
    later = routes.distances[agent.route_end] - routes.distances[agent.last_corner]
    return agent.remaining + float(later)
