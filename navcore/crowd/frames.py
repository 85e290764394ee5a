"""What a step hands to its caller."""

from dataclasses import dataclass

import numpy as np

from navcore.arrays import Bytes, Floats, Ints, Ints32
from navcore.crowd.agents import ARRIVAL, BLOCKAGE, NEW_ROUTE, Agent, AgentState
from navcore.jit import kernel
from navcore.jit.vectors import prefetch
from navcore.records import Records


@dataclass(frozen=True, eq=False, slots=True)
class Frame:
    """The world after a step, with a row per agent in order of spawning. It is yours to keep."""

    ids: Ints
    positions: Floats  # (N, 3), local metres
    velocities: Floats  # (N, 3), m/s
    states: Bytes  # values of AgentState
    # What happened in this step, by ids.
    arrived: Ints
    blocked: Ints
    replanned: Ints
    entered: Ints  # (K, 2): an agent, and the link that it entered


def take_frame(agents: Records, ids: Ints, entered: Ints) -> tuple[Frame, bool]:
    """And whether anybody waits for the planner."""
    count = len(ids)
    positions, velocities = np.empty((count, 3)), np.empty((count, 3))
    states, events = np.empty(count, np.uint8), np.empty((count, 2), np.int32)
    eventful, is_waiting = _fill(agents, positions, velocities, states, events)
    rows, bits = events[:eventful].T
    lists = (
        ids[rows[bits & bit != 0]] if eventful else np.empty(0, np.int64)
        for bit in (ARRIVAL, BLOCKAGE, NEW_ROUTE)
    )
    arrived, blocked, replanned = lists
    frame = Frame(ids.copy(), positions, velocities, states, arrived, blocked, replanned, entered)
    return frame, is_waiting


@kernel
def _fill(
    agents: Records, positions: Floats, velocities: Floats, states: Bytes, events: Ints32
) -> tuple[int, bool]:
    eventful, is_waiting = 0, False
    for row in range(len(agents)):
        prefetch(agents, row + 12, 2)
        agent: Agent = agents[row]
        positions[row, 0], positions[row, 1] = agent.position.real, agent.position.imag
        velocities[row, 0], velocities[row, 1] = agent.velocity.real, agent.velocity.imag
        positions[row, 2], velocities[row, 2], states[row] = agent.height, agent.climb, agent.state
        is_waiting |= agent.asks | (agent.state == AgentState.PLANNING.value)
        if agent.events:
            events[eventful, 0], events[eventful, 1] = row, agent.events
            eventful, agent.events = eventful + 1, 0
    return eventful, is_waiting
