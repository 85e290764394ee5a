"""Checks and times batches on a GPU: python -m tests.benchmarks.gpu MAP.nav [MOST_FIELDS]

The map should be terrain. Its models are timed too, for up to 16 goals.
"""

import sys
import timeit
from functools import partial

import numpy as np

import navcore
from navcore.pathfinding.field_batches import paths_of
from navcore.pathfinding.fields.inflows import one_each
from navcore.pathfinding.fields.spreading import spread_in_parts
from navcore.pathfinding.graphs.field_grids import grid_for
from navcore.pathfinding.inference.adapters import best_adapter
from navcore.threads import available
from tests.benchmarks.inference import time_batches
from tests.terrain import centres, ground_nodes

ROUTES_A_FIELD = 16


def milliseconds(call):
    first = timeit.timeit(call, number=1)
    return 1000 * (first if first > 1 else np.median(timeit.repeat(call, number=1, repeat=5)))


def leave_on_device(graph, goals):
    ground, device = grid_for(graph, backwards=True), graph.shared.device
    spread_in_parts(ground, one_each(goals), device, 1, lambda *_: None)


def nodes_in(paths):
    return [paths.nodes[first : first + length] for first, length in zip(*paths[1:3], strict=True)]


def time_batch(cpu, gpu, count, random):
    goals, starts = (ground_nodes(cpu, random, count * each) for each in (1, ROUTES_A_FIELD))
    on_cpu, on_gpu = (partial(m.cost_fields, centres(m, goals), None, "to") for m in (cpu, gpu))
    assert np.array_equal(on_gpu(), on_cpu())
    pairs = goals.repeat(ROUTES_A_FIELD), starts, True, available()
    routes = [partial(paths_of, m._graph(None), *pairs) for m in (gpu, cpu)]
    assert all(map(np.array_equal, *(nodes_in(trace()) for trace in routes)))
    calls = partial(leave_on_device, gpu._graph(None), goals), on_gpu, partial(on_cpu, threads=1)
    return [milliseconds(call) for call in (*calls, on_cpu, *routes)]


def report(path, most=1024):
    cpu, gpu = (navcore.load(path, device=name) for name in ("cpu", "gpu"))
    adapter, random, wins_from = best_adapter(), np.random.default_rng(0), None
    yield adapter.name + ("" if adapter.is_hardware else ": software, so these are not a GPU's")
    yield f"In ms, with {available()} cores. Routes are {ROUTES_A_FIELD} for each field."
    yield " fields  on device  read back   one core  all cores GPU routes CPU routes"
    for count in (4**power for power in range(8) if 4**power <= most):
        times = time_batch(cpu, gpu, count, random)
        wins_from = (wins_from or count) if times[1] < times[3] else None
        yield f"{count:7,}" + "".join(f"{one:11.2f}" for one in times)
    yield f"Read back, it beats all cores from {wins_from} fields" if wins_from else "The CPU wins"
    for model in cpu._graph(None).info.models:
        for terrain in cpu, gpu:
            count, seconds = max(time_batches(terrain, model, min(most, 16)).items())
            yield f"{model}, {terrain.provider}: {1000 * seconds / count:.2f} ms a map"


if __name__ == "__main__":
    for line in report(sys.argv[1], *map(int, sys.argv[2:])):
        print(line, flush=True)
