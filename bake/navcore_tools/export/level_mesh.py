"""A level's triangles, and the walkable floors of a level or of structures, as chunks of a mesh."""

import io

import numpy as np
import trimesh

from navcore import Map, limits
from navcore.internal.maps import archive_of, profile_graph
from navcore.storage.manifest import MESH
from navcore_tools.export.chunk import Chunk, faceted
from navcore_tools.floors import floors_by_region

LIFT = 0.02  # m, so that floors show on top of the level's own


def level_chunks(level: Map) -> list[Chunk]:
    mesh = trimesh.load_mesh(io.BytesIO(archive_of(level).read(MESH)), "glb", process=False)
    limits.MESH_TRIANGLES.check(len(mesh.faces))
    return [faceted("level", mesh.triangles)]


def floor_chunks(level: Map) -> list[Chunk]:
    """A chunk for each region of the first profile, largest first."""
    floors, regions = floors_by_region(profile_graph(level, None))
    limits.MESH_TRIANGLES.check(len(regions))
    faces = floors.corners[..., [0, 2, 1]] * (1, 1, -1) + (0, LIFT, 0)
    groups = np.split(np.argsort(regions, kind="stable"), np.bincount(regions).cumsum()[:-1])
    return [faceted(f"region_{number}", faces[rows]) for number, rows in enumerate(groups, 1)]
