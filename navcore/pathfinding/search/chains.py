"""The least that a chain of shortcuts can cost, by a two-way Dijkstra over all their pairs.

Costs here are whole quanta, rounded down and clipped. A label is a cost with its shortcut's number
in the low bits, so one pass of vector instructions both relaxes a row and finds the next to settle.
"""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Halves, Ints32
from navcore.jit import helper, inline, wide

_NUMBER_BITS = 12
MOST_SHORTCUTS = 1 << _NUMBER_BITS
FAR = 2**18  # quanta
FORWARD, BACKWARD = range(2)
_SHUT = 2**31 - 1
_LEAST_SETTLED = 128  # So few shortcuts are all priced, which shows how far off the others are.


class Chains(NamedTuple):
    """Scratch. By direction, a row with an entry for each shortcut."""

    # Forward, from the start to the shortcut's entry; backward, from its exit to the goal.
    labels: Ints32
    shut: Ints32  # _SHUT once it is settled, and otherwise 0


class ChainGraph(NamedTuple):
    """The shortcuts as the nodes of a complete graph."""

    tolls: Ints32  # from entry to exit
    # (2, shortcuts, shortcuts): forward, from one's exit to another's entry; backward, transposed.
    walks: Halves


def new_chains() -> Chains:
    return Chains(*np.empty((2, 2, MOST_SHORTCUTS), np.int32))


@inline
def begin_at(chains: Chains, way: int, shortcut: int, quanta: int) -> None:
    """Give a shortcut its cost on foot from the start, or to the goal."""
    chains.labels[way, shortcut] = min(quanta, FAR) << _NUMBER_BITS | shortcut
    chains.shut[way, shortcut] = 0


@inline
def cost_of(chains: Chains, way: int, shortcut: int) -> int:
    return wide(chains.labels[way, shortcut]) >> _NUMBER_BITS


@inline
def through(graph: ChainGraph, chains: Chains, shortcut: int) -> int:
    """The cost of the best chain so far that takes a shortcut."""
    ends = cost_of(chains, FORWARD, shortcut) + cost_of(chains, BACKWARD, shortcut)
    return ends + wide(graph.tolls[shortcut])


@helper
def price_chains(
    graph: ChainGraph, chains: Chains, direct: int, ratio: float, horizon: int
) -> tuple[int, int]:
    """The least cost of all, and a cost below which `finish_chains` can make `through` exact.

    That is over the `horizon`, and over `ratio` times the least. `direct` is the cost on foot.
    """
    count, least, settled = len(graph.tolls), direct, 0
    ahead, behind = _first_open(chains, FORWARD, count), _first_open(chains, BACKWARD, count)
    while max(ahead, behind) != _SHUT:
        reach = (ahead >> _NUMBER_BITS) + (behind >> _NUMBER_BITS)
        if reach > max(horizon, ratio * least) and (ratio == 1 or settled >= _LEAST_SETTLED):
            return least, reach
        way = settled % 2
        shortcut = (behind if way else ahead) % MOST_SHORTCUTS
        least = min(least, through(graph, chains, shortcut))
        following = _settle(graph, chains, way, shortcut)
        ahead, behind = (ahead, following) if way else (following, behind)
        settled += 1
    return least, 3 * FAR + 1


@helper
def finish_chains(graph: ChainGraph, chains: Chains, reach: int) -> None:
    """Carry each side of `price_chains` on over the shortcuts that the other side has settled."""
    count = len(graph.tolls)
    for shortcut in range(count):
        if not (chains.shut[FORWARD, shortcut] or chains.shut[BACKWARD, shortcut]):
            chains.shut[FORWARD, shortcut] = chains.shut[BACKWARD, shortcut] = _SHUT
    for way in range(2):
        label = _first_open(chains, way, count)
        while label != _SHUT and label >> _NUMBER_BITS < reach:
            shortcut = label % MOST_SHORTCUTS
            if through(graph, chains, shortcut) < reach:
                label = _settle(graph, chains, way, shortcut)
            else:
                chains.shut[way, shortcut] = _SHUT
                label = _first_open(chains, way, count)


@helper
def _first_open(chains: Chains, way: int, count: int) -> int:
    labels, shut, first = chains.labels[way], chains.shut[way], np.int32(_SHUT)
    for shortcut in range(count):
        first = min(first, np.int32(labels[shortcut] | shut[shortcut]))
    return wide(first)


@helper
def _settle(graph: ChainGraph, chains: Chains, way: int, shortcut: int) -> int:
    """Relax a shortcut's row, and return the label of the next to settle."""
    labels, shut, walks = chains.labels[way], chains.shut[way], graph.walks[way, shortcut]
    beyond = np.int32(min(cost_of(chains, way, shortcut) + graph.tolls[shortcut], FAR))
    shut[shortcut], first = _SHUT, np.int32(_SHUT)
    for other in range(len(walks)):
        # The number is taken from the label, since `other` would widen the lanes to 64 bits.
        number = np.int32(labels[other] & (MOST_SHORTCUTS - 1))
        offer = np.int32(np.int32(np.int32(beyond + walks[other]) << _NUMBER_BITS) | number)
        label = labels[other] = min(labels[other], offer)
        first = min(first, np.int32(label | shut[other]))
    return wide(first)
