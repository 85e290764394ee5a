"""Processor instructions that numba does not offer. From Python, they are plain Python."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Halves

HALVES_AT_ONCE = 16
OCTAVE = 2**23


def largest_fall(highs: Halves, high: int, lows: Halves, low: int) -> int:
    """The most by which one row exceeds another in any column, or 0.

    Both tables are C-ordered, and their width is the same multiple of `HALVES_AT_ONCE`.
    """
    return max(int((highs[high].astype(int) - lows[low]).max()), 0)


def log_of_sum(highs: Halves, high: int, lows: Halves, low: int, scale: int, logs: Halves) -> int:
    """A soft maximum: the logarithm of the sum of exp(`logs` + `scale` * fall).

    A logarithm here is the bits of a float32, which rise by `OCTAVE` as it doubles. That is up to
    6% out, but makes the exponential free. `logs` is one row of their top halves, and no term may
    overflow. The tables are as for `largest_fall`.
    """
    falls = np.maximum(highs[high].astype(np.int64) - lows[low], 0)
    terms = (logs[0] + (falls * scale >> 16)) << 16
    terms[1::2] += terms[::2] >> 16
    return int(terms.astype(np.int32).view(np.float32).sum().view(np.int32))


def prefetch(array: NDArray[Any], row: int, lines: int = 1) -> None:
    """Start bringing the first lines of a row into the cache. Any row is safe."""
