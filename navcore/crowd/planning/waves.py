"""Chooses the agents that make one job, and the graph and the ends of their routes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.crowd import Crowd
from navcore.crowd.planning.edits import ends_of
from navcore.crowd.planning.work import WORK_PER_JOB, cells_apart, route_work
from navcore.graph import NO_NODE
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.solver_factories import Method
from navcore.records import Records
from navcore.terrain.places import Places

# How many searches run side by side. It is fixed, or results would depend on the threads.
LANES = 4


class Wave(NamedTuple):
    """Agents who plan on one graph."""

    graph: ProfileGraph
    rows: Ints
    starts: Places
    goals: Places
    are_covered: Bools  # An obstacle is on the destination, so the goal is beside that.
    is_cut_off: bool = False  # Obstacles leave them no way, so the graph has none.

    def take(self, some: Ints | Bools) -> "Wave":
        ends = self.starts.take(some), self.goals.take(some)
        return Wave(self.graph, self.rows[some], *ends, self.are_covered[some], self.is_cut_off)


def wave_length(
    agents: Records, front: Ints, graph: ProfileGraph, method: Method, budget: int
) -> int:
    """How many of `front` make a step's work, less the last urgency if only some of it fits."""
    apart = cells_apart(graph, agents["position"][front], agents["destination"][front])
    length = max(int(np.searchsorted(route_work(graph, method, apart).cumsum(), budget)), LANES)
    if length >= len(front):
        return len(front)
    urgencies = agents["urgency"][front]
    return int((urgencies > urgencies[length]).sum()) or length


def plain_wave(crowd: Crowd, rows: Ints, graph: ProfileGraph) -> Wave:
    return Wave(graph, rows, *ends_of(graph, crowd, rows), np.zeros(len(rows), np.bool_))


def wave_among_obstacles(
    crowd: Crowd, rows: Ints, graph: ProfileGraph, plain: ProfileGraph
) -> Wave:
    """Those who have a way round the obstacles if the first has, and otherwise those who have none.

    These plan on the `plain` graph, so that they walk up to what stops them, and wait there.
    """
    starts, goals = ends_of(graph, crowd, rows)
    if (are_covered := goals.nodes == NO_NODE).any():
        own = crowd.agents[rows[are_covered]]
        given = crowd.footings.rows_of(own["destination"], own["destination_z"])
        beside = graph.agents_ends(given, are_starts=True)
        beside.nodes[plain.agents_ends(given, are_starts=False).nodes == NO_NODE] = NO_NODE
        goals.points[are_covered], goals.nodes[are_covered] = beside
    are_joined = graph.reach.joined(starts.nodes, goals.nodes)
    if are_joined[0]:
        return Wave(graph, rows, starts, goals, are_covered).take(np.flatnonzero(are_joined))
    return plain_wave(crowd, rows[~are_joined], plain)._replace(is_cut_off=True)


def work_spared(
    agents: Records, wave: Wave, searches: Floats, budget: int, bound: Callable[[], Bools]
) -> Floats:
    """For each of a wave, the searches' work that a flow field to its goal would spare.

    `bound` tells which of all the agents might use such a field.
    """
    goals, cells = wave.goals.nodes, agents["destination_cell"]
    # Each field needs a job of its own, which those who are in this wave must make up for.
    is_worth = _counts_among(goals, goals) * searches > min(WORK_PER_JOB, budget // 4)
    if not is_worth.any():
        return np.zeros(len(goals))
    sharers = is_worth * _counts_among(cells[bound()], cells[wave.rows])
    return np.asarray((sharers > 1) * sharers * searches)


def _counts_among(cells: Ints, wanted: Ints) -> Ints:
    """How often each of `wanted` occurs in `cells`."""
    cells = np.sort(cells)
    return np.searchsorted(cells, wanted, "right") - np.searchsorted(cells, wanted)
