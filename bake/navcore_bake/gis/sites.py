"""Puts users' points on a map, and says what is wrong with those that miss it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navcore import InputError, Map, checks
from navcore.arrays import Floats, Ints
from navcore.plane import as_points
from navcore.terrain import places
from navcore.terrain.georeference import parse_crs, project, within_map
from navcore_bake.gis.geography import WGS84, info_of, is_on_earth
from navcore_bake.gis.level_sites import place_on_floors
from navcore_bake.gis.options import Given
from navcore_bake.gis.point_files import Listed, PointList, read_points

_LOCAL, _SOURCE = "local", "source"
_LONE_NAMES = {"--from": "start", "--to": "goal", "--via": "waypoint", "--hide-from": "observer"}


class Sites(NamedTuple):
    names: list[str]  # One of several that has none gets its number in the list, from 1.
    points: Floats  # (N, 2), local; on a level (N, 3)
    nodes: Ints  # their cells


@dataclass(frozen=True)
class Locator:
    """`crs` and `snap` are the flags of those names."""

    terrain: Map
    crs: str | None = None
    snap: float | None = None

    def locate(self, given: Sequence[Given], flag: str, need_ground: bool = True) -> Sites:
        names: list[str] = []
        points, nodes = [np.zeros((0, 2 + self.terrain.is_level))], [np.zeros(0, np.int64)]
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

    def _list(self, given: Given, flag: str) -> PointList:
        if isinstance(given, Path):
            return read_points(given, is_on_earth(info_of(self.terrain)), self.terrain.is_level)
        x, y, *z = given
        if z and not self.terrain.is_level:  # It may as well be a decimal comma.
            raise InputError(f"{flag}: expected X,Y such as 120.5,300; only a level takes a Z")
        return PointList([Listed(x, y, "", flag, *z)])

    def _place(self, listed: PointList, need_ground: bool) -> tuple[Floats, Ints]:
        if self.terrain.is_level:
            return place_on_floors(self.terrain, listed, self.crs, self.snap, need_ground)
        given = checks.points([point[:2] for point in listed.points], "points")
        frame = self._frame(listed, given)
        if frame == _LOCAL and self.crs is None:
            self._refuse_degrees(listed, given)
        local, ground = self._convert(given, frame), self.terrain._ground
        reach = places.snap_distance(ground, self.snap)
        bounded = np.clip(np.nan_to_num(local, nan=np.inf), -checks.LARGEST, checks.LARGEST)
        nodes = places.nearest(ground, as_points(bounded), reach).nodes
        for row in np.flatnonzero(nodes < 0).tolist():
            is_inside = within_map(info_of(self.terrain), local[row, None])[0]
            slip = None if is_inside else self._slip(given[row, None], frame)
            if slip or need_ground or not np.isfinite(local[row]).all():
                fault = (
                    f"has no ground within {reach:g} m; --snap looks further"
                    if is_inside
                    else f"is off the map: {slip or self._extent(frame)}"
                )
                raise InputError(f"{listed.points[row].quoted} {fault}")
        return local, nodes

    def _frame(self, listed: PointList, given: Floats) -> str:
        """What the points are in: "local", "source" or a CRS."""
        info, flag = info_of(self.terrain), self.crs or _LOCAL
        flag = flag.lower() if flag.lower() in (_LOCAL, _SOURCE) else flag
        if listed.crs is not None:
            is_nowhere = info.georeference.grid_crs is None and parse_crs(listed.crs).is_engineering
            return _SOURCE if is_nowhere else listed.crs
        # Some programs write projected coordinates into GeoJSON, and --crs then says which.
        if not listed.in_degrees or (self.crs and (np.abs(given) > 360).any()):
            return flag
        if not is_on_earth(info):
            if self.crs is None:
                raise InputError(
                    f"{listed.points[0].where} is taken as longitude and latitude, but this map "
                    "has no place on the earth; give --crs local or --crs source"
                )
            return flag
        named = info.georeference.source_crs if flag == _SOURCE else flag
        return flag if flag != _LOCAL and parse_crs(named).is_geographic else WGS84

    def _convert(self, given: Floats, frame: str) -> Floats:
        place = info_of(self.terrain).georeference
        if frame == _LOCAL:
            return given
        if frame == _SOURCE:
            return project(place, given, place.source_crs)
        crs = parse_crs(frame).to_wkt()
        if place.grid_crs is None:
            raise InputError("this map's source had no CRS; give points with --crs local or source")
        return project(place, given, crs)

    def _fits(self, given: Floats, frame: str) -> bool:
        """Whether most of the points are on the map when they are read in that frame."""
        info = info_of(self.terrain)
        if frame == WGS84 and not ((np.abs(given) <= (360, 90)).all() and is_on_earth(info)):
            return False
        return bool(within_map(info, self._convert(given, frame)).mean() > 0.5)

    def _refuse_degrees(self, listed: PointList, given: Floats) -> None:
        """As metres, degrees are a corner of the map, where nothing else would find fault."""
        # Whole numbers are spared the question, and so the wait for PROJ.
        if (given % 1).any() and (self._fits(given, WGS84) or self._fits(given[:, ::-1], WGS84)):
            raise InputError(
                f"{listed.points[0].quoted} is taken as local metres, but "
                f"{self._slip(given, _LOCAL)}, or else --crs local"
            )

    def _slip(self, given: Floats, frame: str) -> str | None:
        """The mistake without which these points would be on the map."""
        swapped, flag = given[:, ::-1], f" with --crs {WGS84}" if frame == _LOCAL else ""
        if self._fits(given, WGS84):
            return f"it looks like longitude and latitude; give --crs {WGS84}"
        if self._fits(swapped, WGS84):
            x, y = swapped[0]
            return f"latitude and longitude are swapped; give {x:.10g},{y:.10g}{flag}"
        if self._fits(given, _SOURCE):
            return "it looks like the source's coordinates; give --crs source"
        if frame != _LOCAL and self._fits(swapped, frame):
            return "x and y are swapped; the easting comes first"
        return None

    def _extent(self, frame: str) -> str:
        north, east = (np.array(self.terrain.shape) - 1) * self.terrain.cell_size
        if frame == _LOCAL:
            return (
                f"local x runs from 0 to {east:g} m, and y to {north:g} m; "
                "for other coordinates, such as UTM or degrees, give --crs"
            )
        return "check --crs, and the map's bounds in `navcore info --json`"
