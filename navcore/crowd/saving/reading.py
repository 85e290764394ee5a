"""Loads a saved world. All that can be refused is refused before the map is touched."""

import functools
import math

import numpy as np
import shapely

from navcore import limits
from navcore.crowd.agents import AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.planning.dispatcher import Dispatcher
from navcore.crowd.q_tables import table_in
from navcore.crowd.queues import have_queues
from navcore.crowd.saving import records
from navcore.crowd.saving.bakes import map_key, relocation_to
from navcore.crowd.saving.edits import read_edits
from navcore.crowd.saving.patched_crowd import change_everywhere, move_records, take_new_ground
from navcore.crowd.saving.patched_edits import carried_over, on_new_ground
from navcore.crowd.saving.version_1 import migrate
from navcore.crowd.saving.world_file import WorldFile
from navcore.errors import InputError
from navcore.ground.scenery import footprint_of
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.changes import Change
from navcore.pathfinding.graphs.saved_edits import set_edits
from navcore.storage.archive import Bake

_UNGROUNDED = AgentState.DRIVEN, AgentState.CROSSING


class SavedWorld:
    """A file that has been read, checked and fitted to a map, so that kernels can trust it."""

    def __init__(self, path: object, graphs: GraphCache, bake: Bake) -> None:
        self._file = file = WorldFile(path, functools.partial(migrate, graphs, bake))
        self.header, self._graphs, saved = file.header, graphs, file.header.map
        self._is_patched = saved.key != map_key(graphs)
        moves = relocation_to(graphs, saved, file.path) if self._is_patched else None
        self._edits, self._routes = read_edits(file), records.read_routes(file)
        self._agents = records.read_agents(file, graphs, self._routes)
        self._waypoints = records.read_waypoints(file, self._agents)
        self._edges = file.numbers("edges", np.complex128, None, 2)
        self._solids, self._table = records.read_obstacles(file, len(self._edges)), table_in(file)
        if moves is None:
            self._check_same_map()
        else:
            self._edits = carried_over(self._edits, saved, moves, graphs)
            move_records(self._agents, self._solids, self._routes, moves)
            self._waypoints = moves.points(self._waypoints[0]), moves.zs(self._waypoints[1])
        self._check_room()

    def restore(self, crowd: Crowd, dispatcher: Dispatcher) -> None:
        """Set the map's edits, and fill an empty crowd. The caller holds the lock for writing."""
        graphs, header, edits = self._graphs, self.header, self._edits
        if self._is_patched:  # Links' ends can be snapped only once the rest is there.
            set_edits(graphs, edits._replace(links={}))
            links = {number: on_new_ground(link, graphs) for number, link in edits.links.items()}
            edits = edits._replace(links=links)
        set_edits(graphs, edits)
        graphs.next_link = max(graphs.next_link, header.next_link)
        graphs.next_structure = max(graphs.next_structure, header.next_structure)
        self._fill(crowd)
        if self._is_patched:
            take_new_ground(crowd, dispatcher, graphs, header.searches)
        else:
            changes: list[Change] = [change_everywhere(graphs)] if header.has_rough_routes else []
            dispatcher.restore(header.searches, changes)

    def _fill(self, crowd: Crowd) -> None:
        header, obstacle_bvh = self.header, crowd.obstacle_bvh
        crowd.next_id, crowd.ticks = header.next_agent, header.ticks
        crowd.table[:] = self._table.reshape(crowd.table.shape)
        crowd.add(self._agents)
        crowd.store.restore(self._routes)
        crowd.waypoints.restore(*self._waypoints)
        crowd.is_waiting, crowd.has_queues = True, have_queues(self._agents)
        crowd.forget_roles()
        obstacle_bvh.restore(self._solids, self._edges)
        obstacle_bvh.next_id = header.next_obstacle
        obstacle_bvh.has_changed = header.has_new_obstacles

    def _check_same_map(self) -> None:
        """The checks so far have trusted the header's account of the map."""
        saved, graphs, agents = self.header.map, self._graphs, self._agents
        ground, plan = graphs.shared.ground, graphs.shared.baked_scenery.site.floorplan
        is_alike = saved.shape == ground.heights.shape and {*saved.profiles} == {*graphs.profiles}
        self._file.require(is_alike, "header")
        areas = [one.outline for one in plan.floors]
        areas += map(footprint_of, self._edits.structures.values())
        areas += [shapely.box(0, 0, *np.multiply(saved.shape[::-1], ground.cell_size))]
        margin = ground.cell_size + graphs.shared.body.height
        low, high = shapely.total_bounds(areas).reshape(2, 2) + np.array([[-margin], [margin]])
        points = agents["position"][~np.isin(agents["state"], _UNGROUNDED)]
        plan_view = np.column_stack([points.real, points.imag])
        self._file.within("agents/motion/position", plan_view, low, high)

    def _check_room(self) -> None:
        ground, (cells, heights) = self._graphs.shared.ground, self._edits.heights
        if not ground.heights.size:
            return
        widest = self._agents["radius"].max(initial=0.0)
        limits.CLEARANCE.check(math.ceil(math.ceil(widest * 100) / 100 / ground.cell_size - 0.5))
        terrain, baked = self._graphs.manifest.terrain, self._graphs.shared.relief.baked
        assert terrain is not None
        dug = np.isnan(heights).sum() - np.isnan(baked.ravel()[cells]).sum()
        if dug >= terrain.ground_cells:
            raise InputError(f"the world {self._file.path} would leave the map no ground")
