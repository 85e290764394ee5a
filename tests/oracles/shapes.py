"""Distances to obstacles, by brute force."""

import numpy as np
from matplotlib.path import Path

import navcore


def signed_distance(shape, points):
    """Negative inside."""
    points = np.asarray(points)[..., :2].reshape(-1, 2)
    if isinstance(shape, navcore.Circle):
        return np.linalg.norm(points - shape.centre[:2], axis=1) - shape.radius
    if isinstance(shape, navcore.Box):
        beyond = np.abs(points - shape.centre[:2]) - np.array(shape.size[:2]) / 2
        return np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(None, 0)
    starts = np.array(shape.points)[:, :2]
    spans, offsets = np.roll(starts, -1, axis=0) - starts, points[:, None] - starts
    along = ((offsets * spans).sum(axis=2) / (spans**2).sum(axis=1)).clip(0, 1)
    distance = np.linalg.norm(offsets - along[..., None] * spans, axis=2).min(axis=1)
    return np.where(Path(starts).contains_points(points), -distance, distance)
