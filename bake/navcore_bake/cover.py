"""The cover stage: what a bake's layers do to each of its profiles."""

import hashlib
from collections.abc import Sequence

import numpy as np

from navcore import InputError
from navcore.arrays import Floats32
from navcore.mobility import Profile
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
) -> tuple[CoverInfo | None, dict[str, str]]:
    """And the hashes of the layers' files."""
    if not sources:
        return None, {}
    factors, parts = factors_for(sources, terrain, heights, profiles), Parts()
    slowing = np.ones((len(profiles), *heights.shape), np.float32)
    for plane, profile in zip(slowing, profiles, strict=True):
        if factors.slowing is not None:
            plane[:] = factors.slowing[profile.name]
        if factors.weights is not None:
            plane[np.isnan(factors.weights)] = np.nan
        if np.isnan(plane + heights).all():
            raise InputError(f"the layers leave the profile {profile.name} no ground to walk on")
    parts[SLOWING] = slowing
    if factors.weights is not None:
        parts[WEIGHTS] = factors.weights
    info = CoverInfo(factors.weights is not None, factors.notes)
    inputs = info, digest_of(slowing), factors.weights is None or digest_of(factors.weights)
    return stages.run("cover", inputs, CoverInfo, lambda: (info, parts)), factors.hashes


def digest_of(cells: Floats32) -> str:
    return hashlib.sha256(np.ascontiguousarray(cells).ravel().data).hexdigest()
