"""A navmesh as a body of one radius sees it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Ints, Ints32
from navcore.graph import NO_NODE, Arcs, new_arcs
from navcore.ground.cliffs import off_cliff_faces
from navcore.ground.cutting.cells import cell_walls
from navcore.ground.polygons import BUILT_ON, CUT, HAIR, LEAST_RADIUS, PLAIN, WALL, marks_at
from navcore.ground.queries import find_cramped_cells
from navcore.ground.walls import rim_for
from navcore.pathfinding.graphs.mesh_landmarks import MeshBounds, level_bounds, terrain_bounds
from navcore.pathfinding.graphs.navmesh import Navmesh
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.reach import Reachability
from navcore.pathfinding.graphs.shortcuts import cell_set_of
from navcore.pathfinding.graphs.terrain_graph import ESCAPE_CELLS
from navcore.pathfinding.mesh.graph import MeshGraph, new_ends
from navcore.pathfinding.search.bucket_queue import BucketQueue
from navcore.pathfinding.search.landmarks import CellSets, LandmarkBounds
from navcore.pathfinding.smoothing.on_mesh import MeshSmoother
from navcore.plane import as_points
from navcore.space import MeshSpace
from navcore.terrain.areas import Patch
from navcore.terrain.footholds import on_firm_footing
from navcore.terrain.jumps import Jumps, LinkEnds
from navcore.terrain.paging import Paged
from navcore.terrain.places import ANYWHERE, Places, RegionFilter
from navcore.terrain.window import whole

_LEAST_ESCAPE = 64.0  # m that an agent may walk to get off ground that was blocked under it
_MOST_NOOKS = 16


class NavmeshGraph(ProfileGraph):
    """It holds no arrays of its own, so there may be one for each radius."""

    def __init__(self, navmesh: Navmesh, radius: float, baked: Callable[[], ProfileGraph]) -> None:
        """`baked` gives the graph that the map's models were trained on."""
        super().__init__(navmesh.shared, navmesh.info, navmesh.cost_params)
        self.navmesh, self._baked = navmesh, baked
        self.given_radius = max(radius - navmesh.inset, 0.0)
        self.radius = max(self.given_radius, LEAST_RADIUS)
        self.rim = int(rim_for(navmesh.ground, self.radius))

    @property
    def space(self) -> MeshSpace:
        return self.navmesh.space

    @property
    def node_count(self) -> int:
        return self.navmesh.node_count

    @property
    def jumps(self) -> Jumps:
        return self.navmesh.jumps

    @property
    def crossings(self) -> LinkEnds:
        return self.navmesh.crossings

    @cached_property
    def reach(self) -> Reachability:
        return self.navmesh.reach_of(self.radius)

    @cached_property
    def smoother(self) -> MeshSmoother:
        navmesh, graph = self.navmesh, self.navmesh.graph(False, new_ends())
        bare = navmesh.terrain.ground if navmesh.terrain else navmesh.ground.surface
        links = graph.jumps, navmesh.crossings, navmesh.baked_links.ways
        rule = navmesh.terrain.smoother.rule if navmesh.terrain else 0
        return MeshSmoother(
            navmesh.ground, bare, self.cost_params, self.radius, graph, *links, rule
        )

    @cached_property
    def most_bends(self) -> int:
        return int(np.diff(self.navmesh.baked_links.ways.firsts).max(initial=0))

    @property
    def mesh_bounds(self) -> MeshBounds:
        navmesh = self.navmesh
        if (bounds := navmesh.bounds) is None:
            find = terrain_bounds if navmesh.terrain else level_bounds
            with self.shared.building:
                bounds = navmesh.bounds = navmesh.bounds or find(navmesh)
        return bounds

    @property
    def bounds(self) -> LandmarkBounds:
        """Its `cells` are the terrain's, or all the nodes of a level."""
        bounds, waypoints, *_ = self.mesh_bounds
        return bounds if self.navmesh.terrain else bounds._replace(cells=waypoints)

    @property
    def potentials(self) -> Paged[np.uint16]:
        terrain = self.navmesh.terrain
        return terrain.potentials if terrain else Paged(self.bounds.cells.lows)

    @property
    def quantum(self) -> float:
        return self.mesh_bounds.bounds.quantum

    @property
    def has_shortcuts(self) -> bool:
        return super().has_shortcuts if self.navmesh.terrain else self.navmesh.has_new_ways

    @property
    def baked(self) -> ProfileGraph:
        return self._baked()

    def proxies_of(self, nodes: Ints) -> Ints:
        proxies, are_waypoints = nodes.copy(), nodes >= self.navmesh.cells
        proxies[are_waypoints] = self.proxies[nodes[are_waypoints] - self.navmesh.cells]
        return proxies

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
        rows[nodes < count] = super().points_of(nodes[nodes < count])
        return rows

    def sets_of(self, nodes: Ints) -> tuple[CellSets, Ints]:
        return self.mesh_bounds.sets_of(nodes), np.arange(len(nodes))

    def cell_set_round(self, patch: Patch, margin: int) -> CellSets:
        assert self.navmesh.terrain is not None
        return self.navmesh.terrain.cell_set_round(patch, margin)

    def set_within(self, low: complex, high: complex) -> CellSets:
        navmesh, table = self.navmesh, self.mesh_bounds.waypoints.lows
        polygons, waypoints = navmesh.ground.polygons, navmesh.assembly.mesh.waypoints
        starts, stops = polygons["low"] - high, polygons["high"] - low
        meets = (starts.real <= 0) & (starts.imag <= 0) & (stops.real >= 0) & (stops.imag >= 0)
        nodes = navmesh.cells + np.flatnonzero(meets)
        rows = [table[np.isin(waypoints["one"], nodes) | np.isin(waypoints["other"], nodes)]]
        if navmesh.terrain:
            rows += navmesh.terrain.set_within(low, high)[:2]
        return cell_set_of(np.concatenate(rows))

    def enter(self, places: Places) -> Places:
        """A point on a floor moves to where the body has room. One on terrain must be near such."""
        if not self.navmesh.terrain:
            return self.space.with_room(places, self.radius, self.rim, squeezes=True)
        nodes = self.space.with_room(places, self.radius, self.rim, squeezes=False).nodes
        entered = Places(places.points.copy(), np.where(nodes == NO_NODE, NO_NODE, places.nodes))
        if len(rows := np.flatnonzero(self.space.are_floors(places.nodes))):
            moved = self.space.with_room(places.take(rows), self.radius, self.rim, squeezes=True)
            entered.points[rows], entered.nodes[rows] = moved
        return entered

    def nearest_standing(
        self, rows: Floats, reach: float, among: RegionFilter = ANYWHERE, at_centres: bool = False
    ) -> Places:
        """Where the nearest ground is a nook, it looks again outside all such nooks."""
        space, spots = self.space, self.space.nearest(rows, reach, among, at_centres)
        if not self.given_radius:
            return spots
        found = space.with_room(spots, self.radius, self.rim, squeezes=not len(among.wanted))
        regions = among.regions if len(among.wanted) else self.reach.components
        for row in np.flatnonzero((found.nodes < 0) & (spots.nodes >= 0)).tolist():
            wanted, node = (
                among.wanted.copy()
                if len(among.wanted)
                else np.arange(regions.max() + 2) <= regions.max(),
                spots.nodes[row],
            )
            for _ in range(_MOST_NOOKS):
                wanted[regions[node]] = False
                spot = space.nearest(rows[row, None], reach, RegionFilter(regions, wanted))
                (node,), ((found.points[row],), (found.nodes[row],)) = (
                    spot.nodes,
                    space.with_room(spot, self.radius, self.rim, False),
                )
                if node < 0 or found.nodes[row] >= 0:
                    break
        found.nodes[np.abs(found.points - as_points(rows)) > reach + 2 * HAIR] = NO_NODE
        if len(among.wanted):  # Some end is better than none.
            found.points[found.nodes < 0], found.nodes[found.nodes < 0] = spots.take(
                found.nodes < 0
            )
        return found

    def at_nodes(self, places: Places) -> Places:
        return Places(self.space.centres(places.nodes.clip(0)).points, places.nodes)

    def on_firm_footing(self, places: Places) -> Places:
        if not self.cost_params.has_limits:
            return places
        in_cells = np.where(places.nodes < self.navmesh.cells, places.nodes, NO_NODE)
        firm = on_firm_footing(
            self.space.surface, self.cost_params, Places(places.points, in_cells)
        )
        places = Places(firm.points, places.nodes)
        return places._replace(
            points=off_cliff_faces(self.navmesh.ground, self.cost_params, places)
        )

    def agents_ends(self, rows: Floats, are_starts: bool) -> Places:
        space, terrain = self.space, self.navmesh.terrain
        places = space.locate(as_points(rows), rows[:, 2])
        escape = max(_LEAST_ESCAPE, ESCAPE_CELLS * space.surface.cell_size) if are_starts else 0.0
        places = space.walked_out(places, self.radius, escape)
        if not are_starts:
            places.nodes[space.with_room(places, self.radius, self.rim, False).nodes < 0] = NO_NODE
        if terrain and self.cost_params.has_limits:
            some = np.flatnonzero(self._are_plain(places.nodes))
            cells = terrain.agents_ends(space.rows_of(places.take(some)), are_starts).nodes
            places.nodes[some] = np.where(
                self._are_plain(cells) | (cells < 0), cells, places.nodes[some]
            )
        return places

    def _are_plain(self, nodes: Ints) -> NDArray[np.bool_]:
        are_cells = (nodes >= 0) & (nodes < self.navmesh.cells)
        return np.asarray(
            are_cells & (marks_at(self.navmesh.ground.marks, nodes * are_cells) == PLAIN)
        )

    def field(self, nodes: Ints, backwards: bool) -> Floats:
        return self.navmesh.field(nodes[nodes != NO_NODE], backwards, self.radius)

    def flow_field_parts(self) -> tuple[MeshGraph, BucketQueue, Arcs]:
        navmesh = self.navmesh
        graph, queue = (
            navmesh.graph(True, new_ends(self.radius)),
            navmesh.new_queue(navmesh.field_width),
        )
        return graph, queue, new_arcs(navmesh.most_arcs)

    def listed(self, values: NDArray[Any]) -> NDArray[Any]:
        """A cut cell has the value of the piece at its centre, or of a floor that replaces it."""
        navmesh, space, floors = self.navmesh, self.space, self.shared.bare_space().floor_centres()
        cut = [one.cells[np.isin(one.marks, (CUT, BUILT_ON))] for one in navmesh.layout.districts]
        cells = np.concatenate([np.zeros(0, np.int64), *cut])
        centres = np.concatenate([space.rows_of(space.centres(cells)), floors])
        nodes = space.locate(as_points(centres), centres[:, 2]).nodes
        found = np.where(nodes < 0, np.inf, values[..., nodes]).astype(values.dtype)
        listed = np.concatenate([values[..., : navmesh.cells], found[..., len(cells) :]], axis=-1)
        listed[..., cells] = found[..., : len(cells)]
        if navmesh.terrain and self.given_radius:
            listed[..., self._cramped_cells] = np.inf
        return listed

    @cached_property
    def _cramped_cells(self) -> Ints:
        """The cells at whose centres the body would overlap a wall."""
        ground = self.navmesh.ground
        surface, walls = ground.surface, [ground.walls]
        if self.rim:
            walls.append(cell_walls(surface, ground.marks, whole(surface.heights.shape)))
        are_cramped = np.zeros(surface.heights.size, np.bool_)
        find_cramped_cells(surface, np.concatenate(walls, dtype=WALL), self.radius, are_cramped)
        return np.flatnonzero(are_cramped)
