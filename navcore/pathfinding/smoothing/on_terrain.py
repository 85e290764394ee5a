"""Smooths paths of cells into lines over terrain."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints32, Points
from navcore.graph import NO_NODE
from navcore.jit import by_reference, helper, inline, wide
from navcore.mobility import CostParameters, cost_rate, eased
from navcore.pathfinding.smoothing.bumps import add_way_round
from navcore.pathfinding.smoothing.lines import Polylines
from navcore.pathfinding.smoothing.screening import surely_costs_more
from navcore.pathfinding.smoothing.terrain_legs import add_chord, add_walk, cost_between
from navcore.plane import cross, dot, norm, scaled
from navcore.terrain.factors import has_factors
from navcore.terrain.jumps import Jumps, LinkEnds
from navcore.terrain.lines import ROOMY, TOUCHING, avoids_holes, forced_cost, line_cost
from navcore.terrain.surface import Surface, centre_of, height_at

# Lets a straight run merge even when rounding makes the whole a hair dearer than its parts.
_ROUNDING = 1 + 1e-12
_FEW_CORNERS = 12


@by_reference
class TerrainSmoother(NamedTuple):
    """The `PathSmoother` of terrain."""

    ground: Surface
    surface: Surface  # the ground as the graph sees it, with its cost factors
    cost_params: CostParameters
    rule: int  # the graph's `ArcRule`. Steps are priced anew, so that its tiles need not be loaded.
    neighbours: int
    jumps: Jumps
    crossings: LinkEnds
    has_chords: bool  # whether the graph's arcs overlook what lies between their ends
    rates: Floats  # from `rate_table`
    prices_legs: bool = True
    needed: Bools = np.zeros(0, np.bool_)  # scratch: by corner

    def with_scratch(self, corners: int) -> "TerrainSmoother":
        return self._replace(needed=np.empty(corners, np.bool_))

    def centre_at(self, node: int) -> complex:
        return centre_of(self.ground, node)

    def ground_under(self, node: int) -> int:
        return node

    def step_cost(self, tail: int, head: int) -> float:
        return cost_between(self.surface, self.cost_params, self.rule, self.neighbours, tail, head)

    def z_at(self, point: complex, node: int) -> float:
        return height_at(self.ground, point)

    def pull_taut(
        self, path: Ints32, start: complex, end: complex, lines: Polylines, used: int
    ) -> int:
        corners, costs = lines.corners[used:], lines.costs[used:]
        count = _lay_out(self, path, start, end, corners, costs)
        count = _smooth(self, corners, costs, count)
        count = _skip_corners(self, corners, costs, count)
        for k in range(used, used + count):
            lines.nodes[k] = NO_NODE
        return count

    def add_leg(
        self, node: int, end: complex, smooth: bool, points: Floats, count: int, total: Floats
    ) -> int:
        if self.has_chords and not smooth:
            return add_chord(self.surface, self.cost_params, end, points, count, total)
        surfaces = self.ground, self.surface, not smooth
        return add_walk(*surfaces, self.cost_params, end, smooth, points, count, total)

    def add_bends(self, link: int, points: Floats, count: int) -> int:
        return count


@helper
def _lay_out(
    smoother: TerrainSmoother,
    path: Ints32,
    start: complex,
    end: complex,
    corners: Points,
    costs: Floats,
) -> int:
    """Write the start, the path's cell centres and the end, without repeats. Returns how many.

    `costs` gets the cost of the leg to each corner.
    """
    corners[0], count, ground = start, 1, smoother.ground
    surface, params = smoother.surface, smoother.cost_params
    centre = start
    for k in range(len(path)):
        before, centre, priced = centre, centre_of(ground, path[k]), count
        is_slanted = before.real != centre.real and before.imag != centre.imag
        if k and is_slanted and smoother.has_chords:
            count += add_way_round(surface, params, before, centre, corners[count:])
        corners[count] = centre
        count += min(norm(centre - start), norm(centre - end)) >= 1e-9
        is_plain = (
            k > 0 and not (is_slanted or has_factors(surface)) and corners[priced - 1] == before
        )
        if is_plain and count > priced:  # Such a step has one slope.
            rise = _height_of(ground, wide(path[k])) - _height_of(ground, wide(path[k - 1]))
            slope = eased(params, rise / ground.cell_size)
            costs[priced] = ground.cell_size * cost_rate(params, slope)
        for leg in range(priced, 0 if is_plain else count):
            costs[leg] = forced_cost(surface, params, corners[leg - 1], corners[leg])
    corners[count], costs[count] = end, forced_cost(surface, params, corners[count - 1], end)
    return count + 1


@inline
def _height_of(surface: Surface, cell: int) -> float:
    return float(np.float64(surface.heights.flat[cell]))


@helper
def _smooth(smoother: TerrainSmoother, corners: Points, costs: Floats, count: int) -> int:
    """Drop each corner whose neighbours can be joined at no greater cost, until none can.

    A pass drops at most every other corner, so it walks the route about once, and a straight
    stretch of n cells takes log n passes. A corner stays `needed` until a neighbour goes.
    """
    needed = smoother.needed
    for k in range(1, count):
        needed[k] = False
    while count > 2:
        kept, k = 1, 1
        while k < count:
            cost, stays = costs[k], True
            if k + 1 < count and not needed[k]:
                around = cost + costs[k + 1]
                direct = _shortcut(smoother, corners[kept - 1], corners[k], corners[k + 1], around)
                if direct < math.inf:
                    cost, stays, needed[kept - 1], k = direct, False, False, k + 1
            corners[kept], costs[kept], needed[kept] = corners[k], cost, stays
            kept, k = kept + 1, k + 1
        if kept == count:
            break
        count = kept
    return count


@inline
def _shortcut(
    smoother: TerrainSmoother, start: complex, corner: complex, end: complex, around: float
) -> float:
    """The cost of leaving out a corner, if that is open and costs no more than the way `around`."""
    if abs(cross(corner - start, end - corner)) < 1e-12 * dot(corner - start, end - corner):
        return around  # It is the same line.
    return _direct_cost(smoother, start, end, around)


@helper
def _direct_cost(smoother: TerrainSmoother, start: complex, end: complex, around: float) -> float:
    """The cost of a line if it is open and no dearer than the way `around`, or else infinity."""
    surface, most = smoother.surface, around * _ROUNDING
    if surely_costs_more(surface, smoother.rates, start, end, most):
        return math.inf
    direct = line_cost(surface, smoother.cost_params, start, end, most)
    return direct if direct < math.inf and keeps_off_holes(surface, start, end) else math.inf


@helper
def _skip_corners(smoother: TerrainSmoother, corners: Points, costs: Floats, count: int) -> int:
    """Drop runs of corners that hold each other in place. Of many, it tries only the whole run."""
    kept, k = 1, 0
    while k + 1 < count:
        start, reached, cost = corners[k], k + 1, costs[k + 1]
        nearest = k + 3 if count <= _FEW_CORNERS else max(count - 1, 3) if k == 0 else count
        for last in range(count - 1, nearest - 1, -1):
            if keeps_off_holes(smoother.surface, start, corners[last]):
                around = 0.0
                for leg in range(k + 1, last + 1):
                    around += costs[leg]
                direct = _direct_cost(smoother, start, corners[last], around)
                if direct < math.inf:
                    reached, cost = last, direct
                    break
        corners[kept], costs[kept], k = corners[reached], cost, reached
        kept += 1
    return kept


@inline
def keeps_off_holes(surface: Surface, start: complex, end: complex) -> bool:
    """Whether a line keeps well off holes, except just by an end that is close to one already."""
    if avoids_holes(surface, start, end, ROOMY):
        return True
    leeway = min(1.5 * surface.cell_size / max(norm(end - start), 1e-9), 1.0)
    first = 0.0 if avoids_holes(surface, start, start, ROOMY) else leeway
    last = 1.0 if avoids_holes(surface, end, end, ROOMY) else 1.0 - leeway
    inner = start + scaled(end - start, first), start + scaled(end - start, last)
    is_roomy = first >= last or avoids_holes(surface, inner[0], inner[1], ROOMY)
    return is_roomy and avoids_holes(surface, start, end, TOUCHING)
