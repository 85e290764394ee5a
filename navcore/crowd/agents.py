"""The record that holds one agent, and the small functions of it that many kernels share.

Points and directions in the plane are complex numbers, x + iy. Units are metres and seconds.
A field starts at 0 unless it is given another value here.
"""

import math
from collections.abc import Mapping
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Bools, Bytes, Ints
from navcore.jit import inline, wide
from navcore.mobility import CostParameters
from navcore.plane import nearest_on, scaled
from navcore.records import (
    Bits,
    Byte,
    Index,
    Records,
    default_record,
    record_type,
    repeated,
)
from navcore.schema.agents import AGENT_PARAMETERS


class AgentState(IntEnum):
    """What an agent is doing, as `Frame.states` reports it.

    Attributes:
        IDLE: It has no goal.
        PLANNING: It stands and waits for a route.
        MOVING: It follows its route.
        AVOIDING: It has something in its way, or has not yet rejoined its route.
        ARRIVED: It came within `arrival_distance` of its goal, or as near as others let it.
        BLOCKED: It has no route to its goal, or cannot get through.
        CROSSING: It is on a link.
        DRIVEN: It is moved by the caller, through `World.drive`.
    """

    IDLE = 0
    PLANNING = 1
    MOVING = 2
    AVOIDING = 3
    ARRIVED = 4
    BLOCKED = 5
    CROSSING = 6
    DRIVEN = 7


class CutOff(IntEnum):
    """What leaves an agent no way, so that its route goes through it."""

    NO = 0
    BY_OBSTACLES = 1
    BY_AGENTS = 2  # They rest, and have a higher priority.


ARRIVAL, BLOCKAGE, NEW_ROUTE, LINK_ENTRY = 1, 2, 4, 8  # the bits of `Agent.events`
NO_ROUTE, DIRECT = -1, -2  # for `Agent.leg`. DIRECT is one straight leg that no search made.
ALL_LAYERS = 2**32 - 1
NONE = -1  # for an absent id or index
ON_TERRAIN = -math.inf  # in place of a floor's z, since the terrain's heights may change


class AgentMotion:
    """Who and where the agent is, and how it moves."""

    id: int
    position: complex
    ground_z: float  # the z of its feet
    velocity: complex
    climb: float  # the velocity's z
    pace: float  # the speed that slope and cover allow on its course
    throttle: float = 1.0  # the share of that pace at which its group lets it go
    elbow_room: float  # how far it can surely step; 0 outside its turn in a tick
    node: Index = NONE  # under it, in its profile's `Footing`
    on_floor: bool  # and not on terrain
    state: Byte  # an AgentState
    events: Byte  # bits for what has happened since the last frame
    woken: bool  # it rests, but the next tick must look at it, as when another needs its place
    step_refused: bool  # the terrain refused its last step


class AgentMobility:
    """What the agent takes from its profile. `Profile` describes the model and the slopes."""

    speed_model: Byte
    profile: Index  # the index among the map's profiles
    graph: Index  # the number among a world's `Bodies` of its profile and radius
    max_up: float
    max_down: float
    max_across: float
    critical_slope: float


class AgentRoute:
    """The agent's place on its route. Corners are indices into the crowd's `RouteArrays`.

    Links divide a route into stretches on foot, and a leg joins two corners of a stretch.
    """

    leg: Index = NO_ROUTE  # the corner at which the present leg starts, or DIRECT
    last_corner: Index = NO_ROUTE  # the corner that ends the present stretch
    route_end: Index = NO_ROUTE  # the corner that ends the whole route
    detour_rest: Index = NONE  # how many of the route's corners come after its detour
    goal: complex  # the end of the present stretch, or of the link that it is on
    goal_z: float = ON_TERRAIN
    leg_start: complex
    leg_heading: complex  # a unit vector
    leg_length: float
    along: float  # how far along the leg is the point that it aims at
    after_leg: float  # the length of the stretch beyond this leg
    reach: float  # how near to its destination it must come
    goal_speed: float  # how fast the destination recedes
    chasing: bool  # the destination is moving, so the agent does not stop there
    goal_moved: bool  # the destination has moved since the route was planned


class AgentSteering:
    """What the agent sees in its way, and the manoeuvre that it has chosen."""

    blocker: Byte  # the Blocker that is in its way
    action: Byte  # the Action under way
    decided: bool  # it consulted the Q-table in this tick
    escaping: bool  # it is inside an obstacle, and on its way out
    halted: bool  # it stands while its detour is sought
    waits_turn: bool  # it stands in the queue for a link
    situation: Index  # the Q-table's row at its last decision
    side: Index  # LEFT or RIGHT while it goes round an obstacle, and otherwise 0
    sight: float  # how far from its centre it now notices another's edge; less in a crush
    course: complex = 1.0  # the unit heading that it would take if there were no other agents
    turn: complex = 1.0  # the manoeuvre's rotation of that course
    swerve: float  # how hard it bears aside for oncoming walkers, from 0 to 1
    hold: float  # seconds until its next decision


class AgentProgress:
    """Whether the agent is getting nearer to its goal, and how often it has tried afresh."""

    offset: float  # its distance from the route
    remaining: float  # the distance to `goal`, by the best way that it can see
    least_remaining: float = math.inf  # the best `remaining` so far
    way_round: float  # the longest that the way round the present obstacle has looked
    walked_round: float  # how far it has gone on that way since `least_remaining` last fell
    stall: float  # seconds without progress, once it has gone further than that way excuses
    review: float  # seconds until a blocked, following or fleeing agent reconsiders
    remaining_at_retry: float = math.inf  # `remaining` when it began to count retries
    retries: Index  # how often it has set out afresh without beating that
    failures: Index  # searches in a row that found no way


class AgentClaim:
    """What the agent asks of those in its way, and how it stands with them."""

    way: complex  # its course, as long as the way to its aim point
    held: float  # about how many of the last few seconds it was held up for
    glance: float  # seconds until it next looks whether it is in a passage for one
    confined: float  # seconds for which it has been in one
    claim: float  # the highest goes first. If negative, the seconds for which it lets others try.
    insistence: Byte  # an Insistence
    cut_off: Byte  # a CutOff


class AgentYielding:
    """How the agent makes way, and where it goes back to."""

    way_out: complex  # the heading by which it last left another's strip, or 0
    waited: float  # seconds for which it has been held up without a break
    thwarted: float  # seconds for which others have failed to make way for it
    home: complex  # where it rested before it made way
    home_z: float
    kept_out: float  # seconds for which it has been free to go back there, and has not
    tries: Byte  # how often it has set out afresh for that place, or for a slot round its target
    displaced: bool  # it has made way, and is not back yet
    returns_to: Byte  # while a route takes it back: one more than the state in which it rested


class AgentLink:
    """The link that the agent is crossing, or comes to next."""

    link: int  # the link's id
    link_time: float  # seconds until it gets off
    bends_passed: Index  # corners of the link's own path that are behind it
    stopping: bool  # it is to become idle at the link's end
    manual: bool  # only the caller ends the crossing
    held_back: bool  # it may not enter yet
    queue: int = NONE  # the id of the link whose queue it is in, or is bound for
    joined: float = math.inf  # the tick in which it joined that


class AgentOrders:
    """What the caller has told the agent to do."""

    flees: bool  # it flees its target, and does not follow it
    alarmed: bool  # it flees, and has yet to get clear
    urged: bool  # it has got clear, but stands in the way of another who flees
    crowded_out: bool  # others have kept it from its goal, or from every slot round its target
    caught_up: bool  # it has reported arriving at its target, and has kept up since
    glides: bool  # it is driven, and goes straight to its destination in the next step
    goal_blocked: bool  # it was sent to blocked ground, and its destination is the nearest open
    destination: complex  # where it was sent
    destination_z: float = ON_TERRAIN
    drive_velocity: complex  # what a driven agent keeps when it does not glide
    target: int = NONE  # the id of the agent that it follows or flees
    keep_distance: float  # the distance to keep from that agent, edge to edge
    group: int = NONE  # a number that those who go together share
    slot: complex  # its place less its group's goal, or less its target's position; else 0
    rally_point: complex  # where its group's route begins, or where it last gained ground in flight


class AgentPlanning:
    """What the agent asks of the planner, and what it got."""

    needs_plan: bool  # it is `outdated` or `stuck`, and walks on meanwhile
    outdated: bool  # it wants a new route
    stuck: bool  # it wants a detour
    queued: bool  # a job is planning its route
    planned: bool  # it has had a route for these orders
    destination_cell: Index  # the node that was under its destination; only ever compared
    waits: Index  # steps for which it has waited for a route
    restarts: Index  # its searches that edits of the map have cut short
    pause: float  # seconds until a holdup may prompt a review of its route
    bound: float  # seconds for which it keeps to the passage that it was diverted to
    urgency: float  # the highest is served first
    start_cell: int  # the whole cell at which its route began, or NONE
    route_cost: float  # that route's cost before smoothing, in the profile's unit


class AgentItinerary:
    """The terms of a `set_goals`. Waypoints are indices into the crowd's `Waypoints`."""

    partial: bool  # it goes as near as it can to a goal that is out of reach
    loops: bool  # it goes on from its goal to the first waypoint
    shortfall: Byte  # if its destination is only the nearest that it can reach, the Cause of that
    via_first: Index
    via_next: Index  # the one that it is bound for, or `via_stop` for the goal
    via_stop: Index
    within: float  # how near to the goal it must come, or 0 for the world's distance
    toured: float  # metres from each waypoint that it has passed to the next, in all
    wanted: complex  # the waypoint or the goal that it is bound for, whether in reach or not
    wanted_z: float = ON_TERRAIN
    last_goal: complex  # the goal after the waypoints
    last_goal_z: float = ON_TERRAIN


class AgentLearning:
    """What Q-learning keeps from one decision to the next."""

    q_entry: Index = NONE  # its last decision, as an index into the flattened table
    touching: bool  # it is in contact with an agent or an obstacle
    touched: bool  # it has been, since it left its route
    reward: float  # the sum since its last decision
    last_remaining: float  # `remaining` a tick ago


class Agent(
    AgentMotion,
    AgentMobility,
    AgentRoute,
    AgentSteering,
    AgentProgress,
    AgentClaim,
    AgentYielding,
    AgentLink,
    AgentOrders,
    AgentPlanning,
    AgentLearning,
    AgentItinerary,
):
    """One agent: a field for each of `AGENT_PARAMETERS`, which kernels only read, and its state.

    The order of the groups is that in memory. A usual tick reads little beyond `AgentClaim`, and
    prefetches only about that far. A new field of state needs a column in `saving/columns.py`.
    """

    if TYPE_CHECKING:

        def __getattr__(self, parameter: str) -> float: ...


# The passes over the whole crowd read only these, so they share the record's first two cache lines.
_SCANNED = (
    *("position", "velocity", "ground_z", "climb", "leg", "state", "events", "woken", "needs_plan"),
    *("radius", "sight", "course", "swerve", "priority", "layers", "mask"),
    *("id", "profile", "on_floor", "insistence"),
)
_PARAMETERS = {one.name: Bits if one.is_bits else float for one in AGENT_PARAMETERS}
AGENT = record_type(Agent, _SCANNED, _PARAMETERS, in_whole_lines=True)
_DEFAULT = default_record(Agent, AGENT)
for _parameter in AGENT_PARAMETERS:
    _DEFAULT[_parameter.name] = _parameter.default or 0


def new_agents(count: int) -> Records:
    """Records with every default that does not depend on a profile."""
    return repeated(_DEFAULT, count)


def agents_with(
    count: int, parameters: Mapping[str, ArrayLike], cost_params: CostParameters
) -> Records:
    """Idle agents, as yet nowhere, with these parameters and a profile's limits on slopes."""
    agents = new_agents(count)
    for name, values in parameters.items():
        agents[name] = values
    for name in "speed_model", "critical_slope", "max_up", "max_down", "max_across":
        agents[name] = getattr(cost_params, name)
    agents["sight"] = 6 * agents["radius"]
    return agents


@inline
def reaction_time(agent: Agent) -> float:
    """The seconds in which an agent walks its own width, or gains a third of its speed.

    Look-aheads and horizons are multiples of this, so that they suit a body of any size and speed.
    """
    sluggishness = agent.speed / (3 * agent.acceleration) if agent.acceleration else 0.0
    return min(max(2 * agent.radius / agent.speed, sluggishness, 0.2), 2.0)


@inline
def acceleration_of(agent: Agent) -> float:
    """The limit in m/s². By default an agent gains full speed in a third of its reaction time."""
    return agent.acceleration or 3 * agent.speed / reaction_time(agent)


@inline
def cost_params_of(agent: Agent, max_ground: float) -> CostParameters:
    """The agent's own speed and slope limits, as parameters that give costs in seconds."""
    return CostParameters(
        wide(agent.speed_model),
        agent.speed,
        agent.critical_slope,
        agent.max_up,
        agent.max_down,
        agent.max_across,
        max_ground,
        wide(0),
        wide(0),
        1.0,
        0.0,
        1.0,
    )


@inline
def floor_z_of(agent: Agent) -> float:
    return agent.ground_z if agent.on_floor else ON_TERRAIN


@inline
def is_walking(state: int) -> bool:
    return (state == AgentState.MOVING.value) | (state == AgentState.AVOIDING.value)


def are_waiting(agents: Records, rows: Ints | slice) -> Bools:
    """Whether each of these agents waits for a route."""
    return np.asarray((agents["state"][rows] == AgentState.PLANNING) | agents["outdated"][rows])


def are_resting(states: Bytes) -> Bools:
    return np.isin(states, (AgentState.IDLE, AgentState.ARRIVED, AgentState.BLOCKED))


@inline
def abreast_of(agent: Agent, spot: complex) -> complex:
    """The point of an agent's leg that is nearest to a spot."""
    end = agent.leg_start + scaled(agent.leg_heading, agent.leg_length)
    return nearest_on(agent.leg_start, end, spot)


@inline
def is_detouring(agent: Agent) -> bool:
    return agent.detour_rest != NONE and 0 <= agent.leg < agent.route_end - agent.detour_rest


@inline
def forget_progress(agent: Agent) -> None:
    agent.least_remaining = math.inf
    agent.way_round = agent.walked_round = agent.stall = 0.0


@inline
def come_to_rest(agent: Agent, state: int) -> None:
    """Stop an agent in this state, and drop its route and its requests to the planner."""
    agent.state, agent.velocity, agent.climb = state, 0.0j, 0.0
    agent.leg = agent.route_end = NO_ROUTE
    agent.needs_plan = agent.outdated = agent.stuck = False
    agent.insistence, agent.held, agent.confined, agent.claim = 0, 0.0, 0.0, 0.0


@inline
def set_off(agent: Agent) -> None:
    """Start an agent walking, with no manoeuvre under way and no record of progress."""
    agent.state, agent.hold, agent.side = AgentState.MOVING.value, 0.0, 0
    agent.halted, agent.pace = False, agent.speed
    forget_progress(agent)
