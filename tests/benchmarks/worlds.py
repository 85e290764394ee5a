"""Maps' bytes, and huge worlds: python -m tests.benchmarks.worlds DEM FOLDER [PART ...]

The DEM is cropped or mirrored to each size. Maps are kept in the folder, which needs 10 GB free.
"""

import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import rasterio

import navcore
from navcore.pathfinding.building import terrain_graph
from tests.benchmarks.routes import run
from tests.bridge.supervising import Supervised
from tests.commands import NAVCORE
from tests.terrain import mirrored, write_dem

RANDOM = np.random.default_rng()


def apart(function, *arguments):
    """Call a function in a new process, whose memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def heights_of(dem):
    with rasterio.open(dem) as source:
        return source.read(1, masked=True).astype(np.float32).filled(np.nan), source.res[0]


def write_source(dem, side, path):
    heights, size = heights_of(dem)
    write_dem(path, mirrored(heights, side), size)


def baked(dem, folder, side, profiles=("adult",)):
    path = folder / f"{side}-{'-'.join(profiles)}.nav"
    if not path.exists():
        apart(write_source, dem, side, source := folder / "source.tif")
        flags = (word for name in profiles for word in ("--profile", name))
        seconds, peak = run("bake", source, "-o", path, "--learn", "none", *flags, cores=None)
        print(
            f"bake {path.stem}: {seconds:.1f} s, {1e6 * seconds / side**2:.2f} us a cell, "
            f"peak {peak / 1e9:.2f} GB, {path.stat().st_size / side**2:.1f} bytes a cell"
        )
    return path


def pairs(terrain, count, least_share=0.0):
    """Random cells, at least that share of the map's side apart along an axis."""
    side = terrain.shape[0]
    ends = RANDOM.integers(side, size=(2, 40 * count, 2))
    return (
        ends[:, np.abs(ends[0] - ends[1]).max(axis=1) >= least_share * side][:, :count]
        * terrain.cell_size
    )


def resident(path, small, budget=""):
    """Bytes a cell after so many random routes, beyond those of a process with its kernels.

    And the milliseconds that each of the last took.
    """
    navcore.load(small).routes([(0, 0), (90, 0)], [(8000, 8000), (0, 90)], threads=1, snap=1e3)
    os.environ["NAVCORE_MAX_MAP_BYTES"] = str(budget)
    process, counts, figures = psutil.Process(), (1, 9, 90, 900, 1000), {}
    before, terrain = process.memory_info().rss, navcore.load(path)
    for done, count in zip(np.cumsum(counts).tolist(), counts, strict=True):
        began = time.perf_counter()
        for pair in zip(*pairs(terrain, count), strict=True):
            terrain.route(*pair, snap=1e3)
        figures[done] = round((process.memory_info().rss - before) / np.prod(terrain.shape))
    return figures, round(1000 * (time.perf_counter() - began) / count, 2)


def sizes(dem, folder):
    for side in 300, 512, 1000, 1200, 2048:
        one, two = (baked(dem, folder, side, names) for names in (["adult"], ["adult", "mule"]))
        first, both = (path.stat().st_size / side**2 for path in (one, two))
        held = apart(resident, one, baked(dem, folder, 300))
        print(f"{side}: {first:.1f} bytes a cell, and {both - first:.1f}; resident {held}")
        held = apart(resident, one, baked(dem, folder, 300), 40 * side**2)
        print(f"  with a budget of 40 bytes a cell: {held}")


def crossings(path, count):
    """Microseconds for each point of routes across a map: new ones, and the same again."""
    terrain = navcore.load(path)
    terrain.routes(*pairs(terrain, 3, 0.7), threads=1, snap=1e3)
    seconds, points = np.zeros(2), 0
    for _ in range(count // 10):
        ends = pairs(terrain, 10, 0.7)
        for turn in range(2):
            began = time.perf_counter()
            routes = terrain.routes(*ends, threads=1, snap=1e3)
            seconds[turn] += time.perf_counter() - began
        points += sum(len(route.points) for route in routes)
    return 1e6 * seconds / points, 1000 * seconds / count


def served(path, count):
    """A server's peak bytes, after so many long routes and short ones, and then after a crowd."""

    def peak():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])

    with Supervised(NAVCORE, "serve", path) as server, server.client() as client:
        for _ in range(count // 10):
            client.routes(*(ends := pairs(client, 10, 0.7)), snap=1e3)
            near = ends[0] + RANDOM.uniform(-100, 100, (10, 2)) * client.cell_size
            client.routes(ends[0], near, snap=1e4)
        before, world, (starts, goals) = peak(), client.world(), pairs(client, count // 5)
        world.set_goals(world.spawn(starts, snap=1e4), goals, snap=1e4)
        for _ in range(300):
            world.step(0.1)
        return np.array([before, peak()])


def huge(dem, folder):
    for side in 1200, 4096, 10_000:
        (new, again), milliseconds = apart(crossings, path := baked(dem, folder, side), 1000)
        peak = served(path, 1000)
        print(
            f"across {side}: {new:.3f} us a point, and {again:.3f} again; "
            f"{milliseconds.round(2)} ms a route; peak {(peak / 1e6).round()} MB"
        )


def learning(dem, folder):
    """`fast` with learned landmarks, beside as many that are spread evenly."""
    heights, size = heights_of(dem)
    for side in 500, 1200:
        ground, least = mirrored(heights, side), terrain_graph._LEAST_PORTALS_TO_LEARN
        maps = {"learned": navcore.Map.from_heights(ground, size, "tobler")}
        terrain_graph._LEAST_PORTALS_TO_LEARN = np.inf
        maps["even"] = navcore.Map.from_heights(ground, size, "tobler")
        terrain_graph._LEAST_PORTALS_TO_LEARN, totals = least, np.zeros((2, 3))
        for turn in range(12):
            ends = pairs(maps["even"], 300)
            for row, terrain in enumerate(maps.values()):
                terrain._graph(None).potentials.load_all(), terrain._graph(None).trees.load_all()
                began = time.perf_counter()
                routes = terrain.routes(*ends, None, "fast", False, 1, snap=1e5)
                seconds, found = (
                    time.perf_counter() - began,
                    [one for one in routes if len(one.points)],
                )
                figures = (
                    seconds,
                    *(sum(getattr(one, name) for one in found) for name in ("expanded", "cost")),
                )
                totals[row] += np.multiply(figures, turn > 0)
        print(
            "{}: learned over even: time {:.2f}, expansions {:.2f}, cost {:.4f}".format(
                side, *totals[0] / totals[1]
            )
        )


if __name__ == "__main__":
    Path(sys.argv[2]).mkdir(exist_ok=True)
    for part in sys.argv[3:] or ("sizes", "huge", "learning"):
        globals()[part](sys.argv[1], Path(sys.argv[2]))
