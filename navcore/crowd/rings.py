"""The slots that followers take in rings round their target, so that all who fit are in reach."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.crowd.agents import DIRECT, Agent, AgentState, floor_z_of, forget_progress
from navcore.crowd.obstacles import clearance, filter_of
from navcore.crowd.rooms import is_in_sight, open_length
from navcore.crowd.scene import Scene
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import dot, left_of, norm, scaled, unit
from navcore.records import Records

SLOTS_PER_FOLLOWER = 64  # of scratch, which is more than the widest rings need
_LOOSE, _TIGHT = 2.5, 2.005  # radii between slots
_SPARE = 3  # slots for each follower where there is room, so that few have to walk round
_ALIKE = 1.6  # times the mean radius, over which a follower takes several slots
_AMPLE = 16  # slots for each in the outermost ring, from which they need none
_HAND_TO_HAND = 1.0  # m. All who keep less than about this share their rings.
_AHEAD = 0.3  # the cosine of the bearings that are in a moving target's way
_INWARD = 1.0  # radians that a follower goes round for a ring further in, lest it bar the rest
_APPROACH = 12.0  # radii from its reach, within which a follower chooses its slot
_BARRED, _MOST_TRIES = 1.0, 3  # the `Agent.stall` at which it tries another, and how often


class Rings(NamedTuple):
    """Slots at even bearings, in rings that are numbered from the outermost in."""

    gap: float  # from the target's edge to a follower's, in the outermost
    narrowest: float  # the radius of that ring for the smallest follower
    spacing: float
    number: int
    usual: float  # the largest radius that takes only one slot


def in_parties(agents: Records, pursuers: Ints) -> tuple[Ints, Ints]:
    """Pursuers in order, with those who flee last, and the bounds of the parties of followers.

    A party has one target, and keeps about one distance from it.
    """
    flees, targets = agents["flees"][pursuers], agents["target"][pursuers]
    distances = np.log2(agents["keep_distance"][pursuers].clip(_HAND_TO_HAND)).round()
    order = np.lexsort((distances, targets, flees))
    keys = np.column_stack([targets, distances])[order[: np.count_nonzero(~flees)]]
    return pursuers[order], np.flatnonzero(np.diff(keys, axis=0, prepend=-1, append=-1).any(axis=1))


@inline
def leeway_of(agent: Agent) -> float:
    """How near a follower must come to its slot."""
    return min(0.05 * agent.keep_distance, 0.5 * agent.radius)


@inline
def is_in_reach(agent: Agent, target: Agent) -> bool:
    gap = norm(target.position - agent.position) - agent.radius - target.radius
    return gap <= agent.keep_distance


@kernel
def take_slots(
    agents: Records,
    rows: Ints,
    targets: Ints,
    bounds: Ints,
    scene: Scene,
    profile: int,
    seconds: float,
    taken: Bools,
) -> None:
    """Give one profile's followers their slots. Those between two `bounds` share their rings."""
    for party in range(len(bounds) - 1):
        members, target = rows[bounds[party] : bounds[party + 1]], agents[targets[bounds[party]]]
        rings = _rings_for(agents, members, target)
        for place in range(rings.number * _slots_in(rings, wide(0))):
            taken[place] = False
        for row in members:
            _hold_slot(agents[row], target, rings, taken)
        for row in members[: len(members) * (rings.number > 0)]:
            if agents[row].profile == profile and scene.ground_query.holds(agents[row]):
                _review_slot(agents[row], target, rings, scene, seconds, taken)
                if agents[row].chasing and agents[row].review <= seconds:
                    _trade_slot(agents, members, agents[row], target, rings)


@inline
def _rings_for(agents: Records, members: Ints, target: Agent) -> Rings:
    """As few rings as leave slots to spare, and as loose as have room for all."""
    gap = smallest = math.inf
    usual = mean = 0.0
    for row in members:
        agent: Agent = agents[row]
        gap = min(gap, agent.keep_distance - leeway_of(agent))
        smallest, mean = min(smallest, agent.radius), mean + agent.radius / len(members)
    for row in members:
        usual = max(usual, agents[row].radius * (agents[row].radius <= _ALIKE * mean))
    rings = Rings(gap, target.radius + smallest + gap, _LOOSE * usual, wide(0), usual)
    wanted = 0
    for row in members:
        wanted += 1 + 2 * _overhang(agents[row], rings)
    if len(members) == 1 or _slots_in(rings, wide(0)) > _AMPLE * len(members):
        return rings
    for step in range(9):
        spacing, slots = (_LOOSE + (_TIGHT - _LOOSE) * step / 8) * usual, 0
        rings = Rings(gap, rings.narrowest, spacing, wide(0), usual)
        while slots < _SPARE * len(members) and rings.number * spacing < gap:
            slots += _slots_in(rings, rings.number)
            rings = Rings(gap, rings.narrowest, spacing, rings.number + 1, usual)
        if slots >= wanted:
            break
    return rings


@inline
def _overhang(agent: Agent, rings: Rings) -> int:
    """How many slots on each side of its own a large follower covers, in the outermost ring."""
    if agent.radius <= rings.usual:
        return 0
    own, theirs = rings.narrowest + agent.radius - rings.usual, rings.narrowest
    cosine = (own**2 + theirs**2 - (agent.radius + rings.usual) ** 2) / (2 * own * theirs)
    return int(math.acos(max(cosine, -1.0)) * _slots_in(rings, wide(0)) / (2 * math.pi))


@inline
def _has_berth(agent: Agent, rings: Rings, ring: int, slot: int, taken: Bools) -> bool:
    widest, overhang = _slots_in(rings, wide(0)), _overhang(agent, rings)
    is_free = ring == 0 or agent.radius <= rings.usual
    for aside in range(-overhang, overhang + 1):
        is_free &= not taken[ring * widest + (slot + aside) % widest]
    return is_free


@inline
def _take(agent: Agent, rings: Rings, ring: int, slot: int, taken: Bools) -> None:
    widest, overhang = _slots_in(rings, wide(0)), _overhang(agent, rings)
    for aside in range(-overhang, overhang + 1):
        taken[ring * widest + (slot + aside) % widest] = True


@helper
def _slots_in(rings: Rings, ring: int) -> int:
    radius = rings.narrowest - ring * rings.spacing
    return int(math.pi / math.asin(min(rings.spacing / (2 * radius), 1.0)))


@inline
def _offset_of(agent: Agent, target: Agent, rings: Rings, ring: int, slot: int) -> complex:
    radius = target.radius + agent.radius + rings.gap - ring * rings.spacing
    return cmath.rect(radius, 2 * math.pi * slot / _slots_in(rings, ring))


@inline
def _slot_towards(rings: Rings, ring: int, offset: complex) -> int:
    slots = _slots_in(rings, ring)
    return math.floor(cmath.phase(offset) * slots / (2 * math.pi) + 0.5) % slots


@inline
def _hold_slot(agent: Agent, target: Agent, rings: Rings, taken: Bools) -> None:
    """Mark the slot that a follower has, or that it stands on. The rings may have changed."""
    offset, agent.slot = agent.slot, 0.0j
    has_slot = offset != 0 and not _is_in_the_way(agent, target, offset)
    if not (has_slot or is_in_reach(agent, target)):
        return
    offset = offset if has_slot else agent.position - target.position
    depth = target.radius + agent.radius + rings.gap - norm(offset)
    ring = max(math.floor(depth / rings.spacing + 0.5), 0)
    if ring < rings.number:
        slot = _slot_towards(rings, ring, offset)
        if has_slot and _has_berth(agent, rings, ring, slot, taken):
            agent.slot = _offset_of(agent, target, rings, ring, slot)
        _take(agent, rings, ring, slot, taken)


@inline
def _is_in_the_way(agent: Agent, target: Agent, offset: complex) -> bool:
    is_moving = norm(target.velocity) > 0.2 * agent.speed
    return is_moving and dot(unit(offset), unit(target.velocity)) > _AHEAD


@inline
def _review_slot(
    agent: Agent, target: Agent, rings: Rings, scene: Scene, seconds: float, taken: Bools
) -> None:
    """Let a follower choose a slot as it comes near, or another if it cannot get to its own."""
    is_due, is_waiting = agent.review <= seconds, agent.state == AgentState.ARRIVED
    if agent.slot != 0:
        is_barred = agent.stall > _BARRED and not is_waiting
        if not (is_barred or (is_due and not _is_open(agent, target, agent.slot, scene))):
            return
        agent.slot, agent.tries = 0.0j, agent.tries + is_barred
        forget_progress(agent)
    apart = norm(agent.position - target.position) - target.radius - agent.keep_distance
    is_near = apart < _APPROACH * agent.radius + seconds * agent.speed or agent.held > 0
    if is_in_reach(agent, target) or not (is_due if agent.crowded_out else is_near):
        return
    if agent.leg == DIRECT or (is_waiting and agent.crowded_out):
        is_seen = is_in_sight(agent, scene, target.position, floor_z_of(target))
        if is_seen and agent.tries < _MOST_TRIES:
            _choose_slot(agent, target, rings, scene, taken)
        agent.crowded_out = agent.slot == 0


@helper
def _trade_slot(agents: Records, members: Ints, agent: Agent, target: Agent, rings: Rings) -> None:
    """On the move nobody can overtake to get inside, so the one in front goes further in."""
    if agent.slot == 0 or is_in_reach(agent, target) or agent.radius > rings.usual:
        return
    best, most = members[0], 0.0
    for row in members:
        other: Agent = agents[row]
        # The sum of their squared ways falls by twice this.
        gain = dot(other.position - agent.position, agent.slot - other.slot)
        if gain > most and other.slot != 0 and other.radius <= rings.usual:
            best, most = row, gain
    if most:
        other = agents[best]
        own, theirs, larger = agent.slot, other.slot, agent.radius - other.radius
        agent.slot, other.slot = (
            theirs + scaled(unit(theirs), larger),
            own - scaled(unit(own), larger),
        )


@helper
def _choose_slot(agent: Agent, target: Agent, rings: Rings, scene: Scene, taken: Bools) -> None:
    best, least, widest = 0, math.inf, _slots_in(rings, wide(0))
    for ring in range(rings.number - 1, -1, -1):
        slots = _slots_in(rings, ring)
        nearest = _slot_towards(rings, ring, agent.position - target.position)
        for step in range(slots):
            turn = (step + 1) // 2
            cost = 2 * math.pi * turn / slots + _INWARD * (rings.number - ring)
            slot = (nearest + (turn if step % 2 else -turn)) % slots
            if cost < least and _has_berth(agent, rings, ring, slot, taken):
                offset = _offset_of(agent, target, rings, ring, slot)
                if _is_in_the_way(agent, target, offset):
                    continue
                if _is_open(agent, target, offset, scene):
                    agent.slot, best, least = offset, ring * widest + slot, cost
                else:
                    taken[ring * widest + slot] |= agent.radius <= rings.usual
    if least < math.inf:
        _take(agent, rings, best // widest, best % widest, taken)


@helper
def _is_open(agent: Agent, target: Agent, offset: complex, scene: Scene) -> bool:
    """Whether a body has room on a slot, with nothing between it and the target."""
    centre, spot, body = target.position, target.position + offset, filter_of(agent)
    outward = scaled(unit(offset), agent.radius)
    for rim in (spot + outward, spot + left_of(outward), spot - left_of(outward)):
        if open_length(agent, scene, centre, rim) < norm(rim - centre) - 1e-6:
            return False
    is_clear = clearance(scene.obstacles, spot, body, body.radius, 0.0, 0.0) >= body.radius
    return is_clear and scene.ground_query.is_kerb_between(agent, centre, spot)


@inline
def way_to_slot(agent: Agent, centre: complex) -> tuple[complex, float]:
    """The next point on a follower's way round the ring to its slot, and the length beyond it."""
    offset, orbit = agent.position - centre, norm(agent.slot) + 2.3 * agent.radius
    turn = cmath.phase(agent.slot * offset.conjugate())
    in_view = math.acos(min(orbit / max(norm(offset), 1e-9), 1.0))
    if abs(turn) <= in_view + agent.radius / norm(agent.slot):
        return centre + agent.slot, 0.0
    ahead = min(in_view + 0.5, abs(turn))
    spot = centre + unit(offset) * cmath.rect(orbit, math.copysign(ahead, turn))
    return spot, orbit * (abs(turn) - ahead) + 2.3 * agent.radius
