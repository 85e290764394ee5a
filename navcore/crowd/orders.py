"""Orders to agents, from the caller or the planner. The arguments have already been checked."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import BLOCKAGE, NEW_ROUTE, NO_ROUTE, NONE, Agent, AgentState, CutOff
from navcore.crowd.crowd import Crowd, Spots
from navcore.crowd.queues import finish_crossings
from navcore.crowd.routes import Legs
from navcore.crowd.states import DRIFT, MOST_RETRIES
from navcore.terrain.footholds import off_cliffs, on_firm_footing
from navcore.terrain.places import Places

_SLIGHT_SHIFT = 20  # radii by which an agent can be placed elsewhere and keep its route
_SHORT_OF_GOAL = ["destination", "destination_z", "destination_cell", "reach", "shortfall"]
# The fields that go back to their defaults when an agent is released from a role.
_ROLE_FIELDS = (
    *("group", "slot", "throttle", "glides"),
    *("target", "flees", "alarmed", "caught_up", "chasing", "goal_speed", "review"),
    *("crowded_out", "tries", "loops", "via_first", "via_next", "via_stop", "toured"),
)


class Terms(NamedTuple):
    """How agents are to go to their goals, as `World.set_goals` describes it."""

    within: Floats | float = 0.0  # 0 for the world's distance
    partial: bool = False
    via: Spots = np.zeros(0, complex), np.zeros(0)
    loop: bool = False


_PLAINLY = Terms()


def set_goals(
    crowd: Crowd, rows: Ints, spots: Places, floor_zs: Floats, terms: Terms = _PLAINLY
) -> None:
    """Send agents to goals, by any waypoints."""
    agents, lasts = crowd.agents, (spots.points, floor_zs)
    if is_tour := len(terms.via[0]) > 0:
        first, stop = crowd.waypoints.add(*terms.via)
        spots, floor_zs = _at_waypoints(crowd, rows, np.full(len(rows), first))
    # One who falls short of the very same goal keeps the destination that was found for it.
    is_same = (agents["wanted"][rows] == spots.points) & (agents["wanted_z"][rows] == floor_zs)
    is_same &= (agents["partial"][rows] == terms.partial) & (agents["within"][rows] == terms.within)
    short = rows[is_same & (agents["shortfall"][rows] > 0) & (agents["route_end"][rows] >= 0)]
    kept = agents[_SHORT_OF_GOAL][short]
    agents["destination"][short] = agents["wanted"][short]
    agents["destination_z"][short] = agents["wanted_z"][short]
    _send(crowd, rows, spots, floor_zs)
    agents["within"][rows], agents["partial"][rows] = terms.within, terms.partial
    if is_tour:
        agents["via_first"][rows] = agents["via_next"][rows] = first
        agents["via_stop"][rows], agents["loops"][rows] = stop, terms.loop
        agents["last_goal"][rows], agents["last_goal_z"][rows] = lasts
        crowd.forget_roles()
    _aim(crowd, rows, spots, floor_zs)
    agents[_SHORT_OF_GOAL][short] = kept


def go_on(crowd: Crowd, rows: Ints) -> None:
    """Send agents from the waypoints that they have passed to the next. They walk on meanwhile."""
    agents, stops = crowd.agents, crowd.agents["via_stop"][rows]
    nexts = agents["via_next"][rows] + 1
    agents["via_next"][rows] = nexts = np.where(nexts > stops, agents["via_first"][rows], nexts)
    spots, zs = _at_waypoints(crowd, rows, nexts.clip(max=stops - 1))
    if (are_last := nexts == stops).any():
        lasts = rows[are_last]
        goals = agents["last_goal"][lasts], agents["last_goal_z"][lasts]
        spots.points[are_last], spots.nodes[are_last] = crowd.locate(lasts, *goals)
        zs[are_last] = goals[1]
        crowd.forget_roles()
    agents["toured"][rows] += np.abs(spots.points - agents["wanted"][rows])
    _aim(crowd, rows, spots, zs)
    has_route = agents["route_end"][rows] != NO_ROUTE
    halt(crowd, rows[~has_route], AgentState.PLANNING)
    outdate(crowd, rows[has_route])
    _forget_tries(crowd, rows)
    agents["crowded_out"][rows] = agents["displaced"][rows] = False


def reach_for(crowd: Crowd, rows: Ints) -> Floats:
    """How near each agent must come to what it is bound for."""
    agents = crowd.agents
    within = agents["within"][rows] * (agents["via_next"][rows] == agents["via_stop"][rows])
    return np.where(within > 0, within, crowd.rules.arrival_distance)


def _at_waypoints(crowd: Crowd, rows: Ints, waypoints: Ints) -> tuple[Places, Floats]:
    spots = crowd.waypoints.points[waypoints], crowd.waypoints.zs[waypoints]
    reach = max((one.space.snap_distance(None) for _, one in crowd.by_profile(rows)), default=0)
    return crowd.standing_places(
        rows, crowd.footings.rows_of(*spots), reach, on_firm_footing, spots
    )


def _aim(crowd: Crowd, rows: Ints, spots: Places, floor_zs: Floats) -> None:
    agents = crowd.agents
    agents["destination"][rows], agents["destination_cell"][rows] = spots
    agents["destination_z"][rows] = agents["wanted_z"][rows] = floor_zs
    agents["wanted"][rows], agents["shortfall"][rows] = spots.points, 0
    agents["reach"][rows] = reach_for(crowd, rows)
    goes_on = (agents["via_next"][rows] < agents["via_stop"][rows]) | agents["loops"][rows]
    agents["goal_speed"][rows] = agents["speed"][rows] * goes_on  # so that it does not brake


def _send(crowd: Crowd, rows: Ints, spots: Places, floor_zs: Floats) -> None:
    """Make agents wait for routes, unless their goals have hardly moved."""
    agents, goals = crowd.agents, spots.points
    shift, states = np.abs(goals - agents["destination"][rows]), agents["state"][rows]
    if (storey := crowd.footings.storey) < np.inf:
        before = crowd.footings.rows_of(agents["destination"][rows], agents["destination_z"][rows])
        rises = (crowd.footings.rows_of(goals, floor_zs) - before)[:, 2]
        shift[np.abs(rises) > storey / 2 + shift] = np.inf
    is_busy = (states == AgentState.PLANNING) | (agents["route_end"][rows] != NO_ROUTE)
    _release(crowd, rows)
    agents["goal_moved"][rows] |= (shift > 0) & (agents["route_end"][rows] != NO_ROUTE)
    carries_on = is_busy & (shift <= 2 * DRIFT * np.abs(goals - agents["position"][rows]))
    agents["retries"][rows[states == AgentState.BLOCKED]] = 0
    _begin_afresh(crowd, rows[~carries_on], AgentState.PLANNING)


def form_group(crowd: Crowd, rows: Ints, slots: Points) -> None:
    """Join agents in a group. `slots` are their destinations less the group's one goal."""
    agents, positions = crowd.agents, crowd.agents["position"][rows]
    agents["group"][rows], agents["slot"][rows] = agents["group"].max() + 1, slots
    agents["rally_point"][rows] = positions[np.abs(positions - positions.mean()).argmin()]
    crowd.forget_roles()


def pursue(crowd: Crowd, rows: Ints, targets: Ints, distances: Floats, flees: bool) -> None:
    """Have agents follow or flee the agents whose ids are `targets`."""
    agents = crowd.agents
    is_new = (agents["target"][rows] != targets) | (agents["flees"][rows] != flees)
    stop(crowd, rows[is_new])
    agents["target"][rows], agents["flees"][rows] = targets, flees
    is_new |= agents["keep_distance"][rows] != distances
    agents["keep_distance"][rows] = distances
    agents["destination_cell"][rows[is_new]] = NONE
    if is_new.any():
        crowd.forget_roles()


def drive(crowd: Crowd, rows: Ints, destinations: Points | None, velocities: Points) -> None:
    """Hand agents over to the caller, to glide to `destinations` and then keep `velocities`."""
    agents = crowd.agents
    newcomers = rows[agents["state"][rows] != AgentState.DRIVEN]
    if len(newcomers):
        agents["state"][newcomers] = AgentState.IDLE  # Even one on a link leaves it.
        stop(crowd, newcomers)
        agents["state"][newcomers] = AgentState.DRIVEN
        crowd.forget_roles()
    agents["glides"][rows], agents["drive_velocity"][rows] = destinations is not None, velocities
    if destinations is not None:
        agents["destination"][rows] = destinations


def place(crowd: Crowd, rows: Ints, spots: Places) -> None:
    """Teleport agents. Those that are moved far plan again."""
    agents = crowd.agents
    if (are_crossing := agents["state"][rows] == AgentState.CROSSING).any():
        _finish_if_at_ends(crowd, rows[are_crossing], spots.take(are_crossing))
    shifts = -crowd.positions_of(rows)
    crowd.set_positions(agents, rows, spots)
    shifts = np.linalg.norm(shifts + crowd.positions_of(rows), axis=1)
    is_far = shifts > _SLIGHT_SHIFT * agents["radius"][rows]
    is_far |= shifts > crowd.footings.storey / 2  # A slight shift may be through a floor or a wall.
    agents["woken"][rows], agents["displaced"][rows] = True, False
    rows = rows[is_far]
    off_links = rows[agents["state"][rows] == AgentState.CROSSING]
    has_stopped = agents["stopping"][off_links]
    agents["state"][off_links] = np.where(has_stopped, AgentState.IDLE, AgentState.PLANNING)
    replan(crowd, rows)


def _finish_if_at_ends(crowd: Crowd, rows: Ints, spots: Places) -> None:
    agents, given = crowd.agents, np.empty((len(rows), 3))
    for own, footing in crowd.by_profile(rows):
        given[own] = footing.space.rows_of(spots.take(own))
    ends = crowd.footings.rows_of(agents["goal"][rows], agents["goal_z"][rows])
    reach = np.maximum(crowd.rules.arrival_distance, 2 * agents["radius"][rows])
    finish_links(crowd, rows[np.linalg.norm(given - ends, axis=1) <= reach])


def finish_links(crowd: Crowd, rows: Ints) -> None:
    """End the crossings of agents who are on links."""
    for own, footing in crowd.by_profile(rows):
        finish_crossings(crowd.agents, rows[own], crowd.routes, footing.query)


def land(crowd: Crowd, rows: Ints) -> None:
    """Put any driven agents among these back on ground that they can walk, before other orders."""
    agents = crowd.agents
    rows = rows[agents["state"][rows] == AgentState.DRIVEN] if len(crowd.roles.driven) else rows[:0]
    if len(rows):
        place(crowd, rows, crowd.on_own_ground(rows, crowd.positions_of(rows), np.inf, off_cliffs))


def replan(crowd: Crowd, rows: Ints) -> None:
    """Make those who are bound somewhere wait for new routes."""
    if not len(rows):
        return
    agents, unbound = crowd.agents, (AgentState.IDLE, AgentState.ARRIVED, AgentState.DRIVEN)
    rows = rows.compress(~np.isin(agents["state"][rows], unbound) & ~agents["flees"][rows])
    agents["queued"][rows] = False
    halt(crowd, rows, AgentState.PLANNING)


def stop(crowd: Crowd, rows: Ints) -> None:
    """Make agents idle. One that is on a link first goes on to its end."""
    agents = crowd.agents
    _release(crowd, rows)
    _begin_afresh(crowd, rows, AgentState.IDLE)
    is_crossing = agents["state"][rows] == AgentState.CROSSING
    agents["destination"][rows] = np.where(
        is_crossing, agents["goal"][rows], agents["position"][rows]
    )
    agents["destination_z"][rows] = np.where(
        is_crossing, agents["goal_z"][rows], crowd.floor_zs(rows)
    )
    agents["stopping"][rows] = is_crossing


def halt(crowd: Crowd, rows: Ints, state: AgentState) -> None:
    """Drop agents' routes, and give them this state. One on a link first goes on to its end."""
    if not len(rows):
        return
    agents, crowd.is_waiting = crowd.agents, True
    agents["route_end"][rows] = NO_ROUTE
    for flag in "needs_plan", "outdated", "stuck", "halted", "goal_moved":
        agents[flag][rows] = False
    rows = rows[agents["state"][rows] != AgentState.CROSSING]
    if state == AgentState.BLOCKED:
        is_news = (agents["state"][rows] != state) & (agents["failures"][rows] == 0)
        agents["events"][rows[is_news]] |= BLOCKAGE
        agents["failures"][rows] += 1
    agents["state"][rows], agents["leg"][rows] = state, NO_ROUTE
    if state != AgentState.PLANNING:  # If a route comes within the step, it keeps its stride.
        agents["velocity"][rows] = agents["climb"][rows] = agents["waits"][rows] = 0


def outdate(crowd: Crowd, rows: Ints) -> None:
    """Make these agents ask for new routes, and walk on meanwhile."""
    agents, crowd.is_waiting = crowd.agents, True
    is_crossing = agents["state"][rows] == AgentState.CROSSING
    halt(crowd, rows[is_crossing], AgentState.PLANNING)
    agents["outdated"][rows[~is_crossing]] = agents["needs_plan"][rows[~is_crossing]] = True


def set_routes(crowd: Crowd, rows: Ints, legs: Legs, firsts: Ints, stops: Ints) -> None:
    """Start each agent on a route: the corners of `legs` from its `firsts` to its `stops`."""
    agents = crowd.agents
    # After a slight shift, as in a chase, choosing a side afresh could turn an agent back.
    sides = agents["side"][rows] * agents["outdated"][rows]
    crowd.store.assign(agents, rows, legs, firsts, stops)
    agents["side"][rows], agents["detour_rest"][rows] = sides, NONE
    agents["goal_moved"][rows] = legs.corners[stops - 1] != agents["destination"][rows]
    agents["events"][rows[agents["planned"][rows]]] |= NEW_ROUTE
    agents["planned"][rows] = True
    for field in "needs_plan", "outdated", "stuck", "failures":
        agents[field][rows] = 0


def retry_blocked(crowd: Crowd) -> None:
    """Let all who are blocked on a route try again, since an obstacle has gone."""
    agents = crowd.agents
    rows = np.flatnonzero((agents["state"] == AgentState.BLOCKED) & (agents["leg"] != NO_ROUTE))
    agents["retries"][rows] = agents["failures"][rows] = agents["review"][rows] = 0
    agents["cut_off"] = CutOff.NO
    agents["halted"] = False  # That drops the search for a detour, which counted on it.


def remove(crowd: Crowd, rows: Ints) -> None:
    """Remove agents. Any who pursue them become idle, and any who gave up get one more try."""
    stop(crowd, crowd.roles.pursuers[np.isin(crowd.roles.targets, rows)])
    crowd.remove(rows)
    blocked = np.flatnonzero(crowd.agents["state"] == AgentState.BLOCKED)
    crowd.agents["retries"][blocked] = crowd.agents["retries"][blocked].clip(0, MOST_RETRIES - 1)


def _release(crowd: Crowd, rows: Ints) -> None:
    """Free agents from their roles: being driven, pursuing, or having a group or a tour."""
    agents = crowd.agents
    for field in "stopping", "displaced", "returns_to", "goal_blocked":
        agents[field][rows] = 0
    terms = rows[agents["partial"][rows] | (agents["within"][rows] > 0)]
    if len(terms):
        agents["partial"][terms] = agents["within"][terms] = agents["shortfall"][terms] = 0
        agents["reach"][terms] = crowd.rules.arrival_distance
    has_role = (agents["group"][rows] != NONE) | (agents["target"][rows] != NONE)
    has_role |= agents["via_first"][rows] < agents["via_stop"][rows]
    rows = rows[has_role | (agents["state"][rows] == AgentState.DRIVEN)]
    if len(rows):
        for field in _ROLE_FIELDS:
            agents[field][rows] = getattr(Agent, field, 0)
        agents["reach"][rows] = crowd.rules.arrival_distance
        crowd.forget_roles()


def _begin_afresh(crowd: Crowd, rows: Ints, state: AgentState) -> None:
    """Halt agents in this state, and forget what was planned and tried for their last orders."""
    if len(rows):
        halt(crowd, rows, state)
        _forget_tries(crowd, rows)


def _forget_tries(crowd: Crowd, rows: Ints) -> None:
    for field in "planned", "queued", "cut_off", "retries", "failures":
        crowd.agents[field][rows] = 0
    crowd.agents["remaining_at_retry"][rows] = np.inf
