"""Opens the parts of a map of either kind, from a file or from a bake under way."""

import numpy as np

from navcore.inference.device import Device
from navcore.level.floors import read_floors
from navcore.planning.fixtures import read_fixtures
from navcore.planning.layer import Layer, Shared
from navcore.planning.level_layer import LevelLayer
from navcore.planning.terrain_layer import TerrainLayer
from navcore.space import Level, Terrain
from navcore.storage.archive import Members
from navcore.storage.manifest import HEIGHTS, CoverInfo, LayerInfo, LevelInfo, TerrainInfo
from navcore.terrain.cover import read_cover
from navcore.terrain.surface import Surface


def read_shared(
    members: Members,
    terrain: TerrainInfo,
    level: LevelInfo | None,
    cover: CoverInfo | None,
    profiles: tuple[str, ...],
    device: Device,
) -> Shared:
    heights = members.array(HEIGHTS, np.float32, terrain.shape)
    ground = Surface(heights, terrain.cell_size, terrain.ground_cells < heights.size)
    factors = read_cover(members, cover, profiles, terrain.shape)
    if level is None:
        return Shared(members, ground, Terrain(ground), factors, None, device)
    space = Level(ground, read_floors(members, level, ground), level.body.radius)
    fixtures = read_fixtures(members, level, heights.size)
    return Shared(members, ground, space, factors, fixtures, device)


def layer_for(shared: Shared, info: LayerInfo, clearance: int = 0) -> Layer:
    return (LevelLayer if isinstance(shared.space, Level) else TerrainLayer)(
        shared, info, clearance
    )
