"""The socket: a ROUTER that hands each request to the service, one at a time."""

import contextlib
import ipaddress
import re
from collections.abc import Callable

import zmq

from navcore import Map, limits
from navcore_bridge.errors import BridgeError
from navcore_bridge.service import Service, warm_up

# Few messages may queue for a client, so one that floods or never reads costs little memory.
_QUEUED = 16
_POLL_MS = 200


def serve(
    map: Map, address: str, ready: Callable[[str], None], should_stop: Callable[[], bool]
) -> None:
    """Serve until `should_stop()` or Ctrl-C. `ready` gets the address once the kernels are warm."""
    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.linger = 0
        socket.sndhwm = socket.rcvhwm = _QUEUED
        socket.maxmsgsize = limits.MESSAGE_BYTES.value
        _bind(socket, address)
        warm_up(map)
        service = Service(map)
        with contextlib.suppress(KeyboardInterrupt):
            ready(socket.getsockopt_string(zmq.LAST_ENDPOINT))
            while not should_stop():
                if socket.poll(_POLL_MS):
                    *envelope, message = socket.recv_multipart()
                    # A ROUTER drops a reply that it cannot queue, so no client can block it.
                    socket.send_multipart([*envelope, service.answer(message)], copy=False)


def _bind(socket: "zmq.Socket[bytes]", address: str) -> None:
    parts = re.fullmatch(r"tcp://(.+):(\*|[0-9]{1,5})", address)
    if parts is None or (parts[2] != "*" and int(parts[2]) > 65535):
        raise BridgeError(f"cannot serve on {address!r}: expected tcp://127.0.0.1:PORT")
    host = "127.0.0.1" if parts[1] == "localhost" else parts[1]
    if not _is_loopback(host):
        raise BridgeError(
            f"cannot serve on {address}: the server has no authentication, so it binds only to "
            "loopback addresses such as 127.0.0.1"
        )
    socket.ipv6 = ":" in host
    try:
        socket.bind(f"tcp://{host}:{parts[2]}")
    except zmq.ZMQError as error:
        reason = zmq.strerror(error.errno or 0).lower()
        raise BridgeError(f"cannot serve on {address}: {reason}; change --bind") from None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
