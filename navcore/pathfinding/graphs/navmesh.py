"""One profile's ground with polygons, as the map is now. It serves all radii up to its reach."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.errors import MapError
from navcore.graph import NO_NODE, new_arcs
from navcore.ground.barriers import Barrier
from navcore.ground.cutting.district import Cutter
from navcore.ground.polygons import BESIDE, CUT, marks_at
from navcore.ground.scenery import Scenery
from navcore.mobility import cost_rate
from navcore.pathfinding.graphs.links import Link, directions_of
from navcore.pathfinding.graphs.reach import MeshReachability
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.mesh.assembly import Assembly
from navcore.pathfinding.mesh.components import CellComponents, GridComponents
from navcore.pathfinding.mesh.graph import MeshGraph, new_ends
from navcore.pathfinding.mesh.links import LinkRows
from navcore.pathfinding.mesh.mixed_graph import MOST_PORTAL_ARCS, fine_tiles
from navcore.pathfinding.mesh.potentials import ArcList, seams_of
from navcore.pathfinding.search.bucket_queue import BucketQueue, fill_field, new_bucket_queue
from navcore.plane import as_points
from navcore.records import Records
from navcore.space import MeshSpace
from navcore.storage.manifest import ProfileInfo
from navcore.terrain.footholds import on_firm_footing
from navcore.terrain.grid import GridGraph, grid_of
from navcore.terrain.hopeful import hopeful_costs
from navcore.terrain.jumps import NO_JUMPS, Jumps, LinkEnds, jumps_of
from navcore.terrain.lines import line_costs
from navcore.terrain.places import Places, centres_of

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.mesh_landmarks import MeshBounds
    from navcore.pathfinding.graphs.terrain_graph import TerrainGraph

_NO_GRID = GridGraph(np.zeros((0, 8), np.float32), 1, False, NO_JUMPS)
_LEAST_REACH = 0.5  # m
_USUAL_ARC = 2.0  # m between a level's waypoints
_LOOSE_END = 0.3  # m by which a link's end may miss the floor


def reach_for(radius: float, cell_size: float) -> float:
    """The reach of the navmesh that serves a radius. Gates are found up to twice as long."""
    reach = 2.0 ** math.ceil(math.log2(max(radius, _LEAST_REACH)))
    return min(reach, cell_size / 2) if 2 * radius <= cell_size else reach


class Navmesh:
    """Polygons, waypoints and links, over a terrain's graph or none. Each is made on first use."""

    def __init__(
        self,
        shared: MapState,
        info: ProfileInfo,
        terrain: TerrainGraph | None,
        reach: float,
        scenery: Scenery,
        links: Mapping[int, Link],
        obstacles: Sequence[Barrier] = (),
    ) -> None:
        self.shared, self.info, self.terrain, self.reach = shared, info, terrain, reach
        self._added, self.has_new_ways = dict(links), bool(links or scenery.structures)
        profile, plan = info.profile, scenery.site.floorplan
        self.inset, self.body = plan.inset, plan.body
        self.cost_params = terrain.cost_params if terrain else profile.cost_params.on_floors
        self.grid = terrain.forward._replace(jumps=NO_JUMPS) if terrain else _NO_GRID
        self.cells, surface = len(self.grid.costs), terrain.surface if terrain else shared.ground
        number, counts_time = shared.profiles.index(profile.name), profile.minimise != "distance"
        longest_step = terrain.longest_step if terrain else 0
        contents = scenery.contents_for(profile.name)
        self._contents = contents._replace(barriers=(*contents.barriers, *obstacles))
        cutter = Cutter(surface, number, counts_time, plan.body.height, reach, longest_step)
        with shared.building:
            self.layout = shared.districts.lay_out(cutter, self._contents)
            self.baked_links = shared.baked_links_of(plan, links)
        self.ground = self.layout.ground
        self.space = MeshSpace(self.ground, plan.body, shared.bare_space)
        self._reaches: dict[int, MeshReachability] = {}
        self.bounds: MeshBounds | None = None  # The first search that needs them leaves them here.

    @cached_property
    def _usable_links(self) -> tuple[LinkRows, Places]:
        """The links whose ends are on open ground; and all their starts, and then their ends."""
        profile, voxel = self.info.profile, self.ground.surface.cell_size
        baked = self.baked_links.rows_for(profile, self._contents.barriers, voxel)
        added = directions_of(self._added, profile.name)
        rows = LinkRows._make(map(np.concatenate, zip(baked, added, strict=True)))
        given = np.concatenate([rows.starts, rows.ends])
        ends = self.space.nearest(given, _LOOSE_END)
        moved = np.flatnonzero(ends.points != as_points(given))
        ends.nodes[moved[self.space.are_closed(given[moved]) | np.isnan(given[moved, 2])]] = NO_NODE
        ends.nodes[np.abs(self.space.rows_of(ends)[:, 2] - given[:, 2]) > self.body.height / 2] = (
            NO_NODE
        )
        if self.terrain:
            in_cells = np.flatnonzero((ends.nodes >= 0) & (ends.nodes < self.cells))
            firm = on_firm_footing(self.ground.surface, self.cost_params, ends.take(in_cells))
            ends.points[in_cells] = firm.points
        tails, heads = ends.nodes.reshape(2, -1)
        usable = (np.minimum(tails, heads) >= 0) & ((tails != heads) | (tails >= self.cells))
        return rows.take(usable), ends.take(np.tile(usable, 2))

    @cached_property
    def assembly(self) -> Assembly:
        rows, ends = self._usable_links
        with self.shared.building:
            return Assembly(
                self.layout, self.shared.parts, self.cost_params, ends, np.tile(rows.widths, 2)
            )

    @cached_property
    def _links(self) -> tuple[Jumps, LinkEnds]:
        """A cost includes the walks between the very ends and the centres of any whole cells."""
        (rows, ends), nodes = self._usable_links, self.assembly.stop_nodes
        walks, surface, count = np.zeros(len(nodes)), self.ground.surface, len(rows.links)
        for way, half in (1, slice(count)), (-1, slice(count, None)):
            if len(some := np.flatnonzero(nodes[half] < self.cells) + (way < 0) * count):
                line = centres_of(surface, nodes[some]), ends.points[some]
                walks[some] = line_costs(surface, self.cost_params, *line[::way])
        order = np.argsort(nodes[:count], kind="stable")
        crossings = LinkEnds(rows.links, ends.points[:count], ends.points[count:], rows.costs)
        costs = rows.costs + walks[:count] + walks[count:]
        return jumps_of(nodes[:count], nodes[count:], costs), crossings.take(order)

    @property
    def jumps(self) -> Jumps:
        return self._links[0]

    @property
    def crossings(self) -> LinkEnds:
        return self._links[1]

    @cached_property
    def seams(self) -> tuple[ArcList, ArcList]:
        return seams_of(self.assembly.mesh, self.cells)

    @cached_property
    def node_count(self) -> int:
        return self.cells + len(self.assembly.mesh.waypoints)

    @cached_property
    def most_arcs(self) -> int:
        """Room for the arcs of any node."""
        waypoints, (inward, _) = self.assembly.mesh.waypoints, self.seams
        degrees = (
            np.unique(tails, return_counts=True)[1] for tails in (inward.tails, *self.jumps[:2])
        )
        own = (waypoints["stop_arc"] - waypoints["first_arc"]).max(initial=0)
        return (
            20 + MOST_PORTAL_ARCS + int(own) + sum(int(counts.max(initial=0)) for counts in degrees)
        )

    @cached_property
    def _both_ways(self) -> list[tuple[GridGraph, Floats, Jumps, Jumps]]:
        mesh, (inward, outward), (tails, heads, costs, _) = (
            self.assembly.mesh,
            self.seams,
            self.jumps,
        )
        backward_seams = jumps_of(outward.heads, outward.tails, outward.costs)
        return [
            (self.grid, mesh.costs, jumps_of(*inward), self.jumps),
            (
                self.grid._replace(backwards=True),
                mesh.back_costs,
                backward_seams,
                jumps_of(heads, tails, costs),
            ),
        ]

    def graph(self, backwards: bool, ends: Records, end_costs: Floats | None = None) -> MeshGraph:
        """The graph with scratch of its own. One without `end_costs` is for fields."""
        mesh, (grid, costs, seams, jumps) = self.assembly.mesh, self._both_ways[backwards]
        has_centres, end_costs = (
            end_costs is None,
            np.zeros((2, 0)) if end_costs is None else end_costs,
        )
        arrays = self.ground.marks, mesh.waypoints, mesh.heads, costs, seams, jumps
        return MeshGraph(grid, *arrays, has_centres, ends, end_costs, new_arcs(self.most_arcs))

    @cached_property
    def room(self) -> tuple[int, int]:
        """For a search's nodes, and its arcs that are not the grid's. It seldom has to grow."""
        mesh = self.assembly.mesh
        arcs = 2 * len(mesh.heads) + len(self.jumps.tails) + 2 * self.most_arcs
        return self.cells + (2 << (len(mesh.waypoints) + 2).bit_length()), 2 << arcs.bit_length()

    def new_queue(self, width: float, sources: int = 1, paths: bool = True) -> BucketQueue:
        nodes, arcs = self.room
        return new_bucket_queue(nodes, width, arcs, sources, paths, self.grid.costs.shape[1])

    def field(self, sources: Ints, backwards: bool, radius: float = 0.0) -> Floats:
        queue = self.new_queue(self.field_width, len(sources), paths=False)
        graph = self.graph(backwards, new_ends(radius))
        if self.terrain:
            graph = graph._replace(grid=self.terrain.for_field(graph.grid))
        return fill_field(queue, graph, sources)[: self.node_count]

    @property
    def least_arc(self) -> float:
        return (
            self.terrain.least_arc
            if self.terrain
            else _USUAL_ARC * cost_rate(self.cost_params, 0.0)
        )

    @property
    def field_width(self) -> float:
        return self.terrain.field_width if self.terrain else self.least_arc / 2

    @cached_property
    def points(self) -> Floats:
        """The waypoints as (N, 3) rows."""
        waypoints = self.assembly.mesh.waypoints
        return self.space.rows_of(Places(waypoints["point"], waypoints["one"]))

    @cached_property
    def least_rate(self) -> float:
        """No way costs less for each metre between its ends."""
        rate = min(cost_rate(self.cost_params, slope) for slope in np.linspace(-1, 1, 401).tolist())
        factor, surface = self.ground.polygons["factor"].min(initial=1.0), self.ground.surface
        if self.terrain:
            cover = np.fmin.reduce(surface.factors, axis=None, initial=1.0)
            rate = min(rate * cover, self.terrain.least_arc / surface.cell_size)
            factor = min(factor, self.terrain.discounts.least_factor)
        _, starts, ends, costs = self.crossings
        spans = np.abs(ends - starts) + 2 * surface.cell_size * bool(self.terrain)
        return float((costs / spans.clip(1e-9)).min(initial=0.999 * rate * factor))

    @cached_property
    def fine_tiles(self) -> Bools:
        """The tiles that `fast` searches cell by cell: those with outlines or the ends of links."""
        assert self.terrain is not None
        rims = (
            one.cells[(one.marks == BESIDE) | (one.marks == CUT)] for one in self.layout.districts
        )
        cells = np.concatenate([*rims, self.jumps.tails, self.jumps.heads])
        return fine_tiles(self.terrain.tiles, self.grid.columns, cells[cells < self.cells])

    def reach_of(self, radius: float) -> MeshReachability:
        """Radii that pass the same gates share one."""
        key = int(np.searchsorted(self._widths, 2 * radius - 1e-6))
        if key not in self._reaches:
            self._reaches[key] = MeshReachability(
                self.ground, self._cell_components, self.assembly.mesh, self.jumps, radius
            )
        return self._reaches[key]

    @cached_property
    def _widths(self) -> Floats:
        return np.unique(self.assembly.mesh.waypoints["width"])

    @cached_property
    def _cell_components(self) -> CellComponents | None:
        if self.terrain is None:
            return None
        rims = [district.cells[district.marks == BESIDE] for district in self.layout.districts]
        seeds = np.concatenate([np.zeros(0, np.int64), *rims])
        owners = np.repeat(np.arange(len(rims)), [*map(len, rims)]).astype(np.int64)
        base: GridComponents = self.terrain.components
        are_open = (marks_at(self.ground.marks, seeds) == BESIDE) & (base.labels[seeds] >= 0)
        given = self.ground.marks, base, seeds[are_open], owners[are_open]
        try:
            return CellComponents(self.grid, *given)
        except MapError:  # The floods have met damage.
            costs, _ = hopeful_costs(self.terrain.costs, self.terrain.surface)
            return CellComponents(grid_of(costs), *given)
