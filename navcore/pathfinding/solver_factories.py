"""Puts a method's solver together, out of one graph and one scratch."""

import functools
import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from navcore.graph import Arcs, Graph, new_arcs
from navcore.pathfinding.estimates import landmarks, learned_from, straight_line
from navcore.pathfinding.graphs.fast import audit_limits, audit_of, portal_graph, portal_heuristic
from navcore.pathfinding.graphs.navmesh_graph import NavmeshGraph
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.scratch import Scratch
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.hierarchy.portal_graph import node_count
from navcore.pathfinding.inference.batches import Inference
from navcore.pathfinding.inference.model import Model
from navcore.pathfinding.mesh.heuristics import ByProxy, LevelLandmarks, MeshLandmarks, MeshLine
from navcore.pathfinding.mesh.mixed_graph import MOST_PORTAL_ARCS, CostCheck, MixedGraph
from navcore.pathfinding.mesh.solver import EndPotentials, MeshSolver
from navcore.pathfinding.search.astar import BestFirst, new_search
from navcore.pathfinding.search.bucket_queue import BucketQueue, bucket_queue_for
from navcore.pathfinding.search.heuristics import BalancedHeuristic
from navcore.pathfinding.search.landmarks import CellSets, LandmarkHeuristic, new_targets
from navcore.pathfinding.search.learned import FallbackHeuristic
from navcore.pathfinding.search.protocols import Frontier, Heuristic
from navcore.pathfinding.search.solvers import (
    AT_FIRST_MEETING,
    WHEN_LIKELY_BEST,
    WHEN_PROVEN_BEST,
    Bidirectional,
    BoundCheck,
    BoundedSuboptimal,
    GridBoundCheck,
    SearchSide,
    Solver,
    Unidirectional,
    new_solver_state,
)
from navcore.storage.memory import zeros_by_node
from navcore.terrain.grid import room_for_arcs, room_for_links
from navcore.terrain.residence import ALL_PRESENT

# The most that a route by `auto` or `fast` costs over the optimum, unless the caller sets a bound.
DEFAULT_RATIO = 1.045

_BUCKETS_PER_ARC = 10  # for `exact`
_FAST_WEIGHT = 1.005
_MIXED_WEIGHT = 1.015  # among outlines, where the portals' own landmarks cannot serve
_LEVEL_WEIGHT = 1.035  # for `fast` on a level
_SHORTCUT_WEIGHT = 1.03  # The landmarks, which stand in for a model there, can bear no more.
# One poor crossing can be a large share of a short route, so `fast` leaves the shortest to `exact`.
_EXACT_STEPS = 64  # of the median cost


class Method(NamedTuple):
    """A checked `PlannerChoice`, with `auto` resolved and the model loaded."""

    planner: str  # never `auto`
    most_ratio: float = math.inf  # of a route's cost to the optimum
    model: Model | None = None  # for the learned planners
    weight: float = 1.0  # for `astar` and `exact`, as rivals to a model


def is_two_way(graph: ProfileGraph, method: Method) -> bool:
    """Whether a learned planner searches from both ends, which rules out bounds and shortcuts."""
    if method.model is None or method.most_ratio < math.inf or graph.has_outdated(method.model):
        return False
    return method.planner == "learned-bidirectional" or not method.model.info.dense


def solver_for(
    graph: ProfileGraph, scratch: Scratch, method: Method, inference: Inference | None
) -> Solver:
    if isinstance(graph, NavmeshGraph):
        return _MeshFactory(graph, scratch).solver(method, inference)
    assert isinstance(graph, TerrainGraph)
    return _TerrainFactory(graph, scratch).solver(method, inference)


class _Factory(ABC):
    """What the planners mean on any graph. A subclass supplies the graph's own parts."""

    def __init__(self, graph: ProfileGraph, scratch: Scratch, kind: str, nodes: int) -> None:
        """Scratch is kept for each `kind` of graph, with room for so many `nodes`."""
        self._graph, self._scratch, self._kind, self._nodes = graph, scratch, kind, nodes

    @abstractmethod
    def _arcs(self, backwards: bool = False) -> Graph: ...

    @abstractmethod
    def _room_for_arcs(self) -> Arcs: ...

    @abstractmethod
    def _straight_line(self) -> Heuristic: ...

    @abstractmethod
    def _landmarks(self) -> Heuristic: ...

    @abstractmethod
    def _model(self, model: Model, inference: Inference, backward: bool) -> Heuristic: ...

    @abstractmethod
    def _model_or_landmarks(self, model: Model, inference: Inference) -> Heuristic: ...

    @abstractmethod
    def _queue(self) -> BucketQueue: ...

    @abstractmethod
    def _fast(self, most_ratio: float) -> Solver: ...

    def solver(self, method: Method, inference: Inference | None) -> Solver:
        if inference is not None:
            return self._learned(method, inference)
        match method.planner:
            case "exact" if method.weight == 1:
                return self._exact()
            case "exact":
                return self._weighted(self._landmarks(), method.weight)
            case "astar":
                return self._weighted(self._straight_line(), method.weight)
            case "fast":
                return self._fast(method.most_ratio)
        is_first = method.planner == "bidirectional-first"
        ahead, behind = (
            BalancedHeuristic(
                self._straight_line(), self._straight_line(), 0.0 if is_first else 0.5
            )
            for _ in range(2)
        )
        return self._two_way(ahead, behind, AT_FIRST_MEETING if is_first else WHEN_PROVEN_BEST)

    def _learned(self, method: Method, inference: Inference) -> Solver:
        assert method.model is not None
        graph, model, info = self._graph, method.model, method.model.info
        weight = min(info.weight, _SHORTCUT_WEIGHT) if graph.has_outdated(model) else info.weight
        # An inconsistent model would reopen nodes over and over, for little gain.
        options: dict[str, Any] = {"reopen": False, "lean": 1 - 1 / weight}
        if is_two_way(graph, method):
            ahead, behind = (self._model(model, inference, backward) for backward in (False, True))
            stop = AT_FIRST_MEETING if info.dense else WHEN_LIKELY_BEST
            return self._two_way(ahead, behind, stop, **options)
        search = self._search()._replace(**options)
        solver = self._one_way(self._arcs(), self._model_or_landmarks(model, inference), search)
        ratio = method.most_ratio
        return solver if ratio == math.inf else self._bounded(solver, GridBoundCheck(), ratio, 0)

    def _bounded(
        self, quick: Unidirectional, check: BoundCheck, most_ratio: float, exact_steps: int
    ) -> BoundedSuboptimal:
        """Hold a quick solver to a bound. A route of under about `exact_steps` goes to `exact`."""
        ratio = DEFAULT_RATIO if most_ratio == math.inf else most_ratio
        exact_below = exact_steps * self._graph.info.graph.typical_arc if ratio > 1 else math.inf
        stage = np.zeros(1, np.int64)
        return BoundedSuboptimal(quick, self._by_buckets(), check, ratio, exact_below, stage)

    def _search(self, name: str = "search") -> BestFirst:
        return self._scratch.get(
            f"{self._kind} {name}", self._nodes, lambda: new_search(self._nodes)
        )

    def _one_way(
        self, graph: Graph, heuristic: Heuristic, frontier: Frontier, nodes: int = 0
    ) -> Unidirectional:
        count = self._nodes
        make = functools.partial(zeros_by_node, (count,), np.int32)
        room = self._scratch.get(f"{self._kind} nodes", count, make)
        room = room if nodes <= len(room) else np.empty(nodes, np.int32)
        return Unidirectional(
            graph, heuristic, frontier, self._room_for_arcs(), room, new_solver_state()
        )

    def _exact(self) -> Unidirectional:
        return self._by_buckets()

    def _by_buckets(self) -> Unidirectional:
        return self._one_way(self._arcs(), self._landmarks(), self._queue())

    def _weighted(self, heuristic: Heuristic, weight: float) -> Unidirectional:
        search = self._search()._replace(weight=weight, reopen=weight == 1)
        return self._one_way(self._arcs(), heuristic, search)

    def _two_way(
        self, ahead: Heuristic, behind: Heuristic, stop: int, **options: Any
    ) -> Bidirectional:
        return Bidirectional(
            SearchSide(self._arcs(), ahead, self._search()._replace(**options)),
            SearchSide(
                self._arcs(True), behind, self._search("backward search")._replace(**options)
            ),
            stop,
            self._room_for_arcs(),
            new_solver_state(),
        )


def _with_width(queue: BucketQueue, least_arc: float, least_factor: float) -> BucketQueue:
    width = least_arc * min(1 / _BUCKETS_PER_ARC, least_factor)
    return queue._replace(buckets=queue.buckets._replace(width=width))


class _TerrainFactory(_Factory):
    _graph: TerrainGraph

    def __init__(self, graph: TerrainGraph, scratch: Scratch) -> None:
        super().__init__(graph, scratch, "terrain", graph.cells)

    def _arcs(self, backwards: bool = False) -> Graph:
        return self._graph.backward if backwards else self._graph.forward

    def _room_for_arcs(self) -> Arcs:
        return room_for_arcs(self._graph.forward)

    def _straight_line(self) -> Heuristic:
        return straight_line(self._graph)

    def _landmarks(self) -> Heuristic:
        return landmarks(self._graph)

    def _model(self, model: Model, inference: Inference, backward: bool) -> Heuristic:
        return learned_from(self._graph, model.info, inference, backward)

    def _model_or_landmarks(self, model: Model, inference: Inference) -> Heuristic:
        return FallbackHeuristic(
            learned_from(self._graph, model.info, inference), landmarks(self._graph)
        )

    def _queue(self) -> BucketQueue:
        graph, grid = self._graph, self._graph.forward
        queue = self._scratch.get(
            "bucket queue", room_for_links(grid), lambda: bucket_queue_for(grid, 1.0)
        )
        return _with_width(queue, graph.least_arc, graph.discounts.least_factor)

    def _fast(self, most_ratio: float) -> Solver:
        graph = self._graph
        portals = portal_graph(graph)
        nodes = node_count(portals.nodes)
        search = self._scratch.get("abstract search", nodes, lambda: new_search(nodes, graph.cells))
        search = search._replace(weight=_FAST_WEIGHT, reopen=False)
        heuristic = portal_heuristic(graph, portals.nodes)
        solver = self._one_way(portals, heuristic, search, nodes)
        audit = audit_of(graph, portals, heuristic, proves_all=most_ratio < math.inf)
        return self._bounded(solver, audit, most_ratio, _EXACT_STEPS)


class _MeshFactory(_Factory):
    _graph: NavmeshGraph

    def __init__(self, graph: NavmeshGraph, scratch: Scratch) -> None:
        super().__init__(graph, scratch, "mesh", graph.navmesh.room[0])
        self._navmesh, (self._bounds, self._waypoints, *_) = graph.navmesh, graph.mesh_bounds
        self._end_costs = np.empty((2, graph.navmesh.most_arcs))
        rows = np.zeros((2, self._waypoints.lows.shape[1]), np.uint16)
        tables = self._bounds.cells, self._bounds.residence, self._waypoints
        self._ends = EndPotentials(*tables, self._bounds.quantum, rows, np.zeros(2, np.int32))

    def solver(self, method: Method, inference: Inference | None) -> Solver:
        navmesh, inner = self._navmesh, super().solver(method, inference)
        graph = navmesh.graph(False, self._scratch.ends, self._end_costs)
        return MeshSolver(
            inner, graph, navmesh.ground, navmesh.cost_params, self._ends, self._graph.radius
        )

    def _arcs(self, backwards: bool = False) -> Graph:
        return self._navmesh.graph(backwards, self._scratch.ends, self._end_costs)

    def _room_for_arcs(self) -> Arcs:
        return new_arcs(self._navmesh.most_arcs)

    def _straight_line(self) -> Heuristic:
        navmesh = self._navmesh
        nodes = navmesh.ground.surface, navmesh.assembly.mesh.waypoints, self._scratch.ends
        return MeshLine(*nodes, navmesh.least_rate, np.zeros(1, complex))

    def _landmarks(self) -> Heuristic:
        bounds, rows = self._bounds, self._ends.ends
        if self._navmesh.terrain is None:
            return LevelLandmarks(self._waypoints.lows, rows, bounds.quantum)
        targets = new_targets(rows.shape[1])
        others = self._waypoints, CellSets(rows, rows, self._ends.regions)
        tables = bounds, *(bounds._replace(cells=one, residence=ALL_PRESENT) for one in others)
        return MeshLandmarks._make(LandmarkHeuristic(one, targets) for one in tables)

    def _model(self, model: Model, inference: Inference, backward: bool) -> Heuristic:
        baked = learned_from(self._graph.baked, model.info, inference, backward)
        return ByProxy(baked, self._navmesh.cells, self._graph.proxies, self._scratch.ends)

    def _model_or_landmarks(self, model: Model, inference: Inference) -> Heuristic:
        return (
            self._landmarks()
            if self._graph.has_outdated(model)
            else self._model(model, inference, False)
        )

    def _queue(self) -> BucketQueue:
        navmesh = self._navmesh
        queue = self._scratch.get("mesh queue", navmesh.room, lambda: navmesh.new_queue(1.0))
        least_factor = navmesh.terrain.discounts.least_factor if navmesh.terrain else 1.0
        return _with_width(queue, navmesh.least_arc, least_factor)

    def _exact(self) -> Unidirectional:
        """A level's arcs differ too much in length for buckets."""
        return (
            self._by_buckets() if self._navmesh.terrain else self._weighted(self._landmarks(), 1.0)
        )

    def _fast(self, most_ratio: float) -> Solver:
        if self._navmesh.terrain:
            return self._by_tiles(self._navmesh.terrain, most_ratio)
        # Only a strict bound needs reopening, since the landmarks are consistent but for rounding.
        weight, reopen = min(_LEVEL_WEIGHT, most_ratio), most_ratio < math.inf
        search = self._search()._replace(weight=weight, reopen=reopen)
        return self._one_way(self._arcs(), self._landmarks(), search)

    def _by_tiles(self, terrain: TerrainGraph, most_ratio: float) -> Solver:
        navmesh, (least, most, *_) = self._navmesh, audit_limits(terrain, most_ratio < math.inf)
        if least == math.inf:  # Among outlines a proof takes about as long as the search itself.
            return self._exact()
        mesh, scratch = (
            navmesh.graph(False, self._scratch.ends, self._end_costs),
            np.empty(MOST_PORTAL_ARCS, np.int64),
        )
        graph = MixedGraph(mesh, portal_graph(terrain), navmesh.fine_tiles, np.full(8, -1), scratch)
        search = self._search()._replace(weight=_MIXED_WEIGHT, reopen=False)
        solver = self._one_way(graph, self._landmarks(), search)
        return self._bounded(solver, CostCheck(least, most), most_ratio, _EXACT_STEPS)
