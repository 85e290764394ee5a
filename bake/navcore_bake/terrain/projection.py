"""Chooses the grid of square, metric cells on which a raster is baked."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyproj
from affine import Affine
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import TransverseMercatorConversion

from navcore import InputError, LimitError, limits
from navcore.arrays import Floats
from navcore_bake.terrain.raster import Dem, is_placed

MOST_SCALE_ERROR = 0.02
_BAKE_BYTES_PER_CELL = 150


class Layout(NamedTuple):
    crs: pyproj.CRS | None
    transform: Affine  # from (column, row) to the CRS
    shape: tuple[int, int]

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


def source_layout(dem: Dem, cell_size: float | None) -> Layout:
    transform, shape = dem.dataset.transform, dem.dataset.shape
    crs = dem.crs.sub_crs_list[0] if dem.crs and dem.crs.is_compound else dem.crs
    if not is_placed(dem.dataset):
        if cell_size is None:
            raise InputError(f"{dem.path} does not say how large its cells are; give --cell-size")
        return Layout(None, Affine(cell_size, 0, 0, 0, -cell_size, cell_size * shape[0]), shape)
    layout = Layout(crs, transform, shape)
    x, y = layout.at(np.array([0.0, 1.0]), np.array([0.0, 1.0]))
    like_degrees = np.abs(x).max() <= 361 and np.abs(y).max() <= 91
    # A small plot in metres has such coordinates too, but it usually begins at zero.
    like_a_plot = layout.cell_size >= (0.05 if 0 in x or 0 in y else 1.0)
    confirmed = cell_size is not None and math.isclose(cell_size, layout.cell_size, rel_tol=1e-3)
    if like_degrees and not (like_a_plot or confirmed or (crs and crs.is_geographic)):
        raise InputError(
            f"{dem.path} has cells of {layout.cell_size:.6g}, which look like degrees; name its "
            "CRS, as in --crs EPSG:4326, or confirm metres with "
            f"--cell-size {layout.cell_size:.6g}"
        )
    if crs is not None and crs.is_geographic and not like_degrees:
        raise InputError(
            f"{dem.path} has coordinates such as ({x[0]:.8g}, {y[0]:.8g}), which are not the "
            f"degrees of {crs.name}; name its true CRS with --crs"
        )
    if crs is not None and not (crs.is_geographic or crs.is_projected or crs.is_engineering):
        raise InputError(f"{crs.name} is not a CRS for maps; name one that is with --crs")
    return layout


def target_layout(source: Layout, cell_size: float | None) -> Layout:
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
        target = source
    else:
        target = _cover(source, source.crs if crs_will_do else _local_crs(source), cell_size)
    _check_size(target)
    if not crs_will_do and not _scale_error(target) < MOST_SCALE_ERROR:
        raise InputError("the raster covers too much of the globe for one flat map; crop it")
    return target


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


def transformer(
    source: pyproj.CRS | None, target: pyproj.CRS | None
) -> Callable[[Floats, Floats], tuple[Floats, Floats]]:
    if source is target:
        return lambda x, y: (x, y)
    return pyproj.Transformer.from_crs(source, target, always_xy=True).transform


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
    x, y = transformer(source.crs, crs)(*source.at(*np.mgrid[0:1:33j, 0:1:33j]))
    if not np.isfinite(x + y).all():
        raise InputError("the raster covers too much of the globe for one flat map; crop it")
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
            f"{cells * _BAKE_BYTES_PER_CELL / 1e9:,.1f} GB; --cell-size {fitting:.2g} fits the "
            f"limit of {most:,}, which {limits.CELLS.name} sets"
        )
