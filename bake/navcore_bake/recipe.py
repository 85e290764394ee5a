"""All of a bake's settings, from flags or from a TOML file."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
from msgspec.structs import replace

from navcore import InputError
from navcore_bake.layers.settings import LayerSource
from navcore_bake.learning import Training
from navcore_bake.level.options import LevelOptions
from navcore_bake.profiles.shipped import is_profile_file
from navcore_bake.terrain.options import RasterOptions
from navcore_bake.texts.plain import folded
from navcore_bake.texts.settings import read_toml, settings_from

VERSION = 1
_WORDS = "learn", "encoding", "raw_type", "byte_order", "first_row"
_LAYER_FLAGS = "land_cover", "classes", "cost_raster", "zero_cost", "roads", "rivers", "barriers"
_SHARED = "--cell-size", "--bbox"  # by terrain and levels
_MARKS = {"bbox": ",", "raw_size": "x"}


class TerrainSettings(RasterOptions, frozen=True, kw_only=True):
    """The keys that describe the ground, in a recipe and in a scenario's `[terrain]`."""

    source: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    neighbours: Literal[8, 16] = 8
    layers: tuple[LayerSource, ...] = ()
    structures: tuple[str, ...] = ()
    # For structures or a level, as in `LevelOptions`.
    up: Literal["y", "z"] | None = None
    scale: float | None = None
    radius: float | None = None
    height: float | None = None
    step: float | None = None
    steepest_floor: float | None = None
    max_drop: float | None = None
    max_jump: float | None = None
    voxel_size: float | None = None
    keep_hidden: bool | None = None
    keep_sky: bool | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @property
    def layer_files(self) -> list[str]:
        """The paths of the layers and of their class tables."""
        return [name for layer in self.layers for name in (layer.file, layer.classes) if name]

    def with_lower_case_words(self) -> Self:
        """A copy in which the keys that choose among words accept any letter case."""
        words = {key: word for key in _WORDS if (word := getattr(self, key, None))}
        return replace(self, **{key: word.strip().lower() for key, word in words.items()})


class Recipe(TerrainSettings, frozen=True, kw_only=True):
    """All of a bake's settings. Each key has the name of its flag."""

    output: str | None = None
    profiles: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)] = ("adult",)
    learn: str = "auto"
    samples: Annotated[int, msgspec.Meta(ge=1, le=10**12)] = Training().samples
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)] = 0
    device: Literal["auto", "cpu", "cuda", "gpu"] = "auto"
    level: str | None = None
    rewards: dict[str, float] = msgspec.field(default_factory=dict)
    q_plot: str | None = None

    @property
    def raster_options(self) -> RasterOptions:
        return RasterOptions(**{key: getattr(self, key) for key in RasterOptions.__struct_fields__})

    @property
    def level_options(self) -> LevelOptions:
        return LevelOptions(**{key: getattr(self, key) for key in LevelOptions.__struct_fields__})

    @property
    def level_flags(self) -> list[str]:
        """The flags that are set and apply only to a level or to structures."""
        return self.given(*LevelOptions.__struct_fields__)

    @property
    def terrain_flags(self) -> list[str]:
        """The flags that are set and apply only to terrain."""
        flags = [flag for flag in self.raster_options.given() if flag not in _SHARED]
        flags += self.given("structures")
        return flags + ["--neighbours"] * (self.neighbours != 8) + ["a layer"] * bool(self.layers)

    @property
    def inputs(self) -> list[Path]:
        return [Path(name) for name in (*self.source, *self.layer_files, *self.structures)]

    def as_recorded(self) -> dict[str, Any]:
        """The settings for a map's manifest, with files' names but not their folders."""
        settings = msgspec.structs.asdict(with_paths(self, lambda path: Path(path).name))
        return {key: settings[key] for key in settings if key not in ("output", "q_plot", "device")}


_OWN_KEYS = set(Recipe.__struct_fields__) - set(LayerSource.__struct_fields__)


def read_recipe(path: Path) -> Recipe:
    """Read a TOML recipe. Its relative paths start from its own folder."""
    recipe = _recipe_from(read_toml(path, VERSION), str(path))
    return with_paths(recipe, lambda name: str(path.parent / name.replace("\\", "/")))


def recipe_of(keys: Mapping[str, object]) -> Recipe:
    """A recipe from Python values. If the source is a recipe, the other keys override its own."""
    table = _plain(keys)
    given = _recipe_from(table, "bake()")
    if not any(name.lower().endswith(".toml") for name in given.source):
        return given
    if len(given.source) > 1:
        raise InputError("a recipe names its own sources, so give it alone")
    overrides = {key: getattr(given, key) for key in map(folded, table) if key != "source"}
    return replace(read_recipe(Path(given.source[0])), **overrides)


def _plain(value: Any) -> Any:
    """A value as TOML would give it."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _recipe_from(table: dict[str, Any], where: str) -> Recipe:
    for key in (key for key in table if key in _LAYER_FLAGS):
        raise InputError(f"{where}: {key} is a flag; in a recipe each layer is a [[layers]] table")
    table = {key: _as_its_flag(key, table[key]) for key in table}
    layers = table.get("layers", ())
    for layer in layers if isinstance(layers, list) else ():
        for key in set(layer if isinstance(layer, dict) else ()) & _OWN_KEYS:
            raise InputError(f"{where}: put {key} above [[layers]], since it is not a layer's key")
    return settings_from(table, Recipe, where).with_lower_case_words()


def _as_its_flag(key: str, value: object) -> object:
    """Accept a value written as on the command line, such as a `bbox` in one string."""
    if key in ("crs", "bbox_crs") and type(value) is int:
        return f"EPSG:{value}"
    if key in _MARKS and isinstance(value, str):
        return value.lower().split(_MARKS[key])
    return value


def with_paths(recipe: Recipe, found: Callable[[str], str]) -> Recipe:
    """A copy of the recipe with `found` applied to each of its paths."""
    return replace(
        recipe,
        source=tuple(map(found, recipe.source)),
        structures=tuple(map(found, recipe.structures)),
        output=recipe.output and found(recipe.output),
        q_plot=recipe.q_plot and found(recipe.q_plot),
        profiles=tuple(found(one) if is_profile_file(one) else one for one in recipe.profiles),
        layers=tuple(
            replace(layer, file=found(layer.file), classes=layer.classes and found(layer.classes))
            for layer in recipe.layers
        ),
    )
