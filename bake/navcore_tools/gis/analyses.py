"""Answers that come from whole cost fields. All are exact on the profile's graph."""

from collections.abc import Iterator

import numpy as np

from navcore import limits
from navcore.arrays import Floats, Ints, Ints32
from navcore.internal.maps import Places
from navcore.internal.search import (
    NO_NODE,
    Method,
    NavmeshGraph,
    ProfileGraph,
    RouteSettings,
    fields_of,
    is_worth_a_batch,
    neighbourly_groups,
    paths_of,
    plan_routes,
    shortest_path_tree,
)
from navcore.progress import Report
from navcore.threads import available, spread
from navcore_tools.gis.cells import cells_under, labels_by_cell, ways_onto_floors

_ROOTS_AT_ONCE, _LEAST_ROOTS_AT_ONCE = 2048, 16
_NODES_AT_ONCE = 40_000_000  # in paths, going by the map's width and height


def allocation(graph: ProfileGraph, sources: Ints, backwards: bool) -> Ints32:
    """By cell, the number (from 1) of the source that costs least, or 0 if none is in reach."""
    parents = shortest_path_tree(graph, sources, backwards)
    roots = np.where(parents == NO_NODE, np.arange(len(parents), dtype=np.int32), parents)
    # Each round doubles how far up its path a node looks.
    while not np.array_equal(further := roots[roots], roots):
        roots = further
    numbers = np.zeros(len(parents), np.int32)
    nodes, firsts = np.unique(sources, return_index=True)
    numbers[nodes[nodes != NO_NODE]] = firsts[nodes != NO_NODE] + 1
    areas = labels_by_cell(graph, numbers[roots], missing=0)
    if isinstance(graph, NavmeshGraph):  # The border between two areas may cross a polygon.
        cells, last_nodes = ways_onto_floors(graph, sources, backwards)
        areas.flat[cells] = numbers[roots[last_nodes]]
    return areas


def density(graph: ProfileGraph, starts: Ints, goals: Ints, report: Report) -> Ints32:
    """By cell, how many of the best paths from every start to every goal pass through it."""
    limits.MATRIX_PAIRS.check(len(starts) * len(goals))
    starts, goals = starts[starts != NO_NODE], goals[goals != NO_NODE]
    backwards = len(goals) < len(starts)
    roots, leaves = (goals, starts) if backwards else (starts, goals)
    counts, lanes = np.zeros(graph.space.surface.heights.size, np.int32), available()
    room = _NODES_AT_ONCE // max(len(leaves) * sum(graph.space.surface.heights.shape), 1)
    if is_worth_a_batch(graph, len(roots)) and room >= _LEAST_ROOTS_AT_ONCE:
        parts = _parts(graph, roots, min(room, _ROOTS_AT_ONCE), report)
        left = [_count_batch(graph, roots[rows], leaves, backwards, counts) for rows in parts]
        roots = np.concatenate(left)
    for first in range(0, len(roots), lanes):
        report("tracing routes", first / len(roots))
        for parents in _trees(graph, roots[first : first + lanes], backwards):
            _count_paths(graph, parents, leaves[parents[leaves] != NO_NODE], counts)
    return counts


def _parts(graph: ProfileGraph, roots: Ints, size: int, report: Report) -> Iterator[Ints]:
    """The indices of the roots, in compact groups for a batch each."""
    groups = neighbourly_groups(graph.points_of(roots.clip(0))[:, :2].T, size)
    for number, group in enumerate(groups):
        report("spreading fields", number / len(groups))
        yield group


def _count_batch(
    graph: ProfileGraph, roots: Ints, leaves: Ints, backwards: bool, counts: Ints32
) -> Ints:
    """Count the paths of the roots for which a batch can trace all. Returns the other roots."""
    pairs = roots.repeat(len(leaves)), np.tile(leaves, len(roots))
    nodes, firsts, lengths, _ = paths_of(graph, *pairs, backwards, available())
    are_lost = (lengths == 0) & graph.reach.joined(*pairs[:: -1 if backwards else 1])
    are_left = are_lost.reshape(len(roots), -1).any(axis=1)
    lengths = lengths * ((lengths > 1) & ~are_left.repeat(len(leaves)))
    nodes = nodes[
        np.repeat(firsts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
    ]
    counts += np.bincount(nodes, minlength=len(counts))[: len(counts)].astype(np.int32)
    if graph.node_count > len(counts):
        paths = np.arange(len(lengths)).repeat(lengths)
        is_off = (paths[1:] == paths[:-1]) & (np.maximum(nodes[1:], nodes[:-1]) >= len(counts))
        _count_off_grid(graph, paths[1:][is_off], nodes[:-1][is_off], nodes[1:][is_off], counts)
    return np.asarray(roots[are_left])


def _count_paths(graph: ProfileGraph, parents: Ints32, nodes: Ints, counts: Ints32) -> None:
    """Add 1 to each cell of the path from each node to the tree's root."""
    cells, paths, off_grid = len(counts), np.arange(len(nodes)), [np.zeros((3, 0), np.int64)]
    while len(nodes):
        np.add.at(counts, nodes[nodes < cells], np.int32(1))
        goes_on = parents[nodes] != NO_NODE
        paths, tails = paths[goes_on], nodes[goes_on]
        nodes = parents[tails]
        if len(parents) > cells:
            off_grid.append(np.array([paths, tails, nodes])[:, np.maximum(tails, nodes) >= cells])
    paths, tails, heads = np.hstack(off_grid)
    _count_off_grid(graph, paths, tails, heads, counts)


def _count_off_grid(
    graph: ProfileGraph, paths: Ints, tails: Ints | Ints32, heads: Ints | Ints32, counts: Ints32
) -> None:
    """Add 1 to each cell under these arcs of paths, which have a waypoint at one end or both."""
    arcs, crossed = cells_under(graph, tails.astype(np.int64), heads.astype(np.int64))
    # Each pair of a path and a cell counts once, and those that are the path's nodes already have.
    keys = paths * graph.node_count
    fresh = np.setdiff1d(keys[arcs] + crossed, keys + np.array([tails, heads]))
    np.add.at(counts, fresh % graph.node_count, np.int32(1))


def matrix(graph: ProfileGraph, starts: Places, goals: Places, report: Report) -> Floats:
    """(starts, goals) least costs.

    A floor's polygon may be a whole room, so a pair with an end on one gets a route of its own.
    """
    limits.MATRIX_PAIRS.check(len(starts.nodes) * len(goals.nodes))
    on_floors = graph.space.are_floors(starts.nodes), graph.space.are_floors(goals.nodes)
    costs, needs_route = (
        np.empty((len(starts.nodes), len(goals.nodes))),
        np.logical_or.outer(*on_floors),
    )
    if not needs_route.all():
        rows, columns = ~on_floors[0], ~on_floors[1]
        costs[~needs_route] = _by_fields(
            graph, starts.nodes[rows], goals.nodes[columns], report
        ).flat
    settings = RouteSettings(graph, Method("exact"), smooth=True, threads=available())
    for row in np.flatnonzero(needs_route.any(axis=1)).tolist():
        report("planning routes", row / len(costs))
        some = np.flatnonzero(needs_route[row])
        routes = plan_routes(settings, starts.take(np.full(len(some), row)), goals.take(some))
        costs[row, some] = [route.cost for route in routes]
    return costs


def _by_fields(graph: ProfileGraph, starts: Ints, goals: Ints, report: Report) -> Floats:
    """`matrix` between nodes, from one field for each of the shorter list."""
    backwards = len(goals) < len(starts)
    roots, leaves = (goals, starts) if backwards else (starts, goals)

    def costs_of(root: int) -> Floats:
        report("finding costs", root / len(roots))
        return graph.field(roots[root, None], backwards)[leaves]

    if is_worth_a_batch(graph, len(roots)):
        costs = np.empty((len(roots), len(leaves)))
        for rows in _parts(graph, roots, _ROOTS_AT_ONCE, report):
            costs[rows] = fields_of(graph, roots[rows], backwards, available(), leaves.clip(0))
    else:
        costs = np.array(spread(costs_of, len(roots), available()))
    costs[:, leaves == NO_NODE] = np.inf
    return costs.T if backwards else costs


def _trees(graph: ProfileGraph, roots: Ints, backwards: bool) -> list[Ints32]:
    def tree(root: int) -> Ints32:
        return shortest_path_tree(graph, roots[root, None], backwards)

    return spread(tree, len(roots), len(roots))
