"""One of the paper's networks as a part of a map."""

import torch

from navcore.internal.search import FEATURE_VERSION, ProfileGraph
from navcore.progress import Report
from navcore.storage.drafts import scratch_folder
from navcore.storage.manifest import ModelInfo, model_member
from navcore_bake.learning import Training
from navcore_bake.networks import PRODUCTS_PER_WORK, to_onnx
from navcore_bake.stages import Parts
from navcore_research.paper.dataset import Dataset
from navcore_research.paper.network import PRODUCTS, WIDTHS, HeuristicMaps
from navcore_research.paper.sampling import SHARE, make_dataset
from navcore_research.paper.training import TrainedNetwork, train

# A bake samples no more than the paper's 9,000 cells, and their fields cover no more than this.
_MOST_SAMPLES, _FIELD_CELLS = 9_000, 9_000 * 300**2


def bake_mlp(
    graph: ProfileGraph, model: str, settings: Training, report: Report
) -> tuple[ModelInfo, Parts]:
    """Train a network for one map alone, from a dataset that is not kept."""
    share = min(SHARE, min(_MOST_SAMPLES, _FIELD_CELLS / graph.node_count) / graph.node_count)
    with scratch_folder() as folder:
        make_dataset(
            {"the map": graph},
            folder,
            share,
            settings.seed,
            lambda label, done: report(label, 0.1 + 0.2 * done),
        )
        data = Dataset(folder)
        trained = train(data, model, settings, lambda label, done: report(label, 0.3 + 0.5 * done))
        return parts_by_map(data, model, trained)[0]


def parts_by_map(
    data: Dataset, model: str, trained: TrainedNetwork
) -> list[tuple[ModelInfo, Parts]]:
    index = data.index
    identity = {
        "map": " ".join(entry.key for entry in index.maps),  # in the order of their ids
        "profile": index.profile,
        "features": FEATURE_VERSION,
    }
    examples = {
        "ends": torch.zeros(2, 4),
        "backward": torch.zeros(2),
        "table": torch.zeros(5, 4),
        "cells": torch.arange(3),
    }
    onnx = to_onnx(HeuristicMaps(trained.network), examples, identity)
    return [
        (
            ModelInfo(
                identity,
                dense=True,
                work_per_value=PRODUCTS / PRODUCTS_PER_WORK,
                bytes_per_value=4 * sum(WIDTHS),
                error=trained.errors[map_id],
                seen=len(samples),
                map_id=map_id,
                symmetric=index.symmetric,
            ),
            {
                model_member(index.profile, model, "model.onnx"): onnx,
                model_member(index.profile, model, "seen.npy"): samples["node"].copy(),
            },
        )
        for map_id, samples in enumerate(data.samples)
    ]
