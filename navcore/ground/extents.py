"""Where a caller's shape or mask lies: its outline, and the storeys that it reaches."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from navcore.arrays import Bools, Floats
from navcore.errors import InputError
from navcore.ground.barriers import Storeys, area_of, solid_part
from navcore.ground.floors import Floorplan
from navcore.ground.polygons import Ground, zs_at
from navcore.ground.snapping import find_ground
from navcore.shapes import Outline, heights_spanned, outline
from navcore.terrain.areas import FLUSH, patch_of_mask

_OUTSKIRTS = 1000.0  # m round a map, beyond which a shape is cut off


class Extent(NamedTuple):
    """An outline, and the heights that it spans."""

    area: shapely.Geometry
    underside: float = -math.inf
    top: float = math.inf
    has_terrain: bool = True  # It is in the way on terrain, whatever the z there.
    is_floor: bool = False  # It is a piece of floor, and concerns those who stand on it.

    def storeys_for(self, body_height: float) -> Storeys:
        if self.is_floor:
            return Storeys(self.underside, self.top, False)
        return Storeys(self.underside - body_height, self.top - FLUSH, self.has_terrain)


def extents_of(area: object, ground: Ground, plan: Floorplan, tallest: float) -> list[Extent]:
    """The one extent of a shape, or those of a mask of a level's nodes. `ground` is bare."""
    if isinstance(area, np.ndarray):
        return _of_polygons(ground, area)
    solid, has_terrain = solid_of(area, ground)
    extent = Extent(area_of(solid), solid.underside, solid.top, has_terrain)
    _require_ground(extent, ground, plan, tallest)
    return [extent._replace(area=cropped(extent.area, ground))]


def is_whole_cells(shape: object, ground: Ground) -> bool:
    """Whether a shape reaches every height, and on the map its sides are all those of cells."""
    solid, surface = solid_of(shape, ground)[0], ground.surface
    if solid.reach or solid.top < math.inf:
        return False
    ends = np.ascontiguousarray(solid.placed).view(float).reshape(-1, 2, 2) / surface.cell_size
    lines = (ends + 0.5).clip(0, surface.heights.shape[::-1])
    slants = np.abs(ends[:, 1] - ends[:, 0]).min(axis=1)
    return bool(max(np.abs(lines - lines.round()).max(), slants.max()) < 1e-9)


def cropped(area: shapely.Geometry, ground: Ground) -> shapely.Geometry:
    """An area without what lies far off the map."""
    box = shapely.box(*_bounds_of(ground) + _OUTSKIRTS * np.array([-1, -1, 1, 1]))
    return area if box.covers(area) else solid_part(box & area)


def solid_of(shape: object, ground: Ground) -> tuple[Outline, bool]:
    """A shape's outline with its heights, and whether it is in the way on terrain at any height.

    One with a z but no height stands on a storey: on a level at that z, and on terrain on the
    nearest there is. Where terrain has no floors at all, it reaches every height.
    """
    flat, storey = outline(shape), ground.body_height / 2
    underside, top = heights_spanned(shape, storey)
    if flat.top < math.inf or top == math.inf:
        return flat, top == math.inf
    if not ground.surface.heights.size:
        return flat._replace(underside=underside, top=top), False
    if not len(ground.polygons):
        return flat, True
    point, z = np.array([flat.origin]), (underside + top - storey) / 2
    find_ground(ground, point, np.array([z]), 0.0, 0.0, nodes := np.empty(1, np.int64))
    polygon, shift = (
        nodes[0] - ground.surface.heights.size,
        np.nan_to_num(zs_at(ground, point, nodes)[0] - z),
    )
    is_floor = polygon >= 0 and ground.polygons["cell"][polygon] < 0
    return flat._replace(underside=underside + shift, top=top + shift), not is_floor


def _bounds_of(ground: Ground) -> Floats:
    (rows, columns), size = ground.surface.heights.shape, ground.surface.cell_size
    corners = [box[side] for box in ground.polygon_tree[:1] for side in ("low", "high")]
    corners += [-size * (0.5 + 0.5j), size * complex(columns - 0.5, rows - 0.5)] * (rows > 0)
    points = np.array(corners or [0j]).view(float).reshape(-1, 2)
    return np.append(points.min(axis=0), points.max(axis=0))


def _require_ground(extent: Extent, ground: Ground, plan: Floorplan, tallest: float) -> None:
    (rows, columns), size = ground.surface.heights.shape, ground.surface.cell_size
    terrain = shapely.box(-size / 2, -size / 2, (columns - 0.5) * size, (rows - 0.5) * size)
    if rows and terrain.intersects(extent.area) and not terrain.touches(extent.area):
        return
    low, high, _ = extent.storeys_for(max(tallest, plan.body.height))
    reach = max(plan.inset, plan.body.radius)
    are_near = shapely.dwithin(extent.area, [floor.outline for floor in plan.floors], reach)
    for floor in map(plan.floors.__getitem__, np.flatnonzero(are_near)):
        rises = shapely.get_coordinates(floor.outline) @ (floor.gradient.real, floor.gradient.imag)
        if low < floor.height + rises.max() and floor.height + rises.min() < high:
            return
    if not rows:
        raise InputError("the area touches no floor of this level")
    raise InputError(
        f"the area lies off the map. Local x runs from 0 to {(columns - 1) * size:g} m, "
        f"and y to {(rows - 1) * size:g} m"
    )


def _of_polygons(ground: Ground, mask: Bools) -> list[Extent]:
    """An extent for the chosen polygons of each plane."""
    patch_of_mask(mask, ground.polygons.shape)
    planes: dict[tuple[float, complex], list[shapely.Polygon]] = {}
    for polygon in ground.polygons[mask]:
        corners = ground.edges["start"][polygon["first_edge"] : polygon["stop_edge"]]
        area = shapely.Polygon(np.column_stack([corners.real, corners.imag]))
        planes.setdefault((polygon["height"], polygon["gradient"]), []).append(area)
    extents, leeway = [], ground.body_height / 4
    for (height, gradient), areas in planes.items():
        area = solid_part(shapely.union_all(shapely.make_valid(areas), grid_size=1e-6))
        if not area.is_empty:
            zs = height + shapely.get_coordinates(area) @ (gradient.real, gradient.imag)
            extents.append(Extent(area, zs.min() - leeway, zs.max() + leeway, False, True))
    return extents
