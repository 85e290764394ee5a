"""Opens a source of any kind."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from navcore import checks
from navcore.arrays import Floats32
from navcore.storage.manifest import TerrainInfo
from navcore_bake.terrain.grid import bake_terrain
from navcore_bake.terrain.moving_ai import is_moving_ai, read_moving_ai
from navcore_bake.terrain.raster import RasterOptions, open_dem, sha256_of


class Source(NamedTuple):
    hashes: dict[str, str]  # by file
    read: Callable[[], tuple[TerrainInfo, Floats32]]


@contextlib.contextmanager
def open_source(path: Path, options: RasterOptions) -> Iterator[Source]:
    if options.cell_size is not None:
        checks.number(options.cell_size, "--cell-size", 1e-3, 1e6)
    if options.z_scale is not None:
        checks.finite(options.z_scale, "--z-scale")
    if is_moving_ai(path):
        terrain = read_moving_ai(path, options)
        yield Source({path.name: sha256_of(path)}, lambda: terrain)
        return
    with open_dem(path, options) as dem:
        yield Source(dem.hashes, lambda: bake_terrain(dem, options))
