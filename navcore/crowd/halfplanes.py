"""The velocity nearest to a wished one, within a top speed and a set of half-planes."""

import math
from typing import NamedTuple

from navcore.arrays import Floats, Points
from navcore.jit import helper
from navcore.plane import dot, left_of, scaled


class HalfPlanes(NamedTuple):
    """Plane k admits a velocity v if dot(normals[k], v) >= levels[k]."""

    normals: Points
    levels: Floats


@helper
def nearest_admitted(
    planes: HalfPlanes, firm: int, count: int, wish: complex, top_speed: float
) -> complex:
    """The first `firm` planes always hold, and must admit standing still.

    If the others leave no room, they all give way by the same, nearly least, amount.
    """
    found, velocity = _solve(planes, firm, count, wish, top_speed, 0.0)
    if found:
        return velocity
    too_little, enough, velocity = 0.0, 0.0, 0.0j
    for k in range(firm, count):
        enough = max(enough, planes.levels[k])
    slack = enough
    for _ in range(5):
        found, candidate = _solve(planes, firm, count, wish, top_speed, slack)
        if found:
            enough, velocity = slack, candidate
        else:
            too_little = slack
        slack = (too_little + enough) / 2
    return velocity


@helper
def _solve(
    planes: HalfPlanes, firm: int, count: int, wish: complex, top_speed: float, slack: float
) -> tuple[bool, complex]:
    """Add planes one by one. If one excludes the best so far, the new best lies on its edge."""
    velocity = wish
    for k in range(count):
        normal, level = planes.normals[k], planes.levels[k] - (slack if k >= firm else 0.0)
        if dot(normal, velocity) >= level - 1e-12:
            continue
        if level > top_speed:
            return False, velocity
        foot, edge = scaled(normal, level), left_of(normal)
        high = math.sqrt(max(top_speed * top_speed - level * level, 0.0))
        low = -high
        for j in range(k):
            rate = dot(planes.normals[j], edge)
            lack = planes.levels[j] - (slack if j >= firm else 0.0) - dot(planes.normals[j], foot)
            if rate > 1e-9:
                low = max(low, lack / rate)
            elif rate < -1e-9:
                high = min(high, lack / rate)
            elif lack > 1e-9:
                return False, velocity
        if low > high + 1e-9:
            return False, velocity
        velocity = foot + scaled(edge, min(max(dot(wish, edge), low), high))
    return True, velocity
