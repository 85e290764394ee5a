"""The flags of `navcore bake` that say how to read rasters, layers and levels."""

from collections.abc import Callable
from typing import Any

import click

from navcore.cli.quantities import parse_number
from navcore_bake.options import with_options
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


RASTER_OPTIONS = [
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
        help="Read only this box: its west, south, east and north; on a level, in its own units.",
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
    click.option(
        "--byte-order", **_one_of(BYTE_ORDERS), help="A RAW file's byte order.  [default: little]"
    ),
    click.option(
        "--first-row",
        **_one_of(FIRST_ROWS),
        help="Where a RAW file or an image begins. Unity's begin in the south.  [default: north]",
    ),
]


# By flag: the kind of layer, and its help text.
LAYER_FLAGS = {
    "land_cover": ("land_cover", "A raster or polygons of classes, which --classes explains."),
    "cost_raster": ("cost", "Factors on every profile's cost, which slow nobody."),
    "roads": ("roads", "Lines to walk on, with any bridges."),
    "rivers": ("rivers", "Lines or polygons of water."),
    "barriers": ("barriers", "Lines or polygons that nobody crosses."),
}
_LAYER_OPTIONS = [
    *(
        click.option(
            f"--{name.replace('_', '-')}", metavar="FILE[:LAYER]", multiple=True, help=text
        )
        for name, (_, text) in LAYER_FLAGS.items()
    ),
    click.option("--classes", metavar="FILE.csv", help="The land cover's table."),
    click.option(
        "--zero-cost",
        metavar="barred|FACTOR",
        type=lambda text: "barred" if text.lower() == "barred" else parse_number(text),
        help="What 0 means in a cost raster.  [default: nodata, if it is only a border]",
    ),
]

_NUMBERS = (
    ("--scale", "M", "Metres in one unit of a mesh.  [default: 1; Quake: 1/32]"),
    ("--radius", "M", "The body's radius on floors.  [default: 0.3; Quake: 0.5]"),
    ("--height", "M", "The body's height.  [default: 1.8; Quake: 1.75]"),
    ("--step", "M", "The highest step that it walks over.  [default: 0.4; Quake: 0.5625]"),
    ("--steepest-floor", "DEGREES", "Steeper is a wall.  [default: 45; Quake: 45.6]"),
    ("--max-drop", "M", "The deepest drop; 0 for none.  [default: 2; Quake: 32]"),
    ("--max-jump", "M", "How high it jumps; 0 for no jumps.  [default: 0; Quake: 1.42]"),
    ("--voxel-size", "M", "How finely floors are found.  [default: radius / 3; Quake: 0.25]"),
)
_NAMED = "of a mesh whose names match, as in 'Tree*'. Repeat it for several."
LEVEL_OPTIONS = [
    click.option("--level", metavar="NAME", help="Which map in a .pak."),
    click.option("--up", **_one_of(("y", "z")), help="A mesh's up axis.  [default: y; Quake: z]"),
    *(click.option(name, type=float, metavar=unit, help=text) for name, unit, text in _NUMBERS),
    click.option(
        "--keep-hidden",
        is_flag=True,
        default=None,
        help="Keep floor that a mesh's winding puts inside a solid.",
    ),
    click.option("--keep-sky", is_flag=True, default=None, help="Keep a sky dome or sky box."),
    *(
        click.option(name, metavar="PATTERN", multiple=True, help=f"{verb} the nodes {_NAMED}")
        for name, verb in (("--include", "Read only"), ("--exclude", "Leave out"))
    ),
]


_STRUCTURES = click.option(
    "--structures",
    metavar="FILE",
    multiple=True,
    help="An OBJ or glTF scene that stands on the terrain, in the axes of `export mesh`. "
    "Repeat it for several.",
)


def source_options(command: Callable[..., None]) -> Callable[..., None]:
    return with_options(command, *RASTER_OPTIONS, *_LAYER_OPTIONS, _STRUCTURES, *LEVEL_OPTIONS)
