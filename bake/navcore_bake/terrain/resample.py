"""Moves heights from one grid to another, through the runtime's own bilinear surface.

GDAL's warper is not used. Where it shrinks an axis it widens its kernel, which no longer
reproduces a plane and so leaves stripes in the slopes; and it loses ground past 180 degrees.
"""

import math

import numpy as np

from navcore.arrays import Floats, Floats32
from navcore.terrain.surface import Surface, heights_at
from navcore_bake.terrain.projection import Layout, transformer

_SAMPLES_AT_ONCE = 1 << 20


def resample(heights: Floats32, source: Layout, target: Layout) -> Floats32:
    """A cell that spans several of the source's takes their mean, and is ground if half are."""
    heights.flags.writeable = False
    surface, (rows, columns) = Surface(heights, 1.0, True), target.shape
    fine = max(int(math.sqrt(heights.size / (rows * columns)) + 0.25), 1)
    across = (np.arange(columns * fine) + 0.5) / (columns * fine)
    result = np.empty(target.shape, np.float32)
    band = max(_SAMPLES_AT_ONCE // (columns * fine * fine), 1)
    convert = transformer(target.crs, source.crs)
    for first in range(0, rows, band):
        down = (np.arange(first * fine, min(first + band, rows) * fine) + 0.5) / (rows * fine)
        x, y = convert(*target.at(*np.meshgrid(across, down)))
        samples = _sample(surface, source, x, y).reshape(-1, fine, columns, fine)
        count = np.isfinite(samples).sum(axis=(1, 3))
        mean = np.nansum(samples, axis=(1, 3)) / np.maximum(count, 1)
        result[first : first + band] = np.where(2 * count >= fine * fine, mean, np.nan)
    return result


def _sample(surface: Surface, source: Layout, x: Floats, y: Floats) -> Floats:
    """The heights at coordinates in the source's CRS; NaN off its ground."""
    if source.crs is not None and source.crs.is_geographic:
        middle, _ = source.at(np.array(0.5), np.array(0.5))
        x = (x - middle + 180) % 360 + middle - 180
    (rows, columns), (a, b, c, d, e, f) = source.shape, (~source.transform)[:6]
    column, row = (a * x + b * y + c).ravel(), (d * x + e * y + f).ravel()
    ground = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
    ground[ground] = np.isfinite(
        surface.heights[row[ground].astype(int), column[ground].astype(int)]
    )
    samples = np.full(len(ground), np.nan)
    samples[ground] = heights_at(surface, column[ground] - 0.5 + 1j * (rows - 0.5 - row[ground]))
    return samples
