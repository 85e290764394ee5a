"""Each client's last reply to a change, so that a retry does not make the change again."""

import threading
import time
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from navcore import limits
from navcore_bridge.errors import BridgeError
from navcore_bridge.links import Caller
from navcore_bridge.protocol import Request


@dataclass
class _LastChange:
    caller: Caller
    expiry: float = 0
    id: int | None = None
    copy: str = ""
    reply: bytes = b""
    world: str = ""
    # A retry may come on a new connection while the first try is still at work.
    lock: threading.Lock = field(default_factory=threading.Lock)


class Retries:
    """Remembers each client's last change, and answers a repeat of it from memory."""

    def __init__(self, owners: Callable[[], Container[str | None]]) -> None:
        """`owners` gives the clients that have a world open."""
        self.repeats, self._owners = 0, owners
        self._clients: dict[str, _LastChange] = {}  # with the longest silent first
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._clients)

    def once(
        self,
        request: Request,
        caller: Caller,
        seconds: float,
        copy: str,
        answer: Callable[[], bytes],
    ) -> bytes:
        """The reply from `answer`, which is not called again for a repeat of the same request.

        The reply is kept for `seconds`, and then for as long as the request's world lasts.
        `copy` tells a copy from one made later under its token, which lacks the change.
        """
        assert request.client is not None
        assert request.id is not None
        with self._lock:
            if request.client not in self._clients:
                self._make_room()
            last = self._clients.pop(request.client, None) or _LastChange(caller)
            last.caller, last.expiry = caller, time.monotonic() + seconds
            self._clients[request.client] = last
        with last.lock:
            if last.id is not None and request.id < last.id:
                raise BridgeError("this client has since made a later change", "stale")
            if (request.id, copy) == (last.id, last.copy):
                self.repeats += 1
            else:
                last.reply = answer()
                last.id, last.copy, last.world = request.id, copy, getattr(request, "world", "")
            last.expiry = time.monotonic() + seconds
            return last.reply

    def forget(self, client: str | None) -> None:
        with self._lock:
            self._clients.pop(client or "", None)

    def expire(self, worlds: Container[str]) -> None:
        with self._lock:
            now, clients = time.monotonic(), self._clients.items()
            self._clients = {
                k: last
                for k, last in clients
                if now < last.expiry or last.world in worlds or last.lock.locked()
            }

    def _make_room(self) -> None:
        """At the limit, forget the client that is least likely to retry."""
        if len(self._clients) < limits.CLIENTS.value:
            return
        owners = self._owners()
        claims = {
            name: (name in owners, not last.caller.is_gone)
            for name, last in self._clients.items()
            if not last.lock.locked()
        }
        if spare := [name for name, claim in claims.items() if not all(claim)]:
            del self._clients[min(spare, key=claims.__getitem__)]
        limits.CLIENTS.check(len(self._clients) + 1)
