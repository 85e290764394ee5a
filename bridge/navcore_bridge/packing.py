"""Points, shapes and routes as the fields of messages, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from navcore import Box, Circle, Polygon, Route, checks
from navcore.planning.route import STATUSES
from navcore.shapes import Shape, outline
from navcore_bridge import protocol
from navcore_bridge.protocol import BYTES, FLOATS, INTS, POINTS, Reply, pack, unpack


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
            return {"shape": "polygon", "points": pack_points(shape.points, "points")}
        case Circle():
            return {
                "shape": "circle",
                "points": pack_points(shape.centre, "centre"),
                "radius": shape.radius,
            }
    return {
        "shape": "box",
        "points": pack_points(shape.centre, "centre") + pack_points(shape.size, "size"),
    }


def unpack_shape(request: protocol.AddObstacle | protocol.Shaped) -> Shape:
    points = unpack(request.points, POINTS, "points")
    if request.shape == "circle":
        return Circle(points, request.radius)
    return Box(points[:1], points[1:]) if request.shape == "box" else Polygon(points)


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
