"""The switch between route and policy: head for the target, or if that way is blocked, ask Q."""

import math
from typing import NamedTuple

from navcore.arrays import Floats
from navcore.crowd.agents import (
    Agents,
    Body,
    Plans,
    body_of,
    chance,
    is_on_its_way,
    pace_along,
)
from navcore.crowd.neighbours import HORIZON_BEATS, MOST_NEIGHBOURS, NOBODY, Snapshot, count_near
from navcore.crowd.obstacles import NO_EDGE, Obstacles, clearance, first_hit
from navcore.crowd.policy import (
    ACTIONS,
    Action,
    best_action,
    blocker_in,
    is_feasible,
    opening_of,
    situation_of,
)
from navcore.crowd.sensing import (
    LEFT,
    RIGHT,
    Blocker,
    Way,
    first_contact,
    kind_of,
    way_past,
    way_round,
)
from navcore.jit import helper, inline, kernel
from navcore.plane import norm, scaled, unit
from navcore.terrain.surface import Surface

_SLOW = 0.5
_QUARTER_TURN = 6  # in the steps of `way_past`
_WEDGED, _SKIRTING = 0.5, 7.0  # in the seconds of `Agents.stalls`
# In a crowd each agent rounds corners in a lane of its own, up to this many radii further out.
_LEAST_LANE, _WIDEST_LANE = 0.5, 25.0


class Tick(NamedTuple):
    seconds: float
    clock: float  # simulated seconds
    salt: int  # this tick's seed
    arrival_distance: float
    uses_policy: bool
    sees_others: bool
    keeps_apart: bool
    exploration: float  # the chance that a decision is random; zero outside training


class View(NamedTuple):
    """What one agent has before it."""

    blocker: int
    beats_to_contact: float
    ahead: complex
    left: Way
    right: Way


@kernel
def steer(
    agents: Agents,
    plans: Plans,
    snapshot: Snapshot,
    surface: Surface,
    obstacles: Obstacles,
    table: Floats,
    tick: Tick,
    first: int,
    stop: int,
) -> None:
    """Set each agent's wished velocity, and note what blocks it."""
    for i in range(first, stop):
        if not is_on_its_way(agents, i):
            continue
        body, distance = body_of(agents, i), norm(plans.targets[i] - agents.positions[i])
        crowding = count_near(snapshot.near[i]) / MOST_NEIGHBOURS
        lane = body.radius * (_LEAST_LANE + _WIDEST_LANE * crowding * chance(0, agents.ids[i], 0))
        view = _view_of_obstacles(agents, plans, surface, obstacles, tick, body, lane, i)
        pace = pace_along(surface, body, view.ahead)
        # An agent looks to other agents only once it knows its way round the obstacles.
        if view.blocker == Blocker.NOTHING or agents.sides[i]:
            to_arrival = distance + plans.remaining[i] - 0.9 * tick.arrival_distance
            horizon = min(HORIZON_BEATS * body.beat, to_arrival / pace)
            view = _view_of_agents(view, agents, snapshot, surface, obstacles, pace, horizon, i)
        plans.blockers[i], agents.courses[i] = view.blocker, view.ahead
        plans.remaining[i] += distance
        heading, throttle = view.ahead, 1.0
        if view.blocker == Blocker.NOTHING or not tick.uses_policy:
            agents.actions[i], agents.holds[i] = Action.AHEAD.value, 0.0
        else:
            action = _decide(agents, plans, table, tick, view, body.beat, i)
            if action in (Action.LEFT.value, Action.RIGHT.value):
                heading = view.left.heading if action == Action.LEFT else view.right.heading
                pace = pace_along(surface, body, heading)
                if view.blocker == Blocker.OBSTACLE:
                    agents.sides[i] = LEFT if action == Action.LEFT else RIGHT
            elif action != Action.AHEAD:
                throttle = _SLOW if action == Action.SLOW else 0.0
        plans.paces[i] = pace
        plans.wishes[i] = scaled(heading, min(throttle * pace, distance / tick.seconds))


@inline
def _view_of_obstacles(
    agents: Agents,
    plans: Plans,
    surface: Surface,
    obstacles: Obstacles,
    tick: Tick,
    body: Body,
    lane: float,
    i: int,
) -> View:
    """An agent keeps to the side that it took, unless that closes, until it sees its target."""
    target = plans.targets[i]
    direct, distance = unit(target - body.position), norm(target - body.position)
    left = right = Way(direct, math.inf)
    is_goal = target == agents.goals[i]
    aim = target - scaled(direct, min(0.9 * tick.arrival_distance, distance)) if is_goal else target
    edge, gap = first_hit(obstacles, body.position, aim, body.radius)
    side, agents.sides[i] = agents.sides[i], 0
    if edge == NO_EDGE or plans.escaping[i]:
        walled_in = plans.escaping[i] and distance == 0
        blocker = Blocker.OBSTACLE.value if walled_in else Blocker.NOTHING.value
        return View(blocker, math.inf, direct, left, right)
    covered = clearance(obstacles, target, body.radius) < body.radius - tick.arrival_distance
    if tick.uses_policy and not covered:
        if side != RIGHT:
            left = way_round(surface, obstacles, body, aim, LEFT, lane)
        if side != LEFT:
            right = way_round(surface, obstacles, body, aim, RIGHT, lane)
    ahead, shortest = direct, min(left.cost, right.cost)
    if shortest < math.inf:
        plans.remaining[i] += shortest - distance
        agents.detours[i] = max(agents.detours[i], shortest)
        if side:
            agents.sides[i], ahead = side, left.heading if side == LEFT else right.heading
    return View(Blocker.OBSTACLE.value, gap / (body.gait.speed * body.beat), ahead, left, right)


@inline
def _view_of_agents(
    view: View,
    agents: Agents,
    snapshot: Snapshot,
    surface: Surface,
    obstacles: Obstacles,
    pace: float,
    horizon: float,
    i: int,
) -> View:
    """The first neighbour in the way, if there is one; otherwise `view` as it was."""
    body, near, velocity = body_of(agents, i), snapshot.near[i], scaled(view.ahead, pace)
    other, time = first_contact(snapshot, near, body, velocity, horizon, 0.0)
    if other == NOBODY:
        return view
    blocker = kind_of(snapshot, other, velocity)
    left_turns = right_turns = _QUARTER_TURN
    if blocker == Blocker.RESTING:
        # Look no further than just past it, or those behind it would hide every gap.
        horizon = min(horizon, max(time, 0.0) + body.beat)
        if agents.stalls[i] > _WEDGED:
            # Back out and skirt the group, on one side for a while and then on the other.
            skirts_left = (agents.ids[i] + int(agents.stalls[i] / _SKIRTING)) % 2
            left_turns = 3 * _QUARTER_TURN * skirts_left
            right_turns = 3 * _QUARTER_TURN - left_turns
    # These scans are most of a crowded tick, and between decisions only the side taken matters.
    if not _is_due(agents, blocker, i):
        left_turns *= agents.actions[i] == Action.LEFT
        right_turns *= agents.actions[i] == Action.RIGHT
    left = way_past(surface, obstacles, snapshot, near, body, velocity, horizon, LEFT, left_turns)
    right = way_past(
        surface, obstacles, snapshot, near, body, velocity, horizon, RIGHT, right_turns
    )
    return View(blocker, time / body.beat, view.ahead, left, right)


@helper
def _choose(table: Floats, situation: int, tick: Tick, agent_id: int) -> int:
    if chance(tick.salt, agent_id, 0) < tick.exploration:
        for draw in range(1, 20):
            action = int(chance(tick.salt, agent_id, draw) * ACTIONS)
            if is_feasible(situation, action):
                return action
    return best_action(table, situation)


@inline
def _decide(
    agents: Agents, plans: Plans, table: Floats, tick: Tick, view: View, beat: float, i: int
) -> int:
    """Keep an action for a beat, so that nobody dithers, unless the scene has changed under it."""
    opening = opening_of(view.left.cost, view.right.cost)
    situation = situation_of(view.blocker, view.beats_to_contact, opening, agents.actions[i])
    if _is_due(agents, view.blocker, i):
        agents.situations[i], agents.holds[i], plans.decided[i] = situation, beat, True
        agents.actions[i] = _choose(table, situation, tick, agents.ids[i])
    elif not is_feasible(situation, agents.actions[i]):  # Slow down, and decide in the next tick.
        agents.holds[i] = 0.0
        return Action.SLOW.value
    agents.holds[i] -= tick.seconds
    return int(agents.actions[i])


@inline
def _is_due(agents: Agents, blocker: int, i: int) -> bool:
    was_obstacle = blocker_in(agents.situations[i]) == Blocker.OBSTACLE
    return bool(agents.holds[i] <= 0) or was_obstacle != (blocker == Blocker.OBSTACLE)
