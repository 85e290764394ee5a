"""The movement of agents that avoid nothing: those on a link, and those that the caller drives."""

import cmath
import math

from navcore.crowd.agents import LINK_ENTRY, NO_ROUTE, Agent, AgentState
from navcore.crowd.bypass import is_free
from navcore.crowd.ground_query import GroundQuery
from navcore.crowd.neighbours import REACH, NeighbourTable, X, Y
from navcore.crowd.routes import RouteArrays, begin_stretch
from navcore.crowd.scene import Scene
from navcore.jit import helper, inline, wide
from navcore.jit.lanes import least, load, root
from navcore.plane import norm, scaled, unit, within

_LANDINGS, _BEARINGS = 5, 12  # rings round a link's end, and spots on each


@helper
def enter_link(
    agent: Agent, routes: RouteArrays, ground_query: GroundQuery, seconds: float
) -> None:
    """Put an agent that has come to the end of a stretch on its link."""
    far_end = agent.last_corner + 1
    agent.state, agent.leg, agent.link = AgentState.CROSSING.value, NO_ROUTE, routes.links[far_end]
    agent.goal, agent.link_time = routes.corners[far_end], routes.seconds[far_end]
    agent.goal_z, agent.bends_passed = routes.zs[far_end], 0
    agent.link_time += agent.manual  # It must not count as over.
    agent.events |= LINK_ENTRY
    agent.needs_plan = agent.stuck = False
    cross_link(agent, routes, ground_query, seconds)


@helper
def cross_link(
    agent: Agent, routes: RouteArrays, ground_query: GroundQuery, seconds: float
) -> None:
    """Move an agent along its link for a tick. At the end its `link_time` is 0."""
    if agent.manual:
        agent.velocity, agent.climb = 0.0j, 0.0
        return
    z = ground_query.z_of(agent.goal, agent.goal_z)
    if agent.link_time > seconds * (1 + 1e-9):
        _advance_on_link(agent, ground_query, z, seconds)
        return
    landed = ground_query.land_on(agent, agent.goal, agent.goal_z)
    agent.ground_z = z if math.isnan(landed) else landed
    agent.velocity, agent.climb, agent.link_time = 0.0j, 0.0, 0.0
    if agent.route_end != NO_ROUTE:
        agent.way = unit(routes.corners[agent.last_corner + 2] - agent.position)


@helper
def seek_landing(agent: Agent, scene: Scene, near: NeighbourTable, seconds: float) -> None:
    """Move one who cannot get off at a link's end towards the nearest spot where it can."""
    for attempt in range(_LANDINGS * _BEARINGS):
        ring, bearing = divmod(attempt, _BEARINGS)
        turn = 2 * math.pi * ((bearing + 1) // 2) * (1 - bearing % 2 * 2) / _BEARINGS
        way = unit(agent.way) * cmath.rect((ring + 1) * agent.radius * 0.7, turn)
        x, y = load(near.table, X) - way.real, load(near.table, Y) - way.imag
        has_room = least(root(x * x + y * y) - 1.05 * load(near.table, REACH)) > 0
        if has_room and is_free(agent, scene, agent.position + way):
            spot = agent.position + within(way, agent.speed * seconds)
            agent.ground_z = scene.ground_query.step_to(agent, spot)
            return


@helper
def leave_link(agent: Agent, routes: RouteArrays) -> None:
    """Set an agent that is at the end of its link on its next stretch."""
    agent.state = AgentState.IDLE.value if agent.stopping else AgentState.PLANNING.value
    agent.insistence = 0
    if agent.route_end != NO_ROUTE:
        begin_stretch(agent, routes, agent.last_corner + 1)


@inline
def _advance_on_link(
    agent: Agent, ground_query: GroundQuery, goal_z: float, seconds: float
) -> None:
    """Move an agent along its link's bends, at the one speed that gets it there on time."""
    point, z, number, left = agent.position, agent.ground_z, wide(agent.bends_passed), 0.0
    is_last = False
    while not is_last:
        point, z, metres, is_last = _leg(agent, ground_query, goal_z, number, point, z)
        left, number = left + metres, number + 1
    point, z, stride = agent.position, agent.ground_z, left * seconds / agent.link_time
    while stride > 0:
        end, end_z, metres, is_last = _leg(
            agent, ground_query, goal_z, wide(agent.bends_passed), point, z
        )
        share = stride / metres if stride < metres else 1.0
        point, z = point + scaled(end - point, share), z + (end_z - z) * share
        stride = 0.0 if is_last else stride - metres
        agent.bends_passed += share == 1.0
    agent.velocity = scaled(point - agent.position, 1 / seconds) if seconds else 0.0j
    agent.climb = (z - agent.ground_z) / seconds if seconds else 0.0
    agent.position, agent.ground_z, agent.link_time = point, z, agent.link_time - seconds


@helper
def _leg(
    agent: Agent, ground_query: GroundQuery, goal_z: float, number: int, point: complex, z: float
) -> tuple[complex, float, float, bool]:
    """The link's bend of this number, or else its end: point, z, distance, and if it is the end."""
    end, end_z = ground_query.bend_of(wide(agent.link), number)
    is_last = math.isnan(end_z)
    if is_last:
        end, end_z = agent.goal, goal_z
    return end, end_z, math.hypot(norm(end - point), end_z - z), is_last


@helper
def move_driven(agent: Agent, ground_query: GroundQuery, seconds: float) -> None:
    """Move a driven agent by its velocity. Where there is no ground, it keeps its z."""
    spot = agent.position + scaled(agent.velocity, seconds)
    rise = ground_query.drift_to(agent, spot) - agent.ground_z
    rise = 0.0 if math.isnan(rise) else rise
    agent.ground_z, agent.climb = agent.ground_z + rise, rise / seconds
