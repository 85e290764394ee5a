"""From a path of nodes to the line that is walked: smoothed on foot, and straight across links."""

import numpy as np

from navcore.arrays import Ints, Ints32, Points
from navcore.ground.cutting.room import with_room
from navcore.jit import inline, kernel, wide
from navcore.pathfinding.smoothing.lines import NO_ROOM, PathSmoother, Polylines
from navcore.terrain.jumps import NO_LINK, cheapest_jump, jumps_from

_MOST_CORNERS = 8  # for each node of a path, but where it goes round walls


def shape_paths(
    smoother: PathSmoother, paths: Ints32, bounds: Ints, starts: Points, goals: Points, smooth: bool
) -> Polylines:
    """The polyline of each path. A smooth one runs from its very start to its very goal."""
    if not smooth:
        _join_centres(smoother, paths, bounds, lines := _new_lines(len(paths), len(bounds)))
        return lines

    def attempt(room: int) -> Polylines | None:
        lines = _new_lines(room, len(bounds))
        fits = _smooth_paths(smoother.with_scratch(room), paths, bounds, starts, goals, lines)
        return lines if fits else None

    return with_room(attempt, _MOST_CORNERS * len(paths) + 64)


def _new_lines(corners: int, bounds: int) -> Polylines:
    return Polylines(
        np.empty(corners, complex),
        np.empty(corners, np.int64),
        np.empty(corners),
        np.empty(corners, np.int64),
        np.zeros(bounds, np.int64),
    )


@inline
def _step(smoother: PathSmoother, tail: int, head: int) -> tuple[int, float]:
    """The row of the link that a path takes between two nodes, or -1 on foot; and the cost."""
    row, cost = cheapest_jump(smoother.jumps, wide(tail), wide(head))
    on_foot = smoother.step_cost(wide(tail), wide(head))
    return (row, cost) if cost < on_foot else (-1, on_foot)


@kernel
def _join_centres(smoother: PathSmoother, paths: Ints32, bounds: Ints, lines: Polylines) -> None:
    for i in range(len(bounds) - 1):
        lines.bounds[i + 1] = bounds[i + 1]
        for k in range(bounds[i], bounds[i + 1]):
            row, cost = -1, 0.0
            if k > bounds[i] and (len(smoother.jumps.tails) or not smoother.prices_legs):
                row, cost = _step(smoother, paths[k - 1], paths[k])
            lines.corners[k], lines.nodes[k] = (
                smoother.centre_at(wide(paths[k])),
                smoother.ground_under(wide(paths[k])),
            )
            lines.costs[k] = 0.0 if row < 0 and smoother.prices_legs else cost
            lines.links[k] = smoother.crossings.links[row] if row >= 0 else NO_LINK


@kernel
def _smooth_paths(
    smoother: PathSmoother,
    paths: Ints32,
    bounds: Ints,
    starts: Points,
    goals: Points,
    lines: Polylines,
) -> bool:
    crossings, used = smoother.crossings, wide(0)
    for i in range(len(starts)):
        first, came_by = bounds[i], -1
        for stop in range(bounds[i] + 1, bounds[i + 1] + 1):
            is_last, leaves_by = stop == bounds[i + 1], -1
            if not is_last and jumps_from(smoother.jumps, wide(paths[stop - 1]))[1]:
                leaves_by = _step(smoother, paths[stop - 1], paths[stop])[0]
            if leaves_by < 0 and not is_last:
                continue
            start = starts[i] if came_by < 0 else crossings.ends[came_by]
            end = goals[i] if is_last else crossings.starts[leaves_by]
            count = smoother.pull_taut(paths[first:stop], start, end, lines, used)
            if count == NO_ROOM:
                return False
            for k in range(count):
                lines.links[used + k] = NO_LINK
            lines.costs[used] = 0.0
            if came_by >= 0:
                lines.links[used] = crossings.links[came_by]
                lines.costs[used] = crossings.costs[came_by]
            used, first, came_by = used + count, stop, leaves_by
        lines.bounds[i + 1] = used
    return True
