"""Runs the demo: bakes a DEM, serves it, walks a crowd and draws the picture."""

import time
from pathlib import Path

import click
import numpy as np

from navcore import AgentState, InputError
from navcore.jacksboro import CREDIT, write_dem
from navcore.progress import progress_bar
from navcore.storage.archive import Archive
from navcore_bridge.client import Client
from navcore_bridge.demo.march import STEP_SECONDS, March, long_routes, march
from navcore_bridge.demo.picture import draw
from navcore_bridge.processes import run_navcore, server_process


def run_demo(out: Path) -> None:
    started = time.perf_counter()
    dem, map_path, picture = out / "jacksboro.tif", out / "jacksboro.nav", out / "demo.png"
    try:
        out.mkdir(parents=True, exist_ok=True)
        write_dem(dem)
    except OSError as error:
        raise InputError(
            f"cannot write to {out}: {error.strerror or error}; change --out"
        ) from None
    click.echo(f"{CREDIT}\n\n[1/3] Baking and training. A first run also compiles the kernels.")
    if status := run_navcore("bake", "-o", str(map_path), "--", str(dem)):
        raise click.exceptions.Exit(status)
    planner = "learned" if Archive(map_path).manifest.profiles[0].models else "exact"
    click.echo("\n[2/3] Serving the map, and walking a crowd through the socket.")
    with (
        progress_bar() as report,
        server_process(map_path, "--no-warm-up") as address,  # It needs few of the kernels.
        Client(address, timeout=1800) as client,
    ):
        scene = march(client, planner, report)
        routes = long_routes(client, scene.wall.mean(axis=0), planner)
        heights, cell_size = client.heights, client.cell_size
    click.echo(f"{_summary(scene, planner)}\n\n[3/3] Drawing.")
    try:
        draw(picture, heights, cell_size, routes, scene)
    except OSError as error:
        raise InputError(f"cannot write {picture}: {error.strerror}; change --out") from None
    click.echo(f"wrote {picture}; the demo took {time.perf_counter() - started:.0f} s")


def _summary(scene: March, planner: str) -> str:
    steps, agents = scene.states.shape
    arrived, blocked = (
        (scene.states[-1] == state).sum() for state in (AgentState.ARRIVED, AgentState.BLOCKED)
    )
    return (
        f"agents    {arrived:,} of {agents:,} arrived within {steps * STEP_SECONDS / 60:.1f} "
        f"simulated minutes; {blocked:,} blocked\n"
        f"searches  {scene.searches_before_wall:,} by the `{planner}` planner, and "
        f"{scene.searches - scene.searches_before_wall:,} more after the wall was dropped\n"
        f"steps     {steps:,} of {STEP_SECONDS} s, each {np.median(scene.step_ms):.1f} ms "
        "through the socket (median)"
    )
