"""What a level or a structure comes to: flat pieces of floor, and the links between them.

Outlines run up to the walls themselves. A body's radius is kept from those as it plans and moves.
Whether two floors join is told by their outlines alone. Where a body can step from one to the
other they share their border to within a micrometre, and elsewhere they lie `SET_BACK` apart or
are on different storeys. The same holds between a floor and the terrain round a foot.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from navcore.arrays import Floats
from navcore.storage.manifest import BodyInfo, LinkKind

if TYPE_CHECKING:
    from shapely import Polygon

SET_BACK = 0.005  # m


@dataclass(frozen=True, eq=False)
class Floor:
    """A piece of floor that lies close to one plane. A flight of stairs is a ramp."""

    outline: Polygon  # valid, and perhaps with holes
    height: float  # of the plane at x = y = 0
    gradient: complex  # its rise eastwards + i * northwards
    slowing: tuple[float, ...]  # by profile: the factor on time; NaN where the body does not fit
    weight: float = 1.0  # the factor on cost alone


@dataclass(frozen=True, eq=False)
class Overhang:
    """Terrain that stays ground, but where a structure leaves no room for some profiles."""

    outline: Polygon  # which overlaps no foot, and no other overhang
    fits: tuple[bool, ...]  # by profile


@dataclass(frozen=True, eq=False)
class BakedLink:
    """A one-way off-mesh link that follows from the geometry, such as a drop from a ledge."""

    kind: LinkKind
    way: Floats  # (corners, 3) of the feet, from start to end
    seconds: float
    radius: float  # of the widest body that can take it
    height: float  # of the tallest


@dataclass(frozen=True, eq=False)
class Floorplan:
    """All the floors of a map. After an edit, the floors, feet and links of untouched tiles are
    the same objects as before, so that what was made from them is kept.
    """

    body: BodyInfo  # the smallest that the floors were found for
    floors: tuple[Floor, ...] = ()
    feet: tuple[Polygon, ...] = ()  # where structures take the terrain's place, or bar it
    links: tuple[BakedLink, ...] = ()
    inset: float = 0.0  # metres by which the outlines already keep off walls, as in a Quake hull
    overhangs: tuple[Overhang, ...] = ()
