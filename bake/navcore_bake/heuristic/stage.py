"""The model stage for `landmark-mix`: draws samples, trains the network, and stores it as ONNX."""

import torch

from navcore.internal.search import FEATURE_VERSION, ProfileGraph
from navcore.progress import Report
from navcore.storage.manifest import ModelInfo, model_member
from navcore_bake.heuristic import landmark_mix
from navcore_bake.heuristic.samples import prepare_samples
from navcore_bake.learning import MIX
from navcore_bake.networks import to_onnx
from navcore_bake.stages import Parts

_WORK_PER_VALUE = 0.5  # Its activations take longer than its products.


def bake_mix(
    graph: ProfileGraph, graph_key: str, seed: int, report: Report
) -> tuple[ModelInfo, Parts]:
    report("training data", 0.15)
    samples, graph_info = prepare_samples(graph, seed), graph.info.graph
    report("training the heuristic", 0.5)
    network = landmark_mix.train(
        graph.potentials.whole(), graph_info.quantum, graph_info.typical_arc, samples, seed
    )
    identity = {"map": graph_key, "profile": graph.profile.name, "features": FEATURE_VERSION}
    examples = {"ends": torch.zeros(2, graph_info.potentials), "backward": torch.zeros(2)}
    parts: Parts = {
        "model.onnx": to_onnx(network, examples, identity),
        "seen.npy": samples.targets,
    }
    info = ModelInfo(
        identity,
        dense=False,
        work_per_value=_WORK_PER_VALUE,
        bytes_per_value=4 * 3 * landmark_mix.WIDTH,
        error=1.0,  # until the trials have tuned and measured it
        seen=len(samples.targets),
    )
    return info, {model_member(graph.profile.name, MIX, part): parts[part] for part in parts}
