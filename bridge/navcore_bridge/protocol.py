"""What all requests have in common, and how they are decoded. `messages` has each operation's own.

Decoding straight into these types skips unknown fields without building them, so a message cannot
take much more memory than its own size.
"""

from typing import Annotated, Any, ClassVar, Literal, TypeVar

import msgspec

from navcore import limits
from navcore.schema.operations import MapOperation, Operation
from navcore_bridge.errors import BridgeError

DEFAULT_ADDRESS = "tcp://127.0.0.1:5555"
DEFAULT_LEASE = 300.0  # seconds
DEFAULT_COPY = "default"  # the token of the copy for requests that name none

Name = Annotated[str, msgspec.Meta(max_length=256)]
Names = Annotated[list[Name], msgspec.Meta(max_length=256)]
Token = Annotated[str, msgspec.Meta(max_length=64)]
CrsText = Annotated[str, msgspec.Meta(max_length=65536)]
Reply = dict[str, Any]
Decoded = TypeVar("Decoded")

_EMPTY_ARRAY = b"\x90"
NO_COMMANDS = msgspec.Raw(_EMPTY_ARRAY)
_LENGTH_BYTES = {0xDC: 2, 0xDD: 4}  # by the first byte of a longer msgpack array


class Envelope(msgspec.Struct):
    """The fields that it takes to refuse a request, whatever its operation."""

    id: int | None = None
    wait: bool = True  # for a server that is starting


class Request(Envelope, tag_field="op", omit_defaults=True):
    """A message from a client, which gets one reply."""

    operation: ClassVar[type[Operation]]
    client: Token | None = None
    server: Token | None = None  # the run of the server that it is meant for


class MapRequest(Request):
    """A request to the map of that name, or else to the server's first."""

    operation: ClassVar[type[MapOperation]]
    map: Name | None = None
    copy: Token | None = None


class WorldRequest(Request, kw_only=True):
    """A request to the world that has that token."""

    world: Token


class Command(msgspec.Struct, tag_field="op", omit_defaults=True):
    """One call of `World`, within a tick's request."""

    operation: ClassVar[type[Operation]]


class PackedShape(msgspec.Struct, omit_defaults=True):
    """A box, circle, polygon or mesh, as docs/protocol.md describes the field `shape`."""

    kind: Literal["box", "circle", "polygon", "mesh"]
    points: bytes
    radius: float = 0.0
    angle: float = 0.0
    counts: bytes = b""
    triangles: bytes = b""
    between: bytes | None = None


_ENVELOPES = msgspec.msgpack.Decoder(Envelope)
_RAW_ITEMS = msgspec.msgpack.Decoder(list[msgspec.Raw])


def decode(decoder: "msgspec.msgpack.Decoder[Decoded]", data: bytes | msgspec.Raw) -> Decoded:
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise BridgeError(f"malformed request: {str(error)[:200]}") from None


def envelope_of(message: bytes) -> Envelope:
    """A request's envelope, or an empty one if the request is malformed."""
    try:
        return decode(_ENVELOPES, message)
    except BridgeError:
        return Envelope()


def split_commands(commands: msgspec.Raw) -> list[msgspec.Raw]:
    """A tick's commands, still encoded.

    Each takes far more memory than its bytes, so their number is checked before they are split.
    """
    head = bytes(memoryview(commands)[:5])
    if head == _EMPTY_ARRAY:
        return []
    if head[0] in _LENGTH_BYTES:
        limits.COMMANDS.check(int.from_bytes(head[1 : 1 + _LENGTH_BYTES[head[0]]]))
    parts = decode(_RAW_ITEMS, commands)
    limits.COMMANDS.check(len(parts))
    return parts


def no_handler(operation: type[Operation]) -> BridgeError:
    """The error for an operation that is declared, but that nothing on this server answers."""
    return BridgeError(f"this server has no handler for `{operation.op}`")
