"""A level's triangles, and its walkable floors, as chunks of a mesh."""

import io

import numpy as np
import trimesh

from navcore import Map, limits
from navcore.internal.maps import archive_of, profile_graph
from navcore.storage.manifest import MESH
from navcore_tools.export.chunk import Chunk, faceted

LIFT = 0.02  # m, so that floors show on top of the level's own
# A square's two triangles, in cells east, up and south of its centre.
_SQUARE = np.array([(-1, 0, 1), (1, 0, 1), (1, 0, -1), (-1, 0, 1), (1, 0, -1), (-1, 0, -1)]) / 2


def level_chunks(level: Map) -> list[Chunk]:
    mesh = trimesh.load_mesh(io.BytesIO(archive_of(level).read(MESH)), "glb", process=False)
    limits.MESH_TRIANGLES.check(len(mesh.faces))
    return [faceted("level", mesh.triangles)]


def floor_chunks(level: Map) -> list[Chunk]:
    """A square for each node, and a chunk for each region of the first profile, largest first."""
    east, north, up = level.nodes.T
    limits.MESH_TRIANGLES.check(2 * len(up))
    centres = np.column_stack([east, up + LIFT, -north])
    regions = profile_graph(level, None).regions
    order = np.argsort(regions, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(regions[order])) + 1)
    groups.sort(key=lambda nodes: (regions[nodes[0]] < 0, -len(nodes)))
    return [
        faceted(
            f"region_{number}" if regions[nodes[0]] >= 0 else "closed",
            (centres[nodes, None] + _SQUARE * level.cell_size).reshape(-1, 3, 3),
        )
        for number, nodes in enumerate(groups, 1)
    ]
