"""Finds the agents whose routes an edit of the map affects, and has them plan again."""

import math
from typing import Any

import numpy as np

from navcore.arrays import Bools, Ints, Points
from navcore.crowd import orders
from navcore.crowd.agents import NO_ROUTE, NONE, AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.planning.spoilt_routes import IS_CUT, MISSES, fates_of
from navcore.crowd.routes import RouteArrays, first_corners
from navcore.jit import kernel
from navcore.pathfinding.graphs.changes import (
    AreaChange,
    Change,
    HeightChange,
    LinkChange,
    OutlineChange,
)
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.search.landmarks import CellSets, lower_bounds
from navcore.plane import as_rows
from navcore.records import Records
from navcore.terrain.footholds import SQUARE
from navcore.terrain.jumps import NO_LINK
from navcore.terrain.lines import ROOMY, avoids_holes
from navcore.terrain.places import Places
from navcore.terrain.surface import Surface, heights_at

_RALLY_RADII = 100  # radii; a member of a group who is further off than this sets out on its own

RouteChange = AreaChange | OutlineChange | LinkChange


def ends_of(graph: ProfileGraph, crowd: Crowd, rows: Ints) -> tuple[Places, Places]:
    """Where these agents' routes would begin and end. One on a link gets off first."""
    agents, rows_of = crowd.agents, crowd.footings.rows_of
    is_crossing = agents["state"][rows] == AgentState.CROSSING
    here = rows_of(
        np.where(is_crossing, agents["goal"][rows], agents["position"][rows]),
        np.where(is_crossing, agents["goal_z"][rows], crowd.floor_zs(rows)),
    )
    there = rows_of(agents["destination"][rows], agents["destination_z"][rows])
    starts, goals = graph.agents_ends(here, True), graph.agents_ends(there, False)
    if graph.cost_params.has_limits and not graph.shared.is_level:
        _join(graph, starts, goals)
    has_no_tour = agents["via_first"][rows] == agents["via_stop"][rows]
    members = np.flatnonzero((agents["group"][rows] != NONE) & has_no_tour)
    # Members of a group are given the same cells, so that they get the same route.
    if len(members) and not graph.shared.is_level:
        own = agents[rows[members]]
        to_rally = np.abs(own["rally_point"] - own["position"])
        near = ~own["planned"] & (to_rally < _RALLY_RADII * own["radius"])
        _share(graph, starts, members[near], own["rally_point"][near], True)
        _share(graph, goals, members, own["destination"] - own["slot"], False)
    return starts, goals


def _join(graph: ProfileGraph, starts: Places, goals: Places) -> None:
    """On the lip of a cliff the nearest centre may be cut off, though the next is not."""
    space, surface = graph.space, graph.space.surface
    lost = np.flatnonzero(starts.nodes < surface.heights.size)
    for corner in SQUARE:
        lost = lost[~graph.reach.joined(starts.nodes[lost], goals.nodes[lost])]
        if not len(lost):
            return
        points = starts.points[lost]
        cells = space.under(as_rows(points + corner * surface.cell_size, np.nan)).nodes
        some = (cells >= 0) & (cells < surface.heights.size) & (starts.nodes[lost] >= 0)
        line = as_rows(points[some], np.nan), space.rows_of(space.centres(cells[some]))
        line[0][:, 2] = heights_at(surface, points[some])
        some[some] = space.cast_rays(graph.cost_params, graph.radius, *line)[0]
        starts.nodes[lost[some]] = cells[some]


def _share(graph: ProfileGraph, ends: Places, members: Ints, hubs: Points, outward: bool) -> None:
    """Give members the cells of their `hubs`, where a straight walk on terrain joins the two."""
    space, cells = graph.space, graph.space.surface.heights.size
    shared = space.under(as_rows(hubs, np.nan)).nodes
    both = np.array([shared, ends.nodes[members]])
    some = ((both >= 0) & (both < cells)).all(axis=0)
    members, shared = members[some], shared[some]
    line = space.rows_of(ends.take(members)), space.rows_of(space.centres(shared))
    is_clear = space.cast_rays(graph.cost_params, graph.radius, *line[:: 1 if outward else -1])[0]
    ends.nodes[members[is_clear]] = shared[is_clear]


def replan(crowd: Crowd, graph: ProfileGraph, rows: Ints, changes: list[Change]) -> None:
    """Have the agents in `rows` ask for new routes, if the changes affect them."""
    agents, gains = crowd.agents, list[RouteChange]()
    for change in changes if len(rows) else ():
        if isinstance(change, HeightChange) or graph.profile.name not in change.profiles:
            continue
        if isinstance(change, OutlineChange):
            _follow_outlines(crowd, graph, rows, change)
            gains += [change] * change.opens
        elif change.cheaper if isinstance(change, AreaChange) else change.added:
            gains.append(change)
        elif isinstance(change, AreaChange) and not change.reshaped:
            orders.outdate(crowd, _routed_through(change, graph, agents, crowd.routes, rows))
        else:
            spoilt = _routed_through(change, graph, agents, crowd.routes, rows)
            orders.halt(crowd, spoilt, AgentState.PLANNING)
    if gains:
        orders.outdate(crowd, _might_gain(gains, graph, crowd, rows[~agents["outdated"][rows]]))
        orders.halt(crowd, _no_longer_cut_off(graph, crowd, rows), AgentState.PLANNING)


def _follow_outlines(crowd: Crowd, graph: ProfileGraph, rows: Ints, change: OutlineChange) -> None:
    """Stop those whose routes can no longer be walked, and outdate those that may cost more."""
    agents, routes = crowd.agents, crowd.routes
    rows = rows.compress(agents["route_end"][rows] != NO_ROUTE)
    if not len(rows) or not (change.closes or change.costs_more):
        return
    fates = fates_of(crowd, rows, change.low, change.high)
    if change.costs_more:
        orders.outdate(crowd, rows[fates != MISSES])
    if change.closes:
        is_gone = (routes.links != NO_LINK) & ~np.isin(routes.links, graph.crossings.links)
        is_cut = (fates == IS_CUT) | _take_links(agents, rows, np.flatnonzero(is_gone))
        orders.halt(crowd, rows[is_cut], AgentState.PLANNING)


def _take_links(agents: Records, rows: Ints, exits: Ints) -> Bools:
    """Whether any of these corners ends a link ahead of each agent. One on a link may finish it."""
    firsts = first_corners(agents, rows) + 1 + (agents["state"][rows] == AgentState.CROSSING)
    stops = agents["route_end"][rows] + 1
    return np.asarray(np.searchsorted(exits, firsts) < np.searchsorted(exits, stops))


def _routed_through(
    change: AreaChange | LinkChange,
    graph: ProfileGraph,
    agents: Records,
    routes: RouteArrays,
    rows: Ints,
) -> Ints:
    """The rows of the agents whose way ahead takes the link, or passes the cells, that changed."""
    rows = rows.compress(agents["route_end"][rows] != NO_ROUTE)
    if isinstance(change, LinkChange):
        return rows.compress(
            _take_links(agents, rows, np.flatnonzero(routes.links == change.number))
        )
    firsts, stops = first_corners(agents, rows) + 1, agents["route_end"][rows] + 1
    (window, cells), surface = change.patch, graph.space.surface
    size, flat = surface.cell_size, np.zeros(cells.shape, np.float32)
    corner = complex(window.left, len(surface.heights) - window.bottom) * size
    margin = max(ROOMY, 0.5 + graph.radius / size if change.reshaped else 0.0)
    passes = np.empty(len(rows), np.bool_)
    area = Surface(flat, size, False, cells.astype(np.int32))
    _find_passing(area, corner, margin, routes, agents["position"][rows], firsts, stops, passes)
    return rows.compress(passes)


@kernel
def _find_passing(
    area: Surface,
    corner: complex,
    margin: float,
    routes: RouteArrays,
    positions: Points,
    firsts: Ints,
    stops: Ints,
    passes: Bools,
) -> None:
    """Fill `passes` with whether each route comes within `margin` cells of the changed cells.

    Those are the closed cells of `area`, whose origin is at `corner`.
    """
    for i in range(len(passes)):
        here, passes[i] = positions[i], False
        for k in range(firsts[i], stops[i]):
            if routes.links[k] == NO_LINK and not avoids_holes(
                area, here - corner, routes.corners[k] - corner, margin
            ):
                passes[i] = True
                break
            here = routes.corners[k]


def _might_gain(changes: list[RouteChange], graph: ProfileGraph, crowd: Crowd, rows: Ints) -> Ints:
    """The rows of the agents who might now have a cheaper route, by the landmarks' bounds."""
    agents = crowd.agents
    if not len(rows := rows.compress(agents["route_end"][rows] != NO_ROUTE)):
        return rows
    starts, goals = (ends.nodes for ends in ends_of(graph, crowd, rows))
    is_placed = np.minimum(starts, goals) >= 0
    rows, starts, goals = rows[is_placed], starts[is_placed], goals[is_placed]
    # The rest of a route costs at most the whole, less the least that its past can have cost.
    firsts = np.where(agents["start_cell"][rows] == NONE, starts, agents["start_cell"][rows])
    left = agents["route_cost"][rows] - graph.lower_bounds(firsts, starts)
    through, here, there = np.full(len(rows), np.inf), graph.sets_of(starts), graph.sets_of(goals)
    for change in changes:
        for sets, entry, leave, cost in _new_ways(change, graph):
            before = lower_bounds(graph.bounds, *here, sets, np.full(len(rows), entry))
            after = lower_bounds(graph.bounds, sets, np.full(len(rows), leave), *there)
            through = np.minimum(through, cost + before + after)
    return rows.compress(through < left)


def _new_ways(change: RouteChange, graph: ProfileGraph) -> list[tuple[CellSets, int, int, Any]]:
    """The ways that a change opens, as (cell sets, entry set, exit set, least cost between)."""
    if isinstance(change, OutlineChange):
        margin = complex(graph.radius, graph.radius)
        return [(graph.set_within(change.low - margin, change.high + margin), 0, 0, 0.0)]
    if isinstance(change, AreaChange):
        cells = math.ceil(graph.radius / graph.space.surface.cell_size) if change.reshaped else 0
        margin_cells = graph.info.graph.neighbours // 8 + cells
        return [(graph.cell_set_round(change.patch, margin_cells), 0, 0, 0.0)]
    jumps, rows = graph.jumps, np.flatnonzero(graph.crossings.links == change.number)
    sets, ends = graph.sets_of(np.append(jumps.tails[rows], jumps.heads[rows]))
    return [(sets, ends[k], ends[len(rows) + k], jumps.costs[row]) for k, row in enumerate(rows)]


def _no_longer_cut_off(graph: ProfileGraph, crowd: Crowd, rows: Ints) -> Ints:
    """The rows of the agents that had no way to their goal, and now have one."""
    is_blocked = crowd.agents["state"][rows] == AgentState.BLOCKED
    if not len(rows := rows.compress(is_blocked & (crowd.agents["route_end"][rows] == NO_ROUTE))):
        return rows
    return rows.compress(graph.reach.joined(*(ends.nodes for ends in ends_of(graph, crowd, rows))))
