"""Lays a map's floors and barriers out as ground, cutting only the districts that have changed."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from navcore.arrays import Ints, Ints32, Points
from navcore.cancellation import check_cancelled
from navcore.ground.barriers import Barrier, CostArea
from navcore.ground.bvh import NO_LEAF, item_at, next_leaf, spatial_order, tree_over
from navcore.ground.cutting.cells import cell_walls
from navcore.ground.cutting.district import Cutter, District, Parts, cut_district
from navcore.ground.cutting.gates import NO_GATES, find_gates
from navcore.ground.floors import BakedLink, Floorplan
from navcore.ground.polygons import BESIDE, EDGE, POLYGON, WALL, Ground, marks_of
from navcore.jit import inline, kernel
from navcore.records import Records
from navcore.terrain.surface import is_whole
from navcore.terrain.window import Window, whole

_APART = 2.3  # cells, beyond which two outlines cut no cells that share a side


class Contents(NamedTuple):
    """All that stands on a map, as one profile meets it."""

    floorplan: Floorplan
    barriers: Sequence[Barrier] = ()
    areas: Sequence[CostArea] = ()


class Layout(NamedTuple):
    """Ground, and the districts whose polygons it has in turn."""

    ground: Ground
    districts: list[District]


class Districts:
    """The districts that any layout of a map still uses, by what they were cut from."""

    def __init__(self) -> None:
        self._kept = weakref.WeakValueDictionary[Hashable, District]()
        self._gates: dict[Hashable, Records] = {}

    def forget(self, changed: Window) -> None:
        """Drop what depends on some cells of terrain."""
        self._gates.clear()
        for key, district in list(self._kept.items()):
            if district.window.overlaps(changed):
                del self._kept[key]

    def lay_out(self, cutter: Cutter, contents: Contents) -> Layout:
        plan, gates = contents.floorplan, self._hole_gates(cutter)
        overhangs = [] if cutter.profile is None else plan.overhangs
        feet = [
            *plan.feet,
            *(one.outline for one in overhangs if not one.fits[cutter.profile or 0]),
        ]
        kinds: list[Sequence[Any]] = [plan.floors, feet, contents.barriers, plan.links]
        areas = [*(one.outline for one in plan.floors), *feet]
        lows, highs = _boxes_of(
            [*areas, *(one.footprint for one in contents.barriers)], plan.links, gates
        )
        names = np.array(
            [*(id(one) for kind in kinds for one in kind), *_names_of(gates)], np.int64
        )
        firsts = np.cumsum([0, *map(len, kinds), len(gates)])
        cost_boxes, districts = shapely.bounds([one.area for one in contents.areas]), []
        margin = 4 * cutter.reach + _APART * cutter.surface.cell_size
        for group, low, high in _groups(lows, highs, margin):
            has_floors = group[0] < firsts[1]
            costed = _areas_in(contents.areas, cost_boxes, low, high) if has_floors else []
            key = *cutter[1:], names[group].tobytes(), *map(id, costed)
            if (district := self._kept.get(key)) is None:
                check_cancelled()
                cuts = np.searchsorted(group, firsts)
                rows = [group[cuts[k] : cuts[k + 1]] - firsts[k] for k in range(len(firsts) - 1)]
                own = [[kind[row] for row in some] for kind, some in zip(kinds, rows, strict=False)]
                parts = Parts(own[0], own[1], own[2], own[3], costed, gates[rows[-1]], low, high)
                district = self._kept[key] = cut_district(cutter, parts)
            districts.append(district)
        return Layout(_joined(cutter, districts), districts)

    def _hole_gates(self, cutter: Cutter) -> Records:
        """The gates between holes, closed cells and the map's edge. None is under a cell long."""
        surface, key = cutter.surface, cutter[1:]
        if 2 * cutter.reach <= surface.cell_size or is_whole(surface):
            return NO_GATES
        if key not in self._gates:
            marks = marks_of(surface.heights.size, np.zeros(0, np.int64), np.zeros(0, np.int32))
            walls = cell_walls(surface, marks, whole(surface.heights.shape))
            walls = walls.take(spatial_order(walls["end"]))
            self._gates[key] = find_gates(
                surface, walls, walls[:0], cutter.reach, cutter.body_height
            )
        return self._gates[key]


def _names_of(gates: Records) -> list[int]:
    return [hash(ends) for ends in zip(gates["start"].tolist(), gates["end"].tolist(), strict=True)]


def _boxes_of(
    areas: list[shapely.Geometry], links: Sequence[BakedLink], gates: Records
) -> tuple[Points, Points]:
    """The south-west and north-east corners of the boxes round all of these."""
    ends = (
        np.array([link.way[:: len(link.way) - 1, :2] for link in links])
        .reshape(-1, 4)
        .view(complex)
    )
    ends = np.concatenate([ends, np.column_stack([gates["start"], gates["end"]])])
    plan = ends.view(float).reshape(-1, 2, 2)
    lines = np.hstack([plan.min(axis=1), plan.max(axis=1)])
    corners = np.vstack([shapely.bounds(areas).reshape(-1, 4), lines]).view(complex)
    return corners[:, 0].copy(), corners[:, 1].copy()


def _areas_in(areas: Sequence[CostArea], boxes: Any, low: complex, high: complex) -> list[CostArea]:
    if not areas:
        return []
    west, south, east, north = boxes.T
    meets = (west < high.real) & (low.real < east) & (south < high.imag) & (low.imag < north)
    return [areas[row] for row in np.flatnonzero(meets).tolist()]


def _groups(lows: Points, highs: Points, margin: float) -> list[tuple[Ints, complex, complex]]:
    """The boxes that chain together within a margin, with the box round each group."""
    if not len(lows):
        return []
    order, leaders = spatial_order(lows + highs), np.arange(len(lows))
    _unite(tree_over(lows[order], highs[order]), margin, leaders)
    owners = np.empty_like(leaders)
    owners[order] = leaders
    members = np.argsort(owners, kind="stable")
    firsts = np.flatnonzero(np.diff(owners[members], prepend=-1))
    low, high = (
        extreme.reduceat(corners[members].view(float).reshape(-1, 2), firsts).view(complex).ravel()
        for extreme, corners in ((np.minimum, lows), (np.maximum, highs))
    )
    return list(zip(np.split(members, firsts[1:]), low.tolist(), high.tolist(), strict=True))


@inline
def leader_of(leaders: Ints, item: int) -> int:
    """The root of an item in a union-find forest."""
    while leaders[item] != item:
        leaders[item] = leaders[leaders[item]]
        item = leaders[item]
    return item


@kernel
def _unite(tree: Records, margin: float, leaders: Ints) -> None:
    for place in range(len(tree)):
        box = tree[place]
        leaf = (
            NO_LEAF if box.number == NO_LEAF else next_leaf(tree, place, box.low, box.high, margin)
        )
        while leaf != NO_LEAF:
            one, other = (
                leader_of(leaders, item_at(tree, place)),
                leader_of(leaders, item_at(tree, leaf)),
            )
            leaders[max(one, other)] = min(one, other)
            leaf = next_leaf(tree, leaf + 1, box.low, box.high, margin)
    for item in range(len(leaders)):
        leaders[item] = leaders[leaders[item]]


def end_to_end(parts: Sequence[Records], kind: np.dtype[Any]) -> tuple[Records, Ints]:
    """Records joined, and where each part starts. It goes by bytes, which NumPy copies faster."""
    joined = np.concatenate([np.zeros(0, np.uint8), *(part.view(np.uint8) for part in parts)])
    return joined.view(kind), np.cumsum([0, *map(len, parts)])


def _joined(cutter: Cutter, districts: list[District]) -> Ground:
    surface, grounds = cutter.surface, [district.ground for district in districts]
    if len(grounds) == 1:
        return grounds[0]._replace(surface=surface)
    polygons, firsts = end_to_end([ground.polygons for ground in grounds], POLYGON)
    edges, first_edges = end_to_end([ground.edges for ground in grounds], EDGE)
    walls, first_walls = end_to_end([ground.walls for ground in grounds], WALL)
    for field in "first_edge", "stop_edge":
        polygons[field] += np.repeat(first_edges[:-1], np.diff(firsts))
    for nodes, bounds in (edges["beyond"], first_edges), (walls["pivot_node"], first_walls):
        nodes += np.repeat(firsts[:-1], np.diff(bounds)) * (nodes >= surface.heights.size)
    cells = np.concatenate([np.zeros(0, np.int64), *(district.cells for district in districts)])
    marks: Ints32 = np.concatenate([np.zeros(0, np.int32), *(one.marks for one in districts)])
    order = np.argsort(marks != BESIDE, kind="stable")  # One district's rim may be cut by another.
    return Ground(
        surface,
        marks_of(surface.heights.size, cells[order], marks[order]),
        polygons,
        edges,
        walls,
        tree_over(polygons["low"], polygons["high"]),
        tree_over(walls["start"], walls["end"]),
        cutter.body_height,
    )
