"""The interface between a graph and the searches that run on it."""

from typing import NamedTuple, Protocol

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.jit import inline, interface

NO_NODE = -1
# Sums of the same arcs in another order differ in their last bits; that is no better path.
IMPROVEMENT = 1 - 1e-13


class Arcs(NamedTuple):
    """Scratch into which a graph lists the arcs that leave one node."""

    heads: Ints
    costs: Floats


def new_arcs(most: int) -> Arcs:
    return Arcs(np.zeros(most, np.int64), np.zeros(most))


@interface
class Graph(Protocol):
    """A directed graph whose nodes stand for a map's cells: all of them, or only some."""

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        """Write a node's arcs, whose costs may be infinite, and return how many."""

    def prefetch_node(self, node: int) -> None:
        """Prefetch a node's arcs."""

    def admit(self, start: int, goal: int) -> tuple[int, int]:
        """Prepare for a search between two cells, and return their nodes."""

    def unpack(self, nodes: Ints32, path: Ints32) -> int:
        """Write every cell along a path of nodes. Returns how many, or 0 if that fails."""


@interface
class RelaxableGraph(Protocol):
    """A graph that relaxes its own arcs, which is faster than listing them."""

    def relax_from(self, node: int, costs: Floats, lowered: Ints32, count: int) -> int:
        """Relax a node's arcs, append the improved heads to `lowered`, and return its new count."""

    def prefetch_relaxation(self, node: int, costs: Floats) -> None:
        """Prefetch what `relax_from` will read."""


@inline
def relax(costs: Floats, node: int, cost: float, lowered: Ints32, count: int) -> int:
    """Relax one arc without a branch. Appends the node to `lowered` if its cost falls."""
    known = costs[np.uint64(node)]
    costs[np.uint64(node)], lowered[np.uint64(count)] = min(cost, known), node
    return count + int(cost < known * IMPROVEMENT)


def component_roots(count: int, tails: Ints, heads: Ints) -> Ints:
    """For each of `count` nodes, the least that any chain of these arcs joins it to, either way."""
    roots = np.arange(count)
    while ((here := roots[tails]) != (there := roots[heads])).any():
        np.minimum.at(roots, np.maximum(here, there), np.minimum(here, there))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots
