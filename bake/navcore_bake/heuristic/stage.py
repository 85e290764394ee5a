"""The model stage for `landmark-mix`: lessons, a network trained on them, and that as ONNX."""

import numpy as np
import torch

from navcore.cli.progress import Report
from navcore.inference.model import FEATURE_VERSION
from navcore.planning.layer import Layer
from navcore.storage.manifest import ModelInfo, model_member
from navcore_bake.heuristic import landmark_mix
from navcore_bake.heuristic.lessons import Lessons, prepare_lessons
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
        error=_held_out_error(layer, network, lessons),
        seen=len(lessons.targets),
    )
    return info, {model_member(layer.profile.name, MIX, part): parts[part] for part in parts}


@torch.no_grad()
def _held_out_error(layer: Layer, network: landmark_mix.LandmarkMix, lessons: Lessons) -> float:
    count, samples = lessons.costs.shape[:2]
    if not count:
        return 0.0
    fields = torch.arange(max(int(landmark_mix.HELD_OUT * count), 1))
    ends = torch.tensor(layer.potentials[lessons.targets[: len(fields)]].astype(np.float32))
    weights = network(ends, torch.tensor(lessons.backward[: len(fields)]).float())
    falls = landmark_mix.falls_to(layer.potentials, lessons, fields, torch.arange(samples))
    guesses = landmark_mix.mixed(weights, falls[:, ::9]).numpy() * layer.info.graph.quantum
    return float(np.abs(guesses / lessons.costs[: len(fields), :, 0] - 1).mean())
