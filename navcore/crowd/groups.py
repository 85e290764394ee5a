"""Agents that travel together, and the places that they take round their goal."""

import math

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import NO_ROUTE, ON_TERRAIN, Agent, AgentState, floor_z_of
from navcore.crowd.bypass import is_free
from navcore.crowd.ground_query import is_walkable
from navcore.crowd.obstacles import clearance, enters_another, filter_of
from navcore.crowd.rooms import is_in_room_of
from navcore.crowd.routes import RouteArrays
from navcore.crowd.scene import Scene
from navcore.jit import inline, kernel
from navcore.plane import norm, scaled, unit
from navcore.records import Records

_SPACING = 3.2  # radii between places, which leaves a little room to shuffle
_CRAWL = 0.15  # the least share of its pace at which a member who is far ahead goes on
_SPARE_PLACES = 6  # places tried for each member, since most may have no room
_APRON = 3.0  # radii inside a doorway, in which there are no places
_ALIKE = 1.3  # Radii within this ratio count as one size.
_LEFT_BEHIND = 2.0  # the `Agent.stall` from which nobody waits for a member
_ROUNDABOUT = 1.5  # times its distance from the leader, from which a member's lag is another route
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def places_round(scout: Records, members: Records, scene: Scene) -> tuple[Points, Floats]:
    """Each member's place round one goal, with its floor's z. Those in front go furthest.

    The `scout` is a copy of a member, which stands on the goal. The largest are placed first.
    """
    goal, scout = complex(scout["position"][0]), scout.copy()
    forward = unit(complex(goal - members["position"].mean())).conjugate()
    # Any that find no place share the goal itself.
    spots = np.full(len(members), goal)
    zs = np.full(len(members), scout["ground_z"][0] if scout["on_floor"][0] else ON_TERRAIN)
    sizes = np.log(members["radius"].max() / members["radius"]) // math.log(_ALIKE)
    for size in np.unique(sizes):
        own, larger = np.flatnonzero(sizes == size), sizes < size
        scout["radius"] = radius = members["radius"][own].max()
        order = np.arange(_SPARE_PLACES * ((members["radius"][sizes <= size] / radius) ** 2).sum())
        spiral = np.sqrt(order + 0.5 * (order > 0)) * np.exp(1j * _GOLDEN_ANGLE * order)
        offers, berths = spiral * 0.56 * _SPACING * radius, members["radius"][larger]
        taken = spots[larger] - goal, berths + (_SPACING - 1) * radius
        found, found_zs = spots[own], zs[own]
        _take_free(scout, offers, *taken, scene, found, found_zs)
        places, own = _in_ranks(found * forward), own[_in_ranks(members["position"][own] * forward)]
        spots[own], zs[own] = found[places], found_zs[places]
    return spots, zs


def _in_ranks(points: Points) -> Ints:
    """The indices that order points in ranks along x, and within each rank along y."""
    ranks = np.argsort(np.argsort(points.real, kind="stable")) // math.isqrt(len(points))
    return np.lexsort((points.imag, ranks))


@kernel
def _take_free(
    scout: Records,
    offers: Points,
    others: Points,
    berths: Floats,
    scene: Scene,
    spots: Points,
    zs: Floats,
) -> None:
    """Fill `spots` with the first `offers` that the scout can walk to, and that keep the `berths`
    of `others`. Offers and others are offsets from the scout.
    """
    agent: Agent = scout[0]
    body, taken = filter_of(agent), 0
    for offer in offers[: len(offers) * scene.ground_query.holds(agent)]:
        spot, is_wanted = agent.position + offer, taken < len(spots)
        for other in range(len(others) * is_wanted):
            is_wanted &= norm(offer - others[other]) >= berths[other]
        if (
            is_wanted
            and is_walkable(agent, scene.ground_query, spot)
            and clearance(scene.obstacles, spot, body, body.radius, 0.0, 0.0) >= body.radius
            and not enters_another(scene.obstacles, agent.position, spot, body)
            and (offer == 0 or _is_in_its_room(agent, scene, spot))
        ):
            spots[taken], zs[taken] = spot, scene.ground_query.floor_z_at(agent, spot)
            taken += 1


@inline
def _is_in_its_room(scout: Agent, scene: Scene, spot: complex) -> bool:
    """Whether a spot is well on a scout's side of every doorway. It goes there to look back."""
    goal, z, floor_z, node = scout.position, scout.ground_z, floor_z_of(scout), scout.node
    beyond = spot + scaled(unit(spot - goal), _APRON * scout.radius)
    spot = beyond if is_free(scout, scene, beyond) else spot
    scout.ground_z = scene.ground_query.step_to(scout, spot)
    is_inside = is_in_room_of(scout, scene, goal, floor_z)
    scout.position, scout.ground_z, scout.node = goal, z, node
    scout.on_floor = floor_z != ON_TERRAIN
    return is_inside


@kernel
def keep_together(agents: Records, rows: Ints, bounds: Ints, routes: RouteArrays) -> None:
    """Slow the members who are ahead of their group. Each group is the rows between two bounds."""
    for group in range(len(bounds) - 1):
        members = rows[bounds[group] : bounds[group + 1]]
        front, leader, area, is_gathering = math.inf, 0.0j, 0.0, False
        for row in members:
            agent: Agent = agents[row]
            is_new = not (agent.planned or agent.returns_to)
            is_gathering |= agent.state == AgentState.PLANNING and is_new
            area += agent.radius**2
            if _is_coming(agent) and _to_go(agent, routes) < front:
                front, leader = _to_go(agent, routes), agent.position
        slack = _SPACING * (math.sqrt(area) + math.sqrt(area / len(members)))
        rear, slowest = min(front, 0.0), math.inf
        for row in members:
            agent = agents[row]
            furthest = front + _ROUNDABOUT * norm(agent.position - leader) + 2 * slack
            if _is_coming(agent) and _to_go(agent, routes) <= furthest:
                rear, slowest = max(rear, _to_go(agent, routes)), min(slowest, agent.speed)
        for row in members:
            agent = agents[row]
            if agent.route_end != NO_ROUTE:
                lead = (rear - _to_go(agent, routes)) / slack
                even = min(slowest / agent.speed, 1.0)
                hurry = even + (1 - even) * min(max(1 - 4 * lead, 0.0), 1.0) * (lead > 0)
                ease = min(max(2 - lead, _CRAWL), 1.0)
                agent.throttle = _CRAWL if is_gathering else hurry * ease


@inline
def _is_coming(agent: Agent) -> bool:
    is_stuck = agent.state == AgentState.BLOCKED or agent.cut_off or agent.stall > _LEFT_BEHIND
    return agent.route_end != NO_ROUTE and not (is_stuck or agent.returns_to)


@inline
def _to_go(agent: Agent, routes: RouteArrays) -> float:
    """It is only for comparing members, and does not leap as one passes a waypoint."""
    later = routes.distances[agent.route_end] - routes.distances[agent.last_corner]
    is_turning = agent.outdated and not agent.planned  # Its route still ends at that waypoint.
    onward = norm(agent.destination - agent.goal) * is_turning
    return agent.remaining + float(later) + onward - agent.toured
