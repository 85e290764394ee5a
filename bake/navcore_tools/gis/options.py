"""The options that these commands share. Nothing here is slow to import."""

import functools
import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from navcore import InputError
from navcore.cli.quantities import LARGE_NUMBER, Share
from navcore_bake.layers.settings import split_layer
from navcore_bake.options import FILE, PATH, Command, with_options
from navcore_bake.texts.angles import position_in

GEOTIFF, GEOJSON = (".tif", ".tiff"), (".geojson", ".json")


@dataclass(frozen=True)
class Position:
    """A point that was written as angles, in degrees."""

    longitude: float
    latitude: float


@dataclass(frozen=True)
class FileLayer:
    """One of the layers in a GeoPackage or an archive."""

    path: Path
    layer: str


PointSource = tuple[float, ...] | Position | Path | FileLayer  # a point, or a file of them


def file_of(given: PointSource) -> Path | None:
    if isinstance(given, FileLayer):
        return given.path
    return given if isinstance(given, Path) else None


class _PointOrFile(click.ParamType[PointSource]):
    name = "X,Y[,Z]|FILE"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> PointSource:
        try:
            x, y, *z = map(float, value.strip(" ()[]").replace("\u2212", "-").split(","))
        except ValueError:
            return self._file_or_position(value)
        if len(z) > 1 or not all(map(math.isfinite, z)):
            self.fail(f"expected X,Y such as 120.5,300, or X,Y,Z for a storey, not {value!r}")
        return x, y, *z

    def _file_or_position(self, text: str) -> PointSource:
        file, layer = split_layer(text)
        if os.path.exists(file):  # noqa: PTH110 - Path.exists raises for a name that is too long
            return Path(file) if layer is None else FileLayer(Path(file), layer)
        position = position_in(text)
        if position is None:
            self.fail(
                "expected X,Y such as 120.5,300, degrees such as 112°59'24\"W,36.98N, "
                f"or a file that exists, not {text[:200]!r}"
            )
        return Position(*position)


map_argument = click.argument("map_path", metavar="MAP.nav", type=PATH)
profile_option = click.option(
    "--profile", metavar="NAME", help="A baked profile.  [default: the first]"
)
crs_option = click.option(
    "--crs",
    metavar="CRS",
    help="The points' CRS: local, source, or one such as EPSG:4326.  [default: local metres]",
)
snap_option = click.option(
    "--snap",
    metavar="M",
    type=float,
    help="Move points this far to find ground.  [default: a cell; on a level, a body's height]",
)


def points_option(
    flag: str, name: str, purpose: str, required: bool = False
) -> Callable[[Command], Command]:
    return click.option(
        flag, name, type=_PointOrFile(), multiple=True, required=required, help=purpose
    )


def output_option(*suffixes: str, required: bool = True) -> Callable[[Command], Command]:
    def check(_: click.Context, __: click.Parameter, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        for path in paths:
            if path.suffix.lower() not in suffixes:
                raise click.BadParameter(f"{path} must end in {' or '.join(suffixes)}")
        return paths

    return click.option(
        "-o",
        "--output",
        "outputs",
        type=FILE,
        multiple=True,
        required=required,
        callback=check,
        help=f"A file to write: {', '.join(suffixes)}. It may be repeated.",
    )


class SightOptions(NamedTuple):
    """The arguments of `Map.viewshed` that have flags."""

    eye_height: float
    target_height: float
    max_distance: float | None
    curvature: bool
    refraction: float | None


class HideFrom(NamedTuple):
    """The observers whose view routes should avoid, and the factor on the cost of being seen."""

    observers: tuple[PointSource, ...]
    factor: float
    sight_params: SightOptions


_SIGHT_OPTIONS = (
    click.option(
        "--eye-height",
        metavar="M",
        default=1.7,
        help="The observers' eyes, above the ground.  [default: 1.7]",
    ),
    click.option(
        "--target-height", metavar="M", default=1.7, help="What they look for.  [default: 1.7]"
    ),
    click.option(
        "--max-distance",
        metavar="M",
        type=LARGE_NUMBER,
        help="How far they see.  [default: no limit]",
    ),
    click.option(
        "--curvature/--no-curvature", default=True, help="Whether the earth curves.  [default: yes]"
    ),
    click.option(
        "--refraction",
        metavar="K",
        type=Share(plain_up_to=math.inf),
        help="The share of that curve which light follows.  [default: 0.143 on Earth, else 0]",
    ),
)
factor_option = click.option(
    "--exposure-factor",
    "factor",
    metavar="F",
    default=10.0,
    help="Ground in the observers' view costs this many times as much.  [default: 10]",
)


def sight_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the flags of a viewshed, which the command gets together as `sight_params`."""

    @functools.wraps(function)
    def command(**given: Any) -> None:
        function(sight_params=SightOptions(*map(given.pop, SightOptions._fields)), **given)

    return with_options(command, *_SIGHT_OPTIONS)


def hiding_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add --hide-from and the flags that go with it, which the command gets as `hiding`."""

    @functools.wraps(function)
    def command(
        observers: tuple[PointSource, ...], factor: float, sight_params: SightOptions, **given: Any
    ) -> None:
        context = click.get_current_context()
        for option in () if observers else context.command.params:
            is_given = context.get_parameter_source(option.name or "") != ParameterSource.DEFAULT
            if is_given and option.name in ("factor", *SightOptions._fields):
                flags = "/".join(option.opts + option.secondary_opts)
                raise click.UsageError(f"{flags} has no effect without --hide-from")
        function(hiding=HideFrom(observers, factor, sight_params), **given)

    hide_from = points_option("--hide-from", "observers", "Keep out of these observers' view.")
    return with_options(sight_options(command), hide_from, factor_option)


def protect_inputs(
    outputs: Iterable[Path], inputs: Iterable[PointSource], baked_from: Iterable[str]
) -> None:
    """Refuse to write over what the command reads, or over a file that the map was baked from."""
    files = list(filter(None, map(file_of, inputs)))
    sources = {Path(name).name for name in baked_from}
    for path in filter(Path.exists, outputs):
        if any(map(path.samefile, files)):
            raise InputError(f"{path} is an input of this command; give -o another name")
        if path.name in sources:
            raise InputError(f"the map was baked from {path.name}; give -o another name")
