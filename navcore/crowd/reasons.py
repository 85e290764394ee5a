"""Why agents are blocked, or have stopped short of their goals."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from navcore.arrays import Ints
from navcore.crowd.agents import DIRECT, NO_ROUTE, NONE, Agent, AgentState, CutOff
from navcore.crowd.crowd import Crowd
from navcore.crowd.obstacle_bvh import FIRST_DRIVEN_ID
from navcore.crowd.obstacles import ALL, NO_LEAF, STILL, Solid, filter_of, first_hit
from navcore.crowd.rings import is_in_reach
from navcore.crowd.routes import RouteArrays
from navcore.crowd.scene import Scene
from navcore.crowd.sensing import Blocker
from navcore.jit import inline, kernel, wide
from navcore.plane import norm, scaled
from navcore.records import Records
from navcore.terrain.jumps import NO_LINK

_AT_HAND = 3.0  # radii ahead, within which an obstacle that moves is what stops an agent
_NUDGED = 0.01  # m by which one that stopped at the very rim of its reach may since have moved
_GRAZE = 0.5  # the share of its radius by which a route may overlap what it only passes


class Cause(IntEnum):
    """What keeps an agent from its goal.

    Attributes:
        NO_ROUTE: The ground has no way there for its body. One that flees is cornered.
        GOAL_BLOCKED: The goal is on ground that is blocked, or is barred to its profile.
        OBSTACLE: An obstacle is in its way, or is on the goal.
        CROWD: Other agents are in its way, or are on the goal.
    """

    NO_ROUTE = 1
    GOAL_BLOCKED = 2
    OBSTACLE = 3
    CROWD = 4


@dataclass(frozen=True, slots=True)
class Reason:
    """Why an agent is blocked, or has arrived short of its goal.

    Attributes:
        cause: What kind of thing keeps it from the goal.
        obstacle: The obstacle's id if the cause is `OBSTACLE` and it is still there, or else None.
    """

    cause: Cause
    obstacle: int | None = None


def causes_of(crowd: Crowd, rows: Ints) -> Ints:
    """As (N, 2), each agent's `Cause` or 0, and the id of its obstacle or NONE."""
    causes, agents = np.zeros((len(rows), 2), np.int64), crowd.agents
    targets = np.searchsorted(crowd.ids, agents["target"][rows])
    for own, footing in crowd.by_profile(rows):
        found, scene = causes[own], Scene(footing.query, crowd.obstacle_bvh.obstacles)
        _find_causes(agents, rows[own], targets[own], crowd.routes, scene, found)
        causes[own] = found
    return causes


def reasons_from(causes: Ints) -> list[Reason | None]:
    return [
        Reason(Cause(cause), None if obstacle == NONE else obstacle) if cause else None
        for cause, obstacle in causes.tolist()
    ]


@kernel
def _find_causes(
    agents: Records, rows: Ints, targets: Ints, routes: RouteArrays, scene: Scene, causes: Ints
) -> None:
    for k in range(len(rows)):
        agent: Agent = agents[rows[k]]
        cause, obstacle = 0, wide(NONE)
        if agent.state == AgentState.ARRIVED and not agent.flees:
            if agent.shortfall:
                cause, obstacle = _why_out_of_reach(agent, scene)
            elif agent.goal_blocked:
                cause = Cause.GOAL_BLOCKED.value
            elif agent.target != NONE:
                cause = Cause.CROWD.value * (not is_in_reach(agent, agents[targets[k]]))
            elif norm(agent.destination - agent.position) > agent.reach + _NUDGED:
                cause, obstacle = _why_short(agent, scene)
        elif agent.state == AgentState.BLOCKED and agent.leg != NO_ROUTE:
            cause, obstacle = _why_held(agent, routes, scene)
        elif agent.state == AgentState.BLOCKED:
            node = scene.ground_query.open_node_at(agent.destination, agent.destination_z)
            cause = Cause.NO_ROUTE.value if node >= 0 or agent.flees else Cause.GOAL_BLOCKED.value
        causes[k, 0], causes[k, 1] = cause, obstacle


@inline
def _why_out_of_reach(agent: Agent, scene: Scene) -> tuple[int, int]:
    """The cause and the obstacle for one who has come as near as it can, unless that will do."""
    here, body = agent.position, filter_of(agent, _GRAZE)
    if agent.shortfall == Cause.CROWD:
        return Cause.CROWD.value * (norm(agent.wanted - here) > agent.within + _NUDGED), wide(NONE)
    hit = first_hit(scene.obstacles, here, agent.wanted, 0.0, body, wide(STILL))
    if agent.shortfall == Cause.OBSTACLE and hit.solid != NO_LEAF:
        return _blamed(scene.obstacles.solids[hit.solid])
    return wide(agent.shortfall), wide(NONE)


@inline
def _why_short(agent: Agent, scene: Scene) -> tuple[int, int]:
    """The cause and the obstacle for one who has arrived, and is not at its goal."""
    goal = agent.destination
    if scene.ground_query.open_node_at(goal, agent.destination_z) < 0:
        return Cause.GOAL_BLOCKED.value, wide(NONE)
    hit = first_hit(scene.obstacles, agent.position, goal, 0.0, filter_of(agent, _GRAZE), wide(ALL))
    if hit.solid != NO_LEAF and not agent.crowded_out:
        return _blamed(scene.obstacles.solids[hit.solid])
    return Cause.CROWD.value * agent.crowded_out, wide(NONE)


@inline
def _blamed(solid: Solid) -> tuple[int, int]:
    is_agent = solid.id >= FIRST_DRIVEN_ID
    return (Cause.CROWD.value, wide(NONE)) if is_agent else (Cause.OBSTACLE.value, wide(solid.id))


@inline
def _why_held(agent: Agent, routes: RouteArrays, scene: Scene) -> tuple[int, int]:
    """The cause and the obstacle at which an agent, or the queue in front of it, waits."""
    obstacles, here = scene.obstacles, agent.position
    hit = first_hit(obstacles, here, here, 0.0, filter_of(agent), wide(ALL))
    if agent.blocker < Blocker.RESTING and hit.solid == NO_LEAF:
        ahead = here + scaled(agent.course, max(_AT_HAND * agent.radius, norm(agent.way)))
        hit = first_hit(obstacles, here, ahead, 0.0, filter_of(agent), wide(ALL))
    body = filter_of(agent, _GRAZE)
    for corner in range(
        agent.leg,
        agent.route_end if agent.cut_off == CutOff.BY_OBSTACLES and agent.leg != DIRECT else -2,
    ):
        if hit.solid == NO_LEAF and routes.links[corner + 1] == NO_LINK:
            start, end = complex(routes.corners[corner]), complex(routes.corners[corner + 1])
            hit = first_hit(obstacles, start, end, 0.0, body, wide(STILL))
    if hit.solid != NO_LEAF:
        return _blamed(obstacles.solids[hit.solid])
    has_gone = agent.cut_off == CutOff.BY_OBSTACLES or agent.blocker < Blocker.RESTING
    return Cause.OBSTACLE.value if has_gone else Cause.CROWD.value, wide(NONE)
