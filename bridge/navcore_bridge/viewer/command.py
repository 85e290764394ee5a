"""`navcore view`."""

import contextlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from navcore import InputError

_PATH = click.Path(path_type=Path)


@click.command(short_help="Show a map, a recording or a live world in the browser.")
@click.argument("source", metavar="MAP.nav|RECORDING|ADDRESS")
@click.option("--world", metavar="TOKEN", help="The watch token of a world on that server.")
@click.option(
    "--share", metavar="NAME", help="A shared copy of that server's map, to show its edits."
)
@click.option(
    "--map",
    metavar="MAP",
    help="A recording's map, if it has moved; or the name of one of the server's.",
)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="Where to listen. Off loopback, the page's address holds a secret.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default 8080, or a free one if that is taken. 0 takes a free one.",
)
@click.option(
    "--open/--no-open",
    "opens",
    default=None,
    help="Open the page in a browser. By default it does so when run from a terminal.",
)
@click.option("--password-file", metavar="FILE", type=_PATH, help="The server's password.")
@click.option("--key", metavar="FILE", type=_PATH, help="The client's secret key, for CURVE.")
@click.option("--server-key", metavar="FILE", type=_PATH, help="The server's public key.")
def view(source: str, host: str, port: int | None, opens: bool | None, **options: Any) -> None:
    """Show a map, a recording or a server's world in the browser, until Ctrl-C."""
    if find_spec("viser") is None:
        raise InputError(
            'the viewer needs viser, from the `view` extra: pip install ".[view]" '
            "in navcore's folder"
        )
    from navcore_bridge.viewer.hosting import hosting, open_browser
    from navcore_bridge.viewer.subject import opened
    from navcore_bridge.viewer.viewer import Viewer

    with opened(source, **options) as subject, hosting(host, port) as (server, url):
        viewer = Viewer(server, subject)
        with contextlib.suppress(KeyboardInterrupt):
            click.echo(f"ready: viewing on {url}")
            open_browser(url, opens)
            viewer.run(lambda: False)
