"""What guides the searches on one graph: its landmarks' bounds, kept true under edits."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from navcore.pathfinding.building.mending import ArcList
from navcore.pathfinding.graphs.portal_guide import PortalGuide
from navcore.pathfinding.graphs.potentials import Potentials
from navcore.pathfinding.graphs.shortcuts import (
    Ways,
    area_ways,
    link_ways,
    no_shortcuts,
    shortcuts_of,
    thinned,
)
from navcore.pathfinding.search.landmarks import CellSets, LandmarkBounds, Shortcuts
from navcore.terrain.jumps import Jumps
from navcore.terrain.window import Window

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.terrain_graph import TerrainGraph

_SLIGHT_SAVING = 4  # steps of the median cost, by all the links that rough bounds overlook
_MOST_LINKS, _MOST_OTHERS = 2560, 256  # shortcuts. Past that, neighbours are merged.


class Guidance:
    """One graph's lower bounds. It is told of edits, and catches up when it is next asked."""

    def __init__(self, graph: "TerrainGraph") -> None:
        self._graph = graph
        shared, name = graph.shared, graph.profile.name
        if name not in shared.potentials:
            shared.potentials[name] = Potentials(graph)
        self._potentials, self.portals = shared.potentials[name], PortalGuide(graph)
        self._earlier: dict[tuple[bool, bool], Shortcuts] = {}  # by: rough, and with extra ways

    def note_costs(self, changed: Window) -> None:
        """Take note that the arcs of the cells in a window have changed."""
        self.portals.note_costs(changed)

    def settle(self) -> None:
        """Forget the order of past edits, so that searches go as on a map given them at once."""
        with self._graph.shared.building:
            self._potentials.settle()
            self.portals.settle()
            self._graph.refresh()

    def potentials(self) -> Potentials:
        with self._graph.shared.building:
            self._potentials.update()
        return self._potentials

    def least_arc(self) -> float:
        with self._graph.shared.building:
            self._potentials.ground.update()
        return self._potentials.ground.least_arc

    def bounds(self, jumps: Jumps, rough: bool, extra: Ways | None) -> LandmarkBounds:
        graph, potentials = self._graph, self.potentials()
        are_covered, regions = potentials.covers(jumps), graph.regions
        if potentials.mended and (regions[jumps.tails] != regions[jumps.heads])[are_covered].any():
            regions = potentials.mended.territories.labels  # which such links do not leave
        table = potentials.table
        cells, paging = (
            CellSets(table.rows, table.rows, regions),
            (table.residence, potentials.rims),
        )
        bounds = LandmarkBounds(cells, potentials.quantum, no_shortcuts(cells), *paging)
        shortcuts = bounds.shortcuts
        if not are_covered.all() or graph.discounts.least_factor < 1 or extra is not None:
            others = ArcList._make(column[~are_covered] for column in jumps[:3])
            shortcuts = self._shortcuts(bounds, others, rough, extra)
        return bounds._replace(shortcuts=shortcuts._replace(is_mended=bool(potentials.mended)))

    def _shortcuts(
        self, plain: LandmarkBounds, jumps: ArcList, rough: bool, extra: Ways | None
    ) -> Shortcuts:
        graph, columns = self._graph, self._graph.shape[1]
        slight = _SLIGHT_SAVING * graph.info.graph.typical_arc if rough else 0.0
        links, rows, factor = link_ways(plain, self._potentials.table, jumps, slight)
        ends = *np.divmod(jumps.tails[rows], columns), *np.divmod(jumps.heads[rows], columns)
        kinds = [thinned(links, np.column_stack(ends), _MOST_LINKS)]
        if graph.discounts.least_factor < 1:
            spot_for = functools.partial(graph.cell_set_round, margin=graph.longest_step)
            kinds.append(area_ways(graph.discounts.spots(self._potentials.version, spot_for)))
        if has_extra := extra is not None and len(extra.costs) > 0:
            places = np.column_stack([extra.entries.highs[:, ::4], extra.exits.highs[:, ::4]])
            kinds.append(thinned(extra, places.astype(np.int64), _MOST_OTHERS))
        factor = 0.0 if has_extra else min(factor, graph.discounts.least_factor)
        are_areas, earlier = not (len(rows) or has_extra), list(self._earlier.values())
        shortcuts = shortcuts_of(kinds, plain.quantum, factor, are_areas, earlier)
        self._earlier[rough, has_extra] = shortcuts
        return shortcuts
