"""Opens a raster, makes sure that it is a DEM, and reads its heights in metres."""

import contextlib
import hashlib
import math
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyproj
import rasterio
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from navcore import InputError
from navcore.arrays import Floats32
from navcore.terrain.georeference import parse_crs

_FOOT, _SURVEY_FOOT = 0.3048, 1200 / 3937
_METRES_PER_UNIT = {
    **dict.fromkeys(["m", "metre", "metres", "meter", "meters"], 1.0),
    **dict.fromkeys(["dm", "decimetre", "decimetres", "decimeter", "decimeters"], 0.1),
    **dict.fromkeys(["cm", "centimetre", "centimetres", "centimeter", "centimeters"], 0.01),
    **dict.fromkeys(["mm", "millimetre", "millimetres", "millimeter", "millimeters"], 0.001),
    **dict.fromkeys(["km", "kilometre", "kilometres", "kilometer", "kilometers"], 1000.0),
    **dict.fromkeys(["ft", "foot", "feet", "internationalfoot", "internationalfeet"], _FOOT),
    **dict.fromkeys(["ftus", "usft", "footus", "ussurveyfoot", "ussurveyfeet"], _SURVEY_FOOT),
}
# Values that tools write for "no data", and often forget to declare.
_USUAL_NODATA = (-999, -9999, -32767, -32768, -99999, -999999, 9999, 32767, 65535)
_HIGHEST = 1e5  # m


class RasterOptions(NamedTuple):
    crs: str | None = None
    cell_size: float | None = None
    z_scale: float | None = None


class Dem(NamedTuple):
    path: Path
    dataset: Any
    crs: pyproj.CRS | None
    hashes: dict[str, str]  # of the raster and its side files, by path from its folder


@contextlib.contextmanager
def open_dem(path: Path, options: RasterOptions) -> Iterator[Dem]:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from None
    with warnings.catch_warnings(), rasterio.Env():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            dataset = rasterio.open(path.resolve())
        except UnicodeError:
            raise InputError(f"GDAL cannot open {path}, whose name is not UTF-8") from None
        except RasterioError:
            raise InputError(f"{path} is not a raster that GDAL can read, or is damaged") from None
        with dataset:
            _check_is_dem(path, dataset, options)
            files = [Path(name) for name in dataset.files if Path(name).is_file()]
            hashes = {
                os.path.relpath(file, path.resolve().parent): sha256_of(file) for file in files
            }
            yield Dem(path, dataset, _crs_of(path, dataset, options), hashes)


def is_placed(dataset: Any) -> bool:
    """Whether a raster says where its cells are, which a plain image does not."""
    return not dataset.transform.is_identity and 0 < abs(dataset.transform.determinant) < math.inf


def _crs_of(path: Path, dataset: Any, options: RasterOptions) -> pyproj.CRS | None:
    if is_placed(dataset):
        stated = options.crs or (dataset.crs and dataset.crs.to_wkt())
        return parse_crs(stated) if stated else None
    if options.crs:
        raise InputError(f"{path} does not say where it lies, so --crs cannot place it")
    return None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_is_dem(path: Path, dataset: Any, options: RasterOptions) -> None:
    bands = sum(meaning != ColorInterp.alpha for meaning in dataset.colorinterp)
    if bands != 1:
        raise InputError(f"{path} is no DEM: it has {bands} bands, and a DEM has one, of heights")
    if "complex" in dataset.dtypes[0]:
        raise InputError(f"{path} is no DEM: its values are complex numbers")
    if dataset.width * dataset.height < 2:
        raise InputError(f"{path} is no DEM: it has a single cell")
    if options.z_scale is not None:
        return
    if dataset.colorinterp[0] == ColorInterp.palette:
        look = "has a colour table"
    elif dataset.dtypes[0] == "uint8" and dataset.scales[0] == 1:
        look = "holds 8-bit values"
    else:
        return
    raise InputError(
        f"{path} {look}, like a picture or land cover and unlike a DEM; "
        "if the values are heights, give their unit in metres with --z-scale"
    )


def height_unit(dem: Dem, options: RasterOptions) -> tuple[float, str]:
    """Metres per unit of height, and a line that says how this was settled."""
    if options.z_scale is not None:
        return options.z_scale, f"heights are multiplied by {options.z_scale:g} (--z-scale)"
    if stated := (dem.dataset.units[0] or "").strip():
        unit = "".join(filter(str.isalpha, stated.lower()))
        if unit not in _METRES_PER_UNIT:
            raise InputError(
                f"{dem.path} gives its values in {stated[:40]!r}, which is no known length; "
                "if they are heights, give their unit in metres with --z-scale"
            )
        return _METRES_PER_UNIT[unit], f"height unit: {stated}, as the file states"
    for axis in dem.crs.axis_info if dem.crs else ():
        if axis.direction in ("up", "down"):
            scale = axis.unit_conversion_factor * (1 if axis.direction == "up" else -1)
            return scale, f"height unit: {axis.unit_name}, as the vertical CRS states"
    if dem.crs is None or dem.crs.is_geographic:
        return 1.0, "height unit: metre, assumed (--z-scale overrides it)"
    axis = dem.crs.axis_info[0]
    note = f"height unit: {axis.unit_name}, assumed from the CRS (--z-scale overrides it)"
    return axis.unit_conversion_factor, note


def read_heights(dem: Dem, z_scale: float) -> tuple[Floats32, list[str]]:
    """The raster in metres, with NaN for no data, and notes on what was assumed."""
    dataset, notes = dem.dataset, []
    try:
        values = dataset.read(1, out_dtype=np.float64)
        values[(dataset.read_masks(1) == 0) | ~(np.abs(values) < 1e30)] = np.nan
    except RasterioError:
        raise InputError(
            f"{dem.path} cannot be read to its end: it is truncated or damaged"
        ) from None
    suspects = np.isin(values, _USUAL_NODATA)
    for marker in np.unique(values[suspects]):
        # A value that real heights come close to is a real height too.
        if not (np.abs(values[~suspects] - marker) < abs(marker) / 4).any():
            notes.append(f"{(values == marker).sum():,} cells of {marker:g} were taken as nodata")
            values[values == marker] = np.nan
    if np.isnan(values).all():
        raise InputError(f"{dem.path} has no ground: every cell is nodata")
    values *= dataset.scales[0] * z_scale
    values += dataset.offsets[0] * z_scale
    low, high = np.nanmin(values), np.nanmax(values)
    if not math.isfinite(low + high) or max(-low, high) > _HIGHEST:
        raise InputError(
            f"{dem.path} is no DEM: it would run from {low:.6g} to {high:.6g} m; "
            "if its values are heights, give their unit in metres with --z-scale"
        )
    return values.astype(np.float32), notes
