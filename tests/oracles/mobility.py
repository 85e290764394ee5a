"""The published functions, and a body's arcs by the book. Nothing here uses navcore."""

import math

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from tests.oracles.routes import bilinear_heights

STEPS = [(r, c) for r in range(-2, 3) for c in range(-2, 3) if r * r + c * c in (1, 2, 5)]


def wheeled_seconds(run, rise, speed=1.0, critical=12):
    return run * (1 + (100 * rise / run / critical) ** 2) / speed


def minetti_kilojoules(run, rise, mass=70):
    return run * mass * np.polyval([280.5, -58.7, -76.8, 51.9, 19.6, 2.5], rise / run) / 1000


def all_costs(heights, size, cost, up=math.inf, down=math.inf, factors=None, neighbours=8):
    """The least cost between every two cells. A knight's move needs gentle halves."""
    factors = np.ones(heights.shape) if factors is None else factors
    heights, arcs = np.where(np.isnan(factors), np.nan, heights).astype(float), {}
    for (row, column), here in np.ndenumerate(heights):
        for dr, dc in STEPS:
            r, c, run = row + dr, column + dc, size * math.hypot(dr, dc)
            is_leap = dr * dr + dc * dc == 5
            if not (0 <= r < heights.shape[0] and 0 <= c < heights.shape[1]):
                continue
            box = np.s_[min(r, row) : max(r, row) + 1, min(c, column) : max(c, column) + 1]
            if np.isnan(heights[box]).any() or (is_leap and neighbours == 8):
                continue
            levels, passed = [here, heights[r, c]], [factors[row, column], factors[r, c]]
            if is_leap:
                middle = np.s_[:, 1] if abs(dc) == 2 else np.s_[1, :]
                levels.insert(1, heights[box][middle].mean())
                passed += list(factors[box][middle])
            slopes = np.diff(levels) / run * (len(levels) - 1)
            if -down <= slopes.min() and slopes.max() <= up:
                ends = row * heights.shape[1] + column, r * heights.shape[1] + c
                arcs[ends] = cost(run, heights[r, c] - here) * np.mean(passed)
    tails, heads = np.array(list(arcs), int).reshape(-1, 2).T
    costs = dijkstra(csr_array((list(arcs.values()), (tails, heads)), (heights.size,) * 2))
    costs[np.isnan(heights).ravel()] = np.inf
    return costs


def cross_slopes(heights, size, points):
    """At the middle of each piece of a line, over a cell's width."""
    middles, ways = (points[1:, :2] + points[:-1, :2]) / 2, np.diff(points[:, :2], axis=0)
    aside = ways[:, ::-1] * (-1, 1) / np.hypot(*ways.T)[:, None] * size / 2
    left, right = (bilinear_heights(heights, size, middles + side) for side in (aside, -aside))
    return np.abs(left - right) / size
