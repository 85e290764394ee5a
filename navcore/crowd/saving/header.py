"""The JSON header of a saved world."""

import zlib
from typing import Annotated

import msgspec

from navcore.crowd.learning import Learning
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.storage.manifest import Header

LATEST = Header("navcore-world", 2)

Whole = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Node = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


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


class SavedLink(msgspec.Struct, frozen=True):
    """A link that was added to the map, as by `Map.add_link`."""

    ends: tuple[float, float, float, float]  # x and y of the start, and then of the end
    cost: Annotated[float, msgspec.Meta(ge=0, le=1e15)]
    two_way: bool
    profiles: tuple[str, ...]
    start_z: float | None = None
    end_z: float | None = None


class WorldHeader(Header, frozen=True):
    """All of a saved world that is not an array."""

    map: str  # see `map_key`
    settings: WorldSettings
    graphs: list[tuple[str, float]]  # a profile, and a radius
    links: dict[Whole, SavedLink]
    next_link: Whole
    next_agent: Whole
    next_obstacle: Whole
    ticks: Whole
    searches: Whole
    has_new_obstacles: bool


def map_key(graphs: GraphCache) -> str:
    """Text that tells a map's ground from any other: its shape, cell size and heights' CRC-32."""
    ground = graphs.shared.ground
    rows, columns = ground.heights.shape
    return f"{rows}x{columns} {ground.cell_size!r} {zlib.crc32(ground.heights.data):08x}"
