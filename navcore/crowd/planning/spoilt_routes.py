"""Walks agents' routes again where outlines have changed, to see which can still be followed."""

import math

import numpy as np

from navcore.arrays import Bytes, Ints
from navcore.crowd.agents import NO_ROUTE, ON_TERRAIN, Agent, floor_z_of
from navcore.crowd.crowd import Crowd
from navcore.crowd.mesh_query import kept_from_walls
from navcore.crowd.routes import RouteArrays
from navcore.graph import NO_NODE
from navcore.ground.bvh import lower_corner, upper_corner
from navcore.ground.corners import is_clear_to
from navcore.ground.polygons import Ground, closed_since, node_near, z_at
from navcore.ground.walks import gentle_as_far_as
from navcore.jit import helper, inline, kernel, wide
from navcore.mobility import CostParameters
from navcore.plane import cross, nearest_on, norm
from navcore.records import Records
from navcore.terrain.jumps import NO_LINK
from navcore.terrain.surface import height_at

MISSES, PASSES, IS_CUT = range(3)  # what a box means for a route


def fates_of(crowd: Crowd, rows: Ints, low: complex, high: complex) -> Bytes:
    """Whether each route misses a box, passes through it, or can no longer be walked there."""
    fates = np.empty(len(rows), np.uint8)
    for own, (_, ground, _, params, inset) in crowd.by_profile(rows):
        found = np.zeros(len(own), np.uint8)
        _find_fates(ground, params, inset, crowd.routes, crowd.agents, rows[own], low, high, found)
        fates[own] = found
    return fates


@kernel
def _find_fates(
    ground: Ground,
    params: CostParameters,
    inset: float,
    routes: RouteArrays,
    agents: Records,
    rows: Ints,
    low: complex,
    high: complex,
    fates: Bytes,
) -> None:
    for i in range(len(rows)):
        agent: Agent = agents[rows[i]]
        kept = kept_from_walls(agent.radius, inset)
        first = wide(agent.last_corner if agent.leg == NO_ROUTE else agent.leg)
        for k in range(first + 1, agent.route_end + 1):
            start, end = complex(routes.corners[k - 1]), complex(routes.corners[k])
            z = routes.zs[k - 1]
            if k - 1 == agent.leg:
                start, z = nearest_on(start, end, agent.position), floor_z_of(agent)
            if routes.links[k] == NO_LINK and meets_box(start, end, low, high, agent.radius):
                is_open = _is_walkable(ground, params, kept, start, z, end, routes.zs[k])
                fates[i] = max(fates[i], PASSES if is_open else IS_CUT)


@inline
def meets_box(start: complex, end: complex, low: complex, high: complex, margin: float) -> bool:
    """Whether a line may come within a margin of a box."""
    before, after = high - lower_corner(start, end), upper_corner(start, end) - low
    span, size = end - start, high - low
    extent = abs(span.real) * size.imag + abs(span.imag) * size.real + 2 * margin * norm(span)
    overlaps = min(min(before.real, before.imag), min(after.real, after.imag)) >= -margin
    return overlaps and abs(cross(span, low + high - start - start)) <= extent


@helper
def _is_walkable(
    ground: Ground,
    params: CostParameters,
    kept: float,
    start: complex,
    start_z: float,
    end: complex,
    end_z: float,
) -> bool:
    leeway = ground.body_height / 2
    start_z = height_at(ground.surface, start) if start_z == ON_TERRAIN else start_z
    end_z = height_at(ground.surface, end) if end_z == ON_TERRAIN else end_z
    node = node_near(ground, start, start_z, leeway)
    if node == NO_NODE or closed_since(ground, node):
        return False
    last = is_clear_to(ground, node, start, end, kept, wide(0))
    if last == NO_NODE or abs(z_at(ground, last, end) - end_z) > leeway:
        return False
    return gentle_as_far_as(ground, params, node, start, end) == math.inf
