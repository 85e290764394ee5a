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


class GetHeights(Request, tag="heights"):
    pass


class ToLocal(Request, tag="to_local", kw_only=True):
    points: bytes
    crs: CrsText | None = None


class ToSource(Request, tag="to_source", kw_only=True):
    points: bytes


class Routes(Request, tag="routes", kw_only=True):
    starts: bytes
    goals: bytes
    profile: Name | None = None
    planner: Name = "auto"
    smooth: bool = True
    threads: int | None = None
    budget: int | None = None
    snap: float | None = None


class CostField(Request, tag="cost_field", kw_only=True):
    points: bytes
    profile: Name | None = None
    direction: Name = "from"
    snap: float | None = None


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
    snap: float | None = None


class Remove(WorldRequest, tag="remove", kw_only=True):
    ids: bytes


class AddObstacle(WorldRequest, tag="add_obstacle", kw_only=True):
    shape: Literal["box", "circle", "polygon"]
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
    | GetHeights
    | ToLocal
    | ToSource
    | Routes
    | CostField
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
