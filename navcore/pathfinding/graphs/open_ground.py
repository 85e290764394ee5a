"""A profile's arc costs over the present heights, as if nothing were blocked or scaled."""

from functools import cached_property

import numpy as np

from navcore.arrays import frozen
from navcore.pathfinding.graphs.state import MapState
from navcore.storage.manifest import ProfileInfo, graph_member
from navcore.terrain.costs import baked_rule, fill_costs
from navcore.terrain.grid import COLUMNS, ROWS, Costs
from navcore.terrain.surface import Surface, as_baked
from navcore.terrain.window import Block, Window, blocks_over, window_of


class OpenGround:
    """The costs that a bake of the present heights would hold. They are updated on demand."""

    def __init__(self, shared: MapState, info: ProfileInfo) -> None:
        self._shared, self._info = shared, info
        self._shape = shared.ground.heights.shape
        self._stale = set[Block]()
        self._least_arcs: dict[Block, float] = {}  # where that is less than anywhere in the bake
        self.baked_least_arc = info.graph.least_rate * shared.ground.cell_size
        for window in shared.relief.edited_windows():
            self.note(window)

    @cached_property
    def costs(self) -> Costs:
        graph, name = self._info.graph, graph_member(self._info.profile.name, "costs")
        kind = np.float32 if graph.single_precision else np.float64
        costs: Costs = self._shared.members.editable(name, kind, (*self._shape, graph.neighbours))
        return costs

    @property
    def surface(self) -> Surface:
        return as_baked(self._shared.ground)._replace(factors=self._factors)

    @property
    def least_arc(self) -> float:
        """A lower bound on the cost of a cell's width, as of the last `update`."""
        return min(self._least_arcs.values(), default=self.baked_least_arc)

    def note(self, changed: Window) -> None:
        """Take note that the heights in a window have changed."""
        longest_step = self._info.graph.neighbours // 8
        self._stale.update(blocks_over(changed.widened(longest_step, self._shape)))

    def update(self) -> None:
        profile, surface = self._info.profile, self.surface
        rule = int(baked_rule(profile, has_layers=surface.factors.size > 0))
        lengths = np.hypot(ROWS, COLUMNS)[: self._info.graph.neighbours]
        for block in sorted(self._stale):
            window = window_of(block, self._shape)
            fill_costs(surface, profile.cost_params, rule, window, self.costs)
            least = float((self.costs[window.slices] / lengths).min())
            self._least_arcs.pop(block, None)
            if least < self.baked_least_arc * (1 - 1e-12):
                self._least_arcs[block] = least
        self._stale.clear()

    @cached_property
    def _factors(self) -> np.ndarray:
        return frozen(self._shared.cover.factors_of(self._info.profile))
