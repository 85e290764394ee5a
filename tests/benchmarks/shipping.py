"""A packaged server's figures: python -m tests.benchmarks.shipping MAP.nav PACKAGE [PYTHON]

PYTHON is one that has a prebuilt wheel installed.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

import navcore
from navcore import AgentState
from tests.bridge.supervising import Supervised
from tests.commands import NAVCORE

_ROUNDS, _AGENTS = 15, 10_000


def _seconds(python, script):
    began = time.perf_counter()
    subprocess.run([python or sys.executable, "-I", "-c", script], check=True)
    return time.perf_counter() - began


def _first_tick(program, ends):
    """The seconds from its start to a tick with a route, and its resident bytes then."""
    began = time.perf_counter()
    with Supervised(program) as server, server.client() as client:
        world = client.world()
        world.set_goals(world.spawn(ends[0]), ends[1])
        while world.step(0.1).states[0] == AgentState.PLANNING:
            pass
        return time.perf_counter() - began, psutil.Process(server.process.pid).memory_info().rss


def starts(path, program, python, ends):
    script = f"import navcore; navcore.load({str(path)!r}).route(*{ends.tolist()})"
    rounds = [
        (
            _seconds(python, "import numpy, zmq"),
            *_first_tick(program, ends),
            _seconds(python, script),
        )
        for _ in range(_ROUNDS)
    ]
    imports, tick, resident, route = map(statistics.median, zip(*rounds, strict=True))
    print(f"import numpy, zmq: {imports:.3f} s")
    print(f"first tick: {tick:.3f} s, {tick / imports:.2f}x, with {resident / 1e6:.0f} MB resident")
    print(
        f"first route, {'prebuilt' if python else 'cached'}: {route:.3f} s, {route / imports:.2f}x"
    )


def _jobs(client, points):
    world = client.world(threads=1, search_budget=10**9)
    world.set_goals(
        world.spawn(points[0] * 0.02 + points[0].mean(axis=0), snap=1e3), points[1], snap=1e3
    )
    world.step(1)
    return {
        "tick": lambda: world.step(1),
        "routes": lambda: client.routes(*points[:, :500], threads=1),
        "exact routes": lambda: client.routes(*points[:, :200], planner="exact", threads=1),
        "fields": lambda: [client.cost_field(point) for point in points[0, :5]],
    }


def speeds(path, program, points):
    with (
        Supervised(program) as packaged,
        Supervised(NAVCORE, "serve", path) as in_place,
        packaged.client() as one,
        in_place.client() as other,
    ):
        both = _jobs(one, points), _jobs(other, points)
        for name in both[0]:
            times = np.array([[_timed(jobs[name]) for jobs in both] for _ in range(_ROUNDS)])
            print(f"{name}, packaged over in place: {np.median(times[:, 0] / times[:, 1]):.3f}x")


def _timed(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


if __name__ == "__main__":
    path, package, *python = (Path(word).absolute() for word in sys.argv[1:])
    files = [file for file in package.rglob("*") if file.is_file() and not file.is_symlink()]
    print(f"{sum(file.stat().st_size for file in files if file.suffix != '.nav') / 1e6:.0f} MB")
    terrain = navcore.load(path)
    middle = np.divide(terrain.shape[::-1], 2) * terrain.cell_size
    points = terrain.random_points(middle, 2 * _AGENTS)[:, :2].reshape(2, -1, 2)
    starts(path, package / "navcore-server", python and python[0], points[:, 0])
    speeds(path, package / "navcore-server", points)
