"""The floors of a Quake map, each of which is all of one kind."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from navcore import Mesh
from navcore.arrays import Bools, Floats, Ints
from navcore.internal.floors import Cover, Floorplan, find_floors
from navcore.internal.maps import Profile
from navcore_bake.level.boxes import in_boxes, touching, widened
from navcore_bake.level.fittings import Fittings, Lift
from navcore_bake.level.floor_index import FloorIndex
from navcore_bake.level.quake_space import LAVA, QuakeSpace, footing_of
from navcore_bake.level.rims import needed, rim_kinds
from navcore_bake.level.settings import LevelSettings
from navcore_bake.level.triggers import zones_of

# By liquid: its key in a profile's cover, its usual slowing, and its weight on cost.
_LIQUIDS = ("", 1.0, 1.0), ("pool", 1.5, 1.0), ("slime", 1.5, 8.0), ("lava", 1.5, 40.0)
_KINDS = len(_LIQUIDS), 2, 2, 3  # liquid, in a trigger, on a lift, rim


@dataclasses.dataclass(frozen=True)
class QuakeFloors:
    plan: Floorplan
    index: FloorIndex
    # By floor.
    liquids: Ints
    is_taken: Bools  # by a teleporter or a jump pad
    is_aboard: Bools  # a lift


def find_quake_floors(
    space: QuakeSpace,
    solid: Mesh,
    fittings: Fittings,
    settings: LevelSettings,
    profiles: Sequence[Profile],
) -> QuakeFloors:
    voxels, scale = settings.voxels, settings.scale
    margin = voxels.cell_size / 2  # A voxel counts if any of it is in a box.
    harmful = [touching(box * scale, voxels.body) for box in fittings.hazards]
    hazards = widened(np.reshape(harmful, (-1, 2, 3)), margin)
    triggers = widened(zones_of(fittings.triggers, settings).boxes, 2 * margin)
    decks = [deck_of(lift, settings) for lift in fittings.lifts]
    lifts = widened(np.reshape(decks, (-1, 2, 3)), margin)

    def classify(feet: Floats) -> Ints:
        is_floor, liquids, is_rim = footing_of(space, feet, voxels.is_hull)
        liquids[in_boxes(feet, hazards)] = LAVA
        parts = liquids, in_boxes(feet, triggers), in_boxes(feet, lifts)
        kinds = np.ravel_multi_index((*parts, rim_kinds(feet, is_rim, scale)), _KINDS)
        return np.where(is_floor, kinds, -1)

    covers = [_cover_of(liquid, profiles) for liquid, *_ in np.ndindex(_KINDS)]
    plan, kinds, _ = find_floors(solid, voxels, covers, classify)
    liquids, taken, aboard, rims = np.unravel_index(kinds, _KINDS)
    kept = np.flatnonzero(needed(FloorIndex(plan.floors, plan.body), rims > 0))
    plan = dataclasses.replace(plan, floors=tuple(plan.floors[floor] for floor in kept))
    index = FloorIndex(plan.floors, plan.body)
    return QuakeFloors(plan, index, liquids[kept], taken[kept] > 0, aboard[kept] > 0)


def deck_of(lift: Lift, settings: LevelSettings) -> Floats:
    """The box in which feet are on a lift.

    It may sink below the floor round it, or end a little under a covering one.
    """
    deck = lift.box * settings.scale
    deck[:, 2] = deck[1, 2] - settings.scale, deck[1, 2] + settings.voxels.body.step
    return deck


def _cover_of(liquid: int, profiles: Sequence[Profile]) -> Cover:
    key, usual, weight = _LIQUIDS[liquid]
    slowing = np.array([profile.cover.get(key, usual) for profile in profiles], float)
    return Cover(tuple(slowing.tolist()), weight)
