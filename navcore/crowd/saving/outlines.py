"""Barriers and cost areas as a saved world's arrays. One that profiles share is stored once."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import shapely

from navcore import limits
from navcore.crowd.saving.header import FARTHEST
from navcore.crowd.saving.world_file import WorldFile
from navcore.ground.barriers import Barrier, CostArea, Storeys, solid_part
from navcore.terrain.cover import FACTOR_RANGE

Outline = TypeVar("Outline", Barrier, CostArea)

MOST_RANK = 2**30
_LENGTHS = "margin", "grain", "spread"


def barrier_arrays(barriers: Mapping[str, Sequence[Barrier]], doors: list[str]) -> dict[str, Any]:
    distinct, arrays = _outline_arrays("barriers", barriers)
    numbers = [-1 if one.door is None else doors.index(one.door) for one in distinct]
    arrays["barriers/door"] = np.array(numbers, np.int64)
    arrays["barriers/rank"] = np.array([one.rank for one in distinct], np.int64)
    for field in _LENGTHS:
        arrays[f"barriers/{field}"] = np.array([getattr(one, field) for one in distinct], float)
    return arrays


def cost_area_arrays(areas: Mapping[str, Sequence[CostArea]]) -> dict[str, Any]:
    distinct, arrays = _outline_arrays("cost_areas", areas)
    return arrays | {"cost_areas/factor": np.array([one.factor for one in distinct], float)}


def read_barriers(file: WorldFile) -> dict[str, tuple[Barrier, ...]]:
    areas, storeys = _read_outlines(file, "barriers")
    count, doors = len(areas), [*file.header.doors, None]
    ranks = file.ranged("barriers/rank", np.int64, count, 1, MOST_RANK).tolist()
    names = [doors[k] for k in file.ranged("barriers/door", np.int64, count, -1, len(doors) - 2)]
    margins, grains, spreads = (
        file.ranged(f"barriers/{field}", np.float64, count, 0, 1e6) for field in _LENGTHS
    )
    # An opening looks at each of a barrier's squares that it may reach.
    sides = np.diff(shapely.bounds(areas).reshape(-1, 2, 2), axis=1)[:, 0]
    fits = sides.prod(axis=1) <= limits.VOXEL_COLUMNS.value * grains**2
    file.require((fits | (grains == 0)).all(), "barriers/grain")
    lengths = margins.tolist(), grains.tolist(), spreads.tolist()
    return _by_profile(file, "barriers", [*map(Barrier, areas, storeys, ranks, names, *lengths)])


def read_cost_areas(file: WorldFile) -> dict[str, tuple[CostArea, ...]]:
    areas, storeys = _read_outlines(file, "cost_areas")
    factors = file.ranged("cost_areas/factor", np.float64, len(areas), *FACTOR_RANGE).tolist()
    return _by_profile(file, "cost_areas", [*map(CostArea, areas, storeys, factors)])


def _outline_arrays(
    folder: str, by_profile: Mapping[str, Sequence[Outline]]
) -> tuple[list[Outline], dict[str, Any]]:
    """The distinct outlines; and the arrays of their shapes, and of whom they concern."""
    keyed = {
        name: [(one.key, one) for one in own if not one.area.is_empty]
        for name, own in by_profile.items()
    }
    distinct: dict[Hashable, Any] = dict(pair for own in keyed.values() for pair in own)
    rows = {key: row for row, key in enumerate(distinct)}
    areas = np.array([one.area for one in distinct.values()], object)
    polygons = shapely.get_parts(areas)
    rings = shapely.get_rings(polygons)
    storeys = np.array([one.storeys for one in distinct.values()], float).reshape(-1, 3)
    columns = {
        "corners": shapely.get_coordinates(rings).view(np.complex128).ravel(),
        "ring_sizes": shapely.get_num_coordinates(rings).astype(np.int64),
        "polygon_sizes": 1 + shapely.get_num_interior_rings(polygons).astype(np.int64),
        "sizes": shapely.get_num_geometries(areas).astype(np.int64),
        "is_multipolygon": shapely.get_type_id(areas) != shapely.GeometryType.POLYGON,
        "storeys": storeys[:, :2],
        "has_terrain": storeys[:, 2] != 0,
    }
    for name, own in keyed.items():
        columns[f"of/{name}"] = np.array([rows[key] for key, _ in own], np.int64)
    return [*distinct.values()], {f"{folder}/{name}": array for name, array in columns.items()}


def _read_outlines(file: WorldFile, folder: str) -> tuple[Any, list[Storeys]]:
    count = len(has_terrain := file.array(f"{folder}/has_terrain", np.bool_, None))
    limits.BARRIERS.check(-(-count // max(len(file.header.map.profiles), 1)))
    spans = file.numbers(f"{folder}/storeys", np.float64, count, 2, most=math.inf)
    corners = file.numbers(f"{folder}/corners", np.complex128, None, most=FARTHEST)
    parts: Any = corners.view(float).reshape(-1, 2)
    for name, least, gather in (
        ("ring_sizes", 4, shapely.linearrings),
        ("polygon_sizes", 1, shapely.polygons),
        ("sizes", 1, shapely.multipolygons),
    ):
        sizes = file.ranged(f"{folder}/{name}", np.int64, None, least, len(parts))
        file.require(sizes.sum() == len(parts), f"{folder}/{name}")
        owners = np.arange(len(sizes)).repeat(sizes)
        parts = gather(parts, indices=owners) if len(sizes) else np.zeros(0, object)
    file.require(len(parts) == count, f"{folder}/sizes")
    are_single = ~file.array(f"{folder}/is_multipolygon", np.bool_, count) & (sizes == 1)
    areas = mended(np.where(are_single, shapely.get_geometry(parts, 0), parts))
    file.require(not shapely.is_empty(areas).any(), f"{folder}/corners")
    return areas, [*map(Storeys, *spans.T.tolist(), has_terrain.tolist())]


def mended(areas: Any) -> Any:
    """An array of areas, with any that is not valid made so."""
    for row in np.flatnonzero(~shapely.is_valid(areas)):
        areas[row] = solid_part(areas[row].buffer(0))
    return areas


def _by_profile(
    file: WorldFile, folder: str, distinct: list[Outline]
) -> dict[str, tuple[Outline, ...]]:
    by_profile = {}
    for profile in file.header.map.profiles:
        if (name := f"{folder}/of/{profile}") in file.arrays:
            limits.BARRIERS.check(file.arrays[name].size)
            rows = file.ranged(name, np.int64, None, 0, len(distinct) - 1)
            by_profile[profile] = tuple(distinct[row] for row in rows.tolist())
    return by_profile
