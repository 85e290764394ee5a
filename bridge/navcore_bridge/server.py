"""The socket. Each connection's requests are served in turn, and connections side by side."""

import contextlib
import ipaddress
import re
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue

import zmq

from navcore import limits
from navcore_bridge.authentication import Guard
from navcore_bridge.errors import BridgeError
from navcore_bridge.service import Service, log

# Few messages may queue in ZeroMQ, so a client that floods or never reads costs little memory.
_QUEUED = 4
_MOST_FRAMES = 5  # the connection's identity, three of the client's, and the request
_CHORES_MS, _RETRY_MS = 200, 2
_GRACE_SECONDS = 3.0  # for the requests at work when it is told to stop
# As plain numbers, since combining pyzmq's enums, as its multipart calls do, is slow.
_LAST, _MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)


@dataclass
class _Peer:
    """A connection that has requests. The first is at work, or its reply waits to be taken."""

    requests: deque[list[bytes]] = field(default_factory=deque)
    reply: bytes | None = None
    deadline: float = float("inf")


class Server:
    def __init__(self, service: Service, guard: Guard, patience: float) -> None:
        """A reply that is not taken within `patience` seconds is dropped."""
        self._service, self._guard, self._patience = service, guard, patience
        self._most_requests, self._most_bytes = limits.REQUESTS.value, limits.MESSAGE_BYTES.value
        self._most_peers = limits.CLIENTS.value
        self._peers: dict[bytes, _Peer] = {}
        # No executor, since its futures would slow every tick.
        self._turns, self._workers = SimpleQueue[_Peer | None](), 0
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)
        self._context = zmq.Context()
        self._context.linger = 0
        self._handler = self._context.socket(zmq.REP)  # Without one, CURVE admits any key.
        self._handler.bind("inproc://zeromq.zap.01")
        self._router = router = self._context.socket(zmq.ROUTER)
        router.sndhwm = router.rcvhwm = _QUEUED
        router.maxmsgsize, router.router_mandatory, router.tcp_keepalive = self._most_bytes, True, 1
        guard.protect(router)

    def bind(self, address: str) -> str:
        """Returns the address, with its port."""
        parts = re.fullmatch(r"tcp://(.+):(\*|[0-9]{1,5})", address)
        if parts is None or (parts[2] != "*" and int(parts[2]) > 65535):
            raise BridgeError(f"cannot serve on {address!r}: expected tcp://127.0.0.1:PORT")
        host = "127.0.0.1" if parts[1] == "localhost" else parts[1]
        if self._guard.is_open and not _is_loopback(host):
            raise BridgeError(
                f"cannot serve on {address} with no authentication: add --password-file or --keys, "
                "or bind to a loopback address such as 127.0.0.1"
            )
        self._router.ipv6 = ":" in host
        try:
            self._router.bind(f"tcp://{host}:{parts[2]}")
        except zmq.ZMQError as error:
            reason = zmq.strerror(error.errno or 0).lower()
            raise BridgeError(f"cannot serve on {address}: {reason}; change --bind") from None
        return self._router.getsockopt_string(zmq.LAST_ENDPOINT)

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Returns whether all the requests that were at work could be finished."""
        poller, chores = zmq.Poller(), 0.0
        for source in self._router, self._handler, self._bell:
            poller.register(source, zmq.POLLIN)
        while not should_stop():
            is_held_up = any(peer.deadline < float("inf") for peer in self._peers.values())
            ready = dict(poller.poll(_RETRY_MS if is_held_up else _CHORES_MS))
            if self._bell.fileno() in ready:
                self._bell.recv(4096)
            if self._router in ready:
                self._receive(self._read())
            if self._handler in ready and not self._guard.answer(self._handler):
                log.warning("a client failed to authenticate")
            self._send_replies(goes_on=True)
            if time.monotonic() > chores:
                chores = time.monotonic() + _CHORES_MS / 1000
                self._service.expire()
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._peers and time.monotonic() < deadline:
            time.sleep(_RETRY_MS / 1000)
            self._send_replies(goes_on=False)
        return all(peer.reply is not None for peer in self._peers.values())

    def close(self) -> None:
        for _ in range(self._workers):
            self._turns.put(None)
        self._context.destroy(linger=200)
        self._bell.close()
        self._ringer.close()

    def _read(self) -> list[bytes]:
        frames = [self._router.recv(copy=False)]
        while frames[-1].more:
            frames.append(self._router.recv(copy=False))
        return [frame.bytes for frame in frames]

    def _receive(self, frames: list[bytes]) -> None:
        totals, size = self._service.totals, sum(map(len, frames))
        totals["requests"] += 1
        totals["bytes_in"] += len(frames[-1])
        peer = self._peers.get(frames[0]) or _Peer()
        size += sum(len(frame) for request in peer.requests for frame in request)
        is_crowded = not peer.requests and len(self._peers) >= self._most_peers
        if len(frames) > _MOST_FRAMES:
            error = BridgeError("a request has too many frames before it")
            self._refuse(frames[:1], frames[-1], error)
        elif len(peer.requests) >= self._most_requests or size > 2 * self._most_bytes or is_crowded:
            error = BridgeError("too many requests are waiting; read their replies first", "busy")
            self._refuse(frames[:-1], frames[-1], error)
        else:
            self._peers[frames[0]] = peer
            peer.requests.append(frames)
            totals["requests_waiting"] += 1
            if len(peer.requests) == 1:
                self._begin(peer)

    def _refuse(self, envelope: list[bytes], request: bytes, error: BridgeError) -> None:
        is_sent = self._send(envelope, self._service.refuse(request, error))
        self._service.totals["replies_dropped"] += not is_sent

    def _begin(self, peer: _Peer) -> None:
        self._service.totals["requests_waiting"] -= 1
        peer.reply, peer.deadline = None, float("inf")
        if self._workers < len(self._peers):
            threading.Thread(target=self._work, name="navcore-request", daemon=True).start()
            self._workers += 1
        self._turns.put(peer)

    def _work(self) -> None:
        while (peer := self._turns.get()) is not None:
            peer.reply = self._service.answer(peer.requests[0][-1])
            del peer  # Or an idle thread would keep its last reply in memory.
            with contextlib.suppress(OSError):  # It is closed, or has rung enough.
                self._ringer.send(b"!")

    def _send_replies(self, goes_on: bool) -> None:
        for identity, peer in list(self._peers.items()):
            if peer.reply is None:
                continue
            is_sent = self._send(peer.requests[0][:-1], peer.reply)
            peer.deadline = min(peer.deadline, time.monotonic() + self._patience)
            if is_sent is False and time.monotonic() < peer.deadline:
                continue
            peer.requests.popleft()
            self._service.totals["replies_dropped"] += not is_sent
            # One that has hung up may have asked last of all for its worlds to be closed.
            if is_sent is not False and peer.requests and goes_on:
                self._begin(peer)
                continue
            del self._peers[identity]
            self._service.totals["requests_waiting"] -= len(peer.requests)

    def _send(self, envelope: list[bytes], reply: bytes) -> bool | None:
        """False if the client's queue is full, and None if it has gone."""
        try:
            for frame in envelope:
                self._router.send(frame, _MORE)
            self._router.send(reply, _LAST, copy=False)
        except zmq.ZMQError as error:
            return False if error.errno == zmq.EAGAIN else None
        self._service.totals["bytes_out"] += len(reply)
        return True


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
