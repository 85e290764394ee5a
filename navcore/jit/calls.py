"""Lets a kernel ask Python for data that it lacks. navcore.jit compiles this."""

import ctypes


def call_python(address: int, number: int) -> None:
    """Call the object that has this `id`, under the GIL. What it raises, the kernel raises."""
    ctypes.cast(int(address), ctypes.py_object).value(int(number))
