"""The result of a search."""

from dataclasses import dataclass
from enum import StrEnum

from navcore.arrays import Floats


class RouteStatus(StrEnum):
    FOUND = "found"
    PARTIAL = "partial"
    UNREACHABLE = "unreachable"
    BUDGET_SPENT = "budget_spent"


@dataclass(frozen=True, eq=False, slots=True)
class Route:
    """A way over the ground. Without one, there are no points, and cost and length are inf."""

    status: RouteStatus
    points: Floats  # (N, 3), local metres; straight lines between them follow the ground
    cost: float  # in the profile's unit
    length: float  # metres, in three dimensions
    expanded: int  # nodes that the search took from its open list
    # For each link that it takes: the link's id, and the index of the point where it is entered.
    links: tuple[tuple[int, int], ...] = ()


# Kernels and the wire know a status by its place here.
STATUSES = tuple(RouteStatus)
