"""Reads agents, obstacles and routes. Kernels check no bounds, so every index is checked here."""

import math

import numpy as np

from navcore import limits
from navcore.crowd.agents import DIRECT, NO_ROUTE, NONE, AgentState, agents_with, new_agents
from navcore.crowd.crowd import Spots
from navcore.crowd.obstacles import SOLID, Solid
from navcore.crowd.parameters import profile_defaults
from navcore.crowd.policy import ACTIONS, TABLE_SHAPE
from navcore.crowd.reasons import Cause
from navcore.crowd.routes import ROUTE_TYPES, RouteArrays, first_corners
from navcore.crowd.saving.columns import AGENT_COLUMNS, OBSTACLE_COLUMNS, ROUTE_COLUMNS, stored_type
from navcore.crowd.saving.world_file import LARGEST, WorldFile
from navcore.errors import InputError
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.records import Records, default_record, repeated
from navcore.schema.agents import AGENT_PARAMETERS

_SLOPE_LIMITS = "max_up", "max_down", "max_across"
_FLOOR_ZS = "goal_z", "destination_z", "home_z"
_GOAL_ZS = "wanted_z", "last_goal_z"  # These are read only if an order has set them.
_UNBOUNDED = (
    *("least_remaining", "remaining_at_retry", "route_cost", "underside", "top", "joined"),
    *_GOAL_ZS,
    *_SLOPE_LIMITS,
    *_FLOOR_ZS,
)
_REQUIRED = "position", "ground_z"  # With `id` and `profile`, the fields that have no default.
_COLUMN_OF = {field: f"agents/{name}" for name, field in AGENT_COLUMNS.items()}
_SPARE_CORNERS = 2  # A kernel may look so far past any that an agent names.


def read_routes(file: WorldFile) -> RouteArrays:
    count = len(file.array("routes/corners", np.complex128, None))
    kinds, fields = dict(zip(RouteArrays._fields, ROUTE_TYPES, strict=True)), {}
    for column, field in ROUTE_COLUMNS.items():
        most = math.inf if field == "zs" else LARGEST
        fields[field] = file.numbers(f"routes/{column}", kinds[field], count, most=most)
    routes = RouteArrays(**fields)
    file.within("routes/zs", routes.zs, -math.inf, LARGEST)
    file.within("routes/stretch_ends", routes.stretch_ends, np.arange(count), count - 1)
    file.require((np.diff(routes.stretch_ends) >= 0).all(), "routes/stretch_ends")
    return RouteArrays._make(np.pad(column, (0, _SPARE_CORNERS)) for column in routes)


def read_agents(file: WorldFile, graphs: GraphCache, routes: RouteArrays) -> Records:
    header = file.header
    count = len(file.ascending("agents/id", header.next_agent, limits.AGENTS))
    saved = file.ranged("agents/profile", np.int64, count, 0, len(header.map.profiles) - 1)
    agents, profiles = new_agents(count), np.empty(count, np.int64)
    for number in np.unique(saved).tolist():
        if (name := header.map.profiles[number]) not in graphs.profiles:
            raise InputError(
                f"the world {file.path} has agents of the profile {name[:60]!r}, which this map "
                f"lacks; bake it with that profile"
            )
        body = graphs.info(name).profile
        params = body.cost_params.on_floors if graphs.shared.is_level else body.cost_params
        agents[saved == number] = agents_with(1, profile_defaults(body), params)
        profiles[saved == number] = graphs.profiles.index(name)
    agents["reach"] = header.settings.arrival_distance
    _overwrite(file, agents, "agents", AGENT_COLUMNS)
    agents["profile"] = profiles  # This map may have them in another order.
    _check_values(file, agents)
    _check_routes(file, agents, routes)
    return agents


def read_waypoints(file: WorldFile, agents: Records) -> Spots:
    points, zs = np.zeros(0, complex), np.zeros(0)
    if "waypoints/points" in file.arrays:
        points = file.numbers("waypoints/points", np.complex128, None)
        zs = file.numbers("waypoints/zs", np.float64, len(points), most=math.inf)
    file.within("waypoints/zs", zs, -LARGEST if file.header.map.is_level else -math.inf, LARGEST)
    firsts, nexts, stops = (agents[f"via_{name}"] for name in ("first", "next", "stop"))
    file.within(_COLUMN_OF["via_stop"], stops, 0, len(points))
    file.within(_COLUMN_OF["via_first"], firsts, 0, stops - agents["loops"])
    file.within(_COLUMN_OF["via_next"], nexts, firsts, stops)
    are_read = (
        agents["partial"] | (agents["within"] > 0) | (agents["shortfall"] > 0),
        firsts < stops,
    )
    for field, rows in zip(_GOAL_ZS, are_read, strict=True):
        least = -LARGEST if file.header.map.is_level else -math.inf
        file.within(_COLUMN_OF[field], agents[field][rows], least, LARGEST)
    return points, zs


def read_obstacles(file: WorldFile, edges: int) -> Records:
    ids = file.ascending("obstacles/id", file.header.next_obstacle, limits.OBSTACLES)
    solids = repeated(default_record(Solid, SOLID), len(ids))
    _overwrite(file, solids, "obstacles", OBSTACLE_COLUMNS)
    firsts, stops = solids["first_edge"], solids["stop_edge"]
    is_tiled = np.array_equal(np.append(firsts, edges), np.append(0, stops))
    file.require(is_tiled and (firsts < stops).all(), "obstacles/first_edge")
    file.within("obstacles/padding", solids["reach"], 0, LARGEST)
    file.within("obstacles/rotation", np.abs(solids["turn"]), 0.999, 1.001)
    return solids


def _overwrite(file: WorldFile, records: Records, folder: str, columns: dict[str, str]) -> None:
    """Replace the defaults in these records by the columns that the file has."""
    for column, field in columns.items():
        name, kind = f"{folder}/{column}", stored_type(records.dtype[field])
        if name in file.arrays or field in _REQUIRED:
            most = math.inf if field in _UNBOUNDED else LARGEST
            records[field] = values = file.numbers(name, kind, len(records), most=most)
            # A whole number that is too large for its field would have wrapped round.
            file.require(kind is not np.int64 or (records[field] == values).all(), name)


def _check_values(file: WorldFile, agents: Records) -> None:
    for name, _, least, most, default, *_ in AGENT_PARAMETERS:
        file.within(_COLUMN_OF[name], agents[name][agents[name] != default], least, most)
    ranges = {
        "start_cell": (NONE, max(math.prod(file.header.map.shape) - 1, 0)),
        **dict.fromkeys(("stall", "pace", "reach", "within"), (0, LARGEST)),
        **dict.fromkeys((*_SLOPE_LIMITS, "critical_slope"), (1e-3, math.inf)),
        **dict.fromkeys(_FLOOR_ZS, (-math.inf, LARGEST)),
        "sight": (1e-3, 1e9),
        "state": (0, max(AgentState)),
        "returns_to": (0, AgentState.ARRIVED + 1),
        "shortfall": (0, max(Cause)),
        "action": (0, ACTIONS - 1),
        "situation": (0, math.prod(TABLE_SHAPE[:-1]) - 1),
        "q_entry": (NONE, math.prod(TABLE_SHAPE) - 1),
        "group": (NONE, 2**62),
    }
    for field, bounds in ranges.items():
        file.within(_COLUMN_OF[field], agents[field], *bounds)
    file.require(np.isin(agents["target"], [NONE, *agents["id"]]).all(), _COLUMN_OF["target"])
    if file.header.map.is_level:  # which has no heights to read
        file.require(agents["on_floor"].all(), _COLUMN_OF["on_floor"])
        for field in _FLOOR_ZS:
            file.require(np.isfinite(agents[field]).all(), _COLUMN_OF[field])


def _check_routes(file: WorldFile, agents: Records, routes: RouteArrays) -> None:
    count = len(routes.corners) - _SPARE_CORNERS
    file.within(_COLUMN_OF["route_end"], agents["route_end"], NO_ROUTE, count - 1)
    file.within(_COLUMN_OF["last_corner"], agents["last_corner"], NO_ROUTE, math.inf)
    file.within(_COLUMN_OF["leg"], agents["leg"], DIRECT, agents["route_end"])
    rows = np.flatnonzero(agents["route_end"] != NO_ROUTE)
    legs, lasts, ends = (agents[field][rows] for field in ("leg", "last_corner", "route_end"))
    file.within(_COLUMN_OF["leg"], legs, NO_ROUTE, count)
    file.within(_COLUMN_OF["last_corner"], lasts, legs.clip(0), ends)
    file.require((routes.stretch_ends[ends] == ends).all(), _COLUMN_OF["route_end"])
    # Routes that overlapped would each be copied when they are next packed.
    file.require((ends + 1 - first_corners(agents, rows)).sum() <= count, _COLUMN_OF["route_end"])
    file.require(not file.header.map.is_level or np.isfinite(routes.zs).all(), "routes/zs")
