"""`navcore serve`, which is also the whole of a packaged server."""

import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import navcore
from navcore.cli.options import device_option
from navcore.errors import ProcessorError
from navcore.lifeline import when_input_ends
from navcore_bridge.supervisor import Supervisor

if TYPE_CHECKING:
    from navcore_bridge.lobby import Lobby
    from navcore_bridge.service import Service

_PATH = click.Path(path_type=Path)
password_option = click.option(
    "--password-file", metavar="FILE", type=_PATH, help="The password for PLAIN authentication."
)


@click.command()
@click.argument("map_paths", metavar="MAP.nav...", type=_PATH, nargs=-1, required=True)
@click.option(
    "--bind",
    metavar="ADDRESS",
    default="tcp://127.0.0.1:5555",
    show_default=True,
    help="Any but a loopback address needs authentication. The port * takes a free one.",
)
@password_option
@click.option("--keys", metavar="DIR", type=_PATH, help="Keys for CURVE, from `navcore keys`.")
@click.option(
    "--lease",
    metavar="SECONDS",
    default=300.0,
    show_default=True,
    help="How long an unused world or copy is kept, unless its client says otherwise.",
)
@click.option("--attached", is_flag=True, help="Stop when standard input closes.")
@click.option(
    "--supervisor",
    "supervisor_id",
    metavar="PID",
    type=click.IntRange(1),
    help="For a game that starts the server: its process id. The two talk over standard streams.",
)
@click.option(
    "--warm-up/--no-warm-up", "warms_up", default=True, help="Load all kernels before it is ready."
)
@click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning"]),
    default="info",
    show_default=True,
    help="How much is logged to standard error.",
)
@device_option
def serve(supervisor_id: int | None, **options: Any) -> None:
    """Serve maps over ZeroMQ, until Ctrl-C. Each is named after its file."""
    if supervisor_id is None:
        _serve(None, **options)
        return
    with Supervisor.told_of_failure():
        _serve(Supervisor(supervisor_id), **options)


def _serve(
    supervisor: Supervisor | None,
    map_paths: tuple[Path, ...],
    bind: str,
    password_file: Path | None,
    keys: Path | None,
    lease: float,
    attached: bool,
    warms_up: bool,
    log_level: str,
    device: str,
) -> None:
    _require_processor()
    from navcore_bridge.authentication import Guard, guard_for
    from navcore_bridge.links import log
    from navcore_bridge.lobby import Lobby
    from navcore_bridge.server import Server

    def start() -> None:
        service = None
        try:
            maps = load_by_name(map_paths, device)
            service = _service_for(maps, lease, warms_up, lobby, supervisor)
        finally:
            lobby.open(service)
        click.echo(f"ready: serving on {address}")

    def should_stop() -> bool:
        has_failed = starting.done() and starting.exception() is not None
        return stop.is_set() or has_failed or (supervisor is not None and supervisor.has_gone())

    if supervisor is not None and (password_file or keys):
        raise navcore.InputError(
            "--supervisor gives the password, so drop --password-file or --keys"
        )
    guard = Guard(supervisor.password) if supervisor else guard_for(password_file, keys)
    stop, lobby = threading.Event(), Lobby()
    if attached or supervisor:
        when_input_ends(stop.set)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: stop.set())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(log_level.upper())
    # By default a thread that runs Python keeps a tick waiting 5 ms, each time that it calls numpy.
    sys.setswitchinterval(0.0002)
    # The socket answers first, since compiling takes minutes.
    with contextlib.closing(Server(lobby, guard, lease)) as server:
        address = server.bind(bind)
        starting = ThreadPoolExecutor(1, "navcore-start").submit(start)
        has_finished = server.run(should_stop)
    if starting.done():
        starting.result()
    log.info("stopped" if has_finished else "stopped, and cut a request short")
    if not (has_finished and starting.done()):
        os._exit(0)  # Python would wait for its thread.


def load_by_name(paths: Sequence[Path], device: str) -> "dict[str, navcore.Map]":
    maps = {path.stem: navcore.load(path, device=device) for path in paths}
    if len(maps) < len(paths) or not all(name.isprintable() for name in maps):
        raise navcore.InputError("each map needs a readable name of its own; rename its file")
    return maps


def _require_processor() -> None:
    try:
        import numpy  # noqa: F401 - It refuses a processor that it was not built for.
    except RuntimeError:
        raise ProcessorError from None
    from navcore.jit import prebuilt

    prebuilt.library()


def _service_for(
    maps: "dict[str, navcore.Map]",
    lease: float,
    warms_up: bool,
    lobby: "Lobby",
    supervisor: Supervisor | None,
) -> "Service":
    from navcore.jit import prebuilt
    from navcore_bridge.journal import JournalledService
    from navcore_bridge.service import Service

    if warms_up and prebuilt.library() is None:
        from navcore_bridge.warming import warm_up

        for map in maps.values():
            warm_up(map)
    if supervisor is None:
        return Service(maps, lease, lobby.totals)
    return JournalledService(maps, lease, lobby.totals, supervisor)
