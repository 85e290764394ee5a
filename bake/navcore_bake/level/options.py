"""What a user may say about a level or structures. Lengths are metres; None leaves a default."""

from typing import Literal

import msgspec


class LevelOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    up: Literal["y", "z"] | None = None
    scale: float | None = None  # metres in one of the source's units
    radius: float | None = None
    height: float | None = None
    step: float | None = None
    steepest_floor: float | None = None  # degrees
    max_drop: float | None = None  # 0 for no drops
    max_jump: float | None = None  # how high a jump rises; 0 for no jumps
    voxel_size: float | None = None
    keep_hidden: bool | None = None  # floor that a mesh's winding puts inside a solid
    keep_sky: bool | None = None
    include: tuple[str, ...] = ()  # patterns of nodes' names
    exclude: tuple[str, ...] = ()
    level: str | None = None  # which map in a .pak
