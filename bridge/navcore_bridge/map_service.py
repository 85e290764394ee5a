"""Answers a map's queries and edits. Most need no code here, and go straight to `Map`."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from navcore import InputError, Map, Route, checks, limits
from navcore.arrays import Floats, Ints
from navcore.cancellation import check_cancelled
from navcore.internal.maps import heights_within
from navcore.schema import maps
from navcore.schema.operations import MapOperation
from navcore_bridge import sight_service
from navcore_bridge.arguments import arguments_of
from navcore_bridge.copies import HostedMap
from navcore_bridge.meshes import MeshCache
from navcore_bridge.protocol import MapRequest, Reply, no_handler
from navcore_bridge.results import reply_with
from navcore_bridge.scenery import floors_of, glb_of, has_baked_structures, walkable_of
from navcore_bridge.terrain_mesh import checked_window

_ROUTES_AT_ONCE = 4096
_FIRST_PART, _LARGEST_PART, _PART_SECONDS = 256, 16_384, 0.01


def serve_query(hosted: HostedMap, request: MapRequest) -> Reply:
    with hosted.gate:
        check_cancelled()
        map = hosted.map
        arguments = arguments_of(request, map)
        if request.operation is maps.GetHeights:
            reply = _heights(hosted, **arguments)
        elif request.operation is maps.GetMesh:
            reply = {"glb": glb_of(map, hosted.baked, **arguments)}
        else:
            reply = _serve(map, request.operation, arguments)
        return reply | edits_to(map)


def serve_edit(hosted: HostedMap, request: MapRequest, meshes: MeshCache) -> Reply:
    operation, arguments = request.operation, arguments_of(request, hosted.map)
    if operation is maps.AddStructure:
        arguments["mesh"] = meshes.mesh_in(request)
    with hosted.editing(changes_heights=operation in (maps.SetHeights, maps.Reset)) as map:
        return _serve(map, operation, arguments) | {"revision": map.revision}


def edits_to(map: Map) -> Reply:
    """The reply's `revision`, which tells a client of edits that a restart would lose."""
    return {"revision": revision} if (revision := map.revision) else {}


def _serve(map: Map, operation: type[MapOperation], arguments: dict[str, Any]) -> Reply:
    """Call the operation's own handler, or else the member of `Map` that has its name."""
    if operation.limit is not None:
        grids = math.prod(len(arguments[name]) for name in operation.axes[:-1])
        row_bytes = operation.results[0].type.dtype.itemsize
        operation.limit.check(grids * _node_count(map) * row_bytes)
    if operation in _HANDLERS:
        return reply_with(operation, _HANDLERS[operation](map, **arguments))
    if operation.facade is None or not hasattr(Map, operation.name):
        raise no_handler(operation)
    member = getattr(map, operation.name)
    if operation.per_point:
        return _in_parts(operation, member, arguments)
    return reply_with(operation, member if operation.facade == "property" else member(**arguments))


def facts_of(map: Map) -> Reply:
    """What the reply to `hello` says of a map."""
    return {
        "shape": None if map.is_level else map.shape,
        "cell_size": map.cell_size,
        "profiles": map.profiles,
        "is_level": map.is_level,
        "has_structures": has_baked_structures(map),
        "node_count": _node_count(map),
    }


def _node_count(map: Map) -> int:
    return len(map.nodes) if map.is_level else math.prod(map.shape)


def _in_parts(
    operation: type[MapOperation], query: Callable[..., Any], arguments: dict[str, Any]
) -> Reply:
    """Answer a query for so few points at a time that it can be cancelled in between.

    Every array among the arguments must have one row for all the points, or one for each.
    """
    arrays = {name: rows for name, rows in arguments.items() if isinstance(rows, np.ndarray)}
    total = next((len(rows) for rows in arrays.values() if len(rows) != 1), 1)
    if total <= _FIRST_PART:
        return reply_with(operation, query(**arguments))
    arrays = {name: checks.one_or_each(rows, total, name) for name, rows in arrays.items()}

    def answer(part: slice) -> Any:
        return query(**arguments | {name: rows[part] for name, rows in arrays.items()})

    replies, first, count = list[Reply](), 0, _FIRST_PART
    while first < total:
        check_cancelled()
        began, stop = time.monotonic(), first + count
        try:
            replies.append(reply_with(operation, answer(slice(first, stop))))
        except InputError:
            answer(slice(stop))  # so that the error counts from the first row
            raise
        first = stop
        if time.monotonic() < began + _PART_SECONDS:
            count = min(4 * count, _LARGEST_PART)
    return {key: b"".join(reply[key] for reply in replies) for key in replies[0]}


def _heights(hosted: HostedMap, window: Ints | None = None, edition: int | None = None) -> Reply:
    # Not `Map.heights`, which would copy them all after each edit. The gate keeps edits out.
    cells = checked_window(window, hosted.map.shape)
    heights = heights_within(hosted.map, *cells)[cells]
    reply = {} if edition == hosted.edition else reply_with(maps.GetHeights, heights)
    return reply | {"edition": hosted.edition}


def _routes(map: Map, starts: Floats, goals: Floats, **options: Any) -> list[Route]:
    """Plan routes in parts, since the reply's size is known only once they are planned."""
    if "via" in options:
        return [map.route(starts, goals, **options)]
    starts, goals = checks.pairs(starts, goals, "goals")
    limits.ROUTES.check(len(starts))
    routes, size = list[Route](), 0
    for first in range(0, max(len(starts), 1), _ROUTES_AT_ONCE):
        part = slice(first, first + _ROUTES_AT_ONCE)
        try:
            routes += map.routes(starts[part], goals[part], **options)
        except InputError as error:
            raise InputError(f"counting from pair {first}, {error}") if first else error from None
        size += sum(route.points.nbytes for route in routes[part])
        limits.REPLY_BYTES.check(size)
    return routes


# Each takes the map and the operation's arguments, and returns what `Map` would.
_HANDLERS: dict[type[MapOperation], Callable[..., Any]] = {
    maps.GetFloors: floors_of,
    maps.GetRoutes: _routes,
    maps.GetWalkable: walkable_of,
    maps.LineOfSight: sight_service.line_of_sight,
    maps.Viewshed: sight_service.viewshed,
}
