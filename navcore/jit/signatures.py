"""The types of a kernel's arguments. A kernel is compiled once for each set of them."""

import functools
import hashlib
from collections.abc import Callable, Iterable
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from navcore.records import RECORD_NAMES

# Every scalar is widened to one of these, so that np.int32(1) and 1 share their code.
SCALARS: dict[type, Any] = {
    NoneType: NoneType,
    bool: bool | np.bool_,
    int: int | np.integer,
    float: float | np.floating,
    complex: complex | np.complexfloating,
}


class ArrayKind(NamedTuple):
    dtype: np.dtype[Any]
    dimensions: int
    is_strided: bool  # Otherwise it is in C order, with no gaps.

    def __str__(self) -> str:
        element = RECORD_NAMES[self.dtype] if self.dtype.names else self.dtype.str.lstrip("<|")
        return f"{element}[{self.dimensions}{' strided' * self.is_strided}]"


class TupleKind(NamedTuple):
    named_tuple: type  # or `tuple` itself
    parts: "tuple[Kind, ...]"

    def __str__(self) -> str:
        return f"{name_of(self.named_tuple)}({', '.join(map(str, self.parts))})"


Kind = type | ArrayKind | TupleKind


class Signature(NamedTuple):
    """A kernel's function, and the kinds of its arguments."""

    function: Callable[..., Any]
    arguments: TupleKind

    @property
    def symbol(self) -> str:
        """The name of its machine code, in the cache and in a library."""
        text = f"{name_of(self.function)} {self.arguments}"
        return f"{self.function.__name__}_{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def signature_of(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Signature:
    hints = _hints_of(function)
    if len(arguments) != function.__code__.co_argcount:
        raise TypeError(f"{function.__name__} takes {function.__code__.co_argcount} arguments")
    return Signature(function, _tuple_kind(arguments, hints))


def name_of(thing: Any) -> str:
    return f"{thing.__module__}:{thing.__qualname__}"


def _tuple_kind(values: tuple[Any, ...], hints: Iterable[object]) -> TupleKind:
    each = iter(hints)
    return TupleKind(type(values), tuple(_kind_of(value, next(each, None)) for value in values))


def _kind_of(value: object, hint: object) -> Kind:
    if isinstance(value, np.ndarray):
        return ArrayKind(value.dtype, value.ndim, not value.flags.c_contiguous)
    if isinstance(value, tuple):
        return _tuple_kind(value, _hints_of(type(value)))
    for scalar, members in SCALARS.items():
        if isinstance(value, members):
            # As in Python's own typing, an int may stand for a float.
            return float if scalar is int and hint in (float, "float") else scalar
    raise TypeError(f"no kernel can take a {type(value).__name__}")


@functools.cache
def _hints_of(owner: Any) -> list[object]:
    """A function's or a NamedTuple's annotations, in order. A postponed one is its text."""
    hints = getattr(owner, "__annotations__", {})
    return [getattr(hint, "__forward_arg__", hint) for hint in hints.values()]
