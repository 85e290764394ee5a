"""Viewsheds, against GRASS's and GDAL's: python -m tests.benchmarks.sight DEM [OBSERVERS]

The observers are the highest summit and 8 seeded random cells, with navcore's default heights and
refraction and no limit of range. Every tool gets the baked map's heights. GDAL runs twice: as the
installed command, and as the library in rasterio. It needs Debian's gdal-bin and grass-core.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio

import navcore
from navcore_bake.pipeline import bake_map
from tests.benchmarks.rwalk import grass_session, run
from tests.oracles.sight import gdal_viewshed, sees_over_bilinear_ground
from tests.terrain import centres, ground_nodes, write_dem

GAZE = EYE, TARGET, REFRACTION = 1.7, 1.7, 1 / 7
DISPUTES = 300  # sampled for each observer and pair of tools


def band(path):
    with rasterio.open(path) as dataset:
        return dataset.read(1)


def timed(call):
    began = time.process_time()
    return call(), time.process_time() - began


def viewsheds(terrain, node, folder, session):
    """By tool: what it calls visible, and its seconds of CPU."""
    with rasterio.open(folder / "dem.tif") as dem:
        x, y = map(float, dem.xy(*divmod(node, dem.width)))
    gaze = f"observer_elevation={EYE} target_elevation={TARGET} refraction_coeff={REFRACTION}"
    grass = f"r.viewshed -crb input=dem output=seen coordinates={x},{y} {gaze} memory=2000"
    _, grass_seconds = run(grass.split(), folder, session)
    run(["r.out.gdal", "-cf", "input=seen", "output=grass.tif"], folder, session)
    gdal = f"gdal_viewshed -ox {x} -oy {y} -oz {EYE} -tz {TARGET} -cc {1 - REFRACTION}"
    _, gdal_seconds = run([*gdal.split(), "dem.tif", "gdal.tif"], folder)
    return {
        "navcore": timed(lambda: terrain.viewshed(centres(terrain, node), threads=1) > 0),
        "r.viewshed": (band(folder / "grass.tif") == 1, grass_seconds),
        "gdal_viewshed": (band(folder / "gdal.tif") > 0, gdal_seconds),
        f"GDAL {rasterio.__gdal_version__}": timed(
            lambda: gdal_viewshed(folder / "dem.tif", folder / "library.tif", x, y, *GAZE)
        ),
    }


def tally(terrain, node, first, second, random):
    """The cells that two tools dispute, that either sees, and that a dense walk gives the first."""
    ground, eye = np.isfinite(terrain.heights), divmod(node, terrain.shape[1])
    disputed = np.argwhere((first != second) & ground)
    verdicts = [
        sees_over_bilinear_ground(terrain.heights, terrain.cell_size, eye, cell, *GAZE)
        == first[*cell]
        for cell in random.permutation(disputed)[:DISPUTES]
    ]
    return len(disputed), (first | second)[ground].sum(), len(disputed) * np.mean(verdicts or [0])


def main(dem, folder, count=8):
    bake_map(Path(dem), folder / "map.nav", ("length",), "none")
    terrain, random = navcore.load(folder / "map.nav"), np.random.default_rng(0)
    # GDAL takes nodata for a height, and one so low hides nothing.
    heights, ground = np.nan_to_num(terrain.heights, nan=-9999), np.isfinite(terrain.heights)
    write_dem(folder / "dem.tif", heights, terrain.cell_size, nodata=-9999)
    session, nodes = grass_session(folder), [heights.argmax(), *ground_nodes(terrain, random, count)]
    terrain.viewshed(centres(terrain, nodes[0]), max_distance=0)  # Loads the kernels.
    looks = {node: viewsheds(terrain, node, folder, session) for node in map(int, nodes)}
    print(f"{terrain}\n\n| Tool | Ground in view | CPU, mean | Slowest |\n" + "| --- " * 4 + "|")
    for tool in (tools := looks[nodes[0]]):
        seen, seconds = zip(*(look[tool] for look in looks.values()), strict=True)
        share = np.mean([one[ground] for one in seen])
        print(f"| {tool} | {share:.2%} | {np.mean(seconds):.3f} s | {max(seconds):.3f} s |")
    columns = "All cells | Summit | Worst observer | Cells that either sees | First is right"
    print(f"\n| Tools | {columns} |\n" + "| --- " * 6 + "|")
    for a, b in itertools.combinations(tools, 2):
        rows = [tally(terrain, node, look[a][0], look[b][0], random) for node, look in looks.items()]
        disputed, either, won = np.transpose(rows)
        agreed = 1 - disputed / ground.sum()
        shares = agreed.mean(), agreed[0], agreed.min(), 1 - disputed.sum() / either.sum()
        figures = " | ".join(f"{share:.2%}" for share in shares)
        print(f"| {a} and {b} | {figures} | {won.sum() / max(disputed.sum(), 1):.0%} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch), *map(int, sys.argv[2:]))
