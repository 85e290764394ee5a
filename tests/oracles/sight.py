"""Sight the slow way, and as GDAL has it."""

import ctypes
import math
from ctypes import c_double, c_void_p
from fractions import Fraction

import numpy as np
import rasterio
from scipy.ndimage import map_coordinates

EARTH_RADIUS = 6_371_000.0


def ground_at(heights, size, x, y):
    """Bilinear over the centres that have a height, and NaN if none that counts has."""
    rows, columns = heights.shape
    east, north = min(max(x / size, 0), columns - 1), min(max(y / size, 0), rows - 1)
    across = np.maximum(1 - np.abs(np.arange(columns) - float(east)), 0)
    up = np.maximum(1 - np.abs(np.arange(rows)[::-1] - float(north)), 0)
    weights = np.outer(up, across) * np.isfinite(heights)
    return np.nansum(weights * heights) / weights.sum() if weights.any() else math.nan


def clearance(heights, size, eye, target, eye_height, target_height, refraction=None):
    """The least metres from the ground up to the line, where it passes between two centres.

    The ground sinks from the eye's level plane, unless `refraction` is None. Places are exact.
    """
    rows, columns = heights.shape
    limits = (columns - 1) * Fraction(size), (rows - 1) * Fraction(size)
    here, there = (
        [min(max(Fraction(value), 0), most) for value, most in zip(point, limits, strict=True)]
        for point in (eye, target)
    )

    def sunk(share):
        x, y = (a + share * (b - a) for a, b in zip(here, there, strict=True))
        bend = 0 if refraction is None else 1 - refraction
        drop = bend * math.dist((x, y), here) ** 2 / (2 * EARTH_RADIUS)
        return ground_at(heights, Fraction(size), x, y) - drop

    def is_whole(share):
        east, north = (
            (a + share * (b - a)) / Fraction(size) for a, b in zip(here, there, strict=True)
        )
        corners = heights[::-1][math.floor(north) : math.ceil(north) + 1]
        return np.isfinite(corners[:, math.floor(east) : math.ceil(east) + 1]).all()

    shares = {
        (k * Fraction(size) - a) / (b - a)
        for a, b, count in zip(here, there, (columns, rows), strict=True)
        for k in range(count)
        if min(a, b) < k * Fraction(size) < max(a, b)
    }
    low, high = sunk(0) + eye_height, sunk(1) + target_height
    gaps = [low + share * (high - low) - sunk(share) for share in shares if is_whole(share)]
    return min(gaps, default=math.inf)


def sees_over_bilinear_ground(heights, size, eye, target, eye_height, target_height, refraction):
    """Between two cells, each a row and a column, by 16 samples a cell."""
    cells = math.dist(eye, target)
    shares = np.linspace(0, 1, math.ceil(16 * cells) + 2)
    places = np.outer(eye, 1 - shares) + np.outer(target, shares)
    ground = map_coordinates(heights, places, np.float64, order=1, mode="nearest")
    ground -= (1 - refraction) * (shares * cells * size) ** 2 / (2 * EARTH_RADIUS)
    low, high = heights[*eye] + eye_height, heights[*target] + target_height
    high -= (1 - refraction) * (cells * size) ** 2 / (2 * EARTH_RADIUS)
    return not (ground > low + shares * (high - low) + 1e-6).any()


def gdal_viewshed(dem, output, x, y, eye_height, target_height, refraction):
    """What the command of that name calls, in the GDAL that comes with rasterio."""
    gdal = ctypes.CDLL(rasterio._base.__file__)
    for function in gdal.GDALOpen, gdal.GDALGetRasterBand, gdal.GDALViewshedGenerate:
        function.restype = c_void_p
    gdal.GDALAllRegister()
    source = c_void_p(gdal.GDALOpen(bytes(dem), 0))
    files = c_void_p(gdal.GDALGetRasterBand(source, 1)), b"GTiff", bytes(output), None
    visible, hidden, out_of_range, nodata, by_edges, no_limit, as_flags = 255, 0, 0, -1, 2, 0, 1
    numbers = x, y, eye_height, target_height, visible, hidden, out_of_range, nodata, 1 - refraction
    how = by_edges, c_double(no_limit), None, None, as_flags, None
    gdal.GDALClose(c_void_p(gdal.GDALViewshedGenerate(*files, *map(c_double, numbers), *how)))
    gdal.GDALClose(source)
    with rasterio.open(output) as dataset:
        return dataset.read(1) == visible
