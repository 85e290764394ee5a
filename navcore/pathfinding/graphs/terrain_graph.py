"""A profile's graph over the terrain's cells."""

from functools import cached_property
from typing import TypeVar

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Floats32, Ints, Ints32, Points
from navcore.graph import NO_NODE, Arcs
from navcore.ground.cutting.cells import window_round
from navcore.pathfinding.building.sizes import is_large
from navcore.pathfinding.graphs.guidance import Guidance
from navcore.pathfinding.graphs.links import directions_of
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.reach import GridReachability, Reachability
from navcore.pathfinding.graphs.shortcuts import Discounts, Ways, cell_set_round
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.graphs.stored_graph import StoredGraph
from navcore.pathfinding.hierarchy.sweeps import TARGETS
from navcore.pathfinding.hierarchy.tiles import (
    TREE_BYTES,
    Tiles,
    grow_portal_trees,
    repair_tiles,
)
from navcore.pathfinding.mesh.components import GridComponents
from navcore.pathfinding.search.bucket_queue import BucketQueue, bucket_queue_for, fill_field
from navcore.pathfinding.search.landmarks import CellSets, LandmarkBounds
from navcore.pathfinding.smoothing.on_terrain import TerrainSmoother
from navcore.pathfinding.smoothing.screening import rate_table
from navcore.plane import as_points
from navcore.space import TerrainSpace
from navcore.storage.manifest import ProfileInfo
from navcore.storage.memory import sparse_zeros
from navcore.terrain.areas import Patch
from navcore.terrain.costs import (
    ArcRule,
    CostRule,
    baked_rule,
    mark_barriers,
    reach_of_heights,
)
from navcore.terrain.footholds import StepDirection, on_firm_footing, within_sight
from navcore.terrain.grid import Costs, GridGraph, grid_of, reversed_grid, room_for_arcs
from navcore.terrain.hopeful import hopeful_costs
from navcore.terrain.jumps import NO_CROSSINGS, NO_JUMPS, Jumps, LinkEnds, jumps_of
from navcore.terrain.lines import line_costs
from navcore.terrain.paging import Paged, PagedByTile
from navcore.terrain.places import Places, centres_of
from navcore.terrain.regions import FIRST_MARGIN, arcs_between, label_regions, mend_regions, survey
from navcore.terrain.surface import Surface, as_baked, heights_at
from navcore.terrain.tiling import TILE, tile_window
from navcore.terrain.window import Window, whole

Value = TypeVar("Value")

# An agent on ground that was blocked under it walks out, if that takes at most this many cells.
ESCAPE_CELLS = 64


class CachedUntilEdit(cached_property[Value]):
    """A cached property of a graph, which `TerrainGraph.refresh` forgets."""


class TerrainGraph(ProfileGraph):
    """The graph of a terrain grid, with the tiles of HPA*. It knows no outlines and no floors.

    Its arc costs are worked out tile by tile, as they are touched. Edits mend its arrays in place.
    """

    def __init__(self, shared: MapState, info: ProfileInfo, barriers: Bools | None = None) -> None:
        """`barriers` marks the tiles whose walls are to be sealed: see `for_walking`."""
        super().__init__(shared, info, info.profile.cost_params)
        self.shape, self.cells = shared.ground.heights.shape, shared.ground.heights.size
        self.longest_step = info.graph.neighbours // 8  # in cells, along either axis
        self._reach = reach_of_heights(info.profile.cost_params, info.graph.neighbours)
        self.stored = StoredGraph(shared, info)
        self.costs = Paged.by_cell(shared.pager, info.graph.neighbours, np.float32, self._fill_tile)
        self.repaired = dict[int, int]()  # for tiles that were built again, the last `version`
        self.guidance = Guidance(self)
        self.region_count = info.graph.regions  # or more, once edits have joined some
        self._rule = baked_rule(info.profile, has_layers=shared.cover.slowing.size > 0)
        self.sealed = barriers
        if barriers is not None:
            self._rule = ArcRule.SEALED_CHORDS
            self._seal(barriers)

    @cached_property
    def _double_costs(self) -> Paged[np.float64]:
        return Paged.by_cell(self.shared.pager, self.costs.shape[1], np.float64, self._fill_tile)

    def for_field(self, grid: GridGraph) -> GridGraph:
        """One of its grids, with all its costs loaded: in double precision, unless it is large."""
        costs = self.costs if is_large(self.ground) else self._double_costs
        if not self.shared.pager.damage.sectors:  # The field may never reach those.
            costs.load_all()
        return grid._replace(costs=costs.rows, residence=costs.residence)

    @cached_property
    def regions(self) -> Ints32:
        """Each cell's connected region, or -1."""
        return self.stored.regions()

    @cached_property
    def tiles(self) -> Tiles:
        return self.stored.tiles()

    @cached_property
    def trees(self) -> Paged[np.uint8]:
        """By tile and slot, the best ways to each portal."""
        room = sparse_zeros((len(self.tiles.arcs), TARGETS, TREE_BYTES), np.uint8)
        return PagedByTile(room, self.shared.pager, self._fill_trees)

    @property
    def node_count(self) -> int:
        return self.cells

    @CachedUntilEdit
    def potentials(self) -> Paged[np.uint16]:
        return self.guidance.potentials().table

    @property
    def baked_potentials(self) -> Paged[np.uint16]:
        return self.shared.potentials[self.profile.name].baked

    @CachedUntilEdit
    def quantum(self) -> float:
        return self.guidance.potentials().quantum

    @CachedUntilEdit
    def potentials_version(self) -> int:
        """A number that rises whenever `potentials` or `quantum` change."""
        return self.guidance.potentials().version

    @CachedUntilEdit
    def least_arc(self) -> float:
        """A lower bound on the cost of a cell's width, but for cost factors and links."""
        return self.guidance.least_arc()

    @cached_property
    def factors(self) -> Floats32:
        return self.shared.cover.factors_of(self.profile)

    @CachedUntilEdit
    def ground(self) -> Surface:
        """The ground as a body of this profile meets it, whatever it costs."""
        shared, name = self.shared, self.profile.name
        return shared.ground._replace(
            closed=shared.closed_to(name), factors=shared.cover.slowing_of(name)
        )

    @CachedUntilEdit
    def surface(self) -> Surface:
        """The ground as routes are planned on it, with cost factors."""
        surcharges = self.shared.surcharges.get(self.profile.name, self.ground.surcharges)
        return self.ground._replace(factors=self.factors, surcharges=surcharges)

    @property
    def has_cell_walls(self) -> bool:
        """False only if every cell is open."""
        return self.ground.has_holes or self.ground.closed.size > 0 or self._is_partly_barred

    @cached_property
    def _is_partly_barred(self) -> bool:
        return bool(np.isnan(self.ground.factors).any())

    @CachedUntilEdit
    def space(self) -> TerrainSpace:
        return TerrainSpace(self.surface)

    @CachedUntilEdit
    def _links(self) -> tuple[Jumps, LinkEnds]:
        """The links whose ends can be stood on. A cost includes the walks to the very ends."""
        if not self.shared.links:
            return NO_JUMPS, NO_CROSSINGS
        ways, surface = directions_of(self.shared.links, self.profile.name), self.surface
        starts, ends = self._link_ends(ways.starts), self._link_ends(ways.ends)
        usable = np.minimum(starts.nodes, ends.nodes) != NO_NODE
        rows = np.flatnonzero(usable & (starts.nodes != ends.nodes))
        rows = rows[np.argsort(starts.nodes[rows], kind="stable")]
        starts, ends = (self.on_firm_footing(places.take(rows)) for places in (starts, ends))
        costs = ways.costs[rows]
        costs += line_costs(
            surface, self.cost_params, centres_of(surface, starts.nodes), starts.points
        )
        costs += line_costs(surface, self.cost_params, ends.points, centres_of(surface, ends.nodes))
        crossings = LinkEnds(ways.links[rows], starts.points, ends.points, ways.costs[rows])
        return jumps_of(starts.nodes, ends.nodes, costs), crossings

    def _link_ends(self, rows: Floats) -> Places:
        """An end that was put on a floor counts only if the terrain is on that storey."""
        points = as_points(rows)
        nodes = self.cells_in_sight(points, 0, StepDirection.FROM_CELL)
        nodes[
            np.abs(heights_at(self.ground, points) - rows[:, 2]) > self.shared.body.height / 2
        ] = NO_NODE
        return Places(points, nodes)

    @property
    def jumps(self) -> Jumps:
        return self._links[0]

    @CachedUntilEdit
    def crossings(self) -> LinkEnds:
        return self._links[1]

    @CachedUntilEdit
    def forward(self) -> GridGraph:
        return grid_of(self.costs.array, self.costs.residence)._replace(jumps=self.jumps)

    @CachedUntilEdit
    def backward(self) -> GridGraph:
        return reversed_grid(self.forward)

    @property
    def discounts(self) -> Discounts:
        return self.shared.discounts.get(self.profile.name) or Discounts()

    @CachedUntilEdit
    def bounds(self) -> LandmarkBounds:
        return self.bounds_with(None)

    @CachedUntilEdit
    def rough_bounds(self) -> LandmarkBounds:
        """The bounds for `fast`. They overlook links that save little, which may be thousands."""
        return self.bounds_with(None, rough=True)

    def bounds_with(self, extra: Ways | None, rough: bool = False) -> LandmarkBounds:
        """The bounds that hold if there are these ways too. Their regions are `bounds.cells`'s."""
        return self.guidance.bounds(self.jumps, rough, extra)

    @CachedUntilEdit
    def reach(self) -> Reachability:
        labels, count, tails, heads = self.components
        tails, heads = np.append(tails, self.jumps.tails), np.append(heads, self.jumps.heads)
        return GridReachability(labels, count, tails, heads)

    @property
    def components(self) -> GridComponents:
        if not self.cost_params.is_reversible:
            return self._strong_components
        return GridComponents(self.regions, self.region_count, NO_JUMPS.tails, NO_JUMPS.heads)

    @cached_property
    def _strong_components(self) -> GridComponents:
        costs, are_open = hopeful_costs(self.costs, self.surface)
        labels, count = label_regions(costs, are_open, two_way=True)
        return GridComponents(labels.ravel(), count, *arcs_between(costs, labels))

    @CachedUntilEdit
    def smoother(self) -> TerrainSmoother:
        has_chords, rates = self._rule != ArcRule.SURFACE, rate_table(self.cost_params)
        arcs = int(self._rule), self.info.graph.neighbours, self.jumps, self.crossings
        return TerrainSmoother(
            self.ground, self.surface, self.cost_params, *arcs, has_chords, rates
        )

    def agents_ends(self, rows: Floats, are_starts: bool) -> Places:
        points = as_points(rows)
        step = StepDirection.FROM_POINT if are_starts else StepDirection.TO_POINT
        return Places(points, self.cells_in_sight(points, ESCAPE_CELLS * are_starts, step))

    def cells_in_sight(self, points: Points, escape: int, step: StepDirection) -> Ints:
        """The cells at which points join the graph. A blocked one may `escape` by so many cells."""
        ground, params = self.ground, self.cost_params
        nodes = within_sight(ground, self.surface, params, points, max(1, escape), step)
        if ground.closed.size and not escape:
            own = within_sight(ground, ground, params, points, 0, StepDirection.FROM_CELL)
            nodes[own == NO_NODE] = NO_NODE
        return nodes

    def on_firm_footing(self, places: Places) -> Places:
        return on_firm_footing(self.surface, self.cost_params, places)

    def cell_set_round(self, patch: Patch, margin: int) -> CellSets:
        return cell_set_round(patch, margin, self.surface.heights, self.potentials)

    def set_within(self, low: complex, high: complex) -> CellSets:
        window = window_round(self.surface, low, high, self.longest_step)
        return self.cell_set_round(Patch(window, np.ones(window.shape, np.bool_)), 0)

    def field(self, nodes: Ints, backwards: bool) -> Floats:
        graph, sources = self.backward if backwards else self.forward, nodes[nodes != NO_NODE]
        queue = bucket_queue_for(graph, self.field_width, len(sources), paths=False)
        return fill_field(queue, self.for_field(graph), sources)

    def flow_field_parts(self) -> tuple[GridGraph, BucketQueue, Arcs]:
        grid = self.backward
        return grid, bucket_queue_for(grid, self.field_width), room_for_arcs(grid)

    @property
    def field_width(self) -> float:
        """The width of a field's buckets. Much wider, and too many cells are expanded twice."""
        width = min(self.info.graph.typical_arc, 2.5 * self.least_arc)
        return width * min(4 * self.discounts.least_factor, 1)

    def for_walking(self) -> "TerrainGraph":
        """This graph, or a second one with its walls sealed if chords could slip through any."""
        barriers = self.barriers_in(whole(self.shape))
        return TerrainGraph(self.shared, self.info, barriers) if barriers.any() else self

    def barriers_in(self, window: Window) -> Bools:
        """For each tile's width of a window, whether arcs slip through a wall there."""
        barriers = np.zeros(-(-np.array(window.shape) // TILE), np.bool_)
        if self._rule == ArcRule.CHORDS:
            heights = np.ascontiguousarray(self.ground.heights[window.slices])
            part = as_baked(self.ground)._replace(heights=heights)
            mark_barriers(part, self.info.graph.neighbours, TILE, barriers)
        return barriers

    def read_all(self) -> None:
        """Read and check the graph's members, so that their damaged sectors are known."""
        _ = self.regions, self.tiles, self.stored.rims, self.stored.portal_landmarks

    def prepare_edit(self, window: Window) -> None:
        """Load the costs round a window before it changes, and refuse if it is damaged."""
        self.read_all()
        self.shared.pager.damage.refuse(window.widened(2 * TILE + self._reach, self.shape))
        self.costs.within(window.widened(FIRST_MARGIN + self._reach, self.shape))

    def refresh(self) -> None:
        self.version += 1
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), CachedUntilEdit):
                vars(self).pop(name, None)

    def repair(self, changed: Window, reshaped: bool) -> None:
        """Follow an edit to some cells' costs or, if `reshaped`, to their heights or blocks."""
        self.refresh()
        if reshaped:
            vars(self).pop("_strong_components", None)
        changed = changed.widened(self._reach, self.shape)
        regions = self.regions.reshape(self.shape)
        surveyed = survey(self.costs, regions, changed) if reshaped else None
        self._cost_rule.fill(changed, self.costs.array)
        if "_double_costs" in vars(self):
            self._cost_rule.fill(changed, self._double_costs.array)
        if surveyed is not None:
            self.region_count = mend_regions(
                self.surface, self.costs, regions, changed, surveyed, self.region_count
            )
        self._repair_tiles([changed])

    def _repair_tiles(self, windows: list[Window]) -> None:
        rebuilt = repair_tiles(self.tiles, self.costs, windows)
        self.repaired |= dict.fromkeys(rebuilt, self.version)
        self.trees.forget(rebuilt)
        for window in windows:
            self.guidance.note_costs(window)

    @property
    def _cost_rule(self) -> CostRule:
        return CostRule(self.surface, self.cost_params, int(self._rule), self.info.graph.neighbours)

    def _fill_tile(self, tile: int, costs: Costs) -> None:
        self._cost_rule.fill(tile_window(tile, self.shape), costs)

    def _fill_trees(self, tile: int, trees: Bytes) -> None:
        if self.info.graph.has_sectors and tile not in self.repaired:
            self.stored.read_trees(tile, trees[tile])
        else:
            self.costs.load([tile])
            grow_portal_trees(self.tiles, self.costs.array, tile, trees[tile])

    def _seal(self, barriers: Bools) -> None:
        """Bring the baked arrays up to date, mending only the tiles that differ."""
        surface, differs, is_reshaped = self.surface, barriers.copy(), self.shared.relief.is_edited
        for plane in surface.closed, surface.surcharges:
            for top in range(0, len(plane), TILE):
                columns = np.flatnonzero(plane[top : top + TILE].any(axis=0))
                differs[top // TILE, columns // TILE] = True
                is_reshaped |= plane is surface.closed and len(columns) > 0
        windows = [
            Window(top, top + TILE, left, left + TILE).widened(self.longest_step, self.shape)
            for top, left in (TILE * np.argwhere(differs)).tolist()
        ]
        edited = self.shared.relief.edited_windows()
        windows += [window.widened(self._reach, self.shape) for window in edited]
        if is_reshaped:  # Sealing makes arcs dearer, but closes none.
            unsealed = self.shared.potentials[self.profile.name].graph
            np.copyto(self.regions, unsealed.regions, where=self.regions != unsealed.regions)
            self.region_count = unsealed.region_count
        self._repair_tiles(windows)
