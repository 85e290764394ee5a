"""Points, shapes, routes and frames as the fields of messages, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navcore import Box, Circle, Frame, InputError, Polygon, Route, checks, limits
from navcore.arrays import Ints
from navcore.planning.route import STATUSES
from navcore.shapes import Shape, outline
from navcore_bridge import protocol, world_protocol
from navcore_bridge.protocol import BYTES, FLOATS, INTS, POINTS, POINTS32, Reply, pack, unpack, view

_EVENTS = "arrived", "blocked", "replanned", "entered"


def pack_ids(ids: ArrayLike) -> bytes:
    return pack(checks.ids(ids), INTS)


def pack_points(points: ArrayLike, name: str) -> bytes:
    given = checks.points(points, name)
    rows = np.zeros((len(given), 3))
    rows[:, : given.shape[1]] = given
    return pack(rows, POINTS)


def pack_shape(shape: Shape) -> dict[str, Any]:
    outline(shape)  # Refuses what is no shape.
    match shape:
        case Polygon():
            rings = shape.points, *shape.rings
            points = b"".join(pack_points(ring, "points") for ring in rings)
            return {"shape": "polygon", "points": points, "counts": pack([*map(len, rings)], INTS)}
        case Circle():
            return {
                "shape": "circle",
                "points": pack_points(shape.centre, "centre"),
                "radius": shape.radius,
            }
    return {
        "shape": "box",
        "points": pack_points(shape.centre, "centre")
        + pack_points(shape.size[: len(shape.centre)], "size"),
        "angle": shape.angle,
    }


def unpack_shape(request: world_protocol.AddObstacle | protocol.Shaped) -> Shape:
    points = unpack(request.points, POINTS, "points")
    if request.shape == "circle":
        return Circle(points, request.radius)
    if request.shape == "box":
        return Box(points[:1], points[1:], request.angle)
    if request.shape == "mesh":
        triangles = unpack(request.triangles, ("<i8", (3,)), "triangles")
        between = None if request.between is None else unpack(request.between, FLOATS, "between")
        return Polygon.from_mesh(points, triangles, between)
    counts = unpack(request.counts, INTS, "counts")
    limits.CORNERS.check(max(len(points), len(counts)))
    if len(counts) and (counts.clip(3, len(points)) != counts).any() | (
        counts.sum() != len(points)
    ):
        raise InputError("counts must each be at least 3, and add up to the number of points")
    return Polygon(*np.split(points, counts.cumsum()[:-1]))


def pack_routes(routes: Sequence[Route]) -> Reply:
    return {
        "statuses": pack([STATUSES.index(route.status) for route in routes], BYTES),
        "costs": pack([route.cost for route in routes], FLOATS),
        "lengths": pack([route.length for route in routes], FLOATS),
        "expanded": pack([route.expanded for route in routes], INTS),
        "counts": pack([len(route.points) for route in routes], INTS),
        "points": b"".join(pack(route.points, POINTS) for route in routes),
        "links": pack([(i, *link) for i, route in enumerate(routes) for link in route.links], INTS),
    }


def unpack_routes(reply: Reply) -> list[Route]:
    ends = unpack(reply["counts"], INTS).cumsum()
    links: list[list[tuple[int, int]]] = [[] for _ in ends]
    for route, link, point in unpack(reply["links"], INTS).reshape(-1, 3).tolist():
        links[route].append((link, point))
    columns = (
        [STATUSES[status] for status in reply["statuses"]],
        np.split(unpack(reply["points"], POINTS), ends)[:-1],
        unpack(reply["costs"], FLOATS).tolist(),
        unpack(reply["lengths"], FLOATS).tolist(),
        unpack(reply["expanded"], INTS).tolist(),
        [tuple(taken) for taken in links],
    )
    return [Route(*fields) for fields in zip(*columns, strict=True)]


def pack_frame(frame: Frame, single: bool) -> Reply:
    points = POINTS32 if single else POINTS
    return {
        "ids": view(frame.ids, INTS),
        "positions": view(frame.positions, points),
        "velocities": view(frame.velocities, points),
        "states": view(frame.states, BYTES),
        **{name: view(getattr(frame, name), INTS) for name in _EVENTS},
    }


def unpack_frame(reply: Reply, ids: Ints) -> Frame:
    arrived, blocked, replanned, entered = (unpack(reply[name], INTS) for name in _EVENTS)
    return Frame(
        ids,
        unpack(reply["positions"], POINTS),
        unpack(reply["velocities"], POINTS),
        unpack(reply["states"], BYTES),
        arrived,
        blocked,
        replanned,
        entered.reshape(-1, 2),
    )
