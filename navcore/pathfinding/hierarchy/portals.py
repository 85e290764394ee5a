"""Chooses where routes may cross from one tile into the next.

Journeys between points on either side of the border each have a best crossing. The portals are
the cells that together lengthen those journeys least, so they settle on passes, valley floors,
roads and doorways. The choice depends only on the costs near the border.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.jit import helper
from navcore.pathfinding.hierarchy.borders import NO_WAY, Border, easiest_of_rims, squared_length
from navcore.pathfinding.hierarchy.sweeps import QUANTA_PER_ARC, TARGETS
from navcore.terrain.tiling import SPAN

PER_SIDE = TARGETS // 4
NO_PORTAL = -1

_ENDS = 16  # of journeys, on each side
_JOURNEYS = _ENDS**2
_WANTS = 320  # the journeys and the border's cells, rounded up to suit vector instructions
_FIRST_REGRET = 1 << 20  # every regret, before the first portal is chosen
_REGRET_PER_CELL = 2_000  # for each cell by which a journey is lengthened
_MOST_REGRET = 16_000
# A cell of the border regrets its distance from a portal, and far more having none in its opening.
_PER_CELL_SQUARED, _NO_PORTAL_NEAR = 10, 50_000


class PortalChoice(NamedTuple):
    """Scratch for choosing a border's portals. Each journey and border cell "wants" one near it."""

    ends: Ints  # (2, _ENDS): places on the rim
    regrets: Ints32  # (cells of the border, wants)
    left: Ints32  # by want: its regret at the best of the portals so far
    chosen: Ints  # how far along the border each portal is, or NO_PORTAL


def new_choice() -> PortalChoice:
    return PortalChoice(
        np.empty((2, _ENDS), np.int64),
        np.zeros((SPAN, _WANTS), np.int32),
        np.empty(_WANTS, np.int32),
        np.empty(PER_SIDE, np.int64),
    )


@helper
def choose_portals(border: Border, length: int, choice: PortalChoice) -> None:
    """Fill in `chosen`, for a border of which `length` cells are on the map."""
    easiest_of_rims(border, choice.ends)
    _price_journeys(border, choice)
    _price_nearness(border, choice.regrets)
    for slot in range(PER_SIDE):
        choice.chosen[slot] = NO_PORTAL
    for turn in range(2 * PER_SIDE):  # The second round reconsiders each in the others' light.
        _choose_one(choice, length, turn % PER_SIDE)


@helper
def _price_journeys(border: Border, choice: PortalChoice) -> None:
    for journey in range(_JOURNEYS):
        a, b = choice.ends[0, journey // _ENDS], choice.ends[1, journey % _ENDS]
        there, back, best = border.from_rim[0, a], border.from_rim[1, b], np.int32(NO_WAY)
        for along in range(SPAN):
            best = min(best, np.int32(there[along] + back[along]))
        distance = math.sqrt(squared_length(a, b, True))
        # Long routes keep to easy ground, so the easy journeys matter most.
        ease = min(distance * QUANTA_PER_ARC / best, 1.0) ** 2 if best < NO_WAY else 0.0
        scale, most = ease * _REGRET_PER_CELL * distance / best, ease * _MOST_REGRET
        for along in range(SPAN):
            regret = (there[along] + back[along] - best) * scale
            choice.regrets[along, journey] = int(min(regret, most))


@helper
def _price_nearness(border: Border, regrets: Ints32) -> None:
    """Gives a portal to every opening, even one that no journey happens to use."""
    first = 0
    for last in range(SPAN):
        if last + 1 < SPAN and border.onward_steps[last] < NO_WAY:
            continue
        for want in range(first, last + 1):
            is_used = border.least_steps[want] < NO_WAY
            for along in range(SPAN):
                regret = (
                    _PER_CELL_SQUARED * (along - want) ** 2
                    if first <= along <= last
                    else _NO_PORTAL_NEAR
                )
                regrets[along, _JOURNEYS + want] = regret if is_used else 0
        first = last + 1


@helper
def _choose_one(choice: PortalChoice, length: int, slot: int) -> None:
    regrets, left = choice.regrets, choice.left
    for want in range(len(left)):
        left[want] = _FIRST_REGRET
    for other in range(PER_SIDE):
        taken = choice.chosen[other]
        if other != slot and taken != NO_PORTAL:
            for want in range(len(left)):
                left[want] = min(left[want], regrets[taken, want])
    best, most = NO_PORTAL, np.int32(0)
    for along in range(length):
        gain = np.int32(0)
        for want in range(len(left)):
            gain = np.int32(gain + max(np.int32(left[want] - regrets[along, want]), np.int32(0)))
        if gain > most:
            best, most = along, gain
    choice.chosen[slot] = best
