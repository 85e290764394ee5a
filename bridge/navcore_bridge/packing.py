"""Arrays, points, shapes, routes and frames as the fields of messages, and back."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navcore import Box, Circle, Frame, InputError, Map, Polygon, Route, checks, limits
from navcore.arrays import Floats
from navcore.internal.maps import Shape, manifest_of, outline
from navcore.internal.search import STATUSES
from navcore.schema import wire
from navcore.schema.wire import FLOATS, INTS, POINTS, ROUTE_MEASURES, Fields, WireType
from navcore.schema.worlds import FRAME_ARRAYS
from navcore_bridge.errors import BridgeError
from navcore_bridge.protocol import PackedShape, Reply


def pack(values: ArrayLike, array_type: WireType) -> bytes:
    return np.asarray(values, array_type.dtype.base).tobytes()


def unpack(data: bytes | memoryview, array_type: WireType, name: str = "an array") -> NDArray[Any]:
    """A new, writable array of the packed rows. An error calls it by its `name`."""
    if len(data) % (size := array_type.dtype.itemsize):
        raise BridgeError(f"{name} has {len(data)} bytes, which is no multiple of {size}")
    return np.frombuffer(data, array_type.dtype).copy()


def pack_arrays(fields: Fields, **arrays: ArrayLike) -> Reply:
    """The `arrays` by their keys, each packed as its type among the `fields` declares."""
    return {one.key: pack(arrays[one.key], one.type) for one in fields if one.key in arrays}


def unpack_arrays(fields: Fields, reply: Reply) -> dict[str, NDArray[Any]]:
    """Each of the `fields` that is an array and is in the reply, by its name."""
    present = (one for one in fields if one.type.is_array and one.key in reply)
    return {one.name: unpack(reply[one.key], one.type) for one in present}


def with_z(points: Floats) -> Floats:
    """(N, 3) points. A z that was left out becomes NaN, since 0 would name a storey."""
    rows = np.full((len(points), 3), np.nan)
    rows[:, : points.shape[1]] = points
    return rows


def pack_points(points: ArrayLike, name: str) -> bytes:
    return pack(with_z(checks.points(points, name)), POINTS)


def unpack_points(packed: bytes, name: str) -> Floats:
    return _as_given(unpack(packed, POINTS, name), name)


def _as_given(rows: Floats, name: str = "the shape") -> Floats:
    """Undo `with_z`: points whose every z is NaN become (N, 2)."""
    lack_z = np.isnan(rows[:, 2])
    if not lack_z.any():
        return rows
    if not lack_z.all() and np.isfinite(rows[:, :2]).all():
        raise InputError(
            f"in {name}, point {lack_z.argmax()} has no z (it is NaN) but point {lack_z.argmin()} "
            "has one; give a z for all or for none"
        )
    return rows[:, :2]


def pack_shape(shape: Shape) -> PackedShape:
    outline(shape)  # Refuses what is no shape.
    match shape:
        case Polygon():
            rings = shape.points, *shape.rings
            points = b"".join(pack_points(ring, "points") for ring in rings)
            return PackedShape("polygon", points, counts=pack([*map(len, rings)], INTS))
        case Circle():
            return PackedShape("circle", pack_points(shape.centre, "centre"), radius=shape.radius)
    size = pack_points(shape.size[: len(shape.centre)], "size")
    return PackedShape("box", pack_points(shape.centre, "centre") + size, angle=shape.angle)


def unpack_shape(packed: PackedShape, map: Map) -> Shape:
    points = unpack(packed.points, POINTS, "points")
    if packed.kind == "circle":
        return Circle(_as_given(points), packed.radius)
    if packed.kind == "box":
        return Box(_as_given(points[:1]), _as_given(points[1:]), packed.angle)
    if packed.kind == "mesh":
        triangles = unpack(packed.triangles, wire.TRIANGLES, "triangles")
        between = None if packed.between is None else unpack(packed.between, FLOATS, "between")
        footprint = Polygon.from_mesh(points, triangles, between)
        heights = points[triangles, 2] if between is None else points[triangles, 2].clip(*between)
        shortest = min(info.profile.size[1] for info in manifest_of(map).profiles)
        return _standing(footprint, heights.min(), heights.max() - shortest / 2)
    counts = unpack(packed.counts, INTS, "counts")
    limits.CORNERS.check(max(len(points), len(counts)))
    if len(counts) and (counts.min() < 3 or sum(counts.tolist()) != len(points)):
        raise InputError("counts must each be at least 3, and add up to the number of points")
    return Polygon(*(_as_given(ring) for ring in np.split(points, counts.cumsum()[:-1])))


def _standing(footprint: Polygon, low: float, high: float) -> Polygon:
    """A footprint with corners at the heights `low` and `high`, which pick its storeys.

    A polygon reaches from its lowest corner to half a body above its highest.
    """
    first, *others = footprint.points
    return Polygon([(*first, max(low, high)), *((*one, low) for one in others)], *footprint.rings)


def pack_routes(routes: Sequence[Route]) -> Reply:
    reply = {"statuses": pack([STATUSES.index(route.status) for route in routes], wire.BYTES)}
    for measure in ROUTE_MEASURES:
        reply[measure.key] = pack([getattr(route, measure.name) for route in routes], measure.type)
    return reply | {
        "counts": pack([len(route.points) for route in routes], INTS),
        "points": b"".join(pack(route.points, POINTS) for route in routes),
        "links": pack([(i, *link) for i, route in enumerate(routes) for link in route.links], INTS),
    }


def unpack_routes(reply: Reply) -> list[Route]:
    arrays = unpack_arrays(wire.ROUTES.parts, reply)
    links: list[list[tuple[int, int]]] = [[] for _ in arrays["counts"]]
    for route, link, point in arrays["links"].reshape(-1, 3).tolist():
        links[route].append((link, point))
    columns = {measure.name: arrays[measure.name].tolist() for measure in ROUTE_MEASURES}
    columns["status"] = [STATUSES[status] for status in reply["statuses"]]
    columns["points"] = np.split(arrays["points"], arrays["counts"].cumsum())[:-1]
    columns["links"] = map(tuple, links)
    return list(map(Route, *(columns[field.name] for field in dataclasses.fields(Route))))


def pack_frame(frame: Frame, single: bool) -> Reply:
    """A frame's arrays, with no copy where none is needed. `single` makes points 32-bit."""
    reply: Reply = {}
    for field in FRAME_ARRAYS:
        packing = wire.POINTS32 if single and field.type.encoding == "xyz" else field.type
        reply[field.key] = np.ascontiguousarray(getattr(frame, field.name), packing.dtype.base).data
    return reply
