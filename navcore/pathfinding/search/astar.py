"""A* as in the textbook, which always expands the open node of least key."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Ints
from navcore.graph import IMPROVEMENT, NO_NODE, Arcs, Graph
from navcore.jit import helper, inline, wide
from navcore.pathfinding.search.heap import OUTSIDE, Heap, decrease_key, new_heap, pop, slot_of
from navcore.pathfinding.search.protocols import Heuristic, SearchStatus
from navcore.records import Index, record_type
from navcore.storage.memory import zeros_by_node

STAMP, OPEN = range(2)


class Label:
    cost: float
    parent: Index
    stamp: Index


_LABEL = record_type(Label)


class BestFirst(NamedTuple):
    """The `Frontier` of textbook A*: a heap of open nodes, and a label for each node.

    A label counts only if it bears the present stamp, so a restart clears nothing.

    With `reopen`, a closed node is searched again when a better path reaches it. The result then
    costs at most `weight` times the optimum, under any heuristic that never overestimates.

    `lean` adds that share of the parent's estimate to a key. Like a weight, it favours nodes near
    the goal, but it does not bias the choice among one node's arcs towards the long ones.
    """

    labels: NDArray[np.void]
    heap: Heap
    counters: Ints
    weight: float = 1.0
    reopen: bool = True
    lean: float = 0.0

    def restart(self, source: int, key: float) -> None:
        if self.counters[STAMP] == 2**31 - 1:
            for node in range(len(self.labels)):
                self.labels[node]["stamp"] = 0
            self.counters[STAMP] = 0
        self.counters[STAMP] += 1
        self.counters[OPEN] = 1
        label = self.labels[source]
        label["cost"], label["parent"], label["stamp"] = 0.0, NO_NODE, self.counters[STAMP]
        decrease_key(self.heap, 0, key, source)

    def resume(
        self, graph: Graph, arcs: Arcs, heuristic: Heuristic, goal: int, budget: int
    ) -> tuple[SearchStatus, int]:
        return _resume(self, graph, arcs, heuristic, goal, budget)

    def cost_to(self, node: int) -> float:
        label = self.labels[node]
        return float(label["cost"]) if label["stamp"] == self.counters[STAMP] else math.inf

    def parent_of(self, node: int) -> int:
        return wide(self.labels[node]["parent"])

    def expanded_nodes(self) -> Ints:
        reached = np.flatnonzero(self.labels["stamp"] == self.counters[STAMP])
        return np.setdiff1d(reached, self.heap.nodes[: self.counters[OPEN]])


def new_search(nodes: int, cells: int = 0) -> BestFirst:
    """An empty search. Memory is touched only where it goes, so this is cheap on any map.

    `cells` are those of the map, if the nodes stand for more than themselves.
    """
    labels = zeros_by_node((nodes,), _LABEL, cells)
    return BestFirst(labels, new_heap(nodes, cells), np.zeros(2, np.int64))


@helper
def _resume(
    search: BestFirst, graph: Graph, arcs: Arcs, heuristic: Heuristic, goal: int, budget: int
) -> tuple[SearchStatus, int]:
    heap, stamp, size = search.heap, search.counters[STAMP], search.counters[OPEN]
    expanded = 0
    while size > 0 and heap.nodes[0] != goal and expanded < budget:
        size, expanded = _expand(search, graph, arcs, heuristic, stamp, size), expanded + 1
    search.counters[OPEN] = size
    if size == 0:
        return SearchStatus.EXHAUSTED, expanded
    return SearchStatus.FOUND if heap.nodes[0] == goal else SearchStatus.PAUSED, expanded


@inline
def expand_one(search: BestFirst, graph: Graph, arcs: Arcs, heuristic: Heuristic) -> None:
    """As `resume` with a budget of one, which would spend as long on the call as on the work."""
    stamp, size = search.counters[STAMP], search.counters[OPEN]
    search.counters[OPEN] = _expand(search, graph, arcs, heuristic, stamp, size)


@inline
def _expand(
    search: BestFirst, graph: Graph, arcs: Arcs, heuristic: Heuristic, stamp: int, size: int
) -> int:
    """Expand the best of `size` open nodes. Returns how many are open then."""
    heap = search.heap
    node = wide(heap.nodes[0])
    leaning = search.lean * (heap.keys[0] - search.labels[node]["cost"]) if search.lean else 0.0
    count = _keep_improving(search, arcs, graph.list_arcs(node, arcs), node, stamp)
    for arc in range(count):
        heuristic.prefetch_node(arcs.heads[arc])
    pop(heap, size)
    graph.prefetch_node(wide(heap.nodes[0]))
    size -= 1
    for arc in range(count):
        other, cost = arcs.heads[arc], arcs.costs[arc]
        label, slot = search.labels[np.uint32(other)], size
        if label["stamp"] == stamp:
            if not cost < label["cost"]:  # A parallel arc has just done better.
                continue
            if slot_of(heap, other) != OUTSIDE:
                slot = slot_of(heap, other)
            elif not search.reopen:
                continue
        graph.prefetch_node(other)
        label["cost"], label["parent"], label["stamp"] = cost, node, stamp
        key = cost + search.weight * heuristic.estimate_from(other) + leaning
        decrease_key(heap, slot, key if slot == size else min(key, heap.keys[slot]), other)
        size += slot == size
    return size


@inline
def _keep_improving(search: BestFirst, arcs: Arcs, count: int, node: int, stamp: int) -> int:
    """Keep only the arcs that lower their head's cost, with that new cost. Returns how many."""
    kept, cost_here = 0, search.labels[node]["cost"]
    for arc in range(count):
        other, cost = arcs.heads[arc], cost_here + arcs.costs[arc]
        label = search.labels[np.uint32(other)]
        arcs.heads[np.uint32(kept)], arcs.costs[np.uint32(kept)] = other, cost
        is_new = (label["stamp"] != stamp) & (cost < math.inf)
        kept += is_new | (cost < label["cost"] * IMPROVEMENT)
    return kept
