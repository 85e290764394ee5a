"""Which cells a search expands."""

import numpy as np

from navcore.arrays import Ints
from navcore.internal.search import (
    Batch,
    Bidirectional,
    BoundedSuboptimal,
    MeshSolver,
    Method,
    Planner,
    PortalGraph,
    ProfileGraph,
    Scratch,
    Solver,
    Unidirectional,
    cell_of,
)
from navcore.threads import available


class _Watched(Planner):
    """A planner that keeps the last solver that it made, so that it can be inspected."""

    def solver(self, scratch: Scratch) -> Solver:
        self.last = super().solver(scratch)
        return self.last


def expanded_cells(graph: ProfileGraph, method: Method, query: Ints) -> Ints:
    planner = _Watched(graph, method, query[:1], query[1:], graph.shared.cache)
    if planner.inference is not None:
        planner.inference.finish(available())
    ends = graph.space.centres(query[:1]), graph.space.centres(query[1:])
    list(Batch(graph, planner, *ends, lambda *_: None, smooth=False, lanes=1).finish(1))
    nodes = np.unique(_cells_of(planner.last))
    return nodes[nodes < graph.node_count]  # Any beyond are the query's own ends.


def _cells_of(solver: Solver) -> Ints:
    if isinstance(solver, MeshSolver):
        return _cells_of(solver.inner)
    if isinstance(solver, BoundedSuboptimal):
        return np.concatenate([_cells_of(solver.quick), _cells_of(solver.exact)])
    if isinstance(solver, Bidirectional):
        return np.concatenate(
            [solver.forward.search.expanded_nodes(), solver.backward.search.expanded_nodes()]
        )
    assert isinstance(solver, Unidirectional)
    nodes = solver.frontier.expanded_nodes()
    if not isinstance(solver.graph, PortalGraph):
        return nodes
    return np.array([cell_of(solver.graph.nodes, node) for node in nodes], np.int64)
