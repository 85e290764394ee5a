"""A cost surface, against GRASS's r.walk: python -m tests.benchmarks.rwalk DEM.tif [SIDE]

The DEM is mirrored out to SIDE cells square, 1200 by default. Each tool starts from its own format,
a baked map or a GRASS location, and is timed as whole processes. It needs Debian's grass-core.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio

from tests.commands import NAVCORE
from tests.terrain import mirrored, write_dem

ROUNDS = 7


def run(command, folder, environment=None):
    """Seconds by the clock, and of CPU."""
    began, before = time.perf_counter(), os.times()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = os.times()
    return time.perf_counter() - began, sum(after[2:4]) - sum(before[2:4])


def grass_session(folder):
    """The environment of a ready location, so that GRASS's own start is not counted."""
    run(["grass", "-c", "dem.tif", "-e", "location"], folder)
    home = subprocess.check_output(["grass", "--config", "path"], text=True).strip()
    (folder / "gisrc").write_text(
        f"GISDBASE: {folder}\nLOCATION_NAME: location\nMAPSET: PERMANENT\n"
    )
    session = os.environ | {
        "GISBASE": home,
        "GISRC": str(folder / "gisrc"),
        "PATH": f"{home}/bin:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": f"{home}/lib",
        "GRASS_OVERWRITE": "1",
        "GRASS_VERBOSE": "0",
    }
    run(["r.in.gdal", "input=dem.tif", "output=dem"], folder, session)
    run(["g.region", "raster=dem"], folder, session)
    run(["r.mapcalc", "expression=friction = 0.0"], folder, session)
    return session


def contenders(folder, start):
    """Commands and their environments, in the order in which they must run."""
    session = grass_session(folder)
    # An installed package has its bytecode, which the first round writes here.
    installed = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    installed.pop("PYTHONDONTWRITEBYTECODE", None)
    walk = "elevation=dem", "friction=friction", "output=cost", f"start_coordinates={start}"
    export = "map.nav", f"--from={start}", "--crs=source", "-o", "ours.tif"
    return {
        "navcore": ([NAVCORE, "export", "cost", *export], installed),
        "r.walk": (["r.walk", *walk, "memory=4000"], session),
        "r.out.gdal": (["r.out.gdal", "-c", "input=cost", "output=theirs.tif"], session),
    }


def main(dem, folder, side=1200):
    with rasterio.open(dem) as source:
        heights = mirrored(source.read(1).astype(np.float32), side)
        write_dem(folder / "dem.tif", heights, crs=source.crs, transform=source.transform)
        start = "{:.3f},{:.3f}".format(*source.xy(side // 2, side // 2))
    run([NAVCORE, "bake", "dem.tif", "-o", "map.nav", "--profile=langmuir", "--learn=none"], folder)
    commands = contenders(folder, start)
    rounds = [
        {name: run(command, folder, setting) for name, (command, setting) in commands.items()}
        for _ in range(1 + ROUNDS)
    ][1:]
    with rasterio.open(folder / "ours.tif") as ours, rasterio.open(folder / "theirs.tif") as theirs:
        np.testing.assert_allclose(ours.read(1), theirs.read(1), rtol=1e-6)
        gap = np.abs(ours.read(1) - theirs.read(1)).max()
    print(f"{side} x {side} cells; the surfaces differ by at most {gap:.2g} s; medians of {ROUNDS}")
    for names in ["navcore"], ["r.walk"], ["r.walk", "r.out.gdal"]:
        clock, cpu = np.array([[one[name] for name in names] for one in rounds]).sum(axis=1).T
        print(
            f"{' + '.join(names):20}{statistics.median(clock):6.2f} s "
            f"({clock.min():.2f} to {clock.max():.2f}), {statistics.median(cpu):.2f} s of CPU"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch), *map(int, sys.argv[2:]))
