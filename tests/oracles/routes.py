"""Slow, obvious answers about routes, from the published formulas. Nothing here uses navcore."""

import collections
import heapq
import math

import numpy as np
from scipy.interpolate import RegularGridInterpolator


def tobler_speed(slope):
    return 6 * math.exp(-3.5 * abs(slope + 0.05)) / 3.6


def step_cost(profile, run, rise):
    slope = rise / run
    if profile == "length":
        return math.hypot(run, rise)
    if profile == "tobler":
        return run / tobler_speed(slope)
    if profile == "langmuir":
        return 0.72 * run + rise * (6 if slope >= 0 else 1.9998 if slope >= -0.2125 else -1.9998)
    if abs(slope) > 1 + 1e-9:
        return math.inf
    return run / (1.42 * tobler_speed(slope) / tobler_speed(0))


def arcs(grid, size, profile, node, backwards=False):
    rows, columns = len(grid), len(grid[0])
    row, column = divmod(node, columns)
    for r in range(max(row - 1, 0), min(row + 2, rows)):
        for c in range(max(column - 1, 0), min(column + 2, columns)):
            if (r, c) != (row, column) and not math.isnan(
                grid[r][c] + grid[r][column] + grid[row][c]
            ):
                rise = grid[r][c] - grid[row][column]
                run = size * math.hypot(r - row, c - column)
                yield r * columns + c, step_cost(profile, run, -rise if backwards else rise)


def dijkstra(heights, size, profile, sources, backwards=False, factors=None, links=()):
    """`factors` scales costs by cell, and `links` are (from, to, cost)."""
    scale = (np.ones(heights.shape) if factors is None else factors).ravel().tolist()
    jumps = collections.defaultdict(list)
    for tail, head, cost in links:
        jumps[head if backwards else tail].append((tail if backwards else head, cost))
    grid, costs = heights.tolist(), [math.inf] * heights.size
    queue = [(0.0, int(source)) for source in sources]
    while queue:
        cost, node = heapq.heappop(queue)
        if costs[node] == math.inf:
            costs[node] = cost
            for other, step in arcs(grid, size, profile, node, backwards):
                if costs[other] == math.inf and step < math.inf:
                    heapq.heappush(queue, (cost + step * (scale[node] + scale[other]) / 2, other))
            for other, fare in jumps.get(node, ()):
                heapq.heappush(queue, (cost + fare, other))
    return np.array(costs)


def astar_expansions(heights, size, profile, start, goal, estimates):
    """The nodes that a textbook A* expands under these estimates, and the cost that it finds."""
    grid, closed, queue = heights.tolist(), set(), [(0.0, 0.0, start)]
    while True:
        _, cost, node = heapq.heappop(queue)
        if node == goal:
            return len(closed), cost
        if node not in closed:
            closed.add(node)
            for other, step in arcs(grid, size, profile, node):
                heapq.heappush(queue, (cost + step + estimates[other], cost + step, other))


def polyline_cost(points, profile):
    steps = np.diff(points, axis=0).tolist()
    return sum(step_cost(profile, math.hypot(x, y), z) for x, y, z in steps)


def bilinear_heights(heights, size, points):
    axes = [np.arange(count) * size for count in heights.shape]
    inside = np.clip(points[:, 1::-1], 0, [axis[-1] for axis in axes])
    return RegularGridInterpolator(axes, heights[::-1].astype(float))(inside)
