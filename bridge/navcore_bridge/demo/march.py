"""The demo's scene: a crowd sets off, and a wall is dropped across its way."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore import AgentState, Polygon, Route
from navcore.arrays import Bytes, Floats
from navcore.progress import Report
from navcore_bridge.client import Client

STEP_SECONDS = 0.5
_START, _WALK = (-84.2862, 36.6116), (480.0, 0.0)  # longitude and latitude; metres east and north
_RANKS, _FILES, _SPACING = 25, 40, 3.0
_WALL_LENGTH, _WALL_THICKNESS = 90.0, 5.0
_WALL_STEP, _MOST_STEPS = 40, 6000


class March(NamedTuple):
    routes: Sequence[Route]
    wall: Floats  # its corners
    tracks: Floats  # (steps, agents, 2)
    states: Bytes  # (steps, agents)
    step_ms: Floats
    searches_before_wall: int
    searches: int


def march(client: Client, planner: str, report: Report) -> March:
    places = np.stack(np.meshgrid(np.arange(_RANKS), np.arange(_FILES)), axis=-1).reshape(-1, 2)
    starts = client.to_local(_START) + (places - places.mean(axis=0)) * _SPACING
    goals = starts + _WALK
    routes = client.routes(starts, goals, planner=planner)
    wall = _wall_across(routes, float((starts + goals)[:, 0].mean() / 2))
    world = client.world(planner=planner, replan=False)  # So the wall is left to the Q-table.
    world.set_goals(world.spawn(starts), goals)
    tracks, states, step_ms, searches_before_wall = [], [], [], 0
    for step in range(_MOST_STEPS):
        if step == _WALL_STEP:
            world.add_obstacle(Polygon(wall))
            searches_before_wall = world.searches
        started = time.perf_counter()
        frame = world.step(STEP_SECONDS)
        step_ms.append(1000 * (time.perf_counter() - started))
        tracks.append(frame.positions[:, :2].astype(np.float32))
        states.append(frame.states)
        walked = float((frame.positions[:, 0] - starts[:, 0]).mean() / _WALK[0])
        report(f"walking {len(starts):,} agents", min(walked, 1.0))
        if np.isin(frame.states, (AgentState.ARRIVED, AgentState.BLOCKED)).all():
            break
    return March(
        routes,
        wall,
        np.array(tracks),
        np.array(states),
        np.array(step_ms),
        searches_before_wall,
        world.searches,
    )


def _wall_across(routes: Sequence[Route], x: float) -> Floats:
    """A wall from south to north, in the middle of the routes where they pass `x`."""
    crossings = [np.interp(x, route.points[:, 0], route.points[:, 1]) for route in routes]
    signs = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    centre = x, np.median(crossings)
    return np.asarray(signs * (_WALL_THICKNESS / 2, _WALL_LENGTH / 2) + centre)


def long_routes(client: Client, origin: Floats, planner: str) -> Sequence[Route]:
    """Routes from one place to all round the edge of the map."""
    north, east = (np.array(client.shape) - 1) * client.cell_size
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    goals = (0.5 + 0.47 * ring / np.abs(ring).max(axis=1, keepdims=True)) * (east, north)
    return client.routes(origin, goals, planner=planner)
