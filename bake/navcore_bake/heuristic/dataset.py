"""What the model learns from: exact costs, from the runtime's own search."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Ints
from navcore.planning.layer import Layer
from navcore.threads import available, spread
from navcore_bake.placement import nodes_near, on_lattice

_ANCHOR_BYTES = 512 << 20  # A map too large for 64 anchors within this has fewer, down to 16.
_GOALS = 4096
_STARTS_PER_ANCHOR = 2


class Dataset(NamedTuple):
    starts: Ints
    goals: Ints
    costs: Floats32  # (goals, starts); infinite where there is no path


def anchor_fields(layer: Layer) -> Floats32:
    """(anchors, nodes): each node's exact cost to each anchor, and 0 where there is no ground."""
    rows, columns = layer.surface.heights.shape
    count = min(max(_ANCHOR_BYTES // (4 * rows * columns), 16), 64)
    ground, places = np.flatnonzero(layer.regions >= 0), on_lattice(count, columns / rows)
    anchors = [ground[chosen] for chosen in nodes_near(ground, layer.regions, columns, places)]
    fields = np.empty((len(anchors), rows * columns), np.float32)

    def fill(anchor: int) -> None:
        fields[anchor] = _single(layer.field(anchors[anchor], backwards=True), unreachable=0.0)

    spread(fill, len(anchors), available())
    return fields


def sample_costs(layer: Layer, anchors: int, seed: int) -> Dataset:
    """One field from a start prices every goal, so goals are many and starts are few."""
    random = np.random.default_rng(seed)
    ground = np.flatnonzero(layer.regions >= 0)
    starts, goals = (
        random.choice(ground, min(count, len(ground)), replace=False)
        for count in (_STARTS_PER_ANCHOR * anchors, _GOALS)
    )

    def price(start: int) -> Floats32:
        return _single(layer.field(starts[start : start + 1], backwards=False)[goals], np.inf)

    return Dataset(starts, goals, np.column_stack(spread(price, len(starts), available())))


def _single(costs: Floats, unreachable: float) -> Floats32:
    # Costs over cliffs can be astronomical, and sums of them must not overflow single precision.
    return np.where(np.isfinite(costs), np.minimum(costs, 1e18), unreachable).astype(np.float32)
