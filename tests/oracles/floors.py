"""What a floorplan means, worked out from its outlines alone with shapely."""

from functools import cached_property

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from navcore.terrain.surface import heights_at, nodes_at

TERRAIN, NOTHING = -1, -2
_BESIDE = 3e-6  # m past an outline at which a floor that shares it is found


class Reading:
    def __init__(self, plan, surface=None):
        self.plan, self.surface, self.storey = plan, surface, 0.75 * plan.body.height
        self._floors = shapely.STRtree([floor.outline for floor in plan.floors])
        self._feet = shapely.STRtree(plan.feet)
        planes = [(one.gradient.real, one.gradient.imag, one.height) for one in plan.floors]
        self._planes = np.reshape(planes, (-1, 3))

    def heights(self, floors, points):
        """Of each of some floors, or of the TERRAIN, at each of (N, 2) points."""
        heights, is_floor = np.full(len(points), np.nan), floors >= 0
        planes = self._planes[floors[is_floor]]
        heights[is_floor] = np.vecdot(planes[:, :2], points[is_floor, :2]) + planes[:, 2]
        if self.surface:
            on_terrain = points[floors == TERRAIN, :2] @ (1, 1j)
            heights[floors == TERRAIN] = heights_at(self.surface, on_terrain)
        return heights

    def pairs(self, points):
        """Every floor over each point, as indices of points and of floors."""
        spots = shapely.points(points[:, :2])
        asked, floors = self._floors.query(spots, "intersects")
        if self.surface:
            is_free = nodes_at(self.surface, points[:, :2] @ (1, 1j)) >= 0
            is_free[self._feet.query(spots, "intersects")[0]] = False
            asked = np.append(asked, np.flatnonzero(is_free))
            floors = np.append(floors, np.full(is_free.sum(), TERRAIN))
        return asked, floors

    def at(self, points, within=0.25):
        """The floor within that height of each of (N, 3) points; or TERRAIN, or NOTHING."""
        points = np.reshape(points, (-1, 3)).astype(float)
        asked, floors = self.pairs(points)
        is_near = np.abs(self.heights(floors, points[asked]) - points[asked, 2]) <= within
        found = np.full(len(points), NOTHING)
        found[asked[is_near]] = floors[is_near]
        return found

    @cached_property
    def rims(self):
        """(N, 3) points 2 cm apart along every edge, their floors, and those beyond."""
        outlines = shapely.orient_polygons([*self._floors.geometries, *self.plan.feet])
        rings, owners = shapely.get_rings(shapely.segmentize(outlines, 0.02), return_index=True)
        corners, of_ring = shapely.get_coordinates(rings, return_index=True)
        spans = np.diff(corners, axis=0)
        is_edge = (np.diff(of_ring) == 0) & (np.hypot(*spans.T) > 1e-3)
        middles, spans = (corners[:-1] + spans / 2)[is_edge], spans[is_edge]
        floors = owners[of_ring[:-1][is_edge]]
        floors[floors >= len(self.plan.floors)] = TERRAIN
        outwards = spans[:, ::-1] * (1, -1) / np.hypot(*spans.T)[:, None]
        outwards[floors == TERRAIN] *= -1
        heights = self.heights(floors, middles)
        inside, beyond = (
            np.column_stack([middles + outwards * way, heights]) for way in (-_BESIDE, _BESIDE)
        )
        is_ground = (floors >= 0) | (self.at(inside, 1e-3) == TERRAIN)
        return inside[is_ground], floors[is_ground], self.at(beyond[is_ground], self.storey)

    @property
    def walls(self):
        """(N, 3) points along the edges that no other ground shares."""
        points, _, beyond = self.rims
        return points[beyond == NOTHING]

    def joins(self, *points):
        """Whether a body of no width can walk between all of these points."""
        _, floors, beyond = self.rims
        pairs, count = (
            np.array([floors, beyond])[:, beyond != NOTHING] + 1,
            len(self.plan.floors) + 1,
        )
        parts = connected_components(
            coo_array((np.ones(pairs.shape[1]), pairs), (count, count)), False
        )[1]
        found = self.at(points)
        return (found != NOTHING).all() and len(set(parts[found + 1])) == 1

    def clearance(self, point):
        """Metres from a point to the nearest wall on its storey."""
        away = self.walls - point
        return np.hypot(*away[np.abs(away[:, 2]) < self.storey, :2].T).min(initial=np.inf)


def content_of(plan):
    """All of a floorplan, in a form that can be compared."""
    return (
        [(one.outline.wkb, one.height, one.gradient, repr(one.slowing)) for one in plan.floors],
        [foot.wkb for foot in plan.feet],
        [(one.outline.wkb, one.fits) for one in plan.overhangs],
        [
            (one.kind, one.way.round(6).tolist(), round(one.radius, 6), one.height)
            for one in plan.links
        ],
    )
