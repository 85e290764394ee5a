"""Reads a saved world. Kernels check no bounds, so every index that they follow is checked here."""

import math
from typing import Any

import numpy as np

from navcore import limits
from navcore.crowd.agents import DIRECT, NO_ROUTE, NONE, AgentState, agents_with, new_agents
from navcore.crowd.crowd import Crowd
from navcore.crowd.obstacles import SOLID, Solid
from navcore.crowd.parameters import profile_defaults
from navcore.crowd.planning.dispatcher import Dispatcher
from navcore.crowd.policy import ACTIONS, TABLE_SHAPE
from navcore.crowd.q_tables import table_in
from navcore.crowd.routes import ROUTE_TYPES, RouteArrays
from navcore.crowd.saving.columns import AGENT_COLUMNS, OBSTACLE_COLUMNS, ROUTE_COLUMNS, stored_type
from navcore.crowd.saving.header import LATEST, WorldHeader, map_key
from navcore.crowd.saving.version_1 import migrate
from navcore.errors import InputError
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.saved_edits import ALL, Edits, set_edits
from navcore.records import Records, default_record, repeated
from navcore.schema.agents import AGENT_PARAMETERS
from navcore.storage.archive import Bake
from navcore.storage.bundles import Bundle
from navcore.terrain.cover import FACTOR_RANGE
from navcore.terrain.places import Places

_LARGEST = 1e30
_SLOPE_LIMITS = "max_up", "max_down", "max_across"
_UNBOUNDED = (
    "least_remaining",
    "remaining_at_retry",
    "route_cost",
    "underside",
    "top",
    "goal_z",
    "destination_z",
)
_REQUIRED = "position", "ground_z"  # With `id` and `graph`, the fields that have no default.
_COLUMN_OF = {field: f"agents/{name}" for name, field in AGENT_COLUMNS.items()}


class SavedWorld:
    """A file that has been read and checked against a map, so that kernels can trust all of it."""

    def __init__(self, path: object, graphs: GraphCache, bake: Bake) -> None:
        self._bundle = bundle = Bundle(path, LATEST, WorldHeader, "saved world", migrate)
        self.header, self._graphs = bundle.header, graphs
        profiles = {name for name, _ in self.header.graphs}
        profiles |= {name for link in self.header.links.values() for name in link.profiles}
        by_profile = (name for name in bundle.arrays if name.startswith(("blocked/", "scaled/")))
        profiles |= {name.split("/")[1] for name in by_profile}
        if self.header.map != map_key(graphs) or not profiles <= set(graphs.profiles):
            raise InputError(f"the world {bundle.path} is for other ground or profiles")
        self._cells = graphs.shared.ground.heights.size
        self._edits, self._routes = self._read_edits(), self._read_routes()
        self._agents = self._read_agents()
        self._check_agents()
        self._edges = self._numbers("edges", np.complex128, _LARGEST, None, 2)
        self._solids, self._table = self._read_obstacles(), table_in(bundle)

    def restore(self, crowd: Crowd, dispatcher: Dispatcher) -> None:
        self.make_edits()
        self.fill(crowd)
        dispatcher.restore(self.header.searches, [])

    def make_edits(self) -> None:
        """Make the saved edits on a map that has none, or check that the map has just those."""
        graphs = self._graphs
        set_edits(graphs, self._edits)
        graphs.next_link = max(graphs.next_link, self.header.next_link)

    def fill(self, crowd: Crowd) -> None:
        """Give an empty crowd the saved agents, routes, obstacles and Q-table."""
        header, obstacle_bvh = self.header, crowd.obstacle_bvh
        crowd.next_id, crowd.ticks = header.next_agent, header.ticks
        crowd.table[:] = self._table.reshape(crowd.table.shape)
        crowd.add(self._agents)
        crowd.store.restore(self._routes)
        crowd.is_waiting = True
        crowd.forget_roles()
        obstacle_bvh.restore(self._solids, self._edges)
        obstacle_bvh.next_id = header.next_obstacle
        obstacle_bvh.has_changed = header.has_new_obstacles

    def _numbers(self, name: str, dtype: Any, most: float, *shape: int | None) -> Any:
        """An array of the file that has no NaN, and no real number larger in size than `most`."""
        array = self._bundle.array(name, dtype, *shape)
        self._bundle.require(array.dtype.kind not in "fc" or (np.abs(array) <= most).all(), name)
        return array

    def _within(self, name: str, values: Any, low: Any, high: Any) -> None:
        self._bundle.require(((low <= values) & (values <= high)).all(), name)

    def _check_on_map(self, name: str, spots: Places) -> None:
        self._bundle.require(True, name)

    def _count(self, folder: str, limit: limits.Limit, next_id: int) -> int:
        """How many agents or obstacles there are. Their ids must ascend, up to `next_id`."""
        ids = self._bundle.array(f"{folder}/id", np.int64, None)
        limit.check(len(ids))
        self._bundle.require((np.diff(ids, prepend=-1, append=next_id) > 0).all(), f"{folder}/id")
        return len(ids)

    def _overwrite(self, records: Records, folder: str, columns: dict[str, str]) -> None:
        """Replace the defaults in these records by the columns that the file has."""
        for column, field in columns.items():
            name, kind = f"{folder}/{column}", stored_type(records.dtype[field])
            if name in self._bundle.arrays or field in _REQUIRED:
                most = math.inf if field in _UNBOUNDED + _SLOPE_LIMITS else _LARGEST
                records[field] = values = self._numbers(name, kind, most, len(records))
                # A whole number that is too large for its field would have wrapped round.
                self._bundle.require(kind is not np.int64 or (records[field] == values).all(), name)

    def _read_agents(self) -> Records:
        header, graphs = self.header, self._graphs
        count = self._count("agents", limits.AGENTS, header.next_agent)
        numbers = self._bundle.array("agents/graph", np.int64, count)
        self._within("agents/graph", numbers, 0, len(header.graphs) - 1)
        # This map may have the same profiles in another order.
        by_graph = [graphs.profiles.index(name) for name, _ in header.graphs]
        profiles = np.array(by_graph, int)[numbers]
        agents = new_agents(count)
        for profile in np.unique(profiles):
            graph = graphs.get(graphs.profiles[profile])
            usual = agents_with(1, profile_defaults(graph.profile), graph.cost_params)
            agents[profiles == profile] = usual
        agents["profile"], agents["reach"] = profiles, header.settings.arrival_distance
        self._overwrite(agents, "agents", AGENT_COLUMNS)
        return agents

    def _check_agents(self) -> None:
        agents, last = self._agents, len(self._routes.corners) - 3
        for name, _, least, most, default, *_ in AGENT_PARAMETERS:
            self._within(_COLUMN_OF[name], agents[name][agents[name] != default], least, most)
        cells = ("start_cell",)
        ranges = {
            "route_end": (NO_ROUTE, last),
            "last_corner": (NO_ROUTE, math.inf),
            "leg": (DIRECT, agents["route_end"]),
            **dict.fromkeys(cells, (NONE, self._cells - 1)),
            **dict.fromkeys(("stall", "pace", "reach"), (0, _LARGEST)),
            **dict.fromkeys((*_SLOPE_LIMITS, "critical_slope"), (1e-3, math.inf)),
            "sight": (1e-3, 1e9),
            "state": (0, max(AgentState)),
            "action": (0, ACTIONS - 1),
            "situation": (0, math.prod(TABLE_SHAPE[:-1]) - 1),
            "q_entry": (NONE, math.prod(TABLE_SHAPE) - 1),
            "group": (NONE, 2**62),
        }
        for field, bounds in ranges.items():
            self._within(_COLUMN_OF[field], agents[field], *bounds)
        routed = agents[agents["route_end"] != NO_ROUTE]
        legs, ends = routed["leg"], routed["route_end"]
        self._within(_COLUMN_OF["last_corner"], routed["last_corner"], legs.clip(0), ends)
        self._within(_COLUMN_OF["leg"], legs, NO_ROUTE, last)
        standing = agents[agents["state"] != AgentState.DRIVEN]
        self._check_on_map(_COLUMN_OF["position"], Places(standing["position"], standing["node"]))
        has_targets = np.isin(agents["target"], [NONE, *agents["id"]]).all()
        self._bundle.require(has_targets, _COLUMN_OF["target"])

    def _read_obstacles(self) -> Records:
        count = self._count("obstacles", limits.OBSTACLES, self.header.next_obstacle)
        solids = repeated(default_record(Solid, SOLID), count)
        self._overwrite(solids, "obstacles", OBSTACLE_COLUMNS)
        firsts, stops = solids["first_edge"], solids["stop_edge"]
        is_tiled = np.array_equal(np.append(firsts, len(self._edges)), np.append(0, stops))
        self._bundle.require(is_tiled and (firsts < stops).all(), "obstacles/first_edge")
        self._within("obstacles/padding", solids["reach"], 0, _LARGEST)
        return solids

    def _read_routes(self) -> RouteArrays:
        count = len(self._bundle.array("routes/corners", np.complex128, None))
        kinds, fields = dict(zip(RouteArrays._fields, ROUTE_TYPES, strict=True)), {}
        for column, field in ROUTE_COLUMNS.items():
            fields[field] = self._numbers(
                f"routes/{column}", kinds[field], math.inf if field == "zs" else _LARGEST, count
            )
        routes = RouteArrays(**fields)
        self._within("routes/stretch_ends", routes.stretch_ends, 0, count - 1)
        self._check_on_map("routes/corners", Places(routes.corners, routes.links))
        # A kernel may look two corners past any that an agent names.
        return RouteArrays._make(np.pad(column, (0, 2)) for column in routes)

    def _read_edits(self) -> Edits:
        bundle, scaled, links = self._bundle, {}, {}
        blocked = {ALL: bundle.array("blocked", np.int64, None, 2)}
        for name in self._graphs.profiles:
            if f"blocked/{name}" in bundle.arrays:
                blocked[name] = bundle.array(f"blocked/{name}", np.int64, None, 2)
            if f"scaled/{name}/cells" in bundle.arrays:
                cells = bundle.array(f"scaled/{name}/cells", np.int64, None)
                scaled[name] = cells, bundle.array(f"scaled/{name}/extras", np.float64, len(cells))
                self._within("scaled cells", cells, 0, self._cells - 1)
                self._within("factor", scaled[name][1], *np.subtract(FACTOR_RANGE, 1))
        for cells in blocked.values():
            self._within("blocked", cells, 0, self._cells - 1)
        limits.LINKS.check(len(self.header.links))
        for number, link in self.header.links.items():
            start, end = complex(*link.ends[:2]), complex(*link.ends[2:])
            links[number] = Link(
                start, end, link.cost, link.two_way, link.profiles, link.start_z, link.end_z
            )
        return Edits(blocked, scaled, links)
