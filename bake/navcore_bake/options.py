"""Options that several of the bake's commands have."""

from collections.abc import Callable
from pathlib import Path

import click

from navcore.cli.options import device_option
from navcore_bake.learning import Training

maps_argument = click.argument(
    "maps", metavar="MAP.nav...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
profile_option = click.option(
    "--profile", metavar="NAME", help="A baked profile.  [default: the first map's first]"
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    default=0,
    metavar="N",
    help="Of all that is random.  [default: 0]",
)
_samples_option = click.option(
    "--samples",
    type=click.IntRange(1, 10**12),
    default=Training().samples,
    metavar="N",
    help=f"How many pairs a dense or portable model trains on.  [default: {Training().samples}]",
)


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    return _samples_option(seed_option(device_option(command)))


def folder_option(text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    folder = click.Path(path_type=Path, file_okay=False)
    return click.option(
        "-o", "--out", "--output", "output", metavar="DIR", required=True, type=folder, help=text
    )
