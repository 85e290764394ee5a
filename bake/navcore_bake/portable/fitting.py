"""Fits a trained portable model to a map. It takes a few searches, and no torch."""

import math
from pathlib import Path

import msgspec
import numpy as np

from navcore import InputError, MapError
from navcore.internal.search import (
    CPU,
    IDENTITY,
    OPEN_RATE,
    Device,
    PortableModel,
    ProfileGraph,
    Session,
)
from navcore.storage.manifest import ModelInfo, model_member
from navcore_bake.attached import ground_key
from navcore_bake.files import opened
from navcore_bake.learning import PORTABLE
from navcore_bake.portable.model_graph import model_graph_of
from navcore_bake.stages import Parts
from navcore_bake.trials import TrialQueries, heuristic_error

_LARGEST_FILE = 16 << 20  # The format's; navcore's own are a thousandth of it.
# A blend weight of 0 leaves the landmarks' bound, so some tuning is always accurate.
_BLEND_WEIGHTS = 1.0, 0.5, 0.0
_WEIGHTS = 1.0, 1.01, 1.02, 1.035, 1.05, 1.08, 1.12, 1.2, 1.3

_MOST_QUERIES, _LEAST_QUERIES, _QUERY_NODES = 256, 4, 6_000_000
_TEST_GOALS = 4


def read_portable(path: Path) -> bytes:
    """The file's bytes, once they have proved to be a model that this version can run."""
    with opened(path) as file:
        onnx = file.read(_LARGEST_FILE + 1)
    metadata = _metadata(onnx)
    if metadata.get("format") != IDENTITY["format"]:
        raise InputError(
            f"{path} is damaged or not a portable model; `navcore train --model portable` makes one"
        )
    if (version := metadata.get("features", "")) != IDENTITY["features"]:
        raise InputError(f"{path} has features of version {version[:20]!r}; upgrade navcore")
    table, points = np.zeros((3, 16), np.uint16), np.zeros((3, 3), np.float32)
    try:
        PortableModel(onnx, table, points, 1.0, untuned_info(16), Device("cpu")).warm_up()
    except MapError:
        raise InputError(f"{path} is damaged: it does not run; train it again") from None
    return onnx


def _metadata(onnx: bytes) -> dict[str, str]:
    try:
        return Session(onnx, CPU, {}).metadata if len(onnx) <= _LARGEST_FILE else {}
    except Exception:  # ONNX Runtime's errors share no narrower base.
        return {}


def untuned_info(potentials: int) -> ModelInfo:
    """A model's entry for a map with so many landmarks. The costs were measured on one core."""
    work, memory = 2.5 + potentials / 50, 20 * potentials + 500
    return ModelInfo(IDENTITY, True, work, memory, error=1.0, seen=0)


def fit_portable(graph: ProfileGraph, onnx: bytes) -> tuple[ModelInfo, Parts]:
    """Tune a model to a graph, and return what the map is to store.

    Its weight and blend weight are those that expand the fewest nodes while staying accurate.
    """
    inputs = model_graph_of(graph)
    rate, info = inputs.open_rate(), untuned_info(inputs.potentials.shape[1])
    count = min(max(_QUERY_NODES // graph.node_count, _LEAST_QUERIES), _MOST_QUERIES)
    points, queries = inputs.points * np.float32(rate), TrialQueries(graph, count)
    # Inferences are cached by model, so each blend weight needs a model of its own.
    infos = (msgspec.structs.replace(info, blend_weight=weight) for weight in _BLEND_WEIGHTS)
    models = [
        PortableModel(onnx, inputs.potentials, points, inputs.quantum, blended, Device("cpu"))
        for blended in infos
    ]
    best = min(reversed(models), key=lambda model: _tune_weight(model, queries))
    error = heuristic_error(
        graph, best, inputs.some_nodes(_TEST_GOALS, np.random.default_rng(1))[:, None]
    )
    identity = IDENTITY | {"map": ground_key(graph)}
    info = msgspec.structs.replace(best.info, identity=identity, error=error)
    parts: Parts = {
        "model.onnx": onnx,
        "seen.npy": np.empty(0, np.int64),
        OPEN_RATE: np.array([rate], np.float32),
    }
    return info, {model_member(graph.profile.name, PORTABLE, part): parts[part] for part in parts}


def _tune_weight(model: PortableModel, queries: TrialQueries) -> float:
    """Give a model its best weight. Returns its mean expansions, or infinity if none will do."""
    best, least = model.info, math.inf
    for weight in _WEIGHTS:
        model.info = msgspec.structs.replace(best, weight=weight)
        expanded, is_accurate = queries.tuning(model)
        if not is_accurate:
            break
        if expanded < least:
            best, least = model.info, expanded
    model.info = best
    return least
