"""The ground that a mesh covers, seen from above."""

import math

import numpy as np
from numpy.typing import ArrayLike

from navcore import checks, limits
from navcore.arrays import Floats
from navcore.errors import InputError

_SKIN = 0.01  # metres round every face, so that a wall of no thickness has a footprint too


def rings_under(
    vertices: ArrayLike, triangles: ArrayLike, between: ArrayLike | None
) -> list[Floats]:
    import shapely

    faces = _faces(vertices, triangles)
    span = np.array([-math.inf, math.inf]) if between is None else checks.finite(between, "between")
    if span.shape != (2,) or span[0] > span[1]:
        raise InputError("between must be two heights, the lower first")
    spots, owners = _cut(faces, *span.tolist())
    if not len(spots):
        raise InputError("the mesh has no triangles" + " between those heights" * bool(len(faces)))
    groups = shapely.multipoints(spots, indices=np.unique(owners, return_inverse=True)[1])
    shadows = shapely.buffer(shapely.convex_hull(groups), _SKIN, quad_segs=2)
    whole = shapely.simplify(shapely.union_all(shadows), _SKIN / 2)
    return [
        shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(whole))
    ]


def _faces(vertices: ArrayLike, triangles: ArrayLike) -> Floats:
    points, corners = checks.points(vertices, "vertices"), checks.finite(triangles, "triangles")
    if points.shape[1] != 3 or corners.ndim != 2 or corners.shape[1] != 3:
        raise InputError("a mesh needs (N, 3) vertices and (M, 3) triangles")
    limits.TRIANGLES.check(len(corners))
    if (corners % 1).any() or ((corners < 0) | (corners >= len(points))).any():
        raise InputError(f"triangles must hold whole numbers from 0 to {len(points) - 1}")
    return points[corners.astype(np.int64)]


def _cut(faces: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """The corners, in plan, of each face's part between two heights, and whose they are."""
    ends, heights = np.roll(faces, -1, axis=1), faces[..., 2]
    spots, kept = [faces], [(low <= heights) & (heights <= high)]
    for level in low, high:
        crosses = (heights < level) != (ends[..., 2] < level)
        shares = np.divide(
            level - heights, ends[..., 2] - heights, np.zeros_like(heights), where=crosses
        )
        spots.append(faces + shares[..., None] * (ends - faces))
        kept.append(crosses)
    owners, places = np.nonzero(np.hstack(kept))
    return np.hstack(spots)[owners, places, :2], owners.astype(float)
