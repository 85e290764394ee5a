"""Gives a taut path its clearance: it goes round each corner that it nears on a circle."""

import math

from navcore.graph import NO_NODE
from navcore.ground.corners import passes
from navcore.ground.polygons import HAIR, Ground
from navcore.ground.walls import find_room, rim_for
from navcore.jit import helper, inline, wide
from navcore.pathfinding.smoothing.bends import FREE, Bend, add_bend
from navcore.pathfinding.smoothing.flanks import sweep_of
from navcore.pathfinding.smoothing.lines import NO_ROOM
from navcore.plane import cross, dot, left_of, nearest_on, norm, scaled, unit
from navcore.records import Records

_BULGE = 0.04  # m by which the corners of the line round a circle may lie outside that
_GIVE = 2 * HAIR  # by which a corner may be too near
# In a gap too narrow for the disc, corners could take turns for ever.
_MOST_TRIES, _TRIES_PER_BEND = 1024, 16


@helper
def push_clear(ground: Ground, radius: float, bends: Records, count: int, spare: Records) -> int:
    """Write the bends to `spare`, with the free ones moved off walls or else left out.

    The first and last become the nearest points with room. Returns how many there are.
    """
    kept, rim = 0, rim_for(ground, radius)
    for k in range(count):
        bend: Bend = bends[k]
        point, node, side, is_end = bend.point, wide(bend.node), FREE, k == 0 or k == count - 1
        if (
            not is_end
            and bend.side * cross(point - bends[k - 1].point, bends[k + 1].point - point) > 0
        ):
            side = wide(bend.side)
        else:
            point, node = find_room(ground, node, point, radius, rim, False)
        # Bends that lie close together could be pushed past each other.
        if not is_end and point != bend.point:
            passed = bends[int(spare[kept - 1].place) : k + 2]
            node = wide(NO_NODE) if _keeps_to_chord(passed, radius / 2) else node
        if node != NO_NODE or is_end:
            kept = add_bend(spare, kept, point, wide(bend.node) if node == NO_NODE else node, side)
            spare[kept - 1].place = k
    return kept


@inline
def _keeps_to_chord(bends: Records, leeway: float) -> bool:
    start, end = bends[0].point, bends[len(bends) - 1].point
    for k in range(1, len(bends) - 1):
        if norm(nearest_on(start, end, bends[k].point) - bends[k].point) > leeway:
            return False
    return True


@inline
def _tangent(start: Bend, end: Bend, radius: float) -> complex:
    """The heading of the line from one bend's circle to the next one's."""
    span = end.point - start.point
    sine = min(max((end.side - start.side) * radius / (norm(span) + 1e-300), -1.0), 1.0)
    return unit(span) * complex(math.sqrt(1 - sine * sine), -sine)


@inline
def _abreast(bend: Bend, heading: complex, radius: float) -> complex:
    return bend.point - scaled(left_of(heading), bend.side * radius)


@helper
def catch_corners(
    ground: Ground, radius: float, taut: Records, flanks: Records, bends: Records, count: int
) -> int:
    """Add the corners that a disc would meet, and drop those that it clears. Returns the count."""
    k = 0
    for _ in range(_MOST_TRIES + _TRIES_PER_BEND * count):
        if k == count - 1:
            break
        start, end = bends[k], bends[k + 1]
        heading = _tangent(start, end, radius)
        if k and _is_slack(taut, start, _tangent(bends[k - 1], start, radius), heading):
            for later in range(k, count - 1):
                bends[later] = bends[later + 1]
            k, count = k - 1, count - 1
            continue
        deepest = _deepest_flank(taut, flanks, start, end, heading, radius)
        if deepest < 0:
            k += 1
            continue
        flank: Bend = flanks[deepest]
        leg = sweep_of(taut, math.ceil(flank.place) - 1, radius)
        if not passes(ground, leg, wide(flank.node), flank.point):
            flank.side = FREE
        elif count == len(bends):
            return NO_ROOM
        else:
            for later in range(count, k + 1, -1):
                bends[later] = bends[later - 1]
            bends[k + 1], count = flank, count + 1
            bends[k + 1].place = min(max(flank.place, start.place), bends[k + 2].place)
    return count


@inline
def _is_slack(taut: Records, bend: Bend, incoming: complex, outgoing: complex) -> bool:
    """Whether a path turns away from a bend's corner, which therefore does not hold it."""
    if bend.side * cross(incoming, outgoing) >= 0:
        return False
    k = int(bend.place)  # Round the tip of a spike it may turn by more than half a circle.
    is_taut = bend.place == k and bend.point == taut[k].point and dot(incoming, outgoing) < 0
    return not is_taut or dot(bend.point - taut[k - 1].point, taut[k + 1].point - bend.point) > 0


@inline
def _deepest_flank(
    taut: Records, flanks: Records, start: Bend, end: Bend, heading: complex, radius: float
) -> int:
    """The corner that reaches furthest across the line between two bends' circles, or -1."""
    here, deepest, most = _abreast(start, heading, radius), -1, _GIVE
    length = dot(_abreast(end, heading, radius) - here, heading)
    first, last = int(min(start.place, end.place)), math.ceil(max(start.place, end.place))
    # A bend that was pushed may have passed some corners. Those count if they are on their side.
    before, after = max(first - 1, 0), last
    while before > 0 and norm(taut[before].point - start.point) < 3 * radius:
        before -= 1
    while after < len(taut) - 1 and norm(taut[after].point - end.point) < 3 * radius:
        after += 1
    for number in range(taut[before].first_flank, taut[after].first_flank):
        flank: Bend = flanks[number]
        offset = (flank.point - here) * heading.conjugate()
        depth = radius - flank.side * offset.imag
        is_beside = first <= flank.place and number < taut[last].first_flank
        is_between = 0 < offset.real < length and flank.side != FREE
        is_met = is_between and (is_beside or depth < radius / 2)
        if is_met and depth > most and flank.point not in (start.point, end.point):
            deepest, most = number, depth
    return deepest


@helper
def fall_back(
    radius: float, taut: Records, bends: Records, count: int, first: int, last: int
) -> int:
    """Put the taut path's own bends in place of those from `first` to `last`. Returns the count.

    They get no clearance, and the legs between them are marked `is_settled`.
    """
    low = int(min(bends[first].place, bends[last].place))
    high = math.ceil(max(bends[first].place, bends[last].place))
    while first and (bends[first - 1].place >= low or _holds(bends[first - 1], taut[low], radius)):
        first, low = first - 1, min(low, int(bends[first - 1].place))
    while last < count - 1 and (
        bends[last + 1].place <= high or _holds(bends[last + 1], taut[high], radius)
    ):
        last, high = last + 1, max(high, math.ceil(bends[last + 1].place))
    shift = high - low - (last - first)
    if count + shift > len(bends):
        return NO_ROOM
    for k in range(count - 1, last, -1) if shift > 0 else range(last + 1, count):
        bends[k + shift] = bends[k]
    for k in range(low, high + 1):
        bend: Bend = bends[first + k - low]
        add_bend(bends, first + k - low, taut[k].point, wide(taut[k].node), FREE)
        bend.place, bend.is_settled = k, k > low
    return wide(count + shift)


@inline
def _holds(bend: Bend, other: Bend, radius: float) -> bool:
    return bend.side != FREE and norm(other.point - bend.point) < radius


@helper
def go_round(radius: float, bends: Records, count: int, line: Records, used: int) -> int:
    """Append the line round the bends' circles to `line`, and return how long that then is.

    The `place` of each of its corners is the number of the bend that it goes round.
    """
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
            used = add_bend(line, used, bend.point + spoke, NO_NODE, FREE)
            line[used - 1].place, line[used - 1].is_settled = k, bend.is_settled
            spoke *= half * half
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
