"""Gives the agents who may stop short of a goal that is out of reach the nearest that is not."""

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.crowd.crowd import Crowd, roomy_or_as_they_are
from navcore.crowd.footings import floor_zs
from navcore.crowd.orders import reach_for
from navcore.crowd.planning.edits import ends_of
from navcore.crowd.reasons import Cause
from navcore.graph import NO_NODE
from navcore.ground.polygons import HAIR
from navcore.pathfinding.graphs.profile_graph import ProfileGraph
from navcore.pathfinding.routes import nearest_in_reach
from navcore.plane import as_points, as_rows
from navcore.terrain.places import Places

_LEAN = 0.1  # m towards the agent, so that of equally near places it gets the one on its own side
_BEARINGS = 16  # of that lean. Those who share one share the search.


def hope_again(crowd: Crowd, rows: Ints) -> Ints:
    """Aim any of these who may stop short at their true goals. Returns those agents."""
    agents = crowd.agents
    rows = rows[agents["partial"][rows] | (agents["within"][rows] > 0)]
    rows = rows[agents["returns_to"][rows] == 0]
    if len(short := rows[agents["shortfall"][rows] > 0]):
        agents["destination"][short] = agents["wanted"][short]
        agents["destination_z"][short] = agents["wanted_z"][short]
        agents["shortfall"][short], agents["reach"][short] = 0, reach_for(crowd, short)
    return np.asarray(rows)


def fall_short(crowd: Crowd, rows: Ints, graph: ProfileGraph, plain: ProfileGraph) -> None:
    """`graph` is the `plain` one with the obstacles that stand."""
    agents, (starts, goals) = crowd.agents, ends_of(graph, crowd, rows)
    wanted = crowd.footings.rows_of(agents["wanted"][rows], agents["wanted_z"][rows])
    if graph is not plain:  # A goal may be so near an obstacle that the body has no room there.
        goals.nodes[graph.nearest_standing(wanted, HAIR).nodes < 0] = NO_NODE
    are_lost = ~graph.reach.joined(starts.nodes, goals.nodes) & (starts.nodes >= 0)
    if not are_lost.any():
        return
    rows, starts, wanted = rows[are_lost], starts.take(are_lost), wanted[are_lost]
    spots, reach = _nearest(crowd, rows, starts, wanted, graph), reach_for(crowd, rows)
    spare = reach - np.abs(spots.points - as_points(wanted))
    # Only a goal that nobody could stand on is reached from outside, and on its own storey.
    are_near = (spare >= 0) & (goals.nodes[are_lost] < 0) & (agents["within"][rows] > 0)
    rises = np.abs(graph.space.rows_of(spots)[:, 2] - wanted[:, 2])
    are_near &= ~(rises > crowd.footings.storey + reach - spare)
    # From a place that is near enough, only others can keep it short.
    causes = np.where(are_near, Cause.CROWD, _causes(crowd, rows, plain))
    will_do: Bools = (spots.nodes >= 0) & (agents["partial"][rows] | are_near)
    reach = np.maximum(spare * are_near, np.minimum(reach, crowd.rules.arrival_distance))
    rows, spots = rows[will_do], spots.take(will_do)
    agents["destination"][rows], agents["destination_cell"][rows] = spots
    agents["destination_z"][rows], agents["slot"][rows] = floor_zs(graph.space, spots), 0
    agents["reach"][rows], agents["shortfall"][rows] = reach[will_do], causes[will_do]


def _nearest(
    crowd: Crowd, rows: Ints, starts: Places, wanted: Floats, graph: ProfileGraph
) -> Places:
    points, turn = as_points(wanted), 2 * np.pi / _BEARINGS
    lean = _LEAN * np.exp(1j * turn * np.round(np.angle(starts.points - points) / turn))
    given = as_rows(points + lean, wanted[:, 2])
    spots = graph.on_firm_footing(nearest_in_reach(graph, starts.nodes, given, at_centres=False))
    own = crowd.locate(rows, spots.points, floor_zs(graph.space, spots))
    spots.points[:] = roomy_or_as_they_are(own, crowd.with_room(rows, own)).points
    # The rim of a cell may be partway up the cliff that cuts the goal off.
    ends = graph.agents_ends(graph.space.rows_of(spots), are_starts=False)
    if (lost := ~graph.reach.joined(starts.nodes, ends.nodes)).any():
        safer = nearest_in_reach(
            graph, starts.nodes[lost], given[lost], at_centres=True, uncut=True
        )
        spots.points[lost], spots.nodes[lost] = safer
    return spots


def _causes(crowd: Crowd, rows: Ints, plain: ProfileGraph) -> Ints:
    starts, goals = (ends.nodes for ends in ends_of(plain, crowd, rows))
    beyond = np.where(plain.reach.joined(starts, goals), Cause.OBSTACLE, Cause.NO_ROUTE)
    return np.where(goals < 0, Cause.GOAL_BLOCKED, beyond)
