"""Baking navmeshes beside Recast, on one thread: `python -m tests.benchmarks.navmesh LEVEL...`

A level is OBJ, glTF or a Quake map, whose visible faces are taken. A village is always added. Both
sides get the same triangles, body and cell size, and end with convex polygons. A Quake map is also
baked as `navcore bake` does it, from its hull. Times are CPU time, and the least of several rounds.
"""

import math
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import navcore
from navcore.arrays import frozen
from navcore.ground.cutting.district import Cutter
from navcore.ground.layout import Contents, Districts
from navcore.ground.stored import floorplan_parts
from navcore.ground.structures import Placement, Site
from navcore.ground.voxels.settings import Agility, VoxelSettings
from navcore.storage.manifest import BodyInfo
from navcore.terrain.surface import Surface
from navcore_bake.level.bsp import read_bsp
from navcore_bake.level.fittings import read_fittings
from navcore_bake.level.gltf import read_gltf
from navcore_bake.level.obj import read_obj
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.quake_floors import find_quake_floors
from navcore_bake.level.quake_level import quake_floors
from navcore_bake.level.quake_meshes import hull_mesh
from navcore_bake.level.quake_space import space_of
from navcore_bake.level.settings import PLAIN, quake_settings
from navcore_bake.pipeline import bake_map
from tests import village
from tests.benchmarks.recast import DEMO, Navmesh, Settings, tile_seconds
from tests.levels import write_obj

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


def floors_of(mesh, settings):
    return Site(settings, baked=[Placement(mesh)]).floorplan


def polygons_of(plan, cell_size):
    """As `MapState.bare_ground` cuts them, which a loaded map does on first use."""
    no_terrain = Surface(frozen(np.zeros((0, 0), np.float32)), cell_size, False)
    cutter = Cutter(no_terrain, None, False, plan.body.height, 0.0, 1)
    return Districts().lay_out(cutter, Contents(plan)).ground


def compare_bakes(name, source, theirs, folder):
    settings, times = voxel_settings(theirs), []
    for round_ in range(ROUNDS):
        # Each is moved a little, so that nothing is remembered.
        one, other = (
            navcore.Mesh(source.vertices + (0, 0, up + round_ / 1024), source.triangles)
            for up in range(2)
        )
        finding, plan = timed(floors_of, one, replace(settings, agility=Agility(0)))
        cutting, ground = timed(polygons_of, plan, theirs.cell)
        with_drops, linked = timed(floors_of, other, settings)
        navmesh = Navmesh(one.vertices, one.triangles, folder, theirs)
        times.append((finding, cutting, with_drops, navmesh.bake_seconds))
    finding, cutting, with_drops, recast = np.min(times, axis=0)
    drops = f"{1e3 * (with_drops - finding):.0f} ms for {len(linked.links)}"
    report(name, finding + cutting, recast, drops, (linked, settings), ground, navmesh)


def compare_hull_bakes(path, folder):
    """With liquids and rims. Its links are its drops, jumps, lifts and triggers."""
    bsp, settings, times = read_bsp(path), quake_settings(LevelOptions(), has_hull=True), []
    fittings, faces, cell = read_fittings(bsp), read_level(path), settings.voxels.cell_size
    parts = bsp, fittings.solids, settings.scale
    for _ in range(ROUNDS):
        finding, _ = timed(
            lambda: find_quake_floors(
                space_of(*parts), hull_mesh(*parts), fittings, settings, PLAIN
            )
        )
        whole, baked = timed(quake_floors, bsp, settings, PLAIN, {})
        cutting, ground = timed(polygons_of, baked.floorplan, cell)
        navmesh = Navmesh(faces.vertices, faces.triangles, folder, PLAYER._replace(cell=cell))
        times.append((finding, cutting, whole, navmesh.bake_seconds))
    finding, cutting, whole, recast = np.min(times, axis=0)
    links = f"{1e3 * (whole - finding):.0f} ms for {len(baked.floorplan.links)}"
    stored = baked.floorplan, settings.voxels
    report(f"{path.name}, hull", finding + cutting, recast, links, stored, ground, navmesh)


def report(name, ours, recast, links, stored, ground, navmesh):
    size = sum(map(len, floorplan_parts(*stored)[1].values()))
    loaded = sum(part.nbytes for part in ground if isinstance(part, np.ndarray))
    print(
        f"{name}, {ground.surface.cell_size} m: {1e3 * ours:.0f} ms against {1e3 * recast:.0f}: "
        f"{ours / recast:.2f}; links {links}; {size:,} bytes against {navmesh.bytes:,}: "
        f"{size / navmesh.bytes:.2f}, and {loaded:,} in memory; "
        f"{len(ground.polygons)} polygons against {navmesh.polygons}"
    )


def time_whole_bake(path, folder):
    """`navcore bake --learn none` with no other flag, once its kernels are loaded."""
    times = []
    for _ in range(2):
        (output := folder / "level.nav").unlink(missing_ok=True)
        times.append(timed(lambda: bake_map(path, output, learn="none"))[0])
    print(
        f"{path.name}: a whole bake takes {min(times):.2f} s, and {output.stat().st_size:,} bytes"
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
    terrain, mesh = navcore.Map.from_heights(surface.heights, 1), village.mesh_of(house)
    for (x, y), angle in village.plots(houses):
        x, y = x + cells / 2, y + cells / 2
        spots.append(((x, y, float(terrain.height_at((x, y)))), angle))
    ids = [terrain.add_structure(mesh, *spot) for spot in spots]
    everything, times = np.concatenate([village.placed(house, *spot) for spot in spots]), []
    for number in np.linspace(0, houses - 1, 12).astype(int).tolist():
        spot, rounds = spots[number], []
        own = village.placed(house, *spot)[..., :2].reshape(-1, 2)
        scene = np.concatenate([everything, terrain_triangles(surface, *spot[0][:2])])
        ends = village.placed([(0, -5, 0), (0, 0, 0)], *spot)[:, :2]
        for _ in range(3):
            terrain.remove_structure(ids[number])
            terrain.route(*ends)
            placing, ids[number] = timed(terrain.add_structure, mesh, *spot)
            tiles = scene, own.min(0), own.max(0)
            recast = [tile_seconds(*tiles, n, folder, theirs) for n in (32, 64, 128)]
            rounds.append([placing, timed(terrain.route, *ends)[0], *recast])
        times.append(np.min(rounds, axis=0))
    ours, after, *recast = 1e3 * np.mean(times, axis=0)
    print(
        f"A house among {houses} on {cells}² cells: {ours:.1f} ms, and the next route {after:.1f};"
        " Recast, with tiles of 32, 64 and 128 cells: {:.1f}, {:.1f} and {:.1f}".format(*recast)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for path in *map(Path, sys.argv[1:]), write_obj(folder / "village.obj", village.village()):
            for theirs in [PLAYER] if path.suffix == ".bsp" else [DEMO, PERSON]:
                compare_bakes(path.name, read_level(path), theirs, folder)
            if path.suffix == ".bsp":
                compare_hull_bakes(path, folder)
            time_whole_bake(path, folder)
        for cells, houses in (300, 1), (4096, 1), (300, 16), (4096, 16), (4096, 400):
            compare_placements(cells, houses, PERSON, folder)
