"""Opens a map of an earlier format as one of today's. No other code knows how they differ."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from navcore.arrays import frozen
from navcore.pathfinding.building.terrain_graph import bake_graph
from navcore.pathfinding.graphs.opening import read_map_state
from navcore.pathfinding.hierarchy.tiles import tile_shapes
from navcore.pathfinding.inference.device import Device
from navcore.storage.archive import Bake, Content, Members, Scalar
from navcore.storage.manifest import VERSION, Manifest, ProfileInfo, TerrainInfo, graph_member
from navcore.terrain.costs import ArcRule, baked_rule


def migrated(archive: Bake) -> tuple[Members, Manifest]:
    """The parts of a map, and its manifest. A level of version 1 needs no change."""
    manifest = archive.manifest
    if manifest.version == VERSION or manifest.level is not None:
        return archive, manifest
    members, profiles = _with_new_graphs(archive)
    terrain = _with_offset(manifest)
    return members, replace(manifest, version=VERSION, terrain=terrain, profiles=profiles)


def _with_offset(manifest: Manifest) -> TerrainInfo:
    """Move `--z-offset` into the georeference. Version 1 had it only among the bake's settings."""
    terrain, offset = manifest.terrain, manifest.settings.get("z_offset")
    if not isinstance(offset, int | float):
        return terrain
    return replace(terrain, georeference=replace(terrain.georeference, z_offset=offset))


def _with_new_graphs(archive: Bake) -> tuple[Members, list[ProfileInfo]]:
    """Build the graphs again. In version 1 every arc was a chord, and no ground was too steep."""
    manifest, terrain = archive.manifest, archive.manifest.terrain
    names = tuple(info.profile.name for info in manifest.profiles)
    old = read_map_state(archive, terrain, None, manifest.cover, names, Device("cpu"))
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
    return _Overlaid(archive, rebuilt), profiles


class _Overlaid:
    """`Members` of which some are in memory, in place of the file's."""

    def __init__(self, archive: Bake, arrays: dict[str, Content]) -> None:
        self._archive, self._arrays = archive, arrays

    def read(self, name: str) -> memoryview:
        return self._archive.read(name)

    def array(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        if name not in self._arrays:
            return self._archive.array(name, dtype, shape)
        return frozen(np.asarray(self._arrays[name], dtype).reshape(shape))

    def editable(self, name: str, dtype: type[Scalar], shape: tuple[int, ...]) -> NDArray[Scalar]:
        if name not in self._arrays:
            return self._archive.editable(name, dtype, shape)
        return self.array(name, dtype, shape).copy()
