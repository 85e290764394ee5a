"""The model stage: training data, a network trained on it, and that network as ONNX."""

from navcore.cli.progress import Report
from navcore.inference import FEATURE_VERSION
from navcore.planning.layer import Layer
from navcore.storage.manifest import ModelInfo, model_member
from navcore_bake.heuristic.dataset import anchor_fields, sample_costs
from navcore_bake.stages import Parts

MODEL = "anchor-mix"
_SEED = 0


def bake_model(layer: Layer, graph_key: str, report: Report) -> tuple[ModelInfo, Parts]:
    report("exact fields to the anchors", 0.15)
    anchors = anchor_fields(layer)
    report("training data", 0.3)
    data = sample_costs(layer, len(anchors), _SEED)
    report("training the heuristic", 0.55)
    from navcore_bake.heuristic import anchor_mix  # Only this needs torch.

    network, error = anchor_mix.train(anchors, data, _SEED)
    identity = {"map": graph_key, "profile": layer.profile.name, "features": FEATURE_VERSION}
    parts: Parts = {
        "anchors.npy": anchors,
        "model.onnx": anchor_mix.export(network, len(anchors), identity),
        **{f"training/{name}.npy": array for name, array in data._asdict().items()},
    }
    members = {model_member(layer.profile.name, MODEL, part): parts[part] for part in parts}
    return ModelInfo(identity, len(anchors), error), members
