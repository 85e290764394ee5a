"""What a search needs of a graph and of a heuristic. Both are NamedTuples of arrays."""

from typing import Protocol, Self

from navcore.jit import interface


@interface
class Graph(Protocol):
    def arc_count(self, node: int) -> int: ...

    def arc_at(self, node: int, index: int) -> tuple[int, float]:
        """Where an arc leads and its cost, which is infinite if it cannot be taken."""


@interface
class Heuristic(Protocol):
    def aimed_at(self, goal: int) -> Self: ...

    def estimate_from(self, node: int) -> float:
        """The estimated cost from a node to the goal that this was aimed at."""
