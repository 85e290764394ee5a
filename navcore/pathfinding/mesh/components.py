"""Which nodes lead to which on ground with polygons, for a body of any width.

The terrain's own components stand, but for the pieces that cut cells part from them. To find those,
floods spread from all cells beside the cut ones, and each stops once it has no rival left nearby.
So the work follows the size of what is cut off, and not that of the map.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints, Ints32
from navcore.ground.cutting.room import with_room
from navcore.ground.layout import leader_of
from navcore.ground.polygons import PLAIN, Marks, is_whole_cell, mark_of
from navcore.jit import helper, inline, kernel, wide
from navcore.pathfinding.mesh.graph import is_cut_across
from navcore.pathfinding.mesh.waypoints import Mesh
from navcore.storage.memory import zeros_by_node
from navcore.terrain.grid import COLUMNS, ROWS, GridGraph
from navcore.terrain.residence import touch


class GridComponents(NamedTuple):
    """Within a component every cell leads to every other. One-way arcs may join them."""

    labels: Ints32  # by cell, or -1
    total: int
    tails: Ints  # the cells at the ends of those arcs
    heads: Ints


class _Floods(NamedTuple):
    """A flood is named by its seed. Floods that meet are one, and so are their neighbourhoods."""

    owners: Ints32  # by cell: one more than the flood that reached it, or 0
    queue: Ints32  # the cells reached, in order
    is_expanded: Ints32  # by place in `queue`
    leaders: Ints  # by flood
    waiting: Ints  # by flood: how many of its cells are not expanded
    neighbourhoods: Ints  # by flood
    neighbourhood_leaders: Ints
    rivals: Ints  # by neighbourhood: its floods that are still spreading


class CellComponents:
    """The components of the whole cells. Those that are cut off are numbered after the grid's."""

    def __init__(
        self, grid: GridGraph, marks: Marks, base: GridComponents, seeds: Ints, districts: Ints
    ) -> None:
        """`seeds` are the whole cells beside those that each of `districts` cuts."""
        self._base, self._marks, count = base, marks, len(seeds)
        keys = np.unique(districts * base.total + base.labels[seeds], return_inverse=True)[1]
        owners = zeros_by_node(base.labels.shape, np.int32)
        queue, is_expanded = (np.zeros(len(base.labels), np.int32) for _ in range(2))
        numbers = np.arange(count), np.zeros(count, np.int64), keys, np.arange(count)
        floods = _Floods(owners, queue, is_expanded, *numbers, np.bincount(keys, minlength=count))
        reached = np.sort(queue[: _flood(grid, marks, seeds, floods)])
        is_cut_off = (floods.leaders == np.arange(count)) & (floods.waiting == 0)
        names = np.where(is_cut_off, base.total + is_cut_off.cumsum() - 1, -1)
        names = names[floods.leaders][owners[reached] - 1]
        # Only the cells that are cut off are kept, so no memory goes by the size of the map.
        self._cut_off, self._names = reached[names >= 0].astype(np.int64), names[names >= 0]
        self.count = base.total + int(is_cut_off.sum())
        self.one_way_arcs = self._find_one_way_arcs(grid)

    def of(self, cells: Ints) -> Ints:
        labels = self._base.labels[cells].astype(np.int64)
        if len(self._cut_off):
            places = np.searchsorted(self._cut_off[:-1], cells)
            labels = np.where(self._cut_off[places] == cells, self._names[places], labels)
        return labels

    def labels(self) -> Ints32:
        """`of` all cells. It says nothing of those that are not whole."""
        labels = self._base.labels.copy()
        labels[self._cut_off] = self._names
        return labels

    def _find_one_way_arcs(self, grid: GridGraph) -> Ints:
        """(arcs, 2): the tail and head of each that may join two components."""
        cells = np.concatenate([np.unique(self._base.tails), self._cut_off])

        def attempt(room: int) -> Ints | None:
            arcs = np.empty((room, 2), np.int64)
            count = _list_one_way_arcs(grid, self._marks, cells, arcs)
            return arcs[:count] if count <= room else None

        return with_room(attempt, 4 * len(self._base.tails) + 64)


@inline
def _costs_between(grid: GridGraph, marks: Marks, cell: int, arc: int) -> tuple[int, float, float]:
    """An arc's head, its cost and that of the way back. Both are infinite if cut cells bar it."""
    head = cell + ROWS[arc] * grid.columns + COLUMNS[arc]
    if not 0 <= head < len(grid.costs):
        return cell, math.inf, math.inf
    touch(grid.residence, cell)
    touch(grid.residence, head)
    there, back = np.float64(grid.costs[cell, arc]), np.float64(grid.costs[head, arc ^ 4])
    is_near_cut = min(there, back) < math.inf and mark_of(marks, cell) != PLAIN
    if is_near_cut and is_cut_across(marks, grid.columns, cell, arc):
        return cell, math.inf, math.inf
    return head, there, back


@kernel
def _list_one_way_arcs(grid: GridGraph, marks: Marks, cells: Ints, arcs: Ints) -> int:
    count = 0
    for cell in cells:
        for arc in range(grid.costs.shape[1] if is_whole_cell(marks, cell) else 0):
            head, there, back = _costs_between(grid, marks, cell, arc)
            if (there < math.inf) != (back < math.inf):
                if count < len(arcs):
                    arcs[count, 0], arcs[count, 1] = (cell, head) if there < back else (head, cell)
                count += 1
    return count


@kernel
def _flood(grid: GridGraph, marks: Marks, seeds: Ints, floods: _Floods) -> int:
    """Returns how many cells the floods reached. One with none left waiting is cut off."""
    count = 0
    for flood in range(len(seeds)):
        if floods.owners[seeds[flood]]:
            _meet(floods, flood, wide(floods.owners[seeds[flood]]) - 1)
        else:
            floods.owners[seeds[flood]], floods.queue[count] = flood + 1, seeds[flood]
            floods.waiting[flood], count = floods.waiting[flood] + 1, count + 1
    has_spread = True
    while has_spread:  # A flood that had stopped goes on if another brings it new rivals.
        has_spread, place = False, 0
        while place < count:
            cell, place = wide(floods.queue[place]), place + 1
            flood = leader_of(floods.leaders, wide(floods.owners[cell]) - 1)
            if (
                not floods.is_expanded[place - 1]
                and floods.rivals[_neighbourhood(floods, flood)] > 1
            ):
                floods.is_expanded[place - 1], has_spread = 1, True
                count = _expand(grid, marks, floods, cell, flood, count)
    for flood in range(len(seeds)):
        floods.leaders[flood] = leader_of(floods.leaders, flood)
    return count


@inline
def _neighbourhood(floods: _Floods, flood: int) -> int:
    return leader_of(floods.neighbourhood_leaders, floods.neighbourhoods[flood])


@inline
def _expand(
    grid: GridGraph, marks: Marks, floods: _Floods, cell: int, flood: int, count: int
) -> int:
    for arc in range(grid.costs.shape[1]):
        head, there, back = _costs_between(grid, marks, cell, arc)
        if max(there, back) == math.inf:
            continue
        if not floods.owners[head]:
            floods.owners[head], floods.queue[count] = flood + 1, head
            floods.waiting[flood], count = floods.waiting[flood] + 1, count + 1
        elif floods.owners[head] != flood + 1:
            flood = _meet(floods, flood, wide(floods.owners[head]) - 1)
    floods.waiting[flood] -= 1
    floods.rivals[_neighbourhood(floods, flood)] -= floods.waiting[flood] == 0
    return count


@helper
def _meet(floods: _Floods, one: int, other: int) -> int:
    """Make two floods one, and return its name."""
    one, other = leader_of(floods.leaders, one), leader_of(floods.leaders, other)
    if one != other:
        here, there = _neighbourhood(floods, one), _neighbourhood(floods, other)
        floods.rivals[there] += (floods.rivals[here] if here != there else 0) - 1
        floods.neighbourhood_leaders[here], floods.leaders[one] = there, other
        floods.waiting[other] += floods.waiting[one]
    return other


def join_by_waypoints(
    mesh: Mesh, cells: int, beyond_seams: Ints, count: int, radius: float
) -> tuple[Ints, Ints]:
    """Join `count` components of cells, and then the waypoints, wherever a body can go both ways.

    `beyond_seams` has the component across each waypoint's seam. Returns the root of each of those
    things, and (arcs, 2) of those that an arc joins one way.
    """
    leaders, arcs = np.arange(count + len(mesh.waypoints)), np.empty((len(mesh.heads), 2), np.int64)
    found = _join(mesh, cells, beyond_seams, count, 2 * radius - 1e-6, leaders, arcs)
    return leaders, arcs[:found]


@kernel
def _join(
    mesh: Mesh, cells: int, beyond: Ints, count: int, width: float, leaders: Ints, arcs: Ints
) -> int:
    found = 0
    for number in range(len(mesh.waypoints)):
        waypoint, tail = mesh.waypoints[number], count + number
        for arc in range(waypoint.first_arc, waypoint.stop_arc if waypoint.width >= width else 0):
            node = wide(mesh.heads[arc]) - cells
            if node > number or (node >= 0 and mesh.waypoints[node].width < width):
                continue
            head = count + node if node >= 0 else beyond[number]
            there, back = mesh.costs[arc] < math.inf, mesh.back_costs[arc] < math.inf
            if there and back:
                one, other = leader_of(leaders, tail), leader_of(leaders, head)
                leaders[max(one, other)] = min(one, other)
            elif there or back:
                arcs[found, 0], arcs[found, 1] = (tail, head) if there else (head, tail)
                found += 1
    for item in range(len(leaders)):
        leaders[item] = leaders[leaders[item]]
    return found
