"""The points that a scenario gives as numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from navcore import InputError
from navcore.arrays import Floats
from navcore.internal.maps import Space
from navcore.storage.manifest import TerrainInfo
from navcore_tools.gis.grid_sites import TerrainLocator
from navcore_tools.gis.point_files import InputPoint, PointList
from navcore_tools.scenario.settings import Scenario


class Coordinates(NamedTuple):
    """A scenario's places and obstacle outlines as rows of local points, by name."""

    places: dict[str, Floats]
    outlines: dict[str, Floats]


def has_coordinates(scenario: Scenario) -> bool:
    given = [place.at for place in scenario.places.values()]
    return any([*given, *(obstacle.outline for obstacle in scenario.obstacles.values())])


def coordinates_of(scenario: Scenario, info: TerrainInfo, space: Space) -> Coordinates:
    found = Coordinates({}, {})
    for name, place in scenario.places.items():
        if place.at:
            if len(place.at) > 2 and not scenario.terrain.structures:
                raise InputError(f"places.{name}.at: give [x, y]; a z is for terrain.structures")
            grid, key = TerrainLocator(info, space, place.crs), f"places.{name}.at"
            found.places[name] = _local(grid, [place.at], key, need_ground=True)
    extent = shapely.box(0, 0, *(np.array(info.shape[::-1]) - 1) * info.cell_size)
    for name, obstacle in scenario.obstacles.items():
        if obstacle.outline:
            grid, key = TerrainLocator(info, space, obstacle.crs), f"obstacles.{name}.outline"
            found.outlines[name] = _local(grid, obstacle.outline, key, need_ground=False)[:, :2]
            if not shapely.Polygon(found.outlines[name]).intersects(extent):
                raise InputError(f"{key}: it lies off the map; check its crs")
    return found


def _local(
    grid: TerrainLocator, points: Sequence[Sequence[float]], key: str, need_ground: bool
) -> Floats:
    listed = PointList([InputPoint(x, y, "", key, *z) for x, y, *z in points])
    try:
        return grid.place(listed, need_ground)[0]
    except InputError as error:  # It names flags, which here are keys.
        text = re.sub(r"--crs (local|source|EPSG:\d+)", r'crs = "\1"', str(error))
        text = text.replace("; --snap looks further", "").replace("--crs", "crs")
        raise InputError(text if text.startswith(key) else f"{key}: {text}") from None
