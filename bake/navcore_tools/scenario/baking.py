"""The map that a scenario needs."""

import hashlib
import re
from pathlib import Path

import msgspec

from navcore.internal.maps import Profile, TerrainSpace
from navcore.progress import Report
from navcore.storage.drafts import scratch_folder
from navcore_bake.messages import reworded
from navcore_bake.pipeline import bake_recipe
from navcore_bake.recipe import Recipe, TerrainSettings
from navcore_bake.terrain.grid import surface_for
from navcore_bake.terrain.sources import open_source
from navcore_tools.scenario.coordinates import coordinates_of, has_coordinates
from navcore_tools.scenario.settings import SAMPLE, Scenario

# 16 by 10 km, as the paper's landscapes are, with both lowland and the highest ridge.
_SAMPLE_ROWS, _SAMPLE_COLUMNS = slice(224, 332), slice(140, 355)


def bake_key(scenario: Scenario) -> str:
    """A hash that is equal for scenarios that can share a map."""
    inputs = scenario.terrain, _profiles(scenario)
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()


def bake_for(scenario: Scenario, path: Path, report: Report = lambda label, share: None) -> None:
    """Bake a scenario's map. Over an earlier one, only stages whose inputs changed are repeated."""
    profiles, settings = _profiles(scenario), msgspec.structs.asdict(scenario.terrain)
    with scratch_folder() as folder:
        if scenario.terrain.source == (SAMPLE,):
            from navcore.jacksboro import write_dem

            write_dem(dem := folder / f"{SAMPLE}.tif", _SAMPLE_ROWS, _SAMPLE_COLUMNS)
            settings["source"] = (str(dem),)
        recipe = Recipe(**settings, profiles=tuple(one.name for one in profiles), learn="none")
        if has_coordinates(scenario) and not recipe.structures:  # which may stand over holes
            _check_coordinates(scenario, recipe)
        with reworded(_flags_as_keys):
            bake_recipe(recipe, path, report, profiles)


def _check_coordinates(scenario: Scenario, recipe: Recipe) -> None:
    """Refuse a point off the map before a long bake, at the price of reading the source twice."""
    sources = list(map(Path, recipe.source))
    with reworded(_flags_as_keys), open_source(sources, recipe.raster_options) as source:
        info, heights = source.read()
    coordinates_of(scenario, info, TerrainSpace(surface_for(info, heights)))


def _profiles(scenario: Scenario) -> list[Profile]:
    by_name = {profile.name: profile for profile in map(scenario.profile_of, scenario.groups)}
    return [by_name[name] for name in sorted(by_name)]


def _flags_as_keys(message: str) -> str:
    """Rewrite a bake's error message to name the scenario's keys in place of flags."""

    def as_key(flag: re.Match[str]) -> str:
        if (key := flag[1].replace("-", "_")) not in TerrainSettings.__struct_fields__:
            return flag[0]
        return f"terrain.{key}{'=' if flag[2] else ''}"

    return "terrain: " + re.sub(r"--([a-z-]+)( (?=[A-Z\d]))?", as_key, message)
