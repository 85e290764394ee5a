"""The walls' corners beside a line, which are all that a disc can meet between two clear spots."""

from typing import NamedTuple

from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf_along
from navcore.ground.polygons import Ground, Wall, closed_since, terrain_node_at
from navcore.ground.walks import walk
from navcore.ground.walls import (
    Spot,
    cells_within,
    is_open_cell,
    nearest_wall,
    share_storey,
    spot_on,
)
from navcore.jit import helper, inline, wide
from navcore.plane import left_of, nearest_on, norm, scaled, unit
from navcore.terrain.surface import Surface, is_whole

SIDES = 1.0 + 0.0j, 1.0j, -1.0 + 0.0j, -1.0j
_GRAZE = 0.03  # the share of its radius by which a straight step may cut a corner


class Corner(NamedTuple):
    """A corner that juts into open ground."""

    tip: complex  # just inside it, and so to one side of a line that grazes it
    pivot: complex  # just outside it
    node: int  # under the pivot; NO_NODE if there is no such corner


class Sweep(NamedTuple):
    """A straight move of a disc."""

    node: int  # under its start
    start: complex
    end: complex
    radius: float


@inline
def columns_along(surface: Surface, sweep: Sweep) -> range:
    west, east = min(sweep.start.real, sweep.end.real), max(sweep.start.real, sweep.end.real)
    return cells_within(surface, west - sweep.radius, east + sweep.radius, 0, 0)


@inline
def rows_along(surface: Surface, sweep: Sweep, column: int) -> range:
    """The cells of a column, counted from the south, that a sweep may touch."""
    _, start, end, radius = sweep
    west, east = (start, end) if start.real <= end.real else (end, start)
    width, margin = east.real - west.real, radius + surface.cell_size / 2
    offset = column * surface.cell_size - west.real
    enter = max((offset - margin) / width, 0.0) if width > 0 else 0.0
    leave = min((offset + margin) / width, 1.0) if width > 0 else 1.0
    y0, y1 = west.imag + enter * (east - west).imag, west.imag + leave * (east - west).imag
    return cells_within(surface, min(y0, y1) - radius, max(y0, y1) + radius, 1, 0)


@inline
def corner_of_wall(wall: Wall) -> Corner:
    return Corner(wall.end + scaled(wall.end - wall.pivot, 0.3), wall.pivot, wide(wall.pivot_node))


@helper
def corner_of_cell(ground: Ground, east: int, north: int, side: complex) -> Corner:
    """The corner at the left end of one side of a cell that is not open."""
    surface, slant = ground.surface, side + left_of(side)
    tip = scaled(complex(east, north) + scaled(slant, 0.5), surface.cell_size)
    pivot, juts = tip + scaled(slant, 7e-4), True
    for way in (side, left_of(side), slant):
        juts = juts and is_open_cell(surface, east + int(way.real), north + int(way.imag))
    node = terrain_node_at(ground, pivot) if juts else wide(NO_NODE)
    is_open = node != NO_NODE and not closed_since(ground, node)
    return Corner(tip - scaled(slant, 2e-4), pivot, node if is_open else wide(NO_NODE))


@helper
def passes(ground: Ground, sweep: Sweep, node: int, point: complex) -> bool:
    """Whether a sweep is on the storey of a point of a node, where it goes by that."""
    abreast = nearest_on(sweep.start, sweep.end, point)
    under = walk(ground, sweep.node, sweep.start, abreast, 0.0).node
    here: Spot = spot_on(ground, under, abreast)
    return share_storey(here, spot_on(ground, node, point), ground.body_height)


@helper
def is_clear_to(
    ground: Ground, node: int, start: complex, end: complex, radius: float, rim: int
) -> int:
    """The node at a line's end if a disc can follow it, and otherwise NO_NODE.

    A disc that starts too near a wall may go on, so long as it comes no nearer to any.
    """
    last, _, has_arrived = walk(ground, node, start, end, 0.0)
    if not has_arrived or closed_since(ground, node):
        return last if has_arrived else wide(NO_NODE)
    room = nearest_wall(ground, spot_on(ground, last, end), radius, rim).distance
    kept = (1 - _GRAZE) * radius
    passing = _nearest_corner(ground, Sweep(node, start, end, kept))
    if room >= radius and passing >= kept:
        return last
    before = nearest_wall(ground, spot_on(ground, node, start), radius, rim).distance
    is_no_nearer = room >= before - 1e-9 and passing >= (1 - _GRAZE) * before
    return last if is_no_nearer else wide(NO_NODE)


@helper
def _nearest_corner(ground: Ground, sweep: Sweep) -> float:
    """How near a sweep's middle passes to any corner between its ends, or else its radius."""
    tree, surface, (_, start, end, least) = ground.wall_tree, ground.surface, sweep
    heading = unit(end - start)
    leaf = next_leaf_along(tree, 0, start, end, heading, least)
    while leaf != NO_LEAF:
        least = _nearer(ground, sweep, corner_of_wall(ground.walls[item_at(tree, leaf)]), least)
        leaf = next_leaf_along(tree, leaf + 1, start, end, heading, least)
    if is_whole(surface):
        return least
    for east in columns_along(surface, sweep):
        for north in rows_along(surface, sweep, east):
            if not is_open_cell(surface, east, north):
                for side in SIDES:
                    least = _nearer(ground, sweep, corner_of_cell(ground, east, north, side), least)
    return least


@inline
def _nearer(ground: Ground, sweep: Sweep, corner: Corner, least: float) -> float:
    if corner.node == NO_NODE:
        return least
    span = sweep.end - sweep.start
    offset = (corner.pivot - sweep.start) * unit(span).conjugate()
    is_nearer = 0 < offset.real < norm(span) and abs(offset.imag) < least
    is_met = is_nearer and passes(ground, sweep, corner.node, corner.pivot)
    return abs(offset.imag) if is_met else least
