"""After a move: who has arrived, who is back on the route, and who is getting nowhere."""

from navcore.crowd.agents import (
    NO_ROUTE,
    Agents,
    AgentState,
    Plans,
    forget_progress,
    is_on_its_way,
    is_walking,
)
from navcore.crowd.neighbours import NOBODY, Snapshot, count_near
from navcore.crowd.obstacles import Obstacles, enters_another
from navcore.crowd.sensing import Blocker
from navcore.crowd.steering import Tick
from navcore.jit import inline, kernel
from navcore.plane import norm
from navcore.terrain.lines import is_ground_between
from navcore.terrain.surface import Surface

# Seconds without progress before an agent gives up, before it plans again if the terrain has
# caught it off its route, and before it settles for a place beside a goal that is taken.
PATIENCE, PATIENCE_WITH_TERRAIN, PATIENCE_AT_GOAL = 20.0, 3.0, 1.0
_IN_TRAFFIC = 0.25  # seconds among other walkers count for less, since a queue may yet move
_DETOUR_ALLOWANCE = 4.0  # the way round may turn out this many times as long as it looks


@kernel
def update_states(
    agents: Agents,
    plans: Plans,
    snapshot: Snapshot,
    surface: Surface,
    obstacles: Obstacles,
    tick: Tick,
    first: int,
    stop: int,
) -> None:
    for i in range(first, stop):
        if not is_on_its_way(agents, i):
            continue
        state = _next_state(agents, plans, snapshot, tick, i)
        if agents.stalls[i] > PATIENCE_AT_GOAL and _is_beside_taken_goal(
            agents, snapshot, surface, obstacles, tick, i
        ):
            state = AgentState.ARRIVED.value
        agents.states[i] = state
        if not is_walking(state):
            agents.velocities[i], agents.climbs[i] = 0.0j, 0.0
            forget_progress(agents, i)
        if state in (AgentState.ARRIVED.value, AgentState.PLANNING.value):
            agents.legs[i] = NO_ROUTE
        if state == AgentState.PLANNING.value:
            agents.route_ends[i] = NO_ROUTE


@inline
def _next_state(agents: Agents, plans: Plans, snapshot: Snapshot, tick: Tick, i: int) -> int:
    obstructed = plans.blockers[i] != Blocker.NOTHING
    if norm(agents.goals[i] - agents.positions[i]) <= tick.arrival_distance:
        return AgentState.ARRIVED.value
    if agents.states[i] == AgentState.BLOCKED and obstructed:
        return AgentState.BLOCKED.value
    stalled = _seconds_stalled(agents, plans, snapshot, tick, i)
    if obstructed and stalled > PATIENCE:
        return AgentState.BLOCKED.value
    if not obstructed and stalled > (PATIENCE_WITH_TERRAIN if plans.snagged[i] else 2 * PATIENCE):
        return AgentState.PLANNING.value
    astray = agents.states[i] == AgentState.AVOIDING and plans.offsets[i] > agents.radii[i]
    avoiding = tick.sees_others and (obstructed or astray or plans.escaping[i])
    return AgentState.AVOIDING.value if avoiding else AgentState.MOVING.value


@inline
def _seconds_stalled(agents: Agents, plans: Plans, snapshot: Snapshot, tick: Tick, i: int) -> float:
    """Time since the goal last came nearer, less what a way round an obstacle may take."""
    pace = plans.paces[i]
    if plans.remaining[i] < agents.least_remaining[i] - min(agents.radii[i], pace):
        agents.least_remaining[i] = plans.remaining[i]
        agents.efforts[i] = agents.stalls[i] = 0.0
        if plans.blockers[i] == Blocker.NOTHING:
            agents.detours[i] = 0.0
    if agents.efforts[i] < _DETOUR_ALLOWANCE * agents.detours[i]:
        agents.efforts[i] += pace * tick.seconds
    else:
        in_traffic = False
        for other in snapshot.near[i]:
            in_traffic |= other != NOBODY and is_walking(snapshot.states[other])
        agents.stalls[i] += tick.seconds * (_IN_TRAFFIC if in_traffic else 1.0)
    return float(agents.stalls[i])


@inline
def _is_beside_taken_goal(
    agents: Agents, snapshot: Snapshot, surface: Surface, obstacles: Obstacles, tick: Tick, i: int
) -> bool:
    """Whether it touches one who stands on its goal, or who has arrived for the same goal."""
    here, goal = agents.positions[i], agents.goals[i]
    for other in snapshot.near[i, : count_near(snapshot.near[i])]:
        reach = agents.radii[i] + snapshot.radii[other]
        state, there = snapshot.states[other], snapshot.positions[other]
        if is_walking(state) or state == AgentState.PLANNING or norm(there - here) > 1.5 * reach:
            continue
        shares = state == AgentState.ARRIVED and norm(snapshot.goals[other] - goal) < 0.01
        covers = norm(there - goal) + tick.arrival_distance < 1.2 * reach
        if (
            (shares or covers)
            and is_ground_between(surface, here, there)
            and not enters_another(obstacles, here, there)
        ):
            return True
    return False
