"""Finds the sky domes and sky boxes of a scene, which engines export along with its level.

A sky and a domed hall have the same shape: a convex shell round everything else. So a shell is sky
only if nothing comes near it, or it is higher than buildings are, or its name says so.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull, QhullError

from navcore.arrays import Bools, Floats, Ints
from navcore_bake.level.scene import Scene

# In heights of the body.
_APART = 10  # from all else, for a sky of any size
_LOFTY = 45  # over the things in it, for one that the ground may reach
_VAST = 125  # over ground with nothing on it
_UNDERFOOT = 3  # from the things in a shell to a face of it that is their ground

_FLATTEST, _TALLEST = 0.1, 1.2  # a sky's height over the things in it, as a share of its width
_SAMPLES = 256
_SKY_NAME = re.compile(r"sky(?![a-z])|sky(box|cube|dome|sphere)", re.IGNORECASE)


class _Pieces(NamedTuple):
    """The pieces of a scene, in each of which the triangles are joined by their edges."""

    numbers: Ints  # by triangle
    lows: Floats  # (pieces, 3), of each one's bounding box
    highs: Floats

    @property
    def widths(self) -> Floats:
        return np.asarray((self.highs - self.lows)[:, :2].max(axis=1))


def find_sky(scene: Scene, body_height: float) -> Bools:
    """Whether each triangle is sky. The scene is in local metres."""
    corners, is_sky = scene.corners / body_height, np.zeros(len(scene.triangles), np.bool_)
    if np.ptp(corners[..., 2]) < _APART:
        return is_sky
    pieces = _pieces_of(scene, corners)
    is_left = np.ones(len(pieces.lows), np.bool_)
    shells = np.flatnonzero(pieces.highs[:, 2] - pieces.lows[:, 2] >= _APART)
    for shell in shells[np.argsort(pieces.widths[shells], kind="stable")]:  # Clouds come first.
        is_left[shell] = False
        if _looms(pieces, shell, is_left):
            own = np.flatnonzero(pieces.numbers == shell)
            names = (name for node in np.unique(scene.nodes[own]) for name in scene.names[node])
            is_named = any(map(_SKY_NAME.search, names))
            is_sky[own] = _sky_of(corners[own], pieces, shell, is_left, is_named)
            is_left[shell] = not is_sky[own].any()
        else:
            is_left[shell] = True
    return is_sky


def _pieces_of(scene: Scene, corners: Floats) -> _Pieces:
    points, welded = np.unique(scene.vertices.round(3), axis=0, return_inverse=True)
    ends = np.sort(welded.ravel()[scene.triangles], axis=1).astype(np.int64)
    edges = np.unique(ends[:, [0, 0, 1]] * len(points) + ends[:, [1, 2, 2]], return_inverse=True)[1]
    edges = edges.reshape(-1, 3)
    pairs = edges[:, :2].ravel(), edges[:, 1:].ravel()
    graph = coo_array((np.ones(len(pairs[0]), np.bool_), pairs), (edges.max() + 1,) * 2)
    pieces = _bounded(connected_components(graph, directed=False)[1][edges[:, 0]], corners)
    # The sides of a sky box may be separate quads, which overlap. They have one size.
    sizes = np.linalg.norm(pieces.highs - pieces.lows, axis=1)
    is_side = (np.bincount(pieces.numbers) == 2) & (sizes > _LOFTY)
    numbers = np.arange(len(sizes))
    numbers[is_side] = -np.rint(10 * np.log(sizes[is_side]))
    return _bounded(numbers[pieces.numbers], corners) if is_side.any() else pieces


def _bounded(labels: Ints, corners: Floats) -> _Pieces:
    order = np.argsort(labels, kind="stable")
    _, firsts, numbers = np.unique(labels[order], return_index=True, return_inverse=True)
    lows = np.minimum.reduceat(corners[order].min(axis=1), firsts)
    highs = np.maximum.reduceat(corners[order].max(axis=1), firsts)
    return _Pieces(numbers[np.argsort(order)], lows, highs)


def _things(pieces: _Pieces, shell: int, others: Bools) -> Bools:
    """The pieces that a shell would be the sky of: the small ones, or else the ground."""
    is_small = others & (pieces.widths < pieces.widths[shell] / 2)
    heights = pieces.highs[:, 2] - pieces.lows[:, 2]
    return is_small if is_small.any() else others & (heights < 2 * _FLATTEST * pieces.widths)


def _looms(pieces: _Pieces, shell: int, others: Bools) -> bool:
    """Whether most things are within a shell's bounds, and about as far below its top as a sky."""
    things = _things(pieces, shell, others)
    if not things.any():
        return False
    middles = (pieces.lows[things] + pieces.highs[things]) / 2
    is_within = (pieces.lows[shell, :2] < middles[:, :2]).all(axis=1)
    is_within &= (middles < pieces.highs[shell]).all(axis=1)
    share = (pieces.highs[shell, 2] - np.median(middles[:, 2])) / max(pieces.widths[shell], 1)
    return bool(is_within.mean() >= 0.75 and _FLATTEST < share < _TALLEST)


def _sky_of(faces: Floats, pieces: _Pieces, shell: int, others: Bools, is_named: bool) -> Bools:
    """Which of a shell's faces are sky: none, or all but any ground that it has."""
    things = _things(pieces, shell, others)
    base = np.median(pieces.lows[things], axis=0)
    has_things = pieces.widths[things].min() < pieces.widths[shell] / 2
    is_lofty = pieces.highs[shell, 2] - base[2] > (_LOFTY if has_things else _VAST)
    normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
    is_level = np.hypot(normals[:, 0], normals[:, 1]) < 0.1 * np.abs(normals[:, 2])
    is_sky: Bools = ~(is_level & (np.abs(faces[..., 2].mean(axis=1) - base[2]) < _UNDERFOOT))
    is_overhead = is_sky & (faces[..., 2].mean(axis=1) > base[2])
    plan = (pieces.highs - pieces.lows)[shell, :2].prod()
    has_roof = np.abs(normals[is_overhead, 2]).sum() / 2 > plan / 4
    is_apart = _distance(faces, normals, pieces.lows[others], pieces.highs[others]) > _APART
    if has_roof and (is_lofty or is_apart or is_named) and _is_convex(faces[is_sky]):
        return is_sky
    return np.zeros_like(is_sky)


def _distance(faces: Floats, normals: Floats, lows: Floats, highs: Floats) -> float:
    """The least distance from the planes of faces to the box round some others."""
    low, high = lows.min(axis=0), highs.max(axis=0)
    lengths = np.linalg.norm(normals, axis=1)
    gaps = np.abs(np.vecdot(normals, (low + high) / 2 - faces[:, 0]))
    gaps -= np.abs(normals) @ (high - low) / 2
    return float((gaps[lengths > 0] / lengths[lengths > 0]).min(initial=np.inf))


def _is_convex(faces: Floats) -> bool:
    """Whether nearly all faces lie on their convex hull, as those of a cave or a hill do not."""
    try:
        hull = ConvexHull(np.unique(faces.reshape(-1, 3), axis=0))
    except QhullError:
        return False
    middles = faces[:: len(faces) // _SAMPLES + 1].mean(axis=1)
    depths = [-(hull.equations[:, :3] @ point + hull.equations[:, 3]).max() for point in middles]
    return bool(np.quantile(depths, 0.9) < 0.02 * np.ptp(hull.points, axis=0).max())
