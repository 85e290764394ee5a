"""The obstacles' BVH, as a binary radix tree over Morton codes (Karras's LBVH, kept up in place).

Its shape follows from the obstacles alone, and not from the order in which they came and went. So
queries meet them in the same order in a world that was saved and restored.

A key's top bit sets the mobile obstacles apart. Each half has one empty leaf that always stays, so
the root never changes, and every other leaf brings one fork with it and takes one away.
"""

import math

import numpy as np

from navcore.arrays import Ints, Points
from navcore.crowd.obstacles import END, NO_LEAF, NODE, BvhNode, Obstacles, Solid, ends_of
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import norm
from navcore.records import Records

_FIXED = 3  # nodes: the root, and the two empty leaves
_AXIS_BITS, _ID_BITS = 30, 64
_MOBILE = 1 << 2 * _AXIS_BITS
_GRAIN, _MOBILE_GRAIN = 0.25, 2.0  # m. On the coarser grid, a leaf seldom has to move in the tree.


def new_nodes(rows: int, old: Records | None = None) -> Records:
    """The nodes for so many rows of solids. They begin with an `old` tree, or an empty one."""
    nodes = np.zeros(_FIXED + 2 * rows, NODE)
    nodes["solid"], nodes["bit"] = NO_LEAF, -1
    leaves = nodes[_FIXED::2]
    leaves["solid"], leaves["parent"] = np.arange(rows), np.arange(_FIXED + 1, len(nodes), 2)
    if old is not None:
        nodes[: len(old)] = old
        return nodes
    fixed = nodes[:_FIXED]
    fixed["west"] = fixed["south"] = math.inf
    fixed["east"] = fixed["north"] = -math.inf
    fixed["child"], fixed["skip"], fixed["key"] = (1, 2, END), (END, 2, END), (0, 0, _MOBILE)
    fixed["bit"][0] = _ID_BITS + 2 * _AXIS_BITS
    return nodes


def index_of(solids: Records, edges: Points) -> Obstacles:
    """Solids that stand still, in a tree of their own. Their ids must differ."""
    obstacles = Obstacles(new_nodes(len(solids)), solids, edges, END)
    attach(obstacles, np.arange(len(solids)))
    return obstacles


@inline
def leaf_of(row: int) -> int:
    return _FIXED + 2 * row


@inline
def second_child(nodes: Records, fork: int) -> int:
    return wide(nodes[nodes[fork].child].skip)


@kernel
def attach(obstacles: Obstacles, rows: Ints) -> None:
    """Put solids in the tree, or move them to where they now belong in it."""
    for row in rows:
        solid: Solid = obstacles.solids[row]
        leaf: BvhNode = obstacles.nodes[leaf_of(row)]
        key = _key_of(solid)
        if not leaf.skip or leaf.key != key:
            _remove(obstacles.nodes, leaf_of(row))
            leaf.key, leaf.serial = key, solid.id + 1
            _fit_leaf(obstacles, leaf)
            _insert(obstacles.nodes, leaf_of(row))


@kernel
def detach(nodes: Records, rows: Ints) -> None:
    for row in rows:
        _remove(nodes, leaf_of(row))


@kernel
def advance(obstacles: Obstacles, seconds: float) -> None:
    """Move the mobile solids by their velocities, and fit their boxes again from the leaves up."""
    nodes, place = obstacles.nodes, obstacles.first_mobile
    while place != END:
        node: BvhNode = nodes[place]
        if node.solid != NO_LEAF:
            obstacles.solids[node.solid].origin += obstacles.solids[node.solid].velocity * seconds
            _fit_leaf(obstacles, node)
        while node.bit < 0 and place and nodes[nodes[place].parent].child != place:
            place = wide(nodes[place].parent)
            _fit_fork(nodes, place)
        place = wide(node.skip if node.bit < 0 else node.child)


@inline
def _key_of(solid: Solid) -> int:
    grain, key = _MOBILE_GRAIN if solid.mobile else _GRAIN, _MOBILE * solid.mobile
    for axis, metres in enumerate((solid.origin.real, solid.origin.imag)):
        bits = int(min(max(metres / grain + 2 ** (_AXIS_BITS - 1), 0.0), 2**_AXIS_BITS - 1))
        bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
        bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
        bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
        bits = (bits | bits << 2) & 0x3333333333333333
        key |= ((bits | bits << 1) & 0x5555555555555555) << axis
    return key


@inline
def _first_difference(a: BvhNode, b: BvhNode) -> int:
    """The highest bit in which two nodes differ, with the key written before the serial."""
    bits, place = (a.key ^ b.key, _ID_BITS) if a.key != b.key else (a.serial ^ b.serial, 0)
    for shift in (32, 16, 8, 4, 2, 1):
        if bits >> shift:
            bits, place = bits >> shift, place + shift
    return place


@inline
def _has_bit(node: BvhNode, bit: int) -> bool:
    return (node.key >> bit - _ID_BITS if bit >= _ID_BITS else node.serial >> bit) & 1 != 0


@helper
def _insert(nodes: Records, place: int) -> None:
    leaf: BvhNode = nodes[place]
    sibling, spare = wide(0), wide(leaf.parent)
    while _first_difference(nodes[sibling], leaf) <= nodes[sibling].bit:
        is_second = _has_bit(leaf, wide(nodes[sibling].bit))
        sibling = second_child(nodes, sibling) if is_second else wide(nodes[sibling].child)
    fork: BvhNode = nodes[spare]
    fork.key, fork.serial, fork.bit = leaf.key, leaf.serial, _first_difference(nodes[sibling], leaf)
    parent, first, second = _with_replaced(nodes, sibling, spare)
    if _has_bit(leaf, wide(fork.bit)):
        _adopt(nodes, spare, sibling, place)
    else:
        _adopt(nodes, spare, place, sibling)
    _adopt(nodes, parent, first, second)
    _fit_upwards(nodes, spare)


@helper
def _remove(nodes: Records, place: int) -> None:
    """Take a leaf out, if it is in. It keeps its parent as the fork that it will bring back."""
    if nodes[place].skip:
        fork = wide(nodes[place].parent)
        sibling = wide(nodes[fork].child) + second_child(nodes, fork) - place
        parent, first, second = _with_replaced(nodes, fork, sibling)
        _adopt(nodes, parent, first, second)
        _fit_upwards(nodes, parent)
        nodes[place].skip = 0


@inline
def _with_replaced(nodes: Records, old: int, new: int) -> tuple[int, int, int]:
    """A node's parent, and the children that this has once another takes the node's place."""
    parent = wide(nodes[old].parent)
    first, second = wide(nodes[parent].child), second_child(nodes, parent)
    return (parent, new, second) if first == old else (parent, first, new)


@helper
def _adopt(nodes: Records, fork: int, first: int, second: int) -> None:
    """Give a fork its children, and tell the last descendants of each what follows them."""
    nodes[fork].child = first
    for place, skip in ((first, second), (second, wide(nodes[fork].skip))):
        nodes[place].parent, nodes[place].skip = fork, skip
        while nodes[place].bit >= 0:
            place = second_child(nodes, place)
            nodes[place].skip = skip


@inline
def _fit_upwards(nodes: Records, fork: int) -> None:
    while fork:
        _fit_fork(nodes, fork)
        fork = wide(nodes[fork].parent)
    _fit_fork(nodes, fork)


@inline
def _fit_fork(nodes: Records, fork: int) -> None:
    node: BvhNode = nodes[fork]
    a: BvhNode = nodes[node.child]
    b: BvhNode = nodes[a.skip]
    node.west, node.south = min(a.west, b.west), min(a.south, b.south)
    node.east, node.north = max(a.east, b.east), max(a.north, b.north)
    node.speed = max(a.speed, b.speed)


@inline
def _fit_leaf(obstacles: Obstacles, node: BvhNode) -> None:
    solid: Solid = obstacles.solids[node.solid]
    node.west = node.south = math.inf
    node.east = node.north = -math.inf
    node.speed, reach = norm(solid.velocity), solid.reach
    for edge in range(solid.first_edge, solid.stop_edge):
        corner = ends_of(obstacles, solid, edge)[0]
        x, y = corner.real, corner.imag
        node.west, node.south = min(node.west, x - reach), min(node.south, y - reach)
        node.east, node.north = max(node.east, x + reach), max(node.north, y + reach)
