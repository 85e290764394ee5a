"""Agents whose goal is another agent: to follow it, or to flee from it."""

import cmath
import math

from navcore.arrays import Ints
from navcore.crowd.agents import (
    ARRIVAL,
    BLOCKAGE,
    DIRECT,
    NO_ROUTE,
    NONE,
    Agent,
    AgentState,
    come_to_rest,
    floor_z_of,
    forget_progress,
    is_detouring,
    is_walking,
    reaction_time,
    set_off,
)
from navcore.crowd.bypass import is_free
from navcore.crowd.following import LOOKAHEAD_REACTIONS
from navcore.crowd.ground_query import is_walkable
from navcore.crowd.obstacles import filter_of, is_walled_off
from navcore.crowd.routes import lay_leg
from navcore.crowd.scene import Scene
from navcore.jit import helper, inline, kernel
from navcore.plane import dot, nearest_on, norm, scaled, unit
from navcore.records import Records

_DIRECT_REACTIONS = 40.0  # A follower who is more reaction times away than this needs a search.
_SAFE = 1.1  # A fleeing agent stops at this many times the distance at which it starts to run.
_STRIDE = 6.0  # radii that a fleeing agent must cover for that to count as progress
_BEARINGS = 16
_STEADINESS = 0.15  # how much a fleeing agent prefers to keep its heading


@kernel
def pursue(agents: Records, rows: Ints, targets: Ints, scene: Scene, seconds: float) -> None:
    """Update the destinations of the agents in `rows`, from those in `targets`."""
    for k in range(len(rows)):
        agent: Agent = agents[rows[k]]
        if agent.state == AgentState.CROSSING or not scene.ground_query.holds(agent):
            continue
        if agent.flees:
            _flee(agent, agents[targets[k]], scene, seconds)
        else:
            _follow(agent, agents[targets[k]], scene, seconds)


@inline
def _head_for(agent: Agent, spot: complex, floor_z: float) -> None:
    """Send an agent straight to a spot, with no search."""
    if agent.leg != DIRECT:
        set_off(agent)
    agent.leg, agent.last_corner, agent.route_end = DIRECT, NO_ROUTE, NO_ROUTE
    agent.goal = agent.destination = spot
    agent.goal_z = agent.destination_z = floor_z
    agent.outdated = agent.goal_moved = False
    agent.needs_plan, agent.after_leg = agent.stuck, 0.0
    lay_leg(agent, agent.position, spot)
    agent.along = agent.leg_length  # A nearer target could fall back into a pocket.


@helper
def _follow(agent: Agent, other: Agent, scene: Scene, seconds: float) -> None:
    """Aim a follower at its target: straight if that is near and in reach, or else by a route."""
    ground_query = scene.ground_query
    apart, floor_z = other.position - agent.position, floor_z_of(other)
    cell = ground_query.open_node_at(other.position, floor_z)
    agent.reach = agent.keep_distance + agent.radius + other.radius
    agent.goal_speed = max(dot(other.velocity, unit(apart)), 0.0)
    agent.chasing = norm(other.velocity) > 0.05 * agent.speed
    is_level = not ground_query.storeys_to(agent, other.position, floor_z)
    is_near = is_level and norm(apart) <= agent.reach + agent.radius
    has_stayed = is_level and norm(other.position - agent.goal) <= agent.radius
    is_out_of_bounds = cell < 0 and agent.state != AgentState.IDLE  # It keeps its last goal.
    if is_out_of_bounds or (agent.state == AgentState.ARRIVED and (is_near or has_stayed)):
        return
    agent.caught_up &= norm(apart) < 1.5 * agent.reach + reaction_time(agent) * agent.speed
    is_elsewhere = cell != agent.destination_cell
    shift = norm(apart) - norm(agent.destination - agent.position)
    agent.destination, agent.destination_z, agent.destination_cell = other.position, floor_z, cell
    agent.goal_moved = agent.route_end != NO_ROUTE
    agent.remaining_at_retry += shift
    is_direct = agent.leg == DIRECT and not agent.outdated
    is_watching = agent.state == AgentState.BLOCKED and agent.leg != NO_ROUTE
    agent.review -= 0.0 if is_watching else seconds
    is_due = agent.review <= 0 or (is_elsewhere and agent.leg == NO_ROUTE)
    if is_due and not is_watching and not is_detouring(agent):
        agent.review = reaction_time(agent)
        is_close = norm(apart) < _DIRECT_REACTIONS * reaction_time(agent) * agent.speed
        is_direct = is_close and _is_straight_to(agent, other, scene)
        if not is_direct and agent.leg == DIRECT:
            agent.needs_plan = agent.outdated = True
        elif not is_direct and agent.leg == NO_ROUTE:
            is_cut_off = agent.state == AgentState.BLOCKED and not is_elsewhere
            agent.state = agent.state if is_cut_off else AgentState.PLANNING.value
    if is_direct:
        agent.least_remaining += shift  # Only its own steps count as progress.
        _head_for(agent, other.position, floor_z)


@inline
def _is_straight_to(agent: Agent, other: Agent, scene: Scene) -> bool:
    """Whether an agent can walk straight to another, and so come to that one's storey."""
    ground_query, spot = scene.ground_query, other.position
    if not is_walkable(agent, ground_query, spot):
        return False
    z = ground_query.z_of(spot, ground_query.floor_z_at(agent, spot))
    is_level = abs(z - other.ground_z) < other.height / 2
    return is_level and not is_walled_off(scene.obstacles, agent.position, spot, filter_of(agent))


@helper
def _flee(agent: Agent, threat: Agent, scene: Scene, seconds: float) -> None:
    """Send an agent to a new refuge when that is due, or stop it once it is clear or cornered."""
    run = norm(agent.position - threat.position)
    gap = math.hypot(run, scene.ground_query.storeys_to(agent, threat.position, floor_z_of(threat)))
    gap -= agent.radius + threat.radius
    is_fleeing = is_walking(agent.state) or agent.state == AgentState.BLOCKED
    is_safe = gap >= agent.keep_distance * (_SAFE if agent.alarmed else 1.0)
    agent.events |= ARRIVAL if is_safe and agent.alarmed else 0
    is_urged, agent.urged, agent.alarmed = agent.urged, False, not is_safe
    is_watching = agent.state == AgentState.BLOCKED and agent.leg != NO_ROUTE
    agent.review -= 0.0 if is_watching else seconds
    if is_safe and not is_urged:
        if is_fleeing and (agent.review <= 0 or is_watching):
            come_to_rest(agent, AgentState.ARRIVED.value)
        return
    is_on_detour = agent.halted or (is_detouring(agent) and agent.remaining > 4 * agent.radius)
    if is_watching or is_on_detour or (agent.review > 0 and is_fleeing):
        return
    refuge = _refuge(agent, threat.position, scene)
    agent.review = reaction_time(agent)
    if refuge == agent.position and is_safe:
        come_to_rest(agent, AgentState.ARRIVED.value)
        return
    if refuge == agent.position:
        agent.events |= 0 if agent.state == AgentState.BLOCKED else BLOCKAGE
        come_to_rest(agent, AgentState.BLOCKED.value)
        return
    agent.chasing = agent.caught_up = True  # It stops for the distance, and not at any point.
    agent.goal_speed, agent.reach = agent.pace, agent.radius
    _head_for(agent, refuge, scene.ground_query.floor_z_at(agent, refuge))
    agent.destination_cell = NONE
    # Its refuge keeps changing, so only ground that it has covered counts as progress.
    if norm(agent.position - agent.rally_point) > _STRIDE * agent.radius:
        agent.rally_point, agent.retries = agent.position, 0
        forget_progress(agent)
    agent.least_remaining = -math.inf


@inline
def _refuge(agent: Agent, threat: complex, scene: Scene) -> complex:
    """The best spot to flee to in a straight walk, or the agent's own if it is cornered."""
    here, stride = agent.position, LOOKAHEAD_REACTIONS * reaction_time(agent) * agent.speed
    best, most, now = here, -math.inf, norm(here - threat)
    for bearing in range(_BEARINGS):
        heading = unit(here - threat) * cmath.rect(1.0, 2 * math.pi * bearing / _BEARINGS)
        for length in (stride, stride / 4):
            spot = here + scaled(heading, length)
            gain = norm(spot - threat) - now
            risk = now - norm(nearest_on(here, spot, threat) - threat)
            steadiness = _STEADINESS * length * dot(heading, agent.velocity) / agent.speed
            score = gain - 2 * risk + steadiness
            is_better = gain - 2 * risk > 0.01 * length and score > most
            if is_better and is_free(agent, scene, spot):
                best, most = spot, score
    return best
