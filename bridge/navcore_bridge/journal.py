"""A service whose copies, and their edits, outlive a crash of its process.

Each change is given to the supervisor before its reply is sent. A new server replays them, and
takes the old one's name and tokens, so its clients find only that their worlds have gone.
"""

import io
import threading
import time
from collections import Counter
from typing import Any

import msgspec
from msgspec.structs import replace

from navcore import Map, Mesh, World
from navcore.internal.crowds import save_edits
from navcore_bridge import messages, protocol
from navcore_bridge.copies import HostedCopy
from navcore_bridge.links import Caller
from navcore_bridge.meshes import pack_mesh, unpack_mesh
from navcore_bridge.protocol import Reply
from navcore_bridge.service import Service
from navcore_bridge.supervisor import Supervisor

# Once the records since the last checkpoint come to either of these, another takes their place.
_MOST_BYTES, _MOST_SECONDS = 4 << 20, 1.0


class Copy(msgspec.Struct, tag=True):
    """A new copy, with the edits of another, or those that were `saved` for each map."""

    token: str
    watch_token: str
    lease: float
    source: str | None = None
    saved: dict[str, bytes] = {}


class Checkpoint(msgspec.Struct, tag=True):
    server: str
    copies: list[Copy]


class SentMesh(msgspec.Struct, tag=True):
    digest: str
    vertices: bytes
    triangles: bytes


class Edit(msgspec.Struct, tag=True):
    request: bytes
    digest: str | None  # of a mesh that the request only names


_RECORDS = msgspec.msgpack.Decoder(Checkpoint | Copy | SentMesh | Edit)


class JournalledService(Service):
    def __init__(
        self, maps: dict[str, Map], lease: float, totals: Counter[str], supervisor: Supervisor
    ) -> None:
        super().__init__(maps, lease, totals)
        self._supervisor, self._changing = supervisor, threading.Lock()
        self._digests, self._bytes, self._seconds = set[str](), 0, 0.0
        self._is_replaying, began = True, time.monotonic()
        self._replay(supervisor.journal)
        self._is_replaying, self._seconds = False, time.monotonic() - began
        if not supervisor.journal:
            self._write_checkpoint()
        supervisor.journal.clear()

    def _serve(self, request: protocol.Request, caller: Caller) -> Reply:
        is_opening = isinstance(request, messages.OpenWorldRequest)
        if self._is_replaying or not _may_change_a_copy(request):
            return super()._serve(request, caller)
        with self._changing:
            # Not after the change, whose record is what answers a retry of it after a crash.
            if self._bytes > _MOST_BYTES or self._seconds > _MOST_SECONDS:
                self._write_checkpoint()
            before, began = self._copies.get(getattr(request, "copy", None)), time.monotonic()
            reply = super()._serve(request, caller)
            self._seconds += time.monotonic() - began
            if is_opening:
                self._write_checkpoint()
            elif not isinstance(request, messages.OpenCopyRequest):
                self._write_edit(request)
            elif before is None:
                self._write(Copy(request.copy, reply["watch"], reply["lease"], request.source))
            return reply

    def _write_edit(self, request: Any) -> None:
        if (digest := getattr(request, "digest", None)) is not None:
            if digest not in self._digests:
                packed: Any = pack_mesh(self._meshes.mesh_in(request))
                self._write(SentMesh(digest, packed["vertices"], packed["triangles"]))
                self._digests.add(digest)
            request = replace(request, vertices=None, triangles=None)
        self._write(Edit(msgspec.msgpack.encode(request), digest))

    def _write(self, record: Copy | SentMesh | Edit) -> None:
        self._supervisor.keep(encoded := msgspec.msgpack.encode(record))
        self._bytes += len(encoded) * (not isinstance(record, SentMesh))

    def _write_checkpoint(self) -> None:
        checkpoint = Checkpoint(self._name, [*map(_record_of, self._copies.all())])
        self._supervisor.keep(msgspec.msgpack.encode(checkpoint), alone=True)
        self._digests, self._bytes, self._seconds = set(), 0, 0.0

    def _replay(self, journal: list[bytes]) -> None:
        nobody, meshes = Caller(), dict[str, Mesh]()
        for record in map(_RECORDS.decode, journal):
            match record:
                case Checkpoint(server, copies):
                    self._name = server
                    for copy in copies:
                        self._restore(copy)
                case Copy():
                    self._restore(record)
                case SentMesh(digest, vertices, triangles):
                    meshes[digest] = unpack_mesh(vertices, triangles)
                case Edit(request, digest):
                    if digest is not None:
                        self._meshes.keep(digest, meshes[digest])
                    self.answer(request, nobody)
        nobody.is_gone = True

    def _restore(self, record: Copy) -> None:
        copy = self._copies.restore(record.token, record.watch_token, record.lease, record.source)
        for name, saved in record.saved.items():
            with copy.maps[name].editing(changes_heights=True) as edited:
                World.load(io.BytesIO(saved), edited)


def _may_change_a_copy(request: protocol.Request) -> bool:
    if isinstance(request, messages.OpenWorldRequest):
        return request.saved is not None
    is_edit = isinstance(request, protocol.MapRequest) and request.operation.changes
    return is_edit or isinstance(request, messages.OpenCopyRequest)


def _record_of(copy: HostedCopy) -> Copy:
    saved = {}
    for name, hosted in copy.maps.items():
        if hosted.map.revision:
            save_edits(hosted.map, file := io.BytesIO())
            saved[name] = file.getvalue()
    return Copy(copy.token, copy.watch_token, copy.lease, saved=saved)
