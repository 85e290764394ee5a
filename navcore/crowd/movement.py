"""Moves bodies over the ground, and never off it, up too steep a slope or into an obstacle."""

from navcore.arrays import Ints32
from navcore.crowd.agents import Agents, Body, Plans, body_of, is_walking, pace_on
from navcore.crowd.neighbours import Snapshot, count_near
from navcore.crowd.obstacles import NO_EDGE, Obstacles, enters_another, first_hit
from navcore.crowd.steering import Tick
from navcore.jit import inline, kernel
from navcore.plane import dot, norm, scaled, unit
from navcore.terrain.lines import is_ground_between
from navcore.terrain.surface import Surface, height_at, slope_at

_ATTEMPTS = 7


@kernel
def move(
    agents: Agents,
    plans: Plans,
    snapshot: Snapshot,
    surface: Surface,
    obstacles: Obstacles,
    tick: Tick,
    first: int,
    stop: int,
) -> None:
    seconds = tick.seconds
    for i in range(first, stop):
        if not is_walking(agents.states[i]):
            continue
        body, velocity = body_of(agents, i), 0.0j
        # The route has been checked as a whole, so on it the slope underfoot is no objection.
        any_slope = plans.offsets[i] <= body.radius or plans.escaping[i]
        for attempt in range(_ATTEMPTS):
            wish = _attempt(plans.wishes[i], attempt)
            allowed, step = _on_terrain(surface, body, wish, seconds, any_slope)
            # The safety layer has vouched only for the wish itself.
            if allowed and attempt and tick.keeps_apart:
                allowed = _keeps_gaps(snapshot, snapshot.near[i], body, scaled(step, seconds))
            if allowed:
                there = body.position + scaled(step, seconds)
                velocity = 0.0j if _is_barred(obstacles, body, there, plans.escaping[i]) else step
                break
            plans.snagged[i] = True
        agents.positions[i] = body.position + scaled(velocity, seconds)
        height = height_at(surface, agents.positions[i])
        agents.velocities[i], agents.climbs[i] = velocity, (height - agents.heights[i]) / seconds
        agents.heights[i] = height


@inline
def _attempt(wish: complex, attempt: int) -> complex:
    """The wish; then its parts along the axes, to slide by a hole; then turns, to cross a slope."""
    if attempt == 0:
        return wish
    if attempt <= 2:
        along_x = (abs(wish.real) >= abs(wish.imag)) == (attempt == 1)
        return complex(wish.real, 0.0) if along_x else complex(0.0, wish.imag)
    return wish * (0.5 + 0.5j, 0.5 - 0.5j, 0.1 + 0.3j, 0.1 - 0.3j)[attempt - 3]


@inline
def _on_terrain(
    surface: Surface, body: Body, velocity: complex, seconds: float, any_slope: bool
) -> tuple[bool, complex]:
    """Whether the terrain allows a step, and the velocity slowed to what its slope allows."""
    speed = norm(velocity)
    if speed == 0:
        return True, velocity
    slope = slope_at(surface, body.position, scaled(velocity, 1 / speed))
    velocity = scaled(velocity, min(pace_on(body.gait, slope) / speed, 1.0))
    there = body.position + scaled(velocity, seconds)
    gentle = any_slope or abs(slope) <= body.gait.max_slope
    return gentle and is_ground_between(surface, body.position, there), velocity


@inline
def _keeps_gaps(snapshot: Snapshot, near: Ints32, body: Body, step: complex) -> bool:
    for other in near[: count_near(near)]:
        apart = snapshot.positions[other] - body.position
        gap = norm(apart) - body.radius - snapshot.radii[other]
        if dot(step, unit(apart)) > max(gap, 0.0) / 2:
            return False
    return True


@inline
def _is_barred(obstacles: Obstacles, body: Body, there: complex, escaping: bool) -> bool:
    if escaping:
        return enters_another(obstacles, body.position, there)
    return first_hit(obstacles, body.position, there, body.radius)[0] != NO_EDGE
