"""Kernels: functions in a subset of Python that run as machine code.

numba compiles them, and is imported only then. They run without reference counting, which makes
calls that pass tuples of arrays about three times faster and needs no runtime library. The price is
that they cannot allocate, so their scratch comes in as arguments.
"""

import os
from typing import SupportsInt, cast

import numpy as np

from navcore.jit.kernels import Kernel
from navcore.jit.marks import Function, by_reference, helper, inline, interface

__all__ = ["by_reference", "helper", "inline", "interface", "kernel", "wide"]


def kernel(function: Function) -> Function:
    """Compile a function that only Python calls, by position. It releases the GIL."""
    is_plain = os.environ.get("NUMBA_DISABLE_JIT", "0") != "0"
    return function if is_plain else cast(Function, Kernel(function))


@inline
def wide(number: SupportsInt) -> int:
    """As 64 signed bits. numba's `int` keeps a narrower type, and compiles callees for each."""
    return int(np.int64(number))
