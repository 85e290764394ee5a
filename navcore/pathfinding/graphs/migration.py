"""Opens a map of an earlier format as one of today's. No other code knows how they differ."""

import numpy as np
from msgspec.structs import replace

from navcore.ground.migration import is_old_level, migrated_level
from navcore.pathfinding.building.terrain_graph import bake_graph
from navcore.pathfinding.graphs.opening import read_map_state
from navcore.pathfinding.hierarchy.tiles import tile_shapes
from navcore.pathfinding.inference.device import Device
from navcore.storage.archive import Archive, Bake, Content, Members
from navcore.storage.manifest import VERSION, Manifest, ProfileInfo, TerrainInfo, graph_member
from navcore.storage.overlay import Overlaid
from navcore.terrain.costs import ArcRule, baked_rule


def migrated(archive: Bake) -> tuple[Members, Manifest]:
    """The parts of a map, and its manifest."""
    manifest = archive.manifest
    if isinstance(archive, Archive) and is_old_level(manifest):
        return migrated_level(archive)
    if manifest.version == VERSION:
        return archive, manifest
    members, profiles = _with_new_graphs(archive)
    terrain = _with_offset(manifest)
    return members, replace(manifest, version=VERSION, terrain=terrain, profiles=profiles)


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
            losses = np.full(tile_shapes(terrain.shape)[-1], np.inf, np.float32)
            rebuilt[graph_member(info.profile.name, "losses")] = losses
            profiles.append(info)
            continue
        surface = old.ground._replace(factors=old.cover.factors_of(info.profile))
        graph, parts = bake_graph(surface, info.profile, info.graph.neighbours)
        rebuilt |= parts
        profiles.append(replace(info, graph=graph))
    return Overlaid(archive, rebuilt), profiles
