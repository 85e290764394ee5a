"""A world on the server, and its ticks."""

import contextlib
import io
import itertools
import math
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np

from navcore import Frame, NavError, World, limits
from navcore.arrays import Ints
from navcore.cancellation import Cancelled, cancelled_when
from navcore.internal.crowds import (
    LONGEST_TICK,
    causes_of,
    checked_step,
    crowd_of,
    map_of,
    metres_left,
    new_agents,
    phase_seconds,
    take_frame,
)
from navcore.internal.maps import as_rows, outline
from navcore.schema.wire import BYTES, FLOATS, FLOATS32, INTS, POINTS, POINTS32
from navcore.schema.worlds import Observe
from navcore_bridge import messages
from navcore_bridge.arguments import arguments_of
from navcore_bridge.copies import HostedCopy, HostedMap
from navcore_bridge.errors import BridgeError, reply_for
from navcore_bridge.leases import Leased
from navcore_bridge.links import Caller
from navcore_bridge.packing import pack, pack_arrays, pack_frame, unpack
from navcore_bridge.protocol import Command, Reply, Request, decode, no_handler, split_commands
from navcore_bridge.results import reply_with

_COMMANDS = msgspec.msgpack.Decoder(messages.AnyCommand)
_BRIEF_STEP = 1.0  # seconds
_ROUTES_AT_ONCE = 1024
_NO_IDS = np.zeros(0, np.int64)
_NUMBERS = itertools.count(1)  # The log names worlds by these, since their tokens are secret.


class _UnfinishedTick(NamedTuple):
    """A tick whose step was cancelled on the way, for its retry to finish."""

    id: int | None
    results: list[Reply]
    seconds: float  # of the step that are left


class HostedWorld(Leased):
    """A `World` on the map `home`, which is one of that `copy`'s."""

    def __init__(
        self, copy: HostedCopy, home: HostedMap, request: messages.OpenWorldRequest, lease: float
    ) -> None:
        self._world, self.lock = _open(home, request), threading.Lock()
        super().__init__(secrets.token_hex(16), lease)
        self.copy, self.home, self.number = copy, home, next(_NUMBERS)
        self.owner: str | None = None  # the client that changed it last
        self._unfinished: dict[str, _UnfinishedTick] = {}  # by client
        # The step count, roster and frame. Watchers read them as one, and need not wait for a tick.
        self._seen = 0, -1, take_frame(new_agents(0), _NO_IDS, _NO_IDS.reshape(0, 2))[0]

    @property
    def frame(self) -> Frame:
        return self._seen[2]

    @property
    def agents(self) -> int:
        return len(crowd_of(self._world).ids)

    @property
    def is_overdue(self) -> bool:
        return super().is_overdue and not self.lock.locked()

    @property
    def is_orphan(self) -> bool:
        return super().is_orphan and not self.lock.locked()

    def note_request(self, request: Request, caller: Caller) -> None:
        self.note_use(caller)
        if request.operation.changes and request.client is not None:
            self.owner = request.client

    def facts(self) -> Reply:
        """The fields that the replies to `open_world` and `tick` share."""
        crowd = crowd_of(self._world)
        return {
            "watch": self.watch_token,
            "next_agent": crowd.next_id,
            "next_obstacle": crowd.obstacle_bvh.next_id,
            "steps": self._seen[0],
            "searches": self._world.searches,
        }

    def watch(self, request: messages.WatchRequest | messages.TickRequest) -> Reply:
        steps, roster, frame = self._seen
        reply = {"steps": steps, "roster": roster, **pack_frame(frame, request.single)}
        if roster == request.roster:
            del reply["ids"]
        return reply

    def observe(self, request: messages.ObserveRequest) -> Reply:
        """The agents, obstacles and routes that a viewer draws, as they are between two ticks."""
        routed = unpack(request.routes or b"", INTS, "routes")
        limits.OBSERVED_ROUTES.check(len(routed))
        with self.lock:
            facts = {"map": self.home.name, "watch": self.watch_token, "steps": self._seen[0]}
            return facts | _scene(self._world) | _routes(self._world, routed, single=False)

    def serve(self, request: Request, caller: Caller, totals: Counter[str]) -> Reply:
        """Answer a tick or a save, one at a time."""
        # Long work counts as a query, so that an edit behind it does not hold up other worlds.
        is_brief = isinstance(request, messages.TickRequest) and (request.dt or 0) <= _BRIEF_STEP
        with self.lock, contextlib.nullcontext() if is_brief else self.home.gate:
            try:
                if caller.is_gone and not is_brief:
                    raise Cancelled
                match request:
                    case messages.TickRequest():
                        return self._tick(request, caller, totals)
                    case messages.SaveWorldRequest():
                        return {"saved": _written_by(self._world.save)}
                    case messages.SaveQTableRequest():
                        return {"q_table": _written_by(self._world.save_q_table)}
                raise no_handler(request.operation)
            finally:
                self.last_used = time.monotonic()

    def _tick(self, request: messages.TickRequest, caller: Caller, totals: Counter[str]) -> Reply:
        world, began, results = self._world, time.perf_counter_ns(), list[Reply]()
        commands = split_commands(request.commands)
        seconds = None if request.dt is None else checked_step(request.dt)
        unfinished = self._unfinished.pop(request.client or "", None)
        if unfinished is not None and unfinished.id == request.id:
            commands, request.expect = [], None
            results, seconds = unfinished.results, unfinished.seconds
        routed = None if request.routes is None else unpack(request.routes, INTS, "routes")
        if routed is not None:
            limits.ROUTES.check(len(routed))
        crowd = crowd_of(world)
        if request.expect not in (None, (crowd.next_id, crowd.obstacle_bvh.next_id)):
            raise BridgeError("agents or obstacles were added since this client looked", "stale")
        try:
            with world.batch() if len(commands) > 1 else contextlib.nullcontext():
                results.extend(_apply(world, decode(_COMMANDS, command)) for command in commands)
        except NavError as error:
            return {**reply_for(error), "command": len(results)}
        totals["commands_ns"] += time.perf_counter_ns() - began
        reply: Reply = {"results": results}
        if seconds is not None:
            frame = self._step(
                request.client, _UnfinishedTick(request.id, results, seconds), caller
            )
            self._seen = self._seen[0] + 1, crowd_of(world).roster, frame
            reply |= self.watch(request)
            for phase, spent in zip(("planning", "moving"), phase_seconds(world), strict=True):
                reply[f"{phase}_ms"] = 1e3 * spent
                totals[f"{phase}_ns"] += int(1e9 * spent)
            totals["steps"] += 1
        if request.remaining:
            metres = metres_left(crowd_of(world), np.arange(self.agents))
            reply["remaining"] = pack(metres, FLOATS32 if request.single else FLOATS)
        if request.reasons:
            reply |= _reasons(world)
        if seconds is None and (request.remaining or request.reasons):
            reply["ids"] = pack(crowd_of(world).ids, INTS)
        if routed is not None:
            reply |= _routes(world, routed, request.single)
        return reply | self.facts()

    def _step(self, client: str | None, rest: _UnfinishedTick, caller: Caller) -> Frame:
        crowd = crowd_of(self._world)
        first, is_long = crowd.ticks + 1, rest.seconds > _BRIEF_STEP
        try:
            # Planning comes before the first of the crowd's ticks, and must not be cut short.
            with cancelled_when(lambda: is_long and caller.is_gone and crowd.ticks >= first):
                return self._world.step(rest.seconds)
        except NavError as error:  # It is too late to say that nothing changed.
            raise BridgeError(str(error), "server_error") from None
        except Cancelled:
            share = (crowd.ticks - first) / math.ceil(rest.seconds / LONGEST_TICK)
            if client and rest.id is not None:
                self._unfinished[client] = rest._replace(seconds=rest.seconds * (1 - share))
            raise


def _reasons(world: World) -> Reply:
    ids = crowd_of(world).ids
    causes, obstacles = causes_of(world, np.arange(len(ids))).T
    rows = np.flatnonzero(causes)
    return {
        "reason_ids": pack(ids[rows], INTS),
        "reason_causes": pack(causes[rows], BYTES),
        "reason_obstacles": pack(obstacles[rows], INTS),
    }


def _open(home: HostedMap, request: messages.OpenWorldRequest) -> World:
    settings = arguments_of(request, home.map)
    settings.pop("lease", None)
    if "saved" not in settings:
        return World(home.own(), **settings)
    with home.editing(changes_heights=True) as map:  # Its edits become the saved ones.
        return World.load(settings["saved"], map, request.threads)


def _written_by(save: Callable[[io.BytesIO], None]) -> bytes:
    save(file := io.BytesIO())
    return file.getvalue()


def _apply(world: World, command: Command) -> Reply:
    """Call the method of `World` that has the command's name, and pack its result."""
    operation, arguments = command.operation, arguments_of(command, map_of(world))
    if (method := getattr(world, operation.name, None)) is None:
        raise no_handler(operation)
    reply = reply_with(operation, method(**arguments))
    if isinstance(command, messages.AddObstacleCommand):
        centre = outline(arguments["shape"]).origin
        reply["centre"] = pack((centre.real, centre.imag, 0), POINTS)
    return reply


def _scene(world: World) -> Reply:
    """The agents' bodies and the obstacles' outlines, as the reply to `observe` has them."""
    agents, obstacles = crowd_of(world).agents, crowd_of(world).obstacle_bvh
    solids = obstacles.solids
    counts = solids["stop_edge"] - solids["first_edge"]
    origins, turns = (solids[field].repeat(counts)[:, None] for field in ("origin", "turn"))
    return pack_arrays(
        Observe.results,
        ids=agents["id"],
        positions=as_rows(agents["position"], agents["ground_z"]),
        velocities=as_rows(agents["velocity"], agents["climb"]),
        states=agents["state"],
        profiles=agents["profile"],
        radii=agents["radius"],
        heights=agents["height"],
        obstacles=solids["id"],
        edge_counts=counts,
        edges=(origins + turns * obstacles.edges).view(np.float64),
        reaches=solids["reach"],
        undersides=solids["underside"],
        tops=solids["top"],
    )


def _routes(world: World, ids: Ints, single: bool) -> Reply:
    """The `route_` fields of a reply, for the agents with these ids.

    The tick has been applied by now, so past the limit there are fewer routes, and no failure.
    """
    packing, room = POINTS32 if single else POINTS, limits.REPLY_BYTES.value
    counts, is_known = np.zeros(len(ids), np.int64), np.isin(ids, crowd_of(world).ids)
    points, places = bytearray(), np.flatnonzero(is_known)
    routes = (
        route
        for first in range(0, len(places), _ROUTES_AT_ONCE)
        for route in world.routes(ids[places[first : first + _ROUTES_AT_ONCE]])
    )
    reply: Reply = {"route_unknown": pack(ids[~is_known], INTS)}
    for place, route in zip(places, routes, strict=True):
        packed = pack(route, packing)
        if len(points) + len(packed) > room:
            reply["routes_cut"] = True
            break
        points += packed
        counts[place] = len(route)
    return reply | {"route_counts": pack(counts, INTS), "route_points": points}
