"""Makes the heuristics for a profile's graph, and evaluates a model's over whole maps."""

import numpy as np

from navcore.arrays import Floats32, Ints
from navcore.cancellation import check_cancelled
from navcore.graph import NO_NODE
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.inference.batches import Inference
from navcore.pathfinding.inference.model import Model
from navcore.pathfinding.search.heuristics import StraightLine
from navcore.pathfinding.search.landmarks import LandmarkHeuristic, new_targets
from navcore.pathfinding.search.learned import FallbackHeuristic, LearnedHeuristic, fill_map
from navcore.storage.manifest import ModelInfo
from navcore.terrain.places import RegionFilter
from navcore.threads import spread


def landmarks(graph: ProfileGraph) -> LandmarkHeuristic:
    return LandmarkHeuristic(graph.bounds, new_targets(graph.info.graph.potentials))


def straight_line(graph: TerrainGraph) -> StraightLine:
    """The straight-line heuristic, at the least rate of any arc or link: 0 with a teleporter."""
    surface, jumps, space = graph.surface, graph.jumps, graph.space
    is_length = graph.profile.minimise == "distance" and not surface.factors.size
    per_metre, per_rise = (1.0, 1.0) if is_length else (graph.least_arc / surface.cell_size, 0.0)
    runs = np.abs(space.centres(jumps.heads).points - space.centres(jumps.tails).points)
    heights = surface.heights.ravel()
    rises = heights[jumps.heads].astype(float) - heights[jumps.tails]
    shares = jumps.costs / np.hypot(runs * per_metre, rises * per_rise).clip(1e-300)
    share = float(shares.min(initial=graph.discounts.least_factor))
    per_cell = share * per_metre * surface.cell_size
    return StraightLine(surface.heights, per_cell, share * per_rise, np.zeros(2, np.int64))


def learned_from(
    graph: ProfileGraph, info: ModelInfo, inference: Inference, backward: bool = False
) -> LearnedHeuristic:
    return LearnedHeuristic(
        inference.keys,
        inference.values,
        info.dense,
        backward and not info.symmetric,
        graph.potentials.rows,
        graph.potentials.residence,
        graph.quantum,
        info.blend_weight,
        np.zeros(2, np.int64),
        np.zeros((1, graph.info.graph.potentials), np.uint16),
    )


def heuristic_maps(graph: ProfileGraph, model: Model, goals: Ints, threads: int) -> Floats32:
    """(goals, nodes): the estimates that `learned` searches with, before its weight."""
    if graph.baked is not graph:
        return _by_proxy(graph, model, goals, threads)
    maps = np.empty((len(goals), graph.node_count), np.float32)
    maps[goals == NO_NODE] = np.inf  # They are blocked.
    rows = np.flatnonzero(goals != NO_NODE)
    rows = rows[np.argsort(goals[rows], kind="stable")]  # Equal goals go together.
    for first in range(0, len(rows), model.batch_size):
        _fill_maps(graph, model, goals, rows[first : first + model.batch_size], maps, threads)
    return maps


def _by_proxy(graph: ProfileGraph, model: Model, goals: Ints, threads: int) -> Floats32:
    maps = heuristic_maps(graph.baked, model, graph.proxies_of(goals), threads)
    maps = maps[:, graph.proxies_of(np.arange(graph.node_count))]
    for estimates, goal in zip(maps, goals.tolist(), strict=True):
        estimates[np.isinf(estimates)], estimates[goal] = 0, 0  # Edits may have joined them since.
        joined = graph.reach.components_joined_to(goal, backwards=True)
        estimates[~joined[graph.reach.components]] = np.inf
    return maps


def _fill_maps(
    graph: ProfileGraph, model: Model, goals: Ints, rows: Ints, maps: Floats32, threads: int
) -> None:
    keys = model.keys(goals[rows, None])
    inference = Inference(model, keys, graph.shared.cache, graph.shared.revision)
    inference.finish(threads)
    graph.potentials.load_all()
    is_whole = not graph.reach.components.any()
    regions, parts = graph.reach.components[: 0 if is_whole else None], min(threads, len(rows))

    def fill(part: int) -> None:
        heuristic = FallbackHeuristic(learned_from(graph, model.info, inference), landmarks(graph))
        scratch = np.empty(graph.node_count, np.int32)
        for row in rows[part::parts].tolist():
            check_cancelled()
            joined = graph.reach.components_joined_to(int(goals[row]), backwards=True)
            fill_map(heuristic, goals[row], RegionFilter(regions, joined), scratch, maps[row])

    spread(fill, parts, threads)
