"""Drapes a route's legs over terrain, and adds up their time, climb and energy.

Each `add_` function goes on from the last of `count` points, and returns the new count.
"""

import math

import numpy as np

from navcore.arrays import Floats
from navcore.jit import helper, inline, wide
from navcore.mobility import CostParameters, Objective, cost_rate, eased
from navcore.pathfinding.smoothing.lines import CLIMB, COST, add_effort, add_point
from navcore.plane import norm, scaled
from navcore.terrain.costs import arc_factor, cost_of_arc
from navcore.terrain.factors import has_factors, mean_factor
from navcore.terrain.grid import COLUMNS, ROWS
from navcore.terrain.lines import cuts_of, next_cut, piece_between
from navcore.terrain.pieces import first_segment, next_segment, slope_of
from navcore.terrain.surface import Surface, height_at, in_cells

_ARCS = np.full((5, 5), len(ROWS))  # by the rows and columns that they span, plus two
_ARCS[ROWS + 2, COLUMNS + 2] = np.arange(len(ROWS))


@helper
def cost_between(
    surface: Surface, params: CostParameters, rule: int, neighbours: int, tail: int, head: int
) -> float:
    """The cost of the arc between two cells, in double precision, or infinity if there is none."""
    columns = np.uint32(surface.heights.shape[1])
    row, other_row = wide(np.uint32(tail) // columns), wide(np.uint32(head) // columns)
    column, down = wide(tail - row * columns), other_row - row
    across = wide(head - other_row * columns) - column
    arc = _ARCS[down + 2, across + 2] if max(abs(down), abs(across)) <= 2 else len(ROWS)
    return cost_of_arc(surface, params, rule, row, column, arc) if arc < neighbours else math.inf


@inline
def add_chord(
    surface: Surface,
    params: CostParameters,
    end: complex,
    points: Floats,
    count: int,
    total: Floats,
) -> int:
    """Append an arc that is costed as a chord, and so has one slope from end to end.

    It adds the cost too, with the surface's factors.
    """
    start, z = complex(points[count - 1, 0], points[count - 1, 1]), height_at(surface, end)
    run, rise = norm(end - start), z - points[count - 1, 2]
    speed = add_effort(params, run, rise / run, total)
    total[CLIMB] += max(rise, 0.0)
    cost = _cost_of(params, run, rise / run, speed)
    if has_factors(surface):
        cost *= arc_factor(surface, _centre_near(surface, start), _centre_near(surface, end))
    total[COST] += cost
    return add_point(points, count, end, z)


@inline
def _cost_of(params: CostParameters, metres: float, slope: float, speed: float) -> float:
    is_time = params.objective == Objective.TIME
    return metres / speed if is_time else metres * cost_rate(params, slope)


@inline
def _centre_near(surface: Surface, point: complex) -> complex:
    place = in_cells(surface, point)
    return complex(math.floor(place.real + 0.5), math.floor(place.imag + 0.5))


@helper
def add_walk(
    surface: Surface,
    priced: Surface,
    prices: bool,
    params: CostParameters,
    end: complex,
    smooth: bool,
    points: Floats,
    count: int,
    total: Floats,
) -> int:
    """Append a leg that follows the ground; if `smooth`, with a point at each change of slope.

    If it `prices` the leg, it adds the cost too, with the factors of the `priced` surface.
    """
    start, z = complex(points[count - 1, 0], points[count - 1, 1]), points[count - 1, 2]
    first, last, metres = in_cells(surface, start), in_cells(surface, end), norm(end - start)
    cuts, last_slope = cuts_of(first, last), math.nan
    while cuts.reached < 1.0:
        done, cuts = cuts.reached, next_cut(cuts)
        piece, share = piece_between(surface, first, last, done, cuts.reached), cuts.reached - done
        here, there = first + scaled(last - first, done), first + scaled(last - first, cuts.reached)
        factor = mean_factor(surface, here, there)
        cost_factor = mean_factor(priced, here, there) if prices else 0.0
        segment = first_segment(params, piece)
        while segment.start < 1.0:
            slope, run = slope_of(piece, segment), (segment.end - segment.start) * share * metres
            speed = add_effort(params, run * factor, eased(params, slope), total)
            if prices:
                total[COST] += _cost_of(params, run * cost_factor, eased(params, slope), speed)
            total[CLIMB] += max(slope * run, 0.0)
            z += slope * run
            if smooth and count < len(points):
                at = start + scaled(end - start, done + segment.end * share)
                count = add_point(points, count - (abs(slope - last_slope) < 1e-9), at, z)
            segment, last_slope = next_segment(segment), slope
    if math.isnan(last_slope):  # It has no length.
        return count
    return (
        add_point(points, count - smooth, end, height_at(surface, end))
        if count < len(points)
        else count
    )
