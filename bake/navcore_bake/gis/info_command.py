"""`navcore info`."""

from pathlib import Path

import click

from navcore.cli.options import device_option
from navcore_bake.summary import describe


@click.command()
@click.argument("map_path", metavar="MAP.nav", type=click.Path(path_type=Path))
@device_option
def info(map_path: Path, device: str) -> None:
    """Describe a baked map."""
    from navcore.inference.device import Device
    from navcore.storage.archive import Archive

    text, provider = describe(Archive(map_path).manifest), Device(device).provider
    click.echo(f"{text}\ninference {provider}")
