"""What worlds and copies have in common: two tokens, a lease, and the connections that use them."""

import secrets
import time

from navcore import checks, limits
from navcore_bridge.links import Caller


class Leased:
    """Something that the server keeps for its clients. `watch_token` can only read it."""

    def __init__(self, token: str, lease: float) -> None:
        self.token, self.watch_token = token, secrets.token_hex(16)
        self.lease, self.last_used = lease, time.monotonic()
        self._callers = set[Caller]()

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self.last_used + self.lease

    @property
    def is_orphan(self) -> bool:
        """Whether every connection that has used it has ended."""
        return all(caller.is_gone for caller in self._callers)

    def note_use(self, caller: Caller) -> None:
        self.last_used = time.monotonic()
        if caller not in self._callers:
            self._callers = {other for other in self._callers if not other.is_gone} | {caller}


def checked_lease(lease: float) -> float:
    limits.LEASE_SECONDS.check(int(checks.number(lease, "lease", 0.1)))
    return float(lease)
