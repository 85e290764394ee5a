"""The first stages of a bake: the ground, whether terrain or a level, and its cover."""

from pathlib import Path
from typing import NamedTuple

from navcore import InputError
from navcore.cli.progress import Report
from navcore.internal.maps import Profile
from navcore.storage.manifest import HEIGHTS, CoverInfo, LevelInfo, TerrainInfo
from navcore_bake.cover import bake_cover, digest_of, store_cover
from navcore_bake.layers.classes import check_cover
from navcore_bake.level.formats import is_level
from navcore_bake.level.profiles import cover_for, fitted, notes_on, smallest_of
from navcore_bake.level.reading import read_floorplan
from navcore_bake.level.storing import level_parts
from navcore_bake.mesh.stage import bake_mesh, mesh_parts
from navcore_bake.recipe import Recipe
from navcore_bake.stages import Stages
from navcore_bake.terrain.grid import surface_for
from navcore_bake.terrain.sources import open_source


class BakedGround(NamedTuple):
    terrain: TerrainInfo
    level: LevelInfo | None
    cover: CoverInfo | None
    profiles: list[Profile]  # on a level, with their body sizes filled in
    hashes: dict[str, str]


def bake_ground(
    stages: Stages, recipe: Recipe, profiles: list[Profile], report: Report
) -> BakedGround:
    """Run the terrain, mesh and cover stages.

    The sources are always read, since one such as a VRT can change while its own file does not.
    """
    sources = list(map(Path, recipe.source))
    if not recipe.layers:
        check_cover(profiles, set())
    report("reading the source", 0.0)
    if not any(map(is_level, sources)):
        _refuse(recipe.level_flags, "a level", sources[0])
        return _bake_terrain(stages, recipe, sources, profiles, report)
    if len(sources) > 1:
        raise InputError("a level is baked from one file")
    _refuse(recipe.terrain_flags, "terrain", sources[0])
    return _bake_level(stages, recipe, sources[0], profiles)


def _refuse(flags: list[str], kind: str, source: Path) -> None:
    if flags:
        raise InputError(f"{flags[0]} is for {kind}, which {source.name} is not")


def _bake_terrain(
    stages: Stages, recipe: Recipe, sources: list[Path], profiles: list[Profile], report: Report
) -> BakedGround:
    with open_source(sources, recipe.raster_options) as source:
        terrain, heights = source.read()
    inputs = terrain, digest_of(heights)
    stages.run("terrain", inputs, TerrainInfo, lambda: (terrain, {HEIGHTS: heights}))
    surface = surface_for(terrain, heights)
    report("building the mesh", 0.02)
    stages.run("mesh", stages.key("terrain"), int, lambda: bake_mesh(surface))
    report("reading the layers", 0.03)
    is_cropped = recipe.bbox is not None
    cover, hashes = bake_cover(stages, recipe.layers, terrain, heights, profiles, is_cropped)
    return BakedGround(terrain, None, cover, profiles, source.hashes | hashes)


def _bake_level(
    stages: Stages, recipe: Recipe, source: Path, profiles: list[Profile]
) -> BakedGround:
    plan = read_floorplan(
        source,
        recipe.level_options,
        recipe.cell_size,
        lambda usual: smallest_of(profiles, usual),
        recipe.bbox,
    )
    profiles = [fitted(profile, plan.usual_body) for profile in profiles]
    plan = plan._replace(notes=plan.notes + notes_on(plan, profiles))
    terrain, level, parts = level_parts(plan)
    inputs = terrain, level, [digest_of(array) for array in parts.values()]
    stages.run("terrain", inputs, TerrainInfo, lambda: (terrain, dict(parts)))
    sources = stages.key("terrain"), plan.hashes
    stages.run("mesh", sources, int, lambda: mesh_parts(plan.vertices, plan.triangles))
    cover = store_cover(stages, profiles, *cover_for(plan, profiles), [])
    return BakedGround(terrain, level, cover, profiles, plan.hashes)
