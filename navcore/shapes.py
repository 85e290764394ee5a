"""The shapes that callers give as obstacles and as areas to edit.

A 3D box affects only the bodies that would touch it. Where a map has floors, any other shape with a
z affects only its own storey. Otherwise it is a footprint of unlimited height.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Floats, Points
from navcore.errors import InputError
from navcore.footprints import rings_under
from navcore.plane import as_points

Vector = tuple[float, ...]
Ring = tuple[Vector, ...]
_THINNEST = 1e-6


@dataclass(frozen=True, init=False)
class Circle:
    """A disc, for use as an obstacle or as an area to edit.

    Attributes:
        centre: (x, y) or (x, y, z) in local metres. Where a map has floors, z is the storey
            that the disc stands on, and a disc without one reaches every storey.
        radius: Metres, at least 0.000001.
    """

    centre: Vector
    radius: float

    def __init__(self, centre: ArrayLike, radius: float) -> None:
        vars(self).update(
            centre=tuple(checks.point(centre, "a circle's centre").tolist()),
            radius=checks.number(radius, "a circle's radius", _THINNEST),
        )


@dataclass(frozen=True, init=False)
class Box:
    """A rectangle or an upright 3D box, for use as an obstacle or as an area to edit.

    A box is 3D if its centre has a z and its size has a height above 0. It then lets a body pass
    whose head is below it, or whose feet are above it.

    Attributes:
        centre: The middle of the box, as (x, y) or (x, y, z) in local metres. Among floors, a box
            with a z but no height stands on that storey, and one without a z reaches every
            storey.
        size: The full widths in metres along x and y before turning, each at least 0.000001, and
            optionally the height, at least 0.
        angle: Radians by which the box is turned anticlockwise, seen from above.
    """

    centre: Vector
    size: Vector
    angle: float

    def __init__(self, centre: ArrayLike, size: ArrayLike, angle: float = 0.0) -> None:
        widths = checks.within(checks.point(size, "a box's size"), "a box's size", 0)
        checks.within(widths[:2], "a box's size", _THINNEST)
        vars(self).update(
            centre=tuple(checks.point(centre, "a box's centre").tolist()),
            size=tuple(widths.tolist()),
            angle=checks.number(angle, "a box's angle", -checks.LARGEST),
        )


@dataclass(frozen=True, init=False)
class Polygon:
    """A polygon, for use as an obstacle or as an area to edit. It may be concave, and have holes.

    Attributes:
        points: The corners in order, either way round, as (N, 2) or (N, 3) in local metres. At
            least three must not be in one line. Where a map has floors, z is the storey that
            the polygon stands on, and a polygon without one reaches every storey.
        rings: Further outlines in the same form, each a hole in the polygon or another piece of it.
            `NAVCORE_MAX_CORNERS` limits the corners in all.
    """

    points: Ring
    rings: tuple[Ring, ...]

    def __init__(self, points: ArrayLike, *rings: ArrayLike) -> None:
        given = [checks.points(ring, "a polygon's points") for ring in (points, *rings)]
        limits.CORNERS.check(sum(map(len, given)))
        for ring in given:
            if len(ring) < 3 or np.linalg.matrix_rank(ring[:, :2] - ring[0, :2]) < 2:
                raise InputError("a polygon needs at least three points that are not in one line")
        first, *others = (tuple(map(tuple, ring.tolist())) for ring in given)
        vars(self).update(points=first, rings=tuple(others))

    @classmethod
    def from_mesh(
        cls, vertices: ArrayLike, triangles: ArrayLike, between: ArrayLike | None = None
    ) -> "Polygon":
        """Make the footprint of a triangle mesh, seen from above, to within about a centimetre.

        Args:
            vertices: An (N, 3) array in local metres.
            triangles: An (M, 3) array of indices into `vertices`, from 0.
            between: Two elevations in metres, the lower first. Only the part of the mesh between
                them counts, which leaves doorways open. None means the whole mesh.

        Returns:
            The footprint, as a polygon with no z.
        """
        return cls(*rings_under(vertices, triangles, between))


Shape = Box | Circle | Polygon


class Outline(NamedTuple):
    """Any shape as kernels take it: edges in plan, their placement, and a range of heights."""

    edges: Points  # (edges, 2), before they are turned and moved to the origin
    origin: complex
    turn: complex = 1.0
    reach: float = 0.0  # beyond the edges
    underside: float = -math.inf
    top: float = math.inf

    @property
    def placed(self) -> Points:
        return np.asarray(self.origin + self.turn * self.edges)


def outline(shape: object) -> Outline:
    """Convert a `Box`, `Circle` or `Polygon` to its outline, and refuse anything else."""
    if isinstance(shape, Circle):
        centre = complex(*shape.centre[:2])
        return Outline(np.zeros((1, 2), np.complex128), centre, reach=shape.radius)
    if isinstance(shape, Box):
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * shape.size[:2] / 2
        has_height = len(shape.centre) == len(shape.size) == 3 and shape.size[2] > 0
        span = heights_spanned(shape, 0.0) if has_height else (-math.inf, math.inf)
        centre, turn = complex(*shape.centre[:2]), cmath.rect(1.0, shape.angle)
        return Outline(_edges_round(corners), centre, turn, 0.0, *span)
    if isinstance(shape, Polygon):
        edges = np.vstack([_edges_round(np.array(ring)) for ring in (shape.points, *shape.rings)])
        middle = complex(*((part.min() + part.max()) / 2 for part in (edges.real, edges.imag)))
        return Outline(edges - middle, middle)
    raise InputError(f"a shape is a Box, Circle or Polygon, not a {type(shape).__name__}")


def heights_spanned(shape: object, usual: float) -> tuple[float, float]:
    """The elevations of a shape's underside and top, in metres.

    A shape with a z but no height stands at that z, and is `usual` metres tall. One without a z
    spans all heights.
    """
    assert isinstance(shape, Shape)
    points = np.array(shape.points if isinstance(shape, Polygon) else [shape.centre])
    if points.shape[1] < 3:
        return -math.inf, math.inf
    if isinstance(shape, Box) and any(shape.size[2:]):
        return shape.centre[2] - shape.size[2] / 2, shape.centre[2] + shape.size[2] / 2
    return float(points[:, 2].min()), float(points[:, 2].max()) + usual


def _edges_round(corners: Floats) -> Points:
    ring = as_points(corners)
    return np.column_stack([ring, np.roll(ring, -1)])
