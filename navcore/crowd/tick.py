"""The kernel that takes each awake agent through one tick.

A few agents pass each stage before any starts the next. One agent's tick is a long chain of square
roots and divisions, and this lets the processor work on several chains at once.

An agent reads its neighbours' motion from the snapshot, and their orders from their records, which
no tick changes. It writes its own record, and also sets its neighbours' `woken` and `urged` flags.
Those are only ever set here, and are first read in the next tick, so neither the agents' order nor
the threads can affect the result.
"""

from navcore.arrays import Floats
from navcore.crowd.agents import LINK_ENTRY, NO_ROUTE, Agent, AgentState, CutOff, is_walking
from navcore.crowd.batch import SLOTS, Batch, Turn, neighbours_in, planes_in
from navcore.crowd.bypass import dodge
from navcore.crowd.crossing import cross_link, leave_link, move_driven, seek_landing
from navcore.crowd.crowding import share_of_speed
from navcore.crowd.following import cornering_speed, escape, follow_route
from navcore.crowd.halfplanes import HalfPlanes, is_into_wall
from navcore.crowd.movement import ease_off_wall, ease_out, move
from navcore.crowd.neighbours import (
    DISTANCE,
    REACH,
    NeighbourTable,
    describe_neighbours,
    find_neighbours,
)
from navcore.crowd.obstacles import clearance, filter_of
from navcore.crowd.orca import orca_velocity, set_planes
from navcore.crowd.precedence import Insistence
from navcore.crowd.right_of_way import (
    keep_right,
    loosening,
    separation,
    stand_back,
    urge_on,
    wake_neighbours,
)
from navcore.crowd.routes import RouteArrays
from navcore.crowd.scene import Scene, TickParameters
from navcore.crowd.sensing import Blocker
from navcore.crowd.snapshot import Role, Snapshot, SnapshotBody
from navcore.crowd.states import update_state, wait_for_way
from navcore.crowd.steering import steer
from navcore.crowd.strays import replan_if_astray
from navcore.crowd.yielding import go_back, is_packed, make_claim, make_way
from navcore.jit import helper, inline, kernel, wide
from navcore.jit.lanes import least, load
from navcore.jit.vectors import prefetch
from navcore.plane import norm, scaled, within

_LINES = 9  # the cache lines of a record that a usual tick reads


@kernel
def run_tick(
    snapshot: Snapshot,
    routes: RouteArrays,
    scene: Scene,
    profile: int,
    table: Floats,
    batch: Batch,
    tick: TickParameters,
    first: int,
    stop: int,
) -> bool:
    """Tick one profile's bodies from `first` to `stop`. Returns whether any entered a link."""
    agents, bodies, events = batch.agents, snapshot.bodies, 0
    for start in range(first, stop, SLOTS):
        count = 0
        for place in range(start, min(start + SLOTS, stop)):
            body: SnapshotBody = bodies[place]
            if body.role == Role.ASLEEP or body.profile != profile & 255:
                continue
            agent: Agent = agents[body.row]
            if agent.profile == profile and _is_on_foot(agent, routes, scene, tick):
                turn: Turn = batch.turns[count]
                turn.place, turn.row, turn.role = place, body.row, body.role
                count += _look_round(agent, batch, turn, snapshot, scene, tick)
        turns = batch.turns[:count]
        for turn in turns:
            describe_neighbours(agents[turn.row], turn.place, neighbours_in(batch, turn))
        for turn in turns:
            if agents[turn.row].leg != NO_ROUTE:
                turn.aim = follow_route(agents[turn.row], routes, scene)
        for turn in turns:
            _steer(agents[turn.row], batch, turn, routes, scene, table, tick)
        for turn in turns:
            _give_way(agents[turn.row], batch, turn, snapshot, scene, tick)
        for turn in turns:
            if turn.walks or turn.velocity != 0:
                near, planes = neighbours_in(batch, turn), planes_in(batch, turn)
                turn.edges = set_planes(agents[turn.row], scene, near, planes, turn.walls, tick)
        for turn in turns:
            prefetch(agents, wide(bodies[min(turn.place + SLOTS, stop - 1)].row), _LINES)
            _keep_apart(agents[turn.row], planes_in(batch, turn), turn, scene, tick)
        for turn in turns:
            planes = planes_in(batch, turn)
            turn.is_shoved = move(agents[turn.row], scene, planes, turn.velocity, tick)
        for turn in turns:
            if turn.walks and tick.sees_others:
                make_claim(agents[turn.row], scene, neighbours_in(batch, turn), turn.role, tick)
        for turn in turns:
            _take_stock(agents[turn.row], neighbours_in(batch, turn), turn, routes, scene, tick)
            events |= agents[turn.row].events
    return events & LINK_ENTRY != 0


@inline
def _is_on_foot(agent: Agent, routes: RouteArrays, scene: Scene, tick: TickParameters) -> bool:
    """Move an agent that a link or the caller carries. Returns whether it is left to itself."""
    if agent.state == AgentState.CROSSING and (agent.link_time or not agent.insistence):
        cross_link(agent, routes, scene.ground_query, tick.seconds)
        _wait_for_room(agent, routes, tick)
        return False
    if agent.state == AgentState.DRIVEN:
        move_driven(agent, scene.ground_query, tick.seconds)
        return False
    return scene.ground_query.holds(agent)


@inline
def _look_round(
    agent: Agent, batch: Batch, turn: Turn, snapshot: Snapshot, scene: Scene, tick: TickParameters
) -> bool:
    """Find an agent's walls and neighbours. Returns whether its tick goes on."""
    near, planes = neighbours_in(batch, turn), planes_in(batch, turn)
    if scene.obstacles.first_mobile < len(scene.obstacles.nodes):
        ease_out(agent, scene)
    turn.walls = scene.ground_query.sense_walls(agent, planes, tick.seconds)
    turn.sight = agent.sight
    turn.seen = find_neighbours(agent, turn.place, snapshot, near, scene, tick)
    if agent.state != AgentState.CROSSING and agent.elbow_room >= 0:
        return True
    near = neighbours_in(batch, turn)
    describe_neighbours(agent, turn.place, near)
    if agent.state == AgentState.CROSSING:
        seek_landing(agent, scene, near, tick.seconds)
        return False
    return not ease_off_wall(agent, scene, near, tick.seconds)


@inline
def _steer(
    agent: Agent,
    batch: Batch,
    turn: Turn,
    routes: RouteArrays,
    scene: Scene,
    table: Floats,
    tick: TickParameters,
) -> None:
    near = neighbours_in(batch, turn)
    # One that is stuck with nobody in its way is held only by ORCA's caution.
    is_timid = (agent.insistence == Insistence.ALL) & (agent.blocker == Blocker.NOTHING)
    turn.is_close = (turn.role >= Role.PRESSES) | is_timid
    turn.velocity, ease = 0.0j, 1.0
    if agent.leg != NO_ROUTE:
        if agent.crowding and near.seen:
            ease = share_of_speed(agent, scene, near, turn.sight)
        desired = steer(agent, scene, near, turn.aim, turn.is_close, ease, table, tick)
        top_speed = cornering_speed(agent, routes, norm(turn.aim - agent.position))
        turn.velocity = within(desired, top_speed)


@inline
def _give_way(
    agent: Agent, batch: Batch, turn: Turn, snapshot: Snapshot, scene: Scene, tick: TickParameters
) -> None:
    near, planes = neighbours_in(batch, turn), planes_in(batch, turn)
    desired = turn.velocity
    turn.walks = is_walking(agent.state) and not (agent.halted | agent.waits_turn)
    if not turn.walks:
        desired = _stand_aside(agent, scene, near, turn.role, tick)
    elif agent.claim < 0 and is_packed(agent):  # Room loosens a wedge, as pushing does not.
        desired, turn.is_close = scaled(loosening(near), agent.pace), True
    elif agent.cut_off == CutOff.BY_AGENTS:
        desired = stand_back(agent, near, desired)
    elif tick.uses_orca and tick.uses_policy and not turn.is_close:
        bent = keep_right(agent, near, desired)
        desired = desired if is_into_wall(planes, turn.walls, bent, desired) else bent
    if turn.role == Role.YIELDS and not agent.escaping:
        desired = make_way(agent, scene, near, snapshot, turn.place, desired, tick.seconds)
    else:
        agent.way_out = 0.0j
    turn.velocity = desired


@inline
def _keep_apart(
    agent: Agent, planes: HalfPlanes, turn: Turn, scene: Scene, tick: TickParameters
) -> None:
    velocity = turn.velocity
    if turn.walks or velocity != 0:
        is_close = turn.is_close or (not turn.walks and agent.displaced)
        velocity = orca_velocity(
            agent, scene, planes, turn.walls, turn.edges, velocity, is_close, tick
        )
    may_overshoot = agent.chasing or turn.role == Role.YIELDS or agent.blocker == Blocker.LOOMING
    if turn.walks and not may_overshoot:
        velocity = within(velocity, (agent.remaining + agent.offset) / tick.seconds)
    turn.velocity = velocity


@inline
def _take_stock(
    agent: Agent,
    near: NeighbourTable,
    turn: Turn,
    routes: RouteArrays,
    scene: Scene,
    tick: TickParameters,
) -> None:
    """After an agent's move, stir those it has met, and set its state."""
    if tick.uses_orca and (turn.is_shoved or (not turn.walks and turn.velocity != 0)):
        wake_neighbours(near)
    if turn.walks and agent.blocker == Blocker.RESTING and agent.flees:
        urge_on(agent, near)
    if tick.learns:
        agent.touching = turn.is_shoved or _is_touching(agent, scene, near)
    if turn.walks:
        update_state(agent, routes, scene, near, tick)
        replan_if_astray(agent, scene, near, tick.replans)
        if agent.state == AgentState.CROSSING:
            _wait_for_room(agent, routes, tick)
    elif agent.state == AgentState.BLOCKED and agent.leg != NO_ROUTE:
        wait_for_way(agent, tick)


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
