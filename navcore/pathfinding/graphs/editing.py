"""Turns a caller's edits into barriers, cost areas, closed cells and structures."""

from collections.abc import Iterator

import numpy as np
import shapely

from navcore import limits
from navcore.errors import InputError
from navcore.ground.barriers import Barrier, CostArea, Storeys, closed_cells, squares_of
from navcore.ground.cutting.cells import window_round
from navcore.ground.extents import Extent, extents_of, is_whole_cells
from navcore.ground.scenery import Scenery, footprint_of
from navcore.ground.structures import Placement
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.changes import OutlineChange, floors_changed, outline_changed
from navcore.shapes import outline
from navcore.storage.manifest import DoorInfo
from navcore.terrain.areas import Patch, patch_of, patch_of_mask, touched_by


def block(graphs: GraphCache, area: object, profiles: tuple[str, ...]) -> None:
    """Whole cells of terrain are closed in the grid itself. Anything else becomes barriers."""
    rank = graphs.shared.last_rank + 1
    match _resolved(graphs, area):
        case Patch() as patch:
            graphs.set_closed(patch, rank, profiles)
        case extents:
            _add_barriers(graphs, extents, profiles, None)
    graphs.shared.last_rank = rank


def unblock(graphs: GraphCache, area: object, profiles: tuple[str, ...]) -> None:
    shared = graphs.shared
    match _resolved(graphs, area):
        case Patch() as patch:
            graphs.set_closed(patch, 0, profiles)
            if patch.cells.any() and any(map(shared.scenery.barriers.get, profiles)):
                _open(graphs, [Extent(squares_of(shared.ground, patch))], profiles, None)
        case extents:
            if shared.ground.closed.size:
                _outline_closed_cells(graphs, extents[0].area, profiles)
            _open(graphs, extents, profiles, None)


def _resolved(graphs: GraphCache, area: object) -> Patch | list[Extent]:
    """An area as cells if it is just those, at every height."""
    ground = graphs.shared.ground
    if graphs.shared.is_level:
        return _extents(graphs, area)
    if isinstance(area, np.ndarray):
        return patch_of_mask(area, ground.heights.shape)
    is_cells = is_whole_cells(area, graphs.shared.bare_ground())
    return patch_of(ground, area) if is_cells else _extents(graphs, area)


def set_door(graphs: GraphCache, name: str, door: DoorInfo, shut: bool) -> None:
    if shut:
        _add_barriers(graphs, _leaves_of(door), graphs.profiles, name)
        graphs.shared.last_rank += 1
    else:
        _open(graphs, _leaves_of(door), graphs.profiles, name)


def door_barriers(graphs: GraphCache, name: str, profile: str, rank: int) -> list[Barrier]:
    """What shutting one of the level's doors would add."""
    assert graphs.manifest.level is not None
    inset = graphs.shared.scenery.site.floorplan.inset
    return [
        Barrier(leaf.area, _storeys(graphs, leaf, profile), rank, name, inset)
        for leaf in _leaves_of(graphs.manifest.level.doors[name])
    ]


def _leaves_of(door: DoorInfo) -> list[Extent]:
    return [
        Extent(shapely.box(*low[:2], *high[:2]), low[2], high[2], has_terrain=False)
        for low, high in door.leaves
    ]


def scale_cost(graphs: GraphCache, area: object, factor: float, profiles: tuple[str, ...]) -> None:
    """On terrain the factor holds for each cell that an area overlaps. On floors it is exact."""
    shared = graphs.shared
    if isinstance(area, np.ndarray) and not shared.is_level:
        graphs.set_factor(patch_of_mask(area, shared.ground.heights.shape), factor, profiles)
        return
    extents, scenery = _extents(graphs, area), shared.scenery
    for patch, touched in () if shared.is_level else _patches(graphs, area, extents[0], profiles):
        graphs.set_factor(patch, factor, touched)
    for name in profiles:
        for extent in extents:
            scenery = scenery.with_cost(
                name, CostArea(extent.area, _storeys(graphs, extent, name), factor)
            )
    changes = [
        outline_changed(profiles, extent.area, opens=True, costs_more=True) for extent in extents
    ]
    graphs.set_scenery(scenery, *changes * scenery.has_floors)


def add_structure(graphs: GraphCache, placed: Placement) -> int:
    number, ground = graphs.next_structure, graphs.shared.ground
    if not graphs.shared.is_level:
        north, east = (np.array(ground.heights.shape) - 0.5) * ground.cell_size
        rim = -ground.cell_size / 2
        if not footprint_of(placed).intersects(shapely.box(rim, rim, east, north)):
            x, y, _ = placed.at
            raise InputError(
                f"a structure at ({x:.10g}, {y:.10g}) is wholly off the map, which spans "
                f"{rim:g} to {east:.10g} m east and {rim:g} to {north:.10g} m north"
            )
    limits.STRUCTURES.check(len(graphs.shared.scenery.structures) + 1)
    set_structures(graphs, graphs.shared.scenery.with_structure(number, placed))
    graphs.next_structure += 1
    return number


def remove_structure(graphs: GraphCache, number: int) -> None:
    set_structures(graphs, graphs.shared.scenery.without_structure(number))


def set_structures(graphs: GraphCache, scenery: Scenery) -> None:
    """Even a structure that changes no floor is an edit, since it may hide something."""
    plans = graphs.shared.scenery.site.floorplan, scenery.site.floorplan
    nowhere = OutlineChange((), 0j, 0j, opens=False, closes=False)
    graphs.set_scenery(scenery, *floors_changed(graphs.profiles, *plans) or [nowhere])


def _extents(graphs: GraphCache, area: object) -> list[Extent]:
    shared = graphs.shared
    tallest = max(graphs.info(name).profile.size[1] for name in graphs.profiles)
    return extents_of(area, shared.bare_ground(), shared.scenery.site.floorplan, tallest)


def _storeys(graphs: GraphCache, extent: Extent, profile: str) -> Storeys:
    return extent.storeys_for(graphs.info(profile).profile.size[1])


def _add_barriers(
    graphs: GraphCache, extents: list[Extent], profiles: tuple[str, ...], door: str | None
) -> None:
    scenery, rank = graphs.shared.scenery, graphs.shared.last_rank + 1
    inset = scenery.site.floorplan.inset
    for name in profiles:
        limits.BARRIERS.check(len(scenery.barriers.get(name, ())) + len(extents))
        barriers = [
            Barrier(
                one.area, _storeys(graphs, one, name), rank, door, 0.0 if one.is_floor else inset
            )
            for one in extents
        ]
        scenery = scenery.with_barriers(name, barriers)
    graphs.set_scenery(
        scenery, *(outline_changed(profiles, one.area, inset, closes=True) for one in extents)
    )


def _open(
    graphs: GraphCache, extents: list[Extent], profiles: tuple[str, ...], door: str | None
) -> None:
    scenery = graphs.shared.scenery
    for name in profiles:
        for extent in extents:
            scenery = scenery.opened(name, extent.area, _storeys(graphs, extent, name), door)
    inset = scenery.site.floorplan.inset
    graphs.set_scenery(
        scenery, *(outline_changed(profiles, one.area, inset, opens=True) for one in extents)
    )


def _outline_closed_cells(
    graphs: GraphCache, area: shapely.Geometry, profiles: tuple[str, ...]
) -> None:
    """Make barriers of the cells that are closed near an area, so that it opens exactly."""
    shared, (west, south, east, north) = graphs.shared, area.bounds
    window = window_round(shared.ground, complex(west, south), complex(east, north), 0)
    scenery = shared.scenery
    for name in profiles:
        barriers = closed_cells(shared.ground._replace(closed=shared.closed_to(name)), window)
        scenery = scenery.with_barriers(name, barriers)
    graphs.set_closed(Patch(window, np.ones(window.shape, np.bool_)), 0, profiles)
    graphs.set_scenery(scenery)


def _patches(
    graphs: GraphCache, area: object, extent: Extent, profiles: tuple[str, ...]
) -> Iterator[tuple[Patch, tuple[str, ...]]]:
    """The cells on which these profiles' bodies would touch a shape, and whom each concerns."""
    ground = graphs.shared.ground
    patch = patch_of(ground, area)
    if extent.has_terrain:
        yield patch, profiles
        return
    for name in profiles:
        yield touched_by(ground, patch, outline(area), *_storeys(graphs, extent, name)[:2]), (name,)
