"""Sixteen float32 values that a kernel works on at once, with numpy's operators.

A scalar stands for itself in every lane. From Python, lanes are plain arrays.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Floats32
from navcore.records import aligned_zeros

LANES = 16
Lanes = NDArray[Any]  # mypy would take their products with floats for float64
Mask = Bools


def new_tables(count: int, rows: int) -> Floats32:
    return aligned_zeros(count, np.dtype((np.float32, (rows, LANES))))


def load(table: Floats32, row: int) -> Lanes:
    """A row of a C-ordered table that is `LANES` wide."""
    return np.array(table[row])


def store(table: Floats32, row: int, values: Lanes | float) -> None:
    table[row] = values


def numbers() -> Lanes:
    """Each lane's own number."""
    return np.arange(LANES, dtype=np.float32)


def where(mask: Mask, chosen: Lanes | float, otherwise: Lanes | float) -> Lanes:
    return np.where(mask, chosen, otherwise).astype(np.float32)


def root(values: Lanes) -> Lanes:
    return np.sqrt(values)


def least(values: Lanes) -> float:
    """The least of the lanes, none of which may be NaN."""
    return float(values.min())


def most(values: Lanes) -> float:
    return float(values.max())


def total(values: Lanes) -> float:
    return float(values.sum())


def first(mask: Mask) -> int:
    """The first lane that is set, or `LANES`."""
    return int(mask.argmax()) if mask.any() else LANES
