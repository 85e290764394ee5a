"""Sorts the pieces of a partition: which are ground, and what lies on each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.graph import NO_NODE
from navcore.ground.bvh import (
    NO_LEAF,
    item_at,
    lower_corner,
    next_leaf,
    spatial_order,
    upper_corner,
)
from navcore.ground.cutting.outlines import (
    COSTED,
    FOOT,
    GATE,
    PARTLY_ON,
    WHOLLY_ON,
    Outlines,
    Region,
    Segment,
    Sides,
    sides_of,
)
from navcore.ground.cutting.partition import ROOT, Pieces, Root
from navcore.ground.floors import Floor
from navcore.ground.polygons import POLYGON, Polygon, older, z_on
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import cross, dot, norm, scaled
from navcore.records import Records
from navcore.terrain.places import centres_of
from navcore.terrain.surface import Surface


class FloorSet(NamedTuple):
    """Floors as kernels take them. `polygons` has for each what all its pieces start from."""

    roots: Records
    sides: Sides
    polygons: Records


def floor_set(floors: Sequence[Floor], slowing: Floats, factors: Floats) -> FloorSet:
    sides, polygons = sides_of([floor.outline for floor in floors]), np.zeros(len(floors), POLYGON)
    polygons["height"] = [floor.height for floor in floors]
    polygons["gradient"] = [floor.gradient for floor in floors]
    polygons["slowing"], polygons["factor"], polygons["cell"] = slowing, factors, NO_NODE
    roots = np.zeros(len(floors), ROOT)
    _bound_floors(sides, polygons, roots)
    return FloorSet(roots, sides, polygons)


@kernel
def _bound_floors(sides: Sides, polygons: Records, roots: Records) -> None:
    for floor in range(len(roots)):
        root: Root = roots[floor]
        root.low = root.high = sides.starts[sides.bounds[floor]]
        root.lowest, root.highest, root.cell, root.floor = math.inf, -math.inf, NO_NODE, floor
        for corner in sides.starts[sides.bounds[floor] : sides.bounds[floor + 1]]:
            z = polygons[floor].height + dot(polygons[floor].gradient, corner)
            root.low, root.high = lower_corner(root.low, corner), upper_corner(root.high, corner)
            root.lowest, root.highest = min(root.lowest, z), max(root.highest, z)


def cell_roots(surface: Surface, cells: Ints) -> Records:
    """The squares of those cells that are ground to this surface's profile."""
    is_ground = np.isfinite(surface.heights.ravel()[cells])
    if surface.factors.size:
        is_ground &= np.isfinite(surface.factors.ravel()[cells])
    roots = np.zeros(is_ground.sum(), ROOT)
    if len(roots):
        centres, half = centres_of(surface, cells[is_ground]), surface.cell_size * (0.5 + 0.5j)
        roots["low"], roots["high"] = centres - half, centres + half
        roots["cell"], roots["floor"] = cells[is_ground], NO_NODE
    return roots


def sort_pieces(
    surface: Surface, pieces: Pieces, roots: Records, floors: FloorSet, outlines: Outlines
) -> Records:
    """The pieces that are ground, in a spatial order. Their ranges are of `pieces.corners`."""
    polygons, parities = np.empty(len(pieces.roots), POLYGON), np.zeros(len(outlines.regions), bool)
    count = _sort(surface, pieces, roots, floors, outlines, parities, polygons)
    return polygons.take(spatial_order(polygons["centre"][:count]))


@kernel
def _sort(
    surface: Surface,
    pieces: Pieces,
    roots: Records,
    floors: FloorSet,
    outlines: Outlines,
    parities: Bools,
    polygons: Records,
) -> int:
    count = 0
    for piece in range(len(pieces.roots)):
        root: Root = roots[pieces.roots[piece]]
        first, stop = pieces.bounds[piece], pieces.bounds[piece + 1]
        corners = pieces.corners[first:stop]
        centre, polygon = _centroid(corners), polygons[count]
        if root.floor == NO_NODE:
            _lay_on_cell(surface, root, polygon)
        elif _is_within(floors.sides, wide(root.floor), centre):
            polygons[count] = floors.polygons[root.floor]
        else:
            continue
        polygon.first_edge, polygon.stop_edge = first, stop
        polygon.centre = polygon.low = polygon.high = centre
        for corner in corners:
            polygon.low = lower_corner(polygon.low, corner)
            polygon.high = upper_corner(polygon.high, corner)
        count += _apply_regions(surface, outlines, corners, parities, polygon)
        if root.floor == NO_NODE and _holds_well(corners, scaled(root.low + root.high, 0.5)):
            polygon.centre = scaled(root.low + root.high, 0.5)  # Beside a cliff only that is level.
    return count


@inline
def _lay_on_cell(surface: Surface, root: Root, polygon: Polygon) -> None:
    polygon.cell, polygon.height, polygon.gradient = root.cell, 0.0, 0.0j
    polygon.slowing = polygon.factor = 1.0
    polygon.closed = 0
    if surface.closed.size:
        polygon.closed = surface.closed[divmod(wide(root.cell), surface.heights.shape[1])]


@inline
def _centroid(corners: Points) -> complex:
    area, moment = 0.0, 0.0j
    for k in range(2, len(corners)):
        one, other = corners[k - 1] - corners[0], corners[k] - corners[0]
        share = max(cross(one, other), 1e-30)
        area, moment = area + share, moment + scaled(one + other, share / 3)
    return complex(corners[0]) + scaled(moment, 1 / area)


@inline
def _holds_well(corners: Points, point: complex) -> bool:
    for k in range(len(corners)):
        span = corners[k] - corners[k - 1]
        if cross(span, point - corners[k]) < 0.02 * norm(span):
            return False
    return True


@inline
def _crosses_east_of(start: complex, end: complex, point: complex) -> bool:
    rises = end.imag > point.imag
    return rises != (start.imag > point.imag) and rises == (cross(end - start, point - start) > 0)


@inline
def _is_within(sides: Sides, floor: int, point: complex) -> bool:
    is_inside = False
    for side in range(sides.bounds[floor], sides.bounds[floor + 1]):
        is_inside ^= _crosses_east_of(sides.starts[side], sides.ends[side], point)
    return is_inside


@helper
def _apply_regions(
    surface: Surface, outlines: Outlines, corners: Points, parities: Bools, polygon: Polygon
) -> bool:
    """Close a polygon or scale its cost by the regions that hold it. False if a foot does."""
    tree, point, far = outlines.tree, polygon.centre, complex(math.inf, polygon.centre.imag)
    is_ground, last_area = True, -1
    for is_counting in (True, False):  # The second round reads the parities, and clears them.
        leaf = next_leaf(tree, 0, point, far, 0.0)
        while leaf != NO_LEAF:
            segment: Segment = outlines.segments[outlines.order[item_at(tree, leaf)]]
            leaf, number = next_leaf(tree, leaf + 1, point, far, 0.0), wide(segment.region)
            if number == GATE:
                continue
            region: Region = outlines.regions[number]
            if is_counting:
                parities[number] ^= _crosses_east_of(segment.start, segment.end, point)
            elif parities[number]:
                parities[number] = False
                if _concerns(surface, region, polygon, corners):
                    is_ground &= region.rank != FOOT
                    last_area = max(last_area, number if region.rank == COSTED else -1)
                    polygon.closed = older(wide(polygon.closed), max(wide(region.rank), 0))
    polygon.factor *= outlines.regions[last_area].factor if last_area >= 0 else 1.0
    return is_ground


@inline
def _concerns(surface: Surface, region: Region, polygon: Polygon, corners: Points) -> bool:
    if polygon.cell != NO_NODE and region.terrain != PARTLY_ON:
        return region.terrain == WHOLLY_ON
    lowest = highest = z_on(surface, polygon, polygon.centre)
    for corner in corners:
        z = z_on(surface, polygon, corner)
        lowest, highest = min(lowest, z), max(highest, z)
    return region.low < highest and lowest < region.high
