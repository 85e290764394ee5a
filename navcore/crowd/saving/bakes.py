"""Tells whether a map is the bake that a world was saved on, a later one, or another place."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import shapely
from zlib_ng import zlib_ng

from navcore.arrays import Floats, Points
from navcore.crowd.saving.header import SavedMap, SavedPlace
from navcore.errors import InputError
from navcore.ground.floors import Floorplan
from navcore.pathfinding.graphs.cache import GraphCache
from navcore.plane import as_points, as_rows
from navcore.storage.manifest import Georeference
from navcore.terrain.georeference import project, unproject

_SAMPLES = 64  # points on a level's floors, by which it is known after a patch


def describe(graphs: GraphCache) -> SavedMap:
    shared = graphs.shared
    rows, columns = shared.relief.baked.shape
    samples = _samples_of(shared.baked_scenery.site.floorplan) if shared.is_level else []
    return SavedMap(
        map_key(graphs),
        (rows, columns),
        shared.ground.cell_size,
        place_of(graphs),
        list(graphs.profiles),
        list(graphs.manifest.sources),
        samples,
    )


def place_of(graphs: GraphCache) -> SavedPlace:
    own = graphs.manifest.georeference
    return SavedPlace(own.grid_crs, own.origin, own.metres_per_unit, own.z_scale, own.z_offset)


def map_key(graphs: GraphCache) -> str:
    """A hash of all in a bake that agents stand on or are slowed by. No edit changes it."""
    bodies = [graphs.info(name).profile for name in sorted(graphs.profiles)]
    level, ground = graphs.manifest.level, graphs.shared.ground
    sums = [
        zlib_ng.crc32(np.ascontiguousarray(part).ravel().view(np.uint8).data)
        for part in _baked_arrays(graphs)
    ]
    facts = ground.heights.shape, ground.cell_size, place_of(graphs), level and level.doors, bodies
    return hashlib.sha256(msgspec.json.encode([facts, sums])).hexdigest()[:32]


def _baked_arrays(graphs: GraphCache) -> Iterator[Any]:
    """Those that are by profile come in the order of the names."""
    shared, order = graphs.shared, np.argsort(graphs.profiles)
    plan = shared.baked_scenery.site.floorplan
    yield from (
        shared.relief.baked,
        shared.cover.weights,
        *(shared.cover.slowing[k] for k in order),
    )
    outlines = [one.outline for one in plan.floors] + [one.outline for one in plan.overhangs]
    for part in (
        shapely.get_coordinates([*outlines, *plan.feet]),
        np.array([(one.height, one.gradient, one.weight) for one in plan.floors]),
        np.reshape([one.slowing for one in plan.floors], (-1, len(order)))[:, order],
        np.reshape([one.fits for one in plan.overhangs], (-1, len(order)))[:, order],
        np.concatenate([np.zeros((0, 3)), *(link.way for link in plan.links)]),
        np.array([(link.seconds, link.radius, link.height) for link in plan.links]),
    ):
        # A migrated level's floors are worked out as it loads, and CPUs differ in the last bits.
        yield np.round(part + 0.0, 6) + 0.0


def _samples_of(plan: Floorplan) -> list[tuple[float, float, float]]:
    """A point on each of some floors, which are chosen in proportion to their areas."""
    areas = shapely.area([floor.outline for floor in plan.floors]).cumsum()
    chosen = np.searchsorted(areas, (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas[-1:])
    samples = []
    for floor in map(plan.floors.__getitem__, chosen.tolist()):
        ((x, y),) = floor.outline.point_on_surface().coords
        samples.append((x, y, floor.height + x * floor.gradient.real + y * floor.gradient.imag))
    return samples


class Relocation:
    """Carries what was in one bake's local metres to the same spot in another's."""

    def __init__(self, old: SavedMap, new: SavedPlace) -> None:
        self._old, self._new, self._is_still = old.place, new, old.place == new
        # A change of projection turns a map's north, and over its width by nearly the same angle.
        middle = complex(*old.shape[::-1]) / 2 * old.cell_size
        span = np.diff(self.points(middle + np.array([0, old.cell_size])))[0]
        is_same_grid = old.place.grid_crs == new.grid_crs
        self.angle = 0.0 if is_same_grid or not np.isfinite(span) else float(np.angle(span))

    def points(self, points: Points) -> Points:
        return points if self._is_still else _carried(points, self._old, self._new)

    def back(self, points: Points) -> Points:
        return points if self._is_still else _carried(points, self._new, self._old)

    def zs(self, zs: Any) -> Any:
        """Heights under another `--z-scale` or `--z-offset`. Infinities stay as they are."""
        old, new = self._old, self._new
        scale = abs(new.z_scale / old.z_scale) if old.z_scale and new.z_scale else 1.0
        return zs if self._is_still else (zs - old.z_offset) * scale + new.z_offset

    def rows(self, rows: Floats) -> Floats:
        return as_rows(self.points(as_points(rows)), self.zs(rows[:, 2]))


def _carried(points: Points, old: SavedPlace, new: SavedPlace) -> Points:
    """If either has no CRS, their sources' coordinates are taken to be the same."""
    crss = (old.grid_crs, new.grid_crs) if old.grid_crs and new.grid_crs else (None, None)
    one, other = (
        Georeference(None, crs, place.origin, place.metres_per_unit, 1.0)
        for crs, place in zip(crss, (old, new), strict=True)
    )
    plan = np.column_stack([points.real, points.imag])
    carried = as_points(project(other, unproject(one, plan, crss[0]), crss[0]))
    return np.where(np.isfinite(carried), carried, points + 1e9)  # far off any map


def relocation_to(graphs: GraphCache, old: SavedMap, world: str) -> Relocation:
    """Raises `InputError` if the map is of another place than the one that `world` was saved on."""
    kinds = "terrain", "a level"
    if old.is_level != graphs.shared.is_level:
        raise InputError(
            f"the world {world} was saved on {kinds[old.is_level]}, "
            f"but this map is {kinds[not old.is_level]}"
        )
    try:
        moves = Relocation(old, place_of(graphs))
        is_same = (_shares_floors if old.is_level else _overlaps)(graphs, old, moves)
    except (InputError, RuntimeError):  # pyproj knows no way between the two, or cannot read one.
        is_same = False
    if not is_same:
        origin = f", which was baked from {', '.join(old.sources)[:200]}" * bool(old.sources)
        raise InputError(f"this map is of another place than that of the world {world}{origin}")
    return moves


def _overlaps(graphs: GraphCache, old: SavedMap, moves: Relocation) -> bool:
    ground = graphs.shared.ground
    ours = _corners_of(ground.heights.shape, ground.cell_size)
    theirs = moves.points(_corners_of(old.shape, old.cell_size))
    one, other = (shapely.MultiPoint(as_rows(ring, 0.0)).convex_hull for ring in (ours, theirs))
    return bool(one.intersects(other) and not one.touches(other))


def _corners_of(shape: tuple[int, ...], cell_size: float) -> Points:
    rows, columns = shape
    corners = np.array([0, columns, complex(columns, rows), rows * 1j])
    return np.asarray((corners - (0.5 + 0.5j)) * cell_size)


def _shares_floors(graphs: GraphCache, old: SavedMap, moves: Relocation) -> bool:
    """Levels have no place on the earth. One from a file of another name needs half the floor."""
    plan, samples = graphs.shared.baked_scenery.site.floorplan, np.reshape(old.floors, (-1, 3))
    samples, tree = moves.rows(samples), shapely.STRtree([one.outline for one in plan.floors])
    found, floors = tree.query(shapely.points(samples[:, :2]), "dwithin", plan.body.radius)
    planes = np.array([(one.gradient.real, one.gradient.imag, one.height) for one in plan.floors])
    zs = np.vecdot(planes[floors, :2], samples[found, :2]) + planes[floors, 2]
    shared = len(np.unique(found[np.abs(zs - samples[found, 2]) < plan.body.height / 2]))
    has_same_source = not {*old.sources}.isdisjoint(graphs.manifest.sources)
    return shared > 0 if has_same_source else 2 * shared >= len(samples)
