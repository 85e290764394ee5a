"""Makes sure that a raster which GDAL reads is a DEM, and reads parts of it."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioError
from rasterio.io import DatasetReader
from rasterio.windows import Window

from navcore import InputError, limits
from navcore.arrays import Floats
from navcore.terrain.georeference import parse_crs
from navcore_bake.terrain import colours
from navcore_bake.terrain.dem import Dem, as_floats
from navcore_bake.terrain.options import RasterOptions
from navcore_bake.terrain.placing import image_layout, stated_layout, tile_in_name
from navcore_bake.terrain.units import height_unit

_shared_crs = functools.lru_cache(maxsize=64)(parse_crs)  # Tiles by the thousand have one CRS.


class _Values:
    """Holds its file open only while it is read, since a mosaic may have thousands."""

    def __init__(self, name: str, dataset: Any, band: int, options: RasterOptions) -> None:
        self._name, self._dataset, self._band, self._options = name, dataset, band, options

    def read(self, window: Window) -> Floats:
        try:
            if self._dataset.closed:
                self._dataset = DatasetReader(self._dataset.name, driver=[self._dataset.driver])
            return self._read(self._dataset, window)
        except RasterioError:
            raise _damaged(self._name) from None

    def _read(self, dataset: Any, window: Window) -> Floats:
        if self._options.encoding:
            heights = colours.decode(dataset, window, self._options.encoding)
            return as_floats(heights.astype(np.float32), self._options.nodata)
        values = as_floats(dataset.read(self._band, window=window), self._options.nodata)
        mask = dataset.mask_flag_enums[self._band - 1]
        is_overridden = MaskFlags.nodata in mask and self._options.nodata is not None
        if not (MaskFlags.all_valid in mask or is_overridden):
            values[dataset.read_masks(self._band, window=window) == 0] = np.nan
        return values

    def close(self) -> None:
        self._dataset.close()


def raster_dem(
    dataset: Any, path: Path, name: str, options: RasterOptions, files: list[Path]
) -> Dem:
    _check_header(name, dataset)
    try:
        band = _band_of_heights(name, dataset, options)
    except RasterioError:
        raise _damaged(name) from None
    crs, notes = None, list[str]()
    if is_placed(dataset):
        stated = options.crs or (dataset.crs and dataset.crs.to_wkt())
        crs = _shared_crs(stated) if stated else None
        layout = stated_layout(name, crs, dataset.transform, dataset.shape, options)
    else:
        tile = tile_in_name(path) if options.encoding else None
        layout, notes = image_layout(name, dataset.shape, options, tile)
    values = _Values(name, dataset, band, options)
    if options.encoding:
        z_scale, note = height_unit(name, options, "metre")
        notes = [note, f"colours are read as {options.encoding}", *notes]
        return Dem(name, layout, values, z_scale, notes, files)
    z_scale, note = height_unit(name, options, dataset.units[band - 1], crs)
    scale, offset = dataset.scales[band - 1], dataset.offsets[band - 1]
    return Dem(name, layout, values, z_scale, [note, *notes], files, scale, offset)


def is_placed(dataset: Any) -> bool:
    """Whether a raster says where its cells are, which a plain image does not."""
    transform = dataset.transform
    is_finite = math.isfinite(sum(transform))
    return is_finite and not transform.is_identity and 0 < abs(transform.determinant) < math.inf


def _damaged(name: str) -> InputError:
    return InputError(f"{name} cannot be read to its end: it is truncated or damaged")


def _check_header(name: str, dataset: Any) -> None:
    if not dataset.count:
        raise InputError(f"{name} is no DEM: it has no bands")
    if any("complex" in dtype for dtype in dataset.dtypes):
        raise InputError(f"{name} is no DEM: its values are complex numbers")
    if dataset.width * dataset.height < 2:
        raise InputError(f"{name} is no DEM: it has a single cell")
    # GDAL reads a whole block, however little of it is wanted.
    limits.SOURCE_CELLS.check(max(map(math.prod, dataset.block_shapes)))
    # It also takes what an ENVI file lacks for zeros.
    if dataset.driver == "ENVI" and dataset.tags(ns="ENVI").get("file_compression", "0") == "0":
        size = math.prod(dataset.shape) * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        if Path(dataset.name).stat().st_size < size:
            raise _damaged(name)


def _band_of_heights(name: str, dataset: Any, options: RasterOptions) -> int:
    if options.encoding:
        colours.check_encoding(name, dataset, options.encoding)
        return 1
    bands = sum(meaning != ColorInterp.alpha for meaning in dataset.colorinterp)
    band = options.band or 1
    if band > dataset.count:
        raise InputError(f"{name} has no --band {band}: its last is {dataset.count}")
    if options.band is None and bands > 1:
        raise InputError(f"{name} {_advice_on_bands(dataset, bands)}")
    if options.z_scale is not None:
        return band
    if dataset.colorinterp[band - 1] == ColorInterp.palette:
        look = "has a colour table"
    elif dataset.dtypes[band - 1] == "uint8" and dataset.scales[band - 1] == 1:
        look = "holds 8-bit values"
    else:
        return band
    likely = (
        options.band is None and colours.has_colours(dataset) and colours.likely_encoding(dataset)
    )
    raise InputError(
        f"{name} {look}, like a picture or land cover and unlike a DEM; "
        "if the values are heights, give their unit in metres with --z-scale"
        + (f", and if the colours are, give --encoding {likely}" if likely else "")
    )


def _advice_on_bands(dataset: Any, bands: int) -> str:
    advice = f"is no DEM: it has {bands} bands, and a DEM has one; choose the heights with --band N"
    if not colours.has_colours(dataset):
        return advice
    if likely := colours.likely_encoding(dataset):
        return f"is an RGB image whose colours look like packed heights; give --encoding {likely}"
    return f"{advice}, or give --encoding terrain-rgb or terrarium if its colours hold them"
