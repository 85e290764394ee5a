"""Between local metres and the coordinates of the wider world."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.storage.manifest import Georeference

if TYPE_CHECKING:
    import pyproj


def parse_crs(crs: object) -> "pyproj.CRS":
    import pyproj

    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f"unknown CRS {str(crs)[:60]!r}; name one such as EPSG:4326") from None


def to_local(place: Georeference, points: Floats, crs: object) -> Floats:
    """Convert (N, 2) or (N, 3) points from `crs`, or else from the source's CRS."""
    if crs is not None and place.grid_crs is None:
        raise InputError("this map's source had no CRS, so points in one cannot be placed on it")
    origin_crs = place.source_crs if crs is None else parse_crs(crs).to_wkt()
    local = points.copy()
    on_grid = _transform(points[:, :2], origin_crs, place.grid_crs)
    local[:, :2] = (on_grid - place.origin) * place.metres_per_unit
    if crs is None:
        local[:, 2:] *= place.z_scale
    return local


def to_source(place: Georeference, points: Floats) -> Floats:
    source = points.copy()
    on_grid = points[:, :2] / place.metres_per_unit + place.origin
    source[:, :2] = _transform(on_grid, place.grid_crs, place.source_crs)
    source[:, 2:] /= place.z_scale
    return source


def _transform(points: Floats, from_crs: str | None, to_crs: str | None) -> Floats:
    if from_crs == to_crs:
        return points
    x, y = _transformer(from_crs, to_crs).transform(points[:, 0].tolist(), points[:, 1].tolist())
    moved = np.column_stack([x, y])
    lost = ~np.isfinite(moved).all(axis=1)
    if lost.any():
        x, y = points[lost][0]
        raise InputError(
            f"({x:.10g}, {y:.10g}) cannot be placed on this map's projection; "
            "points are (x, y), so longitude comes first"
        )
    return moved


@functools.lru_cache(maxsize=16)
def _transformer(from_crs: str, to_crs: str) -> "pyproj.Transformer":
    import pyproj

    try:
        return pyproj.Transformer.from_crs(from_crs, to_crs, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError("there is no conversion between that CRS and this map's") from None
