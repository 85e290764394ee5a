"""One profile's share of a map: its graph, search indexes and models, read on first use."""

from functools import cached_property

import numpy as np

from navcore import checks
from navcore.arrays import Floats, Ints, Ints32
from navcore.errors import MapError
from navcore.inference import Model
from navcore.search.astar import Search, new_search
from navcore.search.fields import cost_field
from navcore.search.heuristics import Landmarks, Learned, StraightLine
from navcore.search.protocols import Heuristic
from navcore.storage.archive import Members
from navcore.storage.manifest import LayerInfo, graph_member, model_member
from navcore.terrain.grid import Grid, grid_of
from navcore.terrain.surface import Surface

PLANNERS = ("auto", "astar", "exact", "learned")


class Layer:
    def __init__(self, members: Members, surface: Surface, info: LayerInfo) -> None:
        self.surface, self.info = surface, info
        self.profile, self.gait = info.profile, info.profile.gait
        self._members = members
        self._models: dict[str, Model] = {}
        self._spare_searches: list[Search] = []

    @cached_property
    def graph(self) -> Grid:
        name = graph_member(self.profile.name, "costs")
        costs = self._members.array(name, np.float64, (*self.surface.heights.shape, 8))
        # Anything else could tie a path's parents into a loop.
        if not costs.min() > 0:
            raise MapError(f"the map is damaged: {name} has a cost that is not positive")
        return grid_of(costs)

    @cached_property
    def regions(self) -> Ints32:
        name = graph_member(self.profile.name, "regions")
        return self._members.array(name, np.int32, self.surface.heights.shape).ravel()

    @cached_property
    def landmarks(self) -> Landmarks:
        name, graph = graph_member(self.profile.name, "landmarks"), self.info.graph
        table = self._members.array(name, np.int32, (*self.surface.heights.shape, graph.potentials))
        return Landmarks(table.reshape(-1, graph.potentials), graph.quantum)

    def model(self, name: str | None = None) -> Model:
        """The model of that name, or else the first."""
        if not self.info.models:
            raise MapError(
                f"this map has no heuristic model for the profile {self.profile.name!r}; "
                "bake it with --learn auto, with the `train` extra installed"
            )
        name = next(iter(self.info.models)) if name is None else name
        info = self.info.models[checks.choice(name, self.info.models, "model")]
        if name not in self._models:
            onnx = self._members.read(model_member(self.profile.name, name, "model.onnx"))
            member = model_member(self.profile.name, name, "anchors.npy")
            anchors = self._members.array(
                member, np.float32, (info.anchors, self.surface.heights.size)
            )
            self._models[name] = Model(bytes(onnx), anchors, info, self.profile.name)
        return self._models[name]

    def resolve(self, planner: str) -> str:
        """Check a planner's name and that it can run here, and settle `auto`."""
        checks.choice(planner, PLANNERS, "planner")
        planner = self.info.auto if planner == "auto" else planner
        if planner == "learned":
            self.model()
        return planner

    def heuristic(self, planner: str, goals: Ints, threads: int) -> Heuristic:
        """A planner's heuristic, ready for these goals. For `learned` that is one inference."""
        if planner == "astar":
            per_cell = self.info.graph.least_rate * self.surface.cell_size
            if self.gait.by_length:
                return StraightLine(self.surface.heights, self.surface.cell_size, 1.0)
            return StraightLine(self.surface.heights, per_cell, 0.0)
        if planner == "exact":
            return self.landmarks
        return self.learned(self.model(), np.unique(goals), threads)

    def learned(self, model: Model, goals: Ints, threads: int) -> Learned:
        maps = model.infer(goals, threads)
        return Learned(maps, goals, self.landmarks, model.info.ceiling, model.info.weight)

    def field(self, nodes: Ints, backwards: bool) -> Floats:
        """By node, the least cost from any of `nodes`, or backwards, to any of them."""
        search = self.take_search()
        field = cost_field(search, self.graph._replace(backwards=backwards), nodes)
        self.return_search(search)
        return field

    def take_search(self) -> Search:
        """Scratch for the caller alone. Returning it saves the next caller its page faults."""
        try:
            return self._spare_searches.pop()
        except IndexError:
            return new_search(self.surface.heights.size)

    def return_search(self, search: Search) -> None:
        self._spare_searches.append(search)
