"""Joins a tile's arcs into polygons."""

import numpy as np
import shapely

from navcore.arrays import Ints, Points
from navcore.ground.voxels.arcs import Outlines
from navcore.ground.voxels.lattice import in_metres
from navcore.jit import helper, kernel, wide
from navcore.plane import cross, norm

LEAST_AREA = 1e-9  # m²


def polygons_of(outlines: Outlines, cell: float) -> tuple[list[shapely.Polygon], list[int]]:
    """Valid polygons in metres, and the region of each."""
    arcs = outlines.arcs
    order = np.argsort(2 * arcs["region"] + arcs["is_hole"], kind="stable")
    points = np.empty(len(outlines.vertices) + len(arcs), np.complex128)
    rings, shells, regions = np.zeros((3, len(arcs) + 1), np.int64)
    count = _join_arcs(outlines, order, points, rings, shells, regions)
    if not count:
        return [], []
    offsets = rings[: shells[count] + 1], shells[: count + 1]
    corners = in_metres(points[: offsets[0][-1]], cell)
    polygons = shapely.from_ragged_array(shapely.GeometryType.POLYGON, corners, offsets)
    regions, is_invalid = regions[:count], ~shapely.is_valid(polygons)
    if is_invalid.any():  # as where a region touches itself at a point
        polygons[is_invalid] = shapely.make_valid(
            polygons[is_invalid], method="structure", keep_collapsed=False
        )
        polygons, owners = shapely.get_parts(polygons, return_index=True)
        has_area = shapely.area(polygons) > LEAST_AREA
        polygons, regions = polygons[has_area], regions[owners[has_area]]
    return polygons.tolist(), regions.tolist()


@kernel
def _join_arcs(
    outlines: Outlines, order: Ints, points: Points, rings: Ints, shells: Ints, regions: Ints
) -> int:
    """Fill in GeoArrow's offsets, without the rings that have collapsed. Counts the polygons."""
    polygons = ring_count = count = 0
    for slot in range(len(order)):
        arc = outlines.arcs[order[slot]]
        start = wide(rings[ring_count])
        for at in range(arc.start, arc.end):
            point = outlines.vertices[at].point
            point = complex(_snapped(point.real), _snapped(point.imag))
            if count == start or norm(point - points[count - 1]) > 1e-7:
                points[count] = point
                count += 1
        if slot + 1 < len(order) and outlines.arcs[order[slot + 1]].ring == arc.ring:
            continue
        points[count - 1] = points[start]
        has_shell = polygons > 0 and regions[polygons - 1] == arc.region
        if _has_area(points, start, count) and (has_shell or not arc.is_hole):
            if not arc.is_hole:
                regions[polygons] = arc.region
                polygons += 1
            ring_count += 1
            rings[ring_count], shells[polygons] = count, ring_count
        else:
            count = start
    return polygons


@helper
def _snapped(cells: float) -> float:
    """A point on a tile's border must be exactly on it, or a foot would get a sliver there."""
    return float(np.rint(cells)) if abs(cells - np.rint(cells)) < 1e-7 else cells


@helper
def _has_area(points: Points, start: int, end: int) -> bool:
    for at in range(start + 2, end - 1):
        if abs(cross(points[at - 1] - points[start], points[at] - points[start])) > 1e-9:
            return True
    return False
