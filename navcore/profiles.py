"""The built-in profiles, as tables of a `Profile`'s fields."""

import math
from typing import Any

import msgspec

from navcore import checks
from navcore.mobility import Profile

Table = dict[str, Any]


def _within(degrees: float) -> Table:
    slope = _slope(degrees)
    return {"max_slope_up": slope, "max_slope_down": slope}


def _slope(degrees: float) -> float:
    return round(math.tan(math.radians(degrees)), 12)


# In a cover table, None bars that kind of ground.
_ON_FOOT = {
    "road": 1,
    "path": 1,
    "off_road": 1.67,
    "built": 1.1,
    "grass": 1.2,
    "farmland": 1.3,
    "scrub": 1.6,
    "forest": 1.6,
    "rock": 1.8,
    "sand": 1.8,
    "snow": 2.2,
    "wetland": 3,
    "water": None,
    "river": None,
}
_WITH_CARE = _ON_FOOT | {
    "off_road": 1.9,
    "scrub": 2,
    "forest": 1.9,
    "rock": 2.5,
    "snow": 3,
    "wetland": 4,
}
_ON_WHEELS = {
    "road": 1,
    "path": 1.6,
    "off_road": 2,
    "built": 1.1,
    "grass": 1.6,
    "farmland": 2,
    "scrub": 4,
    "forest": 6,
    "sand": 4,
    "snow": 5,
    "rock": None,
    "wetland": None,
    "water": None,
    "river": None,
}
_ADULT = {
    "role": "civilian",
    "speed": 1.42,
    "mass": 70,
    "crowding": 1,
    "cover": _ON_FOOT,
    **_within(45),
}

# The adult's speed is a published mean. All other values are estimates.
AGENTS: dict[str, Table] = {
    # A fit adult on foot.
    "adult": _ADULT,
    # An older walker, who takes descents with care.
    "elder": _ADULT | {"speed": 1.0, "mass": 65, "cover": _WITH_CARE, **_within(30)},
    # Two adults and a child with their belongings, who move as one.
    "family": {
        **_ADULT,
        **_within(28),
        "speed": 0.9,
        "mass": 160,
        "load": 30,
        "radius": 0.7,
        "cover": _WITH_CARE,
    },
    # A lightly armed adult at a forced march.
    "pursuer": _ADULT | {"role": "pursuer", "speed": 1.8, "mass": 75, "load": 8, **_within(50)},
    # A game's character, with the speed and the slope of Recast's demo.
    "game": {
        **_within(45),
        "speed": 3.5,
        "speed_model": "constant",
        "cover": {kind: factor and 1 for kind, factor in _ON_FOOT.items()},
    },
    # A led pack mule, which fords rivers.
    "mule": {
        **_within(25),
        "role": "transport",
        "speed": 1.25,
        "mass": 350,
        "load": 100,
        "energy_scale": 0.7,  # A large animal spends less on each kilogram than a person does.
        "max_slope_across": _slope(35),
        "radius": 0.55,
        "cover": _ON_FOOT | {"rock": 2.5, "snow": 3, "wetland": 5, "river": 6},
    },
    # Two oxen and a two-wheeled cart.
    "ox_cart": {
        "role": "transport",
        "speed": 0.85,
        "speed_model": "wheeled",
        "critical_slope": 0.12,
        "mass": 1200,
        "load": 500,
        "energy_scale": 0.5,  # The cart and its load roll.
        "max_slope_up": 0.2,
        "max_slope_down": 0.2,
        "max_slope_across": 0.25,
        "radius": 1.0,
        "step": 0.15,
        "steepest_floor": 0.2,
        "cover": _ON_WHEELS,
    },
}

_TOBLER_FLAT = 6 / 3.6 * math.exp(-3.5 * 0.05)
# The speed on the flat, in m/s, of a profile that names its function and no speed.
FLAT_SPEEDS = {
    "tobler": _TOBLER_FLAT,
    "langmuir": 1 / 0.72,
    "irmischer_clarke": 0.11 + math.exp(-25 / 1800),
}

# The published functions as they stand, with no limits.
FUNCTIONS: dict[str, Table] = {
    "length": {"minimise": "distance"},
    "tobler": {"speed_model": "tobler"},
    "tobler-off-path": {
        "speed": 0.6 * _TOBLER_FLAT,
        "cover": {"off_road": 1, "road": 0.6, "path": 0.6},
    },
    "langmuir": {"speed_model": "langmuir"},
    "irmischer-clarke": {"speed_model": "irmischer-clarke"},
    "exponential": {"speed_model": "exponential"},
    "wheeled": {"speed_model": "wheeled"},
    "minetti": {"minimise": "energy", "energy_model": "minetti"},
    "herzog": {"minimise": "energy", "energy_model": "herzog"},
    "llobera-sluckin": {"minimise": "energy", "energy_model": "llobera-sluckin"},
    "pandolf": {
        "minimise": "energy",
        "energy_model": "pandolf",
        "speed_model": "constant",
        "speed": 1.2,
    },
}
BUILT_IN = AGENTS | FUNCTIONS


def built_in_profile(name: object) -> Profile:
    table: Table = BUILT_IN[checks.choice(name, BUILT_IN, "profile")] | {"name": name}
    if speed := FLAT_SPEEDS.get(table.get("speed_model", "").replace("-", "_")):
        table.setdefault("speed", speed)
    return msgspec.convert(table, Profile)
