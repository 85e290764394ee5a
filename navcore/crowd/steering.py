"""Steering: head for the aim point, or if that way is blocked, ask the Q-table for a manoeuvre."""

import math
from typing import NamedTuple

from navcore.arrays import Floats
from navcore.crowd.agents import (
    NONE,
    Agent,
    AgentState,
    abreast_of,
    acceleration_of,
    is_detouring,
    reaction_time,
)
from navcore.crowd.bypass import LEFT, RIGHT, Way, dodge, way_round
from navcore.crowd.following import SLUGGISH, has_next_leg
from navcore.crowd.ground_query import pace_along
from navcore.crowd.neighbours import FAR, HELPS, NeighbourTable, is_rival
from navcore.crowd.obstacles import (
    AHEAD,
    ALL,
    NO_LEAF,
    Planning,
    Solid,
    clearance,
    filter_of,
    first_hit,
    is_walled_off,
)
from navcore.crowd.policy import (
    ACTIONS,
    Action,
    best_action,
    blocker_in,
    is_feasible,
    opening_of,
    situation_of,
)
from navcore.crowd.scene import Scene, TickParameters, random_share
from navcore.crowd.sensing import Blocker, contact_times, kind_of, way_past
from navcore.crowd.snapshot import HORIZON_REACTIONS
from navcore.jit import helper, inline, wide
from navcore.jit.lanes import first, least, load, where
from navcore.plane import norm, scaled, unit

_THROTTLES = 1.0, 1.0, 1.0, 0.5, 0.0  # the share of its pace that each Action keeps
_DRIFT = 0.05  # the share of its turning radius by which a sluggish body swings wide
_QUARTER_TURN = 6  # in the steps of `way_past`
# Among more walkers than this a manoeuvre upsets more than it solves, so ORCA alone acts.
_DENSE = 4
# Values of `Agent.stall`: at which an agent stops dodging those who have taken its goal, at which
# it backs out of a resting group, and for which it then tries each side.
_SETTLING, _WEDGED, _SKIRTING = 0.25, 0.5, 7.0
# In a crowd each agent rounds corners in a lane of its own, up to this many radii further out.
_LEAST_LANE, _WIDEST_LANE, _CROWD = 0.5, 25.0, 10


class View(NamedTuple):
    """The obstacle that blocks an agent's way, if any, and the ways round it."""

    blocker: int
    reactions_left: float  # reaction times until contact
    ahead: complex  # the heading to take
    left: Way
    right: Way


@inline
def steer(
    agent: Agent,
    scene: Scene,
    near: NeighbourTable,
    aim: complex,
    is_close: bool,
    ease: float,
    table: Floats,
    tick: TickParameters,
) -> complex:
    """An agent's desired velocity. It also records the agent's course, and what blocks that.

    `ease` is the share of its pace that the crowd leaves it.
    """
    distance, direct = norm(aim - agent.position), unit(aim - agent.position)
    agent.remaining += distance
    view = View(Blocker.NOTHING.value, math.inf, direct, Way(direct, 0.0), Way(direct, 0.0))
    if len(scene.obstacles.nodes):
        view = _view_of_obstacles(agent, scene, view, aim, near.seen, tick)
    else:
        agent.side = 0
    agent.course, agent.way, agent.blocker = view.ahead, scaled(view.ahead, distance), view.blocker
    agent.pace = pace = ease * pace_along(scene.ground_query, agent, view.ahead)
    # A goal that is within reach may yet be round a corner.
    to_go = agent.remaining - (0.0 if has_next_leg(agent) else reach_of(agent, tick))
    # An agent looks to other agents only once it knows its way round the obstacles.
    is_held_by_agent = (view.blocker == Blocker.NOTHING or agent.side != 0) and _pass_agents(
        agent, scene, near, max(to_go, 0.1 * agent.radius), is_close, table, tick
    )
    if agent.blocker == Blocker.NOTHING or not tick.uses_policy:
        agent.action, agent.hold, agent.turn = Action.AHEAD.value, 0.0, 1.0 + 0.0j
    elif not is_held_by_agent:
        _pass_obstacle(agent, view, table, tick)
    agent.hold -= tick.seconds
    speed = min(pace * agent.throttle * _THROTTLES[agent.action], _braking(agent, to_go, tick))
    if agent.blocker != Blocker.LOOMING:
        speed = min(speed, distance / tick.seconds)
    return scaled(view.ahead * agent.turn, speed)


@inline
def reach_of(agent: Agent, tick: TickParameters) -> float:
    """How near an agent must come to the end of its present stretch."""
    is_last = agent.last_corner >= agent.route_end
    # A link may start at a wall or a ledge, from which the body keeps its radius.
    return (
        agent.reach if is_last else max(min(agent.reach, tick.arrival_distance), 1.5 * agent.radius)
    )


@inline
def _braking(agent: Agent, to_go: float, tick: TickParameters) -> float:
    """The speed from which an agent can stop just within reach of its destination."""
    acceleration = acceleration_of(agent)
    squared = 2 * acceleration * (to_go + 0.02 * agent.reach)
    slack = acceleration * tick.seconds / 2
    if squared > (2 * agent.pace + slack) ** 2 or agent.last_corner < agent.route_end:
        return math.inf
    if agent.blocker == Blocker.LOOMING:
        return math.inf
    closing = math.sqrt(max(squared + slack * slack, 0.0)) - slack
    if agent.chasing:  # So sharp a rule would make it surge and lag by turns.
        closing = min(closing, (to_go + 0.02 * agent.reach) / reaction_time(agent))
    return max(closing + agent.goal_speed, 0.0)


@helper
def _view_of_obstacles(
    agent: Agent, scene: Scene, free: View, aim: complex, crowd: int, tick: TickParameters
) -> View:
    """What lies between an agent and its aim point, or `free` if nothing does.

    The agent keeps to the side that it took, unless that closes, until it sees the point. `crowd`
    is the number of its neighbours.
    """
    here, body, direct, reach = agent.position, filter_of(agent), free.ahead, reach_of(agent, tick)
    distance, pace = norm(aim - here), max(agent.pace, 0.1 * agent.speed)
    spare = min(0.1 * min(reach, 1.0), agent.keep_distance / 2 if agent.target != NONE else 1.0)
    short = min(reach - spare, distance) if aim == agent.goal else 0.0
    end, seconds = aim - scaled(direct, short), (distance - short) / pace
    speed = norm(agent.velocity)
    turning = speed * speed / agent.acceleration if agent.acceleration else 0.0  # a radius
    scale = 1 + abs(agent.side) * _DRIFT * turning / (2 * agent.radius)
    kinds = (
        ALL if agent.side or agent.stall > _WEDGED or agent.state == AgentState.BLOCKED else AHEAD
    )
    hit = first_hit(scene.obstacles, here, end, seconds, filter_of(agent, scale), wide(kinds))
    side, agent.side = wide(agent.side), 0
    left = right = Way(direct, math.inf)
    if hit.solid == NO_LEAF or agent.escaping:
        is_walled_in = agent.escaping and distance == 0
        return View(Blocker.OBSTACLE.value, math.inf, direct, left, right) if is_walled_in else free
    solid: Solid = scene.obstacles.solids[hit.solid]
    is_wall = solid.planning == Planning.IN_GRAPHS and agent.leg >= 0 and tick.replans
    is_wall &= not (agent.cut_off and agent.stall > _WEDGED)
    if is_wall and not is_walled_off(scene.obstacles, abreast_of(agent, here), aim, body):
        return free  # The route goes round it, and `strays` sees to one who is pushed behind it.
    blocker, aside = Blocker.OBSTACLE.value, 0.0j
    if solid.velocity != 0:
        aside = dodge(agent, scene)
        if norm(solid.velocity) > SLUGGISH * pace / 2:
            blocker = Blocker.PASSING.value if aside == 0 else Blocker.LOOMING.value
    is_covered = clearance(scene.obstacles, aim, body, body.radius, 0.0, 0.0) < body.radius - reach
    if tick.uses_policy and not is_covered:
        spread = _WIDEST_LANE * min(crowd / _CROWD, 1.0) * random_share(0, agent.id, 0)
        lane = 0.0 if is_detouring(agent) else agent.radius * (_LEAST_LANE + spread)
        lane += _DRIFT * turning
        if side != RIGHT:
            left = way_round(agent, scene, end, LEFT, lane)
        if side != LEFT:
            right = way_round(agent, scene, end, RIGHT, lane)
    ahead, shortest = direct, min(left.cost, right.cost)
    if shortest == math.inf:
        ahead = aside if blocker == Blocker.LOOMING else direct
    else:
        agent.remaining += max(shortest - distance, 0.0)
        agent.way_round = max(agent.way_round, shortest)
        if side:
            agent.side, ahead = side, left.heading if side == LEFT else right.heading
    return View(
        blocker, (hit.distance - turning) / (pace * reaction_time(agent)), ahead, left, right
    )


@helper
def _pass_obstacle(agent: Agent, view: View, table: Floats, tick: TickParameters) -> None:
    """Choose a manoeuvre for the obstacle in view, if a decision is due, and turn to suit."""
    opening = opening_of(view.left.cost, view.right.cost)
    situation = situation_of(view.blocker, view.reactions_left, opening, agent.action)
    if (
        agent.hold <= 0
        or blocker_in(agent.situation) != view.blocker
        or not is_feasible(situation, agent.action)
    ):
        _decide(agent, situation, table, tick)
    agent.turn = 1.0 + 0.0j
    if agent.action <= Action.RIGHT:
        way = view.left if agent.action == Action.LEFT else view.right
        agent.turn = way.heading * view.ahead.conjugate()
        agent.side = LEFT if agent.action == Action.LEFT else RIGHT


@inline
def _pass_agents(
    agent: Agent,
    scene: Scene,
    near: NeighbourTable,
    to_go: float,
    is_close: bool,
    table: Floats,
    tick: TickParameters,
) -> bool:
    """Deal with the neighbour that the agent would meet first, and return whether there is one.

    A manoeuvre is kept for one reaction time, so that nobody dithers.
    """
    reaction, ahead, pace = reaction_time(agent), agent.course, agent.pace
    horizon = min(HORIZON_REACTIONS * reaction, to_go / pace)
    times = contact_times(agent, near, ahead, pace * agent.throttle, 0.0)
    soonest = least(times)
    if soonest >= horizon:
        return False
    lane = first(times <= soonest)
    blocker = kind_of(near, lane, ahead, pace)
    if blocker == Blocker.RESTING and agent.offset < agent.radius and is_detouring(agent):
        return False  # The detour has found the gaps between them.
    agent.blocker = blocker
    is_dense = tick.uses_orca & (blocker != Blocker.RESTING) & (near.seen > _DENSE)
    is_settling = agent.stall > _SETTLING and is_rival(agent, near, lane)
    is_due = (agent.hold <= 0) | (agent.situation < situation_of(Blocker.RESTING.value, 0.0, 0, 0))
    if is_dense or is_settling or is_close:
        agent.action, agent.hold, agent.turn = Action.AHEAD.value, 0.0, 1.0 + 0.0j
    elif is_due and tick.uses_policy:
        _choose_manoeuvre(agent, scene, near, soonest, horizon, table, tick)
    if agent.action >= Action.AHEAD and not tick.uses_orca:
        # One who rests is as solid as an obstacle, even if a walker would be met first.
        to_resting = least(where(load(near.table, HELPS) > 0.0, FAR, times))
        agent.action = Action.WAIT.value if to_resting < reaction / 2 else agent.action
    return True


@helper
def _choose_manoeuvre(
    agent: Agent,
    scene: Scene,
    near: NeighbourTable,
    time: float,
    horizon: float,
    table: Floats,
    tick: TickParameters,
) -> None:
    """Find the ways past a neighbour that is `time` seconds off, and let the Q-table choose."""
    reaction, ahead = reaction_time(agent), agent.course
    left_turns = right_turns = _QUARTER_TURN
    if agent.blocker == Blocker.RESTING:
        # Look no further than just past it, or those behind it would hide every gap.
        horizon = min(horizon, max(time, 0.0) + reaction)
        if agent.stall > _WEDGED and not tick.replans:
            # Back out and skirt the group, on one side for a while and then on the other.
            left_turns = 3 * _QUARTER_TURN * ((agent.id + int(agent.stall / _SKIRTING)) % 2)
            right_turns = 3 * _QUARTER_TURN - left_turns
    left = way_past(agent, scene, near, ahead, horizon, wide(LEFT), left_turns)
    right = way_past(agent, scene, near, ahead, horizon, wide(RIGHT), right_turns)
    opening = opening_of(left.cost, right.cost)
    _decide(agent, situation_of(agent.blocker, time / reaction, opening, agent.action), table, tick)
    heading = (left.heading, right.heading, ahead)[min(agent.action, Action.AHEAD.value)]
    agent.turn = heading * ahead.conjugate()


@helper
def _decide(agent: Agent, situation: int, table: Floats, tick: TickParameters) -> None:
    """Take the Q-table's best action, or while exploring sometimes a random feasible one."""
    agent.situation, agent.hold, agent.decided = situation, reaction_time(agent), True
    agent.action = best_action(table, situation)
    if tick.exploration and random_share(tick.seed, agent.id, 0) < tick.exploration:
        for draw in range(1, 20):
            action = int(random_share(tick.seed, agent.id, draw) * ACTIONS)
            if is_feasible(situation, action):
                agent.action = action
                return
