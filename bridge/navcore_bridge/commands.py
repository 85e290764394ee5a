"""`navcore serve`, `navcore loadtest` and `navcore demo`."""

import os
import threading
from pathlib import Path

import click

import navcore
from navcore import limits
from navcore.cli.options import device_option
from navcore.cli.progress import progress_bar

_map_argument = click.argument("map_path", metavar="MAP.nav", type=click.Path(path_type=Path))


@click.command()
@_map_argument
@click.option(
    "--bind",
    metavar="ADDRESS",
    default="tcp://127.0.0.1:5555",
    show_default=True,
    help="A loopback address. The port * takes any free one.",
)
@click.option("--attached", is_flag=True, help="Stop when standard input closes.")
@device_option
def serve(map_path: Path, bind: str, attached: bool, device: str) -> None:
    """Serve a map over ZeroMQ, until Ctrl-C."""
    from navcore_bridge import server

    def read_to_end() -> None:
        while os.read(0, 4096):
            pass

    parent = threading.Thread(target=read_to_end, daemon=True)
    if attached:
        parent.start()
    server.serve(
        navcore.load(map_path, device=device),
        bind,
        ready=lambda address: click.echo(f"ready: serving on {address}"),
        should_stop=lambda: attached and not parent.is_alive(),
    )


@click.command()
@_map_argument
@click.option("--agents", type=click.IntRange(1), default=10_000, show_default=True, metavar="N")
@click.option("--ticks", type=click.IntRange(1), default=600, show_default=True, metavar="N")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@device_option
def loadtest(map_path: Path, agents: int, ticks: int, as_json: bool, device: str) -> None:
    """Start a server, move a crowd through its socket, and time it."""
    import msgspec

    from navcore_bridge.client import Client
    from navcore_bridge.loadtest import run_load, summary
    from navcore_bridge.processes import server_process

    limits.AGENTS.check(agents)
    with (
        progress_bar() as report,
        server_process(map_path, device) as address,
        Client(address) as client,
    ):
        results = run_load(client, agents, ticks, report)
    click.echo(msgspec.json.encode(results) if as_json else summary(results))


@click.command()
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path),
    default="navcore-demo",
    show_default=True,
    help="The folder for the DEM, the map and the picture.",
)
def demo(out: Path) -> None:
    """Bake a real DEM, serve it, and walk a crowd round a wall."""
    from navcore_bridge.demo.run import run_demo

    run_demo(out)
