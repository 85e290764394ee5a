"""`navcore export`."""

import click

from navcore_bake.export import commands as for_engines
from navcore_bake.gis import commands as for_gis


@click.group(commands=[*for_engines.COMMANDS, *for_gis.COMMANDS])
def export() -> None:
    """Write a map's terrain for an engine, or its answers for a GIS."""
