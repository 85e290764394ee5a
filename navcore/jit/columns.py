"""Moves values between arrays and lanes. From Python, these are plain NumPy.

A field of sixteen records is read by loading them whole and transposing, which is several times
faster than a processor's own gather. Each record must be sixteen 32-bit words. Calls with no store
between them share that work.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats32, Ints32
from navcore.jit.lanes import LANES, Lanes, Mask
from navcore.records import Records

Words = NDArray[np.uint32]


def singles(records: Records, rows: Ints32, word: int) -> Lanes:
    """The float32 at a word of each record."""
    return _words(records, rows)[:, word].view(np.float32)


def doubles_less(records: Records, rows: Ints32, word: int, origin: float) -> Lanes:
    """The float64 that starts at a word, less `origin`, and only then rounded."""
    return (_words(records, rows).view(np.float64)[:, word // 2] - origin).astype(np.float32)


def have_bits(records: Records, rows: Ints32, word: int, bits: int) -> Mask:
    """Whether a word has any of these bits set."""
    return run_with_bits(_words(records, rows)[:, word], 0, bits)


def run_of(values: Floats32, start: int) -> Lanes:
    """Sixteen values in a row."""
    return values[start : start + LANES]


def run_with_bits(words: Words, start: int, bits: int) -> Mask:
    return np.asarray(words[start : start + LANES] & bits != 0)


def append_lanes(numbers: Ints32, count: int, first: int, mask: Mask) -> int:
    """Append the set lanes' numbers, counted from `first`. There must be room for sixteen."""
    lanes = np.flatnonzero(mask)
    numbers[count : count + len(lanes)] = first + lanes
    return count + len(lanes)


def word_of(kind: np.dtype[Any], field: str) -> int:
    fields: Any = kind.fields
    return int(fields[field][1]) // 4


def _words(records: Records, rows: Ints32) -> Words:
    return records.view(np.uint32).reshape(-1, LANES)[rows[:LANES]]
