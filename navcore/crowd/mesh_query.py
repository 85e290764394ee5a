"""The ground as agents meet it where it has walls: floors, outlines, holes or closed cells."""

import math
from typing import NamedTuple

from navcore.arrays import Ints32
from navcore.crowd.agents import ON_TERRAIN, Agent, cost_params_of
from navcore.crowd.ground_query import TerrainQuery, is_in_region
from navcore.crowd.halfplanes import HalfPlanes, set_edge
from navcore.graph import NO_NODE
from navcore.ground.corners import is_clear_to
from navcore.ground.polygons import (
    Ground,
    closed_since,
    is_terrain,
    node_near,
    polygon_at,
    z_at,
)
from navcore.ground.walks import as_climbed, gentle_as_far_as, walk
from navcore.ground.walls import NO_CONTACT, Spot, nearest_wall, next_wall
from navcore.jit import helper, inline, wide
from navcore.pathfinding.mesh.links import LinkWays, corners_of
from navcore.plane import dot, norm, scaled
from navcore.terrain.footholds import KERB, way_off_kerb
from navcore.terrain.lines import is_gentle, refused_rise
from navcore.terrain.surface import height_at, node_at
from navcore.terrain.underfoot import factor_along, slope_at

_GIVE = 2e-3  # m by which a body may press into a wall, so that it fits wherever its route does
_LEAST_KEPT = 5e-3  # m
_EASING = 0.5  # the share of its speed at which a body that overlaps a wall leaves it


class MeshQuery(NamedTuple):
    """A `GroundQuery` for which `Agent.node` is the node of `ground` under the agent."""

    ground: Ground
    ways: LinkWays
    inset: float  # by which the floors already keep off walls
    max_ground: float
    regions: Ints32  # as in `TerrainQuery`

    def has_walls(self) -> bool:
        return True

    def holds(self, agent: Agent) -> bool:
        return agent.node != NO_NODE

    def slope_under(self, agent: Agent, heading: complex) -> float:
        if not agent.on_floor:
            return slope_at(self.ground.surface, agent.position, heading)
        return as_climbed(dot(polygon_at(self.ground, wide(agent.node)).gradient, heading))

    def factor_under(self, agent: Agent, heading: complex) -> float:
        if agent.on_floor:
            return polygon_at(self.ground, wide(agent.node)).slowing
        surface = self.ground.surface
        return factor_along(surface, agent.position, heading) if surface.factors.size else 1.0

    def sense_walls(self, agent: Agent, planes: HalfPlanes, seconds: float) -> int:
        return _sense_walls(self, agent, planes, seconds)

    def way_off_wall(self, agent: Agent, seconds: float) -> complex:
        return _way_off_wall(self, agent, seconds) if agent.elbow_room < -_GIVE else 0.0j

    def is_ground_to(self, agent: Agent, spot: complex) -> bool:
        ground, node, here = self.ground, wide(agent.node), agent.position
        if norm(spot - here) < agent.elbow_room:
            end = walk(ground, node, here, spot, 0.0)
            node = end.node if end.has_arrived else wide(NO_NODE)
        else:
            kept = kept_from_walls(agent.radius, self.inset) - _GIVE / 2
            node = is_clear_to(ground, node, here, spot, kept, wide(0))
        if node == NO_NODE:
            return False
        # A walk may end a hair beyond its node, which at the map's edge is off the map.
        return not is_terrain(ground, node) or node_at(ground.surface, spot) >= 0

    def is_open_to(self, agent: Agent, spot: complex) -> bool:
        return walk(self.ground, wide(agent.node), agent.position, spot, 0.0).has_arrived

    def is_short_cut(self, agent: Agent, corner: complex, spot: complex) -> bool:
        return _is_short_cut(self.ground, agent, corner, spot)

    def open_length(self, agent: Agent, start: complex, end: complex) -> float:
        node = walk(self.ground, wide(agent.node), agent.position, start, 0.0).node
        _, length, has_arrived = walk(self.ground, node, start, end, 0.0)
        return norm(end - start) if has_arrived else length

    def is_gentle_to(self, agent: Agent, spot: complex) -> bool:
        return _is_gentle_to(self, agent, spot)

    def leads_on(self, agent: Agent, spot: complex) -> bool:
        terrain = TerrainQuery(self.ground.surface, self.max_ground, self.regions)
        return agent.on_floor or not len(self.regions) or is_in_region(terrain, agent, spot)

    def is_kerb_between(self, agent: Agent, start: complex, end: complex) -> bool:
        params = cost_params_of(agent, self.max_ground)
        return agent.on_floor or refused_rise(self.ground.surface, params, start, end) <= KERB

    def way_off_kerb(self, agent: Agent) -> complex:
        params = cost_params_of(agent, self.max_ground)
        return 0.0j if agent.on_floor else way_off_kerb(self.ground.surface, params, agent.position)

    def open_node_at(self, point: complex, floor_z: float) -> int:
        node = _node_at(self, point, floor_z)
        return wide(NO_NODE) if node == NO_NODE or closed_since(self.ground, node) else node

    def floor_z_at(self, agent: Agent, spot: complex) -> float:
        node = walk(self.ground, wide(agent.node), agent.position, spot, 0.0).node
        return ON_TERRAIN if is_terrain(self.ground, node) else z_at(self.ground, node, spot)

    def z_of(self, point: complex, floor_z: float) -> float:
        return height_at(self.ground.surface, point) if floor_z == ON_TERRAIN else floor_z

    def storeys_to(self, agent: Agent, point: complex, floor_z: float) -> float:
        if floor_z == ON_TERRAIN and not agent.on_floor:
            return 0.0
        rise = abs(self.z_of(point, floor_z) - agent.ground_z)
        return rise if rise > self.ground.body_height / 2 + norm(point - agent.position) else 0.0

    def bend_of(self, link: int, number: int) -> tuple[complex, float]:
        first, stop = corners_of(self.ways, link)
        if not 0 <= number < stop - first:
            return 0.0j, math.nan
        bend = self.ways.corners[first + number]
        return complex(bend[0], bend[1]), bend[2]

    def step_to(self, agent: Agent, spot: complex) -> float:
        node = walk(self.ground, wide(agent.node), agent.position, spot, 0.0).node
        return _stand(self.ground, agent, spot, node)

    def land_on(self, agent: Agent, spot: complex, floor_z: float) -> float:
        return _stand(self.ground, agent, spot, _node_at(self, spot, floor_z))

    def drift_to(self, agent: Agent, spot: complex) -> float:
        ground = self.ground
        leeway = ground.body_height / 2 + norm(spot - agent.position)
        node = node_near(ground, spot, agent.ground_z, leeway)
        if node == NO_NODE and ground.surface.heights.size:
            node = node_near(ground, spot, agent.ground_z, math.inf)
        return _stand(ground, agent, spot, node)


@inline
def kept_from_walls(radius: float, inset: float) -> float:
    """The least distance from a body's centre to the edge of the ground."""
    return max(radius - inset - _GIVE, _LEAST_KEPT)


@helper
def _is_gentle_to(query: MeshQuery, agent: Agent, spot: complex) -> bool:
    ground, params = query.ground, cost_params_of(agent, query.max_ground)
    if not len(ground.polygons):
        return is_gentle(ground.surface, params, agent.position, spot)
    return gentle_as_far_as(ground, params, wide(agent.node), agent.position, spot) == math.inf


@helper
def _is_short_cut(ground: Ground, agent: Agent, corner: complex, spot: complex) -> bool:
    direct = walk(ground, wide(agent.node), agent.position, spot, 0.0)
    if not (direct.has_arrived and len(ground.polygons)):
        return direct.has_arrived
    there = walk(ground, wide(agent.node), agent.position, corner, 0.0)
    if not there.has_arrived:
        return abs(z_at(ground, direct.node, spot) - agent.ground_z) < ground.body_height / 2
    end = walk(ground, there.node, corner, spot, 0.0)
    rise = z_at(ground, end.node, spot) - z_at(ground, direct.node, spot)
    return not end.has_arrived or abs(rise) < ground.body_height / 2


@inline
def _node_at(query: MeshQuery, point: complex, floor_z: float) -> int:
    return node_near(query.ground, point, query.z_of(point, floor_z), query.ground.body_height / 2)


@inline
def _stand(ground: Ground, agent: Agent, spot: complex, node: int) -> float:
    """Put an agent on a node, and return the z there."""
    agent.position, agent.node, agent.elbow_room = spot, node, 0.0
    if node == NO_NODE:
        return math.nan
    agent.on_floor = not is_terrain(ground, node)
    return z_at(ground, node, spot)


@helper
def _sense_walls(query: MeshQuery, agent: Agent, planes: HalfPlanes, seconds: float) -> int:
    """Set planes for the nearest three walls."""
    ground, kept, rim = query.ground, kept_from_walls(agent.radius, query.inset), wide(0)
    if closed_since(ground, wide(agent.node)):  # It is on its way out of a block.
        return 0
    limit = kept + 1.01 * max(agent.speed, agent.pace) * seconds
    contact = nearest_wall(ground, _spot_of(agent), limit, rim)
    agent.elbow_room = contact.distance - kept
    known = contact, NO_CONTACT
    for lane in range(3):  # Past so many, `is_ground_to` still stops the body.
        if contact.distance >= limit:
            return lane
        set_edge(planes, lane, contact.away, -max(contact.distance - kept, 0.0) / seconds)
        contact = next_wall(ground, _spot_of(agent), limit, rim, known) if lane < 2 else contact
        known = known[0], contact
    return 3


@inline
def _spot_of(agent: Agent) -> Spot:
    return Spot(agent.position, agent.ground_z, not agent.on_floor)


@helper
def _way_off_wall(query: MeshQuery, agent: Agent, seconds: float) -> complex:
    ground, kept, rim = query.ground, kept_from_walls(agent.radius, query.inset), wide(0)
    contact = nearest_wall(ground, _spot_of(agent), kept, rim)
    if contact.distance >= kept - _GIVE:
        return 0.0j
    step = scaled(contact.away, min(kept - contact.distance, _EASING * agent.speed * seconds))
    spot, room = agent.position + step, contact.distance
    there = Spot(spot, agent.ground_z, not agent.on_floor)
    is_roomier = nearest_wall(ground, there, 2 * room + 1e-3, rim).distance > room
    is_open = is_roomier and query.is_open_to(agent, spot) and query.is_gentle_to(agent, spot)
    is_open &= agent.on_floor or node_at(ground.surface, spot) >= 0
    return step if is_open else 0.0j
