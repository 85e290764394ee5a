"""From a path of cells to the line that is walked: smoothed on foot, and straight across links."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Ints32, Points
from navcore.jit import helper, inline, kernel, wide
from navcore.mobility import Gait
from navcore.plane import norm, scaled
from navcore.terrain.grid import Grid, arc_cost
from navcore.terrain.jumps import NO_LINK, Crossings, cheapest_jump
from navcore.terrain.lines import ROOMY, TOUCHING, avoids_holes, line_cost
from navcore.terrain.surface import Surface, centre_of, open_node_at

# Lets a straight run merge even when rounding makes the whole a hair dearer than its parts.
_ROUNDING = 1 + 1e-12
_FEW_CORNERS = 12


class Lines(NamedTuple):
    """Several polylines in one array: line i has the corners from bounds[i] to bounds[i + 1].

    On a smooth line, each stretch on foot has two corners or more, even if they coincide.
    """

    corners: Points
    costs: Floats  # of the leg that ends at each corner
    links: Ints  # the id of the link that is that leg, or NO_LINK
    bounds: Ints


class Shaper(NamedTuple):
    ground: Surface
    surface: Surface  # as the layer has it, with any clearance
    gait: Gait
    graph: Grid
    crossings: Crossings


def shape_paths(
    shaper: Shaper, paths: Ints32, bounds: Ints, starts: Points, goals: Points, smooth: bool
) -> Lines:
    """The line of each path, given its exact start and goal."""
    room = (3 if len(shaper.crossings.links) else 1) * len(paths) + 2 * len(starts)
    lines = Lines(
        np.empty(room, complex),
        np.empty(room),
        np.empty(room, np.int64),
        np.zeros(len(bounds), np.int64),
    )
    if smooth:
        _smooth_paths(shaper, paths, bounds, starts, goals, lines, np.empty(room, np.bool_))
    else:
        _join_centres(shaper.surface, shaper.graph, shaper.crossings.links, paths, bounds, lines)
    return lines


@inline
def _step(graph: Grid, tail: int, head: int) -> tuple[int, float]:
    """The row of the jump that a path takes between two cells, or -1 on foot; and its cost."""
    row, cost = cheapest_jump(graph.jumps, wide(tail), wide(head))
    on_foot = arc_cost(graph, wide(tail), wide(head))
    return (row, cost) if cost < on_foot else (-1, on_foot)


@kernel
def _join_centres(
    surface: Surface, graph: Grid, links: Ints, paths: Ints32, bounds: Ints, lines: Lines
) -> None:
    for i in range(len(bounds) - 1):
        lines.bounds[i + 1] = bounds[i + 1]
        for k in range(bounds[i], bounds[i + 1]):
            row, cost = _step(graph, paths[k - 1], paths[k]) if k > bounds[i] else (-1, 0.0)
            lines.corners[k], lines.costs[k] = centre_of(surface, paths[k]), cost
            lines.links[k] = links[row] if row >= 0 else NO_LINK


@kernel
def _smooth_paths(
    shaper: Shaper,
    paths: Ints32,
    bounds: Ints,
    starts: Points,
    goals: Points,
    lines: Lines,
    needed: Bools,
) -> None:
    crossings, used = shaper.crossings, 0
    for i in range(len(starts)):
        first, came_by = bounds[i], -1
        for stop in range(bounds[i] + 1, bounds[i + 1] + 1):
            is_last, leaves_by = stop == bounds[i + 1], -1
            if len(crossings.links) and not is_last:
                leaves_by = _step(shaper.graph, paths[stop - 1], paths[stop])[0]
            if leaves_by < 0 and not is_last:
                continue
            start = starts[i] if came_by < 0 else crossings.ends[came_by]
            end = goals[i] if is_last else crossings.starts[leaves_by]
            corners, costs = lines.corners[used:], lines.costs[used:]
            count = _lay_out(shaper, paths[first:stop], start, end, corners)
            count = _smooth(shaper.surface, shaper.gait, corners, costs, needed, count)
            count = _skip_corners(shaper.surface, shaper.gait, corners, costs, count)
            for k in range(count):
                lines.links[used + k] = NO_LINK
            costs[0] = 0.0
            if came_by >= 0:
                lines.links[used], costs[0] = crossings.links[came_by], crossings.costs[came_by]
            used, first, came_by = used + count, stop, leaves_by
        lines.bounds[i + 1] = used


@helper
def _lay_out(shaper: Shaper, path: Ints32, start: complex, end: complex, corners: Points) -> int:
    """The start, the cell centres and the end, without repeats."""
    corners[0], count, ground = start, 1, shaper.ground
    # Smoothing could not join two ends that are both too near a wall.
    is_cramped = (
        len(path) == 1
        and min(open_node_at(shaper.surface, start), open_node_at(shaper.surface, end)) < 0
    )
    is_direct = is_cramped and avoids_holes(ground, start, end, TOUCHING)
    if not is_direct or line_cost(ground, shaper.gait, start, end, False) == math.inf:
        for cell in path:
            corners[count] = centre_of(ground, cell)
            count += min(norm(corners[count] - start), norm(corners[count] - end)) >= 1e-9
    corners[count] = end
    return count + 1


@helper
def _smooth(
    surface: Surface, gait: Gait, corners: Points, costs: Floats, needed: Bools, count: int
) -> int:
    """Drop each corner whose neighbours can be joined at no greater cost, until none can.

    A pass drops at most every other corner, so it walks the route about once, and a straight
    stretch of n cells takes log n passes. A corner stays `needed` until a neighbour goes.
    """
    for k in range(1, count):
        costs[k], needed[k] = line_cost(surface, gait, corners[k - 1], corners[k], True), False
    while count > 2:
        kept, k = 1, 1
        while k < count:
            cost, stays = costs[k], True
            if k + 1 < count and not needed[k]:
                start, end = corners[kept - 1], corners[k + 1]
                direct = line_cost(surface, gait, start, end, False)
                if direct <= (cost + costs[k + 1]) * _ROUNDING and _is_open(surface, start, end):
                    cost, stays, needed[kept - 1], k = direct, False, False, k + 1
            corners[kept], costs[kept], needed[kept] = corners[k], cost, stays
            kept, k = kept + 1, k + 1
        if kept == count:
            break
        count = kept
    return count


@helper
def _skip_corners(surface: Surface, gait: Gait, corners: Points, costs: Floats, count: int) -> int:
    """Drop runs of corners that hold each other in place. Of many, it tries only the whole run."""
    kept, k = 1, 0
    while k + 1 < count:
        start, reached, cost = corners[k], k + 1, costs[k + 1]
        nearest = k + 3 if count <= _FEW_CORNERS else max(count - 1, 3) if k == 0 else count
        for last in range(count - 1, nearest - 1, -1):
            if _is_open(surface, start, corners[last]):
                direct, around = line_cost(surface, gait, start, corners[last], False), 0.0
                for leg in range(k + 1, last + 1):
                    around += costs[leg]
                if direct <= around * _ROUNDING:
                    reached, cost = last, direct
                    break
        corners[kept], costs[kept], k = corners[reached], cost, reached
        kept += 1
    return kept


@inline
def _is_open(surface: Surface, start: complex, end: complex) -> bool:
    """Whether a line keeps well off holes, except just by an end that is close to one already."""
    if avoids_holes(surface, start, end, ROOMY):
        return True
    leeway = min(1.5 * surface.cell_size / max(norm(end - start), 1e-9), 1.0)
    first = 0.0 if avoids_holes(surface, start, start, ROOMY) else leeway
    last = 1.0 if avoids_holes(surface, end, end, ROOMY) else 1.0 - leeway
    inner = start + scaled(end - start, first), start + scaled(end - start, last)
    is_roomy = first >= last or avoids_holes(surface, inner[0], inner[1], ROOMY)
    return is_roomy and avoids_holes(surface, start, end, TOUCHING)
