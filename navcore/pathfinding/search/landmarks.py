"""Landmark (ALT) lower bounds on cost, which stay true as the map is edited.

Each column of the table is a potential: the cost to a landmark, or a constant less the cost from
one. By the triangle inequality, no path over the arcs that the table was made for costs less than
the fall in any potential along it. Edits that raise costs keep that true. Long links and cheapened
areas do not, so they are listed as shortcuts, and a bound is the least over the chains of shortcuts
that a path might take.
"""

import math
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Floats32, Halves, Ints, Ints32
from navcore.jit import helper, inline, kernel, wide
from navcore.jit.vectors import largest_fall, prefetch
from navcore.pathfinding.search.chains import (
    BACKWARD,
    FAR,
    FORWARD,
    MOST_SHORTCUTS,
    ChainGraph,
    Chains,
    begin_at,
    cost_of,
    finish_chains,
    new_chains,
    price_chains,
    through,
)
from navcore.pathfinding.search.target_lanes import least_by_targets, new_target_lanes, put_target
from navcore.terrain.residence import ALL_PRESENT, touch, touch_unless_on_rim

ANY_REGION = -2
# Costs past this many quanta are clipped. A clipped potential is still a valid one.
MOST_QUANTA = 2**16 - 1
# Quanta by which a fall in the table may exceed the true one. A rim's potentials are rounded down,
# and so again are those that are worked out from them.
TABLE_ERROR = 3
NO_RIMS = np.zeros((0, 0), np.uint16)
FEW_TARGETS, MOST_TARGETS = 8, 512


class CellSets(NamedTuple):
    """Sets of cells, a row for each, summed up by the range of their potentials."""

    highs: Halves  # the highest of each potential
    lows: Halves
    regions: Ints32  # or ANY_REGION


class Shortcuts(NamedTuple):
    """The links and cheapened areas by which a path may beat the landmarks' bound."""

    entries: CellSets
    exits: CellSets
    costs: Floats  # the least from entry to exit
    graph: ChainGraph
    least_factor: float  # no path costs less than this share of its fall; 0 if links join regions
    are_areas: bool  # whether none is a link
    # A route seldom costs more than this times its bound, so dearer chains are left out at first.
    first_horizon: float = 1.15
    most_targets: int = FEW_TARGETS  # Past that, similar ones are merged.
    is_mended: bool = False  # whether the table itself allows for other edits


class LandmarkBounds(NamedTuple):
    """All that a lower bound is computed from."""

    cells: CellSets  # a row for each cell
    quantum: float  # the cost of one step in a potential
    shortcuts: Shortcuts
    residence: Ints = ALL_PRESENT  # of the cells' rows
    rims: Halves = NO_RIMS  # the rows of the cells on tiles' rims, even while those are absent


@inline
def _cost_of(fall: int, quantum: float) -> float:
    return max(fall - TABLE_ERROR, 0) * quantum


@inline
def _differ(region: int, other: int) -> bool:
    return bool((region != other) & (region != ANY_REGION) & (other != ANY_REGION))


@inline
def _range_of(region: int) -> tuple[float, float]:
    number = float(np.float64(region))
    return (-math.inf, math.inf) if region == ANY_REGION else (number, number)


@inline
def _are_apart(sources: CellSets, source: int, targets: CellSets, target: int) -> bool:
    return _differ(sources.regions[source], targets.regions[target])


@inline
def _quanta(sources: CellSets, source: int, targets: CellSets, target: int) -> int:
    """A lower bound on the cost from one set of cells to another, without shortcuts."""
    fall = max(largest_fall(sources.lows, source, targets.highs, target) - TABLE_ERROR, 0)
    return FAR if _are_apart(sources, source, targets, target) else fall


@helper
def quanta_between(bounds: LandmarkBounds, tail: int, head: int) -> int:
    """`_quanta` for two cells, whose tiles may be absent."""
    cells = bounds.cells
    if _are_apart(cells, tail, cells, head):
        return FAR
    first = touch_unless_on_rim(bounds.residence, tail)
    last = touch_unless_on_rim(bounds.residence, head)
    highs, high = (cells.lows, tail) if first < 0 else (bounds.rims, first)
    lows, low = (cells.lows, head) if last < 0 else (bounds.rims, last)
    return max(largest_fall(highs, high, lows, low) - TABLE_ERROR, 0)


@kernel
def fill_walks(exits: CellSets, entries: CellSets, walks: Halves) -> None:
    """Fill in a `ChainGraph`'s walks."""
    for a in range(len(exits.regions)):
        for b in range(len(entries.regions)):
            walks[FORWARD, a, b] = min(_quanta(exits, a, entries, b), 2**16 - 1)
            walks[BACKWARD, a, b] = min(_quanta(exits, b, entries, a), 2**16 - 1)


@helper
def _begin_chains(
    shortcuts: Shortcuts, starts: CellSets, start: int, goals: CellSets, goal: int, chains: Chains
) -> int:
    """Price the walks to and from each shortcut, and return that from the start to the goal."""
    for shortcut in range(len(shortcuts.costs)):
        begin_at(chains, FORWARD, shortcut, _quanta(starts, start, shortcuts.entries, shortcut))
        begin_at(chains, BACKWARD, shortcut, _quanta(shortcuts.exits, shortcut, goals, goal))
    return _quanta(starts, start, goals, goal)


@inline
def _at_least(shortcuts: Shortcuts, direct: int, least: int) -> float:
    return max(least, direct * shortcuts.least_factor)


def lower_bounds(
    bounds: LandmarkBounds, starts: CellSets, firsts: Ints, goals: CellSets, lasts: Ints
) -> Floats:
    """For each pair of rows, a lower bound on the cost from one cell set to the other."""
    costs = np.empty(len(firsts))
    _fill_bounds(bounds, starts, firsts, goals, lasts, new_chains(), costs)
    return costs


@kernel
def _fill_bounds(
    bounds: LandmarkBounds,
    starts: CellSets,
    firsts: Ints,
    goals: CellSets,
    lasts: Ints,
    chains: Chains,
    costs: Floats,
) -> None:
    shortcuts = bounds.shortcuts
    for i in range(len(costs)):
        direct = _begin_chains(shortcuts, starts, firsts[i], goals, lasts[i], chains)
        least = price_chains(shortcuts.graph, chains, direct, 1.0, wide(0))[0]
        costs[i] = _at_least(shortcuts, direct, least) * bounds.quantum


class Targets(NamedTuple):
    """Where a path may head first: the goal, in row 0, or a shortcut."""

    used: Ints  # how many rows; and how many shortcuts are heeded
    highs: Halves
    regions: Ints32
    onward: Floats  # a bound on the cost from there to the goal
    lanes: Floats32  # those three again, if there are more than a few
    heeded: Ints32  # the shortcuts that the rows stand for
    chains: Chains


def new_targets(potentials: int) -> Targets:
    return Targets(
        np.array([1, 0]),
        np.empty((MOST_TARGETS, potentials), np.uint16),
        np.empty(MOST_TARGETS, np.int32),
        np.empty(MOST_TARGETS),
        new_target_lanes(MOST_TARGETS, potentials),
        np.empty(MOST_SHORTCUTS, np.int32),
        new_chains(),
    )


class LandmarkHeuristic(NamedTuple):
    """The ALT heuristic. It heeds only the shortcuts that might serve the present route."""

    bounds: LandmarkBounds
    targets: Targets

    def aim(self, start: int, goal: int, horizon: float) -> float:
        self.targets.used[0] = self.targets.used[1] = 0
        touch(self.bounds.residence, goal)
        _add_target(self.bounds, self.targets, self.bounds.cells, goal, 0.0)
        if not len(self.bounds.shortcuts.costs):
            return math.inf
        touch(self.bounds.residence, start)
        return _heed_shortcuts(self.bounds, self.targets, start, goal, horizon)

    def estimate_from(self, node: int) -> float:
        cells, targets, quantum = self.bounds.cells, self.targets, self.bounds.quantum
        if targets.used[0] == 1:
            entry = touch_unless_on_rim(self.bounds.residence, node)
            if entry >= 0:
                return _cost_of(largest_fall(self.bounds.rims, entry, targets.highs, 0), quantum)
            return _cost_of(largest_fall(cells.lows, node, targets.highs, 0), quantum)
        touch(self.bounds.residence, node)
        direct = _cost_of(largest_fall(cells.lows, node, targets.highs, 0), quantum)
        least, region = math.inf, cells.regions[node]
        if targets.used[0] > FEW_TARGETS:
            least = quantum * least_by_targets(
                targets.lanes, targets.used[0], cells.lows, node, _range_of(region)
            )
        for aim in range(targets.used[0] if targets.used[0] <= FEW_TARGETS else 0):
            if not _differ(targets.regions[aim], region):
                approach = _cost_of(largest_fall(cells.lows, node, targets.highs, aim), quantum)
                least = min(least, approach + targets.onward[aim])
        factor = self.bounds.shortcuts.least_factor
        if self.bounds.shortcuts.are_areas:
            # `least` takes the areas to be free, but even there a path pays `factor` of its cost.
            return factor * direct + (1 - factor) * min(least, direct)
        return max(least, factor * direct)

    def prefetch_node(self, node: int) -> None:
        table = self.bounds.cells.lows
        for column in range(0, table.shape[1], 32):
            prefetch(table[:, column:], node)


@helper
def least_to(aimed: LandmarkHeuristic, start: int, node: int) -> float:
    """A lower bound on the cost from the start that it was aimed from, by the heeded shortcuts."""
    bounds, targets = aimed.bounds, aimed.targets
    cells, shortcuts = bounds.cells, bounds.shortcuts
    direct = least = quanta_between(bounds, start, node)
    for shortcut in targets.heeded[: targets.used[1]]:
        touch(bounds.residence, node)
        beyond = cost_of(targets.chains, FORWARD, wide(shortcut)) + shortcuts.graph.tolls[shortcut]
        least = min(least, beyond + _quanta(shortcuts.exits, wide(shortcut), cells, node))
    return _at_least(shortcuts, direct, least) * bounds.quantum


@helper
def _heed_shortcuts(
    bounds: LandmarkBounds, targets: Targets, start: int, goal: int, horizon: float
) -> float:
    """Add the shortcuts of the chains within the horizon. Returns the least that others cost."""
    (cells, quantum, shortcuts), chains = bounds[:3], targets.chains
    graph, ratio = shortcuts.graph, shortcuts.first_horizon
    direct = _begin_chains(shortcuts, cells, start, cells, goal, chains)
    most = wide(min(horizon / quantum + 1, 3.0 * FAR))
    least, reach = price_chains(graph, chains, direct, ratio, most)
    finish_chains(graph, chains, reach)
    most, overlooked = max(most, wide(ratio * least)), reach
    for shortcut in range(len(shortcuts.costs)):
        cost = through(graph, chains, shortcut)
        if cost > most:
            overlooked = min(overlooked, cost)
            continue
        onward = shortcuts.costs[shortcut] + cost_of(chains, BACKWARD, shortcut) * quantum
        _add_target(bounds, targets, shortcuts.entries, shortcut, onward)
        targets.heeded[targets.used[1]] = shortcut
        targets.used[1] += 1
    for aim in range(targets.used[0] if targets.used[0] > FEW_TARGETS else 0):
        regions = _range_of(targets.regions[aim])
        put_target(targets.lanes, aim, targets.highs, targets.onward[aim] / quantum, regions)
    return math.inf if targets.used[1] == len(shortcuts.costs) else overlooked * quantum


@helper
def _add_target(
    bounds: LandmarkBounds, targets: Targets, spots: CellSets, spot: int, onward: float
) -> None:
    """Add a target. Once there is no room, widen the most similar one until it covers both."""
    highs, aim, quantum = spots.highs, targets.used[0], bounds.quantum
    if aim < bounds.shortcuts.most_targets:
        targets.used[0] += 1
        targets.regions[aim], targets.onward[aim] = spots.regions[spot], onward
        for column in range(highs.shape[1]):
            targets.highs[aim, column] = highs[spot, column]
        return
    least = math.inf
    for other in range(targets.used[0]):
        apart = largest_fall(highs, spot, targets.highs, other) + largest_fall(
            targets.highs, other, highs, spot
        )
        apart += 2**17 * int(targets.regions[other] != spots.regions[spot])
        if apart < least:
            aim, least = other, apart
    if targets.regions[aim] != spots.regions[spot]:
        targets.regions[aim] = ANY_REGION
    shared = min(targets.onward[aim], onward)
    old_drop = int(min((targets.onward[aim] - shared) / quantum, 2.0**16))
    new_drop = int(min((onward - shared) / quantum, 2.0**16))
    for column in range(highs.shape[1]):
        old, new = wide(targets.highs[aim, column]), wide(highs[spot, column])
        targets.highs[aim, column] = max(old - old_drop, new - new_drop, 0)
    targets.onward[aim] = shared
