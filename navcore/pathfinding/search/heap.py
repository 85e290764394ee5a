"""A 4-ary min-heap of nodes. Each is in it at most once, so the graph's size bounds it."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.jit import inline, wide
from navcore.storage.memory import zeros_by_node

OUTSIDE = -1


class Heap(NamedTuple):
    """A priority queue of nodes by key. Its size is kept by the caller."""

    keys: Floats
    nodes: Ints32
    places: Ints32  # by node: one more than its slot in the two arrays above, or 0


def new_heap(nodes: int, cells: int = 0) -> Heap:
    return Heap(*(zeros_by_node((nodes,), one, cells) for one in (float, np.int32, np.int32)))


@inline
def slot_of(heap: Heap, node: int) -> int:
    """A node's slot in the heap, or OUTSIDE."""
    return wide(heap.places[node]) - 1


@inline
def _put(heap: Heap, slot: int, key: float, node: int) -> None:
    heap.keys[slot] = key
    heap.nodes[slot] = node
    heap.places[np.uint32(node)] = slot + 1


@inline
def decrease_key(heap: Heap, slot: int, key: float, node: int) -> None:
    """Insert a node, or lower its key. For a new node, `slot` is the heap's old size."""
    while slot > 0:
        parent = (slot - 1) >> 2
        # Ties go to the newcomer, which makes the search dive through equally good nodes.
        if heap.keys[parent] < key:
            break
        _put(heap, slot, heap.keys[parent], heap.nodes[parent])
        slot = parent
    _put(heap, slot, key, node)


@inline
def _lesser(heap: Heap, slot: int, other: int) -> int:
    # Arithmetic, since the processor could only guess at a branch here.
    return slot + (other - slot) * int(heap.keys[np.uint32(other)] < heap.keys[np.uint32(slot)])


@inline
def pop(heap: Heap, size: int) -> None:
    """Remove the entry of least key from a heap of `size` entries."""
    least, size = heap.nodes[0], size - 1
    key, slot = heap.keys[size], 0
    while 4 * slot + 1 < size:
        first, last = 4 * slot + 1, size - 1
        left = _lesser(heap, first, min(first + 1, last))
        child = _lesser(heap, left, _lesser(heap, min(first + 2, last), min(first + 3, last)))
        child_key = heap.keys[np.uint32(child)]
        if key < child_key:
            break
        _put(heap, slot, child_key, heap.nodes[np.uint32(child)])
        slot = child
    _put(heap, slot, key, heap.nodes[size])
    heap.places[least] = 0
