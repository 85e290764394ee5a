"""The only code that imports numba, which turns a kernel and its helpers into LLVM's code."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.extending import overload_method, register_jitable

from navcore.jit import marks
from navcore.jit.compiler import calls, columns, lanes, vectors  # noqa: F401 - they register
from navcore.jit.compiler.entries import entry_module, numba_type
from navcore.jit.compiler.linking import HELPER, INLINE
from navcore.jit.compiler.references import Reference
from navcore.jit.signatures import Signature


def module_for(signature: Signature) -> Any:
    """A kernel with all that it calls, and an entry that is named by the signature's symbol."""
    _register_marked()
    argument_types = tuple(map(numba_type, signature.arguments.parts))
    dispatcher = numba.njit(**HELPER)(signature.function)
    dispatcher.compile(argument_types)
    compiled = dispatcher.overloads[argument_types]
    module = compiled.library._get_module_for_linking().clone()
    entry = llvm.parse_assembly(str(entry_module(signature, compiled)))
    entry.triple, entry.data_layout = module.triple, module.data_layout
    entry.link_in(module)
    return entry


def _register_marked() -> None:
    while marks.helpers:
        # Unless told, numba forces it into any `inline` caller, and copies are slow to compile.
        register_jitable(**HELPER, forceinline=False)(marks.helpers.pop())
    while marks.inlined:
        register_jitable(**INLINE)(marks.inlined.pop())
    while marks.interfaces:
        for name, declaration in vars(marks.interfaces.pop()).items():
            if inspect.isfunction(declaration) and not name.startswith("_"):
                _connect(name, declaration)


def _connect(name: str, declaration: Callable[..., Any]) -> None:
    @functools.wraps(declaration)
    def resolve(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)

    for kind in numba.types.BaseNamedTuple, Reference:
        overload_method(kind, name, jit_options=INLINE, strict=False)(resolve)
