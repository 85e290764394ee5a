"""Maps that are built and served as large ones are, but are quick to bake."""

import contextlib

import numpy as np
import pytest

from navcore.pathfinding.building import sizes
from tests.terrain import hills


@contextlib.contextmanager
def as_large(chunk=256):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sizes, "LARGE_CELLS", 50_000)
        patch.setattr(sizes, "HUGE_CELLS", 50_000)
        patch.setattr(sizes, "CHUNK", chunk)
        yield


def valley(rows=290, columns=1100, seed=0):
    """Hills with lakes, an island, and a wall that sends routes far round and back."""
    heights = hills(rows, columns, seed, relief=14, smoothness=6)
    heights[hills(rows, columns, seed + 1, smoothness=9) > 72] = np.nan
    heights[40, 200:700] = heights[:40, 200] = np.nan
    heights[100:140, [240, 280]] = heights[[100, 139], 240:281] = np.nan
    return heights
