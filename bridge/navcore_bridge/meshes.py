"""Structures' meshes on the wire. A client sends each once, and then names it by its digest."""

import hashlib
import threading
from typing import Any

import numpy as np

from navcore import InputError, Mesh, limits
from navcore.schema.wire import POINTS, TRIANGLES
from navcore_bridge.errors import BridgeError
from navcore_bridge.packing import pack, unpack

_OVERHEAD = 4096  # bytes that Python's objects add to a mesh


def pack_mesh(mesh: Mesh) -> dict[str, object]:
    if not isinstance(mesh, Mesh):
        raise InputError(f"a structure is a navcore.Mesh, not a {type(mesh).__name__}")
    vertices, triangles = pack(mesh.vertices, POINTS), pack(mesh.triangles, TRIANGLES)
    return {"digest": _digest(vertices, triangles), "vertices": vertices, "triangles": triangles}


class MeshCache:
    """The meshes that clients have placed of late. One object serves each, in every copy."""

    def __init__(self) -> None:
        self._meshes: dict[str, tuple[Mesh, int]] = {}  # with the longest unused first
        self._bytes, self._lock = 0, threading.Lock()

    def __len__(self) -> int:
        return len(self._meshes)

    def mesh_in(self, request: Any) -> Mesh:
        """The mesh that a request holds, or that it names."""
        if request.vertices is None:
            return self._named(request.digest)
        digest = _digest(request.vertices, request.triangles or b"")
        if request.digest not in (None, digest):
            raise InputError("`digest` is not the SHA-256 of `vertices` and then `triangles`")
        # It is checked even if it is known, since other arrays could join into the same bytes.
        return self.keep(digest, unpack_mesh(request.vertices, request.triangles))

    def keep(self, digest: str, mesh: Mesh) -> Mesh:
        """The mesh, or an equal one that is already kept."""
        size = _OVERHEAD + mesh.vertices.nbytes + mesh.triangles.nbytes
        with self._lock:
            known, known_size = self._meshes.pop(digest, (None, 0))
            mesh = known if known is not None and known == mesh else mesh
            self._meshes[digest] = mesh, size
            self._bytes += size - known_size
            while self._bytes > limits.SENT_MESH_BYTES.value:
                self._bytes -= self._meshes.pop(next(iter(self._meshes)))[1]
        return mesh

    def _named(self, digest: str | None) -> Mesh:
        if digest is None:
            raise BridgeError("malformed request: it needs `vertices`, or else a `digest`")
        with self._lock:
            if digest not in self._meshes:
                raise BridgeError("the server lacks that mesh; send its vertices", "no_mesh")
            self._meshes[digest] = entry = self._meshes.pop(digest)
        return entry[0]


def unpack_mesh(packed_vertices: bytes, packed_triangles: bytes | None) -> Mesh:
    vertices = unpack(packed_vertices, POINTS, "vertices")
    if packed_triangles is not None:
        return Mesh(vertices, unpack(packed_triangles, TRIANGLES, "triangles"))
    if len(vertices) % 3:
        raise InputError(f"without `triangles`, vertices come in threes, not {len(vertices):,}")
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3))


def _digest(vertices: bytes, triangles: bytes) -> str:
    return hashlib.sha256(vertices + triangles).hexdigest()
