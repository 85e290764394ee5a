"""A profile's table of landmark potentials, kept true as the heights change."""

import numpy as np

from navcore.arrays import Halves, frozen
from navcore.pathfinding.building.terrain_graph import survey_landmarks
from navcore.pathfinding.graphs.open_ground import OpenGround
from navcore.pathfinding.graphs.state import MapState
from navcore.storage.manifest import ProfileInfo, graph_member
from navcore.terrain.window import Window


class Potentials:
    """The potentials that all of a profile's graphs share. Blocks and factors do not concern it."""

    def __init__(self, shared: MapState, info: ProfileInfo) -> None:
        self._shared, self._info = shared, info
        self.ground = OpenGround(shared, info)
        self._is_stale = shared.relief.is_edited
        self._own: Halves | None = None
        self.quantum = info.graph.quantum
        self.version = 0  # rises whenever the table changes

    @property
    def baked(self) -> Halves:
        heights, count = self._shared.ground.heights, self._info.graph.potentials
        name = graph_member(self._info.profile.name, "landmarks")
        table = self._shared.members.array(name, np.uint16, (*heights.shape, count))
        return table.reshape(heights.size, count)

    @property
    def is_baked(self) -> bool:
        return self._own is None

    @property
    def table(self) -> Halves:
        """(cells, potentials), as of the last `update`."""
        return self.baked if self._own is None else self._own

    def note_heights(self, changed: Window) -> None:
        self.ground.note(changed)
        self._is_stale = True

    def update(self) -> None:
        if not self._is_stale:
            return
        self._own, self.quantum = None, self._info.graph.quantum
        if self._shared.relief.is_edited:
            ground = self.ground
            ground.update()
            table, self.quantum = survey_landmarks(
                ground.surface, self._info.profile, ground.costs, self._info.graph, ground.least_arc
            )
            self._own = frozen(table)
        self._is_stale = False
        self.version += 1
