"""What `landmark-mix` learns from: exact costs at sample cells and at their neighbours."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from navcore.arrays import Bools, Floats, Floats32, Ints
from navcore.internal.maps import COLUMNS, ROWS
from navcore.internal.search import NavmeshGraph, ProfileGraph, TerrainGraph, for_each_field
from navcore.threads import available

# The fields take most of the time, so a larger map has fewer.
_MOST_FIELDS, _LEAST_FIELDS, _FIELD_CELLS = 1024, 16, 150_000_000
_SAMPLES = 49_152
_FIELDS_AT_ONCE = 8
_DEAREST = 1e18  # Costs over cliffs must not overflow single precision.


class TrainingSamples(NamedTuple):
    """Exact costs from several cost fields. Arrays are indexed by field, and then by sample."""

    targets: Ints
    backward: Bools  # whether the costs are from the target, and not to it
    cells: Ints  # (fields, samples, 9): a cell and its neighbours, or itself where there is no arc
    costs: Floats32  # the same shape
    arcs: Floats32  # (fields, samples, 8); infinite where there is none


def prepare_samples(graph: ProfileGraph, seed: int) -> TrainingSamples:
    count = min(max(_FIELD_CELLS // graph.node_count, _LEAST_FIELDS), _MOST_FIELDS)
    components = graph.reach.components + 1
    ground = np.flatnonzero((components > 0) & (np.bincount(components)[components] > 1))
    # Half the ground at most, which leaves cells to evaluate it on.
    targets = np.random.default_rng(seed).choice(ground, min(count, len(ground) // 2), False)
    per_field = min(_SAMPLES // count, len(ground))
    shape = len(targets), per_field
    samples = TrainingSamples(
        targets,
        np.arange(len(targets)) % 2 == 1,
        np.empty((*shape, 9), np.int64),
        np.empty((*shape, 9), np.float32),
        np.empty((*shape, 8), np.float32),
    )

    def fill(odd: int, place: int, field: Floats | Floats32) -> None:
        row = 2 * place + odd
        reached = np.isfinite(field) & (field > 0) & (components > 0)
        random, backward = np.random.default_rng([seed, row]), bool(samples.backward[row])
        cells = random.choice(np.flatnonzero(reached), per_field)
        if isinstance(graph, TerrainGraph):
            cells = _on_the_way(reached, cells, targets[row], graph.shape[1], random)
            samples.cells[row], arcs = _neighbours(graph, cells, backward)
        else:
            assert isinstance(graph, NavmeshGraph)
            samples.cells[row], arcs = _best_neighbours(graph, field, cells, backward)
        samples.costs[row] = np.minimum(field[samples.cells[row]], _DEAREST)
        samples.arcs[row] = np.where(np.isfinite(arcs), np.minimum(arcs, _DEAREST), np.inf)

    threads = min(available(), _FIELDS_AT_ONCE)
    for odd in 0, 1:
        for_each_field(graph, targets[odd::2].copy(), not odd, threads, partial(fill, odd))
    return samples


def _on_the_way(reached: Bools, starts: Ints, target: int, columns: int, random: Generator) -> Ints:
    """Cells between the starts and the target, which is where searches spend their time."""
    here, there = np.array(np.divmod(starts, columns)), np.array(divmod(target, columns))[:, None]
    row, column = np.rint(there + (here - there) * random.random(len(starts))).astype(np.int64)
    return np.where(reached[row * columns + column], row * columns + column, starts)


def _neighbours(graph: TerrainGraph, cells: Ints, backward: bool) -> tuple[Ints, Floats32]:
    """Each cell with its eight neighbours, (N, 9), and the costs of the arcs to them, (N, 8)."""
    costs, steps = graph.costs.whole()[:, :8], (ROWS * graph.shape[1] + COLUMNS)[:8]
    others = np.where(np.isfinite(costs[cells]), cells[:, None] + steps, cells[:, None])
    arcs = costs[others, np.arange(8) ^ 4] if backward else costs[cells]
    return np.column_stack([cells, others]), np.where(others == cells[:, None], np.inf, arcs)


def _best_neighbours(
    graph: NavmeshGraph, field: Floats | Floats32, nodes: Ints, backward: bool
) -> tuple[Ints, Floats32]:
    """`_neighbours` for a level's waypoints: the eight by which each comes off best."""
    waypoints, heads, costs, back_costs = graph.navmesh.assembly.mesh
    firsts, stops = waypoints["first_arc"][nodes, None], waypoints["stop_arc"][nodes, None]
    arcs = firsts + np.arange(max((stops - firsts).max(), 8))
    is_arc, arcs = arcs < stops, arcs.clip(0, len(heads) - 1)
    steps = np.where(is_arc, (back_costs if backward else costs)[arcs], np.inf)
    best = np.argsort(steps + field[heads[arcs]], axis=1, kind="stable")[:, :8]
    others, steps = (np.take_along_axis(column, best, 1) for column in (heads[arcs], steps))
    is_arc = np.isfinite(steps + field[others])
    neighbours = np.column_stack([nodes, np.where(is_arc, others, nodes[:, None])])
    return neighbours, np.where(is_arc, steps, np.inf).astype(np.float32)
