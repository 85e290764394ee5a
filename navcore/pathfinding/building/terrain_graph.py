"""Builds what a map stores of one profile's graph: regions, landmarks, tiles and sectors."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from navcore import limits
from navcore.arrays import Floats32, Halves, Ints, Ints32, Points
from navcore.mobility import Profile
from navcore.pathfinding.building import sizes
from navcore.pathfinding.building.chunks import Chunks, Pieces, largest_components, survey_chunk
from navcore.pathfinding.building.hierarchy import bake_sectors, bake_tiles
from navcore.pathfinding.building.landmark_fields import are_batched, batch_fields
from navcore.pathfinding.building.landmarks import (
    as_potentials,
    cell_potentials,
    portal_potentials,
    portals_near,
    quantum_for,
)
from navcore.pathfinding.building.placement import for_landmarks, nodes_near
from navcore.pathfinding.building.portal_fields import reverse_arcs
from navcore.pathfinding.building.rim_fields import rim_field
from navcore.pathfinding.building.selection import candidates_for, learn_places
from navcore.pathfinding.building.workshop import Arrays, Workshop
from navcore.pathfinding.hierarchy.portal_landmarks import PORTAL_POTENTIALS
from navcore.pathfinding.hierarchy.portals import NO_PORTAL
from navcore.pathfinding.hierarchy.tiles import Tiles
from navcore.pathfinding.inference.device import Device
from navcore.pathfinding.search.landmarks import MOST_QUANTA
from navcore.storage.archive import Content
from navcore.storage.manifest import GraphInfo, GraphPart, Neighbours, graph_member, index_of
from navcore.storage.memory import release
from navcore.terrain.costs import CostRule, baked_rule
from navcore.terrain.grid import Costs
from navcore.terrain.regions import label_regions
from navcore.terrain.sectors import PACKED, packed, sector_indexes
from navcore.terrain.surface import Surface, open_cells
from navcore.terrain.tiling import rim_cells, rim_shape
from navcore.terrain.window import whole

_LEAST_PORTALS_TO_LEARN = 500


def bake_graph(
    surface: Surface,
    profile: Profile,
    neighbours: Neighbours,
    workshop: Workshop | None = None,
    places: Points | None = None,
) -> tuple[GraphInfo, dict[str, Content]]:
    """The graph's figures and members. The landmarks' `places` are learned, unless given."""
    rule = int(baked_rule(profile, has_layers=surface.factors.size > 0))
    bake = _GraphBake(
        CostRule(surface, profile.cost_params, rule, neighbours), profile.name, workshop
    )
    return bake.run(places), bake.members


class _GraphBake:
    """One graph's bake. Each large array becomes a member as soon as nothing more reads it."""

    def __init__(self, rule: CostRule, profile: str, workshop: Workshop | None) -> None:
        self._rule, self._profile, self._workshop = rule, profile, workshop or Workshop()
        self._shape = shape = cast(tuple[int, int], rule.surface.heights.shape)
        # A knight's move can leap a rim, so neither rims nor chunks serve with 16 neighbours.
        self._has_rims = rule.neighbours == 8 and shape[0] * shape[1] >= sizes.LEAST_CELLS_FOR_RIMS
        self._is_chunked = self._has_rims and sizes.is_large(rule.surface)
        if not self._is_chunked:
            limits.WHOLE_CELLS.check(shape[0] * shape[1])
        self._chunks = chunks = Chunks(shape, sizes.CHUNK if self._is_chunked else max(shape))
        self._surveys: Sequence[Arrays] = self._workshop.run(
            "costs", lambda chunk: survey_chunk(rule, chunks, chunk), chunks.total
        )
        least = min(float(survey["least"][0]) for survey in self._surveys)
        self._least_arc = least if least < np.inf else rule.surface.cell_size
        sample = np.concatenate([survey["sample"] for survey in self._surveys])
        self._typical_arc = max(float(np.median(sample)) if len(sample) else 0.0, self._least_arc)
        self.members: dict[str, Content] = {}

    def run(self, given: Points | None) -> GraphInfo:
        region_count, sites = self._label_regions()
        has_sectors = self._is_chunked and sizes.has_sectors(self._rule.surface)
        has_sectors &= self._rule.params.is_reversible
        tiles, trees = bake_tiles(self._chunks, self._surveys, self._workshop, has_sectors)
        turned = reverse_arcs(tiles.arcs, self._workshop.array(tiles.arcs.shape, np.float32))
        arcs, columns = ((tiles.arcs, turned), tiles.across), self._shape[1]
        used, regions = self._portal_sites(tiles, sites)
        count, places = sizes.landmark_count(self._rule.surface), for_landmarks(PORTAL_POTENTIALS)
        if given is None and len(used) >= _LEAST_PORTALS_TO_LEARN:
            most = max(count, len(places))
            candidates = portals_near(tiles, used, regions, columns, candidates_for(most))
            learned = learn_places(*arcs, candidates, used, regions, most, self._workshop)
            given, places = learned[:count], learned[: len(places)]
        given = for_landmarks(count) if given is None else given
        quantum = (self._bake_rims if self._has_rims else self._bake_table)(sites, given)
        table = self._workshop.array((tiles.portals.size, PORTAL_POTENTIALS), np.uint16)
        landmarks = portals_near(tiles, used, regions, columns, places)
        portal_potentials(tiles.arcs, turned, tiles.across, landmarks, quantum, table)
        release(turned)
        if has_sectors:
            arrays, steps = bake_sectors(
                self._chunks, self._surveys, tiles, table, self._least_arc, self._workshop
            )
            for part, array in arrays.items():
                self._add(cast(GraphPart, part), array)
            for part, (content, index) in ("trees", trees), ("highway_steps", steps):
                name = graph_member(self._profile, cast(GraphPart, part))
                self.members |= {name: content, index_of(name): index}
        self._add("portals", tiles.portals)
        self._add("losses", tiles.losses)
        self._add("arcs", tiles.arcs)
        self._add("portal_landmarks", table)
        rate = self._least_arc / self._rule.surface.cell_size
        figures = region_count, rate, self._typical_arc, len(given), quantum
        is_packed = self._has_rims and not self._is_chunked
        neighbours = cast(Neighbours, self._rule.neighbours)
        return GraphInfo(neighbours, *figures, self._has_rims, has_sectors, is_packed)

    def _label_regions(self) -> tuple[int, Ints32]:
        """Their number; and by rim cell, or by cell, its region if it could be a landmark."""
        pieces = Pieces(self._chunks, self._surveys, "regions")
        pieces.write(regions := self._workshop.array(self._shape, np.int32))
        self._add("regions", regions)
        if not self._has_rims:
            components = self._surveys[0].get("components")
            return pieces.count, regions if components is None else largest_components(
                regions, components
            )
        if self._rule.params.is_reversible:
            return pieces.count, pieces.on_rims
        components = Pieces(self._chunks, self._surveys, "components").on_rims
        return pieces.count, largest_components(pieces.on_rims, components)

    def _portal_sites(self, tiles: Tiles, sites: Ints32) -> tuple[Ints, Ints32]:
        """The portals that could be landmarks, and their regions."""
        portals = np.flatnonzero(tiles.portals != NO_PORTAL)
        entries: Ints = tiles.portals.ravel()[portals].astype(np.int64)
        if self._has_rims:
            order = np.argsort(cells := rim_cells(self._shape).ravel(), kind="stable")
            entries = order[np.searchsorted(cells, entries, sorter=order)]
        regions = sites.ravel()[entries]
        return portals[regions >= 0], regions[regions >= 0]

    def _bake_table(self, sites: Ints32, places: Points) -> float:
        costs, arcs = self._surveys[0]["costs"], (self._least_arc, self._typical_arc)
        table, quantum = cell_potentials(costs, sites, places, *arcs, self._workshop.device)
        self._add("landmarks", table.reshape(*self._shape, len(places)))
        return quantum

    def _bake_rims(self, sites: Ints32, places: Points) -> float:
        entries, width = np.flatnonzero(sites >= 0), 1.5 * self._least_arc
        cells = rim_cells(self._shape).ravel()[entries]
        chosen = nodes_near(cells, sites.ravel()[entries], self._shape[1], places)

        def find(column: int) -> Arrays:
            sources, backwards = entries[chosen[column]], column % 2 == 0
            costs = rim_field(self._chunks, self._surveys, sources, backwards, width)
            return {"costs": np.where(costs < 1e38, costs, np.inf).astype(np.float32)}

        arcs = self._least_arc, self._typical_arc
        if are_batched(len(places)) and not self._is_chunked:
            # No field is more than twice as wide as the first.
            dearest = 2 * MOST_QUANTA * quantum_for([find(0)["costs"]], self._shape, *arcs)
            fields = self._batch_rims([cells[one] for one in chosen], dearest)
        else:
            fields = self._workshop.run("landmarks", find, len(places))
        quantum = max(quantum_for([one["costs"]], self._shape, *arcs) for one in fields)
        rims = self._workshop.array((*rim_shape(self._shape), len(places)), np.uint16)
        for column, one in enumerate(fields):
            rims[..., column] = as_potentials(one["costs"], column, quantum)
        self._add("rims", rims)
        return quantum

    def _batch_rims(self, landmarks: list[Ints], dearest: float) -> Sequence[Arrays]:
        cells, costs, fields = (
            rim_cells(self._shape),
            self._surveys[0]["costs"],
            dict[int, Arrays](),
        )

        def keep(column: int, found: Floats32) -> None:
            fields[column] = {"costs": np.where(cells >= 0, found.reshape(cells.shape), np.inf)}

        batch_fields(costs, landmarks, cells.ravel().clip(0), dearest, self._workshop.device, keep)
        return [fields[column] for column in range(len(landmarks))]

    def _add(self, part: GraphPart, array: np.ndarray) -> None:
        name = graph_member(self._profile, part)
        if part in PACKED and self._has_rims and not self._is_chunked:
            self.members |= packed(name, array, self._shape)
            return
        self.members |= sector_indexes({name: array}, self._shape)
        self.members[name] = self._workshop.finished(array)


def survey_landmarks(
    surface: Surface, profile: Profile, costs: Costs, info: GraphInfo, least_arc: float
) -> tuple[Halves, float, Ints32]:
    """New potentials for edited ground, the cost of one step in them, and each cell's region."""
    are_open = open_cells(surface, whole(costs.shape))
    regions, count = label_regions(costs, are_open)
    if not count:
        return np.zeros((regions.size, info.potentials), np.uint16), info.quantum, regions.ravel()
    sites = regions
    if not profile.cost_params.is_reversible:
        sites = largest_components(regions, label_regions(costs, are_open, two_way=True)[0])
    places = for_landmarks(info.potentials)
    arcs = least_arc, info.typical_arc
    return *cell_potentials(costs, sites, places, *arcs, Device("cpu")), regions.ravel()
