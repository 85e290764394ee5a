"""The JSON header of a saved world."""

from typing import Annotated

import msgspec

from navcore.crowd.learning import Learning
from navcore.storage.manifest import Header

LATEST = Header("navcore-world", 2)
FARTHEST = 1e15  # m from the origin, for anything that is saved

Whole = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Side = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Metres = Annotated[float, msgspec.Meta(ge=-FARTHEST, le=FARTHEST)]
Scale = Annotated[float, msgspec.Meta(ge=1e-9, le=1e9)]


class WorldSettings(msgspec.Struct, frozen=True):
    """The arguments of `World` that affect its results."""

    seed: int
    avoidance: str
    planner: str
    max_excess: float | None
    model: str | None
    arrival_distance: float
    search_budget: int | None
    replan: bool
    learning: Learning | None


class SavedPlace(msgspec.Struct, frozen=True):
    """How a map's local metres lie in its source's coordinates, as in a `Georeference`."""

    grid_crs: str | None
    origin: tuple[Metres, Metres]
    metres_per_unit: Scale
    z_scale: Metres
    z_offset: Metres


class SavedMap(msgspec.Struct, frozen=True):
    """Enough of a bake to know it again, and to carry a world over to a later one."""

    key: str  # see `map_key`
    shape: tuple[Side, Side]  # (0, 0) for a level
    cell_size: Scale
    place: SavedPlace
    profiles: list[str]
    sources: list[str]  # the names of the files that it was baked from
    floors: Annotated[list[tuple[Metres, Metres, Metres]], msgspec.Meta(max_length=1024)]  # samples

    @property
    def is_level(self) -> bool:
        return not self.shape[0] * self.shape[1]


class SavedLink(msgspec.Struct, frozen=True):
    """A link that was added to the map, as by `Map.add_link`."""

    ends: tuple[Metres, Metres, Metres, Metres]  # x and y of the start, and then of the end
    cost: Annotated[float, msgspec.Meta(ge=0, le=1e15)]
    two_way: bool
    profiles: tuple[str, ...]
    start_z: Metres | None = None  # None on terrain
    end_z: Metres | None = None
    capacity: Annotated[int, msgspec.Meta(ge=1, le=2**63 - 1)] | None = None
    manual: bool = False


class WorldHeader(Header, frozen=True):
    """All of a saved world that is not an array."""

    map: SavedMap
    settings: WorldSettings
    links: dict[Side, SavedLink]
    doors: list[str]  # those that are shut
    next_link: Side
    next_structure: Whole
    next_agent: Whole
    next_obstacle: Whole
    ticks: Whole
    searches: Whole
    has_new_obstacles: bool
    has_rough_routes: bool = False  # They keep clear of whole cells, and so must be walked again.
