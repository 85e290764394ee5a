"""Finds the floors of a level that is only triangles, or of structures on terrain."""

import numpy as np

from navcore import InputError, LimitError
from navcore.arrays import Floats
from navcore.internal.floors import Placement, Site
from navcore.internal.maps import Surface
from navcore_bake.level.baked import BakedFloors
from navcore_bake.level.meshes import Meshes
from navcore_bake.level.scene import welded
from navcore_bake.level.settings import LevelSettings
from navcore_bake.messages import reworded

_TOO_LARGE = "If not, set --scale (0.01 for centimetres); if so, try a larger --voxel-size."


def mesh_floors(meshes: Meshes, settings: LevelSettings) -> BakedFloors:
    doubts = _doubts(meshes.scene.corners, settings)
    baked = floors_on(None, meshes._replace(notes=meshes.notes + doubts), settings)
    if not baked.floorplan.floors:
        advice = " ".join(doubts) or "Check --up, --scale, --radius and --height."
        raise InputError(f"the level has no floor that the body fits on\n{advice}")
    return baked


def floors_on(surface: Surface | None, meshes: Meshes, settings: LevelSettings) -> BakedFloors:
    mesh = welded(meshes.scene.vertices, meshes.scene.triangles)
    with reworded(lambda message: f"{message} {_TOO_LARGE}", LimitError):
        site = Site(settings.voxels, surface, [Placement(mesh)])
    notes = list(meshes.notes)
    if area := round(site.hidden_area):
        notes.append(
            f"Left out {area:,} square metres of floor inside solids or on the backs of ceilings. "
            "If a room is missing, turn its faces inwards, or give --keep-hidden."
        )
    return BakedFloors(site.floorplan, settings, mesh, True, {}, [], meshes.hashes, notes)


def _doubts(corners: Floats, settings: LevelSettings) -> list[str]:
    """Signs that the up axis or the scale is wrong."""
    doubts, extent = [], np.ptp(corners, axis=(0, 1))
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    _, north, up = np.abs(normals).sum(axis=0)
    size = "The level is {:,.1f} by {:,.1f} m and {:,.1f} m high.".format(*extent)
    if extent[2] > 1.5 * extent[1] and north > up:
        other = "z" if settings.up == "y" else "y"
        doubts.append(f"{size} If it is on its side, use --up {other}.")
    # Width alone is no sign, since a level may stand on a ground plane of any size.
    height = settings.voxels.body.height
    if extent.max() <= 2 * height or (extent.max() > 250 * height and extent.min() > 100 * height):
        doubts.append(f"{size} If that is wrong, set --scale (0.01 for centimetres).")
    return doubts
