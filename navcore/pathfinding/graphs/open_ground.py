"""A profile's arc costs over the present heights, as if nothing were blocked or scaled."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats32
from navcore.pathfinding.building.mending import ArcList
from navcore.terrain.costs import CostRule, baked_rule, reach_of_heights
from navcore.terrain.grid import COLUMNS, ROWS, Costs
from navcore.terrain.paging import Paged
from navcore.terrain.surface import Surface
from navcore.terrain.tiling import tile_window
from navcore.terrain.window import Block, Window, blocks_over, window_of

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.terrain_graph import TerrainGraph


class OpenGround:
    """The costs that a bake of the present heights would hold. They are updated on demand."""

    def __init__(self, graph: "TerrainGraph") -> None:
        """The graph has the profile's baked rule."""
        self._graph, self._shared, self._shape = graph, graph.shared, graph.shape
        self._stale = set[Block]()
        self._latest: dict[Block, Costs] = {}  # of the blocks that edits have touched
        self._earlier: dict[Block, Costs] = {}  # the costs when the changes were last taken
        self._least_arcs: dict[Block, float] = {}  # where that is less than anywhere in the bake
        self.baked_least_arc = graph.info.graph.least_rate * graph.shared.ground.cell_size
        for window in graph.shared.relief.edited_windows():
            self.note(window)

    @property
    def costs(self) -> Paged[np.float32]:
        """As of the last `update`."""
        surface = self._graph.surface
        return self._own if surface.closed.size or surface.surcharges.size else self._graph.costs

    @property
    def surface(self) -> Surface:
        return self._rule_on(self._shared.ground.heights).surface

    @property
    def least_arc(self) -> float:
        """A lower bound on the cost of a cell's width, as of the last `update`."""
        return min(self._least_arcs.values(), default=self.baked_least_arc)

    @property
    def has_changed(self) -> bool:
        """Whether any heights have, since the changes were last taken."""
        return bool(self._stale or self._earlier)

    def baked_costs(self, tile: int) -> Costs:
        """Those of one tile alone, with no edit at all."""
        graph, window = self._graph, tile_window(tile, self._shape)
        if tile in graph.repaired:
            return self._rule_on(self._shared.relief.baked).within(window)
        return graph.costs.within(window)[window.slices].copy()

    def note(self, changed: Window) -> None:
        """Take note that the heights in a window have changed."""
        reach = reach_of_heights(self._graph.cost_params, self._graph.info.graph.neighbours)
        self._stale.update(blocks_over(changed.widened(reach, self._shape)))

    def update(self) -> None:
        lengths = np.hypot(ROWS, COLUMNS)[: self._graph.info.graph.neighbours]
        for block in self._stale:
            window = window_of(block, self._shape)
            if block not in self._earlier:
                before = self._latest.get(block)
                self._earlier[block] = self._as_baked(block) if before is None else before
            self._latest[block] = costs = self._rule_on(self._shared.ground.heights).within(window)
            if "_own" in vars(self):
                self._own.array[window.slices] = costs
            self._least_arcs.pop(block, None)
            if (least := float((costs / lengths).min())) < self.baked_least_arc:
                self._least_arcs[block] = least
        self._stale.clear()

    def take_changes(self, since_bake: bool) -> tuple[ArcList, int]:
        """The arcs that have got cheaper since the last call, and how many cells have changed."""
        self.update()
        earlier, self._earlier = self._earlier, {}
        if since_bake:
            earlier = {block: self._as_baked(block) for block in self._latest}
        columns, changed = self._shape[1], 0
        parts = [ArcList(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for (top, left), before in sorted(earlier.items()):
            costs = self._latest[top, left]
            changed += int((costs != before).any(axis=2).sum())
            down, across, arcs = cheaper = np.nonzero(costs < before)
            tails = (top + down) * columns + left + across
            heads = tails + ROWS[arcs] * columns + COLUMNS[arcs]
            parts.append(ArcList(tails, heads, costs[cheaper].astype(np.float64)))
        return ArcList._make(map(np.concatenate, zip(*parts, strict=True))), changed

    def _as_baked(self, block: Block) -> Costs:
        return self._rule_on(self._shared.relief.baked).within(window_of(block, self._shape))

    def _rule_on(self, heights: Floats32) -> CostRule:
        graph, size = self._graph, self._shared.ground.cell_size
        has_holes = self._shared.relief.has_holes or self._shared.relief.had_holes
        surface = Surface(heights, size, has_holes, factors=graph.factors)
        rule = int(baked_rule(graph.profile, has_layers=graph.factors.size > 0))
        return CostRule(surface, graph.cost_params, rule, graph.info.graph.neighbours)

    @cached_property
    def _own(self) -> Paged[np.float32]:
        def fill(tile: int, costs: Costs) -> None:
            self._rule_on(self._shared.ground.heights).fill(tile_window(tile, self._shape), costs)

        return Paged.by_cell(
            self._shared.pager, self._graph.info.graph.neighbours, np.float32, fill
        )
