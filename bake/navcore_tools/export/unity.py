"""Heightmaps for Unity's Import Raw, laid out as the Unity package lays out a served map."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from navcore.arrays import Bools, Floats32
from navcore_bake.mesh import samples
from navcore_tools.export.chunk import Chunk
from navcore_tools.export.outputs import exporting, settings_path, to_type, write_settings
from navcore_tools.export.structures import write_beside

_SMALLEST, _LARGEST = 32, 4096  # squares along a terrain's side, which has one more sample
_WIDEST = 100_000  # metres: the most that Unity's inspector takes
_STEPS = 1 << 16  # Unity divides by this, so a sample never quite reaches the terrain's height.


def write_unity(
    path: Path, heights: Floats32, cell_size: float, structures: Sequence[Chunk] = ()
) -> list[str]:
    """Write a RAW heightmap for each terrain tile, and their settings. Returns lines to print."""
    ground, is_surface, spacing = _sampled(heights[::-1], cell_size)
    side = _side(max(is_surface.shape), spacing)
    lowest = float(ground.min())
    step = max(float(ground.max()) - lowest, 1) / (_STEPS - 1)
    size = [side * spacing, step * _STEPS, side * spacing]
    lines = [
        f"Import Raw: Depth Bit16, Resolution {side + 1}, Byte Order Windows, Flip Vertically off",
        f"Terrain Size: {to_type(*size)}",
    ]
    tiles = []
    with exporting(settings_path(path)) as create:
        for file, south, west in _tiles(path, is_surface, side):
            part = ground[south : south + side + 1, west : west + side + 1]
            levels = np.rint((part.astype(np.float64) - lowest) / step).astype("<u2")
            create(file).write(np.pad(levels, _up_to(side + 1, levels.shape), "edge").tobytes())
            position = [west * spacing, lowest, south * spacing]
            lines.append(f"wrote {file}, for Position {to_type(*position)}")
            mask = is_surface[south : south + side, west : west + side] * np.uint8(255)
            mask, holes = np.pad(mask, _up_to(side, mask.shape)), None
            if not mask.all():
                holes = file.with_suffix(".holes")
                create(holes).write(mask.tobytes())
                lines.append(f"wrote {holes}, which masks holes and padding")
            tiles.append(
                {"heights": file.name, "holes": holes and holes.name, "position": position}
            )
        keys, written = write_beside(create, path, structures)
        settings = {"resolution": side + 1, "size": size, "tiles": tiles, **keys}
        write_settings(create(settings_path(path)), "unity", settings)
    return [
        *lines,
        *(f"{line} with Rotation Y 180" for line in written),
        f"wrote {settings_path(path)}",
    ]


def _sampled(cells: Floats32, cell_size: float) -> tuple[Floats32, Bools, float]:
    """Heights, whether each square between them is ground, and the metres between them."""
    is_ground = np.isfinite(cells)
    if is_ground.all() or 2 * (max(cells.shape) - 1) > _LARGEST:
        is_surface = np.logical_and.reduce(samples.corners(is_ground))
        return samples.filled(cells), is_surface, cell_size
    # A hole's edge lies halfway between two centres, so it takes twice the samples to show it.
    quarters = is_ground.repeat(2, axis=0).repeat(2, axis=1)[1:-1, 1:-1]
    return samples.filled(samples.doubled(cells)), quarters, cell_size / 2


def _side(squares: int, spacing: float) -> int:
    """The least power of two that spans so many squares, or else the most that Unity allows."""
    side = _SMALLEST
    while side < min(squares, _LARGEST) and 2 * side * spacing <= _WIDEST:
        side *= 2
    return side


def _tiles(path: Path, is_surface: Bools, side: int) -> Iterator[tuple[Path, int, int]]:
    """Each terrain's file, and its first row and column."""
    for south, west in itertools.product(*(range(0, count, side) for count in is_surface.shape)):
        name = f"{path.stem}_{west // side}_{south // side}"
        yield path if max(is_surface.shape) <= side else path.with_stem(name), south, west


def _up_to(side: int, shape: tuple[int, ...]) -> list[tuple[int, int]]:
    return [(0, side - count) for count in shape]
