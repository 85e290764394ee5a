"""Finds the agents that have been jostled out of reach of their routes, as off a stair's side."""

import numpy as np

from navcore.arrays import Ints
from navcore.crowd import orders
from navcore.crowd.agents import Agent, is_walking
from navcore.crowd.crowd import Crowd
from navcore.crowd.states import has_got_further, retry
from navcore.graph import NO_NODE
from navcore.ground.polygons import Ground
from navcore.ground.walks import walk
from navcore.jit import kernel, wide
from navcore.plane import nearest_on, scaled
from navcore.records import Records

_LEAST_OFFSET = 1.5  # radii. Both a body and its route keep one radius from a wall between them.
_MOST_RETRIES = 4  # That leaves some for detours.


def replan_strays(crowd: Crowd) -> None:
    """Have those who have a wall or a ledge between them and their route ask for a new one."""
    for profile in crowd.profiles:
        if (footing := crowd.footings[profile]).has_walls:
            rows = np.empty(len(crowd.agents), np.int64)
            if count := _list_strays(footing.ground, profile, crowd.agents, rows):
                orders.outdate(crowd, rows[:count])


@kernel
def _list_strays(ground: Ground, profile: int, agents: Records, rows: Ints) -> int:
    count = 0
    for row in range(len(agents)):
        agent: Agent = agents[row]
        if agent.leg < 0 or agent.profile != profile or not is_walking(agent.state):
            continue
        if agent.offset < _LEAST_OFFSET * agent.radius or agent.needs_plan or agent.node == NO_NODE:
            continue
        end = agent.leg_start + scaled(agent.leg_heading, agent.leg_length)
        abreast = nearest_on(agent.leg_start, end, agent.position)
        is_parted = not walk(ground, wide(agent.node), agent.position, abreast, 0.0).has_arrived
        if is_parted and (agent.retries < _MOST_RETRIES or has_got_further(agent)):
            retry(agent)
            rows[count], count = row, count + 1
    return count
