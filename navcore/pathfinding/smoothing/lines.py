"""Polylines, their measures, and the interface through which cells and polygons smooth them."""

from typing import NamedTuple, Protocol

from navcore.arrays import Floats, Ints, Ints32, Points
from navcore.jit import inline, interface
from navcore.mobility import CostParameters, energy_on, speed_on
from navcore.terrain.jumps import Jumps, LinkEnds

COST, LENGTH, TIME, CLIMB, ENERGY = MEASURES = range(5)
NO_ROOM = -1  # in place of a count, if the scratch or the result is too small


class Polylines(NamedTuple):
    """Several polylines in one array: line i has the corners from bounds[i] to bounds[i + 1].

    On a smooth line, each stretch on foot has two corners or more, even if they coincide.
    """

    corners: Points
    nodes: Ints  # under them, which only polygons need
    costs: Floats  # of the leg that ends at each corner
    links: Ints  # the id of the link that is that leg, or NO_LINK
    bounds: Ints


@interface
class PathSmoother(Protocol):
    """Straightens paths and lays them on the ground, for one profile on one kind of map."""

    @property
    def cost_params(self) -> CostParameters: ...

    @property
    def jumps(self) -> Jumps: ...

    @property
    def crossings(self) -> LinkEnds: ...

    @property
    def prices_legs(self) -> bool:
        """Whether `add_leg` adds the cost of a leg that is not smooth, which spares finding it."""

    def with_scratch(self, corners: int) -> "PathSmoother":
        """A copy with scratch for lines of this many corners. Only Python can call this."""

    def centre_at(self, node: int) -> complex: ...

    def ground_under(self, node: int) -> int:
        """The node of the ground on which a node of the graph lies."""

    def step_cost(self, tail: int, head: int) -> float:
        """The cost of the arc between two nodes that is no link, or infinity."""

    def z_at(self, point: complex, node: int) -> float: ...

    def pull_taut(
        self, path: Ints32, start: complex, end: complex, lines: Polylines, used: int
    ) -> int:
        """Smooth a path without links into `lines[used:]`. Returns its corners, or NO_ROOM."""

    def add_leg(
        self, node: int, end: complex, smooth: bool, points: Floats, count: int, total: Floats
    ) -> int:
        """Append a straight leg's 3D points, add its measures to `total`, and return the count."""

    def add_bends(self, link: int, points: Floats, count: int) -> int:
        """Append the corners between a link's two ends, and return the new count of points."""


@inline
def add_point(points: Floats, count: int, point: complex, height: float) -> int:
    points[count, 0], points[count, 1], points[count, 2] = point.real, point.imag, height
    return count + 1


@inline
def add_effort(params: CostParameters, metres: float, slope: float, total: Floats) -> float:
    """Add the time and energy of some horizontal metres, already scaled by any land cover.

    Returns the speed.
    """
    speed = speed_on(params, slope)
    total[TIME] += metres / speed
    total[ENERGY] += metres * energy_on(params, slope, speed)
    return speed
