"""Each client's last reply to a change, so that a retry does not make the change again."""

import threading
import time
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from navcore import limits
from navcore_bridge.errors import BridgeError


@dataclass
class _Last:
    expiry: float
    id: int | None = None
    reply: bytes = b""
    world: str = ""
    # A retry may come on a new connection while the first try is still at work.
    lock: threading.Lock = field(default_factory=threading.Lock)


class Retries:
    def __init__(self) -> None:
        self.repeats = 0
        self._clients: dict[str, _Last] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._clients)

    def once(
        self, client: str, id: int, world: str, seconds: float, answer: Callable[[], bytes]
    ) -> bytes:
        """The reply is kept for `seconds`, and then for as long as that world lasts."""
        with self._lock:
            if (last := self._clients.get(client)) is None:
                limits.CLIENTS.check(len(self._clients) + 1)
                last = self._clients[client] = _Last(0)
            last.expiry = time.monotonic() + seconds
        with last.lock:
            if last.id is not None and id < last.id:
                raise BridgeError("this client has since made a later change", "stale")
            if id == last.id:
                self.repeats += 1
            else:
                last.id, last.world, last.reply = id, world, answer()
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
