"""The server's threads. Each connection's requests are served in turn, and connections at once."""

import errno
import re
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Protocol

from navcore import NavError, limits
from navcore.cancellation import Cancelled
from navcore_bridge.authentication import Guard
from navcore_bridge.errors import BridgeError
from navcore_bridge.links import Caller, Incoming, Listener, PeerLink, is_loopback
from navcore_bridge.tcp import TcpListener

_CHORES_SECONDS = 0.2
_GRACE_SECONDS = 3.0  # for the requests at work when it is told to stop


class Answerer(Protocol):
    """Turns encoded requests into encoded replies, and counts statistics in `totals`."""

    totals: Counter[str]

    def answer(self, message: bytes, caller: Caller) -> bytes:
        """The reply to a request. Raises `Cancelled` if the caller has gone and it gives up."""

    def refuse(self, message: bytes, error: NavError) -> bytes: ...

    def expire(self) -> None:
        """Drop the worlds and the kept replies that have outlived their leases."""


@dataclass
class _Peer:
    """A connection that a worker is serving."""

    link: PeerLink
    requests: deque[Incoming]
    is_sending: bool = False  # Otherwise the first of its requests is being answered.


class Server:
    """Takes requests from a socket to `service`, and its replies back.

    A reply that its client does not take within `patience` seconds is dropped.
    """

    def __init__(self, service: Answerer, guard: Guard, patience: float) -> None:
        self._service, self._guard, self._patience = service, guard, patience
        self._most_requests, self._most_bytes = limits.REQUESTS.value, limits.MESSAGE_BYTES.value
        self._most_peers = limits.CLIENTS.value
        self._peers: dict[PeerLink, _Peer] = {}
        self._lock, self._is_stopping = threading.Lock(), False
        # No executor, since its futures would slow every tick.
        self._turns, self._workers = SimpleQueue[_Peer | None](), 0
        if guard.secret_key is None:
            self._listener: Listener = TcpListener(self._receive, guard.password, self._most_bytes)
        else:
            from navcore_bridge.curve import CurveListener  # libzmq is slow to import.

            self._listener = CurveListener(self._receive, guard, self._most_bytes)

    def bind(self, address: str) -> str:
        """Listen at `tcp://HOST:PORT`, and return the address. The port `*` takes a free one."""
        parts = re.fullmatch(r"tcp://(.+):(\*|[0-9]{1,5})", address)
        if parts is None or (parts[2] != "*" and int(parts[2]) > 65535):
            raise BridgeError(f"cannot serve on {address!r}: expected tcp://127.0.0.1:PORT")
        host = "127.0.0.1" if parts[1] == "localhost" else parts[1]
        if self._guard.is_open and not is_loopback(host):
            raise BridgeError(
                f"cannot serve on {address} with no authentication: add --password-file or --keys, "
                "or bind to a loopback address such as 127.0.0.1"
            )
        try:
            return self._listener.bind(host, 0 if parts[2] == "*" else int(parts[2]))
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0].lower()
            if error.errno == errno.EADDRINUSE:  # Windows has far longer words for it.
                reason = "address already in use"
            raise BridgeError(f"cannot serve on {address}: {reason}; change --bind") from None

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Serve until `should_stop`. Returns whether all requests at work could be finished."""
        chores = 0.0
        while not should_stop():
            self._listener.poll()
            if time.monotonic() > chores:
                chores = time.monotonic() + _CHORES_SECONDS
                self._service.expire()
        self._is_stopping, deadline = True, time.monotonic() + _GRACE_SECONDS
        while self._peers and time.monotonic() < deadline:
            self._listener.poll()
        with self._lock:
            return not self._at_work()

    def close(self) -> None:
        with self._lock:
            self._is_stopping = True
            for _ in range(self._workers):
                self._turns.put(None)
        self._listener.close()

    def _receive(self, link: PeerLink, message: Incoming) -> None:
        totals = self._service.totals
        with self._lock:
            totals["requests"] += 1
            totals["bytes_in"] += len(message.request)
            if self._is_stopping or (message.fault is None and self._queue(link, message)):
                return
        if message.fault is None:
            error = BridgeError("too many requests are waiting; read their replies first", "busy")
        else:
            error = BridgeError(message.fault)
        reply = self._service.refuse(message.request, error)
        self._count(reply, link.offer([*message.envelope, reply]))

    def _queue(self, link: PeerLink, message: Incoming) -> bool:
        """Queue a request for its connection's worker. Returns whether there was room."""
        if (peer := self._peers.get(link)) is not None:
            size = message.size + sum(request.size for request in peer.requests)
            if len(peer.requests) >= self._most_requests or size > 2 * self._most_bytes:
                return False
            peer.requests.append(message)
            self._service.totals["requests_waiting"] += 1
            return True
        if len(self._peers) >= self._most_peers and self._at_work() >= self._most_peers:
            return False
        if self._workers <= len(self._peers):
            threading.Thread(target=self._work, name="navcore-request", daemon=True).start()
            self._workers += 1
        self._peers[link] = peer = _Peer(link, deque([message]))
        self._turns.put(peer)
        return True

    def _at_work(self) -> int:
        return sum(not peer.is_sending for peer in self._peers.values())

    def _work(self) -> None:
        while (peer := self._turns.get()) is not None:
            while self._move_on(peer, self._serve_first(peer)):
                pass

    def _serve_first(self, peer: _Peer) -> bool:
        """Answer a peer's oldest request. Returns False if it stays connected but does not read."""
        link, (envelope, request, _) = peer.link, peer.requests[0]
        try:
            reply = self._service.answer(request, link.caller)
        except Cancelled:
            reply, link.caller.was_cancelled = None, True
        with self._lock:
            peer.requests.popleft()
            peer.is_sending = True
            self._service.totals["requests_cancelled"] += reply is None
        if reply is None:
            return True
        self._count(reply, is_sent := link.send([*envelope, reply], self._patience))
        # A peer that has hung up may have asked last of all for its worlds to be closed.
        return is_sent or link.caller.is_gone

    def _move_on(self, peer: _Peer, goes_on: bool) -> bool:
        """Whether the peer has a next request to serve. If not, it is forgotten."""
        with self._lock:
            if goes_on and peer.requests and not self._is_stopping:
                self._service.totals["requests_waiting"] -= 1
                peer.is_sending = False
                return True
            self._service.totals["requests_waiting"] -= len(peer.requests)
            peer.requests.clear()
            del self._peers[peer.link]
            return False

    def _count(self, reply: bytes, is_sent: bool) -> None:
        with self._lock:
            self._service.totals["bytes_out"] += len(reply) * is_sent
            self._service.totals["replies_dropped"] += not is_sent
