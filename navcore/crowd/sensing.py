"""What blocks an agent's way, and the headings that would pass it on either side."""

import cmath
import math
from enum import IntEnum
from typing import NamedTuple

from navcore.arrays import Ints32
from navcore.crowd.agents import Body, is_walking
from navcore.crowd.neighbours import NOBODY, Snapshot
from navcore.crowd.obstacles import NO_EDGE, Obstacles, first_hit
from navcore.jit import helper, inline
from navcore.plane import cross, dot, left_of, norm, scaled, unit
from navcore.terrain.lines import is_ground_between
from navcore.terrain.surface import Surface, slope_at

LEFT, RIGHT = 1, -1

_BERTH = 1.05  # a body can round a corner this many radii from it
_OVERRUN = 1.5  # and needs this many of free way beyond it
_COMFORT = 1.1  # passing closer than this share of two bodies' radii counts as contact
_TURN = math.radians(15)
_GRAZE = 0.25


class Blocker(IntEnum):
    OBSTACLE = 0
    RESTING = 1  # an agent that is going nowhere
    HALTED = 2  # an agent that is held up itself
    SLOWER = 3
    ONCOMING = 4
    FROM_LEFT = 5
    FROM_RIGHT = 6
    NOTHING = 7


class Way(NamedTuple):
    heading: complex
    cost: float  # only for comparing the two sides; infinite if this one is closed


@helper
def way_round(
    surface: Surface, obstacles: Obstacles, body: Body, target: complex, side: int, lane: float
) -> Way:
    """Swing a line from the target to one side, past each edge that it meets, until it is free.

    The cost is the length to the target by way of the last corner. Edges are passed one by one, so
    concave shapes and walls made of several obstacles need nothing special. Where there is room,
    the heading passes the corner `lane` metres further out.
    """
    here, berth, overrun = body.position, _BERTH * body.radius, _OVERRUN * body.radius
    heading, reach, turned = unit(target - here), norm(target - here), 0.0
    for _ in range(len(obstacles.starts) + 8):
        spot = here + scaled(heading, reach)
        edge, _distance = first_hit(obstacles, here, spot, body.radius)
        if edge == NO_EDGE:
            if not is_ground_between(surface, here, spot):
                break
            wide = spot + scaled(left_of(heading), side * min(lane, reach))
            if _is_free(surface, obstacles, body, wide):
                heading = unit(wide - here)
            return Way(heading, reach + norm(target - spot))
        turn, margin = 1e-3, obstacles.reaches[edge] + berth
        for corner in (obstacles.starts[edge], obstacles.ends[edge]):
            distance = norm(corner - here)
            bearing = math.atan2(cross(heading, corner - here), dot(heading, corner - here))
            angle = side * bearing + math.asin(min(margin / distance, 1.0))
            if angle > turn:
                turn, reach = angle, math.sqrt(max(distance**2 - margin**2, 0.0)) + overrun
        heading, turned = heading * cmath.rect(1.0, side * turn), turned + turn
        if turned > 2 * math.pi:
            break
    return Way(heading, math.inf)


@helper
def _is_free(surface: Surface, obstacles: Obstacles, body: Body, spot: complex) -> bool:
    edge, _ = first_hit(obstacles, body.position, spot, body.radius)
    return edge == NO_EDGE and is_ground_between(surface, body.position, spot)


@inline
def first_contact(
    snapshot: Snapshot, near: Ints32, body: Body, velocity: complex, horizon: float, graze: float
) -> tuple[int, float]:
    """The neighbour that the body would meet first at this velocity, and in how many seconds.

    A neighbour does not count if the cosine of its bearing from the velocity is at most `graze`.
    """
    first, soonest = NOBODY, horizon
    for other in near:
        if other == NOBODY:
            break
        apart = snapshot.positions[other] - body.position
        closing = velocity - snapshot.velocities[other]
        approach = dot(apart, closing)
        # One that catches up from behind is that one's business.
        if approach <= 0 or dot(apart, velocity) <= 0:
            continue
        if graze and dot(unit(apart), unit(velocity)) <= graze:
            continue
        spare = dot(apart, apart) - (_COMFORT * (body.radius + snapshot.radii[other])) ** 2
        discriminant = approach * approach - dot(closing, closing) * spare
        if discriminant > 0:
            time = spare / (approach + math.sqrt(discriminant))
            if time < soonest:
                first, soonest = int(other), time
    return first, soonest


@inline
def way_past(
    surface: Surface,
    obstacles: Obstacles,
    snapshot: Snapshot,
    near: Ints32,
    body: Body,
    velocity: complex,
    horizon: float,
    side: int,
    most_turns: int,
) -> Way:
    """The least turn to one side that meets no neighbour. Its cost counts steps of 15°."""
    step, turned = cmath.rect(1.0, side * _TURN), velocity
    for turns in range(1, most_turns + 1):
        turned *= step
        # Backing out from between two bodies means brushing past at least one.
        graze = _GRAZE if dot(unit(turned), unit(velocity)) < -0.1 else 0.0
        if first_contact(snapshot, near, body, turned, horizon, graze)[0] == NOBODY:
            heading, spot = unit(turned), body.position + scaled(turned, body.beat)
            gentle = abs(slope_at(surface, body.position, heading)) <= body.gait.max_slope
            if gentle and _is_free(surface, obstacles, body, spot):
                return Way(heading, float(turns))
    return Way(unit(velocity), math.inf)


@inline
def kind_of(snapshot: Snapshot, other: int, velocity: complex) -> int:
    """Which `Blocker` a neighbour is, for a body that wants this velocity."""
    theirs = snapshot.velocities[other]
    if not is_walking(snapshot.states[other]):
        return Blocker.RESTING.value
    if norm(theirs) < 0.15 * norm(velocity):
        return Blocker.HALTED.value
    alignment = dot(unit(theirs), unit(velocity))
    if abs(alignment) > 0.8:
        return Blocker.SLOWER.value if alignment > 0 else Blocker.ONCOMING.value
    return Blocker.FROM_RIGHT.value if cross(velocity, theirs) > 0 else Blocker.FROM_LEFT.value
