"""Lists the corners that flank a taut path, each with the side on which the path passes it.

A wider body has to pass each on that same side, however far its own line is pushed from the path.
"""

from navcore.graph import NO_NODE
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf_along
from navcore.ground.corners import (
    SIDES,
    Corner,
    Sweep,
    columns_along,
    corner_of_cell,
    corner_of_wall,
    rows_along,
)
from navcore.ground.polygons import Ground
from navcore.ground.walls import is_open_cell
from navcore.jit import helper, inline, wide
from navcore.pathfinding.smoothing.bends import LEFT, RIGHT, add_bend
from navcore.pathfinding.smoothing.lines import NO_ROOM
from navcore.plane import cross, dot, nearest_on, norm, unit
from navcore.records import Records
from navcore.terrain.surface import is_whole


@inline
def sweep_of(taut: Records, leg: int, radius: float) -> Sweep:
    return Sweep(wide(taut[leg].node), taut[leg].point, taut[leg + 1].point, radius)


@helper
def list_flanks(ground: Ground, taut: Records, reach: float, flanks: Records) -> int:
    """Write the corners within `reach`, leg by leg. Returns how many there are, or NO_ROOM."""
    tree, surface, count = ground.wall_tree, ground.surface, 0
    for leg in range(len(taut) - 1):
        sweep = sweep_of(taut, leg, reach)
        heading, taut[leg].first_flank = unit(sweep.end - sweep.start), count
        leaf = next_leaf_along(tree, 0, sweep.start, sweep.end, heading, reach)
        while leaf != NO_LEAF:
            corner = corner_of_wall(ground.walls[item_at(tree, leaf)])
            count = _add_flank(taut, leg, reach, corner, flanks, count)
            leaf = next_leaf_along(tree, leaf + 1, sweep.start, sweep.end, heading, reach)
        for east in range(0) if is_whole(surface) else columns_along(surface, sweep):
            for north in rows_along(surface, sweep, east):
                if not is_open_cell(surface, east, north):
                    for side in SIDES:
                        corner = corner_of_cell(ground, east, north, side)
                        count = _add_flank(taut, leg, reach, corner, flanks, count)
    taut[len(taut) - 1].first_flank = count
    return NO_ROOM if count == len(flanks) else count


@helper
def _add_flank(
    taut: Records, leg: int, reach: float, corner: Corner, flanks: Records, count: int
) -> int:
    start, end, tip = taut[leg].point, taut[leg + 1].point, corner.tip
    is_near = corner.node != NO_NODE and norm(nearest_on(start, end, tip) - tip) < reach
    if not is_near or count == len(flanks) or (leg and dot(end - start, tip - start) < 0):
        return count
    aside, place = cross(end - start, tip - start), leg + 0.5
    if leg + 2 < len(taut) and dot(end - start, tip - end) > 0:
        onward, place = unit(taut[leg + 2].point - end), leg + 1.0
        if dot(onward, tip - end) >= 0:
            return count
        aside = cross(unit(end - start) + onward, tip - end)  # It lies outside the bend.
    add_bend(flanks, count, corner.pivot, corner.node, LEFT if aside > 0 else RIGHT)
    flanks[count].place = place
    return count + 1
