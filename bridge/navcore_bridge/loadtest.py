"""Drives a server as a game would, and times it from the client's side."""

import math
import time

import msgspec
import numpy as np

from navcore import AgentState
from navcore.arrays import Bools, Floats
from navcore.cli.progress import Report
from navcore_bridge.client import Client

TICK_SECONDS = 0.1
_GROUP_SIDE, _SPACING = 10, 2.0  # a hundred agents to a group, at 0.25 a square metre
_ERRAND, _JOURNEY = 10.0, 2000.0  # the most metres to a goal, along either axis
_TIMED_ROUTES, _ROUTES_PER_REQUEST = 256, 64


class Percentiles(msgspec.Struct):
    p50: float
    p90: float
    p99: float
    max: float


class Results(msgspec.Struct):
    agents: int
    ticks: int
    tick_ms: Percentiles  # whole round trips, planning included
    routes_per_second: float  # between random cells anywhere on the map
    searches: int  # made for the agents
    arrivals: int
    blocked: int  # at the end
    metres_walked: float


class _Ground:
    """Random places on the served map."""

    def __init__(self, client: Client) -> None:
        self._is_ground, self._size = np.isfinite(client.heights)[::-1], client.cell_size
        self._cells = np.flatnonzero(self._is_ground)
        self._random = np.random.default_rng(0)

    def anywhere(self, count: int) -> Floats:
        north, east = divmod(self._random.choice(self._cells, count), self._is_ground.shape[1])
        return np.column_stack([east * self._size, north * self._size])

    def holds(self, points: Floats) -> Bools:
        east, north = np.floor(points / self._size + 0.5).astype(np.int64).T
        rows, columns = self._is_ground.shape
        inside = (east >= 0) & (east < columns) & (north >= 0) & (north < rows)
        return np.asarray(inside & self._is_ground[north % rows, east % columns])

    def near(self, points: Floats, reach: float) -> Floats:
        """A place near each point; the point itself if a few tries find no ground."""
        chosen, missing = points.copy(), np.arange(len(points))
        for _ in range(20):
            tries = points[missing] + self._random.uniform(-reach, reach, (len(missing), 2))
            found = self.holds(tries)
            chosen[missing[found]], missing = tries[found], missing[~found]
            if not len(missing):
                break
        return chosen


def run_load(client: Client, agents: int, ticks: int, report: Report) -> Results:
    """Half of the groups travel. The rest run errands among themselves, a new one on arriving."""
    ground = _Ground(client)
    report("timing routes", 0.0)
    routes_per_second = _time_routes(client, ground)
    homes, goals = _place_groups(ground, agents)
    world = client.world()
    ids = world.spawn(homes)
    orders, tick_ms, arrivals, walked = (ids, goals), [], 0, 0.0
    for tick in range(ticks):
        report("moving the crowd", tick / ticks)
        started = time.perf_counter()
        frame = world.step(TICK_SECONDS, set_goals=orders)
        tick_ms.append(1000 * (time.perf_counter() - started))
        arrivals += len(frame.arrived)
        walked += TICK_SECONDS * float(np.linalg.norm(frame.velocities, axis=1).sum())
        here = frame.positions[np.searchsorted(frame.ids, frame.arrived), :2]
        orders = frame.arrived, ground.near(here, _ERRAND)
    return Results(
        agents,
        ticks,
        Percentiles(*np.percentile(tick_ms, [50, 90, 99, 100]).round(3).tolist()),
        round(routes_per_second, 1),
        world.searches,
        arrivals,
        int((frame.states == AgentState.BLOCKED).sum()),
        round(walked, 1),
    )


def _time_routes(client: Client, ground: _Ground) -> float:
    pairs = ground.anywhere(2 * _TIMED_ROUTES).reshape(-1, 2, _ROUTES_PER_REQUEST, 2)
    started = time.perf_counter()
    for starts, goals in pairs:
        client.routes(starts, goals)
    return _TIMED_ROUTES / (time.perf_counter() - started)


def _place_groups(ground: _Ground, agents: int) -> tuple[Floats, Floats]:
    """Where each agent starts, and its first goal."""
    group, member = divmod(np.arange(agents), _GROUP_SIDE**2)
    offsets = (np.column_stack(divmod(member, _GROUP_SIDE)) - (_GROUP_SIDE - 1) / 2) * _SPACING
    centres = ground.anywhere(math.ceil(agents / _GROUP_SIDE**2))
    homes, far = centres[group] + offsets, ground.near(centres, _JOURNEY)[group] + offsets
    adrift = ~ground.holds(homes)
    homes[adrift] = ground.anywhere(int(adrift.sum()))
    travels = (group % 2 == 1) & ground.holds(far)
    return homes, np.where(travels[:, None], far, ground.near(homes, _ERRAND))


def summary(results: Results) -> str:
    tick = results.tick_ms
    return (
        f"{results.agents:,} agents, {results.ticks:,} ticks of {TICK_SECONDS} s\n"
        f"tick      p50 {tick.p50:.1f} ms, p90 {tick.p90:.1f} ms, p99 {tick.p99:.1f} ms, "
        f"worst {tick.max:.1f} ms\n"
        f"routes    {results.routes_per_second:,.0f} a second, across the whole map\n"
        f"arrivals  {results.arrivals:,}, after {results.searches:,} searches and "
        f"{results.metres_walked / 1000:,.1f} km on foot; {results.blocked:,} blocked"
    )
