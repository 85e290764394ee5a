"""Decorators that tell the compiler what kernels may use. They leave it as plain Python."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# The compiler empties these three, which later imports may fill again.
helpers: list[Callable[..., Any]] = []
inlined: list[Callable[..., Any]] = []
interfaces: list[type] = []
passed_by_reference: set[type] = set()


def helper(function: Function) -> Function:
    """Let kernels call a function."""
    helpers.append(function)
    return function


def inline(function: Function) -> Function:
    """A `helper` that is small or hot enough to be copied into its callers."""
    inlined.append(function)
    return function


def interface(protocol: Class) -> Class:
    """Let kernels call a Protocol's methods on any NamedTuple that defines them."""
    interfaces.append(protocol)
    return protocol


def by_reference(named_tuple: Class) -> Class:
    """Kernels can read its fields and call its methods, but cannot make one or unpack it."""
    passed_by_reference.add(named_tuple)
    return named_tuple
