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
from navcore.ground.scenery import footprint_of
from navcore.ground.sight import are_roofed
from navcore.ground.structures import Placement
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.plane import as_points, as_rows
from navcore.space import MeshSpace
from navcore.terrain.footholds import off_cliffs
from navcore.terrain.places import Places

_BEARINGS = 24
_WALLED_IN = 0.6  # the share of the directions from a point in a building that meet a wall
_SHUT_IN = 0.85  # the same share for a point in a nook with no roof
_LEAST_OPEN = 0.1  # of the places round a structure, or else it stands in a room itself
_TOUCH = 0.01  # m by which a body may press into a wall
_MORE_RINGS = 8, 32  # that are tried if two do not hold everyone
_PLACES_OUTSIDE = 256  # on each ring round a structure


def clear_buildings(crowd: Crowd, graphs: list[ProfileGraph], new: Iterable[Placement]) -> None:
    """Put beside each new structure all whom it holds: in a room, in its walls or in a pen."""
    agents = crowd.agents
    for placed in new:
        footprint, points = footprint_of(placed), agents["position"]
        touched = footprint.buffer(agents["radius"].max(initial=0.0))
        rows = np.flatnonzero(shapely.intersects_xy(touched, points.real, points.imag))
        rows = rows[~np.isin(agents["state"][rows], (AgentState.CROSSING, AgentState.DRIVEN))]
        for number in np.unique(agents["graph"][rows]).tolist():
            _clear(crowd, rows[agents["graph"][rows] == number], graphs[number], placed, footprint)


def _clear(
    crowd: Crowd, rows: Ints, graph: ProfileGraph, placed: Placement, footprint: shapely.Polygon
) -> None:
    """`clear_buildings` for agents who have one profile and radius."""
    agents, here = crowd.agents, crowd.positions_of(rows)
    footing, reach = crowd.footings[agents["profile"][rows[0]]], footprint.length / 2
    outside = _places_round(crowd, rows, footprint, graph, 2) if footing.has_walls else None
    if outside is None or not len(outside.nodes):
        return
    are_held = are_roofed(graph.shared.occluders_of(placed), here)
    are_held &= _shares_walled(footing, here, reach) >= _WALLED_IN
    are_held |= _overlap_walls(crowd, rows)
    are_inside = shapely.intersects_xy(footprint, here[:, 0], here[:, 1])
    are_held |= are_inside & ~_can_reach(graph, here, footing.space.rows_of(outside))
    rows = rows[are_held]
    picks, have_room = _nearest_free(crowd, rows, outside.points)
    for rings in _MORE_RINGS:
        if not have_room:
            outside = _places_round(crowd, rows, footprint, graph, rings)
            picks, have_room = _nearest_free(crowd, rows, outside.points)
    crowd.set_positions(agents, rows, outside.take(picks))
    agents["woken"][rows] = True
    orders.replan(crowd, rows)


def _places_round(
    crowd: Crowd, rows: Ints, footprint: shapely.Polygon, graph: ProfileGraph, count: int
) -> Places:
    """Where these agents could stand on some rings round a footprint, but in no other building."""
    radius, z = crowd.agents["radius"][rows].max(), np.median(crowd.agents["ground_z"][rows])
    rings = shapely.get_exterior_ring(
        shapely.buffer(footprint, 0.1 + radius * (1.2 + 2.1 * np.arange(count)))
    )
    shares = np.arange(_PLACES_OUTSIDE) / _PLACES_OUTSIDE
    spots = shapely.line_interpolate_point(rings[:, None], shares, normalized=True)
    given = as_rows(as_points(shapely.get_coordinates(spots)), z)
    alike, footing = rows[:1].repeat(len(given)), crowd.footings[crowd.agents["profile"][rows[0]]]
    found = crowd.with_room(alike, crowd.on_own_ground(alike, given, radius, off_cliffs))
    are_inside = shapely.intersects_xy(footprint, found.points.real, found.points.imag)
    found = found.take((found.nodes >= 0) & ~are_inside)
    places = footing.space.rows_of(found)
    are_outdoors = ~are_roofed(graph.shared.landscape().occluders, places)
    are_outdoors &= _shares_walled(footing, places, footprint.length / 2) < _SHUT_IN
    return found.take(are_outdoors) if are_outdoors.sum() >= _LEAST_OPEN * len(places) else found


def _overlap_walls(crowd: Crowd, rows: Ints) -> Bools:
    spots = Places(crowd.agents["position"][rows], crowd.agents["node"][rows].astype(np.int64))
    roomy = crowd.with_room(rows, spots)
    return np.asarray((roomy.nodes < 0) | (np.abs(roomy.points - spots.points) > _TOUCH))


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
    assert isinstance(footing.space, MeshSpace)
    is_clear = footing.space.cast_rays(footing.cost_params.on_floors, 0.0, starts, ends)[0]
    return np.asarray(1 - is_clear.reshape(-1, _BEARINGS).mean(axis=1))


def _nearest_free(crowd: Crowd, rows: Ints, places: Points) -> tuple[Ints, bool]:
    """For each agent in turn, the nearest place that the fewest overlap; and whether none do."""
    points, radii = crowd.agents["position"], crowd.agents["radius"]
    picks, overlaps = np.empty(len(rows), np.int64), np.zeros(len(places), np.int64)
    middle, radius, have_room = places.mean(), radii[rows].max(initial=0.0), True
    are_near = np.abs(points - middle) < np.abs(places - middle).max() + radius + radii
    for other in np.setdiff1d(np.flatnonzero(are_near), rows):
        overlaps += np.abs(places - points[other]) < radius + radii[other]
    for k, point in enumerate(points[rows]):
        have_room &= not overlaps.min()
        picks[k] = np.where(overlaps == overlaps.min(), np.abs(places - point), np.inf).argmin()
        overlaps += np.abs(places - places[picks[k]]) < 2 * radius
    return picks, have_room
