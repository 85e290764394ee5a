"""Small scenarios on ground whose answers can be worked out by hand."""

import csv
from pathlib import Path

import numpy as np

FORMATS = Path(__file__).parent / "formats"
EXAMPLES = Path(__file__).parents[1] / "examples/scenarios"

# One walker crosses 300 m. Tests change it as `--set` does.
WALK = """
end = "30 min"
step = 1
record_every = 1
[terrain]
source = "ground.tif"
[places.west]
at = [50, 100]
[places.east]
at = [350, 100]
[groups.walkers]
role = "traveller"
start = "west"
goal = "east"
"""


def ground(height=lambda x, y: 0 * x):
    """400 by 200 m in cells of 10 m, from a function of local x and y."""
    return np.float32(height(*np.meshgrid(np.arange(41) * 10.0, np.arange(21)[::-1] * 10.0)))


def knoll(x, y):
    return 10 * np.exp(-((x - 150) ** 2 + (y - 100) ** 2) / 50**2)


def events_of(outcome, kind):
    return [event for event in outcome.events if event.kind == kind]


def rows_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
