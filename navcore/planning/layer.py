"""The map as one profile and one width of body see it: graph, search indexes and models."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from navcore import checks
from navcore.arrays import Floats, Floats32, Halves, Ints, Ints32, Points
from navcore.errors import MapError
from navcore.hierarchy.guide import Bearings
from navcore.hierarchy.sweeps import TILE
from navcore.hierarchy.tiles import Tiles, repair_tiles
from navcore.inference.batches import Cache
from navcore.inference.device import Device
from navcore.inference.model import Model, coordinates
from navcore.planning.links import Link, directions_of
from navcore.planning.parts import Parts
from navcore.planning.reach import Reach
from navcore.planning.scratch import Scratches
from navcore.planning.shortcuts import Discounts, no_shortcuts, shortcuts_of
from navcore.search.flood import fill_field
from navcore.search.landmarks import Bounds, Spots
from navcore.search.protocols import NO_NODE
from navcore.storage.archive import Members
from navcore.storage.manifest import LayerInfo, model_member
from navcore.terrain.clearance import close_tight_cells
from navcore.terrain.costs import fill_costs
from navcore.terrain.cover import Cover
from navcore.terrain.grid import Costs, Grid, flood_for, grid_of, reversed_grid
from navcore.terrain.jumps import NO_JUMPS, Crossings, Jumps, jumps_of
from navcore.terrain.lines import line_costs
from navcore.terrain.places import Places, centres_of, on_firm_footing, within_sight
from navcore.terrain.regions import arcs_between, label_regions, mend_regions, survey
from navcore.terrain.surface import Surface, as_baked, open_cells
from navcore.terrain.window import Window, whole

_SLIGHT_SAVING = 8  # steps of the median cost
# What `Layer` works out afresh after an edit.
_DERIVED = (
    "ground",
    "surface",
    "_links",
    "crossings",
    "graph",
    "backward",
    "bounds",
    "rough_bounds",
    "reach",
)


@dataclass
class Shared:
    """What all the layers of one map have in common: its parts, and the edits made to it."""

    members: Members
    ground: Surface  # closed where it is blocked
    cover: Cover
    device: Device = field(default_factory=Device)
    revision: int = 0
    surcharges: dict[str, Floats] = field(default_factory=dict)  # by profile
    discounts: dict[str, Discounts] = field(default_factory=dict)
    links: dict[int, Link] = field(default_factory=dict)
    models: dict[tuple[str, str], Model] = field(default_factory=dict)
    cache: Cache = field(default_factory=Cache)  # Each world has one of its own.
    scratches: Scratches = field(default_factory=Scratches)


class Layer:
    """Its parts are read on first use. `clearance` is the cells that a body needs on each side."""

    def __init__(self, shared: Shared, info: LayerInfo, clearance: int = 0) -> None:
        self.shared, self.info, self.clearance = shared, info, clearance
        self.profile, self.gait = info.profile, info.profile.gait
        self.shape, self.cells = shared.ground.heights.shape, shared.ground.heights.size
        self.least_arc = info.graph.least_rate * shared.ground.cell_size
        self.longest_step = info.graph.neighbours // 8  # in cells, along either axis
        self.version = 0
        self._parts = Parts(shared.members, info, self.shape)
        self._unused_region = info.graph.regions
        if clearance:
            self._tight = np.empty(self.shape, np.int32)
            self._make_room()

    @cached_property
    def costs(self) -> Costs:
        return self._parts.costs(self.least_arc)

    @cached_property
    def regions(self) -> Ints32:
        """By cell."""
        return self._parts.regions().ravel()

    @cached_property
    def potentials(self) -> Halves:
        return self._parts.potentials()

    @cached_property
    def tiles(self) -> Tiles:
        return self._parts.tiles()

    @cached_property
    def bearings(self) -> Bearings:
        return self._parts.bearings()

    @cached_property
    def factors(self) -> Floats32:
        return self.shared.cover.factors_of(self.profile.name)

    @cached_property
    def ground(self) -> Surface:
        """As a body of this profile meets it, whatever it costs."""
        return self.shared.ground._replace(factors=self.shared.cover.slowing_of(self.profile.name))

    @cached_property
    def surface(self) -> Surface:
        """As routes are planned on it."""
        ground = self.shared.ground
        return ground._replace(
            factors=self.factors,
            closed=self._tight if self.clearance else ground.closed,
            surcharges=self.shared.surcharges.get(self.profile.name, ground.surcharges),
        )

    @cached_property
    def _links(self) -> tuple[Jumps, Crossings]:
        """Those whose ends can be stood on. A jump's cost includes the walks to its very ends."""
        ways = directions_of(self.shared.links, self.profile.name)
        if not len(ways.links):
            return NO_JUMPS, ways
        tails, heads = self.cells_for(ways.starts), self.cells_for(ways.ends)
        usable = np.flatnonzero((tails != NO_NODE) & (heads != NO_NODE) & (tails != heads))
        rows, surface = usable[np.argsort(tails[usable], kind="stable")], self.surface
        starts, tails = on_firm_footing(surface, self.gait, Places(ways.starts[rows], tails[rows]))
        ends, heads = on_firm_footing(surface, self.gait, Places(ways.ends[rows], heads[rows]))
        walks = line_costs(surface, self.gait, centres_of(surface, tails), starts)
        walks += line_costs(surface, self.gait, ends, centres_of(surface, heads))
        crossings = Crossings(ways.links[rows], starts, ends, ways.costs[rows])
        return jumps_of(tails, heads, crossings.costs + walks), crossings

    @cached_property
    def crossings(self) -> Crossings:
        return self._links[1]

    @cached_property
    def graph(self) -> Grid:
        return grid_of(self.costs)._replace(jumps=self._links[0])

    @cached_property
    def backward(self) -> Grid:
        return reversed_grid(self.graph)

    @property
    def discounts(self) -> Discounts:
        return self.shared.discounts.get(self.profile.name) or Discounts()

    @cached_property
    def bounds(self) -> Bounds:
        return self._bounds(0.0)

    @cached_property
    def rough_bounds(self) -> Bounds:
        """For `fast`. They overlook links that save little, of which a map may have thousands."""
        return self._bounds(_SLIGHT_SAVING * self.info.graph.typical_arc)

    def _bounds(self, least_saving: float) -> Bounds:
        cells = Spots(self.potentials, self.potentials, self.regions)
        quantum = self.info.graph.quantum
        if not len(self.crossings.links) and not self.discounts.spots:
            return Bounds(cells, quantum, no_shortcuts(cells))
        shortcuts = shortcuts_of(
            cells, quantum, self.shape[1], self._links[0], least_saving, self.discounts
        )
        return Bounds(cells, quantum, shortcuts)

    @cached_property
    def reach(self) -> Reach:
        jumps = self._links[0]
        if self.gait.is_reversible:
            return Reach(self.regions, self._unused_region, jumps.tails, jumps.heads)
        patches, count, *ends = self._patches
        return Reach(patches, count, *map(np.append, ends, jumps[:2]))

    @cached_property
    def _patches(self) -> tuple[Ints32, int, Ints, Ints]:
        """By cell; their number; and the one-way arcs between them."""
        patches = np.empty(self.shape, np.int32)
        count = label_regions(self.surface, self.costs, patches, two_way=True)
        return patches.ravel(), count, *arcs_between(self.costs, patches)

    def cells_for(self, points: Points, escape: int = 0) -> Ints:
        """Where routes between points on the ground join the graph, or NO_NODE.

        A point that is too near a wall is joined to a cell in sight that is not. So is one on
        blocked ground, if it can `escape` within that many cells.
        """
        ground = self.ground
        nodes = within_sight(
            ground, self.surface, self.gait, points, max(2 * self.clearance + 1, escape)
        )
        if ground.closed.size and not escape:
            nodes[within_sight(ground, ground, self.gait, points, 0) == NO_NODE] = NO_NODE
        return nodes

    def enter(self, places: Places) -> Places:
        """Places on open ground, with the cells at which they join this layer's graph."""
        if not self.clearance:
            return places
        return Places(
            places.points, np.where(places.nodes < 0, NO_NODE, self.cells_for(places.points))
        )

    def field(self, nodes: Ints, backwards: bool) -> Floats:
        """By cell, the least cost from any of `nodes`, or backwards, to any of them."""
        graph, sources = self.backward if backwards else self.graph, nodes[nodes != NO_NODE]
        flood = flood_for(graph, self.field_width, len(sources), paths=False)
        fill_field(flood, graph, sources)
        return flood.costs

    @property
    def field_width(self) -> float:
        """Of a field's buckets. Much wider, and too many cells would be expanded twice."""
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
            onnx = members.read(model_member(profile, name, "model.onnx"))
            table = (
                coordinates(self.surface, np.arange(self.cells), info.map_id)
                if info.dense
                else self.potentials
            )
            model = Model(bytes(onnx), table, info, profile, self.shared.device)
            self.shared.models.setdefault((profile, name), model)
        return self.shared.models[profile, name]

    def read_editable(self) -> None:
        """Read all that an edit touches, so that damage is found before anything changes."""
        _ = self.costs, self.regions, self.tiles, self.potentials

    def refresh(self) -> None:
        self.version += 1
        for name in _DERIVED:
            vars(self).pop(name, None)

    def repair(self, changed: Window, reshaped: bool) -> None:
        """Follow an edit to some cells' costs or, if `reshaped`, to whether they are blocked."""
        self.refresh()
        if reshaped and self.clearance:
            changed = changed.widened(self.clearance, self.shape)
            close_tight_cells(self.ground, self.clearance, changed, self._tight)
        if reshaped:
            vars(self).pop("_patches", None)
        changed = changed.widened(self.longest_step, self.shape)
        regions = self.regions.reshape(self.shape)
        surveyed = survey(self.costs, regions, changed) if reshaped else None
        fill_costs(self.surface, self.gait, changed, self.costs)
        if surveyed is not None:
            self._unused_region = mend_regions(
                self.surface, self.costs, regions, changed, surveyed, self._unused_region
            )
        repair_tiles(self.tiles, self.costs, [changed], 1)

    def _make_room(self) -> None:
        """Turn the baked arrays into this layer's, in the tiles where the two differ."""
        ground = self.ground
        close_tight_cells(ground, self.clearance, whole(self.shape), self._tight)
        as_it_was = as_baked(ground)._replace(factors=ground.factors)
        differs = (self._tight != 0) & open_cells(as_it_was, whole(self.shape))
        if self.surface.surcharges.size:
            differs |= self.surface.surcharges != 0
        for axis in (0, 1):
            differs = np.logical_or.reduceat(differs, np.arange(0, self.shape[axis], TILE), axis)
        windows = [
            Window(top, top + TILE, left, left + TILE).widened(self.longest_step, self.shape)
            for top, left in (TILE * np.argwhere(differs)).tolist()
        ]
        for window in windows:
            fill_costs(self.surface, self.gait, window, self.costs)
        self._unused_region = label_regions(
            self.surface, self.costs, self.regions.reshape(self.shape)
        )
        repair_tiles(self.tiles, self.costs, windows, 1)
