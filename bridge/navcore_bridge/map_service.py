"""Answers the requests that are for the map, and for no world."""

import re
from typing import Any

from navcore import InputError, Map, MapError, Route, checks, limits
from navcore.arrays import Floats
from navcore.storage.manifest import MESH
from navcore_bridge import protocol
from navcore_bridge.packing import pack_routes, unpack_shape
from navcore_bridge.protocol import BYTES, FLOATS, FLOATS32, POINTS, Reply, pack, unpack

_ROUTES_AT_ONCE = 4096
_CODE_OR_WKT = re.compile(r"\w+:\w+(\+\d+)?|[A-Z_]+\[.*\]", re.DOTALL)
_NAMES_A_FILE = re.compile(r"PARAMETERFILE|EXTENSION|(init|proj|grids|file)\s*=", re.IGNORECASE)


def serve_map(map: Map, request: protocol.MapRequest) -> Reply:
    match request:
        case protocol.Planning():
            return _plan(map, request)
        case protocol.Walking():
            return _ask_for_walker(map, request)
        case protocol.Edit() | protocol.GetRevision():
            return {**_edit(map, request), "revision": map.revision}
        case protocol.ToLocal():
            return {
                "points": pack(
                    map.to_local(_points(request, "points"), _checked_crs(request.crs)), POINTS
                )
            }
        case protocol.ToSource():
            return {"points": pack(map.to_source(_points(request, "points")), POINTS)}
        case protocol.HeightAt():
            return {"heights": pack(map.height_at(_points(request, "points")), FLOATS)}
        case protocol.NearestWalkable():
            points = map.nearest_walkable(
                _points(request, "points"), request.distance, radius=request.radius
            )
            return {"points": pack(points, POINTS)}
        case protocol.GetMesh():
            if MESH not in map._archive:
                raise MapError("this map has no mesh, since its ground has no triangle")
            return {"glb": map._archive.read(MESH)}
        case protocol.HeuristicMaps():
            goals = _points(request, "goals")
            limits.REPLY_BYTES.check(len(goals) * map.heights.nbytes)
            maps = map.heuristic_maps(
                goals, request.profile, request.model, threads=request.threads, snap=request.snap
            )
            return {"maps": pack(maps, FLOATS32)}
    assert isinstance(request, protocol.GetHeights)
    return {"heights": pack(map.heights, FLOATS32)}


def _checked_crs(crs: str | None) -> str | None:
    """PROJ opens files that a CRS names, in any of its other forms."""
    if crs is not None and (not _CODE_OR_WKT.fullmatch(crs) or _NAMES_A_FILE.search(crs)):
        raise InputError("a CRS must be a code such as EPSG:4326, or WKT that names no file")
    return crs


def _points(request: protocol.Request, field: str) -> Floats:
    return unpack(getattr(request, field), POINTS, field)


def _fields(request: protocol.Request, *names: str) -> dict[str, Any]:
    return {name: getattr(request, name) for name in names}


def _plan(map: Map, request: protocol.Planning) -> Reply:
    how = _fields(request, "profile", "radius", "snap", "planner", "smooth", "max_excess", "model")
    goals = _points(request, "goals")
    if isinstance(request, protocol.RouteToNearest):
        nearest, route = map.route_to_nearest(_points(request, "start"), goals, **how)
        return {"goal": nearest, **pack_routes([route])}
    assert isinstance(request, protocol.Routes)
    how |= _fields(request, "partial", "threads", "budget")
    if request.via is None:
        return pack_routes(_routes_within_limit(map, _points(request, "starts"), goals, how))
    return pack_routes(
        [map.route(_points(request, "starts"), goals, via=_points(request, "via"), **how)]
    )


def _routes_within_limit(
    map: Map, starts: Floats, goals: Floats, how: dict[str, Any]
) -> list[Route]:
    """Their size is known only once they are planned, so that is done in parts."""
    starts, goals = checks.pairs(starts, goals, "goals")
    limits.ROUTES.check(len(starts))
    routes, size = list[Route](), 0
    for first in range(0, max(len(starts), 1), _ROUTES_AT_ONCE):
        part = slice(first, first + _ROUTES_AT_ONCE)
        try:
            routes += map.routes(starts[part], goals[part], **how)
        except InputError as error:
            raise InputError(f"counting from pair {first}, {error}") if first else error from None
        size += sum(route.points.nbytes for route in routes[part])
        limits.REPLY_BYTES.check(size)
    return routes


def _ask_for_walker(map: Map, request: protocol.Walking) -> Reply:
    who = _fields(request, "profile", "radius", "snap")
    match request:
        case protocol.CostField():
            field = map.cost_field(_points(request, "points"), direction=request.direction, **who)
            return {"costs": pack(field, FLOATS)}
        case protocol.Raycast():
            clear, points = map.raycast(_points(request, "starts"), _points(request, "ends"), **who)
            return {"clear": pack(clear, BYTES), "points": pack(points, POINTS)}
        case protocol.Reachable():
            joined = map.reachable(_points(request, "starts"), _points(request, "goals"), **who)
            return {"reachable": pack(joined, BYTES)}
    how = _fields(request, "count", "seed", "within")
    return {"points": pack(map.random_points(_points(request, "start"), **how, **who), POINTS)}


def _edit(map: Map, request: protocol.Request) -> Reply:
    match request:
        case protocol.Block():
            map.block(unpack_shape(request.shape))
        case protocol.Unblock():
            map.unblock(unpack_shape(request.shape))
        case protocol.ScaleCost():
            map.scale_cost(unpack_shape(request.shape), request.factor, profiles=request.profiles)
        case protocol.AddLink():
            how = _fields(request, "cost", "two_way", "profiles", "snap")
            return {"link": map.add_link(_points(request, "start"), _points(request, "end"), **how)}
        case protocol.RemoveLink():
            map.remove_link(request.link)
    return {}
