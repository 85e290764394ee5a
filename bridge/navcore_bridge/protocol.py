"""The messages. docs/protocol.md is their authority.

Decoding straight into these types skips unknown fields without building them, so a message cannot
take much more memory than its own size.
"""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from navcore_bridge.errors import BridgeError

VERSION = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5555"

Name = Annotated[str, msgspec.Meta(max_length=256)]
Names = Annotated[list[Name], msgspec.Meta(max_length=256)]
ShapeName = Literal["box", "circle", "polygon"]
CrsText = Annotated[str, msgspec.Meta(max_length=65536)]

# Packed arrays: the type of their values, and the shape of one row.
Packing = tuple[str, tuple[int, ...]]
POINTS: Packing = "<f8", (3,)
FLOATS: Packing = "<f8", ()
FLOATS32: Packing = "<f4", ()
INTS: Packing = "<i8", ()
BYTES: Packing = "u1", ()


def pack(values: ArrayLike, packing: Packing) -> bytes:
    return np.asarray(values, packing[0]).tobytes()


def unpack(data: bytes, packing: Packing, name: str = "an array") -> NDArray[Any]:
    """A new, writable array."""
    row = np.dtype(packing)
    if len(data) % row.itemsize:
        raise BridgeError(f"{name} has {len(data)} bytes, which is no multiple of {row.itemsize}")
    return np.frombuffer(data, row).copy()


class Envelope(msgspec.Struct):
    """As much of a request as it takes to answer it."""

    id: int | None = None


class Request(Envelope, tag_field="op"):
    pass


class Hello(Request, tag="hello", kw_only=True):
    version: int


class GetStats(Request, tag="stats"):
    pass


class GetHeights(Request, tag="heights"):
    pass


class ToLocal(Request, tag="to_local", kw_only=True):
    points: bytes
    crs: CrsText | None = None


class ToSource(Request, tag="to_source", kw_only=True):
    points: bytes


class Walking(Request, kw_only=True):
    """The fields that say who walks."""

    profile: Name | None = None
    radius: float | None = None
    snap: float | None = None


class Planning(Walking, kw_only=True):
    goals: bytes
    planner: Name = "auto"
    smooth: bool = True
    max_excess: float | None = None
    model: Name | None = None


class Routes(Planning, tag="routes", kw_only=True):
    starts: bytes
    via: bytes | None = None
    partial: bool = False
    threads: int | None = None
    budget: int | None = None


class RouteToNearest(Planning, tag="route_to_nearest", kw_only=True):
    start: bytes


class CostField(Walking, tag="cost_field", kw_only=True):
    points: bytes
    direction: Name = "from"


class HeightAt(Request, tag="height_at", kw_only=True):
    points: bytes


class NearestWalkable(Request, tag="nearest_walkable", kw_only=True):
    points: bytes
    distance: float
    radius: float | None = None


class Raycast(Walking, tag="raycast", kw_only=True):
    starts: bytes
    ends: bytes


class Reachable(Walking, tag="reachable", kw_only=True):
    starts: bytes
    goals: bytes


class RandomPoints(Walking, tag="random_points", kw_only=True):
    start: bytes
    count: int
    seed: int = 0
    within: float | None = None


class Shaped(Request, kw_only=True):
    shape: ShapeName
    points: bytes
    radius: float = 0.0


class Block(Shaped, tag="block"):
    pass


class Unblock(Shaped, tag="unblock"):
    pass


class ScaleCost(Shaped, tag="scale_cost", kw_only=True):
    factor: float
    profiles: Names | None = None


class AddLink(Request, tag="add_link", kw_only=True):
    start: bytes
    end: bytes
    cost: float
    two_way: bool = True
    profiles: Names | None = None
    snap: float | None = None


class RemoveLink(Request, tag="remove_link", kw_only=True):
    link: int


class GetRevision(Request, tag="revision"):
    pass


class HeuristicMaps(Request, tag="heuristic_maps", kw_only=True):
    goals: bytes
    profile: Name | None = None
    model: Name | None = None
    threads: int | None = None
    snap: float | None = None


class OpenWorld(Request, tag="open_world"):
    seed: int = 0
    threads: int | None = None
    avoidance: Name = "hybrid"
    planner: Name = "auto"
    arrival_distance: float = 0.5
    search_budget: int | None = None
    max_excess: float | None = None
    model: Name | None = None


class WorldRequest(Request, kw_only=True):
    world: Name


class CloseWorld(WorldRequest, tag="close_world"):
    pass


class Spawn(WorldRequest, tag="spawn", kw_only=True):
    positions: bytes
    profile: Name | None = None
    radius: bytes | None = None
    speed: bytes | None = None
    snap: float | None = None


class SetGoals(WorldRequest, tag="set_goals", kw_only=True):
    ids: bytes
    goals: bytes
    priority: bytes | None = None
    snap: float | None = None


class Remove(WorldRequest, tag="remove", kw_only=True):
    ids: bytes


class AddObstacle(WorldRequest, tag="add_obstacle", kw_only=True):
    shape: ShapeName
    points: bytes
    radius: float = 0.0


class RemoveObstacle(WorldRequest, tag="remove_obstacle", kw_only=True):
    obstacle: int


class Step(WorldRequest, tag="step", kw_only=True):
    dt: float
    ids: bytes = b""
    goals: bytes = b""


AnyRequest = (
    Hello
    | GetStats
    | GetHeights
    | ToLocal
    | ToSource
    | Routes
    | RouteToNearest
    | CostField
    | HeightAt
    | NearestWalkable
    | Raycast
    | Reachable
    | RandomPoints
    | Block
    | Unblock
    | ScaleCost
    | AddLink
    | RemoveLink
    | GetRevision
    | HeuristicMaps
    | OpenWorld
    | CloseWorld
    | Spawn
    | SetGoals
    | Remove
    | AddObstacle
    | RemoveObstacle
    | Step
)
Reply = dict[str, Any]
