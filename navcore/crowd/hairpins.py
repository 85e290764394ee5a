"""Keeps one stream of walkers from taking itself for two opposed ones, where it doubles back."""

from navcore.crowd.agents import Agent
from navcore.crowd.following import has_next_leg
from navcore.crowd.routes import RouteArrays
from navcore.jit import kernel, wide
from navcore.plane import dot, norm, unit
from navcore.records import Records

_BEFORE, _BEYOND = 10.0, 3.0  # radii from a corner at which a turn is shown, and is measured


@kernel
def show_turns(agents: Records, routes: RouteArrays) -> None:
    """Give those who near a sharp bend the course that they will have after it, for others to see.

    Those who have turned would otherwise swerve for them, as off the foot of a stair.
    """
    for row in range(len(agents)):
        agent: Agent = agents[row]
        if agent.leg < 0 or not has_next_leg(agent):
            continue
        corner = leg = wide(agent.leg) + 1
        if norm(routes.corners[corner] - agent.position) > _BEFORE * agent.radius:
            continue
        beyond = routes.distances[corner] + _BEYOND * agent.radius
        while leg < agent.last_corner - 1 and routes.distances[leg + 1] < beyond:
            leg += 1
        onward = unit(routes.corners[leg + 1] - routes.corners[leg])
        if min(dot(onward, agent.leg_heading), dot(onward, agent.course)) < 0:
            agent.course = onward
