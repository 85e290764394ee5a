"""Agents' changes of state after a move: arriving, rejoining the route, stalling and giving up."""

from navcore.crowd.agents import (
    ARRIVAL,
    BLOCKAGE,
    DIRECT,
    NONE,
    Agent,
    AgentState,
    CutOff,
    come_to_rest,
    forget_progress,
    is_detouring,
    is_walking,
    reaction_time,
    set_off,
)
from navcore.crowd.crossing import enter_link
from navcore.crowd.following import has_next_leg
from navcore.crowd.neighbours import NeighbourTable, body_in, is_rival
from navcore.crowd.right_of_way import is_beside_resting
from navcore.crowd.rooms import is_in_room_of, is_in_sight
from navcore.crowd.routes import RouteArrays
from navcore.crowd.scene import Scene, TickParameters
from navcore.crowd.sensing import Blocker
from navcore.crowd.steering import reach_of
from navcore.jit import helper, inline
from navcore.plane import dot, norm

# Seconds without progress before an agent settles for a place beside a goal that is taken, before
# it seeks a way round what stands or round anything, before it plans again if the terrain has
# caught it off its route, and before it gives up.
_AT_GOAL, _WITH_STILL, _WITH_ANY, _WITH_TERRAIN, _PATIENCE = 1.0, 2.0, 8.0, 3.0, 20.0
_CUT_OFF = 6.0  # seconds without progress before one who is known to have no way gives up
_BESIDE = 0.8  # reaction times of being held up, after which it settles beside a taken goal
_TO_GET_NEARER = 0.4  # and for each radius that it is short, so that a crowd is round
IN_TRAFFIC = 0.25  # the weight of a second among other walkers, since a queue may yet move
_DETOUR_ALLOWANCE = 4.0  # the way round may turn out this many times as long as it looks
MOST_RETRIES, _MOST_FAILURES = 6, 3
_LONGEST_WAIT = 60.0  # seconds between a blocked agent's searches
DRIFT = 0.05  # A route will do until its goal has moved by this share of the distance that is left.
_DRIFT_AT_OBSTACLE = 0.5
_ROUNDABOUT = 1.3  # times the straight line, from which a route counts as going round something


@inline
def update_state(
    agent: Agent, routes: RouteArrays, scene: Scene, near: NeighbourTable, tick: TickParameters
) -> None:
    """Set a walker's state after its move, and keep track of its progress."""
    is_obstructed = agent.blocker != Blocker.NOTHING
    is_astray = (agent.state == AgentState.AVOIDING) & (agent.offset > agent.radius)
    is_avoiding = tick.sees_others & (is_obstructed | is_astray | agent.escaping)
    agent.state = AgentState.AVOIDING.value if is_avoiding else AgentState.MOVING.value
    apart, reach = agent.goal - agent.position, reach_of(agent, tick)
    if dot(apart, apart) <= reach * reach:
        if is_in_sight(agent, scene, agent.goal, agent.goal_z):
            _reach_goal(agent, routes, scene, tick)
            return
        is_last_leg = agent.leg >= 0 and not (has_next_leg(agent) or agent.needs_plan)
        if is_last_leg and scene.ground_query.storeys_to(agent, agent.goal, agent.goal_z):
            agent.needs_plan = agent.outdated = True  # It has strayed under or over its route.
    patience = reaction_time(agent) * max(_BESIDE, _TO_GET_NEARER * agent.remaining / agent.radius)
    is_held = (agent.waited > patience) & (agent.held > _BESIDE * reaction_time(agent))
    is_held |= agent.stall > _AT_GOAL
    if is_held & is_beside_resting(near) and _is_beside_taken_goal(agent, scene, near):
        _settle(agent, routes, scene, tick)
        return
    if agent.goal_moved and not is_detouring(agent):
        drift = norm(agent.destination - routes.corners[agent.route_end])
        # A new route would make it forget how far round it has come, or might go the other way.
        distance = norm(agent.destination - agent.position)
        is_going_round = agent.way_round or agent.remaining > _ROUNDABOUT * distance
        share = _DRIFT_AT_OBSTACLE if is_going_round or agent.blocker == Blocker.OBSTACLE else DRIFT
        if drift > share * distance:
            agent.needs_plan = agent.outdated = True
    if agent.remaining < agent.least_remaining - min(agent.radius, agent.pace):
        agent.least_remaining, agent.walked_round, agent.stall = agent.remaining, 0.0, 0.0
        agent.way_round = agent.way_round if is_obstructed else 0.0
    if agent.cut_off and is_obstructed:  # No way round can lead anywhere.
        agent.stall += tick.seconds
        if agent.stall > _CUT_OFF:
            agent.failures += 1
            give_up(agent)
    elif agent.way_out != 0:  # Ground that it gives up to others is a way round, of a kind.
        lost = agent.remaining - max(agent.least_remaining, 0.0)
        agent.way_round = max(agent.way_round, lost / 3)
        agent.walked_round = 0.0
    elif agent.walked_round < _DETOUR_ALLOWANCE * agent.way_round and not agent.step_refused:
        agent.walked_round += max(agent.pace, 0.1 * agent.speed) * tick.seconds
    elif agent.stall < IN_TRAFFIC:
        agent.stall += tick.seconds * IN_TRAFFIC * agent.throttle
    else:
        _stall(agent, routes, scene, near, tick)


@helper
def _reach_goal(agent: Agent, routes: RouteArrays, scene: Scene, tick: TickParameters) -> None:
    """At the end of a stretch: enter the link, plan on to a goal that has moved, or arrive."""
    has_moved = agent.goal != agent.destination and agent.leg != DIRECT
    if agent.last_corner < agent.route_end:
        if agent.outdated:  # A better route may be on its way, and it will start on this side.
            come_to_rest(agent, AgentState.PLANNING.value)
        elif not agent.held_back:
            enter_link(agent, routes, scene.ground_query, tick.seconds)
    elif has_moved and norm(agent.destination - agent.position) > agent.reach:
        come_to_rest(agent, AgentState.PLANNING.value)
    else:
        forget_progress(agent)
        if not agent.chasing:  # Whether one who chases has caught up is seen once all have moved.
            agent.events |= 0 if agent.caught_up or agent.returns_to else ARRIVAL
            agent.caught_up = agent.target != NONE
            come_to_rest(
                agent, agent.returns_to - 1 if agent.returns_to else AgentState.ARRIVED.value
            )
            # One who was idle goes on to its very place, unless that has failed before.
            agent.displaced &= agent.state == AgentState.IDLE and agent.tries < 2
            agent.returns_to = 0


@helper
def _settle(agent: Agent, routes: RouteArrays, scene: Scene, tick: TickParameters) -> None:
    """Arrive short of a goal."""
    if agent.chasing:
        forget_progress(agent)
        return
    agent.goal, agent.goal_z = agent.destination, agent.destination_z
    agent.crowded_out |= agent.target == NONE
    _reach_goal(agent, routes, scene, tick)


@helper
def _stall(
    agent: Agent, routes: RouteArrays, scene: Scene, near: NeighbourTable, tick: TickParameters
) -> None:
    """Count a tick without progress, and in time settle, plan again, seek a detour or give up."""
    is_obstructed, before = agent.blocker != Blocker.NOTHING, agent.stall
    is_still = agent.blocker in (Blocker.OBSTACLE.value, Blocker.RESTING.value) and not agent.side
    is_queueing = agent.blocker != Blocker.RESTING and is_in_traffic(near)
    agent.stall += tick.seconds * agent.throttle * (IN_TRAFFIC if is_queueing else 1.0)
    is_lost = not is_obstructed and agent.stall > (
        _WITH_TERRAIN if agent.step_refused else _PATIENCE
    )
    may_detour = tick.replans and _may_retry(agent)
    is_with_group = (
        agent.group != NONE
        and agent.last_corner >= agent.route_end
        and agent.remaining < 10 * agent.radius
    )
    may_settle = agent.stall > _AT_GOAL and is_with_group
    if may_settle and is_in_room_of(agent, scene, agent.goal, agent.goal_z):
        _settle(agent, routes, scene, tick)
    elif (is_obstructed or (near.seen and not _may_retry(agent))) and agent.stall > _PATIENCE:
        give_up(agent)
    # A new route knows only of the terrain, so it may well lead back to the same trouble.
    elif is_lost and not (may_detour and (agent.retries or is_detouring(agent))):
        may_retry = is_queueing or retry(agent)
        come_to_rest(agent, AgentState.PLANNING.value if may_retry else AgentState.BLOCKED.value)
        agent.events |= 0 if may_retry else BLOCKAGE
    elif may_detour and not agent.halted:
        is_due = before <= _WITH_ANY < agent.stall and is_obstructed
        if is_due or is_lost or (is_still and agent.stall > _WITH_STILL):
            agent.needs_plan = agent.stuck = True


@inline
def is_in_traffic(near: NeighbourTable) -> bool:
    walkers = 0
    for lane in range(near.seen):
        walkers += is_walking(body_in(near, lane).state)
    return walkers > 0


@inline
def give_up(agent: Agent) -> None:
    """Mark an agent as blocked. It keeps its route, and waits for the way to clear."""
    agent.events |= 0 if agent.state == AgentState.BLOCKED else BLOCKAGE
    agent.state, agent.velocity, agent.climb = AgentState.BLOCKED.value, 0.0j, 0.0
    agent.review = min(2.0 ** min(agent.failures + 1, 8), _LONGEST_WAIT)
    agent.halted, agent.side = False, 0
    forget_progress(agent)


@inline
def wait_for_way(agent: Agent, tick: TickParameters) -> None:
    """Let a blocked agent set off if its way has cleared, or else ask for a detour when due."""
    agent.review -= tick.seconds
    may_detour = tick.replans and agent.cut_off != CutOff.BY_OBSTACLES and not agent.halted
    if agent.blocker == Blocker.NOTHING and not agent.failures and retry(agent):
        set_off(agent)
    elif agent.review <= 0 and may_detour:
        # Others come and go, so however often they have stopped it, it tries again in the end.
        has_way = agent.blocker >= Blocker.RESTING and not (agent.cut_off or agent.flees)
        if has_way and (agent.failures > _MOST_FAILURES or not _may_retry(agent)):
            agent.retries, agent.failures = MOST_RETRIES - 1, _MOST_FAILURES
            set_off(agent)
        elif _may_retry(agent):
            agent.needs_plan = agent.stuck = True


@inline
def has_got_further(agent: Agent) -> bool:
    return agent.remaining < agent.remaining_at_retry - 4 * agent.radius


@inline
def _may_retry(agent: Agent) -> bool:
    return agent.retries < MOST_RETRIES or has_got_further(agent)


@inline
def retry(agent: Agent) -> bool:
    """Count a fresh start, and return whether it is allowed. Only progress earns more of them."""
    if has_got_further(agent):
        agent.retries, agent.remaining_at_retry = 0, agent.remaining
    agent.retries = min(agent.retries + 1, MOST_RETRIES + 1)
    return agent.retries <= MOST_RETRIES


@helper
def _is_beside_taken_goal(agent: Agent, scene: Scene, near: NeighbourTable) -> bool:
    """Whether an agent touches another who stands on its goal, or has arrived for the same one."""
    for lane in range(0 if agent.flees or agent.last_corner < agent.route_end else near.seen):
        body = body_in(near, lane)
        is_touched = norm(body.position - agent.position) <= 1.75 * (agent.radius + body.radius)
        if is_touched and is_rival(agent, near, lane):
            return is_in_room_of(agent, scene, agent.goal, agent.goal_z)
    return False
