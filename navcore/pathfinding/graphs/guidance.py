"""What guides the searches on one graph: its landmarks' bounds, kept true under edits."""

from typing import TYPE_CHECKING

from navcore.pathfinding.graphs.potentials import Potentials
from navcore.pathfinding.graphs.shortcuts import Ways, no_shortcuts, shortcuts_of
from navcore.pathfinding.search.landmarks import CellSets, LandmarkBounds
from navcore.terrain.jumps import Jumps
from navcore.terrain.window import Window

if TYPE_CHECKING:
    from navcore.pathfinding.graphs.profile_graph import ProfileGraph

_SLIGHT_SAVING = 8  # steps of the median cost


class Guidance:
    """One graph's lower bounds. It is told of edits, and catches up when it is next asked."""

    def __init__(self, graph: "ProfileGraph") -> None:
        self._graph, shared = graph, graph.shared
        if graph.profile.name not in shared.potentials:
            shared.potentials[graph.profile.name] = Potentials(shared, graph.info)
        self._potentials = shared.potentials[graph.profile.name]

    def note_costs(self, changed: Window) -> None:
        """Take note that the arcs of the cells in a window have changed."""

    def settle(self) -> None:
        """Forget the order of past edits, so that searches go as on a map given them at once."""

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
        cells, quantum = (
            CellSets(potentials.table, potentials.table, graph.regions),
            potentials.quantum,
        )
        if not (len(jumps.tails) or graph.discounts.least_factor < 1 or extra is not None):
            return LandmarkBounds(cells, quantum, no_shortcuts(cells))
        spots = graph.discounts.spots(
            potentials.version, lambda patch: graph.cell_set_round(patch, graph.longest_step)
        )
        least_saving = _SLIGHT_SAVING * graph.info.graph.typical_arc if rough else 0.0
        bounds = LandmarkBounds(cells, quantum, no_shortcuts(cells))
        shortcuts = shortcuts_of(
            bounds, graph.shape[1], jumps, least_saving, spots, graph.discounts.least_factor, extra
        )
        return bounds._replace(shortcuts=shortcuts)
