"""The model stage for `landmark-mix`: lessons, a network trained on them, and that as ONNX."""

import numpy as np
import torch

from navcore.cli.progress import Report
from navcore.inference.model import FEATURE_VERSION
from navcore.planning.layer import Layer
from navcore.storage.manifest import ModelInfo, model_member
from navcore_bake.heuristic import landmark_mix
from navcore_bake.heuristic.lessons import prepare_lessons
from navcore_bake.learning import MIX
from navcore_bake.networks import to_onnx
from navcore_bake.stages import Parts

_WORK_PER_VALUE = 0.5  # Its activations take longer than its products.


def bake_mix(layer: Layer, graph_key: str, seed: int, report: Report) -> tuple[ModelInfo, Parts]:
    report("training data", 0.15)
    lessons, graph = prepare_lessons(layer, seed), layer.info.graph
    report("training the heuristic", 0.5)
    network = landmark_mix.train(layer.potentials, graph.quantum, graph.typical_arc, lessons, seed)
    identity = {"map": graph_key, "profile": layer.profile.name, "features": FEATURE_VERSION}
    examples = {"ends": torch.zeros(2, graph.potentials), "backward": torch.zeros(2)}
    parts: Parts = {
        "model.onnx": to_onnx(network, examples, identity),
        "seen.npy": lessons.targets,
        "training/cells.npy": lessons.cells[..., 0].astype(np.int32),
        "training/costs.npy": lessons.costs,
    }
    info = ModelInfo(
        identity,
        dense=False,
        work_per_value=_WORK_PER_VALUE,
        bytes_per_value=4 * 3 * landmark_mix.WIDTH,
        error=1.0,  # until the trials have tuned and measured it
        seen=len(lessons.targets),
    )
    return info, {model_member(layer.profile.name, MIX, part): parts[part] for part in parts}
