"""The kernel that takes each awake agent through one tick.

An agent reads its neighbours' motion from the snapshot, and their orders from their records, which
no tick changes. It writes its own record, and also sets its neighbours' `woken` and `urged` flags.
Those are only ever set here, and are first read in the next tick, so neither the agents' order nor
the threads can affect the result.
"""

from navcore.arrays import Floats
from navcore.crowd.agents import LINK_ENTRY, NO_ROUTE, Agent, AgentState, is_walking
from navcore.crowd.bypass import dodge
from navcore.crowd.crossing import cross_link, leave_link, move_driven, seek_landing
from navcore.crowd.crowding import share_of_speed
from navcore.crowd.following import cornering_speed, escape, follow_route
from navcore.crowd.halfplanes import HalfPlanes, is_into_wall
from navcore.crowd.movement import ease_off_wall, ease_out, move
from navcore.crowd.neighbours import DISTANCE, REACH, NeighbourTable, find_neighbours
from navcore.crowd.obstacles import clearance, filter_of
from navcore.crowd.orca import orca_velocity
from navcore.crowd.precedence import Insistence
from navcore.crowd.right_of_way import (
    keep_right,
    separation,
    urge_on,
    wake_neighbours,
)
from navcore.crowd.routes import RouteArrays
from navcore.crowd.scene import Scene, TickParameters
from navcore.crowd.sensing import Blocker
from navcore.crowd.snapshot import Role, Snapshot
from navcore.crowd.states import update_state, wait_for_way
from navcore.crowd.steering import steer
from navcore.crowd.strays import replan_if_astray
from navcore.crowd.yielding import go_back, make_claim, make_way
from navcore.jit import helper, kernel, wide
from navcore.jit.lanes import least, load
from navcore.jit.vectors import prefetch
from navcore.plane import norm, scaled, within

_AHEAD, _LINES = 3, 7  # how many agents ahead to prefetch a record, and how many cache lines of it


@kernel
def run_tick(
    snapshot: Snapshot,
    routes: RouteArrays,
    scene: Scene,
    profile: int,
    table: Floats,
    scratch: NeighbourTable,
    planes: HalfPlanes,
    tick: TickParameters,
    first: int,
    stop: int,
) -> bool:
    """Tick one profile's bodies from `first` to `stop`. Returns whether any entered a link."""
    agents, bodies, events = scratch.agents, snapshot.bodies, 0
    for place in range(first, stop):
        ahead = bodies[min(place + _AHEAD, stop - 1)]
        if ahead.profile == profile & 255:
            prefetch(agents, wide(ahead.row), _LINES)
        if bodies[place].role == Role.ASLEEP or bodies[place].profile != profile & 255:
            continue
        agent: Agent = agents[bodies[place].row]
        if agent.profile != profile:
            continue
        if agent.state == AgentState.CROSSING and (agent.link_time or not agent.insistence):
            cross_link(agent, routes, scene.ground_query, tick.seconds)
            _wait_for_room(agent, routes, tick)
            continue
        if agent.state == AgentState.DRIVEN:
            move_driven(agent, scene.ground_query, tick.seconds)
            continue
        if not scene.ground_query.holds(agent):
            continue
        if scene.obstacles.first_mobile < len(scene.obstacles.nodes):
            ease_out(agent, scene)
        walls = scene.ground_query.sense_walls(agent, planes, tick.seconds)
        sight = agent.sight
        near, desired = find_neighbours(agent, place, snapshot, scratch, tick), 0.0j
        if agent.state == AgentState.CROSSING:
            seek_landing(agent, scene, near, tick.seconds)
            continue
        if ease_off_wall(agent, scene, near, tick.seconds):
            continue
        role = wide(bodies[place].role)
        is_close = role >= Role.PRESSES
        if agent.leg != NO_ROUTE:
            aim = follow_route(agent, routes, scene)
            ease = (
                share_of_speed(agent, scene, near, sight) if agent.crowding and near.seen else 1.0
            )
            desired = steer(agent, scene, near, aim, is_close, ease, table, tick)
            desired = within(desired, cornering_speed(agent, routes, norm(aim - agent.position)))
        walks = is_walking(agent.state) and not agent.halted
        if not walks:
            desired = _stand_aside(agent, scene, near, role, tick)
        elif tick.uses_orca and tick.uses_policy and not is_close:
            bent = keep_right(agent, near, desired)
            desired = desired if is_into_wall(planes, walls, bent, desired) else bent
        if role == Role.YIELDS and not agent.escaping:
            desired = make_way(agent, scene, near, snapshot, place, desired, tick.seconds)
        else:
            agent.way_out = 0.0j
        if walks or desired != 0:
            is_close |= not walks and agent.displaced
            desired = orca_velocity(agent, scene, near, planes, walls, desired, is_close, tick)
        if walks and not agent.chasing and role != Role.YIELDS and agent.blocker != Blocker.LOOMING:
            desired = within(desired, (agent.remaining + agent.offset) / tick.seconds)
        is_shoved = move(agent, scene, planes, desired, tick)
        if tick.uses_orca and (is_shoved or (not walks and desired != 0)):
            wake_neighbours(near)
        if walks and agent.flees and agent.blocker == Blocker.RESTING:
            urge_on(agent, near)
        if tick.learns:
            agent.touching = is_shoved or _is_touching(agent, scene, near)
        if walks:
            if tick.uses_orca:
                make_claim(agent, scene, near, role, tick)
            update_state(agent, routes, scene, near, tick)
            replan_if_astray(agent, scene, tick.replans)
            if agent.state == AgentState.CROSSING:
                _wait_for_room(agent, routes, tick)
        elif agent.state == AgentState.BLOCKED and agent.leg != NO_ROUTE:
            wait_for_way(agent, tick)
        events |= agent.events
    return events & LINK_ENTRY != 0


@helper
def _wait_for_room(agent: Agent, routes: RouteArrays, tick: TickParameters) -> None:
    """At its link's end an agent asks for room to get off, if the world keeps bodies apart."""
    agent.insistence = Insistence.LANDING.value * (agent.link_time == 0)
    if agent.insistence and not tick.uses_orca:
        leave_link(agent, routes)


@helper
def _stand_aside(
    agent: Agent, scene: Scene, near: NeighbourTable, role: int, tick: TickParameters
) -> complex:
    """The desired velocity of a resting agent, which moves only to get clear or to make way."""
    agent.pace, agent.decided, agent.escaping = agent.speed, False, False
    heading = separation(near) if tick.uses_orca else 0.0j
    if agent.displaced and role != Role.YIELDS:
        heading += scaled(go_back(agent, scene, near, tick.seconds), 1 / agent.speed)
    agent.woken |= agent.displaced
    if len(scene.obstacles.nodes):
        way_out = escape(agent, scene)
        if agent.escaping:
            return within(scaled(way_out - agent.position, 1 / tick.seconds), agent.speed)
        heading += 2 * dodge(agent, scene) if tick.sees_others else 0.0j
    return within(scaled(heading, agent.speed), agent.speed)


@helper
def _is_touching(agent: Agent, scene: Scene, near: NeighbourTable) -> bool:
    if least(load(near.table, DISTANCE) - load(near.table, REACH)) < 0:
        return True
    here, margin = agent.position, 1.01 * agent.radius
    return clearance(scene.obstacles, here, filter_of(agent), margin, 1e30, 0.0) < margin
