"""Finds the floor, or the terrain, that lies over a point."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Floats, Floats32, Ints, Points
from navcore.ground.floors import Floorplan
from navcore.ground.voxels.buckets import Buckets, buckets_of, meets, place_of
from navcore.jit import helper, inline, wide
from navcore.plane import cross, dot
from navcore.terrain.surface import Surface, height_at, node_at

ON_TERRAIN, NOWHERE = -1, -2  # in place of a floor
_NO_TERRAIN = Surface(np.full((1, 1), np.nan, np.float32), 1.0, True)


class Grounds(NamedTuple):
    """A floorplan's outlines: the floors', and then the feet's. Their insides are on the left."""

    corners: Points  # of closed rings
    rings: Ints  # where each starts in the corners; and then their number
    outlines: Ints  # where each starts in the rings; and then their number
    heights: Floats  # by floor
    gradients: Points
    buckets: Buckets
    surface: Surface


def plain_surface(surface: Surface) -> Surface:
    """Only the heights, and always of one type, so that no kernel is compiled twice."""
    heights: Floats32 = np.ascontiguousarray(surface.heights, np.float32)
    return Surface(heights, float(surface.cell_size), bool(surface.has_holes))


def grounds_of(plan: Floorplan, surface: Surface | None, area: tuple[float, ...] | None) -> Grounds:
    outlines = np.array([floor.outline for floor in plan.floors] + list(plan.feet), object)
    rings, owners = shapely.get_rings(shapely.orient_polygons(outlines), return_index=True)
    return Grounds(
        shapely.get_coordinates(rings).view(np.complex128).ravel(),
        np.append(0, shapely.get_num_coordinates(rings).cumsum(dtype=np.int64)),
        np.searchsorted(owners, np.arange(len(outlines) + 1)),
        np.array([floor.height for floor in plan.floors], np.float64),
        np.array([floor.gradient for floor in plan.floors], np.complex128),
        buckets_of(shapely.bounds(outlines), area),
        _NO_TERRAIN if surface is None else plain_surface(surface),
    )


@inline
def height_on(grounds: Grounds, floor: int, point: complex) -> float:
    if floor == ON_TERRAIN:
        return height_at(grounds.surface, point)
    return float(grounds.heights[floor] + dot(grounds.gradients[floor], point))


@helper
def highest_floor(grounds: Grounds, point: complex, low: float, high: float) -> tuple[int, float]:
    """The highest floor at a point between two heights, and its height there."""
    buckets, floors = grounds.buckets, len(grounds.heights)
    column, row = place_of(buckets, point)
    bucket, found = row * buckets.columns + column, wide(NOWHERE)
    terrain = (
        height_at(grounds.surface, point) if node_at(grounds.surface, point) >= 0 else math.nan
    )
    for slot in range(buckets.firsts[bucket], buckets.firsts[bucket + 1]):
        outline = wide(buckets.members[slot])
        z = height_on(grounds, outline, point) if outline < floors else terrain
        if (
            low <= z <= high
            and meets(buckets, outline, point, point)
            and _holds(grounds, outline, point)
        ):
            if outline < floors:
                found, low = outline, z
            else:
                terrain = math.nan
    return (wide(ON_TERRAIN), terrain) if low <= terrain <= high else (found, low)


@inline
def _holds(grounds: Grounds, outline: int, point: complex) -> bool:
    is_inside = False
    for ring in range(grounds.outlines[outline], grounds.outlines[outline + 1]):
        before = grounds.corners[grounds.rings[ring]] - point
        for corner in range(grounds.rings[ring] + 1, grounds.rings[ring + 1]):
            after = grounds.corners[corner] - point
            if (before.imag > 0) != (after.imag > 0) and (cross(before, after) > 0) == (
                after.imag > 0
            ):
                is_inside = not is_inside
            before = after
    return is_inside
