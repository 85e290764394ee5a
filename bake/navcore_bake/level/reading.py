"""From a level's file to its floors."""

from collections.abc import Sequence
from pathlib import Path

from navcore import InputError
from navcore.internal.maps import Profile
from navcore_bake.files import sha256_of
from navcore_bake.level.baked import BakedFloors
from navcore_bake.level.bsp import read_bsp
from navcore_bake.level.formats import BY_SUFFIX, format_of
from navcore_bake.level.mesh_level import mesh_floors
from navcore_bake.level.meshes import Rectangle, read_meshes
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.quake_level import quake_floors
from navcore_bake.level.settings import PLAIN, mesh_settings, quake_settings


def read_level(
    path: Path,
    options: LevelOptions,
    profiles: Sequence[Profile] = PLAIN,
    bbox: Rectangle | None = None,
) -> BakedFloors:
    kind = format_of(path)
    if kind is None:
        raise InputError(f"{path} is not a level; navcore reads {', '.join(BY_SUFFIX)}")
    if kind != "quake":
        settings = mesh_settings(options, profiles)
        return mesh_floors(read_meshes([path], options, settings, bbox), settings)
    if bbox is not None:
        raise InputError("--bbox is for terrain and meshes; a Quake map is baked whole")
    bsp = read_bsp(path, options.level)
    settings = quake_settings(options, bsp.models[0].roots[1] >= 0, profiles)
    return quake_floors(bsp, settings, profiles, {path.name: sha256_of(path)})
