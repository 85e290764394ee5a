"""A profile's table of landmark potentials, kept true as heights change and short links come."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Bools, Halves, Ints, Ints32
from navcore.pathfinding.building.mending import ArcList, Territories, mend_table, unreached
from navcore.pathfinding.building.terrain_graph import survey_landmarks
from navcore.pathfinding.graphs.open_ground import OpenGround
from navcore.pathfinding.hierarchy.links import TileLinks
from navcore.pathfinding.hierarchy.rims import fill_from_rims
from navcore.pathfinding.search.bucket_queue import BucketQueue, new_bucket_queue
from navcore.terrain.grid import grid_of
from navcore.terrain.jumps import Jumps, jumps_of
from navcore.terrain.paging import Paged
from navcore.terrain.tiling import TILE, tile_window
from navcore.terrain.window import Window

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.terrain_graph import TerrainGraph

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
        self, table: Paged[np.uint16], quantum: float, regions: Ints32, is_surveyed: bool = False
    ) -> None:
        self.table = table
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

    def __init__(self, graph: "TerrainGraph") -> None:
        """The graph is the profile's first, whose walls are not sealed."""
        self.graph, self._shared, self._info = graph, graph.shared, graph.info
        self.ground = OpenGround(graph)
        self.mended: Mended | None = None
        self._revision, self._must_forget = -1, False
        self.version = 0  # rises whenever the table changes

    @cached_property
    def baked(self) -> Paged[np.uint16]:
        return self._new_table(is_written=False)

    @property
    def rims(self) -> Halves:
        """The rows of `table` on the rims of its absent tiles."""
        return self.graph.stored.rims

    @property
    def table(self) -> Paged[np.uint16]:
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
        shape, jumps = self._shared.ground.heights.shape, self.graph.jumps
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
        if worn > max(_WORN_SHARE * self.graph.cells, _LEAST_WORN):
            mended, cheaper = self._surveyed(), _arcs_of(frozenset())
        else:
            mended = mended or self._as_baked()
            mended.worn = worn
        cheaper = ArcList._make(map(np.append, cheaper, _arcs_of(links - mended.links)))
        mended.links, mended.is_fresh = links, is_fresh
        self._mend(mended, cheaper)
        self.mended = mended

    def _new_table(self, is_written: bool) -> Paged[np.uint16]:
        graph, info = self.graph, self._info.graph
        if not info.has_rims:
            return Paged(graph.stored.landmarks())

        def fill(tile: int, table: Halves) -> None:
            window = tile_window(tile, graph.shape)
            if is_written and self.baked.has(tile):
                table[window.slices] = self.baked.array[window.slices]
            else:
                fill_from_rims(
                    self.rims, info.quantum, self.ground.baked_costs(tile), window, table
                )

        return Paged.by_cell(self._shared.pager, info.potentials, np.uint16, fill, is_written)

    def _as_baked(self) -> Mended:
        return Mended(self._new_table(True), self._info.graph.quantum, self.graph.stored.regions())

    def _surveyed(self) -> Mended:
        ground, info, costs = self.ground, self._info, self.ground.costs
        costs.load_all()
        table, quantum, regions = survey_landmarks(
            ground.surface, info.profile, costs.array, info.graph, ground.least_arc
        )
        return Mended(
            Paged(table.reshape(*self.graph.shape, -1)), quantum, regions, is_surveyed=True
        )

    def _mend(self, mended: Mended, cheaper: ArcList) -> None:
        if len(cheaper.tails):
            table, costs = mended.table, self.ground.costs
            grid = grid_of(costs.array, costs.residence)
            table[mended.territories.join(cheaper)] = unreached(table.shape[1])
            grid = grid._replace(jumps=jumps_of(*_arcs_of(mended.links)))
            mend_table(table, mended.least_quantum, grid, cheaper, self._queue_with)

    @contextlib.contextmanager
    def _queue_with(self, room: int) -> Iterator[BucketQueue]:
        scratch, degree = self._shared.scratches.take(), self._info.graph.neighbours
        sizes = self.graph.cells + 1, 1.5 * self.ground.baked_least_arc, room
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
