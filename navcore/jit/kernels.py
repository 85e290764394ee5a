"""Calls a kernel's machine code, from a prebuilt library, the cache or the compiler."""

import ctypes
import functools
import logging
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from navcore.jit import prebuilt
from navcore.jit.signatures import Signature, signature_of

# `compiler/entries.py` makes these functions. They hold the GIL until they have their arguments.
_ENTRY = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object)
CONSTANTS = NotImplemented, False, True, RuntimeError  # with which each entry's guard begins
# Ctrl-C in a thread that waits for Python's own import lock can leave that held for ever.
_IMPORTING = threading.Lock()

Entry = Callable[[tuple[Any, ...]], Any]


class Kernel:
    """A function with an entry for each set of types that it has been given.

    An entry first checks that the types are its own, and returns NotImplemented if not. That is
    many times quicker than working out a signature in Python.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function, self.loaded = function, dict[Signature, int | None]()
        self._entries: tuple[Entry, ...] = ()  # the last used first
        self._guards: list[object] = []  # kept alive, since entries have only their addresses

    def __call__(self, *arguments: Any) -> Any:
        entries = self._entries
        for entry in entries:
            if (result := entry(arguments)) is not NotImplemented:
                if entry is not entries[0]:
                    self._entries = entry, *(one for one in self._entries if one is not entry)
                return result
        signature = signature_of(self.function, arguments)
        if signature not in self.loaded:
            self.loaded[signature] = _address_of(signature)
        if (address := self.loaded[signature]) is None:
            return self.function(*arguments)
        guard = [*CONSTANTS, *_guard_for(arguments)]
        words = (ctypes.c_void_p * len(guard))(*map(id, guard))
        self._guards.append(guard)
        entry = functools.partial(_ENTRY(address), words)
        self._entries = entry, *self._entries
        return entry(arguments)


def _guard_for(value: object) -> Iterator[object]:
    """What an entry compares its arguments with, in the order in which it reads them."""
    yield type(value)
    if isinstance(value, np.ndarray):
        yield from (value.dtype, value.flags.c_contiguous)
    elif isinstance(value, tuple):
        for part in value:
            yield from _guard_for(part)


def _address_of(signature: Signature) -> int | None:
    if (address := prebuilt.address_of(signature)) is not None:
        return address
    if prebuilt.IS_ALL_THERE_IS:
        text = "%s runs slowly, since it was not compiled for %s; please report this"
        logging.getLogger("navcore").warning(text, signature.function.__name__, signature.arguments)
        return None
    with _IMPORTING:
        from navcore.jit.in_place import load
    return load(signature)
