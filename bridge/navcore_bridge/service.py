"""Decodes requests and hands each to its map or world, on any thread, with no socket."""

import secrets
import threading
import time
from collections import Counter
from functools import partial

import msgspec
import psutil

from navcore import AgentState, Map, NavError, checks, limits
from navcore.cancellation import Cancelled, cancelled_when
from navcore.internal.maps import archive_of, graphs_of
from navcore.schema.server import VERSION
from navcore_bridge import messages, protocol
from navcore_bridge.copies import Copies, HostedCopy, HostedMap
from navcore_bridge.errors import BridgeError, reply_for
from navcore_bridge.leases import Leased, checked_lease
from navcore_bridge.links import Caller, log
from navcore_bridge.map_service import edits_to, facts_of, serve_edit, serve_query
from navcore_bridge.meshes import MeshCache
from navcore_bridge.protocol import Reply, decode, no_handler
from navcore_bridge.retries import Retries
from navcore_bridge.world_service import HostedWorld

_REQUESTS = msgspec.msgpack.Decoder(messages.AnyRequest)
_Farewell = messages.CloseWorldRequest | messages.CloseCopyRequest | messages.GoodbyeRequest
_PHASES = "commands", "planning", "moving", "encoding"
_LIMITS = (
    "message_bytes commands requests agents obstacles corners routes worlds copies lease_seconds"
)
_FAILURE: Reply = {"status": "server_error", "message": "the server failed; its log says why"}
_COUNTS = (
    "requests failures steps bytes_in bytes_out requests_waiting requests_cancelled replies_dropped"
)
_IN_PROCESS = Caller()


class Service:
    """A server's copies and worlds. `maps` are never edited. `lease` is the default, in seconds."""

    def __init__(
        self,
        maps: dict[str, Map],
        lease: float = protocol.DEFAULT_LEASE,
        totals: Counter[str] | None = None,
    ) -> None:
        self.totals = Counter[str]() if totals is None else totals
        self._maps, self._lease = maps, checked_lease(lease)
        self._worlds: dict[str, HostedWorld] = {}  # by token and by watch token
        self._lock = threading.RLock()
        self._copies = Copies(maps, self._worlds_by_copy, self._evict)
        self._meshes = MeshCache()
        self._retries = Retries(lambda: {hosted.owner for hosted in self._hosted()})
        self._name, self._began = secrets.token_hex(8), time.monotonic()
        self._limits = {name: getattr(limits, name.upper()).value for name in _LIMITS.split()}

    def answer(self, message: bytes, caller: Caller = _IN_PROCESS) -> bytes:
        """The encoded reply to an encoded request.

        Once the caller has gone, a query or a long step raises `Cancelled`. Other changes are still
        made, since a client may send them and leave, unless they follow one that was cancelled.
        """
        try:
            request: protocol.Request = decode(_REQUESTS, message)
            if request.server not in (None, self._name):
                text = "the server has restarted, and lost its worlds and its maps' edits"
                raise BridgeError(text, "restarted")
            if caller.was_cancelled and not isinstance(request, _Farewell):
                raise Cancelled
            if not request.operation.changes or request.client is None or request.id is None:
                return self._answer(request, caller)
            return self._answer_once(request, caller)
        except NavError as error:
            return self.refuse(message, error)
        except Exception:
            log.exception("a request could not be read")
            return self._encode(None, _FAILURE)

    def refuse(self, message: bytes, error: NavError) -> bytes:
        return self._encode(protocol.envelope_of(message).id, reply_for(error))

    def expire(self) -> None:
        self._retries.expire(self._worlds)
        for hosted in self._hosted():
            if hosted.is_overdue:
                self._close(hosted, "lost its lease")
        self._copies.expire()

    def _answer(self, request: protocol.Request, caller: Caller) -> bytes:
        try:
            return self._encode(request.id, self._serve(request, caller))
        except NavError as error:
            return self._encode(request.id, reply_for(error))
        except Exception:
            log.exception("a request failed")
            return self._encode(request.id, _FAILURE)

    def _encode(self, number: int | None, reply: Reply) -> bytes:
        if "message" in reply:
            reply["message"] = self._without_paths(reply["message"])
        began = time.perf_counter_ns()
        encoded = msgspec.msgpack.encode({"id": number, "status": "ok"} | reply)
        self.totals["encoding_ns"] += time.perf_counter_ns() - began
        if "status" in reply:
            self.totals["failures"] += 1
            log.debug("a request got %s", reply["status"])  # Its message may quote the request.
        return encoded

    def _without_paths(self, message: str) -> str:
        """An error's text with each map's name in place of its path, which is not for clients."""
        for name, map in self._maps.items():
            message = message.replace(f"the map {archive_of(map).path} ", f"the map {name!r} ")
        return message

    def _serve(self, request: protocol.Request, caller: Caller) -> Reply:
        match request:
            case protocol.WorldRequest():
                return self._serve_world(request, caller)
            case messages.OpenWorldRequest():
                return self._open_world(request, caller)
            case protocol.MapRequest() if request.operation.changes:
                return serve_edit(self._home_of(request, caller)[1], request, self._meshes)
            case protocol.MapRequest():
                with cancelled_when(lambda: caller.is_gone):
                    return serve_query(self._home_of(request, caller)[1], request)
            case messages.OpenCopyRequest():
                lease = self._lease_for(request)
                copy = self._copies.open(request.copy, lease, request.source, caller)
                return {"watch": copy.watch_token, "lease": copy.lease}
            case messages.CloseCopyRequest():
                self._copies.close(request.copy, caller)
                return {}
            case messages.HelloRequest():
                return self._greet(request)
            case messages.StatsRequest():
                return {"stats": self._stats()}
            case messages.GoodbyeRequest():
                self._retries.forget(request.client)
                return {}
        raise no_handler(request.operation)

    def _home_of(
        self, request: protocol.MapRequest, caller: Caller
    ) -> tuple[HostedCopy, HostedMap]:
        """The copy and the map that a request is for."""
        copy = self._copies.use(request.copy, caller)
        if request.operation.changes and request.copy == copy.watch_token:
            raise BridgeError("this token can only read the copy", "read_only")
        name = next(iter(self._maps)) if request.map is None else request.map
        return copy, copy.maps[checks.choice(name, self._maps, "map")]

    def _answer_once(self, request: protocol.Request, caller: Caller) -> bytes:
        """Answer a change. Its reply is kept for as long as what it changed may be."""
        answer, lease = partial(self._answer, request, caller), self._lease_for(request)
        if isinstance(request, protocol.MapRequest) and (copy := self._copies.get(request.copy)):
            return self._retries.once(
                request, caller, max(lease, copy.lease), copy.watch_token, answer
            )
        return self._retries.once(request, caller, lease, "", answer)

    def _lease_for(self, request: protocol.Request) -> float:
        if (lease := getattr(request, "lease", None)) is not None:
            return checked_lease(lease)
        hosted = self._worlds.get(getattr(request, "world", ""))
        return self._lease if hosted is None else hosted.lease

    def _greet(self, request: messages.HelloRequest) -> Reply:
        if request.version != VERSION:
            text = f"this server speaks protocol {VERSION}, not {request.version}"
            return {"status": "bad_version", "message": text, "version": VERSION}
        maps = [{"name": name, **facts_of(map)} for name, map in self._maps.items()]
        facts = {"server": self._name, "maps": maps, "limits": self._limits}
        return {"version": VERSION, **facts}

    def _open_world(self, request: messages.OpenWorldRequest, caller: Caller) -> Reply:
        lease, (copy, home) = self._lease_for(request), self._home_of(request, caller)
        limits.WORLDS.check(sum(not hosted.is_orphan for hosted in self._hosted()) + 1)
        hosted = HostedWorld(copy, home, request, lease)
        hosted.note_request(request, caller)
        with self._lock:
            self._make_room()
            self._worlds |= dict.fromkeys((hosted.token, hosted.watch_token), hosted)
        log.info("world %d opened on %s", hosted.number, home.name)
        return {"world": hosted.token, "lease": lease, **hosted.facts(), **edits_to(home.map)}

    def _make_room(self) -> None:
        """At the limit, drop the world that has gone longest unused, of those with no client."""
        worlds = self._hosted()
        orphans = [hosted for hosted in worlds if hosted.is_orphan]
        limits.WORLDS.check(len(worlds) - len(orphans) + 1)
        if len(worlds) >= limits.WORLDS.value:
            self._evict(min(orphans, key=lambda hosted: hosted.last_used))

    def _evict(self, world: Leased) -> None:
        assert isinstance(world, HostedWorld)
        self._close(world, "made room for another")

    def _serve_world(self, request: protocol.WorldRequest, caller: Caller) -> Reply:
        if (hosted := self._worlds.get(request.world)) is None:
            text = (
                "there is no such world: it was closed, its lease ran out, it made room for "
                "another while its client was away, or the server restarted"
            )
            raise BridgeError(text, "no_world")
        if request.world == hosted.token:
            hosted.note_request(request, caller)
        if isinstance(request, messages.FindCopyRequest):
            token = hosted.copy.token if request.world == hosted.token else hosted.copy.watch_token
            return {"map": hosted.home.name, "copy": token}
        if isinstance(request, messages.WatchRequest):
            return hosted.watch(request)
        if isinstance(request, messages.ObserveRequest):
            return hosted.observe(request)
        if request.world != hosted.token:
            raise BridgeError("this token can only watch the world", "read_only")
        if isinstance(request, messages.CloseWorldRequest):
            self._close(hosted, "was closed")
            return {}
        return hosted.serve(request, caller, self.totals)

    def _close(self, hosted: HostedWorld, how: str) -> None:
        with self._lock:
            self._worlds.pop(hosted.token, None)
            self._worlds.pop(hosted.watch_token, None)
        log.info("world %d %s", hosted.number, how)

    def _hosted(self) -> set[HostedWorld]:
        with self._lock:
            return set(self._worlds.values())

    def _worlds_by_copy(self) -> dict[HostedCopy, list[Leased]]:
        worlds: dict[HostedCopy, list[Leased]] = {}
        for hosted in self._hosted():
            worlds.setdefault(hosted.copy, []).append(hosted)
        return worlds

    def _stats(self) -> Reply:
        worlds, maps, inference = self._hosted(), list(self._maps.values()), Counter[str]()
        for map in maps:
            inference.update(graphs_of(map).shared.device.counts)
        waiting = sum(int((one.frame.states == AgentState.PLANNING).sum()) for one in worlds)
        return {
            "uptime_seconds": time.monotonic() - self._began,
            "memory_bytes": psutil.Process().memory_info().rss,
            "provider": maps[0].provider,
            "clients": len(self._retries),
            "copies": len(self._copies),
            "meshes": len(self._meshes),
            "worlds": len(worlds),
            "agents": sum(hosted.agents for hosted in worlds),
            "agents_waiting": waiting,
            "replies_repeated": self._retries.repeats,
            **{name: self.totals[name] for name in _COUNTS.split()},
            **{f"{phase}_ms": self.totals[f"{phase}_ns"] / 1e6 for phase in _PHASES},
            **inference,
        }
