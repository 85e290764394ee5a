"""The interface between a graph and the searches that run on it."""

from typing import NamedTuple, Protocol

import numpy as np

from navcore.arrays import Floats, Ints, Ints32
from navcore.jit import inline, interface

NO_NODE = -1
# Sums of the same arcs in another order differ in their last bits; that is no better path.
IMPROVEMENT = 1 - 1e-13
_LEAST_GAIN = 512  # the same, in a double's last bits
_INFINITY = 0x7FF << 52  # its bits

# Costs, each as infinity's bits less its own. So a cheaper one is greater, and memory that nobody
# has written to, which is zeros, holds no way at all.
Labels = Ints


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

    def relax_from(self, node: int, labels: Labels, lowered: Ints32, count: int) -> int:
        """Relax a node's arcs, append the improved heads to `lowered`, and return its new count."""

    def prefetch_relaxation(self, node: int, labels: Labels) -> None:
        """Prefetch what `relax_from` will read."""


@inline
def label_for(cost: float) -> int:
    return _INFINITY - int(np.float64(cost).view(np.int64))


@inline
def cost_at(labels: Labels, node: int) -> float:
    return float(np.int64(_INFINITY - labels[np.uint64(node)]).view(np.float64))


def as_labels(costs: Floats) -> Labels:
    return _INFINITY - costs.view(np.int64)


def as_costs(labels: Labels) -> Floats:
    """Turn labels into costs, in place."""
    return np.subtract(_INFINITY, labels, out=labels).view(np.float64)


@inline
def relax(labels: Labels, node: int, cost: float, lowered: Ints32, count: int) -> int:
    """Relax one arc without a branch. Appends the node to `lowered` if its cost falls."""
    known, offer = labels[np.uint64(node)], label_for(cost)
    labels[np.uint64(node)], lowered[np.uint64(count)] = max(offer, known), node
    return count + int(offer > known + _LEAST_GAIN)


def component_roots(count: int, tails: Ints, heads: Ints) -> Ints:
    """For each of `count` nodes, the least that any chain of these arcs joins it to, either way."""
    roots = np.arange(count)
    while ((here := roots[tails]) != (there := roots[heads])).any():
        np.minimum.at(roots, np.maximum(here, there), np.minimum(here, there))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots
