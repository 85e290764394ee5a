"""Obstacles and areas as callers describe them. On terrain each is a footprint, so z is ignored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Points
from navcore.errors import InputError
from navcore.plane import as_points

Vector = tuple[float, ...]
_THINNEST = 1e-6


@dataclass(frozen=True, init=False)
class Circle:
    centre: Vector
    radius: float

    def __init__(self, centre: ArrayLike, radius: float) -> None:
        vars(self).update(
            centre=tuple(checks.point(centre, "a circle's centre").tolist()),
            radius=checks.number(radius, "a circle's radius", _THINNEST),
        )


@dataclass(frozen=True, init=False)
class Box:
    """A box along the axes. `size` holds its full widths."""

    centre: Vector
    size: Vector

    def __init__(self, centre: ArrayLike, size: ArrayLike) -> None:
        widths = checks.within(checks.point(size, "a box's size"), "a box's size", 0)
        checks.within(widths[:2], "a box's size", _THINNEST)
        vars(self).update(
            centre=tuple(checks.point(centre, "a box's centre").tolist()),
            size=tuple(widths.tolist()),
        )


@dataclass(frozen=True, init=False)
class Polygon:
    """Corners in order, either way round. It may be concave."""

    points: tuple[Vector, ...]

    def __init__(self, points: ArrayLike) -> None:
        corners = checks.points(points, "a polygon's points")
        limits.CORNERS.check(len(corners))
        if len(corners) < 3 or np.linalg.matrix_rank(corners[:, :2] - corners[0, :2]) < 2:
            raise InputError("a polygon needs at least three points that are not in one line")
        vars(self).update(points=tuple(map(tuple, corners.tolist())))


Shape = Box | Circle | Polygon


def outline(shape: object) -> tuple[Points, float]:
    """A shape as a ring of corners, and the distance by which it reaches beyond that ring."""
    if isinstance(shape, Circle):
        return as_points(np.array([shape.centre])), shape.radius
    if isinstance(shape, Box):
        signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        return as_points(shape.centre[:2] + signs * shape.size[:2] / 2), 0.0
    if isinstance(shape, Polygon):
        return as_points(np.array(shape.points)), 0.0
    raise InputError(f"a shape is a Box, Circle or Polygon, not a {type(shape).__name__}")
