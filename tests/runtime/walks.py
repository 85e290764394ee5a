"""Runs a world to its end and keeps every frame."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

import navcore
from navcore import AgentState


class Walk(NamedTuple):
    positions: np.ndarray  # (steps, agents, 3)
    velocities: np.ndarray
    states: np.ndarray
    arrived: list
    blocked: list
    replanned: list
    seconds: float


def start(terrain, starts, goals, obstacles=(), profile=None, radius=None, speed=None, **options):
    world = navcore.World(terrain, **options)
    world.set_goals(world.spawn(starts, profile, radius, speed), goals)
    for shape in obstacles:
        world.add_obstacle(shape)
    return world


def planned(world):
    """The world, once nobody waits for a route."""
    while AgentState.PLANNING in world.step(0).states:
        pass
    return world


def surprise(terrain, starts, goals, obstacles, **options):
    """`start`, with obstacles that no route ever goes round."""
    world = planned(start(terrain, starts, goals, replan=False, **options))
    for shape in obstacles:
        world.add_obstacle(shape)
    return world


def walk(world, seconds, dt=0.1, stops=True):
    """Step for `seconds`, or until everyone rests."""
    frames = []
    while len(frames) * dt < seconds:
        frames.append(world.step(dt))
        busy = AgentState.PLANNING, AgentState.MOVING, AgentState.AVOIDING, AgentState.CROSSING
        if stops and not np.isin(frames[-1].states, busy).any():
            break
    columns = ([getattr(frame, name) for frame in frames] for name in Walk._fields[:3])
    events = ([int(i) for f in frames for i in getattr(f, name)] for name in Walk._fields[3:6])
    return Walk(*map(np.array, columns), *events, len(frames) * dt)


def closest_approach(positions):
    return min(cKDTree(frame).query(frame, 2)[0][:, 1].min() for frame in positions[..., :2])
