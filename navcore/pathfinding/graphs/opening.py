"""Opens the parts of a map of either kind, from a file or from a bake under way."""

import functools

import numpy as np

from navcore.arrays import frozen
from navcore.ground.scenery import Scenery
from navcore.ground.stored import read_site
from navcore.mobility import Profile
from navcore.pathfinding.graphs.state import MapState
from navcore.pathfinding.inference.device import Device
from navcore.storage.archive import Members
from navcore.storage.manifest import HEIGHTS, CoverInfo, FloorplanInfo, TerrainInfo
from navcore.terrain.cover import read_cover
from navcore.terrain.damage import Damage
from navcore.terrain.paging import Pager
from navcore.terrain.relief import Relief
from navcore.terrain.surface import Surface

_NO_HEIGHTS = frozen(np.zeros((0, 0), np.float32))


def new_pager(name: str, terrain: TerrainInfo | None) -> Pager:
    return Pager(
        Damage(name, terrain.shape, terrain.cell_size) if terrain else Damage(name, (0, 0), 1)
    )


def read_map_state(
    members: Members,
    terrain: TerrainInfo | None,
    floorplan: FloorplanInfo | None,
    cover: CoverInfo | None,
    profiles: list[Profile],
    device: Device,
    pager: Pager | None = None,
) -> MapState:
    pager = pager or new_pager("", terrain)
    if terrain is None:
        assert floorplan is not None
        relief, cell_size = Relief(_NO_HEIGHTS, _NO_HEIGHTS.copy, 0), floorplan.voxels.cell_size
    else:
        new_copy = functools.partial(members.editable, HEIGHTS, np.float32, terrain.shape)
        baked = members.array(HEIGHTS, np.float32, terrain.shape)
        ground_cells = terrain.ground_cells - len(pager.damage.sectors)  # so that it has holes
        relief, cell_size = Relief(baked, new_copy, ground_cells), terrain.cell_size
    ground = Surface(relief.heights, cell_size, relief.has_holes)
    names = tuple(profile.name for profile in profiles)
    factors = read_cover(members, cover, names, relief.baked.shape)
    site = read_site(members, floorplan, profiles, ground if terrain else None)
    return MapState(members, ground, relief, factors, Scenery(site), pager, device)
