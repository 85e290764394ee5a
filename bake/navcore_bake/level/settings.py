"""Settles a level's options against the defaults of its kind."""

import math
from collections.abc import Callable
from typing import NamedTuple

from navcore import InputError, checks
from navcore_bake.level.floorplan import Body, SourceAxes
from navcore_bake.level.options import LevelOptions

_QUAKE_SCALE = 1 / 32


class Agility(NamedTuple):
    max_drop: float
    max_jump: float
    gravity: float
    speed: float  # of a run-up


class LevelSettings(NamedTuple):
    frame: SourceAxes
    usual_body: Body
    body: Body
    agility: Agility
    keep_hidden: bool


def mesh_settings(options: LevelOptions, smallest: Callable[[Body], Body]) -> LevelSettings:
    if options.level is not None:
        raise InputError("--level chooses a map in a .pak archive, so leave it out for a mesh")
    if options.up not in (None, "y", "z"):
        raise InputError(f"--up must be y or z, not {options.up!r}")
    frame = SourceAxes(options.up or "y", _scale(options, 1.0))
    return _settle(options, smallest, frame, Body(0.3, 1.8, 0.4, 1.0), Agility(2.0, 0.0, 9.81, 5.0))


def quake_settings(options: LevelOptions, smallest: Callable[[Body], Body]) -> LevelSettings:
    if options.up not in (None, "z"):
        raise InputError("Quake's maps have z up, so leave out --up")
    if options.keep_hidden:
        raise InputError("a Quake map says what is solid, so leave out --keep-hidden")
    if options.include or options.exclude or options.keep_sky:
        raise InputError("--include, --exclude and --keep-sky are for meshes, not for a Quake map")
    unit = _scale(options, _QUAKE_SCALE)
    player = Body(16 * unit, 56 * unit, 18 * unit, math.tan(math.acos(0.7)))
    agility = Agility(1024 * unit, 270**2 / (2 * 800) * unit, 800 * unit, 320 * unit)
    return _settle(options, smallest, SourceAxes("z", unit), player, agility)


def _scale(options: LevelOptions, default: float) -> float:
    return _given(options.scale, default, "--scale", 1e-6, 1e6)


def _given(value: float | None, default: float, flag: str, low: float, high: float) -> float:
    return default if value is None else checks.number(value, flag, low, high)


def _settle(
    options: LevelOptions,
    smallest: Callable[[Body], Body],
    frame: SourceAxes,
    body: Body,
    agility: Agility,
) -> LevelSettings:
    height = _given(options.height, body.height, "--height", 0.01, 100)
    # A short body has short legs.
    step = _given(options.step, min(body.step, height / 2), "--step", 0, 100)
    if step >= height:
        raise InputError(f"--step ({step:g} m) must be less than --height ({height:g} m)")
    slope = body.steepest_floor
    if options.steepest_floor is not None:
        degrees = checks.number(options.steepest_floor, "--steepest-floor", 0.1, 85)
        slope = math.tan(math.radians(degrees))
    usual = Body(_given(options.radius, body.radius, "--radius", 0.001, 50), height, step, slope)
    agility = agility._replace(
        max_drop=_given(options.max_drop, agility.max_drop, "--max-drop", 0, 10_000),
        max_jump=_given(options.max_jump, agility.max_jump, "--max-jump", 0, 20),
    )
    return LevelSettings(frame, usual, smallest(usual), agility, bool(options.keep_hidden))
