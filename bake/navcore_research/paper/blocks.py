"""The costs from some of a dataset's samples, as a task for any worker."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import navcore
from navcore.arrays import Ints
from navcore.internal.maps import graphs_of
from navcore.internal.search import ProfileGraph, fields_of
from navcore_bake.attached import ground_key
from navcore_research.paper.dataset import CostTable, partners
from navcore_tools.workers.tasks import Task, TaskContext

_DEAREST = 1e30  # Only cliffs cost more, and training must be able to add them up.


def block_task(
    table: CostTable, graph: ProfileGraph, path: Path | None, nodes: Ints, samples: range
) -> Task[bytes]:
    """A task for some samples' columns of a table. Another process needs the map's `path`."""
    if path is None:
        return Task(partial(_block, lambda context: graph, table.shape, nodes, samples))
    opener = partial(_opened, str(path), graph.profile.name, table.entry.key)
    return Task(partial(_block, opener, table.shape, nodes, samples), lambda: [path])


def _opened(path: str, profile: str, key: str, context: TaskContext) -> ProfileGraph:
    graph = graphs_of(navcore.load(context.find(path))).baked(profile)
    if ground_key(graph) != key:
        raise navcore.InputError(f"{path} changed while it was in use")
    return graph


def _block(
    opener: Callable[[TaskContext], ProfileGraph],
    shape: tuple[int, int, int],
    nodes: Ints,
    samples: range,
    context: TaskContext,
) -> bytes:
    graph, (rows, directions, _) = opener(context), shape
    block = np.empty((rows, directions, len(samples)), "<f4")
    fields = fields_of(graph, nodes[samples], False, context.threads, nodes)
    np.minimum(fields, _DEAREST, out=fields, where=np.isfinite(fields))
    for column, (sample, costs) in enumerate(zip(samples, fields, strict=True)):
        ends = partners(shape, np.arange(rows), np.array([sample]))[..., 0]
        block[..., column] = np.where(ends >= 0, costs[ends], np.nan)
    return block.tobytes()
