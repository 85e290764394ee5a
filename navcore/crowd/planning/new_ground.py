"""Keeps agents and obstacles on the ground when its heights change."""

import numpy as np

from navcore.arrays import Bools, Ints, Points
from navcore.crowd import orders
from navcore.crowd.agents import AgentState
from navcore.crowd.crowd import Crowd
from navcore.pathfinding.graphs.changes import Change, HeightChange
from navcore.plane import as_rows
from navcore.terrain.footholds import off_cliffs
from navcore.terrain.places import Places
from navcore.terrain.surface import Surface, nodes_at
from navcore.terrain.window import Window


def follow_heights(crowd: Crowd, changes: list[Change]) -> None:
    """Set all who stood on changed ground on the new, or beside it if it is now a hole."""
    windows = [change.window for change in changes if isinstance(change, HeightChange)]
    if not windows:
        return
    agents, surface = crowd.agents, crowd.surface
    crowd.obstacle_bvh.resample_ground()
    crossing = np.flatnonzero(agents["state"] == AgentState.CROSSING)
    _take_off_links(crowd, crossing[nodes_at(surface, agents["goal"][crossing]) < 0])
    rows = np.flatnonzero(~np.isin(agents["state"], (AgentState.CROSSING, AgentState.DRIVEN)))
    rows = rows[_are_near(surface, agents["position"][rows], windows)]
    _stand(crowd, rows)
    agents["woken"][rows] = True


def _take_off_links(crowd: Crowd, rows: Ints) -> None:
    """Put those whose link now ends over a hole on the ground nearest to that end."""
    agents = crowd.agents
    agents["position"][rows] = agents["goal"][rows]
    agents["state"][rows] = np.where(agents["stopping"][rows], AgentState.IDLE, AgentState.PLANNING)
    _stand(crowd, rows)
    orders.replan(crowd, rows)


def _stand(crowd: Crowd, rows: Ints) -> None:
    agents = crowd.agents
    before = agents["position"][rows]
    spots = Places(before.copy(), nodes_at(crowd.surface, before))
    fallen = np.flatnonzero(spots.nodes < 0)
    points = as_rows(before[fallen], agents["ground_z"][rows[fallen]])
    for surface in crowd.space.bare, crowd.surface:  # Best of all is ground that is not blocked.
        found = crowd.space.nearest(surface, points, np.inf)
        is_found = found.nodes >= 0
        spots.points[fallen[is_found]], spots.nodes[fallen[is_found]] = found.take(is_found)
    spots = crowd.on_own_ground(rows, spots, np.inf, off_cliffs)
    crowd.set_positions(agents, rows, spots)
    orders.replan(crowd, rows[spots.points != before])


def _are_near(surface: Surface, points: Points, windows: list[Window]) -> Bools:
    """Whether the ground at each point depends on a cell of any of the windows."""
    rows = len(surface.heights) - 1 - points.imag / surface.cell_size
    columns, are_near = points.real / surface.cell_size, np.zeros(len(points), np.bool_)
    for top, bottom, left, right in windows:
        are_near |= (top - 2 < rows) & (rows <= bottom) & (left - 2 < columns) & (columns <= right)
    return are_near
