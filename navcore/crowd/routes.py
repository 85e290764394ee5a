"""Where agents' routes are kept. A route is one stretch on foot, or several with links between."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import NO_ROUTE, Agents
from navcore.terrain.jumps import NO_LINK


class Legs(NamedTuple):
    """Routes as they are handed in. Each stretch on foot has two corners or more."""

    corners: Points
    links: Ints  # the id of the link that ends at the corner, or NO_LINK
    seconds: Floats  # that the link takes


class Routes(NamedTuple):
    """All agents' routes, end to end."""

    corners: Points
    links: Ints
    seconds: Floats
    distances: Floats  # along the corners; only differences within one stretch mean anything
    stretch_ends: Ints  # the last corner before the next link, or of the route


def _new_routes(size: int) -> Routes:
    kinds = np.complex128, np.int64, np.float64, np.float64, np.int64
    return Routes._make(np.zeros(size, kind) for kind in kinds)


def on_foot(corners: Points) -> Legs:
    return Legs(corners, np.full(len(corners), NO_LINK), np.zeros(len(corners)))


class RouteStore:
    def __init__(self) -> None:
        self.routes, self._used = _new_routes(0), 0

    def assign(self, agents: Agents, rows: Ints, legs: Legs, firsts: Ints, stops: Ints) -> None:
        """Put each agent at the start of the route from its first to its stop."""
        self._make_room(agents, int((stops - firsts).sum()))
        starts = self._store(legs, firsts, stops)
        agents.route_ends[rows] = starts + stops - firsts - 1
        self.begin_stretch(agents, rows, starts)

    def begin_stretch(self, agents: Agents, rows: Ints, firsts: Ints) -> None:
        agents.legs[rows], agents.alongs[rows] = firsts, 0
        agents.last_corners[rows] = self.routes.stretch_ends[firsts]
        agents.goals[rows] = self.routes.corners[agents.last_corners[rows]]

    def _make_room(self, agents: Agents, count: int) -> None:
        """If the store is full, move what is left of the live routes to a new one."""
        if self._used + count <= len(self.routes.corners):
            return
        rows = np.flatnonzero(agents.route_ends != NO_ROUTE)
        firsts, stops = first_corners(agents, rows), agents.route_ends[rows] + 1
        old, self._used = Legs(*self.routes[:3]), 0
        self.routes = _new_routes(2 * (int((stops - firsts).sum()) + count))
        shifts = self._store(old, firsts, stops) - firsts
        agents.legs[rows] += shifts * (agents.legs[rows] != NO_ROUTE)
        agents.last_corners[rows] += shifts
        agents.route_ends[rows] += shifts

    def _store(self, legs: Legs, firsts: Ints, stops: Ints) -> Ints:
        """Returns where each route now starts."""
        counts, routes = stops - firsts, self.routes
        starts: Ints = self._used + np.cumsum(counts) - counts
        room = np.arange(self._used, self._used + counts.sum())
        corners, links, seconds = (
            column[room + (firsts - starts).repeat(counts)] for column in legs
        )
        routes.corners[room], routes.links[room], routes.seconds[room] = corners, links, seconds
        routes.distances[room] = np.abs(np.diff(corners, prepend=corners[:1])).cumsum()
        ends = np.union1d(starts + counts, room[links != NO_LINK]) - 1
        routes.stretch_ends[room] = ends[np.searchsorted(ends, room)]
        self._used += len(room)
        return starts


def first_corners(agents: Agents, rows: Ints) -> Ints:
    """Of what is left of these agents' routes. For one on a link, that is where it got on."""
    return np.where(agents.legs[rows] == NO_ROUTE, agents.last_corners[rows], agents.legs[rows])
