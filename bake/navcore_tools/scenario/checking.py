"""Whether the parts of a scenario fit together."""

import contextlib
import graphlib
import math
from collections.abc import Collection
from pathlib import Path

import msgspec

from navcore import InputError, LimitError, Polygon, limits
from navcore.internal.maps import parse_crs
from navcore_bake.level.formats import is_level
from navcore_bake.messages import reworded
from navcore_bake.recipe import TerrainSettings
from navcore_bake.texts.plain import nearest
from navcore_tools.scenario.settings import (
    SAMPLE,
    Carrier,
    Fugitive,
    Obstacle,
    PlaceSettings,
    Pursuer,
    Scenario,
)

# The keys of which there must be one, each with those that go with it.
_PLACES = {
    "at": ("crs",),
    "pick": ("within", "near", "distance", "in_sight_of", "reachable_by"),
    "along": ("share",),
}
_SHAPES = {"radius": ("place",), "size": ("place", "angle"), "outline": ("crs",)}


def naming(key: str) -> contextlib.AbstractContextManager[None]:
    """Put a key, or a file's name, before the message of any error from the block."""
    return reworded(lambda message: f"{key}: {message}")


def check_scenario(scenario: Scenario) -> None:
    if not scenario.groups:
        raise InputError("groups: there are none; add one such as [groups.walkers]")
    _check_terrain(scenario.terrain)
    for name in scenario.groups:
        _check_group(scenario, name, f"groups.{name}")
    for name, place in scenario.places.items():
        _check_place(scenario, place, f"places.{name}")
    for name, obstacle in scenario.obstacles.items():
        _check_obstacle(scenario, obstacle, f"obstacles.{name}")
    places_in_order(scenario)
    _check_size(scenario)


def places_in_order(scenario: Scenario) -> list[str]:
    """The places in the file's order, but each after those that its description refers to."""
    needs = {}
    for name, place in scenario.places.items():
        ends = scenario.groups[place.along].ends if place.along else ()
        needs[name] = [one for one in (place.near, place.in_sight_of, *ends) if one]
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1]
        raise InputError(
            f"places.{circle[0]}: it is described by way of itself ({', '.join(circle[::-1])})"
        ) from None
    done: dict[str, None] = {}
    while len(done) < len(needs):
        ready = (name for name in needs if name not in done and done.keys() >= set(needs[name]))
        done[next(ready)] = None
    return list(done)


def _check_terrain(terrain: TerrainSettings) -> None:
    sources = [] if terrain.source == (SAMPLE,) else terrain.source
    named = {"source": sources, "layers": terrain.layer_files, "structures": terrain.structures}
    for key, files in named.items():
        for file in (file for file in files if not Path(file).exists()):
            raise InputError(f"terrain.{key}: there is no file {file}")
    for source in (Path(source) for source in sources):
        if source.suffix.lower() == ".nav" or is_level(source):
            raise InputError(f"terrain.source: a scenario needs a DEM, which {source.name} is not")


def _check_group(scenario: Scenario, name: str, key: str) -> None:
    group = scenario.groups[name]
    if group.goal is None and not isinstance(group, Pursuer):
        raise InputError(f"{key}.goal is missing")
    _check_names(group, key, ("start", "goal", "hidden_from"), scenario.places, "place")
    if isinstance(group, Pursuer):
        if not (fugitives := scenario.having(Fugitive)):
            raise InputError(f'{key}.role: pursuers need a group with role = "fugitive" to chase')
        _check_names(group, key, ("chases",), fugitives, "group of fugitives")
    if isinstance(group, Carrier):
        if not scenario.load_of(name):
            raise InputError(f"{key}.load: {group.profile} carries nothing, so give its load in kg")
        if group.start == group.goal:
            raise InputError(f"{key}.goal: carriers need a goal that is not their start")


def _check_place(scenario: Scenario, place: PlaceSettings, key: str) -> None:
    _check_one_of(place, key, _PLACES)
    _check_names(place, key, ("near", "in_sight_of"), scenario.places, "place")
    _check_names(place, key, ("reachable_by", "along"), scenario.groups, "group")
    _check_crs(place.crs, key)
    west, south, east, north = place.within
    if west > east or south > north:
        raise InputError(f"{key}.within: the order is west, south, east, north")
    if (place.near is None) != (place.distance is None):
        raise InputError(f"{key}: near names a place, and distance says how far off; give both")
    if place.distance and place.distance[0] > place.distance[1]:
        raise InputError(f"{key}.distance: the least comes first, and then the most")
    if place.along and scenario.groups[place.along].goal is None:
        raise InputError(f"{key}.along: {place.along} has no goal, and so no route")


def _check_obstacle(scenario: Scenario, obstacle: Obstacle, key: str) -> None:
    _check_one_of(obstacle, key, _SHAPES)
    _check_names(obstacle, key, ("place",), scenario.places, "place")
    _check_crs(obstacle.crs, key)
    if obstacle.outline:
        with naming(f"{key}.outline"):
            Polygon(obstacle.outline)
    elif obstacle.place is None:
        raise InputError(f"{key}.place is missing")
    if obstacle.vanishes is not None and obstacle.vanishes <= obstacle.appears:
        raise InputError(f"{key}.vanishes: that must be after it appears")


def _check_size(scenario: Scenario) -> None:
    counts = {name: group.count for name, group in scenario.groups.items()}
    with naming(f"groups.{max(counts, key=counts.__getitem__)}.count"):
        limits.AGENTS.check(agents := sum(counts.values()))
        if not agents:
            raise InputError("a scenario needs at least one agent")
    for name, group in scenario.groups.items():
        if isinstance(group, Pursuer):
            with naming(f"groups.{name}.count: each pursuer looks for each fugitive"):
                prey = sum(counts[other] for other in scenario.prey_of(group))
                limits.MATRIX_PAIRS.check(group.count * prey)
    frames = math.ceil(scenario.end / scenario.step / scenario.steps_per_frame) + 1
    with reworded(lambda message: f"record_every: make it longer, since {message}", LimitError):
        limits.RECORDED.check(frames * agents)


def _check_one_of(entry: msgspec.Struct, key: str, kinds: dict[str, tuple[str, ...]]) -> None:
    fields = msgspec.structs.fields(entry)
    given = [field.name for field in fields if getattr(entry, field.name) != field.default]
    chosen = [kind for kind in kinds if kind in given]
    if len(chosen) != 1:
        fault = f", not {' and '.join(chosen)}" if chosen else ""
        raise InputError(f"{key}: give one of {', '.join(kinds)}{fault}")
    for name in given:
        owners = [kind for kind in kinds if name in kinds[kind]]
        if owners and chosen[0] not in owners:
            raise InputError(f"{key}.{name}: that goes with {owners[0]}, not with {chosen[0]}")


def _check_names(
    entry: object, key: str, fields: tuple[str, ...], known: Collection[str], noun: str
) -> None:
    for field in fields:
        value = getattr(entry, field)
        for name in (value,) if isinstance(value, str) else value or ():
            if name not in known:
                hint = f"; did you mean {nearest(name, known)!r}?" if known else ""
                raise InputError(f"{key}.{field}: there is no {noun} called {name[:40]!r}{hint}")


def _check_crs(crs: str | None, key: str) -> None:
    if crs is not None and crs.lower() not in ("local", "source"):
        with naming(f"{key}.crs"):
            parse_crs(crs)
