"""What all the graphs of one loaded map share."""

import threading
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.pathfinding.graphs.fixtures import Fixtures
from navcore.pathfinding.graphs.links import Link
from navcore.pathfinding.graphs.scratch import ScratchPool
from navcore.pathfinding.graphs.shortcuts import Discounts
from navcore.pathfinding.inference.batches import InferenceCache
from navcore.pathfinding.inference.device import Device
from navcore.pathfinding.inference.model import Model
from navcore.space import Space
from navcore.storage.archive import Members
from navcore.terrain.cover import Cover
from navcore.terrain.relief import Relief
from navcore.terrain.surface import Surface

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.potentials import Potentials


@dataclass
class MapState:
    """A map's baked parts, and the edits made to it."""

    members: Members
    ground: Surface  # closed where it is blocked to all profiles
    relief: Relief
    space: Space
    cover: Cover
    fixtures: Fixtures | None
    device: Device = field(default_factory=Device)
    revision: int = 0
    # (profiles, rows, columns), once a block has spared some profiles; until then it has no planes.
    closed: Ints32 = field(default_factory=lambda: np.zeros((0, 0, 0), np.int32))
    surcharges: dict[str, Floats] = field(default_factory=dict)  # by profile
    discounts: dict[str, Discounts] = field(default_factory=dict)
    potentials: dict[str, "Potentials"] = field(default_factory=dict)
    links: dict[int, Link] = field(default_factory=dict)
    models: dict[tuple[str, str], Model] = field(default_factory=dict)
    cache: InferenceCache = field(default_factory=InferenceCache)  # Each world has one of its own.
    scratches: ScratchPool = field(default_factory=ScratchPool)
    # Held by a reader that builds or updates something on first use.
    building: "threading.RLock" = field(default_factory=threading.RLock)

    def closed_to(self, profile: str) -> Ints32:
        """For each cell, the revision that blocked it to a profile, or 0. Empty if none has."""
        if not len(self.closed):
            return self.ground.closed
        plane: Ints32 = self.closed[self.cover.profiles.index(profile)]
        return plane
