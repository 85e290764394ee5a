"""A placed mesh on the lattice, and which of its triangles bear on each square."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.ground.voxels.faces import NO_COVER, select_within, spot_of
from navcore.ground.voxels.lattice import OFFSET, TILE, Sizes
from navcore.ground.voxels.reduction import triangles_of
from navcore.ground.voxels.squares import TOP_LEVEL, Box, Square
from navcore.jit import kernel
from navcore.mesh import Mesh

_EVERYWHERE = Box(-math.inf, -math.inf, math.inf, math.inf)
_LARGE = 2 * TILE  # cells across, from which a mesh may hold bare planes


class Placement(NamedTuple):
    mesh: Mesh
    at: tuple[float, float, float] = (0.0, 0.0, 0.0)
    angle: float = 0.0  # radians, anticlockwise


class Selection(NamedTuple):
    source: "Source"
    indices: Ints
    box: Box  # round what they have near the square
    is_gentle: bool  # none is a wall


class Source:
    """Triangles in cells of the lattice. Sources go in the order of their `key`, not of edits."""

    def __init__(
        self, triangles: Floats, sizes: Sizes, key: tuple[object, ...], covers: Ints | None = None
    ) -> None:
        self.triangles, self.key = triangles, key
        self.covers = np.full(len(triangles), NO_COVER) if covers is None else covers
        self._margin, self._steepest = sizes.margin, sizes.steepest
        self._all = self.select(_EVERYWHERE, np.arange(len(triangles)))
        self.box = self._all.box if self._all else Box(0, 0, 0, 0)
        self.is_large = max(self.box.east - self.box.west, self.box.north - self.box.south) > _LARGE
        self._selections: dict[Square, Selection | None] = {}

    def near(self, square: Square) -> Selection | None:
        """The triangles in a square and its margin, if there are any."""
        if square not in self._selections:
            box = square.box.widened(self._margin)
            if not box.meets(self.box):
                return None
            found = self.near(square.parent) if square.level < TOP_LEVEL else self._all
            if found and not box.holds(found.box):
                found = self.select(box, found.indices) if found.box.meets(box) else None
            self._selections[square] = found
        return self._selections[square]

    def select(self, box: Box, among: Ints) -> Selection | None:
        chosen, edges = np.empty(len(among), np.int64), tuple(map(float, box))
        count, is_gentle, bounds = select_within(
            self.triangles, among, edges, self._steepest, chosen
        )
        return Selection(self, chosen[:count].copy(), Box(*bounds), is_gentle) if count else None


def source_of(placement: Placement, sizes: Sizes) -> Source:
    mesh, (x, y, z), angle = placement
    own = triangles_of(mesh, sizes.cell)
    moved = np.empty(own.shape)
    _move(own, complex(x, y), float(z), cmath.rect(1, angle), sizes.cell, moved)
    return Source(moved, sizes, (mesh.digest, x, y, z, angle))


@kernel
def _move(
    triangles: Floats, to: complex, up: float, turn: complex, cell: float, moved: Floats
) -> None:
    for number in range(len(triangles)):
        for corner in range(3):
            point, z = spot_of(triangles, number, corner)
            point = point * turn + to
            moved[number, corner, 0] = point.real / cell - OFFSET
            moved[number, corner, 1] = point.imag / cell - OFFSET
            moved[number, corner, 2] = z + up


def gathered(selections: list[Selection]) -> tuple[Floats, Ints]:
    """The triangles of some selections, and their covers."""
    triangles = [one.source.triangles.take(one.indices, axis=0) for one in selections]
    covers = [one.source.covers[one.indices] for one in selections]
    if len(selections) == 1:
        return triangles[0], covers[0]
    return np.concatenate(triangles), np.concatenate(covers)


class Sources:
    """Some sources, with an index of where they are."""

    def __init__(self, sources: tuple[Source, ...] = (), boxes: Floats | None = None) -> None:
        self.all = sources
        self._boxes = (
            np.reshape([one.box for one in sources], (-1, 4)).T if boxes is None else boxes
        )

    def with_one(self, source: Source) -> "Sources":
        return Sources((*self.all, source), np.column_stack([self._boxes, source.box]))

    def without(self, source: Source) -> "Sources":
        at = self.all.index(source)
        return Sources(self.all[:at] + self.all[at + 1 :], np.delete(self._boxes, at, axis=1))

    def meeting(self, box: Box) -> list[Source]:
        if len(self.all) < 16:  # NumPy would take longer to start.
            return [source for source in self.all if source.box.meets(box)]
        west, south, east, north = self._boxes
        meets = (
            (west <= box.east) & (east >= box.west) & (south <= box.north) & (north >= box.south)
        )
        return [self.all[at] for at in meets.nonzero()[0].tolist()]
