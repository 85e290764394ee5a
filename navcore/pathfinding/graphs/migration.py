"""Opens a map of an earlier format as one of today's. No other code knows how they differ."""

import numpy as np
from msgspec.structs import replace

from navcore.ground.migration import is_old_level, migrated_level
from navcore.pathfinding.building.placement import for_landmarks
from navcore.pathfinding.building.terrain_graph import bake_graph
from navcore.pathfinding.graphs.opening import new_pager, read_map_state
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS
from navcore.pathfinding.hierarchy.tiles import OWN
from navcore.pathfinding.inference.device import Device
from navcore.storage.archive import Archive, Bake, Content, Members
from navcore.storage.manifest import VERSION, Manifest, ProfileInfo, TerrainInfo, graph_member
from navcore.storage.overlay import Overlaid
from navcore.terrain.costs import ArcRule, baked_rule
from navcore.terrain.paging import Pager
from navcore.terrain.sectors import SalvagedMembers
from navcore.terrain.tiling import tile_counts


def migrated(archive: Bake) -> tuple[Members, Manifest, Pager]:
    """The parts of a map, its manifest, and the pager that all its copies share."""
    manifest = archive.manifest
    if isinstance(archive, Archive) and is_old_level(manifest):
        return *migrated_level(archive), new_pager(str(archive.path), None)
    pager = new_pager(str(archive.path), manifest.terrain)
    if manifest.version == VERSION:
        members = SalvagedMembers(archive, pager) if isinstance(archive, Archive) else archive
        return members, manifest, pager
    rebuilt, profiles = _with_new_graphs(archive)
    terrain = _with_offset(manifest)
    return rebuilt, replace(manifest, version=VERSION, terrain=terrain, profiles=profiles), pager


def _with_offset(manifest: Manifest) -> TerrainInfo:
    """Move `--z-offset` into the georeference. Version 1 had it only among the bake's settings."""
    terrain, offset = manifest.terrain, manifest.settings.get("z_offset")
    assert terrain is not None
    if not isinstance(offset, int | float):
        return terrain
    return replace(terrain, georeference=replace(terrain.georeference, z_offset=offset))


def _with_new_graphs(archive: Bake) -> tuple[Members, list[ProfileInfo]]:
    """Build the graphs again. In version 1 every arc was a chord, and no ground was too steep."""
    manifest, terrain = archive.manifest, archive.manifest.terrain
    assert terrain is not None
    bodies = [info.profile for info in manifest.profiles]
    old = read_map_state(archive, terrain, None, manifest.cover, bodies, Device("cpu"))
    rebuilt: dict[str, Content] = {}
    profiles = []
    for info in manifest.profiles:
        if baked_rule(info.profile, has_layers=manifest.cover is not None) == ArcRule.CHORDS:
            # Its tiles still serve. But their borders were never measured, so none is trusted.
            name, (down, across) = info.profile.name, tile_counts(terrain.shape)
            rebuilt[graph_member(name, "losses")] = np.full((down * across, 2), np.inf, np.float32)
            shape = (down + 1) * across * OWN, PORTAL_POTENTIALS
            table = archive.array(f"graph/{name}/bearings.npy", np.uint16, shape)
            rebuilt[graph_member(name, "portal_landmarks")] = table
            profiles.append(info)
            continue
        surface = old.ground._replace(factors=old.cover.factors_of(info.profile))
        places = for_landmarks(info.graph.potentials)  # as its models know them
        graph, parts = bake_graph(surface, info.profile, info.graph.neighbours, places=places)
        rebuilt |= parts
        profiles.append(replace(info, graph=graph))
    return Overlaid(archive, rebuilt), profiles
