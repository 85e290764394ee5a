"""Reads OBJ and glTF files as one scene in local metres, less what is no part of the level."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navcore import InputError, checks
from navcore.limits import LEVEL_TRIANGLES
from navcore_bake.files import sha256_of
from navcore_bake.level.formats import format_of
from navcore_bake.level.obj import read_obj
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.scene import Scene, cropped, filtered, joined
from navcore_bake.level.settings import LevelSettings
from navcore_bake.level.sky import find_sky

Rectangle = tuple[float, float, float, float]


class Meshes(NamedTuple):
    scene: Scene
    hashes: dict[str, str]  # of the files read, by path from their mesh's folder
    notes: list[str]


def read_meshes(
    paths: Sequence[Path],
    options: LevelOptions,
    settings: LevelSettings,
    bbox: Rectangle | None = None,
) -> Meshes:
    scenes: list[Scene] = []
    hashes: dict[str, str] = {}
    notes: list[str] = []
    for path in paths:
        scene, files = _read(path)
        scenes.append(scene)
        hashes |= {file.relative_to(path.parent).as_posix(): sha256_of(file) for file in files}
        LEVEL_TRIANGLES.check(sum(len(scene.triangles) for scene in scenes))
    scene = filtered(joined(scenes), options.include, options.exclude)
    vertices = checks.finite(scene.vertices, f"the coordinates in {', '.join(map(str, paths))}")
    if settings.up == "y":
        vertices = vertices[:, [0, 2, 1]] * (1, -1, 1)
    scene = scene._replace(vertices=vertices * settings.scale)
    if not options.keep_sky and (is_sky := find_sky(scene, settings.usual_body.height)).any():
        width = np.ptp(scene.corners[is_sky], axis=(0, 1)).max()
        notes.append(f"Left out a sky dome or sky box, {width:,.0f} m wide; --keep-sky keeps it.")
        scene = scene.only(~is_sky)
    return Meshes(scene if bbox is None else _within(scene, bbox, settings), hashes, notes)


def _read(path: Path) -> tuple[Scene, list[Path]]:
    if format_of(path) == "obj":
        scene, others = read_obj(path), list[Path]()
    else:
        from navcore_bake.level.gltf import read_gltf  # trimesh is slow to import

        scene, others = read_gltf(path)
    if not len(scene.triangles):
        raise InputError(f"{path} has no faces")
    return scene, [path, *others]


def _within(scene: Scene, bbox: Rectangle, settings: LevelSettings) -> Scene:
    """Crop to a box in the source's own units and horizontal axes."""
    north, sign = ("z", -1) if settings.up == "y" else ("y", 1)
    form = f"least x,least {north},greatest x,greatest {north}"
    if (box := checks.finite(bbox, "--bbox")).shape != (4,):
        raise InputError(f"--bbox must be four numbers: {form}")
    to_local = np.array([1, sign]) * settings.scale
    local = np.sort(box.reshape(2, 2) * to_local, axis=0)
    if (local[0] < local[1]).all() and len((inside := cropped(scene, local)).triangles):
        return inside
    points = scene.vertices[:, :2] / to_local
    covered = ",".join(f"{end:z.6g}" for end in (*points.min(axis=0), *points.max(axis=0)))
    raise InputError(f"--bbox holds no faces: it is {form}, and the source covers {covered}")
