"""A world on a server, seen from a client. The calls of `World` become the commands of ticks."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from navcore import Frame, InputError, LimitError, Reason, checks, limits
from navcore.arrays import Floats, Ints
from navcore.internal.crowds import reasons_from
from navcore.schema.operations import Operation
from navcore.schema.wire import BYTES, FLOATS, IDS, INTS, POINTS
from navcore.schema.worlds import FRAME_ARRAYS
from navcore.storage.bundles import File, writing
from navcore_bridge import messages
from navcore_bridge.arguments import message_for
from navcore_bridge.calls import WorldCalls
from navcore_bridge.connection import Connection
from navcore_bridge.errors import BridgeError
from navcore_bridge.packing import pack, unpack, unpack_arrays
from navcore_bridge.protocol import Command, Reply
from navcore_bridge.results import result_of

_TICK_REPLIES = msgspec.msgpack.Decoder(messages.TickReply)


class _WorldView:
    """Reads a world's frames. It keeps the agents' ids, which a reply has only when they change."""

    def __init__(self, connection: Connection, token: str) -> None:
        self.token = token
        self._connection, self._roster, self._ids = connection, None, np.zeros(0, np.int64)

    def _frame_in(self, reply: Reply) -> Frame:
        arrays = unpack_arrays(FRAME_ARRAYS, reply)
        self._roster, self._ids = reply["roster"], arrays.pop("ids", self._ids)
        return Frame(self._ids.copy(), entered=arrays.pop("entered").reshape(-1, 2), **arrays)


class Watcher(_WorldView):
    """A read-only view of a world on the server. Get one from `Client.watch`.

    Attributes:
        token: The token by which it watches the world.
    """

    def frame(self) -> Frame:
        """The frame of the world's last step, which is empty before the first. No tick waits."""
        request = messages.WatchRequest(world=self.token, roster=self._roster)
        return self._frame_in(self._connection.call(request))


class RemoteWorld(_WorldView, WorldCalls):
    """A world on the server, with the members of `navcore.World`. Get one from `Client.world`.

    Outside a `batch`, each call is a round trip.

    Attributes:
        token: The secret with which another client can take the world over, by `Client.attach`.
        watch_token: A secret that can only read the world, for `Client.watch` and the viewer.
    """

    def __init__(self, connection: Connection, reply: Reply, owned: set[str]) -> None:
        super().__init__(connection, reply["world"])
        self.watch_token: str = reply["watch"]
        self._owned = owned
        self._commands: list[Command] = []
        self._is_batching = False
        self._take_totals(reply)

    def close(self) -> None:
        """Free the world on the server. Any later call raises `BridgeError`."""
        self._owned.discard(self.token)
        self._connection.call(messages.CloseWorldRequest(world=self.token))

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        """Send the calls of a `with` block as one request, which is applied whole or not at all.

        The request goes with the block's first step or save, or else at its end, and the server's
        errors are raised only then. Until then `routes`, `remaining` and `reasons` cannot be read.
        """
        if self._is_batching:
            raise InputError("a batch cannot hold another")
        self._is_batching = True
        try:
            yield
            self._flush()
        finally:
            self._commands, self._is_batching = [], False

    def step(self, dt: float) -> Frame:
        """Advance the world, as `navcore.World.step` does.

        Args:
            dt: Seconds, from 0 to the server's `NAVCORE_MAX_STEP_SECONDS`.
        """
        seconds = dt if type(dt) is float else checks.number(dt, "dt", 0)  # The server checks it.
        return self._frame_in(self._tick(dt=seconds, roster=self._roster))

    def routes(self, ids: ArrayLike) -> list[Floats]:
        """What is left of agents' routes, as from `navcore.World.routes`.

        Args:
            ids: One agent's id, or several.
        """
        reply = self._read(routes=pack(checks.ids(ids), IDS))
        known = np.setdiff1d(checks.ids(ids), unpack(reply["route_unknown"], IDS))
        checks.rows_of(known, ids, "agent", "spawned")
        if reply.get("routes_cut"):
            name = limits.REPLY_BYTES.name
            raise LimitError(f"these routes are too many for one reply; {name} sets it there")
        ends = unpack(reply["route_counts"], INTS).cumsum()
        return np.split(unpack(reply["route_points"], POINTS), ends)[:-1]

    def remaining(self, ids: ArrayLike) -> Floats:
        """Agents' metres to go, as from `navcore.World.remaining`.

        Args:
            ids: One agent's id, or several.
        """
        reply = self._read(remaining=True)
        rows = checks.rows_of(unpack(reply["ids"], IDS), ids, "agent", "spawned")
        return unpack(reply["remaining"], FLOATS).take(rows)

    def reasons(self, ids: ArrayLike) -> list[Reason | None]:
        """Why agents are blocked or have stopped short, as from `navcore.World.reasons`.

        Args:
            ids: One agent's id, or several.
        """
        reply = self._read(reasons=True)
        everyone = unpack(reply["ids"], IDS)
        causes = np.zeros((len(everyone), 2), np.int64)
        listed = np.searchsorted(everyone, unpack(reply["reason_ids"], INTS))
        causes[listed, 0] = unpack(reply["reason_causes"], BYTES)
        causes[listed, 1] = unpack(reply["reason_obstacles"], INTS)
        return reasons_from(causes[checks.rows_of(everyone, ids, "agent", "spawned")])

    def save(self, path: File) -> None:
        """Store the world, as `navcore.World.save` does.

        Args:
            path: A path on the client's side, or a binary file that is open for writing.
        """
        self._flush()
        with writing(path) as file:
            file.write(self._connection.call(messages.SaveWorldRequest(world=self.token))["saved"])

    def save_q_table(self, path: File) -> None:
        """Store the world's Q-table, as `navcore.World.save_q_table` does.

        Args:
            path: A path on the client's side, or a binary file that is open for writing.
        """
        request = messages.SaveQTableRequest(world=self.token)
        with writing(path) as file:
            file.write(self._connection.call(request)["q_table"])

    def _call(self, operation: type[Operation], arguments: Mapping[str, Any]) -> Any:
        command = message_for(operation, arguments)
        foreseen = self._foresee(command) if self._is_batching and operation.results else None
        self._commands.append(command)
        if self._is_batching:
            return foreseen
        return result_of(operation, self._tick()["results"][0], arguments)

    def _foresee(self, command: Command) -> Ints | int:
        """The ids that a command of a batch will get. Ids count up, so no reply is needed."""
        next_agent, next_obstacle = self._next_ids
        if isinstance(command, messages.SpawnCommand):
            earlier = [one for one in self._commands if isinstance(one, messages.SpawnCommand)]
            return next_agent + sum(map(_agents_in, earlier)) + np.arange(_agents_in(command))
        if isinstance(command, messages.AddObstacleCommand):
            return next_obstacle + sum(type(one) is type(command) for one in self._commands)
        raise InputError(f"{command.operation.name} cannot be read inside a batch")

    def _read(self, **fields: Any) -> Reply:
        if self._is_batching:
            raise InputError("routes, distances and reasons cannot be read inside a batch")
        return self._tick(**fields)

    def _flush(self) -> None:
        if self._commands:
            self._tick()
        self._is_batching = False

    def _tick(self, **fields: Any) -> Reply:
        """Send the commands that wait, with these further fields of the request."""
        commands, self._commands = self._commands, []
        if self._is_batching and any(command.operation.results for command in commands):
            fields["expect"] = self._next_ids  # The caller has been told the new ids already.
        self._is_batching = False
        packed = msgspec.Raw(self._connection.encode(commands))
        request = messages.TickRequest(world=self.token, commands=packed, **fields)
        try:
            reply = self._connection.call(request, replies=_TICK_REPLIES)
        except BridgeError as error:
            if error.status == "stale" and "expect" in fields:
                self._tick()  # This learns the next ids, so that the batch can be made again.
            raise
        self._take_totals(reply)
        return reply

    def _take_totals(self, reply: Reply) -> None:
        self._next_ids: tuple[int, int] = reply["next_agent"], reply["next_obstacle"]
        self.searches: int = reply["searches"]


def _agents_in(spawn: messages.SpawnCommand) -> int:
    return len(spawn.positions) // int(POINTS.dtype.itemsize)
