"""ORCA: change each desired velocity as little as keeps bodies apart.

Each neighbour limits the velocity by two half-planes. The firm one forbids contact within this
tick: the two share the gap between them, and neither must retreat, so standing is always safe.
The soft one is optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha), which
makes room in good time.

Solid bodies that share the work equally lock into arches at a door. So of two walkers, the one
that has the other more squarely ahead does more of it, and keeps a little headway.
"""

import cmath
import math

from navcore.crowd.agents import Agent, acceleration_of, is_walking, reaction_time
from navcore.crowd.bypass import is_free
from navcore.crowd.halfplanes import (
    BODIES,
    EDGES,
    SOFT,
    HalfPlanes,
    is_into_wall,
    nearest_admitted,
    set_block,
    set_edge,
    violations,
)
from navcore.crowd.neighbours import (
    COURSE_X,
    COURSE_Y,
    DISTANCE,
    FAR,
    HELPS,
    RANK,
    REACH,
    VELOCITY_X,
    VELOCITY_Y,
    NeighbourTable,
    X,
    Y,
)
from navcore.crowd.obstacles import (
    NO_LEAF,
    Obstacles,
    Planning,
    after,
    edges_for,
    ends_of,
    filter_of,
    next_near,
    solid_at,
)
from navcore.crowd.scene import Scene, TickParameters, random_share
from navcore.jit import helper, inline, wide
from navcore.jit.lanes import LANES, Lanes, first, load, root, where
from navcore.plane import dot, nearest_on, norm, scaled, unit, within

# These four are in reaction times. The horizon shortens as a crowd narrows the agent's sight.
_SHORTEST_HORIZON, _LONGEST_HORIZON = 1.0, 3.0
_EASING = 0.2  # to take up a velocity that others have bent; less brings jitter
_RETREAT = 1.8  # to regain its headway
_HEADWAY = 0.1  # the gap that a follower keeps, as a share of the two radii
_LEEWAY = 0.55  # the share of its speed by which a leader may ignore the one behind
_BEHIND = 0.45  # the most by which a share of a gap differs from a half
_WOBBLE = 0.012  # radians; breaks exact symmetry
_MARGIN = 1.0001  # on the sum of two radii, against rounding errors


@inline
def set_planes(
    agent: Agent,
    scene: Scene,
    near: NeighbourTable,
    planes: HalfPlanes,
    walls: int,
    tick: TickParameters,
) -> int:
    """Add the planes for obstacles and neighbours to those for `walls`. Returns how many edges."""
    top_speed, edges, obstacles = max(agent.speed, agent.pace), walls, scene.obstacles
    if len(obstacles.nodes) and not agent.escaping:
        edges = _set_edges(agent, obstacles, planes, walls, top_speed, tick)
    if edges and (agent.held or agent.way_out != 0):
        _slide_claim(agent, planes, top_speed)
    if tick.uses_orca:
        _set_bodies(agent, near, planes, tick.seconds)
    return edges


@inline
def orca_velocity(
    agent: Agent,
    scene: Scene,
    planes: HalfPlanes,
    walls: int,
    edges: int,
    desired: complex,
    is_close: bool,
    tick: TickParameters,
) -> complex:
    """The safe velocity nearest to the desired one.

    It keeps within the agent's acceleration, unless that would bring contact. One that `is_close`
    in among others, to pass or to make way, heeds only the firm planes.
    """
    top_speed = max(agent.speed, agent.pace)
    start, stop = wide(BODIES if tick.uses_orca else EDGES), wide(EDGES) + (edges > 0)
    change = desired - agent.velocity
    if tick.uses_orca and is_close:
        change = nearest_admitted(planes, start, stop, desired, top_speed) - agent.velocity
    elif tick.uses_orca and first(violations(planes, SOFT, desired) > 0.0) < LANES:
        turn = complex(1.0, -_WOBBLE * random_share(tick.seed, agent.id, -1))
        if not tick.uses_policy:  # With none to choose a side, one that is stuck bears right.
            right = cmath.rect(1.0, -min(agent.stall, 1.0) * math.pi / 2)
            turn *= 1.0 if is_into_wall(planes, walls, desired * right, desired) else right
        desired = nearest_admitted(planes, wide(SOFT), stop, desired * unit(turn), top_speed)
        ease = tick.seconds / (tick.seconds + _EASING * reaction_time(agent))
        change = scaled(desired - agent.velocity, ease)
    change = within(change, acceleration_of(agent) * tick.seconds)
    velocity = within(agent.velocity + change, top_speed)
    is_crowded = tick.uses_orca and not keeps_gaps(planes, velocity)
    if is_crowded or (stop > EDGES and not _strides_past(agent, scene, velocity, tick.seconds)):
        return nearest_admitted(planes, start, stop, velocity, top_speed)
    return velocity


@helper
def _slide_claim(agent: Agent, planes: HalfPlanes, top_speed: float) -> None:
    """Turn the way that an agent claims along any wall that it is pressed to, as it will slide."""
    heading = agent.way_out if agent.way_out != 0 else agent.course
    along = nearest_admitted(
        planes, wide(EDGES), wide(EDGES) + 1, scaled(heading, top_speed), top_speed
    )
    if norm(along) < 0.02 * top_speed:
        return
    if agent.way_out != 0:
        agent.way_out = unit(along)
    else:
        agent.way = scaled(unit(along), norm(agent.way))


@inline
def _strides_past(agent: Agent, scene: Scene, velocity: complex, seconds: float) -> bool:
    """Whether a long step is clear. A corner's half-plane would brake one who only passes."""
    step, is_still = (
        scaled(velocity, seconds),
        scene.obstacles.first_mobile >= len(scene.obstacles.nodes),
    )
    return is_still and norm(step) > agent.radius and is_free(agent, scene, agent.position + step)


@inline
def keeps_gaps(planes: HalfPlanes, velocity: complex) -> bool:
    """Whether a velocity meets the firm half-planes that `orca_velocity` has just set."""
    return first(violations(planes, BODIES, velocity) > 0.0) == LANES


@helper
def _set_edges(
    agent: Agent,
    obstacles: Obstacles,
    planes: HalfPlanes,
    lane: int,
    top_speed: float,
    tick: TickParameters,
) -> int:
    """Set a half-plane for each obstacle's edge in reach, from `lane` on. Returns the next.

    Edges beyond the number of lanes get none, but `move` still stops the body at them.
    """
    here, body, seconds = agent.position, filter_of(agent), tick.seconds
    step = top_speed * seconds
    leaf = next_near(obstacles, 0, here, here, agent.radius + step, seconds)
    while leaf != NO_LEAF:
        solid = solid_at(obstacles, leaf)
        is_heeded = tick.sees_others or solid.planning == Planning.IN_GRAPHS  # as a wall is
        for edge in edges_for(solid, body):
            start, end = ends_of(obstacles, solid, edge)
            away = here - nearest_on(start, end, here)
            gap, normal = norm(away) - solid.reach - agent.radius, unit(away)
            level = min(dot(normal, solid.velocity) - max(gap, 0.0) / seconds, 0.0)
            if is_heeded and level > -top_speed and lane < LANES:
                set_edge(planes, lane, normal, level)
                lane += 1
        leaf = next_near(
            obstacles, after(obstacles, leaf), here, here, agent.radius + step, seconds
        )
    return lane


@inline
def _set_bodies(agent: Agent, near: NeighbourTable, planes: HalfPlanes, seconds: float) -> None:
    """Set the firm and the soft half-plane for each neighbour."""
    table, velocity, reaction = near.table, agent.velocity, reaction_time(agent)
    distance, reach, rank = load(table, DISTANCE), load(table, REACH), load(table, RANK)
    x, y, per_metre = load(table, X), load(table, Y), 1.0 / distance
    away_x, away_y, gap = -x * per_metre, -y * per_metre, distance - _MARGIN * reach
    closing = gap * _share_of_gap(agent, near, per_metre, gap, seconds) * (-1 / seconds)
    set_block(planes, BODIES, away_x, away_y, where(gap > 0.0, closing, 0.0))
    lag = _lag(agent, near, per_metre)
    roomy = reach * (1.0 + _HEADWAY * where(lag > 0.0, lag, 0.0))
    reach = where(distance > roomy, roomy, where(gap > 0.0, 0.9999 * distance, reach))
    # The closing velocities that bring contact within the horizon form a cone with a round tip.
    closing_x = velocity.real - load(table, VELOCITY_X)
    closing_y = velocity.imag - load(table, VELOCITY_Y)
    horizon = 4 / 3 * agent.sight / agent.speed - 5 / 3 * reaction
    haste = 1 / min(max(horizon, _SHORTEST_HORIZON * reaction), _LONGEST_HORIZON * reaction)
    tip_x, tip_y = closing_x - x * haste, closing_y - y * haste
    from_tip = root(tip_x * tip_x + tip_y * tip_y + 1e-20)
    is_at_tip = -(tip_x * x + tip_y * y) > reach * from_tip
    is_apart, sine = distance > reach, reach * per_metre
    cosine = root(where(is_apart & (sine < 1.0), 1.0 - sine * sine, 0.0))
    cosine = where(x * closing_y - y * closing_x > 0.0, cosine, -cosine)
    normal_x = where(is_at_tip, tip_x / from_tip, away_x * sine + away_y * cosine)
    normal_y = where(is_at_tip, tip_y / from_tip, away_y * sine - away_x * cosine)
    depth = where(
        is_at_tip, reach * haste - from_tip, -(closing_x * normal_x + closing_y * normal_y)
    )
    is_shared = (load(table, HELPS) > 0.0) & (rank <= 0.0)
    share = where(is_shared, where(depth > 0.0, 0.5 + 0.5 * lag, 0.5), 1.0)
    level = normal_x * velocity.real + normal_y * velocity.imag
    level = level + share * (depth + (roomy - reach) * (1 / (_RETREAT * reaction)))
    level = level + where(lag < 0.0, lag, 0.0) * (_LEEWAY * agent.speed)
    level = where(is_apart, where(rank < 0.0, -FAR, level), gap * (-1 / max(2 * seconds, reaction)))
    set_block(
        planes, SOFT, where(is_apart, normal_x, away_x), where(is_apart, normal_y, away_y), level
    )


@inline
def _share_of_gap(
    agent: Agent, near: NeighbourTable, per_metre: Lanes, gap: Lanes, seconds: float
) -> Lanes:
    """How much of each gap an agent may close in a tick. The neighbour works out the rest.

    One who walks behind another gets most, or a fast file would need gaps of two steps. The shares
    differ only within the least sight of either, so that each surely sees the other.
    """
    table, velocity, speed = near.table, agent.velocity, norm(agent.velocity)
    their_x, their_y = load(table, VELOCITY_X), load(table, VELOCITY_Y)
    theirs, radius = root(their_x * their_x + their_y * their_y), load(table, REACH) - agent.radius
    onward = load(table, X) * (their_x + velocity.real) + load(table, Y) * (their_y + velocity.imag)
    is_seen = gap < 0.4 * agent.radius + 2 * seconds * speed
    is_seen = is_seen & (gap < 0.4 * radius + 2 * seconds * theirs)
    return where(is_seen, 0.5 + _BEHIND * onward * per_metre / (theirs + (speed + 1e-3)), 0.5)


@inline
def _lag(agent: Agent, near: NeighbourTable, per_metre: Lanes) -> Lanes:
    """For each neighbour, a number from 1 where the agent is behind it to -1 where it leads."""
    table, course = near.table, agent.course
    onward = load(table, X) * (load(table, COURSE_X) + course.real)
    onward = onward + load(table, Y) * (load(table, COURSE_Y) + course.imag)
    lag = onward * per_metre * load(table, HELPS) * (5.0 * is_walking(agent.state))
    return where(lag < 1.0, where(lag > -1.0, lag, -1.0), 1.0)
