"""Chooses where routes may cross from one tile into the next.

Journeys between points on either side of the border each have a best crossing. The portals are
the cells that together lengthen those journeys least, so they settle on passes, valley floors,
roads and doorways. The choice depends only on the costs near the border.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.hierarchy.sweeps import (
    NEVER,
    QUANTA_PER_ARC,
    TARGETS,
    TILE,
    Square,
    load,
    quanta_of,
    set_target,
    solve,
    spot_of,
)
from navcore.jit import helper, inline
from navcore.terrain.grid import Costs

PER_SIDE = TARGETS // 4
NO_PORTAL = -1
HALF = TILE // 2

_ENDS = TARGETS // 2
# Where journeys end: how far along the border, and how far from it.
_ALONG = (0, 0, 0, 0, 2, 6, 10, 14, 18, 22, 26, 30, 32, 32, 32, 32)
_AWAY = (4, 8, 12, 16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 12, 8, 4)
_JOURNEYS = _ENDS**2
_NO_WAY = 1 << 20  # every regret, before the first portal is chosen
_REGRET_PER_CELL = 2_000  # for each cell by which a journey is lengthened
_MOST_REGRET = 16_000
# A cell of the border regrets its distance from a portal, and far more having none in its opening.
_PER_CELL_SQUARED, _NO_PORTAL_NEAR = 10, 50_000


class Choice(NamedTuple):
    """Scratch. Besides the journeys, each cell of the border wants a portal near it."""

    regrets: Ints32  # (cells of the border, wants)
    left: Ints32  # by want: its regret at the best of the portals so far
    chosen: Ints


def new_choice() -> Choice:
    wants = _JOURNEYS + 2 * TILE
    regrets = np.zeros((TILE + 1, wants), np.int32)
    return Choice(regrets, np.empty(wants, np.int32), np.empty(PER_SIDE, np.int64))


@helper
def choose_portals(
    costs: Costs, top: int, left: int, upright: bool, square: Square, choice: Choice, cells: Ints32
) -> None:
    """Fill `cells` for the border that runs east from a corner, or south if it is `upright`."""
    load(square, costs, top if upright else top - HALF, left - HALF if upright else left, True)
    for end in range(TARGETS):
        along, away = _ALONG[end % _ENDS], HALF + _AWAY[end % _ENDS] * (1 if end < _ENDS else -1)
        set_target(square, end, along if upright else away, away if upright else along)
    solve(square)
    length = min(TILE + 1, costs.shape[0] - top if upright else costs.shape[1] - left)
    _price_journeys(square, upright, length, choice.regrets)
    _price_nearness(square, upright, length, choice.regrets)
    for slot in range(PER_SIDE):
        choice.chosen[slot] = NO_PORTAL
    for turn in range(2 * PER_SIDE):  # The second round reconsiders each in the others' light.
        _choose_one(choice, length, turn % PER_SIDE)
    for slot in range(PER_SIDE):
        along, step = choice.chosen[slot], costs.shape[1] if upright else 1
        cells[slot] = (
            NO_PORTAL if along == NO_PORTAL else top * costs.shape[1] + left + along * step
        )


@inline
def _border_spot(upright: bool, along: int) -> int:
    return spot_of(along, HALF) if upright else spot_of(HALF, along)


@inline
def _journey_cost(square: Square, spot: int, journey: int) -> float:
    there, back = (
        square.values[spot, journey // _ENDS],
        square.values[spot, _ENDS + journey % _ENDS],
    )
    return float(quanta_of(there) + quanta_of(back)) if max(there, back) < NEVER else math.inf


@helper
def _price_journeys(square: Square, upright: bool, length: int, regrets: Ints32) -> None:
    for journey in range(_JOURNEYS):
        a, b = divmod(journey, _ENDS)
        best = math.inf
        for along in range(length):
            best = min(best, _journey_cost(square, _border_spot(upright, along), journey))
        distance = math.hypot(_ALONG[a] - _ALONG[b], _AWAY[a] + _AWAY[b])
        # Long routes keep to easy ground, so the easy journeys matter most.
        ease = min(distance * QUANTA_PER_ARC / best, 1.0) ** 2
        scale = ease * _REGRET_PER_CELL * distance / best
        for along in range(length):
            cost = _journey_cost(square, _border_spot(upright, along), journey)
            regret = min((cost - best) * scale, ease * _MOST_REGRET) if best < math.inf else 0.0
            regrets[along, journey] = int(regret)


@helper
def _price_nearness(square: Square, upright: bool, length: int, regrets: Ints32) -> None:
    """Gives a portal to every opening, even one that no journey happens to use."""
    onward = 6 if upright else 0
    first = 0
    for last in range(TILE + 1):
        if last + 1 < length and square.steps[_border_spot(upright, last), onward] < NEVER:
            continue
        for want in range(first, last + 1):
            is_used = False
            for arc in range(8):
                is_used |= want < length and square.steps[_border_spot(upright, want), arc] < NEVER
            for along in range(length):
                regret = (
                    _PER_CELL_SQUARED * (along - want) ** 2
                    if first <= along <= last
                    else _NO_PORTAL_NEAR
                )
                regrets[along, _JOURNEYS + want] = regret if is_used else 0
        first = last + 1


@helper
def _choose_one(choice: Choice, length: int, slot: int) -> None:
    regrets, left = choice.regrets, choice.left
    for want in range(len(left)):
        left[want] = _NO_WAY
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
