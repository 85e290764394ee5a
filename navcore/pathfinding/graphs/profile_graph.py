"""The map as one profile and one width of body see it: graph, search indexes and models."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from navcore import checks
from navcore.arrays import Bools, Floats, Floats32, Halves, Ints, Ints32
from navcore.errors import MapError
from navcore.graph import NO_NODE
from navcore.pathfinding.graphs.guidance import Guidance
from navcore.pathfinding.graphs.links import directions_of
from navcore.pathfinding.graphs.reach import Reachability
from navcore.pathfinding.graphs.shortcuts import Discounts, Ways
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.inference.model import Model, coordinates
from navcore.pathfinding.inference.portable import OPEN_RATE, PortableModel, is_portable
from navcore.pathfinding.search.bucket_queue import bucket_queue_for, fill_field
from navcore.pathfinding.search.landmarks import CellSets, LandmarkBounds
from navcore.pathfinding.smoothing.lines import PathSmoother
from navcore.space import LevelSpace
from navcore.storage.manifest import GraphPart, ProfileInfo, graph_member, model_member
from navcore.terrain.areas import Patch
from navcore.terrain.grid import Costs, GridGraph, reversed_grid
from navcore.terrain.jumps import NO_JUMPS, Jumps, LinkEnds, jumps_of
from navcore.terrain.places import Places
from navcore.terrain.surface import Surface
from navcore.terrain.window import Window

Value = TypeVar("Value")


class CachedUntilEdit(cached_property[Value]):
    """A cached property of a graph, which `ProfileGraph.refresh` forgets."""


class ProfileGraph(ABC):
    """The search graph of one profile, for bodies that need `clearance` cells on each side.

    Its arrays are read on first use, and checked for whatever kernels would follow blindly.
    """

    def __init__(self, shared: MapState, info: ProfileInfo, clearance: int = 0) -> None:
        self.shared, self.info, self.clearance = shared, info, clearance
        self.profile, params = info.profile, info.profile.cost_params
        self.cost_params = params.on_floors if isinstance(shared.space, LevelSpace) else params
        self.shape, self.cells = shared.ground.heights.shape, shared.ground.heights.size
        self.longest_step = info.graph.neighbours // 8  # in cells, along either axis
        self.version = 0
        self.guidance = Guidance(self)
        if clearance:
            self._tight = np.empty(self.shape, np.int32)
            self._make_room()

    @cached_property
    def costs(self) -> Costs:
        kind = np.float32 if self.info.graph.single_precision else np.float64
        costs: Costs = self._own_copy("costs", kind, (*self.shape, self.info.graph.neighbours))
        # A cost of zero could tie a path's parents into a loop, and a tiny one stall a search.
        least_arc = self.info.graph.least_rate * self.shared.ground.cell_size
        self._require(costs.min() >= 0.999 * least_arc, "costs")
        if not isinstance(self.shared.space, LevelSpace):  # No arc may lead off the grid.
            edges = costs[0, :, 1:4], costs[-1, :, 5:8], costs[:, 0, 3:6], costs[:, -1, [0, 1, 7]]
            self._require(all(np.isinf(edge).all() for edge in edges), "costs")
        return costs

    @cached_property
    def regions(self) -> Ints32:
        """Each cell's connected region, or -1."""
        regions, count = self._own_copy("regions", np.int32, self.shape), self.info.graph.regions
        self._require(regions.min() >= -1 and regions.max() < count <= self.cells, "regions")
        return regions.ravel()

    @CachedUntilEdit
    def potentials(self) -> Halves:
        """(cells, potentials): only by shortcuts can a path cost less than they fall along it."""
        return self.guidance.potentials().table

    @CachedUntilEdit
    def quantum(self) -> float:
        """The cost of one step in `potentials`."""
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
        """The ground as routes are planned on it, with cost factors and clearance."""
        ground = self.ground
        return ground._replace(
            factors=self.factors,
            closed=self._tight if self.clearance else ground.closed,
            surcharges=self.shared.surcharges.get(self.profile.name, ground.surcharges),
        )

    @CachedUntilEdit
    def _links(self) -> tuple[Jumps, LinkEnds]:
        """The links whose ends can be stood on. A cost includes the walks to the very ends."""
        ways = self._directions()
        if not len(ways.links):
            return NO_JUMPS, ways
        tails = self.cells_for(Places(ways.starts, ways.start_nodes))
        heads = self.cells_for(Places(ways.ends, ways.end_nodes))
        usable = np.flatnonzero((tails != NO_NODE) & (heads != NO_NODE) & (tails != heads))
        rows = usable[np.argsort(tails[usable], kind="stable")]
        starts = self.on_firm_footing(Places(ways.starts[rows], tails[rows]))
        ends = self.on_firm_footing(Places(ways.ends[rows], heads[rows]))
        walks = self._costs_from_centres(starts, True) + self._costs_from_centres(ends, False)
        crossings = ways.take(rows)._replace(starts=starts.points, ends=ends.points)
        return jumps_of(starts.nodes, ends.nodes, crossings.costs + walks), crossings

    def _directions(self) -> LinkEnds:
        return directions_of(self.shared.links, self.profile.name)

    @CachedUntilEdit
    def crossings(self) -> LinkEnds:
        return self._links[1]

    @cached_property
    def most_bends(self) -> int:
        """The most corners that any one link has between its ends. On terrain links have none."""
        return 0

    @CachedUntilEdit
    def forward(self) -> GridGraph:
        return self._on_foot()._replace(jumps=self._links[0])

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
        # The landmarks were baked with a level's own links.
        baked = 0 if self.shared.fixtures is None else len(self.shared.fixtures.links)
        are_new = self.crossings.links >= baked
        tails, heads, costs, _ = self._links[0]
        jumps = jumps_of(tails[are_new], heads[are_new], costs[are_new])
        return self.guidance.bounds(jumps, rough, extra)

    @CachedUntilEdit
    @abstractmethod
    def reach(self) -> Reachability: ...

    @CachedUntilEdit
    @abstractmethod
    def smoother(self) -> PathSmoother: ...

    @abstractmethod
    def cells_for(self, places: Places, escape: int = 0) -> Ints:
        """Where routes between points on the ground join the graph, or NO_NODE.

        A point that is too near a wall is joined to a cell in sight that is not. So is one on
        blocked ground, if it can `escape` within that many cells.
        """

    def cells_for_agents(self, places: Places, escape: int = 0) -> Ints:
        """`cells_for` the goals of agents or, if they may `escape`, where they stand.

        Unlike a route's ends these cannot move, so the very step must keep the slope limits.
        """
        return self.cells_for(places, escape)

    def for_walking(self) -> "ProfileGraph":
        """The graph on which smooth routes and agents plan, which is usually this one."""
        return self

    def barriers_in(self, window: Window) -> Bools:
        """For each tile's width of a window, whether arcs slip through a wall there."""
        return np.zeros((0, 0), np.bool_)

    @abstractmethod
    def enter(self, places: Places) -> Places:
        """Snapped places, with the cells at which they join this graph."""

    def on_firm_footing(self, places: Places) -> Places:
        """Move each point that is too steep a step from its cell's centre to that centre."""
        return places

    @abstractmethod
    def cell_set_round(self, patch: Patch, margin: int) -> CellSets:
        """One set of a patch's cells and all within `margin` cells of them."""

    @abstractmethod
    def plan_of(self, patch: Patch) -> tuple[Bools, complex]:
        """A patch seen from above, north-up; and the centre of that array's south-west cell."""

    @abstractmethod
    def repair(self, changed: Window, reshaped: bool) -> None:
        """Follow an edit to some cells' costs or, if `reshaped`, to their heights or blocks."""

    @abstractmethod
    def _on_foot(self) -> GridGraph:
        """The graph, without links."""

    @abstractmethod
    def _costs_from_centres(self, places: Places, outward: bool) -> Floats:
        """The cost of the line from each cell's centre to its point, or else of the way back."""

    @abstractmethod
    def _make_room(self) -> None:
        """Turn the baked arrays into those of a graph with clearance."""

    def field(self, nodes: Ints, backwards: bool) -> Floats:
        """Each cell's least cost from any of `nodes`, or `backwards` to any of them."""
        graph, sources = self.backward if backwards else self.forward, nodes[nodes != NO_NODE]
        queue = bucket_queue_for(graph, self.field_width, len(sources), paths=False)
        fill_field(queue, graph, sources)
        return queue.costs

    @property
    def field_width(self) -> float:
        """The width of a field's buckets. Much wider, and too many cells are expanded twice."""
        width = min(self.info.graph.typical_arc, 2.5 * self.least_arc)
        return width * min(4 * self.discounts.least_factor, 1)

    def model(self, name: str | None = None) -> Model:
        """The model of that name, or else the first."""
        profile, members = self.profile.name, self.shared.members
        if not self.info.models:
            raise MapError(
                f"this map has no heuristic model for the profile {profile!r}; "
                "bake it with --learn auto, with the `train` extra installed"
            )
        name = next(iter(self.info.models)) if name is None else name
        info = self.info.models[checks.choice(name, self.info.models, f"{profile} model")]
        if (profile, name) not in self.shared.models:
            onnx = bytes(members.read(model_member(profile, name, "model.onnx")))
            device, quantum = self.shared.device, self.info.graph.quantum
            table: NDArray[Any] = (baked := self.shared.potentials[profile].baked)
            if info.dense:
                table = coordinates(self.shared.space, np.arange(self.cells), info.map_id)
            if is_portable(info):
                rate = members.array(model_member(profile, name, OPEN_RATE), np.float32, (1,))
                points = table[:, 1:] * rate
                model: Model = PortableModel(onnx, baked, points, quantum, info, device)
            else:
                model = Model(onnx, table, info, profile, device)
            self.shared.models.setdefault((profile, name), model)
        return self.shared.models[profile, name]

    def read_editable(self) -> None:
        """Read all that an edit touches, so that damage is found before anything changes."""
        _ = self.costs, self.regions, self.shared.potentials[self.profile.name].baked

    def refresh(self) -> None:
        self.version += 1
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), CachedUntilEdit):
                vars(self).pop(name, None)

    def _baked(self, part: GraphPart, kind: type, shape: tuple[int, ...]) -> NDArray[Any]:
        return self.shared.members.array(graph_member(self.profile.name, part), kind, shape)

    def _own_copy(self, part: GraphPart, kind: type, shape: tuple[int, ...]) -> NDArray[Any]:
        """An array for edits to change. On a large map it takes memory only where it is written."""
        return self.shared.members.editable(graph_member(self.profile.name, part), kind, shape)

    def _require(self, holds: object, part: GraphPart) -> None:
        if not holds:
            name = graph_member(self.profile.name, part)
            raise MapError(f"the map is damaged: {name} has impossible values; bake it again")
