"""Links that the game plays: queues at those with a capacity, and crossings that it finishes.

A queue is in the order in which agents joined it. Each keeps so far back along its own route as to
leave room for those before it, so nobody has to pass another to take its turn. Where they began
in a heap that fails, and then all count as having joined together, which puts the nearest first.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.agents import NONE, Agent, AgentState, is_walking
from navcore.crowd.crossing import cross_link
from navcore.crowd.ground_query import GroundQuery
from navcore.crowd.precedence import Insistence
from navcore.crowd.routes import RouteArrays
from navcore.jit import kernel
from navcore.records import Records

UNLIMITED = 2**63 - 1
# In radii: from a link's start to the head of its queue, for each who waits, and that one moves up.
_HEAD, _SPACING, _MOVE = 5.0, 2.4, 1.0
_HELD_UP = 0.3  # the `Agent.stall` of one whose turn it is, from which the nearest go first instead


class PlayedLinks(NamedTuple):
    """The links that have a capacity or are manual, in order of id."""

    ids: Ints
    capacities: Ints
    are_manual: Bools


NO_PLAYED_LINKS = PlayedLinks(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.bool_))


def have_queues(agents: Records) -> bool:
    """Whether `take_turns` has left its mark on any agent."""
    return bool((agents["manual"] | agents["held_back"] | (agents["queue"] != NONE)).any())


def take_turns(
    agents: Records, routes: RouteArrays, links: PlayedLinks, tick: int, seconds: float
) -> None:
    """Tell each agent whether it may enter its next link, and whether it must stand meanwhile."""
    rows, which = np.empty((2, len(agents)), np.int64)
    room, (joined, metres) = links.capacities.copy(), np.empty((2, len(agents)))
    count = _find_comers(agents, routes, links, room, rows, which, joined, metres)
    order = np.lexsort((metres[:count], joined[:count], which[:count]))
    _line_up(agents, rows[order], which[order], room, float(tick), seconds)


@kernel
def _find_comers(
    agents: Records,
    routes: RouteArrays,
    links: PlayedLinks,
    room: Ints,
    rows: Ints,
    which: Ints,
    joined: Floats,
    metres: Floats,
) -> int:
    """List those whose next link has a capacity, and take those on a link from its `room`."""
    count = 0
    for row in range(len(agents)):
        agent: Agent = agents[row]
        is_on, link = agent.state == AgentState.CROSSING, agent.link
        if not is_on:
            has_link = is_walking(agent.state) and 0 <= agent.last_corner < agent.route_end
            link = routes.links[agent.last_corner + 1] if has_link else NONE
        place = np.searchsorted(links.ids, link)
        is_played = place < len(links.ids) and links.ids[place] == link
        if is_on:
            agent.queue = NONE
            if is_played:
                room[place] -= 1
            continue
        agent.manual = bool(is_played and links.are_manual[place])
        if is_played and links.capacities[place] < UNLIMITED:
            if agent.queue != link:
                agent.queue, agent.joined = link, np.inf
            rows[count], which[count] = row, place
            joined[count], metres[count] = agent.joined, agent.remaining
            count += 1
        else:
            agent.held_back = agent.waits_turn = False
            # One who only plans again keeps its place.
            agent.queue = agent.queue if agent.state == AgentState.PLANNING else NONE
    return count


@kernel
def _line_up(
    agents: Records, rows: Ints, which: Ints, room: Ints, tick: float, seconds: float
) -> None:
    """`rows` are in the order of their queues, followed by those who have yet to join."""
    length, latest = 0.0, np.inf
    for k in range(len(rows)):
        agent: Agent = agents[rows[k]]
        if k and which[k] != which[k - 1]:
            length, latest = 0.0, np.inf
        place = length + _HEAD * agent.radius + agent.pace * seconds
        if agent.joined == np.inf and agent.remaining <= place + _SPACING * agent.radius:
            agent.joined = tick
        has_joined = agent.joined < np.inf
        agent.held_back = not has_joined or room[which[k]] <= 0
        if not agent.held_back:
            room[which[k]] -= 1
            latest = min(latest, agent.joined if agent.stall > _HELD_UP else np.inf)
        elif has_joined:
            agent.joined = min(agent.joined, latest)
            length += _SPACING * agent.radius
        place += _MOVE * agent.radius * agent.waits_turn
        agent.waits_turn = agent.held_back and has_joined and agent.remaining <= place
        if agent.waits_turn:  # Standing in a queue is no holdup.
            agent.insistence, agent.held, agent.waited, agent.stall = 0, 0.0, 0.0, 0.0
            agent.least_remaining = np.inf


@kernel
def finish_crossings(
    agents: Records, rows: Ints, routes: RouteArrays, ground_query: GroundQuery
) -> None:
    """Put agents at the ends of their links, which they leave as soon as there is room."""
    for row in rows:
        agent: Agent = agents[row]
        agent.manual, agent.link_time = False, 0.0
        cross_link(agent, routes, ground_query, 0.0)
        agent.insistence = Insistence.LANDING.value
