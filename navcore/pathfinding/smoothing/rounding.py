"""Gives a taut path its clearance: it goes round each corner that it nears on a circle."""

import math

from navcore.graph import NO_NODE
from navcore.ground.polygons import HAIR, Ground
from navcore.ground.walls import Sweep, deepest_corner, find_room, is_on_left, rim_for
from navcore.jit import inline, outlined, wide
from navcore.pathfinding.smoothing.bends import FREE, LEFT, RIGHT, Bend, add_bend, is_slack
from navcore.pathfinding.smoothing.lines import NO_ROOM
from navcore.plane import cross, left_of, norm, scaled, unit
from navcore.records import Records

_BULGE = 0.04  # m by which the corners of the line round a circle may lie outside that
_GIVE = 2 * HAIR  # by which a corner may be too near
# In a gap too narrow for the disc, corners could take turns for ever.
_MOST_TRIES, _TRIES_PER_BEND = 1024, 16


@outlined
def push_clear(ground: Ground, radius: float, bends: Records, count: int, spare: Records) -> int:
    """Write the bends to `spare`, with the free ones moved off walls or else left out.

    The first and last become the nearest points with room. Returns how many there are.
    """
    kept, rim = 0, rim_for(ground, radius)
    for k in range(count):
        bend: Bend = bends[k]
        point, node = bend.point, wide(bend.node)
        if bend.side == FREE:
            point, node = find_room(ground, node, point, radius, rim, False)
        if node != NO_NODE or k == 0 or k == count - 1:
            node = wide(bend.node) if node == NO_NODE else node
            kept = add_bend(spare, kept, point, node, wide(bend.side))
    return kept


@inline
def _tangent(start: Bend, end: Bend, radius: float) -> complex:
    """The heading of the line from one bend's circle to the next one's."""
    span = end.point - start.point
    sine = min(max((end.side - start.side) * radius / (norm(span) + 1e-300), -1.0), 1.0)
    return unit(span) * complex(math.sqrt(1 - sine * sine), -sine)


@inline
def _abreast(bend: Bend, heading: complex, radius: float) -> complex:
    return bend.point - scaled(left_of(heading), bend.side * radius)


@outlined
def catch_corners(ground: Ground, radius: float, bends: Records, count: int) -> int:
    """Add the corners that a disc would meet, and drop those that it clears. Returns the count."""
    k, incoming = 0, 0.0j
    for _ in range(_MOST_TRIES + _TRIES_PER_BEND * count):
        if k == count - 1:
            return count
        start, end = bends[k], bends[k + 1]
        heading = _tangent(start, end, radius)
        if k and is_slack(wide(start.side), incoming, heading):
            for later in range(k, count - 1):
                bends[later] = bends[later + 1]
            k, count = k - 1, count - 1
            incoming = _tangent(bends[k - 1], bends[k], radius) if k else 0.0j
            continue
        here, there = _abreast(start, heading, radius), _abreast(end, heading, radius)
        # The two bends' own corners are just `radius` off, and rounding must not catch them again.
        sweep = Sweep(wide(start.node), here, there, radius - 1e-6, start.point, end.point)
        corner = deepest_corner(ground, sweep, _GIVE)
        if corner.node == NO_NODE or corner.point in (start.point, end.point):
            k, incoming = k + 1, heading
        elif count == len(bends):
            return NO_ROOM
        else:
            side = LEFT if is_on_left(sweep, corner.point) else RIGHT
            for later in range(count, k + 1, -1):
                bends[later] = bends[later - 1]
            add_bend(bends, k + 1, corner.point, corner.node, side)
            count += 1
    return count


@outlined
def go_round(radius: float, bends: Records, count: int, line: Records, used: int) -> int:
    """Append the line round the bends' circles to `line`, and return how long that then is."""
    incoming, least_cosine = 0.0j, radius / (radius + _BULGE)
    for k in range(count):
        bend: Bend = bends[k]
        outgoing = _tangent(bend, bends[k + 1], radius) if k < count - 1 else incoming
        half, steps = _half_of(outgoing * incoming.conjugate(), wide(bend.side)), 1
        while bend.side != FREE and half.real < least_cosine:
            half, steps = unit(1 + half), 2 * steps
        if used + steps >= len(line):
            return NO_ROOM
        spoke = scaled(left_of(incoming), -bend.side * radius / half.real) * half
        for _ in range(steps):
            used, spoke = (
                add_bend(line, used, bend.point + spoke, NO_NODE, FREE),
                spoke * half * half,
            )
        incoming = outgoing
    return used


@inline
def _half_of(turn: complex, side: int) -> complex:
    """Half of a turn round a corner. One that seems to go the other way is over half a circle."""
    if side == FREE:
        return 1.0 + 0.0j
    if norm(1 + turn) < 1e-6:
        return complex(0.0, side)
    half = unit(1 + turn)
    return -half if turn.real < 0 and side * cross(1.0 + 0.0j, half) < 0 else half
