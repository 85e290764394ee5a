"""What is left of agents' routes, for a caller to show."""

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.crowd.agents import DIRECT, NO_ROUTE, Agent, AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.routes import first_corners


def corners_left(crowd: Crowd, row: int) -> Floats:
    """The (N, 3) corners of an agent's route, from its position on. N is 0 if it has none."""
    agent: Agent = crowd.agents[row]
    ahead = np.array([agent.goal]), np.array([agent.goal_z])
    if agent.route_end != NO_ROUTE:
        (first,) = first_corners(crowd.agents, np.array([row]))
        left = slice(first + 1, agent.route_end + 1)
        ahead = crowd.routes.corners[left], crowd.routes.zs[left]
    elif agent.leg != DIRECT:
        return np.zeros((0, 3))
    here = agent.position.real, agent.position.imag, agent.ground_z
    return np.vstack([here, crowd.footings.rows_of(*ahead)])


def metres_left(crowd: Crowd, rows: Ints) -> Floats:
    """Each agent's distance to go, which is infinite while it has a goal but no route."""
    agents, along = crowd.agents, crowd.routes.distances
    states, ends = agents["state"][rows], agents["route_end"][rows]
    is_stranded = (states == AgentState.PLANNING) | (states == AgentState.BLOCKED)
    metres = np.where(is_stranded, np.inf, 0.0)
    is_under_way = agents["leg"][rows] != NO_ROUTE
    metres[is_under_way] = agents["remaining"][rows[is_under_way]]
    is_crossing = states == AgentState.CROSSING
    on_links = rows[is_crossing]
    metres[is_crossing] = np.abs(agents["goal"][on_links] - agents["position"][on_links])
    routed = ends != NO_ROUTE
    stretch_ends = agents["last_corner"][rows[routed]] + is_crossing[routed]
    metres[routed] += along[ends[routed]] - along[stretch_ends]
    return metres + crowd.waypoints.metres_beyond(agents, rows)
