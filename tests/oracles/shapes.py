"""Distances to obstacles, by brute force."""

import numpy as np
import shapely
from matplotlib.path import Path

import navcore


def signed_distance(shape, points):
    """Negative inside."""
    points = np.asarray(points)[..., :2].reshape(-1, 2)
    if isinstance(shape, navcore.Circle):
        return np.linalg.norm(points - shape.centre[:2], axis=1) - shape.radius
    if isinstance(shape, navcore.Box):
        cos, sin = np.cos(shape.angle), np.sin(shape.angle)
        upright = (points - shape.centre[:2]) @ [[cos, -sin], [sin, cos]]
        beyond = np.abs(upright) - np.array(shape.size[:2]) / 2
        return np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(None, 0)
    starts = np.array(shape.points)[:, :2]
    spans, offsets = np.roll(starts, -1, axis=0) - starts, points[:, None] - starts
    along = ((offsets * spans).sum(axis=2) / (spans**2).sum(axis=1)).clip(0, 1)
    distance = np.linalg.norm(offsets - along[..., None] * spans, axis=2).min(axis=1)
    return np.where(Path(starts).contains_points(points), -distance, distance)


def random_shape(random, extent=60):
    centre, size = random.uniform(0, extent, 2), random.uniform(0.1, 8, 2)
    angles = np.arange(7) * 2 * np.pi / 7 * random.choice([-1, 1])
    star = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(1, 8, (7, 1))
    box = navcore.Box(centre, size, random.uniform(-4, 4))
    return [navcore.Circle(centre, size[0]), box, navcore.Polygon(centre + star)][
        random.integers(3)
    ]


def points_in(area, random, count):
    points = random.uniform(*np.reshape(area.bounds, (2, 2)), (50 * count, 2))
    return points[shapely.contains_xy(area, *points.T)][:count]


def are_joined(area, starts, goals):
    parts = shapely.get_parts(area)[:, None]
    return (shapely.contains_xy(parts, *starts.T) & shapely.contains_xy(parts, *goals.T)).any(
        axis=0
    )
