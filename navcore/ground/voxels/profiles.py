"""Marks the nodes on which a profile with a larger or clumsier body does not fit."""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Floats
from navcore.errors import LimitError
from navcore.ground.voxels.columns import TERRAIN, Columns, Nodes
from navcore.ground.voxels.lattice import SLACK, Sizes
from navcore.ground.voxels.linking import break_between
from navcore.ground.voxels.obstacles import reach_between
from navcore.ground.voxels.settings import VoxelSettings
from navcore.jit import helper, kernel
from navcore.plane import norm

_MOST_BODIES = 32  # the bits of a node's `barred`
_OWN_SHARE = 0.55  # of the way to the next node, within which an obstacle bars this one


class Bodies(NamedTuple):
    """The distinct bodies that cannot go everywhere that the smallest can."""

    sizes: Floats  # (bodies, 3): height, step, and steepest rise in a cell
    bits: tuple[int, ...]  # by profile: its body's bit, or 0

    def fit(self, barred: int) -> tuple[bool, ...]:
        return tuple(not barred & bit for bit in self.bits)


def bodies_of(settings: VoxelSettings, sizes: Sizes) -> Bodies:
    own = [
        (max(one.height, sizes.height), min(one.step, sizes.step), one.steepest_floor)
        for one in settings.profiles
    ]
    distinct = sorted(set(own) - {(sizes.height, sizes.step, settings.body.steepest_floor)})
    if len(distinct) > _MOST_BODIES:
        raise LimitError(f"profiles may have at most {_MOST_BODIES} different heights and steps")
    table = (np.array(distinct, np.float64).reshape(-1, 3) + (0, 0, 1e-4)) * (1, 1, sizes.cell)
    return Bodies(table, tuple(1 << distinct.index(one) if one in distinct else 0 for one in own))


@kernel
def mark_misfits(columns: Columns, nodes: Nodes, bodies: Floats) -> None:
    for number in range(len(nodes.rows)):
        node = nodes.rows[number]
        for body in range(0 if node.is_dead else len(bodies)):
            height, step, steepest = bodies[body, 0], bodies[body, 1], bodies[body, 2]
            if node.face != TERRAIN and node.cover < 0 and norm(node.gradient) > steepest:
                node.barred |= 1 << body
            if height > columns.sizes.height and _is_low(columns, nodes, number, height):
                node.barred |= 1 << body
            if step < columns.sizes.step and _stumbles(columns, nodes, number, step):
                node.stumbles |= 1 << body


@helper
def _is_low(columns: Columns, nodes: Nodes, number: int, height: float) -> bool:
    node, sizes = nodes.rows[number], columns.sizes
    if sizes.is_hull:  # Its ceiling is where the feet are when the head touches.
        return bool(node.headroom + sizes.height < height - SLACK)
    reach = reach_between(columns, node, sizes.height - SLACK, height - SLACK)
    is_low = reach[0] <= 0
    for side in range(4):  # What is past the last node is the wall that ends the floor.
        is_low |= reach[side] < _OWN_SHARE and nodes.links[number, side] >= 0
    return is_low


@helper
def _stumbles(columns: Columns, nodes: Nodes, number: int, step: float) -> bool:
    """Whether a node is the top of too high a step, or lies beside too high a kerb."""
    node, sizes = nodes.rows[number], columns.sizes
    knee = max(step, _OWN_SHARE * sizes.steepest) + SLACK
    reach = reach_between(columns, node, knee, sizes.step + SLACK)
    for side in range(4):
        if nodes.links[number, side] >= 0:
            beside: Any = nodes.rows[nodes.links[number, side]]
            is_terrain = node.face == TERRAIN and beside.face == TERRAIN
            rise = 0.0 if is_terrain else break_between(node, beside, side)
            if rise < -step - SLACK:
                return True
            if rise <= step + SLACK and reach[side] < _OWN_SHARE and not sizes.is_hull:
                return True
    return False
