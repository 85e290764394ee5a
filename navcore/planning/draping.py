"""From lines in the plane to `Route`s, which have a point wherever their slope changes."""

import math

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.jit import inline, kernel
from navcore.mobility import Gait, Objective, eased, energy_on, seconds_per_cost, speed_on
from navcore.plane import norm, scaled
from navcore.planning.batch import Finished, Queries
from navcore.planning.route import STATUSES, Route
from navcore.planning.shaping import Lines
from navcore.terrain.jumps import NO_LINK
from navcore.terrain.lines import Cuts, cuts_of, next_cut
from navcore.terrain.surface import Surface, factor_at, height_at

_COST, _LENGTH, _TIME, _CLIMB, _ENERGY = range(5)
_UNCUT = Cuts(0.0, math.inf, math.inf, math.inf, math.inf, 0.0)


def drape(
    surface: Surface,
    gait: Gait,
    smooth: bool,
    has_links: bool,
    queries: Queries,
    finished: Finished,
) -> list[Route]:
    ended, lines = finished
    room = (
        _most_points(surface.cell_size, lines.corners, lines.bounds)
        if smooth
        else len(lines.corners)
    )
    points, totals = np.empty((room, 3)), np.zeros((len(ended), 5))
    bounds, places = np.zeros(len(ended) + 1, np.int64), np.empty(len(lines.corners), np.int64)
    _drape(surface, gait, lines, smooth, points, bounds, places, totals)
    firsts, measures = bounds.tolist(), totals.tolist()
    return [
        Route(
            STATUSES[queries.statuses[query]],
            points[firsts[i] : firsts[i + 1]].copy(),
            measures[i][_COST],
            measures[i][_LENGTH],
            int(queries.expanded[query]),
            _links_on(lines, places, i) if has_links else (),
            measures[i][_TIME],
            measures[i][_CLIMB],
            measures[i][_ENERGY],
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
    gait: Gait,
    lines: Lines,
    smooth: bool,
    points: Floats,
    bounds: Ints,
    places: Ints,
    totals: Floats,
) -> None:
    """`places` gets each corner's index in its route, and `totals` each route's measures."""
    count = 0
    for i in range(len(totals)):
        first, stop, total = lines.bounds[i], lines.bounds[i + 1], totals[i]
        for k in range(first, stop):
            corner = lines.corners[k]
            if k > first and lines.links[k] == NO_LINK:
                count = _add_leg(surface, gait, corner, smooth, points, count, total)
            else:
                count = _add(points, count, corner, height_at(surface, corner))
                total[_TIME] += lines.costs[k] * seconds_per_cost(gait)
                total[_ENERGY] += lines.costs[k] if gait.objective == Objective.ENERGY else 0.0
            total[_COST] += lines.costs[k]
            places[k] = count - 1 - bounds[i]
        for k in range(bounds[i] + 1, count):
            x, y = points[k, 0] - points[k - 1, 0], points[k, 1] - points[k - 1, 1]
            total[_LENGTH] += math.sqrt(x * x + y * y + (points[k, 2] - points[k - 1, 2]) ** 2)
        for measure in range(0 if stop > first else len(total)):
            total[measure] = math.inf
        bounds[i + 1] = count


@inline
def _add(points: Floats, count: int, point: complex, height: float) -> int:
    points[count, 0], points[count, 1], points[count, 2] = point.real, point.imag, height
    return count + 1


@inline
def _add_leg(
    surface: Surface,
    gait: Gait,
    end: complex,
    smooth: bool,
    points: Floats,
    count: int,
    total: Floats,
) -> int:
    """From the last point. Without `smooth` it is an arc, which is one piece."""
    start, height = complex(points[count - 1, 0], points[count - 1, 1]), points[count - 1, 2]
    cuts, length = cuts_of(surface, start, end) if smooth else _UNCUT, norm(end - start)
    slope, factor = math.nan, factor_at(surface, start)
    is_leap = not smooth and length > 2 * surface.cell_size
    while cuts.reached < 1.0:
        done, cuts = cuts.reached, next_cut(cuts)
        at = start + scaled(end - start, cuts.reached) if cuts.reached < 1.0 else end
        run, z = (cuts.reached - done) * length, height_at(surface, at)
        before, factor = factor, factor_at(surface, at)
        mean = (before + factor) / 2
        if is_leap:
            mean = (mean + factor_at(surface, scaled(start + end, 0.5))) / 2
        _measure(gait, run, z - height, mean, total)
        count = _add(points, count - (abs((z - height) / run - slope) < 1e-9), at, z)
        slope, height = (z - height) / run, z
    return count


@inline
def _measure(gait: Gait, run: float, rise: float, factor: float, total: Floats) -> None:
    slope = eased(gait, run, rise) / run
    speed = speed_on(gait, slope)
    total[_TIME] += run * factor / speed
    total[_ENERGY] += run * factor * energy_on(gait, slope, speed)
    total[_CLIMB] += max(rise, 0.0)
