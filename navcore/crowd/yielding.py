"""An agent's own part in sharing the way: it makes its claim, makes way, and goes back."""

import math

import numpy as np

from navcore.crowd.agents import (
    NONE,
    Agent,
    AgentState,
    floor_z_of,
    is_walking,
    reaction_time,
)
from navcore.crowd.bypass import is_free
from navcore.crowd.following import has_next_leg, left_to_walk
from navcore.crowd.neighbours import RANK, REACH, NeighbourTable, X, Y, body_in
from navcore.crowd.precedence import BERTH, Insistence
from navcore.crowd.right_of_way import has_right_of_way, is_beside_resting
from navcore.crowd.rooms import is_in_room_of, is_in_sight
from navcore.crowd.scene import Scene, TickParameters, random_share
from navcore.crowd.sensing import Blocker
from navcore.crowd.snapshot import Role, Snapshot, Strip
from navcore.crowd.states import IN_TRAFFIC
from navcore.jit import helper, inline
from navcore.plane import dot, left_of, norm, scaled, unit, within

_CRAWL = 0.45  # the share of its pace under which a walker is held up
_HELD_UP, _MOST_HELD = 1.0, 3.0  # reaction times
_JAMMED, _LOCKED = 3.0, 12.0  # reaction times without progress
_WAITING = 0.3  # the weight among those of the time for which it has been held up
_IN_THE_OPEN = 0.4  # the weight of both, away from corners
_WEDGED, _PACKED = 0.3, 1.5  # values of `Agent.stall`
# Radii of free ground on one side or the other, without which an agent is in a passage. More
# counts for one who is held up by a corner, since two crowds lock even in a door for three.
_ROOM_TO_PASS, _DOOR = 1.5, 5.0
_INSIDE = 1e3  # what being in a passage adds to a claim, which otherwise is the seconds waited
_THWARTED, _DEFERRING = 4.0, 6.0  # reaction times, at the least
_BEARINGS = 16
_TURNS = np.exp(1j * np.pi * np.arange(2 * _BEARINGS) / _BEARINGS)
_FURTHEST = 2.5  # times the strip's half width that a way out of it may be long
_STEADINESS = 0.8  # how much it prefers the way out that it has begun
_STUCK, _ATTEMPT = 0.02, 3.0  # a share of its speed, and reaction times before it tries otherwise
_MOST_RETURNS = 6
_HOME = 0.2  # radii from its place within which an agent is back
_LINGERING, _KEPT_OUT = 1.0, 5.0  # reaction times before it goes back, and before it gives that up


@inline
def make_claim(
    agent: Agent, scene: Scene, near: NeighbourTable, role: int, tick: TickParameters
) -> None:
    """After a walker's move, set what it asks of others in the next tick."""
    reaction, seconds = reaction_time(agent), tick.seconds
    is_slow = dot(agent.velocity, agent.course) < _CRAWL * agent.pace * agent.throttle
    is_slow &= left_to_walk(agent) > 0
    change = seconds * (is_slow - (role != Role.PRESSES) * (1 - is_slow))
    agent.held = min(max(agent.held + change, 0.0), _MOST_HELD * reaction)
    agent.glance -= seconds
    # On bare terrain passages are so rare that it looks for one only once it is held up.
    is_built_up = scene.ground_query.has_walls() | (near.seen * len(scene.obstacles.nodes) > 0)
    if (agent.glance <= 0) & (is_built_up | (agent.confined > 0) | (agent.held > 2 * reaction)):
        _glance(agent, scene, role)
    if (agent.claim < 0) | (role > Role.FREE) | (agent.confined + agent.thwarted > 0):
        _update_claim(agent, role, is_slow, tick)
    else:
        agent.claim = agent.waited = (agent.waited + seconds) * (agent.held > 0)
    agent.insistence = _insistence_of(agent, near, is_built_up) if agent.claim >= 0 else 0


@inline
def _insistence_of(agent: Agent, near: NeighbourTable, is_built_up: bool) -> int:
    """In the open, walkers sort themselves out more smoothly, so they are asked only in a jam."""
    reaction = reaction_time(agent)
    jammed = max(agent.stall * (1 / IN_TRAFFIC), _WAITING * agent.waited)
    jammed *= 1.0 if is_built_up & _is_at_corner(agent) else _IN_THE_OPEN
    if not agent.cut_off and jammed > _LOCKED * reaction and agent.stall > _WEDGED:
        return Insistence.ALL.value
    if not agent.cut_off and (agent.confined or jammed > _JAMMED * reaction):
        return Insistence.OPPOSED.value
    is_held_up = (agent.held > _HELD_UP * reaction) | (agent.stall > _WEDGED / 2)
    if is_held_up & is_beside_resting(near):
        return Insistence.RESTING.value
    return Insistence.LOWER.value * has_right_of_way(near)


@inline
def _is_at_corner(agent: Agent) -> bool:
    """Whether it is near a bend of its route, or near the start, which may be a new route's."""
    along = dot(agent.position - agent.leg_start, agent.leg_heading)
    to_corner = min(along, agent.leg_length - along if has_next_leg(agent) else math.inf)
    return to_corner < 2 * _DOOR * agent.radius


@helper
def _glance(agent: Agent, scene: Scene, role: int) -> None:
    """See whether an agent is in a passage for one."""
    is_in_door = agent.held > reaction_time(agent) and _is_at_corner(agent)
    aside = scaled(left_of(agent.course), (_DOOR if is_in_door else _ROOM_TO_PASS) * agent.radius)
    agent.glance = agent.radius / agent.speed
    if not (
        is_free(agent, scene, agent.position + aside)
        or is_free(agent, scene, agent.position - aside)
    ):
        agent.confined = max(agent.confined, 1e-3)
    elif role != Role.PRESSES:
        agent.confined = 0.0


@helper
def _update_claim(agent: Agent, role: int, is_slow: bool, tick: TickParameters) -> None:
    """The longest in a passage goes first. One who presses in vain lets the others try."""
    seconds, reaction = tick.seconds, reaction_time(agent)
    if agent.claim < 0:
        agent.claim = min(agent.claim + seconds, 0.0)
        agent.waited = (agent.waited + seconds) * (agent.claim < 0)
        return
    agent.confined = 0.0 if role == Role.YIELDS else agent.confined + seconds * (agent.confined > 0)
    is_locked = role == Role.LEADS and is_packed(agent) and agent.confined > 0
    if is_locked:
        # In a locked file, those at the front must be able to ask the rest to back off.
        agent.confined = min(agent.confined, seconds)
    agent.waited = agent.waited + seconds if agent.held else 0.0
    agent.claim = _INSIDE + agent.confined if agent.confined else agent.waited
    is_vain = is_locked or (role == Role.PRESSES and (is_slow or agent.stall > _WEDGED))
    agent.thwarted = max(agent.thwarted + (seconds if is_vain else -seconds), 0.0)
    if agent.thwarted > _THWARTED * reaction + 0.5:
        luck = 1 + 2 * random_share(tick.seed, agent.id, -2)
        agent.claim, agent.confined = -_DEFERRING * reaction * luck, 0.0
        agent.thwarted = agent.waited = 0.0


@inline
def is_packed(agent: Agent) -> bool:
    """Whether other agents have kept it from any progress for so long that they must be wedged."""
    return agent.stall > _PACKED and agent.blocker != Blocker.OBSTACLE and not agent.cut_off


@helper
def make_way(
    agent: Agent,
    scene: Scene,
    near: NeighbourTable,
    snapshot: Snapshot,
    place: int,
    desired: complex,
    seconds: float,
) -> complex:
    """The velocity out of the strip that an agent must leave, or past it if it is outside."""
    strip: Strip = snapshot.strips[place]
    local = (agent.position - strip.start) * strip.heading.conjugate()
    berth = BERTH * (agent.radius + strip.radius)
    if not is_walking(agent.state):
        _give_ground(agent, scene, strip)
    agent.kept_out = 0.0
    if abs(local.imag) >= berth:
        outward = scaled(left_of(strip.heading), math.copysign(1.0, local.imag))
        agent.way_out, spare = 0.0j, abs(local.imag) - berth
        return desired - scaled(outward, min(dot(desired, outward) + 0.5 * spare / seconds, 0.0))
    is_stuck = norm(agent.velocity) < _STUCK * agent.speed
    attempt = int(agent.waited / (_ATTEMPT * reaction_time(agent))) * is_stuck
    heading = (
        _way_out(agent, scene, near, snapshot, place, True, attempt) if attempt % 4 < 3 else 0j
    )
    if heading == 0:
        heading = _way_out(agent, scene, near, snapshot, place, False, attempt)
    agent.way_out = heading if heading != 0 else strip.heading
    return scaled(agent.way_out, min(agent.pace, 0.6 * berth / seconds))


@helper
def _way_out(
    agent: Agent,
    scene: Scene,
    near: NeighbourTable,
    snapshot: Snapshot,
    place: int,
    leaves: bool,
    attempt: int,
) -> complex:
    """The best free heading that `leaves` the strip, or else that backs along it; or 0.

    Two may each want the other's place, so later attempts are more by chance.
    """
    strip: Strip = snapshot.strips[place]
    local = (agent.position - strip.start) * strip.heading.conjugate()
    berth, best, least = BERTH * (agent.radius + strip.radius), 0.0j, math.inf
    for bearing in range(_BEARINGS):
        turn = complex(_TURNS[2 * bearing + leaves])
        length, onward = agent.radius, berth
        if leaves:
            length = (berth - local.imag * math.copysign(1.0, turn.imag)) / abs(turn.imag)
            length = min(length, local.real / -turn.real) if turn.real < 0 else length
            onward = 0.15 * berth
        heading = turn * strip.heading
        cost = length - onward * turn.real - _STEADINESS * berth * dot(heading, agent.way_out)
        cost += 2 * berth * random_share(attempt, agent.id, bearing) if attempt > 1 else 0.0
        if length > _FURTHEST * berth or cost >= least or not (leaves or turn.real > -0.1):
            continue
        cost += (
            berth
            * _hindrance(near, snapshot, strip.turn, heading, length)
            * (1.0 if leaves else 0.2)
        )
        spot = agent.position + scaled(heading, length + 0.1 * agent.radius)
        if cost < least and is_free(agent, scene, spot):
            best, least = heading, cost
    return best


@inline
def _give_ground(agent: Agent, scene: Scene, strip: Strip) -> None:
    """Note where one who rests is to go back to."""
    goal, goal_z = agent.destination, agent.destination_z
    if not agent.displaced:
        _leave_home(agent)
        agent.tries *= agent.target != NONE or strip.returns > 0
    if agent.target != NONE:
        return
    agent.crowded_out = True
    is_in_crowd = agent.state == AgentState.ARRIVED and _was_short(agent)
    # Two whose places are the wrong way round in a passage would push each other out for ever.
    is_outlasted = strip.returns > _MOST_RETURNS
    if is_outlasted and not is_in_sight(agent, scene, goal, goal_z):
        agent.state = AgentState.IDLE.value
    if is_in_crowd and not is_outlasted and not is_in_room_of(agent, scene, goal, goal_z):
        _set_out(agent)
    elif is_outlasted or (is_in_crowd and strip.is_for_good):
        agent.home, agent.home_z = agent.position, floor_z_of(agent)


@inline
def _leave_home(agent: Agent) -> None:
    agent.displaced, agent.home, agent.home_z = True, agent.position, floor_z_of(agent)
    inward = agent.destination - agent.position
    if agent.state == AgentState.ARRIVED and norm(inward) <= agent.reach:
        agent.home += within(inward, 1.1 * _HOME * agent.radius)  # It stopped at the very rim.


@inline
def _hindrance(
    near: NeighbourTable, snapshot: Snapshot, turn: int, heading: complex, length: float
) -> float:
    """How many stand across a line. It is infinite if one of them will not move for the agent."""
    count = 0.0
    for lane in range(near.seen):
        apart = complex(float(near.table[X, lane]), float(near.table[Y, lane]))
        local, reach = apart * heading.conjugate(), 0.9 * near.table[REACH, lane]
        if local.real > 0.2 * reach and norm(local - min(local.real, length)) < reach:
            has_role = body_in(near, lane).role > Role.FREE
            is_before = has_role and snapshot.strips[near.places[lane]].turn < turn
            is_firm = is_before and body_in(near, lane).role != Role.YIELDS
            is_firm |= not has_role and near.table[RANK, lane] > 0
            count += math.inf if is_firm else 2.0 if is_before else 0.7
    return count


@helper
def go_back(agent: Agent, scene: Scene, near: NeighbourTable, seconds: float) -> complex:
    """The velocity of one who has made way, back to where it rested. It may need a route."""
    way, reaction = agent.home - agent.position, reaction_time(agent)
    if agent.flees or agent.state not in (AgentState.IDLE.value, AgentState.ARRIVED.value):
        agent.displaced = False
        return 0.0j
    if norm(way) < _HOME * agent.radius:
        agent.displaced = False
        return 0.0j
    if (
        not is_in_sight(agent, scene, agent.home, agent.home_z)
        or agent.kept_out > _KEPT_OUT * reaction
    ):
        _stay_or_set_out(agent, scene)
        return 0.0j
    if _is_in_traffic(agent, near):
        agent.kept_out = 0.0
    if agent.kept_out < _LINGERING * reaction or dot(agent.velocity, unit(way)) < 0.1 * agent.speed:
        agent.kept_out += seconds
    if agent.kept_out < _LINGERING * reaction:
        return 0.0j
    return within(scaled(way, 1 / max(seconds, 0.4 * reaction)), 0.7 * agent.speed)


@inline
def _is_in_traffic(agent: Agent, near: NeighbourTable) -> bool:
    """Whether a walker is at hand who has yet to pass an agent's place."""
    for lane in range(near.seen):
        body, reach = body_in(near, lane), near.table[REACH, lane]
        local = (agent.home - body.position) * complex(body.course_x, -body.course_y)
        is_coming = -reach < local.real < 4 * reach and abs(local.imag) < 1.5 * reach
        if is_walking(body.state) and is_coming:
            return True
    return False


@inline
def _stay_or_set_out(agent: Agent, scene: Scene) -> None:
    """One who cannot walk straight back stays if that is as good, or else asks for a route."""
    if agent.state == AgentState.IDLE:
        agent.destination, agent.destination_z = agent.home, agent.home_z
    is_near = norm(agent.destination - agent.position) <= agent.reach
    was_short = _was_short(agent)
    goal, goal_z = agent.destination, agent.destination_z
    is_as_good = is_near and is_in_sight(agent, scene, goal, goal_z)
    if (
        agent.target != NONE
        or is_as_good
        or (was_short and is_in_room_of(agent, scene, goal, goal_z))
    ):
        agent.displaced = False
    else:
        _set_out(agent)


@inline
def _set_out(agent: Agent) -> None:
    agent.returns_to, agent.state = agent.state + 1, AgentState.PLANNING.value
    agent.kept_out, agent.planned, agent.tries = 0.0, False, min(agent.tries + 1, 255)
    agent.retries, agent.remaining_at_retry = 0, math.inf


@inline
def _was_short(agent: Agent) -> bool:
    """Whether it had stopped in a crowd round its goal, where one place is as good as another."""
    is_short = norm(agent.destination - agent.home) > agent.reach + agent.radius
    return is_short or agent.group != NONE
