"""Carries a saved crowd over to a later bake of its map."""

import cmath

import numpy as np

from navcore.crowd import orders
from navcore.crowd.agents import NO_ROUTE, NONE, AgentState, agents_with
from navcore.crowd.crowd import Crowd
from navcore.crowd.planning.dispatcher import Dispatcher
from navcore.crowd.routes import RouteArrays
from navcore.crowd.saving.bakes import Relocation
from navcore.crowd.saving.columns import AGENT_COLUMNS
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.changes import OutlineChange
from navcore.plane import as_rows
from navcore.records import Records
from navcore.terrain.footholds import on_firm_footing
from navcore.terrain.jumps import NO_LINK

_EVERYWHERE = 1e16 + 1e16j
_GOALS = "wanted", "last_goal"
_MOBILITY = [field for name, field in AGENT_COLUMNS.items() if name.startswith("mobility/")]


def move_records(agents: Records, solids: Records, routes: RouteArrays, moves: Relocation) -> None:
    """Put all points, heights and directions in the new bake's local metres."""
    for records, points, zs, directions in (
        (
            agents,
            ("position", "goal", "leg_start", "destination", "rally_point", "home", *_GOALS),
            ("ground_z", "goal_z", "destination_z", "home_z", "wanted_z", "last_goal_z"),
            ("velocity", "leg_heading", "course", "drive_velocity", "slot", "way", "way_out"),
        ),
        (
            solids,
            ("origin", "destination"),
            ("underside", "top"),
            ("turn", "velocity", "drive_velocity"),
        ),
    ):
        for field in points:
            records[field] = moves.points(records[field])
        for field in zs:
            records[field] = moves.zs(records[field])
        for field in directions:
            records[field] *= cmath.rect(1.0, moves.angle)
    routes.corners[:], routes.zs[:] = moves.points(routes.corners), moves.zs(routes.zs)


def take_new_ground(
    crowd: Crowd, dispatcher: Dispatcher, graphs: GraphCache, searches: int
) -> None:
    """Stand the agents on the map as it is. All plan again, and those who can walk on meanwhile."""
    agents = crowd.agents
    for profile in np.unique(agents["profile"]).tolist():
        usual = agents_with(1, {}, graphs.get(graphs.profiles[profile]).cost_params)
        for field in _MOBILITY:
            agents[field][agents["profile"] == profile] = usual[field]
    agents["start_cell"] = agents["destination_cell"] = NONE
    _leave_baked_links(crowd, graphs)
    dispatcher.read_ground()
    _snap_destinations(crowd, graphs.shared.bare_space().snap_distance(None))
    dispatcher.restore(searches, [change_everywhere(graphs)])
    # One who is outdated enters no link, so no route's ids of baked links are ever used.
    orders.outdate(crowd, np.flatnonzero(agents["route_end"] != NO_ROUTE))
    orders.replan(crowd, np.flatnonzero(agents["state"] == AgentState.BLOCKED))


def change_everywhere(graphs: GraphCache) -> OutlineChange:
    """A change that has every agent's footing, goal and route looked at."""
    return OutlineChange(graphs.profiles, -_EVERYWHERE, _EVERYWHERE, opens=False, closes=True)


def _leave_baked_links(crowd: Crowd, graphs: GraphCache) -> None:
    """Those who are on one go straight to its end, since its id may now be another's."""
    links = crowd.agents["link"]
    links[~np.isin(links, [*graphs.shared.links])] = NO_LINK


def _snap_destinations(crowd: Crowd, reach: float) -> None:
    agents, unbound = crowd.agents, (AgentState.IDLE, AgentState.ARRIVED, AgentState.DRIVEN)
    rows = np.flatnonzero(~np.isin(agents["state"], unbound))
    zs = agents["destination_z"][rows]
    given = as_rows(agents["destination"][rows], np.where(np.isfinite(zs), zs, np.nan))
    spots = crowd.on_own_ground(rows, given, reach, on_firm_footing)
    for own, footing in crowd.by_profile(rows):
        found = own[spots.nodes[own] >= 0]
        agents["destination"][rows[found]] = spots.points[found]
        agents["destination_z"][rows[found]] = footing.floor_zs(spots.take(found))
        agents["destination_cell"][rows[found]] = spots.nodes[found]
