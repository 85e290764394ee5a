"""The clients' copies of the server's maps, which hold their edits."""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable, Iterator

from navcore import Map, limits
from navcore.threads import SharedLock
from navcore_bridge.errors import BridgeError
from navcore_bridge.leases import Leased
from navcore_bridge.links import Caller
from navcore_bridge.protocol import DEFAULT_COPY


class HostedMap:
    """One map of a copy. It is the baked map itself until an edit or a world needs another.

    Attributes:
        gate: Held to read by queries and long steps, and to write by edits. An edit that waited on
            the map's own lock, behind a long query, would hold up every tick.
        edition: Names the heights. It is random, so that no other server has the same one.
    """

    def __init__(self, name: str, baked: Map, edition: int) -> None:
        self.name, self.baked, self.map = name, baked, baked
        self.gate, self.edition = SharedLock(), edition
        self._copying = threading.Lock()

    def own(self) -> Map:
        """The map, which from now on is this copy's alone."""
        with self._copying:
            if self.map is self.baked:
                self.map = self.baked.copy()
        return self.map

    @contextlib.contextmanager
    def editing(self, changes_heights: bool) -> Iterator[Map]:
        with self.gate.writing():
            yield self.own()
            if changes_heights:
                self.edition = _new_edition()

    def copy(self) -> "HostedMap":
        with self.gate:
            twin = HostedMap(self.name, self.baked, self.edition)
            if self.map is not self.baked:
                twin.map = self.map.copy()
        return twin


class HostedCopy(Leased):
    """A copy of all the server's maps. Its lease runs only while nothing uses it."""

    def __init__(self, token: str, lease: float, maps: dict[str, HostedMap]) -> None:
        super().__init__(token, lease)
        self.maps = maps

    def release(self, caller: Caller) -> None:
        self._callers, self.lease = self._callers - {caller}, 0


class Copies:
    """A server's copies, by their tokens of either kind.

    `worlds_on` gives the worlds on each copy that has any, and `evict` closes one of them.
    """

    def __init__(
        self,
        baked: dict[str, Map],
        worlds_on: Callable[[], dict[HostedCopy, list[Leased]]],
        evict: Callable[[Leased], None],
    ) -> None:
        self._baked, self._worlds_on, self._evict = baked, worlds_on, evict
        self._edition = _new_edition()  # of the baked heights
        self._default = HostedCopy(DEFAULT_COPY, 0, self._unedited())
        self._by_token = dict.fromkeys((DEFAULT_COPY, self._default.watch_token), self._default)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        """How many copies clients have opened."""
        return len(self._by_token) // 2 - 1

    def get(self, token: str | None) -> HostedCopy | None:
        return self._by_token.get(DEFAULT_COPY if token is None else token)

    def use(self, token: str | None, caller: Caller) -> HostedCopy:
        """The copy with that token, which now lasts at least as long as the caller stays."""
        with self._lock:
            if (copy := self.get(token)) is None:
                text = (
                    "there is no such copy of the map, and its edits are lost: it was closed, its "
                    "lease ran out, or it made room for another while its client was away"
                )
                raise BridgeError(text, "no_copy")
            copy.note_use(caller)
        return copy

    def open(self, token: str, lease: float, source: str | None, caller: Caller) -> HostedCopy:
        """The copy with that token. If there is none, it is made with the edits of `source`."""
        maps = self._unedited()
        if source is not None and self.get(token) is None:  # This may wait, so it takes no lock.
            maps = {name: map.copy() for name, map in self.use(source, caller).maps.items()}
        with self._lock:
            if (copy := self.get(token)) is None:
                self._make_room()
                copy = HostedCopy(token, lease, maps)
                self._by_token |= dict.fromkeys((token, copy.watch_token), copy)
            elif token == copy.token:
                copy.lease = max(copy.lease, lease)
            copy.note_use(caller)
        return copy

    def all(self) -> set[HostedCopy]:
        with self._lock:
            return set(self._by_token.values())

    def restore(self, token: str, watch_token: str, lease: float, source: str | None) -> HostedCopy:
        """Make a copy as an earlier server had it, in place of any with its token."""
        original = None if source is None else self.get(source)
        maps = {name: map.copy() for name, map in original.maps.items()} if original else None
        copy = HostedCopy(token, lease, maps or self._unedited())
        copy.watch_token = watch_token
        if (earlier := self.get(token)) is not None:
            self._drop(earlier)
        self._by_token |= dict.fromkeys((token, watch_token), copy)
        self._default = self._by_token[DEFAULT_COPY]
        return copy

    def close(self, token: str, caller: Caller) -> None:
        """Let go of a copy. Closing one that has gone does nothing, so a retry is safe."""
        with self._lock:
            if (copy := self.get(token)) is None or copy is self._default:
                return
            if token != copy.token:
                raise BridgeError("this token can only read the copy", "read_only")
            copy.release(caller)
            if copy.is_orphan and copy not in self._worlds_on():
                self._drop(copy)

    def expire(self) -> None:
        with self._lock:
            worlds_on = self._worlds_on()
            for copy in self._opened():
                if copy in worlds_on or not copy.is_orphan:
                    copy.last_used = time.monotonic()
                elif copy.is_overdue:
                    self._drop(copy)

    def _make_room(self) -> None:
        """At the limit, drop a copy that has no client: one with no world, or else any."""
        if len(self) < limits.COPIES.value:
            return
        worlds_on = self._worlds_on()
        orphans = [
            copy
            for copy in self._opened()
            if all(one.is_orphan for one in (copy, *worlds_on.get(copy, ())))
        ]
        limits.COPIES.check(len(self) - len(orphans) + 1)
        spare = min(orphans, key=lambda copy: (copy in worlds_on, copy.last_used))
        for world in worlds_on.get(spare, ()):
            self._evict(world)
        self._drop(spare)

    def _drop(self, copy: HostedCopy) -> None:
        del self._by_token[copy.token], self._by_token[copy.watch_token]

    def _opened(self) -> set[HostedCopy]:
        return set(self._by_token.values()) - {self._default}

    def _unedited(self) -> dict[str, HostedMap]:
        return {name: HostedMap(name, map, self._edition) for name, map in self._baked.items()}


def _new_edition() -> int:
    return secrets.randbits(63)
