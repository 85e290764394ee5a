"""Height and control maps for the importer of Terrain3D, a Godot addon.

Its version 1.0 takes a position in metres, clamps it, and moves the image to a region's corner.
Version 1.1 takes it in vertices. So the images are padded to whole regions, and imported while the
vertex spacing is still 1: then both put them in the same place.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import OpenEXR

from navcore import InputError
from navcore.arrays import Floats32
from navcore_bake.mesh.samples import filled
from navcore_tools.export.chunk import Chunk
from navcore_tools.export.outputs import exporting, settings_path, to_type, write_settings
from navcore_tools.export.structures import write_beside

# What Terrain3D allows.
_SPACINGS = 0.25, 100.0
_REGION_SIZES = 256, 512, 1024, 2048  # from its default up
_REGIONS_EACH_WAY = 16
_FURTHEST_POSITION = 8192
# Bits of its control map.
_AUTO_SHADED, _HOLE = np.uint32(1), np.uint32(4)


def write_terrain3d(
    path: Path, heights: Floats32, cell_size: float, structures: Sequence[Chunk] = ()
) -> list[str]:
    """Write the height map, the control map and their settings. Returns the lines to print."""
    if not _SPACINGS[0] <= cell_size <= _SPACINGS[1]:
        raise InputError(
            f"Terrain3D's vertices are {_SPACINGS[0]:g} to {_SPACINGS[1]:g} m apart, and this "
            f"map's cells are {cell_size:g} m; bake it with a --cell-size in that range"
        )
    rows, columns = heights.shape
    region = _region_size(rows, columns)
    # The map's southern row lies at z = 0, and so is the first row of a region.
    north = (1 - rows) % region
    padding = (north, region - 1), (0, -columns % region)
    position = [0, 1 - rows - north]
    is_hole = np.pad(np.isnan(heights), padding, constant_values=True)
    control = path.with_suffix(".control.exr")
    settings = {
        "heights": path.name,
        "control": control.name,
        "region_size": region,
        "import_position": position,
        "vertex_spacing": cell_size,
        "height_range": [float(np.nanmin(heights)), float(np.nanmax(heights))],
    }
    with exporting(settings_path(path)) as create:
        _write_exr(create(path), np.pad(filled(heights), padding, "edge"))
        _write_exr(create(control), (is_hole * _HOLE | _AUTO_SHADED).view(np.float32))
        keys, written = write_beside(create, path, structures)
        write_settings(create(settings_path(path)), "terrain3d", settings | keys)
    return [
        f"Import with Region Size {region}, Vertex Spacing 1, Import Position {to_type(*position)}",
        f"After the import, set Vertex Spacing to {to_type(cell_size)}",
        f"wrote {path}, the Height File",
        f"wrote {control}, the Control File, which masks holes and padding",
        *written,
        f"wrote {settings_path(path)}",
    ]


def _region_size(rows: int, columns: int) -> int:
    for size in _REGION_SIZES:
        reach = size * _REGIONS_EACH_WAY
        if columns <= reach and rows - 1 <= min(reach, _FURTHEST_POSITION):
            return size
    raise InputError(
        f"Terrain3D's importer places at most {_FURTHEST_POSITION + 1:,} rows and {reach:,} "
        f"columns, and this map has {rows:,} and {columns:,}; bake it with a larger --cell-size"
    )


def _write_exr(file: BinaryIO, pixels: Floats32) -> None:
    """Write a lossless EXR with the one channel that Godot reads as FORMAT_RF."""
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    OpenEXR.File(header, {"R": np.ascontiguousarray(pixels)}).write(file)
