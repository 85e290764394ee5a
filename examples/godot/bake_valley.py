"""Bake the example's map: python examples/godot/bake_valley.py [MAP.nav]

It is a valley of the Jacksboro DEM that comes with matplotlib, resampled to cells of 1 m so that
a trench can be dug in it. The game builds the village.
"""

import sys
import tempfile
from pathlib import Path

import navcore_bake
from navcore.jacksboro import CREDIT, write_dem

VALLEY = -84.2082, 36.6350, -84.2052, 36.6367  # west, south, east and north

with tempfile.TemporaryDirectory() as folder:
    write_dem(dem := Path(folder, "jacksboro.tif"))
    output = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("valley.nav")
    valley = navcore_bake.bake(dem, output, bbox=VALLEY, cell_size=1, learn="none")
print(f"{CREDIT}\nwrote {valley}")
