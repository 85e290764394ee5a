"""Off-mesh links as arcs of the graph, called jumps: each joins two cells, near or far."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.graph import Arcs
from navcore.jit import inline

NO_LINK = -1
_SIEVE = 16_381


class Jumps(NamedTuple):
    """The arcs of links: a row for each link and direction, in order of `tails`."""

    tails: Ints
    heads: Ints
    costs: Floats
    sieve: Bools  # by cell modulo its length: whether a jump may begin there


class LinkEnds(NamedTuple):
    """For each row of `Jumps`, the link's id, its very ends and its own cost."""

    links: Ints  # ids
    starts: Points
    ends: Points
    costs: Floats

    def take(self, rows: Ints) -> "LinkEnds":
        return LinkEnds._make(column[rows] for column in self)


def jumps_of(tails: Ints, heads: Ints, costs: Floats) -> Jumps:
    order, sieve = np.argsort(tails, kind="stable"), np.zeros(_SIEVE, np.bool_)
    sieve[tails % _SIEVE] = True
    return Jumps(tails[order], heads[order], costs[order], sieve)


NO_JUMPS = jumps_of(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
NO_CROSSINGS = LinkEnds(NO_JUMPS.tails, np.zeros(0, complex), np.zeros(0, complex), np.zeros(0))


@inline
def jumps_from(jumps: Jumps, cell: int) -> tuple[int, int]:
    if not len(jumps.tails) or not jumps.sieve[cell % _SIEVE]:
        return 0, 0
    first, stop = 0, len(jumps.tails)
    while first < stop:
        middle = (first + stop) // 2
        first, stop = (middle + 1, stop) if jumps.tails[middle] < cell else (first, middle)
    while stop < len(jumps.tails) and jumps.tails[stop] == cell:
        stop += 1
    return first, stop


@inline
def add_jumps(jumps: Jumps, cell: int, arcs: Arcs, count: int) -> int:
    """Add a cell's jumps to the `count` arcs that are listed already."""
    first, stop = jumps_from(jumps, cell)
    for row in range(first, stop):
        arcs.heads[count], arcs.costs[count] = jumps.heads[row], jumps.costs[row]
        count += 1
    return count


@inline
def cheapest_jump(jumps: Jumps, tail: int, head: int) -> tuple[int, float]:
    """The row and cost of the best jump between two cells, or -1 and infinity."""
    best, least = -1, math.inf
    first, stop = jumps_from(jumps, tail)
    for row in range(first, stop):
        if jumps.heads[row] == head and jumps.costs[row] < least:
            best, least = row, jumps.costs[row]
    return best, least
