"""Runs the load test's clients, each on a thread, and sums them up."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np

from navcore import InputError, checks, limits
from navcore.progress import Report
from navcore_bridge.client import Client
from navcore_bridge.loadtest.game import Game, Trace
from navcore_bridge.loadtest.ground import ground_of

_TIMED_ROUTES, _ROUTES_PER_REQUEST = 256, 64
_PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "max": 100}


@dataclass(frozen=True)
class Load:
    """The size of a load test, as the flags of `navcore loadtest` give it."""

    agents: int
    ticks: int
    clients: int = 1
    churn: float = 0.0
    obstacles: int = 0
    rate: float | None = None

    def __post_init__(self) -> None:
        limits.AGENTS.check(self.agents)
        limits.OBSTACLES.check(self.obstacles)
        limits.WORLDS.check(self.clients)
        checks.number(self.churn, "--churn", 0, 1000)
        checks.number(10 if self.rate is None else self.rate, "--rate", 0.1, 10_000)
        if self.agents < self.clients:
            raise InputError("there must be at least as many agents as clients")

    @property
    def seconds(self) -> float:
        """The game time that one tick steps by."""
        return 1 / (self.rate or 10)

    def share_of(self, total: int, client: int) -> int:
        """How many of `total` agents or obstacles fall to the client with this number."""
        return len(range(client, total, self.clients))


def run_load(
    connect: Callable[[], Client], load: Load, show: Report
) -> tuple[dict[str, Any], list[Trace]]:
    """Run a load test. Returns its figures, which docs/bridge.md explains, and each game's own."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect()) for _ in range(load.clients)]
        show("timing routes", 0.0)
        routes_per_second = _time_routes(clients[0])
        games = [
            Game(client, k, load.share_of(load.agents, k), load.share_of(load.obstacles, k))
            for k, client in enumerate(clients)
        ]
        before = clients[0].stats()
        _play(games, load, show)
        after = clients[0].stats()
    traces, ticks = [game.trace for game in games], load.ticks * load.clients
    bytes_in, bytes_out = (int(after[key]) - int(before[key]) for key in ("bytes_in", "bytes_out"))
    results = {
        "clients": load.clients,
        "agents": load.agents,
        "obstacles": load.obstacles,
        "ticks": load.ticks,
        "tick_ms": _percentiles([ms for trace in traces for ms in trace.tick_ms]),
        "missed_deadlines": sum(trace.missed for trace in traces),
        "route_latency_ms": _percentiles([ms for trace in traces for ms in trace.route_ms]),
        "unanswered": sum(trace.unanswered for trace in traces),
        "routes_per_second": round(routes_per_second, 1),
        "bytes_per_tick_in": bytes_in // ticks,
        "bytes_per_tick_out": bytes_out // ticks,
        "server_memory_bytes": int(after["memory_bytes"]),
        "searches": sum(trace.searches for trace in traces),
        "arrivals": sum(trace.arrivals for trace in traces),
        "blocked": sum(trace.blocked for trace in traces),
        "metres_walked": round(sum(trace.metres for trace in traces), 1),
    }
    return results, traces


def _play(games: list[Game], load: Load, show: Report) -> None:
    stop = threading.Event()
    how = load.ticks, load.seconds, load.churn, load.rate is not None, stop
    with ThreadPoolExecutor(len(games)) as pool:
        try:
            playing = {pool.submit(game.play, *how) for game in games}
            while playing:
                show("moving the crowds", min(len(g.trace.tick_ms) for g in games) / load.ticks)
                ended, playing = wait(playing, 0.25, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
        finally:
            stop.set()


def _time_routes(client: Client) -> float:
    points = ground_of(client, 0).anywhere(2 * _TIMED_ROUTES)
    pairs = points.reshape(-1, 2, _ROUTES_PER_REQUEST, points.shape[1])
    started = time.perf_counter()
    for starts, goals in pairs:
        client.routes(starts, goals)
    return _TIMED_ROUTES / (time.perf_counter() - started)


def _percentiles(values: list[float]) -> dict[str, float] | None:
    if not values:
        return None
    return {name: float(np.percentile(values, q).round(3)) for name, q in _PERCENTILES.items()}
