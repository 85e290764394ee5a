"""Drapes polylines over the ground, and measures them, to make `Route`s."""

import itertools
import math

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.jit import kernel
from navcore.mobility import Objective, seconds_per_cost
from navcore.pathfinding.batch import Finished, Queries
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.route import STATUSES, Route, routes_from
from navcore.pathfinding.smoothing.lines import (
    COST,
    ENERGY,
    LENGTH,
    MEASURES,
    TIME,
    PathSmoother,
    Polylines,
    add_point,
)
from navcore.terrain.jumps import NO_LINK

_USUAL_SEGMENTS = 4  # in a piece of a line, on rough ground
_USUAL_POLYGON = 8.0  # m


def drape(graph: ProfileGraph, smooth: bool, queries: Queries, finished: Finished) -> list[Route]:
    ended, lines = finished
    cell_size = _USUAL_POLYGON if graph.shared.is_level else graph.shared.ground.cell_size
    room = _usual_points(cell_size, lines, graph.most_bends)
    room *= _USUAL_SEGMENTS if smooth else 1
    bounds, places = np.zeros(len(ended) + 1, np.int64), np.empty(len(lines.corners), np.int64)
    while True:
        points, totals = np.empty((room + 1, 3)), np.zeros((len(ended), len(MEASURES)))
        if _drape(graph.smoother, lines, smooth, points, bounds, places, totals):
            break
        room *= _USUAL_SEGMENTS
    firsts, points = bounds.tolist(), points[: bounds[-1]].copy()
    links = _links_on(lines, places) if len(graph.crossings.links) else {}
    cost, length, time, climb, energy = totals.T.tolist()
    return routes_from(
        status=map(STATUSES.__getitem__, queries.statuses[ended].tolist()),
        points=[points[first:stop] for first, stop in itertools.pairwise(firsts)],
        cost=cost,
        length=length,
        expanded=queries.expanded[ended].tolist(),
        links=map(links.get, range(len(ended)), itertools.repeat(())),
        time=time,
        climb=climb,
        energy=energy,
    )


def _links_on(lines: Polylines, places: Ints) -> dict[int, tuple[tuple[int, int], ...]]:
    """For each line that takes links, its `Route.links`."""
    exits = np.flatnonzero(lines.links[: lines.bounds[-1]] != NO_LINK)
    links: dict[int, tuple[tuple[int, int], ...]] = {}
    owners = np.searchsorted(lines.bounds, exits, "right") - 1
    rows = np.column_stack([owners, lines.links[exits], places[exits - 1]])
    for line, link, place in rows.tolist():
        links[line] = (*links.get(line, ()), (link, place))
    return links


@kernel
def _usual_points(cell_size: float, lines: Polylines, most_bends: int) -> int:
    """Room enough for a point at each row and column that the lines cross."""
    corners, bounds = lines.corners, lines.bounds
    total = 3.0 * bounds[-1]
    for i in range(len(bounds) - 1):
        for k in range(bounds[i] + 1, bounds[i + 1]):
            span = corners[k] - corners[k - 1]
            total += (abs(span.real) + abs(span.imag)) / cell_size
            total += 0 if lines.links[k] == NO_LINK else most_bends
    return int(total)


@kernel
def _drape(
    smoother: PathSmoother,
    lines: Polylines,
    smooth: bool,
    points: Floats,
    bounds: Ints,
    places: Ints,
    totals: Floats,
) -> bool:
    """Write the routes' `points`, each corner's index in `places`, and the measures in `totals`.

    Returns whether `points` had room to spare.
    """
    count, params = bounds[0], smoother.cost_params
    for i in range(len(totals)):
        first, stop, total = lines.bounds[i], lines.bounds[i + 1], totals[i]
        for k in range(first, stop):
            corner = complex(lines.corners[k])
            if k > first and lines.links[k] == NO_LINK:
                count = smoother.add_leg(lines.nodes[k - 1], corner, smooth, points, count, total)
            else:
                count = smoother.add_bends(lines.links[k], points, count) if smooth else count
                count = add_point(points, count, corner, smoother.z_at(corner, lines.nodes[k]))
                total[TIME] += lines.costs[k] * seconds_per_cost(params)
                total[ENERGY] += lines.costs[k] if params.objective == Objective.ENERGY else 0.0
            if count == len(points):
                return False
            total[COST] += lines.costs[k]
            places[k] = count - 1 - bounds[i]
        for k in range(bounds[i] + 1, count):
            x, y = points[k, 0] - points[k - 1, 0], points[k, 1] - points[k - 1, 1]
            total[LENGTH] += math.sqrt(x * x + y * y + (points[k, 2] - points[k - 1, 2]) ** 2)
        for measure in range(0 if stop > first else len(total)):
            total[measure] = math.inf
        bounds[i + 1] = count
    return True
