"""Recast and Detour on a level, by RecastDemo's stages. Points are navcore's: z is up."""

import ctypes
import subprocess
import time
from ctypes import c_int, c_void_p
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navcore_bake.level.options import LevelOptions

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


def y_up(points):
    return np.ascontiguousarray(np.asarray(points)[..., [0, 2, 1]] * (1, 1, -1), np.float32)


def z_up(points):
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
        vertices, indices = y_up(own), np.arange(3 * len(own), dtype=np.int32)
        box = np.sort(y_up(np.column_stack([box, (own[..., 2].min(), own[..., 2].max())])), axis=0)
        began = time.process_time()
        library.build_tile(
            np.float32(settings), vertices, len(indices), indices, len(own), box, border
        )
        seconds += time.process_time() - began
    return seconds


class Navmesh:
    def __init__(self, vertices, triangles, folder, settings=DEMO):
        self._library = _compile(folder)
        vertices, triangles = y_up(vertices), np.ascontiguousarray(triangles, np.int32)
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
        return z_up(points)

    def nearest(self, points, reach=DEMO_REACH):
        """NaN where no polygon is within reach."""
        points = y_up(points)
        self._library.snap(self._query, np.abs(y_up(reach)), points, len(points))
        return z_up(points)

    def routes(self, starts, goals, reach=DEMO_REACH):
        pairs, count = y_up(np.stack([starts, goals], axis=1)), len(starts)
        corners = np.ones((count, _LONGEST_PATH, 3), np.float32)  # so no page faults are timed
        counts, seconds = np.empty(count, np.int32), np.empty(count)
        reach = np.abs(y_up(reach))
        self._library.route(self._query, reach, pairs, count, corners, counts, seconds)
        paths = [z_up(path[:used]) for path, used in zip(corners, counts, strict=True)]
        return Answers(counts > 0, paths, seconds)


def surface_points(mesh, count, random):
    """Evenly over the triangles that face up at 45 degrees or less, whatever either side made."""
    corners = mesh.vertices[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = normals[:, 2] * (normals[:, 2] >= np.hypot(normals[:, 0], normals[:, 1]))
    chosen = random.choice(len(corners), count, p=areas / areas.sum())
    return np.einsum("pc,pcx->px", random.dirichlet((1, 1, 1), count), corners[chosen])


def agreement(level, navmesh, points, within=1.0):
    """Over pairs of the points: the share on which both agree, and the share that Detour joins.

    Each side takes its nearest floor `within` that distance. A point with none reaches nothing.
    """
    snapped = level.nearest_walkable(points, within), navmesh.nearest(points, (within,) * 3)
    ours, theirs = (
        (np.linalg.norm(each - points, axis=1) <= within).reshape(-1, 2).all(axis=1)
        for each in snapped
    )
    ours[ours] = level.reachable(snapped[0][::2][ours], snapped[0][1::2][ours])
    theirs &= navmesh.routes(points[::2], points[1::2], (within,) * 3).reached
    return np.mean(ours == theirs), theirs.mean()
