"""Turns the lines that a job has found into agents' routes."""

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.crowd import orders
from navcore.crowd.agents import NO_ROUTE, NONE, AgentState, CutOff
from navcore.crowd.crowd import Crowd
from navcore.crowd.footings import floor_zs
from navcore.crowd.planning.cut_routes import Ways
from navcore.crowd.planning.job import Job
from navcore.crowd.routes import Legs, on_foot
from navcore.mobility import seconds_per_cost
from navcore.pathfinding.batch import Finished
from navcore.terrain.places import Places

_PROGRESS = ["least_remaining", "way_round", "walked_round", "stall"]


def ways_of(job: Job, finished: Finished, places: Ints) -> Ways:
    """The routes at these places among the finished. One that was not found has no corners."""
    lines, used = finished.lines, slice(finished.lines.bounds[-1])
    corners = Places(lines.corners, lines.nodes).take(used)
    seconds = lines.costs[used] * seconds_per_cost(job.graph.cost_params)
    legs = Legs(corners.points, lines.links[used], seconds, floor_zs(job.graph.space, corners))
    firsts, stops = lines.bounds[places], lines.bounds[places + 1]
    return Ways(legs, np.append(corners.points, 0)[firsts], firsts, stops)


def give_routes(crowd: Crowd, job: Job, rows: Ints, queries: Ints, ways: Ways) -> None:
    """Start agents on the ways that their queries found, and block those that have none."""
    agents, starts = crowd.agents, job.batch.queries.starts[queries]
    are_found, cells = ways.stops > ways.firsts, crowd.footings.surface.heights.size
    agents["waits"][rows] = agents["restarts"][rows] = 0
    agents["cut_off"][rows] = CutOff.BY_OBSTACLES if job.is_cut_off else CutOff.NO
    agents["start_cell"][rows] = np.where(starts < cells, starts, NONE)
    # One that is cut off might gain by any opening.
    are_cut_off = job.is_cut_off | (agents["shortfall"][rows] > 0)
    agents["route_cost"][rows] = np.where(are_cut_off, np.inf, job.batch.queries.costs[queries])
    orders.halt(crowd, rows[~are_found], AgentState.BLOCKED)
    if job.is_cut_off:  # Those who wait at an obstacle have no reason to set off again.
        stays = (agents["state"][rows] == AgentState.BLOCKED) & (agents["leg"][rows] != NO_ROUTE)
        agents["outdated"][rows[stays]] = False
        agents["needs_plan"][rows[stays]] = agents["stuck"][rows[stays]]
        are_found &= ~stays
    rows, ways = rows[are_found], ways.take(are_found)
    if (are_covered := job.are_covered[queries[are_found]]).any():
        ways = _on_to_destinations(crowd, rows, ways, are_covered)
    # One that is still cut off would never give up if each new route were a fresh start.
    still = rows[agents["outdated"][rows] & job.is_cut_off]
    progress = agents[_PROGRESS][still]
    orders.set_routes(crowd, rows, ways.legs, ways.firsts, ways.stops)
    agents[_PROGRESS][still] = progress


def _on_to_destinations(crowd: Crowd, rows: Ints, ways: Ways, are_short: Bools) -> Ways:
    """Add a last leg to the ways that end beside an obstacle, which stands on the destination."""
    own, ends = crowd.agents[rows[are_short]], ways.stops[are_short]
    lasts = on_foot(own["destination"], own["destination_z"])
    legs = Legs._make(np.insert(old, ends, new) for old, new in zip(ways.legs, lasts, strict=True))
    firsts, stops = (at + np.searchsorted(np.sort(ends), at, "right") for at in ways[2:])
    return Ways(legs, ways.starts, firsts, stops)
