"""Agents who flee from another."""

import cmath
import math

from navcore.crowd.agents import (
    ARRIVAL,
    BLOCKAGE,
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
)
from navcore.crowd.bypass import is_free
from navcore.crowd.following import LOOKAHEAD_REACTIONS
from navcore.crowd.routes import head_for
from navcore.crowd.scene import Scene
from navcore.jit import helper, inline
from navcore.plane import dot, nearest_on, norm, scaled, unit

_SAFE = 1.1  # A fleeing agent stops at this many times the distance at which it starts to run.
_STRIDE = 6.0  # radii that a fleeing agent must cover for that to count as progress
_BEARINGS = 16
_STEADINESS = 0.15  # how much a fleeing agent prefers to keep its heading


@helper
def flee(agent: Agent, threat: Agent, scene: Scene, seconds: float) -> None:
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
    head_for(agent, refuge, scene.ground_query.floor_z_at(agent, refuge))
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
