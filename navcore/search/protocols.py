"""The three parts of a search: graph, heuristic and frontier. Each is a NamedTuple of arrays."""

from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.jit import interface

NO_NODE = -1
UNLIMITED = 2**62
# Sums of the same arcs in another order differ in their last bits; that is no better path.
IMPROVEMENT = 1 - 1e-13


class Outcome(IntEnum):
    PAUSED = 0
    FOUND = 1
    EXHAUSTED = 2


class Arcs(NamedTuple):
    """Room for the arcs of one node."""

    heads: Ints
    costs: Floats


def new_arcs(most: int) -> Arcs:
    return Arcs(np.zeros(most, np.int64), np.zeros(most))


@interface
class Graph(Protocol):
    """Nodes that stand for a map's cells: all of them, or only some."""

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        """Write a node's arcs, whose costs may be infinite, and return how many."""

    def expect(self, node: int) -> None:
        """Prefetch a node's arcs."""

    def admit(self, start: int, goal: int) -> tuple[int, int]:
        """Prepare for a search between two cells, and return their nodes."""

    def unpack(self, nodes: Ints32, path: Ints32) -> int:
        """Write every cell along a path of nodes. Returns how many, or 0 if that fails."""


@interface
class Floodable(Protocol):
    """A graph that lowers costs itself, which is faster than listing its arcs."""

    def lower_from(self, node: int, costs: Floats, lowered: Ints32, count: int) -> int:
        """Lower `costs` along a node's arcs, and add their heads to the `count` in `lowered`."""

    def expect_lowering(self, node: int, costs: Floats) -> None:
        """Prefetch what `lower_from` will read."""


@interface
class Heuristic(Protocol):
    """It has scratch of its own, so each search needs its own heuristic."""

    def aim(self, start: int, goal: int, horizon: float) -> float:
        """Prepare for a search between two cells.

        Returns a cost, at least `horizon`. The estimates may overlook paths that cost more.
        """

    def estimate_from(self, node: int) -> float: ...

    def expect(self, node: int) -> None:
        """Prefetch what its estimate will read."""


@interface
class Frontier(Protocol):
    """All the state of one search, so that it can stop at any expansion and go on later."""

    def restart(self, source: int, key: float) -> None: ...

    def resume(
        self, graph: Any, arcs: Arcs, heuristic: Heuristic, goal: int, budget: int
    ) -> tuple[Outcome, int]:
        """Expand up to `budget` more nodes of a graph of its kind, and return how many it took."""

    def cost_to(self, node: int) -> float:
        """The best found so far."""

    def parent_of(self, node: int) -> int: ...

    def expanded_nodes(self) -> Ints:
        """Only Python can call this."""
