"""A profile's arc costs over the present heights, as if nothing were blocked or scaled."""

from functools import cached_property

import numpy as np

from navcore.arrays import Floats32
from navcore.pathfinding.building.mending import ArcList
from navcore.pathfinding.graphs.state import MapState
from navcore.storage.manifest import ProfileInfo, graph_member
from navcore.terrain.costs import baked_rule, fill_costs, reach_of_heights
from navcore.terrain.grid import COLUMNS, ROWS, Costs
from navcore.terrain.surface import Surface, as_baked
from navcore.terrain.window import Block, Window, blocks_over, window_of


class OpenGround:
    """The costs that a bake of the present heights would hold. They are updated on demand."""

    def __init__(self, shared: MapState, info: ProfileInfo) -> None:
        self._shared, self._info = shared, info
        self._shape, graph = shared.ground.heights.shape, info.graph
        kind = np.float32 if graph.single_precision else np.float64
        self._member = (
            graph_member(info.profile.name, "costs"),
            kind,
            (*self._shape, graph.neighbours),
        )
        self._stale: dict[Block, Window] = {}  # the part of each whose costs are out of date
        self._touched = set[Block]()
        self._earlier: dict[Block, Costs] = {}  # the costs when the changes were last taken
        self._least_arcs: dict[Block, float] = {}  # where that is less than anywhere in the bake
        self.baked_least_arc = graph.least_rate * shared.ground.cell_size
        for window in shared.relief.edited_windows():
            self.note(window)

    @cached_property
    def costs(self) -> Costs:
        costs: Costs = self._shared.members.editable(*self._member)
        return costs

    @property
    def surface(self) -> Surface:
        return as_baked(self._shared.ground)._replace(factors=self._factors)

    @property
    def least_arc(self) -> float:
        """A lower bound on the cost of a cell's width, as of the last `update`."""
        return min(self._least_arcs.values(), default=self.baked_least_arc)

    @property
    def has_changed(self) -> bool:
        """Whether any heights have, since the changes were last taken."""
        return bool(self._stale or self._earlier)

    def note(self, changed: Window) -> None:
        """Take note that the heights in a window have changed."""
        reach = reach_of_heights(self._info.profile.cost_params, self._info.graph.neighbours)
        changed = changed.widened(reach, self._shape)
        for block in blocks_over(changed):
            all_of_it = window_of(block, self._shape)
            self._stale[block] = all_of_it if block in self._stale else _overlap(all_of_it, changed)

    def update(self) -> None:
        profile, lengths = (
            self._info.profile,
            np.hypot(ROWS, COLUMNS)[: self._info.graph.neighbours],
        )
        rule = int(baked_rule(profile, has_layers=self._shared.cover.slowing.size > 0))
        for block, window in self._stale.items():
            costs = self.costs[window_of(block, self._shape).slices]
            self._earlier.setdefault(block, costs.copy())
            fill_costs(self.surface, profile.cost_params, rule, window, self.costs)
            self._least_arcs.pop(block, None)
            if (least := float((costs / lengths).min())) < self.baked_least_arc:
                self._least_arcs[block] = least
        self._touched.update(self._stale)
        self._stale.clear()

    def take_changes(self, since_bake: bool) -> tuple[ArcList, int]:
        """The arcs that have got cheaper since the last call, and how many cells have changed."""
        self.update()
        earlier, self._earlier = self._earlier, {}
        if since_bake and self._touched:
            baked: Costs = self._shared.members.array(*self._member)
            earlier = {at: baked[window_of(at, self._shape).slices] for at in self._touched}
        columns, changed, parts = self._shape[1], 0, [np.zeros((2, 0), np.int64)]
        for block in sorted(earlier):
            costs = self.costs[window_of(block, self._shape).slices]
            changed += int((costs != earlier[block]).any(axis=2).sum())
            down, across, arcs = np.nonzero(costs < earlier[block])
            parts.append(np.stack([(block[0] + down) * columns + block[1] + across, arcs]))
        tails, arcs = np.concatenate(parts, axis=1)
        costs = self.costs[*np.divmod(tails, columns), arcs].astype(float)
        return ArcList(tails, tails + ROWS[arcs] * columns + COLUMNS[arcs], costs), changed

    @cached_property
    def _factors(self) -> Floats32:
        return self._shared.cover.factors_of(self._info.profile)


def _overlap(one: Window, other: Window) -> Window:
    top, left = max(one.top, other.top), max(one.left, other.left)
    return Window(top, min(one.bottom, other.bottom), left, min(one.right, other.right))
