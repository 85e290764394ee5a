"""Finds the agents that have been jostled out of reach of their routes, as off a stair's side."""

from navcore.crowd.agents import Agent, abreast_of
from navcore.crowd.neighbours import NeighbourTable
from navcore.crowd.obstacles import filter_of, is_walled_off
from navcore.crowd.scene import Scene
from navcore.crowd.sensing import Blocker
from navcore.crowd.states import has_got_further, is_in_traffic, retry
from navcore.jit import inline

_LEAST_OFFSET = 1.5  # radii. Both a body and its route keep one radius from a wall between them.
_MOST_RETRIES = 4  # That leaves some for detours.


@inline
def replan_if_astray(agent: Agent, scene: Scene, near: NeighbourTable, replans: bool) -> None:
    """Have a walker ask for a new route, if a wall, a ledge or a cliff parts it from its own."""
    is_built_up = scene.ground_query.has_walls() or len(scene.obstacles.nodes) > 0
    is_off = (agent.offset >= _LEAST_OFFSET * agent.radius) & (is_built_up | agent.step_refused)
    if not is_off or agent.leg < 0 or agent.needs_plan:
        return
    abreast, ground_query = abreast_of(agent, agent.position), scene.ground_query
    is_parted = not ground_query.is_open_to(agent, abreast)
    if replans and agent.blocker != Blocker.OBSTACLE and not (agent.side or agent.cut_off):
        is_parted |= is_walled_off(scene.obstacles, agent.position, abreast, filter_of(agent))
    if is_parted or (agent.step_refused and not ground_query.is_gentle_to(agent, abreast)):
        is_excused = agent.way_out != 0 or agent.walked_round < agent.way_round
        is_excused |= is_in_traffic(near)
        if is_excused or (
            (agent.retries < _MOST_RETRIES or has_got_further(agent)) and retry(agent)
        ):
            agent.needs_plan = agent.outdated = True
