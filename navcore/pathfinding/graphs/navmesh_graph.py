"""A navmesh as a body of one radius sees it."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import cached_property

import numpy as np

from navcore.arrays import Floats, Halves, Ints, Ints32
from navcore.graph import NO_NODE
from navcore.ground.cutting.cells import cell_walls
from navcore.ground.polygons import CUT, LEAST_RADIUS, WALL
from navcore.ground.queries import close_cramped_cells
from navcore.ground.walls import rim_for
from navcore.pathfinding.graphs.mesh_landmarks import MeshBounds, level_bounds, terrain_bounds
from navcore.pathfinding.graphs.navmesh import Navmesh
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.reach import Reachability
from navcore.pathfinding.mesh.fields import costs_at
from navcore.pathfinding.mesh.graph import MeshGraph, new_ends
from navcore.pathfinding.search.bucket_queue import BucketQueue
from navcore.pathfinding.search.landmarks import lower_bounds
from navcore.pathfinding.smoothing.on_mesh import MeshSmoother
from navcore.space import MeshSpace
from navcore.terrain.footholds import on_firm_footing
from navcore.terrain.jumps import LinkEnds
from navcore.terrain.places import Places
from navcore.terrain.window import whole

_BOUNDS = weakref.WeakKeyDictionary[Navmesh, MeshBounds]()


class NavmeshGraph(ProfileGraph):
    """It holds no arrays of its own, so there may be one for each radius."""

    space: MeshSpace

    def __init__(self, navmesh: Navmesh, radius: float, baked: Callable[[], ProfileGraph]) -> None:
        """`baked` gives the graph that the map's models were trained on."""
        super().__init__(navmesh.shared, navmesh.info, navmesh.cost_params)
        self.navmesh, self.space, self._baked = navmesh, navmesh.space, baked
        self.given_radius = max(radius - navmesh.inset, 0.0)
        self.radius = max(self.given_radius, LEAST_RADIUS)
        self.rim = int(rim_for(navmesh.ground, self.radius))

    @property
    def cells(self) -> int:
        return self.navmesh.node_count

    @property
    def crossings(self) -> LinkEnds:
        return self.navmesh.crossings

    @property
    def reach(self) -> Reachability:
        return self.navmesh.reach_of(self.radius)

    @property
    def least_arc(self) -> float:
        return self.navmesh.least_arc

    @property
    def mesh_bounds(self) -> MeshBounds:
        navmesh = self.navmesh
        if (bounds := _BOUNDS.get(navmesh)) is None:
            bounds = _BOUNDS[navmesh] = (terrain_bounds if navmesh.terrain else level_bounds)(navmesh)
        return bounds

    @property
    def potentials(self) -> Halves:
        """Those of a level's nodes."""
        return self.mesh_bounds.waypoints.lows

    @property
    def quantum(self) -> float:
        return self.mesh_bounds.bounds.quantum

    @property
    def has_shortcuts(self) -> bool:
        """Whether the models have been overtaken by ways that they do not know."""
        if self.navmesh.terrain:
            return len(self.mesh_bounds.bounds.shortcuts.costs) > 0
        return bool(self.shared.links or self.shared.scenery.structures)

    @property
    def baked(self) -> ProfileGraph:
        return self._baked()

    def proxies_of(self, nodes: Ints) -> Ints:
        count = self.navmesh.cells
        return np.where(nodes < count, nodes, self.proxies[(nodes - count).clip(0)]) if len(self.proxies) else nodes

    @cached_property
    def proxies(self) -> Ints32:
        """For each waypoint, the nearest node of `baked`."""
        baked, points = self.baked, self.navmesh.points
        if isinstance(baked, NavmeshGraph) and baked.navmesh is self.navmesh:
            return np.arange(len(points), dtype=np.int32)
        return baked.space.nearest(points, np.inf).nodes.clip(0).astype(np.int32)

    def points_of(self, nodes: Ints) -> Floats:
        rows, count = np.empty((len(nodes), 3)), self.navmesh.cells
        rows[nodes >= count] = self.navmesh.points[nodes[nodes >= count] - count]
        rows[nodes < count] = self.space.rows_of(self.space.centres(nodes[nodes < count]))
        return rows

    def lower_bounds(self, starts: Ints, goals: Ints) -> Floats:
        bounds, rows = self.mesh_bounds, np.arange(len(starts))
        return lower_bounds(bounds.bounds, bounds.sets_of(starts), rows, bounds.sets_of(goals), rows)

    @cached_property
    def smoother(self) -> MeshSmoother:
        navmesh, graph = self.navmesh, self.navmesh.graph(False, new_ends())
        bare = navmesh.terrain.ground if navmesh.terrain else navmesh.ground.surface
        links = graph.jumps, navmesh.crossings, navmesh.baked_links.ways
        return MeshSmoother(navmesh.ground, bare, self.cost_params, self.radius, graph, *links)

    @property
    def most_bends(self) -> int:
        return int(np.diff(self.navmesh.baked_links.ways.firsts).max(initial=0))

    def enter(self, places: Places) -> Places:
        """A point on a floor moves to where the body has room. One on terrain must be near such."""
        if not self.navmesh.terrain:
            return self.space.with_room(places, self.radius, self.rim, squeezes=True)
        points, nodes = self.space.with_room(places, self.radius, self.rim, squeezes=False)
        entered = Places(places.points.copy(), np.where(nodes == NO_NODE, NO_NODE, places.nodes))
        if len(rows := np.flatnonzero(self.space.are_floors(places.nodes))):
            moved = self.space.with_room(places.take(rows), self.radius, self.rim, squeezes=True)
            entered.points[rows], entered.nodes[rows] = moved
        return entered

    def enter_by_centres(self, places: Places) -> Places:
        return self.enter(places) if self.navmesh.terrain else places

    def on_firm_footing(self, places: Places) -> Places:
        if not self.cost_params.has_limits:
            return places
        in_cells = np.where(places.nodes < self.navmesh.cells, places.nodes, NO_NODE)
        firm = on_firm_footing(self.space.surface, self.cost_params, Places(places.points, in_cells))
        return Places(firm.points, places.nodes)

    def field(self, nodes: Ints, backwards: bool) -> Floats:
        return self.navmesh.field(nodes[nodes != NO_NODE], backwards, self.radius)

    def flow_field_parts(self) -> tuple[MeshGraph, BucketQueue]:
        navmesh = self.navmesh
        return navmesh.graph(True, new_ends(self.radius)), navmesh.new_queue(navmesh.field_width)

    def listed_costs(self, nodes: Ints, backwards: bool) -> Floats:
        navmesh, field, count = self.navmesh, self.field(nodes, backwards), self.navmesh.cells
        districts, floors = navmesh.layout.districts, self.shared.floor_centres()
        cut = np.concatenate([nodes[:0], *(one.cells[one.marks == CUT] for one in districts)])
        centres = self.space.centres(cut).points
        spots = Places._make(map(np.append, self.space.terrain_at(centres), self.listed_places(floors)))
        at_spots = costs_at(navmesh.ground, self.cost_params, navmesh.assembly.mesh, field, spots, backwards, self.radius)
        costs = np.append(field[:count], at_spots[len(cut) :])
        costs[cut] = at_spots[: len(cut)]
        if self.rim and count:
            surface = navmesh.ground.surface
            sides = cell_walls(surface, navmesh.ground.marks, whole(surface.heights.shape))
            walls = np.concatenate([navmesh.ground.walls, sides], dtype=WALL)
            close_cramped_cells(surface, walls, self.radius, costs)
        return costs

    def listed_places(self, floors: Floats) -> Places:
        return self.space.locate(floors[:, :2] @ (1, 1j), floors[:, 2])
