"""A client's socket: one request out, and its reply or its error back."""

import itertools
import time

import msgspec
import numpy as np
import zmq

from navcore import InputError, LimitError, checks, limits
from navcore_bridge import protocol
from navcore_bridge.errors import ERROR_CODES, BridgeError
from navcore_bridge.protocol import Reply, Request

_CONNECT_SECONDS = 10.0


class Connection:
    def __init__(self, address: str, timeout: float) -> None:
        self.address, self.timeout = address, checks.number(timeout, "timeout", 1e-3, 1e6)
        self.max_message_bytes = limits.MESSAGE_BYTES.default
        self._ids = itertools.count()
        self._encoder = msgspec.msgpack.Encoder(enc_hook=_plain)
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        self._socket.set(zmq.LINGER, 0)
        # Without this, a request that timed out unsent would reach a later server.
        self._socket.set(zmq.IMMEDIATE, True)
        try:
            self._socket.set(zmq.IPV6, "[" in address)
            self._socket.connect(address)
        except (zmq.ZMQError, TypeError):
            self.close()
            example = protocol.DEFAULT_ADDRESS
            raise BridgeError(f"{address!r} is not an address such as {example}") from None

    @property
    def closed(self) -> bool:
        return bool(self._socket.closed)

    def close(self) -> None:
        self._socket.close()

    def call(self, request: Request, timeout: float | None = None) -> Reply:
        seconds = timeout or self.timeout
        request.id, deadline = next(self._ids), time.monotonic() + seconds
        self._send(request, min(seconds, _CONNECT_SECONDS))
        while self._socket.poll(max(int(1000 * (deadline - time.monotonic())), 0)):
            try:
                reply = msgspec.msgpack.decode(self._socket.recv(copy=False).buffer, type=Reply)
            except msgspec.DecodeError:
                raise BridgeError(f"what answers at {self.address} is not navcore") from None
            if reply.get("id") != request.id:
                continue  # the late answer to a request that timed out
            if reply["status"] == "bad_message" and not isinstance(request, protocol.Hello):
                # Only a caller's argument can have misshapen it.
                raise InputError(reply["message"])
            if reply["status"] != "ok":
                raise ERROR_CODES.get(reply["status"], BridgeError)(reply["message"])
            return reply
        raise BridgeError(
            f"the server at {self.address} did not answer within {seconds:g} s; "
            "the request may still take effect"
        )

    def _send(self, request: Request, seconds: float) -> None:
        if self.closed:
            raise BridgeError("this client is closed")
        try:
            message = self._encoder.encode(request)
        except (OverflowError, UnicodeEncodeError) as error:
            raise InputError(f"an argument cannot be sent: {error}") from None
        # The server would drop the connection without a word.
        if len(message) > self.max_message_bytes:
            raise LimitError(
                f"a request of {len(message):,} bytes is over the server's limit of "
                f"{self.max_message_bytes:,}; {limits.MESSAGE_BYTES.name} sets it there"
            )
        try:
            self._socket.poll(int(1000 * seconds), zmq.POLLOUT)
            self._socket.send(message, zmq.DONTWAIT)
        except zmq.Again:
            raise BridgeError(
                f"no server answers at {self.address}; start one with `navcore serve`"
            ) from None


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"an argument of type {type(value).__name__} cannot be sent")
