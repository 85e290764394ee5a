"""The safety layer: bend each wished velocity as little as keeps bodies apart.

Firm planes forbid contact within this tick. Each of two neighbours may close half of the gap
between them, so standing still is always safe. Soft planes are optimal reciprocal collision
avoidance (van den Berg, Guy, Lin and Manocha), which makes room in good time.
"""

import cmath
import math

import numpy as np

from navcore.crowd.agents import Agents, Body, Plans, body_of, chance, is_walking
from navcore.crowd.halfplanes import HalfPlanes, nearest_admitted
from navcore.crowd.neighbours import MOST_NEIGHBOURS, Snapshot, count_near
from navcore.crowd.obstacles import Obstacles, edges_of, next_near
from navcore.crowd.steering import Tick
from navcore.jit import helper, inline, kernel
from navcore.plane import cross, dot, left_of, nearest_on, norm, scaled, unit

_MOST_EDGES = 32  # The move phase stops a body at any edge past this many.
_HORIZON_BEATS = 1.5
_WOBBLE = 0.1  # radians; breaks exact symmetry


def new_planes() -> HalfPlanes:
    count = _MOST_EDGES + 2 * MOST_NEIGHBOURS
    return HalfPlanes(np.empty(count, np.complex128), np.empty(count))


@kernel
def keep_apart(
    agents: Agents,
    plans: Plans,
    snapshot: Snapshot,
    obstacles: Obstacles,
    planes: HalfPlanes,
    tick: Tick,
    first: int,
    stop: int,
) -> None:
    for i in range(first, stop):
        if not is_walking(agents.states[i]):
            continue
        body, wish = body_of(agents, i), plans.wishes[i]
        top_speed = max(body.gait.speed, norm(wish))
        firm = 0 if plans.escaping[i] else _edge_planes(planes, obstacles, body, top_speed, tick)
        neighbours = count_near(snapshot.near[i]) if tick.keeps_apart else 0
        in_the_way = False
        for k in range(neighbours):
            other, soft = snapshot.near[i, k], firm + neighbours + k
            apart = snapshot.positions[other] - body.position
            if apart == 0:
                apart = _split_twins(tick, i, snapshot.rows[other])
            gap = norm(apart) - body.radius - snapshot.radii[other]
            planes.normals[firm + k] = -unit(apart)
            planes.levels[firm + k] = -max(gap, 0.0) / (2 * tick.seconds)
            normal, level = _reciprocal_plane(snapshot, other, body, apart, gap, tick.seconds)
            planes.normals[soft], planes.levels[soft] = normal, level
            in_the_way |= dot(normal, wish) < level
        if in_the_way:
            # With no policy to choose a side, one that is stuck bears ever further right.
            stuck = 0.0 if tick.uses_policy else min(agents.stalls[i], 1.0) * math.pi / 2
            wish *= cmath.rect(1.0, -stuck - _WOBBLE * chance(tick.salt, agents.ids[i], -1))
        plans.wishes[i] = nearest_admitted(
            planes, firm + neighbours, firm + 2 * neighbours, wish, top_speed
        )


@inline
def _split_twins(tick: Tick, row: int, other_row: int) -> complex:
    """A direction between two bodies at one point, which the other sees reversed."""
    bearing = 2 * math.pi * chance(tick.salt, min(row, other_row), max(row, other_row))
    return cmath.rect(1e-9 if row < other_row else -1e-9, bearing)


@helper
def _edge_planes(
    planes: HalfPlanes, obstacles: Obstacles, body: Body, top_speed: float, tick: Tick
) -> int:
    here, step, count = body.position, top_speed * tick.seconds, 0
    node = next_near(obstacles, 0, here, here, body.radius + step)
    while node:
        for edge in edges_of(obstacles, node):
            away = here - nearest_on(obstacles.starts[edge], obstacles.ends[edge], here)
            gap = norm(away) - obstacles.reaches[edge] - body.radius
            if gap < step and count < _MOST_EDGES:
                planes.normals[count] = unit(away)
                planes.levels[count] = -max(gap, 0.0) / tick.seconds
                count += 1
        node = next_near(obstacles, node, here, here, body.radius + step)
    return count


@inline
def _reciprocal_plane(
    snapshot: Snapshot, other: int, body: Body, apart: complex, gap: float, seconds: float
) -> tuple[complex, float]:
    """The velocities with which this body does its share of avoiding one neighbour."""
    if gap <= 0:
        return -unit(apart), -gap / max(2 * seconds, body.beat)
    closing = body.velocity - snapshot.velocities[other]
    reach, horizon = body.radius + snapshot.radii[other], _HORIZON_BEATS * body.beat
    # The closing velocities that bring contact within the horizon form a cone with a round tip.
    from_tip = closing - scaled(apart, 1 / horizon)
    if -dot(from_tip, apart) > reach * norm(from_tip):
        normal, depth = unit(from_tip), reach / horizon - norm(from_tip)
    else:
        side = 1.0 if cross(apart, closing) > 0 else -1.0
        flank = apart * complex(math.sqrt(gap * (gap + 2 * reach)), side * reach)
        normal = scaled(left_of(flank), side / dot(apart, apart))
        depth = -dot(closing, normal)
    share = 0.5 if is_walking(snapshot.states[other]) else 1.0
    return normal, dot(body.velocity, normal) + share * depth
