"""The solids of a Quake map as meshes, in local metres."""

import numpy as np

from navcore import InputError, Mesh, checks
from navcore.arrays import Floats
from navcore_bake.level.bsp import Bsp
from navcore_bake.level.fittings import FEET, PlacedBrush
from navcore_bake.level.hull import hull_triangles
from navcore_bake.level.scene import welded


def hull_mesh(bsp: Bsp, solids: list[PlacedBrush], scale: float) -> Mesh:
    """The surface at which the player's feet stop."""
    return _mesh_of([hull_triangles(bsp, model) + at + FEET for model, at in solids], scale)


def face_mesh(bsp: Bsp, solids: list[PlacedBrush], scale: float, without: tuple[str, ...]) -> Mesh:
    """The faces, less those whose texture begins as in `without`."""
    is_wanted = np.array([not name.startswith(without) for name in bsp.textures])
    is_wanted, parts = is_wanted[bsp.faces.textures[bsp.triangle_faces]], []
    for model, offset in solids:
        faces = bsp.models[model].faces
        is_own = (faces.start <= bsp.triangle_faces) & (bsp.triangle_faces < faces.stop)
        parts.append(bsp.vertices[bsp.triangles[is_wanted & is_own]] + offset)
    return _mesh_of(parts, scale)


def _mesh_of(parts: list[Floats], scale: float) -> Mesh:
    if not sum(map(len, parts)):
        raise InputError("the map has no walls or floors")
    points = checks.finite(np.concatenate(parts).reshape(-1, 3) * scale, "the map's coordinates")
    return welded(points, np.arange(len(points)).reshape(-1, 3))
