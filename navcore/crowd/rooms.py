"""Whether an agent is where a point is: on its storey, on its side of a wall, and in its room."""

from navcore.crowd.agents import Agent
from navcore.crowd.obstacles import STILL, clearance, filter_of, first_hit, is_walled_off
from navcore.crowd.scene import Scene
from navcore.jit import helper, inline, wide
from navcore.plane import left_of, norm, scaled, unit

# An opening is a doorway if each side is no further from a line than that is long, but within
# these radii.
_DOORWAY, _GATEWAY = 7.0, 16.0
_THIN = 0.1  # the share of its radius that stands for a line


@helper
def is_in_sight(agent: Agent, scene: Scene, point: complex, floor_z: float) -> bool:
    """Whether a straight line leads to a point's storey with no wall across it.

    An obstacle that covers the point is no wall.
    """
    ground_query, obstacles, body = scene.ground_query, scene.obstacles, filter_of(agent)
    if ground_query.has_walls():
        if not ground_query.is_open_to(agent, point):
            return False
        z = ground_query.z_of(point, ground_query.floor_z_at(agent, point))
        if abs(z - ground_query.z_of(point, floor_z)) > agent.height / 2:
            return False
    if not is_walled_off(obstacles, agent.position, point, body):
        return True
    return clearance(obstacles, point, body, body.radius, 0.0, 0.0) < _THIN * body.radius


@helper
def is_in_room_of(agent: Agent, scene: Scene, point: complex, floor_z: float) -> bool:
    """Whether a point is in an agent's sight, with no doorway between them or at the agent."""
    if not is_in_sight(agent, scene, point, floor_z):
        return False
    here = agent.position
    width = min(max(norm(point - here), _DOORWAY * agent.radius), _GATEWAY * agent.radius)
    across, jambs, own_width, its_width = left_of(unit(point - here)), 0, 0.0, 0.0
    for aside in (across, -across):
        own = open_length(agent, scene, here, here + scaled(aside, width)) - _THIN * agent.radius
        its = open_length(agent, scene, point, point + scaled(aside, width)) - _THIN * agent.radius
        start, end = here + scaled(aside, max(own, 0.0)), point + scaled(aside, max(its, 0.0))
        is_shut = _is_shut(agent, scene, start, end)
        # A line that slants through a door needs a way round by its middle to find the jambs.
        middle = scaled(here + point, 0.5)
        room = open_length(agent, scene, middle, middle + scaled(aside, width / 2))
        bend = middle + scaled(aside, max(room - _THIN * agent.radius, 0.0))
        is_shut = is_shut or _is_shut(agent, scene, here, bend)
        jambs += is_shut or _is_shut(agent, scene, bend, point)
        own_width, its_width = own_width + own, its_width + its
    return jambs < 2 and own_width > 0.6 * its_width


@inline
def _is_shut(agent: Agent, scene: Scene, start: complex, end: complex) -> bool:
    return open_length(agent, scene, start, end) < norm(end - start) - agent.radius


@helper
def open_length(agent: Agent, scene: Scene, start: complex, end: complex) -> float:
    """How far a line runs before a wall. Its start must be in the agent's sight."""
    hit = first_hit(scene.obstacles, start, end, 0.0, filter_of(agent, _THIN / 2), wide(STILL))
    return min(scene.ground_query.open_length(agent, start, end), hit.distance)
