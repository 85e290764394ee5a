"""The one A*. All its state is in a `Search`, so it can stop at any expansion and go on later."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.jit import helper, inline
from navcore.search.heap import OUTSIDE, Heap, lift, pop
from navcore.search.protocols import Graph, Heuristic

NO_NODE = -1
UNLIMITED = 2**62

# Sums of the same arcs in another order differ in their last bits; that is no better path.
_IMPROVEMENT = 1 - 1e-13


class Outcome(IntEnum):
    PAUSED = 0
    FOUND = 1
    EXHAUSTED = 2


class Search(NamedTuple):
    """Scratch for one search at a time. A node's entries count only if it bears today's stamp."""

    costs: Floats
    parents: Ints32
    stamps: Ints32
    heap: Heap
    counters: Ints


STAMP, OPEN, EXPANDED = range(3)


def new_search(nodes: int) -> Search:
    """Memory is touched only where a search goes, so this is cheap on any map."""
    parents, stamps, members, slots = np.zeros((4, nodes), np.int32)
    heap = Heap(np.zeros(nodes), members, slots)
    return Search(np.zeros(nodes), parents, stamps, heap, np.zeros(3, np.int64))


@inline
def restart(search: Search) -> None:
    if search.counters[STAMP] == 2**31 - 1:
        for node in range(len(search.stamps)):
            search.stamps[node] = 0
        search.counters[STAMP] = 0
    search.counters[STAMP] += 1
    search.counters[OPEN] = search.counters[EXPANDED] = 0


@inline
def add_source(search: Search, node: int) -> None:
    if search.stamps[node] != search.counters[STAMP]:
        search.stamps[node] = search.counters[STAMP]
        search.costs[node], search.parents[node] = 0.0, NO_NODE
        lift(search.heap, search.counters[OPEN], 0.0, node)
        search.counters[OPEN] += 1


@helper
def resume(
    search: Search, graph: Graph, heuristic: Heuristic, goal: int, budget: int, reopen: bool
) -> Outcome:
    """Expand up to `budget` more nodes.

    With `reopen`, a closed node is searched again when a better path reaches it, which keeps the
    result optimal under any heuristic that never overestimates.
    """
    heap, stamp, size = search.heap, search.counters[STAMP], search.counters[OPEN]
    expanded = 0
    while size > 0 and heap.nodes[0] != goal and expanded < budget:
        node = int(np.int64(heap.nodes[0]))
        pop(heap, size)
        size -= 1
        expanded += 1
        cost_here = search.costs[node]
        for arc in range(graph.arc_count(node)):
            other, step = graph.arc_at(node, arc)
            cost, slot = cost_here + step, size
            if search.stamps[other] == stamp:
                if not cost < search.costs[other] * _IMPROVEMENT:
                    continue
                if heap.slots[other] != OUTSIDE:
                    slot = heap.slots[other]
                elif not reopen:
                    continue
            elif not cost < math.inf:
                continue
            size += slot == size
            search.stamps[other], search.costs[other], search.parents[other] = stamp, cost, node
            lift(heap, slot, cost + heuristic.estimate_from(other), other)
    search.counters[OPEN] = size
    search.counters[EXPANDED] += expanded
    if size == 0:
        return Outcome.EXHAUSTED
    return Outcome.FOUND if heap.nodes[0] == goal else Outcome.PAUSED


@inline
def trace(search: Search, goal: int, path: Ints32) -> int:
    """Write the nodes from the source to `goal` into `path`, and return their number."""
    count, node = 0, goal
    while node != NO_NODE:
        count, node = count + 1, search.parents[node]
    node = goal
    for place in range(count - 1, -1, -1):
        path[place], node = node, search.parents[node]
    return count
