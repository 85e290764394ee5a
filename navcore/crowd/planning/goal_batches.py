"""A batch of fields for many goals that agents share, where that is the least work.

A batch that fits a step's budget is done at once, on any device, and is charged its estimate. Any
other is one group of lanes, which the CPU spreads over several steps. So the step at which a route
comes depends on no device.
"""

from collections.abc import Generator

import numpy as np

from navcore import limits
from navcore.arrays import Floats, Ints
from navcore.crowd.planning.waves import Wave
from navcore.crowd.planning.work import (
    WORK_PER_JOB,
    WORK_PER_TRACED_NODE,
    WORK_PER_VISIT,
    cells_apart,
    field_work,
    group_work,
    search_work,
)
from navcore.errors import MapError
from navcore.jit.lanes import LANES
from navcore.pathfinding.field_batches import paths_of
from navcore.pathfinding.fields import lanes
from navcore.pathfinding.fields.cpu import FieldsInLanes, neighbourly_groups
from navcore.pathfinding.fields.inflows import inflows_of, one_each
from navcore.pathfinding.fields.tracing import Traced, joined, no_paths, traced
from navcore.pathfinding.graphs.field_grids import grid_for, has_grid
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.graphs.scratch import Scratch
from navcore.pathfinding.solver_factories import Method
from navcore.records import Records

_MOST_STEPS = 64  # for which a group may keep its agents waiting
_PATHS_AT_ONCE = 32


class GoalBatch:
    """The paths for some queries, as a `SolverSource` once it is `done`."""

    effort = 1

    def __init__(self, wave: Wave, work: int, threads: int) -> None:
        """`work` is what it is charged if it is to be done at once, and otherwise 0."""
        self.paths, self.done = no_paths(len(wave.rows)), False
        self._starts, self._goals = wave.starts.nodes, wave.goals.nodes
        self._graph, self._threads = wave.graph, threads
        self._slices = self._at_once(work) if work else self._in_slices()
        next(self._slices)

    def advance(self, budget: int) -> int:
        """Do about this much work, and return how much it was."""
        spent = 0
        try:
            while spent < budget and not self.done:
                spent += self._slices.send(budget - spent)
        except MapError:  # Searches may get round damage, or else will tell of it.
            self.done = True
        return spent

    def solver(self, scratch: Scratch) -> Traced:
        return traced(self._starts, self._goals, self.paths)

    def _at_once(self, work: int) -> Generator[int, int, None]:
        yield 0
        self.paths = paths_of(self._graph, self._goals, self._starts, True, self._threads)
        self.done = True
        yield work

    def _in_slices(self) -> Generator[int, int, None]:
        """It is sent each budget, and yields what it has spent of that."""
        budget = yield 0
        ground, parts = grid_for(self._graph, backwards=True), []
        fields = FieldsInLanes(inflows_of(ground.grid, lanes.BLOCK))
        goals, lane_of = np.unique(self._goals, return_inverse=True)
        fields.begin(one_each(goals))
        while not fields.done:
            budget = yield WORK_PER_VISIT * fields.advance(-(-budget // WORK_PER_VISIT))
            ground.load()
        for rows in np.array_split(
            np.argsort(lane_of, kind="stable"), -(-len(lane_of) // _PATHS_AT_ONCE)
        ):
            parts.append((rows, paths := fields.trace(lane_of[rows], self._starts[rows])))
            yield WORK_PER_TRACED_NODE * len(paths.nodes)
            ground.load()
        self.paths, self.done = joined(parts, len(lane_of)).ending_at(self._goals), True
        del fields  # Its memory would last as long as the job.
        yield 0


def may_gain(agents: Records, queue: Ints, graph: ProfileGraph, method: Method) -> bool:
    """A quick test of whether the goal of the first in a queue could be worth a lane."""
    if len(queue) < 2 * LANES or lanes.BYTES_PER_CELL * graph.node_count > limits.FIELD_BYTES.value:
        return False
    cells, first = agents["destination_cell"], queue[:1]
    apart = cells_apart(graph, agents["position"][first], agents["destination"][first])
    sharers = np.count_nonzero(cells[queue] == cells[first])
    spared = sharers * search_work(graph, method, apart)[0]
    return bool(sharers > 1 and spared > group_work(graph, 0.0) / LANES) and has_grid(graph)


def best_batch(
    agents: Records, rows: Ints, graph: ProfileGraph, method: Method, budget: int
) -> tuple[Ints, int]:
    """Those of `rows` whom a batch should serve with the first, if any, and its estimated work."""
    points, cells = agents["destination"][rows], agents["destination_cell"][rows]
    _, firsts, goal_of = np.unique(cells, return_index=True, return_inverse=True)
    apart, furthest = cells_apart(graph, agents["position"][rows], points), np.zeros(len(firsts))
    np.maximum.at(furthest, goal_of, apart)
    searches = np.bincount(goal_of, search_work(graph, method, apart))
    spared: Floats = np.minimum(searches, field_work(graph, furthest))
    goals = np.flatnonzero(spared > group_work(graph, 0.0) / LANES)
    places = np.array([points.real, points.imag])[:, firsts] / graph.shared.ground.cell_size
    groups = neighbourly_groups(places[:, goals], LANES)
    tracing, chosen, total = (
        WORK_PER_TRACED_NODE * np.bincount(goal_of, apart),
        list[Ints](),
        WORK_PER_JOB,
    )
    for group in sorted((goals[one] for one in groups), key=lambda one: firsts[one].min()):
        work = group_work(graph, np.ptp(places[:, group], axis=1).max())
        is_worth = work + WORK_PER_JOB < spared[group].sum() and work < _MOST_STEPS * budget
        work += int(tracing[group].sum())
        if not chosen and not (is_worth and goal_of[0] in group):
            break
        if is_worth and (not chosen or total + work <= budget):
            chosen.append(group)
            total += work
    return rows[np.isin(goal_of, np.concatenate([goals[:0], *chosen]))], total


def servable(wave: Wave, is_at_once: bool) -> Wave:
    """As much of a chosen wave as its batch can take."""
    fits = wave.graph.reach.joined(wave.starts.nodes, wave.goals.nodes) & has_grid(wave.graph)
    if not is_at_once:  # A cell that outlines cut may hold several goals.
        fits &= np.isin(wave.goals.nodes, np.unique(wave.goals.nodes[fits])[:LANES])
    return wave.take(fits)
