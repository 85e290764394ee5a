"""The floors stage: a level's floors, or those of a terrain's structures, as members of a map."""

import math
from collections.abc import Sequence

from msgspec.structs import asdict, replace

from navcore import InputError
from navcore.internal.floors import Floorplan, body_of, floorplan_parts
from navcore.internal.maps import Profile
from navcore.storage.manifest import FloorplanInfo, LevelInfo
from navcore_bake.level.baked import BakedFloors
from navcore_bake.level.options import LevelOptions
from navcore_bake.level.settings import LevelSettings


def floors_parts(
    baked: BakedFloors, profiles: Sequence[Profile]
) -> tuple[FloorplanInfo, dict[str, bytes]]:
    plan, mesh = baked.floorplan, baked.mesh if baked.is_solid else None
    info, parts = floorplan_parts(plan, baked.settings.voxels, mesh)
    return replace(info, notes=baked.notes + _notes_on(plan, profiles, info)), parts


def level_info(baked: BakedFloors, profiles: Sequence[Profile]) -> LevelInfo:
    plan, settings = baked.floorplan, baked.settings
    for number, profile in enumerate(profiles):
        if all(math.isnan(floor.slowing[number]) for floor in plan.floors):
            raise InputError(f"the profile {profile.name} fits nowhere on this map")
    return LevelInfo(settings.up, plan.body, baked.doors, baked.marks, settings.scale)


def fitted(profile: Profile, settings: LevelSettings) -> Profile:
    """The profile for a level, with the sizes that it leaves unset taken from the usual body."""
    return replace(profile, **asdict(body_of(profile, settings.usual_body)))


def sized(profile: Profile, options: LevelOptions) -> Profile:
    """The profile for terrain with structures, where `steepest_floor` would alter the terrain."""
    given = {key: getattr(options, key) for key in ("radius", "height", "step")}
    return replace(profile, **{key: given[key] for key in given if getattr(profile, key) is None})


def _notes_on(plan: Floorplan, profiles: Sequence[Profile], info: FloorplanInfo) -> list[str]:
    has_leaps = any(link.kind in ("drop", "jump") for link in plan.links)
    return [
        f"{profile.name} takes no drops or jumps, as another profile has a higher step."
        for profile, body in zip(profiles, info.voxels.profiles, strict=True)
        if has_leaps and body.step < plan.body.step
    ]
