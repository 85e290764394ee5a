"""Obstacles as rings of edges in a tree of bounding boxes, which suits any mix of sizes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints, Points
from navcore.jit import helper, inline
from navcore.plane import cross, nearest_on, norm

NO_EDGE = -1

# Tests for contact use this share of a radius, so that a body at rest against a wall is free.
SLIM = 0.999


class Obstacles(NamedTuple):
    starts: Points  # by edge; a circle is one edge of no length
    ends: Points
    reaches: Floats  # by edge: how far the obstacle extends round it
    first_edges: Ints  # by leaf, with one more at the end
    boxes: Floats  # west, south, east, north; node n has children 2n and 2n + 1, and 1 is the root


def build_obstacles(outlines: Sequence[tuple[Points, float]]) -> Obstacles:
    leaves = 1 << max(len(outlines) - 1, 0).bit_length()
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (2 * leaves, 1))
    if not outlines:
        none = np.zeros(0, np.complex128)
        return Obstacles(none, none, np.zeros(0), np.zeros(2, np.int64), boxes)
    order = _tree_order(np.array([ring[0] for ring, _ in outlines]), leaves)
    rings, reaches = zip(*(outlines[index] for index in order), strict=True)
    first_edges = np.cumsum([0, *map(len, rings)])
    starts = np.concatenate(rings)
    ends = np.roll(starts, -1)
    ends[first_edges[1:] - 1] = starts[first_edges[:-1]]
    corners, margin = starts.view(np.float64).reshape(-1, 2), np.array(reaches)[:, None]
    filled = boxes[leaves : leaves + len(rings)]
    filled[:, :2] = np.minimum.reduceat(corners, first_edges[:-1]) - margin
    filled[:, 2:] = np.maximum.reduceat(corners, first_edges[:-1]) + margin
    while leaves > 1:
        pairs, leaves = boxes[leaves : 2 * leaves].reshape(-1, 2, 4), leaves // 2
        boxes[leaves : 2 * leaves] = np.hstack([pairs.min(1)[:, :2], pairs.max(1)[:, 2:]])
    return Obstacles(starts, ends, np.repeat(reaches, np.diff(first_edges)), first_edges, boxes)


def _tree_order(places: Points, leaves: int) -> Ints:
    """Halve the obstacles by x, then each half by y, and so on down to single leaves."""
    order = np.arange(len(places))
    for depth in range(leaves.bit_length() - 1):
        coordinate = places.imag if depth % 2 else places.real
        order = order[np.lexsort((coordinate[order], np.arange(len(order)) // (leaves >> depth)))]
    return order


@inline
def next_near(obstacles: Obstacles, node: int, a: complex, b: complex, margin: float) -> int:
    """After `node` (0 to begin), the next leaf near the box of `a` and `b`; 0 when none is left."""
    west, east = min(a.real, b.real) - margin, max(a.real, b.real) + margin
    south, north = min(a.imag, b.imag) - margin, max(a.imag, b.imag) + margin
    boxes, seen = obstacles.boxes, node != 0
    node = max(node, 1)
    while True:
        across = boxes[node, 0] <= east and boxes[node, 2] >= west
        if not seen and across and boxes[node, 1] <= north and boxes[node, 3] >= south:
            if 2 * node >= len(boxes):
                return node
            node *= 2
        else:
            while node & 1:
                node >>= 1
            if node == 0:
                return 0
            node, seen = node + 1, False


@inline
def edges_of(obstacles: Obstacles, node: int) -> range:
    leaf = node - len(obstacles.boxes) // 2
    return range(obstacles.first_edges[leaf], obstacles.first_edges[leaf + 1])


@inline
def _signed_distance(obstacles: Obstacles, node: int, point: complex) -> float:
    distance, inside = math.inf, False
    for edge in edges_of(obstacles, node):
        start, end = obstacles.starts[edge], obstacles.ends[edge]
        gap = norm(point - nearest_on(start, end, point)) - obstacles.reaches[edge]
        distance = min(distance, gap)
        rising = end.imag > point.imag
        if rising != (start.imag > point.imag):
            inside ^= rising == (cross(end - start, point - start) > 0)
    return -distance if inside else distance


@helper
def clearance(obstacles: Obstacles, point: complex, limit: float) -> float:
    """The distance to the nearest obstacle, up to `limit`. Inside one, minus the depth."""
    least, node = limit, next_near(obstacles, 0, point, point, limit)
    while node:
        least = min(least, _signed_distance(obstacles, node, point))
        node = next_near(obstacles, node, point, point, limit)
    return least


@helper
def first_hit(obstacles: Obstacles, a: complex, b: complex, radius: float) -> tuple[int, float]:
    """The first edge that a body meets going straight from `a` to `b`, and roughly how far on."""
    first, nearest = NO_EDGE, math.inf
    node = next_near(obstacles, 0, a, b, radius)
    while node:
        for edge in edges_of(obstacles, node):
            gap, along = _closest_pass(a, b, obstacles.starts[edge], obstacles.ends[edge])
            reach = obstacles.reaches[edge] + radius * SLIM
            if gap < reach:
                along -= math.sqrt(reach * reach - gap * gap)
                if along < nearest:
                    first, nearest = edge, along
        node = next_near(obstacles, node, a, b, radius)
    return first, nearest


@helper
def enters_another(obstacles: Obstacles, a: complex, b: complex) -> bool:
    """Whether the line from `a` to `b` enters an obstacle that `a` is not in."""
    node = next_near(obstacles, 0, a, b, 0.0)
    while node:
        if _signed_distance(obstacles, node, a) > 0:
            for edge in edges_of(obstacles, node):
                gap, _ = _closest_pass(a, b, obstacles.starts[edge], obstacles.ends[edge])
                if gap <= obstacles.reaches[edge] + 1e-9:
                    return True
        node = next_near(obstacles, node, a, b, 0.0)
    return False


@helper
def _closest_pass(a: complex, b: complex, start: complex, end: complex) -> tuple[float, float]:
    """The least distance between a way and an edge, and how far along the way that is."""
    before, after = cross(end - start, a - start), cross(end - start, b - start)
    if before * after < 0 and cross(b - a, start - a) * cross(b - a, end - a) < 0:
        return 0.0, norm(b - a) * before / (before - after)
    gap, where = math.inf, a
    for spot in (a, nearest_on(a, b, start), nearest_on(a, b, end), b):
        distance = norm(spot - nearest_on(start, end, spot))
        if distance < gap:
            gap, where = distance, spot
    return gap, norm(where - a)
