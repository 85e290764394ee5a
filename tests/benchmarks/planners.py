"""Compares the planners on one thread: python -m tests.benchmarks.planners MAP.nav"""

import sys
import time

import numpy as np

import navcore
from navcore.inference import Model
from navcore.planning.planners import EFFORTS
from tests.terrain import centres, ground_nodes

PAIRS = 500


def measure(terrain, ends, planner):
    """Expansions, milliseconds and cost for each route; the time is the best of three batches."""
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        routes = terrain.routes(*ends, planner=planner, smooth=False, threads=1)
        seconds.append(time.perf_counter() - started)
    expanded, costs = np.array([(route.expanded, route.cost) for route in routes]).T
    return expanded.mean(), 1000 * min(seconds) / PAIRS, costs


def main(path):
    terrain = navcore.load(path)
    ends = centres(terrain, ground_nodes(terrain, np.random.default_rng(1), (2, PAIRS)))
    rows = {name: measure(terrain, ends, name) for name in EFFORTS}
    # Estimates of zero are raised to the landmarks' bound, which leaves only the tuned weight.
    Model.infer = lambda _, goals, threads: np.zeros((len(goals), terrain.heights.size), "f4")
    rows["learned, without its model"] = measure(terrain, ends, "learned")
    for name, (expanded, milliseconds, costs) in rows.items():
        excess = costs / rows["astar"][2] - 1
        print(
            f"{name:27}{expanded:9,.0f} nodes {milliseconds:7.2f} ms  "
            f"excess {np.nanmean(excess):.2%} on average, {np.nanmax(excess):.2%} at worst"
        )


if __name__ == "__main__":
    main(sys.argv[1])
