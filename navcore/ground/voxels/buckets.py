"""A uniform grid that finds the boxes near a point."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.jit import inline, kernel

_FINEST = 1.0  # m
_MOST = 384  # buckets along a side


class Buckets(NamedTuple):
    corner: complex
    size: float
    columns: int
    rows: int
    firsts: Ints32  # by bucket: where its members start; and then their number
    members: Ints32
    boxes: Floats  # (N, 4): west, south, east and north


def buckets_of(boxes: Floats, area: tuple[float, ...] | None = None) -> Buckets:
    """Only what is within the `area` is found quickly."""
    if area is None:
        area = (*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)) if len(boxes) else (0,) * 4
    west, south, east, north = map(float, area)
    size = max(_FINEST, (east - west) / _MOST, (north - south) / _MOST)
    columns, rows = int((east - west) / size) + 1, int((north - south) / size) + 1
    firsts = np.zeros(columns * rows + 1, np.int32)
    buckets = Buckets(complex(west, south), size, columns, rows, firsts, firsts[:0], boxes)
    buckets = buckets._replace(members=np.empty(_fill(buckets), np.int32))
    _fill(buckets)
    return buckets


@kernel
def _fill(buckets: Buckets) -> int:
    """With no members, count them. Then fill them in."""
    boxes, firsts, total = buckets.boxes, buckets.firsts, 0
    for box in range(len(boxes) - 1, -1, -1):
        west, south = place_of(buckets, complex(boxes[box, 0], boxes[box, 1]))
        east, north = place_of(buckets, complex(boxes[box, 2], boxes[box, 3]))
        for row in range(south, north + 1):
            for bucket in range(row * buckets.columns + west, row * buckets.columns + east + 1):
                if len(buckets.members):
                    firsts[bucket] -= 1
                    buckets.members[firsts[bucket]] = box
                else:
                    firsts[bucket] += 1
    for bucket in range(0 if len(buckets.members) else len(firsts)):
        total += firsts[bucket]
        firsts[bucket] = total
    return total


@inline
def place_of(buckets: Buckets, point: complex) -> tuple[int, int]:
    """The column and row of the bucket nearest to a point."""
    column = math.floor((point.real - buckets.corner.real) / buckets.size)
    row = math.floor((point.imag - buckets.corner.imag) / buckets.size)
    return min(max(column, 0), buckets.columns - 1), min(max(row, 0), buckets.rows - 1)


@inline
def meets(buckets: Buckets, box: int, low: complex, high: complex) -> bool:
    boxes = buckets.boxes
    is_across = boxes[box, 0] <= high.real and low.real <= boxes[box, 2]
    return bool(is_across and boxes[box, 1] <= high.imag and low.imag <= boxes[box, 3])
