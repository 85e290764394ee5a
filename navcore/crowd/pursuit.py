"""Agents whose goal is another agent: to follow it, or to flee from it."""

from navcore.arrays import Ints
from navcore.crowd.agents import (
    DIRECT,
    NO_ROUTE,
    Agent,
    AgentState,
    floor_z_of,
    is_detouring,
    reaction_time,
)
from navcore.crowd.bypass import is_free
from navcore.crowd.flight import flee
from navcore.crowd.ground_query import is_walkable
from navcore.crowd.obstacles import filter_of, is_walled_off
from navcore.crowd.rings import is_in_reach, leeway_of, way_to_slot
from navcore.crowd.rooms import is_in_sight
from navcore.crowd.routes import head_for
from navcore.crowd.scene import Scene
from navcore.jit import helper, inline, kernel
from navcore.plane import dot, norm, scaled, unit
from navcore.records import Records

_DIRECT_REACTIONS = 40.0  # A follower who is more reaction times away than this needs a search.


@kernel
def pursue(agents: Records, rows: Ints, targets: Ints, scene: Scene, seconds: float) -> None:
    """Update the destinations of the agents in `rows`, from those in `targets`."""
    for k in range(len(rows)):
        agent: Agent = agents[rows[k]]
        if agent.state == AgentState.CROSSING or not scene.ground_query.holds(agent):
            continue
        if agent.flees:
            flee(agent, agents[targets[k]], scene, seconds)
        else:
            _follow(agent, agents[targets[k]], scene, seconds)


@helper
def _follow(agent: Agent, other: Agent, scene: Scene, seconds: float) -> None:
    """Aim a follower at its target: straight if that is near and in reach, or else by a route."""
    ground_query = scene.ground_query
    apart, floor_z = other.position - agent.position, floor_z_of(other)
    cell = ground_query.open_node_at(other.position, floor_z)
    reach = agent.keep_distance + agent.radius + other.radius
    agent.goal_speed = max(dot(other.velocity, unit(apart)), 0.0)
    agent.chasing = norm(other.velocity) > 0.05 * agent.speed
    is_watching = agent.state == AgentState.BLOCKED and agent.leg != NO_ROUTE
    agent.review -= 0.0 if is_watching else seconds
    agent.tries *= not agent.chasing
    if cell < 0 and agent.state != AgentState.IDLE:  # Out of bounds, so it keeps its last goal.
        return
    if agent.state == AgentState.ARRIVED:
        if _may_rest(agent, other, scene):
            agent.review = agent.review if agent.review > 0 else reaction_time(agent)
            return
        agent.review = 0.0
    agent.caught_up &= norm(apart) < 1.5 * reach + reaction_time(agent) * agent.speed
    is_elsewhere = cell != agent.destination_cell
    shift = norm(apart) - norm(agent.destination - agent.position)
    agent.reach = reach
    agent.destination, agent.destination_z, agent.destination_cell = other.position, floor_z, cell
    agent.goal_moved = agent.route_end != NO_ROUTE
    agent.remaining_at_retry += shift
    is_direct = agent.leg == DIRECT and not agent.outdated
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
    if not is_direct:
        agent.slot = 0.0j
        return
    agent.least_remaining += shift  # Only its own steps count as progress.
    if agent.slot == 0:
        head_for(agent, other.position, floor_z)
        return
    centre = other.position + scaled(other.velocity, seconds * agent.chasing)
    spot, beyond = way_to_slot(agent, centre)
    if beyond and not is_free(agent, scene, spot):
        spot, beyond = centre + agent.slot, 0.0
    head_for(agent, spot, ground_query.floor_z_at(agent, spot))
    agent.destination, agent.destination_z = other.position, floor_z
    agent.reach, agent.after_leg = leeway_of(agent), beyond
    agent.goal_speed = max(dot(other.velocity, agent.leg_heading), 0.0)


@inline
def _may_rest(agent: Agent, other: Agent, scene: Scene) -> bool:
    """Whether a follower that has arrived is still as near as it can be, and in sight."""
    floor_z, has_stayed = (
        floor_z_of(other),
        norm(other.position - agent.destination) <= agent.radius,
    )
    if agent.displaced and has_stayed:
        return True
    if scene.ground_query.storeys_to(agent, other.position, floor_z):
        return False
    if agent.review <= 0 and not is_in_sight(agent, scene, other.position, floor_z):
        return False
    if agent.slot != 0 and norm(other.position + agent.slot - agent.position) > 0.6 * agent.radius:
        return False
    return is_in_reach(agent, other) or (agent.crowded_out and has_stayed)


@inline
def _is_straight_to(agent: Agent, other: Agent, scene: Scene) -> bool:
    """Whether an agent can walk straight to another, and so come to that one's storey."""
    ground_query, spot = scene.ground_query, other.position
    if not is_walkable(agent, ground_query, spot):
        return False
    z = ground_query.z_of(spot, ground_query.floor_z_at(agent, spot))
    is_level = abs(z - other.ground_z) < other.height / 2
    return is_level and not is_walled_off(scene.obstacles, agent.position, spot, filter_of(agent))
