"""The first stages of a bake: terrain with its cover and structures, or a level."""

import hashlib
import math
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from navcore import InputError, checks
from navcore.internal.maps import Profile, Surface
from navcore.internal.search import LARGE_CELLS
from navcore.progress import Report
from navcore.storage.manifest import HEIGHTS, CoverInfo, FloorplanInfo, LevelInfo, TerrainInfo
from navcore_bake.cover import bake_cover, digest_of, indexed
from navcore_bake.layers.classes import check_cover
from navcore_bake.level.formats import is_level
from navcore_bake.level.meshes import Meshes
from navcore_bake.level.reading import read_level
from navcore_bake.level.settings import LevelSettings
from navcore_bake.level.stage import fitted, floors_parts, level_info, sized
from navcore_bake.level.structures import read_structures, structure_floors
from navcore_bake.mesh.stage import mesh_parts
from navcore_bake.recipe import Recipe
from navcore_bake.stages import Parts, Stages
from navcore_bake.terrain.grid import surface_for
from navcore_bake.terrain.sources import open_source


class BakedGround(NamedTuple):
    terrain: TerrainInfo | None
    level: LevelInfo | None
    cover: CoverInfo | None
    floorplan: FloorplanInfo | None
    profiles: list[Profile]  # with the body sizes that the bake fills in
    hashes: dict[str, str]


def bake_ground(
    stages: Stages, recipe: Recipe, profiles: list[Profile], report: Report
) -> BakedGround:
    """Run the terrain, floors, mesh and cover stages.

    The sources are always read, since one such as a VRT can change while its own file does not.
    """
    sources = list(map(Path, recipe.source))
    if not recipe.layers:
        check_cover(profiles, set())
    report("reading the source", 0.0)
    if not any(map(is_level, sources)):
        if not recipe.structures:
            _refuse(recipe.level_flags, "a level", sources[0], ", or for --structures")
        return _bake_terrain(stages, recipe, sources, profiles, report)
    if len(sources) > 1:
        raise InputError("a level is baked from one file")
    _refuse(recipe.terrain_flags, "terrain", sources[0])
    return _bake_level(stages, recipe, sources[0], profiles, report)


def _refuse(flags: list[str], kind: str, source: Path, other: str = "") -> None:
    if flags:
        raise InputError(f"{flags[0]} is for {kind}, which {source.name} is not{other}")


def _bake_terrain(
    stages: Stages, recipe: Recipe, sources: list[Path], profiles: list[Profile], report: Report
) -> BakedGround:
    # Before the terrain, which may be slow to read, so that a slip is refused at once.
    paths, options = list(map(Path, recipe.structures)), recipe.level_options
    structures = read_structures(paths, options, profiles) if paths else None
    with open_source(sources, recipe.raster_options) as source:
        terrain, heights = source.read()
    inputs = terrain, digest_of(heights)
    stages.run(
        "terrain", inputs, TerrainInfo, lambda: (terrain, indexed({HEIGHTS: heights}, terrain))
    )
    surface = surface_for(terrain, heights)
    report("reading the layers", 0.03)
    is_cropped = recipe.bbox is not None
    cover, hashes = bake_cover(stages, recipe.layers, terrain, heights, profiles, is_cropped)
    ground = BakedGround(terrain, None, cover, None, profiles, source.hashes | hashes)
    if structures is None:
        return ground
    report("finding the structures' floors", 0.04)
    return ground._replace(
        floorplan=_bake_structures(stages, surface, *structures, profiles),
        profiles=[sized(profile, options) for profile in profiles],
        hashes=ground.hashes | structures[0].hashes,
    )


def _bake_structures(
    stages: Stages,
    surface: Surface,
    meshes: Meshes,
    settings: LevelSettings,
    profiles: list[Profile],
) -> FloorplanInfo:
    def make() -> tuple[FloorplanInfo, Parts]:
        info, parts = floors_parts(structure_floors(surface, meshes, settings), profiles)
        return info, dict(parts)

    shape = digest_of(meshes.scene.vertices), digest_of(meshes.scene.triangles)
    inputs = stages.key("terrain"), shape, meshes.notes, settings, profiles
    return stages.run("floors", inputs, FloorplanInfo, make)


def _bake_level(
    stages: Stages, recipe: Recipe, source: Path, profiles: list[Profile], report: Report
) -> BakedGround:
    options = recipe.level_options
    if recipe.cell_size is not None:
        size = checks.number(recipe.cell_size, "--cell-size", 0.001, 100)
        if options.voxel_size not in (None, size):
            raise InputError("on a level --cell-size is --voxel-size, so give only one")
        options = replace(options, voxel_size=size)
    report("finding the floors", 0.01)
    baked = read_level(source, options, profiles, recipe.bbox)
    level, (floorplan, parts) = level_info(baked, profiles), floors_parts(baked, profiles)
    inputs = floorplan, level, [hashlib.sha256(part).hexdigest() for part in parts.values()]
    stages.run("floors", inputs, FloorplanInfo, lambda: (floorplan, dict(parts)))
    mesh = baked.mesh
    stages.run("mesh", mesh.digest, int, lambda: mesh_parts(mesh.vertices, mesh.triangles))
    profiles = [fitted(profile, baked.settings) for profile in profiles]
    return BakedGround(None, level, None, floorplan, profiles, baked.hashes)


def is_large_terrain(recipe: Recipe) -> bool:
    """Whether a recipe's map is built in chunks, by its sources' headers."""
    sources = list(map(Path, recipe.source))
    if any(map(is_level, sources)):
        return False
    with open_source(sources, recipe.raster_options) as source:
        return math.prod(source.shape) > LARGE_CELLS
