"""A map's edits as they stand: for a saved world to carry, and to give to another map."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Floats, Floats32, Ints, Ints32
from navcore.ground.barriers import Barrier, CostArea
from navcore.ground.structures import Placement, Site
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.pathfinding.graphs.changes import outline_changed
from navcore.pathfinding.graphs.editing import set_structures
from navcore.pathfinding.graphs.links import Link
from navcore.terrain.areas import patch_of_cells

_PART = 128  # cells across the parts in which an area is edited, so that none repairs a whole map
_NO_CELLS = np.zeros(0, np.int64)
ALL = ""


class Edits(NamedTuple):
    """All that has been done to a map since its bake. Cells ascend."""

    # By profile, or for ALL: (cells, 2) of a cell, and the rank of the mask that closed it.
    blocked: dict[str, Ints]
    scaled: dict[str, tuple[Ints, Floats]]  # by profile: cells, and their factors less 1
    links: dict[int, Link]
    heights: tuple[Ints, Floats32] = _NO_CELLS, np.zeros(0, np.float32)  # cells, and NaN for holes
    structures: Mapping[int, Placement] = {}
    barriers: Mapping[str, tuple[Barrier, ...]] = {}  # by profile
    areas: Mapping[str, tuple[CostArea, ...]] = {}
    site: Site | None = None  # what the structures come to on these heights, if that is known


NO_EDITS = Edits({ALL: _NO_CELLS.reshape(0, 2)}, {}, {})


def _alike(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[k], theirs[k]) for k in ours)


def edits_of(graphs: GraphCache) -> Edits:
    shared = graphs.shared
    blocked = {ALL: _ranked(shared.ground.closed)}
    own = {name: _ranked(shared.closed_to(name)) for name in graphs.profiles[: len(shared.closed)]}
    if not all(np.array_equal(cells, blocked[ALL]) for cells in own.values()):
        blocked = {ALL: blocked[ALL][:0], **own}
    scaled = {
        name: (np.flatnonzero(extra), extra[extra != 0])
        for name, extra in shared.surcharges.items()
        if extra.any()
    }
    heights, scenery = shared.relief.edited_cells(), shared.scenery
    on_top = scenery.structures, scenery.barriers, scenery.areas, scenery.site
    return Edits(blocked, scaled, dict(shared.links), heights, *on_top)


def _ranked(closed: Ints32) -> Ints:
    cells = np.flatnonzero(closed)
    return np.column_stack([cells, closed.ravel()[cells]])


def set_edits(graphs: GraphCache, edits: Edits) -> None:
    """Give a map exactly these edits, whatever it has. Only what differs is repaired.

    A structure that cannot be placed raises before anything has changed.
    """
    present = edits_of(graphs)
    if edits.site is None:
        _place_structures(graphs, edits.structures)
    _set_heights(graphs, present.heights[0], *edits.heights)
    if edits.site is not None:
        _adopt_site(graphs, edits.site, edits.structures)
    if not _alike(present.blocked, edits.blocked):
        _set_blocks(graphs, present.blocked, edits.blocked)
    for name in graphs.profiles:
        unscaled = _NO_CELLS, np.zeros(0)
        scaled = present.scaled.get(name, unscaled)[0]
        _set_factors(graphs, name, scaled, *edits.scaled.get(name, unscaled))
    _set_links(graphs, present.links, edits.links)
    _set_outlines(graphs, edits)
    ranks = [one.rank for own in edits.barriers.values() for one in own]
    ranks += [int(cells[:, 1].max(initial=0)) for cells in edits.blocked.values()]
    graphs.shared.last_rank = max(ranks)
    graphs.next_structure = max(graphs.next_structure, max(edits.structures, default=-1) + 1)
    graphs.settle()


def _set_heights(graphs: GraphCache, edited: Ints, cells: Ints, heights: Floats32) -> None:
    relief, touched = graphs.shared.relief, np.union1d(edited, cells)
    wanted = relief.baked.ravel()[touched]
    wanted[np.searchsorted(touched, cells)] = heights
    for part in _in_parts(graphs, touched):
        window, marks = patch_of_cells(part, relief.baked.shape[1])
        patch = relief.heights[window.slices].copy()
        patch[marks] = wanted[np.searchsorted(touched, part)]
        graphs.set_heights(window, patch)


def _set_blocks(graphs: GraphCache, present: dict[str, Ints], wanted: dict[str, Ints]) -> None:
    """Open all and block afresh, since the blocks' order says which way agents walk out of them."""
    columns = graphs.shared.ground.heights.shape[1]
    for part in _in_parts(graphs, np.unique(np.concatenate(list(present.values()))[:, 0])):
        graphs.set_closed(patch_of_cells(part, columns), 0, graphs.profiles)
    for name, blocked in wanted.items():
        profiles = graphs.profiles if name == ALL else (name,)
        for rank, cells in by_value(*blocked.T):
            graphs.set_closed(patch_of_cells(cells, columns), int(rank), profiles)


def _set_factors(graphs: GraphCache, name: str, scaled: Ints, cells: Ints, extras: Floats) -> None:
    columns = graphs.shared.ground.heights.shape[1]
    for extra, alike in (0.0, np.setdiff1d(scaled, cells)), *by_value(cells, extras):
        for part in _in_parts(graphs, alike):
            graphs.set_factor(patch_of_cells(part, columns), extra + 1, (name,))


def _set_links(graphs: GraphCache, present: dict[int, Link], wanted: dict[int, Link]) -> None:
    for number, link in present.items():
        if wanted.get(number) != link:
            graphs.remove_link(number)
    for number, link in wanted.items():
        if present.get(number) != link:
            graphs.add_link(link, number)


def _place_structures(graphs: GraphCache, wanted: Mapping[int, Placement]) -> None:
    scenery = graphs.shared.scenery
    for number in [key for key, one in scenery.structures.items() if wanted.get(key) != one]:
        scenery = scenery.without_structure(number)
    for number in sorted(wanted.keys() - scenery.structures.keys()):
        scenery = scenery.with_structure(number, wanted[number])
    set_structures(graphs, scenery)


def _adopt_site(graphs: GraphCache, site: Site, structures: Mapping[int, Placement]) -> None:
    """Take another map's floors, so that nothing is voxelised again."""
    shared = graphs.shared
    if structures != shared.scenery.structures:
        own = replace(shared.scenery, site=site.on(shared.ground), structures=structures)
        set_structures(graphs, own)


def _set_outlines(graphs: GraphCache, edits: Edits) -> None:
    """Those that are there already stay the same objects, so that their districts are kept."""
    scenery, changes = graphs.shared.scenery, []
    barriers, areas = dict(scenery.barriers), dict(scenery.areas)
    for name in graphs.profiles:
        for ours, theirs in (barriers, edits.barriers), (areas, edits.areas):
            old: tuple[Any, ...] = ours.get(name, ())
            known = {one.key: one for one in old}
            ours[name] = new = tuple(known.get(one.key, one) for one in theirs.get(name, ()))
            is_cost, inset = ours is areas, scenery.site.floorplan.inset
            changes += [
                outline_changed(
                    (name,), one.area, inset, opens=True, closes=True, costs_more=is_cost
                )
                for one in ({*old} ^ {*new} or (new if new != old else ()))
            ]
    if changes:
        changes.sort(key=lambda change: (change.low.real, change.low.imag))
        graphs.set_scenery(replace(scenery, barriers=barriers, areas=areas), *changes)


def _in_parts(graphs: GraphCache, cells: Ints) -> list[Ints]:
    return in_parts(cells, graphs.shared.ground.heights.shape[1]) if len(cells) else []


def in_parts(cells: Ints, columns: int) -> list[Ints]:
    """Cells in groups, each of which lies within a small square."""
    parts = cells // columns // _PART * columns + cells % columns // _PART
    return [part for _, part in by_value(cells, parts)]


def by_value(cells: Ints, values: NDArray[Any]) -> Iterator[tuple[Any, Ints]]:
    """Each distinct value in order, and the cells that have it."""
    order = np.argsort(values, kind="stable")
    distinct, firsts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(cells[order], firsts)[1:], strict=True)
