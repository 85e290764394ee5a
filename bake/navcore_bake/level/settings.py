"""Settles a level's options against the defaults of its kind."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from navcore import InputError, checks
from navcore.internal.floors import USUAL_BODY, Agility, VoxelSettings, settings_for
from navcore.internal.maps import Profile
from navcore.storage.manifest import BodyInfo
from navcore_bake.level.options import LevelOptions

_QUAKE_SCALE = 1 / 32
PLAIN = (Profile(name="plain"),)  # which has the usual body


class LevelSettings(NamedTuple):
    up: Literal["y", "z"]  # in the source. With y up, its (x, y, z) becomes (x, -z, y)
    scale: float  # metres in one of the source's units
    usual_body: BodyInfo  # of a profile that states no sizes
    voxels: VoxelSettings


def mesh_settings(options: LevelOptions, profiles: Sequence[Profile] = PLAIN) -> LevelSettings:
    if options.level is not None:
        raise InputError("--level chooses a map in a .pak archive, so leave it out for a mesh")
    if options.up not in (None, "y", "z"):
        raise InputError(f"--up must be y or z, not {options.up!r}")
    usual = _body(options, USUAL_BODY)
    voxels = _voxels(options, settings_for(profiles, usual))
    return LevelSettings(options.up or "y", _scale(options, 1.0), usual, voxels)


def quake_settings(
    options: LevelOptions, has_hull: bool, profiles: Sequence[Profile] = PLAIN
) -> LevelSettings:
    """`has_hull` is whether the map has the player's hull, which serves only a body of its size."""
    if options.up not in (None, "z"):
        raise InputError("Quake's maps have z up, so leave out --up")
    if options.keep_hidden:
        raise InputError("a Quake map says what is solid, so leave out --keep-hidden")
    if options.include or options.exclude or options.keep_sky:
        raise InputError("--include, --exclude and --keep-sky are for meshes, not for a Quake map")
    unit = _scale(options, _QUAKE_SCALE)
    player = BodyInfo(16 * unit, 56 * unit, 18 * unit, math.tan(math.acos(0.7)))
    usual = _body(options, player)
    voxels = settings_for(profiles, usual)
    is_hull = has_hull and math.isclose(voxels.body.radius, player.radius, rel_tol=1e-3)
    is_hull = is_hull and math.isclose(voxels.body.height, player.height, rel_tol=1e-3)
    voxels = dataclasses.replace(
        voxels,
        cell_size=max((8 if is_hull else 4) * unit, 1e-3),
        agility=Agility(1024 * unit, 270**2 / (2 * 800) * unit, 800 * unit, 320 * unit),
        keep_hidden=True,
        is_hull=is_hull,
        least_island=0.0,
    )
    return LevelSettings("z", unit, usual, _voxels(options, voxels))


def _scale(options: LevelOptions, default: float) -> float:
    return _given(options.scale, default, "--scale", 1e-6, 1e6)


def _given(value: float | None, default: float, flag: str, low: float, high: float) -> float:
    return default if value is None else checks.number(value, flag, low, high)


def _body(options: LevelOptions, default: BodyInfo) -> BodyInfo:
    height = _given(options.height, default.height, "--height", 0.01, 100)
    # A short body has short legs.
    step = _given(options.step, min(default.step, height / 2), "--step", 0, 100)
    if step >= height:
        raise InputError(f"--step ({step:g} m) must be less than --height ({height:g} m)")
    slope = default.steepest_floor
    if options.steepest_floor is not None:
        degrees = checks.number(options.steepest_floor, "--steepest-floor", 0.1, 85)
        slope = math.tan(math.radians(degrees))
    radius = _given(options.radius, default.radius, "--radius", 0.001, 50)
    return BodyInfo(radius, height, step, slope)


def _voxels(options: LevelOptions, default: VoxelSettings) -> VoxelSettings:
    agility = default.agility._replace(
        max_drop=_given(options.max_drop, default.agility.max_drop, "--max-drop", 0, 10_000),
        max_jump=_given(options.max_jump, default.agility.max_jump, "--max-jump", 0, 20),
    )
    return dataclasses.replace(
        default,
        cell_size=_given(options.voxel_size, default.cell_size, "--voxel-size", 0.001, 100),
        agility=agility,
        keep_hidden=default.keep_hidden or bool(options.keep_hidden),
    )
