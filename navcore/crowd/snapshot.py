"""A copy of the agents' bodies as a tick begins, sorted into a spatial hash grid.

A tick reads other agents' motion only from here, so neither their order nor the threads can matter.
A resting agent is left out unless one that is awake might see it.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats32, Ints32, Points
from navcore.crowd.agents import NO_ROUTE, Agent, AgentState, is_walking, reaction_time
from navcore.crowd.obstacles import FORESIGHT, NO_LEAF, Obstacles, next_near
from navcore.jit import by_reference, inline, kernel, wide
from navcore.jit.columns import Words
from navcore.jit.lanes import LANES
from navcore.jit.vectors import prefetch
from navcore.records import Bits, Byte, Index, Records, Single, aligned_zeros, record_type

HORIZON_REACTIONS = 5.0  # reaction times for which an agent foresees contact with another
DISPLACED = 128

_BAND = 0.8  # a grid row's height, as a share of the mean sight. A cell is half as wide.
_GIANT, _MOST_GIANTS = 3.0, 32  # A few bodies of over this many mean radii would widen every look.
_MARKS = 128  # the side of the coarse grid that tells where those who are awake can see
_AHEAD = 8  # how many records ahead to prefetch


class Role(IntEnum):
    """A body's part in a tick. Those after FREE are given by `precedence`."""

    ASLEEP = 0
    FREE = 1
    LEADS = 2  # It has a claim, or walks ahead of one who has, and so makes way for no later one.
    PRESSES = 3  # Another makes way for it.
    YIELDS = 4


class Strip:
    """The ground that a body has to leave for another."""

    start: complex
    heading: complex
    radius: float  # the other's
    is_for_good: bool  # the other is bound for the body's own goal, and will stay
    returns: Byte  # how often the other has set out for its own place, if it is going back
    turn: Index  # in which the body got its role


class SnapshotBody:
    """What neighbours need to know of an agent, in one cache line."""

    position: complex
    radius: Single
    layers: Bits
    mask: Bits  # 0 unless it walks
    row: Index  # in the crowd's agents
    velocity_x: Single
    velocity_y: Single
    course_x: Single  # 0 unless it walks
    course_y: Single
    swerve: Single
    priority: Single
    ground_z: Single
    state: Byte  # with DISPLACED added if it has made way
    profile: Byte  # its low byte
    on_floor: bool
    role: Byte


BODY = record_type(SnapshotBody)


class ProximityGrid:
    """The dimensions of the snapshot's grid, which wraps round so that it fits any extent."""

    bands: int  # rows, a power of two; there are twice as many columns
    per_metre: float  # rows in a metre
    largest_radius: float  # apart from the giants, who have the cell after the last
    awake: int  # how many of the bodies are awake
    count: int
    claimants: int


_GRID, _STRIP = record_type(ProximityGrid), record_type(Strip)


@by_reference
class Snapshot(NamedTuple):
    """The bodies in order of grid cell, and where each cell starts among them."""

    bodies: Records
    xs: Floats32  # These four repeat fields of the bodies, for searching a vector at a time.
    ys: Floats32
    radii: Floats32
    layers: Words
    cell_starts: Ints32
    grid: Records  # one ProximityGrid
    strips: Records  # by body; only for those with roles
    claimants: Ints32  # the bodies that ask anything of others
    rows: Ints32  # scratch: the awake from the front, and the rest from the back
    spots: Points  # scratch: their positions
    cells: Ints32  # scratch
    marks: Bools  # scratch


def new_snapshot(room: int) -> Snapshot:
    bands = 1 << math.isqrt(room // 2 + 1).bit_length()
    return Snapshot(
        aligned_zeros(room + LANES, BODY),
        np.zeros(room + LANES, np.float32),
        np.zeros(room + LANES, np.float32),
        np.zeros(room + LANES, np.float32),
        np.zeros(room + LANES, np.uint32),
        np.zeros(2 * bands * bands + 3, np.int32),
        np.zeros(1, _GRID),
        np.zeros(room, _STRIP),
        np.zeros(room, np.int32),
        np.zeros(room + LANES, np.int32),
        np.zeros(room, np.complex128),
        np.zeros(room, np.int32),
        np.zeros(_MARKS * _MARKS, np.bool_),
    )


@inline
def full_sight(agent: Agent) -> float:
    """The furthest that an agent ever looks for neighbours, in metres."""
    return agent.radius + HORIZON_REACTIONS * reaction_time(agent) * agent.speed


@kernel
def take_snapshot(
    agents: Records, obstacles: Obstacles, first_node: int, snapshot: Snapshot
) -> int:
    """Fill the snapshot, and return how many bodies it holds.

    Obstacles from the BVH node `first_node` on wake the agents that rest near them.
    """
    awake, back = 0, len(agents)
    sights = radii = longest = largest = 0.0
    for row in range(len(agents)):
        prefetch(agents, row + _AHEAD, 2)
        agent: Agent = agents[row]
        if _is_awake(agent, obstacles, first_node):
            place, awake = awake, awake + 1
            sights, radii = sights + agent.sight, radii + agent.radius
            longest = max(longest, agent.sight)
        else:
            place = back = back - 1
        snapshot.rows[place], snapshot.spots[place] = row, agent.position
        largest = max(largest, agent.radius)
    grid: ProximityGrid = snapshot.grid[0]
    grid.awake, grid.count, grid.largest_radius = awake, len(agents) if awake else 0, largest
    grid.claimants = 0
    if not awake:
        return 0
    if len(agents) > 2 * awake:
        grid.count = _keep_those_in_sight(snapshot, awake, len(agents), longest + largest)
    if largest > _GIANT * radii / awake:
        _set_giants_apart(agents, snapshot, _GIANT * radii / awake)
    grid.bands, grid.per_metre = 2, awake / (_BAND * (sights + radii))
    while 2 * grid.bands * grid.bands < grid.count:
        grid.bands *= 2
    _sort(agents, snapshot, grid.largest_radius < largest)
    return grid.count


@inline
def _is_awake(agent: Agent, obstacles: Obstacles, first_node: int) -> bool:
    if agent.leg != NO_ROUTE or agent.state >= AgentState.CROSSING.value:
        return True
    if agent.woken or agent.velocity != 0:
        agent.woken = False
        return True
    here, margin = agent.position, 2 * agent.radius
    return next_near(obstacles, first_node, here, here, margin, FORESIGHT / 2) != NO_LEAF


@inline
def _mark_at(x: int, y: int) -> int:
    return (y & _MARKS - 1) * _MARKS + (x & _MARKS - 1)


@inline
def _keep_those_in_sight(snapshot: Snapshot, awake: int, count: int, look: float) -> int:
    """Drop the resting agents that are far from all awake ones. Returns how many are left."""
    spots, marks, kept, per_metre = snapshot.spots, snapshot.marks, awake, 1 / look
    for place in range(len(marks)):
        marks[place] = False
    for spot in spots[:awake]:
        x, y = math.floor(spot.real * per_metre), math.floor(spot.imag * per_metre)
        for k in range(9):
            marks[_mark_at(x + k % 3 - 1, y + k // 3 - 1)] = True
    for place in range(awake, count):
        spot = spots[place]
        if marks[_mark_at(math.floor(spot.real * per_metre), math.floor(spot.imag * per_metre))]:
            snapshot.rows[kept], spots[kept], kept = snapshot.rows[place], spot, kept + 1
    return kept


@inline
def _set_giants_apart(agents: Records, snapshot: Snapshot, limit: float) -> None:
    """Lower the grid's largest radius to leave out those over `limit`, if they are few."""
    grid, giants, largest = snapshot.grid[0], 0, 0.0
    for row in snapshot.rows[: grid.count]:
        radius = agents[row].radius
        giants, largest = giants + (radius > limit), max(largest, radius * (radius <= limit))
    if giants <= _MOST_GIANTS:
        grid.largest_radius = largest


@inline
def _sort(agents: Records, snapshot: Snapshot, has_giants: bool) -> None:
    """Copy the bodies into cell order by a counting sort, which also gives each cell's start."""
    grid: ProximityGrid = snapshot.grid[0]
    starts, count, bands, per_metre = snapshot.cell_starts, grid.count, grid.bands, grid.per_metre
    cells = 2 * bands * bands
    for cell in range(cells + 3):
        starts[cell] = 0
    for place in range(count):
        spot = snapshot.spots[place]
        x, y = math.floor(2 * spot.real * per_metre), math.floor(spot.imag * per_metre)
        cell = (y & bands - 1) * 2 * bands + (x & 2 * bands - 1)
        if has_giants and agents[snapshot.rows[place]].radius > grid.largest_radius:
            cell = cells
        snapshot.cells[place] = cell
        starts[np.uint64(cell + 2)] += 1
    so_far = 0
    for cell in range(cells + 3):
        starts[cell] = so_far = so_far + wide(starts[cell])
    for place in range(count):
        cell, row = wide(snapshot.cells[place]) + 1, wide(snapshot.rows[place])
        snapshot.cells[place] = starts[np.uint64(cell)]
        starts[np.uint64(cell)] += 1
    for place in range(count):
        later = min(place + _AHEAD, count - 1)
        prefetch(agents, wide(snapshot.rows[later]), 2)
        prefetch(snapshot.bodies, wide(snapshot.cells[later]), 2)
        row = wide(snapshot.rows[place])
        body: SnapshotBody = snapshot.bodies[np.uint32(snapshot.cells[place])]
        copy_body(agents[np.uint64(row)], snapshot, wide(snapshot.cells[place]))
        body.row, body.role = row, place < grid.awake
        if agents[np.uint64(row)].insistence and _may_claim(agents[np.uint64(row)]):
            snapshot.claimants[grid.claimants] = snapshot.cells[place]
            grid.claimants += 1


@inline
def _may_claim(agent: Agent) -> bool:
    return is_walking(agent.state) or (agent.state == AgentState.CROSSING and agent.link_time == 0)


@inline
def copy_body(agent: Agent, snapshot: Snapshot, place: int) -> None:
    k = np.uint64(place)
    body: SnapshotBody = snapshot.bodies[k]
    body.position, body.radius, body.state = agent.position, agent.radius, agent.state
    if not is_walking(agent.state) and agent.displaced:
        body.state += DISPLACED
    # One on a link is clear of everyone, and one that is driven is an obstacle instead.
    body.layers = int(agent.layers) * (agent.state < AgentState.CROSSING.value)
    body.mask = int(agent.mask) * is_walking(agent.state)
    body.priority, body.swerve = agent.priority, agent.swerve
    body.ground_z, body.on_floor, body.profile = agent.ground_z, agent.on_floor, agent.profile & 255
    body.velocity_x, body.velocity_y = agent.velocity.real, agent.velocity.imag
    walks = 1.0 * is_walking(agent.state)
    body.course_x, body.course_y = agent.course.real * walks, agent.course.imag * walks
    snapshot.xs[k], snapshot.ys[k] = agent.position.real, agent.position.imag
    snapshot.radii[k], snapshot.layers[k] = body.radius, body.layers
