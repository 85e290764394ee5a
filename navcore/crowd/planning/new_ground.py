"""Keeps agents on the ground as it changes."""

import math

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.crowd import orders
from navcore.crowd.agents import NONE, AgentState
from navcore.crowd.crowd import Crowd
from navcore.pathfinding.graphs.changes import Change, HeightChange, OutlineChange
from navcore.plane import as_rows
from navcore.terrain.footholds import off_cliffs
from navcore.terrain.places import Places
from navcore.terrain.surface import Surface


def follow_ground(crowd: Crowd, changes: list[Change]) -> None:
    """Find each agent's node again. Those whose ground has gone are put on the nearest there is."""
    agents = crowd.agents
    boxes = _boxes_of(crowd.footings.surface, changes)
    crossing = np.flatnonzero(agents["state"] == AgentState.CROSSING)
    ends = agents["goal"][crossing], agents["goal_z"][crossing]
    are_waiting = agents["link_time"][crossing] == 0  # They may have moved off the very end.
    ends[0][are_waiting] = agents["position"][crossing[are_waiting]]
    nodes = crowd.locate(crossing, *ends).nodes
    _take_off_links(crowd, crossing[nodes < 0])
    rows = np.flatnonzero(~np.isin(agents["state"], (AgentState.CROSSING, AgentState.DRIVEN)))
    agents["node"] = NONE
    agents["node"][crossing[are_waiting]] = nodes[are_waiting]
    spots = crowd.locate(rows, agents["position"][rows], crowd.floor_zs(rows))
    agents["node"][rows] = spots.nodes
    are_near = _are_within(spots.points, agents["radius"][rows], boxes) | (spots.nodes < 0)
    if are_near.any():
        _stand(crowd, rows[are_near], spots.take(are_near))
    rows = rows[~np.isin(agents["state"][rows], (AgentState.IDLE, AgentState.ARRIVED))]
    are_near = _are_within(agents["destination"][rows], agents["radius"][rows], boxes)
    _give_room_to_goals(crowd, rows[are_near])


def _boxes_of(surface: Surface, changes: list[Change]) -> list[tuple[complex, complex]]:
    """The south-west and north-east corners of wherever ground may have gone or moved."""
    boxes, size = [], surface.cell_size
    for change in changes:
        if isinstance(change, OutlineChange) and change.closes:
            boxes.append((change.low, change.high))
        elif isinstance(change, HeightChange):
            top, bottom, left, right = change.window
            south, north = len(surface.heights) - 1 - bottom, len(surface.heights) + 1 - top
            boxes.append((complex(left - 2, south) * size, complex(right, north) * size))
    return boxes


def _are_within(points: Points, margins: Floats, boxes: list[tuple[complex, complex]]) -> Bools:
    are_within, (x, y) = np.zeros(len(points), np.bool_), (points.real, points.imag)
    for low, high in boxes:
        gaps = np.maximum.reduce([low.real - x, x - high.real, low.imag - y, y - high.imag])
        are_within |= gaps <= margins
    return are_within


def _take_off_links(crowd: Crowd, rows: Ints) -> None:
    """Put those whose link now ends in the air at that end, from where they find ground."""
    agents = crowd.agents
    zs = crowd.footings.rows_of(agents["goal"][rows], agents["goal_z"][rows])[:, 2]
    agents["position"][rows] = agents["goal"][rows]
    agents["on_floor"][rows] = np.isfinite(agents["goal_z"][rows])
    agents["ground_z"][rows] = np.where(np.isnan(zs), agents["ground_z"][rows], zs)
    agents["state"][rows] = np.where(agents["stopping"][rows], AgentState.IDLE, AgentState.PLANNING)
    orders.replan(crowd, rows)


def _stand(crowd: Crowd, rows: Ints, spots: Places) -> None:
    """Put agents on their spots, or on the nearest footing. Those who have to move plan again."""
    agents, before = crowd.agents, spots.points.copy()
    fallen = np.flatnonzero(spots.nodes < 0)
    zs = np.where(agents["on_floor"][rows], agents["ground_z"][rows], np.nan)[fallen]
    found = crowd.on_own_ground(rows[fallen], as_rows(before[fallen], zs), math.inf, off_cliffs)
    spots.points[fallen], spots.nodes[fallen] = found
    for own, footing in crowd.by_profile(rows):
        spots.points[own] = footing.on_foothold(spots.take(own), off_cliffs).points
    crowd.set_positions(agents, rows[spots.nodes >= 0], spots.take(spots.nodes >= 0))
    agents["woken"][rows] = True
    orders.replan(crowd, np.union1d(rows[spots.points != before], rows[fallen]))


def _give_room_to_goals(crowd: Crowd, rows: Ints) -> None:
    """Move the destinations that a new wall has come too near."""
    agents = crowd.agents
    spots = crowd.locate(rows, agents["destination"][rows], agents["destination_z"][rows])
    roomy = crowd.with_room(rows, spots)
    moved = np.flatnonzero((roomy.nodes >= 0) & (roomy.points != spots.points))
    agents["destination"][rows[moved]] = roomy.points[moved]
    orders.replan(crowd, rows[moved])
