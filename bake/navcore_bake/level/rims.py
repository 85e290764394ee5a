"""Trims the floor that Quake's player box stands on with only its edge.

Quake's player hangs over a ledge until the whole box is clear of it. A route should not, unless
there is no other way: along a beam, say, or over a clip brush.
"""

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore_bake.level.floor_index import FloorIndex

_BLOCK = 64  # units


def rim_kinds(feet: Floats, is_rim: Bools, scale: float) -> Ints:
    """0 for feet that are on no rim, and otherwise 1 or 2, as on a chessboard.

    The two kinds become separate floors, so that a short stretch of a long rim can be kept.
    """
    kinds = np.zeros(len(feet), np.int64)
    kinds[is_rim] = 1 + np.floor(feet[is_rim, :2] / (_BLOCK * scale)).sum(axis=1) % 2
    return kinds


def needed(index: FloorIndex, is_rim: Bools) -> Bools:
    """The floors that keep regions joined: where two meet over a rim, the way to each."""
    regions, parents = np.where(is_rim, -1, index.regions(~is_rim)), np.arange(len(is_rim))
    tails, heads = index.borders.floors.T
    while (is_new := (regions[tails] >= 0) & (regions[heads] < 0)).any():
        front, firsts = np.unique(heads[is_new], return_index=True)
        parents[front] = tails[is_new][firsts]
        regions[front] = regions[parents[front]]
    front, is_needed = tails[regions[tails] != regions[heads]], ~is_rim
    while len(front := front[~is_needed[front]]):
        is_needed[front] = True
        front = parents[front]
    return is_needed
