"""Pulls a path taut: a bend goes if the line past it, or round the corners in it, costs less."""

import math

from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, lower_corner, next_leaf, upper_corner
from navcore.ground.corners import corner_of_wall
from navcore.ground.polygons import HAIR, Ground, Wall, cell_count, is_terrain, z_at
from navcore.ground.walks import walk
from navcore.jit import helper, inline, wide
from navcore.pathfinding.smoothing.bends import (
    FREE,
    LEFT,
    RIGHT,
    Bend,
    Walker,
    add_bend,
    cost_to,
    leg_cost,
)
from navcore.pathfinding.smoothing.on_terrain import keeps_off_holes
from navcore.plane import cross, dot, norm, unit
from navcore.records import Records

# Lets a straight run merge even when rounding makes the whole a hair dearer than its parts.
_ROUNDING = 1 + 1e-12
_MOST_PASSES = 64


@helper
def tighten(walker: Walker, bends: Records, count: int, spare: Records, corners: Records) -> int:
    """Returns the new number of bends. `spare` is as long as they are, and `corners` is scratch.

    A pass drops at most every other bend, so a straight stretch of n cells takes log n passes.
    """
    for _ in range(_MOST_PASSES):
        spare[0], kept, k, has_changed = bends[0], 1, 1, False
        while k < count:
            spare[kept] = bends[k]
            found = -1
            if k + 1 < count and not bends[k].is_settled:
                room = min(len(spare) - count + k, kept + len(corners))
                found = _try_without(walker, spare[kept - 1 : room], bends[k + 1], corners)
            if found < 0:
                spare[kept].is_settled, kept, k = True, kept + 1, k + 1
                continue
            spare[kept - 1].is_settled, has_changed = False, True
            kept, k = kept + found, k + 2
        if not has_changed:
            break
        count = kept
        for k in range(count):
            bends[k] = spare[k]
    return count


@inline
def _try_without(walker: Walker, line: Records, end: Bend, corners: Records) -> int:
    """Try to replace `line[1]`, between `line[0]` and the end. Returns -1 if it has to stay.

    Otherwise it writes what follows `line[0]`, as far as the end, and returns how many that is.
    """
    ground, start, bend = walker.ground, line[0], line[1]
    incoming, outgoing = bend.point - start.point, end.point - bend.point
    turn, count = cross(incoming, outgoing), 0
    if bend.side * turn > 0:
        return -1
    if abs(turn) <= 1e-12 * dot(incoming, outgoing):  # It is the same line.
        cost = bend.cost + end.cost
        line[1] = end
        line[1].cost, line[1].is_settled = cost, False
        return 1
    if not walk(ground, wide(start.node), start.point, end.point, walker.radius).has_arrived:
        count = _wrap(ground, start, bend, end, corners, len(line) - 2)
        if not count:
            return -1
    elif _grazes_hole(walker, start, bend, end):
        return -1
    return _adopt(walker, line, end, corners, count)


@inline
def _grazes_hole(walker: Walker, start: Bend, bend: Bend, end: Bend) -> bool:
    """Whether a line among whole cells comes nearer to a hole than a path of cells does."""
    surface = walker.ground.surface
    is_among_cells = max(start.node, bend.node, end.node) < cell_count(walker.ground)
    is_slim = 2 * walker.radius <= surface.cell_size  # A wider body is pushed clear later.
    return is_among_cells and is_slim and not keeps_off_holes(surface, start.point, end.point)


@helper
def _adopt(walker: Walker, line: Records, end: Bend, corners: Records, count: int) -> int:
    """Go by the first `count` corners in place of `line[1]`, unless that costs more."""
    spare = (cost_to(walker, line[0], line[1]) + cost_to(walker, line[1], end)) * _ROUNDING
    corners[count] = end
    for k in range(count + 1):
        corners[k].cost = leg_cost(walker, corners[k - 1] if k else line[0], corners[k], False)
        spare -= corners[k].cost
        if not spare >= 0:
            return -1
    for k in range(count + 1):
        line[k + 1] = corners[k]
        line[k + 1].is_settled = False
    return count + 1


@helper
def _wrap(ground: Ground, start: Bend, bend: Bend, end: Bend, corners: Records, most: int) -> int:
    """Write the convex hull of the walls' corners within a bend's triangle, by gift wrapping."""
    side = LEFT if cross(bend.point - start.point, end.point - bend.point) > 0 else RIGHT
    found, count, here = _corners_within(ground, start, bend, end, side, corners), 0, start.point
    while count < most:
        best, aim = -1, end.point
        for k in range(count, found):
            offset = corners[k].point - here
            is_apart = min(norm(offset), norm(corners[k].point - end.point)) > HAIR
            if is_apart and side * cross(unit(aim - here), offset) < -1e-9:
                best, aim = k, corners[k].point
        if best < 0:
            return count
        node = wide(corners[best].node)
        corners[best] = corners[count]
        count, here = add_bend(corners, count, aim, node, side), aim
    return 0


@inline
def _corners_within(
    ground: Ground, start: Bend, bend: Bend, end: Bend, side: int, corners: Records
) -> int:
    a, b, c, tree, count = start.point, bend.point, end.point, ground.wall_tree, 0
    lowest, highest, has_terrain = math.inf, -math.inf, False
    for one in (start, bend, end):
        z = z_at(ground, wide(one.node), one.point)
        lowest, highest = min(lowest, z), max(highest, z)
        has_terrain |= is_terrain(ground, wide(one.node))
    low, high = lower_corner(a, lower_corner(b, c)), upper_corner(a, upper_corner(b, c))
    leaf = next_leaf(tree, 0, low, high, 0.0)
    while leaf != NO_LEAF and count < len(corners) - 1:
        wall: Wall = ground.walls[item_at(tree, leaf)]
        leaf, point = next_leaf(tree, leaf + 1, low, high, 0.0), wall.pivot
        if wall.pivot_node == NO_NODE or side * cross(a - c, point - c) <= 0:
            continue
        tip = corner_of_wall(wall).tip
        inside = min(side * cross(b - a, tip - a), side * cross(c - b, tip - b))
        is_level = lowest - ground.body_height / 2 < wall.end_z < highest + ground.body_height / 2
        if inside > 0 and (is_level or (has_terrain and wall.on_terrain)):
            count = add_bend(corners, count, point, wide(wall.pivot_node), FREE)
    return count
