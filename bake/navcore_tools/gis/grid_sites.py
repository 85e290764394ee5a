"""Puts users' points on terrain, which need not have been baked yet."""

from dataclasses import dataclass

import numpy as np

from navcore import InputError, checks
from navcore.arrays import Floats, Ints
from navcore.internal.maps import MeshSpace, Space, parse_crs, project, within_map
from navcore.storage.manifest import TerrainInfo
from navcore_tools.gis.geography import WGS84, is_on_earth
from navcore_tools.gis.point_files import PointList

_LOCAL, _SOURCE = "local", "source"


@dataclass(frozen=True)
class TerrainLocator:
    """Places points on terrain. `crs` and `snap` are the values of --crs and --snap."""

    info: TerrainInfo
    space: Space
    crs: str | None = None
    snap: float | None = None

    def place(self, listed: PointList, need_ground: bool) -> tuple[Floats, Ints]:
        """The local (x, y) of each point, with a z if there are structures; and its node."""
        given = checks.points([point[:2] for point in listed.points], "points")
        frame = self._frame(listed, given)
        if frame == _LOCAL and self.crs is None:
            self._refuse_degrees(listed, given)
        local, space = self._convert(given, frame), self.space
        reach = space.snap_distance(self.snap)
        bounded = np.clip(np.nan_to_num(local, nan=np.inf), -checks.LARGEST, checks.LARGEST)
        zs = self._zs(listed, frame)
        places = space.nearest(np.column_stack([bounded, zs]), reach)
        for row in np.flatnonzero(places.nodes < 0).tolist():
            is_inside = within_map(self.info, local[row, None])[0]
            slip = None if is_inside else self._slip(given[row, None], frame)
            if slip or need_ground or not np.isfinite(local[row]).all():
                fault = (
                    f"has no ground within {reach:g} m; --snap looks further"
                    if is_inside
                    else f"is off the map: {slip or self._extent(frame)}"
                )
                raise InputError(f"{listed.points[row].quoted} {fault}")
        if isinstance(space, MeshSpace):
            zs = np.where(np.isnan(zs), np.nan_to_num(space.rows_of(places)[:, 2]), zs)
            local = np.column_stack([local, zs])
        return local, places.nodes

    def _zs(self, listed: PointList, frame: str) -> Floats:
        """Each point's z in local metres, or NaN."""
        zs, place = np.array([point.z for point in listed.points]), self.info.georeference
        return zs * place.z_scale + place.z_offset if frame == _SOURCE else zs

    def _frame(self, listed: PointList, given: Floats) -> str:
        """The coordinate system of the points: "local", "source" or a CRS."""
        info, flag = self.info, self.crs or listed.usual_crs
        flag = flag.lower() if flag.lower() in (_LOCAL, _SOURCE) else flag
        if listed.crs is not None:
            is_nowhere = info.georeference.grid_crs is None and parse_crs(listed.crs).is_engineering
            return _SOURCE if is_nowhere else listed.crs
        # Some programs write projected coordinates into GeoJSON, and --crs then says which.
        if not listed.in_degrees or (self.crs and (np.abs(given) > 360).any()):
            return flag
        if not is_on_earth(info):
            grid_crs = info.georeference.grid_crs
            if self.crs is None and grid_crs and (body := parse_crs(grid_crs).geodetic_crs):
                return str(body.to_wkt())  # Longitude and latitude on another planet.
            if self.crs is None:
                raise InputError(
                    f"{listed.points[0].where} is taken as longitude and latitude, but this map "
                    "has no place on the earth; give --crs local or --crs source"
                )
            return flag
        named = info.georeference.source_crs if flag == _SOURCE else flag
        return flag if flag != _LOCAL and parse_crs(named).is_geographic else WGS84

    def _convert(self, given: Floats, frame: str) -> Floats:
        place = self.info.georeference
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
        info = self.info
        if frame == WGS84 and not ((np.abs(given) <= (360, 90)).all() and is_on_earth(info)):
            return False
        return bool(within_map(info, self._convert(given, frame)).mean() > 0.5)

    def _refuse_degrees(self, listed: PointList, given: Floats) -> None:
        """Refuse degrees given as local metres, which would pass as a corner of the map."""
        # Whole numbers are spared the export, and so the wait for PROJ.
        if (given % 1).any() and (self._fits(given, WGS84) or self._fits(given[:, ::-1], WGS84)):
            raise InputError(
                f"{listed.points[0].quoted} is taken as local metres, but "
                f"{self._slip(given, _LOCAL)}, or else --crs local"
            )

    def _slip(self, given: Floats, frame: str) -> str | None:
        """Advice on a likely mistake, such as swapped axes, that put these points off the map."""
        swapped, flag = given[:, ::-1], f" with --crs {WGS84}" if frame == _LOCAL else ""
        if self._fits(given, WGS84):
            return f"it looks like longitude and latitude; give --crs {WGS84}"
        if self._fits(swapped, WGS84):
            x, y = swapped[0]
            return f"latitude and longitude are swapped; give {x:.10g},{y:.10g}{flag}"
        if self._fits(given, _SOURCE):
            return "it looks like the source's coordinates; give --crs source"
        if frame == _SOURCE and self._fits(given, _LOCAL):
            return "it looks like local metres; give --crs local"
        if frame != _LOCAL and self._fits(swapped, frame):
            return "x and y are swapped; the easting comes first"
        return None

    def _extent(self, frame: str) -> str:
        north, east = (np.array(self.info.shape) - 1) * self.info.cell_size
        if frame == _LOCAL:
            return (
                f"local x runs from 0 to {east:g} m, and y to {north:g} m; "
                "for other coordinates, such as UTM or degrees, give --crs"
            )
        return "check --crs, and the map's bounds in `navcore info --json`"
