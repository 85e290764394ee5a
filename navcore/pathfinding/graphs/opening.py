"""Opens the parts of a map of either kind, from a file or from a bake under way."""

import functools

import numpy as np

from navcore.level.floors import read_floors
from navcore.pathfinding.graphs.fixtures import read_fixtures
from navcore.pathfinding.graphs.level_graph import LevelGraph
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.graphs.terrain_graph import TerrainGraph
from navcore.pathfinding.inference.device import Device
from navcore.space import LevelSpace, TerrainSpace
from navcore.storage.archive import Members
from navcore.storage.manifest import HEIGHTS, CoverInfo, LevelInfo, ProfileInfo, TerrainInfo
from navcore.terrain.cover import read_cover
from navcore.terrain.relief import Relief
from navcore.terrain.surface import Surface


def read_map_state(
    members: Members,
    terrain: TerrainInfo,
    level: LevelInfo | None,
    cover: CoverInfo | None,
    profiles: tuple[str, ...],
    device: Device,
) -> MapState:
    new_copy = functools.partial(members.editable, HEIGHTS, np.float32, terrain.shape)
    baked = members.array(HEIGHTS, np.float32, terrain.shape)
    relief = Relief(baked, new_copy, terrain.ground_cells)
    ground = Surface(relief.heights, terrain.cell_size, relief.has_holes)
    factors = read_cover(members, cover, profiles, terrain.shape)
    if level is None:
        return MapState(members, ground, relief, TerrainSpace(ground), factors, None, device)
    space = LevelSpace(ground, read_floors(members, level, ground), level.body.radius)
    fixtures = read_fixtures(members, level, baked.size)
    return MapState(members, ground, relief, space, factors, fixtures, device)


def new_profile_graph(shared: MapState, info: ProfileInfo, clearance: int = 0) -> ProfileGraph:
    kind = LevelGraph if isinstance(shared.space, LevelSpace) else TerrainGraph
    return kind(shared, info, clearance)
