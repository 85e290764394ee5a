"""Settles, as a tick begins, who makes way for whom.

A walker that is held up, or is in a passage for one, claims the strip of ground ahead of it. Claims
are met in order. Whoever is in a strip must leave it, and claims the room for that with the same
precedence, so that a whole file backs out. This is priority inheritance, as in Okumura's PIBT.
"""

from enum import IntEnum

import numpy as np

from navcore.arrays import Ints32
from navcore.crowd.agents import Agent, AgentState, is_walking
from navcore.crowd.crossing import leave_link
from navcore.crowd.following import left_to_walk
from navcore.crowd.neighbours import gather
from navcore.crowd.routes import RouteArrays
from navcore.crowd.snapshot import Role, Snapshot, SnapshotBody, Strip, copy_body
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import cross, dot, norm, scaled, unit
from navcore.records import Records

# Lengths are shares of the sum of two bodies' radii.
BERTH, _VERGE = 1.1, 1.3  # from a strip's middle: to its edge, and to where none may step in
_STRIP, _SHORT_STRIP = 2.5, 1.3
_OPPOSED, _FACING = -0.2, 0.7  # cosines


class Insistence(IntEnum):
    """Whom a walker asks to make way. Each includes those before it."""

    NOBODY = 0
    LOWER = 1  # those of lower priority
    RESTING = 2
    OPPOSED = 3  # those who come the other way
    ALL = 4  # all but those who lead it
    LANDING = 5  # all who are on the end of its link


def share_way(agents: Records, snapshot: Snapshot, routes: RouteArrays, storey: float) -> None:
    """Give the snapshot's bodies their roles, and let those who have room leave their links."""
    if count := snapshot.grid[0].claimants:
        places = snapshot.claimants[:count]
        rows = snapshot.bodies["row"][places]
        claims = agents["claim"][rows]
        ranks = np.where(claims < 0, -np.inf, agents["priority"][rows])
        are_landing = agents["insistence"][rows] == Insistence.LANDING
        order = np.lexsort((rows, -claims, -ranks, ~are_landing))
        _meet_claims(agents, snapshot, routes, storey, places[order])


@kernel
def _meet_claims(
    agents: Records, snapshot: Snapshot, routes: RouteArrays, storey: float, claimants: Ints32
) -> None:
    bodies, queue, count = snapshot.bodies, snapshot.claimants, 0
    for first in claimants:
        agent: Agent = agents[bodies[first].row]
        if agent.state == AgentState.CROSSING and _has_room(snapshot, wide(first), agent, storey):
            leave_link(agent, routes)
            copy_body(agent, snapshot, wide(first))
        elif bodies[first].role <= Role.FREE:
            done, count = count, _enlist(snapshot, wide(first), wide(Role.LEADS.value), count)
            while done < count:
                count = _clear_strip(agents, snapshot, wide(queue[done]), agent, storey, count)
                done += 1


@inline
def _enlist(snapshot: Snapshot, place: int, role: int, count: int) -> int:
    snapshot.bodies[place].role, snapshot.strips[place].turn = role, count
    snapshot.claimants[count] = place
    return count + 1


@inline
def _are_level(one: SnapshotBody, other: SnapshotBody, storey: float) -> bool:
    return abs(one.ground_z - other.ground_z) < storey or not (one.on_floor or other.on_floor)


@helper
def _has_room(snapshot: Snapshot, place: int, agent: Agent, storey: float) -> bool:
    count = gather(snapshot, place, agent.position, agent.radius, wide(agent.mask), snapshot.rows)
    for other in snapshot.rows[:count]:
        body: SnapshotBody = snapshot.bodies[other]
        is_touched = norm(body.position - agent.position) < agent.radius + body.radius
        if is_touched and _are_level(snapshot.bodies[place], body, storey):
            return False
    return True


@helper
def _clear_strip(
    agents: Records, snapshot: Snapshot, place: int, first: Agent, storey: float, count: int
) -> int:
    """Enlist those who are in a body's way, for the sake of the `first` claimant."""
    body: SnapshotBody = snapshot.bodies[place]
    agent: Agent = agents[body.row]
    is_yielding = body.role == Role.YIELDS
    way = agent.way_out if is_yielding else agent.way
    if way == 0:
        return count
    heading, largest = unit(way), snapshot.grid[0].largest_radius
    half = (agent.radius + largest) * (_SHORT_STRIP if is_yielding else _STRIP) / 2
    half = max(half, norm(way) / 2) if agent.confined and not is_yielding else half
    middle, look = agent.position + scaled(heading, half), half + agent.radius + largest
    for near in snapshot.rows[
        : gather(snapshot, place, middle, look, wide(agent.mask), snapshot.rows)
    ]:
        beside: SnapshotBody = snapshot.bodies[near]
        other: Agent = agents[beside.row]
        is_bound = other.priority <= first.priority or other.claim < 0
        is_bound &= (wide(other.mask) & wide(agent.layers)) != 0 and _are_level(
            body, beside, storey
        )
        is_bound &= not (first.cut_off and other.cut_off)
        strip: Strip = snapshot.strips[near]
        is_on_verge = beside.role == Role.YIELDS and _is_clear_of(
            other, strip.start, strip.heading, strip.radius
        )
        if not is_bound or (beside.role > Role.FREE and not is_on_verge):
            continue
        if is_on_verge and _is_clear_of(other, agent.position, heading, agent.radius):
            continue
        role = _role_of(other, agent, way, is_yielding, first)
        if role == Role.YIELDS:
            strip.start, strip.heading, strip.radius = agent.position, heading, agent.radius
            strip.is_for_good = norm(other.destination - first.destination) < other.radius
            strip.returns = first.tries * (first.returns_to > 0)
            if not is_walking(other.state) and agent.insistence == Insistence.ALL:
                strip.radius *= _VERGE  # or one that only touches it would be clear already
            if agent.state == AgentState.CROSSING:
                strip.start -= scaled(heading, agent.radius + other.radius)
            body.role = max(body.role, Role.PRESSES.value)
        if role != Role.FREE and not is_on_verge:
            count = _enlist(snapshot, wide(near), role, count)
    return count


@inline
def _is_clear_of(agent: Agent, start: complex, heading: complex, radius: float) -> bool:
    return abs(cross(heading, agent.position - start)) >= BERTH * (agent.radius + radius)


@inline
def _role_of(other: Agent, agent: Agent, way: complex, is_yielding: bool, first: Agent) -> int:
    """What an agent asks of another, if it goes this way."""
    heading, reach = unit(way), agent.radius + other.radius
    apart = other.position - agent.position
    local, theirs = apart * heading.conjugate(), unit(other.way)
    if agent.state == AgentState.CROSSING:
        return Role.YIELDS.value if norm(apart) < BERTH * reach else Role.FREE.value
    is_close = local.real > 0 and abs(local.imag) < reach and norm(apart) < _SHORT_STRIP * reach
    if is_yielding:
        return Role.YIELDS.value if is_close and local.real > 0.2 * reach else Role.FREE.value
    walks, is_lower = is_walking(other.state), other.priority < agent.priority
    facing = -dot(theirs, unit(apart))
    is_opposed = walks and (dot(theirs, heading) < _OPPOSED or facing > _FACING)
    is_touched = norm(apart) < BERTH * reach and local.real > -0.3 * reach
    if is_touched and not walks and agent.insistence == Insistence.ALL and other.id != agent.target:
        return Role.YIELDS.value  # It may be what wedges the agent against a corner.
    length = max(norm(way), _STRIP * reach) if agent.confined and is_opposed else _STRIP * reach
    length = min(length, left_to_walk(agent) + reach)
    width = _VERGE if walks or other.displaced else 1.0
    if (
        not (0 < local.real < length and abs(local.imag) < width * reach)
        or other.id == agent.target
    ):
        return Role.FREE.value
    is_asked = first.insistence >= (Insistence.OPPOSED if walks else Insistence.RESTING)
    if is_lower or (is_asked and (is_opposed or not walks)):
        return Role.YIELDS.value
    if is_close and (other.claim < 0 or (first.insistence == Insistence.ALL and facing > 0)):
        return Role.YIELDS.value
    return Role.LEADS.value if is_close and walks and facing < 0 else Role.FREE.value
