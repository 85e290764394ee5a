"""Thins candidate drops and jumps down to those that save a real detour."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.ground.voxels.faces import Spot, spot_of
from navcore.ground.voxels.grounds import NOWHERE, highest_floor
from navcore.ground.voxels.ledges import Scene
from navcore.ground.voxels.solids import passes
from navcore.jit import helper, inline, kernel
from navcore.plane import left_of, norm, scaled, unit

# A link is needless if another way is at most `_STRETCH` times as long, plus `_DETOUR` metres.
# Going along a ledge and back, that leaves a little over a metre between drops.
_STRETCH, _DETOUR = 1.3, 2.0
_PACE = 0.25  # m between the points at which a walk looks for floor


class _Thinning(NamedTuple):
    scene: Scene
    tolls: Floats  # by floor, and then for the terrain
    ends: Floats  # (links, 2, 3)
    chosen: Ints  # scratch: the links of this group that are kept so far
    near: Ints  # scratch: those of them that could be part of another way
    costs: Floats  # scratch: of getting to the end of each of those


def worthwhile(scene: Scene, ends: Floats, groups: Ints, tolls: Floats) -> Bools:
    """Which of some (links, 2, 3) to keep. Each gives way only to earlier ones of its own group."""
    kept, (chosen, near) = np.zeros(len(ends), np.bool_), np.empty((2, len(ends)), np.int64)
    work = _Thinning(scene, tolls, ends, chosen, near, np.empty(len(ends)))
    _choose(work, np.argsort(groups, kind="stable"), groups, kept)
    return kept


def widest_detour(length: float) -> float:
    """How far from the start of a link of this length another way can stray."""
    return (_STRETCH * length + _DETOUR + length) / 2


@kernel
def _choose(work: _Thinning, order: Ints, groups: Ints, kept: Bools) -> None:
    count = 0
    for slot in range(len(order)):
        link = order[slot]
        if slot and groups[link] != groups[order[slot - 1]]:
            count = 0
        start, end = spot_of(work.ends, link, 0), spot_of(work.ends, link, 1)
        bound = _STRETCH * norm(end[0] - start[0]) + _DETOUR
        if not (_is_linked(work, count, start, end, bound) or _is_walked(work, start, end, bound)):
            work.chosen[count], kept[link] = link, True
            count += 1


@helper
def _is_linked(work: _Thinning, count: int, start: Spot, goal: Spot, bound: float) -> bool:
    """Whether kept links, and straight walks between them, make a way. Any will do."""
    near = 0
    for slot in range(count):
        link = work.chosen[slot]
        one, other = spot_of(work.ends, link, 0)[0], spot_of(work.ends, link, 1)[0]
        if abs(one.real - start[0].real) < bound and (
            norm(one - start[0]) + norm(other - one) + norm(goal[0] - other) <= bound
        ):
            work.near[near] = link
            near += 1
    here, spent, done, reached = start, 0.0, 0, 0
    while True:
        for slot in range(reached, near):
            link = work.near[slot]
            enters, leaves = spot_of(work.ends, link, 0), spot_of(work.ends, link, 1)
            cost = spent + norm(leaves[0] - enters[0])
            cost += _walk(work, here, enters, bound - cost - norm(goal[0] - leaves[0]))
            if cost <= bound:
                if cost + _walk(work, leaves, goal, bound - cost) <= bound:
                    return True
                work.near[slot], work.near[reached] = work.near[reached], link
                work.costs[reached] = cost
                reached += 1
        if done == reached:
            return False
        here, spent = spot_of(work.ends, work.near[done], 1), work.costs[done]
        done += 1


@helper
def _is_walked(work: _Thinning, start: Spot, goal: Spot, bound: float) -> bool:
    """Whether the floor leads from one to the other, straight or with one bend."""
    span = goal[0] - start[0]
    aside = scaled(left_of(unit(span)), math.sqrt(bound**2 - norm(span) ** 2) / 2)
    for share in 0.0, 0.3, -0.3, 0.6, -0.6, 0.95, -0.95:
        bend = start[0] + scaled(span, 0.5) + scaled(aside, share)
        cost, z = _follow(work, start, bend)
        if cost + _walk(work, (bend, z), goal, bound - cost) <= bound:
            return True
    return False


@inline
def _walk(work: _Thinning, start: Spot, goal: Spot, most: float) -> float:
    """What a straight walk costs; inf if there is none, or if it must cost more than `most`."""
    length, step = norm(goal[0] - start[0]), work.scene.space.step
    if length > most or abs(goal[1] - start[1]) > 2 * (step + length):
        return math.inf
    cost, z = _follow(work, start, goal[0])
    return cost if abs(z - goal[1]) <= step else math.inf


@helper
def _follow(work: _Thinning, start: Spot, end: complex) -> tuple[float, float]:
    """The cost of following the floor in a straight line, and the height at which that ends."""
    scene, span, cost, z = work.scene, end - start[0], 0.0, start[1]
    paces = int(norm(span) / _PACE) + 1
    for pace in range(1, paces + 1):
        point, climb = start[0] + scaled(span, pace / paces), max(scene.space.step, _PACE)
        floor, z = highest_floor(scene.grounds, point, z - climb, z + climb)
        if floor == NOWHERE:
            return math.inf, z
        cost += work.tolls[floor] * norm(span) / paces
    # A hull's walls are too thick to be paced over.
    if scene.space.is_hull or passes(scene.space, start, (end, z), scene.space.height):
        return cost, z
    return math.inf, z
