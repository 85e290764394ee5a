"""Agents that go in a straight line and avoid nothing: on a link, or driven by the caller."""

import math

from navcore.crowd.agents import LINK_ENTRY, NO_ROUTE, Agent, AgentState
from navcore.crowd.footing import Footing
from navcore.crowd.routes import Routes, begin_stretch
from navcore.jit import helper, wide
from navcore.plane import scaled


@helper
def embark(agent: Agent, routes: Routes, footing: Footing, seconds: float) -> None:
    """Put one that has come to the end of a stretch on its link."""
    far_end = agent.last_corner + 1
    agent.state, agent.leg, agent.link = AgentState.CROSSING.value, NO_ROUTE, routes.links[far_end]
    agent.goal, agent.transit = routes.corners[far_end], routes.seconds[far_end]
    agent.goal_node = routes.nodes[far_end]
    agent.events |= LINK_ENTRY
    agent.asks = agent.stuck = False
    carry(agent, routes, footing, seconds)


@helper
def carry(agent: Agent, routes: Routes, footing: Footing, seconds: float) -> None:
    way, rise = (
        agent.goal - agent.position,
        footing.z_of(agent.goal, wide(agent.goal_node)) - agent.height,
    )
    if agent.transit > seconds * (1 + 1e-9):
        agent.velocity, agent.climb = scaled(way, 1 / agent.transit), rise / agent.transit
        agent.position += scaled(agent.velocity, seconds)
        agent.height += agent.climb * seconds
        agent.transit -= seconds
        return
    agent.position, agent.node, agent.height = agent.goal, agent.goal_node, agent.height + rise
    agent.state = AgentState.IDLE.value if agent.stopping else AgentState.PLANNING.value
    agent.velocity, agent.climb = 0.0j, 0.0
    if agent.route_end != NO_ROUTE:
        begin_stretch(agent, routes, agent.last_corner + 1)


@helper
def coast(agent: Agent, footing: Footing, seconds: float) -> None:
    """Move a driven agent. Where there is no ground, it keeps its height."""
    rise = footing.drift_to(agent, agent.position + scaled(agent.velocity, seconds)) - agent.height
    rise = 0.0 if math.isnan(rise) else rise
    agent.height, agent.climb = agent.height + rise, rise / seconds
