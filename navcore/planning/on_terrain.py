"""Lines over terrain: smoothed, and with a point wherever their slope changes."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints32, Points
from navcore.jit import helper, inline
from navcore.mobility import Gait, eased
from navcore.plane import norm, scaled
from navcore.planning.lines import CLIMB, Lines, add_effort, add_point
from navcore.search.protocols import NO_NODE
from navcore.terrain.grid import Grid
from navcore.terrain.jumps import Crossings
from navcore.terrain.lines import ROOMY, TOUCHING, Cuts, avoids_holes, cuts_of, line_cost, next_cut
from navcore.terrain.surface import Surface, centre_of, factor_at, height_at, open_node_at

# Lets a straight run merge even when rounding makes the whole a hair dearer than its parts.
_ROUNDING = 1 + 1e-12
_FEW_CORNERS = 12
_UNCUT = Cuts(0.0, math.inf, math.inf, math.inf, math.inf, 0.0)


class OnTerrain(NamedTuple):
    """A `Shaper`."""

    ground: Surface
    surface: Surface  # as the layer has it, with any clearance
    gait: Gait
    graph: Grid
    crossings: Crossings
    needed: Bools = np.zeros(0, np.bool_)  # scratch: by corner

    def with_scratch(self, path_nodes: int) -> "OnTerrain":
        return self._replace(needed=np.empty(path_nodes + 2, np.bool_))

    def centre_at(self, node: int) -> complex:
        return centre_of(self.ground, node)

    def z_at(self, point: complex, node: int) -> float:
        return height_at(self.ground, point)

    def pull_taut(self, path: Ints32, start: complex, end: complex, lines: Lines, used: int) -> int:
        corners, costs = lines.corners[used:], lines.costs[used:]
        count = _lay_out(self, path, start, end, corners)
        count = _smooth(self.surface, self.gait, corners, costs, self.needed, count)
        count = _skip_corners(self.surface, self.gait, corners, costs, count)
        for k in range(used, used + count):
            lines.nodes[k] = NO_NODE
        return count

    def add_leg(
        self, node: int, end: complex, smooth: bool, points: Floats, count: int, total: Floats
    ) -> int:
        return _add_leg(self.ground, self.gait, end, smooth, points, count, total)

    def add_bends(self, link: int, points: Floats, count: int) -> int:
        return count


@helper
def _lay_out(shaper: OnTerrain, path: Ints32, start: complex, end: complex, corners: Points) -> int:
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
        add_effort(gait, run * mean, eased(gait, run, z - height) / run, total)
        total[CLIMB] += max(z - height, 0.0)
        count = add_point(points, count - (abs((z - height) / run - slope) < 1e-9), at, z)
        slope, height = (z - height) / run, z
    return count
