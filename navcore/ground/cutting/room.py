"""Runs the kernels that cannot tell beforehand how much they will write."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def with_room(attempt: Callable[[int], Result | None], room: int) -> Result:
    """Call `attempt` with ever more room, until that is enough and it returns something."""
    while (result := attempt(room)) is None:
        room *= 4
    return result
