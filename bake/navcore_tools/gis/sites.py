"""Puts users' points on a map, and says what is wrong with those that miss it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navcore import InputError, Map
from navcore.arrays import Floats, Ints
from navcore.internal.maps import space_of
from navcore_tools.gis.geography import has_floors, info_of, is_on_earth
from navcore_tools.gis.grid_sites import TerrainLocator
from navcore_tools.gis.level_sites import place_on_floors
from navcore_tools.gis.options import FileLayer, PointSource, Position
from navcore_tools.gis.point_files import InputPoint, PointList, read_points

_LONE_NAMES = {"--from": "start", "--to": "goal", "--via": "waypoint", "--hide-from": "observer"}


class Sites(NamedTuple):
    """Named points that have been placed on a map."""

    names: list[str]  # A point without a name, among several, gets its number from 1.
    points: Floats  # (N, 2), local; (N, 3) on a map with floors
    nodes: Ints  # their cells or polygons


@dataclass(frozen=True)
class Locator:
    """Places points on any map. `crs` and `snap` are the values of --crs and --snap."""

    terrain: Map
    crs: str | None = None
    snap: float | None = None

    def locate(self, given: Sequence[PointSource], flag: str, need_ground: bool = True) -> Sites:
        names: list[str] = []
        points, nodes = [np.zeros((0, 2 + has_floors(self.terrain)))], [np.zeros(0, np.int64)]
        for one in given:
            listed = self._list(one, flag)
            local, cells = self._place(listed, need_ground)
            names += [point.name for point in listed.points]
            points.append(local)
            nodes.append(cells)
        if names == [""]:
            names = [_LONE_NAMES[flag]]
        names = [name or str(number) for number, name in enumerate(names, 1)]
        return Sites(names, np.concatenate(points), np.concatenate(nodes))

    def _list(self, given: PointSource, flag: str) -> PointList:
        if isinstance(given, Path | FileLayer):
            path, layer = (given, None) if isinstance(given, Path) else (given.path, given.layer)
            on_earth = not self.terrain.is_level and is_on_earth(info_of(self.terrain))
            return read_points(path, on_earth, has_floors(self.terrain), layer)
        if isinstance(given, Position):
            return PointList(
                [InputPoint(given.longitude, given.latitude, "", flag)], in_degrees=True
            )
        x, y, *z = given
        if z and not has_floors(self.terrain):  # It may as well be a decimal comma.
            raise InputError(
                f"{flag}: expected X,Y such as 120.5,300; "
                "only a level takes a Z, or terrain with structures"
            )
        return PointList([InputPoint(x, y, "", flag, *z)])

    def _place(self, listed: PointList, need_ground: bool) -> tuple[Floats, Ints]:
        if self.terrain.is_level:
            return place_on_floors(self.terrain, listed, self.crs, self.snap, need_ground)
        locator = TerrainLocator(info_of(self.terrain), space_of(self.terrain), self.crs, self.snap)
        return locator.place(listed, need_ground)
