"""Groups of fields in the lanes of the CPU's vectors, and how to form such groups."""

import numpy as np

from navcore.arrays import Floats, Floats32, Ints
from navcore.cancellation import check_cancelled
from navcore.pathfinding.fields import lanes
from navcore.pathfinding.fields.inflows import Inflows, Sources, by_heads
from navcore.pathfinding.fields.tracing import Paths, no_paths, trace, with_room

_SPOTS_PER_VISIT = 128  # So many are cleared in the time that a block's visit takes.
_VISITS_BETWEEN_CHECKS = 20_000  # of whether the work is cancelled


class FieldsInLanes:
    """Up to sixteen fields at a time. They may be spread a slice at a time."""

    def __init__(self, inflows: Inflows) -> None:
        self._inflows, self._fields = inflows, lanes.new_lane_fields(inflows)
        self._links = by_heads(inflows.links)

    def spread(self, sources: Sources) -> None:
        self.begin(sources)
        while not self.done:
            check_cancelled()
            self.advance(_VISITS_BETWEEN_CHECKS)

    def begin(self, sources: Sources) -> None:
        self._sources, self._uncleared, self._waiting = sources, self._fields.values, 0

    @property
    def done(self) -> bool:
        return not (len(self._uncleared) or self._waiting)

    def advance(self, visits: int) -> int:
        """Do about as much as visiting so many blocks. Returns how much it was."""
        if len(self._uncleared):
            spots, self._uncleared = np.split(self._uncleared, [visits * _SPOTS_PER_VISIT])
            spots.fill(np.inf)
            if not len(self._uncleared):
                self._waiting = lanes.seed(self._inflows, self._fields, self._sources)
            return -(-len(spots) // _SPOTS_PER_VISIT)
        self._waiting, spent = lanes.visit_blocks(
            self._inflows, self._fields, self._waiting, visits
        )
        return spent

    def read(self, rows: Ints, out: Floats32) -> None:
        lanes.read_all(self._inflows, self._fields, rows, out)

    def pick(self, cells: Ints) -> Floats32:
        row, column = np.divmod(cells, self._inflows.columns)
        spots: Ints = (row + lanes.BORDER) * self._fields.pitch + column + lanes.BORDER
        return self._fields.values[spots, : self._sources.field_count].T

    def trace(self, fields: Ints, leaves: Ints) -> Paths:
        given = self._inflows, self._links, self._fields, fields, leaves
        trace(*given, measured := no_paths(len(leaves)))
        trace(*given, paths := with_room(measured.lengths, measured.costs))
        return paths


def neighbourly_groups(places: Ints | Floats, size: int) -> list[Ints]:
    """Split the indices of (2, N) places into compact groups. Fields from those spread alike."""

    def split(rows: Ints) -> list[Ints]:
        if len(rows) <= size:
            return [rows] if len(rows) else []
        longer, half = np.ptp(places[:, rows], axis=1).argmax(), -(-len(rows) // size) // 2
        rows = rows[np.argsort(places[longer, rows], kind="stable")]
        return split(rows[: half * size]) + split(rows[half * size :])

    return split(np.arange(places.shape[1]))
