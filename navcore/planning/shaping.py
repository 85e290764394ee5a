"""From a path of cells to the line that is walked: smoothed, then draped over the ground."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Ints32, Points
from navcore.jit import helper, inline, kernel
from navcore.mobility import Gait
from navcore.plane import norm, scaled
from navcore.terrain.lines import ROOMY, TOUCHING, avoids_holes, cuts_of, line_cost, next_cut
from navcore.terrain.surface import Surface, centre_of, height_at

# Lets a straight run merge even when rounding makes the whole a hair dearer than its parts.
_ROUNDING = 1 + 1e-12


class Lines(NamedTuple):
    """Several polylines in one array: line i has the corners from bounds[i] to bounds[i + 1]."""

    corners: Points
    bounds: Ints


def shape_paths(
    surface: Surface, gait: Gait, paths: Ints32, bounds: Ints, ends: Points, smooth: bool
) -> tuple[Lines, Floats]:
    """The line and the cost of each path, given its exact start and goal in a row of `ends`."""
    room = len(paths) + 2 * len(ends)
    lines = Lines(np.empty(room, np.complex128), np.zeros_like(bounds))
    costs = np.empty(len(ends))
    _shape(surface, gait, paths, bounds, ends, smooth, lines, np.empty(room), costs)
    return Lines(lines.corners[: lines.bounds[-1]], lines.bounds), costs


@kernel
def _shape(
    surface: Surface,
    gait: Gait,
    paths: Ints32,
    bounds: Ints,
    ends: Points,
    smooth: bool,
    lines: Lines,
    legs: Floats,
    costs: Floats,
) -> None:
    for i in range(len(ends)):
        path, corners = paths[bounds[i] : bounds[i + 1]], lines.corners[lines.bounds[i] :]
        count = len(path)
        if smooth and count:
            count = _lay_out(surface, path, ends[i, 0], ends[i, 1], corners)
        else:
            for k in range(count):
                corners[k] = centre_of(surface, path[k])
        legs[0] = 0.0
        for k in range(1, count):
            legs[k] = line_cost(surface, gait, corners[k - 1], corners[k], True)
        if smooth:
            count = _smooth(surface, gait, corners, legs, count)
        costs[i] = 0.0 if count else math.inf
        for k in range(count):
            costs[i] += legs[k]
        lines.bounds[i + 1] = lines.bounds[i] + count


@inline
def _lay_out(surface: Surface, path: Ints32, start: complex, goal: complex, corners: Points) -> int:
    """The start, the cell centres and the goal, without repeats."""
    corners[0], count = start, 1
    centres = len(path) if len(path) > 1 else 0
    for k in range(centres + 1):
        corner = centre_of(surface, path[k]) if k < centres else goal
        if count > 1 and norm(corner - corners[count - 1]) < 1e-9:
            corners[count - 1] = corner
        elif norm(corner - corners[count - 1]) >= 1e-9:
            corners[count] = corner
            count += 1
    return count


@helper
def _smooth(surface: Surface, gait: Gait, corners: Points, legs: Floats, count: int) -> int:
    """Drop each corner whose neighbours can be joined at no greater cost, until none can.

    A pass drops at most every other corner, so it walks the route about once, and a straight
    stretch of n cells takes log n passes. `legs[k]` is the cost of reaching corner k from k - 1.
    """
    while count > 2:
        kept, k = 1, 1
        while k < count:
            cost = legs[k]
            if k + 1 < count:
                start, end = corners[kept - 1], corners[k + 1]
                direct = line_cost(surface, gait, start, end, False)
                if direct <= (cost + legs[k + 1]) * _ROUNDING and _is_open(surface, start, end):
                    cost, k = direct, k + 1
            corners[kept], legs[kept] = corners[k], cost
            kept, k = kept + 1, k + 1
        if kept == count:
            break
        count = kept
    return count


@inline
def _is_open(surface: Surface, start: complex, end: complex) -> bool:
    """Whether a line keeps well off holes, or merely off them if an end is already close."""
    if avoids_holes(surface, start, end, ROOMY):
        return True
    roomy = avoids_holes(surface, start, start, ROOMY) and avoids_holes(surface, end, end, ROOMY)
    return not roomy and avoids_holes(surface, start, end, TOUCHING)


def drape(surface: Surface, lines: Lines) -> tuple[Floats, Ints, Floats]:
    """Lines as (N, 3) points, with a point wherever their slope changes; bounds; and lengths."""
    points = np.empty((_most_points(surface, lines), 3))
    bounds, lengths = np.zeros_like(lines.bounds), np.empty(len(lines.bounds) - 1)
    _drape(surface, lines, points, bounds, lengths)
    return points, bounds, lengths


@kernel
def _most_points(surface: Surface, lines: Lines) -> int:
    total = 3.0 * len(lines.corners)
    for i in range(len(lines.bounds) - 1):
        for k in range(lines.bounds[i] + 1, lines.bounds[i + 1]):
            span = lines.corners[k] - lines.corners[k - 1]
            total += (abs(span.real) + abs(span.imag)) / surface.cell_size
    return int(total)


@kernel
def _drape(surface: Surface, lines: Lines, points: Floats, bounds: Ints, lengths: Floats) -> None:
    count = 0
    for i in range(len(lengths)):
        first, stop = lines.bounds[i], lines.bounds[i + 1]
        lengths[i] = 0.0 if stop > first else math.inf
        for k in range(first, stop):
            start, end = lines.corners[max(k - 1, first)], lines.corners[k]
            cuts, slope = cuts_of(surface, start, end), math.nan
            height = height_at(surface, start)
            if k == first:
                points[count, 0], points[count, 1], points[count, 2] = end.real, end.imag, height
                count += 1
            while cuts.reached < 1.0:
                done, cuts = cuts.reached, next_cut(cuts)
                at = start + scaled(end - start, cuts.reached) if cuts.reached < 1.0 else end
                run, z = (cuts.reached - done) * norm(end - start), height_at(surface, at)
                lengths[i] += math.sqrt(run * run + (z - height) ** 2)
                if abs((z - height) / run - slope) < 1e-9:
                    count -= 1
                points[count, 0], points[count, 1], points[count, 2] = at.real, at.imag, z
                count, slope, height = count + 1, (z - height) / run, z
        bounds[i + 1] = count
