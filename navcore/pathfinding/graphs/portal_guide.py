"""A graph's portals as `fast` searches them, with potentials that follow the cells' own."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Bools, Halves, Ints, Ints32
from navcore.pathfinding.building.landmarks import plain_portal_potentials
from navcore.pathfinding.building.mending import unreached
from navcore.pathfinding.graphs.potentials import Mended, listed
from navcore.pathfinding.hierarchy.highways import Highways
from navcore.pathfinding.hierarchy.links import keep_ways
from navcore.pathfinding.hierarchy.mending import PortalMending, mark_tiles, mend_portals
from navcore.pathfinding.hierarchy.portal_graph import (
    PortalGraph,
    portal_graph_of,
    with_own_scratch,
)
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS, PortalLandmarks
from navcore.pathfinding.hierarchy.portals import NO_PORTAL
from navcore.pathfinding.hierarchy.tiles import OWN
from navcore.terrain.grid import room_for_arcs
from navcore.terrain.tiling import (
    SECTOR,
    TILE,
    overlapping,
    sectors_of,
    tile_counts,
    tile_window,
    tiles_of,
)
from navcore.terrain.window import Window

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.terrain_graph import TerrainGraph

_TOLERANCE = 0.1  # steps of the median cost
_SECTOR_MARGIN = TILE + 4  # cells beyond a sector, by which its junctions may be moved


@dataclass
class _Table:
    """The potentials of the portals and then of the landings, and what they were made for."""

    rows: Halves
    cells: Ints32  # by row; NO_PORTAL where it is unused
    territories: Ints32  # of those cells
    source: Mended
    links: list[tuple[int, int, float]] | None = None  # by landing
    mergers: int = 0  # of the source's territories, when those above were read
    is_fresh: bool = True  # whether it owes nothing to the order of the edits


class PortalGuide:
    """One graph's portals and their potentials, which catch up with edits when next needed."""

    def __init__(self, graph: "TerrainGraph") -> None:
        self._graph, self._version = graph, -1
        self._stale = set[int]()  # tiles
        self._doubted, self._edited = set[int](), set[int]()  # sectors
        self._portals: PortalGraph | None = None
        self._table: _Table | None = None
        self._must_forget = False

    def note_costs(self, changed: Window) -> None:
        shape = self._graph.shape  # Portals may move on the borders within half a tile.
        self._stale |= overlapping(changed.widened(TILE // 2 + 1, shape), shape)
        near = np.array([*overlapping(changed.widened(_SECTOR_MARGIN, shape), shape)])
        self._doubted.update(sectors_of(near, tile_counts(shape)[1]).tolist())

    def settle(self) -> None:
        self._must_forget = True

    def portal_graph(self) -> PortalGraph:
        """The graph, with scratch of its own."""
        return with_own_scratch(self._updated())

    def landmarks(self) -> PortalLandmarks:
        self._updated()
        graph, table = self._graph, self._table
        if table is None:
            return graph.stored.portal_landmarks
        cells, rows = table.cells, table.rows
        return PortalLandmarks(cells, rows, graph.tiles.losses, table.source.quantum)

    def _updated(self) -> PortalGraph:
        graph = self._graph
        with graph.shared.building:
            if self._portals is None or self._version != graph.version:
                has_damage = bool(graph.shared.pager.damage.sectors)
                parts = graph.tiles, graph.trees, self._highways()
                portals = portal_graph_of(graph.forward, *parts, has_damage)
                are_stale = np.zeros(len(graph.tiles.arcs), np.bool_)
                are_stale[list(self._stale)] = True
                if self._portals is not None:
                    keep_ways(portals.links, self._portals.links, are_stale)
                self._table = self._table_for(portals, are_stale)
                self._portals, self._version = portals, graph.version
                self._stale, self._must_forget = set(), False
            return self._portals

    def _highways(self) -> Highways:
        """Those of the bake. A sector with edits, the end of a link or damage is fine."""
        graph, highways = self._graph, self._graph.stored.highways
        if not len(highways.are_fine):
            return highways
        self._edited = self._edited - self._doubted | set(filter(self._differs, self._doubted))
        self._doubted, are_fine = set(), highways.are_fine.copy()
        damaged = [row * highways.across + at for row, at in graph.shared.pager.damage.sectors]
        are_fine[[*self._edited, *damaged]] = True
        ends = np.concatenate(graph.jumps[:2])
        are_fine[highways.sectors[tiles_of(ends, graph.shape)]] = True
        return highways._replace(are_fine=are_fine)

    def _differs(self, sector: int) -> bool:
        """Whether the ground in or near a sector is now other than it was baked."""
        graph, relief = self._graph, self._graph.shared.relief
        window = tile_window(sector, graph.shape, SECTOR).widened(_SECTOR_MARGIN, graph.shape)
        planes = graph.surface.closed, graph.surface.surcharges
        is_sealed = graph.sealed is not None and bool(graph.barriers_in(window).any())
        is_scaled = any(plane[window.slices].any() for plane in planes)
        return is_sealed or is_scaled or relief.is_edited_in(window)

    def _table_for(self, portals: PortalGraph, are_stale: Bools) -> _Table | None:
        potentials = self._graph.guidance.potentials()
        table, links = self._table, listed(portals.links)
        if (source := potentials.mended) is None:
            return None
        if table is not None and table.source is source:
            is_current = table.links == links and not are_stale.any()
            table.is_fresh &= is_current
            if is_current and (table.is_fresh or not self._must_forget):
                return table
        if table is None or table.source is not source or self._must_forget:
            table = self._first_table(source)
            are_stale[slice(None) if source.is_surveyed else list(self._graph.repaired)] = True
        are_covered = potentials.covers(portals.links)
        rows = _moved_rows(table, portals, are_stale)
        if (table.links or []) != links:
            landings = _renew_landings(table, portals, are_covered)
            rows = np.append(rows[rows < len(portals.nodes.portals)], landings)
        rows, table.links = rows[table.cells[rows] != NO_PORTAL], links
        table.rows[rows] = unreached(PORTAL_POTENTIALS)
        mark_tiles(portals, rows, are_stale)
        landed = np.argsort(portals.links.head_tiles, kind="stable")
        firsts = np.bincount(portals.links.head_tiles + 1, minlength=len(are_stale) + 1).cumsum()
        tolerance = max(_TOLERANCE * self._graph.info.graph.typical_arc / source.quantum, 2.0)
        mending = PortalMending(
            table.rows, source.quantum, tolerance, are_stale, are_covered, landed, firsts
        )
        mend_portals(
            portals._replace(has_damage=False), mending, room_for_arcs(self._graph.forward)
        )
        return table

    def _first_table(self, source: Mended) -> _Table:
        """The table that goes with the landmarks' last survey: the bake's, or a later one."""
        graph, labels = self._graph, source.territories.labels
        if not source.is_surveyed:
            cells, regions = graph.stored.portal_landmarks.cells, graph.stored.regions()
            return _Table(graph.stored.portal_table(), cells.copy(), regions[cells], source)
        cells = graph.tiles.portals.ravel().copy()
        # A landmark on a peak that nobody can climb, or in a pit, would tell nothing.
        are_sites = (source.table.rows[cells, :2] != unreached(2)).all(axis=1) & (
            cells != NO_PORTAL
        )
        used, columns = np.flatnonzero(are_sites), graph.shape[1]
        rows = plain_portal_potentials(
            graph.tiles, used, labels[cells[used]], columns, source.quantum
        )
        return _Table(rows, cells, labels[cells], source)


def _renew_landings(table: _Table, portals: PortalGraph, are_covered: Bools) -> Ints:
    """Give the table a row for each of the present links. Returns those rows."""
    count = len(portals.nodes.portals)
    landings = np.where(are_covered, portals.links.heads, NO_PORTAL).astype(np.int32)
    table.cells = np.append(table.cells[:count], landings)
    labels = table.source.territories.labels[landings]
    table.territories = np.append(table.territories[:count], labels)
    table.rows = np.pad(table.rows[:count], ((0, len(landings)), (0, 0)))
    return np.arange(count, len(table.cells))


def _moved_rows(table: _Table, portals: PortalGraph, are_stale: Bools) -> Ints:
    """The rows that stand for another cell now, or for one whose landmarks have given way."""
    rows = (np.flatnonzero(are_stale)[:, None] * OWN + np.arange(OWN)).ravel()
    moved = rows[table.cells[rows] != portals.nodes.portals[rows]]
    table.cells[rows], territories = portals.nodes.portals[rows], table.source.territories
    if table.mergers != territories.mergers:
        rows, table.mergers = np.arange(len(table.cells)), territories.mergers
    labels = territories.labels[table.cells[rows]]
    moved = np.append(moved, rows[labels != table.territories[rows]])
    table.territories[rows] = labels
    return moved
