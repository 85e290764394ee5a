"""Opens a bake's terrain sources, whatever their format, and checks the options for them."""

import contextlib
import numbers
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from navcore import InputError, checks
from navcore.arrays import Floats32
from navcore.storage.manifest import TerrainInfo
from navcore_bake.terrain.archives import temporary_folders
from navcore_bake.terrain.dem import HIGHEST, Dem
from navcore_bake.terrain.grid import bake_terrain, plan_terrain
from navcore_bake.terrain.hashes import hashes_of
from navcore_bake.terrain.heights import dems_in
from navcore_bake.terrain.moving_ai import is_moving_ai, read_moving_ai
from navcore_bake.terrain.offline import offline_gdal
from navcore_bake.terrain.options import (
    BYTE_ORDERS,
    ENCODINGS,
    FIRST_ROWS,
    RAW_TYPES,
    RasterOptions,
)

_RANGES = {
    "cell_size": (1e-3, 1e6),
    "z_scale": (-checks.LARGEST, checks.LARGEST),
    "z_offset": (-HIGHEST, HIGHEST),
    "sea_level": (-HIGHEST, HIGHEST),
    "fill_voids": (0, 250_000),
}
_CHOICES = {
    "encoding": ENCODINGS,
    "raw_type": RAW_TYPES,
    "byte_order": BYTE_ORDERS,
    "first_row": FIRST_ROWS,
}


class Source(NamedTuple):
    hashes: dict[str, str]  # by file
    read: Callable[[], tuple[TerrainInfo, Floats32]]
    shape: tuple[int, int]  # of the map


@contextlib.contextmanager
def open_source(paths: Sequence[Path], options: RasterOptions) -> Iterator[Source]:
    """Open a source, or several as a mosaic. Faults that show in headers are refused at once."""
    _check(options)
    if not paths:
        raise InputError("name a source to bake")
    if len(paths) == 1 and is_moving_ai(paths[0]):
        terrain = read_moving_ai(paths[0], options)
        yield Source(hashes_of(paths, paths, False), lambda: terrain, terrain[0].shape)
        return
    with temporary_folders() as new_folder:
        with offline_gdal():
            dems = [
                dem for path in dict.fromkeys(paths) for dem in dems_in(path, options, new_folder)
            ]
        _check_mosaic(dems, options)
        sheets, target = plan_terrain(dems, options)

        def read() -> tuple[TerrainInfo, Floats32]:
            with offline_gdal():
                return bake_terrain(sheets, target, options)

        files = [
            file for sheet in sheets for piece, _ in sheet.pieces for file in piece.dem.raster.files
        ]
        yield Source(hashes_of(files, paths, options.bbox is not None), read, target.shape)


def _check(options: RasterOptions) -> None:
    for name, bounds in _RANGES.items():
        for flag in options.given(name):
            checks.number(getattr(options, name), flag, *bounds)
    for name, choices in _CHOICES.items():
        for flag in options.given(name):
            checks.choice(getattr(options, name), choices, flag)
    for name, least in ("band", 1), ("fill_voids", 0):
        for flag in options.given(name):
            checks.whole(getattr(options, name), flag, least)
    if options.z_scale == 0:
        raise InputError("--z-scale cannot be 0")
    if options.nodata is not None and not isinstance(options.nodata, numbers.Real):
        raise InputError("--nodata must be a number, or nan")
    if options.bbox is not None and checks.finite(options.bbox, "--bbox").shape != (4,):
        raise InputError("--bbox must be four numbers: west,south,east,north")
    if options.raw_size is not None:
        if len(options.raw_size) != 2:
            raise InputError("--raw-size must be two numbers, as in 1025x513")
        for count in options.raw_size:
            checks.whole(count, "each side of --raw-size", 1)
    if options.bbox_crs is not None and options.bbox is None:
        raise InputError("--bbox-crs needs a --bbox")
    if options.encoding is not None and options.band is not None:
        raise InputError("--encoding reads three bands, so it cannot go with --band")


def _check_mosaic(dems: list[Dem], options: RasterOptions) -> None:
    if len(dems) == 1:
        return
    if options.tile is not None:
        raise InputError("--tile places one image; name several as in 12_646_1400.png")
    for dem in dems:
        if not dem.layout.is_placed:
            raise InputError(
                f"{dem.raster.name} does not say where it lies, so it cannot be in a mosaic"
            )
        if dem.layout.crs is None and any(other.layout.crs for other in dems):
            raise InputError(
                f"{dem.raster.name} has no CRS, unlike the others; --crs names one for all"
            )
