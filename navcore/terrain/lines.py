"""Straight lines over the surface: whether they stay on the ground, and what they cost."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Points
from navcore.jit import helper, inline, kernel, wide
from navcore.mobility import Gait, eased, step_cost
from navcore.plane import norm, scaled, unit
from navcore.terrain.surface import Surface, factor_at, height_at, is_barred, is_whole, node_at
from navcore.terrain.underfoot import tilt_at

# Margins are in cells from the centre of a hole, along either axis.
TOUCHING = 0.5 + 1e-6  # just outside its square
ROOMY = 1.0 - 1e-6  # as far off as a path between cell centres keeps

_NEVER = 2**31


@inline
def avoids_holes(surface: Surface, start: complex, end: complex, margin: float) -> bool:
    """Whether a line keeps `margin` from every cell that is not open."""
    return _avoids(surface, start, end, margin, _NEVER)


@helper
def _avoids(surface: Surface, start: complex, end: complex, margin: float, since: int) -> bool:
    if is_whole(surface):
        return True
    rows, columns = surface.heights.shape
    a, b = scaled(start, 1 / surface.cell_size), scaled(end, 1 / surface.cell_size)
    if a.real > b.real:
        a, b = b, a
    width = b.real - a.real
    first, last = max(a.real - margin, 0.0), min(b.real + margin, columns - 1.0)
    for x in range(math.ceil(first), math.floor(last) + 1):
        enter = max((x - margin - a.real) / width, 0.0) if width > 0 else 0.0
        leave = min((x + margin - a.real) / width, 1.0) if width > 0 else 1.0
        y0, y1 = a.imag + enter * (b.imag - a.imag), a.imag + leave * (b.imag - a.imag)
        low, high = max(min(y0, y1) - margin, 0.0), min(max(y0, y1) + margin, rows - 1.0)
        for y in range(math.ceil(low), math.floor(high) + 1):
            row = rows - 1 - y
            is_closed = surface.closed.size > 0 and 0 < surface.closed[row, x] < since
            if is_closed or is_barred(surface, row, x):
                return False
    return True


@inline
def is_ground_between(surface: Surface, here: complex, there: complex) -> bool:
    """Whether a straight way from a point on the ground stays on open ground.

    A body may leave ground that was closed under it, but cross none that closed before that.
    """
    if is_whole(surface):
        (rows, columns), size = surface.heights.shape, surface.cell_size
        x, y = there.real + size / 2, there.imag + size / 2
        if 0 < x < (columns - 0.01) * size and 0 < y < (rows - 0.01) * size:
            return True
    return _is_ground_between(surface, here, there)


@helper
def _is_ground_between(surface: Surface, here: complex, there: complex) -> bool:
    node, since = node_at(surface, here) if surface.closed.size else -1, _NEVER
    if node >= 0:
        since = wide(surface.closed[divmod(node, surface.heights.shape[1])]) or _NEVER
    return node_at(surface, there) >= 0 and _avoids(surface, here, there, TOUCHING, since)


class Cuts(NamedTuple):
    """A walk along a line that stops at each row or column of cell centres, and at its end.

    All fields are fractions of the line.
    """

    reached: float
    column: float
    per_column: float
    row: float
    per_row: float
    sliver: float  # a shorter piece would have only rounding error for a slope


@inline
def _crossings(start: float, end: float) -> tuple[float, float]:
    """Where a line first crosses a whole number, and how often after that."""
    span = abs(end - start)
    if span < 1e-9:
        return math.inf, math.inf
    gap = math.floor(start) + 1 - start if end > start else start + 1 - math.ceil(start)
    return gap / span, 1 / span


@inline
def cuts_of(surface: Surface, start: complex, end: complex) -> Cuts:
    size, length = surface.cell_size, norm(end - start)
    column, per_column = _crossings(start.real / size, end.real / size)
    row, per_row = _crossings(start.imag / size, end.imag / size)
    sliver = 1e-6 * size / max(length, 1e-9)
    return Cuts(0.0 if length > 1e-9 else 1.0, column, per_column, row, per_row, sliver)


@inline
def next_cut(cuts: Cuts) -> Cuts:
    passed = cuts.reached + cuts.sliver
    column = cuts.column + cuts.per_column if cuts.column <= passed else cuts.column
    row = cuts.row + cuts.per_row if cuts.row <= passed else cuts.row
    reached = min(column, row) if min(column, row) < 1.0 - cuts.sliver else 1.0
    return Cuts(reached, column, cuts.per_column, row, cuts.per_row, cuts.sliver)


@inline
def tips_over(surface: Surface, gait: Gait, start: complex, end: complex) -> bool:
    """Whether the ground is too steep across a step, or a piece of a line."""
    if gait.max_across == math.inf:
        return False
    return tilt_at(surface, scaled(start + end, 0.5), unit(end - start)) > gait.max_across


@helper
def line_cost(surface: Surface, gait: Gait, start: complex, end: complex, forced: bool) -> float:
    """The cost of walking a line that is on the ground; infinity if any of it is too steep.

    Each piece between `Cuts` costs what a step of that run and rise does, so a line between
    neighbouring centres costs the same as their arc. On a `forced` line, a piece that is too steep
    takes as long as one at the limit, as it does for an agent.
    """
    cuts, length = cuts_of(surface, start, end), norm(end - start)
    total, height, factor = 0.0, height_at(surface, start), factor_at(surface, start)
    while cuts.reached < 1.0 and total < math.inf:
        done, cuts = cuts.reached, next_cut(cuts)
        at = start + scaled(end - start, cuts.reached)
        next_height, next_factor = height_at(surface, at), factor_at(surface, at)
        run, rise = (cuts.reached - done) * length, next_height - height
        if forced:
            rise = eased(gait, run, rise)
        elif tips_over(surface, gait, start + scaled(end - start, done), at):
            return math.inf
        total += step_cost(gait, run, rise) * (factor + next_factor) / 2
        height, factor = next_height, next_factor
    return total


def line_costs(surface: Surface, gait: Gait, starts: Points, ends: Points) -> Floats:
    costs = np.empty(len(starts))
    _fill_line_costs(surface, gait, starts, ends, costs)
    return costs


@kernel
def _fill_line_costs(
    surface: Surface, gait: Gait, starts: Points, ends: Points, costs: Floats
) -> None:
    for i in range(len(costs)):
        costs[i] = line_cost(surface, gait, starts[i], ends[i], False)
