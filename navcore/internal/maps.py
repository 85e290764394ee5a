"""The parts of a loaded `Map`, and the ground and the profiles that they are made of."""

from __future__ import annotations

from typing import TYPE_CHECKING

from navcore.ground.polygons import Ground, zs_at
from navcore.ground.walks import as_climbed
from navcore.mobility import Objective, Profile, cost_rate
from navcore.plane import as_points, as_rows
from navcore.shapes import Outline, Shape, Vector, outline
from navcore.space import MeshSpace, Space, TerrainSpace
from navcore.storage.archive import Bake
from navcore.storage.manifest import Manifest
from navcore.terrain.areas import patch_of_mask
from navcore.terrain.cover import FACTOR_RANGE
from navcore.terrain.georeference import parse_crs, project, unproject, within_map
from navcore.terrain.grid import COLUMNS, ROWS, GridGraph, reversed_grid, room_for_arcs
from navcore.terrain.jumps import Jumps, jumps_of
from navcore.terrain.lines import line_costs
from navcore.terrain.places import Places
from navcore.terrain.relief import checked_heights
from navcore.terrain.sectors import sector_indexes
from navcore.terrain.surface import Surface, as_baked, heights_at, nodes_at
from navcore.terrain.window import Window

if TYPE_CHECKING:  # The bridge's client uses this module, and need not wait for the planners.
    from navcore.arrays import Floats32
    from navcore.ground.structures import Placement
    from navcore.map import Map
    from navcore.pathfinding.graphs.cache import GraphCache
    from navcore.pathfinding.graphs.profile_graph import ProfileGraph


def archive_of(map: Map) -> Bake:
    return map._archive


def manifest_of(map: Map) -> Manifest:
    return map._graphs.manifest


def graphs_of(map: Map) -> GraphCache:
    return map._graphs


def surface_of(map: Map) -> Surface:
    return map._ground


def heights_within(map: Map, rows: slice, columns: slice) -> Floats32:
    """The heights themselves, which later edits change, if those in a window are undamaged."""
    map._damage.refuse(Window(rows.start, rows.stop, columns.start, columns.stop))
    return map._ground.heights


def space_of(map: Map) -> Space:
    return map._space


def profile_graph(map: Map, profile: str | None, radius: float | None = None) -> ProfileGraph:
    """The graph on which `Map` plans for this profile and radius."""
    return map._graph(profile, radius)


def placements_of(map: Map) -> list[Placement]:
    """The structures that were added at run time."""
    return list(map._graphs.shared.scenery.structures.values())
