"""A thread's scratch for the few agents that it takes through each stage of a tick together."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Ints32, Points
from navcore.crowd.halfplanes import HalfPlanes, new_planes
from navcore.crowd.neighbours import HELPS, NeighbourTable
from navcore.crowd.snapshot import Snapshot
from navcore.jit import by_reference, inline
from navcore.jit.lanes import LANES, new_tables
from navcore.records import Records, record_type

SLOTS = 16  # More would not stay in a core's first cache.


class Turn:
    """What one stage of an agent's tick leaves for the next."""

    slot: int
    place: int  # in the snapshot
    row: int
    role: int
    seen: int  # neighbours
    walls: int  # half-planes for them
    edges: int  # half-planes for walls and obstacles
    sight: float  # with which it saw its neighbours
    aim: complex
    velocity: complex  # first the desired one, and then the safe one
    walks: bool
    is_close: bool  # it is in among others, to pass or to make way
    is_shoved: bool


_TURN = record_type(Turn)


@by_reference
class Batch(NamedTuple):
    """The first four have a slot for each agent."""

    turns: Records
    neighbours: Floats32
    places: Ints32
    planes: Floats32
    normals: Points
    levels: Floats
    bodies: Records
    agents: Records


def new_batch(snapshot: Snapshot, agents: Records) -> Batch:
    turns, (table, normals, levels) = np.zeros(SLOTS, _TURN), new_planes()
    turns["slot"] = np.arange(SLOTS)
    neighbours, planes = new_tables(SLOTS, HELPS + 1), new_tables(SLOTS, len(table))
    places = np.empty((SLOTS, len(snapshot.bodies) + LANES), np.int32)
    places[:, :LANES] = 0  # in case nobody looks round
    return Batch(turns, neighbours, places, planes, normals, levels, snapshot.bodies, agents)


@inline
def neighbours_in(batch: Batch, turn: Turn) -> NeighbourTable:
    table, places = batch.neighbours[np.uint64(turn.slot)], batch.places[np.uint64(turn.slot)]
    return NeighbourTable(table, places, batch.bodies, batch.agents, turn.seen)


@inline
def planes_in(batch: Batch, turn: Turn) -> HalfPlanes:
    return HalfPlanes(batch.planes[np.uint64(turn.slot)], batch.normals, batch.levels)
