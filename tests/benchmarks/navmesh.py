"""Finding floors beside Recast, on one thread: `python -m tests.benchmarks.navmesh LEVEL...`

A level is OBJ, glTF or a Quake map, whose visible faces are taken. A village is always added. Both
sides get the same triangles, body and cell size. Times are the least of several rounds.
"""

import math
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

import navcore
from navcore.ground.structures import Placement, Site
from navcore.ground.voxels.settings import Agility, VoxelSettings
from navcore.storage.manifest import BodyInfo
from navcore.terrain.surface import Surface
from navcore_bake.level.bsp import read_bsp
from navcore_bake.level.gltf import read_gltf
from navcore_bake.level.obj import read_obj
from tests import village
from tests.benchmarks.recast import DEMO, Navmesh, Settings, tile_seconds

ROUNDS = 7
PERSON = Settings(cell=0.1, voxel=0.1, radius=0.3, height=1.8, climb=0.4)
PLAYER = Settings(cell=0.125, voxel=0.125, radius=0.5, height=1.75, climb=0.5625)


def voxel_settings(theirs, max_drop=2.0):
    body = BodyInfo(
        theirs.radius, theirs.height, theirs.climb, math.tan(math.radians(theirs.slope))
    )
    return VoxelSettings(body, (body,), theirs.cell, Agility(max_drop))


def read_level(path):
    if path.suffix == ".bsp":
        bsp = read_bsp(path, None)
        return navcore.Mesh(bsp.vertices / 32, bsp.triangles)
    scene = read_obj(path) if path.suffix == ".obj" else read_gltf(path)[0]
    return navcore.Mesh(scene.vertices[:, [0, 2, 1]] * (1, -1, 1), scene.triangles)


def timed(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def bake(vertices, triangles, settings):
    return Site(settings, baked=[Placement(navcore.Mesh(vertices, triangles))]).floorplan


def compare_bakes(name, mesh, theirs, folder):
    settings, times = voxel_settings(theirs), []
    for round_ in range(ROUNDS):
        vertices = mesh.vertices + (0, 0, round_ / 1024)  # so that nothing is remembered
        bare, _ = timed(bake, vertices, mesh.triangles, replace(settings, agility=Agility(0)))
        whole, plan = timed(bake, vertices + (0, 0, 1), mesh.triangles, settings)
        navmesh = Navmesh(vertices, mesh.triangles, folder, theirs)
        times.append((bare, whole, navmesh.bake_seconds))
    bare, whole, recast = 1e3 * np.min(times, axis=0)
    corners = shapely.get_coordinates([floor.outline for floor in plan.floors])
    print(
        f"{name}, {theirs.cell} m: {bare:.0f} ms against {recast:.0f}: {bare / recast:.2f}; "
        f"with {len(plan.links)} drops {whole / recast:.2f}. {len(plan.floors)} floors, "
        f"{len(np.unique(corners, axis=0))} vertices; Recast {navmesh.polygons} polygons, "
        f"{navmesh.vertices} vertices, {navmesh.bytes:,} bytes"
    )


def hillside(cells):
    y, x = np.mgrid[cells - 1 : -1 : -1, :cells].astype(np.float32)
    return Surface(np.sin(x / 17) + np.cos(y / 23), 1.0, False)


def terrain_triangles(surface, x, y, reach=32):
    east, north = np.mgrid[int(x) - reach : int(x) + reach, int(y) - reach : int(y) + reach]
    grid = np.dstack([east, north, surface.heights[::-1][north, east]])
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def compare_placements(cells, houses, theirs, folder):
    """Each house of a village is taken away and placed again. Recast gets its best tile size."""
    surface, house, spots = hillside(cells), village.house(), []
    for (x, y), angle in village.plots(houses):
        x, y = x + cells / 2, y + cells / 2
        spots.append(((x, y, float(surface.heights[::-1][int(y), int(x)])), angle))
    mesh, site = village.mesh_of(house), Site(voxel_settings(theirs), surface)
    for number, spot in enumerate(spots):
        site = site.with_structure(number + 1, mesh, *spot)
    everything, times = np.concatenate([village.placed(house, *spot) for spot in spots]), []
    for number in np.linspace(0, houses - 1, 12).astype(int).tolist():
        before, spot = site.without_structure(number + 1), spots[number]
        own = village.placed(house, *spot)[..., :2].reshape(-1, 2)
        scene = np.concatenate([everything, terrain_triangles(surface, *spot[0][:2])])
        rounds = [
            [timed(lambda: before.with_structure(0, mesh, *spot).floorplan)[0]]  # noqa: B023
            + [
                tile_seconds(scene, own.min(0), own.max(0), n, folder, theirs)
                for n in (32, 64, 128)
            ]
            for _ in range(3)
        ]
        times.append(np.min(rounds, axis=0))
    ours, *recast = 1e3 * np.mean(times, axis=0)
    print(
        f"A house among {houses} on {cells}² cells: {ours:.1f} ms; Recast, with tiles of "
        "32, 64 and 128 cells: {:.1f}, {:.1f} and {:.1f}".format(*recast)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for path in map(Path, sys.argv[1:]):
            for theirs in [PLAYER] if path.suffix == ".bsp" else [DEMO, PERSON]:
                compare_bakes(path.name, read_level(path), theirs, Path(scratch))
        for theirs in DEMO, PERSON:
            compare_bakes("village", village.mesh_of(village.village()), theirs, Path(scratch))
        for cells, houses in (300, 1), (4096, 1), (300, 16), (4096, 400):
            compare_placements(cells, houses, PERSON, Path(scratch))
