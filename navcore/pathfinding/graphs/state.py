"""What all the graphs of one loaded map share."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.ground.cutting.district import Cutter
from navcore.ground.floors import BakedLink, Floorplan
from navcore.ground.layout import Contents, Districts
from navcore.ground.occluders import Occluders, occluders_of
from navcore.ground.polygons import Ground, open_ground
from navcore.ground.scenery import Scenery
from navcore.ground.sight import Landscape
from navcore.ground.structures import Placement
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.scratch import ScratchPool
from navcore.pathfinding.graphs.shortcuts import Discounts
from navcore.pathfinding.inference.batches import InferenceCache
from navcore.pathfinding.inference.device import Device
from navcore.pathfinding.inference.model import Model
from navcore.pathfinding.mesh.assembly import Parts
from navcore.pathfinding.mesh.links import BakedLinks
from navcore.records import Records
from navcore.space import MeshSpace, Space, TerrainSpace
from navcore.storage.archive import Members
from navcore.storage.manifest import BodyInfo
from navcore.storage.memory import SPARSE_FROM
from navcore.terrain.cover import Cover
from navcore.terrain.paging import Pager
from navcore.terrain.relief import Relief
from navcore.terrain.surface import Surface, as_baked

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.potentials import Potentials


@dataclass
class MapState:
    """A map's baked parts, and the edits made to it."""

    members: Members
    ground: Surface  # closed where masks block it to all profiles. A level's has no cells.
    relief: Relief
    cover: Cover
    baked_scenery: Scenery
    pager: Pager
    device: Device = field(default_factory=Device)
    revision: int = 0
    last_rank: int = 0  # of the latest block
    # (profiles, rows, columns), once a mask has spared some profiles; until then it has no planes.
    closed: Ints32 = field(default_factory=lambda: np.zeros((0, 0, 0), np.int32))
    surcharges: dict[str, Floats] = field(default_factory=dict)  # by profile
    discounts: dict[str, Discounts] = field(default_factory=dict)
    potentials: dict[str, "Potentials"] = field(default_factory=dict)
    links: dict[int, Link] = field(default_factory=dict)
    districts: Districts = field(default_factory=Districts)
    parts: Parts = field(default_factory=Parts)
    models: dict[tuple[str, str], Model] = field(default_factory=dict)
    cache: InferenceCache = field(default_factory=InferenceCache)  # Each world has one of its own.
    scratches: ScratchPool = field(default_factory=ScratchPool)
    # Held by a reader that builds or updates something on first use.
    building: "threading.RLock" = field(default_factory=threading.RLock)

    def __post_init__(self) -> None:
        self.scenery = self.baked_scenery
        if self.ground.heights.size >= SPARSE_FROM:
            self.pager.caches.add(self.scratches)
        self._bare: tuple[Floorplan, Surface, Space, object] | None = None
        self._baked_links: BakedLinks | None = None
        self._occluders: tuple[object, Occluders] | None = None  # with the structures that they are
        self._indexed_meshes: dict[str, tuple[Records, Floats]] = {}

    @property
    def profiles(self) -> tuple[str, ...]:
        return self.cover.profiles

    @property
    def is_level(self) -> bool:
        return not self.ground.heights.size

    @property
    def body(self) -> BodyInfo:
        """The body that floors are found for."""
        return self.baked_scenery.site.floorplan.body

    @property
    def listed_links(self) -> tuple[BakedLink, ...]:
        """The links that the bake found, by id."""
        return self.baked_scenery.site.floorplan.links

    def closed_to(self, profile: str) -> Ints32:
        """By cell, the rank of the mask that blocked it to a profile, or 0. It may be empty."""
        if not len(self.closed):
            return self.ground.closed
        plane: Ints32 = self.closed[self.profiles.index(profile)]
        return plane

    def bare_space(self) -> Space:
        """The ground with nothing blocked or barred, which is the same to all profiles."""
        plan, bare = self.scenery.site.floorplan, self._bare
        if bare is None or bare[0] is not plan or bare[1] is not self.ground:
            with self.building:
                bare = self._bare = plan, self.ground, *self._lay_out_bare(plan)
        return bare[2]

    def bare_ground(self) -> Ground:
        space = self.bare_space()
        return (
            space.ground
            if isinstance(space, MeshSpace)
            else open_ground(space.surface, self.body.height)
        )

    def _lay_out_bare(self, plan: Floorplan) -> tuple[Space, object]:
        """The space, and the districts, which are kept for as long as something holds them."""
        surface = as_baked(self.ground)
        if not (self.is_level or self.scenery.has_floors):
            return TerrainSpace(surface), None
        cutter = Cutter(surface, None, False, plan.body.height, 0.0, 1)
        ground, districts = self.districts.lay_out(cutter, Contents(plan))
        return MeshSpace(ground, plan.body, self.bare_space), districts

    def landscape(self) -> Landscape:
        with self.building:
            structures = self.scenery.structures
            if self._occluders is None or self._occluders[0] is not structures:
                placements = [*self.scenery.site.baked, *structures.values()]
                self._occluders = structures, occluders_of(placements, self._indexed_meshes)
            return Landscape(as_baked(self.ground), self._occluders[1])

    def occluders_of(self, placed: Placement) -> Occluders:
        """The triangles of just one of the structures."""
        with self.building:
            self.landscape()  # which indexes its mesh, unless that has been done
            return occluders_of([placed], dict(self._indexed_meshes))

    def baked_links_of(self, plan: Floorplan, added: Iterable[int]) -> BakedLinks:
        taken, known = {one for one in added if one < len(self.listed_links)}, self._baked_links
        if known is None or known.plan is not plan or known.taken != taken:
            known = self._baked_links = BakedLinks(plan, self.listed_links, taken)
        return known
