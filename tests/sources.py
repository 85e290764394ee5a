"""The terrain stage alone, and answers about it that owe nothing to the bake."""

from typing import NamedTuple

import numpy as np
import pyproj
import rasterio
from scipy.ndimage import map_coordinates

from navcore.storage.manifest import TerrainInfo
from navcore_bake.terrain.options import RasterOptions
from navcore_bake.terrain.sources import open_source


class Terrain(NamedTuple):
    info: TerrainInfo
    heights: np.ndarray
    hashes: dict

    def centres(self, crs=None):
        """The x and y of every cell, in a CRS or else in the grid's."""
        place, (rows, columns) = self.info.georeference, self.info.shape
        step = self.info.cell_size / place.metres_per_unit
        x, y = np.meshgrid(np.arange(columns) * step, np.arange(rows)[::-1] * step)
        x, y = x + place.origin[0], y + place.origin[1]
        return convert(place.grid_crs, crs, x, y) if crs else (x, y)

    def summit(self):
        """Its longitude, latitude and height."""
        top = np.unravel_index(np.nanargmax(self.heights), self.heights.shape)
        x, y = (axis[top] for axis in self.centres())
        return *convert(self.info.georeference.grid_crs, "EPSG:4326", x, y), self.heights[top]


def read(*paths, **options):
    with open_source(paths, RasterOptions(**options)) as source:
        return Terrain(*source.read(), source.hashes)


def convert(source, target, x, y):
    return pyproj.Transformer.from_crs(source, target, always_xy=True).transform(x, y)


def sampled(path, x, y):
    """A raster's bilinear heights at places in its CRS; NaN by its holes and edges."""
    with rasterio.open(path) as dataset:
        values = dataset.read(1, masked=True).astype(float).filled(np.nan)
        a, b, c, d, e, f = (~dataset.transform)[:6]
    places = d * x + e * y + f - 0.5, a * x + b * y + c - 0.5
    return map_coordinates(values, np.round(places, 6), order=1, cval=np.nan)


def write_image(path, values, driver="PNG", colours=None):
    bands = values.reshape(-1, *values.shape[-2:])
    path.parent.mkdir(parents=True, exist_ok=True)
    with rasterio.open(path, "w", driver, *bands.shape[::-1], dtype=values.dtype) as image:
        image.write(bands)
        if colours:
            image.write_colormap(1, colours)
    return path
