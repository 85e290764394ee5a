"""navcore.jit is the one package that talks to numba.

Kernels run without reference counting, which makes calls that pass tuples of arrays about three
times faster. The price is that they cannot allocate, so their scratch comes in as arguments.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, SupportsInt, TypeVar, cast

import numba
import numpy as np
from numba.extending import overload_method, register_jitable

from navcore.jit.caching import KernelCache
from navcore.jit.linking import HELPER, INLINE, OPTIONS
from navcore.jit.references import Reference
from navcore.jit.references import by_reference as by_reference

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)


def kernel(function: Function) -> Function:
    """Compile a function that only Python calls. It releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, **OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def bound(compiled: Function, *arguments: object) -> Function:
    """A kernel for arguments of exactly these types. It no longer checks them, which takes time."""
    if numba.config.DISABLE_JIT:
        return compiled
    dispatcher: Any = compiled
    return cast(Function, dispatcher.compile(tuple(map(numba.typeof, arguments))))


def helper(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python.

    Unless told, numba would force it into any `inline` caller, and copies are slow to compile.
    """
    return cast(Function, register_jitable(**HELPER, forceinline=False)(function))


def inline(function: Function) -> Function:
    """A `helper` that is small or hot enough to be copied into its callers."""
    return cast(Function, register_jitable(**INLINE)(function))


@inline
def wide(number: SupportsInt) -> int:
    """As 64 signed bits. numba's `int` keeps a narrower type, and compiles callees for each."""
    return int(np.int64(number))


def interface(protocol: Class) -> Class:
    """Let kernels call a Protocol's methods on any NamedTuple that defines them."""
    for name, declaration in vars(protocol).items():
        if inspect.isfunction(declaration) and not name.startswith("_"):
            _connect(name, declaration)
    return protocol


def _connect(name: str, declaration: Callable[..., Any]) -> None:
    @functools.wraps(declaration)
    def resolve(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)

    for kind in numba.types.BaseNamedTuple, Reference:
        overload_method(kind, name, jit_options=INLINE, strict=False)(resolve)
