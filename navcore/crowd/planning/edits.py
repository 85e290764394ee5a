"""Finds the agents whose routes an edit of the map affects, and has them plan again."""

import numpy as np

from navcore.arrays import Bools, Ints, Points, frozen
from navcore.crowd import orders
from navcore.crowd.agents import NO_ROUTE, NONE, AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.routes import RouteArrays, first_corners
from navcore.jit import kernel
from navcore.pathfinding.graphs.changes import AreaChange, Change, HeightChange, LinkChange
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.search.landmarks import CellSets, lower_bounds
from navcore.records import Records
from navcore.terrain.jumps import NO_LINK
from navcore.terrain.lines import ROOMY, avoids_holes
from navcore.terrain.places import Places, centres_of
from navcore.terrain.rays import cast_rays
from navcore.terrain.surface import Surface

# An agent on ground that was blocked under it walks out, if that takes at most this many cells.
ESCAPE_CELLS = 64
_RALLY_RADII = 100  # radii; a member of a group who is further off than this sets out on its own

RouteChange = AreaChange | LinkChange


def ends_of(graph: ProfileGraph, agents: Records, rows: Ints) -> tuple[Ints, Ints]:
    """The cells at which these agents' routes would begin and end. One on a link gets off first."""
    is_crossing = agents["state"][rows] == AgentState.CROSSING
    here = Places(
        np.where(is_crossing, agents["goal"][rows], agents["position"][rows]),
        np.where(is_crossing, agents["goal_node"][rows], agents["node"][rows]),
    )
    there = Places(agents["destination"][rows], agents["destination_cell"][rows])
    starts, goals = graph.cells_for_agents(here, ESCAPE_CELLS), graph.cells_for_agents(there)
    members = np.flatnonzero(agents["group"][rows] != NONE)
    # Members of a group are given the same cells, so that they get the same route.
    if len(members) and isinstance(graph, TerrainGraph):
        own = agents[rows[members]]
        to_rally = np.abs(own["rally_point"] - own["position"])
        near = ~own["planned"] & (to_rally < _RALLY_RADII * own["radius"])
        _share(graph, starts, members[near], own["position"][near], own["rally_point"][near], True)
        _share(graph, goals, members, own["destination"], own["destination"] - own["slot"], False)
    return starts, goals


def _share(
    graph: ProfileGraph, cells: Ints, places: Ints, points: Points, hubs: Points, outward: bool
) -> None:
    """Set `cells[places]` to the cells of `hubs`, where a straight walk joins hub and point."""
    shared = graph.cells_for(Places(hubs, places))
    ends = points, centres_of(graph.surface, shared)
    is_clear = cast_rays(graph.surface, graph.cost_params, *ends[:: 1 if outward else -1])[0]
    is_clear &= shared >= 0
    cells[places[is_clear]] = shared[is_clear]


def replan(crowd: Crowd, graph: ProfileGraph, rows: Ints, changes: list[Change]) -> None:
    """Have the agents in `rows` ask for new routes, if the changes affect them."""
    agents, gains = crowd.agents, []
    for change in changes:
        if isinstance(change, HeightChange) or graph.profile.name not in change.profiles:
            continue
        if change.cheaper if isinstance(change, AreaChange) else change.added:
            gains.append(change)
        elif isinstance(change, AreaChange) and not change.reshaped:
            orders.outdate(crowd, _routed_through(change, graph, agents, crowd.routes, rows))
        else:
            spoilt = _routed_through(change, graph, agents, crowd.routes, rows)
            orders.halt(crowd, spoilt, AgentState.PLANNING)
    if gains:
        orders.outdate(crowd, _might_gain(gains, graph, agents, rows[~agents["outdated"][rows]]))
        orders.halt(crowd, _no_longer_cut_off(graph, agents, rows), AgentState.PLANNING)


def _routed_through(
    change: RouteChange, graph: ProfileGraph, agents: Records, routes: RouteArrays, rows: Ints
) -> Ints:
    """The rows of the agents whose way ahead takes the link, or passes the cells, that changed."""
    rows = rows.compress(agents["route_end"][rows] != NO_ROUTE)
    firsts, stops = first_corners(agents, rows) + 1, agents["route_end"][rows] + 1
    if isinstance(change, LinkChange):
        uses = np.flatnonzero(routes.links == change.number)
        firsts += agents["state"][rows] == AgentState.CROSSING  # It may finish the crossing.
        return rows.compress(np.searchsorted(uses, firsts) < np.searchsorted(uses, stops))
    (cells, corner), size = graph.plan_of(change.patch), graph.surface.cell_size
    flat = frozen(np.zeros(cells.shape, np.float32))
    margin = ROOMY + (graph.clearance if change.reshaped else 0)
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


def _might_gain(
    changes: list[RouteChange], graph: ProfileGraph, agents: Records, rows: Ints
) -> Ints:
    """The rows of the agents who might now have a cheaper route, by the landmarks' bounds."""
    rows = rows.compress(agents["route_end"][rows] != NO_ROUTE)
    starts, goals = ends_of(graph, agents, rows)
    is_placed = np.minimum(starts, goals) >= 0
    rows, starts, goals = rows[is_placed], starts[is_placed], goals[is_placed]
    bounds, cells = graph.bounds, graph.bounds.cells
    # The rest of a route costs at most the whole, less the least that its past can have cost.
    behind = lower_bounds(bounds, cells, agents["start_cell"][rows], cells, starts)
    left = agents["route_cost"][rows] - behind
    through = np.full(len(rows), np.inf)
    ways = [way for change in changes for way in _new_ways(change, graph)]
    for spots, entry, leave, cost in ways:
        there = lower_bounds(bounds, cells, starts, spots, np.full(len(rows), entry))
        onward = lower_bounds(bounds, spots, np.full(len(rows), leave), cells, goals)
        through = np.minimum(through, there + cost + onward)
    return rows.compress(through < left)


def _new_ways(change: RouteChange, graph: ProfileGraph) -> list[tuple[CellSets, int, int, float]]:
    """The ways that a change opens, as (cell sets, entry set, exit set, least cost between)."""
    if isinstance(change, AreaChange):
        margin = graph.longest_step + (graph.clearance if change.reshaped else 0)
        return [(graph.cell_set_round(change.patch, margin), 0, 0, 0.0)]
    jumps, rows = graph.forward.jumps, np.flatnonzero(graph.crossings.links == change.number)
    return [
        (graph.bounds.cells, jumps.tails[row], jumps.heads[row], jumps.costs[row]) for row in rows
    ]


def _no_longer_cut_off(graph: ProfileGraph, agents: Records, rows: Ints) -> Ints:
    """The rows of the agents that had no way to their goal, and now have one."""
    is_blocked = agents["state"][rows] == AgentState.BLOCKED
    rows = rows.compress(is_blocked & (agents["route_end"][rows] == NO_ROUTE))
    return rows.compress(graph.reach.joined(*ends_of(graph, agents, rows)))
