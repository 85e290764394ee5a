"""The Godot addon beside Godot's own avoidance: python -m tests.benchmarks.godot [--window]

NAVCORE_TEST_GODOT names the executable. Headless, the crowd's textures are made but no driver takes
them; with --window one does. Nothing is drawn in either case.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np

from navcore_bake.pipeline import bake_map
from navcore_bridge.processes import server_process
from tests.bridge.godot.project import Project
from tests.terrain import write_dem


def measure(folder, agents, has_window):
    project, path = Project(os.environ["NAVCORE_TEST_GODOT"], folder), folder / "flat.nav"
    dem = write_dem(folder / "flat.tif", np.full((101, 101), 100.0), 10.0)
    bake_map(dem, path, ("adult",), "none")
    display = ["--disable-render-loop", "--audio-driver", "Dummy"] if has_window else ["--headless"]
    with server_process(path) as address:
        script = "--script", "benchmark.gd", "--", f"--address={address}", f"--agents={agents}"
        output = project.run(*display, "--fixed-fps", "60", *script, seconds=300)
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=10_000)
    parser.add_argument("--window", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        found = measure(Path(folder), options.agents, options.window)
    if not found["swerves"]:
        raise SystemExit("Godot's avoidance changed no velocity, so it cannot have run")
    times = {side: np.array(values) for side, values in found["times"].items()}
    addon, peer = times["addon"], times["avoidance"] - np.median(times["idle"])
    print(f"{found['agents']:,} agents, of which {found['walking']:,} still walked at the end")
    for name, values in ("The addon, all frames of a tick", addon), ("Godot's avoidance", peer):
        print(f"{name}: median {np.median(values):.2f} ms, worst {values.max():.2f} ms")
    print(f"Ratio of the medians: {np.median(addon) / np.median(peer):.3f} (target: under 0.1)")


if __name__ == "__main__":
    main()
