"""The result of a pathfinding query."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from navcore.arrays import Floats


class RouteStatus(StrEnum):
    """The outcome of a search. Each member is a string, equal to its name in lower case.

    Attributes:
        FOUND: The route reaches its goal.
        PARTIAL: The goal is unreachable, and the route ends as near to it as it can. Only a call
            with `partial` gives this.
        UNREACHABLE: No route leads to the goal. This is known without a search.
        BUDGET_SPENT: The search expanded its `budget` of nodes before it had a route.
    """

    FOUND = "found"
    PARTIAL = "partial"
    UNREACHABLE = "unreachable"
    BUDGET_SPENT = "budget_spent"


@dataclass(frozen=True, eq=False, slots=True)
class Route:
    """A path over the ground, with its cost and measurements.

    Where no path was found, `points` is empty, and `cost`, `length`, `time`, `climb` and `energy`
    are inf. Land cover changes `time` and `energy`; a cost raster and `Map.scale_cost` change only
    `cost`.

    Attributes:
        status: Whether the route reaches its goal.
        points: The path as an (N, 3) array in local metres. Straight lines between the points
            follow the ground.
        cost: What the planner minimised, in the profile's unit: seconds, metres or kilojoules.
        length: Metres along the points, in 3D.
        expanded: How many nodes the search took from its open list.
        links: For each off-mesh link taken, its id and the index of the point where it is entered.
        time: Seconds that an unhindered agent of the profile takes.
        climb: Metres of ascent on foot.
        energy: Kilojoules that such an agent spends.
    """

    status: RouteStatus
    points: Floats
    cost: float
    length: float
    expanded: int
    links: tuple[tuple[int, int], ...] = ()
    time: float = math.inf
    climb: float = math.inf
    energy: float = math.inf


# Kernels and the protocol give a status as its index in this tuple.
STATUSES = tuple(RouteStatus)


def routes_from(points: list[Floats], **others: Iterable[object]) -> list[Route]:
    """Routes from a column for each field. That is four times as fast as making them one by one."""
    routes = list(map(object.__new__, [Route] * len(points)))
    for name, column in {"points": points, **others}.items():
        list(map(getattr(Route, name).__set__, routes, column))
    return routes
