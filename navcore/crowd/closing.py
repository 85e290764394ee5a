"""The end of a follower's step, which it takes once its target has moved.

In a tick a body keeps clear of where others were, so it could never come within a step of one who
walks away from it.
"""

import math

from navcore.arrays import Ints
from navcore.crowd.agents import ALL_LAYERS, ARRIVAL, DIRECT, Agent, acceleration_of, floor_z_of
from navcore.crowd.bypass import is_free
from navcore.crowd.neighbours import gather
from navcore.crowd.rings import is_in_reach, leeway_of
from navcore.crowd.rooms import is_in_sight
from navcore.crowd.scene import Scene, TickParameters
from navcore.crowd.snapshot import Snapshot, SnapshotBody
from navcore.jit import inline, kernel, wide
from navcore.plane import dot, norm, scaled, unit, within
from navcore.records import Records

_NEAR = 3.0  # steps, within which it closes up


@kernel
def close_up(
    agents: Records,
    rows: Ints,
    targets: Ints,
    snapshot: Snapshot,
    scene: Scene,
    tick: TickParameters,
) -> None:
    """Let the followers of targets that move close up, and report those who have caught up."""
    for k in range(len(rows)):
        agent: Agent = agents[rows[k]]
        target: Agent = agents[targets[k]]
        if agent.flees or not agent.chasing or not scene.ground_query.holds(agent):
            continue
        if agent.leg == DIRECT and not (agent.after_leg or agent.halted or agent.way_out != 0):
            _stretch_step(agents, wide(rows[k]), target, snapshot, scene, tick)
        has_news = is_in_reach(agent, target) and not agent.caught_up
        if has_news and is_in_sight(agent, scene, target.position, floor_z_of(target)):
            agent.events |= ARRIVAL
            agent.caught_up = True


@inline
def _stretch_step(
    agents: Records, row: int, target: Agent, snapshot: Snapshot, scene: Scene, tick: TickParameters
) -> None:
    agent: Agent = agents[row]
    here, seconds = agent.position, tick.seconds
    reach = agent.keep_distance - leeway_of(agent) + agent.radius + target.radius
    offset = agent.slot if agent.slot != 0 else within(here - target.position, reach)
    lack = target.position + offset - here
    if not 1e-6 < norm(lack) < _NEAR * seconds * agent.pace + agent.radius:
        return
    near = snapshot.rows[
        : gather(snapshot, wide(-1), here, agent.sight, wide(ALL_LAYERS), snapshot.rows)
    ]
    before = agent.velocity
    for place in near:
        body: SnapshotBody = snapshot.bodies[place]
        before = complex(body.velocity_x, body.velocity_y) if body.row == row else before
    # It must be able to match its target's speed by the time that it is there.
    wanted, limit = agent.velocity + scaled(lack, 1 / seconds), acceleration_of(agent)
    wanted = target.velocity + within(wanted - target.velocity, math.sqrt(limit * norm(lack)))
    velocity = within(before + within(wanted - before, limit * seconds), agent.pace)
    step = scaled(velocity - agent.velocity, seconds)
    if dot(step, unit(lack)) <= 0 or not is_free(agent, scene, here + step):
        return
    for place in near[: len(near) * tick.sees_others]:
        body = snapshot.bodies[place]
        other: Agent = agents[body.row]
        is_met = (
            body.layers & wide(agent.mask) and abs(body.ground_z - agent.ground_z) < tick.storey
        )
        is_touched = norm(other.position - here - step) < agent.radius + other.radius
        if is_met and is_touched and body.row != row:
            return
    z = scene.ground_query.step_to(agent, here + step)
    agent.climb += (z - agent.ground_z) / seconds
    agent.velocity, agent.ground_z = velocity, z
