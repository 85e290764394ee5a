"""The study's heuristics. A model's is inferred for all nodes at once, in a batch for each goal."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats32, Ints
from navcore.internal.search import (
    ALL_PRESENT,
    CPU,
    Device,
    Heuristic,
    LearnedHeuristic,
    PortableModel,
    Session,
)
from navcore_bake.portable.fitting import untuned_info
from navcore_research.level_study.features import contexts, features
from navcore_research.level_study.levels import LANDMARKS, StudyLevel
from navcore_research.level_study.searching import Bound


class StudyHeuristic(NamedTuple):
    """A heuristic for some goals on one level."""

    heuristic: Heuristic
    seconds: float = 0.0  # of CPU time, to infer for one goal


def bound(level: StudyLevel, line: bool = True, landmarks: bool = False) -> StudyHeuristic:
    """The straight-line bound, the landmarks' bound, or the larger of the two."""
    parts = level.graph.points, level.ground.potentials, level.ground.quantum
    return StudyHeuristic(Bound(*parts, line, landmarks, np.zeros(1, np.int64)))


def corrected(level: StudyLevel, goals: Ints, onnx: bytes) -> StudyHeuristic:
    """The straight line, times a model's factor."""
    graph, nodes = level.graph, level.ground.nodes
    session, context = Session(onnx, CPU, {}), contexts(graph)

    def infer(goal: Ints) -> Floats32:
        pairs = features(graph.points, context, nodes, goal.repeat(len(nodes)))
        return np.asarray(session.run({"features": pairs}) * pairs[:, 0])

    return _tabled(level, goals, infer)


def portable(level: StudyLevel, goals: Ints, onnx: bytes) -> StudyHeuristic:
    ground = level.ground
    info, points = untuned_info(LANDMARKS), ground.points * np.float32(ground.open_rate())
    model = PortableModel(onnx, ground.potentials, points, ground.quantum, info, Device("cpu"))
    model.warm_up()
    return _tabled(level, goals, lambda goal: model.infer(model.keys(goal), slice(0, model.width)))


def perfect(level: StudyLevel, goals: Ints) -> StudyHeuristic:
    """The true costs, by a whole Dijkstra from the goal."""
    return _tabled(level, goals, lambda goal: level.graph.costs_from(goal).astype(np.float32))


def _tabled(level: StudyLevel, goals: Ints, infer: Callable[[Ints], Floats32]) -> StudyHeuristic:
    targets, began = np.unique(goals), time.thread_time()
    rows = np.vstack([infer(target) for target in targets[:, None]])
    seconds, table = (time.thread_time() - began) / len(targets), level.ground.potentials
    scratch = np.zeros(2, np.int64), np.zeros_like(table[:1])
    return StudyHeuristic(
        LearnedHeuristic(2 * targets, rows, True, False, table, ALL_PRESENT, 1.0, 1.0, *scratch),
        seconds,
    )
