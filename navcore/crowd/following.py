"""Each agent's target: a point a little way on along its route, and clear of obstacles."""

import cmath
import math

from navcore.crowd.agents import Agents, Body, Plans, body_of, is_on_its_way
from navcore.crowd.obstacles import SLIM, Obstacles, clearance, enters_another
from navcore.crowd.routes import Routes
from navcore.jit import helper, inline, kernel
from navcore.plane import cross, dot, nearest_on, norm, scaled, unit
from navcore.terrain.lines import TOUCHING, avoids_holes, is_ground_between, line_cost
from navcore.terrain.surface import Surface

_LOOKAHEAD_BEATS = 10.0


@kernel
def follow_routes(
    agents: Agents,
    plans: Plans,
    routes: Routes,
    surface: Surface,
    obstacles: Obstacles,
    first: int,
    stop: int,
) -> None:
    for i in range(first, stop):
        if not is_on_its_way(agents, i):
            continue
        body, last = body_of(agents, i), agents.last_corners[i]
        # One that gets nowhere looks further, and so sees past what it is stuck on.
        lookahead = (
            _LOOKAHEAD_BEATS * body.beat * body.gait.speed * min(max(agents.stalls[i], 1.0), 4.0)
        )
        leg, along = agents.legs[i], agents.alongs[i]
        leg, along = _advance(routes, surface, body, lookahead, leg, along, last)
        leg, along = _skip_obstacles(routes, obstacles, body.radius, leg, along, last)
        agents.legs[i], agents.alongs[i] = leg, along
        on_route = nearest_on(routes.corners[leg], routes.corners[leg + 1], body.position)
        plans.offsets[i] = norm(body.position - on_route)
        plans.remaining[i] = routes.distances[last] - routes.distances[leg] - along
        depth = body.radius - clearance(obstacles, body.position, body.radius)
        plans.escaping[i] = depth > body.radius * (1 - SLIM)
        if plans.escaping[i]:
            plans.targets[i] = _way_out(surface, obstacles, body, depth)
        else:
            plans.targets[i] = _point_on(routes, leg, along)


@inline
def _leg_length(routes: Routes, leg: int) -> float:
    return norm(routes.corners[leg + 1] - routes.corners[leg])


@inline
def _point_on(routes: Routes, leg: int, along: float) -> complex:
    start, end = complex(routes.corners[leg]), complex(routes.corners[leg + 1])
    length = norm(end - start)
    return start + scaled(end - start, along / length) if along < length else end


@helper
def _advance(
    routes: Routes,
    surface: Surface,
    body: Body,
    lookahead: float,
    leg: int,
    along: float,
    last: int,
) -> tuple[int, float]:
    """Keep the target ahead of the body. It never goes back, and it waits at each corner."""
    while True:
        start, end, length = routes.corners[leg], routes.corners[leg + 1], _leg_length(routes, leg)
        heading = unit(end - start)
        passed, aside = dot(body.position - start, heading), cross(heading, body.position - start)
        along = min(max(along, passed + lookahead), length)
        # A body that was pushed aside turns that much earlier, or crowds would queue at corners.
        if leg + 1 == last or along < length or length - passed > max(body.radius, abs(aside)):
            return leg, along
        to_corner, beyond = norm(end - body.position), _point_on(routes, leg + 1, lookahead)
        if to_corner > 1e-6:
            if not avoids_holes(surface, body.position, beyond, TOUCHING):
                return leg, along
            if to_corner > 2 * body.radius and (
                line_cost(surface, body.gait, body.position, beyond, False) == math.inf
            ):
                return leg, along
        leg, along = leg + 1, 0.0


@helper
def _skip_obstacles(
    routes: Routes, obstacles: Obstacles, radius: float, leg: int, along: float, last: int
) -> tuple[int, float]:
    """Move on to where a body can stand on the route, or to its end."""
    while leg + 1 < last or along < _leg_length(routes, leg):
        room = clearance(obstacles, _point_on(routes, leg, along), radius)
        if room >= radius:
            break
        along += 2 * radius - room
        while leg + 1 < last and along > _leg_length(routes, leg):
            leg, along = leg + 1, along - _leg_length(routes, leg)
    return leg, min(along, _leg_length(routes, leg))


@helper
def _way_out(surface: Surface, obstacles: Obstacles, body: Body, depth: float) -> complex:
    """The roomiest spot on the smallest circle round the body that has a free one in reach."""
    distance = depth + 0.25 * body.radius
    for _ in range(24):
        best, most = body.position, body.radius
        for bearing in range(16):
            spot = body.position + cmath.rect(distance, bearing * math.pi / 8)
            room = clearance(obstacles, spot, 2 * body.radius + distance - depth)
            if (
                room > most
                and is_ground_between(surface, body.position, spot)
                and not enters_another(obstacles, body.position, spot)
            ):
                best, most = spot, room
        if most > body.radius:
            return best
        distance *= 1.25
    return body.position
