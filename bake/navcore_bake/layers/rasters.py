"""Land cover and cost rasters, averaged onto a map's cells."""

import contextlib
import itertools
import math
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from navcore import InputError, limits
from navcore.arrays import Bools, Floats, Floats32, Points
from navcore_bake.layers.class_table import LEAST, MOST
from navcore_bake.layers.classes import Classes
from navcore_bake.layers.files import RASTER_DRIVERS, check_sides
from navcore_bake.layers.grid import Box, Frame, Grid, frame_of, missed
from navcore_bake.layers.settings import LayerSource
from navcore_bake.terrain.text_grids import mended

_TILE_PIXELS = 768  # along a side
_MOST_SAMPLES = 16  # along a cell's side


class Coverage(NamedTuple):
    factors: Floats32  # (profiles, H, W), or (1, H, W) for all
    covered: Bools


def read_land_cover(
    source: LayerSource, grid: Grid, classes: Classes, notes: list[str]
) -> Coverage:
    def factors_of(values: Floats) -> Floats:
        for fraction in values[values != np.floor(values)][:1]:
            raise InputError(
                f"{source.file} holds {fraction:g}, and classes are whole numbers; "
                "if its values are costs, give it as --cost-raster"
            )
        distinct = np.unique(values)
        factors = classes.factors([int(value) for value in distinct])
        return factors[:, np.searchsorted(distinct, values)]

    with _opened(source, grid, notes) as raster:
        return _averaged(raster, grid, factors_of, nodata_bars=False)


def read_cost(source: LayerSource, grid: Grid, notes: list[str]) -> Coverage:
    least, most = math.inf, 0.0

    def factors_of(values: Floats) -> Floats:
        nonlocal least, most
        costs = values * raster.dataset.scales[0] + raster.dataset.offsets[0]
        least, most = costs.min(initial=least), costs.max(initial=most, where=costs < math.inf)
        if least < 0:
            raise InputError(
                f"{source.file} holds {least:g}, and no cost is negative; if that marks barred "
                "cells, make it the file's nodata value"
            )
        return np.where(np.isfinite(costs), np.clip(costs, LEAST, MOST), np.nan)[None]

    with _opened(source, grid, notes) as raster:
        coverage = _averaged(raster, grid, factors_of, nodata_bars=True)
    if least == math.inf:
        raise InputError(f"{source.file} has only nodata on the map, which would bar all of it")
    kept = "" if least >= LEAST and most <= MOST else f", kept within {LEAST:g} to {MOST:,.0f}"
    notes.append(f"{Path(source.file).name} multiplies costs by {least:g} to {most:g}{kept}")
    return coverage


class _Raster(NamedTuple):
    file: str
    dataset: Any
    transform: Affine  # from column and row to the frame's coordinates
    frame: Frame

    @property
    def extent(self) -> Box:
        (rows, columns), (a, b, c, d, e, f) = self.dataset.shape, self.transform[:6]
        corners = list(itertools.product((0, columns), (0, rows)))
        x, y = [a * i + b * j + c for i, j in corners], [d * i + e * j + f for i, j in corners]
        return min(x), min(y), max(x), max(y)

    def pixels_at(self, places: Points) -> Points:
        """Column + i row."""
        points = self.frame.coordinates(places)
        x, y, (a, b, c, d, e, f) = points.real, points.imag, (~self.transform)[:6]
        if self.frame.in_degrees:
            middle = sum(self.extent[::2]) / 2
            x = x - 360 * np.round((x - middle) / 360)
        return np.asarray(a * x + b * y + c + 1j * (d * x + e * y + f))

    def steps_at(self, place: complex) -> tuple[complex, complex]:
        """How many pixels one cell is, eastwards and southwards."""
        pixels = self.pixels_at(place + np.array([[-0.5, 0, 0.5], [-0.5j, 0, 0.5j]]).ravel())
        # One half of a step may jump the raster's seam.
        east, south = (2 * min(halves, key=abs) for halves in np.diff(pixels.reshape(2, 3)))
        return east, south

    def values_at(self, pixels: Points) -> tuple[Floats, Bools]:
        """The values, NaN for nodata; and which pixels are in the raster at all."""
        rows, columns = self.dataset.shape
        x, y = pixels.real, pixels.imag
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        values = np.full(pixels.shape, np.nan)
        if inside.any():
            row, column = y[inside].astype(np.int64), x[inside].astype(np.int64)
            top, left = row.min(), column.min()
            window = (top, row.max() + 1), (left, column.max() + 1)
            block = self.dataset.read(1, window=window, masked=True)[row - top, column - left]
            values[inside] = block.astype(np.float64).filled(np.nan)
        return values, inside


@contextlib.contextmanager
def _opened(source: LayerSource, grid: Grid, notes: list[str]) -> Iterator[_Raster]:
    path = Path(source.file)
    check_sides(path)
    with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=256 << 20):
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            # Unlike `rasterio.open`, this takes a list of drivers.
            dataset = rasterio.io.DatasetReader(str(path.absolute()), driver=RASTER_DRIVERS)
        except (RasterioError, UnicodeError):
            raise InputError(
                f"{path} is damaged, or is no raster that holds its own data, such as a GeoTIFF; "
                "gdal_translate converts a VRT or any other"
            ) from None
        with dataset, tempfile.TemporaryDirectory(prefix="navcore-") as folder:
            if dataset.tags(ns="OVERVIEWS"):
                raise InputError(f"{path} refers to other files; copy its band to a plain GeoTIFF")
            bands = sum(meaning != ColorInterp.alpha for meaning in dataset.colorinterp)
            if bands != 1 or "complex" in dataset.dtypes[0]:
                raise InputError(f"{path} has {bands} bands; a layer has one, of plain numbers")
            try:
                with mended(dataset, source.file, lambda: Path(folder)) as true:
                    yield _placed(source, true, grid, notes)
            except RasterioError:
                raise InputError(f"{path} cannot be read: it is truncated or damaged") from None


def _placed(source: LayerSource, dataset: Any, grid: Grid, notes: list[str]) -> _Raster:
    if not dataset.transform.is_identity and 0 < abs(dataset.transform.determinant) < math.inf:
        frame = frame_of(source, dataset.crs.to_wkt() if dataset.crs else None, grid, notes)
        return _Raster(source.file, dataset, dataset.transform, frame)
    # A picture painted over a game's heightmap, whose side may be 2ⁿ+1 against the picture's 2ⁿ.
    (rows, columns), size = grid.shape, grid.terrain.cell_size
    is_alike = math.isclose(dataset.width / dataset.height, columns / rows, rel_tol=0.02)
    may_stretch = is_alike and not (grid.terrain.georeference.grid_crs or grid.is_cropped)
    if dataset.shape != grid.shape and not may_stretch:
        raise InputError(
            f"{source.file} does not say where it lies, and has not the map's {rows:,} rows by "
            f"{columns:,} columns; give it a world file"
            + ", or crop it as --bbox does"
            * grid.is_cropped
        )
    notes.append(f"{Path(source.file).name} does not say where it lies, so it spans the map")
    across, down = columns * size / dataset.width, rows * size / dataset.height
    transform = Affine(across, 0, -size / 2, 0, -down, (rows - 0.5) * size)
    return _Raster(source.file, dataset, transform, Frame(grid, None, local=True))


def _averaged(
    raster: _Raster, grid: Grid, factors_of: Callable[[Floats], Floats], nodata_bars: bool
) -> Coverage:
    """Samples each cell evenly. Values become factors before they are averaged."""
    factors = np.ones((len(factors_of(np.zeros(0))), *grid.shape), np.float32)
    covered = np.zeros(grid.shape, np.bool_)
    for centres, offsets in _tiles(raster, grid):
        values, inside = raster.values_at(raster.pixels_at(centres)[:, None] + offsets)
        known = ~np.isnan(values) if nodata_bars else np.isfinite(values)
        count = (inside if nodata_bars else known).sum(axis=1)
        row, column = centres.imag.astype(np.int64), centres.real.astype(np.int64)
        covered[row, column] = 2 * count >= len(offsets)
        for layer, found in zip(factors, factors_of(values[known]), strict=True):
            values[known], values[~known] = found, np.nan
            passable = np.isfinite(values).sum(axis=1)
            mean = np.nansum(values, axis=1) / np.maximum(passable, 1)
            layer[row, column] = np.where(2 * passable >= count, mean, np.nan)
    if not covered.any():
        raise missed(raster.file, raster.extent, raster.frame)
    factors[:, ~covered] = 1
    return Coverage(factors, covered)


def _tiles(raster: _Raster, grid: Grid) -> Iterator[tuple[Points, Points]]:
    """The centres of some cells of ground, and the offsets in pixels at which to sample each."""
    rows, columns = grid.shape
    east, south = raster.steps_at(complex(columns, rows) / 2)
    if not 0 < (ratio := max(abs(east), abs(south))) < math.inf or np.isnan(east + south):
        return
    under_map = abs((east.conjugate() * south).imag) * rows * columns
    limits.SOURCE_CELLS.check(int(min(under_map, math.prod(raster.dataset.shape))))
    across, down = _fractions(abs(east)), _fractions(abs(south))
    side = max(int(_TILE_PIXELS / max(ratio, len(across), len(down))), 1)
    for top, left in itertools.product(range(0, rows, side), range(0, columns, side)):
        row, column = np.nonzero(grid.ground[top : top + side, left : left + side])
        if len(row):
            centres = (left + column + 0.5) + 1j * (top + row + 0.5)
            east, south = raster.steps_at(centres.mean())
            yield centres, (east * across + south * down[:, None]).ravel()


def _fractions(pixels: float) -> Floats:
    """Where to sample a cell that is so many pixels wide: all alike, if whole ones fit it."""
    whole = round(pixels)
    if pixels < 1.01:
        count = 1
    elif abs(pixels - whole) < 0.01 and whole <= _MOST_SAMPLES:
        count = whole * min(_MOST_SAMPLES // whole, 2)
    else:
        count = min(math.ceil(2 * pixels), _MOST_SAMPLES)
    return (np.arange(count) + 0.5) / count - 0.5
