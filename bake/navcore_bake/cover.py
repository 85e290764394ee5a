"""The cover stage: the cost and speed factors that land cover, roads and rivers give each cell."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore import InputError
from navcore.arrays import Floats32
from navcore.internal.maps import Profile, sector_indexes
from navcore.storage.manifest import SLOWING, WEIGHTS, CoverInfo, TerrainInfo
from navcore_bake.layers.settings import LayerSource
from navcore_bake.layers.stack import factors_for
from navcore_bake.stages import Parts, Stages


def bake_cover(
    stages: Stages,
    sources: Sequence[LayerSource],
    terrain: TerrainInfo,
    heights: Floats32,
    profiles: Sequence[Profile],
    is_cropped: bool,
) -> tuple[CoverInfo | None, dict[str, str]]:
    """Run the stage for terrain. Returns its manifest entry, and the layer files' hashes."""
    if not sources:
        return None, {}
    factors = factors_for(sources, terrain, heights, profiles, is_cropped)
    slowing = np.ones((len(profiles), *heights.shape), np.float32)
    if factors.slowing is not None:
        slowing[:] = [factors.slowing[profile.name] for profile in profiles]
    if factors.weights is not None:
        slowing[:, np.isnan(factors.weights)] = np.nan
    for plane, profile in zip(slowing, profiles, strict=True):
        if np.isnan(plane + heights).all():
            raise InputError(f"the layers leave the profile {profile.name} no ground to walk on")
    weights, notes = factors.weights, factors.notes
    if weights is None and not notes and (slowing == 1).all():
        return None, factors.hashes
    arrays = {SLOWING: slowing} if weights is None else {SLOWING: slowing, WEIGHTS: weights}
    info = CoverInfo(weights is not None, notes)
    inputs = info, [digest_of(array) for array in arrays.values()]
    return stages.run(
        "cover", inputs, CoverInfo, lambda: (info, indexed(arrays, terrain))
    ), factors.hashes


def indexed(arrays: Mapping[str, NDArray[Any]], terrain: TerrainInfo) -> Parts:
    """Members by cell, with the checksums of their sectors."""
    return {**arrays, **sector_indexes(arrays, terrain.shape)}


def digest_of(array: NDArray[Any]) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).ravel().data).hexdigest()
