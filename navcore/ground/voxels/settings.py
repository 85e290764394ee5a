"""What floors are found for. Lengths are metres."""

from dataclasses import dataclass
from typing import NamedTuple

from navcore.storage.manifest import BodyInfo


class Agility(NamedTuple):
    max_drop: float = 2.0
    max_jump: float = 0.0  # its rise
    gravity: float = 9.81
    speed: float = 5.0  # of a run-up, in m/s


class Cover(NamedTuple):
    """A class of floor, such as the bottom of a pool."""

    slowing: tuple[float, ...]  # by profile
    weight: float = 1.0


@dataclass(frozen=True)
class VoxelSettings:
    body: BodyInfo  # which can go wherever any profile can
    profiles: tuple[BodyInfo, ...]  # the body of each, in the order of `Floor.slowing`
    cell_size: float  # of a voxel; at most half the body's radius, if every door is to stay open
    agility: Agility = Agility()  # noqa: RUF009
    keep_hidden: bool = False
    # The triangles bound where the feet can be, as a Quake hull's do, and face the open side.
    # `body` and `profiles` still have their real sizes.
    is_hull: bool = False
    least_island: float = 1.0  # m² on which the body's centre can be; less is left out


def usual_cell_size(body: BodyInfo) -> float:
    return float(f"{max(body.radius, body.height / 12) / 3:.2g}")
