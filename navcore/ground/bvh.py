"""A bounding volume hierarchy (BVH) over things that already lie in a spatial order."""

import numpy as np

from navcore.arrays import Ints, Points
from navcore.jit import inline, kernel, wide
from navcore.records import Index, Records, record_type

NO_LEAF = -1
_BITS = 16  # of each coordinate, on a Hilbert curve


class Bounds:
    """A box in a tree that is stored depth first, so that its children follow it."""

    low: complex  # the south-west corner
    high: complex
    skip: Index  # the first box that is not its descendant
    number: Index  # of the item in a leaf, and otherwise NO_LEAF


BOUNDS = record_type(Bounds)


def tree_over(starts: Points, ends: Points) -> Records:
    """The tree whose leaves, in order, are the boxes that have these opposite corners."""
    tree = np.empty(max(2 * len(starts) - 1, 0), BOUNDS)
    if len(starts):
        _build(np.ascontiguousarray(starts), np.ascontiguousarray(ends), tree)
    return tree


def spatial_order(points: Points) -> Ints:
    """The order of points along a Hilbert curve, in which any run of them lies close together."""
    keys = np.empty(len(points), np.int64)
    _hilbert_keys(np.ascontiguousarray(points), keys)
    return np.argsort(keys, kind="stable")


@inline
def lower_corner(a: complex, b: complex) -> complex:
    return complex(min(a.real, b.real), min(a.imag, b.imag))


@inline
def upper_corner(a: complex, b: complex) -> complex:
    return complex(max(a.real, b.real), max(a.imag, b.imag))


@kernel
def _build(starts: Points, ends: Points, tree: Records) -> None:
    tree[0].skip, leaves = len(tree), 0
    for place in range(len(tree)):
        box: Bounds = tree[place]
        box.number, count = NO_LEAF, (box.skip - place + 1) // 2
        if count == 1:
            box.low = lower_corner(starts[leaves], ends[leaves])
            box.high = upper_corner(starts[leaves], ends[leaves])
            box.number, leaves = leaves, leaves + 1
        else:
            second = place + 2 * (count // 2)
            tree[place + 1].skip, tree[second].skip = second, box.skip
    for place in range(len(tree) - 1, -1, -1):
        box = tree[place]
        if box.number == NO_LEAF:
            one, other = tree[place + 1], tree[tree[place + 1].skip]
            box.low, box.high = lower_corner(one.low, other.low), upper_corner(one.high, other.high)


@kernel
def _hilbert_keys(points: Points, keys: Ints) -> None:
    low = high = points[0] if len(points) else 0.0j
    for point in points:
        low, high = lower_corner(low, point), upper_corner(high, point)
    scale = (2**_BITS - 1) / max(high.real - low.real, high.imag - low.imag, 1e-9)
    for i in range(len(points)):
        x, y, key = int((points[i] - low).real * scale), int((points[i] - low).imag * scale), 0
        for bit in range(_BITS - 1, -1, -1):
            east, north = x >> bit & 1, y >> bit & 1
            key = key << 2 | 3 * east ^ north
            if not north:
                x, y = (~y, ~x) if east else (y, x)
        keys[i] = key


@inline
def _overlaps(box: Bounds, low: complex, high: complex) -> bool:
    in_x = (box.low.real <= high.real) & (low.real <= box.high.real)
    return in_x & (box.low.imag <= high.imag) & (low.imag <= box.high.imag)


@inline
def next_leaf(tree: Records, place: int, a: complex, b: complex, margin: float) -> int:
    """The first leaf from `place` on within `margin` of the box of `a` and `b`, or NO_LEAF."""
    low = lower_corner(a, b) - complex(margin, margin)
    high = upper_corner(a, b) + complex(margin, margin)
    while place < len(tree):
        box: Bounds = tree[np.uint64(place)]
        if not _overlaps(box, low, high):
            place = wide(box.skip)
        elif box.number == NO_LEAF:
            place += 1
        else:
            return place
    return NO_LEAF


@inline
def next_leaf_along(
    tree: Records, place: int, a: complex, b: complex, heading: complex, margin: float
) -> int:
    """`next_leaf`, for the line from `a` to `b` itself, whose unit `heading` is given."""
    low = lower_corner(a, b) - complex(margin, margin)
    high = upper_corner(a, b) + complex(margin, margin)
    while place < len(tree):
        box: Bounds = tree[np.uint64(place)]
        middle, size = box.low + box.high - a - a, box.high - box.low  # both doubled
        aside = abs(heading.real * middle.imag - heading.imag * middle.real)
        extent = abs(heading.real) * size.imag + abs(heading.imag) * size.real
        if not _overlaps(box, low, high) & (aside <= extent + 2 * margin):
            place = wide(box.skip)
        elif box.number == NO_LEAF:
            place += 1
        else:
            return place
    return NO_LEAF


@inline
def item_at(tree: Records, leaf: int) -> int:
    return wide(tree[np.uint64(leaf)].number)
