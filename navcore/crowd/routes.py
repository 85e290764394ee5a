"""Where agents' routes are kept. A route is one stretch on foot, or several with links between."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.crowd.agents import DIRECT, NO_ROUTE, ON_TERRAIN, Agent, set_off
from navcore.jit import helper, inline, kernel, wide
from navcore.plane import norm, unit
from navcore.records import Records
from navcore.terrain.jumps import NO_LINK


class Legs(NamedTuple):
    """Routes as they are handed in. Each stretch on foot has two corners or more."""

    corners: Points
    links: Ints  # the id of the link that ends at the corner, or NO_LINK
    seconds: Floats  # the time to cross that link
    zs: Floats  # of the floors under the corners, or ON_TERRAIN


class RouteArrays(NamedTuple):
    """All agents' routes, end to end."""

    corners: Points
    links: Ints
    seconds: Floats
    zs: Floats
    distances: Floats  # along the corners; only differences within one stretch mean anything
    stretch_ends: Ints  # the last corner before the next link, or of the route


ROUTE_TYPES = np.complex128, np.int64, np.float64, np.float64, np.float64, np.int64


def _new_routes(size: int) -> RouteArrays:
    return RouteArrays._make(np.zeros(size, kind) for kind in ROUTE_TYPES)


def on_foot(corners: Points, zs: Floats | float = ON_TERRAIN) -> Legs:
    """Corners as legs with no links among them."""
    count = len(corners)
    return Legs(corners, np.full(count, NO_LINK), np.zeros(count), np.full(count, zs))


class RouteStore:
    """The growing arrays that hold all routes. When they fill, what is still needed is packed."""

    def __init__(self) -> None:
        self.routes, self._used = _new_routes(0), 0

    def assign(self, agents: Records, rows: Ints, legs: Legs, firsts: Ints, stops: Ints) -> None:
        """Start each agent on a route: the corners of `legs` from its `firsts` to its `stops`."""
        count = int((stops - firsts).sum())
        if self._used + count > len(self.routes.corners):
            self.pack(agents, count)
        starts = self._store(legs, firsts, stops)
        agents["route_end"][rows] = starts + stops - firsts - 1
        _begin_routes(agents, rows, starts, self.routes)

    def pack(self, agents: Records, spare: int = 0) -> RouteArrays:
        """Move what is left of the live routes to a new store, and return that much of it."""
        rows = np.flatnonzero(agents["route_end"] != NO_ROUTE)
        firsts, stops = first_corners(agents, rows), agents["route_end"][rows] + 1
        old, self._used = self.routes, 0
        self.routes = _new_routes(2 * (int((stops - firsts).sum()) + spare))
        shifts = self._store(Legs(*old[:4]), firsts, stops, old.distances) - firsts
        agents["leg"][rows] += shifts * (agents["leg"][rows] != NO_ROUTE)
        agents["last_corner"][rows] += shifts
        agents["route_end"][rows] += shifts
        return RouteArrays._make(column[: self._used] for column in self.routes)

    def restore(self, routes: RouteArrays) -> None:
        self.routes, self._used = routes, len(routes.corners)

    def _store(
        self, legs: Legs, firsts: Ints, stops: Ints, distances: Floats | None = None
    ) -> Ints:
        """Append routes, and return where each starts. Given `distances` are kept to the bit."""
        counts, routes = stops - firsts, self.routes
        starts: Ints = self._used + np.cumsum(counts) - counts
        room = np.arange(self._used, self._used + counts.sum())
        sources = room + (firsts - starts).repeat(counts)
        for column, given in zip(routes, legs, strict=False):
            column[room] = given[sources]
        corners, links = routes.corners[room], routes.links[room]
        lengths = np.abs(np.diff(corners, prepend=corners[:1]))
        routes.distances[room] = lengths.cumsum() if distances is None else distances[sources]
        ends = np.union1d(starts + counts, room[links != NO_LINK]) - 1
        routes.stretch_ends[room] = ends[np.searchsorted(ends, room)]
        self._used += len(room)
        return starts


def first_corners(agents: Records, rows: Ints) -> Ints:
    """The first corner that each agent still needs. For one on a link, that is where it got on."""
    legs = agents["leg"][rows]
    return np.where(legs == NO_ROUTE, agents["last_corner"][rows], legs).astype(np.int64)


@kernel
def _begin_routes(agents: Records, rows: Ints, starts: Ints, routes: RouteArrays) -> None:
    for k in range(len(rows)):
        begin_stretch(agents[rows[k]], routes, starts[k])


@helper
def begin_stretch(agent: Agent, routes: RouteArrays, first: int) -> None:
    """Start an agent on the stretch on foot that begins at the corner `first`."""
    agent.last_corner = routes.stretch_ends[first]
    agent.goal, agent.goal_z = routes.corners[agent.last_corner], routes.zs[agent.last_corner]
    begin_leg(agent, routes, first)
    agent.remaining = agent.after_leg + agent.leg_length
    set_off(agent)


@inline
def begin_leg(agent: Agent, routes: RouteArrays, leg: int) -> None:
    agent.leg = leg
    agent.after_leg = routes.distances[agent.last_corner] - routes.distances[wide(leg) + 1]
    lay_leg(agent, complex(routes.corners[leg]), complex(routes.corners[leg + 1]))


@inline
def lay_leg(agent: Agent, start: complex, end: complex) -> None:
    agent.leg_start, agent.leg_heading = start, unit(end - start)
    agent.leg_length, agent.along = norm(end - start), 0.0


@inline
def head_for(agent: Agent, spot: complex, floor_z: float) -> None:
    """Send an agent straight to a spot, with no search."""
    if agent.leg != DIRECT:
        set_off(agent)
        agent.displaced = False
    agent.leg, agent.last_corner, agent.route_end = DIRECT, NO_ROUTE, NO_ROUTE
    agent.goal = agent.destination = spot
    agent.goal_z = agent.destination_z = floor_z
    agent.outdated = agent.goal_moved = False
    agent.needs_plan, agent.after_leg = agent.stuck, 0.0
    lay_leg(agent, agent.position, spot)
    agent.along = agent.leg_length  # A nearer target could fall back into a pocket.
