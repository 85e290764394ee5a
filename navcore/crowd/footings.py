"""The ground of each profile, as a crowd stands on it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints32, Points
from navcore.crowd.agents import ON_TERRAIN
from navcore.crowd.ground_query import GroundQuery, TerrainQuery
from navcore.crowd.mesh_query import MeshQuery
from navcore.crowd.queues import NO_PLAYED_LINKS, UNLIMITED, PlayedLinks
from navcore.graph import NO_NODE
from navcore.ground.cliffs import off_cliff_faces
from navcore.ground.polygons import LEAST_RADIUS, Ground, open_ground
from navcore.mobility import CostParameters, Profile
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.plane import as_rows
from navcore.space import MeshSpace, Space, TerrainSpace
from navcore.terrain.places import Places
from navcore.terrain.surface import Surface, as_baked, heights_at

_STOREY = 0.95  # Floors are at least this share of a body's height apart.

# Moves places to where a body with these slope limits can stand.
Foothold = Callable[[Surface, CostParameters, Places], Places]


class Footing(NamedTuple):
    """One profile's ground, with the cover that slows it and nothing that only costs more."""

    space: Space
    ground: Ground
    query: GroundQuery
    cost_params: CostParameters
    inset: float = 0.0  # metres by which the floors already keep off walls

    @property
    def has_walls(self) -> bool:
        return isinstance(self.query, MeshQuery)

    def floor_zs(self, spots: Places) -> Floats:
        return floor_zs(self.space, spots)

    def with_room(self, spots: Places, radii: Floats) -> Places:
        """Places moved until bodies are clear of walls; NO_NODE if closed, or with no room."""
        if not isinstance(self.space, MeshSpace):
            return spots
        open_spots = self.space.walked_out(spots, 0.0, 0.0)
        return self.space.with_room(open_spots, (radii - self.inset).clip(LEAST_RADIUS), 0, True)

    def on_foothold(self, spots: Places, foothold: Foothold) -> Places:
        """Places moved to where the profile's slope limits let it stand."""
        surface = self.space.surface
        if not self.cost_params.has_limits:
            return spots
        cells = np.where(spots.nodes < surface.heights.size, spots.nodes, NO_NODE)
        points = foothold(as_baked(surface), self.cost_params, Places(spots.points, cells)).points
        spots = Places(points, spots.nodes)
        return spots._replace(points=off_cliff_faces(self.ground, self.cost_params, spots))


class Footings:
    """The footings of a map as it is at one time. Each is made on first use."""

    def __init__(
        self,
        surface: Surface,
        make: Callable[[int], Footing],
        storey: float = math.inf,
        links: PlayedLinks = NO_PLAYED_LINKS,
    ) -> None:
        """Agents whose z differ by `storey` do not meet. With no floors it is infinite."""
        self.surface, self.storey, self._make = surface, storey, make
        self.links = links
        self._made: dict[int, Footing] = {}

    def __getitem__(self, profile: int) -> Footing:
        if profile not in self._made:
            self._made[profile] = self._make(profile)
        return self._made[profile]

    def rows_of(self, points: Points, floor_zs: Floats) -> Floats:
        """Points as (N, 3) rows, with the terrain's present height for any ON_TERRAIN."""
        rows, on_terrain = as_rows(points, floor_zs), floor_zs == ON_TERRAIN
        if self.surface.heights.size:
            rows[on_terrain, 2] = heights_at(self.surface, np.ascontiguousarray(points[on_terrain]))
        return rows


def floor_zs(space: Space, spots: Places) -> Floats:
    """The z of each place that is on a floor, and ON_TERRAIN for the rest."""
    zs, are_floors = np.full(len(spots.nodes), ON_TERRAIN), space.are_floors(spots.nodes)
    if are_floors.any():
        zs[are_floors] = space.rows_of(spots.take(are_floors))[:, 2]
    return zs


def open_terrain(surface: Surface, profile: Profile) -> Footings:
    """The footings of terrain that has no walls, and belongs to no map."""
    footing = _on_open_terrain(surface, profile.cost_params, profile.size[1], _regions_of(None))
    return Footings(surface, lambda _: footing)


def footings_of(graphs: GraphCache) -> Footings:
    shared = graphs.shared
    storey = _STOREY * shared.body.height if shared.scenery.has_floors else math.inf
    played = {
        number: (link.capacity or UNLIMITED, link.manual)
        for number, link in sorted(shared.links.items())
        if link.capacity or link.manual
    }
    capacities, are_manual = np.array([*played.values()], np.int64).reshape(-1, 2).T
    links = PlayedLinks(np.array([*played], np.int64), capacities.copy(), are_manual > 0)
    return Footings(
        shared.ground, lambda number: _footing(graphs, graphs.profiles[number]), storey, links
    )


def _footing(graphs: GraphCache, profile: str) -> Footing:
    shared, terrain = graphs.shared, graphs.terrain(profile)
    regions = _regions_of(graphs.terrain(profile, walking=True))
    if terrain and shared.scenery.is_bare_to(profile) and not terrain.has_cell_walls:
        return _on_open_terrain(terrain.ground, terrain.cost_params, shared.body.height, regions)
    navmesh = graphs.navmesh(profile, 0.0, walking=True)
    ground = navmesh.ground._replace(surface=terrain.ground) if terrain else navmesh.ground
    params, inset = navmesh.cost_params, navmesh.inset
    query = MeshQuery(ground, navmesh.baked_links.ways, inset, params.max_ground, regions)
    return Footing(MeshSpace(ground, shared.body, shared.bare_space), ground, query, params, inset)


def _regions_of(terrain: TerrainGraph | None) -> Ints32:
    if terrain and terrain.cost_params.has_limits and terrain.components.total > 1:
        return terrain.components.labels
    return np.zeros(0, np.int32)


def _on_open_terrain(
    surface: Surface, params: CostParameters, body_height: float, regions: Ints32
) -> Footing:
    query = TerrainQuery(surface, params.max_ground, regions)
    return Footing(TerrainSpace(surface), open_ground(surface, body_height), query, params)
