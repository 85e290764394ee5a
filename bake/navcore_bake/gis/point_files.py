"""Lists of points, from tables and from GeoJSON."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from navcore import InputError, limits
from navcore_bake.texts.plain import folded, read_text
from navcore_bake.texts.tables import read_table

_DEGREES = ("longitude", "lon", "long", "lng"), ("latitude", "lat")
_PLAIN = (
    ("x", "easting", "east", "point_x", "xcoord", "x_coord"),
    ("y", "northing", "north", "point_y", "ycoord", "y_coord"),
)
_HEIGHTS = "z", "point_z", "zcoord", "z_coord", "height", "elevation", "altitude", "up"
_NAMES = "name", "label", "title", "site", "place", "id"
_UNIT = re.compile(r"_?[(\[].*|_(m|dd|deg|degrees|wgs_?84)$|^decimal_?")


class Listed(NamedTuple):
    x: float
    y: float
    name: str  # or "" if it has none
    where: str  # for messages
    z: float = math.nan  # only on a level

    @property
    def quoted(self) -> str:
        values = self.x, self.y, *([] if math.isnan(self.z) else [self.z])
        return f"{self.where}: ({', '.join(f'{value:.10g}' for value in values)})"


class PointList(NamedTuple):
    points: list[Listed]
    in_degrees: bool = False  # whether the file says or implies so
    crs: str | None = None  # the one that it names
    names_height: bool = False  # whether its third column is called that, or the like, and not z


def read_points(path: Path, prefer_degrees: bool, with_z: bool = False) -> PointList:
    """Of a table that has both x, y and longitude, latitude, the preferred pair is read."""
    is_json = path.suffix.lower() in (".geojson", ".json")
    listed = _from_geojson(path, with_z) if is_json else _from_table(path, prefer_degrees, with_z)
    if not listed.points:
        raise InputError(f"{path} holds no points")
    limits.FEATURES.check(len(listed.points))
    return listed


def _from_table(path: Path, prefer_degrees: bool, with_z: bool) -> PointList:
    kinds = (_DEGREES, _PLAIN) if prefer_degrees else (_PLAIN, _DEGREES)

    def axes(columns: list[str]) -> tuple[str, str, bool] | None:
        for kind in kinds:
            x, y = (_first_of(names, columns) for names in kind)
            if x and y:
                return x, y, kind is _DEGREES
        return None

    table = read_table(path, lambda columns: axes(columns) is not None)
    if (found := axes(table.columns)) is None:
        raise InputError(
            f"{path} needs a header row with x and y, or longitude and latitude; "
            "or else it must be GeoJSON, named .geojson"
        )
    (x, y, in_degrees), name = found, _name_among(table.columns)
    z = _first_of(_HEIGHTS, table.columns) if with_z else None
    points = [
        Listed(
            table.number(row, x),
            table.number(row, y),
            row[name] if name else "",
            f"{path}, line {row.line}",
            table.number(row, z) if z and row[z] else math.nan,
        )
        for row in table.rows
    ]
    return PointList(points, in_degrees, names_height=z is not None and "z" not in z)


def _first_of(names: tuple[str, ...], columns: list[str]) -> str | None:
    bare = {_UNIT.sub("", folded(column)): column for column in reversed(columns)}
    return next((bare[name] for name in names if name in bare), None)


def _name_among(columns: list[str]) -> str | None:
    like_names = [column for column in columns if folded(column).endswith("_name")]
    return _first_of((_NAMES[0], *map(folded, like_names), *_NAMES[1:]), columns)


def _from_geojson(path: Path, with_z: bool) -> PointList:
    text = read_text(path)
    try:
        document = json.loads(text, parse_constant=str)
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        points = [
            point
            for number, feature in enumerate(features, 1)
            for point in _points_of(feature, f"{path}, feature {number}", 2 + with_z)
        ]
        # Before RFC 7946 a file could name its CRS, and QGIS still does.
        crs = str(document["crs"]["properties"]["name"]) if document.get("crs") else None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except InputError:
        raise
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError):
        raise InputError(f"{path} is not a GeoJSON collection of points") from None
    return PointList(points, crs is None, crs)


def _points_of(feature: dict[str, Any], where: str, axes: int) -> Iterator[Listed]:
    geometry = feature["geometry"] if feature["type"] == "Feature" else feature
    kind = geometry["type"] if geometry else "empty"
    if kind not in ("Point", "MultiPoint"):
        raise InputError(f"{where} must be a Point or a MultiPoint, not {str(kind)[:40]}")
    properties = feature.get("properties") or {}
    key = _name_among([key for key, value in properties.items() if value is not None])
    # JSON can spell half of a surrogate pair, which no output could hold.
    name = str(properties[key] if key else feature.get("id", "")).encode(errors="replace").decode()
    for position in [geometry["coordinates"]] if kind == "Point" else geometry["coordinates"]:
        if len(position) < 2 or any(type(value) not in (int, float) for value in position[:axes]):
            raise InputError(f"{where}: {str(position)[:60]} is not a pair of numbers")
        x, y, *z = map(float, position[:axes])
        yield Listed(x, y, name, where, *z)
