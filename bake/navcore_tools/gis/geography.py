"""Where a map lies on the earth, if it does."""

import numpy as np

from navcore import InputError, Map
from navcore.arrays import Floats
from navcore.internal.maps import manifest_of, unproject
from navcore.storage.manifest import LevelInfo, TerrainInfo

WGS84 = "EPSG:4326"


def info_of(terrain: Map) -> TerrainInfo:
    info = manifest_of(terrain).terrain
    assert info is not None
    return info


def has_floors(terrain: Map) -> bool:
    """Whether a map is a level or has structures, so that a point's z picks a storey."""
    return manifest_of(terrain).floorplan is not None


def level_of(level: Map) -> LevelInfo:
    info = manifest_of(level).level
    assert info is not None
    return info


def is_on_earth(info: TerrainInfo) -> bool:
    """Whether a map has longitudes and latitudes: not without a CRS, or in a local or alien one."""
    if info.georeference.grid_crs is None:
        return False
    try:
        return bool(np.isfinite(to_degrees(info, np.zeros((1, 2)))).all())
    except InputError:
        return False


def to_degrees(info: TerrainInfo, points: Floats) -> Floats:
    """Local points as (longitude, latitude) in WGS84."""
    return unproject(info.georeference, points[:, :2], WGS84)


def grid_transform(info: TerrainInfo) -> tuple[float, float, float, float, float, float]:
    """The affine transform from (column, row) to the grid's CRS, in rasterio's order."""
    place = info.georeference
    # Rounding undoes that of the conversion to metres, so that 100 feet are 100 again.
    size = float(f"{info.cell_size / place.metres_per_unit:.13g}")
    x, y = place.origin
    return size, 0.0, x - size / 2, 0.0, -size, y + (info.shape[0] - 0.5) * size


def bounds_in_degrees(info: TerrainInfo) -> tuple[float, float, float, float] | None:
    """West, south, east and north in WGS84. Across the antimeridian, west is the greater."""
    if not is_on_earth(info):
        return None
    import pyproj

    size, _, west, _, _, north = grid_transform(info)
    south, east = north - info.shape[0] * size, west + info.shape[1] * size
    transformer = pyproj.Transformer.from_crs(info.georeference.grid_crs, WGS84, always_xy=True)
    return transformer.transform_bounds(west, south, east, north)


def metres_along(points: Floats) -> Floats:
    """The distance along a polyline to each of its (N, 2) or (N, 3) points."""
    steps: Floats = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
    return steps.cumsum()
