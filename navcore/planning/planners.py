"""What each planner's name means: a graph, a heuristic and a way of searching, put together."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from navcore import checks
from navcore.arrays import Floats32, Ints, Ints32
from navcore.hierarchy.guide import guide_for
from navcore.hierarchy.overlay import node_count, overlay_of
from navcore.inference import Model
from navcore.planning.layer import Layer
from navcore.planning.scratch import Scratch
from navcore.search.astar import BestFirst, new_search
from navcore.search.flood import new_flood
from navcore.search.heuristics import Balanced, Learned, StraightLine, settle_map
from navcore.search.landmarks import Landmarks, new_aims
from navcore.search.protocols import Frontier, Graph, Heuristic
from navcore.search.solvers import Half, OneWay, Solver, Standard, TwoWay, Vetted, new_task
from navcore.terrain.grid import room_for_arcs
from navcore.terrain.places import centres_of
from navcore.threads import spread

# About how long one expansion takes, against `exact`'s. Budgets and `auto` count work in that unit.
EFFORTS = {
    "astar": 2,
    "bidirectional": 2,
    "bidirectional-first": 2,
    "exact": 1,
    "fast": 3,
    "learned": 2,
}
PLANNERS = ("auto", *EFFORTS)

_BUCKETS_PER_ARC = 10  # for `exact`
_PROVABLE_SHORTCUTS = 64  # With more, the bounds are too loose for a proof to be quick.
_FAST_WEIGHT = 1.005
# One poor crossing can be a large share of a short route. So `fast` leaves the shortest to `exact`,
# and proves that the next are within this ratio. Both are counted in steps of the median cost.
_EXACT_STEPS, _PROVEN_STEPS, _FAST_RATIO = 64, 240, 1.045


class Method(NamedTuple):
    planner: str  # never `auto`
    most_ratio: float  # of a route's cost to the optimum


def method_for(layer: Layer, planner: str, max_excess: float | None = None) -> Method:
    """Check a caller's choice and that it can run here, and settle `auto`."""
    checks.choice(planner, PLANNERS, "planner")
    planner = layer.info.auto if planner == "auto" else planner
    if planner == "learned":
        layer.model()
    if max_excess is None:
        return Method(planner, math.inf)
    ratio = 1 + checks.number(max_excess, "max_excess", 0)
    return Method("bidirectional" if planner == "bidirectional-first" else planner, ratio)


def batch_length(layer: Layer, method: Method, goals: Ints) -> int:
    """How many of these goals, from the front, one `Planner` can serve."""
    if method.planner != "learned":
        return len(goals)
    firsts = np.sort(np.unique(goals, return_index=True)[1])
    fitting = layer.model().batch_size
    return int(firsts[fitting]) if len(firsts) > fitting else len(goals)


class Source(Protocol):
    """Where a batch gets its solvers."""

    effort: int

    def solver(self, scratch: Scratch) -> Solver: ...


class Planner:
    """A method, made ready for some goals. For `learned` that is one inference."""

    def __init__(self, layer: Layer, method: Method, goals: Ints, threads: int) -> None:
        self.effort = EFFORTS[method.planner]
        self._layer, self._method = layer, method
        if method.planner == "learned":
            self._goals = np.unique(goals[goals >= 0])
            self._maps = layer.model().infer(self._goals, threads)

    def solver(self, scratch: Scratch) -> Solver:
        layer, method = self._layer, self._method
        if method.planner == "learned":
            return _Kit(layer, scratch).learned(self._goals, self._maps, method.most_ratio)
        key = layer, layer.version, method
        return scratch.get(method.planner, key, lambda: _Kit(layer, scratch).solver(method))


class _Kit:
    """Builds solvers for a layer, out of one scratch."""

    def __init__(self, layer: Layer, scratch: Scratch) -> None:
        self._layer, self._scratch = layer, scratch

    def solver(self, method: Method) -> Solver:
        match method.planner:
            case "astar":
                return self._one_way(self._layer.graph, straight_line(self._layer), self._search())
            case "exact":
                return self._exact()
            case "fast":
                return self._vetted(self._tiled(), self._standard_of_fast(method.most_ratio))
        return self._two_way(first_meeting=method.planner == "bidirectional-first")

    def learned(self, goals: Ints, maps: Floats32, most_ratio: float) -> Solver:
        layer, info = self._layer, self._layer.model().info
        # An inconsistent model would reopen nodes over and over, for little gain.
        search = self._search()._replace(weight=info.weight, reopen=False)
        solver = self._one_way(layer.graph, learned_from(layer, goals, maps, info.ceiling), search)
        return solver if most_ratio == math.inf else self._vetted(solver, Standard(most_ratio))

    def _standard_of_fast(self, most_ratio: float) -> Standard:
        step = self._layer.info.graph.typical_arc
        if most_ratio == math.inf:
            # More landmarks make a proof cheaper, so it can cover longer routes.
            proven = _PROVEN_STEPS * math.sqrt(self._layer.info.graph.potentials / 16)
            if len(self._layer.bounds.shortcuts.costs) > _PROVABLE_SHORTCUTS:
                proven = 0.0
            return Standard(_FAST_RATIO, proven * step, _EXACT_STEPS * step)
        return Standard(most_ratio, math.inf, _EXACT_STEPS * step if most_ratio > 1 else math.inf)

    def _vetted(self, quick: OneWay, standard: Standard) -> Vetted:
        return Vetted(quick, self._exact(), standard, np.zeros(1, np.int64))

    def _search(self, name: str = "search") -> BestFirst:
        return self._scratch.get(name, None, lambda: new_search(self._layer.cells))

    def _one_way(
        self, graph: Graph, heuristic: Heuristic, frontier: Frontier, nodes: int = 0
    ) -> OneWay:
        nodes = nodes or self._layer.cells
        room: Ints32 = self._scratch.get(
            "nodes", None, lambda: np.empty(self._layer.cells, np.int32)
        )
        room = room if nodes <= len(room) else np.empty(nodes, np.int32)
        return OneWay(
            graph, heuristic, frontier, room_for_arcs(self._layer.graph), room, new_task()
        )

    def _exact(self) -> OneWay:
        layer = self._layer
        links = len(layer.graph.jumps.tails) | 1023  # Rounded up, so that it seldom has to grow.
        flood = self._scratch.get("flood", links, lambda: new_flood(layer.cells, 1.0, links))
        width = layer.least_arc * min(1 / _BUCKETS_PER_ARC, layer.discounts.least_factor)
        buckets = flood.buckets._replace(width=width)
        return self._one_way(layer.graph, landmarks(layer), flood._replace(buckets=buckets))

    def _tiled(self) -> OneWay:
        overlay = overlay_of(self._layer.graph, self._layer.tiles)
        nodes = node_count(overlay.nodes)
        search = self._scratch.get("overlay", nodes, lambda: new_search(nodes))
        search = search._replace(weight=_FAST_WEIGHT, reopen=False)
        guide = guide_for(
            overlay.nodes,
            Landmarks(self._layer.rough_bounds, new_aims(self._layer.info.graph.potentials)),
            self._layer.bearings,
        )
        return self._one_way(overlay, guide, search, nodes)

    def _two_way(self, first_meeting: bool) -> TwoWay:
        layer, share = self._layer, 0.0 if first_meeting else 0.5
        forward, backward = (
            Half(
                graph,
                Balanced(straight_line(layer), straight_line(layer), share),
                self._search(name),
            )
            for graph, name in ((layer.graph, "search"), (layer.backward, "backward search"))
        )
        return TwoWay(forward, backward, first_meeting, room_for_arcs(layer.graph), new_task())


def landmarks(layer: Layer) -> Landmarks:
    return Landmarks(layer.bounds, new_aims(layer.info.graph.potentials))


def learned_from(layer: Layer, goals: Ints, maps: Floats32, ceiling: float) -> Learned:
    return Learned(maps, goals, landmarks(layer), ceiling, np.zeros(1, np.int64))


def heuristic_maps(layer: Layer, model: Model, goals: Ints, threads: int) -> Floats32:
    """(goals, cells): the estimates that `learned` searches with, before its weight."""
    known = np.maximum(goals, 0)
    maps = model.infer(known, threads)

    def settle(row: int) -> None:
        settle_map(learned_from(layer, known, maps, model.info.ceiling), row)
        joined = layer.regions_joined_to(int(goals[row]), backwards=True)
        maps[row, ~joined[layer.regions]] = np.inf

    spread(settle, len(goals), threads)
    return maps


def straight_line(layer: Layer) -> StraightLine:
    """Its rate is the least of any arc's or link's, so a teleporter leaves it knowing nothing."""
    surface, jumps = layer.surface, layer.graph.jumps
    per_metre, per_rise = (1.0, 1.0) if layer.gait.by_length else (layer.info.graph.least_rate, 0.0)
    runs = np.abs(centres_of(surface, jumps.heads) - centres_of(surface, jumps.tails))
    rises = (
        surface.heights.ravel()[jumps.heads].astype(float) - surface.heights.ravel()[jumps.tails]
    )
    shares = jumps.costs / np.hypot(runs * per_metre, rises * per_rise)
    share = float(shares.min(initial=layer.discounts.least_factor))
    per_cell = share * per_metre * surface.cell_size
    return StraightLine(surface.heights, per_cell, share * per_rise, np.zeros(2, np.int64))
