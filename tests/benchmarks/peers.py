"""Other planners, given the same directed Tobler graph. Each is called as its manual advises."""

import ctypes
import subprocess
import time
from ctypes import c_float, c_int, c_void_p
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

STEPS = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]
PER_SECOND = 1000  # tcod and RoutingKit take whole numbers


def tobler_planes(heights, size):
    """For each step, the seconds that it takes from each cell; NaN if it leaves the map."""
    padded, (rows, columns) = (
        np.pad(heights.astype(float), 1, constant_values=np.nan),
        heights.shape,
    )
    for row, column in STEPS:
        run = size * np.hypot(row, column)
        rise = padded[1 + row : 1 + row + rows, 1 + column : 1 + column + columns] - heights
        yield (row, column), run * 0.6 * np.exp(3.5 * np.abs(rise / run + 0.05))


def tobler_arcs(heights, size):
    arcs = []
    for (row, column), plane in tobler_planes(heights, size):
        tails = np.flatnonzero(np.isfinite(plane))
        arcs.append((tails, tails + row * heights.shape[1] + column, plane.ravel()[tails]))
    return [np.concatenate(column) for column in zip(*arcs, strict=True)]


def _whole(seconds):
    return np.minimum(np.nan_to_num(seconds) * PER_SECOND, 1e8).round().astype(np.int32)


def scipy_fields(heights, size):
    tails, heads, seconds = tobler_arcs(heights, size)
    graph = csr_array((seconds, (tails.astype(np.int32), heads.astype(np.int32))))
    return lambda source: dijkstra(graph, indices=source)


def tcod_routes(heights, size):
    import tcod.path

    graph, columns = tcod.path.CustomGraph(heights.shape), heights.shape[1]
    for (row, column), plane in tobler_planes(heights, size):
        # tcod charges the cell that a step enters.
        graph.add_edge((row, column), 1, cost=np.roll(_whole(plane), (row, column), (0, 1)))
    least = 0.6 * size * PER_SECOND
    graph.set_heuristic(cardinal=int(least), diagonal=int(least * 2**0.5))

    def route(start, goal):
        finder = tcod.path.Pathfinder(graph)
        finder.add_root(divmod(start, columns))
        path = finder.path_to(divmod(goal, columns))
        return finder.distance[divmod(goal, columns)] / PER_SECOND, path

    return route


def _dissection(cells):
    """Nested dissection, which on a grid is simply cutting it in half again and again."""
    if cells.size <= 4:
        return cells.ravel().tolist()
    cells = cells if cells.shape[0] >= cells.shape[1] else cells.T
    middle = len(cells) // 2
    return _dissection(cells[:middle]) + _dissection(cells[middle + 1 :]) + cells[middle].tolist()


def cch_routes(heights, size):
    """Also returns the seconds that contracting and customising took.

    Its order is given to it free of charge. Its own inertial flow takes several times as long.
    """
    import routingkit_cch as kit

    tails, heads, seconds = tobler_arcs(heights, size)
    tails, heads, weights = tails.tolist(), heads.tolist(), _whole(seconds).tolist()
    order = _dissection(np.arange(heights.size).reshape(heights.shape))
    began = time.perf_counter()
    query = kit.CCHQuery(kit.CCHMetric(kit.CCH(order, tails, heads, False), weights))
    build = time.perf_counter() - began

    def route(start, goal):
        result = query.run(start, goal)
        return result.distance / PER_SECOND, result.node_path

    return route, build


def detour_routes(heights, size, folder):
    """Also returns the seconds that the navmesh took. A route is its (x, row * size) corners."""
    source, built = Path(__file__).with_name("detour.cpp"), folder / "detour.so"
    options = "-O3", "-std=c++17", "-shared", "-fPIC", "-I/usr/include/recastnavigation"
    subprocess.run(["g++", *options, source, "-o", built, "-lRecast", "-lDetour"], check=True)
    library, floats = ctypes.CDLL(str(built)), np.ctypeslib.ndpointer(np.float32, flags="C")
    library.build.argtypes, library.build.restype = [floats, c_int, c_float], c_void_p
    library.route.argtypes = [c_void_p, floats, c_float, floats, c_int]
    began, corners = time.perf_counter(), np.empty((4096, 3), np.float32)
    query = library.build(heights, len(heights), size)
    build = time.perf_counter() - began

    def route(*nodes):
        cells = [divmod(node, len(heights)) for node in nodes]
        ends = np.array([(x * size, heights[z, x], z * size) for z, x in cells], np.float32)
        return corners[: library.route(query, ends, size, corners, len(corners)), ::2].copy()

    return route, build
