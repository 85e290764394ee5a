"""Puts the districts' parts of the search graph together. An edit leaves most parts as they are."""

import weakref
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Halves, Ints, Ints32
from navcore.ground.cutting.district import District
from navcore.ground.layout import Layout, end_to_end
from navcore.jit import kernel
from navcore.mobility import CostParameters
from navcore.pathfinding.mesh.potentials import ArcList, extended
from navcore.pathfinding.mesh.waypoints import WAYPOINT, Mesh, mesh_of
from navcore.records import Records
from navcore.terrain.paging import Paged
from navcore.terrain.places import Places


class Part:
    """A district's waypoints, and their potentials. Its nodes are numbered as the district's."""

    def __init__(self, mesh: Mesh, key: Hashable) -> None:
        self.mesh, self.key = mesh, key
        self._extension: tuple[Hashable, tuple[Halves, ArcList]] | None = None

    def potentials(
        self, table: Paged[np.uint16], quantum: float, version: int, links: ArcList
    ) -> tuple[Halves, ArcList]:
        key = version, *(column.tobytes() for column in links)
        if self._extension is None or self._extension[0] != key:
            self._extension = key, extended(table, quantum, self.mesh, links)
        return self._extension[1]


Parts = weakref.WeakKeyDictionary[District, Part]


class _Numbering(NamedTuple):
    """By district, and one more: the number of its first polygon, and of its first waypoint."""

    cells: int
    polygons: Ints
    others: Ints


class Assembly:
    """The graph of a layout. All the polygons' centres come first, and then the other waypoints."""

    def __init__(
        self, layout: Layout, kept: Parts, params: CostParameters, stops: Places, widths: Floats
    ) -> None:
        """`stops` are the ends of links. Those in polygons become waypoints."""
        surface, districts = layout.ground.surface, layout.districts
        cells = surface.heights.size
        polygons = np.cumsum([0, *(len(district.ground.polygons) for district in districts)])
        owners = np.searchsorted(polygons, stops.nodes - cells, "right") - 1
        by_district, self.parts = list(rows_by_owner(owners, len(districts))), []
        for district, first, rows in zip(districts, polygons.tolist(), by_district, strict=False):
            own = Places(stops.points[rows], stops.nodes[rows] - first) if len(rows) else _NOWHERE
            key = (
                (*(column.tobytes() for column in own), widths[rows].tobytes()) if len(rows) else ()
            )
            if (part := kept.get(district)) is None or part.key != key:
                ground = district.ground._replace(surface=surface)
                part = kept[district] = Part(mesh_of(ground, params, own, widths[rows]), key)
            self.parts.append(part)
        others = [len(part.mesh.waypoints) for part in self.parts] - np.diff(polygons)
        self._numbering = _Numbering(
            cells, polygons, np.cumsum([polygons[-1], *others], dtype=np.int64)
        )
        self.stop_nodes = stops.nodes.copy()
        for end, rows in zip(self._numbering.others[1:].tolist(), by_district, strict=True):
            self.stop_nodes[rows] = cells + end - len(rows) + np.arange(len(rows))

    @cached_property
    def mesh(self) -> Mesh:
        meshes, numbering = [part.mesh for part in self.parts], self._numbering
        if len(meshes) == 1:
            return meshes[0]
        waypoints = end_to_end(self._in_order([mesh.waypoints for mesh in meshes]), WAYPOINT)[0]
        heads, firsts = end_to_end([mesh.heads for mesh in meshes], np.dtype(np.int32))
        costs = np.concatenate([np.zeros(0), *(mesh.costs for mesh in meshes)])
        back_costs = np.concatenate([np.zeros(0), *(mesh.back_costs for mesh in meshes)])
        _renumber(numbering, firsts, waypoints, heads)
        return Mesh(waypoints, heads, costs, back_costs)

    @cached_property
    def districts(self) -> Ints:
        """The district of each waypoint."""
        _, polygons, others = self._numbering
        numbers = np.tile(np.arange(len(self.parts)), 2)
        return np.repeat(numbers, np.append(np.diff(polygons), np.diff(others)))

    def potentials(
        self, table: Paged[np.uint16], quantum: float, version: int, links: ArcList
    ) -> tuple[Halves, ArcList]:
        """`extended` for all the districts. Each of the `links` stays within one, or its rim."""
        cells, tables, shortcuts = self._numbering.cells, [], [links.take(links.tails[:0])]
        inner = np.maximum(links.tails, links.heads) - cells
        owners = np.where(inner >= 0, self.districts[inner.clip(0)], -1) if len(inner) else inner
        for number, rows in enumerate(rows_by_owner(owners, len(self.parts))):
            own = shortcuts[0]
            if len(rows):
                tails, heads, costs = links.take(rows)
                own = ArcList(self._local(number, tails), self._local(number, heads), costs)
            rows_of, gains = self.parts[number].potentials(table, quantum, version, own)
            tables.append(rows_of)
            if len(gains.heads):
                shortcuts.append(gains._replace(heads=self._global(number, gains.heads)))
        joined = np.concatenate([table.rows[:0], *self._in_order(tables)])
        return joined, ArcList._make(map(np.concatenate, zip(*shortcuts, strict=True)))

    def _in_order(self, arrays: list[Records]) -> list[Records]:
        counts = np.diff(self._numbering.polygons).tolist()
        centres = [array[:count] for array, count in zip(arrays, counts, strict=True)]
        return centres + [array[count:] for array, count in zip(arrays, counts, strict=True)]

    def _shift(self, district: int) -> int:
        """What a district's waypoints that are no centres gain in number."""
        _, polygons, others = self._numbering
        return int(others[district] - polygons[district + 1] + polygons[district])

    def _local(self, district: int, nodes: Ints) -> Ints:
        return nodes - self._shift(district) * (nodes >= self._numbering.cells)

    def _global(self, district: int, nodes: Ints) -> Ints:
        return nodes + self._shift(district) * (nodes >= self._numbering.cells)


_NOWHERE = Places(np.zeros(0, complex), np.zeros(0, np.int64))


def rows_by_owner(owners: Ints, count: int) -> Iterator[Ints]:
    """For each owner from 0, the rows that it has."""
    order = np.argsort(owners, kind="stable")
    bounds = np.searchsorted(owners[order], np.arange(count + 1)).tolist()
    return (order[bounds[owner] : bounds[owner + 1]] for owner in range(count))


@kernel
def _renumber(numbering: _Numbering, first_arcs: Ints, waypoints: Records, heads: Ints32) -> None:
    cells, polygons, others = numbering
    for district in range(len(polygons) - 1):
        shift, count = polygons[district], polygons[district + 1] - polygons[district]
        for arc in range(first_arcs[district], first_arcs[district + 1]):
            if heads[arc] >= cells:
                heads[arc] += shift if heads[arc] < cells + count else others[district] - count
        for firsts in (polygons, others):
            for own in waypoints[firsts[district] : firsts[district + 1]]:
                own.first_arc += first_arcs[district]
                own.first_needed += first_arcs[district]
                own.stop_arc += first_arcs[district]
                own.one += shift
                own.other += shift * (own.other >= cells)
                own.left_pivot += shift * (own.left_pivot >= cells)
                own.right_pivot += shift * (own.right_pivot >= cells)
