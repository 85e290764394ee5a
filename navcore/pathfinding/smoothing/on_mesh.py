"""Smooths paths over ground with polygons, and lays them on it."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.graph import NO_NODE
from navcore.ground.polygons import (
    LEAST_RADIUS,
    NEVER,
    Ground,
    cell_count,
    is_terrain,
    polygon_at,
    z_at,
)
from navcore.ground.walks import (
    as_climbed,
    has_ended,
    line_between,
    may_pass,
    priced_walk,
    step_from,
)
from navcore.jit import by_reference, helper, inline, wide
from navcore.mobility import CostParameters, cost_rate
from navcore.pathfinding.mesh.graph import MeshGraph, cost_on_foot
from navcore.pathfinding.mesh.links import LinkWays, corners_of
from navcore.pathfinding.smoothing.bends import (
    BEND,
    FREE,
    Bend,
    Walker,
    add_bend,
    cost_to,
    leg_cost,
)
from navcore.pathfinding.smoothing.flanks import list_flanks
from navcore.pathfinding.smoothing.funnel import (
    follow_waypoints,
    ground_under,
    list_posts,
    pull_through,
)
from navcore.pathfinding.smoothing.lines import CLIMB, NO_ROOM, Polylines, add_effort, add_point
from navcore.pathfinding.smoothing.rounding import catch_corners, fall_back, go_round, push_clear
from navcore.pathfinding.smoothing.terrain_legs import add_walk, cost_between
from navcore.pathfinding.smoothing.tightening import tighten
from navcore.plane import dot, norm, scaled
from navcore.records import Records
from navcore.terrain.jumps import Jumps, LinkEnds
from navcore.terrain.surface import Surface, centre_of

_MOST_CORNERS = 256  # within one bend
_TREAD = 0.3  # m over which a route rises by a step between two floors
_KINK = 0.02  # m by which a floor must leave a leg's line for that to get another point


@by_reference
class MeshSmoother(NamedTuple):
    """The `PathSmoother` of ground with polygons."""

    ground: Ground
    bare: Surface  # with the cover that slows a body, and nothing that only costs more
    cost_params: CostParameters
    radius: float
    graph: MeshGraph
    jumps: Jumps
    crossings: LinkEnds
    ways: LinkWays
    rule: int  # the terrain's `ArcRule`
    prices_legs: bool = False
    bends: Records = np.zeros((3, 0), BEND)  # scratch
    corners: Records = np.zeros(0, BEND)

    def with_scratch(self, corners: int) -> "MeshSmoother":
        return self._replace(
            bends=np.empty((3, corners + 8), BEND), corners=np.empty(_MOST_CORNERS, BEND)
        )

    def centre_at(self, node: int) -> complex:
        cells = cell_count(self.ground)
        if node < cells:
            return centre_of(self.ground.surface, node)
        return complex(self.graph.waypoints[node - cells].point)

    def ground_under(self, node: int) -> int:
        return ground_under(self.ground, self.graph.waypoints, node)

    def z_at(self, point: complex, node: int) -> float:
        return z_at(self.ground, node, point)

    def step_cost(self, tail: int, head: int) -> float:
        cost, steps = cost_on_foot(self.graph, tail, head), self.graph.grid.costs
        if cost == math.inf or max(tail, head) >= len(steps):
            return cost
        surface = self.ground.surface
        return cost_between(surface, self.cost_params, self.rule, steps.shape[1], tail, head)

    def pull_taut(
        self, path: Ints32, start: complex, end: complex, lines: Polylines, used: int
    ) -> int:
        return _pull_taut(self, path, start, end, lines, used)

    def add_leg(
        self, node: int, end: complex, smooth: bool, points: Floats, count: int, total: Floats
    ) -> int:
        return _add_leg(self, node, end, smooth, points, count, total)

    def add_bends(self, link: int, points: Floats, count: int) -> int:
        first, stop = corners_of(self.ways, link)
        for k in range(first, min(stop, first + len(points) - 1 - count)):
            corner = self.ways.corners[k]
            count = add_point(points, count, complex(corner[0], corner[1]), corner[2])
        return count


@helper
def _pull_taut(
    smoother: MeshSmoother,
    path: Ints32,
    start: complex,
    end: complex,
    lines: Polylines,
    used: int,
) -> int:
    ground, radius, (taut, clear, line) = smoother.ground, smoother.radius, _rows_of(smoother.bends)
    walker = Walker(ground, smoother.cost_params, radius)
    count = _lay_out(smoother, walker, path, start, end)
    count = tighten(walker, taut, count, clear, smoother.corners)
    is_clear = radius <= LEAST_RADIUS and not cell_count(ground)  # as floors that are inset are
    if is_clear or (count == 2 and norm(end - start) < radius / 2):  # not worth a way to find room
        return _write_taut(walker, taut[:count], lines, used)
    if list_flanks(ground, taut[:count], 2 * radius, line) == NO_ROOM:
        return NO_ROOM
    caught = push_clear(ground, radius, taut, count, clear)
    caught = catch_corners(ground, radius, taut[:count], line, clear, caught)
    for _ in range(count):
        if caught == NO_ROOM:
            return NO_ROOM
        length = _line_round(radius, taut[:count], clear[:caught], line)
        if length == NO_ROOM or used + length >= len(lines.corners):
            return NO_ROOM
        leg = _write(walker, line[:length], lines, used)
        if leg == 0:
            return length
        if line[leg].is_settled:
            break
        # Keeping clear of the walls there would take it over ground that is too steep.
        first, last = int(line[leg - 1].place), int(line[leg].place)
        caught = fall_back(radius, taut[:count], clear, caught, first, last)
    return _write_taut(walker, taut[:count], lines, used)


@helper
def _line_round(radius: float, taut: Records, bends: Records, line: Records) -> int:
    """Write the line that joins a taut path's very ends round some bends. Returns its length."""
    start, end = taut[0].point, taut[len(taut) - 1].point
    length = add_bend(line, 0, start, NO_NODE, FREE) - (bends[0].point == start)
    length = go_round(radius, bends, len(bends), line, length)
    if length != NO_ROOM and line[length - 1].point != end:
        length = add_bend(line, length, end, NO_NODE, FREE)
        line[length - 1].place = len(bends) - 1
    line[0].node, line[0].place = taut[0].node, 0
    return length


@helper
def _write_taut(walker: Walker, taut: Records, lines: Polylines, used: int) -> int:
    if used + len(taut) >= len(lines.corners):
        return NO_ROOM
    for k in range(len(taut)):
        bend: Bend = taut[k]
        cost = cost_to(walker, taut[k - 1], bend) if k else 0.0
        if cost == math.inf:  # It runs along a wall's very face.
            cost = norm(bend.point - taut[k - 1].point) * cost_rate(walker.cost_params, 0.0)
        lines.corners[used + k], lines.nodes[used + k] = bend.point, bend.node
        lines.costs[used + k] = cost
    return len(taut)


@inline
def _rows_of(bends: Records) -> tuple[Records, Records, Records]:
    return bends[0], bends[1], bends[2]


@helper
def _write(walker: Walker, bends: Records, lines: Polylines, used: int) -> int:
    """Price a line and copy it to `lines`. Returns the first bend that it cannot reach, or 0."""
    ground, params, radius = walker
    node, last = wide(bends[0].node), len(bends) - 1
    lines.corners[used], lines.nodes[used] = bends[0].point, node
    for k in range(1, len(bends)):
        here, there = bends[k - 1].point, bends[k].point
        # An end may lie on steep ground, from which the taut path leaves by a cell's centre.
        is_short = norm(there - here) < 2 * radius + ground.surface.cell_size
        is_forced = bends[k].is_settled or (is_short and (k == 1 or k == last))
        cost, node = priced_walk(ground, params, node, here, there, radius, is_forced)
        if cost == math.inf:
            return k
        lines.corners[used + k], lines.nodes[used + k], lines.costs[used + k] = there, node, cost
    return 0


@inline
def _lay_out(
    smoother: MeshSmoother, walker: Walker, path: Ints32, start: complex, end: complex
) -> int:
    """Write the first bends: the centres of whole cells, and a funnel's corners between those."""
    bends, cells, first = smoother.bends[0], cell_count(smoother.ground), 0
    count = add_bend(bends, 0, start, smoother.ground_under(wide(path[0])), FREE)
    for k in range(len(path)):
        node, is_last = wide(path[k]), k == len(path) - 1
        if node >= cells and not is_last:
            continue
        point = end if node >= cells else smoother.centre_at(node)
        if k > first + 1:
            count = _cross_polygons(smoother, walker, path[first : k + 1], point, count)
        is_an_end = (k == 0 and norm(point - start) < 1e-9) or (
            is_last and norm(point - end) < 1e-9
        )
        if node < cells and not is_an_end:
            count = add_bend(bends, count, point, node, FREE)
        first = k
    return add_bend(bends, count, end, smoother.ground_under(wide(path[-1])), FREE)


@helper
def _cross_polygons(
    smoother: MeshSmoother, walker: Walker, path: Ints32, end: complex, count: int
) -> int:
    ground, waypoints, (bends, posts, _) = (
        smoother.ground,
        smoother.graph.waypoints,
        _rows_of(smoother.bends),
    )
    pulled = pull_through(posts, list_posts(ground, waypoints, path, posts), end, bends, count)
    if not cell_count(ground) or walker.cost_params.max_ground == math.inf:
        return pulled
    add_bend(bends, pulled, end, smoother.ground_under(wide(path[-1])), FREE)
    for k in range(count, pulled + 1):  # The funnel knows nothing of slopes.
        if leg_cost(walker, bends[k - 1], bends[k], False) == math.inf:
            return follow_waypoints(ground, waypoints, path, bends, count)
    return pulled


@helper
def _add_leg(
    smoother: MeshSmoother,
    node: int,
    end: complex,
    smooth: bool,
    points: Floats,
    count: int,
    total: Floats,
) -> int:
    """Append a point at each change of slope if `smooth`, and the leg's end in any case."""
    ground, params = smoother.ground, smoother.cost_params
    start = complex(points[count - 1, 0], points[count - 1, 1])
    line, entered, flat, anchor = line_between(start, end), 0.0, 0.0, count
    while line.length > 1e-9 and count + 1 < len(points):
        step = step_from(ground, node, line, entered)
        is_last = (
            has_ended(step, line) or not may_pass(ground, step, 0.0, 1 - NEVER) or step.beyond < 0
        )
        along = line.length if is_last else step.along
        there = end if is_last else start + scaled(line.heading, along)
        if not is_terrain(ground, node):
            polygon, z = polygon_at(ground, node), z_at(ground, node, there)
            past_step = start + scaled(line.heading, min(entered + _TREAD, (entered + along) / 2))
            if (
                abs(
                    z_at(ground, node, start + scaled(line.heading, entered)) - points[count - 1, 2]
                )
                > _KINK
            ):
                count = _add_floor_point(
                    points, count, anchor, past_step, z_at(ground, node, past_step), smooth, total
                )
            grade, metres = dot(polygon.gradient, line.heading), (along - entered) * polygon.slowing
            if grade:
                add_effort(params, metres, as_climbed(grade), total)
            flat += 0.0 if grade else metres
            count = _add_floor_point(points, count, anchor, there, z, smooth, total)
        elif is_last or not is_terrain(ground, step.beyond):
            surfaces = smoother.bare, smoother.bare, smoother.prices_legs
            count = anchor = add_walk(*surfaces, params, there, smooth, points, count, total)
        if is_last:
            break
        node, entered = step.beyond, along
    if flat:
        add_effort(params, flat, 0.0, total)
    return count if count + 1 < len(points) else len(points)


@inline
def _add_floor_point(
    points: Floats, count: int, anchor: int, point: complex, z: float, smooth: bool, total: Floats
) -> int:
    """Append a point, in place of the last if that is from `anchor` on and changes no slope."""
    last, before = points[count - 1], points[max(count - 2, 0)]
    total[CLIMB] += max(z - last[2], 0.0)
    if count > anchor:
        origin = complex(before[0], before[1])
        share = norm(complex(last[0], last[1]) - origin) / (norm(point - origin) + 1e-300)
        count -= not smooth or abs(before[2] + share * (z - before[2]) - last[2]) < _KINK
    return add_point(points, count, point, z)
