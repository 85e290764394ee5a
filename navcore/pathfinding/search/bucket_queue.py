"""A* with buckets in place of the heap, for `exact` and, with no heuristic, for cost fields.

It takes all the nodes in a bucket at once, in no order, and expands a node again if its cost falls
afterwards. That wastes a few expansions and leaves the result optimal, and its loops have almost no
branches, which halves the time. A weight on the heuristic would gain nothing here.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes, Floats, Ints, Ints32
from navcore.cancellation import check_cancelled
from navcore.graph import NO_NODE, Arcs, Labels, RelaxableGraph, as_costs, cost_at, label_for
from navcore.jit import helper, inline, kernel, wide
from navcore.pathfinding.search.heap import OUTSIDE, Heap, decrease_key, new_heap, pop, slot_of
from navcore.pathfinding.search.heuristics import ZeroHeuristic
from navcore.pathfinding.search.protocols import Heuristic, SearchStatus
from navcore.storage.memory import zeros_by_node
from navcore.terrain.grid import GridGraph, room_for_links

_RING = 256  # buckets
_UNSEEN, _EXPANDED, _QUEUED = range(3)
_BUCKET, _IN_RING, _IN_HEAP, _SEEN, _TAKEN, _DONE, _IMPROVED = range(7)
_LOOKAHEAD = 8
_LAST_KEY = 1e300
_NODES_BETWEEN_CHECKS = 1_000_000  # of whether a field is cancelled


class Buckets(NamedTuple):
    """A ring of buckets of equal width. A node beyond it, or in a full bucket, waits in a heap."""

    nodes: Ints32  # (_RING, room)
    counts: Ints32
    far: Heap
    width: float
    base: Floats  # one value: the key at which bucket 0 begins


class BucketQueue(NamedTuple):
    """A `Frontier` that expands a whole bucket of nodes in each round, as in delta-stepping."""

    labels: Labels
    parents: Ints32
    marks: Bytes
    seen: Ints32  # the nodes that a restart has to clear
    buckets: Buckets
    taken: Ints32  # the nodes of the round under way
    improved: Ints32  # the nodes whose cost the round has lowered
    through: Ints32  # their parents
    counters: Ints

    def restart(self, source: int, key: float) -> None:
        _clear(self)
        self.buckets.base[0] = min(key, _LAST_KEY)
        self.parents[source], self.seen[0], self.counters[_SEEN] = NO_NODE, source, 1
        _add_source(self, source)

    def resume(
        self, graph: RelaxableGraph, arcs: Arcs, heuristic: Heuristic, goal: int, budget: int
    ) -> tuple[SearchStatus, int]:
        return _resume(self, graph, heuristic, goal, budget)

    def cost_to(self, node: int) -> float:
        return cost_at(self.labels, node)

    def parent_of(self, node: int) -> int:
        return wide(self.parents[node])

    def expanded_nodes(self) -> Ints:
        return np.flatnonzero((self.marks == _EXPANDED) & (self.parents != NO_NODE))


def new_bucket_queue(
    nodes: int, width: float, links: int, sources: int = 1, paths: bool = True, degree: int = 8
) -> BucketQueue:
    """An empty queue for a graph with `degree` arcs at each node, and `links` more in all.

    `width` is the range of costs in one bucket. Without `paths`, it keeps no parents.
    """
    room = min(int(8 * math.sqrt(nodes * max(sources, 1))), nodes // 8) + 16 | 1
    zeros = functools.partial(zeros_by_node, nodes=nodes) if paths else np.zeros  # Fields fill it.
    ring, counts = zeros((_RING, room), np.int32), np.zeros(_RING, np.int32)
    return BucketQueue(
        zeros((nodes,), np.int64),
        zeros((nodes * paths,), np.int32),
        zeros((nodes,), np.uint8),
        zeros((nodes + 1,), np.int32),
        Buckets(ring, counts, new_heap(nodes), width, np.zeros(1)),
        np.empty(room, np.int32),
        np.empty(degree * room + links + 8, np.int32),
        np.empty(degree * room + links + 8, np.int32),
        np.zeros(7, np.int64),
    )


def fill_field(queue: BucketQueue, graph: RelaxableGraph, sources: Ints) -> Floats:
    """Run a new queue to the end, and return the least costs from any of the sources.

    A source costs nothing, unless it has been given a label.
    """
    while _spread_further(queue, graph, sources):
        check_cancelled()
        sources = sources[:0]
    return as_costs(queue.labels)


@kernel
def _spread_further(queue: BucketQueue, graph: RelaxableGraph, sources: Ints) -> bool:
    """Add the sources and expand some more nodes. Returns whether any are left."""
    for source in sources:
        _add_source(queue, source)
    status = _resume(queue, graph, ZeroHeuristic(0.0), NO_NODE, _NODES_BETWEEN_CHECKS)[0]
    return status == SearchStatus.PAUSED


@inline
def settle_for(queue: BucketQueue, goal: int, cost: float) -> None:
    """Make a search that has just begun stop once it knows that no path costs less than this.

    It then ends with NO_NODE as the goal's parent.
    """
    if queue.marks[goal] == _UNSEEN:
        queue.labels[goal], queue.parents[goal] = label_for(cost), NO_NODE
        queue.marks[goal] = _EXPANDED
        queue.seen[queue.counters[_SEEN]] = goal
        queue.counters[_SEEN] += 1


@helper
def _clear(queue: BucketQueue) -> None:
    for node in queue.seen[: queue.counters[_SEEN]]:
        queue.labels[np.uint32(node)], queue.marks[np.uint32(node)] = 0, _UNSEEN
    for node in queue.improved[: queue.counters[_IMPROVED]]:
        queue.labels[node], queue.marks[node] = 0, _UNSEEN
    for node in queue.buckets.far.nodes[: queue.counters[_IN_HEAP]]:
        queue.buckets.far.places[node] = 0
    for bucket in range(_RING):
        queue.buckets.counts[bucket] = 0
    for counter in range(len(queue.counters)):
        queue.counters[counter] = 0


@helper
def _add_source(queue: BucketQueue, node: int) -> None:
    if queue.marks[node] == _UNSEEN:
        queue.labels[node], queue.marks[node] = queue.labels[node] or label_for(0.0), _QUEUED
        key = queue.buckets.base[0] + cost_at(queue.labels, node)
        _defer(queue.buckets.far, queue.counters, node, key)


@helper
def _resume(
    queue: BucketQueue, graph: RelaxableGraph, heuristic: Heuristic, goal: int, budget: int
) -> tuple[SearchStatus, int]:
    buckets, counters, expanded = queue.buckets, queue.counters, 0
    while True:
        if counters[_DONE] == counters[_TAKEN]:
            _file_improved(queue, heuristic)
            is_empty = not _turn_ring(buckets, counters)
            floor = buckets.base[0] + counters[_BUCKET] * buckets.width
            if goal != NO_NODE and cost_at(queue.labels, goal) <= (
                _LAST_KEY if is_empty else floor
            ):
                return SearchStatus.FOUND, expanded
            if is_empty:
                return SearchStatus.EXHAUSTED, expanded
            _take_bucket(queue)
        count = min(counters[_TAKEN] - counters[_DONE], budget - expanded)
        _expand(queue, graph, count)
        expanded += count
        if counters[_DONE] < counters[_TAKEN]:
            return SearchStatus.PAUSED, expanded


@inline
def _turn_ring(buckets: Buckets, counters: Ints) -> bool:
    """Move on to the first bucket with a node in it, if there is one."""
    far = buckets.far
    if not counters[_IN_RING]:
        if not counters[_IN_HEAP]:
            return False
        buckets.base[0], counters[_BUCKET] = far.keys[0], 0
    while True:
        bucket = np.uint32(counters[_BUCKET] % _RING)
        while (
            counters[_IN_HEAP]
            and far.keys[0] - buckets.base[0] < (counters[_BUCKET] + 1) * buckets.width
            and buckets.counts[bucket] < buckets.nodes.shape[1]
        ):
            buckets.nodes[bucket, buckets.counts[bucket]] = far.nodes[0]
            buckets.counts[bucket] += 1
            pop(far, counters[_IN_HEAP])
            counters[_IN_HEAP] -= 1
            counters[_IN_RING] += 1
        if buckets.counts[bucket]:
            return True
        counters[_BUCKET] += 1


@inline
def _take_bucket(queue: BucketQueue) -> None:
    """Begin a round with the current bucket's nodes, less those expanded since they were filed."""
    buckets, counters = queue.buckets, queue.counters
    bucket, taken = np.uint32(counters[_BUCKET] % _RING), 0
    for place in range(buckets.counts[bucket]):
        node = np.uint32(buckets.nodes[bucket, place])
        queue.taken[np.uint32(taken)] = node
        taken += queue.marks[node] == _QUEUED
        queue.marks[node] = _EXPANDED
    counters[_IN_RING] -= buckets.counts[bucket]
    buckets.counts[bucket], counters[_TAKEN], counters[_DONE] = 0, taken, 0


@inline
def _expand(queue: BucketQueue, graph: RelaxableGraph, count: int) -> None:
    counters, first = queue.counters, queue.counters[_DONE]
    improved, last = counters[_IMPROVED], counters[_TAKEN] - 1
    for k in range(first, first + count):
        graph.prefetch_relaxation(
            wide(queue.taken[np.uint64(min(k + _LOOKAHEAD, last))]), queue.labels
        )
        node, before = wide(queue.taken[np.uint64(k)]), improved
        improved = graph.relax_from(node, queue.labels, queue.improved, improved)
        # Most of these are overwritten, but a loop of fixed length has no branch to guess at.
        for place in range(before, before + 8 if len(queue.parents) else before):
            queue.through[np.uint64(place)] = node
        for place in range(before + 8, improved):
            queue.through[place] = node
        counters[_IMPROVED], counters[_DONE] = improved, k + 1  # The next may fail to load.


@inline
def _file_improved(queue: BucketQueue, heuristic: Heuristic) -> None:
    buckets, counters = queue.buckets, queue.counters
    base, per_cost, current = buckets.base[0], 1 / buckets.width, counters[_BUCKET]
    seen, filed = counters[_SEEN], 0
    for k in range(counters[_IMPROVED]):
        heuristic.prefetch_node(wide(queue.improved[k]))
    for k in range(counters[_IMPROVED]):
        node = np.uint32(queue.improved[k])
        if len(queue.parents):
            queue.parents[node], queue.seen[np.uint64(seen)] = queue.through[k], node
            seen += queue.marks[node] == _UNSEEN
        queue.marks[node] = _QUEUED
        key = cost_at(queue.labels, wide(node)) + heuristic.estimate_from(wide(node))
        place = (key - base) * per_cost
        bucket = (
            np.uint64(max(int(place), current) % _RING) if place < current + _RING else np.uint64(0)
        )
        count = buckets.counts[bucket]
        if place < current + _RING and count < buckets.nodes.shape[1]:
            buckets.nodes[bucket, np.uint32(count)], buckets.counts[bucket] = node, count + 1
            filed += 1
        else:
            _defer(buckets.far, counters, wide(node), min(key, _LAST_KEY))
    counters[_SEEN], counters[_IMPROVED] = seen, 0
    counters[_IN_RING] += filed


@helper
def _defer(far: Heap, counters: Ints, node: int, key: float) -> None:
    slot = slot_of(far, node)
    if slot == OUTSIDE:
        slot = counters[_IN_HEAP]
        counters[_IN_HEAP] += 1
    decrease_key(far, slot, key, node)


def bucket_queue_for(
    grid: GridGraph, width: float, sources: int = 1, paths: bool = True
) -> BucketQueue:
    cells, degree = grid.costs.shape
    return new_bucket_queue(cells, width, room_for_links(grid), sources, paths, degree)
