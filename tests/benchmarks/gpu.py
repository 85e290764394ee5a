"""Checks and times batches on a GPU: python -m tests.benchmarks.gpu MAP.nav [MOST_FIELDS]

The map should be bare terrain. Its models are timed too, for up to 64 goals.
"""

import sys
import timeit
from functools import partial

import numpy as np

import navcore
from navcore.pathfinding.fields.batches import copy_on_device
from navcore.pathfinding.inference.adapters import best_adapter
from navcore.threads import available
from tests.benchmarks.inference import time_batches
from tests.terrain import centres, ground_nodes


def milliseconds(call):
    return 1000 * min(timeit.repeat(call, number=1, repeat=5))


def report(path, most=1024):
    cpu, gpu = (navcore.load(path, device=name) for name in ("cpu", "gpu"))
    adapter, graph, random = best_adapter(), gpu._graph(None), np.random.default_rng(0)
    yield adapter.name + ("" if adapter.is_hardware else ": software, so these are not a GPU's")
    yield f" fields  on device  read back   one core{available():5} cores, in ms"
    wins_from = None
    for count in (4**power for power in range(8) if 4**power <= most):
        nodes = ground_nodes(cpu, random, count)
        on_cpu, on_gpu = (partial(m.cost_fields, centres(m, nodes), None, "to") for m in (cpu, gpu))
        np.testing.assert_array_equal(on_gpu(), on_cpu())
        copy = copy_on_device(graph, adapter.device)
        parts = np.array_split(nodes, -(-count // copy.most_fields))
        left = sum(milliseconds(partial(copy.spread, graph.backward, part)) for part in parts)
        times = left, *map(milliseconds, (on_gpu, partial(on_cpu, threads=1), on_cpu))
        wins_from = (wins_from or count) if times[1] < times[3] else None
        yield f"{count:7,}" + "".join(f"{one:11.2f}" for one in times)
    yield f"Read back, it beats all cores from {wins_from} fields" if wins_from else "The CPU wins"
    for model in graph.info.models:
        for terrain in cpu, gpu:
            count, seconds = max(time_batches(terrain, model, min(most, 64)).items())
            yield f"{model}, {terrain.provider}: {1000 * seconds / count:.2f} ms a map"


if __name__ == "__main__":
    for line in report(sys.argv[1], *map(int, sys.argv[2:])):
        print(line, flush=True)
