"""A connection to a server, with the members of `Map` for one of the server's maps."""

import contextlib
import copy
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

from navcore import Learning, NavError
from navcore.arrays import Floats32
from navcore.schema.maps import GetHeights
from navcore.schema.operations import Operation
from navcore.schema.worlds import OpenWorld
from navcore.storage.bundles import File, read_whole
from navcore_bridge import messages
from navcore_bridge.arguments import message_for
from navcore_bridge.calls import MapCalls
from navcore_bridge.connection import Connection, KeyFile
from navcore_bridge.protocol import DEFAULT_ADDRESS, MapRequest, Reply, Request
from navcore_bridge.remote_copy import RemoteCopy
from navcore_bridge.remote_world import RemoteWorld, Watcher
from navcore_bridge.results import result_of

_GOODBYE_SECONDS = 1.0


class Client(MapCalls):
    """A connection to `navcore serve`, with the members of `navcore.Map` for one of its maps.

    It edits a copy of the map that is its own, unless it names one to `share`. Use it from one
    thread at a time. Closing it, or leaving its `with` block, closes its worlds and its own copy.
    If the server loses the copy's edits, the next call of the map raises `BridgeError` with the
    status "restarted" or "no_copy", and later ones go to a new copy.

    Args:
        address: Where the server listens, as `tcp://HOST:PORT`.
        map: The name of one of the server's maps, which is its file's stem. None takes the first.
        share: The name of a copy to share with every client that gives it, in 1 to 64 bytes.
            "default" is the one for requests that name none. None takes a copy of its own.
        timeout: Seconds to wait for an answer, from 0.001 to 1e6. None waits for as long as the
            server is starting, and then 120 seconds for each call.
        password: For a server with `--password-file`: text of 1 to 255 bytes.
        key: For a server with `--keys`: the path of this client's `.secret` file.
        server_key: With `key`: the path of the server's `.public` file.

    Raises:
        BridgeError: The server cannot be reached, or refuses the password or the keys.
    """

    def __init__(
        self,
        address: str = DEFAULT_ADDRESS,
        *,
        map: str | None = None,
        share: str | None = None,
        timeout: float | None = None,
        password: str | None = None,
        key: KeyFile | None = None,
        server_key: KeyFile | None = None,
    ) -> None:
        self._connect = partial(Connection, address, timeout, password, key, server_key)
        self._start(map, share)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the worlds that this client opened, its own copy, and then the connection."""
        requests: list[Request] = [messages.CloseWorldRequest(world=one) for one in self._worlds]
        if self._copy.own_token is not None:
            requests.append(messages.CloseCopyRequest(copy=self._copy.own_token))
        for request in (*requests, messages.GoodbyeRequest()):
            with contextlib.suppress(NavError):  # The server, or the world, may be gone already.
                self._connection.call(request, _GOODBYE_SECONDS / (len(requests) + 1) + 0.1)
        self._worlds.clear()
        self._connection.close()

    def copy(self) -> Self:
        """Connect another client, whose own copy of the map starts with this one's edits."""
        self._send(messages.RevisionRequest())  # This finds out if they are lost.
        twin = copy.copy(self)
        twin._start(self._copy.facts["name"], None, self._copy)  # noqa: SLF001
        return twin

    @property
    def maps(self) -> tuple[str, ...]:
        """The names of all the server's maps."""
        return self._copy.map_names

    @property
    def is_level(self) -> bool:
        """As `navcore.Map.is_level`."""
        return bool(self._copy.facts["is_level"])

    @property
    def cell_size(self) -> float:
        """As `navcore.Map.cell_size`."""
        return float(self._copy.facts["cell_size"])

    @property
    def profiles(self) -> tuple[str, ...]:
        """As `navcore.Map.profiles`."""
        return tuple(self._copy.facts["profiles"])

    @property
    def heights(self) -> Floats32:
        """As `navcore.Map.heights`. The array is fetched again only if it may have changed."""
        reply = self._send(messages.HeightsRequest(edition=self._edition))
        if "heights" in reply:
            self._heights: Floats32 = result_of(GetHeights, reply, {}, self._shape)
            self._heights.flags.writeable = False
            self._edition: int | None = reply["edition"]
        return self._heights

    @property
    def shape(self) -> tuple[int, int]:
        """As `navcore.Map.shape`: the terrain's rows and columns."""
        rows, columns = self.heights.shape if self.is_level else self._shape  # A level refuses.
        return rows, columns

    @property
    def provider(self) -> str:
        """The ONNX Runtime provider that runs the server's models."""
        return str(self.stats()["provider"])

    def stats(self) -> dict[str, str | float]:
        """The server's statistics by name, which docs/bridge.md lists."""
        return dict(self._connection.call(messages.StatsRequest())["stats"])

    def world(
        self,
        seed: int = 0,
        threads: int | None = None,
        avoidance: str = "hybrid",
        *,
        planner: str = "auto",
        max_excess: float | None = None,
        model: str | None = None,
        arrival_distance: float = 0.5,
        search_budget: int | None = None,
        replan: bool = True,
        learning: Learning | None = None,
        q_table: File | None = None,
        lease: float | None = None,
    ) -> RemoteWorld:
        """Open a world on the server's map. `navcore.World` describes its settings in full.

        Args:
            seed: The seed of the world's random numbers, from 0 to 2**63 - 1.
            threads: How many of the server's threads a step may use, at least 1. None takes all.
            avoidance: The method of local avoidance, by name.
            planner: The planner of the agents' routes, by name.
            max_excess: The share by which a route may cost more than the best, at least 0.
            model: The name of the model that a learned planner uses.
            arrival_distance: Metres from its goal at which an agent has arrived, at least 0.001.
            search_budget: The most node expansions in one step, at least 1. None suits the crowd.
            replan: Whether an agent that avoidance cannot get through seeks a detour.
            learning: How the Q-table learns as the world runs. With None it stays as it is.
            q_table: A path on the client's side, or an open binary file, from `save_q_table`.
            lease: Seconds without a call after which the server drops the world, from 0.1 to the
                server's `NAVCORE_MAX_LEASE_SECONDS`. None takes an hour, or that limit if less.
        """
        return self._open(message_for(OpenWorld, locals()))

    def load_world(
        self, path: File, threads: int | None = None, *, lease: float | None = None
    ) -> RemoteWorld:
        """Restore a saved world on the server, as `navcore.World.load` does in process.

        That sets the edits of this client's copy of the map to the saved ones.

        Args:
            path: A path on the client's side, or an open binary file, that `save` wrote.
            threads: How many of the server's threads a step may use, at least 1. None takes all.
            lease: Seconds without a call after which the server drops the world, from 0.1 to the
                server's `NAVCORE_MAX_LEASE_SECONDS`. None takes an hour, or that limit if less.
        """
        saved = read_whole(path, "saved world")
        return self._open(messages.OpenWorldRequest(saved=saved, threads=threads, lease=lease))

    def attach(self, token: str) -> RemoteWorld:
        """Take over a world that another client opened. Closing this client leaves it open.

        If the world is on this client's map, the client's later queries, edits and worlds go to
        that world's copy of it.

        Args:
            token: That world's `RemoteWorld.token`.
        """
        reply = self._connection.call(messages.TickRequest(world=token))
        self._copy.take_over(token)
        return RemoteWorld(self._connection, reply | {"world": token}, self._worlds)

    def watch(self, token: str) -> Watcher:
        """Get a read-only view of a world on the server.

        If the world is on this client's map, the client's queries see that world's copy of it,
        unless it has shared a copy, or until it edits, opens or takes over anything itself.

        Args:
            token: That world's `RemoteWorld.watch_token`, or its `token`.
        """
        self._copy.watch(token)
        return Watcher(self._connection, token)

    @property
    def _connection(self) -> Connection:
        return self._copy.connection

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(self._copy.facts["shape"] or ())

    def _start(self, map: str | None, share: str | None, source: RemoteCopy | None = None) -> None:
        connection = self._connect()
        try:
            self._copy = RemoteCopy(connection, map, share, source)
        except BaseException:
            connection.close()
            raise
        self._worlds: set[str] = set()
        self._edition = None

    def _call(self, operation: type[Operation], arguments: Mapping[str, Any]) -> Any:
        reply = self._send(message_for(operation, arguments, self._shape))
        return result_of(operation, reply, arguments, self._shape)

    def _send(self, request: MapRequest) -> Reply:
        if isinstance(request, messages.AddStructureRequest):
            return self._copy.place(request)
        return self._copy.send(request)

    def _open(self, request: messages.OpenWorldRequest) -> RemoteWorld:
        request.lease = self._copy.lease if request.lease is None else request.lease
        reply = self._send(request)
        self._worlds.add(reply["world"])
        return RemoteWorld(self._connection, reply, self._worlds)
