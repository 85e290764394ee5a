"""Measures how much a route may lose by having to cross a border at its portals.

It compares journeys between cells of the two rims with and without that rule. They include those
that weave across the border, and those that come back to the side on which they began. Ordinary
ground always loses a little, and that is not counted, so most borders have a loss of zero.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.jit import helper, inline
from navcore.pathfinding.hierarchy.borders import NO_WAY, Border, easiest_of_rims, squared_length
from navcore.pathfinding.hierarchy.portals import NO_PORTAL
from navcore.terrain.tiling import SPAN, TILE

_PER_RIM = 32
_ENDS = 2 * _PER_RIM
_SHORTEST = 24  # cells. A shorter journey cuts a corner, where the next border's portals serve too.
# The shares of their cost that any one journey, and the easy ones on average, may lose unnoticed.
_ORDINARY_WORST, _ORDINARY_MEAN = 0.4, 0.025
_EASIEST_OVER_MEAN = 1.5  # The very easiest, as along a road, loses up to so much more than that.


class BorderPaths(NamedTuple):
    """Scratch for journeys across a border. One side's ends come first, and then the other's."""

    ends: Ints  # (2, _PER_RIM): places on the rim
    every_cell: Ints  # of the border
    to_border: Ints32  # (SPAN, _ENDS): keeping to the end's own side
    onward: Ints32  # (SPAN, _ENDS): crossing the border wherever that is allowed
    along: Ints32  # (SPAN, SPAN): between the cells at which it may be crossed
    least: Ints32  # (_ENDS, _ENDS)
    by_portals: Ints32


def new_journeys() -> BorderPaths:
    shapes = (SPAN, _ENDS), (SPAN, _ENDS), (SPAN, SPAN), (_ENDS, _ENDS), (_ENDS, _ENDS)
    tables = (np.empty(shape, np.int32) for shape in shapes)
    return BorderPaths(np.empty((2, _PER_RIM), np.int64), np.arange(SPAN), *tables)


@helper
def measure_loss(border: Border, portals: Ints, journeys: BorderPaths) -> float:
    """A border's loss in quanta. `portals` holds how far along it each lies, or NO_PORTAL."""
    easiest_of_rims(border, journeys.ends)
    for end in range(_ENDS):
        side = end // _PER_RIM
        place = journeys.ends[side, end % _PER_RIM]
        for cell in range(SPAN):
            journeys.to_border[cell, end] = border.from_rim[side, place, cell]
    _price(border, journeys.every_cell, journeys, journeys.least)
    _price(border, portals, journeys, journeys.by_portals)
    for end in range(_ENDS):  # A journey needs no portal to touch the border and turn back.
        first = end // _PER_RIM * _PER_RIM
        for cell in range(SPAN):
            costs = journeys.to_border[cell]
            _lower(journeys.by_portals[end, first:], costs[first : first + _PER_RIM], costs[end])
    return _unusual_loss(journeys)


@helper
def _price(border: Border, crossings: Ints, journeys: BorderPaths, costs: Ints32) -> None:
    """Write the cost of each journey by way of these cells, crossing the border nowhere else."""
    along, onward, count = journeys.along, journeys.onward, len(crossings)
    for i in range(count):
        for j in range(count):
            a, b = crossings[i], crossings[j]
            along[i, j] = NO_WAY
            if a != NO_PORTAL and b != NO_PORTAL:
                along[i, j] = min(border.from_border[0, a, b], border.from_border[1, a, b])
    for middle in range(count):  # Floyd and Warshall's method
        for i in range(count):
            _lower(along[i], along[middle, :count], along[i, middle])
    for i in range(count):
        _forget(onward[i])
        for j in range(count):
            _lower(onward[i], journeys.to_border[crossings[j]], along[i, j])
    for end in range(_ENDS):
        _forget(costs[end])
        for i in range(count):
            _lower(costs[end], onward[i], journeys.to_border[crossings[i], end])


@inline
def _forget(costs: Ints32) -> None:
    for k in range(len(costs)):
        costs[k] = NO_WAY


@inline
def _lower(costs: Ints32, others: Ints32, extra: np.int32) -> None:
    for k in range(len(others)):
        costs[k] = min(costs[k], np.int32(others[k] + extra))


@helper
def _unusual_loss(journeys: BorderPaths) -> float:
    """The loss of the worst journey, or of a tile's width of easy ground; 0 if it is ordinary."""
    worst = shares = weights = most_ease = 0.0
    for a in range(_ENDS):
        for b in range(a):
            least = journeys.least[a, b]
            side, place = divmod(a, _PER_RIM)
            other_side, other = divmod(b, _PER_RIM)
            squared = squared_length(
                journeys.ends[side, place], journeys.ends[other_side, other], side != other_side
            )
            if least >= NO_WAY or squared < _SHORTEST**2:
                continue
            loss, per_cost = journeys.by_portals[a, b] - least, 1 / least
            worst = max(worst, loss - _ORDINARY_WORST * least)
            ease = squared * per_cost**2  # the square of the cells that it gets for a quantum
            shares += ease**4 * min(loss * per_cost, 1.0)
            weights += ease**4
            most_ease = max(most_ease, ease)
    if shares <= _ORDINARY_MEAN * weights:
        return worst
    return max(worst, _EASIEST_OVER_MEAN * shares / weights * TILE / math.sqrt(most_ease))
