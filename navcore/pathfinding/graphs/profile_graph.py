"""The map as one profile and one width of body see it. Planners and agents ask no more of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore import checks
from navcore.arrays import Floats, Ints
from navcore.errors import MapError
from navcore.graph import Arcs, RelaxableGraph
from navcore.mobility import CostParameters
from navcore.pathfinding.graphs.reach import Reachability
from navcore.pathfinding.graphs.shortcuts import sets_at
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.inference.model import Model, coordinates
from navcore.pathfinding.inference.portable import OPEN_RATE, PortableModel, is_portable
from navcore.pathfinding.search.bucket_queue import BucketQueue
from navcore.pathfinding.search.landmarks import CellSets, LandmarkBounds, lower_bounds
from navcore.pathfinding.smoothing.lines import PathSmoother
from navcore.space import Space
from navcore.storage.manifest import ProfileInfo, model_member
from navcore.terrain.areas import Patch
from navcore.terrain.jumps import Jumps, LinkEnds
from navcore.terrain.paging import Paged
from navcore.terrain.places import ANYWHERE, Places, RegionFilter


class ProfileGraph(ABC):
    """A search graph, with its indexes and models. Its first nodes are those of its `space`."""

    radius = 0.0  # that paths keep from walls, beyond the half cell that a path of cells keeps
    version = 0  # rises with each edit that the graph follows in place

    def __init__(self, shared: MapState, info: ProfileInfo, cost_params: CostParameters) -> None:
        self.shared, self.info, self.profile = shared, info, info.profile
        self.cost_params = cost_params

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @property
    @abstractmethod
    def node_count(self) -> int: ...

    @property
    @abstractmethod
    def jumps(self) -> Jumps: ...

    @property
    @abstractmethod
    def crossings(self) -> LinkEnds: ...

    @property
    @abstractmethod
    def reach(self) -> Reachability: ...

    @property
    @abstractmethod
    def smoother(self) -> PathSmoother: ...

    @property
    @abstractmethod
    def bounds(self) -> LandmarkBounds: ...

    @property
    @abstractmethod
    def potentials(self) -> Paged[np.uint16]:
        """(nodes, potentials): only by shortcuts can a path cost less than they fall along it."""

    @property
    @abstractmethod
    def quantum(self) -> float:
        """The cost of one step in `potentials`."""

    @property
    def most_bends(self) -> int:
        """The most corners that any one link has between its ends."""
        return 0

    @property
    def baked(self) -> ProfileGraph:
        """The graph whose nodes the map's models know."""
        return self

    @property
    def baked_potentials(self) -> Paged[np.uint16]:
        return self.potentials

    @property
    def has_shortcuts(self) -> bool:
        """Whether there are ways that the landmarks and the models do not know."""
        return len(self.bounds.shortcuts.costs) > 0

    def has_outdated(self, model: Model) -> bool:
        """Whether edits have overtaken a model. A mix of the landmarks is mended with them."""
        return self.has_shortcuts or (model.info.dense and self.bounds.shortcuts.is_mended)

    def proxies_of(self, nodes: Ints) -> Ints:
        """The nodes of `baked` that stand for these."""
        return nodes

    def points_of(self, nodes: Ints) -> Floats:
        """Nodes as (N, 3) rows."""
        return self.space.rows_of(self.space.centres(nodes))

    def sets_of(self, nodes: Ints) -> tuple[CellSets, Ints]:
        """The nodes' potentials, and the row of each."""
        return sets_at(self.potentials, self.bounds.cells.regions, nodes), np.arange(len(nodes))

    def lower_bounds(self, starts: Ints, goals: Ints) -> Floats:
        return lower_bounds(self.bounds, *self.sets_of(starts), *self.sets_of(goals))

    @abstractmethod
    def cell_set_round(self, patch: Patch, margin: int) -> CellSets:
        """One set of a patch's cells and all within `margin` cells of them."""

    @abstractmethod
    def set_within(self, low: complex, high: complex) -> CellSets:
        """One set of all the nodes that a path through a box may pass there."""

    def enter(self, places: Places) -> Places:
        """Snapped places as the ends of routes. Those with no room for the body get NO_NODE."""
        return places

    def nearest_standing(
        self, rows: Floats, reach: float, among: RegionFilter = ANYWHERE, at_centres: bool = False
    ) -> Places:
        """`Space.nearest`, for ground on which the body has room."""
        return self.space.nearest(rows, reach, among, at_centres)

    def at_nodes(self, places: Places) -> Places:
        """Entered places as the ends of paths that are not smoothed."""
        return places

    @abstractmethod
    def on_firm_footing(self, places: Places) -> Places:
        """Move each point that is too steep a step from its cell's centre to that centre."""

    @abstractmethod
    def agents_ends(self, rows: Floats, are_starts: bool) -> Places:
        """Where agents' routes begin or end, for their (N, 3) positions or destinations.

        Unlike a route's ends these cannot move, so the very step must keep the slope limits. One
        who stands on blocked ground starts from where it can walk out to.
        """

    @abstractmethod
    def field(self, nodes: Ints, backwards: bool) -> Floats:
        """Each node's least cost from any of `nodes`, or `backwards` to any of them."""

    @abstractmethod
    def flow_field_parts(self) -> tuple[RelaxableGraph, BucketQueue, Arcs]:
        """The graph backwards, and scratch for a field on it."""

    def listed(self, values: NDArray[Any]) -> NDArray[Any]:
        """Costs by node, along the last axis, as costs for each of `Map.nodes`."""
        return values

    def model(self, name: str | None = None) -> Model:
        """The model of that name, or else the first."""
        profile, models = self.profile.name, self.shared.models
        if not self.info.models:
            raise MapError(
                f"this map has no heuristic model for the profile {profile!r}; "
                "bake it with --learn auto, with the `train` extra installed"
            )
        name = next(iter(self.info.models)) if name is None else name
        if (profile, checks.choice(name, self.info.models, f"{profile} model")) not in models:
            models.setdefault((profile, name), _read_model(self.baked, name))
        return models[profile, name]


def _read_model(graph: ProfileGraph, name: str) -> Model:
    info, profile = graph.info.models[name], graph.profile.name
    members, device = graph.shared.members, graph.shared.device
    onnx = bytes(members.read(model_member(profile, name, "model.onnx")))
    if not info.dense:
        return Model(onnx, graph.baked_potentials, info, profile, device)
    table = coordinates(graph.points_of(np.arange(graph.node_count)), info.map_id)
    if not is_portable(info):
        return Model(onnx, table, info, profile, device)
    rate = members.array(model_member(profile, name, OPEN_RATE), np.float32, (1,))
    quantum, potentials = graph.info.graph.quantum, graph.baked_potentials.whole()
    return PortableModel(onnx, potentials, table[:, 1:] * rate, quantum, info, device)
