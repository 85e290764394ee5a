"""The flags that say how to read a source. Each is a field of `RasterOptions`."""

from collections.abc import Callable
from typing import Any

import click

from navcore_bake.terrain.options import BYTE_ORDERS, ENCODINGS, FIRST_ROWS, RAW_TYPES


def _several(kind: type, mark: str, example: str) -> dict[str, Any]:
    """The settings of an option whose value is a few numbers with a mark between them."""

    def convert(text: str) -> tuple[Any, ...]:
        try:
            return tuple(map(kind, text.lower().split(mark)))
        except ValueError:
            raise click.BadParameter(f"write it as in {example}, not {text[:60]!r}") from None

    return {"type": click.types.FuncParamType(convert)}


def _one_of(choices: tuple[str, ...]) -> dict[str, Any]:
    return {"type": click.Choice(choices, case_sensitive=False)}


_OPTIONS = [
    click.option(
        "--crs", metavar="CRS", help="The source's CRS, if it states none or a wrong one."
    ),
    click.option(
        "--cell-size",
        metavar="M",
        type=float,
        help="Metres a cell: the size to resample to, or the size of an image's pixels.",
    ),
    click.option("--z-scale", metavar="K", type=float, help="Metres per unit of height."),
    click.option("--z-offset", metavar="M", type=float, help="Metres to add to every height."),
    click.option(
        "--bbox",
        metavar="W,S,E,N",
        **_several(float, ",", "1.4,42.4,1.8,42.7"),
        help="Read only this box: its west, south, east and north.",
    ),
    click.option("--bbox-crs", metavar="CRS", help="The box's CRS.  [default: the source's]"),
    click.option(
        "--nodata",
        metavar="VALUE",
        type=float,
        help="The value that marks holes, in place of the file's own; nan if no number does.",
    ),
    click.option(
        "--fill-voids", metavar="CELLS", type=int, help="Fill holes of up to this many cells."
    ),
    click.option(
        "--sea-level", metavar="M", type=float, help="Ground at or below this becomes a hole."
    ),
    click.option("--band", metavar="N", type=int, help="The band of heights, counted from 1."),
    click.option(
        "--subdataset",
        metavar="NAME",
        help="The variable of a NetCDF file, or the files of an archive, as in '*_dem.tif'.",
    ),
    click.option("--encoding", **_one_of(ENCODINGS), help="How an RGB image holds heights."),
    click.option("--tile", metavar="Z/X/Y", help="Which web tile an image is."),
    click.option(
        "--raw-size",
        metavar="WIDTHxHEIGHT",
        **_several(int, "x", "1025x513"),
        help="A RAW file's columns and rows.  [default: a square]",
    ),
    click.option(
        "--raw-type", **_one_of(RAW_TYPES), help="A RAW file's values.  [default: by its suffix]"
    ),
    click.option("--byte-order", **_one_of(BYTE_ORDERS), help="Of a RAW file.  [default: little]"),
    click.option(
        "--first-row",
        **_one_of(FIRST_ROWS),
        help="Where a RAW file or an image begins. Unity's begin in the south.  [default: north]",
    ),
]


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
