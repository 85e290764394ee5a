"""The names of the models, and the settings of their training."""

from typing import NamedTuple

MIX = "landmark-mix"
MLPS = ("mlp-cost", "mlp-factor")
PORTABLE = "portable"


class Training(NamedTuple):
    samples: int = 3_000_000  # the budget of one of the MLPS, or of the portable model
    seed: int = 0
    device: str = "auto"
