"""From a level's file to its `Floorplan`."""

from collections.abc import Callable
from pathlib import Path

from navcore import InputError, checks
from navcore_bake.files import sha256_of
from navcore_bake.level.bsp import read_bsp
from navcore_bake.level.floorplan import Body, Floorplan
from navcore_bake.level.formats import BY_SUFFIX, format_of
from navcore_bake.level.mesh_level import mesh_floorplan
from navcore_bake.level.meshes import Rectangle, read_meshes
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.quake_level import quake_floorplan
from navcore_bake.level.settings import mesh_settings, quake_settings


def read_floorplan(
    path: Path,
    options: LevelOptions,
    cell_size: float | None = None,
    smallest: Callable[[Body], Body] = lambda body: body,
    bbox: Rectangle | None = None,
) -> Floorplan:
    """Read a level and find its floors.

    `smallest` turns the body that the options describe into the one to find floors for.
    """
    if cell_size is not None:
        cell_size = checks.number(cell_size, "--cell-size", 0.001, 100)
    kind = format_of(path)
    if kind is None:
        raise InputError(f"{path} is not a level; navcore reads {', '.join(BY_SUFFIX)}")
    if kind == "quake":
        if bbox is not None:
            raise InputError("--bbox is for terrain and meshes; a Quake map is baked whole")
        settings, bsp = quake_settings(options, smallest), read_bsp(path, options.level)
        return quake_floorplan(bsp, settings, cell_size, {path.name: sha256_of(path)})
    settings = mesh_settings(options, smallest)
    scene, hashes, notes = read_meshes([path], options, settings, bbox)
    plan = mesh_floorplan(scene.vertices, scene.triangles, settings, cell_size, hashes)
    return plan._replace(notes=notes + plan.notes)
