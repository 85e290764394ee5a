"""Right of way: how agents bear aside for an oncoming stream, and part if they overlap."""

from navcore.crowd.agents import Agent, is_walking
from navcore.crowd.bypass import LEFT
from navcore.crowd.neighbours import (
    COURSE_X,
    COURSE_Y,
    DISTANCE,
    FAR,
    HELPS,
    RANK,
    REACH,
    SWERVE,
    NeighbourTable,
    X,
    Y,
    body_in,
)
from navcore.jit import helper, inline
from navcore.jit.lanes import LANES, first, load, most, total, where
from navcore.plane import dot, left_of, norm, scaled, within

# Distances are shares of two bodies' radii, and strengths are shares of the walker's pace.
_SWERVE_DISTANCE, _SWERVE = 4.4, 1.1
_IMITATION = 0.85  # how much of the swerve of the walker in front is copied
_OPEN = 12.0  # radii of straight way ahead, without which an agent does not swerve
_ALIKE = 0.7  # the cosine within which two headings are one
_BESIDE = 2.8  # the distance within which one who rests may be asked to make way
_LOOSE = 1.5  # the distance to which those who are wedged back away
_STANDING_BACK = 2.0  # the distance that one keeps from those who cut it off
_PRESSING = 2.0  # the distance within which a neighbour presses on an agent


@inline
def keep_right(agent: Agent, near: NeighbourTable, desired: complex) -> complex:
    """Bend a desired velocity aside for oncoming walkers. Those behind copy it, so lanes form."""
    table, course = near.table, agent.course
    their_x, their_y = load(table, COURSE_X), load(table, COURSE_Y)
    alignment = their_x * course.real + their_y * course.imag
    spacing = load(table, DISTANCE) / load(table, REACH)
    nearness = (_SWERVE_DISTANCE - spacing) * (2 / (_SWERVE_DISTANCE - 1))
    copied = where(alignment > 0.3, _IMITATION * load(table, SWERVE), 0.0)
    is_ahead = load(table, X) * course.real + load(table, Y) * course.imag > 0.0
    is_heeded = is_ahead & (load(table, RANK) >= 0.0)
    swerve = min(most(where(is_heeded, where(alignment < -_ALIKE, nearness, copied), 0.0)), 1.0)
    # Those who converge on a door or a goal are not opposed streams, and would only circle it.
    is_in_stream = (
        dot(course, agent.leg_heading) > _ALIKE and norm(agent.way) > _OPEN * agent.radius
    )
    agent.swerve = swerve = swerve if swerve > 0.05 and is_in_stream else 0.0
    # One that has an obstacle on its right bears left, into the open.
    aside, pace = _SWERVE if agent.side == LEFT else -_SWERVE, agent.pace * agent.throttle
    return within(desired + scaled(left_of(course), aside * swerve * pace), pace)


@inline
def has_right_of_way(near: NeighbourTable) -> bool:
    """Whether any neighbour has a lower priority."""
    return first((load(near.table, RANK) < 0.0) & (load(near.table, X) < FAR)) < LANES


@inline
def is_beside_resting(near: NeighbourTable) -> bool:
    is_near = load(near.table, DISTANCE) < _BESIDE * load(near.table, REACH)
    return first(is_near & (load(near.table, HELPS) <= 0.0)) < LANES


@helper
def wake_neighbours(near: NeighbourTable) -> None:
    """Wake the resting neighbours that are touched.

    This writes to their records. Any thread may, since all write the same value, and only the next
    snapshot reads it.
    """
    for lane in range(near.seen):
        spacing = near.table[DISTANCE, lane] / near.table[REACH, lane]
        if not is_walking(body_in(near, lane).state) and spacing < 1.05:
            near.agents[body_in(near, lane).row].woken = True


@helper
def urge_on(agent: Agent, near: NeighbourTable) -> None:
    """Make others who flee run a little further, if they have stopped in this agent's way.

    This writes to their records, as `wake_neighbours` does.
    """
    for lane in range(near.seen):
        apart = complex(float(near.table[X, lane]), float(near.table[Y, lane]))
        is_in_the_way = norm(apart) < _PRESSING * near.table[REACH, lane]
        other: Agent = near.agents[body_in(near, lane).row]
        if other.flees and is_in_the_way and dot(apart, agent.course) > 0.3 * norm(apart):
            other.urged = True


@inline
def separation(near: NeighbourTable) -> complex:
    """The heading away from those who overlap a body at rest, or 0."""
    table, distance = near.table, load(near.table, DISTANCE)
    push = where(distance < 0.999 * load(table, REACH), -1.0 / distance, 0.0)
    away = complex(total(load(table, X) * push), total(load(table, Y) * push))
    return away if norm(away) > 0.1 else 0.0j


@inline
def loosening(near: NeighbourTable) -> complex:
    """The way to more room, as a share of a body's pace. It fades, so that nobody jitters."""
    table, distance = near.table, load(near.table, DISTANCE)
    lack = _LOOSE - distance / load(table, REACH)
    push = where(lack > 0.0, -lack / distance, 0.0)
    return within(complex(total(load(table, X) * push), total(load(table, Y) * push)), 1.0)


@helper
def stand_back(agent: Agent, near: NeighbourTable, desired: complex) -> complex:
    """Keep one who is cut off clear of those who hold their ground.

    It would wedge itself in the gap beside them, where it finds no other way and stops the smaller.
    """
    table, distance = near.table, load(near.table, DISTANCE)
    lack = _STANDING_BACK - distance / load(table, REACH)
    is_holder = (load(table, RANK) > 0.0) & (load(table, HELPS) <= 0.0)
    push = where(is_holder & (lack > 0.0), -lack / distance, 0.0)
    away = complex(total(load(table, X) * push), total(load(table, Y) * push))
    back = away - scaled(agent.course, 2 * norm(away))
    return within(desired + scaled(back, agent.pace), agent.pace)
