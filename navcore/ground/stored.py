"""A `Floorplan` as members of a map. docs/map-format.md describes them.

Outlines keep every bit, since those that an edit finds later must meet them exactly.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from navcore.arrays import Floats
from navcore.errors import MapError, NavError
from navcore.ground.bodies import settings_for
from navcore.ground.floors import BakedLink, Floor, Floorplan, Overhang
from navcore.ground.structures import Placement, Site
from navcore.ground.voxels.settings import Agility, VoxelSettings
from navcore.mesh import Mesh
from navcore.mobility import Profile
from navcore.storage.archive import Members, Scalar
from navcore.storage.manifest import (
    TRIANGLES,
    VERTICES,
    FloorplanInfo,
    FloorplanPart,
    LinkKind,
    ProfileInfo,
    VoxelInfo,
    graph_member,
)
from navcore.storage.manifest import floorplan_member as member
from navcore.terrain.cover import FACTOR_RANGE
from navcore.terrain.surface import Surface

if TYPE_CHECKING:
    from shapely import Polygon

KINDS: tuple[LinkKind, ...] = get_args(LinkKind)
_FARTHEST = 1e9  # m
_STEEPEST = 1e3
_GZIP = 31  # zlib's `wbits` for it


def floorplan_parts(
    plan: Floorplan, settings: VoxelSettings, mesh: Mesh | None = None
) -> tuple[FloorplanInfo, dict[str, bytes]]:
    """A floorplan's entry in the manifest, and its members. `mesh` is what it was found on."""
    profiles = len(settings.profiles)
    outlines = [floor.outline for floor in plan.floors] + list(plan.feet)
    parts = _outline_parts(outlines + [each.outline for each in plan.overhangs])
    parts |= _link_parts(plan.links)
    rows = [
        (floor.height, floor.gradient.real, floor.gradient.imag, floor.weight, *floor.slowing)
        for floor in plan.floors
    ]
    parts["floors"] = np.array(rows, float).reshape(-1, 4 + profiles)
    parts["fits"] = np.array([each.fits for each in plan.overhangs], bool).reshape(-1, profiles)
    arrays = {member(part): array for part, array in parts.items()}
    if mesh is not None:
        arrays |= {VERTICES: mesh.vertices, TRIANGLES: mesh.triangles}
    info = FloorplanInfo(
        voxels=_voxel_info(settings),
        inset=float(plan.inset),
        floors=len(plan.floors),
        feet=len(plan.feet),
        overhangs=len(plan.overhangs),
        rings=len(parts["ring_sizes"]),
        ring_corners=len(parts["rings"]),
        corners=len(parts["corners"]),
        links=len(plan.links),
        bends=len(parts["bends"]),
        vertices=len(mesh.vertices) if mesh else 0,
        triangles=len(mesh.triangles) if mesh else 0,
    )
    return info, {name: _deflated(array) for name, array in arrays.items()}


def read_site(
    members: Members,
    info: FloorplanInfo | None,
    profiles: Sequence[Profile],
    surface: Surface | None,
) -> Site:
    """A map's structures as they were baked, if it has any. A level has no `surface`."""
    if info is None:
        return Site(settings_for(profiles), surface)
    _require(len(info.voxels.profiles) == len(profiles), "floors")
    baked = [Placement(mesh)] if (mesh := read_mesh(members, info)) else []
    return Site(settings_of(info), surface, baked, read_floorplan(members, info))


def read_floorplan(members: Members, info: FloorplanInfo) -> Floorplan:
    outlines, profiles = _read_outlines(members, info), len(info.voxels.profiles)
    rows = _inflated(members, member("floors"), np.float64, (info.floors, 4 + profiles))
    fits = _inflated(members, member("fits"), np.bool_, (info.overhangs, profiles))
    least, most = FACTOR_RANGE
    _require(
        (np.abs(rows[:, :3]) < (_FARTHEST * _STEEPEST, _STEEPEST, _STEEPEST)).all()
        and not np.isnan(rows[:, 3]).any()
        and not ((rows[:, 3:] < 0.999 * least) | (rows[:, 3:] > most)).any(),
        "floors",
    )
    floors = (
        Floor(outline, height, complex(east, north), tuple(slowing), weight)
        for outline, (height, east, north, weight, *slowing) in zip(
            outlines[: info.floors], rows.tolist(), strict=True
        )
    )
    feet = outlines[info.floors : info.floors + info.feet]
    overhangs = map(Overhang, outlines[info.floors + info.feet :], map(tuple, fits.tolist()))
    links = _read_links(members, info)
    return Floorplan(
        info.voxels.body, tuple(floors), tuple(feet), links, info.inset, tuple(overhangs)
    )


def read_mesh(members: Members, info: FloorplanInfo) -> Mesh | None:
    """The triangles that the floors were found on, if the map has them."""
    if not info.triangles:
        return None
    vertices = _inflated(members, VERTICES, np.float64, (info.vertices, 3))
    triangles = _inflated(members, TRIANGLES, np.int32, (info.triangles, 3))
    try:
        return Mesh(vertices, triangles)
    except NavError as error:
        raise MapError(f"the map's structures cannot be used: {error}") from None


def read_sites(members: Members, info: ProfileInfo) -> Floats:
    """The (landmarks, 3) points of a level's landmarks, for one profile."""
    name = graph_member(info.profile.name, "sites")
    sites = members.array(name, np.float64, (info.graph.potentials, 3))
    _require((np.abs(sites) < _FARTHEST).all(), "landmarks")
    return sites


def settings_of(info: FloorplanInfo) -> VoxelSettings:
    own = info.voxels
    agility = Agility(own.max_drop, own.max_jump, own.gravity, own.speed)
    return VoxelSettings(
        own.body, own.profiles, own.cell_size, agility, own.keep_hidden, own.is_hull
    )


def _voxel_info(own: VoxelSettings) -> VoxelInfo:
    return VoxelInfo(
        own.body, own.profiles, own.cell_size, *own.agility, own.keep_hidden, own.is_hull
    )


def _outline_parts(outlines: Sequence[Polygon]) -> dict[FloorplanPart, NDArray[Any]]:
    import shapely

    polygons = np.array(outlines, object)
    rings = shapely.get_rings(polygons)
    sizes = shapely.get_num_coordinates(rings)
    points = np.delete(shapely.get_coordinates(rings), np.cumsum(sizes) - 1, axis=0)
    corners, indices = np.unique(points @ np.array([1, 1j]), return_inverse=True)
    return {
        "corners": np.column_stack([corners.real, corners.imag]),
        "rings": indices.astype(np.int32),
        "ring_sizes": (sizes - 1).astype(np.int32),
        "outlines": (1 + shapely.get_num_interior_rings(polygons)).astype(np.int32),
    }


def _read_outlines(members: Members, info: FloorplanInfo) -> list[Polygon]:
    import shapely

    count = info.floors + info.feet + info.overhangs
    corners = _inflated(members, member("corners"), np.float64, (info.corners, 2))
    indices = _inflated(members, member("rings"), np.int32, (info.ring_corners,))
    sizes = _inflated(members, member("ring_sizes"), np.int32, (info.rings,))
    rings_in = _inflated(members, member("outlines"), np.int32, (count,))
    _require(
        (np.abs(corners) < _FARTHEST).all()
        and ((indices >= 0) & (indices < len(corners))).all()
        and (sizes >= 3).all()
        and (rings_in >= 1).all()
        and (sizes.sum(dtype=np.int64), rings_in.sum(dtype=np.int64)) == (len(indices), len(sizes)),
        "outlines",
    )
    if not count:
        return []
    rings = shapely.linearrings(corners[indices], indices=np.arange(len(sizes)).repeat(sizes))
    outlines = np.asarray(shapely.polygons(rings, indices=np.arange(count).repeat(rings_in)))
    _require(shapely.is_valid(outlines).all(), "outlines")
    return list(outlines)


def _link_parts(links: Sequence[BakedLink]) -> dict[FloorplanPart, NDArray[Any]]:
    rows = [(*one.way[0], *one.way[-1], one.seconds, one.radius, one.height) for one in links]
    kinds = [(KINDS.index(one.kind), len(one.way) - 2) for one in links]
    bends = [np.empty((0, 3)), *(one.way[1:-1] - one.way[0] for one in links)]
    return {
        "links": np.array(rows, float).reshape(-1, 9),
        "link_kinds": np.array(kinds, np.int32).reshape(-1, 2),
        "bends": np.concatenate(bends).astype(np.float32),
    }


def _read_links(members: Members, info: FloorplanInfo) -> tuple[BakedLink, ...]:
    rows = _inflated(members, member("links"), np.float64, (info.links, 9))
    kinds, counts = _inflated(members, member("link_kinds"), np.int32, (info.links, 2)).T
    bends = _inflated(members, member("bends"), np.float32, (info.bends, 3))
    _require(
        (np.abs(rows[:, :6]) < _FARTHEST).all()
        and ((rows[:, 6] > 0) & (rows[:, 6] < math.inf)).all()
        and (rows[:, 7:] >= 0).all()
        and ((kinds >= 0) & (kinds < len(KINDS)) & (counts >= 0)).all()
        and counts.sum(dtype=np.int64) == len(bends)
        and (np.abs(bends) < _FARTHEST).all(),
        "links",
    )
    return tuple(
        BakedLink(KINDS[kind], np.vstack([row[:3], row[:3] + own, row[3:6]]), *row[6:].tolist())
        for kind, row, own in zip(kinds, rows, np.split(bends, np.cumsum(counts)), strict=False)
    )


def _deflated(array: NDArray[Any]) -> bytes:
    return zlib_ng.compress(array.tobytes(), wbits=_GZIP)


def _inflated(
    members: Members, name: str, dtype: type[Scalar], shape: tuple[int, ...]
) -> NDArray[Scalar]:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    try:
        content = zlib_ng.decompressobj(_GZIP).decompress(members.read(name), size + 1)
        return np.frombuffer(content, dtype).reshape(shape)
    except (zlib_ng.error, ValueError):  # type: ignore[misc]  # its stub has the wrong type
        raise MapError(
            f"the map is damaged: {name} is not what its manifest describes; bake it again"
        ) from None


def _require(is_sound: object, what: str) -> None:
    if not is_sound:
        raise MapError(f"the map is damaged: its {what} have impossible values; bake it again")
