"""Finds the floors of a Quake map, and every way between them that a player has."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import numpy as np
import shapely

from navcore import InputError
from navcore.arrays import Bools, Ints
from navcore.internal.floors import BakedLink, Candidates, LinkFinder, Solids, flat_lengths
from navcore.internal.maps import Profile
from navcore.storage.manifest import Point
from navcore_bake.level.baked import BakedFloors
from navcore_bake.level.bsp import Bsp, Contents
from navcore_bake.level.doors import find_doors
from navcore_bake.level.fittings import Fittings, Lift, read_fittings
from navcore_bake.level.pads import Tracer
from navcore_bake.level.quake_floors import QuakeFloors, deck_of, find_quake_floors
from navcore_bake.level.quake_meshes import face_mesh, hull_mesh
from navcore_bake.level.quake_space import SLIME, are_clear, space_of
from navcore_bake.level.settings import LevelSettings
from navcore_bake.level.triggers import Triggers

_HIGHEST_BANK = 32  # units above the water, that a swimmer still climbs out onto
_SWIMMING = 0.7  # of the speed of running
_HARM = 10.0  # how many times as far a body would rather go than through slime or lava
_NO_WAY = 1e6  # and than through a trigger
_UNSEEN = "*", "sky", "trigger", "clip", "skip", "hint"


def quake_floors(
    bsp: Bsp, settings: LevelSettings, profiles: Sequence[Profile], hashes: dict[str, str]
) -> BakedFloors:
    fittings, voxels = read_fittings(bsp), settings.voxels
    parts = bsp, fittings.solids, settings.scale
    notes = [f"Left out: {what} ({count})." for what, count in fittings.left_out.items()]
    if not voxels.is_hull:
        notes.append("The map has no hull of this body's size, so its clip brushes do not count.")
    solid = hull_mesh(*parts) if voxels.is_hull else face_mesh(*parts, without=("*",))
    floors = find_quake_floors(space_of(*parts), solid, fittings, settings, profiles)
    if not _has_room(floors):
        raise InputError("the map has no floor that the body fits on; check --radius and --height")
    if floors.is_taken.all():
        raise InputError("all of the map's floor is inside teleporters and jump pads")
    marks, seeds = _marks(fittings, floors, settings)
    if not seeds:
        notes.append("No spawn point is on a floor, so all floors are kept.")
    solids = Solids(solid.vertices[solid.triangles], voxels)
    links, is_kept = _links(bsp, fittings, floors, solids, settings, seeds)
    kept = tuple(floors.plan.floors[floor] for floor in np.flatnonzero(is_kept))
    plan = dataclasses.replace(floors.plan, floors=kept, links=tuple(links))
    doors = find_doors(fittings.leaves, settings.scale)
    drawn = face_mesh(*parts, without=_UNSEEN)
    return BakedFloors(plan, settings, drawn, False, doors, marks, hashes, notes)


def _has_room(floors: QuakeFloors) -> bool:
    if floors.plan.inset:
        return bool(floors.plan.floors)
    return not shapely.union_all(floors.index.outlines).buffer(-floors.plan.body.radius).is_empty


def _marks(
    fittings: Fittings, floors: QuakeFloors, settings: LevelSettings
) -> tuple[list[tuple[str, Point]], list[int]]:
    """The marks, and the floors that they are on. Mappers leave things in the air, which fall."""
    marks, seeds, reach = [], [], 2 * settings.voxels.body.radius + settings.scale
    for kind, point in fittings.marks:
        floor, (x, y, z) = floors.index.under(point * settings.scale, reach, ~floors.is_taken)
        marks.append((kind, (float(x), float(y), float(z))))
        seeds += [floor] * (floor >= 0)
    return marks, seeds


def _links(
    bsp: Bsp,
    fittings: Fittings,
    floors: QuakeFloors,
    solids: Solids,
    settings: LevelSettings,
    seeds: list[int],
) -> tuple[list[BakedLink], Bools]:
    """The links, and for each floor whether a body can come to it from the seeds, if any."""
    finder = LinkFinder(floors.plan, solids, settings.voxels)
    drops, jumps = finder.drops(settings.voxels.agility.max_drop), finder.jumps()
    tracer: Tracer = solids.are_clear
    if settings.voxels.is_hull:
        # `Solids` forgives half a step, as a stair's ramp needs. In the air the hull is exact.
        tracer = partial(are_clear, space_of(bsp, fittings.solids, settings.scale))
        jumps = jumps.only(tracer(jumps.ways[:, 2:-1]))
    leaps = [drops, _swims(bsp, floors, finder, settings), jumps]
    triggers = Triggers(fittings.triggers, floors.index, floors.is_taken, solids, tracer, settings)
    fired = list(triggers.links(leaps))
    leaps = [triggers.avoiding(group) for group in leaps]
    rides = [triggers.avoiding(_rides(lift, floors, finder, settings)) for lift in fittings.lifts]
    tolls = np.select([floors.is_taken, floors.liquids >= SLIME], [_NO_WAY, _HARM], 1.0)
    rides = finder.thinned(rides, tolls) if rides else []
    rides += [group.backwards() for group in rides]

    is_kept = ~floors.is_taken
    if seeds:
        ends = [np.array([[one.start], [one.end]]) for one in fired]
        ends += [np.array([group.starts, group.ends]) for group in rides + leaps]
        is_kept &= _reachable(floors.index.regions(is_kept), seeds, np.hstack(ends))
    rides, leaps = ([one.only(is_kept[one.starts]) for one in some] for some in (rides, leaps))
    links = [one.link for one in fired if is_kept[one.start]]
    for group in rides + finder.thinned(leaps, tolls):
        links += finder.links(group)
    return links, is_kept


def _swims(
    bsp: Bsp, floors: QuakeFloors, finder: LinkFinder, settings: LevelSettings
) -> Candidates:
    """Links from the bottom of a liquid up and out onto a bank, found as dives run backwards."""
    agility = settings.voxels.agility
    depth = np.inf if agility.max_jump and floors.liquids.any() else 0
    dives = finder.drops(depth, onto=floors.liquids > 0)
    below = bsp.contents_at(dives.ways[:, 2] / settings.scale - (0, 0, _HIGHEST_BANK))
    dives = dives.only(np.isin(below, (Contents.WATER, Contents.SLIME, Contents.LAVA)))
    lengths = flat_lengths(dives.ways) + dives.ways[:, 2, 2] - dives.ways[:, 3, 2]
    return dives._replace(kind="jump", seconds=lengths / (_SWIMMING * agility.speed)).backwards()


def _rides(
    lift: Lift, floors: QuakeFloors, finder: LinkFinder, settings: LevelSettings
) -> Candidates:
    """Links down from each of a lift's landings. It is baked at the bottom, so they are drops."""
    scale, voxels = settings.scale, settings.voxels
    is_aboard = np.zeros_like(floors.is_aboard)
    is_aboard[floors.index.in_box(*deck_of(lift, settings))] = True
    drops = finder.drops(lift.travel * scale + voxels.body.step, is_aboard & floors.is_aboard)
    heights = drops.ways[:, 0, 2] - drops.ways[:, -1, 2]
    seconds = flat_lengths(drops.ways) / voxels.agility.speed + heights / (lift.speed * scale)
    return drops._replace(kind="lift", seconds=seconds)


def _reachable(regions: Ints, seeds: list[int], links: Ints) -> Bools:
    """Whether each floor can be reached. `links` has the floors of starts, and then of ends."""
    starts, ends = regions[links]
    is_reached, front = np.zeros(regions.max() + 1, np.bool_), regions[seeds]
    while len(front):
        is_reached[front] = True
        front = ends[is_reached[starts] & ~is_reached[ends]]
    return is_reached[regions]
