"""Short ways to build LLVM's instructions."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

_WORD = ir.IntType(32)


def call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **flags)


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    return call(builder, f"llvm.{name}", result, *arguments, **flags)


def shuffled(builder: Any, one: Any, other: Any, order: Sequence[int]) -> Any:
    """A vector of those elements of two others, which are numbered end to end."""
    return builder.shuffle_vector(one, other, ir.VectorType(_WORD, len(order))(list(order)))


def repeated(builder: Any, vector: Any, value: Any) -> Any:
    """A vector of this type, with the value in every lane."""
    first = builder.insert_element(vector(None), value, _WORD(0))
    return shuffled(builder, first, first, [0] * vector.count)
