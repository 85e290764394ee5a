"""Lists of points, from tables, GeoJSON and the other vector formats."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from navcore import InputError, limits
from navcore_bake.layers.files import VECTOR_SUFFIXES, vector_dataset
from navcore_bake.terrain.archives import is_archive
from navcore_bake.texts.angles import Angle, angle_in, in_order, position_in
from navcore_bake.texts.plain import folded, read_text
from navcore_bake.texts.tables import InputTable, Row, read_table, readings_of

_DEGREES = ("longitude", "lon", "long", "lng"), ("latitude", "lat")
_PLAIN = (
    ("x", "easting", "east", "point_x", "xcoord", "x_coord"),
    ("y", "northing", "north", "point_y", "ycoord", "y_coord"),
)
_HEIGHTS = "z", "point_z", "zcoord", "z_coord", "height", "elevation", "altitude", "up"
_NAMES = "name", "label", "title", "site", "place", "id"
_POSITIONS = "coordinates", "coords", "position", "location", "gps", "lat_lon", "lat_long"
_UNIT = re.compile(r"_?[(\[].*|_(m|dd|dms|ddm|deg|degrees|wgs_?84)$|^decimal_?")
# The endings of the columns that may hold the rest of an angle, after its degrees.
_MINUTES_AND_SECONDS = ("min", "minutes"), ("sec", "seconds")
_TOTALS = {"total", "totals", "sum", "grand_total"}
_HEMISPHERES = "hem", "hemisphere", "dir", "direction", "ref", "ns", "ew"


class InputPoint(NamedTuple):
    """One point as the user gave it, before it is placed on the map."""

    x: float
    y: float
    name: str  # or "" if it has none
    where: str  # for messages
    z: float = math.nan  # only on a map with floors

    @property
    def quoted(self) -> str:
        values = self.x, self.y, *([] if math.isnan(self.z) else [self.z])
        return f"{self.where}: ({', '.join(f'{value:.10g}' for value in values)})"


class PointList(NamedTuple):
    points: list[InputPoint]
    in_degrees: bool = False  # whether the file says or implies so
    crs: str | None = None  # the one that it names
    names_height: bool = False  # whether its third column is called that, or the like, and not z
    usual_crs: str = "local"  # what stands for --crs, if that is not given


def read_points(
    path: Path, prefer_degrees: bool, with_z: bool = False, layer: str | None = None
) -> PointList:
    """Read a file of points. `prefer_degrees` decides for a table with both x, y and lon, lat."""
    suffix = path.suffix.lower()
    if suffix in (".geojson", ".json"):
        listed = _from_geojson(read_text(path), path, with_z)
    elif suffix in VECTOR_SUFFIXES or is_archive(path):
        listed = _from_vector_file(path, layer, with_z)
    else:
        listed = _from_table(path, prefer_degrees, with_z)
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

    def one_column(columns: list[str]) -> tuple[str, str, bool] | None:
        both = _first_of(_POSITIONS, columns)
        return (both, both, True) if both else None

    table = read_table(path, lambda columns: axes(columns) is not None)
    if not table.columns:  # Only now, since a title may say `Location` too.
        table = read_table(path, lambda columns: one_column(columns) is not None)
    if (found := axes(table.columns) or one_column(table.columns)) is None:
        raise InputError(f"{path} needs a header row with x and y, or longitude and latitude")
    (x, y, in_degrees), name = found, _name_among(table.columns)
    z = _first_of(_HEIGHTS, table.columns) if with_z else None
    texts = _angle_texts(table, x), _angle_texts(table, y)
    has_angles = x == y or any(not readings_of(text) and angle_in(text) for text in chain(*texts))
    points = [
        InputPoint(
            *(
                _position(table, row, (x, y), cells)
                if has_angles
                else (table.number(row, x), table.number(row, y))
            ),
            row[name] if name else "",
            f"{path}, line {row.line}",
            table.number(row, z) if z and row[z] else math.nan,
        )
        for row, *cells in zip(table.rows, *texts, strict=True)
    ]
    if points and _is_total(table.rows[-1], points):
        points.pop()
    return PointList(points, in_degrees or has_angles, names_height=z is not None and "z" not in z)


def _is_total(last: Row, points: list[InputPoint]) -> bool:
    """Whether the last row is a spreadsheet's total of the rest, and not a site of that name."""
    *sites, total = points
    sums = sum(site.x for site in sites), sum(site.y for site in sites)
    is_named = any(folded(cell).rstrip(":") in _TOTALS for cell in last.cells.values())
    # Each cell may have been rounded to a whole number.
    return is_named and len(sites) > 1 and math.dist(sums, (total.x, total.y)) <= len(points)


def _angle_texts(table: InputTable, column: str) -> list[str]:
    """Each row's cell, joined by those of columns such as `lat_min`, `lat_sec` and `lat_ref`."""
    stem = _UNIT.sub("", column)
    # Beside a plain `lat`, a `lat_min` is more likely a minimum.
    endings = [*_MINUTES_AND_SECONDS * ("deg" in column), _HEMISPHERES]
    found = (_first_of(tuple(f"{stem}_{end}" for end in ends), table.columns) for ends in endings)
    columns = [column, *filter(None, found)]
    return [" ".join(row[each] for each in columns).strip() for row in table.rows]


def _position(
    table: InputTable, row: Row, columns: tuple[str, str], texts: list[str]
) -> tuple[float, float]:
    """The longitude and latitude in a row of a table that has angles."""
    where = f"{table.path}, line {row.line}"
    if columns[0] == columns[1]:
        if position := position_in(texts[0]):
            return position
        raise InputError(
            f"{where}: {columns[0]} is {texts[0][:60]!r}; write it as in 36.98N 112.99W, "
            "or give longitude and latitude a column each"
        )
    angles = []
    for column, text in zip(columns, texts, strict=True):
        angle = angle_in(text)
        if angle is None and not readings_of(text):
            raise InputError(
                f"{where}: {column} is {text[:40]!r}, not an angle such as 112°59'24\"W or -112.99"
            )
        angles.append(angle or Angle(table.number(row, column)))
    if position := in_order(*angles):
        return position
    raise InputError(f"{where}: one of {texts[0]} and {texts[1]} must be N or S, and one E or W")


def _first_of(names: tuple[str, ...], columns: list[str]) -> str | None:
    bare = {_UNIT.sub("", folded(column)): column for column in reversed(columns)}
    return next((bare[name] for name in names if name in bare), None)


def _name_among(columns: list[str]) -> str | None:
    like_names = [column for column in columns if folded(column).endswith("_name")]
    return _first_of((_NAMES[0], *map(folded, like_names), *_NAMES[1:]), columns)


def _from_vector_file(path: Path, layer: str | None, with_z: bool) -> PointList:
    with vector_dataset(path, layer) as dataset:
        if dataset.geojson is not None:
            return _from_geojson(dataset.geojson, path, with_z)
        from navcore_bake.layers.ogr import read_layer  # GDAL is slow to import.

        features, crs = read_layer(dataset, prefer="Point")
    # As for a layer, a file that states no CRS has the source's coordinates.
    return PointList(_points_in(features, path, with_z), crs=crs, usual_crs="source")


def _points_in(features: Iterable[dict[str, Any]], path: Path, with_z: bool) -> list[InputPoint]:
    return [
        point
        for number, feature in enumerate(features, 1)
        for point in _points_of(feature, f"{path}, feature {number}", 2 + with_z)
    ]


def _from_geojson(text: str, path: Path, with_z: bool) -> PointList:
    try:
        document = json.loads(text, parse_constant=str)
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        points = _points_in(features, path, with_z)
        # Before RFC 7946 a file could name its CRS, and QGIS still does.
        crs = str(document["crs"]["properties"]["name"]) if document.get("crs") else None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except InputError:
        raise
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError):
        raise InputError(f"{path} is not a GeoJSON collection of points") from None
    return PointList(points, crs is None, crs)


def _points_of(feature: dict[str, Any], where: str, axes: int) -> Iterator[InputPoint]:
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
        yield InputPoint(x, y, name, where, *z)
