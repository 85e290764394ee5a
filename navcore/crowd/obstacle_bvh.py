"""A world's obstacles as they are added, moved and removed. No such call looks at the others."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Points
from navcore.crowd import radix_tree
from navcore.crowd.obstacles import END, SOLID, BvhNode, Obstacles, Planning
from navcore.crowd.solids import (
    discs,
    end_glides,
    new_solid,
    packed,
    sample_ground,
    set_velocities,
)
from navcore.errors import InputError
from navcore.records import Records
from navcore.shapes import Outline
from navcore.terrain.surface import Surface

REST = 2.0  # seconds after which an obstacle that was moved counts as standing again
FIRST_DRIVEN_ID = 2**62  # Driven agents have solids too, whose ids no obstacle can have.


class Bounds(NamedTuple):
    """A box's south-west and north-east corners."""

    low: complex = complex(math.inf, math.inf)
    high: complex = complex(-math.inf, -math.inf)

    def joined(self, other: "Bounds") -> "Bounds":
        (a, b), (c, d) = self, other
        low = complex(min(a.real, c.real), min(a.imag, c.imag))
        return Bounds(low, complex(max(b.real, d.real), max(b.imag, d.imag)))


class ObstacleBvh:
    """The obstacles' records and their tree. A record's row means nothing, and is used again."""

    def __init__(self) -> None:
        self.next_id = 0
        self.has_changed = False  # If so, any resting agent may now be inside an obstacle.
        # The planner empties these two.
        self.newcomers = Bounds()  # round all that have come to stand
        self.departures: list[tuple[int, Bounds]] = []  # of those that it knew, with their ids
        self._terrain: Surface | None = None
        self._journal: dict[int, tuple[Records, Points] | None] | None = None
        self.restore(np.zeros(0, SOLID), np.zeros((0, 2), np.complex128))

    @property
    def count(self) -> int:
        return len(self._rows)

    @property
    def obstacles(self) -> Obstacles:
        """The form for kernels. It has no nodes if it has no solids."""
        nodes = self._nodes if self._rows or len(self._driven) else self._nodes[:0]
        moves = self._mobile or len(self._driven)
        first_mobile = radix_tree.second_child(nodes, 0) if moves else END
        return Obstacles(nodes, self._solids, self._edges, first_mobile)

    @property
    def solids(self) -> Records:
        """A copy of the records in the order of their ids, for use with `edges`."""
        solids = self._in_order()
        solids["first_edge"], solids["stop_edge"], _ = packed(solids, self._edges)
        return solids

    @property
    def edges(self) -> Points:
        return packed(self._in_order(), self._edges)[2]

    def __contains__(self, number: int) -> bool:
        return number in self._rows

    def rows_of(self, ids: list[int]) -> Ints:
        try:
            return np.array([self._rows[number] for number in ids], np.int64)
        except KeyError as error:
            raise InputError(
                f"there is no obstacle {error}: it was removed, or never added"
            ) from None

    def restore(self, solids: Records, edges: Points) -> None:
        """Replace all the obstacles by these, in the form of `solids` and `edges`."""
        self._solids, self._nodes = solids.copy(), radix_tree.new_nodes(len(solids))
        self._edges = np.pad(edges, ((1, 0), (0, 0)))  # The first is for discs.
        self._solids["first_edge"] += 1
        self._solids["stop_edge"] += 1
        self._edges_used = len(self._edges)
        self._rows: dict[int, int] = {id: row for row, id in enumerate(solids["id"].tolist())}
        self._mobile: set[int] = set(np.flatnonzero(solids["mobile"]).tolist())
        self._free: list[int] = []
        self._driven = self._moving = np.zeros(0, np.int64)  # `_moving` is for the present step.
        if len(solids):
            self._index(np.arange(len(solids)))

    def add(self, outline: Outline, layers: int, on_terrain: bool = False) -> int:
        """One that is `on_terrain` stops all who are, whatever its heights."""
        solid = new_solid(outline, layers, on_terrain)
        solid["id"] = number = self.next_id
        self._note(number)
        self.newcomers = self.newcomers.joined(self._bounds_of(self._put(solid, outline.edges)))
        self.next_id, self.has_changed = number + 1, True
        return number

    def remove(self, row: int) -> None:
        self._disturb(row)
        self._drop(row)

    def move(
        self, rows: Ints, ends: Points | None, velocities: Points, turns: Points | None
    ) -> None:
        """One that stands, and is told to stay as it is, goes on standing."""
        solids, stirs = self._solids, velocities != 0
        for field, values in ("origin", ends), ("turn", turns):
            if values is not None:
                stirs |= solids[field][rows] != values
        is_mobile = solids["mobile"][rows]
        for row in rows[stirs & ~is_mobile].tolist():
            self._disturb(row)
            self._mobile.add(row)
        for number in solids["id"][rows].tolist() if self._journal is not None else ():
            self._note(number)
        solids["mobile"][rows[stirs]], solids["rested"][rows[stirs]] = True, 0.0
        solids["drive_velocity"][rows] = velocities
        solids["glides"][rows] = solids["mobile"][rows] & (ends is not None)
        for field, values in ("destination", ends), ("turn", turns):
            if values is not None:
                solids[field][rows] = values

    def remember(self) -> Callable[[bool], None]:
        """Begin to note changes. The function that it returns ends that, and may undo them."""
        journal: dict[int, tuple[Records, Points] | None] = {}
        self._journal = journal
        state = self.next_id, self.has_changed, self.newcomers
        departures = len(self.departures)

        def end(undoes: bool) -> None:
            self._journal = None
            if undoes:
                for number, before in journal.items():
                    if number in self._rows:
                        self._drop(self._rows[number])
                    if before is not None:
                        self._put(*before)
                self.next_id, self.has_changed, self.newcomers = state
                del self.departures[departures:]

        return end

    def stand_on(self, terrain: Surface) -> None:
        """Take the terrain as it is now."""
        self._terrain = terrain
        if self._rows:
            sample_ground(self.obstacles, terrain, np.fromiter(self._rows.values(), np.int64))

    def prepare(self, driven: Records, seconds: float) -> None:
        """Set velocities and fit the tree for a step, with the `driven` agents as obstacles."""
        if len(driven) != len(self._driven):
            radix_tree.detach(self._nodes, self._driven)
            self._free += self._driven.tolist()
            self._driven = np.array([self._new_row() for _ in driven], np.int64)
        if len(driven):
            solids = discs(driven)
            solids["mobile"], solids["id"] = True, solids["id"] + FIRST_DRIVEN_ID
            self._solids[self._driven] = solids
        self._moving = np.fromiter(self._mobile, np.int64)
        if len(self._moving) or len(driven):
            rows = np.append(self._moving, self._driven)
            set_velocities(self._solids, "origin", rows, seconds)
            self._index(rows)
            self.advance(0.0)

    def advance(self, seconds: float) -> None:
        if len(self._moving) or len(self._driven):
            radix_tree.advance(self.obstacles, seconds)

    def end_step(self, seconds: float) -> None:
        """End the glides, and count those that have rested for long enough as standing."""
        if not len(rows := self._moving):
            return
        solids = self._solids
        end_glides(solids, "origin", rows)
        rows = rows[(solids["velocity"][rows] == 0) & (solids["drive_velocity"][rows] == 0)]
        solids["rested"][rows] += seconds
        if len(rows := rows[solids["rested"][rows] >= REST]):
            solids["mobile"][rows] = False
            self._mobile.difference_update(rows.tolist())
            self._index(rows)
            for row in rows.tolist():
                self.newcomers = self.newcomers.joined(self._bounds_of(row))

    def _in_order(self) -> Records:
        return self._solids.take(self.rows_of(sorted(self._rows)))

    def _bounds_of(self, row: int) -> Bounds:
        leaf: BvhNode = self._nodes[radix_tree.leaf_of(row)]
        return Bounds(complex(leaf.west, leaf.south), complex(leaf.east, leaf.north))

    def _note(self, number: int) -> None:
        """Keep an obstacle as it is, if it has not yet changed since `remember`."""
        if self._journal is not None and number not in self._journal:
            self._journal[number] = None
            if (row := self._rows.get(number)) is not None:
                solid = self._solids[row : row + 1].copy()
                edges = self._edges[solid["first_edge"][0] : solid["stop_edge"][0]]
                self._journal[number] = solid, edges.copy()

    def _disturb(self, row: int) -> None:
        """Call this before an obstacle leaves its place."""
        solid = self._solids[row]
        self._note(int(solid.id))
        if solid.planning != Planning.IGNORED:
            solid.planning = Planning.IGNORED
            self.departures.append((int(solid.id), self._bounds_of(row)))

    def _put(self, solid: Records, edges: Points) -> int:
        """Store an array of one record, with its edges. Returns its row."""
        first, row = self._room_for_edges(len(edges)), self._new_row()
        self._edges_used = first + len(edges)
        self._edges[first : self._edges_used] = edges
        solid["first_edge"], solid["stop_edge"] = first, self._edges_used
        self._solids[row], self._rows[int(solid["id"][0])] = solid[0], row
        if solid["mobile"][0]:
            self._mobile.add(row)
        self._index(np.array([row]))
        return row

    def _drop(self, row: int) -> None:
        radix_tree.detach(self._nodes, np.array([row]))
        del self._rows[int(self._solids["id"][row])]
        self._mobile.discard(row)
        self._free.append(row)

    def _index(self, rows: Ints) -> None:
        obstacles = Obstacles(self._nodes, self._solids, self._edges, END)
        radix_tree.attach(obstacles, rows)
        if self._terrain is not None:
            sample_ground(obstacles, self._terrain, rows)

    def _new_row(self) -> int:
        if not self._free:
            count, room = len(self._solids), 2 * len(self._solids) + 8
            more = np.zeros(room - count, SOLID)
            self._solids = np.concatenate([self._solids, more], dtype=SOLID)
            self._nodes = radix_tree.new_nodes(room, self._nodes)
            self._free = list(range(room - 1, count - 1, -1))
        return self._free.pop()

    def _room_for_edges(self, count: int) -> int:
        """Where so many edges can go. When the array is full, those in use move to a new one."""
        if self._edges_used + count > len(self._edges):
            solids, rows = self._solids, np.fromiter(self._rows.values(), np.int64)
            firsts, stops, edges = packed(solids.take(rows), self._edges)
            solids["first_edge"][rows], solids["stop_edge"][rows] = firsts + 1, stops + 1
            self._edges_used = len(edges) + 1
            self._edges = np.pad(edges, ((1, len(edges) + 2 * count), (0, 0)))
        return self._edges_used
