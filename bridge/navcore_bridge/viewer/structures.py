"""Structures' triangles. They show from the front only, so one sees into a room from above."""

import math
from functools import cached_property

import numpy as np
import shapely
import trimesh

from navcore.arrays import Bools, Floats, Ints
from navcore_bridge.terrain_mesh import Triangles
from navcore_bridge.viewer.ground import brightness
from navcore_bridge.viewer.models import coloured

_STONE = np.array([(150, 150, 162), (222, 214, 200)])  # at the bottom, and at the top


class StructureView:
    """Triangles, which are paler towards the top of the heights in `span`."""

    def __init__(self, triangles: Triangles, span: tuple[float, float]) -> None:
        self._vertices, self._faces, self._span = triangles.vertices, triangles.faces, span

    def model(self, cut: float) -> bytes:
        triangles = self._under(cut)
        light = 0.4 + 0.6 * brightness(_normals(triangles))[:, None, None]
        return coloured(triangles, by_height(_STONE, triangles, self._span) * light)

    def pick(self, origin: Floats, direction: Floats, cut: float) -> Floats | None:
        triangles = self._under(cut)
        normals = _normals(triangles)
        faces_us = normals @ direction < -1e-9
        corners, normals = triangles[faces_us] - origin, normals[faces_us]
        # The ray passes on the same side of all three edges.
        is_hit = (np.cross(corners, np.roll(corners, -1, axis=1)) @ direction <= 0).all(axis=1)
        along = ((corners[:, 0] * normals).sum(axis=1) / (normals @ direction))[is_hit]
        return origin + along[along > 0].min() * direction if (along > 0).any() else None

    def covers(self, points: Floats) -> Bools:
        """Whether each of the (..., 3) points is over or under a triangle."""
        places, is_covered = points.reshape(-1, 3)[:, :2], np.zeros(points[..., 0].size, bool)
        is_covered[self._plan.query(shapely.points(places), "intersects")[0]] = True
        return is_covered.reshape(points.shape[:-1])

    @cached_property
    def _plan(self) -> shapely.STRtree:
        triangles = self._vertices[self._faces]
        return shapely.STRtree(shapely.polygons(triangles[_normals(triangles)[:, 2] > 0.1, :, :2]))

    def _under(self, cut: float) -> Floats:
        vertices, faces = self._vertices, self._faces
        if math.isfinite(cut):
            down, through = np.array([0, 0, -1.0]), np.array([0, 0, cut])
            vertices, faces, _ = trimesh.intersections.slice_faces_plane(
                vertices, faces, down, through
            )
        return np.asarray(vertices[faces])


def by_height(inks: Ints, points: Floats, span: tuple[float, float]) -> Floats:
    """A colour for each point, from the first ink at the bottom of the span to the second."""
    shares = ((points[..., 2:] - span[0]) / max(span[1] - span[0], 1e-9)).clip(0, 1)
    return np.asarray(inks[0] + shares * (inks[1] - inks[0]))


def _normals(triangles: Floats) -> Floats:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12))
