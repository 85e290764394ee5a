"""Draws queries whose ends were in no model's training data."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from navcore import InputError, limits
from navcore.arrays import Ints
from navcore.internal.search import ProfileGraph
from navcore.storage.manifest import model_member


class Sampling(NamedTuple):
    paths: int  # on each map
    ends: int | None  # how many cells they share, or None if each has its own
    seed: int

    def check(self) -> None:
        limits.ROUTES.check(self.paths)
        if self.ends is not None and self.ends * (self.ends - 1) < self.paths:
            raise InputError(f"{self.ends} ends have under {self.paths} pairs; raise --ends")


def held_out_queries(
    name: str, graph: ProfileGraph, models: Iterable[str], sampling: Sampling, map_number: int
) -> Ints:
    """(paths, 2) starts and goals, in the largest component, so that a path joins each pair."""
    components = graph.reach.components[: graph.space.node_count]  # A waypoint is no end.
    cells = np.flatnonzero(components == np.bincount(components[components >= 0]).argmax())
    for model in models:
        member = model_member(graph.profile.name, model, "seen.npy")
        count = graph.model(model).info.seen
        cells = np.setdiff1d(cells, graph.shared.members.array(member, np.int64, (count,)))
    if len(cells) < (sampling.ends or 2):
        raise InputError(f"{name} has only {len(cells)} joined cells that no model has trained on")
    # The stream differs from the dataset's, which the same seed also starts.
    random = np.random.default_rng([sampling.seed, map_number, 1])
    if sampling.ends is not None:
        cells = random.choice(cells, sampling.ends, replace=False)
    pairs = len(cells) * (len(cells) - 1)
    chosen = random.choice(pairs, sampling.paths, replace=pairs < sampling.paths)
    goals, steps = np.divmod(chosen, len(cells) - 1)
    return np.column_stack([cells[(goals + steps + 1) % len(cells)], cells[goals]])
