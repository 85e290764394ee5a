"""Straight walks over the ground, which cross seams like any edge and keep to their storey."""

import math
from typing import NamedTuple

import numpy as np

from navcore.graph import NO_NODE
from navcore.ground.polygons import (
    CUT,
    NEVER,
    Edge,
    Ground,
    Polygon,
    cell_count,
    closed_since,
    is_terrain,
    mark_of,
    polygon_at,
    terrain_node_at,
)
from navcore.jit import helper, inline, wide
from navcore.mobility import CostParameters, Objective, cost_rate
from navcore.plane import cross, dot, left_of, nearest_on, norm, scaled, unit
from navcore.terrain.lines import cost_in_cells, is_gentle
from navcore.terrain.surface import centre_of, in_cells

# A steeper flight of stairs is taken to be built for climbing, and is costed at this slope, up
# which Tobler's function gives 0.5 m/s.
_STAIRS = 0.3
# A walk runs this far to the left of its line, so that it never meets a vertex or follows an edge.
_ASIDE = 6.18e-5  # m
_MOST_STEPS = 1 << 22  # Only a damaged map could lead a walk round in circles.


class Line(NamedTuple):
    start: complex
    heading: complex
    length: float


class Step(NamedTuple):
    """Where a line leaves a node."""

    along: float  # metres from its start; its length if it ends in this node
    beyond: int  # the next node, or NO_NODE
    width: float  # of any gate there


class Walk(NamedTuple):
    """How far a walk got."""

    node: int  # the last
    along: float
    has_arrived: bool


@inline
def line_between(start: complex, end: complex) -> Line:
    heading = unit(end - start)
    return Line(start + scaled(left_of(heading), _ASIDE), heading, norm(end - start))


@inline
def step_from(ground: Ground, node: int, line: Line, entered: float) -> Step:
    """Leave a node, which the line entered so many metres along."""
    if node < cell_count(ground):
        return _step_from_cell(ground, node, line, entered)
    polygon = polygon_at(ground, node)
    before = cross(line.heading, ground.edges[np.uint32(polygon.first_edge)].start - line.start)
    for number in range(polygon.first_edge, polygon.stop_edge):
        edge: Edge = ground.edges[np.uint32(number)]
        after = cross(line.heading, edge.end - line.start)
        if (before <= 0) & (after > 0):
            crossing = edge.start + scaled(edge.end - edge.start, before / (before - after))
            along = max(dot(crossing - line.start, line.heading), entered)
            return Step(min(along, line.length), wide(edge.beyond), edge.width)
        before = after
    return _step_aside(ground, polygon, line, entered)


@helper
def _step_aside(ground: Ground, polygon: Polygon, line: Line, entered: float) -> Step:
    """Leave a polygon that the line only grazes, by the edge that is nearest to it."""
    here = line.start + scaled(line.heading, entered)
    step, least = Step(entered, wide(NO_NODE), math.inf), math.inf
    for number in range(polygon.first_edge, polygon.stop_edge):
        edge: Edge = ground.edges[number]
        distance = norm(nearest_on(edge.start, edge.end, here) - here)
        if cross(edge.end - edge.start, here - edge.start) < 0 and distance < least:
            step, least = Step(entered, wide(edge.beyond), edge.width), distance
    return step


@inline
def _to_side(offset: float, direction: float, half: float) -> float:
    if abs(direction) < 1e-12:
        return math.inf
    return (math.copysign(half, direction) - offset) / direction


@inline
def _step_from_cell(ground: Ground, cell: int, line: Line, entered: float) -> Step:
    surface, heading = ground.surface, line.heading
    offset, half = line.start - centre_of(surface, cell), surface.cell_size / 2
    across = _to_side(offset.real, heading.real, half)
    upwards = _to_side(offset.imag, heading.imag, half)
    along = max(min(across, upwards), entered)
    if along >= line.length:
        return Step(line.length, wide(NO_NODE), math.inf)
    (rows, columns), (row, column) = surface.heights.shape, divmod(cell, surface.heights.shape[1])
    if across < upwards:
        column += 1 if heading.real > 0 else -1
    else:
        row -= 1 if heading.imag > 0 else -1
    if not (0 <= row < rows and 0 <= column < columns):
        return Step(along, wide(NO_NODE), math.inf)
    beyond = row * columns + column
    if mark_of(ground.marks, beyond) == CUT:
        here, centre = line.start + scaled(heading, along), centre_of(surface, beyond)
        beyond = terrain_node_at(ground, here + scaled(unit(centre - here), 1e-5))
    return Step(along, beyond, math.inf)


@inline
def may_pass(ground: Ground, step: Step, radius: float, since: int) -> bool:
    """Whether a body fits through a step. It may cross barriers of the rank `since` and later."""
    if step.beyond == NO_NODE or step.width < 2 * radius - 1e-6:
        return False
    rank = closed_since(ground, step.beyond)
    return rank == 0 or rank >= since


@inline
def has_ended(step: Step, line: Line) -> bool:
    return step.along >= line.length - 1e-7


@helper
def walk(ground: Ground, node: int, start: complex, end: complex, radius: float) -> Walk:
    """Follow a line until it meets a wall, or a gap too narrow for the radius.

    A body may leave ground that was closed under it, but cross none that closed before that.
    """
    line, entered = line_between(start, end), 0.0
    since = max(closed_since(ground, node), 0) or NEVER
    for _ in range(_MOST_STEPS):
        step = step_from(ground, node, line, entered)
        if has_ended(step, line):
            return Walk(node, line.length, True)
        if not may_pass(ground, step, radius, since):
            return Walk(node, step.along, False)
        node, entered = step.beyond, step.along
    return Walk(node, entered, False)


@inline
def as_climbed(grade: float) -> float:
    """The slope at which time and energy are reckoned on a floor of this grade."""
    return min(max(grade, -_STAIRS), _STAIRS)


@inline
def floor_rate(params: CostParameters, polygon: Polygon, heading: complex, flat: float) -> float:
    """The cost of a horizontal metre of a floor. `flat` is that of level ground."""
    grade = dot(polygon.gradient, heading)
    if grade == 0:
        return flat * polygon.factor
    slope = grade if params.objective == Objective.DISTANCE else as_climbed(grade)
    return cost_rate(params, slope) * polygon.factor


@helper
def priced_walk(
    ground: Ground,
    params: CostParameters,
    node: int,
    start: complex,
    end: complex,
    radius: float,
    forced: bool,
) -> tuple[float, int]:
    """A line's cost and last node. The cost is infinite if the line is too steep, unless `forced`.

    The node is NO_NODE if anything else stops the walk.
    """
    line, entered, total, flat = line_between(start, end), 0.0, 0.0, cost_rate(params, 0.0)
    since, on_terrain_from = max(closed_since(ground, node), 0) or NEVER, 0.0
    for _ in range(_MOST_STEPS):
        step = step_from(ground, node, line, entered)
        is_last = has_ended(step, line)
        if not (is_last or may_pass(ground, step, radius, since)):
            break
        if not is_terrain(ground, node):
            rate = floor_rate(params, polygon_at(ground, node), line.heading, flat)
            total, on_terrain_from = total + rate * (step.along - entered), step.along
        elif is_last or not is_terrain(ground, step.beyond):
            here = start + scaled(line.heading, on_terrain_from)
            there = end if is_last else start + scaled(line.heading, step.along)
            total += _terrain_cost(ground, params, here, there, forced)
        if is_last:
            return total, node
        node, entered = step.beyond, step.along
    return math.inf, wide(NO_NODE)


@inline
def _terrain_cost(
    ground: Ground, params: CostParameters, start: complex, end: complex, forced: bool
) -> float:
    surface = ground.surface
    return cost_in_cells(
        surface, params, in_cells(surface, start), in_cells(surface, end), forced, math.inf
    )


@helper
def gentle_as_far_as(
    ground: Ground, params: CostParameters, node: int, start: complex, end: complex
) -> float:
    """The metres of a line that keep the slope limits, up to any wall. Infinite if all do."""
    if params.max_ground == math.inf:
        return math.inf
    line, entered = line_between(start, end), 0.0
    for _ in range(_MOST_STEPS):
        step = step_from(ground, node, line, entered)
        here = start + scaled(line.heading, entered)
        there = start + scaled(line.heading, step.along)
        is_long = step.along > entered + 1e-3 or (has_ended(step, line) and entered == 0)
        is_judged = is_long and is_terrain(ground, node)
        if is_judged and not is_gentle(ground.surface, params, here, there):
            return entered
        if has_ended(step, line) or not may_pass(ground, step, 0.0, 1):
            break
        node, entered = step.beyond, step.along
    return math.inf
