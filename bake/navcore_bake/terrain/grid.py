"""The terrain stage: a DEM's heights on square cells, and where those lie on the earth."""

import math

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from navcore import InputError, limits
from navcore.arrays import Floats32
from navcore.storage.manifest import HEIGHTS, Georeference, TerrainInfo
from navcore_bake.stages import Parts
from navcore_bake.terrain.projection import Layout, source_layout, target_layout
from navcore_bake.terrain.raster import Dem, RasterOptions, height_unit, read_heights

_PLAIN_METRES = 'LOCAL_CS["metres",UNIT["metre",1]]'


def bake_terrain(dem: Dem, options: RasterOptions) -> tuple[TerrainInfo, Parts]:
    source = source_layout(dem, options.cell_size)
    target = target_layout(source, options.cell_size)
    limits.SOURCE_CELLS.check(math.prod(source.shape))
    z_scale, unit_note = height_unit(dem, options)
    heights, notes = read_heights(dem, z_scale)
    if target is not source:
        heights = _resample(heights, source, target)
        notes.append(
            "resampled from {:,} rows by {:,} columns to square cells".format(*source.shape)
        )
    ground_cells = int(np.isfinite(heights).sum())
    if not ground_cells:
        raise InputError(f"no ground of {dem.path} is left at this --cell-size; give a smaller one")
    rows, columns = target.shape
    x, y = target.at(np.array(0.5 / columns), np.array(1 - 0.5 / rows))
    place = Georeference(
        source.crs.to_wkt() if source.crs else None,
        target.crs.to_wkt() if target.crs else None,
        (float(x), float(y)),
        target.metres_per_unit,
        z_scale or 1.0,
    )
    info = TerrainInfo(
        target.shape,
        float(f"{target.cell_size:.14g}"),
        ground_cells,
        (float(np.nanmin(heights)), float(np.nanmax(heights))),
        place,
        [unit_note, *notes],
    )
    return info, {HEIGHTS: heights}


def _resample(heights: Floats32, source: Layout, target: Layout) -> Floats32:
    source_crs, target_crs = (
        layout.crs.to_wkt() if layout.crs else _PLAIN_METRES for layout in (source, target)
    )
    rows, columns = source.shape
    with rasterio.MemoryFile() as file:
        with file.open(
            "GTiff", columns, rows, 1, dtype="float32", nodata=np.nan, transform=source.transform
        ) as dataset:
            dataset.write(heights, 1)
        with (
            file.open() as dataset,
            WarpedVRT(
                dataset,
                src_crs=source_crs,
                crs=target_crs,
                transform=target.transform,
                height=target.shape[0],
                width=target.shape[1],
                resampling=Resampling.bilinear,
                # The default approximates the projection to an eighth of a cell, which leaves stripes.
                tolerance=1e-6,
            ) as warped,
        ):
            resampled: Floats32 = warped.read(1)
    return resampled
