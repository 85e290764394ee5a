"""The crowd's state: a column per property, and a row per agent in order of spawning."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Bytes, Floats, Ints, Points
from navcore.jit import helper, inline
from navcore.mobility import Gait, slowdown
from navcore.terrain.surface import Surface, slope_at


class AgentState(IntEnum):
    IDLE = 0  # has no goal
    PLANNING = 1  # stands and waits for its route
    MOVING = 2  # follows its route
    AVOIDING = 3  # has left its route to get round something
    ARRIVED = 4
    BLOCKED = 5  # cannot reach its goal
    CROSSING = 6  # is on a link


NO_ROUTE = -1


class Agents(NamedTuple):
    ids: Ints
    states: Bytes
    positions: Points
    heights: Floats
    velocities: Points
    climbs: Floats  # the velocity's z
    goals: Points  # where it is making for now: its destination, or the end of a link
    transits: Floats  # seconds until it gets off its link
    # What it asks of the planner.
    destinations: Points
    destination_cells: Ints
    layers: Ints  # stands for its profile and clearance
    priorities: Floats
    waits: Ints  # steps for which it has waited for a route
    queued: Bools  # a batch is planning its route
    setbacks: Ints  # searches for it that edits have cut short
    outdated: Bools  # it keeps to its old route while it waits for a new one
    origins: Ints  # the cell at which its route began
    route_costs: Floats  # from there, before smoothing
    # The body.
    radii: Floats
    speeds: Floats  # on flat ground
    speed_models: Ints
    max_slopes: Floats
    # The point of its route that it makes for: so far along a leg, which starts at a corner.
    legs: Ints
    alongs: Floats
    last_corners: Ints  # of the stretch that it is on
    route_ends: Ints  # the last corner of all
    # The manoeuvre under way.
    situations: Ints
    actions: Ints
    holds: Floats  # seconds until the next decision
    sides: Ints  # 1 or -1 while it rounds an obstacle on the left or the right
    courses: Points  # the heading that it would take if it were alone
    swerves: Floats  # how hard it bears aside for oncoming walkers, from 0 to 1
    # Whether it is getting anywhere.
    least_remaining: Floats
    detours: Floats  # the longest that the way round the present obstacle has looked
    efforts: Floats  # metres spent on that detour since `least_remaining` last fell
    stalls: Floats  # seconds without progress, beyond those


class Plans(NamedTuple):
    """What the phases of one tick hand on to each other, a row per agent."""

    targets: Points
    offsets: Floats  # distance from the route
    remaining: Floats  # distance to the goal, by the best way that it can see
    escaping: Bools  # an obstacle was dropped on it, and the target is the way out
    blockers: Ints
    decided: Bools  # the policy was asked in this tick
    paces: Floats  # the speed that the slope allows on its heading
    wishes: Points  # the velocity that it is about to take
    snagged: Bools  # the terrain refused that velocity


def new_agents(count: int) -> Agents:
    agents = Agents(*_columns(Agents, count))
    agents.legs[:] = agents.route_ends[:] = NO_ROUTE
    return agents


def new_plans(count: int) -> Plans:
    return Plans(*_columns(Plans, count))


def _columns(table: type, count: int) -> list[NDArray[Any]]:
    dtypes = {Bools: np.bool_, Bytes: np.uint8, Floats: np.float64, Ints: np.int64, Points: complex}
    return [np.zeros(count, dtypes[kind]) for kind in table.__annotations__.values()]


class Body(NamedTuple):
    """One agent's row, for helpers that need no more."""

    position: complex
    velocity: complex
    radius: float
    gait: Gait
    beat: float  # seconds that it takes to walk its own width; all its reactions scale with this


@inline
def beat_of(radius: float, speed: float) -> float:
    return min(max(2 * radius / speed, 0.2), 2.0)


@inline
def body_of(agents: Agents, i: int) -> Body:
    radius, speed = agents.radii[i], agents.speeds[i]
    gait = Gait(agents.speed_models[i], speed, agents.max_slopes[i], False)
    return Body(agents.positions[i], agents.velocities[i], radius, gait, beat_of(radius, speed))


@inline
def is_walking(state: int) -> bool:
    return state == AgentState.MOVING or state == AgentState.AVOIDING


@inline
def is_on_its_way(agents: Agents, i: int) -> bool:
    """Whether it walks, or is blocked on a route and watches for the way to clear."""
    return bool(agents.legs[i] != NO_ROUTE)


@inline
def pace_on(gait: Gait, slope: float) -> float:
    """Horizontal speed. Where a route's ends force a slope past the limit, it is the limit's."""
    return gait.speed / slowdown(gait.model, min(max(slope, -gait.max_slope), gait.max_slope))


@helper
def pace_along(surface: Surface, body: Body, heading: complex) -> float:
    return pace_on(body.gait, slope_at(surface, body.position, heading))


@inline
def forget_progress(agents: Agents, i: int) -> None:
    agents.least_remaining[i] = math.inf
    agents.detours[i] = agents.efforts[i] = agents.stalls[i] = 0.0


@inline
def chance(salt: int, agent_id: int, draw: int) -> float:
    """A number in [0, 1) that depends on its arguments alone, and so not on the order of work."""
    bits = (salt + (agent_id & 0xFFFFFFF) * 0x9E3779B1 + draw * 0x7F4A7C15) & 0xFFFFFFFF
    for _ in range(2):
        bits = ((bits ^ (bits >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    return (bits ^ (bits >> 16)) / 2.0**32
