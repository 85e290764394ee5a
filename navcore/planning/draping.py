"""From lines in the plane to `Route`s, which have a point wherever their slope changes."""

import math

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.jit import inline, kernel
from navcore.plane import norm, scaled
from navcore.planning.batch import Finished, Queries
from navcore.planning.route import STATUSES, Route
from navcore.planning.shaping import Lines
from navcore.terrain.jumps import NO_LINK
from navcore.terrain.lines import cuts_of, next_cut
from navcore.terrain.surface import Surface, height_at


def drape(
    surface: Surface, smooth: bool, has_links: bool, queries: Queries, finished: Finished
) -> list[Route]:
    ended, lines = finished
    room = (
        _most_points(surface.cell_size, lines.corners, lines.bounds)
        if smooth
        else len(lines.corners)
    )
    points, totals = np.empty((room, 3)), np.empty((len(ended), 2))
    bounds, places = np.zeros(len(ended) + 1, np.int64), np.empty(len(lines.corners), np.int64)
    _drape(surface, lines, smooth, points, bounds, places, totals)
    firsts, (costs, lengths) = bounds.tolist(), totals.T.tolist()
    return [
        Route(
            STATUSES[queries.statuses[query]],
            points[firsts[i] : firsts[i + 1]].copy(),
            costs[i],
            lengths[i],
            int(queries.expanded[query]),
            _links_on(lines, places, i) if has_links else (),
        )
        for i, query in enumerate(ended.tolist())
    ]


def _links_on(lines: Lines, places: Ints, line: int) -> tuple[tuple[int, int], ...]:
    first, stop = lines.bounds[line : line + 2]
    exits = first + np.flatnonzero(lines.links[first:stop] != NO_LINK)
    return tuple(zip(lines.links[exits].tolist(), places[exits - 1].tolist(), strict=True))


@kernel
def _most_points(cell_size: float, corners: Points, bounds: Ints) -> int:
    total = 3.0 * bounds[-1]
    for i in range(len(bounds) - 1):
        for k in range(bounds[i] + 1, bounds[i + 1]):
            span = corners[k] - corners[k - 1]
            total += (abs(span.real) + abs(span.imag)) / cell_size
    return int(total)


@kernel
def _drape(
    surface: Surface,
    lines: Lines,
    smooth: bool,
    points: Floats,
    bounds: Ints,
    places: Ints,
    totals: Floats,
) -> None:
    """`places` gets each corner's index in its route, and `totals` each cost and length."""
    count = 0
    for i in range(len(totals)):
        first, stop, cost, length = lines.bounds[i], lines.bounds[i + 1], 0.0, 0.0
        for k in range(first, stop):
            if smooth and k > first and lines.links[k] == NO_LINK:
                count = _add_leg(surface, lines.corners[k - 1], lines.corners[k], points, count)
            else:
                count = _add(points, count, lines.corners[k], height_at(surface, lines.corners[k]))
            cost, places[k] = cost + lines.costs[k], count - 1 - bounds[i]
        for k in range(bounds[i] + 1, count):
            x, y, z = (
                points[k, 0] - points[k - 1, 0],
                points[k, 1] - points[k - 1, 1],
                points[k, 2] - points[k - 1, 2],
            )
            length += math.sqrt(x * x + y * y + z * z)
        totals[i, 0], totals[i, 1] = (cost, length) if stop > first else (math.inf, math.inf)
        bounds[i + 1] = count


@inline
def _add(points: Floats, count: int, point: complex, height: float) -> int:
    points[count, 0], points[count, 1], points[count, 2] = point.real, point.imag, height
    return count + 1


@inline
def _add_leg(surface: Surface, start: complex, end: complex, points: Floats, count: int) -> int:
    cuts, slope, height = cuts_of(surface, start, end), math.nan, points[count - 1, 2]
    while cuts.reached < 1.0:
        done, cuts = cuts.reached, next_cut(cuts)
        at = start + scaled(end - start, cuts.reached) if cuts.reached < 1.0 else end
        run, z = (cuts.reached - done) * norm(end - start), height_at(surface, at)
        count = _add(points, count - (abs((z - height) / run - slope) < 1e-9), at, z)
        slope, height = (z - height) / run, z
    return count
