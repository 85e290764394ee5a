"""The copy of a map to which a client's requests go, and what happens when the server loses it."""

import contextlib
import secrets
from typing import Any

import msgspec

from navcore import InputError, checks
from navcore.schema.server import VERSION
from navcore_bridge import messages
from navcore_bridge.connection import Connection
from navcore_bridge.errors import BridgeError
from navcore_bridge.protocol import MapRequest, Reply

_LEASE = 3600  # seconds, since a person at a prompt takes long over a step


class RemoteCopy:
    """One map of a copy on the server: the one named `share`, or else one of its own.

    Attributes:
        own_token: The token of the copy that it made for itself, if any.
        map_names: The names of all the server's maps.
        facts: What the reply to `hello` says of its map.
    """

    def __init__(
        self,
        connection: Connection,
        map: str | None,
        share: str | None,
        source: "RemoteCopy | None" = None,
    ) -> None:
        if share is not None and not (isinstance(share, str) and 0 < len(share.encode()) <= 64):
            raise InputError("share must be a name of 1 to 64 bytes")
        self.connection, self._token = connection, share or secrets.token_hex(16)
        self.own_token = None if share else self._token
        # Queries go to a watched world's copy, until the client has a use for another.
        self._watched: str | None = None
        self._is_settled = bool(share or source)
        self._greet(map)
        self._open(source.token if source else None)
        self.has_seen_edits: bool = source is not None and source.has_seen_edits

    @property
    def token(self) -> str:
        return self._watched or self._token

    def send(self, request: MapRequest) -> Reply:
        """Send a request, and again if the server has lost a copy that had no edits."""
        if request.operation.changes and not self._is_settled:
            self._watched, self._is_settled, self.has_seen_edits = None, True, False
        request.map, request.copy, request.server = self.facts["name"], self.token, self._server
        try:
            reply = self.connection.call(request)
        except BridgeError as error:
            if error.status not in ("restarted", "no_copy"):
                raise
            self._greet(self.facts["name"])
            self._open()
            has_lost_edits, self.has_seen_edits, self._watched = self.has_seen_edits, False, None
            if has_lost_edits:
                raise
            return self.send(request)
        self.has_seen_edits |= bool(reply.get("revision"))
        return reply

    def place(self, request: messages.AddStructureRequest) -> Reply:
        """Name a mesh by its digest, and send it only if the server lacks it."""
        try:
            return self.send(msgspec.structs.replace(request, vertices=None, triangles=None))
        except BridgeError as error:
            if error.status != "no_mesh":
                raise
        return self.send(request)

    def take_over(self, world: str) -> None:
        """Move to the copy that the world with this token is on."""
        if (theirs := self._token_under(world)) not in (None, self._token):
            self._token, self._watched, self._is_settled = str(theirs), None, True
            self.has_seen_edits = False
            self._open()
            self.send(messages.RevisionRequest())  # This learns whether it has edits to lose.

    def watch(self, world: str) -> None:
        if not self._is_settled:
            with contextlib.suppress(BridgeError):  # `Watcher.frame` says what is wrong.
                self._watched = self._token_under(world)

    def _greet(self, map: str | None) -> None:
        hello = self.connection.call(messages.HelloRequest(version=VERSION))
        maps = {facts["name"]: facts for facts in hello["maps"]}
        name = checks.choice(next(iter(maps)) if map is None else map, maps, "map")
        self.map_names: tuple[str, ...] = tuple(maps)
        self.facts: dict[str, Any] = maps[name]
        self._server: str = hello["server"]
        self.lease: float = min(_LEASE, hello["limits"]["lease_seconds"])
        self.connection.max_message_bytes = hello["limits"]["message_bytes"]

    def _open(self, source: str | None = None) -> None:
        request = messages.OpenCopyRequest(copy=self._token, lease=self.lease, source=source)
        self.connection.call(request)

    def _token_under(self, world: str) -> str | None:
        reply = self.connection.call(messages.FindCopyRequest(world=world))
        return reply["copy"] if reply["map"] == self.facts["name"] else None
