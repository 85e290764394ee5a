"""What a map's land cover and cost rasters do to each profile, cell by cell."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, frozen
from navcore.errors import MapError
from navcore.mobility import Profile
from navcore.storage.archive import Members
from navcore.storage.manifest import SLOWING, WEIGHTS, CoverInfo
from navcore.storage.memory import slabs
from navcore.terrain.surface import NO_FACTORS

FACTOR_RANGE = 1e-3, 1e6


class Cover(NamedTuple):
    """The factors on time and on cost. The arrays have no cells if the map has no such layers."""

    profiles: tuple[str, ...]
    slowing: Floats32  # (profiles, rows, columns): on time and energy; NaN where it is barred
    weights: Floats32  # (rows, columns): on cost alone

    def slowing_of(self, profile: str) -> Floats32:
        plane: Floats32 = self.slowing[self.profiles.index(profile)]
        return plane

    def factors_of(self, profile: Profile) -> Floats32:
        """Each cell's factor on a profile's cost."""
        factors = self.slowing_of(profile.name)
        if profile.minimise == "distance":  # Slow ground is no longer, but barred ground is barred.
            factors = np.sign(factors)
        return frozen(factors * self.weights if self.weights.size else factors)


def no_slowing(profiles: int) -> Floats32:
    """`Cover.slowing` for a map without land cover."""
    return frozen(np.zeros((profiles, 0, 0), np.float32))


def read_cover(
    members: Members, info: CoverInfo | None, profiles: tuple[str, ...], shape: tuple[int, int]
) -> Cover:
    if info is None:
        return Cover(profiles, no_slowing(len(profiles)), NO_FACTORS)
    slowing = _factors(members, SLOWING, (len(profiles), *shape))
    weights = _factors(members, WEIGHTS, shape) if info.weighted else NO_FACTORS
    return Cover(profiles, slowing, weights)


def _factors(members: Members, name: str, shape: tuple[int, ...]) -> Floats32:
    factors, (least, most) = members.array(name, np.float32, shape), FACTOR_RANGE
    if any((part < 0.999 * least).any() or (part > most).any() for part in slabs(factors.ravel())):
        raise MapError(f"the map is damaged: {name} has impossible values; bake it again")
    return factors
