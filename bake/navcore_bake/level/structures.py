"""Finds the floors of the structures that stand on a terrain."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from navcore import InputError
from navcore.arrays import Floats
from navcore.internal.maps import Profile, Surface
from navcore_bake.level.baked import BakedFloors
from navcore_bake.level.formats import format_of
from navcore_bake.level.mesh_level import floors_on
from navcore_bake.level.meshes import Meshes, read_meshes
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.settings import LevelSettings, mesh_settings

_AXES = "they are in metres from the centre of the south-west cell, with x east, y up and z south"


def read_structures(
    paths: Sequence[Path], options: LevelOptions, profiles: Sequence[Profile]
) -> tuple[Meshes, LevelSettings]:
    for path in (path for path in paths if format_of(path) not in ("obj", "gltf")):
        raise InputError(f"--structures takes .obj, .gltf and .glb files, which {path} is not")
    settings = mesh_settings(options, profiles)
    return read_meshes(paths, options, settings), settings


def structure_floors(surface: Surface, meshes: Meshes, settings: LevelSettings) -> BakedFloors:
    doubts = _doubts(surface, meshes.scene.vertices, settings)
    return floors_on(surface, meshes._replace(notes=meshes.notes + doubts), settings)


def _doubts(surface: Surface, vertices: Floats, settings: LevelSettings) -> list[str]:
    """Signs that structures were made for another origin. Those off the terrain are refused."""
    size, last = surface.cell_size, np.array(surface.heights.shape[::-1]) - 1
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    if (high[:2] < -size / 2).any() or (low[:2] > (last + 0.5) * size).any():
        east, north = last * size
        raise InputError(
            f"--structures misses the terrain: {_AXES}\n"
            f"They span {low[0]:z.6g} to {high[0]:z.6g} m "
            f"east and {low[1]:z.6g} to {high[1]:z.6g} m north, and the terrain 0 to {east:.6g} "
            f"and 0 to {north:.6g}; check --up and --scale"
        )
    west, south = np.clip(np.floor(low[:2] / size), 0, last).astype(np.int64)
    east, north = np.clip(np.ceil(high[:2] / size), 0, last).astype(np.int64)
    under = surface.heights[::-1][south : north + 1, west : east + 1]
    if np.isnan(under).all():
        return []
    lowest, highest = np.nanmin(under), np.nanmax(under)
    if lowest < high[2] and low[2] < highest + settings.voxels.body.height:
        return []
    return [
        f"They reach from {low[2]:,.1f} to {high[2]:,.1f} m high, and so miss the ground, which is "
        f"at {lowest:,.1f} to {highest:,.1f} m there. Their heights must be the terrain's own."
    ]
