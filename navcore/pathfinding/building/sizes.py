"""The sizes of map at which a bake trades landmarks for bytes, and works in chunks."""

from navcore.terrain.surface import Surface
from navcore.terrain.tiling import SECTOR

LARGE_CELLS, HUGE_CELLS = 1_200_000, 4_000_000
CHUNK = 4 * SECTOR  # steps across the squares in which a large map is built
LEAST_CELLS_FOR_RIMS = 64**2  # A smaller map has too few rims to put landmarks on.


def is_large(surface: Surface) -> bool:
    """Whether the map has few landmarks, and is built in chunks."""
    return surface.heights.size > LARGE_CELLS


def has_sectors(surface: Surface) -> bool:
    """Whether it gets highways and stored trees. A smaller map's tiles all fit in memory."""
    return surface.heights.size > HUGE_CELLS


def landmark_count(surface: Surface) -> int:
    """How many landmarks to bake. More make `exact` faster, until they no longer fit the cache."""
    cells = surface.heights.size
    if is_large(surface) or cells <= 1_024:
        return 16
    return 128 if 16_384 < cells <= 270_000 else 64
