"""Finds profiles by name or by file, and reads them."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from navcore import InputError
from navcore.internal.maps import Profile
from navcore.profiles import BUILT_IN, FLAT_SPEEDS
from navcore_bake.profiles.shipped import SHIPPED, is_profile_file
from navcore_bake.texts.plain import folded, nearest
from navcore_bake.texts.settings import decimal_in, read_toml, settings_from, with_folded_keys

VERSION = 1

_LIMITS = "max_slope_up", "max_slope_down", "max_slope_across"
_SLOPES = "critical_slope", "steepest_floor", *_LIMITS
_KEYS = (*Profile.__struct_fields__, "base", "max_slope")
_STEEPEST_RATIO = 3  # A larger bare number is more likely to be degrees or percent.
_BARRED = ("impassable", "barred", "blocked")


def read_profiles(given: Iterable[str | Profile]) -> list[Profile]:
    """Read profiles by name or path, and drop repeats. Two that differ may not share a name."""
    profiles: dict[str, Profile] = {}
    for one in given:
        profile = one if isinstance(one, Profile) else read_profile(one)
        if profiles.setdefault(folded(profile.name), profile) != profile:
            raise InputError(f"two profiles are called {profile.name}; give one another `name`")
    return list(profiles.values())


def read_profile(given: str) -> Profile:
    """Read a shipped profile by its name, or a TOML file by its path."""
    if not is_profile_file(given):
        return profile_from(_shipped(given, ""), given)
    path = Path(given)
    name = re.sub(r"[^\w-]+", "_", path.stem.lower())
    if not (table := read_toml(path, VERSION)):
        raise InputError(f'{path} is empty; a profile has at least one key, such as base = "adult"')
    return profile_from({"name": name} | table, given)


def profile_from(table: dict[str, Any], where: str) -> Profile:
    profile = settings_from(_complete(with_folded_keys(table, where), where), Profile, where)
    if not re.fullmatch(r"\w[\w-]{0,63}", profile.name):  # It names a folder in the map.
        raise InputError(f"{where}: a profile's name is up to 64 letters, digits, _ and -")
    return profile


def _shipped(given: str, where: str) -> dict[str, Any]:
    if folded(given) not in SHIPPED:
        raise InputError(
            f"{where}unknown profile {given[:40]!r}; did you mean "
            f"{nearest(given, SHIPPED.values())!r}? Choose from {', '.join(SHIPPED.values())}"
            + ("" if where else ", or give a .toml file")
        )
    name = SHIPPED[folded(given)]
    return {**BUILT_IN[name], "name": name}


def _complete(table: dict[str, Any], where: str) -> dict[str, Any]:
    """A profile's table with its base merged in, and slopes and cover as `Profile` holds them."""
    for key in (key for key in table if key not in _KEYS):
        raise InputError(
            f"{where}: unknown key {key[:40]!r}; did you mean {nearest(key, _KEYS)!r}?"
        )
    base = {}
    if "base" in table:
        base = _complete(_shipped(str(table.pop("base")), f"{where}, base: "), where)
    if "max_slope" in table:
        slope = _slope(table.pop("max_slope"), f"{where}, max_slope")
        base |= {"max_slope_up": slope, "max_slope_down": slope}
    table |= {key: _slope(table[key], f"{where}, {key}") for key in _SLOPES if key in table}
    cover = with_folded_keys(table.get("cover", {}), f"{where}, cover")
    for key in (key for key in cover if key in (*_KEYS, "version")):
        raise InputError(f"{where}: put {key} above [cover], since it is no kind of ground")
    table["cover"] = base.get("cover", {}) | {
        kind: None if factor == math.inf or folded(str(factor)) in _BARRED else factor
        for kind, factor in cover.items()
    }
    speed = FLAT_SPEEDS.get(folded(str(table.get("speed_model"))))
    return ({} if speed is None else {"speed": speed}) | base | table


def _slope(value: object, where: str) -> float | None:
    """A slope in degrees, percent or as a ratio, as rise over run. None is no limit."""
    text = str(value).strip().lower()
    if text in ("none", "inf"):
        return None
    digits, unit = re.sub(r"(%|°|º|percent|degrees?|deg)$", r"|\1", text).partition("|")[::2]
    number = decimal_in(digits)
    if number is not None and number > 0:
        if unit in ("%", "percent"):
            return number / 100
        if unit and number < 90:
            return round(math.tan(math.radians(number)), 12)
        if not unit and number <= _STEEPEST_RATIO:
            return number
    raise InputError(
        f'{where}: {text[:40]} is not a slope; give its unit, as in "30 degrees" or "25%", '
        f"or rise over run of up to {_STEEPEST_RATIO}"
    )
