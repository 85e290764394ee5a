"""From maps to a portable model's file, and from that file into other maps."""

from collections.abc import Sequence
from pathlib import Path

import navcore
from navcore.internal.maps import graphs_of
from navcore.internal.search import ProfileGraph
from navcore.progress import Report
from navcore.storage.drafts import drafting
from navcore.storage.manifest import ModelInfo
from navcore_bake.attached import attach
from navcore_bake.extras import require_training
from navcore_bake.learning import PORTABLE, Training
from navcore_bake.portable.fitting import fit_portable, read_portable
from navcore_bake.portable.model_graph import model_graph_of
from navcore_bake.stages import Parts


def write_portable(
    maps: Sequence[Path], profile: str | None, output: Path, training: Training, report: Report
) -> None:
    """Train a portable model on one profile of each map, or on all their profiles."""
    if output.suffix.lower() != ".onnx":  # So a slip cannot cost a map.
        raise navcore.InputError(f"-o must name a .onnx file, not {output}")
    graphs = [model_graph_of(graph) for path in maps for graph in _graphs(path, profile)]
    require_training("navcore train")
    from navcore_bake.portable.network import portable_onnx
    from navcore_bake.portable.training import train_portable

    with drafting(output) as file:  # First, so that no training is lost to a bad folder.
        file.write(portable_onnx(train_portable(graphs, training, report)))


def attach_portable(
    path: Path, file: Path, profile: str | None, report: Report
) -> dict[str, ModelInfo]:
    """Attach a model to one profile of a map, or to all. Returns its tuning for each."""
    onnx, graphs = read_portable(file), _graphs(path, profile)
    fitted: dict[str, tuple[ModelInfo, Parts]] = {}
    while graphs:  # Each is let go, since Windows cannot replace a file that is mapped.
        name = graphs[0].profile.name
        report(f"{name}: trying the model", len(fitted) / (len(fitted) + len(graphs)))
        fitted[name] = fit_portable(graphs.pop(0), onnx)
    for name, (info, parts) in fitted.items():
        attach(path, name, PORTABLE, info, parts)
    return {name: info for name, (info, _) in fitted.items()}


def load_with_profile(path: Path, profile: str | None, device: str = "cpu") -> navcore.Map:
    """Load a map, and refuse it by its path if it lacks the profile."""
    baked = navcore.load(path, device=device)
    if profile is not None and profile not in baked.profiles:
        raise navcore.InputError(
            f"{path} has no profile {profile!r}, only {', '.join(baked.profiles)}"
        )
    return baked


def _graphs(path: Path, profile: str | None) -> list[ProfileGraph]:
    baked = load_with_profile(path, profile)
    return [graphs_of(baked).baked(name) for name in baked.profiles if profile in (None, name)]
