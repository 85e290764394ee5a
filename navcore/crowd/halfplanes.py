"""ORCA's linear program: the velocity nearest to a desired one, within a set of half-planes."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Points
from navcore.jit import helper, inline, wide
from navcore.jit.lanes import LANES, Lanes, first, load, most, store, where
from navcore.plane import dot, left_of, scaled

SOFT, BODIES, EDGES = range(3)  # blocks of planes. All but the first must admit standing still.
_MOST_TAKEN = 16
_NO_LIMIT = 1e15  # m/s
_UNHEEDED = 1e30
_TOLERANCE = 4e-6  # a share of the top speed, since the planes are in single precision


class HalfPlanes(NamedTuple):
    """Limits on a velocity. A half-plane admits v if dot(normal, v) >= level."""

    table: Floats32  # for each block, the rows of the normals' x and y, and of the levels
    normals: Points  # scratch: the planes that a solution has taken in
    levels: Floats


def new_planes() -> HalfPlanes:
    table = np.zeros((3 * (EDGES + 1), LANES), np.float32)
    return HalfPlanes(table, np.empty(_MOST_TAKEN, np.complex128), np.empty(_MOST_TAKEN))


@inline
def set_block(planes: HalfPlanes, block: int, x: Lanes, y: Lanes, levels: Lanes) -> None:
    store(planes.table, 3 * block, x)
    store(planes.table, 3 * block + 1, y)
    store(planes.table, 3 * block + 2, levels)


@inline
def set_edge(planes: HalfPlanes, lane: int, normal: complex, level: float) -> None:
    """Set a plane of the block of edges. The first clears the rest."""
    if lane == 0:
        store(planes.table, 3 * EDGES + 2, -_NO_LIMIT)
    planes.table[3 * EDGES, lane], planes.table[3 * EDGES + 1, lane] = normal.real, normal.imag
    planes.table[3 * EDGES + 2, lane] = level


@inline
def is_into_wall(planes: HalfPlanes, walls: int, bent: complex, straight: complex) -> bool:
    """Whether a bent velocity presses harder on a wall. Sliding along that could lead backwards."""
    if not walls:
        return False
    pressure = most(violations(planes, EDGES, bent))
    return pressure > max(most(violations(planes, EDGES, straight)), 0.0)


@inline
def violations(planes: HalfPlanes, block: int, velocity: complex) -> Lanes:
    """By how much each plane excludes a velocity."""
    x, y = load(planes.table, 3 * block), load(planes.table, 3 * block + 1)
    lack: Lanes = load(planes.table, 3 * block + 2) - x * velocity.real - y * velocity.imag
    return lack


@inline
def nearest_admitted(
    planes: HalfPlanes, start: int, stop: int, desired: complex, top_speed: float
) -> complex:
    """The velocity nearest to `desired`, up to `top_speed`, that blocks `start` to `stop` admit.

    If the soft planes leave no room, they all give way by the same, nearly least, amount.
    """
    found, velocity = _solve(planes, start, stop, desired, top_speed, 0.0)
    return velocity if found or start != SOFT else _with_slack(planes, stop, desired, top_speed)


@helper
def _with_slack(planes: HalfPlanes, stop: int, desired: complex, top_speed: float) -> complex:
    velocity, too_little, enough = 0.0j, 0.0, most(load(planes.table, 3 * SOFT + 2))
    for _ in range(3):
        slack = (too_little + enough) / 2
        found, candidate = _solve(planes, wide(SOFT), stop, desired, top_speed, slack)
        if found:
            enough, velocity = slack, candidate
        else:
            too_little = slack
    if velocity == 0:
        return _solve(planes, wide(SOFT), stop, desired, top_speed, enough)[1]
    return velocity


@inline
def _solve(
    planes: HalfPlanes, start: int, stop: int, desired: complex, top_speed: float, slack: float
) -> tuple[bool, complex]:
    """Whether any velocity is admitted once the soft planes give way by `slack`, and the best.

    Each round takes in the plane that most excludes the best so far. The new best lies on its edge.
    """
    velocity, table = desired, planes.table
    for taken in range(_MOST_TAKEN):
        soft = violations(planes, SOFT, velocity) - (slack if start == SOFT else _UNHEEDED)
        firm = violations(planes, BODIES, velocity) - (0.0 if start <= BODIES < stop else _UNHEEDED)
        edges = violations(planes, EDGES, velocity) - (0.0 if stop > EDGES else _UNHEEDED)
        lack = where(soft > firm, soft, firm)
        lack = where(edges > lack, edges, lack)
        if first(lack > _TOLERANCE * top_speed) == LANES:
            return True, velocity
        worst = most(lack)
        lane = first(lack >= worst)
        is_firm = first((lack >= worst) & (soft > firm) & (soft >= edges)) != lane
        row = 3 * is_firm * (1 + (first((lack >= worst) & (firm >= edges)) != lane))
        give = slack * (1 - is_firm)
        normal = complex(float(table[row, lane]), float(table[row + 1, lane]))
        level = float(table[row + 2, lane]) - give
        planes.normals[taken], planes.levels[taken] = normal, level
        foot, edge = scaled(normal, level), left_of(normal)
        high = math.sqrt(max(top_speed * top_speed - level * level, 0.0))
        low = -high
        for other in range(taken):
            rate = dot(planes.normals[other], edge)
            limit = (planes.levels[other] - dot(planes.normals[other], foot)) / (rate or 1e-30)
            low, high = (max(low, limit), high) if rate >= 0 else (low, min(high, limit))
        if level > top_speed or low > high + _TOLERANCE * top_speed:
            break
        velocity = foot + scaled(edge, min(max(dot(desired, edge), low), high))
    return False, 0.0j
