"""The corners of a path over polygons while it is smoothed, and the legs between them."""

import math
from typing import NamedTuple

from navcore.graph import NO_NODE
from navcore.ground.polygons import Ground
from navcore.ground.walks import priced_walk
from navcore.ground.walls import share_storey, spot_on
from navcore.jit import helper, inline, wide
from navcore.mobility import CostParameters
from navcore.records import Index, Records, record_type

FREE, LEFT, RIGHT = 0, 1, -1


class Bend:
    point: complex
    cost: float  # of the leg that ends here; NaN until it is needed
    place: float  # on the taut path: a bend's number, or half way between two
    node: Index
    first_flank: Index  # of the leg that starts here
    side: Index  # on which the path has the wall's corner that it rounds here, or FREE
    is_settled: bool  # It has been tried, and stays unless a neighbour goes.


BEND = record_type(Bend)


class Walker(NamedTuple):
    """Who walks a path, and where."""

    ground: Ground
    cost_params: CostParameters
    radius: float


@inline
def add_bend(bends: Records, count: int, point: complex, node: int, side: int) -> int:
    bend: Bend = bends[count]
    bend.point, bend.node, bend.side = point, node, side
    bend.cost, bend.is_settled = math.nan, False
    return count + 1


@helper
def leg_cost(walker: Walker, start: Bend, end: Bend, forced: bool) -> float:
    """It is infinite if the line cannot be walked, or passes over or under its end."""
    ground, params, radius = walker
    cost, node = priced_walk(
        ground, params, wide(start.node), start.point, end.point, radius, forced
    )
    if node == end.node or node == NO_NODE:
        return cost
    reached, wanted = spot_on(ground, node, end.point), spot_on(ground, wide(end.node), end.point)
    return cost if share_storey(reached, wanted, ground.body_height) else math.inf


@inline
def cost_to(walker: Walker, before: Bend, bend: Bend) -> float:
    if math.isnan(bend.cost):
        bend.cost = leg_cost(walker, before, bend, True)
    return bend.cost


@inline
def pivot_side(pivot_node: int, side: int) -> int:
    return FREE if pivot_node == NO_NODE else side
