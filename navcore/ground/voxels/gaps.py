"""Fills the gaps that a body steps over, such as those between planks, with nodes of floor."""

import math
from typing import Any

from navcore.arrays import Ints32
from navcore.ground.voxels.columns import BRIDGED, Columns, Nodes, add_node, is_ground, kill
from navcore.ground.voxels.lattice import SLACK, column_at
from navcore.ground.voxels.obstacles import measure_reach
from navcore.jit import helper, inline, wide
from navcore.plane import dot

DIP = 0.05  # m below the floors on both sides, from which a groove is a gap


@helper
def bridge_gaps(columns: Columns, nodes: Nodes, banks: Ints32, count: int) -> int:
    """Add nodes across the gaps that start at some `banks`, and kill those that they cover.

    Returns the new number of nodes, or -1 if there is no room for them.
    """
    sampled, gap = count, columns.sizes.gap
    for number in banks:
        node = nodes.rows[number]
        if not (_dips(columns, nodes, node, 1, 0) or _dips(columns, nodes, node, 0, 1)):
            continue
        if count + 4 * gap > len(nodes.rows):
            return -1
        for east, north in (1, 0), (0, 1), (1, 1), (-1, 1):
            widest = math.ceil(gap / math.sqrt(2)) if east and north else gap
            count = _bridge(columns, nodes, node, wide(east), wide(north), widest, count)
    for number in range(sampled, count):
        measure_reach(columns, nodes, number)
        if not nodes.rows[number].is_dead:
            _bury_under(columns, nodes, nodes.rows[number])
    return count


@inline
def _highest(columns: Columns, nodes: Nodes, node: Any, east: int, north: int) -> tuple[int, float]:
    """The top sampled node below a node's head in a column nearby, and its rise from its plane."""
    column = column_at(columns.grid, node.x + east, node.y + north)
    if column < 0:
        return -1, math.inf
    level = node.z + dot(node.gradient, complex(east, north))
    number = wide(nodes.heads[column])
    while number >= 0:
        other = nodes.rows[number]
        if other.face != BRIDGED and other.z < level + columns.sizes.height:
            return number, other.z - level
        number = wide(other.next)
    return -1, -math.inf


@inline
def _dips(columns: Columns, nodes: Nodes, node: Any, east: int, north: int) -> bool:
    return _highest(columns, nodes, node, east, north)[1] < -DIP


@inline
def _bridge(
    columns: Columns, nodes: Nodes, node: Any, east: int, north: int, widest: int, count: int
) -> int:
    bottom = _highest(columns, nodes, node, east, north)[1]
    for span in range(2, widest + 2):
        if bottom >= -DIP:
            break
        number, rise = _highest(columns, nodes, node, east * span, north * span)
        if number >= 0 and rise > bottom + DIP:
            far = nodes.rows[number]
            is_level = abs(far.z - node.z) <= columns.sizes.step + SLACK
            is_bank = is_level and _dips(columns, nodes, far, -east, -north)
            if is_bank and not (is_ground(node) and is_ground(far)):
                for part in range(1, span):
                    z = node.z + (far.z - node.z) * part / span
                    count = _propose(columns, nodes, node, east * part, north * part, z, count)
                break
        bottom = max(bottom, rise)
    return count


@helper
def _propose(
    columns: Columns, nodes: Nodes, bank: Any, east: int, north: int, z: float, count: int
) -> int:
    """Add a node. Where several bridges cross one column, the highest counts."""
    x, y = bank.x + east, bank.y + north
    column = column_at(columns.grid, x, y)
    if z < columns.ground[column]:
        return count
    number = wide(nodes.heads[column])
    while number >= 0:
        other = nodes.rows[number]
        if other.face == BRIDGED and abs(other.z - z) < columns.sizes.height:
            other.z = max(other.z, z)
            return count
        number = wide(other.next)
    add_node(nodes, count, column, x, y, z, bank.gradient, BRIDGED)
    added = nodes.rows[count]
    added.is_under_back, added.is_on_back = bank.is_under_back, bank.is_on_back
    added.is_over_something = bank.is_over_something
    return count + 1


@helper
def _bury_under(columns: Columns, nodes: Nodes, bridge: Any) -> None:
    number = wide(nodes.heads[column_at(columns.grid, bridge.x, bridge.y)])
    while number >= 0:
        other = nodes.rows[number]
        if other.face != BRIDGED and abs(bridge.z - other.z) < columns.sizes.height - SLACK:
            kill(nodes, number)
        number = wide(other.next)
