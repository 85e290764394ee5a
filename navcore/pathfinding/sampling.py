"""Random points that can be reached from a start, spread evenly over the ground."""

import itertools
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from navcore.arrays import Bools
from navcore.cancellation import check_cancelled
from navcore.graph import NO_NODE
from navcore.pathfinding.graphs.navmesh_graph import NavmeshGraph
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.space import MeshSpace
from navcore.terrain.places import Places
from navcore.terrain.surface import nodes_at

_ROUNDS = 8


def reachable_points(
    graph: ProfileGraph, start: Places, count: int, seed: int, within: float
) -> Places:
    """Draws points and keeps those that will do. If too few do, the start makes up the count."""
    random, found = np.random.default_rng(seed), [start.take(slice(0))]
    joined = graph.reach.components_joined_to(int(start.nodes[0]))
    draws = _draws(graph, start.points[0], within, joined, random, 2 * count + 64)
    for spots in itertools.islice(draws, 4 * _ROUNDS):
        if sum(len(some.nodes) for some in found) >= count:
            break
        check_cancelled()
        spots = spots.take(joined[graph.reach.of(spots.nodes)])
        offsets = graph.space.rows_of(spots) - graph.space.rows_of(start)
        fits = np.linalg.norm(offsets[:, : 2 + graph.shared.is_level], axis=1) <= within
        fits &= graph.on_firm_footing(spots).points == spots.points
        if isinstance(graph, NavmeshGraph):
            fits &= graph.space.are_standing(spots, graph.radius)
        found.append(spots.take(fits))
    found.append(start.take(np.zeros(count, np.int64)))
    return Places._make(np.concatenate(column)[:count] for column in zip(*found, strict=True))


def _draws(
    graph: ProfileGraph, here: complex, within: float, joined: Bools, random: Generator, count: int
) -> Iterator[Places]:
    """Batches of places, spread evenly over the boxes round the terrain and round each polygon.

    At first the terrain is one box, so that its cells need not be listed. If that gives too few,
    each cell that is in reach is a box.
    """
    space, size = graph.space, graph.space.surface.cell_size
    (rows, columns), half = space.surface.heights.shape, size * (0.5 + 0.5j)
    boxes = [
        (np.array([-half]), np.array([size * complex(columns, rows) - half]), np.array([NO_NODE]))
    ]
    if isinstance(space, MeshSpace):
        polygons = space.ground.polygons
        nodes = rows * columns + np.arange(len(polygons))
        some = joined[graph.reach.of(nodes)]
        boxes.append((polygons["low"][some], polygons["high"][some], nodes[some]))
    for turn in itertools.count():
        if turn == _ROUNDS and rows:
            cells = np.flatnonzero(joined[graph.reach.components[: rows * columns]])
            boxes[0] = space.centres(cells).points - half, space.centres(cells).points + half, cells
        if turn in (0, _ROUNDS):
            lows, highs, nodes = map(np.concatenate, zip(*boxes, strict=True))
            low = np.maximum(
                lows.view(float).reshape(-1, 2), np.array([here.real, here.imag]) - within
            )
            high = np.minimum(
                highs.view(float).reshape(-1, 2), np.array([here.real, here.imag]) + within
            )
            areas = (high - low).clip(0).prod(axis=1).cumsum()
        if not areas[-1:].any():
            return
        picks = np.searchsorted(areas, random.random(count) * areas[-1], "right")
        points = random.uniform(low[picks], high[picks]).view(complex).ravel()
        found = nodes[picks]
        if (are_unknown := found == NO_NODE).any():
            found[are_unknown] = nodes_at(space.surface, points[are_unknown])
        yield Places(points, found)
