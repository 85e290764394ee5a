"""What the portable model learns from, on any graph: costs at sample nodes and their neighbours."""

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.internal.search import Arcs, Graph
from navcore.jit import kernel
from navcore_bake.heuristic.samples import TrainingSamples
from navcore_bake.portable.model_graph import ModelGraph

_MOST_FIELDS, _LEAST_FIELDS, _FIELD_NODES = 256, 16, 40_000_000
_SAMPLES, _NEIGHBOURS = 96, 8
_DEAREST = 1e18  # Costs over cliffs must not overflow single precision.


def samples_on(graph: ModelGraph, seed: int) -> TrainingSamples:
    random = np.random.default_rng(seed)
    count = min(max(_FIELD_NODES // len(graph.potentials), _LEAST_FIELDS), _MOST_FIELDS)
    rows, targets = [], graph.some_nodes(count, random)
    by_way = [graph.fields(targets[odd::2].copy(), not odd) for odd in (0, 1)]
    for number, target in enumerate(targets):
        backward = number % 2 == 1
        field = by_way[backward][number // 2].astype(float)
        reached = np.flatnonzero(np.isfinite(field) & (field > 0))
        if len(reached):
            # Most nodes are far from the target, but a search spends as long near it.
            odds = 1 / (field[reached] + 4 * graph.typical_arc)
            nodes = random.choice(reached, _SAMPLES, p=odds / odds.sum())
            rows.append((target, backward, *_round_about(graph, backward, field, nodes)))
    return TrainingSamples(
        *(np.array([row[part] for row in rows]) for part in range(len(TrainingSamples._fields)))
    )


def _round_about(
    graph: ModelGraph, backward: bool, field: Floats, nodes: Ints
) -> tuple[np.ndarray, ...]:
    """Each node with its best few neighbours, their costs, and the arcs to them."""
    heads = np.repeat(nodes[:, None], max(len(graph.arcs.heads), _NEIGHBOURS), 1)
    arcs = np.full(heads.shape, np.inf)
    _list_all(graph.graphs[backward], graph.arcs, nodes, heads, arcs)
    best = np.argsort(arcs + field[heads], axis=1, kind="stable")[:, :_NEIGHBOURS]
    heads, arcs = np.take_along_axis(heads, best, 1), np.take_along_axis(arcs, best, 1)
    cells = np.column_stack([nodes, heads])
    costs, arcs = np.minimum(field[cells], _DEAREST), np.where(arcs < _DEAREST, arcs, np.inf)
    return cells, costs.astype(np.float32), arcs.astype(np.float32)


@kernel
def _list_all(graph: Graph, arcs: Arcs, nodes: Ints, heads: Ints, costs: Floats) -> None:
    for row in range(len(nodes)):
        for arc in range(graph.list_arcs(nodes[row], arcs)):
            if arcs.costs[arc] < np.inf:
                heads[row, arc], costs[row, arc] = arcs.heads[arc], arcs.costs[arc]
