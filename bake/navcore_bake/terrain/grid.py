"""The terrain stage: a DEM's heights on square cells, and where those lie on the earth."""

import math

import numpy as np

from navcore import InputError, limits
from navcore.arrays import Floats32
from navcore.storage.manifest import Georeference, TerrainInfo
from navcore_bake.terrain.projection import source_layout, target_layout
from navcore_bake.terrain.raster import Dem, RasterOptions, height_unit, read_heights
from navcore_bake.terrain.resample import resample


def bake_terrain(dem: Dem, options: RasterOptions) -> tuple[TerrainInfo, Floats32]:
    source = source_layout(dem, options.cell_size)
    target = target_layout(source, options.cell_size)
    limits.SOURCE_CELLS.check(math.prod(source.shape))
    z_scale, unit_note = height_unit(dem, options)
    heights, notes = read_heights(dem, z_scale)
    if target is not source:
        heights = resample(heights, source, target)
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
    return info, heights
