"""The landmarks' bounds on a navmesh: the terrain's, extended to its waypoints, or a level's."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Halves, Ints, Ints32
from navcore.ground.stored import read_sites
from navcore.pathfinding.building.landmarks import potentials
from navcore.pathfinding.graphs.navmesh import Navmesh
from navcore.pathfinding.graphs.shortcuts import Ways, no_shortcuts
from navcore.pathfinding.mesh.potentials import ArcList, among_sound
from navcore.pathfinding.mesh.sites import nodes_near
from navcore.pathfinding.search.landmarks import ANY_REGION, CellSets, LandmarkBounds
from navcore.terrain.paging import Paged


class MeshBounds(NamedTuple):
    bounds: LandmarkBounds  # whose cells are the terrain's
    waypoints: CellSets
    ways: Ways | None  # by which the polygons beat the terrain's potentials
    table: Paged[np.uint16]  # of the cells

    def sets_of(self, nodes: Ints) -> CellSets:
        """A row for each node."""
        cells, waypoints = self.bounds.cells, self.waypoints
        count, regions = len(cells.regions), np.empty(len(nodes), np.int32)
        table, own = np.empty((len(nodes), waypoints.lows.shape[1]), np.uint16), nodes >= count
        table[~own], regions[~own] = self.table[nodes[~own]], cells.regions[nodes[~own]]
        rows = nodes[own] - count
        table[own], regions[own] = waypoints.lows[rows], waypoints.regions[rows]
        return CellSets(table, table, regions)


def level_bounds(navmesh: Navmesh) -> MeshBounds:
    """Potentials that are found over all the present arcs, and so need no shortcuts."""
    regions, quantum = navmesh.reach_of(0.0).regions(), navmesh.info.graph.quantum
    nodes, sites = np.flatnonzero(regions >= 0), read_sites(navmesh.shared.members, navmesh.info)
    table: Halves = np.zeros((len(regions), len(sites)), np.uint16)
    if len(nodes):
        landmarks = [
            nodes[rows] for rows in nodes_near(sites, navmesh.points[nodes], regions[nodes])
        ]
        table = potentials(navmesh.field, landmarks, len(regions), quantum)
    own = CellSets(table, table, np.zeros(len(table), np.int32))
    none = CellSets._make(column[:0] for column in own)
    return MeshBounds(
        LandmarkBounds(none, quantum, no_shortcuts(none)), own, None, Paged(none.lows)
    )


def terrain_bounds(navmesh: Navmesh) -> MeshBounds:
    terrain, count = navmesh.terrain, navmesh.cells
    assert terrain is not None
    links = ArcList(*navmesh.jumps[:3])
    has_waypoint = np.maximum(links.tails, links.heads) >= count
    is_baked = np.isin(navmesh.crossings.links, navmesh.baked_links.ways.links)
    inner = links.take(is_baked & has_waypoint)
    with navmesh.shared.building:
        version = terrain.potentials_version
        table, gains = navmesh.assembly.potentials(
            terrain.potentials, terrain.quantum, version, inner
        )
    cells = terrain.bounds.cells
    regions, joining = _regions_of(navmesh, inner, cells.regions)
    own = CellSets(table, table, regions)
    # The terrain's own shortcuts are the added links between whole cells.
    others = links.take(is_baked != has_waypoint)
    arcs = ArcList._make(map(np.concatenate, zip(gains, others, joining, strict=True)))
    arcs = among_sound(terrain.potentials, arcs)
    plain = MeshBounds(terrain.bounds, own, None, terrain.potentials)
    if not len(arcs.costs):
        return plain
    ways = Ways(plain.sets_of(arcs.tails), plain.sets_of(arcs.heads), arcs.costs)
    return plain._replace(bounds=terrain.bounds_with(ways), ways=ways)


def _regions_of(navmesh: Navmesh, links: ArcList, of_cells: Ints32) -> tuple[Ints32, ArcList]:
    """Each waypoint's region, and the arcs that enter or leave a district that joins several."""
    assembly, count, (inward, outward) = navmesh.assembly, navmesh.cells, navmesh.seams
    arcs = ArcList._make(map(np.concatenate, zip(inward, outward, links, strict=True)))
    arcs = arcs.take(np.isfinite(arcs.costs) & (np.minimum(arcs.tails, arcs.heads) < count))
    regions = of_cells[np.minimum(arcs.tails, arcs.heads)]
    districts = assembly.districts[np.maximum(arcs.tails, arcs.heads) - count]
    lowest, highest = np.full((2, len(assembly.parts)), [[2**31 - 1], [ANY_REGION]], np.int32)
    np.minimum.at(lowest, districts, regions)
    np.maximum.at(highest, districts, regions)
    common = np.where(lowest == highest, lowest, np.int32(ANY_REGION))
    return common[assembly.districts], arcs.take(common[districts] == ANY_REGION)
