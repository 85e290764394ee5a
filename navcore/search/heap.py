"""A 4-ary heap of nodes. Each is in it once at most, so the graph's size bounds it."""

from typing import NamedTuple

from navcore.arrays import Floats, Ints32
from navcore.jit import inline

OUTSIDE = -1


class Heap(NamedTuple):
    keys: Floats
    nodes: Ints32
    slots: Ints32  # by node: its place in the two arrays above, or OUTSIDE once it was popped


@inline
def _put(heap: Heap, slot: int, key: float, node: int) -> None:
    heap.keys[slot] = key
    heap.nodes[slot] = node
    heap.slots[node] = slot


@inline
def lift(heap: Heap, slot: int, key: float, node: int) -> None:
    """Give a node a lower key. For a new node, `slot` is the heap's old size."""
    while slot > 0:
        parent = (slot - 1) >> 2
        # Ties go to the newcomer, which makes the search dive through equally good nodes.
        if heap.keys[parent] < key:
            break
        _put(heap, slot, heap.keys[parent], heap.nodes[parent])
        slot = parent
    _put(heap, slot, key, node)


@inline
def pop(heap: Heap, size: int) -> None:
    """Drop the least of `size` entries."""
    least, size = heap.nodes[0], size - 1
    key, slot = heap.keys[size], 0
    while 4 * slot + 1 < size:
        child = 4 * slot + 1
        child_key = heap.keys[child]
        for sibling in range(child + 1, min(child + 4, size)):
            lower = heap.keys[sibling] < child_key
            child = sibling if lower else child
            child_key = heap.keys[sibling] if lower else child_key
        if key < child_key:
            break
        _put(heap, slot, child_key, heap.nodes[child])
        slot = child
    _put(heap, slot, key, heap.nodes[size])
    heap.slots[least] = OUTSIDE
