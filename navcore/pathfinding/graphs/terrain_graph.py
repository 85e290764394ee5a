"""A profile's graph over terrain."""

from functools import cached_property

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Ints32, Points, frozen
from navcore.cancellation import check_cancelled
from navcore.graph import NO_NODE
from navcore.pathfinding.graphs.profile_graph import CachedUntilEdit, ProfileGraph
from navcore.pathfinding.graphs.reach import Reachability
from navcore.pathfinding.graphs.shortcuts import cell_set_round
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS, PortalLandmarks
from navcore.pathfinding.hierarchy.sweeps import TILE
from navcore.pathfinding.hierarchy.tiles import (
    Tiles,
    is_sound,
    repair_tiles,
    tile_counts,
    tile_shapes,
)
from navcore.pathfinding.search.landmarks import CellSets
from navcore.pathfinding.smoothing.on_terrain import TerrainSmoother
from navcore.pathfinding.smoothing.screening import rate_table
from navcore.storage.manifest import ProfileInfo
from navcore.terrain.areas import Patch
from navcore.terrain.clearance import close_tight_cells
from navcore.terrain.costs import ArcRule, baked_rule, fill_costs, mark_barriers
from navcore.terrain.footholds import StepDirection, on_firm_footing, within_sight
from navcore.terrain.grid import GridGraph, grid_of
from navcore.terrain.lines import line_costs
from navcore.terrain.places import Places, centres_of
from navcore.terrain.regions import arcs_between, label_regions, mend_regions, survey
from navcore.terrain.surface import as_baked, open_cells
from navcore.terrain.window import Window, whole


class TerrainGraph(ProfileGraph):
    """The graph of a terrain grid, with the tiles of HPA*. Edits mend its regions and tiles."""

    def __init__(
        self, shared: MapState, info: ProfileInfo, clearance: int = 0, barriers: Bools | None = None
    ) -> None:
        """`barriers` marks the tiles whose walls are to be sealed: see `for_walking`."""
        self._barriers = barriers
        self._unused_region = info.graph.regions
        self._rule = baked_rule(info.profile, has_layers=shared.cover.slowing.size > 0)
        if barriers is not None:
            self._rule = ArcRule.SEALED_CHORDS
        super().__init__(shared, info, clearance)
        if barriers is not None and not clearance:
            self._make_room()

    def for_walking(self) -> ProfileGraph:
        """This graph, or a second one with its walls sealed if chords could slip through any."""
        barriers = self.barriers_in(whole(self.shape))
        if not barriers.any():
            return self
        return TerrainGraph(self.shared, self.info, self.clearance, barriers)

    def barriers_in(self, window: Window) -> Bools:
        barriers = np.zeros(-(-np.array(window.shape) // TILE), np.bool_)
        if self._rule == ArcRule.CHORDS:
            heights = frozen(np.ascontiguousarray(self.ground.heights[window.slices]))
            part = as_baked(self.ground)._replace(heights=heights)
            mark_barriers(part, self.info.graph.neighbours, TILE, barriers)
        return barriers

    @cached_property
    def tiles(self) -> Tiles:
        portals, arcs, trees, losses = tile_shapes(self.shape)
        tiles = Tiles(
            self._own_copy("portals", np.int32, portals),
            self._own_copy("arcs", np.float32, arcs),
            self._own_copy("trees", np.uint8, trees),
            self._own_copy("losses", np.float32, losses),
            tile_counts(self.shape)[1],
        )
        self._require(is_sound(tiles, tiles.arcs.view(np.int32), *self.shape), "portals")
        return tiles

    @cached_property
    def portal_landmarks(self) -> PortalLandmarks:
        portals, *_, losses = tile_shapes(self.shape)
        cells = self._baked("portals", np.int32, portals).ravel()
        self._require(cells.min() >= -1 and cells.max() < self.cells, "portals")
        table = self._baked("portal_landmarks", np.uint16, (len(cells), PORTAL_POTENTIALS))
        return PortalLandmarks(cells, table, self._baked("losses", np.float32, losses))

    @CachedUntilEdit
    def reach(self) -> Reachability:
        jumps = self._links[0]
        if self.cost_params.is_reversible:
            return Reachability(self.regions, self._unused_region, jumps.tails, jumps.heads)
        components, count, tails, heads = self._components
        tails, heads = np.append(tails, jumps.tails), np.append(heads, jumps.heads)
        return Reachability(components, count, tails, heads)

    @cached_property
    def _components(self) -> tuple[Ints32, int, Ints, Ints]:
        """Each cell's component, their number, and the tails and heads of the arcs between them."""
        components = np.empty(self.shape, np.int32)
        count = label_regions(self.surface, self.costs, components, two_way=True)
        return components.ravel(), count, *arcs_between(self.costs, components)

    @CachedUntilEdit
    def smoother(self) -> TerrainSmoother:
        has_chords, rates = self._rule != ArcRule.SURFACE, rate_table(self.cost_params)
        return TerrainSmoother(
            self.ground,
            self.surface,
            self.cost_params,
            self.forward,
            self.crossings,
            has_chords,
            rates,
        )

    def cells_for(self, places: Places, escape: int = 0) -> Ints:
        return self._cells_in_sight(places.points, escape, StepDirection.FROM_CELL)

    def cells_for_agents(self, places: Places, escape: int = 0) -> Ints:
        step = StepDirection.FROM_POINT if escape else StepDirection.TO_POINT
        return self._cells_in_sight(places.points, escape, step)

    def _cells_in_sight(self, points: Points, escape: int, step: StepDirection) -> Ints:
        ground, cells = self.ground, max(2 * self.clearance + 1, escape)
        nodes = within_sight(ground, self.surface, self.cost_params, points, cells, step)
        if ground.closed.size and not escape:
            own = within_sight(ground, ground, self.cost_params, points, 0, StepDirection.FROM_CELL)
            nodes[own == NO_NODE] = NO_NODE
        return nodes

    def enter(self, places: Places) -> Places:
        if not self.clearance:
            return places
        return Places(places.points, np.where(places.nodes < 0, NO_NODE, self.cells_for(places)))

    def on_firm_footing(self, places: Places) -> Places:
        return on_firm_footing(self.surface, self.cost_params, places)

    def cell_set_round(self, patch: Patch, margin: int) -> CellSets:
        return cell_set_round(patch, margin, self.surface.heights, self.potentials)

    def plan_of(self, patch: Patch) -> tuple[Bools, complex]:
        corner = complex(patch.window.left, self.shape[0] - patch.window.bottom)
        return patch.cells, corner * self.surface.cell_size

    def read_editable(self) -> None:
        super().read_editable()
        _ = self.tiles

    def _on_foot(self) -> GridGraph:
        return grid_of(self.costs)

    def _costs_from_centres(self, places: Places, outward: bool) -> Floats:
        ends = centres_of(self.surface, places.nodes), places.points
        return line_costs(self.surface, self.cost_params, *ends[:: 1 if outward else -1])

    def repair(self, changed: Window, reshaped: bool) -> None:
        self.refresh()
        if reshaped and self.clearance:
            changed = changed.widened(self.clearance, self.shape)
            close_tight_cells(self.ground, self.clearance, changed, self._tight)
        if reshaped:
            vars(self).pop("_components", None)
        changed = changed.widened(self.longest_step, self.shape)
        regions = self.regions.reshape(self.shape)
        surveyed = survey(self.costs, regions, changed) if reshaped else None
        self._fill_costs(changed)
        if surveyed is not None:
            self._unused_region = mend_regions(
                self.surface, self.costs, regions, changed, surveyed, self._unused_region
            )
        repair_tiles(self.tiles, self.costs, [changed], 1)
        self.guidance.note_costs(changed)

    def _fill_costs(self, window: Window) -> None:
        fill_costs(self.surface, self.cost_params, int(self._rule), window, self.costs)

    def _make_room(self) -> None:
        """Bring the baked arrays up to date, mending only the tiles that differ."""
        ground, everywhere = self.ground, whole(self.shape)
        if self.clearance:
            close_tight_cells(ground, self.clearance, everywhere, self._tight)
        was_open = open_cells(as_baked(ground)._replace(factors=ground.factors), everywhere)
        is_closed = differs = was_open & ~open_cells(self.surface, everywhere)
        if self.surface.surcharges.size:
            differs = differs | (self.surface.surcharges != 0)
        for axis in (0, 1):
            differs = np.logical_or.reduceat(differs, np.arange(0, self.shape[axis], TILE), axis)
        if self._barriers is not None:
            differs |= self._barriers
        windows = [
            Window(top, top + TILE, left, left + TILE).widened(self.longest_step, self.shape)
            for top, left in (TILE * np.argwhere(differs)).tolist()
        ]
        edited = self.shared.relief.edited_windows()
        windows += [window.widened(self.longest_step, self.shape) for window in edited]
        for window in windows:
            check_cancelled()
            self._fill_costs(window)
        if edited or is_closed.any():
            regions = self.regions.reshape(self.shape)
            self._unused_region = label_regions(self.surface, self.costs, regions)
        repair_tiles(self.tiles, self.costs, windows, 1)
