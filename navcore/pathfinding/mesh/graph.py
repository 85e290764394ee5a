"""The search graph of ground with polygons: whole cells, waypoints, and a query's two ends.

Clearance is a width that each waypoint has, and that a search compares with its own body's.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Ints32
from navcore.graph import NO_NODE, Arcs, Labels, cost_at, relax
from navcore.ground.polygons import PLAIN, Marks, is_whole_cell, mark_of
from navcore.jit import by_reference, helper, inline, wide
from navcore.jit.vectors import prefetch
from navcore.pathfinding.mesh.waypoints import Waypoint
from navcore.records import Index, Records, record_type
from navcore.terrain.grid import COLUMNS, ROWS, GridGraph, arc_cost
from navcore.terrain.jumps import Jumps, add_jumps, cheapest_jump

START, GOAL = range(2)


class End:
    """Where a query starts or ends."""

    point: complex
    radius: float
    polygon: Index  # its node, or NO_NODE if the end is a node of the graph as it stands
    direct: float  # the cost from the start to the goal, if they share a polygon


END = record_type(End)


def new_ends(radius: float = 0.0) -> Records:
    ends = np.zeros(2, END)
    ends["radius"], ends["polygon"] = radius, NO_NODE
    return ends


@by_reference
class MeshGraph(NamedTuple):
    """A `Graph` and `RelaxableGraph`. Its last two nodes are the ends that lie in polygons."""

    grid: GridGraph  # with no jumps
    marks: Marks
    waypoints: Records
    heads: Ints32
    costs: Floats
    seams: Jumps  # from whole cells to waypoints
    jumps: Jumps
    has_centres: bool  # whether arcs lead to the centres of flat floors, as a field needs
    # Scratch.
    ends: Records
    end_costs: Floats  # (2, most): between each end and its polygon's centre, and then its heads
    listed: Arcs

    def list_arcs(self, node: int, arcs: Arcs) -> int:
        cells = len(self.grid.costs)
        if node < cells:
            count = _arcs_of_cell(self, node, arcs)
        elif node < cells + len(self.waypoints):
            count = _arcs_of_waypoint(self, node, arcs)
        else:
            return _arcs_of_end(self, node - cells - len(self.waypoints), arcs)
        return add_jumps(self.jumps, node, arcs, count)

    def relax_from(self, node: int, labels: Labels, lowered: Ints32, count: int) -> int:
        is_plain = node < len(self.grid.costs) and mark_of(self.marks, node) == PLAIN
        if is_plain:
            count = self.grid.relax_from(node, labels, lowered, count)
        listed = add_jumps(self.jumps, node, self.listed, 0) if is_plain else list_arcs(self, node)
        for arc in range(listed):
            cost = cost_at(labels, node) + self.listed.costs[arc]
            count = relax(labels, self.listed.heads[arc], cost, lowered, count)
        return count

    def prefetch_node(self, node: int) -> None:
        if node < len(self.grid.costs):
            prefetch(self.grid.costs, node)

    def prefetch_relaxation(self, node: int, labels: Labels) -> None:
        if node < len(self.grid.costs):
            self.grid.prefetch_relaxation(node, labels)

    def admit(self, start: int, goal: int) -> tuple[int, int]:
        return start, goal

    def unpack(self, nodes: Ints32, path: Ints32) -> int:
        return self.grid.unpack(nodes, path)


@inline
def node_of_end(graph: MeshGraph, end: int) -> int:
    return len(graph.grid.costs) + len(graph.waypoints) + end


@inline
def waypoint_at(graph: MeshGraph, node: int) -> Waypoint:
    waypoint: Waypoint = graph.waypoints[np.uint64(node - len(graph.grid.costs))]
    return waypoint


@helper
def list_arcs(graph: MeshGraph, node: int) -> int:
    return graph.list_arcs(node, graph.listed)


@inline
def is_cut_across(marks: Marks, columns: int, cell: int, arc: int) -> bool:
    """Whether an arc of the grid, which stays on the map, passes any cell that is not whole."""
    for row in range(min(ROWS[arc], 0), max(ROWS[arc], 0) + 1):
        for column in range(min(COLUMNS[arc], 0), max(COLUMNS[arc], 0) + 1):
            if not is_whole_cell(marks, cell + row * columns + column):
                return True
    return False


@helper
def _arcs_of_cell(graph: MeshGraph, cell: int, arcs: Arcs) -> int:
    count = graph.grid.list_arcs(cell, arcs)
    if mark_of(graph.marks, cell) == PLAIN:
        return count
    for arc in range(count):
        if arcs.costs[arc] < math.inf and is_cut_across(graph.marks, graph.grid.columns, cell, arc):
            arcs.costs[arc] = math.inf
    return add_jumps(graph.seams, cell, arcs, count)


@inline
def _arcs_of_waypoint(graph: MeshGraph, node: int, arcs: Arcs) -> int:
    waypoint, far = waypoint_at(graph, node), GOAL - graph.grid.backwards
    end: End = graph.ends[far]
    if waypoint.width < 2 * end.radius - 1e-6:
        return 0
    first = waypoint.first_arc if graph.has_centres else waypoint.first_needed
    count = wide(waypoint.stop_arc - first)
    for arc in range(count):
        arcs.heads[np.uint64(arc)] = graph.heads[np.uint64(first + arc)]
        arcs.costs[np.uint64(arc)] = graph.costs[np.uint64(first + arc)]
    if end.polygon == NO_NODE or (end.polygon != waypoint.one) & (end.polygon != waypoint.other):
        return count
    centre, slot = waypoint_at(graph, wide(end.polygon)), 0
    for arc in range(centre.first_arc, centre.stop_arc):
        slot = arc - centre.first_arc + 1 if graph.heads[arc] == node else slot
    arcs.heads[count], arcs.costs[count] = node_of_end(graph, far), graph.end_costs[far, slot]
    return count + 1


@inline
def _arcs_of_end(graph: MeshGraph, which: int, arcs: Arcs) -> int:
    end: End = graph.ends[which]
    if which != graph.grid.backwards:
        return 0
    centre = waypoint_at(graph, wide(end.polygon))
    count = wide(centre.stop_arc - centre.first_arc) + 1
    for slot in range(count):
        arcs.heads[slot] = graph.heads[centre.first_arc + slot - 1] if slot else end.polygon
        arcs.costs[slot] = graph.end_costs[which, slot]
    arcs.heads[count], arcs.costs[count] = node_of_end(graph, 1 - which), end.direct
    return count + 1


@helper
def cost_on_foot(graph: MeshGraph, tail: int, head: int) -> float:
    """The cost of the best arc between two nodes that is no link, or infinity."""
    cells, least = len(graph.grid.costs), math.inf
    if tail >= cells:
        waypoint = waypoint_at(graph, tail)
        for arc in range(waypoint.first_arc, waypoint.stop_arc):
            least = min(least, graph.costs[arc] if graph.heads[arc] == head else math.inf)
        return least
    if head >= cells:
        return cheapest_jump(graph.seams, tail, head)[1]
    least = arc_cost(graph.grid, tail, head)
    for arc in range(graph.grid.costs.shape[1] if least < math.inf else 0):
        is_it = tail + ROWS[arc] * graph.grid.columns + COLUMNS[arc] == head
        if is_it and graph.grid.costs[tail, arc] < math.inf:
            return math.inf if is_cut_across(graph.marks, graph.grid.columns, tail, arc) else least
    return least
