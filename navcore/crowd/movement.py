"""Moves a body over the ground, and never off it, up too steep a slope or into an obstacle."""

from navcore.crowd.agents import NO_ROUTE, Agent, AgentState, abreast_of, is_walking
from navcore.crowd.bypass import is_free
from navcore.crowd.ground_query import GroundQuery, is_walkable, pace_along, pace_on, slope_felt
from navcore.crowd.halfplanes import HalfPlanes
from navcore.crowd.neighbours import REACH, NeighbourTable, body_in
from navcore.crowd.obstacles import ALL, NO_LEAF, Hit, Solid, enters_another, filter_of, first_hit
from navcore.crowd.orca import keeps_gaps
from navcore.crowd.right_of_way import wake_neighbours
from navcore.crowd.scene import Scene, TickParameters
from navcore.jit import helper, inline
from navcore.plane import dot, nearest_on, norm, scaled, unit, within

_SHOVES = 4  # the most contacts with obstacles that one step resolves
_NUDGE = 0.0012  # the share of their radii by which one overlaps another, to make that step away
_ON_LINE = 1e-6  # m


@inline
def move(
    agent: Agent, scene: Scene, planes: HalfPlanes, velocity: complex, tick: TickParameters
) -> bool:
    """Move an agent for a tick, as far as ground and obstacles allow. Returns if one shoved it."""
    is_allowed, walked = _on_terrain(agent, scene.ground_query, velocity, tick.seconds)
    agent.step_refused = not is_allowed
    if not is_allowed:
        walked = _slide(agent, scene.ground_query, planes, velocity, tick)
    step, is_shoved = scaled(walked, tick.seconds), False
    if len(scene.obstacles.nodes):
        step, is_shoved = _among_obstacles(agent, scene, step, tick.seconds)
    z, per_second = scene.ground_query.step_to(agent, agent.position + step), 1 / tick.seconds
    agent.velocity, agent.climb = scaled(step, per_second), (z - agent.ground_z) * per_second
    agent.ground_z = z
    return is_shoved


@inline
def _on_terrain(
    agent: Agent, ground_query: GroundQuery, velocity: complex, seconds: float
) -> tuple[bool, complex]:
    """Whether the terrain allows a step, and the velocity slowed to what its slope allows."""
    speed = norm(velocity)
    if speed == 0:
        return True, velocity
    heading = scaled(velocity, 1 / speed)
    pace = pace_on(ground_query, agent, heading, slope_felt(ground_query, agent, heading))
    velocity = scaled(velocity, pace / speed) if pace < speed else velocity
    there = agent.position + scaled(velocity, seconds)
    is_gentle = ground_query.is_gentle_to(agent, there) and not _strands(agent, ground_query, there)
    is_gentle = is_gentle or (
        -agent.max_down <= ground_query.slope_under(agent, heading) <= agent.max_up
        and _is_by_route(agent, ground_query, there)
    )
    return is_gentle and ground_query.is_ground_to(agent, there), velocity


@inline
def _strands(agent: Agent, ground_query: GroundQuery, spot: complex) -> bool:
    """Whether a step off an agent's route ends where the planner would find no way on."""
    if agent.leg != NO_ROUTE and agent.offset < agent.radius / 2:
        return False
    return not ground_query.leads_on(agent, spot) and ground_query.leads_on(agent, agent.position)


@helper
def _is_by_route(agent: Agent, ground_query: GroundQuery, spot: complex) -> bool:
    """Whether a spot is within a radius and a kerb's height of the agent's route.

    Such a spot is allowed though steep: the route has been checked, and no body keeps to its line.
    """
    if agent.leg == NO_ROUTE:
        return False
    abreast = abreast_of(agent, spot)
    return norm(spot - abreast) <= agent.radius and ground_query.is_kerb_between(
        agent, abreast, spot
    )


@helper
def _slide(
    agent: Agent,
    ground_query: GroundQuery,
    planes: HalfPlanes,
    desired: complex,
    tick: TickParameters,
) -> complex:
    """A velocity to take in place of a desired one that the terrain refuses, or 0.

    It tries the way back to the route, then each axis alone to get by a hole or a wall, then turns
    to cross a slope, and last a step off any kerb.
    """
    if not ground_query.is_gentle_to(agent, agent.position + scaled(desired, tick.seconds)):
        for share in (1.0, 0.0):
            back = _back_to_route(agent, ground_query, desired, share, tick.seconds)
            if back != 0 and _is_safe(planes, back, tick):
                return back
    along_x, along_y = complex(desired.real, 0.0), complex(0.0, desired.imag)
    parts = (along_x, along_y) if abs(desired.real) >= abs(desired.imag) else (along_y, along_x)
    turns = (
        desired * (0.5 + 0.5j),
        desired * (0.5 - 0.5j),
        desired * (0.1 + 0.3j),
        desired * (0.1 - 0.3j),
    )
    for attempt in parts + turns:
        is_allowed, velocity = _on_terrain(agent, ground_query, attempt, tick.seconds)
        if is_allowed and _is_safe(planes, velocity, tick):
            return velocity
    down = scaled(ground_query.way_off_kerb(agent), norm(desired))
    is_allowed = ground_query.is_ground_to(agent, agent.position + scaled(down, tick.seconds))
    return down if is_allowed and _is_safe(planes, down, tick) else 0.0j


@inline
def _is_safe(planes: HalfPlanes, velocity: complex, tick: TickParameters) -> bool:
    """Whether a velocity avoids contact with neighbours. ORCA has checked only the desired one."""
    return not tick.uses_orca or keeps_gaps(planes, velocity)


@helper
def _back_to_route(
    agent: Agent, ground_query: GroundQuery, desired: complex, share: float, seconds: float
) -> complex:
    """A velocity back to the route that keeps this share of the desired progress along it, or 0."""
    here = agent.position
    way = abreast_of(agent, here + scaled(desired, share * seconds)) - here
    if agent.leg == NO_ROUTE or agent.offset > 2 * agent.radius or norm(way) < _ON_LINE:
        return 0.0j
    pace = pace_along(ground_query, agent, agent.leg_heading)
    step = within(way, min(pace, norm(desired)) * seconds)
    there = here + step
    is_gentle = ground_query.is_gentle_to(agent, there) or _is_by_route(agent, ground_query, there)
    is_allowed = is_gentle and ground_query.is_ground_to(agent, there)
    return scaled(step, 1 / seconds) if is_allowed else 0.0j


@helper
def _among_obstacles(
    agent: Agent, scene: Scene, step: complex, seconds: float
) -> tuple[complex, bool]:
    """The step that obstacles allow, and whether one shoved the agent. A wall stops a shove."""
    here, body, obstacles = agent.position, filter_of(agent), scene.obstacles
    if agent.escaping:
        return 0.0j if enters_another(obstacles, here, here + step, body) else step, False
    carried = 0.0j
    for _ in range(_SHOVES):
        hit = first_hit(obstacles, here, here + step, seconds, body, ALL)
        if hit.solid == NO_LEAF:
            is_sound = carried == 0 or is_walkable(agent, scene.ground_query, here + step)
            return step if is_sound else 0.0j, carried != 0
        solid: Solid = obstacles.solids[hit.solid]
        if solid.velocity != 0:
            carried = scaled(solid.velocity, seconds)
        if carried == 0:
            step = 0.0j
        else:
            normal, gap = _normal_and_gap(agent, hit, solid)
            lack = dot(normal, scaled(solid.velocity, seconds) - step) - gap
            step += scaled(normal, max(lack, 0.0))
    return carried if is_free(agent, scene, here + carried) else 0.0j, True


@inline
def ease_off_wall(agent: Agent, scene: Scene, near: NeighbourTable, seconds: float) -> bool:
    """Step off a new wall that overlaps a body, unless a walker might be met. Returns if it did."""
    step = scene.ground_query.way_off_wall(agent, seconds)
    if step == 0:
        return False
    agent.woken = True
    for lane in range(near.seen):
        body = body_in(near, lane)
        apart, reach = body.position - agent.position, float(near.table[REACH, lane])
        if dot(apart, step) > 0 and norm(apart) < reach + 2 * seconds * agent.speed + agent.radius:
            if is_walking(body.state):
                return False
            step = within(step, max(norm(apart) - (1 - _NUDGE) * reach, 0.0))
    if is_walking(agent.state) and norm(step) < _NUDGE * agent.radius:
        return False  # It has to ask for room.
    agent.ground_z = scene.ground_query.step_to(agent, agent.position + step)
    agent.velocity, agent.climb = 0.0j, 0.0
    if agent.state == AgentState.BLOCKED and agent.leg == NO_ROUTE:
        agent.needs_plan = agent.outdated = True  # It may have come out on its goal's side.
    wake_neighbours(near)
    return True


@helper
def ease_out(agent: Agent, scene: Scene) -> None:
    """Push a body off an obstacle that was turned or set a little way into it."""
    here = agent.position
    hit = first_hit(scene.obstacles, here, here, 0.0, filter_of(agent), ALL)
    if hit.solid != NO_LEAF and scene.obstacles.solids[hit.solid].mobile:
        normal, gap = _normal_and_gap(agent, hit, scene.obstacles.solids[hit.solid])
        spot, body = here - scaled(normal, gap), filter_of(agent)
        is_room = first_hit(scene.obstacles, spot, spot, 0.0, body, ALL).solid == NO_LEAF
        if gap > -agent.radius and is_room and is_walkable(agent, scene.ground_query, spot):
            agent.ground_z = scene.ground_query.step_to(agent, spot)


@inline
def _normal_and_gap(agent: Agent, hit: Hit, solid: Solid) -> tuple[complex, float]:
    away = agent.position - nearest_on(hit.start, hit.end, agent.position)
    return unit(away), norm(away) - solid.reach - agent.radius
