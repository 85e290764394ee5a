"""Trains the portable network on several maps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from navcore import InputError
from navcore.progress import Report
from navcore_bake.heuristic.landmark_mix import search_loss
from navcore_bake.heuristic.samples import TrainingSamples
from navcore_bake.learning import Training
from navcore_bake.networks import minimise, repeatable
from navcore_bake.portable.model_graph import ModelGraph
from navcore_bake.portable.network import Portable
from navcore_bake.portable.samples import samples_on

_BATCH, _FEWEST_STEPS = 512, 20
_FEWEST_POTENTIALS = 16


class _TrainingMap(NamedTuple):
    graph: ModelGraph
    samples: TrainingSamples
    rate: float


def train_portable(graphs: Sequence[ModelGraph], training: Training, report: Report) -> Portable:
    """Train on several graphs. They take turns, so that each counts alike whatever its size."""
    maps = []
    for number, graph in enumerate(graphs):
        report("training data", 0.3 * number / len(graphs))
        maps.append(_TrainingMap(graph, samples_on(graph, training.seed), graph.open_rate()))
    maps = [one_map for one_map in maps if len(one_map.samples.targets)]
    if not maps:
        raise InputError("these maps have no paths to learn from")
    steps = max(training.samples // _BATCH, _FEWEST_STEPS)
    random = np.random.default_rng(training.seed)

    def loss_at(step: int) -> Tensor:
        report("training the portable model", 0.3 + 0.7 * step / steps)
        return _loss_on(network, maps[step % len(maps)], random)

    with repeatable(training.seed):
        network = Portable()
        minimise(network, loss_at, steps, most_norm=1.0)
    return network.eval()


def _loss_on(network: Portable, one_map: _TrainingMap, random: np.random.Generator) -> Tensor:
    graph, samples, rate = one_map
    fields, picks = (random.integers(size, size=_BATCH) for size in samples.cells.shape[:2])
    targets, cells = samples.targets[fields], samples.cells[fields, picks]
    columns = _some_columns(graph.potentials.shape[1], random)
    offsets = (graph.points[cells] - graph.points[targets, None]) * (rate / graph.quantum)
    inputs = (
        graph.potentials[targets][:, columns],
        graph.potentials[cells][..., columns],
        offsets,
        samples.backward[fields],
    )
    guesses = network.estimate(*(torch.from_numpy(part.astype(np.float32)) for part in inputs))[1]
    costs, arcs = (torch.from_numpy(part[fields, picks]) for part in (samples.costs, samples.arcs))
    return search_loss(
        *(part[None] / graph.typical_arc for part in (guesses * graph.quantum, costs, arcs))
    )


def _some_columns(count: int, random: np.random.Generator) -> np.ndarray:
    """The landmarks for a batch: at times only a few pairs, since another map may have fewer."""
    kept = count if random.random() < 0.75 else min(count, _FEWEST_POTENTIALS)
    return (2 * random.permutation(count // 2)[: kept // 2, None] + (0, 1)).ravel()
