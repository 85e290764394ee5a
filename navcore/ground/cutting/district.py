"""A district: outlines that lie near each other, and the polygons that they make of the ground."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Ints, Ints32
from navcore.ground.barriers import Barrier, CostArea, closed_cells
from navcore.ground.bvh import tree_over
from navcore.ground.cutting.cells import cell_walls, mark_cells, window_round
from navcore.ground.cutting.gates import find_gates, set_widths
from navcore.ground.cutting.outlines import SEGMENT, Outlines, outlines_of, with_gates
from navcore.ground.cutting.partition import ROOT, partition
from navcore.ground.cutting.sorting import FloorSet, cell_roots, floor_set, sort_pieces
from navcore.ground.cutting.stitching import stitched
from navcore.ground.floors import BakedLink, Floor
from navcore.ground.polygons import CUT, EDGE, WALL, Ground, marks_of
from navcore.records import Records
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window


class Cutter(NamedTuple):
    """What all the districts of one ground are cut with."""

    surface: Surface
    profile: int | None  # None for ground that is the same to all
    counts_time: bool  # whether slow floor costs more
    body_height: float
    reach: float  # the largest radius for which gates are found
    longest_step: int  # of the terrain's arcs, in cells along either axis


class Parts(NamedTuple):
    """What a district is made of."""

    floors: Sequence[Floor]
    feet: Sequence[shapely.Geometry]
    barriers: Sequence[Barrier]
    links: Sequence[BakedLink]
    areas: Sequence[CostArea]
    gates: Records  # between holes
    low: complex  # the corners of the box round all but the areas
    high: complex


@dataclass(frozen=True, eq=False)
class District:
    """Its nodes are numbered as if there were no other district."""

    ground: Ground
    cells: Ints  # those that are not PLAIN
    marks: Ints32
    window: Window  # all the terrain that it depends on
    parts: Parts


def cut_district(cutter: Cutter, parts: Parts) -> District:
    surface, reach = cutter.surface, cutter.reach
    margin = math.ceil(2 * reach / surface.cell_size) + cutter.longest_step + 1
    window = window_round(surface, parts.low, parts.high, margin)
    closed = closed_cells(surface, window) if parts.floors else []
    outlines = outlines_of(
        parts.feet, parts.barriers, closed, parts.areas, _span_of(surface, window)
    )
    floors = _floors_for(cutter, parts.floors)
    district = _cut(cutter, parts, window, floors, outlines)
    ground = district.ground
    others = cell_walls(surface, ground.marks, window)
    found = find_gates(surface, ground.walls, others, reach, cutter.body_height)
    if len(gates := np.concatenate([found, parts.gates], dtype=SEGMENT)):
        outlines = with_gates(outlines, gates)
        district = _cut(cutter, parts, window, floors, outlines)
        set_widths(district.ground, outlines)
    return district


def _span_of(surface: Surface, window: Window) -> tuple[float, float]:
    heights = surface.heights[window.slices]
    lowest = np.fmin.reduce(heights, axis=None, initial=math.nan)
    return float(lowest), float(np.fmax.reduce(heights, axis=None, initial=math.nan))


def _floors_for(cutter: Cutter, floors: Sequence[Floor]) -> FloorSet:
    if cutter.profile is None:
        return floor_set(floors, np.ones(len(floors)), np.ones(len(floors)))
    floors = [floor for floor in floors if not math.isnan(floor.slowing[cutter.profile])]
    slowing = np.array([floor.slowing[cutter.profile] for floor in floors])
    weights = np.array([floor.weight for floor in floors])
    return floor_set(floors, slowing, weights * slowing if cutter.counts_time else weights)


def _cut(
    cutter: Cutter, parts: Parts, window: Window, floors: FloorSet, outlines: Outlines
) -> District:
    surface = cutter.surface
    cells, marks = mark_cells(surface, window, outlines, cutter.longest_step)
    roots = np.concatenate([floors.roots, cell_roots(surface, cells[marks == CUT])], dtype=ROOT)
    pieces = partition(roots, floors.sides, outlines)
    polygons = sort_pieces(surface, pieces, roots, floors, outlines)
    tree = tree_over(polygons["low"], polygons["high"])
    ground = Ground(
        surface,
        marks_of(surface.heights.size, cells, marks),
        polygons,
        np.zeros(0, EDGE),
        np.zeros(0, WALL),
        tree,
        tree[:0],
        cutter.body_height,
    )
    return District(stitched(ground, pieces.corners), cells, marks, window, parts)
