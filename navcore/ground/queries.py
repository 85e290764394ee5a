"""Rays, room and random points on ground with polygons, for many points at once."""

import math

from navcore.arrays import Bools, Ints, Points
from navcore.graph import NO_NODE
from navcore.ground.corners import is_clear_to
from navcore.ground.polygons import (
    HAIR,
    Ground,
    Wall,
    cell_count,
    closed_since,
    holds,
    is_whole_cell,
    polygon_at,
)
from navcore.ground.walks import gentle_as_far_as, walk
from navcore.ground.walls import cells_within, nearest_wall, rim_for, spot_on
from navcore.jit import helper, inline, kernel
from navcore.mobility import CostParameters
from navcore.plane import nearest_on, norm, scaled, unit
from navcore.records import Records
from navcore.terrain.surface import Surface


@kernel
def cast_rays(
    ground: Ground,
    params: CostParameters,
    radius: float,
    starts: Points,
    ends: Points,
    nodes: Ints,
    clear: Bools,
) -> None:
    """Fill `clear`, and move each end back to the last point in reach. `nodes` follow the rays."""
    for i in range(len(ends)):
        start, end, node = complex(starts[i]), complex(ends[i]), nodes[i]
        length, along = norm(end - start), 0.0
        is_open = node != NO_NODE and not closed_since(ground, node)
        if is_open and _has_room(ground, node, start, radius):
            along = _free_length(ground, params, node, start, end, radius)
            ends[i] = end if along == length else start + scaled(unit(end - start), along)
            nodes[i], clear[i] = walk(ground, node, start, ends[i], 0.0).node, along == length
        else:
            ends[i], clear[i] = start, False


@inline
def _has_room(ground: Ground, node: int, point: complex, radius: float) -> bool:
    spot = spot_on(ground, node, point)
    return nearest_wall(ground, spot, radius, rim_for(ground, radius)).distance >= radius - 1e-6


@helper
def _free_length(
    ground: Ground, params: CostParameters, node: int, start: complex, end: complex, radius: float
) -> float:
    heading, rim = unit(end - start), rim_for(ground, radius)
    _, high, has_arrived = walk(ground, node, start, end, 0.0)
    high = high if has_arrived else max(high - HAIR, 0.0)
    high = min(high, gentle_as_far_as(ground, params, node, start, start + scaled(heading, high)))
    low, middle = 0.0 if radius else high, high
    while high - low > HAIR:
        spot = start + scaled(heading, middle)
        is_clear = is_clear_to(ground, node, start, spot, radius - 1e-6, rim) != NO_NODE
        low, high = (middle, high) if is_clear else (low, middle)
        middle = (low + high) / 2
    return high if high <= HAIR else low


@kernel
def find_standing(ground: Ground, radius: float, points: Points, nodes: Ints, found: Bools) -> None:
    """Write whether each point lies in its node, and is `radius` from all walls."""
    for i in range(len(points)):
        node, point = nodes[i], complex(points[i])
        if node < cell_count(ground):
            is_inside = is_whole_cell(ground.marks, node)
        else:
            is_inside = holds(ground.edges, polygon_at(ground, node), point)
        found[i] = is_inside and _has_room(ground, node, point, radius)


@kernel
def find_cramped_cells(surface: Surface, walls: Records, radius: float, found: Bools) -> None:
    """Mark each cell whose centre is within `radius` of a wall on terrain."""
    rows, columns = surface.heights.shape
    for number in range(len(walls)):
        wall: Wall = walls[number]
        middle, reach = scaled(wall.start + wall.end, 0.5), radius + norm(wall.end - wall.start) / 2
        reach = reach if wall.on_terrain else -math.inf
        for north in cells_within(surface, middle.imag - reach, middle.imag + reach, 1, 0):
            for east in cells_within(surface, middle.real - reach, middle.real + reach, 0, 0):
                centre = scaled(complex(east, north), surface.cell_size)
                if norm(nearest_on(wall.start, wall.end, centre) - centre) < radius - 1e-6:
                    found[(rows - 1 - north) * columns + east] = True
