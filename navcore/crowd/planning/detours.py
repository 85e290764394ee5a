"""Ways round obstacles and resting agents, for those whom local avoidance has failed."""

import math
from functools import cached_property

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.crowd import orders
from navcore.crowd.agents import (
    DIRECT,
    Agent,
    AgentState,
    are_resting,
    cost_params_of,
    reaction_time,
    set_off,
)
from navcore.crowd.crowd import Crowd
from navcore.crowd.following import LOOKAHEAD_REACTIONS
from navcore.crowd.footings import Footing
from navcore.crowd.lattice import FIRST_GATE, Lattice, measure_room, seek, straighten, walk_to
from navcore.crowd.mesh_query import kept_from_walls
from navcore.crowd.obstacles import SLIM, Obstacles, filter_of
from navcore.crowd.radix_tree import index_of
from navcore.crowd.routes import Legs, on_foot
from navcore.crowd.sensing import Blocker
from navcore.crowd.solids import discs
from navcore.crowd.states import give_up, retry
from navcore.graph import NO_NODE, new_arcs
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.search.astar import BestFirst, new_search
from navcore.terrain.factors import factor_at
from navcore.terrain.places import Places
from navcore.terrain.surface import in_cells

_MOST_NODES, _MOST_BYSTANDERS, _MOST_GATES = 1 << 17, 4096, 10
_EFFORT = 30  # the work of an expansion
_WORK_TO_BEGIN, _WORK_PER_AGENT, _WORK_PER_BYSTANDER = 12_000, 0.5, 5
# The fields that `discs` reads.
_DISC = ["position", "radius", "velocity", "layers", "ground_z", "height", "on_floor"]
_LEVEL_STRIDE = 1.0  # m


class Detour:
    """One agent's search for a way back to its route, by gates ever further along its stretch."""

    def __init__(self, crowd: Crowd, row: int, graph: ProfileGraph) -> None:
        agent: Agent = crowd.agents[row]
        self.id, self.is_new = int(agent.id), True
        self._footing = footing = crowd.footings[agent.profile]
        # Those who bar every way round may yet make way.
        self.may_press = agent.blocker >= Blocker.RESTING and not agent.cut_off
        self._ahead, self._zs = _way_ahead(crowd, row)
        ahead = self._ahead.points
        self._marks = np.abs(np.diff(ahead, prepend=ahead[0])).cumsum()
        stride = LOOKAHEAD_REACTIONS * reaction_time(agent) * agent.speed
        marks = stride * (2.0 ** np.arange(_MOST_GATES) - 1)
        marks = marks[marks < self._marks[-1]]
        lattice = _lattice_for(crowd, row, footing, graph)
        gates, rooms = np.interp(marks, self._marks, ahead), np.empty(len(marks))
        corners, grounds = self._ahead.take(np.searchsorted(self._marks, marks, "right"))
        walk_to(footing.ground, corners, gates, grounds)
        measure_room(lattice, gates, rooms)
        is_open = (rooms >= agent.radius) & (np.abs(gates - agent.position) > stride / 2)
        is_open &= grounds != NO_NODE
        self._gates = np.append(marks[is_open], self._marks[-1])
        points = [agent.position, agent.goal, *gates[is_open], agent.goal]
        nodes = [agent.node, NO_NODE, *grounds[is_open], self._ahead.nodes[-1]]
        lattice.points[: len(points)], lattice.grounds[: len(points)] = points, nodes
        lattice.used[0] = len(points)
        self.lattice = lattice._replace(rests=self._marks[-1] - self._gates)

    @property
    def is_hopeless(self) -> bool:
        """Whether the only gate is the goal, and nobody could stand near that."""
        lattice, room = self.lattice, np.empty(1)
        measure_room(lattice, lattice.points[FIRST_GATE : FIRST_GATE + 1], room)
        return len(self._gates) == 1 and room[0] < lattice.body.radius * SLIM - lattice.reach

    def corners(self, search: BestFirst) -> tuple[Legs, int]:
        """The corners of the new stretch, and how many of them come after the detour."""
        lattice, nodes = self.lattice, np.empty(int(self.lattice.used[0]), np.int64)
        gate, count = straighten(lattice, search, nodes)
        detour = Places(lattice.points, lattice.grounds).take(nodes[:count][::-1])
        rest = self._marks > self._gates[gate]
        zs = np.append(self._footing.floor_zs(detour), self._zs[rest])
        return on_foot(np.append(detour.points, self._ahead.points[rest]), zs), int(rest.sum())

    def may_gain_by_route(self, agent: Agent) -> bool:
        """Whether a route might succeed where the detour failed, as a lattice has one storey.

        That is so if nothing is in the way, or if the agent was pushed off its leg, as up a stair.
        """
        ground, ahead = self._footing.ground, self._ahead
        if not len(ground.polygons):
            return False
        starts, nodes = ahead.take(np.full(2, min(1, len(ahead.nodes) - 1)))
        starts[0], nodes[0] = agent.position, agent.node
        walk_to(ground, starts, ahead.points[:1].repeat(2), nodes)
        return bool(agent.blocker == Blocker.NOTHING or nodes[0] != nodes[1])


class Detours:
    """The queue of detour searches. It runs one at a time, first for those who failed least."""

    def __init__(self, crowd: Crowd) -> None:
        self.searches = 0
        self._crowd = crowd
        self._detour: Detour | None = None
        self._arcs = new_arcs(9 + _MOST_GATES + 1)

    @cached_property
    def _search(self) -> BestFirst:
        return new_search(_MOST_NODES)._replace(reopen=False)

    def abandon(self) -> None:
        """Drop the search under way. Its agent asks again."""
        if (row := self._row()) is not None:
            self._crowd.agents["halted"][row] = False
        self._detour = None

    def serve(self, rows: Ints, profile_graphs: list[ProfileGraph], budget: int) -> int:
        """Seek detours for the stuck agents in `rows`. Returns how much of `budget` it spent."""
        agents, spent = self._crowd.agents, 0
        rows = rows[~agents["halted"][rows] & (agents["node"][rows] != NO_NODE)]
        queue = rows[np.argsort(agents["failures"][rows], kind="stable")].tolist()[::-1]
        while spent < budget:
            if (row := self._row()) is None:
                if not queue:
                    break
                row = queue.pop()
                self._detour = Detour(self._crowd, row, profile_graphs[agents["graph"][row]])
                agents["halted"][row] = True
                spent += _WORK_TO_BEGIN + int(_WORK_PER_AGENT * len(agents))
                spent += _WORK_PER_BYSTANDER * len(self._detour.lattice.bystanders.solids)
            spent += self._advance(row, max((budget - spent) // _EFFORT, 1))
        return spent

    def _row(self) -> int | None:
        """The row of the agent whose search is under way, or None if nobody still waits for one."""
        if self._detour is not None:
            ids, agents = self._crowd.ids, self._crowd.agents
            row = int(np.searchsorted(ids, self._detour.id))
            if self._detour.id in ids[row : row + 1] and agents[row].halted and agents[row].stuck:
                return row
        self._detour = None
        return None

    def _advance(self, row: int, most: int) -> int:
        """Search for up to `most` expansions, and act on any outcome. Returns the work spent."""
        detour, agent = self._detour, self._crowd.agents[row]
        assert detour is not None
        has_ended, is_found, expanded = True, False, 0
        if not (detour.is_new and detour.is_hopeless):
            arguments = detour.lattice, self._search, self._arcs, detour.is_new, most
            has_ended, is_found, expanded = seek(*arguments)
            self.searches += detour.is_new
        detour.is_new = False
        if has_ended:
            self._detour, agent.stuck, agent.needs_plan = None, False, agent.outdated
            if is_found and retry(agent):
                self._deliver(row, *detour.corners(self._search))
            elif detour.may_press and retry(agent):
                set_off(agent)
            elif detour.may_gain_by_route(agent) and retry(agent):
                orders.halt(self._crowd, np.array([row]), AgentState.PLANNING)
            else:
                agent.failures += 1
                give_up(agent)
        return expanded * _EFFORT

    def _deliver(self, row: int, stretch: Legs, rest: int) -> None:
        crowd, agent = self._crowd, self._crowd.agents[row]
        later = slice(agent.last_corner + 1, agent.route_end + 1)
        columns = zip(stretch, crowd.routes[:4], strict=True)
        legs = Legs._make(np.append(new, old[later]) for new, old in columns)
        orders.set_routes(crowd, np.array([row]), legs, np.array([0]), np.array([len(legs.links)]))
        agent.detour_rest, agent.side = rest + len(legs.links) - len(stretch.links), 0
        agent.route_cost = math.inf  # So that any edit that cheapens the map might gain for it.


def _way_ahead(crowd: Crowd, row: int) -> tuple[Places, Floats]:
    """The corners from an agent's aim point to the end of its stretch, and their floors' z."""
    agent: Agent = crowd.agents[row]
    points, zs = np.array([agent.goal]), np.array([agent.goal_z])
    if agent.leg != DIRECT:
        corners = np.arange(agent.leg, agent.last_corner + 1)
        points, zs = crowd.routes.corners[corners], crowd.routes.zs[corners]
        points[0] = agent.leg_start + agent.leg_heading * agent.along
    return crowd.locate(np.full(len(zs), row), points, zs), zs


def _lattice_for(crowd: Crowd, row: int, footing: Footing, graph: ProfileGraph) -> Lattice:
    agent: Agent = crowd.agents[row]
    surface, rests = graph.space.surface, np.zeros(0)
    cell = surface.cell_size if surface.heights.size else _LEVEL_STRIDE
    halvings = min(max(math.ceil(math.log2(cell / agent.radius)), 0), 20)
    factor = 1.0 if agent.on_floor else factor_at(surface, in_cells(surface, agent.position))
    is_last = agent.last_corner >= agent.route_end
    return Lattice(
        footing.ground._replace(surface=surface),
        kept_from_walls(agent.radius, footing.inset),
        cell,
        cost_params_of(agent, footing.cost_params.max_ground),
        agent.speed / factor,
        crowd.obstacle_bvh.obstacles,
        _bystanders(crowd, row),
        filter_of(agent),
        cell / 2**halvings,
        agent.reach if is_last else min(agent.reach, crowd.rules.arrival_distance),
        rests,
        np.empty(_MOST_NODES, np.complex128),
        np.empty(_MOST_NODES, np.int64),
        np.zeros(2 * _MOST_NODES, np.int32),
        np.zeros(1, np.int64),
    )


def _bystanders(crowd: Crowd, row: int) -> Obstacles:
    """As obstacles, the resting agents nearest to one, but for those who would make way for it."""
    agents, agent = crowd.agents, crowd.agents[row]
    rows = np.flatnonzero(are_resting(agents["state"]))
    yields = (agents["priority"][rows] < agent.priority) & (agent.retries < 2)
    rows = rows[(rows != row) & ~yields]
    distances: Floats = np.abs(agents["position"][rows] - agent.position)
    nearest = np.argsort(distances, kind="stable")[:_MOST_BYSTANDERS]
    solids = discs(agents[_DISC][rows[nearest]])
    # One that already overlaps the agent must leave it a way out.
    solids["reach"] = np.minimum(solids["reach"], distances[nearest] - agent.radius)
    return index_of(solids, np.zeros((1, 2), np.complex128))
