"""All that stands on a map: its structures, its barriers and the costs set on its floors."""

from __future__ import annotations

import cmath
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from navcore.ground.barriers import Barrier, CostArea, Storeys, without
from navcore.ground.layout import Contents
from navcore.ground.structures import Placement, Site


@dataclass(frozen=True, eq=False)
class Scenery:
    """An edit makes a new one, so a copy of a map can share it."""

    site: Site
    structures: Mapping[int, Placement] = field(default_factory=dict)  # added at run time
    barriers: Mapping[str, tuple[Barrier, ...]] = field(default_factory=dict)  # by profile
    areas: Mapping[str, tuple[CostArea, ...]] = field(default_factory=dict)

    @property
    def has_floors(self) -> bool:
        plan = self.site.floorplan
        return bool(plan.floors or plan.feet or plan.overhangs)

    def is_bare_to(self, profile: str) -> bool:
        return not (self.has_floors or self.barriers.get(profile))

    def contents_for(self, profile: str) -> Contents:
        barriers, areas = self.barriers.get(profile, ()), self.areas.get(profile, ())
        return Contents(self.site.floorplan, barriers, areas)

    def with_structure(self, number: int, placed: Placement) -> Scenery:
        site = self.site.with_structure(number, *placed)
        return replace(self, site=site, structures={**self.structures, number: placed})

    def without_structure(self, number: int) -> Scenery:
        structures = {key: one for key, one in self.structures.items() if key != number}
        return replace(self, site=self.site.without_structure(number), structures=structures)

    def with_barriers(self, profile: str, barriers: Iterable[Barrier]) -> Scenery:
        """Add barriers, but for any that is there already."""
        old = self.barriers.get(profile, ())
        areas = np.array([barrier.area for barrier in old], object)
        new = [
            barrier
            for barrier in barriers
            if not any(
                (old[row].storeys, old[row].door) == (barrier.storeys, barrier.door)
                for row in np.flatnonzero(shapely.covers(areas, barrier.area))
            )
        ]
        return replace(self, barriers={**self.barriers, profile: (*old, *new)}) if new else self

    def opened(
        self, profile: str, area: shapely.Geometry, storeys: Storeys, door: str | None = None
    ) -> Scenery:
        """Clear an area of barriers. Opening a `door` spares those of other doors."""
        old = self.barriers.get(profile, ())
        spared = [one for one in old if door is not None and one.door not in (None, door)]
        others = [one for one in old if door is None or one.door is None]
        left = sorted([*spared, *without(others, area, storeys)], key=lambda one: one.rank)
        return (
            self
            if tuple(left) == old
            else replace(self, barriers={**self.barriers, profile: tuple(left)})
        )

    def with_cost(self, profile: str, cost: CostArea) -> Scenery:
        """Set an area's cost, and forget the earlier ones that it hides."""
        low, high, _ = cost.storeys
        kept = [
            one
            for one in self.areas.get(profile, ())
            if not (
                low <= one.storeys.low and one.storeys.high <= high and cost.area.covers(one.area)
            )
        ]
        matters = cost.factor != 1 or any(cost.area.intersects(one.area) for one in kept)
        areas = (*kept, cost) if matters else tuple(kept)
        is_same = areas == self.areas.get(profile, ())
        return self if is_same else replace(self, areas={**self.areas, profile: areas})


def footprint_of(placed: Placement) -> shapely.Polygon:
    """The rectangle that holds a structure, seen from above."""
    plan = placed.mesh.vertices[:, :2]
    (west, south), (east, north) = plan.min(axis=0), plan.max(axis=0)
    corners = np.array([(west, south), (east, south), (east, north), (west, north)]) @ (1, 1j)
    corners = corners * cmath.rect(1.0, placed.angle) + complex(*placed.at[:2])
    return shapely.convex_hull(shapely.multipoints(corners.view(float).reshape(-1, 2)))
