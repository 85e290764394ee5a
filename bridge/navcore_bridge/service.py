"""Answers requests. It knows nothing of sockets: bytes come in, and bytes go out."""

import logging
import secrets
import time
from dataclasses import dataclass

import msgspec
import numpy as np

from navcore import InputError, Map, NavError, World, limits
from navcore.world import checked_step
from navcore_bridge import protocol
from navcore_bridge.errors import ERROR_CODES, BridgeError
from navcore_bridge.map_service import serve_map
from navcore_bridge.packing import unpack_shape
from navcore_bridge.protocol import BYTES, FLOATS, INTS, POINTS, Reply, pack, unpack

# A client that dies says no goodbye. A full server drops worlds that were unused for this long.
ABANDONED_SECONDS = 600

_log = logging.getLogger("navcore.server")
_MALFORMED = msgspec.DecodeError, RecursionError, UnicodeDecodeError


@dataclass
class _Hosted:
    world: World
    last_used: float


class Service:
    def __init__(self, map: Map) -> None:
        self._map = map
        self._worlds: dict[str, _Hosted] = {}
        self._decoder = msgspec.msgpack.Decoder(protocol.AnyRequest)

    def answer(self, message: bytes) -> bytes:
        try:
            request = self._decode(message)
            reply = {"id": request.id, "status": "ok", **self._serve(request)}
        except NavError as error:
            code = next(code for code, kind in ERROR_CODES.items() if isinstance(error, kind))
            reply = {"id": _id_in(message), "status": code, "message": str(error)}
        except Exception:
            _log.exception("a request failed")
            text = "the server failed; its log says why"
            reply = {"id": _id_in(message), "status": "server_error", "message": text}
        return msgspec.msgpack.encode(reply)

    def _decode(self, message: bytes) -> protocol.Request:
        try:
            request: protocol.Request = self._decoder.decode(message)
        except _MALFORMED as error:
            raise BridgeError(f"malformed request: {str(error)[:200]}") from None
        return request

    def _serve(self, request: protocol.Request) -> Reply:
        match request:
            case protocol.Hello():
                return self._greet(request)
            case protocol.GetStats():
                counts = self._map._network.shared.device.counts
                stats = {"provider": self._map.provider, "worlds": len(self._worlds), **counts}
                return {"stats": stats}
            case protocol.OpenWorld():
                return self._open_world(request)
            case protocol.WorldRequest() if request.world not in self._worlds:
                raise InputError("there is no such world: it was closed, or the server restarted")
            case protocol.CloseWorld():
                del self._worlds[request.world]
                return {}
            case protocol.WorldRequest():
                hosted = self._worlds[request.world]
                hosted.last_used = time.monotonic()
                return _serve_world(hosted.world, request)
        return serve_map(self._map, request)

    def _greet(self, request: protocol.Hello) -> Reply:
        if request.version != protocol.VERSION:
            raise BridgeError(
                f"this server speaks protocol {protocol.VERSION}, not {request.version}"
            )
        return {
            "version": protocol.VERSION,
            "shape": self._map.shape,
            "cell_size": self._map.cell_size,
            "profiles": self._map.profiles,
            "max_message_bytes": limits.MESSAGE_BYTES.value,
        }

    def _open_world(self, request: protocol.OpenWorld) -> Reply:
        now, kept = time.monotonic(), self._worlds
        if len(kept) >= limits.WORLDS.value:
            kept = {
                key: one for key, one in kept.items() if now - one.last_used < ABANDONED_SECONDS
            }
        limits.WORLDS.check(len(kept) + 1)
        world = World(
            self._map,
            request.seed,
            request.threads,
            request.avoidance,
            planner=request.planner,
            max_excess=request.max_excess,
            model=request.model,
            arrival_distance=request.arrival_distance,
            search_budget=request.search_budget,
        )
        token = secrets.token_hex(16)
        self._worlds = {**kept, token: _Hosted(world, now)}
        return {"world": token}


def _id_in(message: bytes) -> int | None:
    try:
        return msgspec.msgpack.decode(message, type=protocol.Envelope).id
    except _MALFORMED:
        return None


def _serve_world(world: World, request: protocol.WorldRequest) -> Reply:
    match request:
        case protocol.Step():
            return _step(world, request)
        case protocol.Spawn():
            radius = None if request.radius is None else unpack(request.radius, FLOATS, "radius")
            speed = None if request.speed is None else unpack(request.speed, FLOATS, "speed")
            positions = unpack(request.positions, POINTS, "positions")
            ids = world.spawn(positions, request.profile, radius, speed, snap=request.snap)
            return {"ids": pack(ids, INTS)}
        case protocol.SetGoals():
            ids, goals = unpack(request.ids, INTS, "ids"), unpack(request.goals, POINTS, "goals")
            priority = (
                0 if request.priority is None else unpack(request.priority, FLOATS, "priority")
            )
            world.set_goals(ids, goals, priority=priority, snap=request.snap)
        case protocol.Remove():
            world.remove(unpack(request.ids, INTS, "ids"))
        case protocol.AddObstacle():
            return {"obstacle": world.add_obstacle(unpack_shape(request))}
        case protocol.RemoveObstacle():
            world.remove_obstacle(request.obstacle)
    return {}


def _step(world: World, request: protocol.Step) -> Reply:
    seconds = checked_step(request.dt)  # First, so that a bad one leaves the goals as they were.
    if request.ids or request.goals:
        world.set_goals(unpack(request.ids, INTS, "ids"), unpack(request.goals, POINTS, "goals"))
    frame = world.step(seconds)
    return {
        "ids": pack(frame.ids, INTS),
        "positions": pack(frame.positions, POINTS),
        "velocities": pack(frame.velocities, POINTS),
        "states": pack(frame.states, BYTES),
        "arrived": pack(frame.arrived, INTS),
        "searches": world.searches,
    }


def warm_up(map: Map) -> None:
    """Load or compile the usual kernels and check the map's parts, so that no client waits."""
    row, column = np.unravel_index(np.isfinite(map.heights).argmax(), map.shape)
    point = np.array([column, map.shape[0] - 1 - row]) * map.cell_size
    for profile in map.profiles:
        for planner in ("astar", "exact", "fast"):
            map.route(point, point, profile, planner)
        if map._layer(profile).info.models:
            map.route(point, point, profile, "learned")
    world = World(map)
    world.set_goals(world.spawn([point] * 2), point)
    world.step(0.1)
    counts = map._network.shared.device.counts
    counts.subtract(counts.copy())  # The statistics are of clients' work.
