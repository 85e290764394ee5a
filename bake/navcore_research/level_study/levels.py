"""The study's levels: each one's graph and landmarks, and which of them a model may see."""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from navcore import InputError
from navcore.arrays import Floats, Ints
from navcore.internal.search import MOST_QUANTA, new_arcs, potentials
from navcore_bake.level.bsp import read_bsp
from navcore_bake.portable.model_graph import ModelGraph
from navcore_research.level_study.centroids import FloorGraph, floor_graph
from navcore_research.level_study.searching import arc_lists

LANDMARKS = 16


@dataclass(frozen=True, eq=False)
class StudyLevel:
    name: str
    graph: FloorGraph
    ground: ModelGraph
    landmark_seconds: float  # of CPU time


class Split(NamedTuple):
    training: list[StudyLevel]
    validation: list[StudyLevel]
    unseen: list[StudyLevel]


def read_levels(folder: Path) -> list[StudyLevel]:
    """Read a folder's .bsp maps in order of name. One that is there in two formats counts once."""
    levels: list[StudyLevel] = []
    paths = (path for path in folder.glob("*") if path.suffix.lower() == ".bsp")
    for path in sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(9), path.stem)):
        graph = floor_graph(read_bsp(path), path.name)
        if not any(np.array_equal(graph.points, other.graph.points) for other in levels):
            levels.append(level_of(path.stem, graph))
    if len(levels) < 3:
        raise InputError(
            f"the study needs three different .bsp maps, and {folder} has {len(levels)}"
        )
    return levels


def split(levels: list[StudyLevel]) -> Split:
    """Split levels into a half, a sixth and a third, in order, so that episodes stay together."""
    first = len(levels) // 2
    second = first + max(len(levels) // 6, 1)
    return Split(levels[:first], levels[first:second], levels[second:])


def level_of(name: str, graph: FloorGraph) -> StudyLevel:
    """Prepare a level's graph for the study, with landmarks by farthest-point sampling."""

    def field(nodes: Ints, backwards: bool) -> Floats:
        return graph.costs_from(nodes)

    def fields(nodes: Ints, backwards: bool) -> Floats:
        return np.array([graph.costs_from(node[None]) for node in nodes])

    began, count = time.process_time(), len(graph.points)
    landmarks = [graph.costs_from(np.zeros(1, np.int64)).argmax(0, keepdims=True)]
    quantum = graph.costs_from(landmarks[0]).max() * 1.5 / MOST_QUANTA
    while len(landmarks) < LANDMARKS:
        landmarks.append(graph.costs_from(np.concatenate(landmarks)).argmax(0, keepdims=True))
    table = potentials(field, landmarks, count, quantum)
    seconds, arcs = time.process_time() - began, arc_lists(graph)
    ground = ModelGraph(
        *(table, graph.points.astype(np.float32), quantum, float(np.median(arcs.costs))),
        *(np.arange(count), fields, (arcs, arcs), new_arcs(count)),
    )
    return StudyLevel(name, graph, ground, seconds)
