"""Routes beside their peers: python -m tests.benchmarks.routes DEM [PART ...]

The DEM has square cells in metres and no holes. It is cropped or mirrored to each size. The two
sides of a ratio take turns on the same fresh pairs, since a shared machine's speed drifts.
"""

import functools
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio

import navcore
from tests import earthworks, odd_ground
from tests.benchmarks import peers
from tests.commands import NAVCORE
from tests.oracles.routes import polyline_cost
from tests.terrain import centres, ground_nodes, mirrored, write_dem

RANDOM = np.random.default_rng()


def timed(call):
    began = time.perf_counter()
    result = call()
    return time.perf_counter() - began, result


def run(*arguments, cores=1):
    """The seconds and peak bytes of a `navcore` process on so many cores, or on all."""
    began, core = time.perf_counter(), sorted(os.sched_getaffinity(0))[:cores]
    process = subprocess.Popen(
        [NAVCORE, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, core),
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss * 1024


class Maps:
    def __init__(self, dem, folder):
        with rasterio.open(dem) as source:
            self._heights, self.size = source.read(1).astype(np.float32), source.res[0]
        self.folder, self._paths = folder, {}
        self.path(300), self.path(1100)  # These may compile the kernels.

    def heights(self, side):
        return mirrored(self._heights, side)

    def bake(self, side):
        dem, path = (
            write_dem(self.folder / "dem.tif", self.heights(side), self.size),
            self.folder / f"{side}.nav",
        )
        path.unlink(missing_ok=True)
        self._paths[side] = path
        return run("bake", dem, "-o", path, "--profile", "tobler", "--learn", "none")

    def path(self, side):
        if side not in self._paths:
            self.bake(side)
        return self._paths[side]

    def load(self, side):
        terrain = navcore.load(self.path(side))
        for planner in ("astar", "exact", "fast"):
            for smooth in (False, True):
                terrain.route((0, 0), (90, 90), planner=planner, smooth=smooth)
        if side <= 1200:  # Work out all its tiles, as use soon would.
            graph = terrain._graph(None)
            for array in graph.costs, graph.potentials, graph.trees:
                array.load_all()
        return terrain


def race(terrain, planner, peer, rounds, count):
    """Prints times beside a peer that gives the least cost between two nodes."""
    ways = {
        "in a batch": lambda ends: terrain.routes(*ends, planner=planner, smooth=False, threads=1),
        "a call each": lambda ends: [
            terrain.route(*pair, None, planner, False) for pair in zip(*ends, strict=True)
        ],
        "in a batch, smoothed": lambda ends: terrain.routes(*ends, planner=planner, threads=1),
    }
    seconds, excess = dict.fromkeys(["peer", *ways], 0.0), []
    for turn in range(rounds * len(ways)):
        name, nodes = list(ways)[turn % len(ways)], ground_nodes(terrain, RANDOM, (2, count))
        ours, routes = timed(functools.partial(ways[name], centres(terrain, nodes)))
        theirs, least = timed(lambda: [peer(*pair)[0] for pair in nodes.T.tolist()])  # noqa: B023
        seconds[name] += ours
        seconds["peer"] += theirs / len(ways)
        if "smoothed" not in name:
            excess += [
                route.cost / cost - 1 for route, cost in zip(routes, least, strict=True) if cost
            ]
    for name, total in seconds.items():
        print(f"  {name:22}{1000 * total / rounds / count:9.3f} ms {seconds['peer'] / total:7.1f}x")
    print(
        f"  excess: {np.mean(excess):.3%} on average, {max(excess):.3%} at worst, of {len(excess)}"
    )


def exact(maps):
    print("exact, 300: tcod's CustomGraph")
    race(maps.load(300), "exact", peers.tcod_routes(maps.heights(300), maps.size), 4, 100)


def fields(maps):
    for side, count in (300, 100), (1200, 15):
        terrain, peer = maps.load(side), peers.scipy_fields(maps.heights(side), maps.size)
        seconds = []
        for node in ground_nodes(terrain, RANDOM, count + 1):
            point, (theirs, expected) = centres(terrain, node), timed(functools.partial(peer, node))
            (away, field), (towards, _) = (
                timed(functools.partial(terrain.cost_field, point, direction=way))
                for way in ("from", "to")
            )
            np.testing.assert_allclose(field.ravel(), expected, rtol=1e-6)
            seconds.append((theirs, away, towards))
        theirs, away, towards = 1000 * np.mean(seconds[1:], axis=0)
        print(
            f"field, {side}: scipy {theirs:.1f} ms; from {away:.1f} ms, {theirs / away:.1f}x; "
            f"to {towards:.1f} ms, {theirs / towards:.1f}x"
        )


def batches(maps):
    for side, checked in (300, 64), (1200, 8):
        terrain, peer = maps.load(side), peers.scipy_fields(maps.heights(side), maps.size)
        nodes, rounds = ground_nodes(terrain, RANDOM, 256), []
        batch = functools.partial(terrain.cost_fields, centres(terrain, nodes), threads=1)
        for _ in range(3):
            ours, found = timed(batch)
            theirs, expected = timed(functools.partial(peer, nodes[:checked]))
            np.testing.assert_allclose(found[:checked].reshape(checked, -1), expected, rtol=1e-4)
            rounds.append((1000 * theirs / checked, 1000 * ours / len(nodes)))
            del found
        theirs, ours = np.median(rounds, axis=0)
        print(f"batch, {side}: scipy {theirs:.1f} ms; navcore {ours:.2f} ms, {theirs / ours:.1f}x")


def fast(maps):
    (ours, _), (peer, theirs) = maps.bake(1200), peers.cch_routes(maps.heights(1200), maps.size)
    print(
        f"fast, 1200: routingkit-cch builds in {theirs:.1f} s; "
        f"a whole bake {ours:.1f} s, {ours / theirs:.2f} of it"
    )
    race(maps.load(1200), "fast", peer, 5, 200)


def large(maps):
    terrain = maps.load(4096)

    def astar(*nodes):
        return (terrain.route(*centres(terrain, np.array(nodes)), None, "astar", False).cost,)

    print("fast, 4096: astar")
    race(terrain, "fast", astar, 2, 20)
    excess = []
    for start, *goals in ground_nodes(terrain, RANDOM, (20, 101)):
        least = terrain.cost_field(centres(terrain, start)).ravel()[goals]
        routes = terrain.routes(
            centres(terrain, start), centres(terrain, goals), None, "fast", False
        )
        excess += [route.cost / cost - 1 for route, cost in zip(routes, least, strict=True)]
    print(
        f"  against fields: {np.mean(excess):.3%} on average, "
        f"{max(excess):.3%} at worst, of {len(excess)}"
    )


def threads(maps):
    for side, planner in (300, "exact"), (1200, "fast"):
        terrain, seconds = maps.load(side), np.zeros(2)
        for turn in range(11):
            ends = centres(terrain, ground_nodes(terrain, RANDOM, (2, 2000)))
            for count in (1, 2):
                call = functools.partial(terrain.routes, *ends, planner=planner, threads=count)
                seconds[count - 1] += timed(call)[0] * (turn > 0)
        print(f"two threads, {planner}, {side}: {seconds[0] / seconds[1]:.2f}x")


def bake(maps):
    (small, _), (big, peak) = maps.bake(1300), maps.bake(4096)
    print(
        f"bake: 1300 in {small:.1f} s, 4096 in {big:.1f} s, {big / small:.1f}x; "
        f"peak {peak / 1e9:.2f} GB; {maps.path(4096).stat().st_size / 4096**2:.1f} bytes a cell"
    )


def process(maps):
    def once(side):
        start, goal = (f"{x},{y}" for x, y in RANDOM.uniform(0, (side - 1) * maps.size, (2, 2)))
        return run("route", maps.path(side), "--from", start, "--to", goal, "--planner", "auto")[0]

    small, big = np.median([[once(300), once(4096)] for _ in range(9)], axis=0)
    print(f"navcore route: 300 in {small:.2f} s, 4096 in {big:.2f} s, {big / small:.2f}x")


def repair(maps):
    terrains, kinds = (
        [maps.load(300), maps.load(4096)],
        {"block": (), "unblock": (), "scale_cost": (0.5,)},
    )

    def edit(terrain):
        area = navcore.Box(
            centres(terrain, ground_nodes(terrain, RANDOM, None)), [5 * maps.size] * 2
        )
        seconds = [
            timed(functools.partial(getattr(terrain, kind), area, *rest))[0]
            for kind, rest in kinds.items()
        ]
        # What an edit leaves to the next query is counted too.
        seconds.append(timed(lambda: terrain.route(area.centre, area.centre, planner="fast"))[0])
        terrain.scale_cost(area, 1)
        return seconds

    small, big = 1000 * np.mean(
        [[edit(terrain) for terrain in terrains] for _ in range(201)][1:], axis=0
    )
    for name, here, there in zip([*kinds, "the next query"], small, big, strict=True):
        print(f"repair, {name}: 300 in {here:.2f} ms, 4096 in {there:.2f} ms, {there / here:.2f}x")


def craters(maps):
    """On terrain of 1 m cells, which is the DEM at a thirtieth of its width, and half as steep."""
    terrains = [navcore.Map.from_heights(maps.heights(side) / 60, 1) for side in (300, 4096)]
    build = peers.detour_routes(maps.heights(1025) / 60, 1.0, maps.folder)[1] / 16**2

    def crater(terrain):
        began = time.perf_counter()
        patch, row, column = earthworks.dig(terrain, earthworks.crater, 21, RANDOM)
        dug = time.perf_counter() - began
        ends = (np.array([row, column]) + [[0], [len(patch) - 1]]) // 64
        return (
            dug,
            timed(lambda: terrain.route((0, 0), (5, 5)))[0],
            build * (np.ptp(ends, 0) + 1).prod(),
        )

    for terrain in terrains:
        terrain.route((0, 0), (200, 200))
    crater(terrains[0].copy())  # This loads the kernels.
    rounds = 1000 * np.array([[crater(terrain) for terrain in terrains] for _ in range(31)])
    for side, first, (dug, after, recast) in zip(
        (300, 4096), rounds[0], rounds[1:].mean(0), strict=True
    ):
        print(
            f"crater, {side}: {dug:.1f} ms, and the next route {after:.1f} ms; the first time "
            f"{first[0]:.1f} and {first[1]:.0f} ms; Recast's tiles {recast:.1f} ms"
        )


def _edits(side, size):
    width = (side - 1) * size
    road = navcore.Polygon([(0, 0), (size, 0), (width, width), (width - size, width)])

    def links(span, share):
        return lambda terrain: earthworks.add_links(terrain, 1000, span, share, RANDOM)

    def works(cells):
        kinds = earthworks.WORKS * 200
        return lambda terrain: [earthworks.dig(terrain, work, cells, RANDOM) for work in kinds]

    return {
        "a road at half cost": lambda terrain: terrain.scale_cost(road, 0.5),
        "1,000 ladders": links(3, 0),
        "1,000 zip lines": links(25, 0.2),
        "1,000 ferries": links(side // 2, 0.4),
        "1,000 teleporters": links(side // 2, 0),
        "1,000 short teleporters": links(side // 12, 0),
        "1,000 earthworks of 6 cells": works(6),
        "1,000 earthworks of 20 cells": works(20),
    }


def edited(maps):
    def plan(terrain, ends, planner="auto"):
        seconds, routes = timed(lambda: terrain.routes(*ends, None, planner, False, 1))
        return 1000 * seconds / len(routes), np.array([route.cost for route in routes])

    for side in 300, 1200, 4096:
        bare = maps.load(side)
        for name, edit in _edits(side, maps.size).items():
            edit(terrain := bare.copy())
            warming, ends = centres(bare, ground_nodes(bare, RANDOM, (2, 2, 300)))
            first, _ = plan(terrain, warming[:, :1])
            plan(bare, warming), plan(terrain, warming)
            (before, _), (after, costs) = plan(bare, ends), plan(terrain, ends)
            exact, least = plan(terrain, ends[:, :30], "exact")
            print(
                f"{side}, {name}: auto {after:.2f} ms, {after / before:.1f}x, at worst "
                f"{(costs[:30] / least).max() - 1:.1%} over exact, which takes {exact:.1f} ms; "
                f"the first route {first / 1000:.2f} s"
            )


def odd(maps):
    for name, factors in {
        "discs at 100 times the cost": odd_ground.blobs(1200, 100),
        "a road that weaves along a border": odd_ground.weave(1200, 0.1),
        "dear stripes, three cells apart": odd_ground.stripes(1200, 10, 3, 0.2),
        "a maze of rooms two cells wide": odd_ground.maze(1200, np.nan, 3),
    }.items():
        terrain = odd_ground.edited(maps.path(1200), factors)
        *ends, least = odd_ground.priced_pairs(terrain, 4, 25)
        seconds, routes = timed(functools.partial(terrain.routes, *ends, None, "fast", False, 1))
        excess = np.array([route.cost for route in routes]) / least - 1
        print(f"1200, {name}: {1000 * seconds / len(least):.1f} ms, {excess.max():.1%} at worst")


def detour(maps):
    for side in (300, 1200):
        terrain, (peer, build) = (
            maps.load(side),
            peers.detour_routes(maps.heights(side), maps.size, maps.folder),
        )
        nodes = ground_nodes(terrain, RANDOM, (2, 500))
        theirs, lines = timed(lambda: [peer(*pair) for pair in nodes.T.tolist()])  # noqa: B023
        ours, routes = timed(functools.partial(terrain.routes, *centres(terrain, nodes), threads=1))
        ratios = []
        for line, route in zip(lines, routes, strict=True):
            if len(line) > 1 and route.cost:
                line = np.abs(line.astype(float) - (0, (side - 1) * maps.size))
                ratios.append(walked(terrain, line) / route.cost)
        print(
            f"Detour, {side}: builds in {build:.1f} s; {2 * theirs:.2f} ms a route, "
            f"against {2 * ours:.2f} ms for auto, smoothed; reaches {len(ratios)} of 500, "
            f"in {np.median(ratios):.2f} times the time (median)"
        )


def walked(terrain, line):
    """The Tobler seconds along a line in the plane, in steps of about a cell."""
    legs = [
        np.linspace(
            here, there, int(np.hypot(*(there - here)) / terrain.cell_size) + 1, endpoint=False
        )
        for here, there in itertools.pairwise(line)
        if (here != there).any()
    ]
    points = np.vstack([*legs, line[-1]])
    return polyline_cost(np.column_stack([points, terrain.height_at(points)]), "tobler")


PARTS = exact, fields, batches, fast, bake, large, threads, process, repair, craters, edited
PARTS += odd, detour

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        shared = Maps(sys.argv[1], Path(temporary))
        for part in PARTS:
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(shared)
                sys.stdout.flush()
