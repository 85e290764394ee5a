"""The names of the models, and the settings of their training."""

from typing import NamedTuple

MIX = "landmark-mix"
MLPS = ("mlp-cost", "mlp-factor")


class Training(NamedTuple):
    samples: int = 3_000_000  # the budget of one of the MLPS
    seed: int = 0
    device: str = "auto"
