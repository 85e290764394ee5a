"""An agent's nearest neighbours, as a table with a SIMD lane for each."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints32
from navcore.crowd.agents import NONE, ON_TERRAIN, Agent, AgentState, is_walking
from navcore.crowd.rooms import is_in_sight
from navcore.crowd.scene import Scene, TickParameters
from navcore.crowd.snapshot import (
    BODY,
    DISPLACED,
    ProximityGrid,
    Snapshot,
    SnapshotBody,
    full_sight,
)
from navcore.jit import helper, inline, wide
from navcore.jit.columns import (
    append_lanes,
    doubles_less,
    have_bits,
    run_of,
    run_with_bits,
    singles,
    word_of,
)
from navcore.jit.lanes import LANES, first, load, most, numbers, root, store, where
from navcore.plane import norm, unit
from navcore.records import Records

# The table's rows. X and Y are from the agent, REACH is the sum of the radii, RANK is the
# neighbour's priority less the agent's, and HELPS is 1 if it walks and avoids the agent too.
X, Y, DISTANCE, REACH, VELOCITY_X, VELOCITY_Y, COURSE_X, COURSE_Y, SWERVE, RANK, HELPS = range(11)
FAR = 1e7  # An empty lane holds a body this far off, whose rank is below the agent's.
_FEW, _MANY = 9, 13  # Sight widens with fewer neighbours than these, and narrows with more.
_ROUNDING = 1.2e-7  # the share of a coordinate that single precision may lose
_TWINS = 1e-9  # m
_STEEPEST_STAIR = 2.0  # rise over run
_X, _RADIUS, _MASK, _VELOCITY_X, _VELOCITY_Y, _COURSE_X, _COURSE_Y, _SWERVE, _PRIORITY = (
    word_of(BODY, field)
    for field in (
        *("position", "radius", "mask", "velocity_x", "velocity_y"),
        *("course_x", "course_y", "swerve", "priority"),
    )
)
_Y = _X + 2


class NeighbourTable(NamedTuple):
    """One agent's neighbours. Each thread reuses the arrays from agent to agent."""

    table: Floats32  # (rows, LANES)
    places: Ints32  # each lane's index in `bodies`, with room for every body
    bodies: Records
    agents: Records
    seen: int  # how many lanes are taken


@inline
def body_in(near: NeighbourTable, lane: int) -> SnapshotBody:
    body: SnapshotBody = near.bodies[np.uint32(near.places[lane])]
    return body


@inline
def find_neighbours(
    agent: Agent,
    place: int,
    snapshot: Snapshot,
    scratch: NeighbourTable,
    scene: Scene,
    tick: TickParameters,
) -> int:
    """List the nearest bodies in an agent's sight, and adapt that sight. Returns how many.

    Distance is measured to a body's edge, so a crowd cannot hide a cart.
    """
    places = scratch.places
    mask = wide(agent.mask) * tick.sees_others
    # A crush narrows its sight, though never past those whom two steps could reach.
    least = 1.5 * agent.radius + 2 * tick.seconds * max(agent.speed, agent.pace)
    agent.sight = max(agent.sight, least)
    count = gather(snapshot, place, agent.position, agent.sight, mask, places) if mask else 0
    if tick.storey < math.inf:
        count = _keep_storey(agent, scratch, count, scene, tick)
    sight = agent.sight * (1 + 0.2 * (count < _FEW) - 0.08 * (count > _MANY))
    agent.sight = max(min(sight, full_sight(agent)), least)
    return _keep_nearest(agent, scratch, count) if count > LANES else count


@inline
def describe_neighbours(agent: Agent, place: int, near: NeighbourTable) -> None:
    """Fill the table for the bodies that were listed."""
    table, places, bodies = near.table, near.places, near.bodies
    is_taken = numbers() < near.seen
    x = where(is_taken, doubles_less(bodies, places, _X, agent.position.real), FAR)
    y = doubles_less(bodies, places, _Y, agent.position.imag)
    reach = singles(bodies, places, _RADIUS) + agent.radius
    rank = where(is_taken, singles(bodies, places, _PRIORITY) - agent.priority, -1.0)
    helps = where(have_bits(bodies, places, _MASK, wide(agent.layers)), 1.0, 0.0)
    velocity = singles(bodies, places, _VELOCITY_X), singles(bodies, places, _VELOCITY_Y)
    course = singles(bodies, places, _COURSE_X), singles(bodies, places, _COURSE_Y)
    store(table, SWERVE, singles(bodies, places, _SWERVE))
    store(table, VELOCITY_X, velocity[0])
    store(table, VELOCITY_Y, velocity[1])
    store(table, COURSE_X, course[0])
    store(table, COURSE_Y, course[1])
    store(table, X, x)
    store(table, Y, y)
    store(table, DISTANCE, root(x * x + y * y))
    store(table, REACH, reach)
    store(table, RANK, rank)
    store(table, HELPS, helps)
    if first(load(table, DISTANCE) < _TWINS) < LANES:
        _split_twins(place, near)


@inline
def gather(
    snapshot: Snapshot, place: int, here: complex, sight: float, mask: int, places: Ints32
) -> int:
    """List the bodies with an edge within sight, but for that at `place`. Returns how many."""
    grid: ProximityGrid = snapshot.grid[0]
    starts, columns, count = snapshot.cell_starts, 2 * grid.bands, 0
    sight += _ROUNDING * (abs(here.real) + abs(here.imag))
    view = place, here, sight, mask
    look = (sight + grid.largest_radius) * grid.per_metre
    x, y = here.real * grid.per_metre, here.imag * grid.per_metre
    south, west = math.floor(y - look), math.floor(2 * (x - look))
    width = min(math.floor(2 * (x + look)) + 1 - west, columns)
    west &= columns - 1
    for band in range(south, min(math.floor(y + look) + 1, south + grid.bands)):
        cell = (band & grid.bands - 1) * columns
        run = starts[np.uint64(cell + west)], starts[np.uint64(cell + min(west + width, columns))]
        count = _add_in_sight(view, snapshot, wide(run[0]), wide(run[1]), places, count)
        if west + width > columns:
            run = starts[cell], starts[cell + west + width - columns]
            count = _add_in_sight(view, snapshot, wide(run[0]), wide(run[1]), places, count)
    giants = wide(starts[np.uint64(columns * grid.bands)])
    if giants < grid.count:
        count = _add_in_sight(view, snapshot, giants, wide(grid.count), places, count)
    return count


@inline
def _add_in_sight(
    view: tuple[int, complex, float, int],
    snapshot: Snapshot,
    start: int,
    stop: int,
    places: Ints32,
    count: int,
) -> int:
    """Append to `places` those bodies of a range that are in sight, a vector at a time."""
    place, here, sight, mask = view
    while True:
        x, y = run_of(snapshot.xs, start) - here.real, run_of(snapshot.ys, start) - here.imag
        reach, offsets = run_of(snapshot.radii, start) + sight, numbers()
        is_seen = (x * x + y * y < reach * reach) & (offsets < stop - start)
        is_seen = is_seen & run_with_bits(snapshot.layers, start, mask)
        count = append_lanes(places, count, start, is_seen & (offsets != place - start))
        start += LANES
        if start >= stop:
            return count


@inline
def _keep_storey(
    agent: Agent, scratch: NeighbourTable, count: int, scene: Scene, tick: TickParameters
) -> int:
    """Drop the listed bodies that are on other storeys, and return how many are left."""
    kept = 0
    for k in range(count):
        body = body_in(scratch, k)
        rise = abs(body.ground_z - agent.ground_z)
        is_level = (rise < tick.storey) | (not (body.on_floor | agent.on_floor))
        scratch.places[kept] = scratch.places[k]
        kept += is_level or _may_meet_on_stairs(agent, body, scene, tick.seconds)
    return kept


@helper
def _may_meet_on_stairs(agent: Agent, body: SnapshotBody, scene: Scene, seconds: float) -> bool:
    """Bodies that are large or fast can touch in one tick, from a storey's height apart."""
    speed = max(agent.speed, norm(complex(body.velocity_x, body.velocity_y)))
    run, floor_z = (
        norm(body.position - agent.position),
        body.ground_z if body.on_floor else ON_TERRAIN,
    )
    is_near = run < agent.radius + body.radius + 2 * speed * seconds
    is_near &= abs(body.ground_z - agent.ground_z) < _STEEPEST_STAIR * run
    return is_near and is_in_sight(agent, scene, body.position, floor_z)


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
def _split_twins(place: int, near: NeighbourTable) -> None:
    """Give bodies at one point a tiny offset, as if on a ring, so that each can leave."""
    for lane in range(near.seen):
        if near.table[DISTANCE, lane] < _TWINS:
            way = unit(cmath.rect(1.0, 2.4 * near.places[lane]) - cmath.rect(1.0, 2.4 * place))
            near.table[X, lane], near.table[Y, lane] = way.real * _TWINS, way.imag * _TWINS
            near.table[DISTANCE, lane] = _TWINS


@helper
def is_rival(agent: Agent, near: NeighbourTable, lane: int) -> bool:
    """Whether a neighbour rests where the agent is bound, with no less right to be there."""
    body = body_in(near, lane)
    state = body.state % DISPLACED
    if is_walking(state) or state == AgentState.PLANNING:
        return False
    other: Agent = near.agents[body.row]  # A tick changes no orders but a displaced idler's.
    if body.state >= DISPLACED and (state == AgentState.IDLE or other.priority > agent.priority):
        return False  # It will go back to its own place.
    if agent.target != NONE:
        return other.target == agent.target and state == AgentState.ARRIVED and agent.crowded_out
    reach = agent.radius + other.radius
    depth = norm(body.position - agent.destination) + agent.reach
    if other.priority > agent.priority:
        return depth < 1.05 * reach
    covers = depth < 1.2 * reach
    apart = norm(other.destination - agent.destination)
    return apart < 0.95 * reach and (covers or (state == AgentState.ARRIVED and apart < reach / 2))
