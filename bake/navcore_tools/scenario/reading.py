"""Reads a scenario's file. Every fault that needs no terrain to show is refused here."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from navcore import InputError, NavError
from navcore.cli.quantities import parse_seconds, parse_share
from navcore.internal.maps import Profile
from navcore_bake.profiles.reading import profile_from, read_profile
from navcore_bake.profiles.shipped import SHIPPED, is_profile_file
from navcore_bake.recipe import TerrainSettings
from navcore_bake.texts.plain import folded, nearest
from navcore_bake.texts.settings import Settings, read_toml, settings_from, with_folded_keys
from navcore_tools.scenario.checking import check_scenario, naming
from navcore_tools.scenario.overrides import override, spelt
from navcore_tools.scenario.settings import (
    SAMPLE,
    Carrier,
    Fugitive,
    Obstacle,
    PlaceSettings,
    Pursuer,
    Run,
    Scenario,
    Traveller,
)

VERSION = 1

_ROLES = {kind.__name__.lower(): kind for kind in (Traveller, Fugitive, Pursuer, Carrier)}
_TIMES = {"end", "step", "record_every", "appears", "vanishes", "departs", "departs_over"}
_TIMES |= {"catch_time", "patience", "endurance", "loading_time", "unloading_time"}
_SHARES = {"share", "within", "speed_spread"}
_REFERENCES = {"start", "goal", "hidden_from", "chases", "place"}
_REFERENCES |= {"near", "in_sight_of", "reachable_by", "along"}


def read_scenario(path: Path, overrides: Mapping[str, object] = {}) -> Scenario:
    """Read and check a scenario.

    `overrides` have dotted keys. Their paths start from the working folder, not the file's.
    """
    table = read_toml(path, VERSION)
    with naming(path.name):
        _anchor_paths(table, path.absolute().parent)
        for key, value in overrides.items():
            override(table, key, value)
        _anchor_paths(table, Path.cwd())
        scenario = _scenario_from({"title": path.stem} | table)
        check_scenario(scenario)
    return scenario


def _scenario_from(table: dict[str, Any]) -> Scenario:
    _refuse_unknown(table, Scenario.__struct_fields__, "")
    terrain = _settings(table.get("terrain", {}), TerrainSettings, "terrain")

    own = {name: _own_profile(name, one, key) for name, one, key in _entries(table, "profiles")}
    profiles: dict[str, Profile] = {}
    groups = {}
    for name, entry, key in _entries(table, "groups"):
        group = _group(entry, key)
        with naming(f"{key}.profile"):
            profile = own.get(spelt(group.profile)) or _other_profile(group.profile, own)
            if profiles.setdefault(profile.name, profile) != profile:
                raise InputError(f"two profiles are called {profile.name}; rename one")
        groups[name] = replace(group, profile=profile.name)
    _refuse_misspelt_profiles(table, profiles)

    def section(name: str, kind: type[Settings]) -> dict[str, Settings]:
        return {one: _settings(entry, kind, key) for one, entry, key in _entries(table, name)}

    top = {key: table[key] for key in table if key in Run.__struct_fields__}
    return Scenario(
        **asdict(_settings(top, Run, "")),
        terrain=terrain.with_lower_case_words(),
        profiles=profiles,
        groups=groups,
        places=section("places", PlaceSettings),
        obstacles=section("obstacles", Obstacle),
    )


def _entries(table: dict[str, Any], section: str) -> Iterator[tuple[str, dict[str, Any], str]]:
    """The name, the table and the dotted key of each entry of a section such as `groups`."""
    if isinstance(table.get(section), list):
        raise InputError(f"{section}: name each one in its heading, as in [{section}.NAME]")
    for given, entry in with_folded_keys(table.get(section, {}), section).items():
        name = spelt(given)
        # Many scripts need combining marks, and folding the case makes more of them.
        letters = "".join(one for one in name if not unicodedata.category(one).startswith("M"))
        if not re.fullmatch(r"\w{1,40}", letters):
            raise InputError(f"{section}.{name[:40]}: a name is up to 40 letters, digits and _")
        yield name, with_folded_keys(entry, f"{section}.{name}"), f"{section}.{name}"


def _group(table: dict[str, Any], key: str) -> Traveller | Fugitive | Pursuer | Carrier:
    fields = {role: kind.__struct_fields__ for role, kind in _ROLES.items()}
    _refuse_unknown(table, ("role", *sum(fields.values(), ())), f"{key}.")
    role = folded(str(table.pop("role", ""))).replace("traveler", "traveller")
    if role not in _ROLES:
        raise InputError(f"{key}.role: choose from {', '.join(_ROLES)}")
    for name in (name for name in table if name not in fields[role]):
        owner = next(other for other in fields if name in fields[other])
        raise InputError(f"{key}.{name}: that is for a {owner}, and this group's role is {role}")
    group: Traveller | Fugitive | Pursuer | Carrier = _settings(table, _ROLES[role], key)  # type: ignore[assignment]
    return group


def _own_profile(name: str, table: dict[str, Any], key: str) -> Profile:
    """A profile that the scenario defines. With a shipped profile's name, it alters that one."""
    base = {"base": name} if name in SHIPPED else {}
    try:
        return profile_from(base | table | {"name": SHIPPED.get(name, name)}, key)
    except InputError as error:
        raise _dotted(error, key) from None


def _refuse_misspelt_profiles(table: dict[str, Any], used: Collection[str]) -> None:
    """Refuse an unused profile whose name is very like that of a shipped one in use."""
    shipped = [name for name in used if folded(name) in SHIPPED]
    for name, entry, key in _entries(table, "profiles"):
        if name not in used and name not in SHIPPED and "base" not in entry:
            for meant in difflib.get_close_matches(name, shipped, 1, 0.75):
                raise InputError(
                    f"{key}: no group has this profile; did you mean {meant!r}? "
                    "If not, give it a base or a name less like that"
                )


def _other_profile(given: str, own: Mapping[str, Profile]) -> Profile:
    if not is_profile_file(given) and folded(given) not in SHIPPED:
        known = nearest(given, [*own, *SHIPPED.values()])
        raise InputError(f"unknown profile {given[:40]!r}; did you mean {known!r}?")
    return read_profile(given)


def _settings(table: object, kind: type[Settings], key: str) -> Settings:
    given, prefix = with_folded_keys(table, key), f"{key}." if key else ""
    _refuse_unknown(given, kind.__struct_fields__, prefix)
    tidy = {name: _tidied(name, value, prefix + name) for name, value in given.items()}
    try:
        return settings_from(tidy, kind, key)
    except NavError as error:
        raise _dotted(error, key) from None


def _dotted(error: NavError, key: str) -> InputError:
    """The error, with its key as `--set` spells it."""
    text = re.sub(f"^{re.escape(key)}, ", f"{key}.", str(error))
    text = re.sub(rf"^({re.escape(key)}): lacks (\w+)$", r"\1.\2 is missing", text)
    return InputError((text if text.startswith(key) else f"{key}: {text}").lstrip("."))


def _refuse_unknown(table: dict[str, Any], keys: tuple[str, ...], prefix: str) -> None:
    for name in (name for name in table if name not in keys):
        if prefix and name in Run.__struct_fields__:
            raise InputError(f"{prefix}{name}: put {name} at the top, above the first heading")
        raise InputError(f"{prefix}{name[:40]}: unknown key; did you mean {nearest(name, keys)!r}?")


def _tidied(name: str, value: Any, key: str) -> Any:
    if name in _REFERENCES | _SHARES and isinstance(value, list | tuple):
        return [_tidied(name, one, key) for one in value]
    if name == "crs" and type(value) is int:
        return f"EPSG:{value}"
    if name in (*_REFERENCES, "title") and type(value) is int:  # as in --set groups.a.goal=12
        return str(value)
    if not isinstance(value, str):
        return value
    if name in ("crowding", "known"):
        return {"true": True, "false": False}.get(folded(value), value)
    if name in _TIMES | _SHARES:
        try:
            return parse_seconds(value) if name in _TIMES else parse_share(value)
        except ValueError as error:
            raise InputError(f"{key}: {error}") from None
    if name in ("title", "description"):
        return " ".join(value.split())
    return spelt(value) if name in _REFERENCES else value


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    """Make all paths absolute. What is malformed is left for the reader to refuse."""

    def anchored(value: object) -> object:
        if isinstance(value, list | tuple):
            return list(map(anchored, value))
        if isinstance(value, str) and folded(value) == SAMPLE:
            return SAMPLE
        is_path = isinstance(value, str | Path)
        return str(folder / Path(str(value).replace("\\", "/")).expanduser()) if is_path else value

    def anchor(entry: object, key: str, *names: str) -> dict[str, Any]:
        given = with_folded_keys(entry, key)
        return given | {name: anchored(given[name]) for name in names if name in given}

    terrain = table["terrain"] = anchor(table.get("terrain", {}), "terrain", "source", "structures")
    layers = terrain.get("layers", [])
    terrain["layers"] = [
        anchor(layer, "terrain.layers", "file", "classes")
        for layer in (layers if isinstance(layers, list | tuple) else [layers])
    ]
    table["groups"] = {
        name: anchor(group, key, "profile") if is_profile_file(str(group.get("profile"))) else group
        for name, group, key in _entries(table, "groups")
    }
