"""Which nodes lead to which, without a search.

Within a component every node leads to every other. Links and one-way arcs join components.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints, Ints32
from navcore.graph import NO_NODE, component_roots
from navcore.ground.polygons import BESIDE, PLAIN, RUN_BITS, Ground
from navcore.jit import kernel
from navcore.pathfinding.mesh.components import CellComponents, join_by_waypoints
from navcore.pathfinding.mesh.waypoints import Mesh
from navcore.terrain.jumps import Jumps
from navcore.terrain.regions import share_regions


class _Adjacency(NamedTuple):
    firsts: Ints  # by component, and one more
    heads: Ints32


class Reachability(ABC):
    """A graph's components, and the arcs between them."""

    def __init__(self, count: int, here: Ints32, there: Ints32) -> None:
        """`here` and `there` are the components at the ends of the arcs, or -1."""
        joins = (here != there) & (np.minimum(here, there) >= 0)
        self._count, self._ends = count, (here[joins], there[joins])
        self._ways: dict[bool, _Adjacency] = {}

    @property
    @abstractmethod
    def components(self) -> Ints32:
        """By node, or -1."""

    @abstractmethod
    def of(self, nodes: Ints) -> Ints32:
        """The component of each node, or -1."""

    def joined(self, starts: Ints, goals: Ints) -> Bools:
        """Whether a path leads from each start to its goal."""
        here, there = self.of(starts), self.of(goals)
        joined: Bools = (here == there) & (here >= 0)
        if len(self._ends[0]) and not joined.all():
            rows = np.flatnonzero(~joined & (np.minimum(here, there) >= 0))
            rows = rows[np.argsort(here[rows], kind="stable")]
            for group in np.split(rows, np.flatnonzero(np.diff(here[rows], prepend=-2)))[1:]:
                joined[group] = self.components_joined_to(starts[group[0]])[there[group]]
        return joined

    def components_joined_to(self, node: int, backwards: bool = False) -> Bools:
        """For each component, whether a path leads there from a node, or `backwards` from there.

        One more entry, which is False, answers for the component -1 of closed nodes.
        """
        joined, component = np.zeros(self._count + 1, np.bool_), int(self.of(np.array([node]))[0])
        if component >= 0 and len(self._ends[0]):
            _spread(self._ways_for(backwards), component, joined, np.empty(self._count, np.int32))
        joined[component] = component >= 0
        joined[-1] = False
        return joined

    def regions(self) -> Ints:
        """A number for each node, which it shares with all that it leads to or from; or -1."""
        here, there = (ends.astype(np.int64) for ends in self._ends)
        return np.append(component_roots(self._count, here, there), -1)[self.components]

    def _ways_for(self, backwards: bool) -> _Adjacency:
        if backwards not in self._ways:
            here, there = self._ends[::-1] if backwards else self._ends
            firsts = np.bincount(here + 1, minlength=self._count + 1).cumsum()
            self._ways[backwards] = _Adjacency(firsts, there[np.argsort(here, kind="stable")])
        return self._ways[backwards]


class GridReachability(Reachability):
    """The components of the terrain's cells, joined by arcs from `tails` to `heads`."""

    def __init__(self, labels: Ints32, count: int, tails: Ints, heads: Ints) -> None:
        super().__init__(count, labels[tails], labels[heads])
        self._labels = labels

    @property
    def components(self) -> Ints32:
        return self._labels

    def of(self, nodes: Ints) -> Ints32:
        return np.where(nodes == NO_NODE, np.int32(-1), self._labels[nodes])

    def joined(self, starts: Ints, goals: Ints) -> Bools:
        if len(self._ends[0]):
            return super().joined(starts, goals)
        share_regions(self._labels, starts, goals, joined := np.empty(len(starts), np.bool_))
        return joined


class MeshReachability(Reachability):
    """The components of ground with polygons, for a body of one radius."""

    def __init__(
        self, ground: Ground, cells: CellComponents | None, mesh: Mesh, jumps: Jumps, radius: float
    ) -> None:
        self._ground, self._cells, count = ground, cells, cells.count if cells else 0
        self._first, waypoints = ground.surface.heights.size, mesh.waypoints
        beyond, seams = np.zeros(len(waypoints), np.int64), waypoints["other"].astype(np.int64)
        if cells:
            are_seams = (seams >= 0) & (seams < self._first)
            beyond[are_seams] = cells.of(seams[are_seams])
        leaders, arcs = join_by_waypoints(mesh, self._first, beyond, count, radius)
        are_roots = leaders == np.arange(len(leaders))
        names = (are_roots.cumsum() - 1)[leaders].astype(np.int32)
        self._of_cells, self._padded = (
            np.append(part, np.int32(-1)) for part in np.split(names, [count])
        )
        self._of_waypoints = self._padded[:-1]
        self._of_waypoints[: len(ground.polygons)][ground.polygons["closed"] > 0] = -1
        self._of_waypoints[waypoints["width"] < 2 * radius - 1e-6] = -1
        tails, heads = np.vstack(
            [np.column_stack(jumps[:2]), *([cells.one_way_arcs] if cells else [])]
        ).T
        here, there = (
            np.append(self.of(nodes), ends)
            for nodes, ends in zip((tails, heads), names[arcs.T], strict=True)
        )
        super().__init__(int(are_roots.sum()), here, there)

    def of(self, nodes: Ints) -> Ints32:
        if self._cells is None:
            return np.asarray(self._padded[nodes])
        components, are_cells = (
            np.full(len(nodes), -1, np.int32),
            (nodes >= 0) & (nodes < self._first),
        )
        components[are_cells] = self._of_cells[self._cells.of(nodes[are_cells])]
        components[nodes >= self._first] = self._of_waypoints[
            nodes[nodes >= self._first] - self._first
        ]
        return components

    @cached_property
    def components(self) -> Ints32:
        if self._cells is None:
            return self._of_waypoints
        marks, labels = self._ground.marks, self._of_cells[self._cells.labels()]
        runs = np.flatnonzero(marks.runs)
        run, place = np.nonzero(~np.isin(marks.values[marks.runs[runs]], (PLAIN, BESIDE)))
        labels[(runs[run] << RUN_BITS) + place] = -1
        return np.append(labels, self._of_waypoints)


@kernel
def _spread(ways: _Adjacency, source: int, joined: Bools, stack: Ints32) -> None:
    joined[-1] = joined[source] = True
    stack[0], waiting = source, 1
    while waiting:
        waiting -= 1
        component = stack[waiting]
        for head in ways.heads[ways.firsts[component] : ways.firsts[component + 1]]:
            if not joined[head]:
                joined[head], stack[waiting] = True, head
                waiting += 1
