"""The queries that agents make of the ground, and their answers on terrain with no walls."""

import math
from typing import NamedTuple, Protocol

from navcore.arrays import Ints32
from navcore.crowd.agents import NO_ROUTE, ON_TERRAIN, Agent, abreast_of, cost_params_of
from navcore.crowd.halfplanes import HalfPlanes
from navcore.effort import SpeedModel, slowdown
from navcore.jit import helper, inline, interface, wide
from navcore.plane import norm
from navcore.terrain.footholds import KERB, cell_at_corner, way_off_kerb
from navcore.terrain.lines import is_gentle, refused_rise
from navcore.terrain.surface import Surface, centre_of, height_at, node_at
from navcore.terrain.underfoot import factor_along, slope_at

_WALL = 1.5  # Ground over this many times a body's slope limit is a wall to it.


@interface
class GroundQuery(Protocol):
    """The ground as a tick sees it. Headings are unit vectors, and ways are straight lines."""

    def has_walls(self) -> bool: ...

    def holds(self, agent: Agent) -> bool:
        """Whether an agent has any ground. Nothing else may be asked about one that has none."""

    def slope_under(self, agent: Agent, heading: complex) -> float:
        """The ground's rise over run along the heading."""

    def factor_under(self, agent: Agent, heading: complex) -> float:
        """How many times as long the ground's cover makes a step take."""

    def sense_walls(self, agent: Agent, planes: HalfPlanes, seconds: float) -> int:
        """Set the first half-planes of edges to keep a body off walls, and return how many."""

    def way_off_wall(self, agent: Agent, seconds: float) -> complex:
        """After `sense_walls`, a step that eases a body off a wall that it overlaps, or 0."""

    def is_ground_to(self, agent: Agent, spot: complex) -> bool:
        """Whether the body has room all the way. An agent may leave a block made under it."""

    def is_open_to(self, agent: Agent, spot: complex) -> bool:
        """Whether no wall lies across the line to a spot."""

    def is_short_cut(self, agent: Agent, corner: complex, spot: complex) -> bool:
        """Whether the line to a spot is open, and ends on the storey that a corner leads to."""

    def open_length(self, agent: Agent, start: complex, end: complex) -> float:
        """How far a line runs before a wall. Its start must be open to the agent."""

    def is_gentle_to(self, agent: Agent, spot: complex) -> bool:
        """Whether the way to a spot keeps within the agent's slope limits."""

    def leads_on(self, agent: Agent, spot: complex) -> bool:
        """Whether a spot is in one region of the terrain with the agent's goal or its route."""

    def is_kerb_between(self, agent: Agent, start: complex, end: complex) -> bool:
        """Whether all that is too steep between two points comes to no more than a kerb."""

    def way_off_kerb(self, agent: Agent) -> complex:
        """The heading off the low but steep step that an agent stands on, or 0 if on none."""

    def open_node_at(self, point: complex, floor_z: float) -> int:
        """The node at a point, or NO_NODE if that is not open ground."""

    def floor_z_at(self, agent: Agent, spot: complex) -> float:
        """The z of the floor on which a walk to a spot ends, or ON_TERRAIN."""

    def z_of(self, point: complex, floor_z: float) -> float: ...

    def storeys_to(self, agent: Agent, point: complex, floor_z: float) -> float:
        """The height to a point if that is on another storey, and otherwise 0."""

    def bend_of(self, link: int, number: int) -> tuple[complex, float]:
        """A corner of a link's way between its ends, and its z. That is NaN past the last."""

    def step_to(self, agent: Agent, spot: complex) -> float:
        """Walk an agent to a spot that is open to it, and return the ground's z there."""

    def land_on(self, agent: Agent, spot: complex, floor_z: float) -> float:
        """Put an agent at the end of a link, and return the ground's z there."""

    def drift_to(self, agent: Agent, spot: complex) -> float:
        """Put an agent on a spot, whatever the walls. Returns the ground's z, or NaN if none."""


class TerrainQuery(NamedTuple):
    """A `GroundQuery` for a grid of heights in which every cell is open."""

    surface: Surface
    max_ground: float
    regions: Ints32  # by cell; empty if there is only one

    def has_walls(self) -> bool:
        return False

    def holds(self, agent: Agent) -> bool:
        return True

    def slope_under(self, agent: Agent, heading: complex) -> float:
        return slope_at(self.surface, agent.position, heading)

    def factor_under(self, agent: Agent, heading: complex) -> float:
        surface = self.surface
        return factor_along(surface, agent.position, heading) if surface.factors.size else 1.0

    def sense_walls(self, agent: Agent, planes: HalfPlanes, seconds: float) -> int:
        return 0

    def way_off_wall(self, agent: Agent, seconds: float) -> complex:
        return 0.0j

    def is_ground_to(self, agent: Agent, spot: complex) -> bool:
        return node_at(self.surface, spot) >= 0

    def is_open_to(self, agent: Agent, spot: complex) -> bool:
        return True

    def is_short_cut(self, agent: Agent, corner: complex, spot: complex) -> bool:
        return True

    def open_length(self, agent: Agent, start: complex, end: complex) -> float:
        return norm(end - start)

    def is_gentle_to(self, agent: Agent, spot: complex) -> bool:
        return is_gentle(self.surface, cost_params_of(agent, self.max_ground), agent.position, spot)

    def leads_on(self, agent: Agent, spot: complex) -> bool:
        return not len(self.regions) or is_in_region(self, agent, spot)

    def is_kerb_between(self, agent: Agent, start: complex, end: complex) -> bool:
        return (
            refused_rise(self.surface, cost_params_of(agent, self.max_ground), start, end) <= KERB
        )

    def way_off_kerb(self, agent: Agent) -> complex:
        return way_off_kerb(self.surface, cost_params_of(agent, self.max_ground), agent.position)

    def open_node_at(self, point: complex, floor_z: float) -> int:
        return node_at(self.surface, point)

    def floor_z_at(self, agent: Agent, spot: complex) -> float:
        return ON_TERRAIN

    def z_of(self, point: complex, floor_z: float) -> float:
        return height_at(self.surface, point)

    def storeys_to(self, agent: Agent, point: complex, floor_z: float) -> float:
        return 0.0

    def bend_of(self, link: int, number: int) -> tuple[complex, float]:
        return 0.0j, math.nan

    def step_to(self, agent: Agent, spot: complex) -> float:
        agent.position = spot
        return height_at(self.surface, spot)

    def land_on(self, agent: Agent, spot: complex, floor_z: float) -> float:
        return self.step_to(agent, spot)

    def drift_to(self, agent: Agent, spot: complex) -> float:
        return self.step_to(agent, spot)


@helper
def is_in_region(terrain: TerrainQuery, agent: Agent, spot: complex) -> bool:
    """Whether a step leads from a spot to a centre in the region of an agent's goal or route."""
    surface, is_routed = terrain.surface, agent.leg != NO_ROUTE
    goal = node_at(surface, agent.goal if is_routed else agent.destination)
    abreast = node_at(surface, abreast_of(agent, spot)) if is_routed else goal
    if min(goal, abreast) < 0:
        return True
    wanted = terrain.regions[goal], terrain.regions[abreast]
    for corner in range(4):
        cell = cell_at_corner(surface, spot, corner)
        if cell >= 0 and terrain.regions[cell] in wanted:
            params = cost_params_of(agent, terrain.max_ground)
            if is_gentle(surface, params, spot, centre_of(surface, cell)):
                return True
    return False


@inline
def slope_felt(ground_query: GroundQuery, agent: Agent, heading: complex) -> float:
    """The slope along a heading, or 0 if the agent has one speed on all of them."""
    is_steady = agent.speed_model == SpeedModel.CONSTANT
    return 0.0 if is_steady else ground_query.slope_under(agent, heading)


@inline
def pace_on(ground_query: GroundQuery, agent: Agent, heading: complex, slope: float) -> float:
    """An agent's horizontal speed on a slope. One past its limit counts as the limit."""
    pace = agent.speed / ground_query.factor_under(agent, heading)
    if slope == 0:
        return pace
    slope = min(max(slope, -agent.max_down), agent.max_up)
    return pace / slowdown(wide(agent.speed_model), agent.critical_slope, slope)


@inline
def pace_along(ground_query: GroundQuery, agent: Agent, heading: complex) -> float:
    """The speed that an agent can expect along a heading. It would slide along a wall's foot."""
    slope = slope_felt(ground_query, agent, heading)
    is_wall = not -_WALL * agent.max_down <= slope <= _WALL * agent.max_up
    return pace_on(ground_query, agent, heading, 0.0 if is_wall else slope)


@helper
def is_walkable(agent: Agent, ground_query: GroundQuery, spot: complex) -> bool:
    """Whether an agent can walk straight to a spot, on open ground and within its slope limits."""
    return ground_query.is_ground_to(agent, spot) and ground_query.is_gentle_to(agent, spot)
