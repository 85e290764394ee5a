"""As much of a map as the portable model needs, whether it is terrain, a level or a bare graph."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Halves, Ints
from navcore.internal.search import Arcs, Graph, ProfileGraph, arcs_of, coordinates, fields_of
from navcore.threads import available

_RATE_FIELDS, _RATE_NODES = 8, 24


class ModelGraph(NamedTuple):
    potentials: Halves
    points: Floats32  # (nodes, 3)
    quantum: float
    typical_arc: float
    nodes: Ints  # those from which a path leads somewhere and back
    fields: Callable[[Ints, bool], Floats | Floats32]  # from each node or, if True, to it
    graphs: tuple[Graph, Graph]  # forwards and backwards
    arcs: Arcs

    def some_nodes(self, count: int, random: np.random.Generator) -> Ints:
        """Random nodes, or none if there is no ground."""
        return random.choice(self.nodes, count if len(self.nodes) else 0)

    def open_rate(self) -> float:
        """What a unit of distance costs where nothing is in the way.

        It is not the least rate of any arc, which one teleporter would make zero.
        """
        rates = [np.empty(0)]
        for node in self.some_nodes(_RATE_FIELDS, np.random.default_rng(0)):
            (costs,) = self.fields(node[None], False)
            distances = np.linalg.norm(self.points - self.points[node], axis=1)
            reached = np.flatnonzero(np.isfinite(costs) & (distances > 0))
            near = reached[np.argsort(distances[reached], kind="stable")[:_RATE_NODES]]
            rates.append(costs[near] / distances[near])
        found = np.concatenate(rates)
        return float(np.percentile(found, 10)) if len(found) else 0.0


def model_graph_of(graph: ProfileGraph) -> ModelGraph:
    grid, components = graph.info.graph, graph.reach.components + 1
    return ModelGraph(
        graph.potentials.whole(),
        coordinates(graph.points_of(np.arange(graph.node_count)), 0)[:, 1:],
        grid.quantum,
        grid.typical_arc,
        np.flatnonzero((components > 0) & (np.bincount(components)[components] > 1)),
        lambda nodes, backwards: fields_of(graph, nodes, backwards, available()),
        (arcs_of(graph, backwards=False), arcs_of(graph, backwards=True)),
        graph.flow_field_parts()[2],
    )
