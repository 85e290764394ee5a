"""A field for each of many sources, by the quickest means that the graph and the device allow."""

from collections.abc import Callable

import numpy as np

from navcore import limits
from navcore.arrays import Floats, Floats32, Ints
from navcore.jit.lanes import LANES
from navcore.pathfinding.fields.inflows import one_each
from navcore.pathfinding.fields.spreading import LEAST_BATCH, Spread, UsePart, spread_in_parts
from navcore.pathfinding.fields.tracing import Paths, joined
from navcore.pathfinding.graphs.field_grids import grid_for, has_grid
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.threads import spread

_BYTES_PER_NODE = 16  # that a single field needs

UseField = Callable[[int, Floats | Floats32], None]


def is_worth_a_batch(graph: ProfileGraph, fields: int) -> bool:
    return fields >= LEAST_BATCH and has_grid(graph)


def fields_of(
    graph: ProfileGraph, sources: Ints, backwards: bool, threads: int, nodes: Ints | None = None
) -> Floats32:
    """(sources, nodes) least costs, for all nodes or only those given. NO_NODE reaches none."""
    fields = np.empty((len(sources), graph.node_count if nodes is None else len(nodes)), np.float32)

    def keep(part: Spread, rows: Ints) -> None:
        if nodes is None:
            part.read(rows, fields)
        else:
            fields[rows] = part.pick(nodes)

    def keep_one(row: int, field: Floats | Floats32) -> None:
        with np.errstate(over="ignore"):  # Only cliffs cost more than single precision holds.
            fields[row] = field if nodes is None else field[nodes]

    if has_grid(graph):
        _in_parts(graph, sources, backwards, threads, keep)
    else:
        _singly(graph, sources, backwards, threads, keep_one)
    return fields


def for_each_field(
    graph: ProfileGraph, sources: Ints, backwards: bool, threads: int, use: UseField
) -> None:
    """Hand each source's index and field to `use`, in any order and on any thread."""

    def use_all(part: Spread, rows: Ints) -> None:
        fields = np.empty((len(rows), graph.node_count), np.float32)
        part.read(np.arange(len(rows)), fields)
        # The CPU's parts already have a thread each.
        spread(lambda k: use(int(rows[k]), fields[k]), len(rows), min(threads, len(rows) // LANES))

    if is_worth_a_batch(graph, len(sources)):
        _in_parts(graph, sources, backwards, threads, use_all)
    else:
        _singly(graph, sources, backwards, threads, use)


def paths_of(
    graph: ProfileGraph, roots: Ints, leaves: Ints, backwards: bool, threads: int
) -> Paths:
    """The best path from each leaf to its root, or if not `backwards` the best one to it, reversed.

    The graph must have a grid.
    """
    (sources, fields), parts = np.unique(roots, return_inverse=True), []

    def trace(part: Spread, rows: Ints) -> None:
        numbers = np.full(len(sources), -1)
        numbers[rows] = np.arange(len(rows))
        pairs = np.flatnonzero(numbers[fields] >= 0)
        parts.append((pairs, part.trace(numbers[fields[pairs]], leaves[pairs])))

    _in_parts(graph, sources, backwards, threads, trace)
    return joined(parts, len(leaves)).ending_at(roots)


def _in_parts(
    graph: ProfileGraph, sources: Ints, backwards: bool, threads: int, use: UsePart
) -> None:
    spread_in_parts(
        grid_for(graph, backwards), one_each(sources), graph.shared.device, threads, use
    )


def _singly(
    graph: ProfileGraph, sources: Ints, backwards: bool, threads: int, use: UseField
) -> None:
    def fill(row: int) -> None:
        use(row, graph.field(sources[row, None], backwards))

    room = limits.BATCH_BYTES.value // (_BYTES_PER_NODE * graph.node_count)
    spread(fill, len(sources), min(threads, max(room, 1)))
