"""Path following: each agent aims at a point a little way on along its route."""

import cmath
import math

from navcore.crowd.agents import Agent, acceleration_of, is_detouring, reaction_time
from navcore.crowd.ground_query import is_walkable
from navcore.crowd.obstacles import (
    SLIM,
    clearance,
    enters_another,
    filter_of,
    is_clear,
    is_walled_off,
)
from navcore.crowd.routes import RouteArrays, begin_leg
from navcore.crowd.scene import Scene
from navcore.crowd.sensing import Blocker
from navcore.jit import helper, inline
from navcore.plane import dot, norm, scaled, unit, within

LOOKAHEAD_REACTIONS = 10.0  # reaction times of walking from an agent to its aim point
_REJOIN = 10.0  # metres along its route in which an agent makes up one metre beside it
SLUGGISH = 0.6  # An obstacle under this share of an agent's speed is walked round, not let pass.


@inline
def follow_route(agent: Agent, routes: RouteArrays, scene: Scene) -> complex:
    """Advance an agent's aim point, and return it. It waits at corners."""
    # One that gets nowhere looks further, and so sees past what it is stuck on.
    lookahead = (
        LOOKAHEAD_REACTIONS * reaction_time(agent) * agent.speed * min(max(agent.stall, 1.0), 4.0)
    )
    while True:
        local = (agent.position - agent.leg_start) * agent.leg_heading.conjugate()
        passed, aside, length = local.real, local.imag, agent.leg_length
        ahead = min(max(_REJOIN * abs(aside), lookahead), 3 * lookahead)
        agent.along = min(max(agent.along, passed + ahead), length)
        # A body that was pushed aside or is held up turns early, or crowds would queue at corners.
        is_held_up = Blocker.HALTED.value <= agent.blocker < Blocker.NOTHING.value
        is_held_up &= scene.ground_query.has_walls()  # Routes hug the corners of those.
        early = max(agent.radius, abs(aside), 3 * lookahead * is_held_up)
        is_at_corner = agent.along == length and length - passed <= early and has_next_leg(agent)
        if not (is_at_corner and _may_turn(agent, routes, scene, lookahead)):
            break
        begin_leg(agent, routes, agent.leg + 1)
    agent.offset = norm(complex(passed - min(max(passed, 0.0), length), aside))
    if agent.held and agent.offset > agent.radius / 2 and agent.leg >= 0:
        _draw_aim_back(agent, scene, min(max(passed, 0.0), length))
    agent.escaping = False
    aim = _skip_obstacles(agent, routes, scene) if len(scene.obstacles.nodes) else _point(agent)
    agent.remaining = agent.after_leg + agent.leg_length - agent.along
    return aim


@helper
def _draw_aim_back(agent: Agent, scene: Scene, abreast: float) -> None:
    """Bring the aim point nearer until it is in sight, as for one who is pushed beside a door."""
    ground_query, body = scene.ground_query, filter_of(agent)
    for _ in range(5):
        aim = _point(agent)
        is_hidden = is_walled_off(scene.obstacles, agent.position, aim, body) and not agent.side
        if not is_hidden and ground_query.is_open_to(agent, aim):
            return
        agent.along = (agent.along + abreast) / 2


@inline
def has_next_leg(agent: Agent) -> bool:
    return 0 <= agent.leg < agent.last_corner - 1


@inline
def left_to_walk(agent: Agent) -> float:
    """The metres until an agent is in reach of its goal, which it is not while a corner is left."""
    return agent.remaining - agent.reach * (not has_next_leg(agent))


@inline
def _point(agent: Agent) -> complex:
    if agent.along == agent.leg_length and not has_next_leg(agent):
        return agent.goal
    return agent.leg_start + scaled(agent.leg_heading, agent.along)


@inline
def cornering_speed(agent: Agent, routes: RouteArrays, distance: float) -> float:
    """The top speed from which an agent can brake for a corner, and turn within its radius."""
    room = 2 * acceleration_of(agent)
    if agent.along < agent.leg_length or not has_next_leg(agent) or room * distance > agent.pace**2:
        return math.inf
    swing = unit(routes.corners[agent.leg + 2] - routes.corners[agent.leg + 1]) - agent.leg_heading
    return math.sqrt(room * (distance + agent.radius / max(dot(swing, swing), 1e-9)))


@helper
def _may_turn(agent: Agent, routes: RouteArrays, scene: Scene, lookahead: float) -> bool:
    """Whether an agent can aim past its next corner without cutting across what it cannot walk."""
    here, corner = agent.position, complex(routes.corners[agent.leg + 1])
    onward, to_corner = routes.corners[agent.leg + 2] - corner, norm(corner - here)
    beyond = corner + scaled(unit(onward), min(lookahead, norm(onward)))
    body = filter_of(agent)
    if to_corner <= 1e-6:
        return True
    if not scene.ground_query.is_short_cut(agent, corner, beyond):
        return False
    is_hidden = is_walled_off(scene.obstacles, here, beyond, body)
    if is_hidden and not is_walled_off(scene.obstacles, corner, beyond, body):
        return False
    if to_corner > agent.radius and is_detouring(agent):
        return to_corner < 3 * agent.radius and is_clear(scene.obstacles, here, beyond, body)
    if to_corner <= 2 * agent.radius:  # It can slide along a wall, but not along a slope.
        is_there = to_corner <= 0.1 * agent.radius
        return is_there or scene.ground_query.is_gentle_to(
            agent, here + within(beyond - here, 2 * agent.radius)
        )
    return is_walkable(agent, scene.ground_query, beyond)


@helper
def _skip_obstacles(agent: Agent, routes: RouteArrays, scene: Scene) -> complex:
    """The aim point, moved past any obstacles on it; or the way out if the agent is in one."""
    obstacles, body, radius = scene.obstacles, filter_of(agent), agent.radius
    while has_next_leg(agent) or agent.along < agent.leg_length:
        seconds = min(norm(_point(agent) - agent.position) / agent.speed, 60.0)
        room = clearance(obstacles, _point(agent), body, radius, SLUGGISH * agent.speed, seconds)
        if room >= radius * SLIM:
            break
        along = agent.along + 2 * radius - room
        while has_next_leg(agent) and along > agent.leg_length:
            along -= agent.leg_length
            begin_leg(agent, routes, agent.leg + 1)
        agent.along = min(along, agent.leg_length)
    way_out = escape(agent, scene)
    return way_out if agent.escaping else _point(agent)


@helper
def escape(agent: Agent, scene: Scene) -> complex:
    """Record whether an agent is inside an obstacle, and return the spot by which to leave.

    That is the roomiest spot on the smallest circle round the body that has a free one in reach.
    """
    here, radius, body = agent.position, agent.radius, filter_of(agent)
    depth = radius - clearance(scene.obstacles, here, body, radius, math.inf, 0.0)
    agent.escaping, distance = depth > radius * (1 - SLIM), depth + 0.25 * radius
    for _ in range(24 if agent.escaping else 0):
        best, most = here, radius
        for bearing in range(16):
            spot = here + cmath.rect(distance, bearing * math.pi / 8)
            limit = 2 * radius + distance - depth
            room = clearance(scene.obstacles, spot, body, limit, math.inf, 0.0)
            if (
                room > most
                and is_walkable(agent, scene.ground_query, spot)
                and not enters_another(scene.obstacles, here, spot, body)
            ):
                best, most = spot, room
        if most > radius:
            return best
        distance *= 1.25
    return here
