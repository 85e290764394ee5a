"""The graph in which a detour is sought: a lattice that is fine only near obstacles.

Its strides are powers of two of a unit, up to a cell, so the coarsest points are cell centres.
Nodes are numbered as the search meets them. Node 0 is the start, node 1 the goal, and then come
the gates: points of the old route, from each of which the rest of that leads to the goal.
"""

import math
from typing import NamedTuple

from navcore.arrays import Floats, Ints, Ints32, Points
from navcore.crowd.obstacles import BodyFilter, Obstacles, clearance, is_clear
from navcore.graph import NO_NODE, Arcs
from navcore.ground.corners import is_clear_to
from navcore.ground.polygons import Ground
from navcore.ground.walks import priced_walk, walk
from navcore.ground.walls import nearest_wall, share_storey, spot_on
from navcore.jit import by_reference, helper, inline, kernel, wide
from navcore.mobility import CostParameters
from navcore.pathfinding.search.astar import BestFirst
from navcore.pathfinding.search.protocols import SearchStatus
from navcore.plane import norm, within

START, GOAL, FIRST_GATE = range(3)
_WEIGHT = 1.3  # on the estimate to a gate, so that the search makes for the nearer ones
_COARSENING = 128  # No stride is under about this share of the distance from the start.
_MARGIN = 1.1  # radii that a straightened detour keeps from obstacles


@by_reference
class Lattice(NamedTuple):
    """The graph of one detour search, with costs in seconds. It is also its own `Heuristic`."""

    ground: Ground
    kept: float  # metres from walls
    cell: float  # the longest stride
    cost_params: CostParameters
    pace: float  # on the flat, in the cover where it starts
    obstacles: Obstacles
    bystanders: Obstacles  # resting agents
    body: BodyFilter
    unit: float  # the finest stride, in metres
    reach: float  # how near to the last gate is near enough
    rests: Floats  # by gate: the metres from there to the goal
    points: Points  # by node
    grounds: Ints  # by node: the node of `ground` under it, on the storey that reached it first
    slots: Ints32  # a hash table of the nodes; its length is a power of two
    used: Ints  # one value: how many of the points are taken

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        if FIRST_GATE <= node < FIRST_GATE + len(self.rests):
            arcs.heads[0], arcs.costs[0] = GOAL, self.rests[node - FIRST_GATE] / self.pace
            return 1
        return _list_steps(self, node, arcs)

    def estimate_from(self, node: int) -> float:
        metres = 0.0 if node == GOAL else math.inf
        for gate in range(len(self.rests)):
            to_gate = norm(self.points[FIRST_GATE + gate] - self.points[node])
            metres = min(metres, _WEIGHT * to_gate + self.rests[gate])
        return metres / self.pace

    def prefetch_node(self, node: int) -> None:
        pass


@helper
def room_at(lattice: Lattice, point: complex, limit: float) -> float:
    """The distance to the nearest obstacle or bystander, up to `limit`."""
    room = clearance(lattice.obstacles, point, lattice.body, limit, 0.0, 0.0)
    return min(room, clearance(lattice.bystanders, point, lattice.body, max(room, 0.0), 0.0, 0.0))


@helper
def _walk(
    lattice: Lattice, node: int, b: complex, free: float, body: BodyFilter
) -> tuple[float, int]:
    """The seconds of a straight walk from a node, or infinity; and the ground where it ends.

    No obstacle or wall is within `free` metres of the body there.
    """
    ground, a, under = lattice.ground, complex(lattice.points[node]), lattice.grounds[node]
    if norm(b - a) > free and not (
        is_clear(lattice.obstacles, a, b, body)
        and is_clear(lattice.bystanders, a, b, body)
        and is_clear_to(ground, under, a, b, lattice.kept, wide(0)) != NO_NODE
    ):
        return math.inf, wide(NO_NODE)
    return priced_walk(ground, lattice.cost_params, under, a, b, 0.0, False)


@inline
def _cost(
    lattice: Lattice, node: int, other: int, b: complex, free: float, body: BodyFilter
) -> float:
    """`_walk` to a point at or near another node, which must end on that one's storey."""
    cost, under = _walk(lattice, node, b, free, body)
    return cost if cost < math.inf and _is_level(lattice, other, under, b) else math.inf


@inline
def _is_level(lattice: Lattice, node: int, under: int, point: complex) -> bool:
    ground, own = lattice.ground, lattice.grounds[node]
    if own == NO_NODE:
        return False
    spot = spot_on(ground, own, complex(lattice.points[node]))
    return share_storey(spot, spot_on(ground, under, point), ground.body_height)


@helper
def _list_steps(lattice: Lattice, tail: int, arcs: Arcs) -> int:
    """Fill `arcs` with the steps to lattice points and gates round a node. Returns their number."""
    size, body, here, count = lattice.cell, lattice.body, complex(lattice.points[tail]), 0
    free = room_at(lattice, here, 1.5 * size + body.radius) - body.radius
    spot = spot_on(lattice.ground, lattice.grounds[tail], here)
    wall = nearest_wall(lattice.ground, spot, max(free, 0.0) + lattice.kept, wide(0))
    free = min(free, wall.distance - lattice.kept)
    wanted, stride = max(free / 1.5, norm(here - lattice.points[START]) / _COARSENING), 1
    while 2 * stride * lattice.unit <= min(wanted, size):
        stride *= 2
    step = stride * lattice.unit
    x, y = math.floor(here.real / step + 0.5), math.floor(here.imag / step + 0.5)
    for k in range(9):
        east, north = (x + k % 3 - 1) * stride, (y + k // 3 - 1) * stride
        there = complex(east * lattice.unit, north * lattice.unit)
        cost, under = _walk(lattice, tail, there, free, body) if there != here else (math.inf, tail)
        node = _node_at(lattice, there, under, east, north) if cost < math.inf else NO_NODE
        if node != NO_NODE and _is_level(lattice, node, under, there):
            arcs.heads[count], arcs.costs[count], count = node, cost, count + 1
    for gate in range(len(lattice.rests)):
        there = complex(lattice.points[FIRST_GATE + gate])
        if gate == len(lattice.rests) - 1:
            there += within(here - there, 0.9 * lattice.reach)
        if norm(there - here) < 2 * step:
            arcs.heads[count] = FIRST_GATE + gate
            arcs.costs[count] = _cost(lattice, tail, FIRST_GATE + gate, there, free, body)
            count += 1
    return count


@inline
def _node_at(lattice: Lattice, point: complex, under: int, east: int, north: int) -> int:
    """The node of a lattice point, which is added if it is new. NO_NODE if there is no room."""
    slots, last = lattice.slots, len(lattice.slots) - 1
    slot = ((east & 0xFFFFFF) * 0x9E3779B1 + (north & 0xFFFFFF) * 0x85EBCA77) >> 11 & last
    while slots[slot] and lattice.points[slots[slot]] != point:
        slot = slot + 1 & last
    if not slots[slot] and lattice.used[0] < len(lattice.points):
        slots[slot], lattice.points[lattice.used[0]] = lattice.used[0], point
        lattice.grounds[lattice.used[0]] = under
        lattice.used[0] += 1
    return wide(slots[slot]) or NO_NODE


@kernel
def measure_room(lattice: Lattice, points: Points, rooms: Floats) -> None:
    """Fill `rooms` with each point's clearance, up to the body's width."""
    for k in range(len(points)):
        rooms[k] = room_at(lattice, points[k], 2 * lattice.body.radius)


@kernel
def walk_to(ground: Ground, starts: Points, ends: Points, nodes: Ints) -> None:
    """Replace the node under each start by that at the end of a straight walk, or by NO_NODE."""
    for k in range(len(nodes)):
        if nodes[k] != NO_NODE:
            last, _, has_arrived = walk(ground, nodes[k], starts[k], ends[k], 0.0)
            nodes[k] = last if has_arrived else NO_NODE


@kernel
def seek(
    lattice: Lattice, search: BestFirst, arcs: Arcs, is_new: bool, budget: int
) -> tuple[bool, bool, int]:
    """Run A* for up to `budget` expansions. Returns (has ended, found a way, expansions)."""
    if is_new:
        search.restart(wide(START), 0.0)
    outcome, expanded = search.resume(lattice, arcs, lattice, wide(GOAL), budget)  # type: ignore[arg-type]
    return outcome != SearchStatus.PAUSED, outcome == SearchStatus.FOUND, expanded


@kernel
def straighten(lattice: Lattice, search: BestFirst, corners: Ints) -> tuple[int, int]:
    """Write the smoothed detour's nodes, back from its gate. Returns the gate and their count."""
    body, gate = lattice.body, search.parent_of(wide(GOAL))
    wider = BodyFilter(_MARGIN * body.radius, body.mask, body.head, body.feet, body.on_floor)
    anchor, node, count = gate, search.parent_of(gate), 1
    corners[0] = gate
    while node != NO_NODE:
        earlier, is_needless = search.parent_of(node), False
        if earlier != NO_NODE:
            saved = search.cost_to(anchor) - search.cost_to(earlier)
            cost = _cost(lattice, earlier, anchor, complex(lattice.points[anchor]), 0.0, wider)
            is_needless = cost <= 1.02 * saved
        if not is_needless:
            anchor, corners[count], count = node, node, count + 1
        node = earlier
    return gate - FIRST_GATE, count
