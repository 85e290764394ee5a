"""A terrain's structures, which go with each of its exports."""

from collections.abc import Sequence
from pathlib import Path

from navcore import Map, limits
from navcore.internal.floors import read_mesh
from navcore.internal.maps import archive_of, manifest_of
from navcore_tools.export.chunk import Chunk, faceted
from navcore_tools.export.obj import write_chunks
from navcore_tools.export.outputs import Create


def structure_chunks(terrain: Map) -> list[Chunk]:
    """One chunk, or none if the map has no structures."""
    info = manifest_of(terrain).floorplan
    mesh = read_mesh(archive_of(terrain), info) if info else None
    if mesh is None:
        return []
    limits.MESH_TRIANGLES.check(len(mesh.triangles))
    return [faceted("structures", (mesh.vertices[:, [0, 2, 1]] * (1, 1, -1))[mesh.triangles])]


def write_beside(
    create: Create, heightmap: Path, structures: Sequence[Chunk]
) -> tuple[dict[str, str], list[str]]:
    """Write structures beside a heightmap. Returns keys for its settings, and lines to print."""
    if not structures:
        return {}, []
    path = heightmap.with_suffix(".structures.obj")
    write_chunks(create(path), structures)
    return {"structures": path.name}, [f"wrote {path}, the structures, to place at the origin"]
