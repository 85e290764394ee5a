"""Lines over a level: pulled taut round its walls, and laid on its stairs."""

import math
from typing import NamedTuple

from navcore.arrays import Floats, Ints32
from navcore.jit import helper, inline, wide
from navcore.level.floors import Floors, centre_of, height_of
from navcore.level.funnel import Funnel, list_gates, new_funnel, pull_through
from navcore.level.walks import (
    as_climbed,
    exit_of,
    factor_of,
    grade_at,
    line_cost,
    node_towards,
    walk_from,
    walk_on,
)
from navcore.mobility import Gait
from navcore.plane import norm, scaled, unit
from navcore.planning.lines import CLIMB, Lines, add_effort, add_point
from navcore.search.protocols import NO_NODE
from navcore.terrain.grid import Grid
from navcore.terrain.jumps import Crossings
from navcore.terrain.surface import Surface


class OnFloors(NamedTuple):
    """A `Shaper`."""

    floors: Floors
    ground: Surface
    surface: Surface  # as the layer has it, with any clearance
    gait: Gait
    graph: Grid
    crossings: Crossings
    gates: Ints32
    funnel: Funnel = new_funnel(0)

    def with_scratch(self, path_nodes: int) -> "OnFloors":
        return self._replace(funnel=new_funnel(path_nodes))

    def centre_at(self, node: int) -> complex:
        return centre_of(self.floors, node)

    def z_at(self, point: complex, node: int) -> float:
        return height_of(self.floors, node)

    def pull_taut(
        self, path: Ints32, cost: float, start: complex, end: complex, lines: Lines, used: int
    ) -> int:
        return _pull_taut(self, path, cost, start, end, lines, used)

    def add_leg(
        self, node: int, end: complex, smooth: bool, points: Floats, count: int, total: Floats
    ) -> int:
        return _add_leg(self, node, end, points, count, total)


@helper
def _pull_taut(
    shaper: OnFloors,
    path: Ints32,
    cost: float,
    start: complex,
    end: complex,
    lines: Lines,
    used: int,
) -> int:
    """An end may lie outside the path's own square, if it is too near a wall or on a block."""
    floors, first, last = shaper.floors, wide(path[0]), wide(path[-1])
    head, tail = centre_of(floors, first), centre_of(floors, last)
    before, after = node_towards(floors, first, head, start), node_towards(floors, last, tail, end)
    lines.corners[used], lines.nodes[used], lines.corners[used + 1] = start, before, head
    stop = used + 1 + int(before != first)
    count = list_gates(floors, shaper.surface, shaper.gates, path, shaper.funnel)
    here, there = complex(lines.corners[stop - 1]), end if after == last else tail
    stop += pull_through(floors, shaper.funnel, count, here, there, lines.corners[stop:])
    lines.corners[stop] = tail
    stop += int(after != last)
    lines.corners[stop] = end
    taut = _price(shaper, lines, used, stop + 1)
    if taut > cost:
        cost += line_cost(floors, shaper.surface, shaper.gait, before, start, head)[0]
        cost += line_cost(floors, shaper.surface, shaper.gait, last, tail, end)[0]
    # The funnel knows nothing of slopes, so its line can cost more than the path.
    if taut > cost * (1 + 1e-9) or lines.nodes[stop] != after:
        stop = _turns_of(floors, path, start, end, lines, used)
        _price(shaper, lines, used, stop + 1)
    return stop + 1 - used


@helper
def _price(shaper: OnFloors, lines: Lines, first: int, stop: int) -> float:
    total = 0.0
    for k in range(first + 1, stop):
        lines.costs[k], lines.nodes[k] = math.inf, NO_NODE
        if lines.nodes[k - 1] != NO_NODE:
            ends = complex(lines.corners[k - 1]), complex(lines.corners[k])
            lines.costs[k], lines.nodes[k] = line_cost(
                shaper.floors, shaper.surface, shaper.gait, lines.nodes[k - 1], ends[0], ends[1]
            )
        total += lines.costs[k]
    return total


@inline
def _turns_of(
    floors: Floors, path: Ints32, start: complex, end: complex, lines: Lines, last: int
) -> int:
    """After the start, the centres at which the path turns, and the end. Returns that one's place."""
    for k in range(len(path)):
        centre = centre_of(floors, path[k])
        if 0 < k < len(path) - 1:
            between = scaled(centre_of(floors, path[k - 1]) + centre_of(floors, path[k + 1]), 0.5)
            if norm(between - centre) < 1e-6:
                continue
        if min(norm(centre - start), norm(centre - end)) > 1e-9:
            last += 1
            lines.corners[last] = centre
    lines.corners[last + 1] = end
    return last + 1


@helper
def _add_leg(
    shaper: OnFloors, node: int, end: complex, points: Floats, count: int, total: Floats
) -> int:
    """Straight lines between the points keep within half a step of the floor."""
    floors, start = shaper.floors, complex(points[count - 1, 0], points[count - 1, 1])
    walk, heading, length = (
        walk_from(floors, node, start, end),
        unit(end - start),
        norm(end - start),
    )
    anchor = last = flat = 0.0  # shares of the leg
    z, low, high, leeway = points[count - 1, 2], -math.inf, math.inf, floors.step / 2 + 1e-3
    while length > 1e-9 and walk.node != NO_NODE:
        leave = exit_of(walk)
        if leave > walk.entered + 1e-9 or leave == 1.0:
            share = (leave - walk.entered) * factor_of(shaper.ground, walk.node)
            if grade := grade_at(floors, walk.node, heading):
                add_effort(shaper.gait, share * length, as_climbed(grade), total)
            flat += 0.0 if grade else share
            at, height = (
                (walk.entered + leave) / 2 if leave < 1 else 1.0,
                height_of(floors, walk.node),
            )
            if not low <= (height - points[count - 1, 2]) / (at - anchor) <= high:
                count = add_point(points, count, start + scaled(end - start, last), z)
                anchor, low, high = last, -math.inf, math.inf
            rise, per_share = height - points[count - 1, 2], 1 / (at - anchor)
            low, high = (
                max(low, (rise - leeway) * per_share),
                min(high, (rise + leeway) * per_share),
            )
            total[CLIMB] += max(height - z, 0.0)
            last, z = at, height
        if leave == 1.0:
            break
        walk = walk_on(floors, walk)
    add_effort(shaper.gait, flat * length, 0.0, total)
    return add_point(points, count, end, z) if length > 1e-9 else count
