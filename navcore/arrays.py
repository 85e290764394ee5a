"""Array types, and read-only arrays. A `Points` array holds x + iy, in local metres."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Halves = NDArray[np.uint16]
Ints = NDArray[np.int64]
Ints32 = NDArray[np.int32]
Points = NDArray[np.complex128]


Array = TypeVar("Array", bound=NDArray[Any])


def frozen(array: Array) -> Array:
    """Make an array read-only, as a map's own are."""
    array.flags.writeable = False
    return array
