"""Joins points to the centres of cells, by steps that keep a body's slope limits."""

import math
from enum import IntEnum

import numpy as np

from navcore.arrays import Ints, Points
from navcore.graph import NO_NODE
from navcore.jit import helper, inline, kernel
from navcore.mobility import CostParameters
from navcore.plane import norm, scaled, within
from navcore.terrain.lines import is_gentle, is_ground_between, line_costs, refused_rise
from navcore.terrain.places import Places, centres_of
from navcore.terrain.surface import Surface, centre_of, is_open, node_at, open_node_at

# A route can pass where its ground has no width, as in a gateway of one cell. So an agent beside
# its route may stand this many metres up or down ground that is too steep.
KERB = 0.25
# From a point, in cells, to points in each of the four cells whose centres are round it.
SQUARE = -0.4999 - 0.4999j, 0.4999 - 0.4999j, -0.4999 + 0.4999j, 0.4999 + 0.4999j
_STRIDE = 1.0  # metres in which one that stands there must get off it


class StepDirection(IntEnum):
    """Which step between a point and its cell's centre must keep the slope limits."""

    FROM_CELL = 0  # From the centre of the point's own cell, to which a route's end can move.
    FROM_POINT = 1  # An agent's first step, from where it stands to the centre.
    TO_POINT = 2  # An agent's last step, from the centre to its goal.


def within_sight(
    ground: Surface,
    roomy: Surface,
    params: CostParameters,
    points: Points,
    cells: int,
    step: StepDirection,
) -> Ints:
    """For each point, the nearest open cell of `roomy` that a straight walk on `ground` joins."""
    nodes = np.empty(len(points), np.int64)
    _find_in_sight(ground, roomy, params, Places(points, nodes), cells, int(step))
    return nodes


@kernel
def _find_in_sight(
    ground: Surface, roomy: Surface, params: CostParameters, spots: Places, cells: int, step: int
) -> None:
    points, nodes = spots
    rows, columns = ground.heights.shape
    for i in range(len(points)):
        point = complex(points[i])
        here, nodes[i] = node_at(ground, point), open_node_at(roomy, point)
        centre = centre_of(ground, here)
        if nodes[i] != NO_NODE and not _may_step(ground, params, step, point, centre):
            nodes[i] = NO_NODE
        row, column, least, reach = here // columns, here % columns, math.inf, 1
        while here != NO_NODE and nodes[i] == NO_NODE and reach <= cells:
            for r in range(max(row - reach, 0), min(row + reach + 1, rows)):
                for c in range(max(column - reach, 0), min(column + reach + 1, columns)):
                    centre = centre_of(ground, r * columns + c)
                    if (
                        is_open(roomy, r, c)
                        and norm(centre - point) < least
                        and _may_step(ground, params, step, point, centre)
                        and is_ground_between(ground, point, centre)
                    ):
                        nodes[i], least = r * columns + c, norm(centre - point)
            reach = max(min(2 * reach, cells), reach + 1)


@helper
def _may_step(
    ground: Surface, params: CostParameters, step: int, point: complex, centre: complex
) -> bool:
    if step == StepDirection.FROM_CELL:
        return is_gentle(ground, params, centre_of(ground, node_at(ground, point)), centre)
    if step == StepDirection.TO_POINT:
        return is_gentle(ground, params, centre, point)
    return is_gentle(ground, params, point, centre) or _steps_off_kerb(
        ground, params, point, centre
    )


@inline
def _steps_off_kerb(
    ground: Surface, params: CostParameters, point: complex, centre: complex
) -> bool:
    stride = point + within(centre - point, _STRIDE)
    is_low = refused_rise(ground, params, point, stride) <= 1.2 * KERB
    return is_low and is_gentle(ground, params, stride, centre)


@inline
def cell_at_corner(ground: Surface, point: complex, corner: int) -> int:
    """The cell at one of the four corners of the square of centres round a point, or NO_NODE."""
    return node_at(ground, point + scaled(SQUARE[corner], ground.cell_size))


@helper
def way_off_kerb(ground: Surface, params: CostParameters, point: complex) -> complex:
    """The heading in which a body that stands on a kerb gets off it, or else 0."""
    for heading in (1.0 + 0.0j, 1.0j, -1.0 + 0.0j, -1.0j):
        hair = scaled(heading, 1e-3)
        if is_gentle(ground, params, point, point + hair) or is_gentle(
            ground, params, point - hair, point
        ):
            continue
        if _steps_off_kerb(ground, params, point, point + scaled(heading, _STRIDE) + hair):
            return heading
    return 0.0j


def on_firm_footing(surface: Surface, params: CostParameters, places: Places) -> Places:
    """Move each point that is too steep a step from its cell's centre to that centre."""
    if not params.has_limits:
        return places
    centres = np.where(places.nodes < 0, places.points, centres_of(surface, places.nodes))
    is_steep = np.isinf(line_costs(surface, params, places.points, centres))
    if not params.is_reversible:
        is_steep |= np.isinf(line_costs(surface, params, centres, places.points))
    return Places(np.where(is_steep, centres, places.points), places.nodes)


def off_cliffs(surface: Surface, params: CostParameters, places: Places) -> Places:
    """Move each point from which no step leads to a centre near by to that of its own cell."""
    if not params.has_limits:
        return places
    exits = within_sight(surface, surface, params, places.points, 2, StepDirection.FROM_POINT)
    is_stranded = (exits == NO_NODE) & (places.nodes != NO_NODE)
    centres = centres_of(surface, places.nodes)
    return Places(np.where(is_stranded, centres, places.points), places.nodes)
