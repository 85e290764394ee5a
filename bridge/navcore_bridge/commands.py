"""`navcore keys`, `loadtest` and `demo`."""

import contextlib
import re
from functools import partial
from pathlib import Path
from typing import Any

import click

import navcore
from navcore.cli.options import device_option
from navcore.progress import progress_bar
from navcore_bridge.serve_command import password_option

_PATH = click.Path(path_type=Path)
_count_option = partial(click.option, type=click.IntRange(1), show_default=True, metavar="N")


@click.command()
@click.argument("folder", metavar="DIR", type=_PATH)
@click.argument("names", metavar="[CLIENT]...", nargs=-1)
def keys(folder: Path, names: tuple[str, ...]) -> None:
    """Make CURVE keys for a server and its clients. Those that exist are kept."""
    from navcore_bridge.authentication import make_keys

    if not all(re.fullmatch(r"[\w-]{1,64}", name) for name in names):
        raise navcore.InputError("a client's name is made of letters, digits, - and _")
    for name in "server", *(names or ["client"]):
        done = "wrote" if make_keys(folder, name) else "kept"
        click.echo(f"{done} {folder / name}.secret and .public")


@click.command()
@click.argument("map_name", metavar="[MAP.nav]", required=False)
@_count_option("--agents", default=10_000, help="Over all clients.")
@_count_option("--ticks", default=600, help="For each client.")
@_count_option(
    "--clients", default=1, help="Each has a world, and a share of the agents and obstacles."
)
@click.option(
    "--churn",
    type=float,
    default=0.0,
    metavar="SHARE",
    help="The share of the agents who get a new, far goal in a simulated second.",
)
@click.option(
    "--obstacles", type=click.IntRange(0), default=0, metavar="N", help="One in ten moves."
)
@click.option(
    "--rate", type=float, metavar="HZ", help="Ticks a second. Without it they run back to back."
)
@click.option(
    "--connect", metavar="ADDRESS", help="Use a running server, and its map of that name."
)
@password_option
@click.option("--key", metavar="FILE", type=_PATH, help="The client's secret key, for CURVE.")
@click.option("--server-key", metavar="FILE", type=_PATH, help="The server's public key.")
@click.option("--plot", metavar="FILE.png", type=_PATH, help="Draw the times of ticks and routes.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@device_option
def loadtest(
    map_name: str | None,
    connect: str | None,
    password_file: Path | None,
    key: Path | None,
    server_key: Path | None,
    plot: Path | None,
    as_json: bool,
    device: str,
    **amounts: Any,
) -> None:
    """Move crowds through a server's socket, and time it."""
    import msgspec

    from navcore_bridge.authentication import read_password
    from navcore_bridge.client import Client
    from navcore_bridge.loadtest import report
    from navcore_bridge.loadtest.run import Load, run_load
    from navcore_bridge.processes import server_process

    load, has_credentials = Load(**amounts), any((password_file, key, server_key))
    if plot is not None and plot.suffix.lower() != ".png":
        raise navcore.InputError(f"--plot must name a .png file, not {plot}")
    if connect is None and (map_name is None or has_credentials):
        raise navcore.InputError("name a map alone, or a running server with --connect")
    password = None if password_file is None else read_password(password_file).decode()
    name = Path(map_name).name.removesuffix(".nav") if connect and map_name else None
    own_server = server_process(Path(map_name or ""), "--device", device)
    with (
        progress_bar() as show,
        contextlib.nullcontext(connect) if connect else own_server as address,
    ):
        results, traces = run_load(
            lambda: Client(address, map=name, password=password, key=key, server_key=server_key),
            load,
            show,
        )
    click.echo(msgspec.json.encode(results) if as_json else report.table(results))
    if plot is not None:
        report.draw(plot, traces, 1000 * load.seconds)


@click.command()
@click.option(
    "--out",
    metavar="DIR",
    type=_PATH,
    default="navcore-demo",
    show_default=True,
    help="The folder for the DEM, the map and the picture.",
)
def demo(out: Path) -> None:
    """Bake a real DEM, serve it, and walk a crowd round a wall."""
    from navcore_bridge.demo.run import run_demo

    run_demo(out)
