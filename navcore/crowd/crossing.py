"""Carries agents along links, in a straight line and clear of everyone else."""

import numpy as np

from navcore.arrays import Ints
from navcore.crowd.agents import NO_ROUTE, Agents, AgentState
from navcore.crowd.routes import Routes
from navcore.terrain.surface import Surface, heights_at


def embark(agents: Agents, routes: Routes, arrival_distance: float) -> None:
    """Of those who have come to the end of a stretch, put on its link each one that goes on."""
    rows = np.flatnonzero((agents.states == AgentState.ARRIVED) & (agents.route_ends != NO_ROUTE))
    if not len(rows):
        return
    is_last, goals = agents.last_corners[rows] == agents.route_ends[rows], agents.destinations[rows]
    has_moved = (goals != agents.goals[rows]) & (
        np.abs(goals - agents.positions[rows]) > arrival_distance
    )
    # Before a link, a better route may be on its way, and it will start on this side.
    waits = np.where(is_last, has_moved, agents.outdated[rows])
    agents.states[rows[waits]] = AgentState.PLANNING
    agents.route_ends[rows[is_last | waits]], agents.outdated[rows] = NO_ROUTE, False
    rows = rows[~is_last & ~waits]
    exits = agents.last_corners[rows] + 1
    agents.states[rows] = AgentState.CROSSING
    agents.goals[rows], agents.transits[rows] = routes.corners[exits], routes.seconds[exits]


def carry(agents: Agents, surface: Surface, seconds: float) -> Ints:
    """Move those who are on links. Returns who has reached the far end."""
    rows = np.flatnonzero(agents.states == AgentState.CROSSING)
    if not len(rows):
        return rows
    left, exits = agents.transits[rows], agents.goals[rows]
    way, rise = exits - agents.positions[rows], heights_at(surface, exits) - agents.heights[rows]
    goes_on = left > seconds * (1 + 1e-9)
    share = seconds / np.where(goes_on, left, seconds)
    agents.positions[rows], agents.transits[rows] = exits - way * (1 - share), left - seconds
    agents.heights[rows] += rise * share
    agents.velocities[rows], agents.climbs[rows] = (
        goes_on * way * share / seconds,
        goes_on * rise * share / seconds,
    )
    return rows[~goes_on]
