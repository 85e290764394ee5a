"""Slow collision tests, which share nothing with the bake's grid. Points are local metres."""

import numpy as np
import shapely

SOLID = -2


def hull_blocks(bsp, start, end, model=0, offset=(0, 0, 0), scale=1 / 32):
    """Whether Quake's player meets a model with the feet going from one point to the other."""
    tree = bsp.hulls[1]
    origins = np.array([start, end]) / scale + (0, 0, 24) - offset
    waiting = [(bsp.models[model].roots[1], *origins)]
    while waiting:
        node, one, other = waiting.pop()
        if node == SOLID:
            return True
        if node < 0:
            continue
        plane, children = bsp.planes[tree.planes[node]], tree.children[node]
        first, second = one @ plane[:3] - plane[3], other @ plane[:3] - plane[3]
        if (first < 0) == (second < 0):
            waiting.append((children[int(first < 0)], one, other))
        else:
            middle = one + (other - one) * first / (first - second)
            waiting.append((children[int(first < 0)], one, middle))
            waiting.append((children[int(second < 0)], middle, other))
    return False


def triangles_block(triangles, segments):
    """For each (2, 3) segment, whether it goes through a triangle: by signs of volumes."""
    lows, highs, blocked = triangles.min(axis=1), triangles.max(axis=1), []
    for start, end in segments:
        near = (lows <= np.maximum(start, end)) & (highs >= np.minimum(start, end))
        a, b, c = triangles[near.all(axis=1)].transpose(1, 0, 2)
        straddles = _volume(a, b, c, start) * _volume(a, b, c, end) < 0
        turns = np.array([_volume(start, end, *edge) for edge in ((a, b), (b, c), (c, a))])
        blocked.append((straddles & ((turns >= 0).all(axis=0) | (turns <= 0).all(axis=0))).any())
    return np.array(blocked)


def _volume(a, b, c, d):
    return np.vecdot(np.cross(b - a, c - a), d - a)


def depth_in_body(triangles, feet, radius, low, high):
    """How far any triangle comes into an upright cylinder, from `low` to `high` above the feet."""
    corners, slab = triangles - feet, []
    near = (corners.min(axis=1) < (radius, radius, high)) & (
        corners.max(axis=1) > (-radius, -radius, low)
    )
    for triangle in corners[near.all(axis=1)]:
        kept = [corner for corner in triangle if low <= corner[2] <= high]
        for a, b in zip(triangle, np.roll(triangle, 1, axis=0), strict=True):
            levels = [z for z in (low, high) if (a[2] - z) * (b[2] - z) < 0]
            kept += [a + (b - a) * (z - a[2]) / (b[2] - a[2]) for z in levels]
        slab.append(shapely.MultiPoint(np.array(kept)[:, :2]).convex_hull)
    return radius - min(shapely.distance(slab, shapely.Point(0, 0)), default=radius)
