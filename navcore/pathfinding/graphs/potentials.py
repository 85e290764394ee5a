"""A profile's table of landmark potentials, kept true as heights change and short links come."""

import contextlib
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from navcore.arrays import Bools, Halves, Ints, Ints32, frozen
from navcore.pathfinding.building.mending import ArcList, Territories, mend_table, unreached
from navcore.pathfinding.building.terrain_graph import survey_landmarks
from navcore.pathfinding.graphs.open_ground import OpenGround
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.hierarchy.links import TileLinks
from navcore.pathfinding.hierarchy.sweeps import TILE
from navcore.pathfinding.search.bucket_queue import BucketQueue, new_bucket_queue
from navcore.storage.manifest import ProfileInfo, graph_member
from navcore.terrain.grid import grid_of
from navcore.terrain.jumps import Jumps, jumps_of
from navcore.terrain.window import Window

# So few links, counted in each direction, stay shortcuts. That takes no work when they come and go.
_MOST_LISTED, _MOST_LISTED_LONG = 16, 256
# Long links bring all the map about as near to each landmark, and it takes many to tell places
# apart then. A table of fewer takes only links of which so many would span the map, and only if
# most are such, since they loosen the bounds between the rest.
_MANY_LANDMARKS, _SPANS_ACROSS = 64, 8
# Mending never raises a bound, so the landmarks are surveyed anew when so many cells have changed.
_WORN_SHARE, _LEAST_WORN = 0.1, 20_000
_WEAR_PER_SPAN = 8  # cells, for each that a removed link spanned
# A mended table's quantum is less by a share. Gains then fade as they spread, so a mend stays near
# its edit, and the bounds hardly suffer.
_SLACK = 0.005

Links = frozenset[tuple[int, int, float]]  # tails, heads and costs


class Mended:
    """A table of a map's own, and what it allows for."""

    def __init__(
        self, table: Halves, quantum: float, regions: Ints32, is_surveyed: bool = False
    ) -> None:
        self.writable, self.table = table, frozen(table.view())
        self.quantum, self.is_surveyed = quantum, is_surveyed
        self.least_quantum = quantum / (1 + _SLACK)
        self.territories = Territories(regions)
        self.links: Links = frozenset()
        self.worn = 0  # how many cells have changed since the landmarks were surveyed
        self.is_fresh = True  # whether it owes nothing to the order of the edits


class Potentials:
    """The potentials that a profile's graphs share. Blocks and cost factors do not concern them.

    They are as baked until heights change or short links are many, and are then mended on demand.
    """

    def __init__(self, shared: MapState, info: ProfileInfo, jumps: Callable[[], Jumps]) -> None:
        self._shared, self._info, self._jumps = shared, info, jumps
        self.ground = OpenGround(shared, info)
        self.mended: Mended | None = None
        self._revision, self._must_forget = -1, False
        self.version = 0  # rises whenever the table changes

    @cached_property
    def baked(self) -> Halves:
        heights, count = self._shared.ground.heights, self._info.graph.potentials
        name = graph_member(self._info.profile.name, "landmarks")
        table = self._shared.members.array(name, np.uint16, (*heights.shape, count))
        return table.reshape(heights.size, count)

    @property
    def table(self) -> Halves:
        """(cells, potentials), as of the last `update`."""
        return self.baked if self.mended is None else self.mended.table

    @property
    def quantum(self) -> float:
        return self._info.graph.quantum if self.mended is None else self.mended.least_quantum

    def covers(self, jumps: Jumps | TileLinks) -> Bools:
        """Whether the table allows for each of these jumps, which is then no shortcut."""
        if self.mended is None:
            return np.zeros(len(jumps.tails), np.bool_)
        return np.array([link in self.mended.links for link in listed(jumps)], np.bool_)

    def note_heights(self, changed: Window) -> None:
        self.ground.note(changed)

    def settle(self) -> None:
        """Have the next update give the table that it would if all edits had come at once."""
        self._must_forget, self._revision = True, -1

    def update(self) -> None:
        if self._revision == self._shared.revision:
            return
        links, mended = self._wanted_links(), self.mended
        if not (self._shared.relief.is_edited or len(links) > _MOST_LISTED):
            self.version += mended is not None
            self.mended = None
        elif mended is None or self.ground.has_changed or links != mended.links:
            self._bring_up(None if self._must_forget else mended, links)
        elif self._must_forget and not mended.is_fresh:
            self._bring_up(None, links)
        self._revision, self._must_forget = self._shared.revision, False

    def _wanted_links(self) -> Links:
        """The links for the table to allow for: the short, and longer ones if they are many."""
        shape, jumps = self._shared.ground.heights.shape, self._jumps()
        spans = _spans(jumps.tails, jumps.heads, shape[1])
        longest = TILE
        if (long := (spans > longest).sum()) > _MOST_LISTED_LONG:
            if self._info.graph.potentials >= _MANY_LANDMARKS:
                longest = max(shape)
            elif 2 * (spans > max(shape) // _SPANS_ACROSS).sum() < long:
                longest = max(shape) // _SPANS_ACROSS
        return frozenset(listed(ArcList._make(column[spans <= longest] for column in jumps[:3])))

    def _bring_up(self, mended: Mended | None, links: Links) -> None:
        self.mended = None  # If this is cancelled, the next update starts from the bake.
        self.version += 1
        is_fresh = mended is None
        cheaper, worn = self.ground.take_changes(since_bake=is_fresh)
        if mended is not None:
            gone = _arcs_of(mended.links - links)
            spans = _spans(gone.tails, gone.heads, self._shared.ground.heights.shape[1])
            worn += mended.worn + _WEAR_PER_SPAN * int(spans.sum())
        if worn > max(_WORN_SHARE * len(self.baked), _LEAST_WORN):
            mended, cheaper = self._surveyed(), _arcs_of(frozenset())
        else:
            mended = mended or self._as_baked()
            mended.worn = worn
        cheaper = ArcList._make(map(np.append, cheaper, _arcs_of(links - mended.links)))
        mended.links, mended.is_fresh = links, is_fresh
        self._mend(mended, cheaper)
        self.mended = mended

    def _as_baked(self) -> Mended:
        members, name = self._shared.members, self._info.profile.name
        shape, count = self._shared.ground.heights.shape, self._info.graph.potentials
        table = members.editable(graph_member(name, "landmarks"), np.uint16, (*shape, count))
        regions = members.editable(graph_member(name, "regions"), np.int32, shape)
        return Mended(table.reshape(self.baked.shape), self._info.graph.quantum, regions.ravel())

    def _surveyed(self) -> Mended:
        ground, info = self.ground, self._info
        parts = survey_landmarks(
            ground.surface, info.profile, ground.costs, info.graph, ground.least_arc
        )
        return Mended(*parts, is_surveyed=True)

    def _mend(self, mended: Mended, cheaper: ArcList) -> None:
        if len(cheaper.tails):
            table, grid = mended.writable, grid_of(self.ground.costs)
            table[mended.territories.join(cheaper)] = unreached(table.shape[1])
            grid = grid._replace(jumps=jumps_of(*_arcs_of(mended.links)))
            mend_table(table, mended.least_quantum, grid, cheaper, self._queue_with)

    @contextlib.contextmanager
    def _queue_with(self, room: int) -> Iterator[BucketQueue]:
        scratch, degree = self._shared.scratches.take(), self._info.graph.neighbours
        sizes = len(self.baked) + 1, 1.5 * self.ground.baked_least_arc, room
        yield scratch.get(
            "mending", (sizes, degree), lambda: new_bucket_queue(*sizes, degree=degree)
        )
        self._shared.scratches.give_back(scratch)


def _spans(tails: Ints, heads: Ints, columns: int) -> Ints:
    offsets = np.subtract(np.divmod(tails, columns), np.divmod(heads, columns))
    spans: Ints = np.abs(offsets).max(axis=0)
    return spans


def listed(arcs: ArcList | Jumps | TileLinks) -> list[tuple[int, int, float]]:
    return list(zip(arcs.tails.tolist(), arcs.heads.tolist(), arcs.costs.tolist(), strict=True))


def _arcs_of(links: Links) -> ArcList:
    tails, heads, costs = np.array(sorted(links)).reshape(-1, 3).T
    return ArcList(tails.astype(np.int64), heads.astype(np.int64), costs.copy())
