"""What it costs to reach each cell of the border between two tiles, from the ground on each side.

A side is the half of a tile that is next to the border, with the border itself. Its rim is its
three other edges, by which every long route that comes to the border must enter and leave.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.jit import helper, inline, wide
from navcore.pathfinding.hierarchy.sweeps import (
    BOTH_WAYS,
    NEVER,
    Square,
    begin,
    load,
    new_square,
    quanta_of,
    set_target,
    solve,
    spot_of,
)
from navcore.terrain.grid import Costs
from navcore.terrain.tiling import SPAN, TILE
from navcore.terrain.window import Window

HALF = TILE // 2
NO_WAY = NEVER >> 3  # in quanta
_DEPTH = HALF - 1  # so that both sides fit in one square, with an empty line between them

# For each cell of a rim, from one end of the border round to the other: how far it lies from the
# border, and how far along it.
_AWAY = np.array([*range(1, _DEPTH)] + [_DEPTH] * SPAN + [*range(1, _DEPTH)][::-1])
_ALONG = np.pad(np.arange(SPAN), _DEPTH - 1, "edge")
_RIM = len(_AWAY)


class Border(NamedTuple):
    """Scratch for one border. Costs are in quanta, mean both directions, and keep to one side."""

    square: Square
    from_rim: Ints32  # (2, _RIM, SPAN): by side, from each cell of its rim to each of the border
    from_border: Ints32  # (2, SPAN, SPAN): by side, between the cells of the border
    rim_steps: Ints32  # (2, _RIM): the cheapest step from each cell of a rim
    least_steps: Ints32  # the cheapest step from each cell of the border
    onward_steps: Ints32  # from each cell of the border to the next


def new_border() -> Border:
    shapes = (2, _RIM, SPAN), (2, SPAN, SPAN), (2, _RIM), SPAN, SPAN
    return Border(new_square(SPAN), *(np.empty(shape, np.int32) for shape in shapes))


@helper
def survey_border(border: Border, costs: Costs, top: int, left: int, upright: bool) -> float:
    """Survey the border that runs east of a corner, or south if `upright`. Returns the quantum."""
    square = border.square
    quantum = begin(square, costs, top if upright else top - HALF, left - HALF if upright else left)
    for side in range(2):
        first = (left if upright else top) - _DEPTH * (1 - side)
        cells = (
            Window(top, top + SPAN, first, first + HALF)
            if upright
            else Window(first, first + HALF, left, left + SPAN)
        )
        load(
            square,
            costs,
            cells,
            _spot(upright, side, 0, _DEPTH * (1 - side)),
            quantum,
            wide(BOTH_WAYS),
        )
        for along in range(SPAN):
            set_target(square, along, _spot(upright, side, along, 0))
    solve(square)
    for side in range(2):
        for place in range(_RIM):
            spot = _spot(upright, side, _ALONG[place], _AWAY[place])
            _read_costs(square, spot, border.from_rim[side, place])
            border.rim_steps[side, place] = _least_step(square, spot)
        for along in range(SPAN):
            _read_costs(square, _spot(upright, side, along, 0), border.from_border[side, along])
    for along in range(SPAN):
        spot = _spot(upright, 0, along, 0)
        border.least_steps[along] = _least_step(square, spot)
        border.onward_steps[along] = quanta_of(square.steps[spot, 6 if upright else 0])
    return quantum


@helper
def easiest_of_rims(border: Border, places: Ints) -> None:
    """Write, for each side, the easiest cell of each stretch of its rim: where a road comes in."""
    stretches = places.shape[1]
    for side in range(2):
        for stretch in range(stretches):
            best = stretch * _RIM // stretches
            for place in range(best, (stretch + 1) * _RIM // stretches):
                if border.rim_steps[side, place] < border.rim_steps[side, best]:
                    best = place
            places[side, stretch] = best


@inline
def squared_length(place: int, other: int, is_across: bool) -> int:
    """The squared distance in cells between two places on one rim, or on the two if `is_across`."""
    a, b = np.uint32(place), np.uint32(other)
    return int((_ALONG[a] - _ALONG[b]) ** 2 + (_AWAY[a] + _AWAY[b] * (1 if is_across else -1)) ** 2)


@inline
def _spot(upright: bool, side: int, along: int, away: int) -> int:
    across = HALF + (1 + away) * (2 * side - 1)
    return spot_of(along, across) if upright else spot_of(across, along)


@inline
def _read_costs(square: Square, spot: int, costs: Ints32) -> None:
    for along in range(SPAN):
        costs[along] = quanta_of(square.values[spot, along])


@inline
def _least_step(square: Square, spot: int) -> int:
    least = NO_WAY
    for arc in range(8):
        least = min(least, quanta_of(square.steps[spot, arc]))
    return least
