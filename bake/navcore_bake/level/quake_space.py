"""Point queries on a Quake map's solids and liquids. Points are in local metres."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.jit import helper, kernel, wide
from navcore_bake.level.bsp import Bsp, BspTree, Contents, Spot, leaf_of
from navcore_bake.level.fittings import FEET, PlacedBrush

DRY, WATER, SLIME, LAVA = range(4)
_SOLID, _WATER, _LAVA, _SKY = map(
    int, (Contents.SOLID, Contents.WATER, Contents.LAVA, Contents.SKY)
)

# Quake's units.
_MARGIN = 64  # round a model, which its hull keeps within
_ORIGIN = -float(FEET[2])  # of a player, above its feet
_HAIR = 0.1  # by which feet keep off a floor
_DEEPEST = 38  # below the feet; a box on a stair stands two treads up
_AROUND = 24.0  # from feet on a rim, within which there is a fall


class QuakeSpace(NamedTuple):
    planes: Floats
    trees: tuple[BspTree, BspTree]  # for a point, and for the player
    # By solid model, of which the first is the world.
    roots: Ints  # in each tree
    offsets: Floats
    boxes: Floats
    scale: float


class Footing(NamedTuple):
    """What some points of floor are like."""

    is_floor: Bools  # rather than sky, or inside a solid
    liquids: Ints
    is_rim: Bools  # whether the player's box has nothing under its middle, and is by a ledge


def space_of(bsp: Bsp, solids: list[PlacedBrush], scale: float) -> QuakeSpace:
    models, offsets = [bsp.models[model] for model, _ in solids], np.array([at for _, at in solids])
    boxes = np.array([model.box for model in models]) + offsets[:, None] + [[-_MARGIN], [_MARGIN]]
    roots = np.array([model.roots[:2] for model in models], np.int64)
    return QuakeSpace(bsp.planes, bsp.hulls[:2], roots, offsets, boxes, scale)


def footing_of(space: QuakeSpace, feet: Floats, is_hull: bool) -> Footing:
    is_floor, is_rim = np.zeros((2, len(feet)), np.bool_)
    footing = Footing(is_floor, np.zeros(len(feet), np.int64), is_rim)
    _survey(space, np.ascontiguousarray(feet / space.scale), is_hull, footing)
    return footing


def are_clear(space: QuakeSpace, ways: Floats) -> Bools:
    """Whether the player's feet can follow each of these (ways, corners, 3) lines."""
    is_clear = np.ones(len(ways), np.bool_)
    _trace(space, np.ascontiguousarray(ways / space.scale + (0, 0, _ORIGIN + _HAIR)), is_clear)
    return is_clear


@kernel
def _trace(space: QuakeSpace, ways: Floats, is_clear: Bools) -> None:
    for way in range(len(ways)):
        for solid in range(len(space.roots)):
            x, y, z = space.offsets[solid]
            for corner in range(1, ways.shape[1]):
                (a, b, c), (d, e, f) = ways[way, corner - 1], ways[way, corner]
                start, move = (a - x, b - y, c - z), (d - a, e - b, f - c)
                if is_clear[way] and _meets(space, space.roots[solid, 1], start, move):
                    is_clear[way] = False


@helper
def _meets(space: QuakeSpace, root: int, start: Spot, move: Spot) -> bool:
    """Whether a segment meets a hull's solid. It is followed from leaf to leaf."""
    tree, share = space.trees[1], 0.0
    while share <= 1:
        node, leaves_at = root, np.inf
        while node >= 0:
            a, b, c, distance = space.planes[tree.planes[node]]
            gap = a * start[0] + b * start[1] + c * start[2] - distance
            rate = a * move[0] + b * move[1] + c * move[2]
            if rate != 0 and -gap / rate >= share:
                leaves_at = min(leaves_at, -gap / rate)
            node = wide(tree.children[node, 1 if gap + rate * share < 0 else 0])
        if node == _SOLID:
            return True
        share = leaves_at + 1e-6
    return False


@kernel
def _survey(space: QuakeSpace, feet: Floats, is_hull: bool, footing: Footing) -> None:
    for row in range(len(feet)):
        x, y, z = feet[row]
        below = _contents(space, wide(0), wide(0), (x, y, z - 2))
        if below == _SKY or _is_buried(space, (x, y, z + 1), is_hull):
            continue
        footing.is_floor[row] = True
        above = _contents(space, wide(0), wide(0), (x, y, z + 1))
        if _LAVA <= above <= _WATER:
            footing.liquids[row] = WATER + _WATER - above
        if is_hull and below != _SOLID:
            footing.is_rim[row] = not _is_supported(space, x, y, z) and _is_by_ledge(space, x, y, z)


@helper
def _is_buried(space: QuakeSpace, feet: Spot, is_hull: bool) -> bool:
    if not is_hull:
        return _is_solid(space, wide(0), feet)
    origin = feet[0], feet[1], feet[2] + _ORIGIN
    # One hull's surface has open space over it, so only where two overlap is there any doubt.
    for solid in range(1, len(space.roots)):
        if _is_near(space, solid, origin):
            return _is_solid(space, wide(1), origin)
    return False


@helper
def _is_supported(space: QuakeSpace, x: float, y: float, z: float) -> bool:
    for depth in range(2, _DEEPEST + 1, 4):  # noqa: SIM110 - numba has no generators
        if _is_solid(space, wide(0), (x, y, z - depth)):
            return True
    return False


@helper
def _is_by_ledge(space: QuakeSpace, x: float, y: float, z: float) -> bool:
    for east in -_AROUND, 0.0, _AROUND:
        for north in -_AROUND, 0.0, _AROUND:
            falls = east != 0 or north != 0
            for depth in float(_DEEPEST), _DEEPEST / 2, -1.0:
                origin = x + east, y + north, z + _ORIGIN - depth
                falls = falls and not _is_solid(space, wide(1), origin)
            if falls:
                return True
    return False


@helper
def _is_solid(space: QuakeSpace, hull: int, point: Spot) -> bool:
    for solid in range(len(space.roots)):
        if _is_near(space, solid, point):
            contents = _contents(space, solid, hull, point)
            if contents in (_SOLID, _SKY):
                return True
    return False


@helper
def _is_near(space: QuakeSpace, solid: int, point: Spot) -> bool:
    for axis in range(3):
        if not space.boxes[solid, 0, axis] < point[axis] < space.boxes[solid, 1, axis]:
            return False
    return True


@helper
def _contents(space: QuakeSpace, solid: int, hull: int, point: Spot) -> int:
    x, y, z = space.offsets[solid]
    own = point[0] - x, point[1] - y, point[2] - z
    return leaf_of(space.planes, space.trees[hull], space.roots[solid, hull], own)
