"""Recast and Detour on a level, with RecastDemo's settings. Points are navcore's: z is up.

`python -m tests.benchmarks.recast LEVEL.obj...` compares what each side can reach.
"""

import ctypes
import subprocess
import sys
import tempfile
import time
from ctypes import c_int, c_void_p
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_floorplan
from tests.levels import graph_of, points_of

SAME_BODY = LevelOptions(radius=0.6, height=2.0, step=0.9, steepest_floor=45.0, max_drop=0.0)
DEMO_REACH = (2, 2, 4)  # how far RecastDemo looks for a polygon
_LONGEST_PATH = 256


class Settings(NamedTuple):
    """Metres and degrees. The defaults are RecastDemo's."""

    cell: float = 0.3
    voxel: float = 0.2  # its height
    radius: float = 0.6
    height: float = 2.0
    climb: float = 0.9
    slope: float = 45.0


DEMO = Settings()


class Answers(NamedTuple):
    reached: np.ndarray
    paths: list  # the corners of each; none where it does not reach
    seconds: np.ndarray  # for findNearestPoly twice, findPath and findStraightPath, inside C++


def _y_up(points):
    return np.ascontiguousarray(np.asarray(points)[..., [0, 2, 1]] * (1, 1, -1), np.float32)


def _z_up(points):
    return points[..., [0, 2, 1]].astype(float) * (1, -1, 1)


def _compile(folder):
    source, built = Path(__file__).with_name("recast_level.cpp"), folder / "recast_level.so"
    if not built.exists():
        options = "-O3", "-std=c++17", "-shared", "-fPIC", "-I/usr/include/recastnavigation"
        subprocess.run(["g++", *options, source, "-o", built, "-lRecast", "-lDetour"], check=True)
    library, array = ctypes.CDLL(str(built)), np.ctypeslib.ndpointer(flags="C")
    library.build.argtypes, library.build.restype = [array, array, c_int, array, c_int], c_void_p
    library.build_tile.argtypes = [array, array, c_int, array, c_int, array, c_int]
    library.measure.argtypes = [c_void_p, array]
    library.draw.argtypes = [c_void_p, c_int, array, c_int]
    library.snap.argtypes = [c_void_p, array, array, c_int]
    library.route.argtypes = [c_void_p, array, array, c_int, array, array, array]
    return library


def tile_seconds(corners, low, high, cells, folder, settings=DEMO):
    """CPU time for Recast to build the tiles of that many cells that meet a rectangle.

    Picking each tile's share of the (N, 3, 3) `corners` is not timed.
    """
    library, side, seconds = _compile(folder), cells * settings.cell, 0.0
    border = int(np.ceil(settings.radius / settings.cell - 1e-6)) + 3
    margin, lows, highs = border * settings.cell, corners.min(axis=1), corners.max(axis=1)
    first, last = np.floor(np.array([low, high]) / side).astype(int)
    for tile in np.ndindex(*(last - first + 1)):
        box = np.array([first + tile, first + tile + 1]) * side + [[-margin], [margin]]
        own = corners[((lows[:, :2] <= box[1]) & (highs[:, :2] >= box[0])).all(axis=1)]
        vertices, indices = _y_up(own), np.arange(3 * len(own), dtype=np.int32)
        box = np.sort(_y_up(np.column_stack([box, (own[..., 2].min(), own[..., 2].max())])), axis=0)
        began = time.process_time()
        library.build_tile(
            np.float32(settings), vertices, len(indices), indices, len(own), box, border
        )
        seconds += time.process_time() - began
    return seconds


class Navmesh:
    def __init__(self, vertices, triangles, folder, settings=DEMO):
        self._library = _compile(folder)
        vertices, triangles = _y_up(vertices), np.ascontiguousarray(triangles, np.int32)
        began = time.process_time()
        self._query = self._library.build(
            np.float32(settings), vertices, len(vertices), triangles, len(triangles)
        )
        self.bake_seconds = time.process_time() - began
        assert self._query, "Recast found no floor"
        sizes = np.empty(3, np.int32)
        self._library.measure(self._query, sizes)
        self.bytes, self.polygons, self.vertices = sizes.tolist()

    def random_points(self, count, seed=0):
        """Evenly by area."""
        points = np.empty((count, 3), np.float32)
        self._library.draw(self._query, seed, points, count)
        return _z_up(points)

    def nearest(self, points, reach=DEMO_REACH):
        """NaN where no polygon is within reach."""
        points = _y_up(points)
        self._library.snap(self._query, np.abs(_y_up(reach)), points, len(points))
        return _z_up(points)

    def routes(self, starts, goals, reach=DEMO_REACH):
        pairs, count = _y_up(np.stack([starts, goals], axis=1)), len(starts)
        corners = np.ones((count, _LONGEST_PATH, 3), np.float32)  # so no page faults are timed
        counts, seconds = np.empty(count, np.int32), np.empty(count)
        reach = np.abs(_y_up(reach))
        self._library.route(self._query, reach, pairs, count, corners, counts, seconds)
        paths = [_z_up(path[:used]) for path, used in zip(corners, counts, strict=True)]
        return Answers(counts > 0, paths, seconds)


def surface_points(plan, count, random):
    """Evenly over the triangles that face up at 45 degrees or less, whatever either side made."""
    corners = plan.vertices[plan.triangles].astype(float)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = normals[:, 2] * (normals[:, 2] >= np.hypot(normals[:, 0], normals[:, 1]))
    chosen = random.choice(len(corners), count, p=areas / areas.sum())
    return np.einsum("pc,pcx->px", random.dirichlet((1, 1, 1), count), corners[chosen])


def agreement(plan, navmesh, points, within=1.0):
    """Over pairs of the points: the share on which both agree, and the share that Detour joins.

    Each side takes its nearest floor `within` that distance. A point with none reaches nothing.
    """
    distances, nodes = KDTree(points_of(plan)).query(points)
    regions = np.where(distances <= within, connected_components(graph_of(plan))[1][nodes], np.nan)
    on_mesh = navmesh.nearest(points, (within,) * 3)
    is_near = np.linalg.norm(on_mesh - points, axis=1) <= within
    theirs = navmesh.routes(points[::2], points[1::2], (within,) * 3).reached
    theirs &= is_near[::2] & is_near[1::2]
    return np.mean((regions[::2] == regions[1::2]) == theirs), theirs.mean()


def compare(path, folder, pairs=10_000):
    began, random = time.perf_counter(), np.random.default_rng(0)
    plan = read_floorplan(path, SAME_BODY)
    seconds, navmesh = time.perf_counter() - began, Navmesh(plan.vertices, plan.triangles, folder)
    print(f"{path.name}: floors in {seconds:.2f} s, Recast in {navmesh.bake_seconds:.2f} s")
    drawn = {
        "the triangles": surface_points(plan, 2 * pairs, random),
        "Recast's mesh": navmesh.random_points(2 * pairs),
        "navcore's nodes": random.choice(points_of(plan), 2 * pairs),
    }
    for name, points in drawn.items():
        agreed, joined = agreement(plan, navmesh, points)
        print(f"  points from {name}: {agreed:.2%} agree; Detour joins {joined:.1%}")
    answers = navmesh.routes(*np.split(drawn["Recast's mesh"], 2))
    every, found = answers.seconds.mean() * 1e6, answers.seconds[answers.reached].mean() * 1e6
    print(f"  Detour: {every:.1f} µs a query, {found:.1f} µs where it finds a path")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        read_floorplan(Path(sys.argv[1]), SAME_BODY)  # loads the kernels
        for name in sys.argv[1:]:
            compare(Path(name), Path(scratch))
