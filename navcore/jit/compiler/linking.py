"""How numba compiles for navcore: only as far as it takes to link one function into another.

It would optimise each helper and make machine code for it, with all that it calls, and then do
that again for every caller up the chain. This relies on numba's private classes.
"""

import gc
from types import SimpleNamespace
from typing import Any

from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Unfinished(self.state.targetctx.codegen(), "helper")


class _SeldomCollecting(event.Listener):  # type: ignore[misc]
    """Collects garbage seldom during a compile, whose millions of objects are slow to trace."""

    def __init__(self) -> None:
        self._thresholds: list[tuple[int, int, int]] = []  # Compiles nest.

    def on_start(self, _: object) -> None:
        self._thresholds.append(gc.get_threshold())
        gc.set_threshold(max(gc.get_threshold()[0], 500_000))

    def on_end(self, _: object) -> None:
        gc.set_threshold(*self._thresholds.pop())


event.register("numba:compile", _SeldomCollecting())

HELPER: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "pipeline_class": _HelperCompiler,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
INLINE = {**HELPER, "forceinline": True}
