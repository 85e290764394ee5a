"""Reproduces the study of docs/study.md: python examples/04_study.py DEM_FOLDER OUT_FOLDER

It takes under an hour on two cores, and 2 GB of disk. Run again, it goes on where it stopped.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

SIDE, CELL = 300, 30
# The file, and the row and column of the north-west corner.
CUTS = {
    "tujunga-ridges": ("bigtujunga_srtm30_utm.tif", 150, 600),
    "tujunga-front": ("bigtujunga_srtm30_utm.tif", 343, 0),
    "exploradores": ("exploradores_aster30.tif", 300, 60),
    "st-helens": ("sthelens_usgs30.dem", 70, 13),
    "canyon": ("topocalc_albers30.tif", 350, 500),
    "plateau": ("topocalc_albers30.tif", 750, 450),
    "olympic-hills": ("N48W125.hgt.zip", 1300, 1500),
    "olympic-lowland": ("N48W125.hgt.zip", 1700, 1050),
}
# The one source in degrees is cut from this grid instead of its own.
OLYMPIC_GRID = "EPSG:32610", rasterio.Affine(CELL, 0, 350_000, 0, -CELL, 5_380_000)


def cut(source: Path, row: int, column: int, path: Path) -> None:
    with rasterio.open(source) as dem:
        crs, grid = OLYMPIC_GRID if dem.crs.is_geographic else (dem.crs, dem.transform)
        place = {"crs": crs, "transform": grid @ rasterio.Affine.translation(column, row)}
        shape = {"width": SIDE, "height": SIDE, "dtype": "float32"}
        resampling = Resampling.bilinear if dem.crs.is_geographic else Resampling.nearest
        with WarpedVRT(dem, resampling=resampling, **place, **shape) as window:
            heights = window.read(masked=True).filled(np.nan)
    with rasterio.open(path, "w", "GTiff", count=1, nodata=np.nan, **place, **shape) as output:
        output.write(heights)


def navcore(*arguments: object) -> None:
    started = time.monotonic()
    if status := subprocess.call([sys.executable, "-P", "-m", "navcore", *map(str, arguments)]):
        sys.exit(status)
    print(f"navcore {arguments[0]} took {time.monotonic() - started:.0f} s\n", flush=True)


def main(dems: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    maps = [out / f"{name}.nav" for name in CUTS]
    for path, (file, row, column) in zip(maps, CUTS.values(), strict=True):
        cut(dems / file, row, column, path.with_suffix(".tif"))
        navcore("bake", path.with_suffix(".tif"), "-o", path, "--profile=length", "--learn=none")
    navcore("dataset", *maps, "-o", out / "dataset")
    for model in ("mlp-cost", "mlp-factor"):
        navcore("train", *maps, "--data", out / "dataset", "--model", model)
    planners = "--planner=learned", "--planner=learned-bidirectional"
    models = "--model=mlp-cost", "--model=mlp-factor"
    # A heuristic map takes a second, so the paths share their ends: 81 cells have 6,480 pairs.
    navcore(
        "evaluate", *maps, "-o", out / "results", *planners, *models, "--paths=6350", "--ends=81"
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
