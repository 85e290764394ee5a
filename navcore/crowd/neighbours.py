"""An agent's nearest neighbours, as a table with a SIMD lane for each."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints32
from navcore.crowd.agents import NONE, Agent, AgentState, is_walking
from navcore.crowd.scene import TickParameters
from navcore.crowd.snapshot import ProximityGrid, Snapshot, SnapshotBody, full_sight
from navcore.jit import helper, inline, wide
from navcore.jit.lanes import LANES, first, load, most, root, store
from navcore.plane import dot, norm, scaled, unit
from navcore.records import Records

# The table's rows. X and Y are from the agent, REACH is the sum of the radii, RANK is the
# neighbour's priority less the agent's, and HELPS is 1 if it walks and avoids the agent too.
X, Y, DISTANCE, REACH, VELOCITY_X, VELOCITY_Y, COURSE_X, COURSE_Y, SWERVE, RANK, HELPS = range(11)
FAR = 1e7  # An empty lane holds a body this far off, whose rank is below the agent's.
_FEW, _MANY = 9, 13  # Sight widens with fewer neighbours than these, and narrows with more.


class NeighbourTable(NamedTuple):
    """One agent's neighbours. Each thread reuses the arrays from agent to agent."""

    table: Floats32  # (rows, LANES)
    places: Ints32  # each lane's index in `bodies`, with room for every body
    bodies: Records
    agents: Records
    seen: int  # how many lanes are taken


def new_neighbour_table(snapshot: Snapshot, agents: Records) -> NeighbourTable:
    places = np.empty(len(snapshot.bodies) + 1, np.int32)
    return NeighbourTable(
        np.ones((HELPS + 1, LANES), np.float32), places, snapshot.bodies, agents, 0
    )


@inline
def body_in(near: NeighbourTable, lane: int) -> SnapshotBody:
    body: SnapshotBody = near.bodies[np.uint32(near.places[lane])]
    return body


@inline
def find_neighbours(
    agent: Agent, place: int, snapshot: Snapshot, scratch: NeighbourTable, tick: TickParameters
) -> NeighbourTable:
    """Fill `scratch` with the nearest bodies in an agent's sight, and adapt that sight.

    Distance is measured to a body's edge, so a crowd cannot hide a cart.
    """
    table, places, bodies = scratch.table, scratch.places, scratch.bodies
    mask = wide(agent.mask) * tick.sees_others
    count = gather(snapshot, place, agent.position, agent.sight, mask, places) if mask else 0
    if tick.storey < math.inf:
        count = _keep_storey(agent, scratch, count, tick.storey)
    # A crush narrows its sight, though never past those whom two steps could reach.
    sight = agent.sight * (1.2 if count < _FEW else 1.0 if count <= _MANY else 0.92)
    least = 1.5 * agent.radius + 2 * tick.seconds * max(agent.speed, agent.pace)
    agent.sight = max(min(sight, full_sight(agent)), least)
    if count > LANES:
        count = _keep_nearest(agent, scratch, count)
    store(table, X, FAR)
    store(table, RANK, -1.0)
    here, radius, priority = agent.position, np.float32(agent.radius), np.float32(agent.priority)
    for lane in range(count):
        body: SnapshotBody = bodies[np.uint32(places[lane])]
        apart = body.position - here
        if abs(apart.real) + abs(apart.imag) < 1e-9:
            apart = _split_twins(place, wide(places[lane]))
        table[X, lane], table[Y, lane] = apart.real, apart.imag
        table[REACH, lane], table[RANK, lane] = radius + body.radius, body.priority - priority
        table[VELOCITY_X, lane], table[VELOCITY_Y, lane] = body.velocity_x, body.velocity_y
        table[COURSE_X, lane], table[COURSE_Y, lane] = body.course_x, body.course_y
        helps = is_walking(body.state) & ((body.mask & int(agent.layers)) != 0)
        table[SWERVE, lane], table[HELPS, lane] = body.swerve, helps
    x, y = load(table, X), load(table, Y)
    store(table, DISTANCE, root(x * x + y * y))
    return NeighbourTable(table, places, bodies, scratch.agents, count)


@inline
def gather(
    snapshot: Snapshot, place: int, here: complex, sight: float, mask: int, places: Ints32
) -> int:
    """List the bodies with an edge within sight, but for that at `place`. Returns how many."""
    grid: ProximityGrid = snapshot.grid[0]
    starts, columns, count = snapshot.cell_starts, 2 * grid.bands, 0
    view, bodies = (place, here, sight, mask), snapshot.bodies
    look = (sight + grid.largest_radius) * grid.per_metre
    x, y = here.real * grid.per_metre, here.imag * grid.per_metre
    south, west = math.floor(y - look), math.floor(2 * (x - look))
    width = min(math.floor(2 * (x + look)) + 1 - west, columns)
    west &= columns - 1
    for band in range(south, min(math.floor(y + look) + 1, south + grid.bands)):
        cell = (band & grid.bands - 1) * columns
        run = starts[np.uint64(cell + west)], starts[np.uint64(cell + min(west + width, columns))]
        count = _add_in_sight(view, bodies, run[0], run[1], places, count)
        if west + width > columns:
            run = starts[cell], starts[cell + west + width - columns]
            count = _add_in_sight(view, bodies, run[0], run[1], places, count)
    giants = starts[np.uint64(columns * grid.bands)]
    return _add_in_sight(view, bodies, giants, wide(grid.count), places, count)


@inline
def _add_in_sight(
    view: tuple[int, complex, float, int],
    bodies: Records,
    start: int,
    stop: int,
    places: Ints32,
    count: int,
) -> int:
    """Append to `places` those bodies of a range that are in sight, without branching."""
    place, here, sight, mask = view
    for other in range(start, stop):
        body: SnapshotBody = bodies[np.uint64(other)]
        apart, reach = body.position - here, sight + body.radius
        places[np.uint64(count)] = other
        count += (
            (dot(apart, apart) < reach * reach) & ((body.layers & mask) != 0) & (other != place)
        )
    return count


@inline
def _keep_storey(agent: Agent, scratch: NeighbourTable, count: int, storey: float) -> int:
    """Drop the listed bodies that are on other storeys, and return how many are left."""
    kept = 0
    for k in range(count):
        body = body_in(scratch, k)
        is_level = (abs(body.ground_z - agent.ground_z) < storey) | (
            not (body.on_floor | agent.on_floor)
        )
        scratch.places[kept] = scratch.places[k]
        kept += is_level
    return kept


@helper
def _keep_nearest(agent: Agent, scratch: NeighbourTable, count: int) -> int:
    table, places = scratch.table, scratch.places
    for k in range(count):
        gap = norm(body_in(scratch, k).position - agent.position) - body_in(scratch, k).radius
        if k < LANES:
            table[DISTANCE, k] = gap
            continue
        gaps = load(table, DISTANCE)
        if gap < most(gaps):
            lane = first(gaps >= most(gaps))
            table[DISTANCE, lane], places[lane] = gap, places[k]
    return LANES


@helper
def _split_twins(place: int, other: int) -> complex:
    """A tiny offset between two bodies at one point, as if on a ring, so that each can leave."""
    return scaled(unit(cmath.rect(1.0, 2.4 * other) - cmath.rect(1.0, 2.4 * place)), 1e-9)


@helper
def is_rival(agent: Agent, near: NeighbourTable, lane: int) -> bool:
    """Whether a neighbour rests where the agent is bound, with no less right to be there."""
    body = body_in(near, lane)
    if is_walking(body.state) or body.state == AgentState.PLANNING:
        return False
    other: Agent = near.agents[body.row]  # A tick changes no orders.
    if agent.target != NONE:
        is_fellow = other.target == agent.target and body.state == AgentState.ARRIVED
        return is_fellow and agent.crowded_out
    reach = agent.radius + other.radius
    depth = norm(body.position - agent.destination) + agent.reach
    if other.priority > agent.priority:
        return depth < 1.05 * reach
    covers = depth < 1.2 * reach
    apart = norm(other.destination - agent.destination)
    return apart < 0.95 * reach and (
        covers or (body.state == AgentState.ARRIVED and apart < reach / 2)
    )
