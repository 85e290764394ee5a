"""What observers see of a map, and what that makes it cost."""

import math
from dataclasses import dataclass

import numpy as np

from navcore import InputError, checks, limits
from navcore.arrays import Bools, Floats, Ints32
from navcore.internal.maps import FACTOR_RANGE, profile_graph
from navcore.progress import progress_bar
from navcore_tools.gis.geography import metres_along
from navcore_tools.gis.options import HideFrom, SightOptions
from navcore_tools.gis.sites import Locator

_SAMPLES_A_CELL = 16


def viewshed(locator: Locator, points: Floats, sight_params: SightOptions) -> Ints32:
    """`Map.viewshed`, in parts so that it shows progress."""
    limits.OBSERVERS.check(len(points))
    checks.number(sight_params.eye_height, "--eye-height", 0)
    checks.number(sight_params.target_height, "--target-height", 0)
    checks.distances(sight_params.max_distance, "--max-distance")
    if sight_params.refraction is not None:
        checks.number(sight_params.refraction, "--refraction", -1, 1)
    counts, step = np.zeros(locator.terrain.shape, np.int32), math.ceil(len(points) / 200)
    with progress_bar() as report:
        for first in range(0, len(points), step):
            report("looking", first / len(points))
            part = points[first : first + step]
            counts += locator.terrain.viewshed(part, **sight_params._asdict(), snap=locator.snap)
    return counts


def checked_factor(factor: float) -> float:
    return checks.number(factor, "--exposure-factor", *FACTOR_RANGE)


@dataclass(frozen=True)
class Exposure:
    seen: Bools
    cell_size: float

    def metres_of(self, points: Floats) -> float:
        """How much of a route's length is in cells that are seen."""
        along = metres_along(points)
        if not along.any():
            return 0.0
        count = math.ceil(along[-1] / self.cell_size * _SAMPLES_A_CELL)
        marks = (np.arange(count) + 0.5) / count * along[-1]
        east, north = (
            np.rint(np.interp(marks, along, axis) / self.cell_size).astype(int).clip(0, side - 1)
            for axis, side in zip(points.T, self.seen.shape[::-1], strict=False)
        )
        return float(self.seen[::-1][north, east].mean() * along[-1])


def hide(locator: Locator, hiding: HideFrom, profile: str | None) -> Exposure | None:
    """Raise the cost of the ground that the observers see. Returns None if there are none."""
    if not hiding.observers:
        return None
    terrain, factor = locator.terrain, checked_factor(hiding.factor)
    if terrain.is_level:
        raise InputError("--hide-from needs terrain, and this map is a level")
    name = profile_graph(terrain, profile).profile.name
    observers = locator.locate(hiding.observers, "--hide-from").points
    seen = viewshed(locator, observers, hiding.sight_params) > 0
    terrain.scale_cost(seen, factor, profiles=name)
    return Exposure(seen, terrain.cell_size)
