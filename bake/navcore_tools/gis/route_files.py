"""Routes as GeoJSON, GPX, CSV and pictures. Each writer imports only what it needs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from navcore import InputError, Map
from navcore.storage.drafts import drafting
from navcore_bake.texts.output import write_table
from navcore_tools.gis.geography import info_of, is_on_earth, metres_along, to_degrees
from navcore_tools.gis.journeys import Journey
from navcore_tools.gis.options import GEOJSON

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_formats(paths: Sequence[Path], terrain: Map) -> None:
    if terrain.is_level and any(path.suffix.lower() in (*GEOJSON, ".gpx") for path in paths):
        raise InputError("a level has no place on the earth for GeoJSON or GPX; write .csv or .png")
    if any(path.suffix.lower() == ".gpx" for path in paths) and not is_on_earth(info_of(terrain)):
        raise InputError(
            "GPX needs longitude and latitude, but this map has no place on the earth; "
            "write .csv or .geojson, or bake it with --crs"
        )


def write_routes(path: Path, terrain: Map, journeys: Sequence[Journey]) -> None:
    suffix = path.suffix.lower()
    if suffix in GEOJSON:
        _write_lines(path, terrain, journeys)
    elif suffix == ".gpx":
        _write_tracks(path, terrain, journeys)
    elif suffix == ".csv":
        header = ["route", "from", "to", "status", "x", "y", "z", "source_x", "source_y"]
        header += ["source_z", "link"] if terrain.is_level else ["longitude", "latitude"]
        header += ["distance", *(f"route_{name}" for name in journeys[0].totals)]
        header += ["unit", "planner"]
        write_table(path, header, _rows(terrain, journeys))
    else:
        from navcore_tools.gis.pictures import draw_routes

        draw_routes(path, terrain, journeys)


def _write_lines(path: Path, terrain: Map, journeys: Sequence[Journey]) -> None:
    from navcore_tools.gis.geojson import line, write_geojson

    features = (
        (
            line(one.route.points),
            {"from": one.start, "to": one.goal, "status": one.route.status, "unit": one.unit}
            | one.totals
            | {"planner": one.planner},
        )
        for one in journeys
    )
    write_geojson(path, info_of(terrain), features)


def _write_tracks(path: Path, terrain: Map, journeys: Sequence[Journey]) -> None:
    add = ElementTree.SubElement
    gpx = ElementTree.Element(
        "gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="navcore"
    )
    for journey in journeys:
        track, points = add(gpx, "trk"), journey.route.points
        add(track, "name").text = _NOT_IN_XML.sub(" ", journey.title)
        add(track, "desc").text = journey.summary
        segment, degrees = add(track, "trkseg"), to_degrees(info_of(terrain), points)
        for (longitude, latitude), z in zip(degrees.tolist(), points[:, 2].tolist(), strict=True):
            point = add(segment, "trkpt", lat=f"{latitude:.8f}", lon=f"{longitude:.8f}")
            add(point, "ele").text = f"{z:.2f}"
    ElementTree.indent(gpx)
    with drafting(path) as file:
        ElementTree.ElementTree(gpx).write(file, "UTF-8", xml_declaration=True)


def _rows(terrain: Map, journeys: Sequence[Journey]) -> Iterator[list[object]]:
    """A CSV row for each point, and one with empty coordinates for a route that has no points."""
    on_earth = not terrain.is_level and is_on_earth(info_of(terrain))
    for number, journey in enumerate(journeys, 1):
        head = number, journey.start, journey.goal, journey.route.status.value
        tail = *journey.totals.values(), journey.unit, journey.planner
        for values in _columns(terrain, journey, on_earth) or [[None] * 8]:
            yield [*head, *values, *tail]


def _columns(terrain: Map, journey: Journey, on_earth: bool) -> list[list[object]]:
    """The CSV's columns from `x` to `distance`, for each point of a route."""
    points = journey.route.points
    distances = metres_along(points).round(3).tolist()
    if terrain.is_level:
        rows, links = np.hstack([points, terrain.to_source(points)]).round(3), journey.links
        return [[*row, links.get(at), distances[at]] for at, row in enumerate(rows.tolist())]
    degrees = (
        to_degrees(info_of(terrain), points) if on_earth else np.full((len(points), 2), np.nan)
    )
    elsewhere = np.hstack([terrain.to_source(points[:, :2]), degrees]).round(9)
    return list(np.column_stack([points.round(3), elsewhere, distances]).tolist())
