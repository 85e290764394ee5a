"""Plans routes to the end, for `Map`. Worlds plan a slice at a time, in `crowd/planning`."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.graph import NO_NODE
from navcore.pathfinding.batch import Batch, Finished, Queries
from navcore.pathfinding.draping import drape
from navcore.pathfinding.graphs.navmesh_graph import NavmeshGraph
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.planners import Planner, batch_length
from navcore.pathfinding.route import Route, RouteStatus
from navcore.pathfinding.search.protocols import UNLIMITED
from navcore.pathfinding.solver_factories import Method
from navcore.terrain.places import Places, RegionFilter

_ROUTES_BETWEEN_PAUSES = 8  # for each thread, unless one route may read much of a huge file
_MOST_BYTES = 100  # that a large map works out for a cell


class RouteSettings(NamedTuple):
    """The checked arguments of a call that plans routes."""

    graph: ProfileGraph
    method: Method
    smooth: bool
    threads: int
    most_expanded: int = UNLIMITED


def plan_routes(settings: RouteSettings, starts: Places, goals: Places) -> list[Route]:
    if settings.smooth:
        starts = settings.graph.on_firm_footing(starts)
        goals = settings.graph.on_firm_footing(goals)
    else:
        starts, goals = settings.graph.at_nodes(starts), settings.graph.at_nodes(goals)
    if settings.method.model is None:
        return _plan_in_parts(settings, starts, goals)
    routes: dict[int, Route] = {}
    # Equal goals go together, so that no heuristic map is inferred twice.
    waiting = np.argsort(goals.nodes, kind="stable")
    while len(waiting):
        ends = starts.nodes[waiting], goals.nodes[waiting]
        taken, waiting = np.split(waiting, [batch_length(settings.graph, settings.method, *ends)])
        planned = _plan_batch(settings, starts.take(taken), goals.take(taken))
        routes.update(zip(taken.tolist(), planned, strict=True))
    return [routes[index] for index in range(len(routes))]


def _plan_in_parts(settings: RouteSettings, starts: Places, goals: Places) -> list[Route]:
    """On a map that may outgrow its budget, tiles get a chance to leave every few routes."""
    graph, pager = settings.graph, settings.graph.shared.pager
    size = settings.threads * (1 if pager.is_tight else _ROUTES_BETWEEN_PAUSES)
    if len(goals.nodes) <= size or graph.node_count * _MOST_BYTES < pager.budget:
        return _plan_batch(settings, starts, goals)
    routes = []
    for first in range(0, len(goals.nodes), size):
        part = slice(first, first + size)
        routes += _plan_batch(settings, starts.take(part), goals.take(part))
        pager.pause()
    return routes


def _plan_batch(settings: RouteSettings, starts: Places, goals: Places) -> list[Route]:
    graph, method, smooth, threads, most_expanded = settings

    def package(queries: Queries, finished: Finished) -> tuple[Ints, list[Route]]:
        return finished.queries, drape(graph, smooth, queries, finished)

    planner = Planner(graph, method, starts.nodes, goals.nodes, graph.shared.cache)
    if planner.inference is not None:
        planner.inference.finish(threads)
    routes = np.empty(len(goals.nodes), object)
    batch = Batch(graph, planner, starts, goals, package, smooth, threads, most_expanded)
    for queries, planned in batch.finish(threads):
        routes[queries] = np.fromiter(planned, object, len(planned))
    return list(routes)


def plan_partly(
    settings: RouteSettings, starts: Places, goals: Places, given: Floats
) -> list[Route]:
    """Plan routes, but for a goal that is out of reach, to the reachable ground nearest to it.

    `given` holds the goals as the caller gave them, before snapping.
    """
    graph, goals = settings.graph, Places(goals.points.copy(), goals.nodes.copy())
    are_joined = graph.reach.joined(starts.nodes, goals.nodes)
    cut_off = np.flatnonzero(~are_joined & (starts.nodes != NO_NODE))
    # The rim of a cell may be partway up the cliff that cuts the goal off.
    ends = nearest_in_reach(graph, starts.nodes[cut_off], given[cut_off], at_centres=True)
    goals.points[cut_off], goals.nodes[cut_off] = ends
    routes = plan_routes(settings, starts, goals)
    for row in cut_off.tolist():
        if routes[row].status == RouteStatus.FOUND:
            routes[row] = dataclasses.replace(routes[row], status=RouteStatus.PARTIAL)
    return routes


def nearest_in_reach(
    graph: ProfileGraph, starts: Ints, given: Floats, at_centres: bool, uncut: bool = False
) -> Places:
    """For each start, the ground nearest to its point among all that it can reach.

    With `uncut` that is a whole cell or a floor.
    """
    reach, ends = graph.reach, Places(np.zeros(len(starts), complex), np.full(len(starts), NO_NODE))
    components, regions = reach.of(starts), reach.components
    if uncut and isinstance(graph, NavmeshGraph):
        pieces = np.flatnonzero(graph.navmesh.ground.polygons["cell"] >= 0)
        regions = regions.copy()
        regions[graph.navmesh.cells + pieces] = -1
    for component in np.unique(components):
        rows = np.flatnonzero(components == component)
        among = RegionFilter(regions, reach.components_joined_to(starts[rows[0]]))
        points, which = np.unique(given[rows], return_inverse=True, axis=0)
        found = graph.nearest_standing(points, math.inf, among, at_centres)
        ends.points[rows], ends.nodes[rows] = found.take(which)
    return ends


def end_to_end(legs: list[Route]) -> Route:
    """Join legs into one route, as far as the first that falls short of its goal."""
    short = [place for place, leg in enumerate(legs) if leg.status != RouteStatus.FOUND]
    expanded, legs = sum(leg.expanded for leg in legs), legs[: min(short, default=len(legs)) + 1]
    if not len(legs[-1].points):
        return dataclasses.replace(legs[-1], expanded=expanded)
    firsts = np.cumsum([0, *(len(leg.points) - 1 for leg in legs)]).tolist()
    links = [(link, firsts[k] + at) for k, leg in enumerate(legs) for link, at in leg.links]
    points = np.concatenate([legs[0].points[:1], *(leg.points[1:] for leg in legs)])
    measures = "cost", "length", "time", "climb", "energy"
    totals = {name: sum(getattr(leg, name) for leg in legs) for name in measures}
    return Route(legs[-1].status, points, expanded=expanded, links=tuple(links), **totals)


def plan_to_nearest(
    settings: RouteSettings, start: Places, goals: Places
) -> tuple[int | None, Route]:
    """Try the goals in order of their lower bounds, until no other could be cheaper."""
    graph, starts = settings.graph, start.take(np.zeros(len(goals.nodes), np.int64))
    rows = np.flatnonzero(graph.reach.joined(starts.nodes, goals.nodes))
    bounds = graph.lower_bounds(starts.nodes[rows], goals.nodes[rows])
    best, least, expanded = None, math.inf, 0
    for bound, row in sorted(zip(bounds.tolist(), rows.tolist(), strict=True)):
        if bound >= least:
            break
        if expanded > graph.node_count / 4:  # The bounds are loose here, and one field prices all.
            best = int(rows[graph.field(start.nodes, backwards=False)[goals.nodes[rows]].argmin()])
            expanded += graph.node_count
            break
        (route,) = plan_routes(settings._replace(smooth=False), start, goals.take(np.array([row])))
        expanded += route.expanded
        if route.cost < least:
            best, least = row, route.cost
    if best is None:
        return None, Route(RouteStatus.UNREACHABLE, np.zeros((0, 3)), math.inf, math.inf, expanded)
    (route,) = plan_routes(settings, start, goals.take(np.array([best])))
    return best, dataclasses.replace(route, expanded=expanded + route.expanded)
