"""The points that a scenario gives as numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from navcore import InputError
from navcore.arrays import Floats
from navcore.storage.manifest import TerrainInfo
from navcore.terrain.surface import Surface
from navcore_bake.gis.grid_sites import Grid
from navcore_bake.gis.point_files import Listed, PointList
from navcore_bake.scenario.settings import Pair, Scenario


class Coordinates(NamedTuple):
    """Local (N, 2) points, by name."""

    places: dict[str, Floats]
    outlines: dict[str, Floats]


def has_coordinates(scenario: Scenario) -> bool:
    given = [place.at for place in scenario.places.values()]
    return any([*given, *(obstacle.outline for obstacle in scenario.obstacles.values())])


def coordinates_of(scenario: Scenario, info: TerrainInfo, ground: Surface) -> Coordinates:
    def local(points: Sequence[Pair], crs: str | None, key: str, need_ground: bool) -> Floats:
        listed = PointList([Listed(x, y, "", key) for x, y in points])
        try:
            return Grid(info, ground, crs).place(listed, need_ground)[0]
        except InputError as error:
            text = str(error).replace("; --snap looks further", "")
            text = re.sub(r"--crs (local|source|EPSG:\d+)", r'crs = "\1"', text).replace(
                "--crs", "crs"
            )
            raise InputError(text if text.startswith(key) else f"{key}: {text}") from None

    return Coordinates(
        {
            name: local([place.at], place.crs, f"places.{name}.at", True)
            for name, place in scenario.places.items()
            if place.at
        },
        {
            name: local(obstacle.outline, obstacle.crs, f"obstacles.{name}.outline", False)
            for name, obstacle in scenario.obstacles.items()
            if obstacle.outline
        },
    )
