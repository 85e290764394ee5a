"""`Map` and `World` over the socket. Their docstrings hold here too."""

import contextlib
from typing import Self

from numpy.typing import ArrayLike

from navcore import Frame, InputError, NavError, checks
from navcore.arrays import Ints
from navcore.shapes import Shape
from navcore_bridge import protocol
from navcore_bridge.connection import Connection
from navcore_bridge.packing import pack_ids, pack_points, pack_shape
from navcore_bridge.protocol import BYTES, FLOATS, INTS, POINTS, pack, unpack
from navcore_bridge.remote_map import RemoteMap

_GOODBYE_SECONDS = 1.0


class Client(RemoteMap):
    """A connection to `navcore serve`, for one thread at a time. Closing it closes its worlds.

    A call that has no answer within `timeout` seconds raises `BridgeError`.
    """

    def __init__(self, address: str = protocol.DEFAULT_ADDRESS, *, timeout: float = 120.0) -> None:
        self._connection = Connection(address, timeout)
        self._worlds: set[str] = set()
        try:
            hello = self._connection.call(protocol.Hello(version=protocol.VERSION))
        except BaseException:
            self._connection.close()
            raise
        self._connection.max_message_bytes = hello["max_message_bytes"]
        super().__init__(self._connection, hello)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with contextlib.suppress(NavError):  # The server may be gone already.
            while self._worlds:
                self._call(protocol.CloseWorld(world=self._worlds.pop()), _GOODBYE_SECONDS)
        self._connection.close()

    def stats(self) -> dict[str, str | int]:
        """The server's statistics, which docs/protocol.md lists."""
        return dict(self._call(protocol.GetStats())["stats"])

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
    ) -> "RemoteWorld":
        request = protocol.OpenWorld(
            seed=seed,
            threads=threads,
            avoidance=avoidance,
            planner=planner,
            arrival_distance=arrival_distance,
            search_budget=search_budget,
            max_excess=max_excess,
            model=model,
        )
        token = self._call(request)["world"]
        self._worlds.add(token)
        return RemoteWorld(self, token)


class RemoteWorld:
    """A `World` on the server, from `Client.world`. Each call is one round trip."""

    def __init__(self, client: Client, token: str) -> None:
        self.searches = 0
        self._client, self._call, self._token = client, client._call, token

    def close(self) -> None:
        if self._token in self._client._worlds:
            self._client._worlds.remove(self._token)
            self._call(protocol.CloseWorld(world=self._token))

    def spawn(
        self,
        positions: ArrayLike,
        profile: str | None = None,
        radius: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        *,
        snap: float | None = None,
    ) -> Ints:
        request = protocol.Spawn(
            world=self._token,
            positions=pack_points(positions, "positions"),
            profile=profile,
            radius=None if radius is None else pack(checks.finite(radius, "radius"), FLOATS),
            speed=None if speed is None else pack(checks.finite(speed, "speed"), FLOATS),
            snap=snap,
        )
        return unpack(self._call(request)["ids"], INTS)

    def set_goals(
        self,
        ids: ArrayLike,
        goals: ArrayLike,
        *,
        priority: ArrayLike = 0,
        snap: float | None = None,
    ) -> None:
        request = protocol.SetGoals(
            world=self._token,
            ids=pack_ids(ids),
            goals=pack_points(goals, "goals"),
            priority=pack(checks.finite(priority, "priority"), FLOATS),
            snap=snap,
        )
        self._call(request)

    def remove(self, ids: ArrayLike) -> None:
        self._call(protocol.Remove(world=self._token, ids=pack_ids(ids)))

    def add_obstacle(self, shape: Shape) -> int:
        request = protocol.AddObstacle(world=self._token, **pack_shape(shape))
        return int(self._call(request)["obstacle"])

    def remove_obstacle(self, obstacle: int) -> None:
        number = checks.whole(obstacle, "an obstacle's id", 0)
        self._call(protocol.RemoveObstacle(world=self._token, obstacle=number))

    def step(self, dt: float, *, set_goals: tuple[ArrayLike, ArrayLike] | None = None) -> Frame:
        """Advance by `dt` seconds. `set_goals` is (ids, goals) to set first, in one request."""
        request = protocol.Step(world=self._token, dt=checks.number(dt, "dt", 0))
        if set_goals is not None:
            if not isinstance(set_goals, tuple | list) or len(set_goals) != 2:
                raise InputError("set_goals must be a pair of ids and goals")
            request.ids, request.goals = pack_ids(set_goals[0]), pack_points(set_goals[1], "goals")
        reply = self._call(request)
        self.searches = reply["searches"]
        return Frame(
            unpack(reply["ids"], INTS),
            unpack(reply["positions"], POINTS),
            unpack(reply["velocities"], POINTS),
            unpack(reply["states"], BYTES),
            unpack(reply["arrived"], INTS),
        )
