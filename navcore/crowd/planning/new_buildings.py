"""Puts agents out of the structures that are placed on them."""

import math
from collections.abc import Iterable

import numpy as np
import shapely

from navcore.arrays import Bools, Floats, Ints, Points
from navcore.crowd import orders
from navcore.crowd.agents import AgentState
from navcore.crowd.crowd import Crowd
from navcore.crowd.footings import Footing
from navcore.ground.scenery import are_roofed, footprint_of
from navcore.ground.structures import Placement
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.plane import as_points, as_rows
from navcore.space import MeshSpace
from navcore.terrain.footholds import off_cliffs
from navcore.terrain.places import Places

_BEARINGS = 24
_WALLED_IN = 0.6  # the share of the directions from a point in a building that meet a wall
_SHUT_IN = 0.85  # the same share for a point in a room or a nook, and not merely beside a wall
_LEAST_OPEN = 0.2  # of the places round a structure, or else it stands in a room itself
_PLACES_OUTSIDE = 256  # on each ring round a structure


def clear_buildings(crowd: Crowd, graphs: list[ProfileGraph], new: Iterable[Placement]) -> None:
    """Put beside each new structure all whom it holds: in a room, in its walls or in a pen."""
    agents = crowd.agents
    for placed in new:
        footprint, points = footprint_of(placed), agents["position"]
        rows = np.flatnonzero(shapely.intersects_xy(footprint, points.real, points.imag))
        rows = rows[~np.isin(agents["state"][rows], (AgentState.CROSSING, AgentState.DRIVEN))]
        for number in np.unique(agents["graph"][rows]).tolist():
            _clear(crowd, rows[agents["graph"][rows] == number], graphs[number], placed, footprint)


def _clear(
    crowd: Crowd, rows: Ints, graph: ProfileGraph, placed: Placement, footprint: shapely.Polygon
) -> None:
    """`clear_buildings` for agents who have one profile and radius."""
    agents, here = crowd.agents, crowd.positions_of(rows)
    footing = crowd.footings[agents["profile"][rows[0]]]
    if not isinstance(footing.space, MeshSpace):
        return
    outside = _places_round(crowd, rows, footprint)
    if not len(outside.nodes):
        return
    places, reach = footing.space.rows_of(outside), footprint.length / 2
    are_held = ~_can_reach(graph, here, places)
    are_held |= are_roofed(placed, here) & (_shares_walled(footing, here, reach) >= _WALLED_IN)
    rows, width = rows[are_held], 2 * float(agents["radius"][rows].max())
    away = shapely.distance(footprint, shapely.points(outside.points.real, outside.points.imag))
    have_goals = ~np.isin(agents["state"][rows], (AgentState.IDLE, AgentState.ARRIVED))
    # Those with somewhere to go take the outermost ring, where the others cannot wall them in.
    are_barred = have_goals[:, None] & (away < away.max() - width / 2)
    others = np.delete(agents["position"], rows)
    others = others[
        shapely.intersects_xy(footprint.buffer(away.max() + width), others.real, others.imag)
    ]
    points = agents["position"][rows]
    picks = _nearest_free(points, others, outside.points, are_barred, width)
    if (_shares_walled(footing, places[picks], reach) >= _SHUT_IN).any():  # by a neighbour
        are_shut_in = _shares_walled(footing, places, reach) >= _SHUT_IN
        if 1 - are_shut_in.mean() >= _LEAST_OPEN:
            are_barred &= (~are_barred & ~are_shut_in).any(axis=1, keepdims=True)
            are_barred |= are_shut_in
            picks = _nearest_free(points, others, outside.points, are_barred, width)
    crowd.set_positions(agents, rows, outside.take(picks))
    agents["woken"][rows] = True
    orders.replan(crowd, rows)


def _places_round(crowd: Crowd, rows: Ints, footprint: shapely.Polygon) -> Places:
    """Where these agents could stand, on enough rings round a footprint to hold them all."""
    radius, z = crowd.agents["radius"][rows].max(), np.median(crowd.agents["ground_z"][rows])
    count = math.ceil(3 * radius * len(rows) / footprint.length) + 1
    rings = shapely.get_exterior_ring(
        shapely.buffer(footprint, 0.1 + radius * (1.2 + 2.1 * np.arange(count)))
    )
    shares = np.arange(_PLACES_OUTSIDE) / _PLACES_OUTSIDE
    spots = shapely.line_interpolate_point(rings[:, None], shares, normalized=True)
    given = as_rows(as_points(shapely.get_coordinates(spots)), z)
    alike = rows[:1].repeat(len(given))
    found = crowd.with_room(alike, crowd.on_own_ground(alike, given, radius, off_cliffs))
    are_inside = shapely.intersects_xy(footprint, found.points.real, found.points.imag)
    return found.take((found.nodes >= 0) & ~are_inside)


def _can_reach(graph: ProfileGraph, starts: Floats, goals: Floats) -> Bools:
    """Whether a route leads from each start to any of the goals."""
    firsts, lasts = (graph.agents_ends(rows, False).nodes for rows in (starts, goals))
    lasts = lasts[np.unique(graph.reach.of(lasts), return_index=True)[1]]
    joined = graph.reach.joined(firsts.repeat(len(lasts)), np.tile(lasts, len(firsts)))
    return np.asarray(joined.reshape(len(firsts), -1).any(axis=1))


def _shares_walled(footing: Footing, here: Floats, reach: float) -> Floats:
    """The share of the directions from each point in which a wall is within reach."""
    starts = here.repeat(_BEARINGS, axis=0)
    offsets = np.tile(reach * np.exp(2j * math.pi * np.arange(_BEARINGS) / _BEARINGS), len(here))
    ends = as_rows(as_points(starts) + offsets, math.nan)
    is_clear = footing.space.cast_rays(footing.cost_params.on_floors, 0.0, starts, ends)[0]
    return np.asarray(1 - is_clear.reshape(-1, _BEARINGS).mean(axis=1))


def _nearest_free(
    points: Points, others: Points, places: Points, are_barred: Bools, width: float
) -> Ints:
    """For each point in turn, the nearest of the places that the fewest bodies overlap."""
    picks, overlaps = np.empty(len(points), np.int64), np.zeros(len(places), np.int64)
    for other in others:
        overlaps += np.abs(places - other) < width
    for k, point in enumerate(points):
        crowding = np.where(are_barred[k], np.inf, overlaps)
        picks[k] = np.where(crowding == crowding.min(), np.abs(places - point), np.inf).argmin()
        overlaps += np.abs(places - places[picks[k]]) < width
    return picks
