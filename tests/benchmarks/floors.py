"""`python -m tests.benchmarks.floors MAP.bsp...` tells how well Quake maps' floors are joined."""

import sys
import time
from collections import Counter
from pathlib import Path

from navcore_bake.level.options import LevelOptions
from navcore_bake.level.reading import read_level
from tests.levels import spawns_joined

KINDS = "drop", "jump", "teleporter", "lift", "jump_pad"

if __name__ == "__main__":
    read_level(Path(sys.argv[1]), LevelOptions())  # loads the kernels
    for path in map(Path, sys.argv[1:]):
        began = time.process_time()
        level = read_level(path, LevelOptions())
        seconds, joined = time.process_time() - began, spawns_joined(level)
        pairs = f"{joined.sum() - joined.trace()} of {joined.size - len(joined)}"
        links = Counter(link.kind for link in level.floorplan.links)
        counts = len(level.floorplan.floors), *(links[kind] for kind in KINDS), len(level.doors)
        row = path.stem, pairs, *(f"{count:,}" for count in counts), f"{seconds:.2f}"
        print("|", " | ".join(row), "|")
