"""Costs from every portal to many targets at once, by Bellman and Ford's method in vector lanes."""

import math

import numpy as np

from navcore.arrays import Bools, Floats32, Ints, Ints32
from navcore.jit import helper, inline, kernel, lanes
from navcore.pathfinding.hierarchy.portals import PER_SIDE
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import OWN, SLOT_BITS, portal_in

FIELDS = 2 * lanes.LANES  # at once
NO_WAY = np.float32(1e30)


def portal_fields(arcs: Floats32, across: int, targets: list[Ints]) -> Floats32:
    """(portals, FIELDS): the least cost to any portal of each set, over the tiles' arcs."""
    costs = np.full(((len(arcs) + across + 1) * OWN, FIELDS), NO_WAY)
    are_stale, portals = np.zeros(len(arcs), np.bool_), np.concatenate(targets)
    costs[portals, np.repeat(np.arange(len(targets)), [*map(len, targets)])] = 0
    beyond = portals // OWN - np.where(portals % OWN < PER_SIDE, across, 1)
    are_stale[np.append(portals // OWN, beyond).clip(0, len(arcs) - 1)] = True
    _sweep(arcs, arcs.view(np.int32), across, are_stale, costs.reshape(-1, lanes.LANES))
    return costs[: (len(arcs) + across) * OWN]


def reverse_arcs(arcs: Floats32, turned: Floats32) -> Floats32:
    """Fill an array of the same shape with the tiles' arcs, each from its head to its tail."""
    _reverse(arcs, arcs.view(np.int32), turned, turned.view(np.int32))
    return turned


@kernel
def _sweep(arcs: Floats32, bits: Ints32, across: int, are_stale: Bools, costs: Floats32) -> None:
    down, sweep, has_worked = len(arcs) // across, 0, True
    while has_worked:
        has_worked = False
        for i in range(down):
            for j in range(across):
                row = down - 1 - i if sweep & 1 else i
                column = across - 1 - j if (sweep ^ sweep >> 1) & 1 else j
                tile, sides = row * across + column, 0
                while are_stale[tile]:
                    lowered = _relax_tile(arcs, bits, across, tile, costs)
                    are_stale[tile], sides = lowered != 0, sides | lowered
                for side in range(4 if sides else 0):  # north, west, south and east
                    other = tile + (across if side % 2 == 0 else 1) * (1 if side > 1 else -1)
                    if sides >> side & 1 and 0 <= other < len(arcs):
                        are_stale[other] = has_worked = True
        sweep += 1


@helper
def _relax_tile(arcs: Floats32, bits: Ints32, across: int, tile: int, costs: Floats32) -> int:
    """Returns a bit for each side on which a cost has fallen. A portal has two rows of costs."""
    sides = 0
    for slot in range(TARGETS):
        tail = 2 * portal_in(across, tile, slot)
        one, other = lanes.load(costs, tail), lanes.load(costs, tail + 1)
        for k in range(TARGETS):
            cost = arcs[tile, slot, k]
            if not cost < math.inf:
                break
            head = 2 * portal_in(across, tile, bits[tile, slot, k] & SLOT_BITS)
            one = lesser(one, lanes.load(costs, head) + cost)
            other = lesser(other, lanes.load(costs, head + 1) + cost)
        first = lanes.first(one < lanes.load(costs, tail))
        if min(first, lanes.first(other < lanes.load(costs, tail + 1))) < lanes.LANES:
            lanes.store(costs, tail, one)
            lanes.store(costs, tail + 1, other)
            sides |= 1 << slot // PER_SIDE
    return sides


@inline
def lesser(one: lanes.Lanes, other: lanes.Lanes) -> lanes.Lanes:
    return lanes.where(other < one, other, one)


@kernel
def _reverse(arcs: Floats32, bits: Ints32, turned: Floats32, turned_bits: Ints32) -> None:
    for tile in range(len(arcs)):
        for slot in range(TARGETS):
            for k in range(TARGETS):
                turned[tile, slot, k] = math.inf
        for tail in range(TARGETS):
            for k in range(TARGETS):
                if not arcs[tile, tail, k] < math.inf:
                    break
                head, free = bits[tile, tail, k] & SLOT_BITS, 0
                while free < TARGETS - 1 and turned[tile, head, free] < math.inf:
                    free += 1
                turned_bits[tile, head, free] = bits[tile, tail, k] & ~SLOT_BITS | tail
