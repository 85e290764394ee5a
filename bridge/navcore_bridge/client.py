"""`Map` and `World` over the socket. Their docstrings hold here too."""

import contextlib
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from navcore import Box, Circle, Frame, InputError, NavError, Polygon, Route, checks
from navcore.arrays import Floats, Floats32, Ints
from navcore.crowd.shapes import Shape, outline
from navcore.planning.route import STATUSES
from navcore.terrain.georeference import parse_crs
from navcore_bridge import protocol
from navcore_bridge.connection import Connection
from navcore_bridge.protocol import BYTES, FLOATS, FLOATS32, INTS, POINTS, pack, unpack

_GOODBYE_SECONDS = 1.0


class Client:
    """A connection to `navcore serve`, for one thread at a time. Closing it closes its worlds.

    A call that has no answer within `timeout` seconds raises `BridgeError`.
    """

    def __init__(self, address: str = protocol.DEFAULT_ADDRESS, *, timeout: float = 120.0) -> None:
        self._connection = Connection(address, timeout)
        self._call = self._connection.call
        self._worlds: set[str] = set()
        try:
            hello = self._call(protocol.Hello(version=protocol.VERSION))
        except BaseException:
            self._connection.close()
            raise
        self._connection.max_message_bytes = hello["max_message_bytes"]
        self.shape: tuple[int, int] = tuple(hello["shape"])
        self.cell_size: float = hello["cell_size"]
        self.profiles: tuple[str, ...] = tuple(hello["profiles"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with contextlib.suppress(NavError):  # The server may be gone already.
            while self._worlds:
                self._call(protocol.CloseWorld(world=self._worlds.pop()), _GOODBYE_SECONDS)
        self._connection.close()

    @cached_property
    def heights(self) -> Floats32:
        heights = unpack(self._call(protocol.GetHeights())["heights"], FLOATS32)
        heights.flags.writeable = False
        return heights.reshape(self.shape)

    def to_local(self, points: ArrayLike, crs: object = None) -> Floats:
        name = None if crs is None else parse_crs(crs).to_wkt()
        reply = self._call(protocol.ToLocal(points=_points(points, "points"), crs=name))
        return _shaped_like(points, reply["points"])

    def to_source(self, points: ArrayLike) -> Floats:
        reply = self._call(protocol.ToSource(points=_points(points, "points")))
        return _shaped_like(points, reply["points"])

    def route(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        profile: str | None = None,
        planner: str = "auto",
        smooth: bool = True,
        *,
        threads: int | None = None,
        budget: int | None = None,
        snap: float | None = None,
    ) -> Route:
        ends = checks.point(start, "the start"), checks.point(goal, "the goal")
        return self.routes(*ends, profile, planner, smooth, threads, budget=budget, snap=snap)[0]

    def routes(
        self,
        starts: ArrayLike,
        goals: ArrayLike,
        profile: str | None = None,
        planner: str = "auto",
        smooth: bool = True,
        threads: int | None = None,
        *,
        budget: int | None = None,
        snap: float | None = None,
    ) -> Sequence[Route]:
        request = protocol.Routes(
            starts=_points(starts, "starts"),
            goals=_points(goals, "goals"),
            profile=profile,
            planner=planner,
            smooth=bool(smooth),
            threads=threads,
            budget=budget,
            snap=snap,
        )
        reply = self._call(request)
        ends = unpack(reply["counts"], INTS).cumsum()
        columns = (
            [STATUSES[status] for status in reply["statuses"]],
            np.split(unpack(reply["points"], POINTS), ends)[:-1],
            unpack(reply["costs"], FLOATS).tolist(),
            unpack(reply["lengths"], FLOATS).tolist(),
            unpack(reply["expanded"], INTS).tolist(),
        )
        return [Route(*fields) for fields in zip(*columns, strict=True)]

    def cost_field(
        self,
        points: ArrayLike,
        profile: str | None = None,
        direction: str = "from",
        *,
        snap: float | None = None,
    ) -> Floats:
        request = protocol.CostField(
            points=_points(points, "points"), profile=profile, direction=direction, snap=snap
        )
        return unpack(self._call(request)["costs"], FLOATS).reshape(self.shape)

    def heuristic_maps(
        self,
        goals: ArrayLike,
        profile: str | None = None,
        model: str | None = None,
        *,
        threads: int | None = None,
        snap: float | None = None,
    ) -> Floats32:
        request = protocol.HeuristicMaps(
            goals=_points(goals, "goals"), profile=profile, model=model, threads=threads, snap=snap
        )
        return unpack(self._call(request)["maps"], FLOATS32).reshape(-1, *self.shape)

    def world(
        self,
        seed: int = 0,
        threads: int | None = None,
        avoidance: str = "hybrid",
        *,
        planner: str = "auto",
        arrival_distance: float = 0.5,
        search_budget: int | None = None,
    ) -> "RemoteWorld":
        request = protocol.OpenWorld(
            None, seed, threads, avoidance, planner, arrival_distance, search_budget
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
            positions=_points(positions, "positions"),
            profile=profile,
            radius=None if radius is None else pack(checks.finite(radius, "radius"), FLOATS),
            speed=None if speed is None else pack(checks.finite(speed, "speed"), FLOATS),
            snap=snap,
        )
        return unpack(self._call(request)["ids"], INTS)

    def set_goals(self, ids: ArrayLike, goals: ArrayLike, *, snap: float | None = None) -> None:
        packed = _points(goals, "goals")
        self._call(protocol.SetGoals(world=self._token, ids=_ids(ids), goals=packed, snap=snap))

    def remove(self, ids: ArrayLike) -> None:
        self._call(protocol.Remove(world=self._token, ids=_ids(ids)))

    def add_obstacle(self, shape: Shape) -> int:
        outline(shape)  # Refuses what is no shape.
        request = protocol.AddObstacle(world=self._token, shape="polygon", points=b"")
        match shape:
            case Polygon():
                request.points = _points(shape.points, "points")
            case Circle():
                request.shape, request.radius = "circle", shape.radius
                request.points = _points(shape.centre, "centre")
            case Box():
                request.shape = "box"
                request.points = _points(shape.centre, "centre") + _points(shape.size, "size")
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
            request.ids, request.goals = _ids(set_goals[0]), _points(set_goals[1], "goals")
        reply = self._call(request)
        self.searches = reply["searches"]
        return Frame(
            unpack(reply["ids"], INTS),
            unpack(reply["positions"], POINTS),
            unpack(reply["velocities"], POINTS),
            unpack(reply["states"], BYTES),
            unpack(reply["arrived"], INTS),
        )


def _ids(ids: ArrayLike) -> bytes:
    return pack(checks.ids(ids), INTS)


def _points(points: ArrayLike, name: str) -> bytes:
    given = checks.points(points, name)
    rows = np.zeros((len(given), 3))
    rows[:, : given.shape[1]] = given
    return pack(rows, POINTS)


def _shaped_like(points: ArrayLike, packed: bytes) -> Floats:
    shape = np.shape(points)
    return unpack(packed, POINTS)[:, : shape[-1]].reshape(shape)
