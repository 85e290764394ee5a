"""A map's triangles as glTF, for the engines and the viewer to draw."""

import io
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from navcore import Map, MapError, Mesh, checks, limits
from navcore.arrays import Floats, Ints
from navcore.internal.floors import read_mesh
from navcore.internal.maps import (
    archive_of,
    graphs_of,
    heights_within,
    manifest_of,
    placements_of,
    profile_graph,
    surface_of,
)
from navcore.internal.search import fans_of, link_ends, walkable_triangles
from navcore.storage.manifest import MESH
from navcore_bridge.terrain_mesh import Triangles, checked_window, triangulate

PARTS = "terrain", "baked", "added"  # The last two are structures. A level's own are baked.
NO_TRIANGLES = Triangles(np.zeros((0, 3)), np.zeros((0, 3), np.int64))


class FloorTriangles(NamedTuple):
    """A level's nodes, cut into triangles that are anticlockwise from above."""

    corners: Floats  # (triangles, 3, 3)
    nodes: Ints


def glb_of(
    map: Map, baked: Map, parts: Iterable[str] = PARTS, window: Ints | None = None
) -> bytes | memoryview:
    """Those parts of a map as one mesh, or no bytes if they have no triangle.

    `baked` is the map without its edits.
    """
    chosen = {checks.choice(part, PARTS, "part") for part in parts}
    if chosen == set(PARTS) and window is None and map.is_level and not map.revision:
        return archive_of(map).read(MESH)
    pieces = structures_of(map, chosen)
    if "terrain" in chosen and not map.is_level:
        cells = checked_window(window, map.shape)
        now, before = heights_within(map, *cells), surface_of(baked).heights
        pieces.append(triangulate(now, before, cells, map.cell_size))
    return _exported(joined(pieces))


def structures_of(map: Map, parts: Iterable[str] = PARTS) -> list[Triangles]:
    pieces = [_baked_structures(map)] if "baked" in parts else []
    if "added" in parts:
        pieces += [_placed(*placement) for placement in placements_of(map)]
    return [piece for piece in pieces if len(piece.faces)]


def _placed(mesh: Mesh, at: tuple[float, float, float], angle: float) -> Triangles:
    cosine, sine = np.cos(angle), np.sin(angle)
    turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    return Triangles(mesh.vertices @ turn.T + at, mesh.triangles.astype(np.int64))


def _baked_structures(map: Map) -> Triangles:
    if map.is_level:  # A Quake map has only this form of its triangles.
        return triangles_in(archive_of(map).read(MESH))
    info = manifest_of(map).floorplan
    mesh = read_mesh(archive_of(map), info) if info else None
    return Triangles(mesh.vertices, mesh.triangles.astype(np.int64)) if mesh else NO_TRIANGLES


def has_baked_structures(map: Map) -> bool:
    return map.is_level or manifest_of(map).floorplan is not None


def floors_of(level: Map) -> FloorTriangles:
    if not level.is_level:
        raise MapError("this map is terrain, so its nodes are its cells")
    ground = graphs_of(level).shared.bare_ground()
    fans, nodes = fans_of(ground, np.arange(len(ground.polygons)))
    owners = ground.polygons[nodes]
    z = owners["height"][:, None] + (owners["gradient"].conj()[:, None] * fans).real
    return FloorTriangles(np.dstack([fans.real, fans.imag, z]), nodes)


def walkable_of(map: Map, profile: str | None = None) -> tuple[Floats, Floats]:
    with graphs_of(map).lock:
        graph = profile_graph(map, profile)
        return walkable_triangles(graph), link_ends(graph)


def joined(pieces: Sequence[Triangles]) -> Triangles:
    if len(pieces) <= 1:
        return pieces[0] if pieces else NO_TRIANGLES
    firsts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])])
    faces = [piece.faces + first for piece, first in zip(pieces, firsts, strict=True)]
    return Triangles(np.vstack([piece.vertices for piece in pieces]), np.vstack(faces))


def triangles_in(glb: bytes | memoryview) -> Triangles:
    if not len(glb):
        return NO_TRIANGLES
    import trimesh

    mesh = trimesh.load_mesh(io.BytesIO(glb), "glb", process=False)
    return Triangles(np.array(mesh.vertices[:, [0, 2, 1]] * (1, -1, 1)), np.array(mesh.faces))


def _exported(triangles: Triangles) -> bytes:
    vertices, faces, normals = triangles
    if not len(faces):
        return b""
    limits.MESH_TRIANGLES.check(len(faces))
    import trimesh  # here, since it would take a third of a packaged server's start

    normals = None if normals is None else _y_up(normals)
    mesh = trimesh.Trimesh(_y_up(vertices), faces, vertex_normals=normals, process=False)
    return bytes(trimesh.exchange.gltf.export_glb(trimesh.Scene(mesh), normals is not None))


def _y_up(rows: Floats) -> Floats:
    return np.asarray(rows[:, [0, 2, 1]] * (1, 1, -1))
