"""The load test's table and plot."""

from pathlib import Path

import numpy as np

from navcore.storage.drafts import drafting
from navcore_bridge.loadtest.game import Trace
from navcore_bridge.loadtest.run import Percentiles, Results


def table(results: Results) -> str:
    return (
        f"{results.agents:,} agents and {results.obstacles:,} obstacles for {results.ticks:,} "
        f"ticks, over {results.clients:,} client{'s' * (results.clients > 1)}\n"
        f"tick      {_spread(results.tick_ms)}\n"
        f"missed    {results.missed_deadlines:,} deadlines\n"
        f"latency   {_spread(results.route_latency_ms)}; {results.unanswered:,} still wait\n"
        f"routes    {results.routes_per_second:,.0f} a second, across the whole map\n"
        f"a tick    {results.bytes_per_tick_in:,} bytes in, {results.bytes_per_tick_out:,} out\n"
        f"memory    {results.server_memory_bytes / 1e6:,.0f} MB in the server\n"
        f"arrivals  {results.arrivals:,}, after {results.searches:,} searches and "
        f"{results.metres_walked / 1000:,.1f} km on foot; {results.blocked:,} blocked"
    )


def _spread(ms: Percentiles | None) -> str:
    if ms is None:
        return "unknown"
    return f"p50 {ms.p50:.1f} ms, p90 {ms.p90:.1f} ms, p99 {ms.p99:.1f} ms, worst {ms.max:.1f} ms"


def draw(path: Path, traces: list[Trace], deadline_ms: float) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4), layout="constrained")
    ticks, routes = figure.subplots(1, 2, width_ratios=(2, 1))
    for trace in traces:
        ticks.plot(trace.tick_ms, linewidth=0.8)
    ticks.axhline(deadline_ms, color="black", linestyle="--", label="deadline")
    ticks.set(title="Round trips, by client", xlabel="tick", ylabel="ms", ylim=(0, None))
    ticks.legend()
    latencies = np.sort([ms for trace in traces for ms in trace.route_ms])
    routes.plot(latencies, np.linspace(0, 100, len(latencies)))
    routes.set(title="From a goal to its route", xlabel="ms", ylabel="% answered", xscale="log")
    with drafting(path) as file:
        figure.savefig(file, format="png", dpi=100)
