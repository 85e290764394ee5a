"""Builds a whole map from an array of heights, with no file."""

import numpy as np

from navcore.arrays import Floats, Floats32, frozen
from navcore.errors import InputError
from navcore.mobility import Profile
from navcore.pathfinding.building.terrain_graph import bake_graph
from navcore.storage import manifest
from navcore.storage.archive import Content
from navcore.storage.in_memory import BakeInMemory
from navcore.storage.manifest import Georeference, Manifest, ProfileInfo, TerrainInfo
from navcore.terrain.surface import Surface

_MOST_CELLS_FOR_EXACT = 10_000  # About where a bake's trials begin to choose `fast`.


def bake_in_memory(
    heights: Floats32, cell_size: float, profiles: list[Profile], q_table: Floats
) -> BakeInMemory:
    """A map of these heights, which it keeps. Its source's coordinates are its local ones."""
    terrain = _terrain_info(heights, cell_size)
    surface = Surface(frozen(heights), cell_size, terrain.ground_cells < heights.size)
    members: dict[str, Content] = {manifest.HEIGHTS: heights, manifest.Q_TABLE: q_table}
    is_small, infos = heights.size <= _MOST_CELLS_FOR_EXACT, []
    for profile in profiles:
        graph, parts = bake_graph(surface, profile, 8)
        members |= parts
        infos.append(ProfileInfo(profile, graph, {}, {}, "exact" if is_small else "fast"))
    contents = Manifest(
        manifest.FORMAT,
        manifest.VERSION,
        baked_by="Map.from_heights",
        sources={},
        settings={},
        terrain=terrain,
        level=None,
        cover=None,
        profiles=infos,
        stages={},
    )
    return BakeInMemory("from_heights", contents, members)


def _terrain_info(heights: Floats32, cell_size: float) -> TerrainInfo:
    (rows, columns), ground_cells = heights.shape, int(np.isfinite(heights).sum())
    if heights.size < 2:
        raise InputError("heights must have at least two cells")
    if not ground_cells:
        raise InputError("heights has no ground: every cell is NaN")
    extremes = float(np.nanmin(heights)), float(np.nanmax(heights))
    place = Georeference(None, None, (0.0, 0.0), 1.0, 1.0)
    return TerrainInfo((rows, columns), cell_size, ground_cells, extremes, place, [])
