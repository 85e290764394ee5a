"""Keeps agents on the ground as it changes, and out of the buildings that are put on them."""

import math
from collections.abc import Iterable

import numpy as np
import shapely

from navcore.arrays import Bools, Ints, Points
from navcore.crowd import orders
from navcore.crowd.agents import NONE, AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.footings import Footing
from navcore.ground.scenery import are_roofed, footprint_of
from navcore.ground.structures import Placement
from navcore.pathfinding.graphs.changes import Change, HeightChange, OutlineChange
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.plane import as_points, as_rows
from navcore.space import MeshSpace
from navcore.terrain.footholds import off_cliffs
from navcore.terrain.places import Places
from navcore.terrain.surface import Surface

_BEARINGS = 24
_WALLED_IN = 0.7  # the share of the directions from a point in a building that meet a wall
_PLACES_OUTSIDE = 256


def follow_ground(crowd: Crowd, changes: list[Change]) -> None:
    """Find each agent's node again. Those whose ground has gone are put on the nearest there is."""
    agents = crowd.agents
    boxes = _boxes_of(crowd.footings.surface, changes)
    crossing = np.flatnonzero(agents["state"] == AgentState.CROSSING)
    ends = agents["goal"][crossing], agents["goal_z"][crossing]
    _take_off_links(crowd, crossing[crowd.locate(crossing, *ends).nodes < 0])
    rows = np.flatnonzero(~np.isin(agents["state"], (AgentState.CROSSING, AgentState.DRIVEN)))
    agents["node"] = NONE
    spots = crowd.locate(rows, agents["position"][rows], crowd.floor_zs(rows))
    agents["node"][rows] = spots.nodes
    are_near = _are_within(spots.points, agents["radius"][rows], boxes) | (spots.nodes < 0)
    if are_near.any():
        _stand(crowd, rows[are_near], spots.take(are_near))
    rows = rows[~np.isin(agents["state"][rows], (AgentState.IDLE, AgentState.ARRIVED))]
    _give_room_to_goals(
        crowd, rows[_are_within(agents["destination"][rows], agents["radius"][rows], boxes)]
    )


def _boxes_of(surface: Surface, changes: list[Change]) -> list[tuple[complex, complex]]:
    boxes = [
        (one.low, one.high) for one in changes if isinstance(one, OutlineChange) and one.closes
    ]
    for top, bottom, left, right in (
        one.window for one in changes if isinstance(one, HeightChange)
    ):
        south, north = len(surface.heights) - 1 - bottom, len(surface.heights) + 1 - top
        boxes.append(
            (
                complex(left - 2, south) * surface.cell_size,
                complex(right, north) * surface.cell_size,
            )
        )
    return boxes


def _are_within(points: Points, margins: np.ndarray, boxes: list[tuple[complex, complex]]) -> Bools:
    are_within, (x, y) = np.zeros(len(points), np.bool_), (points.real, points.imag)
    for low, high in boxes:
        are_within |= (
            np.maximum.reduce([low.real - x, x - high.real, low.imag - y, y - high.imag]) <= margins
        )
    return are_within


def _take_off_links(crowd: Crowd, rows: Ints) -> None:
    """Put those whose link now ends in the air at that end, from where they find ground."""
    agents = crowd.agents
    ends = crowd.footings.rows_of(agents["goal"][rows], agents["goal_z"][rows])
    agents["position"][rows], agents["on_floor"][rows] = (
        agents["goal"][rows],
        np.isfinite(agents["goal_z"][rows]),
    )
    agents["ground_z"][rows] = np.where(np.isnan(ends[:, 2]), agents["ground_z"][rows], ends[:, 2])
    agents["state"][rows] = np.where(agents["stopping"][rows], AgentState.IDLE, AgentState.PLANNING)
    orders.replan(crowd, rows)


def _stand(crowd: Crowd, rows: Ints, spots: Places) -> None:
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
    agents = crowd.agents
    spots = crowd.locate(rows, agents["destination"][rows], agents["destination_z"][rows])
    roomy = crowd.with_room(rows, spots)
    moved = np.flatnonzero((roomy.nodes >= 0) & (roomy.points != spots.points))
    agents["destination"][rows[moved]] = roomy.points[moved]
    orders.replan(crowd, rows[moved])


def clear_buildings(crowd: Crowd, graphs: list[ProfileGraph], new: Iterable[Placement]) -> None:
    """Put beside each new structure all whom it holds: in a room, in its walls or in a pen."""
    agents = crowd.agents
    for placed in new:
        footprint, points = footprint_of(placed), agents["position"]
        rows = np.flatnonzero(shapely.intersects_xy(footprint, points.real, points.imag))
        rows = rows[~np.isin(agents["state"][rows], (AgentState.CROSSING, AgentState.DRIVEN))]
        for number in np.unique(agents["graph"][rows]).tolist():
            own = rows[agents["graph"][rows] == number]
            footing = crowd.footings[agents["profile"][own[0]]]
            if isinstance(footing.space, MeshSpace):
                _clear(crowd, own, graphs[number], footing, placed)


def _clear(
    crowd: Crowd, rows: Ints, graph: ProfileGraph, footing: Footing, placed: Placement
) -> None:
    agents, footprint = crowd.agents, footprint_of(placed)
    radius, here = float(agents["radius"][rows].max()), crowd.rows_of(rows)
    ring = footprint.buffer(1.2 * radius + 0.1).exterior
    shares = np.arange(_PLACES_OUTSIDE) / _PLACES_OUTSIDE
    plan = shapely.get_coordinates(shapely.line_interpolate_point(ring, shares, normalized=True))
    round_it = np.column_stack([plan, np.full(len(plan), np.median(here[:, 2]))])
    outside = crowd.on_own_ground(rows[:1].repeat(len(plan)), round_it, radius, off_cliffs)
    outside = crowd.with_room(rows[:1].repeat(len(plan)), outside)
    outside = outside.take(
        (outside.nodes >= 0)
        & ~shapely.intersects_xy(footprint, outside.points.real, outside.points.imag)
    )
    if not len(outside.nodes):
        return
    exits, starts = (
        graph.agents_ends(spots, False).nodes for spots in (footing.space.rows_of(outside), here)
    )
    exits = exits[np.unique(graph.reach.of(exits), return_index=True)[1]]
    joined = graph.reach.joined(starts.repeat(len(exits)), np.tile(exits, len(starts)))
    are_held = ~joined.reshape(len(rows), -1).any(axis=1)
    are_held |= are_roofed(placed, here) & _are_walled_in(footing, here, footprint.length / 2)
    rows, gaps = rows[are_held], np.abs(as_points(here[are_held])[:, None] - outside.points)
    picks = np.empty(len(rows), np.int64)
    for k in range(len(rows)):  # Each takes the nearest place that is still free.
        picks[k] = gaps[k].argmin()
        gaps += ring.length * (np.abs(outside.points - outside.points[picks[k]]) < 2 * radius)
    crowd.set_positions(agents, rows, outside.take(picks))
    agents["woken"][rows] = True
    orders.replan(crowd, rows)


def _are_walled_in(footing: Footing, here: np.ndarray, reach: float) -> Bools:
    starts = here.repeat(_BEARINGS, axis=0)
    offsets = np.tile(reach * np.exp(2j * math.pi * np.arange(_BEARINGS) / _BEARINGS), len(here))
    ends = as_rows(as_points(starts) + offsets, math.nan)
    is_clear = footing.space.cast_rays(footing.cost_params.on_floors, 0.0, starts, ends)[0]
    return np.asarray(1 - is_clear.reshape(-1, _BEARINGS).mean(axis=1) >= _WALLED_IN)
