"""A server's world as a timeline, which a thread of its own extends by watching."""

import bisect
import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore import NavError, limits
from navcore.arrays import Floats
from navcore.schema.worlds import Observe
from navcore.storage.manifest import Point
from navcore_bridge.errors import BridgeError
from navcore_bridge.packing import unpack_arrays
from navcore_bridge.protocol import Reply
from navcore_bridge.viewer.client import ViewerClient
from navcore_bridge.viewer.ground import segments_of
from navcore_bridge.viewer.moments import Moment, RouteLines, sample_of, walls_of

_PERIOD = 0.05  # seconds between looks, at least
_REST = 4  # A look holds up the world's ticks, so the pause after it is this many times as long.
_LONGEST_GAP = 0.5  # seconds of the timeline that a world's pause takes up
_PATIENCE = 3.0  # seconds, before it says that the server is silent
_ROUTES = 50  # agents whose routes are drawn, besides the chosen one
_OVERHEAD = 4096  # bytes that Python's objects add to a moment
_AGENT_ARRAYS = "ids", "positions", "velocities", "states", "radii", "heights"
_CIRCLE = segments_of(np.exp(2j * np.pi * np.arange(25) / 24)[:, None].view(np.float64))


class _Seen(NamedTuple):
    """One observation of the world."""

    time: float  # seconds along the timeline
    moment: Moment
    size: int  # bytes


class Live:
    """A `Timeline` of the world that has this token. Past a limit, its oldest moments go."""

    is_live = True

    def __init__(self, connect: Callable[..., ViewerClient], token: str) -> None:
        self.places: dict[str, Point] = {}
        self.event_kinds: list[str] = []
        self.notice, self._chosen, self._routed = "", -1, np.zeros(0, np.int64)
        self._past, self._size, self._room = deque[_Seen](), 0, limits.HISTORY_BYTES.value
        self._lock, self._stop = threading.Lock(), threading.Event()
        with contextlib.ExitStack() as stack:
            with connect() as client:
                self._last = client.observe(token, self._routed)
            # The owner's token would keep renewing the lease.
            self.map, self.token = str(self._last["map"]), self._last["watch"]
            self._client = stack.enter_context(connect(map=self.map))
            self.groups, self._last_change = list(self._client.profiles), time.monotonic()
            self._keep(0.0, self._last)
            stack.pop_all()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    @property
    def span(self) -> tuple[float, float]:
        with self._lock:
            return self._past[0].time, self._past[-1].time

    def at(self, time: float, chosen: int) -> Moment:
        self._chosen = chosen
        with self._lock:
            place = bisect.bisect(self._past, time, key=lambda seen: seen.time)
            return self._past[max(place - 1, 0)].moment

    def _watch(self) -> None:
        rest = 0.0
        with self._client:
            while not self._stop.wait(rest):
                began = time.monotonic()
                try:
                    self._look()
                    self.notice, rest = "", max(_PERIOD, _REST * (time.monotonic() - began))
                except NavError as error:
                    if not isinstance(error, BridgeError) or error.status is not None:
                        self.notice = f"No longer watching, since {error}."
                        return
                    self.notice, rest = "The server does not answer. Still trying.", _PERIOD

    def _look(self) -> None:
        sample = sample_of(self._past[-1].moment.ids, _ROUTES)
        self._routed = np.union1d(sample, [self._chosen])
        reply = self._client.observe(self.token, self._routed, _PATIENCE)
        if reply | {"id": None} != self._last | {"id": None}:
            now, self._last = time.monotonic(), reply
            self._keep(self._past[-1].time + min(now - self._last_change, _LONGEST_GAP), reply)
            self._last_change = now

    def _keep(self, when: float, reply: Reply) -> None:
        seen = unpack_arrays(Observe.results, reply)
        walls = _walls(seen)
        if self._past and np.array_equal(walls, self._past[-1].moment.walls):
            walls = self._past[-1].moment.walls  # so that they are not drawn again
        owners = self._routed.repeat(seen["route_counts"])
        is_leg = owners[:-1] == owners[1:]
        legs, owners = segments_of(seen["route_points"])[is_leg], owners[1:][is_leg]
        routes = RouteLines(legs, owners, seen["profiles"][np.searchsorted(seen["ids"], owners)])
        agents: dict[str, Any] = {name: seen[name] for name in _AGENT_ARRAYS}
        agents["groups"] = seen["profiles"]
        moment = Moment(f"Step {reply['steps']:,}", walls=walls, routes=routes, **agents)
        size = _OVERHEAD + sum(array.nbytes for array in (*agents.values(), walls, *routes))
        with self._lock:
            self._past.append(_Seen(when, moment, size))
            self._size += size
            while self._size > self._room and len(self._past) > 1:
                self._size -= self._past.popleft().size


def _walls(seen: dict[str, NDArray[Any]]) -> Floats:
    """The obstacles in the arrays of `observe` as upright walls, with circles made polygons."""
    edges, counts = seen["edges"].reshape(-1, 2, 2), seen["edge_counts"]
    reaches, feet, tops = (seen[name].repeat(counts) for name in ("reaches", "undersides", "tops"))
    is_round = reaches > 0
    rims = edges[is_round, None] + reaches[is_round, None, None, None] * _CIRCLE
    rows = np.append(np.flatnonzero(~is_round), np.flatnonzero(is_round).repeat(len(_CIRCLE)))
    outlines = np.concatenate([edges[~is_round], rims.reshape(-1, 2, 2)])
    return walls_of(outlines, feet[rows], tops[rows])
