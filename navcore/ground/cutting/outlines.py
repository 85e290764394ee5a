"""The outlines that ground is cut along, as records for kernels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Ints, Points
from navcore.ground.barriers import Barrier, CostArea, Storeys
from navcore.ground.bvh import spatial_order, tree_over
from navcore.records import Index, Records, record_type

FOOT, COSTED = -1, 0  # for `Region.rank`
GATE = -1  # for `Segment.region`
NEVER_ON, PARTLY_ON, WHOLLY_ON = range(3)  # for `Region.terrain`


class Region:
    """The inside of a barrier, of a structure's foot or of a cost area."""

    rank: Index  # a barrier's, or FOOT or COSTED
    terrain: Index  # whether it concerns the terrain: never, where that is within its z, or wholly
    low: float  # the z of the ground that it concerns
    high: float
    factor: float
    first: Index  # its range in `Outlines.segments`
    stop: Index


class Segment:
    """A side of a region, or a gate."""

    start: complex
    end: complex
    low: float  # the z of the floors that it cuts
    high: float
    on_terrain: bool  # whether it cuts terrain
    region: Index


REGION, SEGMENT = record_type(Region), record_type(Segment)


class Outlines(NamedTuple):
    regions: Records
    segments: Records
    order: Ints  # of the segments in `tree`
    tree: Records


class Sides(NamedTuple):
    """The sides of several areas, one after another."""

    starts: Points
    ends: Points
    bounds: Ints  # by area, and one more: its first side


def sides_of(areas: Sequence[shapely.Geometry]) -> Sides:
    parts, owners = shapely.get_parts(np.array(areas, object), return_index=True)
    rings, polygons = shapely.get_rings(parts, return_index=True)
    corners, numbers = shapely.get_coordinates(rings, return_index=True)
    points = corners.view(np.complex128).ravel()
    sides = np.flatnonzero((numbers[:-1] == numbers[1:]) & (points[:-1] != points[1:]))
    bounds = np.searchsorted(owners[polygons[numbers[sides]]], np.arange(len(areas) + 1))
    return Sides(points[sides], points[sides + 1], bounds)


def outlines_of(
    feet: Sequence[shapely.Geometry],
    barriers: Sequence[Barrier],
    on_floors: Sequence[Barrier],
    areas: Sequence[CostArea],
    terrain_span: tuple[float, float],
) -> Outlines:
    """`terrain_span` is the lowest and highest terrain near by, or NaNs if there is none."""
    rows = [(FOOT, WHOLLY_ON, math.inf, -math.inf, 1.0)] * len(feet)
    for barrier in barriers:
        low, high, _ = barrier.storeys
        rows.append((barrier.rank, _share_of_terrain(barrier.storeys, *terrain_span), low, high, 1))
    rows += [(barrier.rank, NEVER_ON, *barrier.storeys[:2], 1) for barrier in on_floors]
    rows += [(COSTED, NEVER_ON, *area.storeys[:2], area.factor) for area in areas]
    sides = sides_of(
        [*feet, *(one.footprint for one in (*barriers, *on_floors)), *(one.area for one in areas)]
    )
    regions = np.array([(*row, 0, 0) for row in rows], REGION)
    regions["first"], regions["stop"] = sides.bounds[:-1], sides.bounds[1:]
    owners = np.repeat(np.arange(len(regions)), np.diff(sides.bounds))
    segments = np.zeros(len(owners), SEGMENT)
    segments["start"], segments["end"], segments["region"] = sides.starts, sides.ends, owners
    segments["low"], segments["high"] = regions["low"][owners], regions["high"][owners]
    segments["on_terrain"] = regions["terrain"][owners] != NEVER_ON
    return _indexed(regions, segments)


def with_gates(outlines: Outlines, gates: Records) -> Outlines:
    return _indexed(outlines.regions, np.concatenate([outlines.segments, gates], dtype=SEGMENT))


def _indexed(regions: Records, segments: Records) -> Outlines:
    starts, ends = segments["start"], segments["end"]
    order = spatial_order(starts + ends)
    return Outlines(regions, segments, order, tree_over(starts[order], ends[order]))


def _share_of_terrain(storeys: Storeys, lowest: float, highest: float) -> int:
    if storeys.has_terrain or (storeys.low < lowest and highest < storeys.high):
        return WHOLLY_ON
    return PARTLY_ON if storeys.low < highest and lowest < storeys.high else NEVER_ON
