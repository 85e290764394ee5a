"""A placed mesh on the lattice, and which of its triangles bear on each square."""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.ground.voxels.faces import NO_COVER, select_within
from navcore.ground.voxels.lattice import TILE, Sizes, on_lattice
from navcore.ground.voxels.reduction import triangles_of
from navcore.ground.voxels.squares import TOP_LEVEL, Box, Square
from navcore.mesh import Mesh

_LARGE = 2 * TILE  # cells across, from which a mesh may hold bare planes


class Placement(NamedTuple):
    mesh: Mesh
    at: tuple[float, float, float] = (0.0, 0.0, 0.0)
    angle: float = 0.0  # radians, anticlockwise


class Selection(NamedTuple):
    source: "Source"
    indices: Ints
    box: Box  # round what they have near the square


class Source:
    """Triangles in cells of the lattice. Sources go in the order of their `key`, not of edits."""

    def __init__(
        self, triangles: Floats, margin: int, key: tuple[object, ...], covers: Ints | None = None
    ) -> None:
        self.triangles, self.key, self._margin = triangles, key, margin
        self.covers = np.full(len(triangles), NO_COVER) if covers is None else covers
        xs, ys = triangles[..., 0], triangles[..., 1]
        edges = (xs.min(), ys.min(), xs.max(), ys.max()) if len(triangles) else (0, 0, 0, 0)
        self.box = Box(*map(float, edges))
        self.is_large = max(self.box.east - self.box.west, self.box.north - self.box.south) > _LARGE
        self._all = Selection(self, np.arange(len(triangles)), self.box)
        self._selections: dict[Square, Selection | None] = {}

    def near(self, square: Square) -> Selection | None:
        """The triangles in a square and its margin, if there are any."""
        box = square.box.widened(self._margin)
        if not box.meets(self.box):
            return None
        if self.box.within(box) == self.box:
            return self._all
        if square not in self._selections:
            wider = self.near(square.parent) if square.level < TOP_LEVEL else self._all
            self._selections[square] = wider and self.select(box, wider.indices)
        return self._selections[square]

    def select(self, box: Box, among: Ints) -> Selection | None:
        chosen, bounds = np.empty(len(among), np.int64), np.array([1, 1, -1, -1]) * math.inf
        count = select_within(self.triangles, among, np.array(box, np.float64), chosen, bounds)
        return Selection(self, chosen[:count].copy(), Box(*bounds.tolist())) if count else None


def source_of(placement: Placement, sizes: Sizes) -> Source:
    mesh, (x, y, z), angle = placement
    own, cos, sin = triangles_of(mesh, sizes.cell), math.cos(angle), math.sin(angle)
    moved = np.empty(own.shape)
    moved[..., 0] = cos * own[..., 0] - sin * own[..., 1] + x
    moved[..., 1] = sin * own[..., 0] + cos * own[..., 1] + y
    moved[..., 2] = own[..., 2] + z
    return Source(on_lattice(moved, sizes.cell), sizes.margin, (mesh.digest, x, y, z, angle))


def gathered(selections: list[Selection]) -> tuple[Floats, Ints]:
    """The triangles of some selections, and their covers."""
    triangles = [one.source.triangles[one.indices] for one in selections]
    covers = [one.source.covers[one.indices] for one in selections]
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
        west, south, east, north = self._boxes
        meets = (
            (west <= box.east) & (east >= box.west) & (south <= box.north) & (north >= box.south)
        )
        return [self.all[at] for at in meets.nonzero()[0].tolist()]
