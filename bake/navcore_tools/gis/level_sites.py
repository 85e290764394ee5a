"""Puts users' points on a level's floors, and says what is wrong with those that miss them."""

import math

import numpy as np

from navcore import InputError, Map, checks
from navcore.arrays import Floats, Ints
from navcore.internal.maps import space_of
from navcore_bake.messages import reworded
from navcore_tools.floors import extent_of
from navcore_tools.gis.geography import level_of
from navcore_tools.gis.point_files import InputPoint, PointList


def place_on_floors(
    level: Map, listed: PointList, crs: str | None, snap: float | None, need_ground: bool
) -> tuple[Floats, Ints]:
    """Local (x, y, z) and nodes. A point that was given no z gets that of its floor."""
    is_source = _is_source(level, listed, crs)
    given = np.array([(point.x, point.y, point.z) for point in listed.points])
    space, lacks_z = space_of(level), np.isnan(given[:, 2])
    reach = space.snap_distance(snap)
    given[lacks_z, 2] = 0
    local = level.to_local(given) if is_source else checks.points(given, "points")
    local[lacks_z, 2] = np.nan
    nodes = np.array(
        [_node(level, *pair, reach) for pair in zip(listed.points, local, strict=True)]
    )
    for row in np.flatnonzero((nodes < 0) & (need_ground | lacks_z))[:1].tolist():
        point = listed.points[row]
        raise InputError(
            f"{point.quoted} has no floor within {reach:g} m; "
            + _advice(level, point, is_source, reach)
        )
    local[lacks_z, 2] = space.rows_of(space.nearest(local[lacks_z], reach))[:, 2]
    return local, nodes


def _is_source(level: Map, listed: PointList, crs: str | None) -> bool:
    frame, where = (crs or listed.usual_crs).lower(), listed.points[0].where
    if frame not in ("local", "source") or (crs is None and (listed.in_degrees or listed.crs)):
        raise InputError(
            f"{where} is in a CRS, but a level has no place on the earth; "
            "give --crs local or --crs source"
        )
    if frame == "source" and level_of(level).up == "y":
        for point in listed.points:
            if listed.names_height or math.isnan(point.z):
                raise InputError(
                    f"{point.where}: y is up in this level's source, so with --crs source a point "
                    "needs all of x, y and z, by those names"
                )
    return frame == "source"


def _node(level: Map, point: InputPoint, local: Floats, reach: float) -> int:
    with reworded(lambda message: f"{point.where}: {message}", InputError):
        return int(space_of(level).nearest(local[None], reach).nodes[0])


def _advice(level: Map, point: InputPoint, is_source: bool, reach: float) -> str:
    if not math.isnan(point.z):
        given = np.array([point.x, point.y, point.z])
        if _node(level, point, given if is_source else level.to_local(given), reach) >= 0:
            other = "local" if is_source else "source"
            return f"it has one in {other} coordinates, so give --crs {other}"
    corners = level.to_source(extent_of(level)) if is_source else extent_of(level)
    spans = zip("xyz", *np.sort(corners, axis=0), strict=True)
    extent = ", ".join(f"{axis} {low:.5g} to {high:.5g}" for axis, low, high in spans)
    return f"floors span {extent}, and --snap looks further"
