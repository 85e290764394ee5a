"""Chooses the grid of square, metric cells on which a raster is baked."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyproj
from affine import Affine
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import TransverseMercatorConversion
from rasterio.windows import Window

from navcore import InputError, LimitError, limits
from navcore.arrays import Floats

MOST_SCALE_ERROR = 0.02
_BAKE_BYTES_PER_CELL = 90
_TOO_WIDE = "the raster covers too much of the globe for one flat map; crop it with --bbox"


class Layout(NamedTuple):
    """Where a raster's cells lie: its CRS, its affine transform, and its rows and columns."""

    crs: pyproj.CRS | None
    transform: Affine  # from (column, row) to the CRS
    shape: tuple[int, int]
    is_placed: bool = True  # or else a bare image, with its corner put at the origin

    @property
    def metres_per_unit(self) -> float:
        return 1.0 if self.crs is None else self.crs.axis_info[0].unit_conversion_factor

    @property
    def cell_size(self) -> float:
        return math.sqrt(abs(self.transform.determinant)) * self.metres_per_unit

    def at(self, across: Floats, down: Floats) -> tuple[Floats, Floats]:
        """The coordinates at fractions of the width and height."""
        a, b, c, d, e, f = self.transform[:6]
        column, row = across * self.shape[1], down * self.shape[0]
        return a * column + b * row + c, d * column + e * row + f

    def cells_at(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The column and row at coordinates. A cell's centre is at a half."""
        a, b, c, d, e, f = (~self.transform)[:6]
        return a * x + b * y + c, d * x + e * y + f

    def part(self, window: Window) -> "Layout":
        """A window of this grid, which may reach outside it."""
        transform = self.transform @ Affine.translation(window.col_off, window.row_off)
        return self._replace(transform=transform, shape=(window.height, window.width))


def target_layout(sources: list[Layout], cell_size: float | None) -> Layout:
    """One grid over all the sources: in the first one's CRS, and as fine as the finest."""
    whole = sources[0]
    if len(sources) > 1:
        cell_size = cell_size or min(_nearest(source, None).cell_size for source in sources)
        whole = _widened(whole, sources)
    target = _nearest(whole, cell_size)
    _check_size(target)
    if target.crs is not whole.crs and not _scale_error(target) < MOST_SCALE_ERROR:
        raise InputError(_TOO_WIDE)
    return target


def fineness(source: Layout, target: Layout) -> float:
    """How many of the source's cells lie along one of the target's."""
    covered = _cover(source, target.crs, target.cell_size)
    return math.sqrt(math.prod(source.shape) / math.prod(covered.shape))


def _widened(grid: Layout, sources: list[Layout]) -> Layout:
    """The grid, with as many more rows and columns as take in all the sources."""
    x, y = np.hstack([_lattice(source, grid.crs).reshape(2, -1) for source in sources])
    if grid.crs is not None and grid.crs.is_geographic:
        x += 360 * np.round((grid.at(np.array(0.5), np.array(0.5))[0] - x) / 360)
    (left, right), (top, bottom) = (
        (math.floor(along.min() + 1e-4), math.ceil(along.max() - 1e-4))
        for along in grid.cells_at(x, y)
    )
    return grid.part(Window(left, top, right - left, bottom - top))


def _lattice(source: Layout, crs: pyproj.CRS | None) -> Floats:
    """The x and y, in a CRS, of 33 by 33 places all over the source."""
    places = np.array(transformer(source.crs, crs)(*source.at(*np.mgrid[0:1:33j, 0:1:33j])))
    if not np.isfinite(places).all():
        raise InputError(_TOO_WIDE)
    return places


def _nearest(source: Layout, cell_size: float | None) -> Layout:
    """The source's own grid if it will do; otherwise the nearest one that will."""
    a, b, _, d, e, _ = source.transform[:6]
    on_earth = source.crs is not None and not source.crs.is_engineering
    # South Africa's and Czechia's grids, for instance, count westwards and southwards.
    mirrored = source.crs is not None and "west" in [
        axis.direction for axis in source.crs.axis_info
    ]
    crs_will_do = not on_earth or (not mirrored and _scale_error(source) < MOST_SCALE_ERROR)
    north_up = b == 0 and d == 0 and a > 0 and math.isclose(a, -e, rel_tol=1e-6)
    same_size = cell_size is None or math.isclose(cell_size, source.cell_size, rel_tol=1e-6)
    if crs_will_do and north_up and same_size:
        return source
    return _cover(source, source.crs if crs_will_do else _local_crs(source), cell_size)


def _scale_error(layout: Layout) -> float:
    """The most by which lengths on the grid differ from those on the ground, as a fraction."""
    assert layout.crs is not None
    if layout.crs.is_geographic:
        return math.inf
    ellipsoid = layout.crs.get_geod()
    assert ellipsoid is not None
    to_degrees = transformer(layout.crs, _geographic(layout.crs))
    x, y = layout.at(*np.mgrid[0:1:3j, 0:1:3j].reshape(2, -1))
    errors = []
    for angle in np.radians([0, 45, 90, 135]):
        step = 10 / layout.metres_per_unit
        ends = to_degrees(x + step * np.cos(angle), y + step * np.sin(angle))
        errors.append(np.abs(ellipsoid.inv(*to_degrees(x, y), *ends)[2] / 10 - 1))
    return float(np.nan_to_num(errors, nan=math.inf).max())


def _geographic(crs: pyproj.CRS) -> pyproj.CRS:
    """Longitude and latitude in degrees, on the datum of `crs`."""
    assert crs.geodetic_crs is not None
    return pyproj.crs.GeographicCRS(datum=crs.geodetic_crs.datum)


@functools.lru_cache(maxsize=16)
def transformer(
    source: pyproj.CRS | None, target: pyproj.CRS | None
) -> Callable[[Floats, Floats], tuple[Floats, Floats]]:
    if source is target or source == target:
        return lambda x, y: (x, y)
    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True).transform
    except pyproj.exceptions.ProjError:
        names = " and ".join(crs.name if crs else "no CRS" for crs in (source, target))
        raise InputError(f"there is no conversion between {names}") from None


def _local_crs(source: Layout) -> pyproj.CRS:
    """Transverse Mercator about the raster's centre, which keeps angles and so slopes."""
    assert source.crs is not None
    geographic = _geographic(source.crs)
    x, y = source.at(np.array(0.5), np.array(0.5))
    longitude, latitude = map(float, transformer(source.crs, geographic)(x, y))
    if not math.isfinite(longitude + latitude):
        raise InputError(f"the raster lies outside {source.crs.name}; name its true CRS with --crs")
    conversion = TransverseMercatorConversion(latitude, (longitude + 180) % 360 - 180)
    return ProjectedCRS(conversion, "local transverse Mercator", geodetic_crs=geographic)


def _cover(source: Layout, crs: pyproj.CRS | None, cell_size: float | None) -> Layout:
    """A north-up grid over the whole source.

    By default its cells match the narrow side of the source's, so that no row or column is skipped:
    one may hold a river or a wall.
    """
    x, y = _lattice(source, crs)
    unit = Layout(crs, Affine.identity(), (1, 1)).metres_per_unit
    if cell_size is None:
        corners = x + 1j * y
        width, height = (
            np.abs(np.diff(corners, axis=axis)) * 32 * unit / source.shape[1 - axis]
            for axis in (0, 1)
        )
        # Near a pole the narrow side tends to nothing, and holds no more detail for that.
        finest = max(min(width.min(), height.min()), max(width.mean(), height.mean()) / 4)
        step = 10.0 ** (math.floor(math.log10(finest)) - 2)
        cell_size = math.floor(finest / step + 1e-6) * step
    size = cell_size / unit
    rows, columns = (max(round(float(np.ptp(axis)) / size), 1) for axis in (y, x))
    west, north = (x.min() + x.max() - columns * size) / 2, (y.min() + y.max() + rows * size) / 2
    return Layout(crs, Affine(size, 0, west, 0, -size, north), (rows, columns))


def _check_size(layout: Layout) -> None:
    cells, most = math.prod(layout.shape), limits.CELLS.value
    if cells > most:
        fitting = layout.cell_size * math.sqrt(cells / most) * 1.06
        raise LimitError(
            f"the map would have {cells:,} cells and need about "
            f"{cells * _BAKE_BYTES_PER_CELL / 1e9:,.1f} GB of disk; --cell-size {fitting:.2g} "
            f"fits the limit of {most:,}, which {limits.CELLS.name} sets, or crop with --bbox"
        )
