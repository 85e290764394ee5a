"""Who is near whom.

A tick begins with a snapshot of all bodies. Every phase reads other agents only from there and
writes only its own rows, so neither the order of agents nor the number of threads can matter.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bytes, Floats, Ints, Ints32, Points
from navcore.crowd.agents import Agents, beat_of, is_on_its_way
from navcore.jit import inline, kernel
from navcore.plane import dot

MOST_NEIGHBOURS = 10
HORIZON_BEATS = 5.0  # how far ahead an agent foresees contact with another
NOBODY = -1

# No agent looks further than this many cells, which the wrapped grid must be twice as wide as.
_WIDEST_LOOK = 6
_LEAST_SIDE = 16


class Snapshot(NamedTuple):
    """The bodies, sorted into a grid that wraps round, so that it fits a crowd of any extent."""

    rows: Ints
    positions: Points
    velocities: Points
    goals: Points
    courses: Points
    swerves: Floats
    radii: Floats
    states: Bytes
    cell_starts: Ints
    side: int  # in cells; a power of two
    cell_size: float
    largest_radius: float
    near: Ints32  # by agent: its neighbours' places in the above, nearest first, then NOBODY


@inline
def count_near(near: Ints32) -> int:
    count = 0
    while count < len(near) and near[count] != NOBODY:
        count += 1
    return count


def take_snapshot(agents: Agents) -> Snapshot:
    count = len(agents.ids)
    side = max(_LEAST_SIDE, 1 << math.isqrt(count).bit_length())
    cell_size, largest_radius = _scale(agents)
    snapshot = Snapshot(
        np.empty(count, np.int64),
        np.empty(count, np.complex128),
        np.empty(count, np.complex128),
        np.empty(count, np.complex128),
        np.empty(count, np.complex128),
        np.empty(count),
        np.empty(count),
        np.empty(count, np.uint8),
        np.zeros(side * side + 2, np.int64),
        side,
        cell_size,
        largest_radius,
        np.full((count, MOST_NEIGHBOURS), NOBODY, np.int32),
    )
    _sort(agents, snapshot)
    return snapshot


@inline
def _sight(radius: float, speed: float) -> float:
    """How far beyond its centre an agent notices the edge of another."""
    return radius + HORIZON_BEATS * beat_of(radius, speed) * speed


@kernel
def _scale(agents: Agents) -> tuple[float, float]:
    total = longest = largest_radius = 0.0
    for i in range(len(agents.ids)):
        sight = _sight(agents.radii[i], agents.speeds[i])
        total, longest = total + sight, max(longest, sight)
        largest_radius = max(largest_radius, agents.radii[i])
    return max(total / len(agents.ids), (longest + largest_radius) / _WIDEST_LOOK), largest_radius


@inline
def _cell_of(snapshot: Snapshot, point: complex) -> int:
    x, y = math.floor(point.real / snapshot.cell_size), math.floor(point.imag / snapshot.cell_size)
    return (y & (snapshot.side - 1)) * snapshot.side + (x & (snapshot.side - 1))


@kernel
def _sort(agents: Agents, snapshot: Snapshot) -> None:
    # A counting sort, with the counts shifted so that filling leaves each cell's start in place.
    starts = snapshot.cell_starts
    for position in agents.positions:
        starts[_cell_of(snapshot, position) + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    for i in range(len(agents.ids)):
        cell = _cell_of(snapshot, agents.positions[i])
        place = starts[cell + 1]
        starts[cell + 1] += 1
        snapshot.rows[place] = i
        snapshot.positions[place] = agents.positions[i]
        snapshot.velocities[place] = agents.velocities[i]
        snapshot.goals[place] = agents.goals[i]
        snapshot.courses[place] = agents.courses[i]
        snapshot.swerves[place] = agents.swerves[i]
        snapshot.radii[place] = agents.radii[i]
        snapshot.states[place] = agents.states[i]


@kernel
def find_neighbours(
    agents: Agents, snapshot: Snapshot, gaps: Floats, first: int, stop: int
) -> None:
    """Fill `snapshot.near`. Nearness is to a body's edge, so a crowd cannot hide a cart."""
    size, wrap = snapshot.cell_size, snapshot.side - 1
    for i in range(first, stop):
        if not is_on_its_way(agents, i):
            continue
        here, sight = agents.positions[i], _sight(agents.radii[i], agents.speeds[i])
        look, count = sight + snapshot.largest_radius, 0
        west, east = math.floor((here.real - look) / size), math.floor((here.real + look) / size)
        south, north = math.floor((here.imag - look) / size), math.floor((here.imag + look) / size)
        for y in range(south, north + 1):
            for x in range(west, east + 1):
                cell = (y & wrap) * snapshot.side + (x & wrap)
                for other in range(snapshot.cell_starts[cell], snapshot.cell_starts[cell + 1]):
                    apart, radius = snapshot.positions[other] - here, snapshot.radii[other]
                    if dot(apart, apart) >= (sight + radius) ** 2 or snapshot.rows[other] == i:
                        continue
                    gap = math.sqrt(dot(apart, apart)) - radius
                    if count == MOST_NEIGHBOURS and gap >= gaps[count - 1]:
                        continue
                    slot, count = min(count, MOST_NEIGHBOURS - 1), min(count + 1, MOST_NEIGHBOURS)
                    while slot > 0 and gaps[slot - 1] > gap:
                        gaps[slot] = gaps[slot - 1]
                        snapshot.near[i, slot] = snapshot.near[i, slot - 1]
                        slot -= 1
                    gaps[slot], snapshot.near[i, slot] = gap, other
                    if count == MOST_NEIGHBOURS:
                        sight = max(gaps[count - 1], 0.0)
