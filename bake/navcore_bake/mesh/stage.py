"""A level's mesh stage: its triangles as one binary glTF mesh, in metres."""

import trimesh

from navcore.arrays import Floats, Floats32, Ints, Ints32
from navcore.storage.manifest import MESH
from navcore_bake.stages import Parts


def mesh_parts(vertices: Floats | Floats32, triangles: Ints | Ints32) -> tuple[int, Parts]:
    """The number of triangles, and the map's mesh member. Vertices are local metres, z up."""
    y_up = vertices[:, [0, 2, 1]] * (1, 1, -1)
    scene = trimesh.Scene(trimesh.Trimesh(y_up, triangles, process=False))
    return len(triangles), {MESH: trimesh.exchange.gltf.export_glb(scene)}
